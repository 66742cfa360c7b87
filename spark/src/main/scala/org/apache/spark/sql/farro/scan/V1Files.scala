package org.apache.spark.sql.farro.scan

import org.apache.hadoop.conf.Configuration

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.CatalystTypeConverters.convertToCatalyst
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.substrait.holding
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructField, StructType}

/** A scan of Spark's first API for files, which is its default. */
private class V1Files(scan: FileSourceScanExec) extends SparkFiles {
  private def relation = scan.relation

  override protected def conf: SQLConf = relation.sparkSession.sessionState.conf
  override protected def options: Map[String, String] = relation.options
  override protected def dataFilters: Seq[Expression] = scan.dataFilters
  override protected def requested: StructType = scan.requiredSchema
  override protected def partitionSchema: StructType = relation.partitionSchema
  override protected def rescales: Boolean = true
  override def sizeInBytes: Long = relation.sizeInBytes
  override def driverMetrics: Map[String, SQLMetric] = scan.driverMetrics

  override protected def constants: Seq[StructField] =
    partitionSchema ++ scan.fileConstantMetadataColumns.map(column => StructField(column.name, column.dataType))

  protected def formatRefusals: Seq[String] =
    holding((relation.fileFormat.getClass != classOf[ParquetFileFormat]) -> s"the format ${relation.fileFormat}")

  override def refusals: Seq[String] =
    Some(formatRefusals).filter(_.nonEmpty).getOrElse {
      super.refusals ++ holding((scan.output.size != requested.size + constants.size) -> "metadata columns")
    }

  /** The values of the requested columns that are constants or have defaults. */
  protected def values: Seq[Any] = defaults

  protected def deletes(hadoop: Configuration): Option[Deletes] = None

  override def plan(): PlannedFiles = {
    val hadoop = relation.sparkSession.sessionState.newHadoopConfWithOptions(options)
    val metadata = scan.fileConstantMetadataColumns.map(_.name).toList
    val extractors = relation.fileFormat.fileConstantMetadataExtractors.filter(entry => metadata.contains(entry._1))
    val fileValues = new FileValues(values.toArray, partitionSchema.map(_.dataType).toArray, metadata, extractors)
    val files = scan.inputRDD.partitions.view.flatMap(_.asInstanceOf[FilePartition].files)
    val named = Option.when(metadata.contains(InputFile.Name))(scan.output.map(_.dataType).toList)
    planned(scan.inputRDD, new V1Lister(fileValues, deletes(hadoop), named), files, hadoop, relation.dataSchema)
  }
}

/** Finds the deleted rows of a file. */
private trait Deletes extends Serializable {
  def mark(file: PartitionedFile, deleted: DeletedRows): Unit
}

/** A file's constants: those among the requested columns, then the partition's values, then the fields of `_metadata`. */
private final class FileValues(
    requested: Array[Any],
    partition: Array[DataType],
    metadata: Seq[String] = Nil,
    extractors: Map[String, PartitionedFile => Any] = Map.empty
) extends Serializable {
  def apply(file: PartitionedFile, column: Int): Any = column - requested.length match {
    case at if at < 0                => requested(column)
    case at if at < partition.length =>
      if (file.partitionValues.isNullAt(at)) null else file.partitionValues.get(at, partition(at))
    case at if metadata(at - partition.length) == InputFile.Name => convertToCatalyst(file.urlEncodedPath)
    case at                                                      =>
      val name = metadata(at - partition.length)
      convertToCatalyst(
        extractors.get(name).fold(file.otherConstantMetadataColumnValues.getOrElse(name, null))(_(file))
      )
  }
}

/** @param named has the types of the scan's columns, if the last is an [[InputFile]] */
private final class V1Lister(values: FileValues, deletes: Option[Deletes], named: Option[Seq[DataType]])
    extends FileLister {
  override def files(rdd: RDD[_], partition: Partition, task: TaskContext): Seq[ScanFile] =
    partition.asInstanceOf[FilePartition].files.toSeq.map { file =>
      new ScanFile(file) {
        override def value(column: Int): Any = values(file, column)
        override def markDeleted(deleted: DeletedRows): Unit = deletes.foreach(_.mark(file, deleted))
        override def rows(): Iterator[InternalRow] = {
          val own = rowsOf(rdd, FilePartition(partition.index, Array(file)), task)
          named.fold(own)(InputFile.named(own, _, file))
        }
      }
    }
}
