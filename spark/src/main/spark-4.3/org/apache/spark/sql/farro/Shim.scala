package org.apache.spark.sql.farro

import scala.reflect.ClassTag

import org.apache.spark.{SparkContext, SparkEnv, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.ShuffleManager
import org.apache.spark.sql.catalyst.expressions.{Ceil, Expression, Floor}
import org.apache.spark.sql.catalyst.plans.physical.{KeyedPartitioning, Partitioning}
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.internal.SQLConf

/** What Spark 4.3 has otherwise than other versions. The strings are values of the library's options. */
private[spark] object Shim extends Since40 with Since41 with Since42 {

  /** How `percentile` rounds a point between two values. */
  val interpolation: String = "LINEAR_FROM_LOWER"

  /** Whether a mean stays as it is when it is merged with that of no values. */
  val skipsEmptyMoments: Boolean = true

  /** What `mask` takes as one character. */
  val maskUnits: String = "CODE_POINTS"

  /** What `substring_index` and `split_part` make of a count of -2^31. */
  val countOverflow: String = "SATURATE"

  /** Whether a string's time of day is read to the nanosecond, and a cast then cuts it to its type's precision. */
  val readsNanos: Boolean = true

  /** Whether a week or a longer period starts, of two midnights, at that with the timestamp's own offset. */
  val truncatesAtOffset: Boolean = true

  /** Whether `make_timestamp` keeps only 32 bits of the microseconds in its seconds. */
  val wrapsMicrosOfMinute: Boolean = true

  /** Whether `translate` can put in U+0000, and does not take it to drop a character. */
  val translatesToNul: Boolean = true

  /** Whether `regexp_replace` decodes a string even if it starts past its end. */
  val decodesUnsearched: Boolean = true

  /** Whether a ceiling or a floor fails where it does not fit a `BIGINT`. */
  def checksWhole(rounded: Expression): Boolean = PartialFunction.cond(rounded) { case Ceil(_, true) | Floor(_, true) =>
    true
  }

  /** Whether a join that keeps its streamed rows tests the terms on those alone before it looks for partners. */
  def splitsJoinConditions(conf: SQLConf): Boolean = conf.splitStreamedSideJoinCondition

  /** Whether it is read while it is written. */
  def isPipelined(shuffle: ShuffleExchangeExec): Boolean = shuffle.pipelined

  override def union[T: ClassTag](context: SparkContext, inputs: Seq[RDD[T]], promised: Partitioning): RDD[T] =
    if (promised.isInstanceOf[KeyedPartitioning]) context.union(inputs) else super.union(context, inputs, promised)

  /** The cores that a task takes, which may be a part of one. */
  def cpus(task: TaskContext): Double = task.cpuAmount().toDouble

  /** The manager of the shuffles that are written whole before they are read. */
  def shuffleManager: ShuffleManager = SparkEnv.get.blockingShuffleManager
}
