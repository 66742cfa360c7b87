package org.apache.spark.shuffle.farro

import org.apache.spark.{Partition, Partitioner}
import org.apache.spark.sql.execution.{ShuffledRowRDD, ShufflePartitionSpec}
import org.apache.spark.sql.execution.metric.SQLMetric

/**
 * Spark's RDD of a shuffle's rows, which here are [[BatchRow]]s. Spark's own sends the specs of all the partitions to
 * each task, which costs the square of their number. A task needs only its own, and that is in its partition.
 */
private[spark] final class ShuffledBatchRDD(
    shuffle: ColumnarDependency,
    readMetrics: Map[String, SQLMetric],
    specs: Array[ShufflePartitionSpec]
) extends ShuffledRowRDD(shuffle, readMetrics, Array.empty[ShufflePartitionSpec]) {
  @transient private val whole = new ShuffledRowRDD(shuffle, readMetrics, specs)

  @transient override val partitioner: Option[Partitioner] = whole.partitioner

  override def getPartitions: Array[Partition] = whole.partitions
}
