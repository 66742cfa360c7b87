package org.apache.spark.sql.farro

import java.io.ByteArrayOutputStream

import org.apache.spark.sql.catalyst.expressions.{BloomFilterMightContain, Expression}
import org.apache.spark.sql.catalyst.expressions.aggregate.BloomFilterAggregate

class BloomFilterSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(400, seed = 17, columns = Awkward.Flat))
    table("facts", "SELECT id, id % 5000 AS a, string(id % 777) AS b FROM range(0, 20000, 1, 2)")
    table("keys", "SELECT id, string(id) AS name, id % 50 AS kind FROM range(0, 5000, 1, 2)")
  }

  override protected def beforeEach(): Unit = {
    super.beforeEach()
    def register(name: String)(build: Seq[Expression] => Expression) =
      spark.sessionState.functionRegistry.createOrReplaceTempFunction(name, build, "scala_udf")
    register("bloom_filter_agg")(args => new BloomFilterAggregate(args(0), args(1), args(2)))
    register("might_contain")(args => BloomFilterMightContain(args(0), args(1)))
  }

  test("a filter has Spark's bytes") {
    val sizes = Seq("100L, 1L", "100L, 1000L", "3L, 4096L", "10000000L, 70000L")
    val calls = for (value <- Seq("tiny", "i", "big", "s"); size <- sizes) yield s"bloom_filter_agg($value, $size)"
    for (rest <- Seq("", "GROUP BY k", "WHERE id < 0")) check(s"SELECT ${calls.mkString(", ")} FROM t $rest")
  }

  test("a probe has Spark's false positives, in each format") {
    val probes = for (bits <- Seq(64, 2048, 3000); filter <- BloomFilters.inEachFormat(400, bits)) yield {
      val bytes = new ByteArrayOutputStream
      (0 until bits / 6).foreach(value => filter.putLong(value * 3L))
      filter.writeTo(bytes)
      s"might_contain(X'${java.util.HexFormat.of.formatHex(bytes.toByteArray)}', IF(id % 9 = 1, NULL, id))"
    }
    check(s"SELECT id, ${probes.mkString(", ")} FROM facts WHERE id < 3000")
    for (rows <- Seq("id < 99", "id < 0"))
      check(s"SELECT big, might_contain((SELECT bloom_filter_agg(id, 99L, 500L) FROM t WHERE $rows), big) FROM t")
  }

  testBothWays("joins with injected filters are native, and their plans stay small") {
    set(
      "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold" -> 0,
      "spark.sql.autoBroadcastJoinThreshold" -> -1
    )
    for (on <- Seq("a = keys.id", "a = keys.id AND b = name")) {
      val plans = savedPlans {
        val plan = check(s"SELECT facts.id FROM facts JOIN keys ON $on WHERE kind = 7")
        assert(nodes(plan).count(_ == "FarroObjectHashAggregate") >= 2, plan)
        assert(metric(plan, "FarroScan", "numOutputRows") < 2000, "the scan probes the filter")
      }
      assert(plans.exists(_.toString.contains("might_contain")))
      assert(plans.forall(_.getSerializedSize < 10000))
    }
  }
}
