package org.apache.spark.sql.farro

import java.io.File
import java.nio.ByteBuffer
import java.nio.file.Files
import java.util.concurrent.ConcurrentLinkedQueue

import scala.jdk.CollectionConverters._
import scala.util.Try

import org.scalatest.tags.Slow

import org.apache.spark.TaskContext
import org.apache.spark.scheduler.{SparkListener, SparkListenerJobStart}
import org.apache.spark.sql.execution.{QueryExecution, SparkPlan}
import org.apache.spark.sql.streaming.Trigger
import org.apache.spark.sql.util.QueryExecutionListener

/** What a random history of a Delta table does not reach. */
@Slow
class DeltaFeatureSuite extends WithDelta {
  private def run(statements: String*): Unit = plain(statements.foreach(spark.sql))

  private def numbers(name: String, properties: (String, String)*): Unit =
    create(name, "DELTA AS SELECT id, int(id % 10) AS k, string(id) AS s FROM range(0, 5000, 1, 2)", properties: _*)

  private def files(table: String, ending: String): Seq[File] =
    new File(path(s"warehouse/$table")).listFiles.filter(_.getName.endsWith(ending)).toSeq

  /** The plans that a statement runs on farro. */
  private def plans(statement: String): Seq[SparkPlan] = {
    val seen = new ConcurrentLinkedQueue[SparkPlan]
    val listener = new QueryExecutionListener {
      override def onSuccess(name: String, query: QueryExecution, nanos: Long): Unit = seen.add(query.executedPlan)
      override def onFailure(name: String, query: QueryExecution, error: Exception): Unit = ()
    }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.listenerManager.register(listener)
    leniently(spark.sql(statement))
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.listenerManager.unregister(listener)
    seen.asScala.toList
  }

  test("a deleted row reaches no expression, in whole files and in split ones") {
    set("parquet.block.size" -> 3000)
    numbers("gaps", Vectors)
    run("DELETE FROM gaps WHERE k = 0 OR id BETWEEN 700 AND 2100")
    set("spark.sql.files.maxPartitionBytes" -> 6000)
    for (usesRowIndex <- Seq(true, false)) {
      set(UsesRowIndex -> usesRowIndex)
      checkNative("SELECT id, 10 div k, _metadata.file_name FROM gaps WHERE 10 div k > 1")
      checkNative("SELECT count(*), sum(k) FROM gaps")
    }
    set(UsesRowIndex -> true)
    checkNative("SELECT id, _metadata.row_index FROM gaps WHERE id > 4000")
    files("gaps", ".bin").foreach(_.delete())
    assert(compare("SELECT * FROM gaps", isOrdered = false).error.nonEmpty)
  }

