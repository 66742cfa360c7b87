package org.apache.spark.sql.farro.task

import org.apache.spark.TaskContext
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The `kept` first columns of the input, and beside them what `compute` makes of its columns at `positions`. That yields
 * a row for each row, and may read any way ahead.
 */
private[farro] final class ZippedBatches(
    input: Iterator[ColumnarBatch],
    kept: Columns,
    positions: Array[Int],
    operands: Columns,
    output: Columns
)(compute: Iterator[ColumnarBatch] => Iterator[ColumnarBatch])
    extends Batches(output) {
  private val library = Native.library
  private val queue = new BatchQueue(kept, TaskContext.get())
  private val waiting = new Cursor(queue)

  private val results = new Cursor(compute(new Batches(operands) {
    override protected def fetch(): Long = input.nextOption().fold(0L) { batch =>
      queue.add(batch)
      library.project(NativeBatch.handle(batch), positions)
    }

    override protected def release(): Unit = ()
  }))

  override protected def fetch(): Long =
    if (!results.hasRows) 0
    else {
      if (!waiting.hasRows) throw new IllegalStateException("a function has returned more rows than it was given")
      val count = waiting.remaining.min(results.remaining)
      val zipped = library.zip(waiting.batch, waiting.start, results.batch, results.start, count)
      waiting.skip(count)
      results.skip(count)
      zipped
    }

  override protected def release(): Unit = Option(queue).foreach(_.close())
}
