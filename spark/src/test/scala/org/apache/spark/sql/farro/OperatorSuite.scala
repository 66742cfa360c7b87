package org.apache.spark.sql.farro

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.apache.spark.SparkException
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.RowToColumnarExec
import org.apache.spark.sql.farro.plan.{FarroColumnarToRowExec, FarroRule}
import org.apache.spark.sql.functions.col
import org.apache.spark.sql.vectorized.ColumnarBatch

class OperatorSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(600, seed = 1))
    table("u", Awkward.rows(40, seed = 2))
  }

  private val RemainderByZero = if (SparkVersion.isAtLeast("4.1")) "REMAINDER_BY_ZERO" else "DIVIDE_BY_ZERO"

  test("a scan yields every type") {
    assert(nodes(check("SELECT * FROM t")) == Seq("FarroColumnarToRow", "FarroScan"))
  }

  private def batches(query: String): RDD[ColumnarBatch] = {
    val FarroColumnarToRowExec(native) = spark.sql(query).queryExecution.executedPlan: @unchecked
    native.executeColumnar()
  }

  test("where Spark's Arrow cannot import vectors, they are made from rows") {
    set("spark.sql.adaptive.enabled" -> false)
    val (rows, arch) = (plain(spark.sql("SELECT id + 1 FROM range(9)").queryExecution.sparkPlan), sys.props("os.arch"))
    sys.props("os.arch") = "aarch64"
    val columns =
      try FarroRule.convert(RowToColumnarExec(rows))
      finally sys.props("os.arch") = arch
    assert(
      columns.isInstanceOf[RowToColumnarExec] == (!SparkVersion.isAtLeast("4.0") && sys.props("os.name") == "Linux")
    )
    assert(columns.executeColumnar().flatMap(_.rowIterator.asScala.map(_.getLong(0))).sum() == 45)
  }

  test("the JVM reads native batches as vectors, whole and in slices") {
    set("spark.sql.adaptive.enabled" -> false)
    val numbers =
      "SELECT id % 3 = 0, nullif(id % 5, 0), array(id % 7 = 0), struct(id % 2 = 0), string(id) FROM range(0, 99, 1, 1)"
    // The filter keeps the offset native, which at the root it would not be.
    def sliced(query: String) =
      s"SELECT * FROM (SELECT /*+ COALESCE(1) */ * FROM ($query) OFFSET 3) WHERE spark_partition_id() = 0"
    for (query <- Seq("SELECT * FROM t", sliced("SELECT * FROM t"), sliced(numbers))) {
      val types = spark.sql(query).schema.map(_.dataType).zipWithIndex
      val read = batches(query).flatMap(_.rowIterator.asScala.map { row =>
        types.map { case (kind, at) => Answer.text(row, at, kind) }.mkString(" | ")
      })
      assert(read.collect().sorted.toSeq == plain(new Answer(spark.sql(query))).outcome.get.map(_._1).sorted)
    }
  }

  test("vectors are freed when their task stops early or fails") {
    val wide = batches("SELECT id, string(id), array(id) FROM range(0, 100000, 1, 2)")
    assert(wide.map(_.column(1).getUTF8String(7).toString).take(1).toSeq == Seq("7"))
    val failing = wide.map(batch => 1 / (batch.column(2).getArray(0).getLong(0) % 50000))
    assert(intercept[SparkException](failing.collect()).getCause.isInstanceOf[ArithmeticException])
  }

  test("a batch that is read after its end throws, and touches no freed memory") {
    val outcomes = batches("SELECT id, id + 1 FROM range(0, 20000, 1, 1)").mapPartitions { all =>
      val first = all.next()
      first.column(0).getLong(0)
      all.next()
      Iterator(0, 1).map(column => Try(first.column(column).getLong(0)).isFailure)
    }
    assert(outcomes.collect().toSeq == Seq(true, true))
  }

  test("a run of operators is one plan, which can be saved") {
    val saved = savedPlans {
      val plan = check("SELECT id + 1, upper(s) FROM t WHERE k > 0 AND s LIKE '%a%'")
      assert(nodes(plan) == Seq("FarroColumnarToRow", "FarroProject", "FarroFilter", "FarroScan"))
    }
    assert(saved.map(_.getRelations(0).getRoot.getInput.getProject.getInput.getFilter.getInput.hasRead) == Seq(true))
  }

  test("the deepest expression runs, and gets its partition's id") {
    def query(depth: Int) =
      s"SELECT ${Iterator.iterate("spark_partition_id()")(inner => s"abs($inner)").drop(depth - 2).next()} FROM t"
    set("spark.sql.analyzer.maxIterations" -> 200)
    check(query(101))
    checkFallback(query(102), "nested more than 100 deep")
  }

  test("a chain of operators that is too long for one plan runs as several") {
    val query = (1 to 12).foldLeft("SELECT id, k FROM t")((inner, at) =>
      s"SELECT id + k AS id, id % 7 AS k FROM ($inner) WHERE id <> $at"
    )
    set(
      "spark.sql.optimizer.excludedRules" -> Seq("CollapseProject", "PushDownPredicates")
        .map("org.apache.spark.sql.catalyst.optimizer." + _)
        .mkString(",")
    )
    assert(nodes(check(query)).size > 50)
  }

  testBothWays("rows group by every type") {
    for (key <- (Awkward.Flat ++ Awkward.Nested).map(_.name).grouped(2).map(_.mkString(", "))) {
      check(s"SELECT $key, count(*), sum(id), min(money) FROM t GROUP BY $key")
    }
  }

  private val measures =
    "count(s), sum(i), avg(small), sum(half), avg(half), sum(long), avg(money), try_sum(big), min(d), " +
      "max(s), max(list), stddev(id) AS about_deviation, count(*) FILTER (WHERE flag)"

  testBothWays("aggregates run in both halves") {
    assert(
      nodes(check(s"SELECT k, ${measures.replace("try_sum(big), ", "")} FROM t GROUP BY k"))
        .count(_.endsWith("Aggregate")) == 2
    )
    check(s"SELECT ${measures.replace("try_sum(big), ", "")} FROM t")
    check(s"SELECT $measures FROM t WHERE id < 0")
    check("SELECT k, count(DISTINCT s), sum(id) FROM t GROUP BY k")
    check(
      "SELECT first(s), last(s, true), first(money, true) FROM (SELECT /*+ COALESCE(1) */ * FROM t) GROUP BY id % 9"
    )
  }

  test("grouping sets and several distinct aggregates expand their rows") {
    assert(
      nodes(check("SELECT k, flag, grouping_id(), sum(id) FROM t GROUP BY CUBE (k, flag)")).contains("FarroExpand")
    )
    assert(nodes(check("SELECT count(DISTINCT s), count(DISTINCT d), sum(DISTINCT k) FROM t")).contains("FarroExpand"))
  }

  for (
    (hint, operator) <- Seq(
      "BROADCAST" -> "BroadcastHashJoin",
      "MERGE" -> "SortMergeJoin",
      "SHUFFLE_HASH" -> "ShuffledHashJoin"
    )
  ) {
    testBothWays(s"$operator gives Spark's pairs") {
      val keys =
        Iterator.continually(Seq("t.k = u.k", "t.s = u.s AND t.id > u.id", "t.d <=> u.d AND t.wide = u.wide")).flatten
      for (kind <- Seq("INNER", "LEFT", "SEMI", "ANTI") ++ Seq("RIGHT", "FULL").filter(_ => hint != "BROADCAST")) {
        assert(
          nodes(check(s"SELECT /*+ $hint(u) */ * FROM t $kind JOIN u ON ${keys.next()}")).contains(s"Farro$operator")
        )
      }
    }
  }

  testBothWays("subqueries run") {
    check("SELECT id FROM t WHERE id > (SELECT max(id) FROM u) AND k < (SELECT count(*) FROM u)")
    check("SELECT id, k IN (SELECT k FROM u WHERE id < 3), (SELECT max(s) FROM u WHERE u.id = t.id) FROM t")
    check("SELECT id FROM t WHERE i NOT IN (SELECT k FROM u WHERE k IS NOT NULL)")
    assert(compare("SELECT id FROM t WHERE i NOT IN (SELECT k FROM u)", isOrdered = false).outcome.get.isEmpty)
    if (SparkVersion.isAtLeast("4.0")) {
      check("SELECT id, (SELECT s FROM u WHERE u.id = t.id) FROM t")
      checkError("SELECT (SELECT id FROM u WHERE u.k = t.k) FROM t", "SCALAR_SUBQUERY_TOO_MANY_ROWS")
    }
    assert(nodes(check("SELECT t.id, u.id FROM t JOIN u ON t.id < u.id")).contains("FarroBroadcastNestedLoopJoin"))
  }

  testBothWays("sorts and limits keep Spark's order") {
    check("SELECT id, d, s FROM t ORDER BY d DESC NULLS FIRST, s, id", isOrdered = true)
    check("SELECT id, wide FROM t ORDER BY wide, -id LIMIT 70 OFFSET 5", isOrdered = true)
    check("SELECT id FROM t ORDER BY deep NULLS LAST, pair DESC NULLS FIRST, id LIMIT 500", isOrdered = true)
    check("SELECT sum(id) FROM (SELECT id FROM t ORDER BY s DESC, id LIMIT 9)")
    check("SELECT count(*) FROM (SELECT id FROM t LIMIT 17 OFFSET 3)")
    check("SELECT id FROM range(1000000000000) WHERE id % 3 = 1 LIMIT 4", isOrdered = true)
  }

  test("a join's order is restored where Spark relies on it") {
    set("spark.sql.adaptive.coalescePartitions.enabled" -> false)
    check("SELECT /*+ MERGE(u) */ t.id FROM t JOIN u ON t.id = u.id SORT BY t.id", isOrdered = true)
    check(
      "SELECT /*+ BROADCAST(u) */ r.id, u.k FROM range(50) r LEFT JOIN u ON r.id = u.id * 2 ORDER BY r.id",
      isOrdered = true
    )
  }

  testBothWays("a union keeps the partitioning that its sides share") {
    val sides = Seq(30L, 50L).map(rows => spark.range(rows).selectExpr("id % 20 AS n").repartition(4, col("n")))
    sides.reduce(_ union _).createTempView("both")
    val names = nodes(check("SELECT n, count(*) FROM both GROUP BY n"))
    assert(
      names.contains("FarroUnion") && names.count(_ == "FarroExchange") == (if (SparkVersion.isAtLeast("4.1")) 2 else 3)
    )
    check("SELECT s, pair FROM t UNION ALL SELECT 'one', NULL UNION ALL SELECT s, pair FROM u")
  }

  test("errors have Spark's classes and conditions") {
    for (
      (expression, condition) <- Seq(
        "i + i" -> "ARITHMETIC_OVERFLOW",
        "tiny * tiny" -> "BINARY_ARITHMETIC_OVERFLOW",
        "id / k" -> "DIVIDE_BY_ZERO",
        "id % k" -> RemainderByZero,
        "CAST(big AS INT)" -> "CAST_OVERFLOW",
        "CAST(s AS INT)" -> "CAST_INVALID_INPUT",
        "wide * wide" -> ("NUMERIC_VALUE_OUT_OF_RANGE" +: SparkVersion.since("4.0")("WITH_SUGGESTION")).mkString("."),
        "sum(abs(big DIV 2))" -> "ARITHMETIC_OVERFLOW"
      )
    ) {
      set("spark.sql.ansi.enabled" -> true)
      checkError(s"SELECT $expression FROM t", condition)
      set("spark.sql.ansi.enabled" -> false)
      check(s"SELECT $expression FROM t")
    }
  }

  test("a date out of range raises Spark's error in either mode") {
    set("spark.sql.ansi.enabled" -> false)
    checkError("SELECT add_months(day, i) FROM t", "ARITHMETIC_OVERFLOW")
  }

  test("a dividend raises no error where its zero divisor gives null") {
    set("spark.sql.ansi.enabled" -> true)
    for (divisor <- Seq("k", "half", "money")) {
      val calls =
        s"try_divide(id / $divisor, $divisor)" +: SparkVersion.since("4.0")(s"try_mod(id % $divisor, $divisor)")
      check(s"SELECT ${calls.mkString(", ")} FROM t")
    }
    for (call <- "try_divide" +: SparkVersion.since("4.0")("try_mod"))
      checkError(s"SELECT $call(id % k, 3) FROM t", RemainderByZero)
    set("spark.sql.ansi.enabled" -> false)
    val failing = "year(add_months(DATE '2000-01-01', IF(k = 0, 2147483647, k)))"
    for (form <- Seq("%s / k", "%s DIV k", "mod(%s, k)", "pmod(%s, k)")) check(s"SELECT ${form.format(failing)} FROM t")
  }

  test("a row that a limit cuts off raises no error") {
    check("SELECT 10 / (5 - id) FROM range(0, 10, 1, 1) LIMIT 3")
  }

  testBothWays("a row that a broadcast join drops raises no error in a column that the join does not read") {
    val shares = "(SELECT id, k, 10 / k AS share, 10 % k AS rest FROM t) a"
    check(
      s"SELECT share, rest FROM $shares JOIN range(500) r ON a.id = r.id JOIN (SELECT k FROM u WHERE k * k > 0) v USING (k)"
    )
    check(s"SELECT share + share FROM $shares ANTI JOIN (SELECT id FROM range(1)) z ON a.k = z.id")
    checkError(s"SELECT a.id FROM $shares JOIN u ON a.rest = u.k", RemainderByZero)
  }

  test("each node reports its rows and time") {
    val plan = check("SELECT k, count(*) FROM t WHERE id < 100 GROUP BY k")
    assert(metric(plan, "FarroFilter", "numOutputRows") == 100)
    assert(metric(plan, "FarroScan", "numFiles") == 2)
    assert(
      metric(plan, "FarroExchange", "shuffleRecordsWritten") == 7 && metric(plan, "FarroExchange", "recordsRead") == 7
    )
    for (name <- Seq("time", "peakMemory")) assert(metric(plan, "FarroHashAggregate", name) > 0)
    assert(metric(plan, "FarroExchange", "shuffleBytesWritten") == metric(plan, "FarroExchange", "localBytesRead"))
  }
}
