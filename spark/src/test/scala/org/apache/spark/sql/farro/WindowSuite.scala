package org.apache.spark.sql.farro

import org.apache.spark.sql.Column
import org.apache.spark.sql.expressions.Window
import org.apache.spark.sql.functions._

class WindowSuite extends FarroSuite {
  override protected def prepare(): Unit = table("t", Awkward.rows(400, seed = 6))

  private def over(spec: String, functions: String*): Unit = {
    val plan = check(s"SELECT id, ${functions.map(_ + " OVER w").mkString(", ")} FROM t WINDOW w AS ($spec)")
    assert(nodes(plan).contains("FarroWindow"))
  }

  testBothWays("rows are ranked among their peers") {
    for (
      spec <- Seq(
        "PARTITION BY k ORDER BY d DESC",
        "PARTITION BY s, flag ORDER BY wide NULLS LAST, day",
        "ORDER BY list"
      )
    ) {
      over(spec, "rank()", "dense_rank()", "percent_rank()", "cume_dist()")
      over(s"$spec, id", "row_number()", "ntile(7)", "ntile(1000)")
    }
  }

  test("a row sees its neighbours") {
    over(
      "PARTITION BY k ORDER BY id",
      "lag(s)",
      "lead(d, 3, 1.5D)",
      "lag(list, -2)",
      "lead(i, 0)",
      "lag(money, 900, money)",
      "lead(pairs)"
    )
  }

  test("a row's neighbours may skip nulls, and may have any default") {
    // Spark 3.5 fails on a default that reads the row where a partition is too short.
    val default = if (SparkVersion.isAtLeast("4.0")) "string(id)" else "'none'"
    val shifts =
      for (name <- Seq("lead", "lag"); rows <- Seq(0, 1, 2, -3, 70)) yield s"$name(s, $rows, $default) IGNORE NULLS"
    over(
      "PARTITION BY k ORDER BY id",
      shifts ++ Seq("lag(list) IGNORE NULLS", "lead(i, 2, k + 1)", "lag(id, 900, id * 2)"): _*
    )
    over("ORDER BY id", "lag(i, 2) IGNORE NULLS", "lead(flag, 3) IGNORE NULLS")
    for (
      frame <- Seq(
        "",
        "ROWS UNBOUNDED PRECEDING",
        "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
        "ROWS 4 PRECEDING"
      )
    )
      over(s"PARTITION BY k ORDER BY id $frame", Seq(2, 3, 50, 900).map(n => s"nth_value(flag, $n) IGNORE NULLS"): _*)
  }

  test("a range reaches a distance in floats, decimals and time") {
    val distances = Seq("d" -> "0.5", "f" -> "2", "money" -> "0.15", "long" -> "1") ++
      SparkVersion.since("4.0")("day" -> "INTERVAL 2 DAYS") ++
      Seq(
        "day" -> "INTERVAL 1 MONTH",
        "clock" -> "INTERVAL 1 SECOND",
        "moment" -> "INTERVAL 60 YEARS"
      )
    def ranges(key: String, by: String, from: String) = {
      val frames = Seq(
        s"$by PRECEDING AND CURRENT ROW",
        s"UNBOUNDED PRECEDING AND $by FOLLOWING",
        s"$by FOLLOWING AND UNBOUNDED FOLLOWING"
      )
      val calls =
        for (order <- Seq("", "DESC NULLS FIRST"); frame <- frames)
          yield s"sum(id) OVER (PARTITION BY id % 2 ORDER BY $key $order RANGE BETWEEN $frame)"
      check(s"SELECT id, ${calls.mkString(", ")} FROM $from")
    }
    for ((key, by) <- distances) ranges(key, by, "t")
    // A day before a change of the clocks is not 24 hours, and the bounds move back.
    set("spark.sql.session.timeZone" -> "America/New_York")
    table("autumn", "SELECT id, timestamp_seconds(1636150000 + id * 700) AS moment FROM range(400)")
    ranges("moment", "INTERVAL 1 DAY", "autumn")
    check(
      "SELECT id, count(*) OVER (ORDER BY day RANGE 3 PRECEDING), count(*) OVER (ORDER BY day RANGE INTERVAL 1 YEAR PRECEDING) FROM t"
    )
  }

  private val aggregates =
    Seq("count(*)", "count(s)", "sum(i)", "sum(half)", "sum(long)", "avg(money)", "avg(small)", "min(d)", "max(s)")

