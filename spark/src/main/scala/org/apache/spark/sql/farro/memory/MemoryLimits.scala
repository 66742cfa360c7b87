package org.apache.spark.sql.farro.memory

import org.apache.spark.{SparkConf, SparkContext, SparkEnv}
import org.apache.spark.internal.config
import org.apache.spark.memory.MemoryMode
import org.apache.spark.util.Utils

/**
 * How an executor's native memory is divided, in bytes.
 *
 * @param room is what the container's overhead leaves once the JVM has its part
 * @param pool is the size of Spark's pool that tasks are charged to
 * @param isOffHeap says that the container has room for that pool too
 */
private[farro] final case class MemoryLimits(room: Long, pool: Long, isOffHeap: Boolean, cores: Int) {
  import MemoryLimits._

  /** All that native code can have. */
  val total: Long = room + (if (isOffHeap) pool else 0)

  /** For tasks and shared tables together. */
  private val capacity = (total * Reservable).toLong

  /** The most that shared tables take. Spark's own operators may fill a pool off the heap, so they take none of that. */
  val tables: Long = (capacity - pool).max(capacity / 5).min(room).max(Least)

  /** Whether tasks would pass the capacity if they took all that Spark's pool grants. */
  def isBelowPool(tableBytes: Long): Boolean = capacity - tableBytes < pool

  /** How many tasks run at once, if each takes `cpus` of the cores. */
  private def tasks(cpus: Double): Int = (cores / cpus).toInt.max(1)

  /** A task's part of an eighth of the heap, which bounds each thing that farro keeps there. */
  def heapShare(cpus: Double): Long = Runtime.getRuntime.maxMemory / 8 / tasks(cpus)

  /** A task's part of the native memory. */
  def share(cpus: Double, tableBytes: Long): Long =
    ((capacity - tableBytes) / tasks(cpus)).max(Least).min(pool / tasks(cpus))
}

private[farro] object MemoryLimits {

  /** The rest is for what nobody reserves: batches and pages in flight, and what the allocator has not yet returned. */
  val Reservable: Double = 0.875

  /** What a task gets however little room there is. With less it would do little but spill. */
  private val Least = 16L << 20

  /** This executor's, which the plugin sets before any task runs. */
  @volatile var current: MemoryLimits = _

  /** An executor's settings have its resource profile's values. `overhead` is in MiB, for a profile that has none. */
  def ofExecutor(conf: SparkConf, overhead: Long): MemoryLimits = {
    val manager = SparkEnv.get.memoryManager
    val isOffHeap = manager.tungstenMemoryMode == MemoryMode.OFF_HEAP
    val pool = if (isOffHeap) manager.maxOffHeapStorageMemory else manager.maxOnHeapStorageMemory
    val room = conf.get(config.EXECUTOR_MEMORY_OVERHEAD).getOrElse(overhead) - Overhead.ofJvm(conf)
    MemoryLimits(room.max(0) << 20, pool, isOffHeap, cores(conf))
  }

  private def cores(conf: SparkConf): Int = {
    val master = conf.get("spark.master", "")
    val takesAll = master.startsWith("spark://") && !conf.contains(config.EXECUTOR_CORES)
    if (Utils.isLocalMaster(conf)) SparkContext.numDriverCores(master)
    else if (takesAll) Runtime.getRuntime.availableProcessors
    else conf.get(config.EXECUTOR_CORES)
  }
}
