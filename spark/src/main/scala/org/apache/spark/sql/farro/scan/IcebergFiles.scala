package org.apache.spark.sql.farro.scan

import scala.util.Try

import org.apache.parquet.hadoop.ParquetInputFormat.PAGE_VERIFY_CHECKSUM_ENABLED

import org.apache.spark.paths.SparkPath
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.jni.{EmptyStructs, MatchRules, ReadSettings, Widening}
import org.apache.spark.sql.farro.substrait.holding
import org.apache.spark.sql.types._

/** A scan of an Iceberg table. Iceberg plans its files and loads their deletes. */
private final class IcebergFiles(node: BatchScanExec) extends ParquetLeaf {
  import IcebergFiles._

  private val scan = new Iceberg.Scan(new Reflected(node.scan))
  private lazy val fields = scan.columns
  private lazy val identityIds = scan.identityIds

  /** The `x` of 1.x. */
  private lazy val release = Release.findPrefixMatchOf(scan.version).fold(-1)(_.group(1).toInt)

  override def sizeInBytes: Long = scan.sizeInBytes
  override def driverMetrics: Map[String, SQLMetric] = node.customMetrics

  override def refusals: Seq[String] = Try {
    val kind = node.scan.getClass.getSimpleName
    if (!Scans(kind)) Seq(s"Iceberg's $kind")
    else if (!Releases.contains(release)) Seq(s"Iceberg ${scan.version}")
    else if (scan.isMetadataTable) Seq("a metadata table of Iceberg's")
    else tableRefusals
  }.fold(error => Seq(s"a build of Iceberg that is not known ($error)"), identity)

  private def tableRefusals: Seq[String] = {
    require(columns.map(_.field.name) == node.output.map(_.name), "its scan has other columns")
    val formats = if (scan.tasks.exists(_.file.format == Parquet)) Nil else scan.tasks.map(_.file.format).toList
    holding(
      (scan.formatVersion > LastFormatVersion) -> s"Iceberg's format version ${scan.formatVersion}",
      scan.isEncrypted -> "an encrypted table"
    ) ++ formats.map(format => s"the format $format") ++
      fields.filter(field => field.id > LastFieldId && !Metadata.contains(field.id)).map(at => s"the column ${at.name}")
  }

  override lazy val columns: Seq[ScanColumn] =
    fields.zip(node.output).map { case (field, column) => scanColumn(field, column.dataType) }

  private def scanColumn(field: Iceberg.Field, kind: DataType): ScanColumn = Metadata.get(field.id) match {
    case Some(Origin.Constant)            => ScanColumn(StructField(field.name, kind), Origin.Constant)
    case Some(origin)                     => ScanColumn(withIds(field, kind), origin)
    case None if default(field).isDefined => ScanColumn(withIds(field, kind).copy(nullable = true), Origin.Default)
    case None => ScanColumn(withIds(field, kind), if (identityIds(field.id)) Origin.Default else Origin.Stored)
  }

  private def default(field: Iceberg.Field): Option[Any] =
    field.initialDefault.filter(_ => release >= AppliesDefaults && field.children.isEmpty).map(Iceberg.toCatalyst)

  /** A file that lacks a field with a default is left to Iceberg, unless that field is a whole column. */
  private def withIds(field: Iceberg.Field, kind: DataType): StructField = {
    def inner(at: Int, part: DataType) = withIds(field.children(at), part).dataType
    val identified = kind match {
      case parts: StructType => StructType(field.children.zip(parts).map { case (a, b) => withIds(a, b.dataType) })
      case array: ArrayType  => array.copy(inner(0, array.elementType))
      case map: MapType      => map.copy(inner(0, map.keyType), inner(1, map.valueType))
      case other             => other
    }
    val id = new MetadataBuilder().putLong(ParquetUtils.FIELD_ID_METADATA_KEY, field.id.toLong).build()
    StructField(field.name, identified, field.isOptional && field.initialDefault.isEmpty, id)
  }

