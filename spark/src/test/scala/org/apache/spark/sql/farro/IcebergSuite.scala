package org.apache.spark.sql.farro

import java.io.File
import java.nio.ByteBuffer
import java.util.UUID

import scala.collection.mutable

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.execution.{CommandResultExec, SparkPlan}

class IcebergSuite extends WithIceberg {
  private val V3 = "format-version" -> 3

  private def rows(query: String): Long = plain(spark.sql(query).count())

  private def scanMetric(plan: SparkPlan, name: String): Long = scans(plan).map(_.metrics(name).value).sum

  /** The number of files that go to Iceberg's reader, in a query that gives Spark's rows. */
  private def filesOnIceberg(query: String): Long = scanMetric(check(query), "filesOnSpark")

  private def checkSameError(query: String): Unit = {
    def cause = new Answer(spark.sql(query)).outcome.failed.get.getCause.getClass
    assert(cause == plain(cause))
  }

  test("every type is read, as a column, inside others, and as a partition's value") {
    val values = Seq(
      "flag" -> "id % 2 = 0",
      "f" -> "float(id / 7)",
      "wide" -> "CAST(id * -1e20 AS DECIMAL(30,4))",
      "day" -> "date_add(DATE '1582-10-01', int(id))",
      "instant" -> "TIMESTAMP '1000-01-01 00:00:00' + make_dt_interval(int(id))",
      "clock" -> "TIMESTAMP_NTZ '1969-12-31 23:59:59.999999' + make_dt_interval(int(id))",
      "text" -> "concat('é ', id)",
      "bytes" -> "unhex(hex(id))"
    ).map { case (name, value) => s"if(id = 3, NULL, $value) AS $name" }
    val uuid = "regexp_replace(md5(string(id)), '(.{8})(.{4})(.{4})(.{4})', '$1-$2-$3-$4-')"
    def source(count: Int) = s"SELECT id, named_struct('n', id) AS s, ${values.mkString(", ")}, " +
      s"if(id = 3, NULL, $uuid) AS u, binary(lpad(id, 3, '0')) AS three FROM range(0, $count, 1, 1)"
    val schema = spark.sql(source(0)).drop("u", "three").schema
    create("kinds", s"(${schema.toDDL})", SmallGroups: _*)
    Seq("u" -> "uuid", "three" -> "fixed[3]").foreach { case (name, kind) => addColumn("kinds", name, kind) }
    run(s"INSERT INTO kinds ${source(500)}")
    val fifth = plain(spark.sql("SELECT u FROM kinds WHERE id = 5").head().getString(0))
    run(
      Seq("flag", "f", "wide", "day", "instant", "clock", "text", "three").map(
        "ALTER TABLE kinds ADD PARTITION FIELD " + _
      ): _*
    )
    run(s"INSERT INTO kinds ${source(5)}")
    addColumn("kinds", "s.u", "uuid")
    run(s"INSERT INTO kinds ${source(2).replace("'n', id", s"'n', id, 'u', '$fifth'")}")
    checkNative("SELECT *, _partition FROM kinds")
    checkNative("SELECT u, three, day, instant FROM kinds WHERE day < DATE '1582-10-20'")
    // Iceberg is not given a filter of two columns, and so cannot skip by its own order of UUIDs.
    for (test <- Seq(s"= '$fifth'", "> '8'")) check(s"SELECT id FROM kinds WHERE u $test OR id % 2 = 2")
    check("SELECT u FROM kinds ORDER BY u DESC LIMIT 3", isOrdered = true)
  }

