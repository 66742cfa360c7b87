package org.apache.spark.shuffle.farro

import scala.util.Using

import org.apache.spark.TaskContext
import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.{ShuffleHandle, ShuffleWriteMetricsReporter, ShuffleWriteProcessor}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.execution.metric.SQLShuffleWriteMetricsReporter
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.farro.task.{Columns, Rows}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A shuffle of native batches. Each travels as a [[BatchRow]], so that Spark's own RDD can read every adaptive spec.
 *
 * @param records are such batches for farro's manager, and [[PushedBlocks]] for Celeborn's
 */
private[spark] final class ColumnarDependency(
    @transient private val records: RDD[(Int, InternalRow)],
    val spec: ShuffleSpec
) extends VersionedDependency(records, spec)
    with FarroShuffleManager.Dependency {
  override def newHandle(id: Int): ShuffleHandle = new ColumnarHandle(id, this)
}

private final class MeteredWrites(spec: ShuffleSpec) extends ShuffleWriteProcessor {
  override protected def createMetricsReporter(task: TaskContext): ShuffleWriteMetricsReporter =
    new SQLShuffleWriteMetricsReporter(task.taskMetrics().shuffleWriteMetrics, spec.metrics)
}

private[spark] final class BatchRow(val batch: ColumnarBatch) extends GenericInternalRow(0)

private[spark] object BatchRow {
  def record(batch: ColumnarBatch): (Int, InternalRow) = (0, new BatchRow(batch))

  def batch(row: InternalRow): ColumnarBatch = row.asInstanceOf[BatchRow].batch
}

/** Which partition a row goes to. Keys are positions in the batch, and may lie past the columns that are written. */
private[spark] sealed trait NativePartitioner extends Serializable {
  def partitions: Int

  def open(mapPartition: Int): Handle
}

private[spark] object NativePartitioner {
  final class Hash(keys: Array[Int], override val partitions: Int) extends NativePartitioner {
    override def open(mapPartition: Int): Handle = new Handle(Native.library.newHashPartitioner(keys, partitions))
  }

  final class Range(keys: Array[Int], orders: Array[Int], bounds: Seq[InternalRow], columns: Columns)
      extends NativePartitioner {
    override def partitions: Int = bounds.size + 1

    override def open(mapPartition: Int): Handle =
      Using.resource(Rows.toBatch(bounds, columns))(batch =>
        new Handle(Native.library.newRangePartitioner(keys, batch.id, orders))
      )
  }

  final class RoundRobin(override val partitions: Int, isSorted: Boolean) extends NativePartitioner {
    override def open(mapPartition: Int): Handle = new Handle(
      Native.library.newRoundRobinPartitioner(partitions, mapPartition, isSorted)
    )
  }

  val Single: NativePartitioner = new RoundRobin(1, isSorted = false)
}
