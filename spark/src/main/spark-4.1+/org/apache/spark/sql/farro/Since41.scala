package org.apache.spark.sql.farro

import scala.reflect.ClassTag

import org.apache.spark.SparkContext
import org.apache.spark.api.python.PythonEvalType
import org.apache.spark.rdd.{RDD, SQLPartitioningAwareUnionRDD}
import org.apache.spark.sql.catalyst.expressions
import org.apache.spark.sql.catalyst.expressions.EvalMode
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum
import org.apache.spark.sql.catalyst.plans.physical.{Partitioning, UnknownPartitioning}
import org.apache.spark.sql.errors.QueryExecutionErrors.arrowDataTypeMismatchError
import org.apache.spark.sql.execution.python.RowInputArrowPythonRunner
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, GeographyType, GeometryType, TimeType}

/** What changed in Spark 4.1. */
private[spark] trait Since41 {
  type ArrowRunner = RowInputArrowPythonRunner
  type TimestampAddInterval = expressions.TimestampAddInterval
  val TimestampAddInterval: expressions.TimestampAddInterval.type = expressions.TimestampAddInterval

  def evalMode(sum: Sum): EvalMode.Value = sum.evalContext.evalMode

  /** Whether it is a time of day. */
  def isTime(kind: DataType): Boolean = kind.isInstanceOf[TimeType]

  def isSpatial(kind: DataType): Boolean = kind.isInstanceOf[GeometryType] || kind.isInstanceOf[GeographyType]

  def wantsRowChecksums(conf: SQLConf): Boolean =
    conf.shuffleOrderIndependentChecksumEnabled || conf.shuffleChecksumMismatchFullRetryEnabled

  /** Whether a split by an empty pattern drops what is past its limit. */
  def truncatesEmptySplit(conf: SQLConf): Boolean = conf.getConf(SQLConf.LEGACY_TRUNCATE_FOR_EMPTY_REGEX_SPLIT)

  /** Whether a timestamp becomes a decimal by way of a double. */
  def hasDoubleSeconds: Boolean = false

  /** The format that Spark writes. */
  def bloomFilterVersion: String = "V2"

  def maxBroadcastBytes(conf: SQLConf): Long = conf.maxBroadcastTableSizeInBytes

  /** A union whose partitions are as it has `promised`. */
  def union[T: ClassTag](context: SparkContext, inputs: Seq[RDD[T]], promised: Partitioning): RDD[T] = promised match {
    case _: UnknownPartitioning => context.union(inputs)
    case _ => new SQLPartitioningAwareUnionRDD(context, inputs.filter(_.partitions.nonEmpty), promised.numPartitions)
  }

  /** Throws Spark's error if scalar Python functions have returned other types than they declare. */
  def checkPythonColumns(expected: Seq[DataType], found: Seq[DataType]): Unit =
    if (!DataType.equalsIgnoreCompatibleCollation(expected, found))
      throw arrowDataTypeMismatchError("pandas_udf()", expected, found)

  /** Throws Spark's error, if it has one, for a function of batches that has returned the wrong type. */
  def checkPythonStruct(evalType: Int, expected: DataType, found: DataType): Unit =
    if (SQLConf.get.pysparkArrowValidateSchema)
      throw arrowDataTypeMismatchError(PythonEvalType.toString(evalType), Seq(expected), Seq(found))

  /** Has the executors' containers sized by the settings as the plugin has left them. Spark does so by itself. */
  def applyMemorySettings(context: SparkContext): Unit = ()

  /** Whether Parquet's reader tells a null struct from one that lacks all of the requested fields. */
  def keepsEmptyStructs: Boolean = true
}
