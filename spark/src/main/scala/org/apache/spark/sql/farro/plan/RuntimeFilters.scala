package org.apache.spark.sql.farro.plan

import scala.PartialFunction.cond

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate
import org.apache.spark.sql.catalyst.optimizer.BuildRight
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LogicalPlan}
import org.apache.spark.sql.catalyst.plans.physical.HashPartitioning
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.LogicalQueryStage
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.{ENSURE_REQUIREMENTS, Exchange, ShuffleExchangeExec}
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.scan.ParquetLeaf
import org.apache.spark.sql.farro.substrait.Evaluation.{canFail, canOverflow}
import org.apache.spark.sql.farro.substrait.Types

/**
 * Drops rows before they are shuffled, if a broadcast join further up would drop them.
 *
 * Spark joins tables in the order in which a query names them, so two large ones often meet before a filtered small one
 * that rules out most of their rows. This rule puts a semi join with that same broadcast below the shuffle. The library
 * then tests its keys in the scan, as it does for any join in the scan's own task.
 *
 * Nothing on the way may be able to fail, or to notice in any other way that rows are missing.
 */
private[farro] object RuntimeFilters extends Rule[SparkPlan] with PredicateHelper {
  private val Added = TreeNodeTag[Unit]("farro runtime filter")

  /** For one shuffle, which waits for all their broadcasts. */
  private val MostFilters = 4

  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case join: BroadcastHashJoinExec if dropsMany(join) =>
      val at = JoinSides.streamed(join)
      val (keys, buildKeys) = if (at == 0) (join.leftKeys, join.rightKeys) else (join.rightKeys, join.leftKeys)
      def semiJoin(rows: SparkPlan, keys: Seq[Expression]): SparkPlan = {
        val semi = join.copy(keys, buildKeys, LeftSemi, BuildRight, None, rows, join.children(1 - at))
        semi.setTagValue(Added, ())
        // Dynamic partition pruning has a part of a plan prepared again.
        val isThere = task(rows).exists(cond(_) { case other: BroadcastHashJoinExec =>
          other.getTagValue(Added).isDefined && other.leftKeys == keys && other.right.sameResult(semi.right)
        })
        if (isThere) rows else semi
      }
      val columns = AttributeSet(keys)
      if (columns.nonEmpty && columns.forall(column => Types.isPlainKey(column.dataType)) && keys.forall(isInert))
        join.withNewChildren(join.children.updated(at, below(join.children(at), keys, semiJoin)))
      else join
  }

  private def dropsMany(join: BroadcastHashJoinExec): Boolean = {
    val build = join.children(JoinSides.buffered(join))
    (join.joinType == Inner || join.joinType == LeftSemi) && join.getTagValue(Added).isEmpty &&
    conf.exchangeReuseEnabled &&
    !build.exists(_.isInstanceOf[ShuffleExchangeExec]) && build.deterministic &&
    build.find(_.logicalLink.isDefined).flatMap(_.logicalLink).exists(isFiltered)
  }

  private def isFiltered(rows: LogicalPlan): Boolean = rows.exists(cond(_) {
    case Filter(condition, _)     => isLikelySelective(condition)
    case stage: LogicalQueryStage => isFiltered(stage.logicalPlan)
  })

  /** `node` with a filter under each of its lowest shuffles that `keys`, which are of its output, can be traced to. */
  private def below(
      node: SparkPlan,
      keys: Seq[Expression],
      filter: (SparkPlan, Seq[Expression]) => SparkPlan
  ): SparkPlan =
    node match {
      case exchange: ShuffleExchangeExec
          if exchange.shuffleOrigin == ENSURE_REQUIREMENTS && exchange.outputPartitioning
            .isInstanceOf[HashPartitioning] =>
        val rows = exchange.child
        exchange.withNewChildren(Seq(if (wantsFilter(rows)) filter(rows, keys) else below(rows, keys, filter)))
      case _ if node.children.isEmpty || !isInert(node) => node
      case _                                            =>
        node.withNewChildren(node.children.zipWithIndex.map { case (child, at) =>
          val own = AttributeMap(sources(node, at))
          if (keys.forall(_.references.forall(own.contains)))
            below(child, keys.map(_.transformUp { case column: Attribute => own(column) }), filter)
          else child
        })
    }

  /** The columns of `node` that have an equal in one of its children, whose rows may be dropped by that. */
  private def sources(node: SparkPlan, at: Int): Seq[(Attribute, Attribute)] = {
    def passed(columns: Seq[NamedExpression]) = columns.collect {
      case column: Attribute                   => column -> column
      case alias @ Alias(column: Attribute, _) => alias.toAttribute -> column
    }
    node match {
      case ProjectExec(columns, _)      => passed(columns)
      case _: FilterExec | _: SortExec  => passed(node.output)
      case UnionExec(children)          => node.output.zip(children(at).output)
      case aggregate: BaseAggregateExec =>
        val keys = AttributeMap(passed(aggregate.groupingExpressions))
        passed(aggregate.resultExpressions).flatMap { case (column, key) => keys.get(key).map(column -> _) }
      case join: BaseJoinExec =>
        val (ours, theirs) = if (at == 0) (join.leftKeys, join.rightKeys) else (join.rightKeys, join.leftKeys)
        val equal = theirs.zip(ours).collect { case (other: Attribute, key: Attribute) => other -> key }
        val own = passed(join.children(at).output)
        (join.joinType, at) match {
          case (_: InnerLike, _)                                   => equal ++ own
          case (LeftOuter | LeftExistence(_), 0) | (RightOuter, 1) => own
          case (LeftOuter | LeftSemi, 1) | (RightOuter, 0)         => equal
          case _                                                   => Nil
        }
      case _ => Nil
    }
  }

  /** Whether these rows come straight from large scans, through a task that is not filtered too often already. */
  private def wantsFilter(rows: SparkPlan): Boolean = {
    val nodes = task(rows)
    val bytes = nodes.collect { case ParquetLeaf(scan) if scan.refusals.isEmpty => BigInt(scan.sizeInBytes) }
    bytes.nonEmpty && bytes.sum >= conf.getConf(Settings.RuntimeFilterScanSize) && nodes.forall(isInert) &&
    nodes.count(_.getTagValue(Added).isDefined) < MostFilters
  }

  private def task(node: SparkPlan): Seq[SparkPlan] =
    if (node.isInstanceOf[Exchange]) Nil else node +: node.children.flatMap(task)

  private def isInert(node: SparkPlan): Boolean = node match {
    case aggregate: BaseAggregateExec =>
      val operands = aggregate.aggregateExpressions.flatMap(call => call.aggregateFunction.children ++ call.filter)
      aggregate.aggregateExpressions.forall(call =>
        call.aggregateFunction.isInstanceOf[DeclarativeAggregate] && !canOverflow(call.aggregateFunction)
      ) &&
      (aggregate.groupingExpressions ++ operands ++ aggregate.resultExpressions).forall(isInert)
    case sort: SortExec => sort.sortOrder.map(_.child).forall(isInert)
    // Not any join: an as-of join would pick another row in place of a missing one.
    case _: HashJoin | _: SortMergeJoinExec | _: BroadcastNestedLoopJoinExec | _: CartesianProductExec |
        _: ProjectExec | _: FilterExec | _: UnionExec | _: ColumnarToRowExec =>
      node.expressions.forall(isInert)
    case _ => node.children.isEmpty
  }

  private def isInert(expression: Expression): Boolean = expression.deterministic && !canFail(expression)
}
