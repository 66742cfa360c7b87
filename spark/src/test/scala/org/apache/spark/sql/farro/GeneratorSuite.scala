package org.apache.spark.sql.farro

class GeneratorSuite extends FarroSuite {
  override protected def prepare(): Unit = table("t", Awkward.rows(500, seed = 5))

  for (outer <- Seq("", "OUTER")) test(s"each generator yields Spark's rows in its order $outer".trim) {
    val generators = Seq(
      "explode(list)",
      "posexplode(deep)",
      "explode(pairs)",
      "posexplode(pairs)",
      "inline(deep)",
      "explode(if(flag, list, NULL))",
      "explode(array(s, 'b'))",
      "explode(transform(deep, x -> x.y))",
      "stack(3, i, s, k, NULL, 7)"
    )
    for (generator <- generators; columns <- Seq("g.*", "s, list, id, g.*"))
      check(s"SELECT $columns FROM t LATERAL VIEW $outer $generator g", isOrdered = true)
  }

  test("EXCEPT ALL and INTERSECT ALL repeat rows") {
    for (operation <- Seq("EXCEPT", "INTERSECT"))
      check(s"SELECT id % 7, string(id % 2) FROM range(90) $operation ALL SELECT id % 5, string(id % 2) FROM range(40)")
  }

  test("generators in a row, under a filter, a join and an aggregate") {
    val items = "t LATERAL VIEW inline(deep) a LATERAL VIEW OUTER posexplode(y) b AS p, word"
    check(s"SELECT id, x, p, word FROM $items WHERE word IS NULL OR k > 0", isOrdered = true)
    check(s"SELECT word, count(*), sum(p) FROM $items GROUP BY word")
    check("SELECT e, u.s FROM (SELECT explode(list) AS e FROM t) JOIN t u ON e = u.id")
    val plan = check("SELECT count(*) FROM t LATERAL VIEW explode(array(1, 2, k)) g")
    assert(metric(plan, "FarroGenerate", "numOutputRows") == 1500)
  }

  test("a row may have more items than a batch, and a batch more than one call makes") {
    check("SELECT id, posexplode(sequence(id, 20000)) FROM range(0, 3, 1, 1)", isOrdered = true)
    check("SELECT size(sequence(cast(id % 2 AS SMALLINT), 8200S)) FROM range(0, 8192, 1, 1)")
  }

  test("a long constant array is not copied for a whole batch") {
    check("SELECT id, explode(sequence(1, 300000)) FROM range(0, 8192, 1, 1) LIMIT 3")
  }

  test("an argument fails only on a row that is reached") {
    val items = "SELECT explode(array(1 div (id - 50))) FROM range(0, 100, 1, 1)"
    checkError(items, "DIVIDE_BY_ZERO")
    check(s"$items LIMIT 10")
  }
}
