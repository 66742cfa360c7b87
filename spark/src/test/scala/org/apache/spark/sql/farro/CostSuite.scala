package org.apache.spark.sql.farro

class CostSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map(Settings.Strict.key -> "false", Settings.CostBased.key -> "true")

  override protected def prepare(): Unit = {
    table("t", Awkward.rows(300, seed = 6))
    spark.table("t").select("id", "k", "s").write.format("orc").saveAsTable("orc")
  }

  private def operators(query: String): Seq[String] = {
    val answer = compare(query, isOrdered = false)
    assert(answer.outcome.get.nonEmpty)
    nodes(answer.plan)
  }

  testBothWays("cheap work between two conversions stays on Spark, and says why") {
    assert(!operators("SELECT id + 1, s FROM orc WHERE k > 0").exists(_.startsWith("Farro")))
    assert(operators("SELECT sum(id) FROM orc").takeRight(3) == Seq("HashAggregate", "ColumnarToRow", "Scan"))
    assert(reasons(new Answer(spark.sql("SELECT id + 1 FROM orc")).plan).exists(_.contains("would cost more")))
  }

  testBothWays("work that outweighs its conversions is native") {
    assert(operators("SELECT * FROM orc SORT BY s").contains("FarroSort"))
    assert(operators("SELECT id FROM orc WHERE upper(s) LIKE '%A_B%'").contains("FarroFilter"))
    assert(operators("SELECT k, count(*) FROM orc GROUP BY k").count(_ == "FarroHashAggregate") == 2)
  }

  test("an operator stays on Spark if its calls of the JVM cost more than it gains, unless its table is small") {
    set(Settings.JvmExpressions.key -> true)
    table("large", "SELECT xxhash64(id) a, xxhash64(id, 1) b FROM range(600000)")
    val calls = "max(sin(a) * cos(b) + sin(b) * cos(a))"
    assert(
      operators(s"SELECT $calls FROM large").takeRight(3) == Seq("HashAggregate", "FarroColumnarToRow", "FarroScan")
    )
    assert(
      operators("SELECT max(b) FROM large WHERE sin(a) > cos(b)").takeRight(3) == Seq("Filter", "ColumnarToRow", "Scan")
    )
    assert(!operators("SELECT max(sin(a)) FROM large GROUP BY b % 9").contains("HashAggregate"))
    assert(!operators(s"SELECT $calls FROM (SELECT id a, k b FROM t)").contains("HashAggregate"))
  }

  testBothWays("a query with no conversion but the last is native") {
    for (query <- Seq("SELECT * FROM t", "SELECT id, id + 1, k, k * 2, s, s FROM t", "SELECT col1 + 1 FROM VALUES (1)"))
      assert(reasons(new Answer(spark.sql(query)).plan).isEmpty, query)
  }
}
