package org.apache.spark.shuffle.farro

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.shuffle._
import org.apache.spark.shuffle.sort.SortShuffleManager
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.{Internals, Shim}
import org.apache.spark.util.collection.OpenHashSet

/** Makes the writers and readers of an exchange that is shuffled through Spark's files. */
private final class ColumnarHandle(id: Int, columnar: ColumnarDependency)
    extends BaseShuffleHandle[Int, InternalRow, InternalRow](id, columnar)
    with FarroShuffleManager.Handle {

  override def writer(
      mapId: Long,
      task: TaskContext,
      metrics: ShuffleWriteMetricsReporter,
      resolver: IndexShuffleBlockResolver
  ): ShuffleWriter[_, _] = {
    // These are the maps whose files go when the shuffle does.
    val maps = Internals.mapsOfShuffles(Shim.shuffleManager).computeIfAbsent(shuffleId, _ => new OpenHashSet[Long](16))
    maps.synchronized(maps.add(mapId))
    new FileWriter(columnar, mapId, task, metrics, resolver)
  }

  override def reader(
      startMap: Int,
      endMap: Int,
      start: Int,
      end: Int,
      task: TaskContext,
      metrics: ShuffleReadMetricsReporter
  ): ShuffleReader[_, _] = {
    val tracker = SparkEnv.get.mapOutputTracker
    val (blocks, areWhole) = if (columnar.isShuffleMergeFinalizedMarked) {
      val merged = tracker.getPushBasedShuffleMapSizesByExecutorId(shuffleId, startMap, endMap, start, end)
      (merged.iter, merged.enableBatchFetch)
    } else {
      (tracker.getMapSizesByExecutorId(shuffleId, startMap, endMap, start, end), true)
    }
    val inBatches = areWhole && SortShuffleManager.canUseBatchFetch(start, end, task)
    new BlockReader(columnar.spec.columns, blocks, inBatches, task, metrics)
  }
}
