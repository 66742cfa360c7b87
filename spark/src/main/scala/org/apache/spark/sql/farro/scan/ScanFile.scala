package org.apache.spark.sql.farro.scan

import java.nio.ByteBuffer
import java.util.function.LongConsumer

import scala.jdk.CollectionConverters._

import org.apache.hadoop.conf.Configuration

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The part of a [[ParquetLeaf]] that goes to its tasks. */
private[farro] trait FileLister extends Serializable {

  /** The files of a partition of [[PlannedFiles.rdd]], in the order in which its own reader would take them. */
  def files(rdd: RDD[_], partition: Partition, task: TaskContext): Seq[ScanFile]
}

/** @param split has its path, the range of bytes to read and the whole file's size */
private[farro] abstract class ScanFile(val split: PartitionedFile) {

  /** False leaves it to [[rows]], unopened. */
  def isNative: Boolean = true

  /** What reads its bytes, if that is not Hadoop with the scan's settings. */
  def storage: Option[Storage] = None

  /** The id of a field in a file that has none, by its dotted path. */
  def fieldId(path: String): Option[Int] = None

  /** Where a column that is `Constant` or `Default` in the leaf comes from in this file. */
  def origin(column: Int, usual: Origin.Value): Origin.Value = usual

  /** The value of such a column, in Catalyst's form. */
  def value(column: Int): Any

  /** Called when the file's turn comes. If it throws, the file is left to [[rows]]. */
  def markDeleted(deleted: DeletedRows): Unit = ()

  /** Called after [[markDeleted]], and likewise. */
  def deletedKeys: Seq[DeletedKeys] = Nil

  /** Its rows from the source's own reader, with all of the leaf's columns. */
  def rows(): Iterator[InternalRow]

  /** The rows of a partition of a scan's RDD, which may come in batches. */
  protected final def rowsOf(rdd: RDD[_], partition: Partition, task: TaskContext): Iterator[InternalRow] =
    flattened(rdd.asInstanceOf[RDD[AnyRef]].iterator(partition, task))

  protected final def flattened(rowsOrBatches: Iterator[AnyRef]): Iterator[InternalRow] =
    rowsOrBatches.flatMap {
      case batch: ColumnarBatch => batch.rowIterator.asScala
      case row                  => Iterator.single(row.asInstanceOf[InternalRow])
    }
}

private[farro] sealed trait Storage

private[farro] object Storage {
  final case class Hadoop(conf: Configuration) extends Storage

  /** `read` gives the bytes at an offset and of a length. Several threads call it at once. */
  final case class Custom(read: (Long, Int) => ByteBuffer) extends Storage
}

/** Deletes each row whose values in `columns` are those of a row in one of `files`. A null equals a null. */
private[farro] final case class DeletedKeys(columns: Seq[Int], files: Seq[KeyFile])

/** Those of one location are equal, so that a task loads each once. */
private[farro] final case class KeyFile(location: String)(val rows: () => Seq[InternalRow])

/** A bit for each of a split's rows, which have the positions from `first` up to `end` in their file. */
private[farro] final class DeletedRows(val first: Long, val end: Long) extends LongConsumer {
  private var bits = Array.emptyLongArray

  /** None while no row is deleted. */
  def words: Array[Long] = bits

  /** Deletes the row at a position in the whole file, if it is one of the split's. */
  override def accept(position: Long): Unit = if (first <= position && position < end) {
    allocate()
    bits(((position - first) >>> 6).toInt) |= 1L << (position - first)
  }

  /** Deletes just the rows that are not deleted so far. */
  def invert(): Unit = {
    allocate()
    java.util.Arrays.setAll(bits, (at: Int) => ~bits(at))
  }

  private def allocate(): Unit = if (bits.length == 0) bits = new Array(Math.toIntExact((end - first + 63) >>> 6))
}
