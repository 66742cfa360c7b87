package org.apache.spark.sql.farro.task

import java.util.concurrent.ConcurrentHashMap

import org.apache.spark.TaskContext
import org.apache.spark.memory.MemoryConsumer
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.Budget
import org.apache.spark.sql.farro.memory.MemoryLimits

/**
 * Charges native memory to a task, in the pool that Spark's own operators use, and keeps it within the
 * executor's [[MemoryLimits]].
 *
 * @param floor is granted even if Spark refuses it, since nothing can be done with less
 * @param free gives back memory at once, if it can. Its argument says whether that is worth a high cost.
 */
private[spark] final class NativeMemory(task: TaskContext, floor: Long, free: Boolean => Unit)
    extends MemoryConsumer(task.taskMemoryManager(), task.taskMemoryManager().getTungstenMemoryMode)
    with Budget
    with AutoCloseable {
  private var held = 0L
  private var isClosed = false

  /** Whether Spark has asked for memory that could not be freed at once. A refusal makes native code spill. */
  @volatile private var mustSpill = false

  register(_ + this)

  // Spark calls `spill` under this lock, so a lock of our own could deadlock with it.
  private def locked[T](body: => T): T = taskMemoryManager.synchronized(body)

  private def register(change: Set[NativeMemory] => Set[NativeMemory]): Unit =
    NativeMemory.consumers.compute(
      task.taskAttemptId(),
      (_, open) => Some(change(Option(open).getOrElse(Set.empty))).filter(_.nonEmpty).orNull
    )

  /** Whether the task's share has space for this consumer to hold `wanted`, once its others have been asked to spill. */
  private def fitsShare(wanted: Long): Boolean = !MemoryLimits.current.isBelowPool(SharedTables.bytes) || {
    val share = NativeMemory.fairShare(task)
    val others = (NativeMemory.consumers.getOrDefault(task.taskAttemptId(), Set.empty) - this).toSeq.sortBy(-_.held)
    def excess = others.map(_.held).sum + wanted - share
    if (wanted <= share) for (other <- others if other.held > 0 && excess > 0) other.spill(excess, this)
    excess <= 0
  }

  override def reserve(bytes: Long): Long = locked {
    val wanted = held + bytes
    if (!isClosed && !mustSpill && fitsShare(wanted)) acquireMemory(wanted - getUsed)
    mustSpill = false
    val isGranted = wanted <= getUsed.max(floor)
    if (isGranted) held = wanted else release(0)
    if (isGranted) bytes else 0
  }

  override def require(bytes: Long): Long = locked {
    if (reserve(bytes) == 0) held += bytes
    bytes
  }

  override def release(bytes: Long): Long = locked {
    held = (held - bytes).max(0)
    if (getUsed > held) freeMemory(getUsed - held)
    bytes
  }

  override def spill(size: Long, trigger: MemoryConsumer): Long = locked {
    val before = getUsed
    if (trigger ne this) {
      // Native code that holds some memory can spill its own.
      free(!trigger.isInstanceOf[NativeMemory] || trigger.getUsed == 0)
      mustSpill = getUsed >= before
    }
    (before - getUsed).max(0)
  }

  override def close(): Unit = locked {
    isClosed = true
    register(_ - this)
    release(held)
  }
}

private[spark] object NativeMemory {

  /** The open consumers of each task, by its attempt. */
  private val consumers = new ConcurrentHashMap[Long, Set[NativeMemory]]

  /** What a task can expect when every core is at work. */
  def fairShare(task: TaskContext): Long = MemoryLimits.current.share(Shim.cpus(task), SharedTables.bytes)
}
