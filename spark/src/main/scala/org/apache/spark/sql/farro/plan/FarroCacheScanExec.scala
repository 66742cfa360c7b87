package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{RowToColumnarTransition, SparkPlan}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.farro.substrait.refuse
import org.apache.spark.sql.farro.task.{BatchRowsRDD, CachedBlocksRDD}
import org.apache.spark.sql.internal.StaticSQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Yields the batches that Spark's scan of a cache decodes from blocks. That scan, or its adaptive stage, stays as the
 * child: it fills the cache, skips batches and counts rows.
 */
private[farro] final case class FarroCacheScanExec(child: SparkPlan) extends RowToColumnarTransition with FarroExec {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    BatchRowsRDD.batches(child.execute(), FarroExec.columns(child))

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(changed)
}

private[farro] object FarroCacheScanExec {

  /** Refuses a cache that is not held as blocks, or will not be. */
  def check(scan: InMemoryTableScanExec): Unit = {
    val isOurs = scan.relation.cacheBuilder.serializer.isInstanceOf[FarroCacheSerializer]
    refuse(!isOurs, s"${StaticSQLConf.SPARK_CACHE_SERIALIZER.key} is not farro's")
    FarroCacheSerializer.columns(scan.relation.output)
    refuse(scan.isMaterialized && !CachedBlocksRDD.isSourceOf(scan.baseCacheRDD()), "it was cached while farro was off")
  }
}
