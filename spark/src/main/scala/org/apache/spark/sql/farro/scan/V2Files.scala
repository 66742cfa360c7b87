package org.apache.spark.sql.farro.scan

import scala.jdk.CollectionConverters._

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.datasources.v2.parquet.ParquetScan
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.substrait.{holding, Types}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/** A scan of Parquet files by Spark's second API, which `spark.sql.sources.useV1SourceList` turns on. */
private final class V2Files(node: BatchScanExec, scan: ParquetScan) extends SparkFiles {
  override protected def conf: SQLConf = scan.sparkSession.sessionState.conf
  override protected def options: Map[String, String] = scan.options.asCaseSensitiveMap.asScala.toMap
  override protected def dataFilters: Seq[Expression] = scan.dataFilters
  override protected def requested: StructType = scan.readDataSchema
  override protected def partitionSchema: StructType = scan.readPartitionSchema
  override protected def rescales: Boolean = isVectorized
  override def sizeInBytes: Long = scan.fileIndex.sizeInBytes
  override def driverMetrics: Map[String, SQLMetric] = node.customMetrics

  override def refusals: Seq[String] =
    if (scan.pushedAggregate.isDefined) Seq("an aggregate that is read from the files' footers")
    else
      super.refusals ++ Types.refusals(requested.map(_.dataType)) ++
        holding((node.output.size != requested.size + partitionSchema.size) -> "metadata columns")

  override def plan(): PlannedFiles = {
    val lister = new V2Lister(new FileValues(defaults.toArray, partitionSchema.map(_.dataType).toArray))
    val files = node.inputRDD.partitions.view.flatMap(V2Lister.files)
    planned(node.inputRDD, lister, files, scan.hadoopConf, scan.dataSchema)
  }
}

private final class V2Lister(values: FileValues) extends FileLister {
  override def files(rdd: RDD[_], partition: Partition, task: TaskContext): Seq[ScanFile] =
    V2Lister.files(partition).map { file =>
      new ScanFile(file) {
        override def value(column: Int): Any = values(file, column)
        override def rows(): Iterator[InternalRow] =
          rowsOf(rdd, InputPartitions.alone(partition.index, FilePartition(partition.index, Array(file))), task)
      }
    }
}

private object V2Lister {
  def files(partition: Partition): Seq[PartitionedFile] =
    InputPartitions.of(partition).flatMap(_.asInstanceOf[FilePartition].files)
}
