package org.apache.spark.sql.farro

import org.scalatest.tagobjects.Slow

import org.apache.spark.sql.{Encoder, Encoders}
import org.apache.spark.sql.expressions.Aggregator
import org.apache.spark.sql.functions.udaf

/** Its result shows every row, their order, and each merge. */
object Trace extends Aggregator[java.lang.Long, String, String] {
  override def zero: String = ""
  override def reduce(trace: String, id: java.lang.Long): String = s"$trace ${if (id == null) "-" else 6000 / (id + 1)}"
  override def merge(trace: String, other: String): String = s"($trace|$other)"
  override def finish(trace: String): String = trace
  override def bufferEncoder: Encoder[String] = Encoders.STRING
  override def outputEncoder: Encoder[String] = Encoders.STRING
}

/** Aggregate functions that run as Spark's own code inside the native operator. */
class JvmAggregateSuite extends JvmCallSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(300, seed = 21))
    table(
      "many",
      "SELECT id, int(id % 3) AS k, abs(hash(id)) % 700 AS g, hash(id) % 500 AS i FROM range(0, 12000, 1, 2)"
    )
  }

  override protected def beforeEach(): Unit = {
    super.beforeEach()
    spark.udf.register("trace", udaf(Trace))
  }

  private val sketches = (SparkVersion.since("4.1")("theta_sketch_agg(id, 5), approx_top_k(i)") :+
    """hll_sketch_estimate(hll_sketch_agg(i)), count_min_sketch(i, 0.1D, 0.9D, 1),
      |histogram_numeric(i, 4), md5(bitmap_construct_agg(id)), count(*), sum(id)""".stripMargin).mkString(", ")

  test("sketches stand beside native measures") {
    for (rest <- Seq("", "WHERE id < 0", "GROUP BY k", "GROUP BY g", "GROUP BY ROLLUP(k)"))
      checkInside(s"SELECT $sketches FROM many $rest")
  }

  test("a user's function meets Spark's rows in Spark's order, nulls included") {
    for (rest <- Seq("", "GROUP BY k", "GROUP BY g"))
      checkInside(s"SELECT trace(nullif(id, 5)), trace(id) FILTER (WHERE i > 0), trace(1), first(id) FROM many $rest")
    checkInside("SELECT trace(id + (SELECT max(k) FROM many)) FROM many WHERE id < 99")
    val sketch = if (SparkVersion.isAtLeast("4.1")) "theta_sketch_agg(i)" else "histogram_numeric(i, 4)"
    checkInside(
      s"SELECT count(DISTINCT k), $sketch, size(collect_set(DISTINCT binary(string(k)))) FROM many"
    )
  }

  test("it takes the uses that a native function refuses") {
    checkInside("SELECT k, size(collect_set(bytes)), mode(array(k)) FROM t GROUP BY k")
  }

  test("its errors are Spark's") {
    checkError("SELECT k, bitmap_construct_agg(id * 9) FROM many GROUP BY k", "INVALID_BITMAP_POSITION")
    assert(
      intercept[Exception](spark.sql("SELECT trace(id - 50) FROM many").collect()).getCause
        .isInstanceOf[ArithmeticException]
    )
    checkInside("SELECT trace(id - 50) FILTER (WHERE id > 50) FROM many")
  }

  test("a sketch of sketches meets them in Spark's order") {
    for (groups <- Seq(100, 200)) {
      val inner = s"SELECT hll_sketch_agg(id) h FROM range(0, 900, 1, 1) GROUP BY hash(id) % $groups"
      checkInside(s"SELECT hll_sketch_estimate(hll_union_agg(h)) FROM ($inner)")
    }
  }

  test("buffers spill when they outgrow their share of the heap, however late", Slow) {
    val counts = "SELECT bitmap_count(bitmap_construct_agg(id % 11)) n FROM range(0, 480000, 1, 1)"
    val plan = checkInside(s"SELECT sum(n), count(*) FROM ($counts GROUP BY if(id < 410000, id % 300, id))")
    assert(metric(plan, "FarroSortAggregate", "spillSize") > 0)
  }

  test("groups that hash alike are all kept, even past that share", Slow) {
    val keys = Seq.tabulate(17)(bit => s"if(id & ${1 << bit} > 0, 0, NULL)").mkString(", ")
    val bitmaps = (2 to 5).map(n => s"bitmap_count(bitmap_construct_agg(id % $n))").mkString(" + ")
    checkInside(
      s"SELECT count(*), sum(n) FROM (SELECT $bitmaps n FROM range(0, 131072, 1, 1) WHERE bit_count(id) = 7 GROUP BY $keys)"
    )
  }

  test("buffers spill with their groups") {
    set(Settings.PlanMemory.key -> "64k")
    val plan = checkInside(
      "SELECT id % 9000, hll_sketch_estimate(hll_sketch_agg(i)), sort_array(collect_list(id)) FROM many GROUP BY 1"
    )
    assert(metric(plan, "FarroObjectHashAggregate", "spillSize") > 0)
  }

  test("a function whose empty buffer is large keeps its operator on Spark") {
    assert(
      nodes(check("SELECT k, count_min_sketch(i, 0.0001D, 0.9D, 1) FROM many GROUP BY k")).contains(
        "ObjectHashAggregate"
      )
    )
  }
}
