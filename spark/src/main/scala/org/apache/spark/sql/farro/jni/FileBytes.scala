package org.apache.spark.sql.farro.jni

/** The bytes of a scan's remote files, by their positions. */
private[farro] trait FileBytes {

  /** Null if that fails. */
  def read(file: Int, offset: Long, length: Int): Array[Byte]
}
