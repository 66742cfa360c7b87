package org.apache.spark.sql.farro

import org.apache.spark.SPARK_VERSION

/** The version of Spark that the tests run on, for the cases that only some versions have. */
object SparkVersion {
  private val minor = SPARK_VERSION.take(3)

  def is(version: String): Boolean = minor == version

  def isAtLeast(version: String): Boolean = minor >= version

  /** The cases from that version on, and none before it. */
  def since[T](version: String)(cases: T*): Seq[T] = if (isAtLeast(version)) cases else Nil
}
