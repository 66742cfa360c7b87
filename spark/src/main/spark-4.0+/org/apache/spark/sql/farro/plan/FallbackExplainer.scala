package org.apache.spark.sql.farro.plan

import scala.PartialFunction.cond

import org.apache.spark.sql.ExtendedExplainGenerator
import org.apache.spark.sql.execution.{SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec

/** Lists the reasons under the plan in `EXPLAIN`. */
private[farro] final class FallbackExplainer extends ExtendedExplainGenerator {
  override def title: String = "farro"

  override def generateExtendedInfo(plan: SparkPlan): String = FarroRule.fallbackReason(plan) match {
    case Some(reason) => s"The query runs on Spark: $reason"
    case None         =>
      val isPartial = cond(plan) { case adaptive: AdaptiveSparkPlanExec => !adaptive.isFinalPlan && isRunning(plan) }
      val reasons = if (isPartial) Fallbacks.ofStartedStages(plan) else Fallbacks.all(plan)
      if (reasons.isEmpty) s"No operator falls back to Spark${if (isPartial) " so far" else ""}."
      else ("These run on Spark:" +: reasons).mkString("\n  ")
  }

  /** Spark explains a query for its UI each time that a stage ends. To plan all the others each time would slow it. */
  private def isRunning(plan: SparkPlan): Boolean =
    Option(plan.session)
      .flatMap(spark => Option(spark.sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY)))
      .flatMap(id => Option(SQLExecution.getQueryExecution(id.toLong)))
      .exists(_.executedPlan eq plan)
}
