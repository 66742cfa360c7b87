package org.apache.spark.sql.farro

import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.AQEShuffleReadExec
import org.apache.spark.sql.farro.plan.{FarroExec, FarroShuffleExchangeExec}

class ExchangeSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(1000, seed = 5))
    table("skewed", "SELECT id, if(id % 4 = 0, id, 1) AS k, md5(string(id)) AS s FROM range(0, 20000, 1, 8)")
    set("spark.sql.files.openCostInBytes" -> (128 << 20))
  }

  private def nativeReads(plan: SparkPlan): Seq[ShufflePartitionSpec] =
    collect(plan) { case read: AQEShuffleReadExec if FarroExec.isNative(read) => read.partitionSpecs }.flatten

  test("rows are hashed to Spark's partitions by every type") {
    for (
      keys <- (Awkward.Flat ++ Awkward.Nested).map(_.name).grouped(3).map(_.mkString(", ")) ++ Seq(
        "months, span",
        "id % 9, 'x'"
      )
    ) {
      check(
        s"SELECT *, spark_partition_id() FROM (SELECT * FROM t DISTRIBUTE BY $keys)"
      )
      check(
        s"SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(7, key) */ id FROM (SELECT id, struct($keys) key FROM t))"
      )
    }
  }

  test("rows are dealt to Spark's partitions") {
    check("SELECT *, spark_partition_id() FROM (SELECT /*+ REPARTITION(7) */ id, s, wide, list FROM t)")
    set("spark.sql.execution.sortBeforeRepartition" -> false)
    check("SELECT *, spark_partition_id() FROM (SELECT /*+ REPARTITION(7) */ id, s FROM t)")
    check("SELECT count(*) FROM (SELECT /*+ REPARTITION(7) */ 1 FROM t)")
  }

  test("ranges are in order for every flat type") {
    set("spark.sql.adaptive.coalescePartitions.enabled" -> false)
    for ((column, at) <- Awkward.Flat.zipWithIndex) {
      val order = Seq("ASC", "DESC", "ASC NULLS LAST", "DESC NULLS FIRST")(at % 4)
      val plan = check(s"SELECT id FROM t ORDER BY ${column.name} $order, id % 11, id", isOrdered = true)
      assert(metric(plan, "FarroExchange", "numPartitions") == 5)
    }
  }

  test("every codec gives the rows back") {
    val sizes = for (codec <- Seq("none", "lz4", "zstd")) yield {
      set(Settings.Codec.key -> codec)
      metric(
        check("SELECT /*+ REPARTITION(2, id) */ id, repeat_ FROM (SELECT id, concat(s, s, s) repeat_ FROM skewed)"),
        "FarroExchange",
        "shuffleBytesWritten"
      )
    }
    assert(sizes.tail.forall(_ < sizes.head))
  }

  testBothWays("a native write is read by the JVM, and a write by the JVM is read natively") {
    set(Settings.Exclude.key -> "SortExec", Settings.Strict.key -> false)
    def crossing(query: String) = nodes(check(query)).filter(_ != "AQEShuffleRead")
    assert(crossing("SELECT * FROM t CLUSTER BY k") == Seq("Sort", "FarroColumnarToRow", "FarroExchange", "FarroScan"))
    assert(
      crossing(
        "SELECT id + 1 FROM (SELECT /*+ REPARTITION(3, k) */ id FROM (SELECT id, format_string('%S', s) k FROM t))"
      )
        .containsSlice(Seq("FarroProject", "FarroExchange", "FarroRowToColumnar", "Project"))
    )
    set(Settings.Exclude.key -> "ShuffleExchangeExec")
    assert(crossing("SELECT * FROM t CLUSTER BY k").containsSlice(Seq("FarroSort", "FarroRowToColumnar", "Exchange")))
  }

  testBothWays("Spark's exchange and a native one meet in a join, on either side") {
    set(Settings.Strict.key -> false)
    val (ours, theirs) = ("t a", "(SELECT id, wide, s, struct(make_interval(k)) v FROM t) b")
    for ((left, right) <- Seq(ours -> theirs, theirs -> ours)) {
      set("spark.sql.optimizer.excludedRules" -> "org.apache.spark.sql.catalyst.optimizer.CollapseProject")
      val names = nodes(
        check(s"SELECT /*+ MERGE(a) */ a.id, string(b.v) FROM $left JOIN $right ON a.wide = b.wide AND a.s = b.s")
      )
      assert(names.contains("Exchange") && names.contains("FarroExchange"))
    }
  }

  test("adaptive execution coalesces partitions") {
    val specs = nativeReads(check("SELECT k, count(*) FROM t GROUP BY k"))
    assert(specs.collect { case CoalescedPartitionSpec(start, end, _) => (start, end) } == Seq((0, 5)))
  }

  test("adaptive execution splits a skewed partition") {
    set("spark.sql.files.openCostInBytes" -> (128 << 20), "spark.sql.autoBroadcastJoinThreshold" -> -1)
    set(
      "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes" -> "10k",
      "spark.sql.adaptive.advisoryPartitionSizeInBytes" -> "10k"
    )
    val specs = nativeReads(check("SELECT a.s, b.s FROM skewed a JOIN t b ON a.k = b.id"))
    assert(specs.count(_.isInstanceOf[PartialReducerPartitionSpec]) > 1)
  }

  test("adaptive execution reads locally once a join turns out small") {
    set("spark.sql.files.openCostInBytes" -> (128 << 20), "spark.sql.autoBroadcastJoinThreshold" -> -1)
    set("spark.sql.adaptive.autoBroadcastJoinThreshold" -> "1k")
    val query = "SELECT a.s FROM skewed a JOIN t b ON a.id = b.id WHERE b.tiny = 7 AND b.k = 5"
    val merged = check(query)
    assert(
      nodes(merged).contains("FarroBroadcastHashJoin") && nativeReads(merged).exists(
        _.isInstanceOf[CoalescedMapperPartitionSpec]
      )
    )
    set("spark.sql.adaptive.coalescePartitions.enabled" -> false, "spark.sql.shuffle.partitions" -> 20)
    assert(nativeReads(check(query)).exists(_.isInstanceOf[PartialMapperPartitionSpec]))
  }

  testBothWays("equal exchanges and subqueries run once, and unequal ones do not") {
    set("spark.sql.autoBroadcastJoinThreshold" -> -1)
    def sums(condition: String) = s"(SELECT k, sum(id) total FROM t WHERE $condition GROUP BY k)"
    def reuses(left: String, right: String) =
      nodes(check(s"SELECT * FROM ${sums(left)} a JOIN ${sums(right)} b ON a.k = b.k")).count(_ == "ReusedExchange")
    assert(reuses("id > 3", "id > 3") == 1 && reuses("id > 3", "id > 4") == 0)
    assert(reuses("id > (SELECT min(k) FROM skewed)", "id > (SELECT max(k) % 7 FROM skewed)") == 0)
    val twice = "(SELECT max(k) FROM t)"
    assert(nodes(check(s"SELECT id + $twice FROM t WHERE id > $twice")).contains("ReusedSubquery"))
  }

  test("a broadcast table is indexed once, or by each task when it passes the budget") {
    set("spark.sql.files.openCostInBytes" -> (128 << 20), Settings.BroadcastKeepAlive.key -> "3s")
    val query = "SELECT /*+ BROADCAST(b) */ a.id, b.s FROM skewed a JOIN t b ON a.id = b.id"
    assert(metric(check(query), "FarroBroadcastHashJoin", "tablesBuilt") == 1)
    set(Settings.BroadcastMemory.key -> "1k")
    assert(metric(check(query), "FarroBroadcastHashJoin", "tablesBuilt") == 0)
  }

  test("a reduce task is no larger for there being more of them") {
    set("spark.sql.adaptive.enabled" -> false)
    val sizes = for (partitions <- Seq(10, 3000)) yield {
      val plan = spark.sql(s"SELECT /*+ REPARTITION($partitions, k) */ * FROM t").queryExecution.executedPlan
      val exchange = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange }.head
      val batches = exchange.executeColumnar()
      assert(batches.getNumPartitions == partitions)
      spark.sparkContext.env.closureSerializer.newInstance().serialize(batches).remaining
    }
    assert(sizes.last < sizes.head + 100)
  }

  test("a shuffle's files go with it") {
    val plan = check("SELECT /*+ REPARTITION(3, k) */ id FROM t")
    val id = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange.shuffleId }.head
    def files =
      spark.sparkContext.env.blockManager.diskBlockManager.getAllFiles().filter(_.getName.startsWith(s"shuffle_${id}_"))
    assert(files.map(_.getName.dropWhile(_ != '.')).toSet == Set(".data", ".index", ".checksum.ADLER32"))
    spark.sparkContext.shuffleDriverComponents.removeShuffle(id, true)
    assert(files.isEmpty)
  }

  test("a thread without a session can ask for a shuffle's id") {
    set("spark.sql.adaptive.enabled" -> false)
    val plan = spark.sql("SELECT id FROM range(9) ORDER BY -id").queryExecution.executedPlan
    val exchange = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange }.head
    org.apache.spark.sql.SparkSession.clearActiveSession()
    assert(exchange.shuffleId == exchange.dependency.shuffleId)
    assert(plan.executeCollect().map(_.getLong(0)).toSeq == (8L to 0L by -1L))
  }
}
