package org.apache.spark.sql.farro

import java.io.{File, RandomAccessFile}
import java.util.concurrent.ConcurrentLinkedQueue

import scala.jdk.CollectionConverters._
import scala.sys.process._
import scala.util.Using

import org.scalatest.tags.Slow
import org.scalatest.time.SpanSugar._

import org.apache.spark.{ExecutorAllocationClient, ExecutorLostFailure, FetchFailed, MapOutputTrackerMaster}
import org.apache.spark.{SparkEnv, TaskContext, TaskEndReason}
import org.apache.spark.scheduler.{ExecutorDecommissionInfo, SparkListener, SparkListenerTaskEnd}
import org.apache.spark.shuffle.farro.BatchRow
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.farro.plan.FarroShuffleExchangeExec
import org.apache.spark.sql.farro.task.Rows

/** Runs on two executor processes, and can make them fail. */
abstract class OnCluster extends FarroSuite {
  override protected def master: String = "local-cluster[2,1,1024]"

  override protected def settings: Map[String, String] = Map(
    "spark.executor.extraJavaOptions" -> "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.scheduler.minRegisteredResourcesRatio" -> "1",
    "spark.cores.max" -> "2",
    "spark.shuffle.io.maxRetries" -> "0"
  )

  override protected def prepare(): Unit = table("t", Awkward.rows(4000, seed = 8, files = 4))

  /** Why tasks ended while `body` ran. */
  protected def endings(body: => Any): Seq[TaskEndReason] = {
    val seen = new ConcurrentLinkedQueue[TaskEndReason]
    val listener = new SparkListener { override def onTaskEnd(end: SparkListenerTaskEnd): Unit = seen.add(end.reason) }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    body
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.removeSparkListener(listener)
    seen.asScala.toSeq
  }

  /** In `query`, `trap(id)` gives its argument. But with farro on, the first task to get to the id 2500 does `harm`. */
  protected def withTrap(query: String)(harm: () => Unit): Seq[TaskEndReason] = {
    val marker = File.createTempFile("trap", "", folder)
    set(
      Settings.Strict.key -> false,
      "spark.sql.files.openCostInBytes" -> (128 << 20),
      "spark.sql.adaptive.coalescePartitions.enabled" -> false
    )
    val trap = org.apache.spark.sql.functions.udf { (id: Long) =>
      if (id == 2500 && marker.createNewFile()) harm()
      id
    }
    spark.udf.register("trap", trap.asNondeterministic())
    val expected = plain(new Answer(spark.sql(query)))
    assert(expected.outcome.get.nonEmpty && marker.delete())
    endings {
      val found = new Answer(spark.sql(query))
      assert(found.difference(expected, isOrdered = false).isEmpty)
      assert(nodes(found.plan).contains("FarroExchange"))
    }
  }

  protected def exchanges(plan: SparkPlan): Seq[FarroShuffleExchangeExec] = collect(plan) {
    case found: FarroShuffleExchangeExec => found
  }
}

object OnCluster {
  val Halt: () => Unit = () => Runtime.getRuntime.halt(1)
}

/** Executors fetch each other's blocks over the network: small requests into memory, and large ones to disk. */
class ClusterSuite extends OnCluster {
  test("the profile by which containers are sized has the plugin's overhead") {
    val (manager, conf) = (spark.sparkContext.resourceProfileManager, spark.sparkContext.getConf)
    for (profile <- Seq(manager.defaultResourceProfile, manager.resourceProfileFromId(0)))
      assert(profile.executorResources("memoryOverhead").amount == conf.getSizeAsMb("spark.executor.memoryOverhead"))
  }

  override protected def settings: Map[String, String] = super.settings ++ Map(
    "spark.shuffle.readHostLocalDisk" -> "false",
    "spark.network.maxRemoteBlockSizeFetchToMem" -> "16k"
  )

  for (isBatched <- Seq(false, true)) test(s"blocks are fetched ${if (isBatched) "in batches" else "one by one"}") {
    set("spark.sql.adaptive.enabled" -> isBatched, "spark.sql.adaptive.coalescePartitions.minPartitionSize" -> "1g")
    def fetched(rows: Int) = {
      val plan = check(s"SELECT /*+ REPARTITION(id) */ id, string(xxhash64(id)) FROM range(0, $rows, 1, 8)")
      Seq("remoteBytesRead", "remoteBytesReadToDisk").map(metric(plan, "FarroExchange", _) > 0)
    }
    assert(fetched(20000) == Seq(true, true) && fetched(80) == Seq(true, false))
  }

