package org.apache.spark.sql.execution.python.farro

import java.io.File

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.sql.execution.python.HybridRowQueue
import org.apache.spark.util.Utils

/** Makes Spark's queue of rows that spills, which Spark 3.5 keeps private to the package around this one. */
private[sql] object RowQueues {
  def create(task: TaskContext, width: Int): HybridRowQueue =
    HybridRowQueue(task.taskMemoryManager(), new File(Utils.getLocalDir(SparkEnv.get.conf)), width)
}
