package org.apache.spark.sql.farro.task

import scala.annotation.tailrec
import scala.util.Using

import org.apache.hadoop.fs.{ChecksumFileSystem, FileSystem, FilterFileSystem}
import org.apache.parquet.hadoop.ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED

import org.apache.spark.Partition
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.paths.SparkPath
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.Internals
import org.apache.spark.sql.farro.jni.{ChecksumFailure, FileFailure, Handle, MatchRules, Native, ReadSettings}
import org.apache.spark.sql.farro.scan._
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/**
 * The files that a scan's source has given the task. That source reads each one that ours would not read just alike.
 *
 * @param withKeys are the columns, and then those that only deletes read
 * @param origins has one for each of those, and `constants` are those that a file may have a value for
 * @param rowBytes is a guess at the size of a stored row
 * @param hadoop is there if any file is not local
 */
private[farro] final class FileInput(
    lister: FileLister,
    val columns: Columns,
    val withKeys: Columns,
    origins: Array[Byte],
    constants: Columns,
    fields: Array[Long],
    rules: MatchRules,
    settings: ReadSettings,
    val ignoresMissingFiles: Boolean,
    rowBytes: Int,
    val hadoop: Option[Broadcast[SerializableConfiguration]],
    val filesOnSpark: SQLMetric
) extends PartitionedInput {
  override def bind(binding: Binding, rdd: RDD[_], partition: Partition): Unit = {
    val (library, own) = (Native.library, lister.files(rdd, partition, binding.task).toArray)
    def isLocal(file: ScanFile) =
      FileInput.isLocal(file.split.filePath) && !file.storage.exists(_.isInstanceOf[Storage.Custom])
    val paths = own.map(file => if (isLocal(file)) file.split.pathUri.getPath else file.split.toPath.toString)
    val numbers = own.flatMap { file =>
      val (split, size) = (file.split, if (isLocal(file)) -1 else file.split.fileSize)
      Seq(split.start, split.start + split.length, size, split.length / rowBytes, if (file.isNative) 1L else 0L)
    }
    val valued = origins.indices.filter(column => FileInput.isValued(Origin(origins(column)))).toArray
    val sources = own.flatMap { file =>
      val changed = origins.clone()
      for (column <- valued) changed(column) = file.origin(column, Origin(origins(column))).id.toByte
      changed
    }
    val values = own.map(file => new GenericInternalRow(valued.map(file.value)))
    val files = new TaskFiles(this, own, binding)
    val counter = Using.resource(Rows.toBatch(values, constants)) { batch =>
      val (stage, table, schema) = (binding.stage, binding.table, withKeys.native)
      new Handle(
        library.bindFiles(
          stage,
          table,
          schema,
          paths,
          numbers,
          sources,
          files,
          batch.id,
          valued,
          fields,
          rules,
          settings
        )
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

  def of(leaf: ParquetLeaf, files: PlannedFiles, filesOnSpark: SQLMetric): FileInput = {
    val (schema, local) = (leaf.schema, files.paths.find(isLocal))
    val (columns, all) = (new Columns(schema), leaf.columns ++ files.keys)
    val withKeys = if (files.keys.isEmpty) columns else new Columns(StructType(schema ++ files.keys.map(_.field)))
    new FileInput(
      files.lister,
      columns,
      withKeys,
      all.map(_.origin.id.toByte).toArray,
      Columns.of(all.filter(column => isValued(column.origin)).map(_.field.dataType)),
      FieldRules(withKeys.struct).toArray,
      files.rules,
      files.settings
        .copy(localChecksums = local.exists(at => verifiesChecksums(at.toPath.getFileSystem(files.hadoop)))),
      files.ignoresMissingFiles,
      (files.rowBytes / Compression).max(1),
      Option
        .unless(files.paths.forall(isLocal))(files.rdd.context.broadcast(new SerializableConfiguration(files.hadoop))),
      filesOnSpark
    )
  }

  private def isValued(origin: Origin.Value): Boolean = origin != Origin.Stored && origin != Origin.Position

  /** Hive wraps the local file system in others. */
  @tailrec private def verifiesChecksums(system: FileSystem): Boolean = system match {
    case checked: ChecksumFileSystem => Internals.verifiesChecksums(checked)
    case wrapper: FilterFileSystem   => verifiesChecksums(wrapper.getRawFileSystem)
    case _                           => false
  }

  def isLocal(path: SparkPath): Boolean = path.toUri.getScheme == "file"

  def sparksError(failure: FileFailure): Throwable = {
    val advice = s"; set $PAGE_VERIFY_CHECKSUM_ENABLED to false to read the page as it is"
    QueryExecutionErrors.cannotReadFilesError(
      if (failure.isInstanceOf[ChecksumFailure]) new FileFailure(failure.getMessage + advice, failure.path)
      else failure,
      SparkPath.fromPathString(failure.path.replaceFirst("^/", "file:///")).urlEncoded
    )
  }
}