  test("equality deletes match nulls and NaNs, tell zeros apart, and spare later rows") {
    create("keyed", "(id INT, d DOUBLE, text STRING, money DECIMAL(9,2), day DATE)", SmallGroups: _*)
    val floats = "array(0D, -0D, double('NaN'), NULL, 1D, 2D, 3D)"
    val insert = s"INSERT INTO keyed SELECT id, $floats[id % 7], nullif(string(id % 5), '0'), id / 4, " +
      "date_from_unix_date(id) FROM range(0, 700, 1, 2)"
    run(insert)
    deleteKeys("keyed", "SELECT explode(array(-0D, double('NaN'))) AS d")
    deleteKeys("keyed", "SELECT * FROM VALUES (NULL, 1D), ('1', NULL), (NULL, NULL) AS t(text, d)")
    run(insert)
    deleteKeys("keyed", "SELECT * FROM VALUES 6, 7 AS t(id)")
    deleteKeys("keyed", "SELECT * FROM VALUES 12, 14 AS t(id)")
    deleteKeys("keyed", "SELECT day, money FROM keyed WHERE id IN (13, 699)")
    val left = 1400 - 200 - 60 - 8 - 4
    assert(rows("SELECT * FROM keyed") == left)
    for (columns <- Seq("*", "id", "text, _pos", "sum(1)"))
      assert(scanMetric(checkNative(s"SELECT $columns FROM keyed"), "numDeletes") == 1400 - left)
    checkNative("SELECT 1 / (id - 6) FROM keyed WHERE 1 / (id - 7) < 1 AND text IS NOT NULL")
    run("ALTER TABLE keyed ALTER COLUMN id TYPE BIGINT", "ALTER TABLE keyed RENAME COLUMN d TO e")
    set("spark.sql.iceberg.executor-cache.delete-files.enabled" -> false)
    checkNative("SELECT text FROM keyed")
    run("ALTER TABLE keyed DROP COLUMN text", "ALTER TABLE keyed ADD COLUMN text STRING")
    // Iceberg fails on two columns of one name, and before Spark 4.1 on any key that has been dropped.
    for (columns <- Seq("*", "id")) {
      val query = s"SELECT $columns FROM keyed"
      if (plain(new Answer(spark.sql(query))).outcome.isSuccess) checkNative(query) else checkSameError(query)
    }
  }

  test("a column that a file lacks has its initial default, in filters and in deletes too") {
    create("defaults", "(id INT, s STRUCT<a: INT>)", V3)
    run("INSERT INTO defaults VALUES (1, named_struct('a', 1)), (2, NULL)")
    val defaults = Seq[(String, Any)](
      "int" -> 7,
      "string" -> "é",
      "decimal(9,2)" -> new java.math.BigDecimal("1.50"),
      "date" -> "1500-01-01",
      "timestamptz" -> "2020-01-01T00:00:00+01:00",
      "binary" -> ByteBuffer.wrap(Array[Byte](1, -1)),
      "uuid" -> new UUID(-1, 1)
    )
    for (((kind, value), at) <- defaults.zipWithIndex) addColumn("defaults", s"c$at", kind, Some(value))
    val names = defaults.indices.map("c" + _).mkString(", ")
    run(s"INSERT INTO defaults (id, s, $names) VALUES (3, NULL${", NULL" * defaults.size})")
    assert(rows("SELECT * FROM defaults WHERE c0 + id = 8") == 1)
    for (test <- Seq("true", "c0 = 7", "c0 IS NULL", "c1 > 'a'", "c0 IN (7, 8)"))
      checkNative(s"SELECT * FROM defaults WHERE $test")
    deleteKeys("defaults", "SELECT 7 AS c0, 2 AS id")
    assert(scanMetric(checkNative("SELECT s FROM defaults"), "numDeletes") == 1)
    addColumn("defaults", "s.b", "int", Some(5))
    assert(filesOnIceberg("SELECT s FROM defaults") > 0)
  }

  test("imported files are read by the table's name mapping") {
    val source = "SELECT id, named_struct('a', int(id), 'b', array(named_struct('c', id))) AS s, " +
      "map('k', named_struct('v', id)) AS m, timestamp_seconds(id) AS t, id % 2 AS p FROM range(0, 20, 1, 1)"
    plain(spark.sql(source).write.partitionBy("p").parquet(path("imported")))
    create("imported", s"(${spark.sql(source).schema.toDDL}) PARTITIONED BY (p)")
    run(s"CALL system.add_files('db.imported', '`parquet`.`${path("imported")}`')")
    checkNative("SELECT * FROM imported")
    val changes = Seq("RENAME COLUMN id TO n", "RENAME COLUMN s.b.element.c TO d", "ALTER COLUMN s.a TYPE BIGINT") ++
      Seq("DROP COLUMN t", "ADD COLUMN later INT")
    run(changes.map("ALTER TABLE imported " + _): _*)
    checkNative("SELECT * FROM imported WHERE n > 3")
    run("ALTER TABLE imported UNSET TBLPROPERTIES ('schema.name-mapping.default')")
    assert(filesOnIceberg("SELECT n FROM imported") == 2)
  }

