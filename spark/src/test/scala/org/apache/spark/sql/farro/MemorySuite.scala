package org.apache.spark.sql.farro

import java.io.{FileInputStream, IOException}
import java.nio.file.{Files, Paths}

import scala.concurrent.{ExecutionContext, Future}
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.scalatest.tags.Slow
import org.scalatest.time.SpanSugar._

import org.apache.spark.sql.farro.plan.FarroShuffleExchangeExec
import org.apache.spark.sql.farro.task.{BlockStream, DecodedBlocks}
import org.apache.spark.util.ThreadUtils

class MemorySuite extends FarroSuite {

  /** Leaves the two tasks 24 MiB between them. */
  override protected def settings: Map[String, String] =
    Map(
      "spark.testing.memory" -> s"${40 << 20}",
      "spark.testing.reservedMemory" -> "0",
      "spark.buffer.pageSize" -> "256k"
    )

  override protected def prepare(): Unit =
    table("big", "SELECT id, string(xxhash64(id)) AS s FROM range(0, 500000, 1, 2)")

  private val digest = "count(*), sum(hash(*))"

  test("every operator spills within Spark's pool") {
    set("spark.sql.shuffle.partitions" -> 1, "spark.sql.autoBroadcastJoinThreshold" -> -1)
    for (
      (operator, query) <- Seq(
        "FarroHashAggregate" -> "SELECT s, sum(id) FROM big GROUP BY s",
        "FarroSortMergeJoin" -> "SELECT a.id, b.id FROM big a JOIN big b ON a.s = b.s",
        "FarroExchange" -> "SELECT /*+ REPARTITION(50) */ id, concat(s, upper(s)) FROM big"
      )
    ) assert(metric(check(s"SELECT $digest FROM ($query)"), operator, "spillSize") > 0, operator)
    assert(metric(check("SELECT * FROM big ORDER BY s", isOrdered = true), "FarroSort", "spillSize") > 0)
  }

  test("native code gives its memory up when one of Spark's operators asks") {
    set("spark.sql.shuffle.partitions" -> 1, "spark.sql.autoBroadcastJoinThreshold" -> -1, Settings.Strict.key -> false)
    set(Settings.Exclude.key -> "SortExec", Settings.PlanMemory.key -> "1g")
    val plan = check("SELECT a.s, b.id FROM big a JOIN big b ON a.id = b.id SORT BY a.s", isOrdered = true)
    assert(nodes(plan).containsSlice(Seq("Sort", "FarroColumnarToRow")))
  }

  test("memory is not given up by waiting for a script, whose feeding thread needs some too") {
    set(Settings.Strict.key -> false, Settings.Exclude.key -> "SortExec", Settings.BroadcastMemory.key -> 0)
    set(Settings.PlanMemory.key -> "1g")
    val sorted = "SELECT id, concat(s, s) AS s FROM big SORT BY s"
    val piped =
      s"SELECT TRANSFORM(id, s) USING 'cat' AS (id BIGINT, s STRING) FROM (SELECT /*+ COALESCE(1) */ * FROM ($sorted))"
    val plan =
      check(s"SELECT /*+ BROADCAST(r) */ p.s, r.id FROM ($piped) p LEFT JOIN range(20000) r ON p.id = r.id SORT BY 1")
    assert(nodes(plan).containsSlice(Seq("Sort", "FarroColumnarToRow")))
  }

  test("a task that ends early stops the thread that feeds its script before it frees that one's input") {
    set(Settings.Strict.key -> false, Settings.Exclude.key -> "FileSourceScanExec")
    set("spark.sql.columnVector.offheap.enabled" -> true)
    val query = "SELECT TRANSFORM(s) USING 'cat' AS (s STRING) FROM big WHERE id % 50 = 0 LIMIT 1"
    // Plain Spark crashes on this.
    for (answer <- Seq.fill(5)(new Answer(spark.sql(query))))
      assert(answer.outcome.get.size == 1 && nodes(answer.plan).contains("FarroFilter"))
  }

  test("an error that comes while memory is given up still fails the query") {
    set(Settings.Strict.key -> false, Settings.Exclude.key -> "HashAggregateExec", Settings.BroadcastMemory.key -> 0)
    val cut = spark.sparkContext
      .range(0, 1500000, 1, 1)
      .map(id => if (id == 1400000) throw new IOException("cut short") else Tuple1(id))
    spark.createDataFrame(cut).createTempView("cut")
    val groups =
      "SELECT /*+ BROADCAST(r) */ _1, count(r.id) n FROM cut LEFT JOIN range(20000) r ON _1 = r.id GROUP BY 1"
    assert(new Answer(spark.sql(s"SELECT sum(n) FROM ($groups)")).outcome.failed.get.getMessage.contains("cut short"))
  }

  test("killing a task stops its native work") {
    val (session, tracker) = (spark, spark.sparkContext.statusTracker)
    val query = Future {
      session.sparkContext.setJobGroup("endless", "endless")
      session.sql("SELECT max(hash(id)) FROM range(0, 1000000000000000, 1, 2)").collect()
    }(ExecutionContext.global)
    // Each of the two tasks holds a stage and a writer.
    try eventually(timeout(60.seconds))(assert(jni.Native.library.liveHandles() >= 4))
    finally session.sparkContext.cancelJobGroup("endless")
    assert(ThreadUtils.awaitReady(query, 30.seconds).value.get.failed.get.getMessage.contains("cancelled"))
    eventually(timeout(30.seconds))(assert(tracker.getExecutorInfos.map(_.numRunningTasks).sum == 0))
  }
}

