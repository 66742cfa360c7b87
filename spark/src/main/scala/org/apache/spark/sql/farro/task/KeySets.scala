package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.{Failure, Try}

import org.apache.spark.TaskContext
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.farro.scan.{DeletedKeys, KeyFile}
import org.apache.spark.sql.types.StructType

/**
 * The deleted keys of a task's scan, in native memory. Each file of keys is loaded once, and the sets that one data file
 * needs are kept for the next, which often needs the same.
 */
private final class KeySets(columns: StructType, task: TaskContext) extends AutoCloseable {
  private val memory = new NativeMemory(task, floor = 0, _ => ())
  private var reserved = 0L
  private val loaded = mutable.Map.empty[KeyFile, mutable.Buffer[Handle]]
  private val sets = mutable.Map.empty[DeletedKeys, Handle]

  override def close(): Unit = {
    clear()
    memory.close()
  }

  /** Fails if they cannot be loaded, or if the task has no room for them even without those of earlier files. */
  def apply(wanted: Seq[DeletedKeys]): Try[Array[Long]] = {
    sets.keys.filterNot(wanted.contains).toList.flatMap(sets.remove(_)).foreach(_.close())
    def attempt() = Try(wanted.map(keys => sets.getOrElseUpdate(keys, set(keys)).id).toArray).recoverWith {
      case error =>
        clear()
        Failure(error)
    }
    if (loaded.isEmpty) attempt() else attempt().orElse(attempt())
  }

  private def set(keys: DeletedKeys): Handle = {
    val own = new Columns(StructType(keys.columns.map(columns(_))))
    keys.files.filterNot(loaded.contains).foreach(load(_, own))
    new Handle(Native.library.newDeletedKeys(own.native, keys.files.flatMap(loaded).map(_.id).toArray))
  }

  private def load(file: KeyFile, own: Columns): Unit = {
    val batches = loaded.getOrElseUpdate(file, mutable.Buffer.empty)
    for (rows <- file.rows().grouped(KeySets.BatchRows)) {
      batches += Rows.toBatch(rows, own)
      val bytes = Native.library.sizeAsRows(batches.last.id) * KeySets.Copies
      require(memory.reserve(bytes) == bytes, "there is no memory for the deleted keys")
      reserved += bytes
    }
  }

  private def clear(): Unit = {
    (sets.values ++ loaded.values.flatten).foreach(_.close())
    sets.clear()
    loaded.clear()
    reserved -= memory.release(reserved)
  }
}

private object KeySets {
  private val BatchRows = 1 << 16

  /** A key's batch, the table that has it, and the table's index each take about as much as its row. */
  private val Copies = 3
}
