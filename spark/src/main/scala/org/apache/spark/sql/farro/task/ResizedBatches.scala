package org.apache.spark.sql.farro.task

import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A place among the rows of some native batches. */
private[task] final class Cursor(batches: Iterator[ColumnarBatch]) {
  var batch = 0L
  var start = 0
  var remaining = 0

  /** Moves on to the next batch, if this one is used up. */
  def hasRows: Boolean = {
    while (remaining == 0 && batches.hasNext) {
      val next = batches.next()
      batch = NativeBatch.handle(next)
      start = 0
      remaining = next.numRows
    }
    remaining > 0
  }

  def skip(count: Int): Unit = {
    start += count
    remaining -= count
  }
}

/**
 * The same rows in batches of `maxRows`, or of fewer where those would take more than `maxBytes` as Spark's Arrow
 * vectors. As in Spark's settings, a count that is not positive sets no limit.
 */
private[farro] final class ResizedBatches(
    source: Iterator[ColumnarBatch],
    columns: Columns,
    maxRows: Int,
    maxBytes: Long
) extends Batches(columns) {
  private val library = Native.library
  private val fullRows = if (maxRows > 0) maxRows else Int.MaxValue
  private val coalescer = library.newCoalescer(columns.native, fullRows, maxBytes.min(ResizedBatches.MaxBytes))
  private val input = new Cursor(source)

  override protected def fetch(): Long = {
    var room = fullRows
    while (room > 0 && input.hasRows) {
      val offered = input.remaining.min(room)
      val taken = library.append(coalescer, input.batch, input.start, offered)
      input.skip(taken)
      room = if (taken < offered) 0 else room - taken
    }
    library.takeCoalesced(coalescer)
  }

  override protected def release(): Unit = library.release(coalescer)
}

private object ResizedBatches {

  /** A batch must fit one array of the JVM's, even with offsets of twice the width. */
  private val MaxBytes = 512L << 20
}
