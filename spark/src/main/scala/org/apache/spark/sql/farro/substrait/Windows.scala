package org.apache.spark.sql.farro.substrait

import scala.collection.mutable
import scala.util.Try

import io.substrait.proto.AggregationPhase.AGGREGATION_PHASE_INITIAL_TO_RESULT
import io.substrait.proto.ConsistentPartitionWindowRel
import io.substrait.proto.Expression.WindowFunction.{Bound, BoundsType}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateExpression,
  AggregateFunction,
  ApproximatePercentile,
  Count,
  First
}
import org.apache.spark.sql.catalyst.trees.{CurrentOrigin, Origin}
import org.apache.spark.sql.farro.{Settings, Shim}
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

  /** The bounds of the ranges that are not an integer away from the key. They follow it as further sort keys. */
  private val bounds = mutable.LinkedHashMap.empty[Expression, Long]

  def relation(columns: Seq[NamedExpression], output: Seq[Attribute]): Relation = {
    // Spark sorts by their values but cuts partitions by their bits, and the two zeros differ in those.
    if (partition.exists(_.dataType.existsRecursively(Set(FloatType, DoubleType))))
      unsupported("a window partitioned by floats")
    val results = columns.map(_.transformDown { case WindowExpression(function, spec) =>
      new Frame(spec.frameSpecification.asInstanceOf[SpecifiedWindowFrame]).value(function)
    })
    val keys = order.map(key => if (needsIntegerKey) key.copy(child = integerKey(key)) else key) ++
      bounds.keys.map(bound => order.head.copy(child = bound))
    window.addAllPartitionExpressions(expressions.all(partition)).addAllSorts(expressions.sortFields(keys))
    val computed = Relation(child.output ++ calls.values)((rel, common) => rel.setWindow(window.setCommon(common)))
    Operators.project(plan, computed, child.output ++ results, output)
  }

  private def integerKey(key: SortOrder): Expression =
    if (key.dataType == DateType) Casts.reinterpret(key.child, IntegerType) else key.child

  private def constant(end: Expression): Literal =
    Try(Literal(end.eval(), end.dataType)).toOption
      .filter(value => end.foldable && value.value != null)
      .getOrElse(unsupported(s"a frame that ends at ${end.sql}"))

  /** The key at which a range ends, as Spark computes it in the task. */
  private def shifted(end: Expression): Expression = CurrentOrigin.withOrigin(Origin()) {
    val (key, zone) = (order.head.child, Some(SQLConf.get.sessionLocalTimeZone))
    val offset = constant(if (order.head.isAscending) end else UnaryMinus(end))
    (key.dataType, offset.dataType) match {
      case (DateType, IntegerType)              => DateAdd(key, offset)
      case (DateType, _: YearMonthIntervalType) => DateAddYMInterval(key, offset)
      case (DateType, DayTimeIntervalType(DayTimeIntervalType.DAY, DayTimeIntervalType.DAY)) =>
        DateAdd(key, constant(ExtractANSIIntervalDays(offset)))
      case (TimestampType | TimestampNTZType, _: YearMonthIntervalType) => TimestampAddYMInterval(key, offset, zone)
      case (TimestampType | TimestampNTZType, _: DayTimeIntervalType | CalendarIntervalType) =>
        Shim.TimestampAddInterval(key, offset, zone)
      case (decimal: DecimalType, same) if same == decimal && decimal.precision < DecimalType.MAX_PRECISION =>
        Add(key, offset, EvalMode.LEGACY)
      case (float @ (FloatType | DoubleType), same) if same == float => Add(key, offset, EvalMode.LEGACY)
      case (kind, by) => unsupported(s"a range of ${kind.sql} by ${by.sql}")
    }
  }

  private final class Frame(frame: SpecifiedWindowFrame) extends Measures {
    private val distances = Seq(frame.lower, frame.upper).filterNot(_.isInstanceOf[SpecialFrameBoundary])
    private val hasBoundKeys = frame.frameType == RangeFrame && distances.exists(!_.dataType.isInstanceOf[IntegralType])
    private val hasRangeOffset = frame.frameType == RangeFrame && !hasBoundKeys && distances.exists(offset(_).get != 0)

    def value(function: Expression): Expression = {
      def numbered(name: String, args: Expression*) =
        Casts.number(call(name, LongType, args: _*), IntegerType, EvalMode.LEGACY)
      Settings.exclusion(function, SQLConf.get).foreach(unsupported)
      function match {
        case aggregate: AggregateExpression                                      => withinBounds(aggregated(aggregate))
        case _: RowNumber                                                        => numbered("row_number")
        case _: Rank                                                             => numbered("rank")
        case _: DenseRank                                                        => numbered("dense_rank")
        case _: PercentRank                                                      => call("percent_rank", DoubleType)
        case _: CumeDist                                                         => call("cume_dist", DoubleType)
        case NTile(buckets)                                                      => numbered("ntile", buckets)
        case shift: FrameLessOffsetWindowFunction if shift.default.deterministic => neighbour(shift)
        case NthValue(input, position, false)         => withinBounds(lazily(input, nth(_, position))(nth(_, position)))
        case NthValue(input, IntegerLiteral(1), true) => withinBounds(lazily(input, beforeAValue(input))(first))
        case NthValue(input, position, true)          => withinBounds(nthValid(input, position))
        case other => unsupported(s"window function ${other.prettyName} with these arguments")
      }
    }

    /** `lead` or `lag`. Spark evaluates the default only for the rows that have no such neighbour. */
    private def neighbour(shift: FrameLessOffsetWindowFunction): Expression = {
      val (rows, default) = (shift.offset.eval().asInstanceOf[Int], Cast(shift.default, shift.dataType))
      def lead(args: Expression*) = call("lead", args.head.dataType, args.head +: Literal(rows) +: args.tail: _*)
      if (shift.ignoreNulls && rows != 0) {
        refuse(
          !shift.default.foldable && Shim.readsDefaultWithoutRow,
          "a default that is not constant, past ignored nulls"
        )
        val (lower, upper) = if (rows > 0) (Literal(1), UnboundedFollowing) else (UnboundedPreceding, Literal(-1))
        Coalesce(
          Seq(new Frame(SpecifiedWindowFrame(RowFrame, lower, upper)).nthValid(shift.input, Literal(rows)), default)
        )
      } else if (shift.default.foldable || !Evaluation.canFail(default)) lazily(shift.input, lead(_))(lead(_, default))
      else If(IsNull(lead(Literal.TrueLiteral)), default, lazily(shift.input, lead(_))(lead(_)))
    }

    private def nthValid(input: Expression, position: Expression): Expression = {
      refuse(Evaluation.canFail(input), "a window function that ignores the nulls of a value that can fail")
      measure(Call(spark("nth_valid:any_i32"), Seq(input, position), input.dataType), None)
    }

    private def aggregated(aggregate: AggregateExpression): Expression = {
      def result(function: Expression) = {
        val changed = aggregate.copy(aggregateFunction = function.asInstanceOf[AggregateFunction])
        new Buffer(changed, this, yieldsResults = true, checksEachRow = false).parts.result
      }
      val function = aggregate.aggregateFunction
      refuse(frame.lower != UnboundedPreceding && Shim.usesSegmentTrees(SQLConf.get), "an aggregate by a segment tree")
      def of(input: Expression) = result(function.withNewChildren(Seq(input)))
      function match {
        case First(input, false) => of(input) // Its buffer evaluates only the row that it picks.
        case First(input, true)  => lazily(input, beforeAValue(input))(of)
        case Count(inputs) if inputs.exists(Evaluation.canFail) =>
          val lacking = inputs.filter(_.nullable).map(IsNull).reduceOption[Expression](Or).getOrElse(Literal(false))
          lazily(CaseWhen(Seq(Not(lacking) -> Literal(true))), first)(counted => result(Count(counted)))
        // The result depends on when the digest is compressed, which Spark does for each frame in its own way.
        case _: ApproximatePercentile if frame.lower != UnboundedPreceding || frame.upper != UnboundedFollowing =>
          unsupported("an approximate percentile over less than its partition")
        case _ if function.children.size == 1 => lazily(function.children.head, first)(of)
        case _                                =>
          val arguments = function.children.map {
            case key: SortOrder => key.child
            case argument       => argument
          }
          refuse(
            arguments.exists(argument => !argument.foldable && Evaluation.canFail(argument)),
            s"${function.prettyName} over a frame, of a value that can fail"
          )
          result(function)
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
      val options =
        Option.when(hasRangeOffset)("bound_overflow" -> "WRAP") ++ Option.when(hasBoundKeys)("bounds" -> "SORT_KEYS")
      calls.getOrElseUpdate((call, frame), add(call.copy(options = call.options ++ options)))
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
      case _ if hasBoundKeys                       => Some(bounds.getOrElseUpdate(shifted(end), bounds.size + 1L))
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