  /** The columns of equality deletes that the query does not select. Some may have been dropped since. */
  private def keyFields(tasks: Iterator[Iceberg.Task]): Seq[Iceberg.Field] = {
    val ids = tasks.flatMap(_.deletes).flatMap(_.equalityIds).toSet -- fields.map(_.id)
    lazy val all = scan.allColumns
    ids.toList.sorted.flatMap(id => all.find(_.id == id)).filter(field => isKey(field.dataType))
  }

  override def plan(): PlannedFiles = {
    val (rdd, hadoop) = (node.inputRDD, node.session.sparkContext.hadoopConfiguration)
    val keys = keyFields(rdd.partitions.iterator.flatMap(InputPartitions.of(_)).flatMap(Iceberg.tasks))
    val prefix = "_" * (0 +: schema.map(_.name.length)).max
    val keyColumns = keys.map { field =>
      ScanColumn(scanColumn(field, field.dataType).field.copy(s"${prefix}key${field.id}"), Origin.Default)
    }
    def inside(field: Iceberg.Field): Seq[Int] = field.children.flatMap(child => child.id +: inside(child))
    val lister = new IcebergLister(
      node.readerFactory,
      node.supportsColumnar,
      (fields ++ keys).zip(columns ++ keyColumns).toVector.map { case (field, column) =>
        IcebergColumn(field.id, column.field.dataType, column.origin, default(field).orNull)
      },
      fields.size,
      fields.filter(_.id <= LastFieldId).flatMap(inside).toSet,
      node.customMetrics.get("numSplits"),
      node.customMetrics.get("numDeletes")
    )
    val verifies =
      node.conf.getConfString(PAGE_VERIFY_CHECKSUM_ENABLED, hadoop.get(PAGE_VERIFY_CHECKSUM_ENABLED, "true"))
    val settings =
      ReadSettings(statistics = true, pageIndex = true, !verifies.equalsIgnoreCase("false"), membership = true)
    val rules = MatchRules(
      caseSensitive = true,
      usesIds = true,
      needsIds = true,
      trustsNames = false,
      Widening.Promotions,
      if (release >= KeepsEmptyStructs) EmptyStructs.Kept else EmptyStructs.Unknown,
      filterBytes = 0,
      takesFixed = true
    )
    // Each remote file brings its own settings, so Hadoop's are asked only about local ones.
    val paths = Seq(SparkPath.fromPathString("file:/"))
    val rowBytes = node.table.columns.map(_.dataType.defaultSize).sum
    PlannedFiles(rdd, lister, paths, hadoop, settings, rules, ignoresMissingFiles = false, rowBytes, keyColumns)
  }
}

private object IcebergFiles {
  def of(node: BatchScanExec): Option[ParquetLeaf] =
    Some(node).filter(_.scan.getClass.getName.startsWith(Iceberg.Sources)).map(new IcebergFiles(_))

  private val Scans =
    Set("SparkBatchQueryScan", "SparkIncrementalAppendScan", "SparkCopyOnWriteScan", "SparkStagedScan")

  private val Release = """1\.(\d{1,3})\.""".r
  private val Releases = 7 to 12

  /** Before it, a filter may skip row groups as if a missing column were null, whatever its default. */
  private val AppliesDefaults = 12

  /** Before it, a struct may be null for having none of the requested fields. */
  private val KeepsEmptyStructs = 12

  private val LastFormatVersion = 3
  val Parquet = "PARQUET"

  /** The ids above it are those of metadata columns. */
  private val LastFieldId = Int.MaxValue - 200
  val RowId: Int = Int.MaxValue - 107

  private val Metadata = Map(
    (Int.MaxValue - 1) -> Origin.Constant, // _file
    (Int.MaxValue - 2) -> Origin.Position, // _pos
    (Int.MaxValue - 4) -> Origin.Constant, // _spec_id
    (Int.MaxValue - 5) -> Origin.Constant, // _partition
    RowId -> Origin.RowId,
    (Int.MaxValue - 108) -> Origin.Inherited // _last_updated_sequence_number
  )

  def isKey(kind: DataType): Boolean =
    kind.isInstanceOf[NumericType] || kind.isInstanceOf[DatetimeType] || Seq(BooleanType, StringType, BinaryType)
      .contains(kind)
}
