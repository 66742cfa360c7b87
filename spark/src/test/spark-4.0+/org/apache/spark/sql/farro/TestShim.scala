package org.apache.spark.sql.farro

import org.apache.spark.{SparkThrowable, TaskContext}
import org.apache.spark.sql.Column
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.classic.ExpressionUtils
import org.apache.spark.sql.execution.arrow.ArrowConverters
import org.apache.spark.sql.types.StructType

/** What the tests need that Spark 3.5 has under other names. */
object TestShim {
  def column(expression: Expression): Column = ExpressionUtils.column(expression)

  def condition(error: SparkThrowable): String = error.getCondition

  def fromArrow(message: Array[Byte], schema: StructType): Iterator[InternalRow] =
    ArrowConverters.fromBatchIterator(Iterator(message), schema, "UTC", true, false, TaskContext.get())
}
