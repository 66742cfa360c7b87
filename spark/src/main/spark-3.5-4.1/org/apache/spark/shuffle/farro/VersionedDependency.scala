package org.apache.spark.shuffle.farro

import org.apache.spark.{PartitionIdPassthrough, ShuffleDependency, SparkEnv}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.sql.catalyst.InternalRow

/** A shuffle whose maps report no checksums of their rows. */
private[spark] abstract class VersionedDependency(records: RDD[(Int, InternalRow)], spec: ShuffleSpec)
    extends ShuffleDependency[Int, InternalRow, InternalRow](
      records,
      new PartitionIdPassthrough(spec.partitioner.partitions),
      new BlockSerializer(spec.columns),
      shuffleWriterProcessor = new MeteredWrites(spec)
    ) {
  def status(lengths: Array[Long], mapId: Long, checksum: Long): MapStatus =
    MapStatus(SparkEnv.get.blockManager.shuffleServerId, lengths, mapId)
}
