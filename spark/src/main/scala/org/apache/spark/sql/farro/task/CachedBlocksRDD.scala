package org.apache.spark.sql.farro.task

import scala.annotation.tailrec
import scala.util.Using

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.DefaultCachedBatch
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.types.{AtomicType, BinaryType}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Native batches as a cache holds them: blocks for each column, and the statistics that Spark keeps.
 *
 * They travel in Spark's own class, which Kryo knows even where classes must be registered. So only a batch's lineage
 * tells its format.
 */
private[farro] final class CachedBlocksRDD(
    batches: RDD[ColumnarBatch],
    columns: Columns,
    maxRows: Int,
    isCompressed: Boolean
) extends RDD[CachedBatch](batches) {
  override protected def getPartitions: Array[Partition] = firstParent[ColumnarBatch].partitions

  override def compute(split: Partition, task: TaskContext): Iterator[CachedBatch] = {
    val source = firstParent[ColumnarBatch].iterator(split, task)
    new ResizedBatches(source, columns, maxRows, CachedBlocksRDD.MaxBytes).map { batch =>
      val blocks = Native.library.encodeColumns(columns.native, NativeBatch.handle(batch), isCompressed)
      DefaultCachedBatch(batch.numRows, blocks, statistics(batch))
    }
  }

  /** Spark plans joins by these sizes, so they are those of the values, and not of the much smaller blocks. */
  private def statistics(batch: ColumnarBatch): InternalRow = {
    val sizes = Native.library.columnSizes(NativeBatch.handle(batch))
    val bounds = Using.resource(new Handle(Native.library.columnBounds(NativeBatch.handle(batch)))) { pair =>
      Rows.of(pair.id, 2, columns).map(_.copy()).toSeq
    }
    val values = columns.types.zipWithIndex.flatMap { case (kind, at) =>
      val hasBounds = kind.isInstanceOf[AtomicType] && kind != BinaryType
      bounds.map(row => if (hasBounds) InternalRow.copyValue(row.get(at, kind)) else null) ++
        Seq[Any](sizes(2 * at).toInt, batch.numRows, sizes(2 * at + 1))
    }
    new GenericInternalRow(values.toArray[Any])
  }
}

private[farro] object CachedBlocksRDD {

  /** As in Spark, so that statistics rule out as much. */
  private val MaxBytes = 4L << 20

  /** Whether the batches have this format. Spark counts and filters them on their way. */
  @tailrec
  def isSourceOf(cached: RDD[_]): Boolean = cached.isInstanceOf[CachedBlocksRDD] || (cached.dependencies match {
    case Seq(only) if only.rdd.elementClassTag == cached.elementClassTag => isSourceOf(only.rdd)
    case _                                                               => false
  })

  /** Decodes the `selected` columns, which have these `positions` in the cache. */
  def decode(cached: RDD[CachedBatch], positions: Array[Int], selected: Columns): RDD[ColumnarBatch] =
    cached.mapPartitionsInternal { batches =>
      new Batches(selected) {
        override protected def fetch(): Long = batches.nextOption().fold(0L) { batch =>
          val blocks = batch.asInstanceOf[DefaultCachedBatch].buffers
          Native.library.decodeColumns(selected.native, positions.map(blocks), batch.numRows)
        }

        override protected def release(): Unit = ()
      }
    }
}
