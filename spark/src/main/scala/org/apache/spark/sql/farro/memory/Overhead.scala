package org.apache.spark.sql.farro.memory

import java.lang.management.ManagementFactory

import com.sun.management.OperatingSystemMXBean
import org.apache.hadoop.conf.Configuration

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.internal.Logging
import org.apache.spark.internal.config._
import org.apache.spark.sql.farro.{Settings, Shim}
import org.apache.spark.util.Utils

/** The memory that an executor's container has beyond its heap, where native memory must fit. Sizes are in MiB. */
private[farro] object Overhead extends Logging {
  private val KubernetesFactor = "spark.kubernetes.memoryOverheadFactor"

  /** In cluster mode `spark-submit` itself sets Kubernetes' factor to one of these. */
  private val SubmittedFactors = Set(0.1, 0.4)

  /** The part of the heap that Spark keeps out of its pool. */
  private val ReservedHeap = 300

  /** Adds what native code needs to the overhead that Spark would ask for, unless the user has chosen one. */
  def request(conf: SparkConf, hadoop: Configuration): Unit = {
    val needed = nativeNeed(conf)
    if (!isChosen(conf)) {
      val overhead = granted(conf) + needed.min(headroom(conf, hadoop).getOrElse(needed))
      conf.set(EXECUTOR_MEMORY_OVERHEAD.key, s"${overhead}m")
    }
    val left = (granted(conf) - ofJvm(conf)).max(0)
    if (left < needed / 4)
      logWarning(s"farro will spill early: the memory overhead leaves it $left MiB, and it can use $needed MiB")
  }

  /** The overhead that the cluster manager gives under these settings. */
  def granted(conf: SparkConf): Long = conf.get(EXECUTOR_MEMORY_OVERHEAD).orElse(ofLocalDriver(conf)).getOrElse {
    val factor = chosenFactor(conf).orElse(kubernetesFactor(conf)).getOrElse(conf.get(EXECUTOR_MEMORY_OVERHEAD_FACTOR))
    (factor * heap(conf)).toLong.max(Shim.leastOverhead(conf))
  }

  /** What the JVM itself needs of it, by Spark's own rule of thumb. */
  def ofJvm(conf: SparkConf): Long = (heap(conf) / 10).max(384)

  /** Room for native code to hold all that Spark's pool would grant it, and the shared tables besides. */
  private def nativeNeed(conf: SparkConf): Long = {
    val offHeap = Utils.executorOffHeapMemorySizeAsMb(conf).toLong
    val pool = if (offHeap > 0) offHeap else ((heap(conf) - ReservedHeap) * conf.get(MEMORY_FRACTION)).ceil.toLong
    val budget = conf.get(Settings.BroadcastMemory) >> 20
    val tables = if (conf.contains(Settings.BroadcastMemory)) budget.min(heap(conf)) else budget.min(pool / 4)
    (((pool + tables) / MemoryLimits.Reservable).ceil.toLong - offHeap).max(0)
  }

  /** The JVM reports its container's limit, if it is in one. */
  def machineMemory: Long = ManagementFactory.getPlatformMXBean(classOf[OperatingSystemMXBean]).getTotalMemorySize >> 20

  /** By how much the container can grow. A limit of YARN's that Spark's own request passes is not the real one. */
  private def headroom(conf: SparkConf, hadoop: Configuration): Option[Long] = {
    val python = conf.get(Python.PYSPARK_EXECUTOR_MEMORY).getOrElse(0L)
    val container = heap(conf) + granted(conf) + Utils.executorOffHeapMemorySizeAsMb(conf) + python
    if (isLocal(conf)) Some((machineMemory - container).max(0))
    else Option.when(master(conf) == "yarn")(yarnMaximum(hadoop) - container).filter(_ >= 0)
  }

  /** YARN refuses a larger container. Hadoop reads YARN's file only once a class of YARN's has loaded. */
  private def yarnMaximum(hadoop: Configuration): Long = {
    val yarn = new Configuration(hadoop)
    yarn.addResource("yarn-site.xml")
    yarn.getLong("yarn.scheduler.maximum-allocation-mb", 8192)
  }

  private def isChosen(conf: SparkConf): Boolean =
    conf.contains(EXECUTOR_MEMORY_OVERHEAD) || ofLocalDriver(conf).isDefined || chosenFactor(conf).isDefined

  private def chosenFactor(conf: SparkConf): Option[Double] = {
    val entries = EXECUTOR_MEMORY_OVERHEAD_FACTOR +: Seq(DRIVER_MEMORY_OVERHEAD_FACTOR).filter(_ => isLocal(conf))
    entries.find(conf.contains(_)).map(conf.get(_)).orElse(kubernetesFactor(conf).filterNot(SubmittedFactors))
  }

  private def kubernetesFactor(conf: SparkConf): Option[Double] =
    conf.getOption(KubernetesFactor).filter(_ => master(conf).startsWith("k8s")).map(_.toDouble)

  private def ofLocalDriver(conf: SparkConf): Option[Long] = conf.get(DRIVER_MEMORY_OVERHEAD).filter(_ => isLocal(conf))

  private def heap(conf: SparkConf): Long =
    if (isLocal(conf)) Runtime.getRuntime.maxMemory >> 20 else SparkContext.executorMemoryInMb(conf).toLong

  /** Whether the driver is the executor. */
  private def isLocal(conf: SparkConf): Boolean = Utils.isLocalMaster(conf)

  private def master(conf: SparkConf): String = conf.get("spark.master", "")
}
