package org.apache.spark.sql.farro

import scala.collection.mutable
import scala.util.Random

import org.scalatest.tags.Slow

import org.apache.spark.sql.types.AtomicType

/** Between the statements of a random history come equality deletes, changes of the partitioning, and procedures. */
abstract class IcebergHistories extends WithIceberg {
  private val Transforms = Seq("p", "bucket(3, id)", "truncate(500, id)")
  private val partitioning = mutable.Map.empty[String, Set[String]].withDefaultValue(Set.empty)

  /** The snapshots that those have made. */
  private val between = mutable.Buffer.empty[(String, Long)]

  override protected def change(table: String, statement: String): Unit = {
    val random = new Random(statement.hashCode * 0x9e3779b97f4a7c15L)
    if (snapshots(table).nonEmpty) {
      val before = snapshot(table)
      random.nextInt(8) match {
        // Iceberg may fail on a table whose equality deletes name a column that has been dropped.
        case _ if statement.contains("DROP COLUMN") =>
          spark.sql(s"CALL system.rewrite_data_files(table => 'db.$table', options => map('rewrite-all', 'true'))")
        case 0 | 1 | 2 => deleteSomeKeys(table, random)
        case 3 | 4     => repartition(table, Transforms(random.nextInt(Transforms.size)))
        case _         =>
      }
      if (snapshot(table) != before && table.endsWith("spark")) between += table -> snapshot(table)
    }
    super.change(table, statement)
  }

  private def repartition(table: String, transform: String): Unit = {
    val isThere = partitioning(table)(transform)
    spark.sql(s"ALTER TABLE $table ${if (isThere) "DROP" else "ADD"} PARTITION FIELD $transform")
    partitioning(table) = if (isThere) partitioning(table) - transform else partitioning(table) + transform
  }

  private def deleteSomeKeys(table: String, random: Random): Unit = {
    val flat = spark.table(table).schema.filter(_.dataType.isInstanceOf[AtomicType]).map(_.name)
    val others = random.shuffle(flat.filter(_ != "id"))
    val keys = others.take(random.nextInt(3)) :+ "id"
    val query = s"SELECT ${keys.mkString(", ")} FROM $table WHERE id % 11 = ${random.nextInt(11)}"
    deleteKeys(table, query, Some(random.nextInt(100)).filter(_ % 3 == 0))
  }

  /** The seed also picks the format's version and how rows are changed. */
  protected def checkSeed(seed: Int, steps: Int): Unit = {
    val widenings = Map("INT" -> "BIGINT", "FLOAT" -> "DOUBLE", "DECIMAL(7,2)" -> "DECIMAL(20,2)")
    val extras = Seq(
      "CALL system.rewrite_position_delete_files(table => 'db.TABLE_NAME', options => map('rewrite-all', 'true'))",
      "CALL system.rewrite_manifests('db.TABLE_NAME')"
    )
    val (name, version) = (s"history$seed", 2 + seed % 2)
    val properties = SmallGroups ++ MergeOnRead.filter(_ => seed % 3 < 2) ++
      Seq("format-version" -> version, "write.delete.granularity" -> (if (seed % 4 == 0) "partition" else "file"))
    between.clear()
    // Iceberg's cache keeps keys in the type that they had when first read, and then misses rows of a wider one.
    set("spark.sql.iceberg.executor-cache.delete-files.enabled" -> false)
    val history = new RandomHistory(seed.toLong, renames = true, widenings, extras)
    checkHistory(name, history, steps) { (table, columns) =>
      create(table, s"($columns)", properties: _*)
      if (seed % 5 < 3) repartition(table, "p")
    }
    for ((table, snapshot) <- between) checkNative(s"SELECT * FROM $table VERSION AS OF $snapshot")
    for (_ <- 0 until steps / 2) checkNative(s"SELECT id, s FROM ${name}_farro WHERE ${history.condition()}")
    val lineage = if (version == 3) ", _row_id, _last_updated_sequence_number" else ""
    checkNative(s"SELECT id, _file, _pos, _spec_id, _partition $lineage FROM ${name}_farro")
  }
}

class IcebergHistorySuite extends IcebergHistories {
  test("a table with a random history is the same on farro, at every snapshot") {
    checkSeed(seed = 1, steps = 8)
  }
}

@Slow
class IcebergLongHistorySuite extends IcebergHistories {
  for (seed <- 2 to 13) test(s"a long random history, from the seed $seed.")(checkSeed(seed, steps = 24))
}
