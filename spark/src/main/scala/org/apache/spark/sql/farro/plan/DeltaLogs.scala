package org.apache.spark.sql.farro.plan

import org.apache.spark.SparkEnv
import org.apache.spark.rdd.{PartitionCoalescer, PartitionGroup, RDD}
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning
import org.apache.spark.sql.execution.{RDDScanExec, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.farro.scan.DeltaLibrary
import org.apache.spark.storage.RDDBlockId

/** The small queries by which Delta replays a table's log and picks a scan's files. They are no part of the user's. */
private object DeltaLogs extends AdaptiveSparkPlanHelper {

  /** About as much of a table's state as takes longer to read than a task takes to start. */
  private val TaskBytes = 1 << 20

  def areRead(plan: SparkPlan): Boolean = find(plan)(DeltaLibrary.readsLog).isDefined

  /** Leaves one to Spark, unless it joins the log with a stage that has run natively. */
  def convert(plan: SparkPlan)(natively: SparkPlan => SparkPlan): SparkPlan =
    if (find(plan)(FarroExec.source(_).exists(_.isInstanceOf[FarroExec])).isDefined) natively(plan)
    else inFewerTasks(plan)

  /**
   * Delta caches the state of any table in 50 partitions, and runs a job over them for each scan of each query. Where they
   * are all in this process, and small, that can be one task.
   */
  private def inFewerTasks(plan: SparkPlan): SparkPlan = plan.transformUp {
    case scan: RDDScanExec if DeltaLibrary.readsLog(scan) && scan.outputPartitioning == UnknownPartitioning(0) =>
      val (state, manager) = (scan.rdd, SparkEnv.get.blockManager)
      val blocks = state.partitions.flatMap(part => manager.getStatus(RDDBlockId(state.id, part.index)))
      val tasks = 1 + blocks.map(block => block.memSize + block.diskSize).sum / TaskBytes
      if (blocks.length < state.getNumPartitions || tasks >= blocks.length) scan
      else scan.copy(rdd = state.coalesce(tasks.toInt, shuffle = false, Some(InOrder)).setName(state.name))
  }

  /** The order of a scan's files shows in that of its rows. */
  private object InOrder extends PartitionCoalescer with Serializable {
    override def coalesce(count: Int, parent: RDD[_]): Array[PartitionGroup] = {
      val groups = Array.fill(count)(new PartitionGroup)
      for (part <- parent.partitions)
        groups((part.index.toLong * count / parent.getNumPartitions).toInt).partitions += part
      groups
    }
  }
}
