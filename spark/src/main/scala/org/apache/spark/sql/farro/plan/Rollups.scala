package org.apache.spark.sql.farro.plan

import scala.PartialFunction.cond

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ExpandExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.farro.substrait.{Evaluation, Types}
import org.apache.spark.sql.types._

/**
 * For `ROLLUP` and `CUBE`, Spark copies each row once for every grouping set, and then aggregates the copies. This rule
 * aggregates by all the keys first, and copies those groups.
 */
private[farro] object Rollups extends Rule[SparkPlan] {

  /** Where no two rows share all the keys, the first step is wasted. This keeps it a small part of the work. */
  private val LeastSets = 3

  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp { case aggregate: HashAggregateExec =>
    aggregate.child match {
      case expand: ExpandExec if expand.projections.size >= LeastSets =>
        inTwoSteps(aggregate, expand).getOrElse(aggregate)
      case _ => aggregate
    }
  }

  private def inTwoSteps(aggregate: HashAggregateExec, expand: ExpandExec): Option[SparkPlan] = {
    val functions = aggregate.aggregateExpressions
    val grouped = AttributeSet(aggregate.groupingExpressions)
    val positions = expand.output.indices.filter(at => grouped.contains(expand.output(at)))
    val sets = expand.projections.map(positions.map(_))
    val keys = AttributeSet(sets.flatten)
    val unchanged = AttributeSet(expand.output.zipWithIndex.collect {
      case (column, at) if expand.projections.forall(_(at).semanticEquals(column)) => column
    })
    val applies = functions.nonEmpty && keys.nonEmpty && aggregate.expressions.forall(_.deterministic) &&
      functions.forall(call => call.mode == Partial && call.references.subsetOf(unchanged) && ignoresOrder(call)) &&
      sets.flatten.forall(key =>
        key.isInstanceOf[Literal] || (key.isInstanceOf[Attribute] && Types.isPlainKey(key.dataType))
      ) &&
      sets.exists(set => keys.subsetOf(AttributeSet(set)))
    Option.when(applies) {
      val (finest, buffers) = (
        expand.child.output.filter(keys.contains).distinct,
        functions.flatMap(_.aggregateFunction.inputAggBufferAttributes)
      )
      val groups =
        aggregate.copy(groupingExpressions = finest, resultExpressions = finest ++ buffers, child = expand.child)
      val merged = aggregate.copy(
        aggregateExpressions = functions.map(_.copy(mode = PartialMerge, filter = None)),
        initialInputBufferOffset = positions.size,
        child = ExpandExec(sets.map(_ ++ buffers), positions.map(expand.output) ++ buffers, groups)
      )
      merged.copyTagsFrom(aggregate)
      merged
    }
  }

  private def ignoresOrder(call: AggregateExpression): Boolean =
    !call.isDistinct && !Evaluation.canOverflow(call.aggregateFunction) && cond(call.aggregateFunction) {
      case _: Count        => true
      case _: Min | _: Max => Types.isPlainKey(call.dataType)
      case sum: Sum        => Types.isPlainKey(sum.dataType)
      // These are summed as doubles, which is exact up to 2^53.
      case Average(UnscaledValue(value), _) =>
        value.dataType.asInstanceOf[DecimalType].precision <= Decimal.MAX_INT_DIGITS
      case Average(value, _) =>
        value.dataType.isInstanceOf[DecimalType] || Seq(ByteType, ShortType, IntegerType).contains(value.dataType)
    }
}
