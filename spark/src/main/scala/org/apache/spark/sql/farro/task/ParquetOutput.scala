package org.apache.spark.sql.farro.task

import java.util.Locale

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.parquet.hadoop.{ParquetInputFormat, ParquetOutputFormat}
import org.apache.parquet.hadoop.util.HadoopOutputFile
import org.apache.parquet.schema.Type

import org.apache.spark.{SPARK_VERSION_SHORT, TaskContext}
import org.apache.spark.sql.SPARK_VERSION_METADATA_KEY
import org.apache.spark.sql.execution.datasources.parquet.{ParquetReadSupport, SparkToParquetSchemaConverter}
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.types._

/** The Parquet files of one write. Made on the driver, from the settings that Spark has prepared for its own writer. */
private[farro] final class ParquetOutput(schema: StructType, @transient private val prepared: Configuration)
    extends Serializable {
  private val columns = Columns.of(schema.map(_.dataType))

  private val (message, names) = {
    val converter = new SparkToParquetSchemaConverter(prepared)
    def nodes(node: Type): Seq[String] =
      node.getName +: (if (node.isPrimitive) Nil else node.asGroupType.getFields.asScala.toSeq.flatMap(nodes))
    (converter.convert(ParquetOutput.unnamed(schema)).toString, nodes(converter.convert(schema)).toArray)
  }

  private val footer = Array(
    SPARK_VERSION_METADATA_KEY,
    SPARK_VERSION_SHORT,
    ParquetReadSupport.SPARK_METADATA_KEY,
    schema.json
  )
  private val codec = ParquetOutput.Codecs(prepared.get(ParquetOutputFormat.COMPRESSION).toUpperCase(Locale.ROOT))
  private val groupBytes = ParquetOutputFormat.getLongBlockSize(prepared)
  private val pageBytes = ParquetOutputFormat.getPageSize(prepared)
  private val dictionaries = ParquetOutputFormat.getEnableDictionary(prepared)

  def create(path: String, conf: Configuration, task: TaskContext): File = new File(new Path(path), conf, task)

  final class File(path: Path, conf: Configuration, task: TaskContext) extends AutoCloseable {
    private val library = Native.library
    private val stream = HadoopOutputFile.fromPath(path, conf).create(groupBytes)
    private val memory = new NativeMemory(task, floor = 8 << 20, _ => ())
    private val writer = new Handle(
      library.newParquetWriter(
        columns.native,
        message,
        names,
        footer,
        codec,
        groupBytes,
        pageBytes,
        dictionaries,
        stream,
        memory
      )
    )
    private var canFinish = true

    def write(batch: Long, start: Int, count: Int): Unit = {
      canFinish = false
      library.writeParquet(writer.id, batch, start, count)
      canFinish = true
    }

    override def close(): Unit = Using.resources(stream, memory, writer) { (_, _, _) =>
      if (canFinish) {
        canFinish = false
        library.finishParquet(writer.id)
      }
    }
  }
}

private[farro] object ParquetOutput {

  /** With names that the text of a Parquet schema can hold. */
  private def unnamed(struct: StructType): StructType = {
    def within(kind: DataType): DataType = kind match {
      case inner: StructType => unnamed(inner)
      case array: ArrayType  => array.copy(elementType = within(array.elementType))
      case map: MapType      => map.copy(keyType = within(map.keyType), valueType = within(map.valueType))
      case other             => other
    }
    StructType(struct.zipWithIndex.map { case (field, at) =>
      StructField(s"c$at", within(field.dataType), field.nullable)
    })
  }

  /** The native library's names for Parquet's codecs, at Parquet's default levels. */
  val Codecs: Map[String, String] =
    Map(
      "UNCOMPRESSED" -> "uncompressed",
      "SNAPPY" -> "snappy",
      "GZIP" -> "gzip(6)",
      "ZSTD" -> "zstd(3)",
      "LZ4_RAW" -> "lz4_raw"
    )

  /** The settings of Parquet's that are honoured. Any other, as for encryption, leaves the write to Spark. */
  val Settings: Set[String] =
    Set(
      ParquetOutputFormat.COMPRESSION,
      ParquetOutputFormat.BLOCK_SIZE,
      ParquetOutputFormat.PAGE_SIZE,
      ParquetOutputFormat.ENABLE_DICTIONARY,
      ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED,
      ParquetInputFormat.STATS_FILTERING_ENABLED,
      ParquetInputFormat.COLUMN_INDEX_FILTERING_ENABLED
    )
}
