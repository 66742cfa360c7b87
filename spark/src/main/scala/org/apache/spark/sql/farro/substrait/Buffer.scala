package org.apache.spark.sql.farro.substrait

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.{QueryContext, SparkArithmeticException}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.farro.{Settings, Shim}
import org.apache.spark.sql.farro.substrait.Function.{spark, standard}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Native functions of a group's rows, or of a window's frame. */
private[farro] trait Measures {

  /** The column of its result. */
  def measure(call: Call, filter: Option[Expression]): Attribute

  def count(args: Seq[Expression], filter: Option[Expression]): Attribute = {
    val counted = args.filter(!_.isInstanceOf[Literal]) ++ args.collect { case nothing @ Literal(null, _) => nothing }
    val function = standard("aggregate_generic", if (counted.isEmpty) "count:" else "count:any")
    measure(Call(function, counted, LongType), filter)
  }
}

/**
 * The buffer that Spark keeps for one aggregate function, as expressions on measures.
 *
 * @param yieldsResults says whether the buffer is final
 * @param checksEachRow says whether a decimal sum turns null for good once it overflows, or only its end is checked
 */
private[farro] final class Buffer(
    aggregate: AggregateExpression,
    measures: Measures,
    yieldsResults: Boolean,
    checksEachRow: Boolean
) {
  import measures.{count, measure}

  private val function = aggregate.aggregateFunction
  private val merging = Buffer.merges(aggregate)
  private val filter = aggregate.filter.filter(_ => !merging)
  private val inputs: Seq[Expression] = if (merging) function.inputAggBufferAttributes else function.children

  Settings.exclusion(function, SQLConf.get).foreach(unsupported)

  /** By Spark's own formula. */
  def result: Expression = {
    val parts = AttributeMap(function.aggBufferAttributes.zip(values))
    function.asInstanceOf[DeclarativeAggregate].evaluateExpression.transformUp { case part: Attribute => parts(part) }
  }

  val values: Seq[Expression] = Buffer.entries.find(_.kind == function.getClass).flatMap(_.values(this)).getOrElse {
    unsupported(s"aggregate ${function.prettyName}(${function.children.map(_.dataType.sql).mkString(", ")})")
  }

  private def ofCount: Seq[Expression] = Seq(if (merging) total(inputs.head) else count(counted, filter))

  private def ofExtreme: Seq[Expression] =
    Seq(measure(Call(standard("arithmetic", function.prettyName), inputs, function.dataType), filter))

  private def ofMoments: Seq[Expression] = {
    val states = Types.positional(Seq.fill(3)(DoubleType))
    val moments = measure(Call(spark(if (merging) "merge_moments" else "moments"), inputs, states), filter)
    states.indices.map(GetStructField(moments, _))
  }

  private def ofFirst(first: First): Seq[Expression] =
    if (!merging && isLazy(first.child, first.ignoreNulls)) firstLazily(first.child, first.ignoreNulls)
    else picked("first:any", first.ignoreNulls)

  /** Spark evaluates only those of a count's arguments that can be null, and stops at the first that is. */
  private def counted: Seq[Expression] = inputs.filter(_.nullable) match {
    case several if several.drop(1).exists(Evaluation.canFail) =>
      Seq(If(several.map(IsNull).reduce(Or), Literal(null, BooleanType), Literal.TrueLiteral))
    case others => others
  }

  private def anyRow(where: Expression): Expression = GreaterThan(count(Nil, Some(where)), Literal(0L))

  private def anyValue(value: Expression): Expression = GreaterThan(count(Seq(value), filter), Literal(0L))

  /** A sum that starts at zero, and that wraps or is null where it does not fit the widest type of its kind. */
  private def total(value: Expression, name: String = "sum0"): Attribute = {
    val (file, result) = value.dataType match {
      case decimal: DecimalType => ("arithmetic_decimal", DecimalType(38, decimal.scale))
      case _: IntegralType      => ("arithmetic", LongType)
      case _                    => ("arithmetic", DoubleType)
    }
    measure(Call(standard(file, name), Seq(value), result, Seq("overflow" -> "SILENT")), filter)
  }

  /** A sum that is null if it overflowed, here or in a buffer that it merges. `atEnd` stands in for a bad total. */
  private def checkedTotal(dataType: DataType, atEnd: Option[Raise]): Expression = {
    val sum = dataType match {
      case decimal: DecimalType if !checksEachRow || decimal.precision < 38 =>
        Coalesce(Casts.number(total(inputs.head), dataType, EvalMode.TRY) +: atEnd.toSeq.filter(_ => !checksEachRow))
      case _ => runningTotal(dataType)
    }
    if (merging) If(anyRow(IsNull(inputs.head)), Literal(null, dataType), sum) else sum
  }

  private def runningTotal(dataType: DataType): Attribute = {
    val value = if (dataType == LongType) Casts.number(inputs.head, LongType, EvalMode.LEGACY) else inputs.head
    measure(Call(spark("running_sum"), Seq(value), dataType), filter)
  }

  private def ofSum(sum: Sum): Seq[Expression] = {
    val (mode, context) = (Shim.evalMode(sum), sum.getContextOrNull())
    def isEmpty = Not(if (merging) anyRow(Not(inputs(1))) else anyValue(inputs.head))
    sum.dataType match {
      case decimal: DecimalType =>
        val raises = mode == EvalMode.ANSI && yieldsResults
        Seq(checkedTotal(decimal, Option.when(raises)(Buffer.outOfRange(decimal, context))), isEmpty)
      case LongType if mode == EvalMode.TRY  => Seq(checkedTotal(LongType, None), isEmpty)
      case LongType if mode == EvalMode.ANSI =>
        Seq(CaseWhen(Seq(anyValue(inputs.head) -> Coalesce(Seq(runningTotal(LongType), Buffer.overflow(context))))))
      case _ => Seq(total(inputs.head, "sum"))
    }
  }

  private def ofAverage(mean: Average): Seq[Expression] = {
    val sum = mean.sumDataType match {
      case decimal: DecimalType if decimal.precision == 38 && yieldsResults && !checksEachRow =>
        unsupported("an average without keys whose sum may pass 38 digits")
      case decimal: DecimalType => checkedTotal(decimal, None)
      case _                    => total(Casts.number(inputs.head, DoubleType, EvalMode.LEGACY))
    }
    Seq(sum, if (merging) total(inputs(1)) else count(inputs, filter))
  }

  /** Where `first` ignores nulls it names its argument twice, and a common subexpression is evaluated in every row. */
  private def isLazy(value: Expression, ignoreNulls: Boolean): Boolean = {
    val conf = SQLConf.get
    val isCommon =
      ignoreNulls && conf.subexpressionEliminationEnabled && !conf.subexpressionEliminationSkipForShotcutExpr
    Evaluation.canFail(value) && (!isCommon || filter.isDefined)
  }

  /** Spark evaluates `value` only until it has one. So this picks the row's operands, and evaluates it on those. */
  private def firstLazily(value: Expression, ignoreNulls: Boolean): Seq[Expression] = {
    val operands = new Operands(value)
    val row = operands.packed
    refuse(Buffer.hasMaps(row.dataType), "the first of a value that can fail and reads a map")
    val candidate = if (ignoreNulls) CaseWhen(Seq(Or(Evaluation.fails(value), IsNotNull(value)) -> row)) else row
    val found = measure(Call(spark("first:any"), Seq(candidate), row.dataType), filter)
    Seq(CaseWhen(Seq(IsNotNull(found) -> operands.evaluatedOn(found))), IsNotNull(found))
  }

  /** The native functions skip nulls, so a null that counts goes into a struct. */
  private def picked(name: String, ignoreNulls: Boolean): Seq[Expression] = {
    val value = if (ignoreNulls) inputs.head else CreateNamedStruct(Seq(Literal("value"), inputs.head))
    val found = measure(Call(spark(name), Seq(value), value.dataType), if (merging) Some(inputs(1)) else filter)
    Seq(if (ignoreNulls) found else GetStructField(found, 0), IsNotNull(found))
  }
}

