package org.apache.spark.sql.farro.plan

import org.apache.spark.api.python.PythonRDD
import org.apache.spark.rdd.{PipedRDD, RDD}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, TableCacheQueryStageExec}
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.python.PythonSQLMetrics
import org.apache.spark.sql.farro.Shim

/** Finds the processes, such as a script, to which a task sends rows from a second thread. */
private[farro] object Feeders {

  /** Whether the task that computes `rows`, which are those of `node`, has one. */
  def exist(node: SparkPlan, rows: RDD[_]): Boolean = inPlan(node) || rows.getNarrowAncestors.exists {
    case _: PipedRDD[_] => true
    case other          => Shim.feedsPythonFromThread && other.isInstanceOf[PythonRDD]
  }

  private def inPlan(node: SparkPlan): Boolean = node match {
    case _: Exchange                                                        => false
    case _: BaseScriptTransformationExec | _: MapPartitionsInRWithArrowExec => true
    case _: PythonSQLMetrics if Shim.feedsPythonFromThread                  => true
    case stage: TableCacheQueryStageExec                                    => inPlan(stage.plan)
    case scan: InMemoryTableScanExec                                        => inPlan(scan.relation.cachedPlan)
    case adaptive: AdaptiveSparkPlanExec                                    => inPlan(adaptive.executedPlan)
    case _                                                                  => node.children.exists(inPlan)
  }
}
