package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.farro.scan.DeltaLibrary

/** The small queries by which Delta replays a table's log and picks a scan's files. They are no part of the user's. */
private object DeltaLogs extends AdaptiveSparkPlanHelper {
  def areRead(plan: SparkPlan): Boolean = find(plan)(DeltaLibrary.readsLog).isDefined

  /** Leaves one to Spark, unless it joins the log with a stage that has run natively. */
  def convert(plan: SparkPlan)(natively: SparkPlan => SparkPlan): SparkPlan =
    if (find(plan)(_.isInstanceOf[FarroExec]).isDefined) natively(plan) else plan
}
