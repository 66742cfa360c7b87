package org.apache.spark.sql.farro.task

import org.apache.spark.{Partition, SparkContext, TaskContext}
import org.apache.spark.rdd.{DeterministicLevel, RDD, ZippedPartitionsBaseRDD, ZippedPartitionsPartition}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.substrait.SubstraitPlan
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * A run of operators, as every task gets it.
 *
 * @param partitioned has a table's name and its input for each of the RDD's parents
 * @param metrics has those of each operator, at the position that is its alias in the plan
 */
private[farro] final case class Stage(
    plan: SubstraitPlan,
    jvmExpressions: Map[Long, JvmExpression],
    settings: Deferred[Map[String, String]],
    constants: Seq[SharedConstant],
    output: Columns,
    partitioned: Seq[(String, PartitionedInput)],
    broadcast: Seq[(String, BroadcastInput)],
    metrics: Seq[Map[String, SQLMetric]],
    memoryLimit: Option[Long]
)

/** @param orderVaries says that another attempt at a task may yield the same rows in another order */
private[farro] final class StageRDD(spark: SparkContext, stage: Stage, parents: Seq[RDD[_]], orderVaries: Boolean)
    extends ZippedPartitionsBaseRDD[ColumnarBatch](spark, parents) {

  override protected def getOutputDeterministicLevel: DeterministicLevel.Value =
    super.getOutputDeterministicLevel match {
      case DeterministicLevel.DETERMINATE if orderVaries => DeterministicLevel.UNORDERED
      case level                                         => level
    }

  override def compute(split: Partition, task: TaskContext): Iterator[ColumnarBatch] = {
    val run = new StageRun(stage, split.index, task)
    val partitions = split.asInstanceOf[ZippedPartitionsPartition].partitions
    for (((table, input), at) <- stage.partitioned.zipWithIndex)
      input.bind(run.binding(table), rdds(at), partitions(at))
    for ((table, input) <- stage.broadcast) input.bind(run.binding(table))
    run.start()
    run
  }
}
