package org.apache.spark.sql.farro.task

import java.io.FileNotFoundException
import java.nio.ByteBuffer

import scala.util.{Success, Try}

import org.apache.spark.internal.Logging
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.Files
import org.apache.spark.sql.farro.scan.{DeletedRows, ScanFile, Storage}

/**
 * What a native scan asks of the JVM as it takes its files in turn: bytes from Hadoop, which has the cluster's own
 * settings and credentials, deleted rows, or rows from Spark's reader.
 */
private final class TaskFiles(input: FileInput, files: Array[ScanFile], binding: Binding)
    extends RemoteReads(binding.task)
    with Files
    with Logging {
  private var current = -1
  private var batches: Option[Batches] = None
  private lazy val keySets = binding.closing(new KeySets(input.withKeys.struct, binding.task))

  override protected def remoteFile(file: Int): RemoteFile =
    files(file).storage.getOrElse(Storage.Hadoop(input.hadoop.get.value.value)) match {
      case Storage.Hadoop(conf) => new HadoopFile(files(file).split.toPath, files(file).split.fileSize, conf)
      case Storage.Custom(own)  =>
        new RemoteFile {
          override def read(offset: Long, length: Int): ByteBuffer = own(offset, length)
          override def close(): Unit = ()
        }
    }

  override def fieldId(file: Long, path: String): Long = files(file.toInt).fieldId(path).fold(Long.MaxValue)(_.toLong)

  override def deletedRows(file: Long, first: Long, end: Long): Array[Long] = {
    val deleted = new DeletedRows(first, end)
    Try(files(file.toInt).markDeleted(deleted)).fold(_ => null, _ => deleted.words)
  }

  override def deletedKeys(file: Long, first: Long, end: Long): Array[Long] =
    Try(files(file.toInt).deletedKeys)
      .flatMap(keys => if (keys.isEmpty) Success(Array.emptyLongArray) else keySets(keys))
      .getOrElse(null)

  override def ignoresFailure(file: Long): Long = readFailure(file.toInt) match {
    case Some(missing: FileNotFoundException) if input.ignoresMissingFiles =>
      logWarning(s"Skipped missing file: ${files(file.toInt).split}", missing)
      1
    case Some(error) => throw Shim.fileError(files(file.toInt).split.urlEncodedPath, error)
    case None        => 0
  }

  override def next(file: Long): Long = {
    switchTo(file.toInt)
    if (batches.isEmpty) {
      input.filesOnSpark += 1
      batches = Some(Rows.toBatches(binding.opening(files(current).rows()), input.columns))
    }
    batches.flatMap(_.nextOption()).fold(0L)(NativeBatch.handle)
  }

  private def switchTo(file: Int): Unit = if (file != current) {
    current = file
    batches = None
  }
}
