package org.apache.spark.sql.farro

import org.apache.spark.{MapOutputTrackerMaster, SparkEnv}
import org.apache.spark.shuffle.farro.RowChecksums
import org.apache.spark.sql.farro.plan.FarroShuffleExchangeExec

/** The operators and aggregates that Spark 4.2 or 4.3 changed or added. Each version gives its own answers. */
class ChangedPlanSuite extends FarroSuite {
  private val HashAggregates = "spark.sql.execution.useHashAggregateExec"

  override protected def prepare(): Unit = {
    table("t", Awkward.rows(300, seed = 42, files = 1))
    table("n", "SELECT id, id % 5 AS k, sqrt(id + 2) * 1e3 AS x FROM range(0, 100, 1, 1)")
  }

  test("moments are merged, and percentiles are interpolated, to the last bit") {
    check("SELECT k, var_samp(x), kurtosis(x), corr(x, id), covar_pop(x, id), regr_slope(x, id) FROM n GROUP BY k")
    check(
      "SELECT k, var_pop(x * 1e160), skewness(d), covar_pop(d, x) FROM n JOIN (SELECT id, d FROM t) USING (id) GROUP BY k"
    )
    check("SELECT k, percentile(x, array(0.1, 0.33, 0.5, 0.77, 0.9)) FROM n GROUP BY k")
  }

  test("sets and modes of floats") {
    assume(SparkVersion.isAtLeast("4.0"))
    check("SELECT k, collect_set(d), collect_set(f), collect_set(pair), mode(half) FROM t GROUP BY k")
  }

  test("lists and sets that keep nulls are left to Spark's code") {
    assume(SparkVersion.isAtLeast("4.2"))
    for (name <- Seq("collect_list", "collect_set"))
      checkFallback(s"SELECT $name(i) RESPECT NULLS FROM t", "ignoring nulls")
  }

  testBothWays("a column below a union or a sort aggregate fails only on the rows for which Spark computes it") {
    set(HashAggregates -> false)
    val inputs = Seq(
      "SELECT id, k, 10 / k AS q, 1 AS one FROM n UNION ALL SELECT id, id % 5, x, 5 DIV (id % 5) FROM n",
      "SELECT k, 10 / k AS q, max(id) FROM n GROUP BY k"
    )
    for (rows <- inputs; first <- 0 to 1)
      compare(s"SELECT /*+ BROADCAST(r) */ * FROM ($rows) JOIN range($first, 3) r ON k = r.id", isOrdered = false)
  }

  test("a sum of decimals that overflows on its way, in a sort aggregate") {
    val large = "9" * 38
    table("w", s"SELECT 1 AS k, if(id < 2, $large, CAST('-$large' AS DECIMAL(38, 0))) AS x FROM range(0, 3, 1, 1)")
    set(HashAggregates -> false)
    for (isAnsi <- Seq(true, false)) {
      set("spark.sql.ansi.enabled" -> isAnsi)
      compare("SELECT k, sum(x) FROM w GROUP BY k", isOrdered = false)
    }
  }

  test("what has no native form stays on Spark") {
    assume(SparkVersion.isAtLeast("4.2"))
    set("spark.sql.window.segmentTree.enabled" -> true, "spark.sql.window.segmentTree.minPartitionRows" -> 1)
    checkFallback("SELECT sum(x) OVER (ORDER BY id ROWS 40 PRECEDING) FROM n", "segment tree")
    if (SparkVersion.isAtLeast("4.3")) {
      set(
        Seq("asofJoin.enabled", "sortMergeAsOfJoin.enabled", "splitStreamedSideJoinCondition").map(name =>
          s"spark.sql.join.$name" -> true
        ): _*
      )
      checkFallback("SELECT * FROM n a ASOF JOIN n b MATCH_CONDITION (a.id > b.id) ON a.k = b.k", "no native operator")
      checkFallback("SELECT * FROM n a LEFT JOIN n b ON a.k = b.id AND 1 / a.x > 0", "in parts")
      set("spark.sql.shuffle.spreadNullJoinKeys.enabled" -> true)
      checkFallback("SELECT /*+ MERGE(b) */ a.id, b.id FROM t a LEFT JOIN t b ON a.i = b.id", "partitioning by")
      set("spark.sql.timestampNanosTypes.enabled" -> true)
      checkFallback("SELECT max(CAST(moment AS TIMESTAMP_LTZ(9))) FROM t", "TIMESTAMP_LTZ(9)")
    }
  }

  test("plans that Spark makes only if asked to") {
    assume(SparkVersion.isAtLeast("4.3"))
    set(Settings.Strict.key -> false)
    for (name <- Seq("optimizer.singleTaskExecution.enabled", "execution.bypassPartialAggregation")) {
      set(s"spark.sql.$name" -> true)
      check("SELECT k, sum(id), collect_set(id % 3), avg(x) FROM n GROUP BY ROLLUP (k) ORDER BY k", isOrdered = true)
      set(s"spark.sql.$name" -> false)
    }
  }

  test("a scan that Spark runs in one task is one task, however its file is split") {
    assume(SparkVersion.isAtLeast("4.3"))
    plain(spark.range(0, 20000, 1, 1).write.option("parquet.block.size", 4096).parquet(path("split")))
    set("spark.sql.optimizer.singleTaskExecution.enabled" -> true, "spark.sql.files.openCostInBytes" -> 1)
    val names = nodes(check(s"SELECT count(*), sum(id) FROM parquet.`${path("split")}`"))
    assert(names.contains("FarroCoalesce") && !names.contains("FarroExchange"))
  }

  test("a map whose next attempt may give other rows reports their checksum, whatever their order") {
    assume(SparkVersion.isAtLeast("4.2"))
    def checksum(rows: String, kind: RowChecksums.Value): Any = {
      val plan = check(s"SELECT /*+ REPARTITION(3, k) */ * FROM ($rows)")
      val dependency = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange.dependency }.head
      assert(dependency.spec.rowChecksums == kind)
      val maps =
        SparkEnv.get.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster].shuffleStatuses(dependency.shuffleId)
      maps.mapStatuses.toSeq.map(status => status.getClass.getMethod("checksumValue").invoke(status))
    }
    checksum("SELECT * FROM t", RowChecksums.Constant)
    def first(rows: Int, order: String) =
      checksum(s"SELECT * FROM t ORDER BY id $order LIMIT $rows", RowChecksums.Computed)
    assert(first(300, "ASC") == first(300, "DESC"))
    assert(first(299, "ASC") != first(299, "DESC"))
  }
}
