package org.apache.spark.sql.farro

import org.apache.spark.{SparkConf, SparkEnv}
import org.apache.spark.internal.config.SHUFFLE_MANAGER
import org.apache.spark.resource.ResourceProfile
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, NullIntolerant}
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode
import org.apache.spark.sql.catalyst.trees.{Origin, SQLQueryContext}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.exchange.BroadcastExchangeLike
import org.apache.spark.sql.execution.python.{MapInBatchExec, MapInPandasExec, PythonMapInArrowExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType
import org.apache.spark.storage.BlockManager

/** What Spark 3.5 has otherwise than other versions. `Since40` documents each member. */
private[spark] object Shim extends Before41 with Before42 with Before43 {
  type Session = SparkSession
  type ErrorContext = SQLQueryContext

  def isVariant(kind: DataType): Boolean = false

  def isCollation(e: Expression): Boolean = false

  def isNullIntolerant(e: Expression): Boolean = e.isInstanceOf[NullIntolerant]

  def placeOf(origin: Origin): Origin = origin.copy()

  def withoutVariables(e: Expression): Expression = e

  def prefersLeast(mode: Mode): Option[Boolean] = None

  def usesIcu(conf: SQLConf): Boolean = false

  def wrapsSeconds: Boolean = true

  def trimsBeforeTime: Boolean = true

  def readsJsonPath(path: String): Boolean = !path.contains('?')

  def hasFlatHashSets: Boolean = true

  def readsDefaultWithoutRow: Boolean = true

  def outOfRangeCondition: String = "NUMERIC_VALUE_OUT_OF_RANGE"

  def leastOverhead(conf: SparkConf): Long = ResourceProfile.MEMORY_OVERHEAD_MIN_MIB

  def isPlainMap(node: MapInBatchExec): Boolean = PartialFunction.cond(node) {
    case MapInPandasExec(_, _, _, false) | PythonMapInArrowExec(_, _, _, false) => true
  }

  override protected def pythonFunctions: String = "pandas_udf"

  def feedsPythonFromThread: Boolean = true

  def importsArrowVectors: Boolean = !(sys.props("os.name") == "Linux" && sys.props("os.arch") == "aarch64")

  def cancel(exchange: BroadcastExchangeLike, reason: String): Unit = {
    exchange.session.sparkContext.cancelJobsWithTag(exchange.jobTag)
    exchange.relationFuture.cancel(true)
  }

  /** No join of Spark 3.5 can raise it. */
  def multipleRowsError: Throwable = QueryExecutionErrors.multipleRowSubqueryError(null)

  def negativeFrequencyError(frequency: Expression, value: Long): Throwable =
    QueryExecutionErrors.negativeValueUnexpectedError(frequency)

  def fileError(path: String, cause: Throwable): Throwable = QueryExecutionErrors.cannotReadFilesError(cause, path)

  /**
   * Spark 3.5 has made its manager before any plugin starts, and an executor does so before it has fetched any jar. So
   * the setting stays unset, and each process puts `manager` in the place of Spark's, which has had no shuffle yet.
   */
  def useShuffleManager(conf: SparkConf, manager: Class[_]): Unit =
    if (!conf.contains(SHUFFLE_MANAGER) && !manager.isInstance(SparkEnv.get.shuffleManager)) {
      val made = manager.getConstructor(classOf[SparkConf]).newInstance(conf)
      Internals.field(classOf[SparkEnv], "shuffleManager").set(SparkEnv.get, made)
      Internals.field(classOf[BlockManager], "shuffleManager").set(SparkEnv.get.blockManager, made)
    }

  /** Whether Parquet's reader converts a narrower type that is stored otherwise. */
  def widensParquetTypes: Boolean = false
}
