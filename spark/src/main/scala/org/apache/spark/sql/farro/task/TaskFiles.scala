package org.apache.spark.sql.farro.task

import java.io.FileNotFoundException

import scala.jdk.CollectionConverters._

import org.apache.spark.TaskContext
import org.apache.spark.internal.Logging
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.FilePartition
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.Files
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * What a native scan asks of the JVM as it takes its files in turn: bytes from Hadoop, which has the cluster's own
 * settings and credentials, or rows from Spark's reader.
 */
private final class TaskFiles(input: FileInput, scan: RDD[_], partition: FilePartition, task: TaskContext)
    extends RemoteReads(task)
    with Files
    with Logging {
  private var current = -1
  private var batches: Option[Batches] = None

  override protected def remoteFile(file: Int): RemoteFile =
    new HadoopFile(partition.files(file).toPath, partition.files(file).fileSize, input.hadoop.get.value.value)

  override def ignoresFailure(file: Long): Long = readFailure(file.toInt) match {
    case Some(missing: FileNotFoundException) if input.ignoresMissingFiles =>
      logWarning(s"Skipped missing file: ${partition.files(file.toInt)}", missing)
      1
    case Some(error) => throw Shim.fileError(partition.files(file.toInt).urlEncodedPath, error)
    case None        => 0
  }

  override def next(file: Long): Long = {
    switchTo(file.toInt)
    if (batches.isEmpty) {
      input.filesOnSpark += 1
      val alone = FilePartition(partition.index, Array(partition.files(current)))
      val rows = scan.asInstanceOf[RDD[AnyRef]].iterator(alone, task).flatMap {
        case batch: ColumnarBatch => batch.rowIterator.asScala
        case row                  => Iterator.single(row.asInstanceOf[InternalRow])
      }
      batches = Some(Rows.toBatches(rows, input.columns))
    }
    batches.flatMap(_.nextOption()).fold(0L)(NativeBatch.handle)
  }

  private def switchTo(file: Int): Unit = if (file != current) {
    current = file
    batches = None
  }
}