  test("frames of rows are aggregated in their order") {
    val frames = Seq(
      "UNBOUNDED PRECEDING AND CURRENT ROW",
      "2 PRECEDING AND 1 FOLLOWING",
      "3 FOLLOWING AND UNBOUNDED FOLLOWING",
      "5 PRECEDING AND 3 PRECEDING"
    )
    val picks = Seq(
      "first(s)",
      "last(s) IGNORE NULLS",
      "nth_value(d, 2)",
      "nth_value(s, 1) IGNORE NULLS",
      "sum(f)",
      "stddev(half)",
      "var_pop(d)",
      "try_sum(big)"
    )
    for (frame <- frames) over(s"PARTITION BY k ORDER BY id ROWS BETWEEN $frame", aggregates ++ picks: _*)
  }

  test("ranges have their peers, and the rows within a distance") {
    val specs = Seq("", "PARTITION BY s", "PARTITION BY flag ORDER BY d") ++ Seq(
      "k RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING",
      "k DESC NULLS FIRST RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING",
      "day NULLS LAST RANGE BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
    ).map("PARTITION BY flag ORDER BY " + _)
    for (spec <- specs) over(spec, aggregates.filterNot(_ == "min(d)"): _*)
    checkError("SELECT count(*) OVER (ORDER BY i RANGE 1 PRECEDING) FROM t", "ARITHMETIC_OVERFLOW")
  }

  /** A view `v` of keys `o` at both ends of their type, in partitions `p` that have some or all of them. */
  private def edges(kind: String, most: Long): Unit = {
    val keys = Seq(-most - 1, -most, -most / 2, -4, 0, 0, 3, 8, most / 2, most - 1, most).map(key => s"'$key'")
    val parts = Seq(keys :+ "NULL", keys.slice(3, 8), keys.take(4), keys.takeRight(1), "NULL" +: keys.takeRight(2))
    val rows = for ((part, p) <- parts.zipWithIndex; key <- part) yield s"($p, $key)"
    val key = if (kind == "DATE") "date_from_unix_date(int(o))" else s"CAST(o AS $kind)"
    val (query, file) = (s"SELECT p, $key o FROM VALUES ${rows.mkString(", ")} v(p, o)", path(s"edges-$kind"))
    plain(spark.sql(query).coalesce(1).write.mode("ignore").parquet(file))
    spark.read.parquet(file).createOrReplaceTempView("v")
  }

  private def ranges(most: Long): Seq[String] = Seq(
    s"CURRENT ROW AND $most FOLLOWING",
    s"$most PRECEDING AND 2 FOLLOWING",
    "UNBOUNDED PRECEDING AND 5 PRECEDING",
    s"${most / 2 + 2} FOLLOWING AND UNBOUNDED FOLLOWING",
    s"3 FOLLOWING AND $most FOLLOWING"
  ).map("RANGE BETWEEN " + _)

  private val integers =
    Seq("TINYINT" -> 127L, "SMALLINT" -> 32767L, "INT" -> Int.MaxValue.toLong, "BIGINT" -> Long.MaxValue)

  test("a bound wraps around in its key's type: a date's always, and an integer's outside ANSI mode") {
    for ((kind, most) <- integers :+ ("DATE" -> Int.MaxValue.toLong); direction <- Seq("ASC", "DESC NULLS FIRST")) {
      set("spark.sql.ansi.enabled" -> (kind == "DATE"))
      edges(kind, most)
      val calls =
        for (range <- ranges(most); call <- Seq("count(*)", "min(o)"))
          yield s"$call OVER (PARTITION BY p ORDER BY o $direction $range)"
      assert(nodes(check(s"SELECT p, o, ${calls.mkString(", ")} FROM v")).contains("FarroWindow"))
    }
  }

  test("in ANSI mode a bound that overflows is an error only if Spark computes it") {
    for ((kind, most) <- Seq(integers.head, integers.last)) {
      edges(kind, most)
      val answers = for (p <- 1 to 3; direction <- Seq("ASC", "DESC"); range <- ranges(most)) yield {
        compare(s"SELECT o, count(*) OVER (ORDER BY o $direction $range) FROM v WHERE p = $p", isOrdered = false)
      }
      assert(answers.exists(_.error.isEmpty) && answers.exists(_.error.isDefined))
    }
    edges("INT", Int.MaxValue)
    check(s"SELECT o, count(*) OVER (ORDER BY o ${ranges(Int.MaxValue).head}) FROM v WHERE p = 1")
  }

  test("an offset that has no negative is left to Spark") {
    for (unit <- Seq("ROWS", "RANGE")) {
      set("spark.sql.ansi.enabled" -> false)
      val frame = s"$unit BETWEEN -2147483648 FOLLOWING AND CURRENT ROW"
      checkFallback(s"SELECT k, count(*) OVER (ORDER BY k $frame) FROM t", "a frame that ends at")
    }
  }

