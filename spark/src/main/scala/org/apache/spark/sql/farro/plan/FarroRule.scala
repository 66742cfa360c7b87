package org.apache.spark.sql.farro.plan

import org.apache.spark.SparkException
import org.apache.spark.internal.Logging
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.{ColumnarRule, SparkPlan}
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.task.Disks

/** Runs on each stage once Spark has planned it, or on the whole plan without adaptive execution. */
private[farro] object FarroRule extends ColumnarRule with Logging {
  override def postColumnarTransitions: Rule[SparkPlan] = plan =>
    if (!plan.conf.getConf(Settings.Enabled)) plan
    else if (DeltaLogs.areRead(plan)) DeltaLogs.convert(plan)(convert)
    else
      fallbackReason(plan) match {
        case Some(reason) => report(plan, Seq(reason))
        case None         =>
          try {
            val converted = convert(plan)
            report(converted, Fallbacks.own(converted))
          } catch {
            // A vendor's Spark may have other internals than the release that it is named after.
            case error: LinkageError => report(plan, Seq(s"this Spark lacks what the jar was built against: $error"))
          }
      }

  /** One of the optimizer's rules. */
  val whileOptimizing: Rule[LogicalPlan] = plan =>
    if (Availability.fallbackReason.isEmpty && plan.conf.getConf(Settings.Enabled)) ifLinked(plan)(DeltaLogs.onDriver)
    else plan

  /** Adaptive execution runs this on the whole plan, before it cuts that into stages and whenever it plans again. */
  val beforeStages: Rule[SparkPlan] = plan =>
    if (fallbackReason(plan).isEmpty && !DeltaLogs.areRead(plan)) ifLinked(plan)(RuntimeFilters.apply) else plan

  private def ifLinked[P](plan: P)(rewrite: P => P): P =
    try rewrite(plan)
    catch { case _: LinkageError => plan }

  def convert(plan: SparkPlan): SparkPlan = new Planner(plan.conf.clone())(
    Rollups(LazyEvaluation(RuntimeFilters(plan)))
  )

  /** Why none of the plan can run natively. */
  def fallbackReason(plan: SparkPlan): Option[String] = Availability.fallbackReason
    .orElse(Option.unless(plan.conf.getConf(Settings.Enabled))(s"${Settings.Enabled.key} is false"))
    .orElse(Option.when(plan.exists(_.logicalLink.exists(_.isStreaming)))("it is a streaming query"))
    .orElse(Disks.fallbackReason)

  private def report(plan: SparkPlan, reasons: Seq[String]): SparkPlan = {
    if (reasons.nonEmpty) {
      val listed = reasons.mkString("; ")
      if (plan.conf.getConf(Settings.Strict))
        throw new SparkException(s"${Settings.Strict.key} forbids running on Spark: $listed")
      logInfo(s"Running on Spark: $listed")
    }
    plan
  }
}