  test("branches, tags and increments are native, and metadata, changes and other formats fall back") {
    create("versions", "(id BIGINT)")
    def append(table: String) =
      s"INSERT INTO $table SELECT * FROM range(0, ${rows("SELECT * FROM versions") + 2}, 1, 1)"
    run(append("versions"), "ALTER TABLE versions CREATE TAG first", "ALTER TABLE versions CREATE BRANCH side")
    run(append("ice.db.versions.branch_side"))
    run(append("versions"))
    Seq("first", "side").foreach(name => checkNative(s"SELECT * FROM versions VERSION AS OF '$name'"))
    spark.read.option("start-snapshot-id", snapshots("versions").head).table("versions").createTempView("added")
    assert(scanMetric(checkNative("SELECT * FROM added"), "numOutputRows") == 4)
    checkFallback("SELECT record_count FROM db.versions.files", "a metadata table")
    checkFallback("SELECT id FROM db.versions.changes", "SparkChangelogScan")
    checkFallback("SELECT id, _deleted FROM versions", "the column _deleted")
    for (format <- Seq("orc", "avro"))
      run(s"ALTER TABLE versions SET TBLPROPERTIES ('write.format.default' = '$format')", append("versions"))
    assert(filesOnIceberg("SELECT *, _pos, _file FROM versions") == 2)
    checkFallback("SELECT * FROM versions WHERE id > 6", "the format AVRO")
  }

  testBothWays("joins prune partitions, reuse exchanges, and follow the storage's partitions") {
    val suffix = spark.conf.get("spark.sql.adaptive.enabled")
    val (facts, kinds) = (s"facts_$suffix", s"kinds_$suffix")
    Seq(facts, kinds).foreach(create(_, "(id BIGINT, p BIGINT) PARTITIONED BY (p)", "read.split.target-size" -> 600))
    run(Seq.fill(2)(s"INSERT INTO $facts SELECT id, id % 4 FROM range(200)"): _*)
    run(s"INSERT INTO $kinds SELECT id, id + 1 FROM range(4)")
    val join = s"f.id, k.id FROM $facts f JOIN $kinds k ON f.p = k.p"
    assert(scanMetric(checkNative(s"SELECT /*+ BROADCAST(k) */ $join WHERE k.id = 1"), "numSplits") == 3)
    checkNative(s"SELECT /*+ BROADCAST(k) */ $join WHERE k.id = 3")
    set("spark.sql.autoBroadcastJoinThreshold" -> -1)
    assert(nodes(checkNative(s"SELECT * FROM $facts a JOIN $facts b ON a.id = b.id")).contains("ReusedExchange"))
    set("spark.sql.iceberg.planning.preserve-data-grouping" -> true)
    Seq("enabled", "pushPartValues.enabled").foreach(name => set(s"spark.sql.sources.v2.bucketing.$name" -> true))
    for (isPartial <- Seq(false, true)) {
      set("spark.sql.sources.v2.bucketing.partiallyClusteredDistribution.enabled" -> isPartial)
      assert(!nodes(checkNative(s"SELECT $join")).exists(_.contains("Exchange")))
      checkNative(s"SELECT ${join.replace("JOIN", "FULL JOIN")}")
    }
  }

