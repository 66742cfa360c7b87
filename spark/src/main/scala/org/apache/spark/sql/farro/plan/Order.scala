package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions.{Ascending, Coalesce, SortOrder}
import org.apache.spark.sql.catalyst.plans.FullOuter
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, QueryStageExec}
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, SortAggregateExec}
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.execution.python.{ArrowEvalPythonExec, MapInBatchExec}
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}
import org.apache.spark.sql.farro.substrait.{Buffer, Operators}

/** Native joins and aggregates hash where Spark's may sort. So sorts are dropped, and made again where they show. */
private[farro] object Order {

  /** Whether a native operator needs the rows of its children in Spark's order, given whether its own must be. */
  def matters(node: SparkPlan, isOrdered: Boolean): Boolean = node match {
    case _ if node.isInstanceOf[SampleExec] || !node.expressions.forall(_.deterministic) => true
    case aggregate: BaseAggregateExec                                                    =>
      aggregate.aggregateExpressions.map(_.aggregateFunction).exists(Buffer.showsOrder)
    case join: ShuffledJoin                                                         => isOrdered && !isUnspecified(join)
    case top: TakeOrderedAndProjectExec                                             => Operators.isSorted(top)
    case _: SortExec                                                                => false
    case _: ArrowEvalPythonExec | _: MapInBatchExec                                 => true
    case _: LimitExec | _: WindowExec | _: WindowGroupLimitExec | _: WriteFilesExec => true
    case _: ShuffleExchangeExec | _: BroadcastExchangeExec                          => mattersToSpark(node)
    case _                                                                          => isOrdered
  }

  /** The same for an operator that stays on Spark. */
  def mattersToSpark(node: SparkPlan): Boolean = node match {
    case exchange: ShuffleExchangeExec => exchange.outputPartitioning.numPartitions == 1
    case _: BroadcastExchangeExec      => false
    case _                             => true
  }

  def promised(node: SparkPlan, isOrdered: Boolean): RowOrder.Value = node match {
    case _ if !isOrdered                                    => RowOrder.Free
    case join: SortMergeJoinExec if !isUnspecified(join)    => RowOrder.Merged
    case join: ShuffledHashJoinExec if !isUnspecified(join) => RowOrder.Kept
    case _: CartesianProductExec                            => RowOrder.Kept
    case _ if node.outputOrdering.isEmpty                   => RowOrder.Free
    case _: ShuffledJoin | _: BaseAggregateExec             => RowOrder.Restored
    case _                                                  => RowOrder.Kept
  }

  /** The keys by which Spark's operator yields its rows. */
  def of(node: SparkPlan): Seq[SortOrder] = node match {
    case join: SortMergeJoinExec if join.joinType == FullOuter =>
      join.leftKeys.zip(join.rightKeys).map { case (left, right) => SortOrder(Coalesce(Seq(left, right)), Ascending) }
    case _ => node.outputOrdering
  }

  /** Whether a native operator's order depends on when it spills, and so may differ in a task's next attempt. */
  def varies(node: SparkPlan, order: RowOrder.Value): Boolean = node match {
    case aggregate: BaseAggregateExec => aggregate.groupingExpressions.nonEmpty && order == RowOrder.Free
    case join: ShuffledHashJoinExec   => order != RowOrder.Kept || join.joinType == FullOuter
    case _: CartesianProductExec      => order != RowOrder.Kept
    case _: SortMergeJoinExec         => order != RowOrder.Merged
    case _                            => false
  }

  /** Whether the rows are in the order that a shuffle or a hash table gave them, which nothing can rely on. */
  private def isUnspecified(node: SparkPlan): Boolean = node match {
    case _: ShuffleExchangeLike | _: ReusedExchangeExec | _: QueryStageExec | _: AQEShuffleReadExec => true
    case _: SortExec | _: SortAggregateExec | _: TakeOrderedAndProjectExec                          => false
    case _: BaseAggregateExec                                                                       => true
    case join: BaseJoinExec if !join.isInstanceOf[CartesianProductExec]                             =>
      isUnspecified(withoutSorts(join)(JoinSides.streamed(join)))
    case _ => node.children.nonEmpty && node.children.forall(isUnspecified)
  }

  /** The children, without the sorts that only served Spark's way of joining or grouping. */
  def withoutSorts(node: SparkPlan): Seq[SparkPlan] = node match {
    case _: SortMergeJoinExec | _: SortAggregateExec =>
      node.children.zip(node.requiredChildOrdering).map {
        case (SortExec(order, false, child, _), required) if order.size == required.size => child
        case (child, _)                                                                  => child
      }
    case _ => node.children
  }
}
