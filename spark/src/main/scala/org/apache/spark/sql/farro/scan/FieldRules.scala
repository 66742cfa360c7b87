package org.apache.spark.sql.farro.scan

import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils
import org.apache.spark.sql.types._

/** What the library cannot tell from a scan's Substrait types, as `Bridge.bindFiles` takes it. */
private[farro] object FieldRules {

  /** Marks a field that stands for a path into a variant, which no file has under that name. */
  private val VariantPath = "__VARIANT_METADATA_KEY"

  def apply(kind: DataType): Seq[Long] = kind match {
    case fields: StructType =>
      fields.flatMap { field =>
        val id = if (ParquetUtils.hasFieldId(field)) ParquetUtils.getFieldId(field).toLong else Long.MaxValue
        val flags = Seq(field.nullable && !field.metadata.contains(VariantPath), mayBeNarrower(field.dataType))
        (id +: flags.map(if (_) 1L else 0L)) ++ apply(field.dataType)
      }
    case ArrayType(item, _)     => apply(item)
    case MapType(key, value, _) => apply(key) ++ apply(value)
    case _                      => Nil
  }

  /** The library takes an interval or a time for an integer, but no reader widens one. */
  private def mayBeNarrower(kind: DataType): Boolean = kind match {
    case ArrayType(item, _)     => mayBeNarrower(item)
    case MapType(key, value, _) => mayBeNarrower(key) && mayBeNarrower(value)
    case _: StructType | _: NumericType | StringType | BinaryType | BooleanType => true
    case _ => Seq(DateType, TimestampType, TimestampNTZType).contains(kind)
  }
}
