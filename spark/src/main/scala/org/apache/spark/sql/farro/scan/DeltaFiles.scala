package org.apache.spark.sql.farro.scan

import scala.util.Try

import org.apache.hadoop.conf.Configuration

import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.expressions.{Attribute, EqualTo, Literal}
import org.apache.spark.sql.execution.FileSourceScanExec
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.farro.substrait.holding
import org.apache.spark.sql.types.{ByteType, LongType, StructField, StructType}
import org.apache.spark.util.SerializableConfiguration

/**
 * A scan of a Delta table, which is one of Spark's with physical names and deletion vectors.
 *
 * Delta's reader flags the deleted rows, for a filter above to drop. We drop them at once, and flag none.
 */
private final class DeltaFiles(scan: FileSourceScanExec) extends V1Files(scan) {
  private val format = scan.relation.fileFormat

  override protected lazy val requested: StructType = DeltaLibrary.physical(format, scan.requiredSchema)

  override protected def formatRefusals: Seq[String] = Try {
    val version = DeltaLibrary.version(format)
    if (!version.matches(DeltaFiles.Versions)) Seq(s"Delta $version")
    else {
      val features =
        DeltaLibrary.readerFeatures(format).filterNot(name => DeltaFiles.Features(name.stripSuffix("-preview")))
      features.toSeq.sorted.map(name => s"Delta's table feature $name") ++
        holding((requested.exists(isFlag) && !dropsFlagged) -> "a scan of Delta's deleted rows")
    }
  }.fold(error => Seq(s"a build of Delta that is not known ($error)"), identity)

  private def isFlag(field: StructField): Boolean = field.name == DeltaLibrary.IsDeleted

  private def dropsFlagged: Boolean = DeltaLibrary.tablePath(format).isDefined && dataFilters.exists {
    case EqualTo(flag: Attribute, Literal(0, ByteType)) => flag.name == DeltaLibrary.IsDeleted
    case _                                              => false
  }

  override protected def isPosition(field: StructField): Boolean =
    super.isPosition(field) || (field.name == DeltaLibrary.RowIndex && field.dataType == LongType)

  override protected def requestedColumns: Seq[ScanColumn] =
    super.requestedColumns.map(column => if (isFlag(column.field)) column.copy(origin = Origin.Constant) else column)

  override protected def values: Seq[Any] =
    requested.zip(defaults).map { case (field, default) => if (isFlag(field)) 0.toByte else default }

  override protected def deletes(hadoop: Configuration): Option[Deletes] =
    DeltaLibrary.tablePath(format).filter(_ => requested.exists(isFlag)).map { table =>
      new DeletionVectors(
        table,
        scan.relation.sparkSession.sparkContext.broadcast(new SerializableConfiguration(hadoop))
      )
    }
}

private object DeltaFiles {
  private val Versions = raw"(3\.[23]|4\.[0-4])\.\d+"

  /** The features of readers that we know. Most only concern the log, and a type that we lack is refused as such. */
  private val Features = Set(
    "catalogManaged",
    "catalogOwned",
    "columnMapping",
    "deletionVectors",
    "redirectReaderWriter",
    "timestampNtz",
    "typeWidening",
    "v2Checkpoint",
    "vacuumProtocolCheck",
    "variantShredding",
    "variantType"
  )
}

private final class DeletionVectors(table: String, hadoop: Broadcast[SerializableConfiguration]) extends Deletes {
  override def mark(file: PartitionedFile, deleted: DeletedRows): Unit =
    DeltaLibrary.markDeleted(file, table, hadoop.value.value, deleted)
}
