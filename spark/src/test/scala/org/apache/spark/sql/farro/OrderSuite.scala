package org.apache.spark.sql.farro

import org.apache.spark.SparkEnv
import org.apache.spark.rdd.DeterministicLevel
import org.apache.spark.sql.farro.plan.FarroOperatorExec

/** Where Spark hands rows on in their input's order, farro does too. */
class OrderSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("facts", "SELECT id, pmod(hash(id), 5000) AS k, pmod(hash(id, 1), 7) AS v FROM range(0, 20000, 1, 1)")
    table("dims", "SELECT id AS n, pmod(hash(id, 2), 7000) AS k FROM range(0, 9000, 1, 1)")
  }

  private val joins = Seq("INNER", "LEFT", "SEMI", "ANTI").map { kind =>
    s"* FROM facts $kind JOIN dims ON facts.k = dims.k AND (n + v) % 3 > 0"
  } :+ "* FROM dims RIGHT JOIN facts ON facts.k = dims.k"

  test("a broadcast join keeps the order of its streamed side, and Spark's order of partners") {
    for (join <- joins) check(s"SELECT /*+ BROADCAST(dims) */ $join", isOrdered = true)
    check(
      "SELECT /*+ BROADCAST(d) */ * FROM facts LEFT JOIN (SELECT * FROM dims WHERE n < 5) d ON v < n",
      isOrdered = true
    )
    check("SELECT /*+ BROADCAST(dims) */ v, first(id), last(n) FROM facts LEFT JOIN dims USING (k) GROUP BY v")
  }

  test("so does one that is past its budget and spills") {
    set(Settings.BroadcastMemory.key -> 1, Settings.PlanMemory.key -> "64k")
    for (join <- joins) {
      val plan = check(s"SELECT /*+ BROADCAST(dims) */ $join", isOrdered = true)
      assert(metric(plan, "FarroBroadcastHashJoin", "spillSize") > 0)
    }
  }

  test("joins of rows that no shuffle has moved come in Spark's order") {
    set("spark.sql.adaptive.enabled" -> false)
    val sides = "WITH facts AS (SELECT * FROM bucketed_facts), dims AS (SELECT * FROM bucketed_dims)"
    for (name <- Seq("facts", "dims")) plain(spark.table(name).write.bucketBy(2, "k").saveAsTable(s"bucketed_$name"))
    set("spark.sql.autoBroadcastJoinThreshold" -> -1)
    val full = "* FROM facts FULL JOIN dims ON facts.k = dims.k"
    for ((hint, join) <- joins.map("SHUFFLE_HASH" -> _) ++ (joins :+ full).map("MERGE" -> _))
      assert(!nodes(check(s"$sides SELECT /*+ $hint(dims) */ $join", isOrdered = true)).exists(_.contains("Exchange")))
  }

  test("the copies of a row come together") {
    check("SELECT * FROM facts UNPIVOT (value FOR name IN (k, v))", isOrdered = true)
    check(
      "SELECT value % 3, first(name), last(id) FROM (SELECT k, v, id FROM facts) UNPIVOT (value FOR name IN (k, v)) GROUP BY 1"
    )
  }

  test("a few distinct rows come as Spark's hash maps yield them") {
    check("SELECT DISTINCT nullif(v, 3), nullif(k % 3, 1) FROM facts WHERE id < 10", isOrdered = true)
  }

  test("a stage whose order depends on its spills says so") {
    set("spark.sql.adaptive.enabled" -> false)
    def level(query: String) = spark.sql(query).queryExecution.toRdd.outputDeterministicLevel
    assert(
      level(
        "SELECT k, count(*) FROM (SELECT /*+ COALESCE(1) */ * FROM facts) GROUP BY k"
      ) == DeterministicLevel.UNORDERED
    )
    assert(level(s"SELECT /*+ BROADCAST(dims) */ ${joins(1)}") == DeterministicLevel.DETERMINATE)
  }

  test("a plan with ordered projections and subqueries can be sent to a task") {
    set("spark.sql.adaptive.enabled" -> false)
    val sorted = spark.range(9).selectExpr("id % 2 AS a", "id AS b").sortWithinPartitions("a", "b")
    val renamed = sorted.selectExpr("a", "a AS c", "b", "rand(1) AS r").where("r < 2")
    val plan = renamed.selectExpr("(SELECT max(id) FROM range(3)) + c", "(SELECT min(id) FROM range(3)) + b")
    val native = plan.queryExecution.executedPlan.collect { case operator: FarroOperatorExec => operator }
    assert(native.size > 3)
    SparkEnv.get.closureSerializer.newInstance().serialize(native.head)
  }
}
