package org.apache.spark.sql.farro.substrait

import java.text.DecimalFormatSymbols
import java.time.Instant
import java.util.Locale

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.DateTimeConstants._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.TimeZones
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** Spark's casts from and to dates, times and intervals. */
private[farro] object TimeCasts {

  /** The months or microseconds in each field of an interval, by the library's numbers for them. */
  private val Units =
    Seq(MONTHS_PER_YEAR.toLong, 1L, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND)

  /** The first and the last field of an interval. */
  private object Interval {
    def unapply(kind: DataType): Option[(Int, Int)] = PartialFunction.condOpt(kind) {
      case YearMonthIntervalType(start, end) => (start.toInt, end.toInt)
      case DayTimeIntervalType(start, end)   => (start + 2, end + 2)
    }
  }

  def lower(cast: Cast): Option[Expression] = {
    val Cast(value, to, _, mode) = cast
    val like = Literal(null, to)
    def call(name: String, more: Expression*) = Call(Function.spark(name), value +: more, to).failingAs(cast)
    def rounded(call: Call, rounding: String) = call.copy(options = call.options :+ ("rounding" -> rounding))
    def seconds(unit: Long) = call("to_units", like, Literal(unit)).in(mode)
    // What concerns an interval raises its errors in legacy mode too.
    def strictly(call: Call) = if (mode == EvalMode.TRY) call.in(mode) else call
    def through(kind: DataType) = Cast(Cast(value, kind, cast.timeZoneId, mode), to, None, mode)
    def zoneIfUsed = if (value.dataType == TimestampType || to == TimestampType) zone(cast) else Literal(0)
    PartialFunction.condOpt((value.dataType, to)) {
      case (DateType, StringType) if SQLConf.get.legacyTimeParserPolicy != LegacyBehaviorPolicy.LEGACY =>
        call("cast:any_any", like).in(mode)
      case (StringType, DateType)                         => call("cast:any_any", like).in(mode)
      case (TimestampType | TimestampNTZType, StringType) => call("print_timestamp", zoneIfUsed)
      case (StringType, TimestampType | TimestampNTZType) =>
        val parsed = call("parse_timestamp", like, zoneIfUsed).in(mode)
        parsed.copy(options = parsed.options ++ Option.when(Shim.trimsBeforeTime)("before_time" -> "WHITE_SPACE"))
      case (DateType | TimestampType | TimestampNTZType, DateType | TimestampType | TimestampNTZType) =>
        call("convert_time", like, zoneIfUsed).in(mode)
      case (DateType, BooleanType | _: NumericType) if !Evaluation.canFail(value) => like
      case (TimestampType, BooleanType) => Cast(Casts.reinterpret(value, LongType), to, None, EvalMode.LEGACY)
      case (BooleanType, TimestampType) => Casts.reinterpret(Cast(value, LongType, None, EvalMode.LEGACY), to)
      case (TimestampType, ByteType | ShortType | IntegerType) if mode == EvalMode.LEGACY && Shim.wrapsSeconds =>
        through(LongType)
      case (TimestampType, _: DecimalType) if Shim.hasDoubleSeconds => through(DoubleType)
      case (TimestampType, _: IntegralType)                         => rounded(seconds(MICROS_PER_SECOND), "FLOOR")
      case (TimestampType, _: NumericType)                          => seconds(MICROS_PER_SECOND)
      case (_: NumericType, TimestampType)                          => call("seconds_to_timestamp").in(mode)

      case (Interval(start, end), StringType) if printsInAscii => call("print_interval", Literal(start), Literal(end))
      case (StringType, Interval(start, end)) => strictly(call("parse_interval", like, Literal(start), Literal(end)))
      case (Interval(_, _), Interval(_, end)) =>
        if (Units(end) == MICROS_PER_SECOND) Retyped(value, to) else call("truncate_to_unit", Literal(Units(end)))
      case (Interval(_, end), _: IntegralType | _: DecimalType) =>
        val units = strictly(call("to_units", like, Literal(Units(end))))
        if (Units(end) == MICROS_PER_SECOND && to.isInstanceOf[DecimalType]) units else rounded(units, "TRUNCATE")
      case (from @ (_: IntegralType | _: DecimalType), Interval(_, end)) if isMultipliedExactly(from) =>
        strictly(call("from_units", like, Literal(Units(end))))
    }
  }

  /** True only if it is from or to a date or a timestamp, and raises no error. */
  def isTotal(cast: Cast): Boolean = PartialFunction.cond((cast.child.dataType, cast.dataType)) {
    case (TimestampType | TimestampNTZType, DateType | StringType) => true
    case (TimestampType, LongType | FloatType | DoubleType)        => true
    case (_: IntegralType | _: DecimalType, TimestampType)         => true
    case (StringType, _: DatetimeType)                             => cast.evalMode != EvalMode.ANSI
  }

  /** The seconds by which an expression's zone is ahead of UTC, or if that changes, this JVM's rules for it. */
  def zone(e: TimeZoneAwareExpression): Literal = {
    val rules = e.zoneId.getRules
    if (rules.isFixedOffset) Literal(rules.getOffset(Instant.EPOCH).getTotalSeconds)
    else Literal(TimeZones.encoded(e.zoneId))
  }

  /** Spark keeps 34 digits of the product, and a day's microseconds have 11. */
  private def isMultipliedExactly(number: DataType): Boolean =
    !PartialFunction.cond(number) { case decimal: DecimalType => decimal.precision > 23 }

  /** Spark prints an interval in the JVM's locale, whose digits and capitals may be others. */
  private def printsInAscii: Boolean =
    DecimalFormatSymbols.getInstance(Locale.getDefault(Locale.Category.FORMAT)).getZeroDigit == '0' &&
      "minute".toUpperCase(Locale.getDefault) == "MINUTE"
}
