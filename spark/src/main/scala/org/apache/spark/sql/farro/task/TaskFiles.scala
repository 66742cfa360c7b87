package org.apache.spark.sql.farro.task

import java.io.FileNotFoundException

import scala.jdk.CollectionConverters._
import scala.util.control.NonFatal

import org.apache.hadoop.fs.FSDataInputStream

import org.apache.spark.TaskContext
import org.apache.spark.internal.Logging
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.FilePartition
import org.apache.spark.sql.execution.datasources.v2.FileDataSourceV2
import org.apache.spark.sql.farro.jni.Files
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * What a native scan asks of the JVM as it takes its files in turn: bytes from Hadoop, which has the cluster's own
 * settings and credentials, or rows from Spark's reader.
 */
private final class TaskFiles(input: FileInput, scan: RDD[_], partition: FilePartition, task: TaskContext)
    extends Files
    with Logging {
  private var current = -1
  private var stream: Option[FSDataInputStream] = None
  private var failure: Option[Throwable] = None
  private var batches: Option[Batches] = None

  task.addTaskCompletionListener[Unit](_ => close())

  override def read(file: Int, offset: Long, length: Int): Array[Byte] = {
    switchTo(file)
    try if (failure.isEmpty) fetch(offset, length) else null
    catch {
      case NonFatal(error) =>
        failure = Some(error)
        null
    }
  }

  private def fetch(offset: Long, length: Int): Array[Byte] = {
    val (path, bytes) = (partition.files(current).toPath, new Array[Byte](length))
    if (stream.isEmpty) stream = Some(path.getFileSystem(input.hadoop.get.value.value).open(path))
    // Given the position instead, a `ChecksumFileSystem` would open the file again by its name.
    stream.get.seek(offset)
    stream.get.readFully(bytes)
    task.taskMetrics().inputMetrics.incBytesRead(length)
    bytes
  }

  override def ignoresFailure(file: Long): Long = failure.filter(_ => file == current) match {
    case Some(missing: FileNotFoundException) if input.ignoresMissingFiles =>
      logWarning(s"Skipped missing file: ${partition.files(current)}", missing)
      1
    case Some(error) => throw FileDataSourceV2.attachFilePath(partition.files(current).urlEncodedPath, error)
    case None        => 0
  }

  override def next(file: Long): Long = {
    switchTo(file.toInt)
    if (batches.isEmpty) {
      close()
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
    close()
    current = file
    failure = None
    batches = None
  }

  private def close(): Unit = {
    stream.foreach(_.close())
    stream = None
  }
}
