package org.apache.spark.sql.farro.task

import scala.annotation.tailrec
import scala.util.Using

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{ChecksumFileSystem, FileSystem, FilterFileSystem}
import org.apache.parquet.hadoop.ParquetInputFormat._

import org.apache.spark.Partition
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.paths.SparkPath
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.jni.{FileFailure, Handle, Native, ChecksumFailure, ReadSettings}
import org.apache.spark.sql.farro.substrait.Scans
import org.apache.spark.sql.farro.{Internals, Shim}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.util.SerializableConfiguration

/**
 * The files that Spark's scan has given the task. That scan reads each one that ours would not read just alike.
 *
 * @param rowBytes is a guess at the size of a stored row
 * @param hadoop is there if any file is not local
 */
private[farro] final class FileInput(
    val columns: Columns,
    constants: Columns,
    settings: ReadSettings,
    val ignoresMissingFiles: Boolean,
    rowBytes: Int,
    val hadoop: Option[Broadcast[SerializableConfiguration]],
    val filesOnSpark: SQLMetric
) extends PartitionedInput {
  override def bind(binding: Binding, rdd: RDD[_], partition: Partition): Unit = {
    val (library, own) = (Native.library, partition.asInstanceOf[FilePartition])
    val paths = own.files.map(file => if (FileInput.isLocal(file)) file.pathUri.getPath else file.toPath.toString)
    val numbers = own.files.flatMap { file =>
      val size = if (FileInput.isLocal(file)) -1 else file.fileSize
      Seq(file.start, file.start + file.length, size, file.length / rowBytes)
    }
    val files = new TaskFiles(this, rdd, own, binding.task)
    val counter = Using.resource(Rows.toBatch(own.files.map(_.partitionValues), constants)) { values =>
      new Handle(
        library.bindFiles(binding.stage, binding.table, columns.native, paths, numbers, files, values.id, settings)
      )
    }
    // Spark's reader overwrites the task's count when the task ends. Its listeners come later, and so run earlier.
    binding.task.addTaskCompletionListener[Unit] { task =>
      Using.resource(counter)(_ => task.taskMetrics().inputMetrics.incBytesRead(library.localBytesRead(counter.id)))
    }
  }
}

private[farro] object FileInput {

  /** About how much smaller a row is in Parquet than by its types' default sizes. */
  private val Compression = 4

  def of(scan: FileSourceScanExec, session: Shim.Session, filesOnSpark: SQLMetric): FileInput = {
    val (relation, conf) = (scan.relation, session.sessionState.conf)
    val files = scan.inputRDD.partitions.view.flatMap(_.asInstanceOf[FilePartition].files)
    val hadoop = session.sessionState.newHadoopConfWithOptions(relation.options)
    new FileInput(
      new Columns(Scans.columns(scan)),
      Columns.of(relation.partitionSchema.map(_.dataType)),
      settings(conf, hadoop, files.find(isLocal)),
      new FileSourceOptions(CaseInsensitiveMap(relation.options)).ignoreMissingFiles,
      (relation.dataSchema.defaultSize / Compression).max(1),
      Option.unless(files.forall(isLocal))(session.sparkContext.broadcast(new SerializableConfiguration(hadoop))),
      filesOnSpark
    )
  }

  private def settings(conf: SQLConf, hadoop: Configuration, local: Option[PartitionedFile]): ReadSettings = {
    val pushesDown = conf.parquetFilterPushDown && conf.parquetFilterPushDownDate &&
      conf.parquetFilterPushDownTimestamp && conf.parquetFilterPushDownDecimal
    ReadSettings(
      caseSensitive = conf.caseSensitiveAnalysis,
      statistics = pushesDown && hadoop.getBoolean(STATS_FILTERING_ENABLED, true),
      pageIndex = hadoop.getBoolean(COLUMN_INDEX_FILTERING_ENABLED, true),
      pageChecksums = hadoop.getBoolean(PAGE_VERIFY_CHECKSUM_ENABLED, true),
      localChecksums = local.exists(file => verifiesChecksums(file.toPath.getFileSystem(hadoop)))
    )
  }

  /** Hive wraps the local file system in others. */
  @tailrec private def verifiesChecksums(system: FileSystem): Boolean = system match {
    case checked: ChecksumFileSystem => Internals.verifiesChecksums(checked)
    case wrapper: FilterFileSystem   => verifiesChecksums(wrapper.getRawFileSystem)
    case _                           => false
  }

  def isLocal(file: PartitionedFile): Boolean = file.pathUri.getScheme == "file"

  def sparksError(failure: FileFailure): Throwable = {
    val advice = s"; set $PAGE_VERIFY_CHECKSUM_ENABLED to false to read the page as it is"
    QueryExecutionErrors.cannotReadFilesError(
      if (failure.isInstanceOf[ChecksumFailure]) new FileFailure(failure.getMessage + advice, failure.path)
      else failure,
      SparkPath.fromPathString(failure.path.replaceFirst("^/", "file:///")).urlEncoded
    )
  }
}
