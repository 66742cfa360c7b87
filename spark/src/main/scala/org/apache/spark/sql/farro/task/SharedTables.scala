package org.apache.spark.sql.farro.task

import java.util.UUID
import java.util.concurrent.TimeUnit

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.memory.MemoryLimits

/** A broadcast table, as shuffle blocks. `bytes` is its size as rows. */
private[farro] final case class BroadcastTable(
    id: UUID,
    blocks: Broadcast[Array[Array[Byte]]],
    columns: Columns,
    rows: Long,
    bytes: Long
)

/** The broadcast tables that this executor has decoded. Its tasks share each one, and the hash tables built on it. */
private[farro] object SharedTables {
  private final class Entry(table: BroadcastTable) {
    var users = 0
    var expiry = 0L

    /** An estimate, until a task is done with it. */
    var bytes: Long = table.bytes + 16 * table.rows

    @volatile var decoded = 0L

    def handle: Long = synchronized {
      if (decoded == 0) decoded = Native.library.newSharedTable(table.columns.native, table.blocks.value)
      decoded
    }
  }

  private val entries = mutable.Map.empty[UUID, Entry]

  @volatile private var total = 0L

  /** What the tables take between them. */
  def bytes: Long = total

  private def updateTotal(): Unit = total = entries.values.map(_.bytes).sum

  /**
   * The table's handle, good until the task ends, unless the tables in use would then pass `budget` or their part of
   * the executor's memory.
   *
   * @param keepAlive is how many milliseconds the table waits for another task
   */
  def acquire(table: BroadcastTable, budget: Long, keepAlive: Long, task: TaskContext): Option[Long] =
    retain(table, budget).map { entry =>
      task.addTaskCompletionListener[Unit](_ => release(entry, keepAlive))
      entry.handle
    }

  private def retain(table: BroadcastTable, budget: Long): Option[Entry] = synchronized {
    if (!entries.contains(table.id)) {
      val entry = new Entry(table)
      def fits = total + entry.bytes <= budget.min(MemoryLimits.current.tables)
      if (!fits) dropIdle()
      if (fits) entries(table.id) = entry
      updateTotal()
    }
    entries.get(table.id).map { entry =>
      entry.users += 1
      entry
    }
  }

  private def release(entry: Entry, keepAlive: Long): Unit = {
    val bytes = Option.when(entry.decoded != 0)(Native.library.sharedTableBytes(entry.decoded))
    synchronized {
      bytes.foreach(entry.bytes = _)
      updateTotal()
      entry.users -= 1
      entry.expiry = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(keepAlive)
    }
    if (keepAlive == 0) dropExpired()
  }

  def dropExpired(): Unit = drop(_.expiry - System.nanoTime() <= 0)

  def dropIdle(): Unit = drop(_ => true)

  private def drop(which: Entry => Boolean): Unit = synchronized {
    for ((id, entry) <- entries.toSeq if entry.users == 0 && which(entry)) {
      entries.remove(id)
      updateTotal()
      Native.library.release(entry.decoded)
    }
  }
}
