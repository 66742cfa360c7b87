package org.apache.spark.sql.farro.substrait

/** Functions of arrays, maps and structs. */
private[farro] object CollectionFunctions {
  val entries: Seq[Entry[_]] = Nil
}
