package org.apache.spark.sql.farro.scan

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.{FileSourceScanExec, RDDScanExec, SparkPlan}
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitionedFile}
import org.apache.spark.sql.types.StructType

/**
 * All that we use of Delta's library. Its jar is optional and may have another class loader than ours, so each class is
 * reached from one of Delta's own objects.
 */
private[farro] object DeltaLibrary {
  private val Package = "org.apache.spark.sql.delta"

  /** The columns that Delta's reader adds to a file's. */
  val IsDeleted = "__delta_internal_is_row_deleted"
  val RowIndex = "__delta_internal_row_index"

  def isFormat(format: FileFormat): Boolean = format.getClass.getName == s"$Package.DeltaParquetFileFormat"

  /** Whether a leaf reads a table's log, or the state that Delta has cached of it. */
  def readsLog(node: SparkPlan): Boolean = node match {
    case scan: FileSourceScanExec => scan.relation.location.getClass.getName == s"$Package.DeltaLogFileIndex"
    case scan: RDDScanExec        => isState(scan.rdd)
    case _                        => false
  }

  def isOwn(function: AnyRef): Boolean = function.getClass.getName.startsWith(s"$Package.")

  def isState(rows: RDD[_]): Boolean = Option(rows.name).exists(_.matches("(?s)Delta (Table State|Source Snapshot) .*"))

  def version(format: FileFormat): String = call[String](module(format, "io.delta.package"), "VERSION")

  def readerFeatures(format: FileFormat): Set[String] =
    call[Set[String]](call[AnyRef](format, "protocol"), "readerFeatureNames")

  /** Some of a table's columns, under the names and ids that its files have for them. */
  def physical(format: FileFormat, columns: StructType): StructType =
    call[StructType](format, "prepareSchemaForRead", columns)

  /** It is set for a scan with deletion vectors. */
  def tablePath(format: FileFormat): Option[String] = call[Option[String]](format, "tablePath")

  /** Loads a file's deletion vector, if it has one. A change feed asks for just the rows in it. */
  def markDeleted(file: PartitionedFile, table: String, hadoop: => Configuration, deleted: DeletedRows): Unit = {
    val notes = file.otherConstantMetadataColumnValues
    (notes.get("row_index_filter_id_encoded"), notes.get("row_index_filter_type")) match {
      case (None, None)                                =>
      case (Some(encoded: String), Some(kind: AnyRef)) =>
        def own(name: String) = module(kind, s"$Package.$name")
        val decoder = if (encoded.startsWith("{")) "fromJson" else "deserializeFromBase64"
        val descriptor = call[AnyRef](own("actions.DeletionVectorDescriptor"), decoder, encoded)
        val stored = call[AnyRef](own("deletionvectors.StoredBitmap"), "create", descriptor, new Path(table))
        val store = call[AnyRef](own("storage.dv.DeletionVectorStore"), "createInstance", hadoop)
        val mark: Long => Unit = deleted.accept(_)
        call[Any](call[AnyRef](stored, "load", store), "forEach", mark)
        if (kind.toString == "IF_NOT_CONTAINED") deleted.invert() else require(kind.toString == "IF_CONTAINED")
      case other => throw new IllegalArgumentException(s"$other is no deletion vector")
    }
  }

  private def module(neighbour: AnyRef, name: String): AnyRef =
    neighbour.getClass.getClassLoader.loadClass(name + "$").getField("MODULE$").get(null)

  private def call[T](owner: AnyRef, name: String, arguments: AnyRef*): T = {
    val found = owner.getClass.getMethods.find(one => one.getName == name && one.getParameterCount == arguments.size)
    found.getOrElse(throw new NoSuchMethodException(name)).invoke(owner, arguments: _*).asInstanceOf[T]
  }
}
