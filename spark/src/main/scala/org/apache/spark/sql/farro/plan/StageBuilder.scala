package org.apache.spark.sql.farro.plan

import java.nio.file.{Files, Paths}

import scala.collection.mutable.ArrayBuffer

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.logical.statsEstimation.EstimationUtils
import org.apache.spark.sql.execution.{ProjectExec, RangeExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, QueryStageExec}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, CartesianProductExec}
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.scan.ParquetLeaf
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.substrait.{Joins, PlanBuilder, Relation, Types}
import org.apache.spark.sql.farro.task._
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Makes one RDD of an operator and of all those below it that run in the same task.
 *
 * @param isMarking asks for the [[Joins.marks]] of a join in place of its rows
 */
private[farro] final class StageBuilder(root: FarroOperatorExec, isMarking: Boolean = false) {
  private val conf = root.conf
  private val plan = new PlanBuilder(isDryRun = false)
  private val operators = ArrayBuffer.empty[FarroOperatorExec]
  private val partitioned = ArrayBuffer.empty[((String, PartitionedInput), RDD[_])]
  private val broadcast = ArrayBuffer.empty[(String, BroadcastInput)]

  def rdd: RDD[ColumnarBatch] = {
    val spark = root.session.sparkContext
    val relation = fuse(root, depth = 1)
    val finished = plan.finish(relation)
    for (folder <- conf.getConf(Settings.DumpDir)) {
      val file = Files.createDirectories(Paths.get(folder)).resolve(s"${spark.applicationId}-stage-${root.id}.pb")
      Files.write(file, finished.forPartition(0))
    }
    val (inputs, parents) = partitioned.toList.unzip
    val metrics =
      operators.toList.map(node => node.taskMetrics -- Option.when(isMarking && (node eq root))("numOutputRows"))
    val jvmExpressions = (plan.jvmCalls ++ plan.undecided.values).map(call => call.id -> new JvmExpression(call)).toMap
    new StageRDD(
      spark,
      Stage(
        finished,
        jvmExpressions,
        new Deferred(if (jvmExpressions.isEmpty) Map.empty[String, String] else root.planned.getAllConfs),
        plan.constants.toList.map(bytes =>
          new SharedConstant(spark.broadcast(bytes), conf.getConf(Settings.BroadcastKeepAlive))
        ),
        if (isMarking) Columns.of(relation.output.map(_.dataType)) else FarroExec.columns(root),
        inputs,
        broadcast.toList,
        metrics,
        conf.getConf(Settings.PlanMemory)
      ),
      parents,
      operators.exists(operator => Order.varies(operator.template, operator.order))
    )
  }

  private def fuse(operator: FarroOperatorExec, depth: Int): Relation = {
    operator.await()
    val position = operators.size
    operators += operator
    def read(child: SparkPlan, table: String) = StageBuilder.read(table, child).alias("input")
    val inputs = operator.children match {
      case sides @ Seq(left, right) if operator.template.isInstanceOf[CartesianProductExec] =>
        val own = Seq(left.executeColumnar(), right.executeColumnar())
        sides.zip(own).zip(CartesianSideRDD.of(own.head, own.last)).map { case ((side, batches), paired) =>
          read(side, add(stream(side, batches), paired))
        }
      case children =>
        children.map {
          case child: FarroOperatorExec if depth < StageBuilder.MaxDepth && !Joins.keepsBroadcastRows(child.template) =>
            fuse(child, depth + StageBuilder.levels(child))
          case child => read(child, input(child))
        }
    }
    operator.relation(plan, inputs, leaf(operator), isMarking && (operator eq root)).alias(position.toString)
  }

  private def nextTable: String = s"input${partitioned.size + broadcast.size}"

  private def add(input: PartitionedInput, rdd: RDD[_]): String = {
    val table = nextTable
    partitioned += ((table -> input, rdd))
    table
  }

  private def leaf(operator: FarroOperatorExec): String = (operator.original: @unchecked) match {
    case range: RangeExec =>
      add(
        new RangeInput(FarroExec.columns(range), range.start, range.step, range.numElements, range.numSlices),
        range.inputRDDs().head
      )
    case ParquetLeaf(scan) =>
      val files = scan.plan()
      add(FileInput.of(scan, files, operator.taskMetrics("filesOnSpark")), files.rdd)
  }

  private def input(child: SparkPlan): String = FarroExec.source(child) match {
    case exchange: FarroBroadcastExchangeExec =>
      val (table, budget) = (nextTable, conf.getConf(Settings.BroadcastMemory))
      broadcast += table -> new BroadcastInput(exchange.table, budget, conf.getConf(Settings.BroadcastKeepAlive))
      table
    case _ =>
      val batches = child.executeColumnar()
      add(stream(child, batches), batches)
  }

  private def stream(child: SparkPlan, batches: RDD[ColumnarBatch]): StreamInput = {
    val rows = estimatedRows(child).fold(-1L)(all => (all / batches.getNumPartitions.max(1)).min(1L << 40).toLong)
    new StreamInput(FarroExec.columns(child), rows, Feeders.exist(child, batches))
  }

  /** A join builds its table on the side that it expects to be smaller. */
  private def estimatedRows(node: SparkPlan): Option[BigInt] = node match {
    case read: AQEShuffleReadExec                      => estimatedRows(read.child)
    case stage: QueryStageExec if stage.isMaterialized => stage.getRuntimeStatistics.rowCount
    case _                                             =>
      val logical = node.find(_.logicalLink.isDefined).flatMap(_.logicalLink)
      logical.map(rows =>
        rows.stats.rowCount.getOrElse(rows.stats.sizeInBytes / EstimationUtils.getSizePerRow(rows.output))
      )
  }
}

private[farro] object StageBuilder {

  /** Native code translates and pulls through operators by recursion, so a longer chain becomes several plans. */
  private val MaxDepth = 32

  /** A join's keys filter only the scans of its own plan, so a chain of joins should not be cut sooner than it must be. */
  private def levels(operator: FarroOperatorExec): Int = (operator.template, operator.children) match {
    // The library makes one operator of the two.
    case (ProjectExec(columns, _), Seq(FarroOperatorExec(_: BroadcastHashJoinExec, _, _, _, _)))
        if columns.forall(_.isInstanceOf[Attribute]) =>
      0
    case (_: BroadcastHashJoinExec, _) => 1
    case _                             => 2
  }

  def read(table: String, node: SparkPlan): Relation =
    Relation.read(table, Types.positional(node.output.map(_.dataType)), node.output)
}
