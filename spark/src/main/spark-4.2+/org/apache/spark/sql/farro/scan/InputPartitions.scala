package org.apache.spark.sql.farro.scan

import org.apache.spark.Partition
import org.apache.spark.sql.connector.read.InputPartition
import org.apache.spark.sql.execution.datasources.v2.DataSourceRDDPartition

/** What a source of Spark's second API has planned for a task. */
private[farro] object InputPartitions {

  /** A scan that is pruned to nothing has a partition of another kind. */
  def of(partition: Partition): Seq[InputPartition] = partition match {
    case own: DataSourceRDDPartition => own.inputPartition.toSeq
    case _                           => Nil
  }

  def alone(index: Int, input: InputPartition): Partition = new DataSourceRDDPartition(index, Some(input))
}
