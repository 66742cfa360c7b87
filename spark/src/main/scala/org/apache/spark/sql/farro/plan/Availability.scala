package org.apache.spark.sql.farro.plan

import org.apache.spark.internal.Logging

/** Why this application cannot use farro at all, if it cannot. */
private[farro] object Availability extends Logging {
  @volatile private var reason: Option[String] = Some("spark.plugins does not name farro.spark.FarroPlugin")

  def fallbackReason: Option[String] = reason

  def reset(fallbackReason: Option[String]): Unit = synchronized {
    reason = None
    fallbackReason.foreach(disable)
  }

  def disable(why: String): Unit = synchronized {
    if (reason.isEmpty) {
      reason = Some(why)
      logWarning(s"farro is off, and queries run on Spark alone: $why")
    }
  }
}
