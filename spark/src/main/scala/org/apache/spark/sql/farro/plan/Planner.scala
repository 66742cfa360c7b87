package org.apache.spark.sql.farro.plan

import scala.collection.mutable

import org.apache.spark.SparkEnv
import org.apache.spark.internal.config
import org.apache.spark.shuffle.farro.{FarroShuffleManager, PushedBlocks}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.{SinglePartition, UnknownPartitioning}
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive._
import org.apache.spark.sql.execution.aggregate.HashAggregateExec
import org.apache.spark.sql.execution.columnar.InMemoryTableScanExec
import org.apache.spark.sql.execution.datasources.WriteFilesExec
import org.apache.spark.sql.execution.exchange._
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, BroadcastNestedLoopJoinExec, SortMergeJoinExec}
import org.apache.spark.sql.execution.python.{ArrowEvalPythonExec, MapInBatchExec}
import org.apache.spark.sql.farro.{Settings, Shim}
import org.apache.spark.sql.farro.plan.FarroExec.isNative
import org.apache.spark.sql.farro.scan.ParquetLeaf
import org.apache.spark.sql.farro.substrait.{unsupported, Evaluation, Operators, Types, Unsupported}
import org.apache.spark.sql.internal.SQLConf

/** Replaces every operator that can run natively, tags the others with their reasons, and puts steps at the borders. */
private[farro] final class Planner(conf: SQLConf) {

  /** @param root has Spark's own steps between rows and columns, which show which of the two it must yield */
  def apply(root: SparkPlan): SparkPlan = convert(root, isOrdered = true) match {
    case converted if !root.supportsRowBased     => asColumns(converted)
    case converted if converted.supportsRowBased => converted
    case converted                               => asRows(converted)
  }

  private val weighsCosts = conf.getConf(Settings.CostBased) && !conf.getConf(Settings.Strict)

  private val TooCostly = "to convert its rows would cost more than it gains"

  /** An operator that is handed back has its children converted again, and so on down. */
  private val attempts = mutable.Map.empty[(Int, Boolean), SparkPlan]

  /**
   * Converts the topmost of a task's operators, or one below an operator of Spark's.
   *
   * @param isOrdered says whether anything above relies on the order of its rows
   */
  private def convert(node: SparkPlan, isOrdered: Boolean, hasNativeParent: Boolean = false): SparkPlan = node match {
    case ColumnarToRowExec(child) => convert(child, isOrdered, hasNativeParent)
    case RowToColumnarExec(child) => convert(child, isOrdered, hasNativeParent)
    case _                        =>
      val result = nativeIfPossible(node, isOrdered)
      if (weighsCosts && (result ne node) && Costs.favourSpark(result, hasNativeParent))
        if (FileNames.areRead(node)) wholeTaskOnSpark(node, TooCostly) else onSpark(node, TooCostly, below(node))
      else result
  }

  private def below(parent: SparkPlan)(child: SparkPlan): SparkPlan = (parent, child) match {
    // Spark's filter reads from its own scan's vectors just the values that it needs, and makes no rows of the others.
    case (_: FilterExec, ColumnarToRowExec(scan @ ParquetLeaf(_)))
        if weighsCosts && isNative(nativeIfPossible(scan, isOrdered = true)) && !Costs.hasFewBytes(scan) =>
      onSpark(scan, TooCostly, identity)
    case _ => convert(child, Order.mattersToSpark(parent))
  }

  private def nativeIfPossible(node: SparkPlan, isOrdered: Boolean): SparkPlan =
    attempts.getOrElseUpdate((node.id, isOrdered), attempt(node, isOrdered))

  private def attempt(node: SparkPlan, isOrdered: Boolean): SparkPlan = node match {
    case ColumnarToRowExec(child)                                          => nativeIfPossible(child, isOrdered)
    case RowToColumnarExec(child)                                          => nativeIfPossible(child, isOrdered)
    case _: QueryStageExec if !node.isInstanceOf[TableCacheQueryStageExec] => node
    case _: AQEShuffleReadExec | _: FarroExec | _: FarroColumnarToRowExec | _: FarroWriteFilesExec => node
    case _ if FileNames.areRead(node)                                                              =>
      FileNames
        .asColumns(node)(nativeIfPossible(_, isOrdered))
        .getOrElse(wholeTaskOnSpark(node, "the query reads the name or the offsets of its input file"))
    case _: LimitExec if observes(node) => wholeTaskOnSpark(node, "a limit decides which rows are observed")
    case _: LimitExec if node.children.exists(mustNotReadAhead) =>
      wholeTaskOnSpark(node, "a limit decides on which rows a user's function runs, or a random value fails")
    case join: SortMergeJoinExec if MergeInputs.endEarly(join) =>
      wholeTaskOnSpark(node, "a merge join decides how far a sorted input that can fail is read")
    case _ =>
      try native(node, isOrdered)
      catch { case refusal: Unsupported => onSpark(node, refusal.reason, below(node)) }
  }

  private def onSpark(node: SparkPlan, reason: String, converted: SparkPlan => SparkPlan): SparkPlan = {
    val wantsColumns = node match {
      case _: ColumnarToRowTransition                                         => true
      case _: RowToColumnarTransition | _: UnionExec | _: ArrowEvalPythonExec => false
      case other                                                              => other.supportsColumnar
    }
    val children = node.children.map(converted).map(if (wantsColumns) asColumns else asRows)
    Fallbacks.tag(withNativePruning(node).withNewChildren(children), reason)
  }

  private def observes(node: SparkPlan): Boolean =
    node.isInstanceOf[CollectMetricsExec] || (!node.isInstanceOf[Exchange] && node.children.exists(observes))

  /**
   * Whether to compute a whole batch ahead would be wrong or wasteful. A user's function may take long for each row, and
   * an operator with random values cannot be run again to find the rows before its first error.
   */
  private def mustNotReadAhead(node: SparkPlan): Boolean = node match {
    case _: Exchange | _: SortExec | _: HashAggregateExec => false
    case _                                                =>
      node.expressions.exists(_.exists(_.isInstanceOf[UserDefinedExpression])) ||
      (!node.expressions.forall(_.deterministic) && node.expressions.exists(Evaluation.canFail)) ||
      node.children.exists(mustNotReadAhead)
  }

  /** Keeps all of a task on Spark, for an operator that would notice if rows were read ahead into a batch. */
  private def wholeTaskOnSpark(node: SparkPlan, reason: String): SparkPlan = node match {
    case ColumnarToRowExec(child)                                => wholeTaskOnSpark(child, reason)
    case RowToColumnarExec(child)                                => wholeTaskOnSpark(child, reason)
    case _: Exchange | _: QueryStageExec | _: AQEShuffleReadExec => convert(node, isOrdered = true)
    case _                                                       => onSpark(node, reason, wholeTaskOnSpark(_, reason))
  }

  /** Throws [[Unsupported]] if it must stay on Spark. */
  private def native(node: SparkPlan, isOrdered: Boolean): SparkPlan = {
    checkIncluded(node)
    def input(child: SparkPlan): SparkPlan = asNative(node match {
      case _: Exchange | _: WriteFilesExec | _: ArrowEvalPythonExec | _: MapInBatchExec =>
        convert(child, Order.matters(node, isOrdered), hasNativeParent = true)
      case _ => nativeIfPossible(child, Order.matters(node, isOrdered))
    })
    node match {
      case UnionExec(children) =>
        checkTypes(node)
        FarroUnionExec(children.map(input), node.outputPartitioning.isInstanceOf[UnknownPartitioning])
      case CoalesceExec(partitions, child) =>
        checkTypes(node)
        FarroCoalesceExec(partitions, input(child))
      case BroadcastExchangeExec(mode, child) =>
        checkTypes(node)
        FarroBroadcastExchangeExec(mode, input(child))
      case shuffle: ShuffleExchangeExec =>
        import shuffle.{advisoryPartitionSize, child, outputPartitioning, shuffleOrigin}
        checkShuffles()
        if (Shim.isPipelined(shuffle)) unsupported("a pipelined shuffle")
        val exchange = FarroShuffleExchangeExec(outputPartitioning, child, shuffleOrigin, advisoryPartitionSize)(conf)
        exchange.check()
        exchange.withNewChildren(Seq(input(child)))
      case scan: InMemoryTableScanExec =>
        FarroCacheScanExec.check(scan)
        FarroCacheScanExec(scan)
      case TableCacheQueryStageExec(_, scan) => native(scan, isOrdered).withNewChildren(Seq(node))
      case python: ArrowEvalPythonExec       => FarroPythonExec.of(python).mapChildren(input)
      case python: MapInBatchExec            => FarroPythonExec.of(python).mapChildren(input)
      case write: WriteFilesExec             =>
        FarroWriteFilesExec.check(write)
        FarroWriteFilesExec(write, input(write.child))
      case top: TakeOrderedAndProjectExec if top.child.outputPartitioning.numPartitions != 1 =>
        FarroOperatorExec.of(top, RowOrder.Kept, conf).checked
        val isSorted = Operators.isSorted(top)
        val best =
          LocalLimitExec(top.limit, if (isSorted) top.child else SortExec(top.sortOrder, global = false, top.child))
        native(top.copy(child = ShuffleExchangeExec(SinglePartition, best)), isOrdered)
      case _ =>
        ParquetLeaf.unapply(node).foreach(_.check(node))
        broadcastSide(node).foreach(checkBroadcast)
        val operator = FarroOperatorExec.of(withNativePruning(node), Order.promised(node, isOrdered), conf).checked
        val children = Order.withoutSorts(node).map(input)
        node match {
          case join: SortMergeJoinExec if MergeInputs.failInSpark(join, children) =>
            unsupported("an operator of Spark's on its inner side can fail, and may not need to run")
          // Spark 4.3 can promise that for a small table, however many splits it has.
          case scan: FileSourceScanExec if scan.outputPartitioning == SinglePartition => FarroCoalesceExec(1, operator)
          case _ => operator.withNewChildren(children)
        }
    }
  }

  private def checkIncluded(node: SparkPlan): Unit = Settings.exclusion(node, conf).foreach(unsupported)

  private def checkTypes(node: SparkPlan): Unit = node.output.foreach(column => Types(column.dataType))

  private def checkShuffles(): Unit = {
    val env = SparkEnv.get
    val plugin = config.SHUFFLE_IO_PLUGIN_CLASS
    if (!Shim.shuffleManager.isInstanceOf[FarroShuffleManager] && !PushedBlocks.areWanted) {
      unsupported(s"${config.SHUFFLE_MANAGER.key} is neither farro's nor Celeborn's")
    }
    if (!PushedBlocks.areWanted && !plugin.defaultValue.contains(env.conf.get(plugin)))
      unsupported(s"${plugin.key} is set")
    if (Shim.wantsRowChecksums(conf) && !Shim.writesRowChecksums)
      unsupported("checksums of rows that ignore their order")
  }

  private def broadcastSide(node: SparkPlan): Option[SparkPlan] = PartialFunction.condOpt(node) {
    case join: BroadcastHashJoinExec       => join.children(JoinSides.buffered(join))
    case join: BroadcastNestedLoopJoinExec => join.children(JoinSides.buffered(join))
  }

  private def checkBroadcast(side: SparkPlan): Unit = FarroExec.source(side) match {
    case _: FarroBroadcastExchangeExec                     =>
    case planned: BroadcastExchangeExec if planned eq side =>
      checkIncluded(planned)
      checkTypes(planned)
    case _ => unsupported("Spark has broadcast its smaller side")
  }

  /** Partitions are pruned by the join's own broadcast only if that and the subquery's copy of it are alike. */
  private def withNativePruning(node: SparkPlan): SparkPlan = node.transformExpressions {
    case in @ InSubqueryExec(
          _,
          query @ SubqueryBroadcastExec(_, _, _, BroadcastExchangeExec(mode, FarroColumnarToRowExec(rows))),
          _,
          _,
          _,
          _
        ) =>
      in.copy(plan = query.copy(child = FarroBroadcastExchangeExec(mode, rows)))
  }

  private def asRows(node: SparkPlan): SparkPlan =
    if (isNative(node)) FarroColumnarToRowExec(node) else if (node.supportsRowBased) node else ColumnarToRowExec(node)

  /** Spark's vectors hold opaque values otherwise than its rows do. */
  private def asColumns(node: SparkPlan): SparkPlan = {
    def isReadable = Shim.importsArrowVectors && !node.output.exists(column => Types.isOpaque(column.dataType))
    if (node.supportsColumnar && (!isNative(node) || isReadable)) node else RowToColumnarExec(asRows(node))
  }

  private def asNative(node: SparkPlan): SparkPlan =
    if (isNative(node) || FarroExec.source(node).isInstanceOf[FarroBroadcastExchangeExec]) node
    else FarroRowToColumnarExec(asRows(node))
}
