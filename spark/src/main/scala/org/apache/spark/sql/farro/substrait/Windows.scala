package org.apache.spark.sql.farro.substrait

import scala.collection.mutable
import scala.util.Try

import io.substrait.proto.AggregationPhase.AGGREGATION_PHASE_INITIAL_TO_RESULT
import io.substrait.proto.ConsistentPartitionWindowRel
import io.substrait.proto.Expression.WindowFunction.{Bound, BoundsType}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateExpression, AggregateFunction, Count, First}
import org.apache.spark.sql.catalyst.trees.{CurrentOrigin, Origin}
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.substrait.Function.{spark, standard}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Writes the window functions that share one partitioning and order. */
private[farro] final class Windows(
    plan: PlanBuilder,
    child: Relation,
    partition: Seq[Expression],
    order: Seq[SortOrder]
) {
  private val expressions = new Expressions(plan, child.output)
  private val window = ConsistentPartitionWindowRel.newBuilder.setInput(child.toProto)

  /** Each call with its frame, and the column of its result. */
  private val calls = mutable.LinkedHashMap.empty[(Call, SpecifiedWindowFrame), Attribute]

  /** Whether some frame reaches a distance from the order's key. */
  private var needsIntegerKey = false

  def relation(columns: Seq[NamedExpression], output: Seq[Attribute]): Relation = {
    // Spark sorts by their values but cuts partitions by their bits, and the two zeros differ in those.
    if (partition.exists(_.dataType.existsRecursively(Set(FloatType, DoubleType))))
      unsupported("a window partitioned by floats")
    val results = columns.map(_.transformDown { case WindowExpression(function, spec) =>
      new Frame(spec.frameSpecification.asInstanceOf[SpecifiedWindowFrame]).value(function)
    })
    window
      .addAllPartitionExpressions(expressions.all(partition))
      .addAllSorts(
        expressions.sortFields(order.map(key => if (needsIntegerKey) key.copy(child = integerKey(key)) else key))
      )
    val computed = Relation(child.output ++ calls.values)((rel, common) => rel.setWindow(window.setCommon(common)))
    Operators.project(plan, computed, child.output ++ results, output)
  }

  /** The key as an integer. */
  private def integerKey(key: SortOrder): Expression = key.dataType match {
    case DateType        => Casts.reinterpret(key.child, IntegerType)
    case _: IntegralType => key.child
    case other           => unsupported(s"a range of ${other.sql}, where covered are dates and integers")
  }

  private final class Frame(frame: SpecifiedWindowFrame) extends Measures {
    private val hasRangeOffset =
      frame.frameType == RangeFrame && Seq(frame.lower, frame.upper).exists(offset(_).exists(_ != 0))

    def value(function: Expression): Expression = {
      def numbered(name: String, args: Expression*) =
        Casts.number(call(name, LongType, args: _*), IntegerType, EvalMode.LEGACY)
      Settings.exclusion(function, SQLConf.get).foreach(unsupported)
      function match {
        case aggregate: AggregateExpression => withinBounds(aggregated(aggregate))
        case _: RowNumber                   => numbered("row_number")
        case _: Rank                        => numbered("rank")
        case _: DenseRank                   => numbered("dense_rank")
        case _: PercentRank                 => call("percent_rank", DoubleType)
        case _: CumeDist                    => call("cume_dist", DoubleType)
        case NTile(buckets)                 => numbered("ntile", buckets)
        case shift: FrameLessOffsetWindowFunction
            if !shift.ignoreNulls && (shift.default.foldable || shift.default.isInstanceOf[Attribute]) =>
          def lead(args: Expression*) =
            call("lead", args.head.dataType, args.head +: Literal(shift.offset.eval()) +: args.tail: _*)
          lazily(shift.input, lead(_))(lead(_, Cast(shift.default, shift.dataType)))
        case NthValue(input, position, false)         => withinBounds(lazily(input, nth(_, position))(nth(_, position)))
        case NthValue(input, IntegerLiteral(1), true) => withinBounds(lazily(input, beforeAValue(input))(first))
        case other => unsupported(s"window function ${other.prettyName} with these arguments")
      }
    }

    private def aggregated(aggregate: AggregateExpression): Expression = {
      def result(function: Expression) = {
        val changed = aggregate.copy(aggregateFunction = function.asInstanceOf[AggregateFunction])
        new Buffer(changed, this, yieldsResults = true, checksEachRow = false).result
      }
      val function = aggregate.aggregateFunction
      def of(input: Expression) = result(function.withNewChildren(Seq(input)))
      function match {
        case First(input, false) => of(input) // Its buffer evaluates only the row that it picks.
        case First(input, true)  => lazily(input, beforeAValue(input))(of)
        case Count(inputs) if inputs.exists(Evaluation.canFail) =>
          val lacking = inputs.filter(_.nullable).map[Expression](IsNull).reduceOption(Or).getOrElse(Literal(false))
          lazily(CaseWhen(Seq(Not(lacking) -> Literal(true))), first)(counted => result(Count(counted)))
        case _ if function.children.size == 1 => lazily(function.children.head, first)(of)
        case _                                => result(function)
      }
    }

    private def call(name: String, result: DataType, args: Expression*): Expression =
      measure(Call(standard("arithmetic", name), args, result), None)

    private def nth(input: Expression, position: Expression): Expression =
      call("nth_value", input.dataType, input, position)

    /** The first that is not null. */
    private def first(input: Expression): Expression =
      measure(Call(spark("first:any"), Seq(input), input.dataType), None)

    /** The frame's first failure, unless a row before it gives `input` a value. */
    private def beforeAValue(input: Expression)(failure: Expression): Expression = {
      val decides = Or(IsNotNull(failure), IsNotNull(input))
      GetStructField(first(CaseWhen(Seq(decides -> CreateStruct(Seq(failure))))), 0)
    }

    /**
     * A function of `input`, which Spark evaluates only on the rows that the function reads. A row on which it fails
     * keeps its operands in place of a value, and raises the error from those in each frame where `reached` picks it.
     */
    private def lazily(input: Expression, reached: Expression => Expression)(
        function: Expression => Expression
    ): Expression =
      if (!Evaluation.canFail(input)) function(input)
      else {
        val operands = new Operands(input)
        val failure = reached(CaseWhen(Seq(Evaluation.fails(input) -> operands.packed)))
        val value = function(Evaluation.orNull(input))
        If(And(IsNotNull(failure), IsNull(operands.evaluatedOn(failure))), Literal(null, value.dataType), value)
      }

    /** In ANSI mode, a bound of integers that Spark computes and that overflows raises the error of that addition. */
    private def withinBounds(value: Expression): Expression = order.headOption match {
      case Some(key) if hasRangeOffset && key.dataType.isInstanceOf[IntegralType] && SQLConf.get.ansiEnabled =>
        val offset =
          Casts.number(measure(Call(spark("overflowing_offset:"), Nil, LongType), None), key.dataType, EvalMode.LEGACY)
        // Spark makes that addition in the task, so its error quotes no SQL.
        val bound =
          CurrentOrigin.withOrigin(Origin())(Add(key.child, if (key.isAscending) offset else UnaryMinus(offset)))
        If(IsNull(bound), value, Literal(null, value.dataType))
      case _ => value
    }

    override def measure(call: Call, filter: Option[Expression]): Attribute = {
      refuse(filter.isDefined, "a window function with a filter")
      needsIntegerKey ||= hasRangeOffset
      val bounded = if (hasRangeOffset) call.copy(options = call.options :+ ("bound_overflow" -> "WRAP")) else call
      calls.getOrElseUpdate((call, frame), add(bounded))
    }

    private def add(call: Call): Attribute = {
      window.addWindowFunctions(
        ConsistentPartitionWindowRel.WindowRelFunction.newBuilder
          .addAllArguments(expressions.arguments(call))
          .addAllOptions(expressions.options(call))
          .setFunctionReference(expressions.anchor(call))
          .setOutputType(Types(call.dataType))
          .setPhase(AGGREGATION_PHASE_INITIAL_TO_RESULT)
          .setBoundsType(if (frame.frameType == RowFrame) BoundsType.BOUNDS_TYPE_ROWS else BoundsType.BOUNDS_TYPE_RANGE)
          .setLowerBound(bound(frame.lower))
          .setUpperBound(bound(frame.upper))
      )
      AttributeReference("window", call.dataType)()
    }

    private def bound(end: Expression): Bound.Builder = offset(end) match {
      case None                       => Bound.newBuilder.setUnbounded(Bound.Unbounded.getDefaultInstance)
      case Some(0L)                   => Bound.newBuilder.setCurrentRow(Bound.CurrentRow.getDefaultInstance)
      case Some(offset) if offset < 0 =>
        Bound.newBuilder.setPreceding(Bound.Preceding.newBuilder.setOffsetExpr(Expressions.long(-offset)))
      case Some(offset) =>
        Bound.newBuilder.setFollowing(Bound.Following.newBuilder.setOffsetExpr(Expressions.long(offset)))
    }

    private def offset(end: Expression): Option[Long] = end match {
      case UnboundedPreceding | UnboundedFollowing => None
      case CurrentRow                              => Some(0L)
      case _                                       =>
        val value = if (end.foldable && end.dataType.isInstanceOf[IntegralType]) Try(end.eval()).toOption else None
        // A type's least value has no negative, so with it Spark's own comparisons of bounds overflow.
        def least = -1L << (8 * end.dataType.defaultSize - 1)
        value
          .collect { case number: Number if number.longValue != least => number.longValue }
          .orElse(unsupported(s"a frame that ends at ${end.sql}"))
    }
  }
}
