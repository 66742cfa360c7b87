package org.apache.spark.sql.farro

/** Writes Spark's physical operators as Substrait, or says why they stay on Spark. */
package object substrait extends Backports {
  private[farro] def unsupported(reason: String): Nothing = throw new Unsupported(reason)

  private[farro] def refuse(condition: Boolean, reason: => String): Unit = if (condition) unsupported(reason)

  /** Refuses for all of the reasons, if there are any. */
  private[farro] def refuseFor(reasons: Seq[String]): Unit = refuse(reasons.nonEmpty, reasons.distinct.mkString("; "))

  /** The reasons whose conditions hold. */
  private[farro] def holding(reasons: (Boolean, String)*): Seq[String] = reasons.collect { case (true, why) => why }

  /** The reason for which `check` refuses, if it does. */
  private[farro] def refusal(check: => Any): Option[String] =
    try { check; None }
    catch { case refused: Unsupported => Some(refused.reason) }

  /** Whether `test` holds, and refuses nothing. */
  private[farro] def accepts(test: => Boolean): Boolean =
    try test
    catch { case _: Unsupported => false }
}
