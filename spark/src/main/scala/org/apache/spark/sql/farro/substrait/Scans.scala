package org.apache.spark.sql.farro.substrait

import scala.util.Try

import org.apache.spark.sql.catalyst.CatalystTypeConverters.{convertToCatalyst, convertToScala}
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet, Literal}
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, ResolveDefaultColumns}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.parquet.{ParquetFileFormat, ParquetOptions, ParquetUtils}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, DatetimeType, StringType, StructType}

/** Says which scans are native. What depends on a file's own schema is decided by the task that opens it. */
private[farro] object Scans {

  /** The stored columns and then the partition's, under their own names. */
  def columns(scan: FileSourceScanExec): StructType = StructType(scan.requiredSchema ++ scan.relation.partitionSchema)

  /** Whether a constant comes back changed from its Java form: bytes that are not UTF-8, or a day that 1582 skipped. */
  private def changesInJava(expression: Expression): Boolean = {
    def changes(kind: DataType)(value: Any): Boolean =
      (kind == StringType || kind.isInstanceOf[DatetimeType]) &&
        !Try(convertToCatalyst(convertToScala(value, kind))).toOption.contains(value)
    expression match {
      case Literal(value, kind) => changes(kind)(value)
      case InSet(child, values) => values.exists(changes(child.dataType))
      case _                    => false
    }
  }

  /** Throws [[Unsupported]], with every reason, unless the scan can be native. */
  def check(scan: FileSourceScanExec): Unit = {
    val (relation, stored) = (scan.relation, scan.requiredSchema)
    val isParquet = relation.fileFormat.getClass == classOf[ParquetFileFormat]
    val hasRowIndex = stored.fieldNames.contains(ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME)
    val general = holding(
      !isParquet -> s"the format ${relation.fileFormat}",
      (hasRowIndex || scan.output.size != columns(scan).size) -> "metadata columns",
      (columns(scan).fieldNames.distinct.length != columns(scan).size) -> "two columns of one name",
      ResolveDefaultColumns.hasExistenceDefaultValues(stored) -> "columns with default values",
      new FileSourceOptions(CaseInsensitiveMap(relation.options)).ignoreCorruptFiles -> "ignoring corrupt files"
    )
    refuseFor(general ++ (if (isParquet) parquetRefusals(scan) else Nil) ++ Types.refusals(scan.output.map(_.dataType)))
  }

  private def parquetRefusals(scan: FileSourceScanExec): Seq[String] = {
    val (conf, stored) = (SQLConf.get, scan.requiredSchema)
    val hasTimes = stored.existsRecursively(_.isInstanceOf[DatetimeType])
    def modes = {
      val options = new ParquetOptions(scan.relation.options, conf)
      Seq(options.datetimeRebaseModeInRead, options.int96RebaseModeInRead).map(_.toString)
    }
    holding(
      (conf.parquetFieldIdReadEnabled && ParquetUtils.hasFieldIds(stored)) -> "columns that are found by their ids",
      // Spark turns such a constant into another, and then skips row groups by that.
      scan.dataFilters.exists(_.exists(changesInJava)) ->
        "a filter by a string that is not UTF-8, or by a time that the Julian calendar's end skipped",
      (hasTimes && modes.exists(!_.equalsIgnoreCase("CORRECTED"))) -> "a rebase mode other than CORRECTED",
      (hasTimes && conf.isParquetINT96TimestampConversion) -> SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION.key
    )
  }
}
