package org.apache.spark.shuffle.farro

import org.apache.spark.{PartitionIdPassthrough, ShuffleDependency, SparkEnv}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.internal.SQLConf

/** A shuffle whose readers Spark runs anew if a map that it has repeated reports another checksum of its rows. */
private[spark] abstract class VersionedDependency(records: RDD[(Int, InternalRow)], spec: ShuffleSpec)
    extends ShuffleDependency[Int, InternalRow, InternalRow](
      records,
      new PartitionIdPassthrough(spec.partitioner.partitions),
      new BlockSerializer(spec.columns),
      shuffleWriterProcessor = new MeteredWrites(spec),
      _checksumMismatchFullRetryEnabled =
        spec.rowChecksums != RowChecksums.Absent && SQLConf.get.shuffleChecksumMismatchFullRetryEnabled,
      checksumMismatchQueryLevelRollbackEnabled = SQLConf.get.shuffleChecksumMismatchQueryLevelRollbackEnabled
    ) {
  def status(lengths: Array[Long], mapId: Long, checksum: Long): MapStatus =
    MapStatus(SparkEnv.get.blockManager.shuffleServerId, lengths, mapId, checksum)
}
