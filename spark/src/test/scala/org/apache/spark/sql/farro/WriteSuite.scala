package org.apache.spark.sql.farro

import java.io.File
import java.net.URI
import java.util.concurrent.ConcurrentLinkedQueue

import scala.jdk.CollectionConverters._

import org.apache.hadoop.fs.{FileStatus, Path, RawLocalFileSystem}

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.execution.{QueryExecution, SparkPlan}
import org.apache.spark.sql.util.QueryExecutionListener
import org.apache.spark.util.Utils

/** The local disk under another scheme, which only opens with the right setting. */
class VaultFileSystem extends RawLocalFileSystem {
  override def getUri: URI = URI.create("vault:///")
  override def getScheme: String = "vault"

  override def getFileStatus(path: Path): FileStatus = {
    require(getConf.get("fs.vault.secret") == "sesame")
    val file = super.getFileStatus(path)
    new FileStatus(file.getLen, file.isDirectory, 1, file.getBlockSize, file.getModificationTime, makeQualified(path))
  }
}

class WriteSuite extends FarroSuite {
  override protected def settings: Map[String, String] =
    Map("spark.hadoop.fs.vault.impl" -> classOf[VaultFileSystem].getName, "spark.hadoop.fs.vault.secret" -> "sesame")

  override protected def prepare(): Unit = table("t", Awkward.rows(500, seed = 7))

  private var written = 0

  private def create(clauses: String, query: String, scheme: String): (String, SparkPlan) = {
    written += 1
    val name = s"written$written"
    val plans = new ConcurrentLinkedQueue[SparkPlan]
    spark.listenerManager.register(new QueryExecutionListener {
      override def onSuccess(action: String, execution: QueryExecution, nanos: Long): Unit =
        plans.add(execution.executedPlan)
      override def onFailure(action: String, execution: QueryExecution, error: Exception): Unit = ()
    })
    spark.sql(s"CREATE TABLE $name USING parquet $clauses LOCATION '$scheme${path(name)}' AS $query")
    spark.sparkContext.listenerBus.waitUntilEmpty()
    (name, plans.asScala.toSeq.findLast(nodes(_).exists(_.endsWith("WriteFiles"))).get)
  }

  private def files(name: String): Seq[String] = {
    val all = Utils.recursiveList(new File(path(name))).filter(_.getName.endsWith(".parquet"))
    all.map(_.getPath.stripPrefix(path(name)).replaceAll("""\w{8}(-\w{4}){3}-\w{12}""", "")).sorted.toSeq
  }

  /** Writes with and without farro. Plain Spark must find the same files, with the same rows. */
  private def checkWrite(clauses: String, query: String, scheme: String = "file://"): String = {
    val ((theirs, onSpark), (ours, plan)) = (plain(create(clauses, query, scheme)), create(clauses, query, scheme))
    assert(nodes(plan).contains("FarroWriteFiles"))
    assert(files(ours) == files(theirs))
    for (name <- Seq("numOutputRows", "numFiles", "numParts"))
      assert(metric(plan, "Execute", name) == metric(onSpark, "Execute", name))
    for (rows <- Seq("SELECT * FROM %s", "SELECT id FROM %s WHERE d > 1E308D OR s > 'z'")) {
      plain(
        assert(
          new Answer(spark.sql(rows.format(ours)))
            .difference(new Answer(spark.sql(rows.format(theirs))), isOrdered = false)
            .isEmpty
        )
      )
    }
    ours
  }

  /** The conditions of an error and of its causes. */
  private def failure(write: => Unit): Seq[String] = {
    val causes = Iterator.iterate[Throwable](intercept[Exception](write))(_.getCause).takeWhile(_ != null)
    causes.collect { case known: SparkThrowable => TestShim.condition(known) }.toList
  }

  testBothWays("Spark reads back every type") {
    checkWrite("", "SELECT * FROM t")
    checkWrite("", "SELECT /*+ REPARTITION(4, id) */ * FROM t")
  }

  test("partitions get Spark's folders, and files its limit of rows") {
    checkWrite("PARTITIONED BY (k, flag)", "SELECT id, d, s, k, flag FROM t")
    checkWrite(
      "PARTITIONED BY (p) OPTIONS (maxRecordsPerFile 7000)",
      "SELECT id, 0D d, '' s, if(id < 9000, '', 'a/b') p FROM range(0, 20000, 1, 1)"
    )
  }

  test("no rows make one file") {
    assert(files(checkWrite("", "SELECT * FROM t WHERE id < 0")).size == 1)
  }

