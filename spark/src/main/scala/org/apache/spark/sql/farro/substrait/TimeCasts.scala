package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** Spark's casts from and to dates, times and intervals. */
private[farro] object TimeCasts {
  def lower(cast: Cast): Option[Expression] = {
    val Cast(value, to, zone, mode) = cast
    def native(name: String, more: Expression*) =
      Call(Function.spark(name), Seq(value, Literal(null, to)) ++ more, to).in(mode).failingAs(cast)
    PartialFunction.condOpt((value.dataType, to)) {
      case (DateType, StringType) if SQLConf.get.legacyTimeParserPolicy != LegacyBehaviorPolicy.LEGACY =>
        native("cast:any_any")
      case (StringType, DateType) => native("cast:any_any")
      case (from @ (DateType | TimestampType | TimestampNTZType), DateType | TimestampType | TimestampNTZType) =>
        native("convert_time", offset(zone, from, to))
    }
  }

  /**
   * The seconds by which a zone is ahead of UTC, if one of the types has instants. Only a fixed offset needs no database
   * of rules, which would have to be the very one that this JVM has.
   */
  def offset(zone: Option[String], types: DataType*): Literal =
    if (!types.contains(TimestampType)) Literal(0)
    else {
      val rules = DateTimeUtils.getZoneId(zone.get).getRules
      if (!rules.isFixedOffset) unsupported(s"the time zone ${zone.get}, whose offset changes")
      Literal(rules.getOffset(java.time.Instant.EPOCH).getTotalSeconds)
    }
}
