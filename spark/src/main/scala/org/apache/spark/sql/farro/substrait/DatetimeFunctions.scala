package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.substrait.Entry.spark

/** Functions of dates, times and intervals. */
private[farro] object DatetimeFunctions {
  val entries: Seq[Entry[_]] = Seq(
    spark[Year]("year"),
    spark[Quarter]("quarter"),
    spark[Month]("month"),
    spark[DayOfMonth]("day"),
    spark[DayOfYear]("day_of_year"),
    spark[DayOfWeek]("day_of_week"),
    spark[WeekOfYear]("week_of_year"),
    ofTime[Hour]("hour"),
    ofTime[Minute]("minute"),
    ofTime[Second]("second"),
    spark[DateAdd]("date_add"),
    spark[DateSub]("date_sub"),
    spark[DateDiff]("date_diff"),
    spark[AddMonths]("add_months"),
    spark[DateAddYMInterval]("add_months")
  )

  /** [[TimeCasts.offset]] refuses the other zones, by name. */
  private def ofTime[E <: GetTimeField: ClassTag](name: String): Entry[E] =
    spark[E](name)
      .plus(e => TimeCasts.offset(e.timeZoneId, e.child.dataType))
      .only("in a zone with a fixed offset")(_ => true)
}
