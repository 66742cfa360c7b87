package org.apache.spark.sql.farro

import org.apache.hadoop.conf.Configuration
import org.scalatest.funsuite.AnyFunSuite

import org.apache.spark.SparkConf
import org.apache.spark.sql.farro.memory.{MemoryLimits, Overhead}

class OverheadSuite extends AnyFunSuite {
  private val Kubernetes = "spark.master" -> "k8s://cluster"

  /** The MiB that the plugin sets or leaves as the overhead of an executor of 8 GiB, if any. */
  private def requested(settings: (String, String)*): Option[Long] = {
    val conf = new SparkConf(false).setMaster("yarn").set("spark.executor.memory", "8g").setAll(settings)
    val hadoop = new Configuration(false)
    for ((key, value) <- conf.getAllWithPrefix("spark.hadoop.")) hadoop.set(key, value)
    Overhead.request(conf, hadoop)
    conf.getOption("spark.executor.memoryOverhead").map(_ => conf.getSizeAsMb("spark.executor.memoryOverhead"))
  }

  // Spark's own overhead and pool for that heap, from its manual.
  private val (sparks, pool) = (819L, ((8192 - 300) * 0.6 * (1 << 20)).toLong)

  test("the overhead that is asked for holds Spark's pool and the shared tables") {
    val limits = MemoryLimits((requested().get - sparks) << 20, pool, isOffHeap = false, cores = 4)
    assert(limits.tables >= (512L << 20) && !limits.isBelowPool(512L << 20) && limits.isBelowPool(520L << 20))
    assert(limits.share(cpus = 1, 512L << 20) == pool / 4)
  }

  test("a pool off the heap is in the container already") {
    val overhead = requested("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> "4g").get
    val limits = MemoryLimits((overhead - sparks) << 20, 4L << 30, isOffHeap = true, cores = 4)
    assert(overhead < 2048 && limits.tables >= (512L << 20) && !limits.isBelowPool(512L << 20))
  }

  test("a budget for the shared tables is asked for in full") {
    val overhead = requested(Settings.BroadcastMemory.key -> "4g").get
    assert(MemoryLimits((overhead - sparks) << 20, pool, isOffHeap = false, cores = 4).tables >= (4L << 30))
  }

  test("an overhead that the user has chosen stays") {
    assert(requested("spark.executor.memoryOverhead" -> "500").contains(500L))
    assert(requested("spark.executor.memoryOverheadFactor" -> "0.1").isEmpty)
    assert(requested(Kubernetes, "spark.kubernetes.memoryOverheadFactor" -> "0.25").isEmpty)
    assert(requested("spark.master" -> "local[2]", "spark.driver.memoryOverhead" -> "1g").isEmpty)
  }

  test("what Spark would have asked for is kept for its own purposes") {
    val added = requested().get - sparks
    assert(requested("spark.driver.memoryOverhead" -> "1g").contains(sparks + added))
    assert(
      requested("spark.executor.minMemoryOverhead" -> "2g").contains(
        (if (SparkVersion.is("3.5")) sparks else 2048) + added
      )
    )
    assert(requested(Kubernetes, "spark.kubernetes.memoryOverheadFactor" -> "0.4").contains(3276 + added))
  }

  test("no container passes YARN's maximum") {
    val maximum = "spark.hadoop.yarn.scheduler.maximum-allocation-mb"
    assert(requested(maximum -> "12288").contains(12288L - 8192))
    assert(requested(maximum -> "12288", "spark.executor.pyspark.memory" -> "1g").contains(12288L - 8192 - 1024))
    assert(requested(maximum -> "8192") == requested())
    assert(requested("spark.executor.memory" -> "6g").contains(8192L - 6144))
  }

  test("a local master takes no more than its machine or container has") {
    val (local, heap) = ("spark.master" -> "local[2]", Runtime.getRuntime.maxMemory >> 20)
    val offHeap = Overhead.machineMemory - heap - 1000
    val filling = Seq("spark.memory.offHeap.enabled" -> "true", "spark.memory.offHeap.size" -> s"${offHeap}m")
    assert(requested(filling :+ local :+ (Settings.BroadcastMemory.key -> "2g"): _*).contains(1000L))
    val overfilling = filling.toMap.updated("spark.memory.offHeap.size", s"${offHeap + 900}m").toSeq
    assert(requested(overfilling :+ local: _*).contains((heap / 10).max(384)))
  }

  test("tasks and shared tables together stay within any room") {
    for (room <- Seq(200L << 20, 1L << 30, 4L << 30, 64L << 30); cpus <- Seq(1, 2)) {
      val limits = MemoryLimits(room, pool, isOffHeap = false, cores = 4)
      assert(limits.tables + 4 / cpus * limits.share(cpus, limits.tables) <= room)
    }
  }
}
