package org.apache.spark.sql.farro

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AQEPropagateEmptyRelation
import org.apache.spark.sql.execution.columnar.{InMemoryRelation, InMemoryTableScanExec}
import org.apache.spark.sql.farro.task.{BatchRowsRDD, CachedBlocksRDD}
import org.apache.spark.storage.StorageLevel

class CacheSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map(
    "spark.serializer" -> "org.apache.spark.serializer.KryoSerializer",
    "spark.memory.offHeap.enabled" -> "true",
    "spark.memory.offHeap.size" -> "200m",
    "spark.sql.inMemoryColumnarStorage.batchSize" -> "100",
    "spark.sql.inMemoryTableScanStatistics.enable" -> "true"
  )

  override protected def prepare(): Unit = table("t", Awkward.rows(700, seed = 3))

  override protected def afterEach(): Unit = {
    spark.catalog.clearCache()
    super.afterEach()
  }

  private def cache(query: String, level: StorageLevel = StorageLevel.MEMORY_ONLY): InMemoryRelation = {
    spark.catalog.clearCache()
    spark.sql(query).persist(level).createOrReplaceTempView("kept")
    spark.table("kept").queryExecution.optimizedPlan.collectFirst { case cached: InMemoryRelation => cached }.get
  }

  private def filled(query: String): InMemoryRelation = {
    val relation = cache(query)
    relation.cacheBuilder.cachedColumnBuffers.count()
    relation
  }

  private def holdsBlocks(relation: InMemoryRelation) =
    CachedBlocksRDD.isSourceOf(relation.cacheBuilder.cachedColumnBuffers)

  /** Compares queries of `kept`, with farro and without, to those of an uncached `source` on Spark. */
  private def checkCached(source: String, queries: String*)(fill: => Any): Seq[SparkPlan] = {
    spark.catalog.clearCache()
    spark.sql(source).createOrReplaceTempView("kept")
    val answers = queries.map(query => plain(new Answer(spark.sql(query))))
    fill
    queries.zip(answers).map { case (query, expected) =>
      val found = Seq(new Answer(spark.sql(query)), plain(new Answer(spark.sql(query))))
      assert(expected.outcome.isSuccess && found.flatMap(_.difference(expected, isOrdered = false)).isEmpty, query)
      assert(found.forall(answer => scans(answer.plan).nonEmpty), query)
      found.head.plan
    }
  }

  private def scans(plan: SparkPlan) = collect(plan) { case scan: InMemoryTableScanExec => scan }

  private val Everything = "SELECT *, NULL AS nothing FROM t"

  testBothWays("every type is cached as blocks, and read by farro and by Spark") {
    // Spark 3.5 would drop the scan of an empty cache from its plan.
    set("spark.sql.adaptive.optimizer.excludedRules" -> AQEPropagateEmptyRelation.ruleName)
    val queries = Seq("*", "s, id, s, deep", "count(*)").map(columns => s"SELECT $columns FROM kept")
    for (
      source <- Seq(
        Everything,
        s"$Everything DISTRIBUTE BY k",
        s"$Everything WHERE id % 50 = 1",
        s"$Everything WHERE id < 0"
      )
    ) {
      val plans = checkCached(source, queries: _*)(assert(holdsBlocks(cache(source))))
      assert(
        plans.map(nodes).forall(names => names.contains("FarroCacheScan") && !names.contains("FarroRowToColumnar"))
      )
    }
  }

  testBothWays("no rows stand between a native plan, its cache and a native reader") {
    def lineage(rdd: RDD[_]): Seq[RDD[_]] = rdd +: rdd.dependencies.flatMap(parent => lineage(parent.rdd))
    cache("SELECT k, max(s) AS s FROM t GROUP BY k")
    val rdds = lineage(spark.sql("SELECT s FROM kept WHERE k > 0").queryExecution.executedPlan.execute())
    assert(rdds.exists(_.isInstanceOf[CachedBlocksRDD]) && !rdds.tail.exists(_.isInstanceOf[BatchRowsRDD]))
  }

  test("every storage level holds blocks") {
    import StorageLevel._
    for (level <- Seq(DISK_ONLY, MEMORY_ONLY_SER, MEMORY_AND_DISK, MEMORY_AND_DISK_SER, OFF_HEAP)) {
      set("spark.sql.inMemoryColumnarStorage.compressed" -> (level != DISK_ONLY))
      checkCached(Everything, "SELECT * FROM kept WHERE s > '' OR wide > 0")(
        assert(holdsBlocks(cache(Everything, level)))
      )
    }
  }

  test("statistics skip no batch that has a matching row") {
    set("spark.sql.inMemoryColumnarStorage.batchSize" -> 3)
    val source = "SELECT *, -d AS minus, -f AS less FROM t WHERE id < 90"
    val floats = Awkward.Flat.filter(_.name == "f").flatMap(f => Seq(f.copy(name = "minus"), f.copy(name = "less")))
    val queries = for {
      column <- Awkward.Flat ++ Awkward.Other.tail ++ floats
      value = s"CAST(${column.values.last} AS ${column.kind})"
    } yield Seq(s"< $value", s">= $value", "IS NULL")
      .map(test => s"SELECT id FROM kept WHERE ${column.name} $test")
      .mkString(" UNION ALL ")
    checkCached(source, queries: _*)(cache(source))
  }

  test("as many batches are skipped as in Spark's format") {
    val source = "SELECT id, id / 2 AS d, CAST(id AS DECIMAL(20, 1)) AS wide, CAST(id + 1000 AS STRING) AS s, " +
      "id > 900 AS flag, IF(id < 100, NULL, date_from_unix_date(CAST(id AS INT))) AS day FROM range(0, 2000, 1, 2) WHERE id % 2 = 0"
    val tests =
      Seq("id = 350", "d > 900", "wide < 250", "s LIKE '13%'", "NOT flag", "day IS NULL", "day > '1975-01-01'")
    def batchesRead = tests.map(test => scans(check(s"SELECT * FROM kept WHERE $test")).head.readBatches.value)
    set(Settings.Strict.key -> false)
    assert(!holdsBlocks(plain(filled(source))))
    val expected = batchesRead
    assert(holdsBlocks(filled(source)) && batchesRead == expected && expected.head == 1)
  }

  test("a cache has the size that it has in Spark's format, by which joins are planned") {
    def sizes(columns: String) = {
      val query = s"SELECT $columns FROM t"
      (plain(filled(query).computeStats()), filled(query).computeStats())
    }
    val (expected, found) = sizes((Awkward.Flat ++ Awkward.Other.tail).map(_.name).mkString("", ", ", ", NULL"))
    assert(found.sizeInBytes == expected.sizeInBytes && found.rowCount == expected.rowCount)
    for (column <- Awkward.Nested :+ Awkward.Other.head) {
      val (expected, found) = sizes(column.name)
      assert(
        found.sizeInBytes * 10 >= expected.sizeInBytes * 9 && found.sizeInBytes <= expected.sizeInBytes * 2,
        column
      )
    }
  }

  testBothWays("a cache with a type that farro lacks has Spark's format") {
    val columns = Seq("id", "make_interval(k) AS wait") ++ SparkVersion.since("4.0")("collate(s, 'UTF8_LCASE') AS s")
    val source = s"SELECT ${columns.mkString(", ")} FROM t DISTRIBUTE BY id"
    checkCached(source) {
      set(Settings.Strict.key -> false)
      assert(!holdsBlocks(cache(source)))
      assert(reasons(check("SELECT sum(id) FROM kept")).exists(_.contains("type INTERVAL")))
    }
  }

  testBothWays("farro reads what was cached while it was off") {
    set(Settings.Strict.key -> false)
    val source = "SELECT * FROM t"
    val plans = checkCached(source, "SELECT * FROM kept WHERE k > 0")(assert(!holdsBlocks(plain(filled(source)))))
    assert(reasons(plans.head).exists(_.contains("cached while farro was off")))
    checkCached(source, "SELECT * FROM kept WHERE k > 0")(plain(cache(source).cacheBuilder.cachedColumnBuffers))
  }

  testBothWays("rows of Spark's operators are cached as blocks, and Spark reads those as columns") {
    set(Settings.Strict.key -> false, Settings.Exclude.key -> "UnionExec,ProjectExec")
    val source = "SELECT id + 1 AS id, d, flag FROM t"
    checkCached(source, "SELECT * FROM kept UNION ALL SELECT id, d, flag FROM t")(assert(holdsBlocks(cache(source))))
  }

  testBothWays("a cache is joined with itself, and cached again") {
    val source = "SELECT id, k, s FROM t DISTRIBUTE BY k"
    val join = "SELECT a.id, b.s FROM kept a JOIN kept b ON a.id = b.k WHERE a.id < (SELECT max(k) FROM kept)"
    checkCached(source, join, "SELECT k, count(*) FROM kept GROUP BY k") {
      cache(source)
      assert(spark.table("kept").groupBy("k").count().cache().count() == 7)
    }
  }

  test("an error in the cached plan is Spark's") {
    cache("SELECT 1 / k FROM t")
    checkError("SELECT * FROM kept", "DIVIDE_BY_ZERO")
  }
}

class OtherSerializerSuite extends FarroSuite {
  private val Key = "spark.sql.cache.serializer"

  override protected def settings: Map[String, String] =
    Map(Key -> "org.apache.spark.sql.execution.columnar.DefaultCachedBatchSerializer")

  test("the user's serializer of caches stays") {
    spark.range(100).cache().createTempView("kept")
    checkFallback("SELECT sum(id) FROM kept", Key)
  }
}
