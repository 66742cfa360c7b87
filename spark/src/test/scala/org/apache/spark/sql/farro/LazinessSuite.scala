package org.apache.spark.sql.farro

/** A value that can fail raises an error only in the rows for which Spark computes it. */
class LazinessSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    val rows = "(1, 10, 2, '7'), (1, 20, 3, 'n/a'), (2, 5, 0, NULL), (2, NULL, 0, '8'), (3, 6, 3, '9'), (3, 1, -3, '?')"
    table("sales", s"SELECT /*+ COALESCE(1) */ * FROM VALUES $rows AS t(shop, revenue, units, code)")
    table("shops", "SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 0), (1, 5), (4, 1) AS t(id, staff)")
  }

  private val perShop = "(SELECT shop, sum(revenue) / sum(units) AS price, sum(units) AS n FROM sales GROUP BY shop)"
  private val perSale = "(SELECT shop, units, revenue / units AS price FROM sales)"

  testBothWays("an aggregate's result is computed only for the groups that get as far as its use") {
    check("SELECT shop, sum(revenue) / sum(units) FROM sales GROUP BY shop HAVING sum(units) > 0")
    check(s"SELECT shop, price FROM $perShop WHERE n <> 0 AND price > 1 AND shop + n > 0")
    check(s"SELECT /*+ BROADCAST(shops) */ price, staff FROM $perShop JOIN shops ON n = staff AND shop = id")
    checkError(s"SELECT shop FROM $perShop WHERE price > 1 AND n <> 0", "DIVIDE_BY_ZERO")
    checkError(s"SELECT price FROM $perShop WHERE n >= 0", "DIVIDE_BY_ZERO")
  }

  testBothWays("a column is computed only for the rows that a join or a sample hands on") {
    for (
      join <- Seq("JOIN shops ON shop = id", "SEMI JOIN shops ON shop = id", "JOIN shops ON shop <= id AND staff = 5")
    )
      check(s"SELECT /*+ BROADCAST(shops) */ price FROM $perSale $join")
    check(s"SELECT /*+ BROADCAST(shops) */ price FROM $perSale ANTI JOIN shops ON shop = id + 1")
    check(
      s"SELECT /*+ BROADCAST(x, y) */ price + 1 FROM $perSale LEFT JOIN shops x ON shop = x.id JOIN shops y ON shop = y.id"
    )
    checkError(s"SELECT /*+ BROADCAST(shops) */ price FROM $perSale LEFT JOIN shops ON shop = id", "DIVIDE_BY_ZERO")
    set(Settings.Strict.key -> false)
    check(
      s"SELECT count(*) FROM (SELECT sum(price) FROM $perSale TABLESAMPLE (0.001 PERCENT) REPEATABLE (1) GROUP BY shop)"
    )
  }

  test("without compiled code every column is computed") {
    set("spark.sql.codegen.wholeStage" -> false)
    checkError(s"SELECT price FROM $perShop WHERE n <> 0", "DIVIDE_BY_ZERO")
    checkError("SELECT shop FROM sales WHERE revenue / units IS NOT NULL AND abs(units) <> 0", "DIVIDE_BY_ZERO")
  }

  test("a test for null comes after a filter's other conjuncts") {
    check("SELECT shop FROM sales WHERE revenue / units IS NOT NULL AND units <> 0")
    check("SELECT count(*) FILTER (WHERE CAST(code AS INT) IS NOT NULL AND code < ':') FROM sales")
  }

  test("an aggregate function evaluates only the arguments that it looks at") {
    def picked(ignoresNulls: Boolean) = s"SELECT shop, first(CAST(code AS INT), $ignoresNulls) FROM sales GROUP BY shop"
    check(picked(false))
    check(picked(false).replace("first", "any_value"))
    checkError(picked(true), "CAST_INVALID_INPUT")
    check(
      "SELECT first(CAST(code AS INT)) FILTER (WHERE shop = 3), first(1 / units) FILTER (WHERE shop > 9) FROM sales"
    )
    check("SELECT count(CASE WHEN code < ':' THEN 1 END, CAST(code AS INT)) FROM sales")
    checkError("SELECT first(CAST(code AS INT), true) FROM sales WHERE revenue > 10", "CAST_INVALID_INPUT")
    checkError("SELECT last(CAST(code AS INT)) FROM sales WHERE shop < 3", "CAST_INVALID_INPUT")
    set("spark.sql.subexpressionElimination.skipForShortcutExpr" -> true)
    check(picked(true))
  }

  test("an operand after a null one is not evaluated") {
    check("SELECT date_add(CASE WHEN units <> 0 THEN DATE '2020-01-01' END, CAST(6 / units AS INT)) FROM sales")
    check("SELECT nullif(units, 0) IN (6 / units, 3), shiftleft(nullif(units, 0), 9 % units) FROM sales")
  }

  test("a search for a match stops at the first that Spark finds") {
    set("spark.sql.adaptive.enabled" -> false)
    // A hash table yields its last row first, and a merge its first.
    def query(hint: String) =
      s"SELECT /*+ $hint(shops) */ shop FROM sales SEMI JOIN shops ON shop = id AND units / staff > 0"
    Seq("BROADCAST", "SHUFFLE_HASH").foreach(hint => check(query(hint)))
    checkError(query("MERGE"), "DIVIDE_BY_ZERO")
  }

  test("a limit over a join ends before the pairs that would fail") {
    set(Settings.Strict.key -> false)
    check("SELECT /*+ BROADCAST(shops) */ shop FROM sales JOIN shops ON id / units > staff LIMIT 1")
    check("SELECT /*+ BROADCAST(shops) */ shop FROM sales LEFT JOIN shops ON 2 DIV units = id LIMIT 2")
  }

  test("a top of sorted rows reads only those that it yields") {
    val numbered = "SELECT shop, row_number() OVER (ORDER BY revenue) AS n, revenue FROM sales"
    check(s"SELECT shop FROM ($numbered) WHERE 1 / (n - 5) < 0 ORDER BY revenue LIMIT 3", isOrdered = true)
    check("SELECT id FROM range(0, 10, 1, 1) WHERE 10 / (id - 7) < 0 ORDER BY id LIMIT 3", isOrdered = true)
  }

  test("a merge join reads no more of its inner side than the outer needs") {
    set("spark.sql.adaptive.enabled" -> false, "spark.sql.shuffle.partitions" -> 1)
    def query(outer: String, inner: String) = "SELECT count(*), max(value) FROM (SELECT /*+ MERGE(o) */ value FROM " +
      s"(SELECT shop FROM sales GROUP BY shop HAVING $outer) o LEFT JOIN (SELECT shop, $inner AS value FROM sales GROUP BY shop) USING (shop))"
    check(query("sum(units) > 99", "1 / sum(units)"))
    checkError(query("sum(units) >= 0", "1 / sum(units)"), "DIVIDE_BY_ZERO")
    checkFallback(query("sum(units) > 0", "length(max(code)) / (shop - 3)"), "a merge join decides")
    set(Settings.Strict.key -> false)
    check(query("sum(units) > 99", "CAST(concat('x', sum(units)) AS DOUBLE)"))
  }

  test("the options of IN are tried in their order") {
    check("SELECT shop IN (2, revenue / units) FROM sales")
    checkError("SELECT shop IN (revenue / units, 2) FROM sales", "DIVIDE_BY_ZERO")
  }

  test("a value of no type still raises its error") {
    set(Settings.Strict.key -> false)
    checkError(
      "SELECT if(units > 2, raise_error('too many'), units) FROM sales",
      "USER_RAISED_EXCEPTION",
      since = "4.0"
    )
    checkError("SELECT CAST(assert_true(units > 0) AS INT) FROM sales", "USER_RAISED_EXCEPTION", since = "4.0")
  }

  test("a later sort key is not needed where the first decides") {
    check("SELECT shop FROM sales ORDER BY revenue, 1 / units LIMIT 5", isOrdered = true)
    check("SELECT shop FROM sales WHERE revenue = 5 ORDER BY 1 / units LIMIT 5")
  }

  test("a try_cast of a far date is null") {
    table("far", "SELECT date_from_unix_date(n) AS day FROM VALUES (19000), (2147483647), (-2147483648) AS t(n)")
    check("SELECT try_cast(day AS TIMESTAMP), try_cast(day AS TIMESTAMP_NTZ) FROM far")
    val thrown = intercept[Exception](spark.sql("SELECT CAST(day AS TIMESTAMP) FROM far").collect())
    assert(thrown.getCause.isInstanceOf[ArithmeticException] && thrown.getCause.getMessage == "long overflow")
  }

  test("no translation repeats an operand") {
    val steps = Seq[String => String](
      x => s"round($x * 1.004D, 2)",
      x => s"CAST(CAST($x > 1 AS INT) AS DOUBLE)",
      x =>
        s"CAST(hour(CAST(CAST(CAST(date_add('2020-01-01', CAST($x AS INT)) AS TIMESTAMP) AS DATE) AS TIMESTAMP)) AS DOUBLE)",
      x => s"CAST($x IN (units, shop) AS DOUBLE)"
    )
    val plans = savedPlans {
      for (step <- steps)
        check(s"SELECT ${Iterator.iterate("CAST(revenue AS DOUBLE)")(step).drop(7).next()} FROM sales")
    }
    val selections = plans.map(plan => "selection \\{".r.findAllIn(plan.toString).size)
    assert(selections.size == steps.size && selections.forall(count => 0 < count && count < 30))
  }
}
