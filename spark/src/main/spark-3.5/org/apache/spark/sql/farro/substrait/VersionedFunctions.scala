package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions.{Expression, Generator}

/** The functions that have another form from Spark 4.0 on. */
private[farro] object VersionedFunctions {
  val entries: Seq[Entry[_]] = Nil

  def aggregates: Seq[Buffer.Entry] = Nil

  def rows(generator: Generator): Option[Expression] = None
}
