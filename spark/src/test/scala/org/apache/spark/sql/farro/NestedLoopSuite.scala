package org.apache.spark.sql.farro

import org.scalatest.tags.Slow

import org.apache.spark.sql.execution.SparkPlan

/** Joins that test every pair yield Spark's rows, in Spark's partitions and order. */
@Slow
class NestedLoopSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(200, seed = 3, files = 2))
    table("u", Awkward.rows(60, seed = 4, files = 3))
  }

  private val Product = "FarroCartesianProduct"
  private val Loop = "FarroBroadcastNestedLoopJoin"

  private def checkJoin(operator: String, hint: String, from: String, columns: String = "*"): SparkPlan = {
    val query = s"SELECT *, spark_partition_id() FROM (SELECT /*+ $hint */ $columns FROM $from)"
    val plan = check(query, isOrdered = true)
    assert(nodes(plan).contains(operator), plan)
    plan
  }

  private def checkProduct(from: String, columns: String = "t.id, u.id, u.s") =
    checkJoin(Product, "SHUFFLE_REPLICATE_NL(t)", from, columns)

  testBothWays("a Cartesian product pairs every partition with every other") {
    checkProduct("t JOIN u ON t.id < u.id - 50", "*")
    checkProduct("t, u")
    checkProduct("t, u", "1")
    checkProduct("t JOIN u ON t.d = u.d AND t.k <=> u.k AND t.id > (SELECT min(id) FROM u) + u.id")
    checkProduct("(SELECT id, rand(1) r FROM range(0, 9, 1, 3)) t, (SELECT rand(2) q FROM range(0, 5, 1, 2)) u", "*")
    checkProduct("(SELECT * FROM t WHERE id < 5) t, (SELECT * FROM u WHERE id % 30 = 0) u")
    set("spark.sql.autoBroadcastJoinThreshold" -> -1)
    val groups = "(SELECT k, count(*) n FROM t GROUP BY k)"
    assert(nodes(check(s"SELECT a.k, sum(a.n * b.n * u.id) FROM $groups a, $groups b, u GROUP BY 1")).contains(Product))
  }

  test("its right side spills") {
    set(Settings.PlanMemory.key -> "64k")
    val sides = "range(0, 6, 1, 2) t JOIN (SELECT id, id % 100 k, string(id) s FROM range(0, 9000, 1, 1)) u"
    assert(metric(checkProduct(s"$sides ON (t.id + u.id) % 7 = 0"), Product, "spillSize") > 0)
    assert(metric(checkProduct(s"$sides ON t.id = u.k"), Product, "spillSize") > 0)
    val wide = "range(0, 3100, 1, 1) t JOIN range(0, 3000, 1, 1) u ON t.id & 1023 = u.id & 511"
    assert(
      metric(check(s"SELECT /*+ SHUFFLE_REPLICATE_NL(t) */ sum(t.id * u.id) FROM $wide"), Product, "spillSize") > 0
    )
    checkProduct(s"${sides.replace("6", "1000000000000")} LIMIT 5")
  }

  test("its condition fails only where Spark's does") {
    val join = "SELECT /*+ SHUFFLE_REPLICATE_NL(t) */ t.id, u.id FROM t JOIN u ON"
    checkError(s"$join 1 / (t.id - u.id) > 0", "DIVIDE_BY_ZERO")
    check(s"$join t.id != u.id AND 1 / (t.id - u.id) > 0.4")
    checkFallback(s"$join t.id = u.id + 1 AND 1 / t.id = 1 / (u.id + 1)", "an equality of its sides that can fail")
  }

  test("an equality that a subquery leaves alone changes neither the order nor the errors") {
    val never = "(SELECT max(id) < 0 FROM u)"
    for (side <- Seq("t", "u"); kind <- Seq("INNER", "LEFT", "RIGHT", "FULL"))
      checkJoin(Loop, s"BROADCAST($side)", s"t $kind JOIN u ON t.k = u.k OR $never", "t.id, t.s, u.id")
    for (columns <- Seq("1", "t.id", "u.id")) checkJoin(Loop, "BROADCAST(t)", "t, u", columns)
    val join = s"range(1, 2) t SEMI JOIN range(0, 7, 1, 1) u ON t.id = 6 DIV (6 - u.id) OR $never"
    checkFallback(s"SELECT /*+ BROADCAST(u) */ * FROM $join", "an equality of its sides that can fail")
    checkJoin(Loop, "BROADCAST(t)", "t LEFT JOIN u ON t.id + 1 = 7 AND t.id < u.id", "t.id, u.id")
  }

  test("a join that keeps no rows of its broadcast side may be of any type") {
    for (kind <- Seq("SEMI", "ANTI")) checkJoin(Loop, "BROADCAST(u)", s"t $kind JOIN u ON t.id < u.id", "t.id")
    val single = "SELECT id, (SELECT u.s FROM u WHERE u.id > t.id + 58) FROM t"
    for (query <- SparkVersion.since("4.0")(single) :+ "SELECT id, EXISTS (SELECT 1 FROM u WHERE u.id > t.id) FROM t")
      assert(nodes(check(query, isOrdered = true)).contains(Loop))
  }

  private val condition = "ON t.id < u.id - 40 AND (t.k > u.k OR t.s < u.s)"

  testBothWays("an outer join keeps the rows of its broadcast side that no task matched") {
    for ((side, kind) <- Seq("t" -> "LEFT", "u" -> "RIGHT", "t" -> "FULL", "u" -> "FULL")) {
      val plan = checkJoin(Loop, s"BROADCAST($side)", s"t $kind JOIN u $condition")
      assert(metric(plan, Loop, "numOutputRows") == metric(plan, "FarroColumnarToRow", "numOutputRows"))
    }
    checkJoin(Loop, "BROADCAST(u)", "t FULL JOIN u ON t.id + (SELECT max(id) - 3 FROM u) < u.id", "t.id")
    checkJoin(Loop, "BROADCAST(u)", "t FULL JOIN u", "1")
    check(s"SELECT /*+ BROADCAST(u) */ count(*), count(t.id), sum(u.id) FROM t FULL JOIN u $condition GROUP BY u.k")
  }

  testBothWays("so do semi, anti and existence joins") {
    for (kind <- Seq("SEMI", "ANTI")) checkJoin(Loop, "BROADCAST(t)", s"t $kind JOIN u $condition")
    check("SELECT /*+ BROADCAST(t) */ id FROM t WHERE (k, i) NOT IN (SELECT id + 9, id + 9 FROM u WHERE s > '')")
    set("spark.sql.autoBroadcastJoinThreshold" -> 1000)
    val marked = "SELECT id, EXISTS (SELECT 1 FROM range(0, 200, 1, 3) u WHERE u.id > t.id) FROM range(180, 220) t"
    assert(check(marked, isOrdered = true).toString.contains("BuildLeft, ExistenceJoin"))
  }

  test("either side may have no rows") {
    val optimizer = "org.apache.spark.sql.catalyst.optimizer"
    set(
      "spark.sql.adaptive.enabled" -> false,
      "spark.sql.optimizer.excludedRules" -> s"$optimizer.PropagateEmptyRelation"
    )
    val (left, right) = ("(SELECT * FROM t WHERE id < 0) t", "(SELECT * FROM u WHERE id < 0) u")
    val sides = Seq(left -> "u", "t" -> right, "t" -> "range(0) u", "t" -> "u")
    for ((left, right) <- sides; kind <- Seq("INNER", "FULL", "SEMI", "ANTI"); on <- Seq("", "ON t.id < u.id - 55")) {
      val hint = if (kind == "INNER") "SHUFFLE_REPLICATE_NL" else "BROADCAST"
      compare(s"SELECT /*+ $hint(t) */ t.id FROM $left $kind JOIN $right $on", isOrdered = true)
    }
  }

  test("a broadcast side that is past its budget spills") {
    set(Settings.BroadcastMemory.key -> 1, Settings.PlanMemory.key -> "64k")
    for (kind <- Seq("LEFT", "FULL", "ANTI")) {
      val from = s"range(0, 20000, 1, 3) t $kind JOIN range(0, 8, 1, 2) u ON (t.id + u.id) % 50 = 0"
      assert(metric(checkJoin(Loop, "BROADCAST(t)", from), Loop, "spillSize") > 0)
    }
  }

  test("every pair is tested, even of rows that have a partner") {
    for (kind <- Seq("LEFT", "SEMI")) {
      val query = s"SELECT /*+ BROADCAST(t) */ t.id FROM t $kind JOIN u ON 1 / (t.id + 59 - u.id) > 0"
      checkError(query, "DIVIDE_BY_ZERO")
    }
  }
}
