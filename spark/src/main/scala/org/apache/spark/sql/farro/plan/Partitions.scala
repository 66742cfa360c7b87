package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, UnknownPartitioning}
import org.apache.spark.sql.execution.{CoalesceExec, SparkPlan, UnaryExecNode, UnionExec}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Spark's own union of batches puts partitions one after another, even where it has promised to merge them.
 * @param isPlain says that it has promised nothing, which it may have settled before its inputs were final
 */
private[farro] final case class FarroUnionExec(children: Seq[SparkPlan], isPlain: Boolean) extends FarroExec {
  private val original = UnionExec(children)

  override def output: Seq[Attribute] = original.output
  override def outputPartitioning: Partitioning = if (isPlain) UnknownPartitioning(0) else original.outputPartitioning

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    Shim.union(sparkContext, children.map(_.executeColumnar()), outputPartitioning)

  override protected def withNewChildrenInternal(changed: IndexedSeq[SparkPlan]): SparkPlan = copy(changed)
}

private[farro] final case class FarroCoalesceExec(partitions: Int, child: SparkPlan)
    extends UnaryExecNode
    with FarroExec {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = CoalesceExec(partitions, child).outputPartitioning

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val input = child.executeColumnar()
    if (partitions == 1 && input.partitions.isEmpty) sparkContext.parallelize(Seq.empty[ColumnarBatch], 1)
    else input.coalesce(partitions)
  }

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(child = changed)
}
