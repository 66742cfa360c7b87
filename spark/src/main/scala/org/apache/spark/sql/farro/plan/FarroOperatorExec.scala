package org.apache.spark.sql.farro.plan

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, SortOrder}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.{BaseJoinExec, BroadcastNestedLoopJoinExec}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.scan.ParquetLeaf
import org.apache.spark.sql.farro.substrait._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.vectorized.ColumnarBatch

/** What an operator promises about the order of its rows. */
private[farro] object RowOrder extends Enumeration {

  /** Nothing, since no operator above relies on it. */
  val Free: Value = Value

  /** It yields them in the order that Spark's operator would. */
  val Kept: Value = Value

  /** It does not, so they are sorted afterwards. */
  val Restored: Value = Value

  /** A merge join's: it follows its outer side, and a stable sort by the keys then gives Spark's very order. */
  val Merged: Value = Value
}

/**
 * One of Spark's operators, run natively. It and the like below it become one Substrait plan.
 *
 * @param template is that operator, over [[Stub]]s
 * @param subqueryExpressions are its subqueries, held where Spark finds them to run and to reuse them
 * @param probesCalls says that the library refuses some of its calls, which must be found to be left to the JVM
 * @param planned has the settings under which it was accepted, which may change before it runs
 */
private[farro] final case class FarroOperatorExec(
    template: SparkPlan,
    subqueryExpressions: Seq[ExecSubqueryExpression],
    order: RowOrder.Value,
    children: Seq[SparkPlan],
    probesCalls: Boolean = false
)(@transient val planned: SQLConf)
    extends FarroExec {
  override protected def otherCopyArgs: Seq[AnyRef] = Seq(planned)

  @transient lazy val original: SparkPlan =
    if (subqueryExpressions.isEmpty) template
    else
      template.transformExpressions { case query: ExecSubqueryExpression =>
        subqueryExpressions.findLast(_.exprId == query.exprId).getOrElse(query)
      }

  override def output: Seq[Attribute] = template.output
  override def outputPartitioning: Partitioning = template.outputPartitioning
  override def outputOrdering: Seq[SortOrder] = if (order == RowOrder.Free) Nil else template.outputOrdering

  /** Spark does not look for expressions in the template. */
  override lazy val deterministic: Boolean = (template +: children).forall(_.deterministic)

  override def nodeName: String = s"Farro${template.nodeName}"
  override def simpleString(maxFields: Int): String = s"Farro${original.simpleString(maxFields)}"
  override def argString(maxFields: Int): String = original.simpleString(maxFields).stripPrefix(template.nodeName).trim

  /** Those that tasks add to. */
  @transient lazy val taskMetrics: Map[String, SQLMetric] = {
    def count(name: String) = SQLMetrics.createMetric(sparkContext, name)
    def memory = Map(
      "peakMemory" -> SQLMetrics.createSizeMetric(sparkContext, "peak memory"),
      "spillSize" -> SQLMetrics.createSizeMetric(sparkContext, "spill size")
    )
    val own = original match {
      case ParquetLeaf(scan) =>
        scan.driverMetrics.filter(_._1 == "numDeletes") + ("filesOnSpark" -> count("number of files read by Spark"))
      case _: BaseJoinExec => memory + ("tablesBuilt" -> count("number of shared tables built"))
      case _: BaseAggregateExec | _: SortExec | _: WindowExec => memory
      case _                                                  => Map.empty[String, SQLMetric]
    }
    own ++ Map(
      "numOutputRows" -> count("number of output rows"),
      "time" -> SQLMetrics.createNanoTimingMetric(sparkContext, "native time")
    )
  }

  @transient override lazy val metrics: Map[String, SQLMetric] = original match {
    case ParquetLeaf(scan) => scan.driverMetrics ++ taskMetrics
    case _                 => taskMetrics
  }

  /** Its relation, over those of its children. A leaf reads `table`. `isMarking` asks for a join's marks. */
  def relation(plan: PlanBuilder, inputs: Seq[Relation], table: => String, isMarking: Boolean = false): Relation =
    SQLConf.withExistingConf(planned) {
      plan.probesCalls = probesCalls
      val written = original match {
        case ParquetLeaf(scan)                              => Relation.read(table, scan.schema, output)
        case _: RangeExec                                   => StageBuilder.read(table, this)
        case join: BroadcastNestedLoopJoinExec if isMarking => Joins.marks(plan, join, inputs)
        case join: BaseJoinExec                             =>
          Joins.relation(plan, join, inputs, order == RowOrder.Kept || order == RowOrder.Merged)
        case other => Operators.relation(plan, other, inputs)
      }
      if (order == RowOrder.Restored || order == RowOrder.Merged) Operators.sort(plan, written, Order.of(original))
      else written
    }

  /** The form of it that the native library accepts, with the reasons for its calls of the JVM. Or [[Unsupported]]. */
  def checked: FarroOperatorExec = {
    val plan = new PlanBuilder(isDryRun = true)
    val inputs = template.children.zipWithIndex.map { case (child, at) => StageBuilder.read(s"input$at", child) }
    val written = relation(plan, inputs, "table")
    val reasons = plan.jvmCalls.map(_.reason).distinct
    refuse(reasons.nonEmpty && !planned.getConf(Settings.JvmExpressions), reasons.mkString("; "))
    try {
      plan.check(written)
      Costs.tag(Fallbacks.tagJvm(this, reasons), plan.jvmCalls)
    } catch { case _: Unsupported if !probesCalls => copy(probesCalls = true)(planned).checked }
  }

  /** Waits for its subqueries, as Spark does before it executes a node. */
  def await(): Unit = executeQuery(())

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = template match {
    case join: BroadcastNestedLoopJoinExec if Joins.keepsBroadcastRows(join) => BroadcastRows.rdd(this, join)
    case _                                                                   => new StageBuilder(this).rdd
  }

  override protected def doCanonicalize(): SparkPlan =
    copy(original.withNewChildren(children).canonicalized, Nil, order, Nil, probesCalls)(planned)

  override protected def withNewChildrenInternal(changed: IndexedSeq[SparkPlan]): SparkPlan =
    copy(children = changed)(planned)
}

private[farro] object FarroOperatorExec {

  /** The native form of `node`, over the same children. */
  def of(node: SparkPlan, order: RowOrder.Value, planned: SQLConf): FarroOperatorExec = {
    // A task of Spark's may carry the node, and on Scala 2.12 these are lazy streams that cannot be serialized.
    val stubs = node.children.map { child =>
      val ordering = child.outputOrdering.map(key => key.copy(sameOrderExpressions = key.sameOrderExpressions.toList))
      Stub(child.output, child.outputPartitioning, ordering.toList)
    }
    val subqueryExpressions = node.expressions.toList.flatMap(_.collect { case query: ExecSubqueryExpression => query })
    FarroOperatorExec(node.withNewChildren(stubs), subqueryExpressions, order, node.children)(planned)
  }
}

/** All that an operator knows of a child. */
private[farro] final case class Stub(
    output: Seq[Attribute],
    override val outputPartitioning: Partitioning,
    override val outputOrdering: Seq[SortOrder]
) extends LeafExecNode {
  override protected def doExecute(): RDD[InternalRow] =
    throw QueryExecutionErrors.executeCodePathUnsupportedError(nodeName)
}