  testBothWays("executors shuffle, broadcast and sort") {
    check(
      "SELECT a.s, count(*), sum(b.money) FROM t a JOIN t b ON a.id = b.id + 1 GROUP BY 1 ORDER BY 1",
      isOrdered = true
    )
    check("SELECT /*+ MERGE(a) */ * FROM t a JOIN t b USING (id)")
  }

  private val damages = Seq[(String, RandomAccessFile => Unit)](
    "a flipped bit" -> { file =>
      file.seek(file.length / 2)
      val byte = file.read()
      file.seek(file.length / 2)
      file.write(byte ^ 4)
    },
    "a cut within a block" -> (file => file.setLength(file.length - 3)),
    "a cut between blocks" -> (_.setLength(0))
  )

  for ((name, damage) <- damages) test(s"$name in a shuffle file makes Spark run its map again") {
    set("spark.sql.adaptive.enabled" -> false)
    val frame = spark.sql("SELECT /*+ REPARTITION(3, s) */ * FROM t")
    val expected = plain(new Answer(spark.table("t")))
    assert(new Answer(frame).difference(expected, isOrdered = false).isEmpty)
    val pattern = s"shuffle_${exchanges(frame.queryExecution.executedPlan).head.shuffleId}_.*data"
    val files = onExecutors(() =>
      SparkEnv.get.blockManager.diskBlockManager.getAllFiles().filter(_.getName.matches(pattern))
    ).flatten
    Using.resource(new RandomAccessFile(files.head, "rw"))(damage)
    assert(
      endings(assert(new Answer(frame).difference(expected, isOrdered = false).isEmpty))
        .exists(_.isInstanceOf[FetchFailed])
    )
  }

  test("a second attempt at a map reports the first one's output, and leaves it") {
    set("spark.sql.adaptive.enabled" -> false)
    val dependency = exchanges(
      spark.sql("SELECT /*+ REPARTITION(3, id) */ id FROM range(9)").queryExecution.executedPlan
    ).head.dependency
    val (handle, columns) = (dependency.shuffleHandle, dependency.spec.columns)
    val attempts = spark.sparkContext
      .parallelize(Seq(0), 1)
      .flatMap { _ =>
        val (task, manager) = (TaskContext.get(), Shim.shuffleManager)
        for (count <- Seq(100, 5000)) yield {
          val writer = manager.getWriter[Int, Any](handle, 7777, task, task.taskMetrics().shuffleWriteMetrics)
          val rows = Iterator.tabulate(count)(id => org.apache.spark.sql.catalyst.InternalRow(id.toLong))
          writer.write(Rows.toBatches(rows, columns).map(BatchRow.record))
          val status = Seq(writer.stop(true), writer.stop(false))
          val file = manager
            .asInstanceOf[org.apache.spark.shuffle.sort.SortShuffleManager]
            .shuffleBlockResolver
            .getDataFile(handle.shuffleId, 7777)
          (writer.getPartitionLengths().toSeq, file.length, status.map(_.isDefined))
        }
      }
      .collect()
    assert(attempts(1) == attempts(0) && attempts(0)._1.sum == attempts(0)._2 && attempts(0)._3 == Seq(true, false))
  }
}

class EncryptedClusterSuite extends ClusterSuite {
  override protected def settings: Map[String, String] = super.settings + ("spark.io.encryption.enabled" -> "true")
}

@Slow
class DecommissionSuite extends OnCluster {
  override protected def settings: Map[String, String] = super.settings ++
    Seq("decommission", "storage.decommission", "storage.decommission.shuffleBlocks").map(key =>
      s"spark.$key.enabled" -> "true"
    )

