package org.apache.spark.sql.farro

import java.io.File

import scala.jdk.CollectionConverters._
import scala.util.Try

import com.fasterxml.jackson.databind.ObjectMapper
import org.scalatest.Outcome
import org.scalatest.tags.Slow

import org.apache.spark.util.Utils

/** Its tests are cancelled on a version of Spark that Delta has no build for. */
abstract class WithDelta extends TableHistorySuite {
  private val Extension = "io.delta.sql.DeltaSparkSessionExtension"
  private val hasDelta = Try(Utils.classForName[Any](Extension)).isSuccess

  override protected def settings: Map[String, String] =
    if (!hasDelta) Map.empty
    else
      Map(
        "spark.sql.extensions" -> Extension,
        "spark.sql.catalog.spark_catalog" -> "org.apache.spark.sql.delta.catalog.DeltaCatalog",
        "spark.databricks.delta.snapshotPartitions" -> "1",
        "spark.sql.shuffle.partitions" -> "2"
      )

  override def withFixture(test: NoArgTest): Outcome = {
    assume(hasDelta, "Delta is not on the class path")
    super.withFixture(test)
  }

  protected val Vectors = "enableDeletionVectors" -> "true"
  protected val UsesRowIndex = "spark.databricks.delta.deletionVectors.useMetadataRowIndex"

  protected def create(name: String, definition: String, properties: (String, String)*): Unit = {
    val listed = (("appendOnly" -> "false") +: properties).map { case (key, value) => s"'delta.$key' = '$value'" }
    plain(
      spark.sql(
        s"CREATE TABLE $name ${definition.replace("DELTA", s"USING delta TBLPROPERTIES (${listed.mkString(", ")})")}"
      )
    )
  }

  private def commits(table: String): Seq[File] =
    new File(path(s"warehouse/$table/_delta_log")).listFiles.filter(_.getName.matches(raw"\d+\.json")).sorted.toSeq

  override protected def snapshot(table: String): Long = commits(table).size - 1L

  /** The counts of rows. Those of files depend on how rows fall into tasks. */
  override protected def lastChange(table: String): Any = {
    val metrics = new ObjectMapper().readTree(commits(table).last).path("commitInfo").path("operationMetrics")
    metrics.fieldNames.asScala.filter(_.contains("Rows")).map(name => name -> metrics.get(name).asText).toMap
  }

  /** The seed also picks the features. */
  protected def checkSeed(seed: Int, steps: Int): Unit = {
    val mapping = Seq("name", "id", "none")(seed % 3)
    val widenings = Map("INT" -> "BIGINT", "FLOAT" -> "DOUBLE", "DECIMAL(7,2)" -> "DECIMAL(20,4)")
      .filter(_ => SparkVersion.isAtLeast("4.0"))
    val extras =
      Seq("OPTIMIZE TABLE_NAME", "OPTIMIZE TABLE_NAME ZORDER BY (id)", "REORG TABLE TABLE_NAME APPLY (PURGE)")
    val properties =
      Seq("columnMapping.mode" -> mapping, "enableTypeWidening" -> "true", "checkpointInterval" -> "6") ++
        Option.when(seed % 4 < 3)(Vectors) ++ Option.when(seed % 5 == 2)("enableRowTracking" -> "true")
    set(UsesRowIndex -> (seed % 4 != 1), "parquet.block.size" -> 2000, "spark.sql.files.maxPartitionBytes" -> 9000)
    checkHistory(s"history$seed", new RandomHistory(seed.toLong, mapping != "none", widenings, extras), steps) {
      (name, columns) =>
        create(name, s"($columns) DELTA ${if (seed % 8 < 5) "PARTITIONED BY (p)" else ""}", properties: _*)
    }
  }
}

class DeltaSuite extends WithDelta {
  test("a table with a random history is the same on farro, at every snapshot") {
    checkSeed(seed = 0, steps = 8)
  }
}

@Slow
class DeltaHistorySuite extends WithDelta {
  for (seed <- 1 to 12) test(s"a long random history, from the seed $seed.")(checkSeed(seed, steps = 16))
}
