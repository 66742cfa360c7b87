package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.{ExtendedMode, SparkPlan}
import org.apache.spark.sql.functions.udf

abstract class JvmCallSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map(Settings.Strict.key -> "false", Settings.JvmExpressions.key -> "true")

  protected def checkInside(query: String, isOrdered: Boolean = false): SparkPlan = {
    val plan = check(query, isOrdered)
    assert(nodes(plan).forall(_.matches("Farro.*|AQE.*|Subquery|Reused.*")), plan)
    assert(reasons(plan).nonEmpty && reasons(plan).forall(_.contains("a call of the JVM")))
    plan
  }
}

/** Expressions that run as Spark's own code inside native operators. */
class JvmSuite extends JvmCallSuite {
  override protected def prepare(): Unit = table("t", Awkward.rows(300, seed = 9))

  testBothWays("every operator can call the JVM") {
    checkInside("SELECT id, sin(d) + 1, sentences(s) FROM t WHERE cos(half) > 0")
    checkInside("SELECT sin(k), max(tan(d)), cos(sum(k)), count(*) FILTER (WHERE sin(id) > 0) FROM t GROUP BY 1")
    checkInside("SELECT id FROM t ORDER BY sin(k), cos(id)", isOrdered = true)
    checkInside("SELECT id, max(sin(id)) OVER (PARTITION BY int(sin(k) * 9) ORDER BY id) FROM t")
    checkInside("SELECT /*+ REPARTITION(3) */ sin(id) FROM t DISTRIBUTE BY sin(k)")
    for (hint <- Seq("BROADCAST", "MERGE", "SHUFFLE_HASH"))
      checkInside(
        s"SELECT /*+ $hint(b) */ a.id, b.id FROM t a JOIN t b ON sin(a.id) = sin(b.k) AND cos(a.k + b.id) > 0"
      )
  }

  test("joins on one broadcast by different calls build different tables") {
    val join = (key: String) => s"SELECT /*+ BROADCAST(b) */ a.id, b.id FROM t a JOIN t b ON a.k = int($key(b.id) * 3)"
    checkInside(s"${join("sin")} UNION ALL ${join("cos")}")
  }

  test("values of every type cross both ways") {
    set(Settings.Exclude.key -> "If")
    checkInside(s"SELECT ${Awkward.All.map(c => s"if(k > 0, ${c.name}, NULL)").mkString(", ")} FROM t")
  }

  test("lambdas, subqueries and deep expressions run there too") {
    checkInside("SELECT transform(list, x -> aggregate(list, 0D, (sum, y) -> sum + sin(x * 1D * y * k))) FROM t")
    checkInside("SELECT sin(id + (SELECT max(k) FROM t)), sentences(s, (SELECT max('en') FROM t), 'US') FROM t")
    checkInside(s"SELECT ${(1 to 120).foldLeft("half")((inner, _) => s"($inner * half)")} FROM t")
  }

  test("a user's function meets each row that reaches it once, and no other") {
    val calls = spark.sparkContext.longAccumulator
    spark.udf.register("inverse", (k: Int) => { calls.add(1); 60 / k })
    val query = "SELECT CASE WHEN k <> 0 THEN inverse(k) END FROM t"
    checkInside(query)
    assert(calls.sum == 2 * spark.table("t").where("k <> 0").count())
    checkError("SELECT inverse(k) FROM t", "FAILED_EXECUTE_UDF")
    assert(compare("SELECT inverse(int(5 - id)) FROM t LIMIT 5", isOrdered = true).outcome.get.size == 5)
  }

  test("an operand that can fail is evaluated only where Spark's code reads it") {
    set(Settings.Exclude.key -> "If")
    checkInside("SELECT if(k = 0, 0, 60 div k) FROM t")
    checkError("SELECT sin(60 div k) FROM t", "DIVIDE_BY_ZERO")
    assert(compare("SELECT if(id > 0, 60 div (5 - id), 0) FROM t LIMIT 5", isOrdered = true).outcome.get.size == 5)
  }

  test("a try function catches the errors of all its operands") {
    set(Settings.Exclude.key -> "TryEval")
    checkInside("SELECT try_to_binary(substr(s, k + 1), 'hex') FROM t")
  }

  test("an error in a row that Spark does not evaluate leaves nothing behind") {
    table("pairs", "SELECT /*+ COALESCE(1) */ * FROM VALUES (1, 'a:1', ','), (NULL, 'a:1,a:2', ',') AS v(n, s, d)")
    checkInside("SELECT n + size(str_to_map(s, d, ':')) FROM pairs")
  }

  test("a session's variable reaches tasks as its value") {
    assume(SparkVersion.isAtLeast("4.0"))
    set("spark.sql.optimizer.excludedRules" -> "org.apache.spark.sql.catalyst.optimizer.ConstantFolding")
    spark.sql("DECLARE path = '$.a'")
    checkInside("SELECT path, s || path, get_json_object(s, path), sentences(s, path), k + length(path) FROM t")
    checkError("SELECT int(path) FROM t", "CAST_INVALID_INPUT")
  }

  test("a null comes back from an expression that is declared never to be null") {
    checkInside("SELECT * FROM range(2) a LEFT JOIN range(2) b ON (1 IN (SELECT k FROM t WHERE k IS NULL)) IS NULL")
  }

  test("an error in generating code is raised as on Spark") {
    checkError(
      "SELECT from_unixtime(s, 'aa') FROM t",
      "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION"
    )
  }

  test("an action of an RDD has the session's settings") {
    table("dates", "SELECT '1/5/2021' s")
    set("spark.sql.legacy.timeParserPolicy" -> "LEGACY")
    def dates = spark.sql("SELECT to_date(s, 'MM/dd/yyyy') FROM dates").rdd.collect().toSeq
    assert(dates == plain(dates) && !dates.head.isNullAt(0))
  }

  test("results far larger than their operands come back in parts") {
    spark.udf.register("wide", (id: Long) => id.toString * 40000)
    checkInside("SELECT sum(length(wide(id))), max(hash(wide(id))) FROM t")
  }

  test("random values in the JVM follow Spark's sequence") {
    spark.udf.register("same", udf((x: Double) => x).asNondeterministic())
    set(Settings.Exclude.key -> "Randn")
    val calls = "randn(3), if(k > 0, randn(3), same(rand(4)))" +: SparkVersion.since("4.0")("shuffle(list, 5)")
    checkInside(s"SELECT id, ${calls.mkString(", ")} FROM t")
  }

  test("EXPLAIN marks each call, and strict mode counts it as a fallback") {
    val query = "SELECT sin(d), cos(d), aes_encrypt(bytes, bytes) FROM t"
    val explained = spark.sql(query).queryExecution.explainString(ExtendedMode)
    for (call <- SparkVersion.since("4.0")("sin(DOUBLE)", "cos(DOUBLE)", "aes_encrypt(BINARY"))
      assert(explained.contains(s"Project, natively but for a call of the JVM: expression $call"))
    set(Settings.Strict.key -> true)
    assert(intercept[Exception](spark.sql(query).collect()).getMessage.contains("a call of the JVM"))
  }
}
