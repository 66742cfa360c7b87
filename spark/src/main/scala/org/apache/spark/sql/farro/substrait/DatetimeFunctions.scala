package org.apache.spark.sql.farro.substrait

import java.util.Locale

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.util.DateTimeConstants._
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Entry.{rewrite, spark, static}
import org.apache.spark.sql.farro.substrait.TimeCasts.zone
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.{CalendarInterval, UTF8String}

/** Functions of dates, times and intervals. */
private[farro] object DatetimeFunctions {

  /** In the order of Spark's levels of truncation. */
  val Periods: Seq[String] = "MICROSECOND MILLISECOND SECOND MINUTE HOUR DAY WEEK MONTH QUARTER YEAR".split(' ').toSeq

  private val fields: Seq[Entry[_]] = Seq(
    spark[Year]("year"),
    spark[Quarter]("quarter"),
    spark[Month]("month"),
    spark[DayOfMonth]("day"),
    spark[DayOfYear]("day_of_year"),
    spark[DayOfWeek]("day_of_week"),
    spark[WeekDay]("weekday"),
    spark[WeekOfYear]("week_of_year"),
    spark[YearOfWeek]("year_of_week"),
    zoned[Hour]("hour"),
    zoned[Minute]("minute"),
    zoned[Second]("second"),
    zoned[SecondWithFraction]("second_with_fraction"),
    spark[LastDay]("last_day").total,
    spark[NextDay]("next_day")
      .arguments(e => Seq(e.startDate, Literal(weekday(e).get)))
      .total
      .only("with a constant, valid day")(weekday(_).isDefined),
    spark[TruncDate]("trunc")
      .arguments(e => Seq(e.date))
      .option("period")(e => Periods(level(e)))
      .failsIf(level(_) == Periods.indexOf("QUARTER"))
      .only("with a constant, valid unit")(level(_) >= Periods.indexOf("WEEK")),
    zoned[TruncTimestamp]("date_trunc")
      .option("period")(e => Periods(level(e)))
      .option("start")(_ =>
        if (Shim.truncatesAtOffset) "AT_OFFSET" else if (Shim.checksTruncation) "CHECKED" else "WRAPPING"
      )
      .only("with a constant, valid unit")(level(_) >= 0)
  )

  private val arithmetic: Seq[Entry[_]] = Seq(
    spark[DateAdd]("date_add"),
    spark[DateSub]("date_sub"),
    spark[DateDiff]("date_diff"),
    spark[AddMonths]("add_months"),
    spark[DateAddYMInterval]("add_months"),
    spark[DateAddInterval]("date_add_interval")
      .arguments(e => e.start +: parts(e.interval).take(2))
      .only("a constant of whole days")(e => parts(e.interval).lastOption.contains(Literal(0L))),
    zoned[Shim.TimestampAddInterval]("add_day_time").only("ANSI intervals")(e => isAnsiInterval(e.interval)),
    spark[Shim.TimestampAddInterval]("add_interval")
      .arguments(e => (e.start +: parts(e.interval)) :+ zone(e))
      .only("other intervals if constant")(e => parts(e.interval).nonEmpty),
    spark[TimestampAddYMInterval]("add_interval").arguments(_.children ++ Seq(Literal(0), Literal(0L))).plus(zone),
    zoned[TimestampAdd]("timestamp_add")
      .option("period")(addedPeriod)
      .only("with a valid unit")(e => Periods.contains(addedPeriod(e))),
    zoned[TimestampDiff]("timestamp_diff")
      .option("period")(e => upper(e.unit))
      .only("with a valid unit")(e => Periods.contains(upper(e.unit))),
    spark[SubtractDates]("subtract_dates").only("as an ANSI interval")(isAnsiInterval),
    zoned[SubtractTimestamps]("subtract_timestamps").only("as an ANSI interval")(isAnsiInterval),
    zoned[MonthsBetween]("months_between")
  )

  private val conversions: Seq[Entry[_]] = Seq(
    spark[MakeDate]("make_date").ansiIf(_.failOnError),
    spark[MakeTimestamp]("make_timestamp")
      .arguments(fieldsOfTime)
      .plus(like)
      .plus(zone)
      .ansiIf(_.failOnError)
      .only("in the session's zone")(_.timezone.isEmpty),
    spark[MakeTimestamp]("make_timestamp_in")
      .arguments(fieldsOfTime)
      .ansiIf(_.failOnError)
      .only("a `TIMESTAMP` in a named zone")(e => e.timezone.isDefined && e.dataType == TimestampType),
    ofUtils("makeTimestamp", "timestamp_at"),
    ofUtils("makeTimestampNTZ", "timestamp_at"),
    spark[FromUTCTimestamp]("from_utc_timestamp").only("unless a constant zone is invalid")(e => mayBeZone(e.right)),
    spark[ToUTCTimestamp]("to_utc_timestamp").only("unless a constant zone is invalid")(e => mayBeZone(e.right)),
    spark[ConvertTimezone]("convert_timezone"),
    fromUnits[SecondsToTimestamp](MICROS_PER_SECOND).only("integers, and decimals of up to 6 places")(e =>
      PartialFunction.cond(e.child.dataType) {
        case _: IntegralType      => true
        case decimal: DecimalType => decimal.scale <= 6
      }
    ),
    spark[SecondsToTimestamp]("seconds_to_timestamp")
      .ansiIf(_ => false)
      .total
      .only("floats")(e => e.child.dataType == FloatType || e.child.dataType == DoubleType),
    fromUnits[MillisToTimestamp](MICROS_PER_MILLIS),
    fromUnits[MicrosToTimestamp](1).total,
    toUnits[UnixSeconds](MICROS_PER_SECOND),
    toUnits[UnixMillis](MICROS_PER_MILLIS),
    toUnits[CastTimestampNTZToLong](MICROS_PER_SECOND),
    reinterpreted[UnixMicros],
    reinterpreted[UnixDate],
    reinterpreted[DateFromUnixDate],
    reinterpreted[PreciseTimestampConversion]
  )

  private val patterns: Seq[Entry[_]] = Seq(
    formatting[DateFormatClass]("date_format"),
    formatting[FromUnixTime]("from_unixtime"),
    parsing[GetTimestamp]("to_timestamp", e => Seq(like(e), zone(e))),
    parsing[UnixTimestamp]("unix_timestamp", e => Seq(zone(e))),
    parsing[ToUnixTimestamp]("unix_timestamp", e => Seq(zone(e))),
    spark[GetTimestamp]("convert_time")
      .arguments(e => Seq(e.left, like(e), zone(e)))
      .only("of a date to a `TIMESTAMP`")(e => isOfDate(e) && e.dataType == TimestampType),
    rewrite[GetTimestamp](e => Casts.reinterpret(e.left, e.dataType)).only("of a timestamp")(e => isTimestamp(e.left)),
    unixTime[UnixTimestamp],
    unixTime[ToUnixTimestamp]
  )

  private val intervals: Seq[Entry[_]] = Seq(
    exact[Add]("add"),
    exact[Subtract]("subtract"),
    exact[UnaryMinus]("negate"),
    exact[Abs]("abs"),
    spark[IntegralDivide]("divide_intervals").mode(_.evalMode).only("ANSI intervals")(e => isAnsiInterval(e.left)),
    rewrite[TryEval](e => Evaluation.orNull(e.child))
      .only("of a date, a time or an interval, where all that can fail is native")(e => isTriedNatively(e.child))
      .total,
    scaling[MultiplyYMInterval]("multiply_interval"),
    scaling[MultiplyDTInterval]("multiply_interval"),
    scaling[DivideYMInterval]("divide_interval"),
    scaling[DivideDTInterval]("divide_interval"),
    spark[MakeYMInterval]("make_ym_interval"),
    spark[MakeDTInterval]("make_dt_interval"),
    part(spark[ExtractANSIIntervalYears]("interval_part"), MONTHS_PER_YEAR, Long.MaxValue),
    part(spark[ExtractANSIIntervalMonths]("interval_part"), 1, MONTHS_PER_YEAR),
    part(spark[ExtractANSIIntervalDays]("interval_part"), MICROS_PER_DAY, Long.MaxValue),
    part(spark[ExtractANSIIntervalHours]("interval_part"), MICROS_PER_HOUR, 24),
    part(spark[ExtractANSIIntervalMinutes]("interval_part"), MICROS_PER_MINUTE, 60),
    part(spark[ExtractANSIIntervalSeconds]("interval_part"), 1, MICROS_PER_MINUTE)
  )

  val entries: Seq[Entry[_]] = fields ++ arithmetic ++ conversions ++ patterns ++ intervals

  private def zoned[E <: TimeZoneAwareExpression: ClassTag](name: String) = spark[E](name).plus(zone)

  def ofUtils(method: String, name: String): CallEntry[StaticInvoke] = static(DateTimeUtils.getClass, method, name)

  private def reinterpreted[E <: UnaryExpression: ClassTag] = spark[E]("reinterpret:any_any").plus(like).total

  private def fromUnits[E <: Expression: ClassTag](unit: Long) =
    spark[E]("from_units").plus(like).plus(_ => Literal(unit))

  private def toUnits[E <: Expression: ClassTag](unit: Long) =
    spark[E]("to_units").plus(like).plus(_ => Literal(unit)).option("rounding")(_ => "FLOOR").total

  private def fieldsOfTime(e: MakeTimestamp): Seq[Expression] =
    if (!Shim.wrapsMicrosOfMinute) e.children
    else {
      val micros = Casts.number(UnscaledValue(e.sec), IntegerType, EvalMode.LEGACY)
      e.children.updated(5, Casts.reinterpret(micros, e.sec.dataType))
    }

  private def formatting[E <: BinaryExpression with TimeZoneAwareExpression: ClassTag](name: String) =
    spark[E](name)
      .arguments(e => Seq(e.left, Text(string(e.right).get), zone(e)))
      .total
      .only(TimePatterns.Limits)(e => !Shim.isTime(e.left.dataType) && string(e.right).exists(TimePatterns.formats))

  private def parsing[E <: ToTimestamp: ClassTag](name: String, more: E => Seq[Expression]) =
    spark[E](name)
      .arguments(e => Seq(e.left, Text(string(e.right).get)) ++ more(e))
      .ansiIf(_.failOnError)
      .undecided(_ => Option.when(TimePatterns.triesLegacyParser)("NULL"))
      .only(TimePatterns.Limits)(e => e.left.dataType == StringType && string(e.right).exists(TimePatterns.parses))

  /** Spark does not evaluate the pattern for these. */
  private def unixTime[E <: UnixTime: ClassTag] =
    spark[E]("unix_timestamp")
      .arguments(e => Seq(e.left, zone(e)))
      .failsIf(e => !isTimestamp(e.left))
      .only("of a date or a timestamp")(e => isOfDate(e) || isTimestamp(e.left))

  /** A date can overflow, and the replay of that has no pattern unless it is constant. */
  private def isOfDate(e: ToTimestamp): Boolean = e.left.dataType == DateType && e.right.foldable

  /** Intervals overflow in every mode. */
  private def exact[E <: Expression: ClassTag](name: String) =
    spark[E](name).ansiIf(_ => true).only("ANSI intervals")(isAnsiInterval)

  private def scaling[E <: BinaryExpression: ClassTag](name: String) =
    spark[E](name).only("not by a decimal of over 19 digits")(e =>
      !PartialFunction.cond(e.right.dataType) { case decimal: DecimalType => decimal.precision > 19 }
    )

  def part[E <: Expression](entry: CallEntry[E], unit: Long, cycle: Long): CallEntry[E] =
    entry.plus(like).plus(_ => Literal(unit)).plus(_ => Literal(cycle)).total

  /** Each writes its child twice, so few may nest. */
  private def isTriedNatively(e: Expression): Boolean =
    (e.dataType.isInstanceOf[DatetimeType] || isAnsiInterval(e)) && e.deterministic &&
      e.collect { case inner: TryEval => inner }.size < 3 &&
      !e.exists(part => Evaluation.canFailItself(part) && !accepts(Functions.lower(part) != null))

  private def like(e: Expression): Expression = Literal(null, e.dataType)

  private def isAnsiInterval(e: Expression): Boolean = e.dataType.isInstanceOf[AnsiIntervalType]

  private def isTimestamp(e: Expression): Boolean = e.dataType == TimestampType || e.dataType == TimestampNTZType

  def upper(text: String): String = text.toUpperCase(Locale.ROOT)

  def string(e: Expression): Option[String] =
    PartialFunction.condOpt(e) { case Literal(text: UTF8String, StringType) => text.toString }

  /** The months, days and microseconds of a constant interval of the older kind, and none of another. */
  private def parts(e: Expression): Seq[Expression] = e match {
    case Literal(all: CalendarInterval, _) => Seq(Literal(all.months), Literal(all.days), Literal(all.microseconds))
    case _                                 => Nil
  }

  private def level(e: TruncInstant): Int =
    string(e.format).fold(-1)(format => DateTimeUtils.parseTruncLevel(UTF8String.fromString(format)))

  private def addedPeriod(e: TimestampAdd): String = if (upper(e.unit) == "DAYOFYEAR") "DAY" else upper(e.unit)

  private def weekday(e: NextDay): Option[Int] =
    string(e.dayOfWeek).flatMap(day => Try(DateTimeUtils.getDayOfWeekFromString(UTF8String.fromString(day))).toOption)

  /** Generated code looks up a constant before it meets any row. */
  private def mayBeZone(name: Expression): Boolean =
    !name.foldable || Try(DateTimeUtils.getZoneId(name.eval().toString)).isSuccess
}
