package org.apache.spark.sql.farro

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.shuffle.ShuffleManager
import org.apache.spark.sql.execution.SampleExec

/** What Spark 4.3 has otherwise than other versions. */
private[spark] object Shim extends Since40 with Since41 {
  def seed(sample: SampleExec): Long = sample.resolvedSeed

  /** The cores that a task takes, which may be a part of one. */
  def cpus(task: TaskContext): Double = task.cpuAmount().toDouble

  /** The manager of the shuffles that are written whole before they are read. */
  def shuffleManager: ShuffleManager = SparkEnv.get.blockingShuffleManager
}
