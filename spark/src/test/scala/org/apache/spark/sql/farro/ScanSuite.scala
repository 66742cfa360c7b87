package org.apache.spark.sql.farro

import java.io.{File, RandomAccessFile}
import java.util.Base64
import java.util.concurrent.atomic.LongAdder

import scala.util.Using

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.parquet.crypto.keytools.{KmsClient, PropertiesDrivenCryptoFactory}
import org.apache.parquet.example.data.simple.SimpleGroup
import org.apache.parquet.hadoop.example.ExampleParquetWriter
import org.apache.parquet.schema.MessageTypeParser

import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}

/** Keeps each key in the clear. */
class OpenKms extends KmsClient {
  override def initialize(conf: Configuration, id: String, url: String, token: String): Unit = ()
  override def wrapKey(key: Array[Byte], master: String): String = Base64.getEncoder.encodeToString(key)
  override def unwrapKey(wrapped: String, master: String): Array[Byte] = Base64.getDecoder.decode(wrapped)
}

class ScanSuite extends FarroSuite {
  private def write(name: String, query: String, options: (String, String)*): String = {
    plain(spark.sql(query).write.mode("append").options(options.toMap).parquet(path(name)))
    s"parquet.`${path(name)}`"
  }

  private def filesOnSpark(query: String): Long = metric(check(query), "FarroScan", "filesOnSpark")

