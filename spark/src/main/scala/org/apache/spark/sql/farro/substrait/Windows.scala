package org.apache.spark.sql.farro.substrait

import scala.collection.mutable
import scala.util.Try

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
  private val calls = mutable.LinkedHashMap.empty[Json, Attribute]

  /** Whether some frame reaches a distance from the order's key. */
  private var isMeasured = false

  def relation(columns: Seq[NamedExpression], output: Seq[Attribute]): Relation = {
    // Spark sorts by their values but cuts partitions by their bits, and the two zeros differ in those.
    if (partition.exists(_.dataType.existsRecursively(Set(FloatType, DoubleType))))
      unsupported("a window partitioned by floats")
    val results = columns.map(_.transformDown { case WindowExpression(function, spec) =>
      new Frame(spec.frameSpecification.asInstanceOf[SpecifiedWindowFrame]).value(function)
    })
    val fields = proto(
      "input" -> child.toJson,
      "windowFunctions" -> calls.keys.toSeq,
      "partitionExpressions" -> partition.map(expressions(_)),
      "sorts" -> order.flatMap(key => expressions.sortFields(if (isMeasured) key.copy(child = measured(key)) else key))
    )
    Operators.project(plan, Relation("window", fields, child.output ++ calls.values), child.output ++ results, output)
  }

  /** The key as an integer. */
  private def measured(key: SortOrder): Expression = key.dataType match {
    case DateType        => Casts.reinterpret(key.child, IntegerType)
    case _: IntegralType => key.child
    case other           => unsupported(s"a range of ${other.sql}, where covered are dates and integers")
  }

  private final class Frame(frame: SpecifiedWindowFrame) extends Measures {
    private val hasDistance =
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
          deferring(shift.input, lead(_))(lead(_, Cast(shift.default, shift.dataType)))
        case NthValue(input, position, false) => withinBounds(deferring(input, nth(_, position))(nth(_, position)))
        case NthValue(input, IntegerLiteral(1), true) => withinBounds(deferring(input, beforeAValue(input))(first))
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
        case First(input, true)  => deferring(input, beforeAValue(input))(of)
        case Count(inputs) if inputs.exists(Evaluation.canFail) =>
          val lacking = inputs.filter(_.nullable).map[Expression](IsNull).reduceOption(Or).getOrElse(Literal(false))
          deferring(CaseWhen(Seq(Not(lacking) -> Literal(true))), first)(counted => result(Count(counted)))
        case _ if function.children.size == 1 => deferring(function.children.head, first)(of)
        case _                                => result(function)
      }
    }

    private def call(name: String, result: DataType, args: Expression*): Expression =
      measure(standard("arithmetic", name), args, result, None)

    private def nth(input: Expression, position: Expression): Expression =
      call("nth_value", input.dataType, input, position)

    /** The first that is not null. */
    private def first(input: Expression): Expression = measure(spark("first:any"), Seq(input), input.dataType, None)

    /** The frame's first failure, unless a row before it gives `input` a value. */
    private def beforeAValue(input: Expression)(failure: Expression): Expression = {
      val decides = Or(IsNotNull(failure), IsNotNull(input))
      GetStructField(first(CaseWhen(Seq(decides -> CreateStruct(Seq(failure))))), 0)
    }

    /**
     * A function of `input`, which Spark evaluates only on the rows that the function reads. A row on which it fails
     * keeps its operands in place of a value, and raises the error from those in each frame where `reached` picks it.
     */
    private def deferring(input: Expression, reached: Expression => Expression)(
        function: Expression => Expression
    ): Expression =
      if (!Evaluation.canFail(input)) function(input)
      else {
        val operands = input.references.toSeq
        val failure = reached(CaseWhen(Seq(Evaluation.fails(input) -> CreateStruct(operands :+ Literal(true)))))
        val again = input.transformUp { case operand: Attribute =>
          GetStructField(failure, operands.indexWhere(_.exprId == operand.exprId))
        }
        val value = function(Evaluation.orNull(input))
        If(And(IsNotNull(failure), IsNull(again)), Literal(null, value.dataType), value)
      }

    /** In ANSI mode, a bound of integers that Spark computes and that overflows raises the error of that addition. */
    private def withinBounds(value: Expression): Expression = order.headOption match {
      case Some(key) if hasDistance && key.dataType.isInstanceOf[IntegralType] && SQLConf.get.ansiEnabled =>
        val offset =
          Casts.number(measure(spark("overflowing_offset:"), Nil, LongType, None), key.dataType, EvalMode.LEGACY)
        // Spark makes that addition in the task, so its error quotes no SQL.
        val bound =
          CurrentOrigin.withOrigin(Origin())(Add(key.child, if (key.isAscending) offset else UnaryMinus(offset)))
        If(IsNull(bound), value, Literal(null, value.dataType))
      case _ => value
    }

    override def measure(
        function: Function,
        args: Seq[Expression],
        result: DataType,
        filter: Option[Expression],
        options: (String, String)*
    ): Attribute = {
      if (filter.isDefined) unsupported("a window function with a filter")
      isMeasured ||= hasDistance
      val all = options ++ Option.when(hasDistance)("bound_overflow" -> "WRAP")
      val call = plan.call(function, args.map(arg => (expressions(arg), arg.dataType)), result, all: _*) ++ proto(
        "phase" -> "AGGREGATION_PHASE_INITIAL_TO_RESULT",
        "boundsType" -> s"BOUNDS_TYPE_${frame.frameType.sql}",
        "lowerBound" -> bound(frame.lower),
        "upperBound" -> bound(frame.upper)
      )
      calls.getOrElseUpdate(call, AttributeReference("window", result)())
    }

    private def bound(end: Expression): Json = offset(end) match {
      case None         => proto("unbounded" -> proto())
      case Some(0L)     => proto("currentRow" -> proto())
      case Some(offset) =>
        val side = if (offset < 0) "preceding" else "following"
        proto(side -> proto("offsetExpr" -> proto("literal" -> proto("i64" -> offset.abs.toString))))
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

private[farro] object Windows {
  val Supported: Seq[(String, String)] = Seq(
    "RowNumber, Rank, DenseRank, PercentRank, CumeDist, NTile" -> "",
    "Lead, Lag" -> "not ignoring nulls",
    "NthValue" -> "ignoring nulls only for the first",
    "Count, Sum, Average, Min, Max, First, Last" -> "over rows, and over ranges of peers, of dates and of integers",
    "VarianceSamp, VariancePop, StddevSamp, StddevPop" -> "over the same frames"
  )
}
