package org.apache.spark.sql.farro.scan

import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils
import org.apache.spark.sql.types._

/** What the library cannot tell from a scan's Substrait types, as `Bridge.bindFiles` takes it. */
private[farro] object FieldRules {

  /** Marks a field that stands for a path into a variant, which no file has under that name. */
  private val VariantPath = "__VARIANT_METADATA_KEY"

  def apply(kind: DataType): Seq[Long] = parts(kind).flatMap { field =>
    val id = if (ParquetUtils.hasFieldId(field)) ParquetUtils.getFieldId(field).toLong else Long.MaxValue
    val mayBeMissing = field.nullable && !field.metadata.contains(VariantPath)
    val flags = Seq(mayBeMissing, mayBeNarrower(field.dataType), field.dataType == StringType)
    (id +: flags.map(if (_) 1L else 0L)) ++ apply(field.dataType)
  }

  private def parts(kind: DataType): Seq[StructField] = kind match {
    case fields: StructType     => fields
    case ArrayType(item, _)     => Seq(StructField("element", item))
    case MapType(key, value, _) => Seq(StructField("key", key), StructField("value", value))
    case _                      => Nil
  }

  /** The library takes an interval or a time for an integer, but no reader widens one. */
  private def mayBeNarrower(kind: DataType): Boolean =
    kind.isInstanceOf[NumericType] || kind == TimestampNTZType
}
