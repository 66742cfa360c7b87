package org.apache.spark.sql.farro.scan

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.paths.SparkPath
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.connector.read.PartitionReaderFactory
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.types.DataType
import org.apache.spark.unsafe.types.UTF8String
import org.apache.spark.util.CompletionIterator

/** @param default is its value in a file that lacks it */
private final case class IcebergColumn(id: Int, dataType: DataType, origin: Origin.Value, default: Any)

/**
 * @param columns are the `selected` ones, and then those that only equality deletes read
 * @param nestedIds are those of all the fields inside them
 */
private final class IcebergLister(
    factory: PartitionReaderFactory,
    isColumnar: Boolean,
    val columns: IndexedSeq[IcebergColumn],
    val selected: Int,
    val nestedIds: Set[Int],
    splits: Option[SQLMetric],
    deletes: Option[SQLMetric]
) extends FileLister {
  override def files(rdd: RDD[_], partition: Partition, task: TaskContext): Seq[ScanFile] =
    InputPartitions.of(partition).toList.flatMap { input =>
      val own = if (isColumnar) factory.createColumnarReader(input) else factory.createReader(input)
      val (reader, tasks) = (new Iceberg.Reader(new Reflected(own)), Iceberg.tasks(input))
      task.addTaskCompletionListener[Unit] { _ =>
        deletes.foreach(_ += reader.deleted)
        own.close()
      }
      splits.foreach(_ += tasks.size.toLong)
      tasks.map(IcebergFile(this, reader, _, task))
    }
}

private final class IcebergFile(
    split: PartitionedFile,
    override val storage: Option[Storage],
    lister: IcebergLister,
    reader: Iceberg.Reader,
    task: Iceberg.Task,
    context: TaskContext
) extends ScanFile(split) {
  private val columns = lister.columns
  private val constants = reader.constants(task)
  private val deleteFiles = task.deletes
  private val keyFiles = deleteFiles.groupBy(_.equalityIds) - Nil

  /** Iceberg has rules of its own for when a struct with a partition's value in it is null. */
  override val isNative: Boolean = storage.isDefined && !constants.keys.exists(lister.nestedIds) &&
    columns.forall(column => constants.get(column.id).forall(value => Try(Literal(value, column.dataType)).isSuccess))

  override def fieldId(path: String): Option[Int] = reader.mappedId(path)

  /** Rows have a lineage only in a file that was given a first id. */
  private def constant(column: IcebergColumn): Option[Any] = column.origin match {
    case Origin.RowId | Origin.Inherited => constants.get(IcebergFiles.RowId).flatMap(_ => constants.get(column.id))
    case _                               => constants.get(column.id)
  }

  override def origin(at: Int, usual: Origin.Value): Origin.Value = usual match {
    case _ if at >= lister.selected && !keyFiles.keys.exists(_.contains(columns(at).id)) => Origin.Constant
    case Origin.Default if constants.contains(columns(at).id)                            => Origin.Constant
    case Origin.RowId | Origin.Inherited if value(at) == null                            => Origin.Constant
    case _                                                                               => usual
  }

  override def value(at: Int): Any = if (isNative) constant(columns(at)).getOrElse(columns(at).default) else null

  /** The filter is not kept, since it holds on to all that it has loaded. */
  override def markDeleted(deleted: DeletedRows): Unit =
    if (deleteFiles.nonEmpty) reader.deletes(task).positions(deleted)

  override def deletedKeys: Seq[DeletedKeys] = keyFiles.toList.map { case (ids, files) =>
    val (deletes, positions) = (reader.deletes(task), ids.map(id => columns.indexWhere(_.id == id)))
    require(!positions.contains(-1), "a key is inside a struct")
    val fields = ids.flatMap(id => deletes.columns.find(_.id == id))
    val types = positions.map(columns(_).dataType)
    require(fields.map(_.dataType) == types && types.forall(IcebergFiles.isKey), "a key has another type")
    def rows(file: Iceberg.File) = {
      val keys = deletes.keys(file, fields)
      // Iceberg decodes a row's strings, so bytes that are not UTF-8 may equal such a key.
      val isAmbiguous = (key: InternalRow) =>
        types.indices.map(at => key.get(at, types(at))).exists {
          case text: UTF8String => text.contains(IcebergFile.Replacement)
          case _                => false
        }
      require(!keys.exists(isAmbiguous), "a key has the replacement character")
      keys
    }
    DeletedKeys(positions, files.map(file => KeyFile(file.location)(() => rows(file))))
  }

  override def rows(): Iterator[InternalRow] = {
    var open = Option(reader.open(task))
    def close(): Unit = {
      open.foreach(_.close())
      open = None
    }
    context.addTaskCompletionListener[Unit](_ => close())
    CompletionIterator[InternalRow, Iterator[InternalRow]](flattened(open.get.asScala), close())
  }
}

private object IcebergFile {
  private val Replacement = UTF8String.fromString("\uFFFD")

  def apply(lister: IcebergLister, reader: Iceberg.Reader, task: Iceberg.Task, context: TaskContext): IcebergFile = {
    val file = task.file
    // Without a storage it is left to Iceberg, which has its own error for a location that it cannot open.
    val located = Try {
      require(file.format == IcebergFiles.Parquet && !file.isEncrypted)
      val input = reader.input(file)
      input.hadoop.fold((SparkPath.fromPathString(file.location), Storage.Custom(input.read): Storage)) {
        case (path, conf) => (SparkPath.fromPath(path), Storage.Hadoop(conf))
      }
    }.toOption
    val path = located.fold(SparkPath.fromPathString("file:/"))(_._1)
    val split = PartitionedFile(InternalRow.empty, path, task.start, task.length, fileSize = file.size)
    new IcebergFile(split, located.map(_._2), lister, reader, task, context)
  }
}
