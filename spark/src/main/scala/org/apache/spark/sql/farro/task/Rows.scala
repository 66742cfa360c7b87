package org.apache.spark.sql.farro.task

import java.util.Arrays

import scala.collection.AbstractIterator
import scala.util.Using
import scala.util.control.NonFatal

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{UnsafeProjection, UnsafeRow}
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.unsafe.Platform

/** The border between native batches and Spark's rows. */
private[spark] object Rows {

  def of(batches: Iterator[ColumnarBatch], columns: Columns): Iterator[InternalRow] =
    batches.flatMap(batch => of(NativeBatch.handle(batch), batch.numRows, columns))

  /** The rows have an array of their own, so they and the values that are read from them outlive the batch. */
  def of(batch: Long, rows: Int, columns: Columns): Iterator[InternalRow] = {
    val offsets = new Array[Int](rows + 1)
    val bytes = converting(columns)(Native.library.toRows(_, batch, offsets))
    val row = new UnsafeRow(columns.struct.size)
    // Scala's own iterators would box each position.
    new AbstractIterator[InternalRow] {
      private var at = 0

      override def hasNext: Boolean = at < rows

      override def next(): InternalRow = {
        row.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET.toLong + offsets(at), offsets(at + 1) - offsets(at))
        at += 1
        row
      }
    }
  }

  /** If `rows` throws, the rows before that still come out, since a limit above may want no more than those. */
  def toBatches(rows: Iterator[InternalRow], columns: Columns): Batches = new Batches(columns) {
    private val packer = new Packer(columns)
    private var failure: Option[Throwable] = None

    override protected def fetch(): Long = {
      failure.foreach(throw _)
      try while (!packer.isFull && rows.hasNext) packer.add(rows.next())
      catch { case NonFatal(error) if packer.count > 0 => failure = Some(error) }
      if (packer.count == 0) 0 else packer.take()
    }

    override protected def release(): Unit = ()
  }

  /** One batch of all these rows. */
  def toBatch(rows: Iterable[InternalRow], columns: Columns): Handle = {
    val packer = new Packer(columns)
    rows.foreach(packer.add)
    new Handle(packer.take())
  }

  private def converting[T](columns: Columns)(use: Long => T): T =
    Using.resource(new Handle(Native.library.newConverter(columns.native)))(converter => use(converter.id))

  /** Copies rows side by side. */
  private[task] final class Packer(columns: Columns) {
    private lazy val toUnsafe = UnsafeProjection.create(columns.struct)
    private val hasColumns = columns.struct.nonEmpty
    private var bytes = new Array[Byte](1024)
    private var offsets = new Array[Int](64)
    var count = 0

    def isFull: Boolean = count >= 8192 || offsets(count) >= (8 << 20)

    def add(row: InternalRow): Unit = {
      if (count + 1 == offsets.length) offsets = Arrays.copyOf(offsets, 2 * offsets.length)
      offsets(count + 1) = if (hasColumns) append(row, offsets(count)) else 0
      count += 1
    }

    private def append(row: InternalRow, start: Int): Int = {
      val unsafe = row match {
        case ready: UnsafeRow => ready
        case other            => toUnsafe(other)
      }
      val end = Math.addExact(start, unsafe.getSizeInBytes)
      if (end > bytes.length) bytes = Arrays.copyOf(bytes, end.max(2 * bytes.length))
      unsafe.writeToMemory(bytes, Platform.BYTE_ARRAY_OFFSET.toLong + start)
      end
    }

    def take(): Long = {
      val ends = Arrays.copyOf(offsets, count + 1)
      count = 0
      converting(columns)(Native.library.fromRows(_, bytes, ends))
    }
  }
}
