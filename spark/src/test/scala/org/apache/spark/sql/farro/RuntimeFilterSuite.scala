package org.apache.spark.sql.farro

import scala.util.Random

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.farro.plan.FarroBroadcastExchangeExec

/** Only the table that a hint names is broadcast, so the others meet in shuffles. */
class RuntimeFilterSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map("spark.sql.autoBroadcastJoinThreshold" -> "-1", Settings.RuntimeFilterScanSize.key -> "0")

  override protected def prepare(): Unit = {
    for ((name, rows) <- Seq("a" -> 4000, "b" -> 1500, "c" -> 300)) {
      def drawn(salt: Int, span: Int) = s"nullif(pmod(hash(id, $rows, $salt), $span), 0)"
      table(name, s"SELECT ${drawn(1, 1000)} AS k, ${drawn(2, 100)} AS d, id AS v FROM range(0, $rows, 1, 3)")
    }
    table("days", "SELECT nullif(int(id % 100), 0) AS day, id % 10 AS kind FROM range(130)")
  }

  private def joined(rows: String, on: String = "d = day", kinds: String = "kind < 1", join: String = "INNER") =
    s"SELECT /*+ BROADCAST(f) */ * FROM ($rows) $join JOIN (SELECT * FROM days WHERE $kinds) f ON $on"

  private def shuffled(plan: SparkPlan): Long = metric(plan, "FarroExchange", "numOutputRows")

  /** The share of the shuffled rows that is left with the filters. */
  private def left(query: String): Double = {
    val filtered = shuffled(check(query))
    set(Settings.RuntimeFilterScanSize.key -> "1g")
    try filtered.toDouble / shuffled(check(query))
    finally set(Settings.RuntimeFilterScanSize.key -> 0)
  }

  private val Pairs = "SELECT a.k, a.d, b.v FROM a JOIN b USING (k)"

  testBothWays("rows that a broadcast join would drop are not shuffled") {
    assert(left(joined(Pairs)) < 0.4)
    assert(left(joined("SELECT d, k, max(v) AS v FROM a GROUP BY d, k", "d = day AND v > kind", join = "SEMI")) < 0.15)
    assert(left(joined(Pairs, on = "d <=> day")) < 0.4)
    assert(left(joined("SELECT a.d, b.v FROM a LEFT JOIN b ON a.d = b.d AND a.k = b.k")) < 0.15)
    assert(left(joined("SELECT d, max(v) FROM (SELECT * FROM a UNION ALL SELECT * FROM b) GROUP BY d, k")) < 0.15)
  }

  testBothWays("the filter is the join's own broadcast") {
    val plan = check(joined(Pairs))
    assert(nodes(plan).count(_ == "FarroBroadcastHashJoin") == 2)
    assert(collect(plan) { case exchange: FarroBroadcastExchangeExec => exchange.id }.distinct.size == 1)
  }

  testBothWays("no row is dropped whose absence could show") {
    for (
      query <- Seq(
        joined(Pairs, join = "LEFT"),
        joined(Pairs, join = "ANTI"),
        joined(Pairs, kinds = "true"),
        joined("SELECT b.d, a.v FROM a LEFT JOIN b USING (k)", on = "d <=> day"),
        joined("SELECT a.d, b.v FROM a FULL JOIN b USING (k)", on = "d <=> day"),
        joined("SELECT max(d) AS d FROM a GROUP BY k"),
        joined("SELECT d, count(*) OVER (PARTITION BY k) FROM a"),
        joined("SELECT a.d FROM a JOIN b ON a.k = b.k AND a.v / (b.v + 1) >= 0")
      )
    ) assert(left(query) == 1, query)
  }

  testBothWays("a row that the join would drop still raises its error") {
    val failing = "SELECT DISTINCT a.d FROM a JOIN b ON a.k = b.k AND b.v / (a.d - 55) > -1e9"
    checkError(joined(failing), "DIVIDE_BY_ZERO")
    checkError(joined("SELECT d, max(v / (d - 55)) FROM a GROUP BY d"), "DIVIDE_BY_ZERO")
    checkError(joined(s"SELECT d, sum(IF(d = 55, ${Long.MaxValue}, 0)) FROM a GROUP BY d"), "ARITHMETIC_OVERFLOW")
  }

  test("a broadcast that cannot be reused is not run twice") {
    set("spark.sql.exchange.reuse" -> false)
    assert(left(joined(Pairs)) == 1)
  }

  test("an as-of join still meets its nearest row") {
    assume(SparkVersion.isAtLeast("4.3"))
    set("spark.sql.join.asofJoin.enabled" -> true, Settings.Strict.key -> false)
    check(joined("SELECT a.v, b.d FROM a ASOF JOIN b MATCH_CONDITION (a.v >= b.v) ON a.k = b.k"))
  }

  testBothWays("one shuffle that two branches share is filtered for each") {
    check(Seq("kind < 1", "kind > 8", "true").map(kinds => joined(Pairs, kinds = kinds)).mkString(" UNION ALL "))
  }

  test("the last of a long chain of broadcast joins filters the scan") {
    set("spark.sql.autoBroadcastJoinThreshold" -> "10m")
    def chain(length: Int) = {
      val joins = (1 to length).map(at => s"JOIN c c$at ON a.d = c$at.v").mkString(" ")
      check(s"SELECT a.v FROM a $joins JOIN (SELECT v FROM b WHERE d < 2) last ON a.v = last.v")
    }
    assert(metric(chain(20), "FarroBroadcastHashJoin", "numOutputRows") < 1000)
    chain(40)
  }

  private def randomRows(random: Random, depth: Int): String = {
    def any[T](choices: T*): T = choices(random.nextInt(choices.size))
    def next = s"(${randomRows(random, depth - 1)})"
    def key = any("k", "d")
    if (depth == 0) s"SELECT * FROM ${any("a", "b", "c")}"
    else
      random.nextInt(8) match {
        case 0 => s"SELECT k, d, max(v) AS v FROM $next GROUP BY k, d"
        case 1 => s"SELECT $key AS k, $key AS d, count(DISTINCT v) AS v FROM $next GROUP BY 1, 2"
        case 2 => s"SELECT * FROM $next ${any("UNION ALL", "UNION", "EXCEPT", "INTERSECT")} SELECT d, k, v FROM $next"
        case 3 =>
          s"SELECT * FROM $next l WHERE v < 9 OR ${any("", "NOT")} EXISTS (SELECT 1 FROM $next r WHERE l.$key = r.$key)"
        case 4 => s"SELECT l.* FROM $next l ${any("SEMI", "ANTI")} JOIN $next r ON l.$key ${any("=", "<=>")} r.$key"
        case 5 =>
          s"SELECT k, d, v FROM (${joined(next, s"$key ${any("=", "<=>")} day", s"kind ${any("< 4", "> 2", "= 11")}")})"
        case _ =>
          def side = any("l", "r")
          s"SELECT $side.k, $side.d, $side.v FROM $next l ${any("INNER", "LEFT", "RIGHT", "FULL")} JOIN $next r " +
            s"ON l.k = r.k AND l.d ${any("=", "<=>", "<")} r.$key"
      }
  }

  test("random joins, aggregates and set operations under a filtered join") {
    val random = new Random(sys.env.getOrElse("FARRO_FUZZ_SEED", "1").toLong)
    for (_ <- 0 until 25 * sys.env.getOrElse("FARRO_TEST_ROUNDS", "1").toInt) {
      set(
        "spark.sql.adaptive.enabled" -> (random.nextInt(4) > 0),
        "spark.sql.adaptive.autoBroadcastJoinThreshold" -> Seq(-1, 20000)(random.nextInt(2))
      )
      val on = Seq("d = day", "k = day", "d <=> day", "d = day AND k = kind")(random.nextInt(4))
      assert(
        compare(joined(randomRows(random, 1 + random.nextInt(2)), on, "kind < 3"), isOrdered = false).outcome.isSuccess
      )
    }
  }
}
