package org.apache.spark.sql.farro.task

import org.apache.arrow.vector.FieldVector

import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.vectorized.{ArrowColumnVector, ColumnarBatch, ColumnVector}

/**
 * Makes native batches of what a Python worker returns, after Spark's checks of its types.
 *
 * @param rowsOnSpark counts the rows that are not valid for their types, which Spark's code reads or fails on
 */
private[farro] final class PythonResults(schema: StructType, rowsOnSpark: SQLMetric) extends Serializable {
  private val columns = Columns.of(schema.map(_.dataType))

  /** Those of scalar functions. */
  def ofColumns(results: Iterator[ColumnarBatch]): Iterator[ColumnarBatch] = results.flatMap { batch =>
    val vectors = Seq.tabulate(batch.numCols)(batch.column)
    Shim.checkPythonColumns(columns.types, vectors.map(_.dataType))
    imported(vectors, batch.numRows, hasTypes = true)
  }

  /** Those of a function from batches to batches, in sizes that native operators take. */
  def ofStructs(results: Iterator[ColumnarBatch], evalType: Int): Iterator[ColumnarBatch] = {
    val batches = results.flatMap { batch =>
      val struct = batch.column(0)
      val hasTypes = DataType.equalsIgnoreCompatibleNullability(struct.dataType, schema)
      if (!hasTypes) Shim.checkPythonStruct(evalType, schema, struct.dataType)
      imported(schema.indices.map(struct.getChild), batch.numRows, hasTypes)
    }
    new ResizedBatches(batches, columns, maxRows = 8192, maxBytes = 16L << 20)
  }

  private def imported(vectors: Seq[ColumnVector], rows: Int, hasTypes: Boolean): Iterator[ColumnarBatch] = {
    val arrow = vectors.map(_.asInstanceOf[ArrowColumnVector].getValueVector.asInstanceOf[FieldVector])
    if (rows == 0) Iterator.empty
    else
      Option.when(hasTypes)(ArrowMessages.toBatches(arrow, rows, columns)).flatten.getOrElse {
        rowsOnSpark += rows
        val batch = new ColumnarBatch(vectors.toArray, rows)
        val output = DataTypeUtils.toAttributes(schema)
        Rows.toBatches(Iterator.tabulate(rows)(batch.getRow).map(UnsafeProjection.create(output, output)), columns)
      }
  }
}
