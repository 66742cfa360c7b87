package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.python.BaseArrowPythonRunner
import org.apache.spark.sql.types.DataType

/** What Spark 4.0 has otherwise than other versions. */
private[spark] object Shim extends Since40 with Before41 with Before42 with Before43 {
  type ArrowRunner = BaseArrowPythonRunner

  def checkPythonColumns(expected: Seq[DataType], found: Seq[DataType]): Unit = assert(
    DataType.equalsIgnoreCompatibleCollation(expected, found),
    s"Invalid schema from arrow-enabled Python UDTF: expected ${expected.mkString(", ")}, got ${found.mkString(", ")}"
  )
}