  test("the blocks of an executor that is decommissioned are read where they have moved to") {
    set("spark.sql.adaptive.enabled" -> false)
    val (frame, context) = (spark.sql("SELECT /*+ REPARTITION(3, s) */ * FROM t"), spark.sparkContext)
    val expected = plain(new Answer(spark.table("t")))
    val dependency = exchanges(frame.queryExecution.executedPlan).head.dependency
    // Only the maps run, since an executor that has read their output keeps its old locations.
    context.submitMapStage(dependency).get()
    val tracker = context.env.mapOutputTracker.asInstanceOf[MapOutputTrackerMaster]
    val maps = tracker.shuffleStatuses(dependency.shuffleId)
    val leaving = maps.withMapStatuses(_.head.location.executorId)
    context.schedulerBackend
      .asInstanceOf[ExecutorAllocationClient]
      .decommissionExecutor(leaving, ExecutorDecommissionInfo("a test"), adjustTargetNumExecutors = true)
    eventually(timeout(60.seconds))(assert(!context.getExecutorIds().contains(leaving)))
    val ends = endings(assert(new Answer(frame).difference(expected, isOrdered = false).isEmpty))
    assert(ends == Seq.fill(3)(org.apache.spark.Success))
  }
}

@Slow
class FaultSuite extends OnCluster {
  private def loses(query: String): Unit = assert(
    withTrap(query)(OnCluster.Halt).exists(_.isInstanceOf[ExecutorLostFailure])
  )

  test("an executor dies during the map stage") {
    loses("SELECT s, count(*), sum(id) FROM (SELECT trap(id) id, s FROM t) GROUP BY s")
  }

  test("an executor dies during the reduce stage") {
    loses("SELECT trap(id), n FROM (SELECT id, count(s) n FROM t GROUP BY id)")
  }

  test("a round robin that is run again loses and doubles no row") {
    loses(
      "SELECT trap(id), s FROM (SELECT /*+ REPARTITION(6) */ id + 0 id, s FROM (SELECT id, max(s) s FROM t GROUP BY id))"
    )
  }

  test("every operator spills under a small limit") {
    set(
      Settings.PlanMemory.key -> "1m",
      "spark.sql.shuffle.partitions" -> 2,
      "spark.sql.autoBroadcastJoinThreshold" -> -1
    )
    val groups = "(SELECT id, max(concat('a long string ', string(id))) s FROM range(200000) GROUP BY id % 150000, id)"
    val plan = check(s"SELECT a.s, cume_dist() OVER (ORDER BY b.id) FROM $groups a JOIN $groups b ON a.s = b.s")
    for (operator <- Seq("SortAggregate", "SortMergeJoin", "Window"))
      assert(metric(plan, s"Farro$operator", "spillSize") > 0, operator)
    assert(collect(plan) { case sort if sort.nodeName == "FarroSort" => sort.metrics("spillSize").value }.sum > 0)
  }

  test("ten thousand partitions need few open files") {
    for (executor <- onExecutors(() => ProcessHandle.current.pid).tail)
      assert(s"prlimit --pid $executor --nofile=1024:1024".! == 0)
    set("spark.sql.shuffle.partitions" -> 10000)
    val query =
      "SELECT count(*), sum(hash(*)) FROM (SELECT id % 900000, count(*) FROM range(0, 1000000, 1, 4) GROUP BY 1)"
    val found = new Answer(spark.sql(query))
    set("spark.sql.shuffle.partitions" -> 5)
    assert(found.difference(plain(new Answer(spark.sql(query))), isOrdered = false).isEmpty)
    assert(metric(found.plan, "FarroExchange", "numPartitions") == 10001)
  }

  test("five hundred queries leave no more memory, handles or files than the first fifty") {
    def query(number: Int) =
      s"SELECT a.s, sum(b.id) FROM t a JOIN t b ON a.id = b.id + ${number % 50} GROUP BY 1 LIMIT ${if (number % 3 == 0) 1
        else 99}"
    def held = {
      afterEach()
      onExecutors(() => (jni.Native.library.allocatedBytes(), FarroSuite.openFiles.count(_.startsWith("/"))))
    }
    (0 until 50).foreach(number => spark.sql(query(number)).collect())
    val before = held
    (50 until 500).foreach(number => spark.sql(query(number)).collect())
    val after = held
    info(s"native bytes and open files, from $before to $after")
    assert(after.map(_._1).sum <= before.map(_._1).sum + (2 << 20) && after.map(_._2).sum <= before.map(_._2).sum + 6)
  }
}
