package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.ExtendedExplainGenerator
import org.apache.spark.sql.execution.SparkPlan

/** Lists the reasons under the plan in `EXPLAIN`. */
private[farro] final class FallbackExplainer extends ExtendedExplainGenerator {
  override def title: String = "farro"

  override def generateExtendedInfo(plan: SparkPlan): String = FarroRule.fallbackReason(plan) match {
    case Some(reason) => s"The query runs on Spark: $reason"
    case None         =>
      val reasons = Fallbacks.all(plan)
      if (reasons.isEmpty) "No operator falls back to Spark."
      else ("These run on Spark:" +: reasons).mkString("\n  ")
  }
}