  test("row groups are skipped by prefixes, dictionaries and bloom filters, as Iceberg skips them") {
    val bloom = "write.parquet.bloom-filter-enabled.column.scattered" -> true
    create("pruned", "(text STRING, few BIGINT, scattered BIGINT)", SmallGroups.head, bloom)
    val columns = "concat(1000 + id div 100, '-', id), id % 2 * 100 + id div 100, hash(id)"
    run(s"INSERT INTO pruned SELECT $columns FROM range(0, 2000, 1, 1)")
    val read = mutable.Buffer.empty[Long]
    spark.sparkContext.addSparkListener(new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit = read += end.taskMetrics.inputMetrics.recordsRead
    })
    def recordsRead(query: String) = {
      spark.sparkContext.listenerBus.waitUntilEmpty()
      read.clear()
      assert(spark.sql(query).collect().nonEmpty)
      spark.sparkContext.listenerBus.waitUntilEmpty()
      read.sum
    }
    for (
      test <- Seq("text LIKE '1007%'", "few = 15", "scattered = hash(777L)", "few IN (3, 117) OR text = '1019-1999'")
    ) {
      val query = s"SELECT * FROM pruned WHERE $test"
      checkNative(query)
      assert(recordsRead(query) <= plain(recordsRead(query)).min(1000), test)
    }
  }

  test("bytes come through the table's own FileIO") {
    val catalogs = Seq(
      "memory" -> Map("catalog-impl" -> "org.apache.iceberg.inmemory.InMemoryCatalog"),
      "vault" -> Map(
        "type" -> "hadoop",
        "warehouse" -> s"vault://${path("vault")}",
        "hadoop.fs.vault.impl" -> classOf[VaultFileSystem].getName,
        "hadoop.fs.vault.impl.disable.cache" -> "true",
        "hadoop.fs.vault.secret" -> "sesame"
      )
    )
    for ((catalog, options) <- catalogs) {
      val table = s"$catalog.db.t"
      set(s"spark.sql.catalog.$catalog" -> "org.apache.iceberg.spark.SparkCatalog")
      for ((key, value) <- options) set(s"spark.sql.catalog.$catalog.$key" -> value)
      run(s"CREATE NAMESPACE $catalog.db")
      create(table, "(id BIGINT, n INT)", MergeOnRead ++ SmallGroups: _*)
      run(s"INSERT INTO $table SELECT id, id % 9 FROM range(0, 3000, 1, 3)", s"DELETE FROM $table WHERE id % 4 = 0")
      deleteKeys(table, "SELECT id FROM range(1500, 2500)")
      checkNative(s"SELECT n FROM $table WHERE n != 5")
    }
  }

  test("a file that is gone gives Iceberg's error") {
    create("broken", "(id BIGINT)", MergeOnRead: _*)
    run("INSERT INTO broken SELECT * FROM range(0, 9, 1, 1)", "DELETE FROM broken WHERE id = 1")
    for (files <- Seq("delete_files", "data_files")) {
      assert(new File(plain(spark.sql(s"SELECT file_path FROM db.broken.$files").head().getString(0))).delete())
      checkSameError("SELECT * FROM broken")
    }
  }

  for (onRead <- Seq(false, true); isPartitioned <- Seq(false, true))
    test(
      s"a merge ${if (onRead) "on read" else "on write"} ${if (isPartitioned) "by transforms" else "in one partition"} is native below its write, and keeps the table's order"
    ) {
      val name = s"merged_${onRead}_$isPartitioned"
      val (layout, version) = if (isPartitioned) ("PARTITIONED BY (bucket(2, id), months(day))", 2) else ("", 3)
      def source(ids: String) =
        s"SELECT id, date_from_unix_date(int(id % 50)) AS day, hash(id, '$ids') AS n FROM range($ids)"
      def merge(table: String) = {
        create(
          table,
          s"(id BIGINT, day DATE, n INT) $layout",
          ("format-version" -> version) +: MergeOnRead.filter(_ => onRead): _*
        )
        run(s"ALTER TABLE $table WRITE ORDERED BY n DESC")
        spark.sql(s"INSERT INTO $table ${source("300")}")
        val actions = "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *"
        spark
          .sql(s"MERGE INTO $table t USING (${source("0, 600, 7")}) u ON t.id = u.id $actions")
          .queryExecution
          .executedPlan
      }
      plain(merge(s"${name}_spark"))
      val plan = leniently(merge(name)).asInstanceOf[CommandResultExec].commandPhysicalPlan
      assert(scans(plan).nonEmpty && scanMetric(plan, "filesOnSpark") == 0, plan)
      assert(
        nodes(plan).filter(node => node.endsWith("Join") || node.endsWith("Scan")).forall(_.startsWith("Farro")),
        plan
      )
      def all(table: String) = plain(new Answer(spark.sql(s"SELECT *, _partition FROM $table")))
      all(name).difference(all(s"${name}_spark"), isOrdered = false).foreach(fail(_))
      assert(
        rows(
          s"SELECT * FROM (SELECT n > lag(n) OVER (PARTITION BY _file ORDER BY _pos) AS up FROM $name) WHERE up"
        ) == 0
      )
    }
}
