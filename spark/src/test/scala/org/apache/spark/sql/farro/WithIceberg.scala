package org.apache.spark.sql.farro

import scala.util.Try

import org.scalatest.Outcome

import org.apache.spark.sql.farro.scan.Reflected
import org.apache.spark.util.Utils

/**
 * Its tests are cancelled on a version of Spark that Iceberg has no build for. They must compile there too, so they
 * reach Iceberg's Java API by reflection.
 */
abstract class WithIceberg extends TableHistorySuite {
  private val library = Try(Utils.classForName[AnyRef]("org.apache.iceberg.hadoop.HadoopFileIO"))

  override protected def settings: Map[String, String] =
    if (library.isFailure) Map.empty
    else
      Map(
        "spark.sql.extensions" -> "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.ice" -> "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.ice.type" -> "hadoop",
        "spark.sql.catalog.ice.warehouse" -> path("ice berg"),
        "spark.sql.catalog.ice.cache-enabled" -> "false",
        "spark.sql.catalog.ice.default-namespace" -> "db",
        "spark.sql.defaultCatalog" -> "ice",
        "spark.sql.shuffle.partitions" -> "2"
      )

  override def withFixture(test: NoArgTest): Outcome = {
    assume(library.isSuccess, "Iceberg is not on the class path")
    super.withFixture(test)
  }

  protected val MergeOnRead: Seq[(String, Any)] =
    Seq("delete", "update", "merge").map(at => s"write.$at.mode" -> "merge-on-read")

  /** Files have several row groups, and those several pages and splits. */
  protected val SmallGroups: Seq[(String, Any)] = Seq(
    "write.parquet.row-group-size-bytes" -> 1000,
    "write.parquet.page-row-limit" -> 40,
    "read.split.target-size" -> 9000,
    "read.split.open-file-cost" -> 1000
  )

  protected def run(statements: String*): Unit = plain(statements.foreach(spark.sql(_)))

  protected def create(name: String, definition: String, properties: (String, Any)*): Unit = {
    val listed = (("owner.team" -> "tests") +: properties).map { case (key, value) => s"'$key' = '$value'" }
    run(s"CREATE TABLE $name $definition TBLPROPERTIES (${listed.mkString(", ")})")
  }

  /** Calls a static method of a class below `org.apache.iceberg`. */
  protected def call(owner: String, method: String, arguments: Any*): Reflected =
    new Reflected(library.get.getConstructor().newInstance())
      .static(s"org.apache.iceberg.$owner", method, arguments: _*)

  protected def load(table: String): Reflected = call("spark.Spark3Util", "loadIcebergTable", spark, table)

  /** Adds a column as Spark's SQL cannot: of one of Iceberg's own types, or with an initial default. */
  protected def addColumn(table: String, name: String, kind: String, default: Option[Any] = None): Unit = {
    val (update, parsed) = (load(table)("updateSchema"), call("types.Types", "fromPrimitiveString", kind).value)
    val parent = Some(name.split('.').init.mkString(".")).filter(_.nonEmpty).orNull
    val literal = default.map(value => call("expressions.Expressions", "lit", value)("to", parsed).value)
    update("addColumn", parent, name.split('.').last, parsed, null, literal.orNull)("commit")
  }

  /** Commits equality deletes of the rows of a query. They are for all partitions, unless one is picked by a number. */
  protected def deleteKeys(table: String, query: String, partition: Option[Int] = None): Unit = plain {
    val (own, keys) = (load(table), spark.sql(query))
    val schema = own("schema")("select", keys.columns)
    val names = schema("columns").items.map(_("name").as[String]).toList
    val ids = keys.columns.map(own("schema")("findField", _)("fieldId").as[Int])
    val tasks = own("newScan")("planFiles").items.toList.distinctBy(_("partition").value.toString)
    val task = partition.map(at => tasks.sortBy(_("partition").value.toString).apply(at % tasks.size))
    val spec = task.fold(own("specs").as[java.util.Map[Int, AnyRef]].get(0))(_("spec").value)
    val output = call("io.OutputFileFactory", "builderFor", own.value, 0, 0L)("build")("newOutputFile").value
    val factory = call("spark.source.SparkFileWriterFactory", "builderFor", own.value)
    val writer = factory("equalityFieldIds", ids)("equalityDeleteRowSchema", schema.value)("build")(
      "newEqualityDeleteWriter",
      output,
      spec,
      task.map(_("partition").value).orNull
    )
    keys.selectExpr(names: _*).queryExecution.executedPlan.executeCollect().foreach(writer("write", _))
    writer("close")
    // A writer that got no rows has made no file.
    val file = writer("toDeleteFile")
    if (file("recordCount").as[Long] > 0) own("newRowDelta")("addDeletes", file.value)("commit")
  }

  override protected def snapshot(table: String): Long = load(table)("currentSnapshot")("snapshotId").as[Long]

  /** Its counts depend on how rows fall into files. */
  override protected def lastChange(table: String): Any = load(table)("currentSnapshot")("operation").value

  protected def snapshots(table: String): Seq[Long] =
    load(table)("snapshots").items.map(_("snapshotId").as[Long]).toList
}
