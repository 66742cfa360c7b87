package org.apache.spark.sql.farro

import org.apache.spark.SparkThrowable

/** A native failure becomes the error of the very expression that failed, which quotes that expression's SQL. */
class ErrorSuite extends FarroSuite {
  override protected def prepare(): Unit = table(
    "t",
    "SELECT /*+ COALESCE(1) */ id, id + 1 AS small, 9223372036854775807 - id AS huge, 0L AS zero, " +
      "CAST(id AS STRING) AS digits, concat('x', id) AS word, " + "CAST(repeat('9', 38) AS DECIMAL(38, 0)) AS wide FROM range(3)"
  )

  private def checkBlames(query: String, fragment: String): Unit = {
    def thrown = thrownBy(query).asInstanceOf[Exception with SparkThrowable]
    val (expected, found) = (plain(thrown), thrown)
    assert(expected.getQueryContext.map(_.fragment).toSeq == Seq(fragment))
    assert(found.getClass == expected.getClass && found.getMessage == expected.getMessage)
  }

  test("of two calls of a function on the same types, the one that failed is blamed") {
    checkBlames("SELECT small + id, huge + small FROM t", "huge + small")
    checkBlames("SELECT id / small, id / zero, id / huge FROM t", "id / zero")
    checkBlames("SELECT CAST(digits AS INT), CAST(word AS INT) FROM t", "CAST(word AS INT)")
  }

  test("of two equal calls, the one that a row reaches is blamed") {
    checkBlames("SELECT if(id = 9, huge+small, 0), if(id = 1, huge + small, 0) FROM t", "huge + small")
    checkBlames("SELECT if(id = 1, huge+small, 0), if(id = 9, huge + small, 0) FROM t", "huge+small")
  }

  test("a call is told from its like in another operator of the stage") {
    checkBlames("SELECT id % zero FROM t WHERE id % small >= 0", "id % zero")
    checkBlames("SELECT id % small FROM t WHERE id % zero >= 0", "id % zero")
    checkBlames("SELECT max(id % small) % max(zero) FROM t WHERE id % huge >= 0", "max(id % small) % max(zero)")
  }

  test("a call with a constant is blamed") {
    checkBlames("SELECT 2 * small, 3 * huge FROM t", "3 * huge")
    checkBlames("SELECT small * 2, huge * 3 FROM t", "huge * 3")
  }

  test("a call that is rewritten is blamed") {
    checkBlames(
      "SELECT array_insert(array(id), CAST(zero AS INT), id) FROM t",
      "array_insert(array(id), CAST(zero AS INT), id)"
    )
  }

  test("of two sums, the one that overflowed is blamed") {
    checkBlames("SELECT sum(wide - wide), sum(wide), sum(wide * zero) FROM t GROUP BY zero", "sum(wide)")
  }

  test("a scalar subquery with several rows raises Spark's error") {
    assume(SparkVersion.isAtLeast("4.0"), "it must be aggregated before")
    checkError("SELECT (SELECT word FROM t b WHERE b.zero = a.id) FROM t a", "SCALAR_SUBQUERY_TOO_MANY_ROWS")
  }
}