  test("an argument that the window computes fails only on the rows that a function reads") {
    // The analyzer leaves an argument in the window if it has a name.
    def quotient(failing: Int): Column = (nullif(col("id"), lit(0)) / (col("id") - failing)).as("quotient")
    val byId = Window.orderBy("id")
    val functions = Seq[Column => Column](
      lag(_, 2).over(byId),
      lead(_, 2, 7.5).over(byId),
      nth_value(_, 2).over(byId),
      first(_).over(byId.rowsBetween(-3, 0)),
      first(_, ignoreNulls = true).over(byId),
      first(_, ignoreNulls = true).over(byId.rowsBetween(Window.unboundedPreceding, 0)),
      sum(_).over(byId.rowsBetween(-3, -1)),
      last(_).over(byId.rowsBetween(2, 3)),
      count(_).over(byId.rangeBetween(Window.unboundedPreceding, -1))
    )
    // Spark would otherwise compute an argument that its formula repeats on every row.
    set("spark.sql.subexpressionElimination.enabled" -> false)
    for (function <- functions) {
      val errors = for (failing <- Seq(1, 5)) yield {
        def query = spark.range(0, 6, 1, 1).select(col("id"), function(quotient(failing)))
        val (expected, found) = (plain(new Answer(query)), new Answer(query))
        assert(found.difference(expected, isOrdered = false).isEmpty, found.plan)
        found.error
      }
      assert(errors.count(_.isDefined) == 1, function(quotient(0)))
    }
  }

  test("a default that the window computes fails only where there is no neighbour") {
    val errors = for (failing <- Seq(0, 3)) yield {
      def query = {
        val default = expr(s"1 DIV (id - $failing)").as("default")
        spark.range(0, 6, 1, 1).select(call_function("lag", col("id"), lit(1), default).over(Window.orderBy("id")))
      }
      val (expected, found) = (plain(new Answer(query)), new Answer(query))
      assert(found.difference(expected, isOrdered = false).isEmpty, found.plan)
      found.error.isDefined
    }
    assert(errors == Seq(true, false))
  }

  test("the best rows of each partition are found before the exchange") {
    val plan = check("SELECT id FROM (SELECT id, rank() OVER (PARTITION BY k ORDER BY s) r FROM t) WHERE r <= 3")
    assert(nodes(plan).count(_ == "FarroWindowGroupLimit") == 2)
  }

  test("values of every type are picked from pages that have spilled, and from those that have not") {
    table("many", Awkward.rows(12000, seed = 7))
    set(Settings.PlanMemory.key -> "1m")
    val calls = Awkward.All.map(column => s"lead(${column.name}, 9000) OVER (ORDER BY id)") ++
      Seq("first(pair)", "max(list)").map(_ + " OVER (ORDER BY id ROWS BETWEEN 8 PRECEDING AND 2 PRECEDING)")
    assert(metric(check(s"SELECT id, ${calls.mkString(", ")} FROM many"), "FarroWindow", "spillSize") > 0)
  }

  test("a value or a bound may lie batches away") {
    set(Settings.PlanMemory.key -> "1m")
    val rows = "SELECT id, id / 3 AS d, IF(id % 9001 < 2, string(id), NULL) AS s FROM range(0, 28000, 1, 1)"
    val calls =
      Seq("lag(s, 3) IGNORE NULLS", "lead(s, 4) IGNORE NULLS", "nth_value(s, 3) IGNORE NULLS", "collect_set(s)")
        .map(_ + " OVER (ORDER BY d)") ++ Seq(
        "max_by(id, s) OVER (ORDER BY d)",
        "collect_list(id) OVER (ORDER BY d RANGE BETWEEN 1.5 PRECEDING AND 0.5 FOLLOWING)",
        "count(s) OVER (ORDER BY d RANGE BETWEEN UNBOUNDED PRECEDING AND 3500.5 PRECEDING)"
      )
    assert(nodes(check(s"SELECT id, ${calls.mkString(", ")} FROM ($rows)")).contains("FarroWindow"))
  }

  test("a partition may span batches, and spills if a function must read more of it than the memory holds") {
    set(Settings.PlanMemory.key -> "2m")
    val rows = "SELECT id, id DIV 50000 AS p, concat('a long string ', string(id)) s FROM range(0, 60000, 1, 1)"
    def spilled(functions: String*): Long = {
      val query = s"SELECT s, ${functions.mkString(", ")} FROM ($rows) WINDOW w AS (PARTITION BY p ORDER BY id DIV 3)"
      metric(check(query), "FarroWindow", "spillSize")
    }
    assert(spilled("sum(id) OVER w", "rank() OVER w", "max(s) OVER w") == 0)
    assert(spilled("cume_dist() OVER w", "min(s) OVER w", "lead(s, 30000) OVER w") > 0)
    assert(spilled("avg(id) OVER (PARTITION BY p)", "max(s) OVER (PARTITION BY p)") > 0)
  }
}
