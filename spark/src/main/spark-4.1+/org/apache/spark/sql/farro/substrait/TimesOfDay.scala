package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.util.DateTimeConstants._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.DatetimeFunctions.{ofUtils, part, string, upper, Periods}
import org.apache.spark.sql.farro.substrait.Entry.invoked
import org.apache.spark.sql.types._

/** The functions and casts of the type `TIME`. */
private[farro] object TimesOfDay {
  private val NanosPerPeriod =
    Periods.zip(Seq(1L, MICROS_PER_MILLIS, MICROS_PER_SECOND, MICROS_PER_MINUTE, MICROS_PER_HOUR).map(_ * 1000)).toMap

  val entries: Seq[Entry[_]] = Seq(
    ofUtils("makeTime", "make_time"),
    part(ofUtils("getHoursOfTime", "interval_part"), NanosPerPeriod("HOUR"), 24),
    part(ofUtils("getMinutesOfTime", "interval_part"), NanosPerPeriod("MINUTE"), 60),
    part(ofUtils("getSecondsOfTime", "interval_part"), NANOS_PER_SECOND, 60),
    ofUtils("getSecondsOfTimeWithFraction", "interval_part").arguments(secondsWithFraction).total,
    ofUtils("timeAddInterval", "time_add"),
    // Its operands are the end and then the start.
    ofUtils("subtractTimes", "time_diff").plus(_ => Literal(-NANOS_PER_MICROS)).total,
    byTimeUnit("timeDiff", "time_diff"),
    byTimeUnit("timeTrunc", "truncate_to_unit"),
    invoked(classOf[ToTimeParser], "parse", "to_time")
      .arguments(e => e.arguments ++ timePattern(e.targetObject).map(Text))
      .option("fraction")(_ => fraction)
      .only(TimePatterns.Limits)(e => e.arguments.size == 1 && timePattern(e.targetObject).forall(TimePatterns.isTime))
  )

  def lower(cast: Cast): Option[Expression] = {
    val Cast(value, to, _, mode) = cast
    def call(name: String, more: Expression*) = Call(Function.spark(name), value +: more, to).failingAs(cast).in(mode)
    def seconds = call("to_units", Literal(null, to), Literal(NANOS_PER_SECOND))
    PartialFunction.condOpt((value.dataType, to)) {
      case (_: TimeType, StringType)         => Call(Function.spark("print_time"), Seq(value), to).failingAs(cast)
      case (StringType, TimeType(precision)) =>
        val parsed = call("parse_time")
        val time = parsed.copy(options = parsed.options :+ ("fraction" -> fraction))
        if (Shim.readsNanos) toPrecision(time, precision) else time
      case (_: TimeType, TimeType(precision)) => toPrecision(value, precision)
      case (_: TimeType, _: IntegralType)     => seconds.copy(options = seconds.options :+ ("rounding" -> "FLOOR"))
      case (_: TimeType, _: DecimalType)      => seconds
    }
  }

  private def fraction: String = if (Shim.readsNanos) "NANOSECONDS" else "MICROSECONDS"

  /** The time, the result's type, the nanoseconds in its last place, and how many of those make a minute. */
  private def secondsWithFraction(e: StaticInvoke): Seq[Expression] = {
    val unit = math.pow(10, 9 - e.dataType.asInstanceOf[DecimalType].scale).toLong
    val time = toPrecision(e.arguments.head, e.arguments(1).eval().asInstanceOf[Int])
    Seq(time, Literal(null, e.dataType), Literal(unit), Literal(60 * NANOS_PER_SECOND / unit))
  }

  /** A time of day with only so many places of its second. */
  private def toPrecision(time: Expression, places: Int): Expression =
    Call(Function.spark("truncate_to_unit"), Seq(time, Literal(math.pow(10, 9 - places).toLong)), TimeType(places))

  private def byTimeUnit(method: String, name: String) = {
    def nanos(unit: Expression) = string(unit).map(upper).flatMap(NanosPerPeriod.get)
    ofUtils(method, name)
      .arguments(e => e.arguments.tail :+ Literal(nanos(e.arguments.head).get))
      .total
      .only("with a constant, valid unit")(e => nanos(e.arguments.head).isDefined)
  }

  private def timePattern(parser: Expression): Option[String] = parser.eval().asInstanceOf[ToTimeParser].fmt
}
