package org.apache.spark.shuffle.farro

import java.io.File
import java.nio.file.Files

import scala.util.Using

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.internal.config
import org.apache.spark.scheduler.MapStatus
import org.apache.spark.shuffle.{IndexShuffleBlockResolver, ShuffleWriteMetricsReporter, ShuffleWriter}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.task.{Disks, NativeBatch}

/** Writes a map task's data file natively, and commits it through Spark's resolver. */
private final class FileWriter(
    dependency: ColumnarDependency,
    mapId: Long,
    task: TaskContext,
    metrics: ShuffleWriteMetricsReporter,
    resolver: IndexShuffleBlockResolver
) extends ShuffleWriter[Int, InternalRow] {
  private val spec = dependency.spec
  private var lengths: Option[Array[Long]] = None
  private var rowChecksum = 0L

  override def write(records: Iterator[Product2[Int, InternalRow]]): Unit = {
    val prefix = resolver.createTempFile(resolver.getDataFile(dependency.shuffleId, mapId))
    val data = new File(s"$prefix.data")
    try {
      val (written, checksums) = writeTo(prefix.getPath, records).splitAt(spec.partitioner.partitions)
      // Spark only creates that file where a shuffle service needs permissions that the umask may deny.
      if (prefix.exists) Files.setPosixFilePermissions(data.toPath, Files.getPosixFilePermissions(prefix.toPath))
      metrics.incBytesWritten(written.sum)
      // If another attempt has committed, this puts its lengths in place of ours.
      timed(resolver.writeMetadataFileAndCommit(dependency.shuffleId, mapId, written, checksums, data))
      lengths = Some(written)
    } finally Seq(prefix, data).foreach(_.delete())
  }

  /** Returns the partitions' lengths, and then any checksums. */
  private def writeTo(prefix: String, records: Iterator[Product2[Int, InternalRow]]): Array[Long] = {
    val conf = SparkEnv.get.conf
    val checksum = if (conf.get(config.SHUFFLE_CHECKSUM_ENABLED)) conf.get(config.SHUFFLE_CHECKSUM_ALGORITHM) else null
    val open = Native.library.newWriter(
      spec.columns.native,
      _,
      prefix,
      checksum,
      spec.codec,
      _,
      Disks.spillDir(task),
      Disks.key
    )
    Using.resource(new NativeWriter(spec, task, open)) { writer =>
      for (record <- records) {
        val batch = BatchRow.batch(record._2)
        if (spec.rowChecksums == RowChecksums.Computed)
          rowChecksum += Native.library.checksum(NativeBatch.handle(batch))
        timed(writer.write(batch))
        metrics.incRecordsWritten(batch.numRows)
      }
      timed(writer.finish())
    }
  }

  private def timed[T](work: => T): T = {
    val start = System.nanoTime()
    try work
    finally metrics.incWriteTime(System.nanoTime() - start)
  }

  /** A write leaves nothing behind but what it has committed, so there is nothing to undo. */
  override def stop(success: Boolean): Option[MapStatus] =
    lengths.filter(_ => success).map(dependency.status(_, mapId, rowChecksum))

  override def getPartitionLengths(): Array[Long] = lengths.orNull
}
