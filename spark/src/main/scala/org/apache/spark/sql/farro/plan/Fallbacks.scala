package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AdaptiveSparkPlanExec, AdaptiveSparkPlanHelper}
import org.apache.spark.sql.execution.command.{DataWritingCommandExec, ExecutedCommandExec}
import org.apache.spark.sql.execution.datasources.v2.V2CommandExec

/** The reasons for which operators stay on Spark. */
private[farro] object Fallbacks extends AdaptiveSparkPlanHelper {
  private val Reason = TreeNodeTag[String]("farro fallback")

  private val InJvm = TreeNodeTag[Seq[String]]("farro calls of the JVM")

  /** Notes why a native operator runs some of its expressions as Spark's own code. */
  def tagJvm[P <: SparkPlan](node: P, reasons: Seq[String]): P = {
    if (reasons.nonEmpty) node.setTagValue(InJvm, reasons)
    node
  }

  /** Notes the reason, unless the node only moves rows that the driver has or wants. */
  def tag(node: SparkPlan, reason: String): SparkPlan = {
    if (!isDriverWork(node)) node.setTagValue(Reason, reason)
    node
  }

  /** Whether its rows are part of the plan. Two of these have no class of their own in every version of Spark. */
  def isConstant(node: SparkPlan): Boolean =
    node.isInstanceOf[LocalTableScanExec] || node.nodeName == "EmptyRelation" || node.nodeName == "Scan OneRowRelation"

  private def isDriverWork(node: SparkPlan): Boolean = node match {
    case _: ExecutedCommandExec | _: DataWritingCommandExec | _: V2CommandExec | _: CommandResultExec => true
    case _ if isConstant(node)                                                                        => true
    case _: CollectLimitExec | _: CollectTailExec | _: AdaptiveSparkPlanExec                          => true
    case ProjectExec(columns, _) => columns.exists(_.exists(_.prettyName == "toprettystring"))
    case _                       => false
  }

  private def lines(node: SparkPlan): Seq[String] = {
    val name = node match {
      case generate: GenerateExec => generate.generator.prettyName
      case _                      => node.nodeName.trim.stripPrefix("Farro")
    }
    node.getTagValue(Reason).map(reason => s"$name: $reason").toSeq ++
      node.getTagValue(InJvm).toSeq.flatten.map(reason => s"$name, natively but for a call of the JVM: $reason")
  }

  /** Those of one stage, or of a plan that has no stages. */
  def own(plan: SparkPlan): Seq[String] = plan.flatMap(lines).distinct

  def ofStartedStages(plan: SparkPlan): Seq[String] = collectWithSubqueries(plan) { case node =>
    lines(node)
  }.flatten.distinct

  /** Those of all stages and subqueries. A stage that has not started gets those of its present plan. */
  def all(plan: SparkPlan): Seq[String] = collectWithSubqueries(plan) {
    case adaptive: AdaptiveSparkPlanExec if !adaptive.isFinalPlan => own(FarroRule.convert(adaptive.executedPlan))
    case node                                                     => lines(node)
  }.flatten.distinct
}
