package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ExchangeQueryStageExec}
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec
import org.apache.spark.sql.farro.task.{BatchRowsRDD, Columns}

/** A node that yields native batches. */
private[farro] trait FarroExec extends SparkPlan {
  override def supportsColumnar: Boolean = true

  override protected def doExecute(): RDD[InternalRow] = FarroExec.rows(this)
}

private[farro] object FarroExec {

  /** The node that does the work, behind any that only refer to it. */
  def source(node: SparkPlan): SparkPlan = node match {
    case stage: ExchangeQueryStageExec => source(stage.plan)
    case reused: ReusedExchangeExec    => source(reused.child)
    case read: AQEShuffleReadExec      => source(read.child)
    case other                         => other
  }

  def isNative(node: SparkPlan): Boolean = source(node).isInstanceOf[FarroExec]

  def columns(node: SparkPlan): Columns = Columns.of(node.output.map(_.dataType))

  def rows(node: SparkPlan): RDD[InternalRow] = new BatchRowsRDD(node.executeColumnar(), columns(node))
}