  test("a deletion vector may be in the log itself") {
    create("inlined", "DELTA AS SELECT id FROM range(0, 40, 1, 1)", Vectors)
    run("DELETE FROM inlined WHERE id IN (3, 4, 7, 11, 18, 29)")
    val stored = Files.readAllBytes(files("inlined", ".bin").head.toPath)
    val bitmap = stored.slice(5, 5 + ByteBuffer.wrap(stored).getInt(1))
    val digits = (('0' to '9') ++ ('a' to 'z') ++ ('A' to 'Z')).mkString + ".-:+=^!/*?&<>()[]{}@%$#"
    val z85 = bitmap
      .grouped(4)
      .map(word => BigInt(1, word.padTo(4, 0.toByte)))
      .flatMap(word => (4 to 0 by -1).map(at => digits((word / BigInt(85).pow(at) % 85).toInt)))
      .mkString
    val commit =
      Files.readAllLines(new File(path("warehouse/inlined/_delta_log/00000000000000000001.json")).toPath).asScala
    val add = commit.find(_.startsWith("{\"add\"")).get
    val inline = add.replaceFirst(
      """"storageType":"u","pathOrInlineDv":".*?","offset":1""",
      java.util.regex.Matcher.quoteReplacement(s""""storageType":"i","pathOrInlineDv":"$z85"""")
    )
    assert(inline != add)
    val next = Seq(add.replaceFirst("add", "remove"), inline)
    Files.write(new File(path("warehouse/inlined/_delta_log/00000000000000000002.json")).toPath, next.asJava)
    files("inlined", ".bin").foreach(_.delete())
    assert(metric(checkNative("SELECT * FROM inlined"), "FarroScan", "numOutputRows") == 34)
  }

  testBothWays("files are skipped by their statistics and by their partitions, also by a join") {
    val name = s"sales_${spark.conf.get("spark.sql.adaptive.enabled")}"
    val rows = "SELECT id, int(id % 4) AS `a day` FROM range(0, 400, 1, 2)"
    create(name, s"DELTA PARTITIONED BY (`a day`) AS $rows", Vectors, "columnMapping.mode" -> "name")
    create(s"days_$name", "DELTA AS SELECT int(id) AS day, id * 10 AS v FROM range(0, 4, 1, 1)")
    run(s"DELETE FROM $name WHERE id % 7 = 0")
    def read(query: String) = scans(checkNative(query)).map(_.metrics("numFiles").value).sum
    assert(read(s"SELECT * FROM $name WHERE id > 300") == 4 && read(s"SELECT * FROM $name WHERE `a day` = 1") == 2)
    val join = s"SELECT id FROM $name JOIN days_$name ON `a day` = day WHERE v = 20"
    assert(read(join) == 3 && nodes(checkNative(join)).contains("FarroBroadcastHashJoin"))
  }

  test("changes scan and join natively, and count rows as Spark does") {
    val source = "(SELECT id * 3 AS id, 1 AS k, 'new' AS s FROM range(2000)) u"
    val statements = Seq(
      s"MERGE INTO %s t USING $source ON t.id = u.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
      "MERGE INTO %s t USING source u ON t.id = u.id + 4000 AND t.k > 2 WHEN MATCHED THEN DELETE",
      "MERGE INTO %s t USING source u ON t.id = u.id WHEN NOT MATCHED AND u.k > 4 THEN INSERT *",
      "UPDATE %s SET s = concat(s, '!') WHERE k = 3",
      "DELETE FROM %s WHERE k = 4 AND id < 3000"
    )
    numbers("source")
    for (hasVectors <- Seq(true, false); threshold <- Seq(if (hasVectors) "10m" else "-1")) {
      set("spark.sql.autoBroadcastJoinThreshold" -> threshold)
      val (ours, theirs) = (s"ours_$hasVectors", s"theirs_$hasVectors")
      for (name <- Seq(ours, theirs)) numbers(name, Vectors._1 -> hasVectors.toString, "enableChangeDataFeed" -> "true")
      for (statement <- statements) withClue(statement) {
        run(statement.format(theirs))
        val own = plans(statement.format(ours)).filter(find(_)(_.nodeName.matches(s".*Scan parquet.*$ours")).isDefined)
        assert(
          own.nonEmpty && !own.flatMap(nodes).exists(_.matches("Scan parquet.*|(Broadcast|SortMerge|Shuffled).*Join")),
          own
        )
        assert(lastChange(ours) == lastChange(theirs))
      }
      def changes(table: String) = s"SELECT id, k, s, _change_type, _commit_version FROM table_changes('$table', 0)"
      leniently(compare(changes(ours), isOrdered = false).outcome.get)
      def rows(table: String) = plain(new Answer(spark.sql(changes(table))))
      assert(rows(ours).difference(rows(theirs), isOrdered = false).isEmpty)
    }
  }

  testBothWays("a merge counts the source's rows that its join has no use for") {
    val suffix = spark.conf.get("spark.sql.adaptive.enabled")
    val (ours, theirs) = (s"few_ours_$suffix", s"few_theirs_$suffix")
    numbers(s"many_$suffix")
    for (name <- Seq(ours, theirs)) create(name, "DELTA AS SELECT id, int(id) AS k FROM range(0, 3, 1, 1)")
    for (test <- Seq("t.k % 7 = 5", "t.k > 0")) {
      val merge =
        s"MERGE INTO %s t USING many_$suffix u ON t.id = u.id AND ${test.replace("%", "%%")} WHEN MATCHED THEN DELETE"
      run(merge.format(theirs))
      leniently(spark.sql(merge.format(ours)))
      assert(lastChange(ours) == lastChange(theirs), test)
    }
  }

  test("a change feed has the rows of deletion vectors") {
    numbers("fed", Vectors, "enableChangeDataFeed" -> "true")
    run("DELETE FROM fed WHERE k = 1", "DELETE FROM fed WHERE id < 70", "RESTORE fed TO VERSION AS OF 1")
    // Delta plans its scans as a query of their own, which the outer plan does not show.
    val stages = savedPlans(leniently(compare("SELECT * FROM table_changes('fed', 1)", isOrdered = false).outcome.get))
    assert(stages.count(_.toString.contains("is_row_deleted")) >= 2)
  }

  test("row ids are read") {
    assume(SparkVersion.isAtLeast("4.0"))
    numbers("tracked", Vectors, "enableRowTracking" -> "true")
    leniently(spark.sql("UPDATE tracked SET s = 'x' WHERE k = 2"))
    checkNative("SELECT id, _metadata.row_id, _metadata.row_commit_version FROM tracked")
    assert(
      spark.sql("SELECT count(DISTINCT _metadata.row_id), max(_metadata.row_id) FROM tracked").head().toSeq == Seq(
        5000L,
        4999L
      )
    )
  }

  test("a write keeps its constraints, its generated statistics and its partitions") {
    create("checked", "(id BIGINT NOT NULL, s STRING) DELTA PARTITIONED BY (s)")
    run("ALTER TABLE checked ADD CONSTRAINT small CHECK (id < 100 OR id IS NULL)")
    def insert(query: String) = leniently(spark.sql(s"INSERT INTO checked $query"))
    insert("SELECT id, if(id < 5, '', 'a') FROM range(0, 10, 1, 1)")
    assert(intercept[Exception](insert("SELECT id, 'a' FROM range(200)")).getMessage.contains("small"))
    assert(intercept[Exception](insert("SELECT nullif(id, 3), 'a' FROM range(9)")).getMessage.contains("NOT NULL"))
    set("spark.databricks.delta.optimizeWrite.enabled" -> true)
    insert("SELECT id, 'b' FROM range(50, 60, 1, 3)")
    assert(
      spark.sql("SELECT count(*), count(s), max(id) FROM checked WHERE id >= 0").head().toSeq == Seq(20L, 15L, 59L)
    )
    assert(metric(checkNative("SELECT * FROM checked WHERE id > 40"), "FarroScan", "numFiles") == 1)
  }

  test("a stream reads one table and merges into another") {
    numbers("events", Vectors)
    run("DELETE FROM events WHERE k = 1")
    create("totals", "(k INT, n BIGINT) DELTA")
    leniently {
      val merge: (org.apache.spark.sql.DataFrame, Long) => Unit = { (batch, _) =>
        batch.groupBy("k").count().createOrReplaceTempView("counts")
        batch.sparkSession.sql(
          "MERGE INTO totals t USING counts c ON t.k = c.k WHEN MATCHED THEN UPDATE SET n = n + count " +
            "WHEN NOT MATCHED THEN INSERT (k, n) VALUES (c.k, count)"
        )
      }
      val events = spark.readStream.option("maxFilesPerTrigger", 1L).table("events")
      events.writeStream
        .option("checkpointLocation", path("stream"))
        .trigger(Trigger.AvailableNow())
        .foreachBatch(merge)
        .start()
        .awaitTermination()
    }
    assert(spark.sql("SELECT count(*), min(n), max(n) FROM totals WHERE k >= 0").head().toSeq == Seq(9L, 500L, 500L))
  }

  test("a partition's filter raises Spark's errors, and a user's function in it runs in a task") {
    create("nulls", "DELTA PARTITIONED BY (p, q) AS SELECT * FROM VALUES (1, 'a', '1'), (2, NULL, 'x') AS t (id, p, q)")
    spark.udf.register("in_task", (p: String) => TaskContext.get().stageId() >= 0 && p == "a")
    set(Settings.Strict.key -> false)
    for (_ <- 0 until 2; filter <- Seq("p IN ('a', 'b') AND CAST(q AS INT) > 0", "in_task(p)", "CAST(q AS INT) > 0")) {
      spark.sparkContext.listenerBus.waitUntilEmpty()
      def outcome = Try(spark.sql(s"SELECT id FROM nulls WHERE $filter").collect().toSeq).toEither.left.map(_.getClass)
      assert(outcome == plain(outcome), filter)
    }
  }

  test("the files of a small table are picked without a job, in Delta's order") {
    set("spark.databricks.delta.snapshotPartitions" -> 9)
    create("spread", "DELTA AS SELECT id FROM range(0, 120, 1, 12)")
    for (least <- Seq(5, 55)) {
      spark.sparkContext.listenerBus.waitUntilEmpty()
      check(s"SELECT * FROM spread WHERE id > $least", isOrdered = true)
    }
    val tasks = new ConcurrentLinkedQueue[Int]
    val listener = new SparkListener {
      override def onJobStart(job: SparkListenerJobStart): Unit = tasks.add(job.stageInfos.maxBy(_.stageId).numTasks)
    }
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    val files = spark.sql("SELECT * FROM spread WHERE id > 77").inputFiles
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.removeSparkListener(listener)
    assert(tasks.isEmpty && files.length == 5)
  }
}
