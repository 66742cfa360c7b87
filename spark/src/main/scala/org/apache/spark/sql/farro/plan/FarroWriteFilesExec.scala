package org.apache.spark.sql.farro.plan

import java.util.{Date, Locale}

import scala.jdk.CollectionConverters._

import org.apache.spark.TaskContext
import org.apache.spark.internal.io.SparkHadoopWriterUtils
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.catalog.BucketSpec
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.connector.write.WriterCommitMessage
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.{FileFormat, WriteFilesExec, WriteFilesSpec}
import org.apache.spark.sql.execution.datasources.parquet.{ParquetFileFormat, ParquetOptions, ParquetUtils}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.{holding, refuseFor, Types}
import org.apache.spark.sql.farro.task.{CalendarCheck, ParquetOutput, WriteTask}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.SQLConf.ParquetOutputTimestampType.TIMESTAMP_MILLIS
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Writes native batches as Parquet, under Spark's commit protocol. Spark 3.5 looks for its own class in the plan. */
private[farro] final class FarroWriteFilesExec(
    input: SparkPlan,
    format: FileFormat,
    partitionedBy: Seq[Attribute],
    buckets: Option[BucketSpec],
    settings: Map[String, String],
    fixedPartitions: Map[String, String]
) extends WriteFilesExec(input, format, partitionedBy, buckets, settings, fixedPartitions) {
  override def doExecuteWrite(spec: WriteFilesSpec): RDD[WriterCommitMessage] = {
    val batches = child.executeColumnar()
    val write =
      new WriteTask(spec.description, spec.committer, SparkHadoopWriterUtils.createJobTrackerID(new Date), conf)
    // Even a write of nothing leaves a file with the schema.
    val parts = if (batches.partitions.isEmpty) sparkContext.parallelize(Seq.empty[ColumnarBatch], 1) else batches
    parts.mapPartitionsInternal(rows => Iterator(write.run(rows, TaskContext.get())))
  }

  /** A parent keeps its old child if the new one is equal to that. */
  override def canEqual(other: Any): Boolean = other.isInstanceOf[FarroWriteFilesExec]

  override def equals(other: Any): Boolean = canEqual(other) && super.equals(other)

  override def hashCode: Int = super.hashCode

  override def withNewChildInternal(changed: SparkPlan): WriteFilesExec = FarroWriteFilesExec(this, changed)
}

private[farro] object FarroWriteFilesExec {
  def apply(write: WriteFilesExec, input: SparkPlan): FarroWriteFilesExec = {
    import write._
    new FarroWriteFilesExec(input, fileFormat, partitionColumns, bucketSpec, options, staticPartitions)
  }

  /** Throws `Unsupported`, with every reason, unless the files would be as Spark's settings ask. */
  def check(write: WriteFilesExec): Unit = {
    val isParquet = write.fileFormat.getClass == classOf[ParquetFileFormat]
    val isConcurrent = write.conf.maxConcurrentOutputFileWriters > 0 && write.partitionColumns.nonEmpty
    val general = holding(
      !isParquet -> s"the format ${write.fileFormat}",
      write.bucketSpec.isDefined -> "buckets",
      isConcurrent -> SQLConf.MAX_CONCURRENT_OUTPUT_FILE_WRITERS.key
    )
    val types = Types.refusals(write.child.output.map(_.dataType))
    refuseFor(general ++ (if (isParquet) parquetRefusals(write) else Nil) ++ types)
  }

  private def parquetRefusals(write: WriteFilesExec): Seq[String] = {
    val conf = write.conf
    val stored = StructType(write.child.schema.filterNot(field => write.partitionColumns.exists(_.name == field.name)))
    val codec = new ParquetOptions(write.options, conf).compressionCodecClassName
    val isInMillis = conf.parquetOutputTimestampType == TIMESTAMP_MILLIS
    val settings =
      write.session.sessionState.newHadoopConfWithOptions(write.options).getPropsWithPrefix("parquet.").keySet.asScala
    holding(
      conf.writeLegacyParquetFormat -> SQLConf.PARQUET_WRITE_LEGACY_FORMAT.key,
      (conf.parquetFieldIdWriteEnabled && ParquetUtils.hasFieldIds(stored)) -> "columns with ids",
      stored.existsRecursively(kind => kind == NullType || Shim.isTime(kind)) ->
        "a column of nulls or of times",
      !ParquetOutput.Codecs.contains(codec.toUpperCase(Locale.ROOT)) -> s"the codec $codec",
      !stored.forall(field => CalendarCheck.covers(field.dataType, conf)) ->
        "the rebase mode LEGACY, or EXCEPTION for times inside a nested type",
      (isInMillis && stored.existsRecursively(_ == TimestampType)) -> s"timestamps as $TIMESTAMP_MILLIS"
    ) ++ settings.toSeq.map("parquet." + _).filterNot(ParquetOutput.Settings).sorted ++
      // From Spark 4.2 on, such an option takes the place of the session's setting.
      write.options.keys.filter(_.toLowerCase(Locale.ROOT).startsWith("spark.sql.parquet."))
  }
}
