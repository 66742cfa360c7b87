package org.apache.spark.sql.farro

/** Writes Spark's physical operators as Substrait, or says why they stay on Spark. */
package object substrait {
  private[farro] def unsupported(reason: String): Nothing = throw new Unsupported(reason)

  private[farro] def refuse(condition: Boolean, reason: => String): Unit = if (condition) unsupported(reason)

  /** Whether `test` holds, and refuses nothing. */
  private[farro] def accepts(test: => Boolean): Boolean =
    try test
    catch { case _: Unsupported => false }
}
