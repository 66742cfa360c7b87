package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.python.BaseArrowPythonRunner

/** What Spark 4.0 has otherwise than other versions. */
private[spark] object Shim extends Since40 with Before41 with Before42 with Before43 {
  type ArrowRunner = BaseArrowPythonRunner

  override protected def pythonFunctions: String = "arrow-enabled Python UDTF"
}
