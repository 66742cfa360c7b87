package org.apache.spark.sql.farro

import org.apache.spark.sql.catalyst.expressions.Uuid
import org.apache.spark.sql.farro.SparkVersion.since

class RandomSuite extends FarroSuite {
  override protected def prepare(): Unit = table("t", Awkward.rows(20000, seed = 2, columns = Awkward.Flat.take(5)))

  test("seeded functions give Spark's values in each partition") {
    val calls = Seq("rand(7), rand(7), rand(NULL), rand(9223372036854775807), monotonically_increasing_id()") ++
      since("4.0")("uniform(3, 90, 1), uuid(-5), uuid(81985529216486895), randstr(20, 4)")
    calls.foreach(some => check(s"SELECT id, $some FROM t"))
    // Spark 3.5 has no SQL for its seed.
    def uuids = new Answer(spark.table("t").select(TestShim.column(Uuid(Some(-5L)))))
    assert(uuids.difference(plain(uuids), isOrdered = false).isEmpty)
  }

  test("a row that does not reach a function takes none of its values") {
    check("SELECT id, if(k > 0, rand(1), -rand(1)), coalesce(i, rand(2)), i + rand(3), rand(4) / (i + 0.5D) FROM t")
    check("SELECT id, round(rand(5), 2), flag OR monotonically_increasing_id() % 2 = 0 FROM t")
    check("SELECT id, if(i > 0 AND rand(1) < 0.5, 1, 0), try_divide(rand(2), k) FROM t")
    since("4.0")("SELECT id, try_mod(rand(3), k) FROM t").foreach(check(_))
    set("spark.sql.codegen.wholeStage" -> false)
    check("SELECT id FROM t WHERE coalesce(i, k) > 0 AND rand(6) < 0.5")
    set("spark.sql.codegen.wholeStage" -> true)
    check("SELECT id FROM t WHERE k > 0 AND rand(6) < 0.5 AND id % 3 = 0")
  }

  test("a join's keys drop no row before it has its value") {
    check("SELECT /*+ BROADCAST(b) */ * FROM (SELECT id, rand(1) FROM t) a JOIN range(19000, 19003) b USING (id)")
    check(
      "SELECT /*+ BROADCAST(b) */ * FROM (SELECT id FROM t TABLESAMPLE (50 PERCENT) REPEATABLE (1)) a JOIN range(19000, 19030) b USING (id)"
    )
  }

  test("a plan starts anew each time that it runs") {
    val frame = spark.sql("SELECT rand(1) FROM t")
    assert(frame.collect().sameElements(frame.collect()))
  }

  test("a plan with random values is not deterministic") {
    def isDeterministic(column: String) = stripAQEPlan(check(s"SELECT $column FROM t")).deterministic
    assert(isDeterministic("id + 1") && !isDeterministic("rand(1)"))
  }

  test("a sample with replacement takes Spark's rows as often, in generated code or not") {
    for (
      isCompiled <- Seq(true, false); (fraction, seed) <- Seq(0.0 -> 1L, 0.0004 -> 2L, 0.3 -> -7L, 2.5 -> Long.MinValue)
    ) {
      set("spark.sql.codegen.wholeStage" -> isCompiled)
      spark.table("t").sample(withReplacement = true, fraction, seed).createOrReplaceTempView("sampled")
      compare("SELECT id, k FROM sampled", isOrdered = true)
      check("SELECT count(*) FROM sampled")
    }
    spark.range(0, 300, 1, 7).sample(withReplacement = true, 39.9, 5).createOrReplaceTempView("many")
    check("SELECT /*+ BROADCAST(b) */ * FROM many JOIN range(250, 290) b USING (id)", isOrdered = true)
    spark.range(9).sample(withReplacement = true, 40, 5).createOrReplaceTempView("more")
    checkFallback("SELECT * FROM more", "40 times or more")
  }

  test("samples and splits keep Spark's rows") {
    check("SELECT id FROM t TABLESAMPLE (10 PERCENT) REPEATABLE (42) WHERE k > 0")
    def split = spark.table("t").randomSplit(Array(1.0, 0.0, 2.0), seed = 3).map(_.collect().toSeq).toSeq
    assert(split == plain(split))
  }
}
