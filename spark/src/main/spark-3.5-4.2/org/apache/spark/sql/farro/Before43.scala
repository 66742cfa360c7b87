package org.apache.spark.sql.farro

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.shuffle.ShuffleManager
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf

/** What changed in Spark 4.3, as it was before. */
private[spark] trait Before43 {
  val interpolation: String = "LINEAR"
  val maskUnits: String = "UTF_16"
  val countOverflow: String = "ERROR"
  val skipsEmptyMoments: Boolean = false
  val readsNanos: Boolean = false
  val truncatesAtOffset: Boolean = false
  val wrapsMicrosOfMinute: Boolean = false
  val translatesToNul: Boolean = false
  val decodesUnsearched: Boolean = false

  def checksWhole(rounded: Expression): Boolean = false

  def splitsJoinConditions(conf: SQLConf): Boolean = false

  def isPipelined(shuffle: ShuffleExchangeExec): Boolean = false

  def cpus(task: TaskContext): Double = task.cpus().toDouble

  def shuffleManager: ShuffleManager = SparkEnv.get.shuffleManager
}
