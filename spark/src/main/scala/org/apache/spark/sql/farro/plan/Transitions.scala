package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{ColumnarToRowTransition, RowToColumnarTransition, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.farro.task.{BatchRowsRDD, Rows}
import org.apache.spark.sql.vectorized.ColumnarBatch

private[farro] sealed trait Transition extends UnaryExecNode {
  override def output: Seq[Attribute] = child.output
  override def outputPartitioning: Partitioning = child.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = child.outputOrdering

  override lazy val metrics: Map[String, SQLMetric] =
    Map("numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"))
}

/** Where native batches become rows for Spark. */
private[farro] final case class FarroColumnarToRowExec(child: SparkPlan)
    extends Transition
    with ColumnarToRowTransition {
  override protected def doExecute(): RDD[InternalRow] = {
    val (columns, rows) = (FarroExec.columns(child), longMetric("numOutputRows"))
    new BatchRowsRDD(child.executeColumnar().mapPartitionsInternal(_.tapEach(rows += _.numRows)), columns)
  }

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(changed)
}

/** Where Spark's rows become native batches. */
private[farro] final case class FarroRowToColumnarExec(child: SparkPlan)
    extends Transition
    with RowToColumnarTransition
    with FarroExec {
  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val (columns, rows) = (FarroExec.columns(child), longMetric("numOutputRows"))
    child.execute().mapPartitionsInternal(Rows.toBatches(_, columns).tapEach(rows += _.numRows))
  }

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(changed)
}
