package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.columnar.CachedBatch
import org.apache.spark.sql.execution.columnar.{DefaultCachedBatchSerializer, InMemoryTableScanExec}
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.jni.{Native, NativeFailure}
import org.apache.spark.sql.farro.substrait.{refuse, unsupported, Types, Unsupported}
import org.apache.spark.sql.farro.task.{BatchRowsRDD, CachedBlocksRDD, Columns}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.storage.StorageLevel

/**
 * Caches a table as blocks if farro is on when it is filled and has all its types, and otherwise in Spark's format.
 *
 * It deals in rows, so Spark plans a cache as it does without it. Between native operators those rows are never made:
 * see [[BatchRowsRDD]].
 */
private[farro] final class FarroCacheSerializer extends DefaultCachedBatchSerializer {
  override def convertInternalRowToCachedBatch(
      input: RDD[InternalRow],
      schema: Seq[Attribute],
      level: StorageLevel,
      conf: SQLConf
  ): RDD[CachedBatch] =
    try {
      Availability.fallbackReason.foreach(unsupported)
      refuse(!conf.getConf(Settings.Enabled), s"${Settings.Enabled.key} is false")
      refuse(conf.getConf(Settings.Exclude).contains(classOf[InMemoryTableScanExec].getSimpleName), "it is excluded")
      val columns = FarroCacheSerializer.columns(schema)
      new CachedBlocksRDD(BatchRowsRDD.batches(input, columns), columns, conf.columnBatchSize, conf.useCompression)
    } catch { case _: Unsupported => super.convertInternalRowToCachedBatch(input, schema, level, conf) }

  override def convertCachedBatchToInternalRow(
      input: RDD[CachedBatch],
      cached: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf
  ): RDD[InternalRow] =
    if (!CachedBlocksRDD.isSourceOf(input)) super.convertCachedBatchToInternalRow(input, cached, selected, conf)
    else new BatchRowsRDD(decode(input, cached, selected), Columns.of(selected.map(_.dataType)))

  override def convertCachedBatchToColumnarBatch(
      input: RDD[CachedBatch],
      cached: Seq[Attribute],
      selected: Seq[Attribute],
      conf: SQLConf
  ): RDD[ColumnarBatch] =
    if (CachedBlocksRDD.isSourceOf(input)) decode(input, cached, selected)
    else super.convertCachedBatchToColumnarBatch(input, cached, selected, conf)

  override def vectorTypes(attributes: Seq[Attribute], conf: SQLConf): Option[Seq[String]] = None

  private def decode(input: RDD[CachedBatch], cached: Seq[Attribute], selected: Seq[Attribute]): RDD[ColumnarBatch] = {
    val positions = selected.map(column => cached.indexWhere(_.exprId == column.exprId))
    CachedBlocksRDD.decode(input, positions.toArray, Columns.of(selected.map(_.dataType)))
  }
}

private[farro] object FarroCacheSerializer {

  /** Throws [[Unsupported]] unless blocks can hold them. */
  def columns(schema: Seq[Attribute]): Columns = {
    refuse(schema.isEmpty, "a cache of no columns")
    schema.foreach(column => Types.checkReadable(column.dataType))
    val described = Columns.of(schema.map(_.dataType))
    try Native.library.release(Native.library.newDecoder(described.native))
    catch { case refusal: NativeFailure => unsupported(refusal.getMessage) }
    described
  }
}
