package org.apache.spark.sql.farro.substrait

import scala.util.Try

import org.apache.spark.SparkArithmeticException
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.declarative
import org.apache.spark.sql.farro.substrait.Function.standard
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** The buffers of counts, sums and averages. */
private final class SumBuffers(buffer: Buffer) {
  import buffer.{checksEachRow, filter, inputs, measure, measures, merging, yieldsResults}
  import measures.count

  def ofCount: Seq[Expression] = Seq(if (merging) total(inputs.head) else count(counted, filter))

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
    measures.measure(Call(standard(file, name), Seq(value), result, Seq("overflow" -> "SILENT")), filter)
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
    measure("running_sum", Seq(value), dataType)
  }

  /** Intervals raise an overflow even without ANSI mode. */
  private def intervalTotal(interval: DataType): Expression = {
    val longest =
      Literal(if (interval.isInstanceOf[YearMonthIntervalType]) Int.MaxValue: Any else Long.MaxValue, interval)
    val overflow = Add(longest, longest, EvalMode.ANSI)
    Coalesce(Seq(runningTotal(interval), Raise("overflow in a sum", () => Try(overflow.eval()).failed.get, interval)))
  }

  def ofSum(sum: Sum): Seq[Expression] = {
    val (mode, context) = (Shim.evalMode(sum), sum.getContextOrNull())
    def isEmpty = Not(if (merging) anyRow(Not(inputs(1))) else anyValue(inputs.head))
    sum.dataType match {
      case decimal: DecimalType =>
        val raises = mode == EvalMode.ANSI && yieldsResults
        Seq(checkedTotal(decimal, Option.when(raises)(SumBuffers.outOfRange(decimal, context))), isEmpty)
      case LongType | (_: AnsiIntervalType) if mode == EvalMode.TRY => Seq(checkedTotal(sum.dataType, None), isEmpty)
      case interval: AnsiIntervalType        => Seq(CaseWhen(Seq(anyValue(inputs.head) -> intervalTotal(interval))))
      case LongType if mode == EvalMode.ANSI =>
        Seq(CaseWhen(Seq(anyValue(inputs.head) -> Coalesce(Seq(runningTotal(LongType), SumBuffers.overflow(context))))))
      case _ => Seq(total(inputs.head, "sum"))
    }
  }

  def ofAverage(mean: Average): Seq[Expression] = {
    val sum = mean.sumDataType match {
      case decimal: DecimalType if decimal.precision == 38 && yieldsResults && !checksEachRow =>
        unsupported("an average without keys whose sum may pass 38 digits")
      case decimal: DecimalType       => checkedTotal(decimal, None)
      case interval: AnsiIntervalType =>
        if (mean.evalMode == EvalMode.TRY) checkedTotal(interval, None) else intervalTotal(interval)
      case _ => total(Casts.number(inputs.head, DoubleType, EvalMode.LEGACY))
    }
    Seq(sum, if (merging) total(inputs(1)) else count(inputs, filter))
  }
}

private object SumBuffers {
  def entries: Seq[Buffer.Entry] = Seq(
    declarative[Count]()((buffer, _) => new SumBuffers(buffer).ofCount),
    declarative[Sum]()(new SumBuffers(_).ofSum(_)),
    declarative[Average]("without keys, not decimals with more than 27 digits")(new SumBuffers(_).ofAverage(_)),
    declarative[BitAndAgg]()(ofBits),
    declarative[BitOrAgg]()(ofBits),
    declarative[BitXorAgg]()(ofBits)
  )

  private def ofBits(buffer: Buffer, function: BitAggregate): Seq[Expression] = {
    val name = function match {
      case _: BitAndAgg => "bit_and"
      case _: BitOrAgg  => "bit_or"
      case _            => "bit_xor"
    }
    Seq(buffer.measure(name, buffer.inputs, function.dataType))
  }

  private def overflow(context: Shim.ErrorContext): Raise =
    Raise(
      "overflow in a sum",
      () => QueryExecutionErrors.arithmeticOverflowError("long overflow", "try_add", context),
      LongType
    )

  private def outOfRange(decimal: DecimalType, context: Shim.ErrorContext): Raise = {
    val parameters = Map(
      "value" -> "The sum",
      "precision" -> decimal.precision.toString,
      "scale" -> decimal.scale.toString,
      "config" -> s""""${SQLConf.ANSI_ENABLED.key}""""
    )
    Raise(
      "a sum out of range",
      () => new SparkArithmeticException(Shim.outOfRangeCondition, parameters, Option(context).toArray, ""),
      decimal
    )
  }
}