/** Spark's pool is ample, but the user's overhead is no more than the JVM's own. */
class NoRoomSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map("spark.executor.memoryOverhead" -> "384m")

  test("operators and the shuffle spill within a task's least share") {
    set("spark.sql.shuffle.partitions" -> 1)
    val rows = "SELECT id, concat(string(xxhash64(id)), '" + "x" * 200 + "') s FROM range(0, 120000, 1, 1)"
    val plan = check(s"SELECT count(*), sum(hash(*)) FROM (SELECT /*+ REPARTITION(9, id) */ * FROM ($rows))")
    val shuffle = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange }.last.metrics
    assert(shuffle("spillSize").value > 0 && shuffle("peakMemory").value <= (16 << 20))
    assert(metric(check(s"SELECT s FROM ($rows) SORT BY s", isOrdered = true), "FarroSort", "spillSize") > 0)
  }

  test("a row that is longer than a task's share passes every operator") {
    table("long", "SELECT id, repeat(string(id), if(id % 20 = 7, 10000000, 1)) s FROM range(0, 50, 1, 1)")
    for (hint <- Seq("REPARTITION(3, id)", "REPARTITION(3)"))
      check(s"SELECT id, hash(s) FROM (SELECT /*+ $hint */ * FROM long SORT BY s)")
    check("SELECT hash(s), count(*), hash(max(s)) FROM long GROUP BY s")
    check("SELECT id, hash(lag(s) OVER (PARTITION BY id % 2 ORDER BY id)) FROM long")
    for (hint <- Seq("MERGE", "SHUFFLE_HASH", "BROADCAST"))
      check(s"SELECT /*+ $hint(b) */ id, hash(a.s, b.s) FROM long a JOIN long b USING (id)")
  }

  test("a broadcast table is shared only if it fits the room") {
    def shared(rows: Int) = metric(
      check(s"SELECT /*+ BROADCAST(b) */ sum(a.id) FROM range(1000) a JOIN range($rows) b ON a.id = b.id"),
      "FarroBroadcastHashJoin",
      "tablesBuilt"
    )
    assert(shared(1000) == 1 && shared(700000) == 0)
  }
}

/** An executor whose whole heap is resident, so that native code has only the overhead. */
abstract class InContainer extends FarroSuite {
  override protected def master: String = "local-cluster[1,2,1024]"

  override protected def settings: Map[String, String] =
    Map("spark.executor.extraJavaOptions" -> "-Xms1g -XX:+AlwaysPreTouch -XX:TieredStopAtLevel=1")

  test("the process fits its container") {
    set("spark.sql.shuffle.partitions" -> 2, "spark.sql.autoBroadcastJoinThreshold" -> -1)
    set("spark.sql.adaptive.coalescePartitions.enabled" -> false)
    val rows = "(SELECT id, concat(string(xxhash64(id)), '" + "x" * 400 + "') s FROM range(0, 2000000, 1, 2))"
    for (
      query <- Seq(
        s"SELECT * FROM $rows SORT BY s",
        s"SELECT s, count(*) FROM $rows GROUP BY s",
        s"SELECT a.s, b.s t FROM $rows a JOIN $rows b USING (id)"
      )
    ) assert(spark.sql(query).queryExecution.toRdd.count() == 2000000)
    val peak = onExecutors(() => Files.readAllLines(Paths.get("/proc/self/status")).asScala.toSeq).last.collectFirst {
      case line if line.startsWith("VmHWM:") => line.filter(_.isDigit).toLong >> 10
    }.get
    val container = 1024 + spark.sparkContext.getConf.getSizeAsMb("spark.executor.memoryOverhead")
    info(s"$peak of $container MiB")
    assert(peak <= container)
  }
}

@Slow
class DefaultContainerSuite extends InContainer

@Slow
class SmallContainerSuite extends InContainer {
  override protected def settings: Map[String, String] = super.settings + ("spark.executor.memoryOverhead" -> "512m")
}

class OffHeapSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> "16m")

  test("memory comes from the pool off the heap where there is one") {
    set("spark.sql.shuffle.partitions" -> 1)
    val plan = spark.sql("SELECT count(DISTINCT id * 7) FROM range(2000000)")
    assert(plan.collect().head.getLong(0) == 2000000)
    assert(metric(plan.queryExecution.executedPlan, "FarroHashAggregate", "spillSize") > 0)
  }
}

class EncryptionSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map("spark.io.encryption.enabled" -> "true", "spark.io.encryption.keySizeBits" -> "256")

  test("Spark decrypts the shuffle's files, and no block is stored as it is") {
    set(Settings.PlanMemory.key -> "2m", Settings.Codec.key -> "none")
    val plan = check(
      "SELECT /*+ REPARTITION(3, id) */ id, concat('secret ', string(id)) s FROM range(0, 150000, 1, 2) SORT BY s",
      isOrdered = false
    )
    val sorted = check("SELECT id FROM range(0, 300000, 1, 2) ORDER BY hash(id), id", isOrdered = true)
    assert(metric(sorted, "FarroSort", "spillSize") > 0)
    val exchange = collect(plan) { case exchange: FarroShuffleExchangeExec => exchange }.head
    val files = spark.sparkContext.env.blockManager.diskBlockManager
      .getAllFiles()
      .filter(_.getName.matches(s"shuffle_${exchange.shuffleId}_.*data"))
    assert(files.size == 2)
    for (file <- files) {
      val stream = new BlockStream(new FileInputStream(file))
      Using.resource(new DecodedBlocks(exchange.dependency.spec.columns, Iterator(stream))) { batches =>
        assert(intercept[IOException](batches.hasNext).getCause.isInstanceOf[jni.DamagedBlock])
      }
    }
  }
}
