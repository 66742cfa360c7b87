package org.apache.spark.shuffle.farro

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.{Native, Pusher}
import org.apache.spark.sql.vectorized.ColumnarBatch

private final class BlockRow(val block: Array[Byte]) extends GenericInternalRow(0)

/**
 * The blocks that the native writer pushes, each as a record for Celeborn's own writer.
 *
 * That writer merges, sends and retries them, and its reader joins them in any order, which blocks allow. No batch is
 * taken while blocks are waiting, so a slow service holds the task back.
 */
private[spark] final class PushedBlocks(spec: ShuffleSpec, batches: Iterator[ColumnarBatch], task: TaskContext)
    extends Iterator[(Int, InternalRow)] {
  private val waiting = mutable.Queue.empty[(Int, InternalRow)]
  private val pusher: Pusher = (partition, block) => waiting += partition -> new BlockRow(block)
  private val limit = spec.floor + PushedBlocks.HeldBytes
  private val writer =
    new NativeWriter(spec, task, Native.library.newPushingWriter(spec.columns.native, _, pusher, spec.codec, _, limit))
  private var isFinished = false

  task.addTaskCompletionListener[Unit](_ => writer.close())

  override def hasNext: Boolean = {
    while (waiting.isEmpty && !isFinished) {
      isFinished = !batches.hasNext
      if (isFinished) writer.finish() else writer.write(batches.next())
    }
    waiting.nonEmpty
  }

  override def next(): (Int, InternalRow) = if (hasNext) waiting.dequeue() else Iterator.empty.next()
}

private[spark] object PushedBlocks {

  /** Also bounds the blocks that wait on the heap, since they all come from what the writer held. */
  private val HeldBytes = 128L << 20

  def areWanted: Boolean =
    Shim.shuffleManager.getClass.getName == "org.apache.spark.shuffle.celeborn.SparkShuffleManager"
}
