package org.apache.spark.sql.farro.scan

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.{DataType, StringType}

/** A scan's last column that stands for `input_file_name()`. Spark's reader takes it for metadata that no file has. */
private[farro] object InputFile {
  val Name = "__farro_input_file_name"

  def column(): AttributeReference =
    AttributeReference(Name, StringType, nullable = false, FileSourceConstantMetadataStructField.metadata(Name))()

  /** Fills it in, in rows of these types from Spark's reader. */
  def named(rows: Iterator[InternalRow], types: Seq[DataType], file: PartitionedFile): Iterator[InternalRow] = {
    val others = types.init.zipWithIndex.map { case (kind, at) => BoundReference(at, kind, nullable = true) }
    rows.map(UnsafeProjection.create(others :+ Literal(file.urlEncodedPath)))
  }
}
