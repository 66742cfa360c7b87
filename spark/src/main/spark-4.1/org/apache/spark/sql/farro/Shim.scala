package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.SampleExec

/** What Spark 4.1 has otherwise than other versions. */
private[spark] object Shim extends Since40 with Since41 with Before43 {
  def seed(sample: SampleExec): Long = sample.seed
}
