package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.ExtendedMode
import org.apache.spark.sql.functions.{col, count}

class FallbackSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(300, seed = 4))
    spark.table("t").select("id", "k", "s").write.format("orc").saveAsTable("orc")
  }

  private def around(names: Seq[String], operator: String): Seq[String] = {
    val at = names.indexOf(operator)
    names.slice(at - 1, at + 2)
  }

  private def between(operator: String): Seq[String] = Seq("FarroRowToColumnar", operator, "FarroColumnarToRow")

  testBothWays("an expression stays on Spark between native operators") {
    val plan = checkFallback("SELECT c, count(*) FROM (SELECT sin(d) c FROM t) GROUP BY c", "expression sin")
    assert(around(nodes(plan), "Project") == between("Project"))
    assert(reasons(plan) == Seq("Project: expression sin(DOUBLE)"))
  }

  test("NOT IN on floats, which tells -0.0 from 0.0, stays on Spark") {
    table("zeros", "SELECT col1 id, double(col2) d, float(col2) f FROM VALUES (0, '0.0'), (1, '-0.0'), (2, 'NaN')")
    for (key <- Seq("d", "f", "array(d)"))
      checkFallback(
        s"SELECT id FROM zeros WHERE if(id < 9, $key, NULL) NOT IN (SELECT $key FROM zeros WHERE id = 0)",
        "NOT IN"
      )
  }

  test("a function of the user's stays on Spark") {
    spark.udf.register("twice", (value: Long) => value * 2)
    assert(
      around(nodes(checkFallback("SELECT max(k) FROM t WHERE twice(id) > 7", "expression")), "Filter") == between(
        "Filter"
      )
    )
  }

  test("an operator stays on Spark") {
    val plan = checkFallback(
      "SELECT count(*) FROM t WHERE id < 20 GROUP BY k, session_window(timestamp_seconds(id), '5 seconds')",
      "MergingSessions"
    )
    assert(nodes(plan).containsSlice(Seq("FarroRowToColumnar", "MergingSessions")))
  }

  test("another format stays on Spark") {
    val names = nodes(checkFallback("SELECT k, max(s) FROM orc GROUP BY k", "the format ORC"))
    assert(names.takeRight(3) == Seq("FarroRowToColumnar", "ColumnarToRow", "Scan"))
  }

  test("keys in a collation stay on Spark, with their exchange") {
    assume(SparkVersion.isAtLeast("4.0"))
    val collated =
      checkFallback("SELECT count(*) FROM t WHERE s IN ('a', 'A') GROUP BY s COLLATE UTF8_LCASE", "UTF8_LCASE")
    assert(nodes(collated).contains("Exchange") && nodes(collated).contains("FarroScan"))
  }

  test("a setting keeps an operator on Spark") {
    set("spark.sql.shuffle.orderIndependentChecksum.enabled" -> true)
    if (SparkVersion.is("4.1"))
      assert(
        around(
          nodes(checkFallback("SELECT /*+ REPARTITION(3, k) */ id + 1 FROM t ORDER BY 1", "checksums")),
          "Exchange"
        )
          .contains("Exchange")
      )
    set("spark.sql.shuffle.orderIndependentChecksum.enabled" -> false, "spark.sql.legacy.timeParserPolicy" -> "LEGACY")
    assert(nodes(checkFallback("SELECT date_format(moment, 'y') FROM t", "parser policy")).head == "Project")
    set("spark.sql.files.ignoreCorruptFiles" -> true)
    assert(!nodes(checkFallback("SELECT id FROM t", "corrupt")).contains("FarroScan"))
  }

  test("an exchange into more partitions than the writer takes stays on Spark") {
    set(Settings.Strict.key -> false, "spark.sql.adaptive.enabled" -> false)
    def planned(partitions: Int) = spark.table("t").repartition(partitions, col("k")).queryExecution.executedPlan
    assert(reasons(planned(1 << 24)).isEmpty)
    assert(reasons(planned((1 << 24) + 1)) == Seq("Exchange: more than 16,777,216 partitions"))
  }

  test("the name of the input file is that of each row") {
    assert(
      !nodes(checkFallback("SELECT id, input_file_block_start() FROM t WHERE k > 0", "input file")).exists(
        _.startsWith("Farro")
      )
    )
  }

  test("a limit lets as many rows be observed as it does on Spark") {
    set(Settings.Strict.key -> false)
    def observed = {
      val rows = spark.range(0, 100, 1, 1).observe("seen", count("*")).where("id % 2 = 0").limit(3)
      rows.collect()
      rows.queryExecution.observedMetrics("seen").getLong(0)
    }
    assert(observed == plain(observed))
  }

  test("a query runs as it was planned, whatever is set afterwards") {
    set("spark.sql.adaptive.enabled" -> false)
    val query = "SELECT upper(s), sum(id) OVER (PARTITION BY lower(s) ORDER BY id RANGE 1 PRECEDING) FROM t"
    val (expected, planned) = (plain(new Answer(spark.sql(query))), spark.sql(query))
    assert(nodes(planned.queryExecution.executedPlan).contains("FarroWindow"))
    set("spark.sql.ansi.enabled" -> false, Settings.Exclude.key -> "Upper")
    assert(new Answer(planned).difference(expected, isOrdered = false).isEmpty)
  }

  test("either half of an aggregate may stay on Spark") {
    val measures =
      "count(s), sum(k), avg(i), sum(long), avg(money), try_sum(tiny), max(d), min(s), variance(id) AS about"
    val partial = checkFallback(s"SELECT k, $measures, count(sin(d)) FROM t GROUP BY k", "sin")
    val whole = checkFallback(s"SELECT k, $measures, sin(max(d)) FROM t GROUP BY k", "sin")
    assert(nodes(partial).filter(_.endsWith("Aggregate")) == Seq("FarroSortAggregate", "SortAggregate"))
    assert(nodes(whole).filter(_.endsWith("Aggregate")) == Seq("SortAggregate", "FarroSortAggregate"))
  }

  testBothWays("Spark's join reads a native broadcast") {
    val names = nodes(
      checkFallback("SELECT a.id, b.id FROM t a JOIN t b ON a.id = b.k AND sin(a.k + b.id) < 0.5", "sin")
    )
    assert(names.contains("BroadcastHashJoin") && names.contains("FarroBroadcastExchange"))
  }

  test("operators and expressions can be excluded by name") {
    set(Settings.Exclude.key -> "SortExec,Upper")
    assert(
      nodes(checkFallback("SELECT upper(s) FROM t SORT BY 1", Settings.Exclude.key))
        .filterNot(_.startsWith("Farro"))
        .sorted == Seq("Project", "Sort")
    )
  }

  test("window functions and aggregate functions can be excluded by name") {
    for ((name, call) <- Seq("RowNumber" -> "row_number()", "Lead" -> "lead(s)", "Max" -> "max(s)")) {
      set(Settings.Exclude.key -> s"Upper, $name")
      val plan = checkFallback(s"SELECT id, $call OVER (PARTITION BY k ORDER BY id) FROM t", s"names $name")
      assert(reasons(plan) == Seq(s"Window: ${Settings.Exclude.key} names $name"))
    }
  }

  test("only a class's whole name excludes it") {
    set(Settings.Exclude.key -> "Sort")
    assert(nodes(check("SELECT s FROM t SORT BY 1")).contains("FarroSort"))
  }

  testBothWays("EXPLAIN gives the reasons before the query runs") {
    assume(SparkVersion.isAtLeast("4.0"))
    set(Settings.Strict.key -> false)
    def explained(query: String) = spark.sql(query).queryExecution.explainString(ExtendedMode)
    assert(
      explained("SELECT max(sin(d)), min(cos(d)) FROM t").contains(
        "HashAggregate: expression sin(DOUBLE); expression cos"
      )
    )
    assert(explained("SELECT max(s) FROM t").contains("No operator falls back"))
  }

  test("a cached table, typed code and a shuffle of an RDD work as they do on Spark") {
    set(Settings.Strict.key -> false)
    spark.sql("CACHE TABLE kept AS SELECT k, s FROM t WHERE id > 5")
    check("SELECT k, max(s) FROM kept GROUP BY k")
    spark.sql("UNCACHE TABLE kept")
    val counts = spark.sql("SELECT id % 3 FROM t").rdd.map(row => (row.getLong(0), 1)).reduceByKey(_ + _)
    assert(counts.collect().toMap == Map(0 -> 100, 1 -> 100, 2 -> 100))
  }
}

class MissingLibrarySuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map(Settings.Library.key -> "/no/such/library.so")

  override protected def afterEach(): Unit = ()

  test("without its library the plugin leaves queries to Spark") {
    val names =
      nodes(checkFallback("SELECT id % 3, count(*) FROM range(100) GROUP BY 1", "the native library cannot load"))
    assert(names.contains("Exchange") && !names.exists(_.startsWith("Farro")))
    assert(
      plain(spark.range(100).cache().count()) == 100 && !spark.conf.get("spark.sql.cache.serializer").contains("farro")
    )
  }
}

class OtherManagerSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map("spark.shuffle.manager" -> "sort")

  test("another shuffle manager carries rows between native stages") {
    val names = nodes(checkFallback("SELECT id % 3, count(*) FROM range(100) GROUP BY 1", "spark.shuffle.manager"))
    assert(
      names.containsSlice(Seq("Exchange", "FarroColumnarToRow", "FarroHashAggregate")) && names.contains(
        "FarroRowToColumnar"
      )
    )
  }
}
