package org.apache.spark.sql.farro

import org.apache.spark.{QueryContext, SparkConf}
import org.apache.spark.internal.config.{EXECUTOR_MIN_MEMORY_OVERHEAD, SHUFFLE_MANAGER}
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal, ResolvedCollation, VariableReference}
import org.apache.spark.sql.catalyst.expressions.aggregate.Mode
import org.apache.spark.sql.catalyst.trees.Origin
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.execution.exchange.BroadcastExchangeLike
import org.apache.spark.sql.execution.python.{MapInArrowExec, MapInBatchExec, MapInPandasExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, VariantType}

/** What changed in Spark 4.0. */
private[spark] trait Since40 {
  type Session = SparkSession
  type ErrorContext = QueryContext

  def isVariant(kind: DataType): Boolean = kind == VariantType

  /** Whether it is the name in a `COLLATE`, which is never evaluated. */
  def isCollation(e: Expression): Boolean = e.isInstanceOf[ResolvedCollation]

  def isNullIntolerant(e: Expression): Boolean = e.nullIntolerant

  /** The parts of it that can be serialized. */
  def placeOf(origin: Origin): Origin = {
    import origin._
    Origin(line, startPosition, startIndex, stopIndex, sqlText, objectType, objectName, stackTrace, pysparkErrorContext)
  }

  /** The expression with the values of its session variables, whose references cannot be sent to a task. */
  def withoutVariables(e: Expression): Expression =
    e.transformUp { case variable: VariableReference => Literal(variable.eval(), variable.dataType) }

  /** Whether the least of the most frequent values wins or the greatest, if the query says. */
  def prefersLeast(mode: Mode): Option[Boolean] = mode.reverseOpt

  /** Whether ICU maps letter case, and not Java. */
  def usesIcu(conf: SQLConf): Boolean = conf.getConf(SQLConf.ICU_CASE_MAPPINGS_ENABLED)

  /** Whether the legacy cast of a timestamp to a narrow integer wraps, and is not null. */
  def wrapsSeconds: Boolean = false

  /** Whether the cast to a timestamp lets white space stand before the `T` of a time without a date. */
  def trimsBeforeTime: Boolean = false

  /** False if Spark may reject a path of `get_json_object` that the library takes. */
  def readsJsonPath(path: String): Boolean = true

  /** Whether Scala's mutable `HashSet` has open addressing, as it has until 2.13. */
  def hasFlatHashSets: Boolean = false

  /** Whether `lead` and `lag` that ignore nulls evaluate their default on no row where a partition is too short. */
  def readsDefaultWithoutRow: Boolean = false

  /** That of the error for a decimal that does not fit its type. */
  def outOfRangeCondition: String = "NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION"

  /** In MiB. */
  def leastOverhead(conf: SparkConf): Long = conf.get(EXECUTOR_MIN_MEMORY_OVERHEAD)

  /** Whether it has neither barrier mode nor a resource profile. */
  def isPlainMap(node: MapInBatchExec): Boolean = PartialFunction.cond(node) {
    case MapInPandasExec(_, _, _, false, None) | MapInArrowExec(_, _, _, false, None) => true
  }

  /** Whether a second thread sends a task's rows to its Python worker. */
  def feedsPythonFromThread: Boolean = false

  /** Whether this Spark's Arrow has a library for the C data interface on this platform. */
  def importsArrowVectors: Boolean = true

  def cancel(exchange: BroadcastExchangeLike, reason: String): Unit = exchange.cancelBroadcastJob(Some(reason))

  def multipleRowsError: Throwable = QueryExecutionErrors.scalarSubqueryReturnsMultipleRows()

  def negativeFrequencyError(frequency: Expression, value: Long): Throwable =
    QueryExecutionErrors.negativeValueUnexpectedError(frequency, value)

  /** What Spark's scan makes of an error in reading a file. */
  def fileError(path: String, cause: Throwable): Throwable = FileDataSourceV2.attachFilePath(path, cause)

  /** Has the driver or the executor shuffle by `manager`, unless the user has chosen one. */
  def useShuffleManager(conf: SparkConf, manager: Class[_]): Unit = conf.setIfMissing(SHUFFLE_MANAGER, manager.getName)

  /** Whether Parquet's reader converts a narrower type that is stored otherwise. */
  def widensParquetTypes: Boolean = true
}
