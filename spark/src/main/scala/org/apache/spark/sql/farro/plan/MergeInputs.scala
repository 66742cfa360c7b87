package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.plans.{FullOuter, InnerLike, LeftSemi}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.joins.{BaseJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.farro.substrait.Evaluation.canFail

/** Spark's merge join reads its inputs only as far as it needs them, where a hash join reads all, and meets more errors. */
private[farro] object MergeInputs {

  /** Whether Spark may stop in the middle of an input that can fail. One that it must sort first it reads whole. */
  def endEarly(join: SortMergeJoinExec): Boolean = {
    val mayStop = join.joinType match {
      case FullOuter               => Nil
      case _: InnerLike | LeftSemi => join.children
      case _                       => Seq(join.children(JoinSides.buffered(join)))
    }
    mayStop.exists(inTask(_, !_.isInstanceOf[SortExec]).exists(computesFailing))
  }

  /**
   * Whether an operator that stays on Spark can fail on the inner side, which Spark does not start if the outer has no
   * rows. A native join then drops its own operators' errors, but cannot drop Spark's.
   */
  def failInSpark(join: SortMergeJoinExec, converted: Seq[SparkPlan]): Boolean =
    join.joinType != FullOuter && inTask(converted(JoinSides.buffered(join)), _ => true).exists(computesFailing)

  private def inTask(node: SparkPlan, isIncluded: SparkPlan => Boolean): Seq[SparkPlan] =
    if (node.isInstanceOf[Exchange] || !isIncluded(node)) Nil else node +: node.children.flatMap(inTask(_, isIncluded))

  private def computesFailing(node: SparkPlan): Boolean = {
    val computed: Seq[Expression] = node match {
      case _: ProjectExec | _: FilterExec => node.expressions
      case aggregate: BaseAggregateExec   =>
        aggregate.resultExpressions ++ aggregate.aggregateExpressions.flatMap(_.aggregateFunction.children)
      case join: BaseJoinExec => join.condition.toSeq
      case _                  => Nil
    }
    computed.exists(canFail)
  }
}
