package org.apache.spark.sql.farro.substrait

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, Complete, Final, ImperativeAggregate}
import org.apache.spark.sql.catalyst.trees.LeafLike
import org.apache.spark.sql.execution.{ScalarSubquery => ExecutedSubquery}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.Parts
import org.apache.spark.sql.types.{BooleanType, DataType, LongType}
import org.apache.spark.util.SizeEstimator

/**
 * One thing that the library asks of an aggregate function that runs as Spark's own code. Its last operand names a buffer.
 *
 * @param aggregate is the same for all steps of one call
 */
private[farro] final case class AggregateStep(
    aggregate: Long,
    function: ImperativeAggregate,
    kind: AggregateStep.Kind.Value,
    dataType: DataType
) extends Unevaluable
    with LeafLike[Expression] {
  override def nullable: Boolean = true
}

private[farro] object AggregateStep {
  object Kind extends Enumeration {
    val Update, Merge, Serialize, Evaluate, Estimate = Value
  }
}

/** Writes an aggregate function that has no native form, so that the grouping and its neighbours stay native. */
private[farro] object JvmAggregate {

  /** The buffers' size is checked between batches, and each row of one may start a buffer. */
  private val MaxEmptyBytes = 16 << 10

  def parts(plan: PlanBuilder, expressions: Expressions, measures: Measures)(
      aggregate: AggregateExpression,
      function: ImperativeAggregate,
      reason: String
  ): Parts = {
    import AggregateStep.Kind._
    val isMerging = Buffer.merges(aggregate)
    val (bound, operands) =
      if (isMerging) (withoutArguments(function), function.inputAggBufferAttributes)
      else JvmCall.bind(plan, function, reason)(expressions.isNative)
    val ready = bound.asInstanceOf[ImperativeAggregate]
    refuse(plan.isDryRun && !Try(emptyBytes(ready) <= MaxEmptyBytes).getOrElse(false), reason)
    val (stored, filled) = (function.inputAggBufferAttributes, operands.padTo(1, Literal.TrueLiteral))
    val buffer = Types.positional(stored.map(_.dataType))
    val yieldsResult = aggregate.mode == Final || aggregate.mode == Complete
    val (last, result) = if (yieldsResult) (Evaluate, function.dataType) else (Serialize, buffer)
    // In the library's order.
    val steps = Seq(
      (if (isMerging) Merge else Update, filled, BooleanType),
      (Merge, stored, BooleanType),
      (Serialize, Nil, buffer),
      (last, Nil, result),
      (Estimate, Nil, Types.positional(Seq(LongType, BooleanType)))
    )
    val id = JvmCall.ids.getAndAdd(steps.size.toLong) + 1
    plan.jvmCalls ++= steps.zipWithIndex.map { case ((kind, takes, yields), at) =>
      JvmCall(id + at, AggregateStep(id, ready, kind, yields), takes :+ Literal(0L), reason)
    }
    val args = Seq(CreateStruct.create(filled), Literal(id), Literal(null, buffer), Literal(null, result))
    val filter = aggregate.filter.filter(_ => !isMerging)
    val value = measures.measure(Call(Function.spark("jvm_aggregate:any_i64_any_any"), args, result), filter)
    Parts(
      if (yieldsResult) Nil else stored.indices.map(at => Retyped(GetStructField(value, at), stored(at).dataType)),
      value
    )
  }

  /** A function that merges reads only its constant arguments. */
  private def withoutArguments(function: Expression): Expression =
    Shim.withoutVariables(function.transformUp { case query: ExecutedSubquery => Literal(null, query.dataType) })

  private def emptyBytes(function: ImperativeAggregate): Long = {
    val own = function.withNewMutableAggBufferOffset(0)
    // What all buffers share is counted once.
    val buffers = Seq.fill(2)(new SpecificInternalRow(own.aggBufferSchema))
    buffers.foreach(own.initialize)
    SizeEstimator.estimate(buffers) - SizeEstimator.estimate(buffers.tail)
  }
}
