package org.apache.spark.sql.farro

class RollupSuite extends FarroSuite {
  private val Rows = 3000

  override protected def prepare(): Unit = table(
    "t",
    s"""SELECT nullif(id % 3, 0) AS a, nullif(string(id % 4), '1') AS b, date_add(DATE '2020-01-01', int(id % 5)) AS c,
       |  nullif(int(id * 7919 % 1000), 7) AS i, id * 1000000007 AS big, CAST(id / 7 AS DECIMAL(7, 2)) AS price,
       |  CAST(id / 7 AS DECIMAL(28, 9)) AS wide, string(id) AS s, id / 7D AS x, IF(id % 2 = 0, 0D, -0D) AS zero
       |FROM range(0, $Rows, 1, 2)""".stripMargin
  )

  private val Exact = "count(*), count(i), sum(i), sum(price), sum(wide), avg(i), avg(price), avg(wide), " +
    "min(i), max(c), sum(i) FILTER (WHERE big > 5e11), count(a), max(a + 1), grouping_id()"

  private def copies(query: String): Long = metric(check(query), "FarroExpand", "numOutputRows")

  testBothWays("a rollup or a cube copies groups, and not rows") {
    for (sets <- Seq("ROLLUP (a, b, c)", "CUBE (a, b, c)", "a, CUBE (b, c)", "GROUPING SETS ((a, b), (a), (a), ())"))
      assert(copies(s"SELECT a, b, $Exact FROM t GROUP BY $sets") < Rows, sets)
    assert(copies("SELECT a, b, count(DISTINCT c), sum(i) FROM t GROUP BY ROLLUP (a, b)") < Rows)
    compare(s"SELECT a, $Exact FROM t WHERE i < 0 GROUP BY ROLLUP (a, b)", isOrdered = false)
  }

  test("rows are copied where their order could show, or no set has all the keys") {
    for (
      rest <- Seq(
        "sum(x) FROM t GROUP BY ROLLUP (a, b)",
        "sum(big) FROM t GROUP BY ROLLUP (a, b)",
        "avg(big) FROM t GROUP BY ROLLUP (a, b)",
        "max(zero) FROM t GROUP BY ROLLUP (a, b)",
        "sum(i) FROM t GROUP BY ROLLUP (a, zero)",
        "sum(i) FROM t GROUP BY GROUPING SETS ((a), (b), (c))"
      )
    ) assert(copies(s"SELECT a, $rest") == 3 * Rows, rest)
  }

  test("an overflow is Spark's") {
    checkError("SELECT sum(big * 3000000) FROM t GROUP BY ROLLUP (a, b)", "ARITHMETIC_OVERFLOW")
    set("spark.sql.ansi.enabled" -> false)
    assert(copies("SELECT a, b, sum(big * 3000000) FROM t GROUP BY ROLLUP (a, b)") < Rows)
    val swinging = "SELECT id % 2 AS k, id > 9 AS j, 1 - 2 * (id % 2) AS sign FROM range(0, 4, 1, 1)"
    for (sum <- Seq(s"sum(IF(sign > 0, 9${"0" * 37}BD, -9${"0" * 37}BD))", s"try_sum(sign * ${Long.MaxValue})"))
      check(s"SELECT k, j, $sum FROM ($swinging) GROUP BY ROLLUP (k, j)")
  }

  test("any of its steps can stay on Spark") {
    set(Settings.Strict.key -> false)
    for (operator <- Seq("ExpandExec", "HashAggregateExec")) {
      set(Settings.Exclude.key -> operator)
      check(s"SELECT a, b, $Exact FROM t GROUP BY CUBE (a, b)")
    }
  }
}
