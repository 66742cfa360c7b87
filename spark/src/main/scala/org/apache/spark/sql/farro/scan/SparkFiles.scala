package org.apache.spark.sql.farro.scan

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.parquet.hadoop.ParquetInputFormat._

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.CatalystTypeConverters.{convertToCatalyst, convertToScala}
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet, Literal}
import org.apache.spark.sql.catalyst.util.{CaseInsensitiveMap, ResolveDefaultColumns}
import org.apache.spark.sql.execution.ScalarSubquery
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.execution.datasources.parquet.{ParquetFileFormat, ParquetOptions, ParquetUtils}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.{EmptyStructs, MatchRules, ReadSettings, Widening}
import org.apache.spark.sql.farro.substrait.holding
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** A leaf whose files Spark's own Parquet reader would read, and what that reader does in this version of Spark. */
private abstract class SparkFiles extends ParquetLeaf {
  protected def conf: SQLConf
  protected def options: Map[String, String]
  protected def dataFilters: Seq[Expression]

  /** What the reader is asked for. */
  protected def requested: StructType
  protected def partitionSchema: StructType

  override def refusals: Seq[String] = {
    val hasTimes = requested.existsRecursively(_.isInstanceOf[DatetimeType])
    holding(
      fileOptions.ignoreCorruptFiles -> "ignoring corrupt files",
      Try(defaults).isFailure -> "a default value that is not valid",
      requested.exists(field => isPosition(field) && field.dataType != LongType) -> "a row index of another type",
      // Spark turns such a constant into another, and then skips row groups by that.
      dataFilters.exists(_.exists(SparkFiles.changesInJava)) ->
        "a filter by a string that is not UTF-8, or by a time that the Julian calendar's end skipped",
      (hasTimes && conf.isParquetINT96TimestampConversion) -> SQLConf.PARQUET_INT96_TIMESTAMP_CONVERSION.key
    )
  }

  private def fileOptions = new FileSourceOptions(CaseInsensitiveMap(options))

  protected final def isVectorized: Boolean =
    ParquetUtils.isBatchReadSupportedForSchema(conf, StructType(requested ++ partitionSchema))

  protected def isPosition(field: StructField): Boolean =
    field.name == ParquetFileFormat.ROW_INDEX_TEMPORARY_COLUMN_NAME

  /** For each of the requested columns, the value that it has in a file which lacks it. */
  protected final lazy val defaults: Seq[Any] = ResolveDefaultColumns.existenceDefaultValues(requested).toSeq

  /** Spark's vectors take only plain defaults as they are, and parquet-mr places defaults by counting columns. */
  protected def requestedColumns: Seq[ScanColumn] = {
    val mayLackColumns = defaults.forall(_ == null) || isVectorized
    requested.zip(defaults).map {
      case (field, _) if isPosition(field)                                    => ScanColumn(field, Origin.Position)
      case (field, null) if mayLackColumns                                    => ScanColumn(field, Origin.Stored)
      case (field, _) if mayLackColumns && SparkFiles.isPlain(field.dataType) => ScanColumn(field, Origin.Default)
      case (field, _) => ScanColumn(field.copy(nullable = false), Origin.Stored)
    }
  }

  override lazy val columns: Seq[ScanColumn] = requestedColumns ++ constants.map(ScanColumn(_, Origin.Constant))

  /** The columns after the requested ones. */
  protected def constants: Seq[StructField] = partitionSchema

  /** Whether a decimal gets the requested scale. Spark's rows from parquet-mr have the file's until they are copied. */
  protected def rescales: Boolean

  protected final def planned(
      rdd: RDD[_],
      lister: FileLister,
      files: Iterable[PartitionedFile],
      hadoop: Configuration,
      stored: StructType
  ): PlannedFiles = {
    val pushesDown = conf.parquetFilterPushDown && conf.parquetFilterPushDownDate &&
      conf.parquetFilterPushDownTimestamp && conf.parquetFilterPushDownDecimal
    val settings = ReadSettings(
      statistics = pushesDown && hadoop.getBoolean(STATS_FILTERING_ENABLED, true),
      pageIndex = hadoop.getBoolean(COLUMN_INDEX_FILTERING_ENABLED, true),
      pageChecksums = hadoop.getBoolean(PAGE_VERIFY_CHECKSUM_ENABLED, true)
    )
    val paths = files.view.map(_.filePath)
    PlannedFiles(
      rdd,
      lister,
      paths,
      hadoop,
      settings,
      rules(hadoop),
      fileOptions.ignoreMissingFiles,
      stored.defaultSize
    )
  }

  /** The reader takes these settings from Hadoop's, where an option may have overridden them. */
  private def rules(hadoop: Configuration): MatchRules = {
    val parquet = new ParquetOptions(options, conf)
    val keepsStructs = Shim.keepsEmptyStructs && !hadoop.getBoolean(SparkFiles.NullStructs, false)
    val filterBytes = dataFilters.flatMap(_.flatMap(SparkFiles.constants)).collect { case number: Decimal =>
      number.toJavaBigDecimal.unscaledValue.bitLength / 8 + 1
    }
    MatchRules(
      caseSensitive = conf.caseSensitiveAnalysis,
      usesIds = hadoop.getBoolean(SQLConf.PARQUET_FIELD_ID_READ_ENABLED.key, false),
      needsIds =
        ParquetUtils.hasFieldIds(requested) && !hadoop.getBoolean(SQLConf.IGNORE_MISSING_PARQUET_FIELD_ID.key, false),
      trustsNames = true,
      widening =
        if (!Shim.widensParquetTypes) Widening.WithinStorage else if (rescales) Widening.All else Widening.Promotions,
      emptyStructs =
        if (!isVectorized && !conf.nestedSchemaPruningEnabled) EmptyStructs.Unknown
        else if (keepsStructs) EmptyStructs.Kept
        else EmptyStructs.Missing,
      filterBytes = (0 +: filterBytes).max,
      doubtsCalendar = Seq(parquet.datetimeRebaseModeInRead, parquet.int96RebaseModeInRead).exists(
        !_.toString.equalsIgnoreCase("CORRECTED")
      )
    )
  }
}

private object SparkFiles {
  private val NullStructs = "spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing"

  private def isPlain(kind: DataType): Boolean = kind match {
    case _: IntegralType | BooleanType | FloatType | DoubleType | StringType => true
    case _ => Seq(DateType, TimestampType).contains(kind)
  }

  private def constants(expression: Expression): Iterable[Any] = expression match {
    case Literal(value, _)     => Seq(value)
    case InSet(_, values)      => values
    case query: ScalarSubquery => Try(query.eval(null)).toOption.toSeq
    case _                     => Nil
  }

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
}
