package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.SampleExec
import org.apache.spark.sql.internal.SQLConf

/** What changed in Spark 4.2, as it was before. */
private[spark] trait Before42 {
  val unicode: String = "VERSION_16"
  val hyperbolicFormula: String = "TEXTBOOK"
  val checksTruncation: Boolean = false
  val normalizesCollectedFloats: Boolean = false
  val writesRowChecksums: Boolean = false

  def seed(sample: SampleExec): Long = sample.seed

  def usesSegmentTrees(conf: SQLConf): Boolean = false
}
