package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions.{Cast, Expression}

/** The type `TIME` came with Spark 4.1. */
private[farro] object TimesOfDay {
  val entries: Seq[Entry[_]] = Nil

  def lower(cast: Cast): Option[Expression] = None
}