  /** The records and the bytes that a query's tasks report as their input. */
  private def input(query: String): (Long, Long) = {
    val (records, bytes) = (new LongAdder, new LongAdder)
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit = {
        records.add(end.taskMetrics.inputMetrics.recordsRead)
        bytes.add(end.taskMetrics.inputMetrics.bytesRead)
      }
    }
    val rows = spark.sql(query)
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    rows.collect()
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.removeSparkListener(listener)
    (records.sum, bytes.sum)
  }

  test("splits of a file yield each row once, in Spark's partitions") {
    val file =
      write("split", "SELECT id, md5(string(id)) s FROM range(0, 20000, 1, 1)", "parquet.block.size" -> "50000")
    set("spark.sql.files.maxPartitionBytes" -> 70000)
    assert(filesOnSpark(s"SELECT spark_partition_id(), count(*), sum(id) FROM $file GROUP BY 1") == 0)
    assert(metric(check(s"SELECT s FROM $file WHERE id = 777"), "FarroScan", "numOutputRows") == 1)
  }

  testBothWays("partition columns are read, and pruned by a join") {
    val name = s"parts_${spark.conf.get("spark.sql.adaptive.enabled")}"
    val columns = Awkward.Flat.filter(column => Set("k", "flag", "money", "s")(column.name))
    plain(
      spark
        .sql(Awkward.rows(100, 3, 1, columns))
        .selectExpr("*", "'a %/b' AS odd")
        .write
        .partitionBy("k", "flag", "odd")
        .saveAsTable(name)
    )
    assert(filesOnSpark(s"SELECT * FROM $name") == 0)
    check(s"SELECT k, count(*) FROM $name GROUP BY k")
    val small = write(s"small_$name", "SELECT int(id) AS k, id * 10 AS v FROM range(6)")
    val plan = check(s"SELECT p.id FROM $name p JOIN $small d ON p.k = d.k WHERE d.v = 20")
    assert(
      metric(plan, "FarroScan parquet spark_catalog", "numFiles") == spark
        .table(name)
        .inputFiles
        .count(_.contains("/k=2/"))
    )
    assert(nodes(plan).count(_ == "FarroBroadcastExchange") == 1 && nodes(plan).contains("ReusedExchange"))
  }

  test("a bucketed table joins without an exchange") {
    plain(spark.range(300).selectExpr("id % 50 AS k", "id").write.bucketBy(4, "k").saveAsTable("buckets"))
    assert(
      !nodes(check("SELECT /*+ MERGE(a) */ a.id, b.id FROM buckets a JOIN buckets b ON a.k = b.k")).contains(
        "FarroExchange"
      )
    )
  }

  test("each of Spark's ways of writing is read natively") {
    val variants = Seq(
      Seq(
        "spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MILLIS",
        "spark.sql.parquet.compression.codec" -> "zstd"
      ),
      Seq("spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MICROS", "parquet.writer.version" -> "v2"),
      Seq("spark.sql.parquet.writeLegacyFormat" -> "true", "spark.sql.parquet.compression.codec" -> "gzip")
    )
    for ((variant, at) <- variants.zipWithIndex) {
      set(variant: _*)
      val file = write(s"variant$at", Awkward.rows(200, at.toLong))
      assert(filesOnSpark(s"SELECT * FROM $file") == 0, variant)
      assert(filesOnSpark(s"SELECT pair.y, deep FROM $file WHERE pair.x > 0") == 0, variant)
    }
  }

  test("Spark reads a file in the Julian calendar") {
    set("spark.sql.parquet.datetimeRebaseModeInWrite" -> "LEGACY")
    assert(filesOnSpark(s"SELECT * FROM ${write("julian", "SELECT DATE '1000-01-01' AS day")}") == 1)
    assert(filesOnSpark(s"SELECT * FROM ${write("modern", "SELECT DATE '1582-10-15' AS day")}") == 0)
  }

  test("a rebase mode matters only for an early time in a file that does not name its calendar") {
    def foreign(name: String, day: Int, micros: Long): String = {
      val schema = "message m { required int32 day (DATE); required int64 moment (TIMESTAMP(MICROS, true)); }"
      val kind = MessageTypeParser.parseMessageType(schema)
      Using.resource(ExampleParquetWriter.builder(new Path(path(name))).withType(kind).build) {
        _.write(new SimpleGroup(kind).append("day", day).append("moment", micros))
      }
      s"parquet.`${path(name)}`"
    }
    val (day, micros) = (-141427, -2208988800000000L)
    val (safe, early) = (foreign("safe", day, micros), foreign("early", day - 1, micros - 1))
    val named = write("named", "SELECT DATE '1000-01-01' AS day")
    assert(filesOnSpark(s"SELECT * FROM $early") == 0)
    for (mode <- Seq("LEGACY", "EXCEPTION")) {
      set("spark.sql.parquet.datetimeRebaseModeInRead" -> mode)
      for (file <- Seq(safe, named)) assert(filesOnSpark(s"SELECT * FROM $file") == 0)
      for (query <- Seq("day", "moment").map(column => s"SELECT $column FROM $early"))
        if (mode == "LEGACY") assert(filesOnSpark(query) == 1)
        else checkError(query, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME")
    }
  }

  test("Spark reads only those of a task's files that it must, in their turn") {
    for (columns <- Seq("smallint(id) AS a, 'x' AS b", "int(id + 10) AS a", "smallint(id + 20) AS a, 'yyyy' AS b"))
      write("mixed", s"SELECT $columns FROM range(0, 5, 1, 1)")
    set("spark.sql.files.minPartitionNum" -> 1)
    spark.read.schema("a SMALLINT, b STRING").parquet(path("mixed")).createTempView("mixed")
    assert(metric(check("SELECT * FROM mixed", isOrdered = true), "FarroScan", "filesOnSpark") == 1)
    val (records, bytes) = input("SELECT * FROM mixed")
    assert(records == 15 && bytes > 0)
  }

  test("a stored column and a partition column may differ only in case") {
    set("spark.sql.caseSensitive" -> true)
    plain(spark.sql("CREATE TABLE cased USING parquet PARTITIONED BY (id) AS SELECT 7 AS ID, 1 AS id"))
    assert(filesOnSpark("SELECT ID, id FROM cased WHERE ID > id") == 0)
  }

  test("only the fields that a query names are read, and their statistics skip rows") {
    val pair = "named_struct('body', sha2(string(id), 512), 'n', id)"
    val query = s"SELECT $pair AS s, array($pair) AS a, map(1, $pair) AS m FROM range(0, 20000, 1, 1)"
    val file = write("nested", query, "parquet.block.size" -> "1000000", "compression" -> "none")
    set(Settings.Strict.key -> false)
    val all = input(s"SELECT * FROM $file")._2
    assert(all > 3 * 128 * 20000)
    for (field <- Seq("s.n", "a.n", "m[1].n")) {
      assert(filesOnSpark(s"SELECT $field FROM $file") == 0)
      assert(input(s"SELECT $field FROM $file")._2 < all / 20, field)
    }
    val filtered = s"SELECT s.body FROM $file WHERE s.n = 5"
    assert(filesOnSpark(filtered) == 0 && input(filtered)._1 < 5000)
    for (setting <- Seq("spark.sql.parquet.filterPushdown", "parquet.filter.stats.enabled")) {
      set(setting -> false)
      assert(input(filtered)._1 == 20000, setting)
      spark.conf.unset(setting)
    }
  }

  test("a Julian date does not matter in a field that the query never names") {
    set("spark.sql.parquet.datetimeRebaseModeInWrite" -> "LEGACY")
    val file = write("terms", "SELECT named_struct('since', DATE '0001-01-01', 'amount', 10) AS terms")
    assert(filesOnSpark(s"SELECT terms.amount FROM $file") == 0 && filesOnSpark(s"SELECT terms.since FROM $file") == 1)
  }

  test("rows that repeat a long value reach the JVM in batches of the usual size") {
    val text = "repeat(string(id % 2), 100000)"
    for ((column, at) <- Seq(text, s"array($text)").zipWithIndex) {
      val file =
        write(s"long$at", s"SELECT $column AS v FROM range(0, 400, 1, 1)", "parquet.size.statistics.enabled" -> "false")
      val scan = spark.sql(s"SELECT * FROM $file").queryExecution.executedPlan.collectLeaves().head
      val declared = scan.schema.head.dataType
      assert(scan.executeColumnar().map(_.column(0).dataType).collect().forall(_ == declared))
      val batches = scan.executeColumnar().map { batch =>
        val last =
          if (at == 0) batch.column(0).getBinary(batch.numRows - 1)
          else batch.column(0).getArray(batch.numRows - 1).getBinary(0)
        (batch.numRows, last.length)
      }
      val (rows, lengths) = batches.collect().unzip
      assert(rows.sum == 400 && rows.max * 100000 <= (16 << 20) && lengths.forall(_ == 100000))
    }
  }

  test("Spark reads a file with encrypted columns under a plain footer, but no other for having keys") {
    val keys = Seq(
      "parquet.crypto.factory.class" -> classOf[PropertiesDrivenCryptoFactory].getName,
      "parquet.encryption.kms.client.class" -> classOf[OpenKms].getName
    )
    val (query, own) = ("SELECT id, id * 10 AS pay FROM range(0, 3, 1, 1)", "parquet.encryption.")
    val secrets = Seq(s"${own}column.keys" -> "a:pay", s"${own}footer.key" -> "b", s"${own}plaintext.footer" -> "true")
    val (secret, open) = (write("secret", query, keys ++ secrets: _*), write("open", query))
    assert(filesOnSpark(s"SELECT id FROM $secret WHERE id > 0") == 1)
    checkError(s"SELECT pay FROM $secret", "FAILED_READ_FILE.NO_HINT", since = "4.0")
    set(keys: _*)
    assert(filesOnSpark(s"SELECT * FROM $secret") == 1 && filesOnSpark(s"SELECT * FROM $open") == 0)
  }

  test("Spark runs a scan whose filter has a constant that it would change") {
    set("spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MICROS")
    val file = write("skipped", "SELECT DATE '1582-10-10' AS day, TIMESTAMP '1582-10-10' AS moment, 'a' AS s")
    val many = (1 to 20).map(day => s"DATE '1582-10-$day'").mkString(", ")
    val tests =
      Seq("day = DATE '1582-10-10'", s"day IN ($many)", "moment = TIMESTAMP '1582-10-10'", "s < string(X'FF')")
    for (test <- tests) checkFallback(s"SELECT count(*) FROM $file WHERE $test", "a filter by")
    check(s"SELECT * FROM $file WHERE day > DATE '1000-01-01' AND moment < TIMESTAMP '1582-10-15'")
  }

  test("a file that is gone, of another type or damaged gives Spark's error") {
    write("bad", "SELECT id FROM range(0, 5000, 1, 1)", "compression" -> "none")
    val file = new File(path("bad")).listFiles.find(_.getName.endsWith(".parquet")).get
    spark.read.schema("id STRING").parquet(path("bad")).createTempView("mistyped")
    spark.read.parquet(path("bad")).createTempView("bad")
    checkError("SELECT * FROM mistyped", "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", since = "4.0")
    Using.resource(new RandomAccessFile(file, "rw")) { open =>
      open.seek(20000)
      open.writeLong(-1)
    }
    checkError("SELECT * FROM bad", "FAILED_READ_FILE.NO_HINT", since = "4.0")
    assert(file.delete())
    checkError("SELECT * FROM bad", "FAILED_READ_FILE.FILE_NOT_EXIST", since = "4.0")
  }
}
