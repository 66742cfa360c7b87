package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.SampleExec
import org.apache.spark.sql.internal.SQLConf

/** What changed in Spark 4.2. The strings are values of the library's options. */
private[spark] trait Since42 {

  /** That of its ICU. */
  val unicode: String = "VERSION_17"

  /** That of `asinh` and `acosh`. */
  val hyperbolicFormula: String = "FDLIBM"

  /** Whether `date_trunc` to a second or less can overflow, and does not wrap. */
  val checksTruncation: Boolean = true

  /** Whether `collect_set` and `mode` know one zero and one NaN. A set then holds a float as its bits. */
  val normalizesCollectedFloats: Boolean = true

  /** Whether farro's shuffles report the checksums of their rows, which these versions want by default. */
  val writesRowChecksums: Boolean = true

  def seed(sample: SampleExec): Long = sample.resolvedSeed

  /** Whether a moving frame's aggregate may be merged from those of its parts. */
  def usesSegmentTrees(conf: SQLConf): Boolean = conf.getConf(SQLConf.WINDOW_SEGMENT_TREE_ENABLED)
}
