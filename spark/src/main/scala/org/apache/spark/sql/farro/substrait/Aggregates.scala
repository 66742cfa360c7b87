package org.apache.spark.sql.farro.substrait

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.{Failure, Try}

import com.google.protobuf.{Any => Detail, UInt32Value}
import io.substrait.proto.{AdvancedExtension, AggregateFunction => WrittenFunction, AggregateRel}
import io.substrait.proto.AggregationPhase.{
  AGGREGATION_PHASE_INITIAL_TO_INTERMEDIATE,
  AGGREGATION_PHASE_INITIAL_TO_RESULT
}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, ObjectHashAggregateExec, SortAggregateExec}
import org.apache.spark.sql.farro.substrait.Buffer.merges
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/**
 * Writes one aggregate operator.
 *
 * Native measures are combined into exactly the buffers that Spark keeps, and results come from those by Spark's own
 * formulas. So either half of an aggregate can stay on Spark.
 */
private[farro] final class Aggregates(plan: PlanBuilder, node: BaseAggregateExec, child: Relation) extends Measures {
  private val functions = node.aggregateExpressions
  private val keys = node.groupingExpressions.map(_.toAttribute)

  /** Each call with its filter, and the column of its result. */
  private val measures = mutable.LinkedHashMap.empty[(Call, Option[Expression]), Attribute]

  private val expressions = {
    val buffers = functions.filter(merges).flatMap(_.aggregateFunction.inputAggBufferAttributes)
    new Expressions(plan, child.output.dropRight(buffers.size) ++ buffers)
  }

  private val yieldsResults = functions.exists(function => function.mode == Final || function.mode == Complete)

  /** It is settled once every function has its [[parts]], and read only after that. */
  private var callsJvm = false

  /** Whether a group may come out more than once. A sum of floats would then be rounded otherwise than Spark's. */
  private lazy val isPartial =
    node.requiredChildDistributionExpressions.isEmpty && keys.nonEmpty && !yieldsResults && !callsJvm && !followsSparksOrder &&
      functions.map(_.aggregateFunction).forall {
        // It would have a second first row, which Spark does not evaluate.
        case first: First                                            => !Evaluation.canFail(first.child)
        case _: Min | _: Max | _: Last | _: MaxMinBy | _: PivotFirst => true
        // How their values are divided among buffers shows in their results, in a sort aggregate too.
        case _: CollectSet | _: ApproximatePercentile => false
        case mode: Mode                               => !CollectionBuffers.followsHashMap(mode)
        case other                                    => !other.aggBufferAttributes.exists(_.dataType == DoubleType)
      }

  /** In an `UnsafeRow`, a decimal sum turns null for good once it overflows. Elsewhere only its end is checked. */
  private val checksEachRow =
    keys.nonEmpty && !(node.isInstanceOf[SortAggregateExec] && Evaluation.isCompiled(node)) && functions
      .flatMap(_.aggregateFunction.aggBufferAttributes)
      .forall(a => UnsafeRow.isMutable(a.dataType))

  /** Until it is stored in a row, Spark's approximate percentile of decimals has only the digits of a double. */
  private def showsUnscaledDigits: Boolean = {
    val percentiles = AttributeSet(functions.zip(node.aggregateAttributes).collect {
      case (AggregateExpression(ApproximatePercentile(value, _, _, _, _), _, _, _, _), result)
          if value.dataType.isInstanceOf[DecimalType] =>
        result
    })
    node.resultExpressions.exists(_.exists {
      case _: Attribute | _: Alias | _: BinaryOperator | _: GetArrayItem | _: Coalesce => false
      case _: RoundBase if !PatchReleases.Running.roundsToOwnPrecision                 => false
      case Cast(_, _: NumericType, _, _)                                               => false
      case other => other.references.exists(percentiles.contains)
    })
  }

  /** A function's native form, or else Spark's own code for it. */
  private def parts(aggregate: AggregateExpression): Buffer.Parts =
    (Try(new Buffer(aggregate, this, yieldsResults, checksEachRow).parts), aggregate.aggregateFunction) match {
      case (Failure(refusal: Unsupported), function: ImperativeAggregate) =>
        callsJvm = true
        JvmAggregate.parts(plan, expressions, this)(aggregate, function, refusal.reason)
      case (native, _) => native.get
    }

  private def followsSparksOrder: Boolean = node.isInstanceOf[ObjectHashAggregateExec] &&
    (callsJvm || functions.map(_.aggregateFunction).exists(Buffer.showsOrder))

  private def sortFallback: AdvancedExtension.Builder = {
    val groups = UInt32Value.of(SQLConf.get.objectAggSortBasedFallbackThreshold.max(1))
    val hint = Detail.newBuilder.setTypeUrl("type.googleapis.com/farro.SortFallback").setValue(groups.toByteString)
    AdvancedExtension.newBuilder.addOptimization(hint)
  }

  def relation: Relation = {
    if (node.isStreaming) unsupported("a streaming aggregate")
    refuse(yieldsResults && showsUnscaledDigits, "an approximate percentile of decimals in more than arithmetic")
    val buffers = functions.map { function =>
      val filter = function.filter.map(Evaluation.conjuncts(_, node).reduce(And))
      parts(function.copy(filter = filter))
    }
    // Only a measure can mark an aggregate as partial, and Substrait has none without keys or measures.
    if (measures.isEmpty && (isPartial || keys.isEmpty)) count(Nil, None)
    val aggregate = AggregateRel.newBuilder
      .setInput(child.toProto)
      .addAllMeasures(measures.keys.toSeq.map { case (call, filter) => written(call, filter) }.asJava)
      .addAllGroupingExpressions(expressions.all(node.groupingExpressions))
      .addGroupings(AggregateRel.Grouping.newBuilder.addAllExpressionReferences(keys.indices.map(Int.box).asJava))
    if (followsSparksOrder) aggregate.setAdvancedExtension(sortFallback)
    val grouped = Relation(keys ++ measures.values)((rel, common) => rel.setAggregate(aggregate.setCommon(common)))
    if (functions.nonEmpty && !yieldsResults)
      Operators.project(plan, grouped, keys ++ buffers.flatMap(_.values), node.output)
    else {
      val evaluated = Operators.project(plan, grouped, keys ++ buffers.map(_.result), keys ++ node.aggregateAttributes)
      Operators.project(plan, evaluated, node.resultExpressions, node.output)
    }
  }

  override def measure(call: Call, filter: Option[Expression]): Attribute =
    measures.getOrElseUpdate((call, filter), AttributeReference("measure", call.dataType)())

  private def written(call: Call, filter: Option[Expression]): AggregateRel.Measure = {
    val function = WrittenFunction.newBuilder
      .addAllArguments(expressions.arguments(call))
      .addAllOptions(expressions.options(call))
      .setFunctionReference(expressions.anchor(call))
      .setOutputType(Types(call.dataType))
      .setPhase(if (isPartial) AGGREGATION_PHASE_INITIAL_TO_INTERMEDIATE else AGGREGATION_PHASE_INITIAL_TO_RESULT)
    val measure = AggregateRel.Measure.newBuilder.setMeasure(function)
    filter.foreach(condition => measure.setFilter(expressions(condition)))
    measure.build
  }
}
