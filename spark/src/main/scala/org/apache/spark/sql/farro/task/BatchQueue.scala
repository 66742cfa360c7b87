package org.apache.spark.sql.farro.task

import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.atomic.AtomicLong

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.execution.python.farro.RowQueues
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.types.{BinaryType, DataType}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The first columns of some batches, which wait their turn. A few wait as they are. The others become a row of blocks
 * each, in Spark's own queue, which spills. It must not be read ahead of what has been added. One thread may
 * add while another reads.
 */
private[task] final class BatchQueue(columns: Columns, task: TaskContext) extends Batches(columns) {
  import BatchQueue._

  private val library = Native.library
  private val width = columns.types.size
  private val entries = new ConcurrentLinkedQueue[Entry]
  private val memory = new NativeMemory(task, floor = 0, _ => ())
  private val heldBytes = new AtomicLong
  private val encoded = RowQueues.create(task, width)
  private lazy val toRow = UnsafeProjection.create(Array.fill[DataType](width)(BinaryType))

  def add(batch: ColumnarBatch): Unit = {
    val kept = library.project(NativeBatch.handle(batch), Array.range(0, width))
    val bytes = library.sizeInMemory(kept)
    if (heldBytes.get + bytes <= MaxHeldBytes && (bytes == 0 || memory.reserve(bytes) > 0)) {
      heldBytes.addAndGet(bytes)
      entries.add(Held(kept, bytes))
    } else {
      val blocks =
        try library.encodeColumns(columns.native, kept, compressed = true)
        finally library.release(kept)
      encoded.add(toRow(InternalRow.fromSeq(blocks.toSeq)))
      entries.add(Encoded(batch.numRows))
    }
  }

  override protected def fetch(): Long = Option(entries.poll()).fold(0L) {
    case Held(batch, bytes) =>
      heldBytes.addAndGet(-memory.release(bytes))
      batch
    case Encoded(rows) =>
      val blocks = encoded.remove()
      library.decodeColumns(columns.native, Array.tabulate(width)(blocks.getBinary), rows)
  }

  override protected def release(): Unit = {
    for (Held(batch, _) <- Iterator.continually(entries.poll()).takeWhile(_ != null)) library.release(batch)
    memory.close()
    encoded.close()
  }
}

private object BatchQueue {

  /** These cannot spill. They are enough for a function that answers each batch as it comes. */
  private val MaxHeldBytes = 16L << 20

  private sealed trait Entry
  private final case class Held(batch: Long, bytes: Long) extends Entry
  private final case class Encoded(rows: Int) extends Entry
}