private[farro] object Buffer {
  def merges(function: AggregateExpression): Boolean = function.mode == PartialMerge || function.mode == Final

  /** A class of Spark's aggregate functions. `limits` says in the manual's words which uses it covers, unless all. */
  final class Entry(val kind: Class[_], val limits: String, val values: Buffer => Option[Seq[Expression]])

  private def entry[F <: AggregateFunction: ClassTag](limits: String = "", covers: DataType => Boolean = _ => true)(
      values: (Buffer, F) => Seq[Expression]
  ): Entry = new Entry(
    classTag[F].runtimeClass,
    limits,
    buffer => Option.when(covers(buffer.function.dataType))(values(buffer, buffer.function.asInstanceOf[F]))
  )

  /** The table of the aggregate functions that run natively, each with a test of its result's type. */
  val entries: Seq[Entry] = Seq(
    entry[Count]()((buffer, _) => buffer.ofCount),
    entry[Sum]("numbers", isNumber)(_.ofSum(_)),
    entry[Average]("numbers; without keys, not decimals with more than 27 digits", isNumber)(_.ofAverage(_)),
    entry[Min]("not of arrays or structs with floats in them", !hasNestedFloats(_))((buffer, _) => buffer.ofExtreme),
    entry[Max]("not of arrays or structs with floats in them", !hasNestedFloats(_))((buffer, _) => buffer.ofExtreme),
    entry[First]("not of maps", !hasMaps(_))(_.ofFirst(_)),
    entry[Last]("not of maps", !hasMaps(_))((buffer, last) => buffer.picked("last:any", last.ignoreNulls)),
    entry[VarianceSamp]()((buffer, _) => buffer.ofMoments),
    entry[VariancePop]()((buffer, _) => buffer.ofMoments),
    entry[StddevSamp]()((buffer, _) => buffer.ofMoments),
    entry[StddevPop]()((buffer, _) => buffer.ofMoments)
  )

  private def isNumber(dataType: DataType): Boolean = dataType.isInstanceOf[NumericType]

  private def hasMaps(dataType: DataType): Boolean = dataType.existsRecursively(_.isInstanceOf[MapType])

  private def hasNestedFloats(dataType: DataType): Boolean =
    !dataType.isInstanceOf[AtomicType] && dataType.existsRecursively(Set(FloatType, DoubleType))

  private def overflow(context: QueryContext): Raise =
    Raise(
      "overflow in a sum",
      () => QueryExecutionErrors.arithmeticOverflowError("long overflow", "try_add", context),
      LongType
    )

  private def outOfRange(decimal: DecimalType, context: QueryContext): Raise = {
    val parameters = Map(
      "value" -> "The sum",
      "precision" -> decimal.precision.toString,
      "scale" -> decimal.scale.toString,
      "config" -> s""""${SQLConf.ANSI_ENABLED.key}""""
    )
    val condition = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"
    Raise(
      "a sum out of range",
      () => new SparkArithmeticException(condition, parameters, Option(context).toArray, ""),
      decimal
    )
  }
}
