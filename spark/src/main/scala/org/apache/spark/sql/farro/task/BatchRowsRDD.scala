package org.apache.spark.sql.farro.task

import scala.reflect.ClassTag

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.Internals
import org.apache.spark.sql.farro.substrait.Types
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The rows of native batches. Spark's cache and `toArrow` can only ask a plan for rows, and get the batches from this. */
private[farro] final class BatchRowsRDD(batches: RDD[ColumnarBatch], columns: Columns)
    extends RDD[InternalRow](batches) {
  private def parent: RDD[ColumnarBatch] = firstParent[ColumnarBatch]

  override protected def getPartitions: Array[Partition] = parent.partitions

  override def compute(split: Partition, task: TaskContext): Iterator[InternalRow] =
    new BatchRows(parent.iterator(split, task), columns)

  override private[spark] def mapPartitionsInternal[U: ClassTag](
      f: Iterator[InternalRow] => Iterator[U],
      preservesPartitioning: Boolean
  ): RDD[U] = super.mapPartitionsInternal(BatchRows.bypassing(f), preservesPartitioning)
}

private[farro] object BatchRowsRDD {

  /** The rows as native batches: those that they come from, if they do. */
  def batches(rows: RDD[InternalRow], columns: Columns): RDD[ColumnarBatch] = rows match {
    case native: BatchRowsRDD if !native.isCheckpointed => native.parent
    case _                                              => rows.mapPartitionsInternal(Rows.toBatches(_, columns))
  }
}

private final class BatchRows(batches: Iterator[ColumnarBatch], columns: Columns) extends Iterator[InternalRow] {
  private var rows: Iterator[InternalRow] = _

  override def hasNext: Boolean = started.hasNext
  override def next(): InternalRow = started.next()

  private def started: Iterator[InternalRow] = {
    if (rows == null) rows = Rows.of(batches, columns)
    rows
  }

  /** What `made` would yield, if it is Spark's writer of Arrow messages and has yet to read these very rows. */
  private def asArrow(made: Iterator[_]): Option[Iterator[Array[Byte]]] =
    Internals.arrowOutput(made, this).filter(_ => rows == null && !columns.types.exists(Types.isOpaque)).map {
      case (schema, maxRows) =>
        ArrowMessages.of(new ResizedBatches(batches, columns, maxRows, Long.MaxValue), schema, asStruct = false)
    }
}

private object BatchRows {
  def bypassing[U](f: Iterator[InternalRow] => Iterator[U]): Iterator[InternalRow] => Iterator[U] = {
    case rows: BatchRows =>
      val made = f(rows)
      rows.asArrow(made).getOrElse(made).asInstanceOf[Iterator[U]]
    case rows => f(rows)
  }
}
