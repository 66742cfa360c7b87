package org.apache.spark.sql.farro

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.shuffle.ShuffleManager

/** What changed in Spark 4.3, as it was before. */
private[spark] trait Before43 {
  def cpus(task: TaskContext): Double = task.cpus().toDouble

  def shuffleManager: ShuffleManager = SparkEnv.get.shuffleManager
}
