package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions.UserDefinedExpression
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, ExchangeQueryStageExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.{Exchange, ReusedExchangeExec}
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.farro.substrait.Buffer

/** What a task's next attempt yields. */
private[farro] object Retries {

  /**
   * True only if those are the same rows, in whatever order it is given its input. A partial aggregate may divide a group
   * otherwise, which no reader can tell.
   */
  def yieldSameRows(node: SparkPlan): Boolean = node match {
    case _: Exchange | _: ExchangeQueryStageExec | _: ReusedExchangeExec | _: AQEShuffleReadExec => true
    case operator: FarroOperatorExec              => isPure(operator.template) && node.children.forall(yieldSameRows)
    case _: FarroUnionExec | _: FarroCoalesceExec => node.children.forall(yieldSameRows)
    case _                                        => false
  }

  private def isPure(node: SparkPlan): Boolean =
    node.expressions.forall(e => e.deterministic && !e.exists(_.isInstanceOf[UserDefinedExpression])) && (node match {
      case aggregate: BaseAggregateExec =>
        !aggregate.aggregateExpressions.map(_.aggregateFunction).exists { function =>
          Buffer.showsOrder(function) || Buffer.hasFloats(function.aggBufferSchema)
        }
      case _: ProjectExec | _: FilterExec | _: ExpandExec | _: GenerateExec | _: SortExec | _: BaseJoinExec => true
      case _ => node.children.isEmpty
    })
}
