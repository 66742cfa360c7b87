package org.apache.spark.sql.farro.jni

import java.nio.ByteBuffer
import java.time.{DateTimeException, Instant, ZoneId, ZoneOffset}
import java.time.zone.ZoneOffsetTransitionRule

import org.apache.spark.sql.catalyst.util.DateTimeUtils

/** This JVM's time zones, in the form that the library's `Zone::from_bytes` reads. The library has no database. */
private[farro] object TimeZones {

  /** The library calls it. Null if Spark knows no such zone. */
  def find(name: String): Array[Byte] =
    try encoded(DateTimeUtils.getZoneId(name))
    catch { case _: DateTimeException => null }

  def encoded(zone: ZoneId): Array[Byte] = {
    val rules = zone.getRules
    val (listed, yearly) = (rules.getTransitions, rules.getTransitionRules)
    val out = ByteBuffer.allocate(8 + 12 * listed.size + 20 * yearly.size)
    out.putInt(rules.getOffset(Instant.MIN).getTotalSeconds).putInt(listed.size)
    listed.forEach(change => out.putLong(change.toEpochSecond).putInt(change.getOffsetAfter.getTotalSeconds))
    yearly.forEach { rule =>
      out.putInt(rule.getMonth.getValue).putInt(rule.getDayOfMonthIndicator)
      out.putInt(Option(rule.getDayOfWeek).fold(0)(_.getValue))
      out.putInt(secondInUtc(rule)).putInt(rule.getOffsetAfter.getTotalSeconds)
    }
    out.array
  }

  private def secondInUtc(rule: ZoneOffsetTransitionRule): Int = {
    val clock = rule.getTimeDefinition match {
      case ZoneOffsetTransitionRule.TimeDefinition.UTC      => ZoneOffset.UTC
      case ZoneOffsetTransitionRule.TimeDefinition.STANDARD => rule.getStandardOffset
      case ZoneOffsetTransitionRule.TimeDefinition.WALL     => rule.getOffsetBefore
    }
    (if (rule.isMidnightEndOfDay) 86400 else rule.getLocalTime.toSecondOfDay) - clock.getTotalSeconds
  }
}