  test("codecs, row groups, odd names and nested timestamps are written") {
    for ((codec, at) <- Seq("none", "gzip", "zstd", "lz4_raw").zipWithIndex) {
      set("spark.sql.parquet.outputTimestampType" -> Seq("TIMESTAMP_MICROS", "INT96")(at % 2))
      val options = s"OPTIONS (compression '$codec', 'parquet.block.size' 100)"
      checkWrite(options, "SELECT id, d, s, named_struct('a b', array(moment)) AS `x; (y)` FROM t")
    }
  }

  test("timestamps are written as INT96 at any depth") {
    val nested = Seq(
      "if(k > 0, array(moment, NULL, moment), if(k < 0, array(), NULL)) AS list",
      "if(flag, map(coalesce(moment, timestamp'2024-01-01'), named_struct('s', s, 'at', moment)), NULL) AS visits",
      "if(k > 1, NULL, named_struct('n', id, 'deep', array(array(moment)), 'day', date(moment))) AS parts"
    )
    table("moments", s"SELECT id, d, s, ${nested.mkString(", ")}, k FROM t")
    checkWrite("PARTITIONED BY (k)", "SELECT * FROM moments")
  }

  test("a write that fails leaves no file") {
    val rows = spark.range(0, 30000, 1, 2).selectExpr("id", "10 / (id - 29000) AS q")
    val error = failure(rows.write.parquet(path("failed")))
    assert(error.contains("DIVIDE_BY_ZERO") && error == plain(failure(rows.write.parquet(path("failed too")))))
    eventually(assert(files("failed").isEmpty))
  }

  test("in the rebase mode EXCEPTION a write is native, and fails on just the times that Spark's fails on") {
    for (kind <- Seq("datetime", "int96")) set(s"spark.sql.parquet.${kind}RebaseModeInWrite" -> "EXCEPTION")
    def rows(last: String) = s"SELECT id, 0D d, '' s, if(id = 19999, $last, NULL) AS moment FROM range(0, 20000, 1, 1)"
    for (stored <- Seq("INT96", "TIMESTAMP_MICROS")) {
      set("spark.sql.parquet.outputTimestampType" -> stored)
      for (safe <- Seq("DATE '1582-10-15'", "TIMESTAMP '1900-01-01'", "TIMESTAMP_NTZ '1000-01-01'"))
        checkWrite("", rows(safe))
      for (early <- Seq("DATE '1582-10-14'", "TIMESTAMP '1899-12-31 23:59:59.999999'")) {
        def error = failure(create("", rows(early), "file://"))
        assert(error == plain(error) && error.last.endsWith("WRITE_ANCIENT_DATETIME"))
      }
    }
    checkWrite("PARTITIONED BY (moment)", rows("DATE '1000-01-01'"))
    assert(intercept[Exception](create("", rows("array(current_date())"), "file://")).getMessage.contains("nested"))
  }

  test("a write that needs more is left to Spark") {
    val rows = spark.table("t")
    val writes = Seq[(String, () => Unit)](
      "the format ORC" -> (() => rows.select("id").write.orc(path("orc"))),
      "buckets" -> (() => rows.write.bucketBy(2, "k").saveAsTable("buckets")),
      "parquet.bloom.filter.enabled" -> (() =>
        rows.write.option("parquet.bloom.filter.enabled", true).parquet(path("bloom"))
      )
    )
    for ((reason, write) <- writes) assert(intercept[Exception](write()).getMessage.contains(reason))
  }

  test("a scan and a write give every reason to stay on Spark") {
    def check(reasons: String*)(action: => Any): Unit = {
      val message = intercept[Exception](action).getMessage
      for (reason <- reasons) assert(message.contains(reason))
    }
    set("spark.sql.parquet.writeLegacyFormat" -> true, "spark.sql.parquet.outputTimestampType" -> "TIMESTAMP_MILLIS")
    val options = Map("compression" -> "lz4", "parquet.page.row.count.limit" -> "5", "parquet.writer.version" -> "v2")
    check("buckets", "writeLegacyFormat", "TIMESTAMP_MILLIS", "codec LZ4", "row.count.limit", "writer.version") {
      spark.table("t").write.options(options).bucketBy(2, "k").saveAsTable("refused")
    }
    set("spark.sql.files.ignoreCorruptFiles" -> true, "spark.sql.parquet.int96TimestampConversion" -> true)
    check("corrupt files", "int96TimestampConversion")(spark.sql("SELECT moment FROM t").collect())
  }

  test("another of Hadoop's file systems is written and read, with the cluster's settings") {
    val name = checkWrite(
      "PARTITIONED BY (k)",
      s"SELECT ${spark.table("t").drop("k").columns.mkString(", ")}, k FROM t",
      "vault://"
    )
    assert(spark.table(name).inputFiles.forall(_.startsWith("vault:")))
    for (query <- Seq(s"SELECT * FROM $name", s"SELECT deep FROM $name WHERE id = 7"))
      assert(metric(check(query), "FarroScan", "filesOnSpark") == 0)
  }
}
