package org.apache.spark.sql.farro

import java.io.{File, FileNotFoundException, IOException}
import java.net.URLClassLoader
import java.nio.file.{Files, StandardCopyOption}
import java.security.PrivilegedAction
import java.util.concurrent.{ConcurrentHashMap, CountDownLatch, TimeUnit}
import java.util.concurrent.atomic.LongAdder

import scala.concurrent.{ExecutionContext, Future}
import scala.jdk.CollectionConverters._

import org.apache.hadoop.security.UserGroupInformation
import org.scalatest.time.SpanSugar._

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.scheduler.{SparkListener, SparkListenerTaskEnd}
import org.apache.spark.sql.farro.StoreFileSystem._
import org.apache.spark.util.Utils

/** The requests that a scan of remote files makes, and what becomes of those that it makes ahead. */
class ObjectStoreSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map(
    "spark.hadoop.fs.vault.impl" -> classOf[StoreFileSystem].getName,
    "spark.hadoop.fs.vault.impl.disable.cache" -> "true",
    "spark.hadoop.fs.vault.secret" -> "sesame",
    "spark.sql.files.minPartitionNum" -> "1"
  )

  private def place(name: String, rows: Int, salt: Int, groupBytes: Int): Unit = {
    val columns = Seq("a", "b", "c").map(column => s"xxhash64(id, '$column', $salt) AS $column")
    val options = Map("compression" -> "none", "parquet.block.size" -> groupBytes.toString)
    val staged = spark.range(0, rows.toLong, 1, 1).selectExpr("id" +: columns: _*)
    staged.write.mode("overwrite").options(options).option("parquet.enable.dictionary", "false").parquet(path("staged"))
    Files.createDirectories(new File(path(name)).getParentFile.toPath)
    Files.move(new File(path("staged")).listFiles.find(_.getName.endsWith(".parquet")).get.toPath, file(name)): Unit
  }

  private def file(name: String) = new File(path(name)).toPath

  /** Spark gives a task the larger files first, so those in `small` are read in the order of their names. */
  override protected def prepare(): Unit = {
    for (at <- 0 until 8) place(s"small/f$at", 1000 - at, at, 1 << 20)
    place("large/f", 400000, 0, 500000)
    place("other/f", 400000, 1, 500000)
    place("wide/f", 400000, 0, 64 << 20)
  }

  override protected def beforeEach(): Unit = {
    super.beforeEach()
    hook = _ => ()
  }

  override protected def afterEach(): Unit = {
    super.afterEach()
    assert(openStreams.get == 0)
    eventually(timeout(10.seconds))(assert(ObjectStoreSuite.readers.isEmpty))
  }

  private def view(name: String, options: (String, String)*): String = {
    val reader = spark.read.schema("id BIGINT, a BIGINT, b BIGINT, c BIGINT").options(options.toMap)
    reader.parquet(s"vault://${path(name)}").createOrReplaceTempView(name)
    name
  }

  private def requestsOf(query: String): Seq[Request] = {
    reset()
    spark.sql(query).collect()
    assert(openStreams.get == 0)
    requests.asScala.toSeq
  }

  private def isNative(query: String): Boolean = metric(check(query), "FarroScan", "filesOnSpark") == 0

  private def onReader: Boolean = Thread.currentThread.getName.startsWith("farro-reader")

  private def meet(latch: CountDownLatch): Unit = {
    latch.countDown()
    latch.await(30, TimeUnit.SECONDS): Unit
  }

  private val All = "max(id), max(a), max(b), max(c)"

  test("a small file is opened and read once, and no scan of it makes more requests than Spark") {
    for (columns <- Seq(All, "max(b)", "count(*)"); filter <- Seq("true", "id = 7")) {
      val query = s"SELECT $columns FROM ${view("small")} WHERE $filter"
      assert(isNative(query))
      assert(requestsOf(query).map(_.kind).sorted == Seq.fill(8)("open") ++ Seq.fill(8)("read"))
      assert(plain(requestsOf(query)).size > 16)
    }
  }

  test("near ranges are joined across row groups, and only the pages that a filter leaves are fetched") {
    val query = s"SELECT max(id), max(b) FROM ${view("large")}"
    assert(isNative(query) && requestsOf(query).size < plain(requestsOf(query)).size / 2)
    val lookup = s"SELECT * FROM ${view("wide")} WHERE id = 200000"
    assert(isNative(lookup) && requestsOf(lookup).count(_.kind == "read") <= 5)
    assert(bytesServed.sum < Files.size(file("wide/f")) / 5)
  }

  test("a limit fetches little") {
    assert(requestsOf(s"SELECT * FROM ${view("small")} LIMIT 5").map(_.file).distinct == Seq("f0"))
    assert(requestsOf(s"SELECT * FROM ${view("large")} LIMIT 5").count(_.kind == "read") == 2)
    assert(bytesServed.sum < Files.size(file("large/f")) / 5)
  }

  test("files, and the ranges of one, are fetched side by side though each stream takes turns") {
    for ((table, columns) <- Seq("small" -> All, "wide" -> "max(id), max(b)")) {
      val both = new CountDownLatch(2)
      hook = request =>
        if (request.kind == "read" && onReader) {
          if (Set("f1", "f2")(request.file) || (table == "wide" && request.end < Files.size(file("wide/f")))) {
            meet(both)
            assert(both.getCount == 0)
          }
        }
      assert(
        requestsOf(s"SELECT $columns FROM ${view(table)}").count(_.kind == "read") == (if (table == "wide") 3 else 8)
      )
    }
  }

  test("vectored reads share one stream") {
    assume(Utils.classIsLoadable("org.apache.hadoop.fs.FileRange"))
    val query = s"SELECT $All FROM ${view("large", "fs.vault.vectored" -> "true")}"
    assert(isNative(query) && requestsOf(query).count(_.kind == "open") == 1)
  }

  test("a file that is replaced while it is read is read in one version") {
    Files.createDirectories(file("replaced"))
    Files.copy(file("large/f"), file("replaced/f"), StandardCopyOption.COPY_ATTRIBUTES)
    Files.copy(file("other/f"), file("replacement"))
    val query = "SELECT bit_xor(a), bit_xor(c) FROM "
    val expected = plain(spark.sql(query + view("large")).collect())
    hook = request =>
      if (request.kind == "read" && Files.exists(file("replacement")))
        Files.move(file("replacement"), file("replaced/f"), StandardCopyOption.ATOMIC_MOVE): Unit
    assert(spark.sql(query + view("replaced")).collect().sameElements(expected))
  }

  test("a failure ahead matters only if its bytes are needed, and is then Spark's") {
    val query = s"SELECT * FROM ${view("small")}"
    val wasAsked = new CountDownLatch(1)
    hook = request =>
      if (request.file == "f2") {
        if (onReader) wasAsked.countDown()
        throw new IOException("denied")
      } else if (onReader && request.file == "f1") wasAsked.await(10, TimeUnit.SECONDS)
    assert(requestsOf(s"$query LIMIT 1500").exists(_.file == "f2"))
    checkError(query, "FAILED_READ_FILE.NO_HINT", since = "4.0")
    hook = request => if (request.file == "f2") throw new FileNotFoundException("gone")
    checkError(query, "FAILED_READ_FILE.FILE_NOT_EXIST", since = "4.0")
    set("spark.sql.files.ignoreMissingFiles" -> true)
    check(query)
    assert(spark.sql(query).count() == (993 to 1000).sum - 998)
  }

  test("a failure in a gap between columns, or one that passes, fails nothing") {
    val query = s"SELECT max(id), max(b) FROM ${view("large")}"
    // The middle of the first row group's second column.
    hook = request => if (request.start < 190000 && 190000 < request.end) throw new IOException("a bad sector")
    assert(isNative(query))
    checkError("SELECT max(a) FROM large", "FAILED_READ_FILE.NO_HINT", since = "4.0")
    val failed = ConcurrentHashMap.newKeySet[Request]()
    hook = request => if (onReader && request.end - request.start > 600000 && failed.add(request)) throw new IOException
    assert(isNative(query) && failed.size > 1)
  }

  test("a task that is killed stops its reads") {
    for (interrupts <- Seq(false, true)) {
      val (waiting, ended) = (new CountDownLatch(2), new CountDownLatch(2))
      hook = request =>
        if (request.kind == "read" && Set("f1", "f2")(request.file)) {
          waiting.countDown()
          try new CountDownLatch(1).await()
          finally ended.countDown()
        }
      val query = spark.sql(s"SELECT $All FROM ${view("small")}")
      val job = Future {
        spark.sparkContext.setJobGroup("stuck", "", interrupts)
        query.collect()
      }(ExecutionContext.global)
      assert(waiting.await(60, TimeUnit.SECONDS))
      spark.sparkContext.cancelJobGroup("stuck")
      assert(ended.await(60, TimeUnit.SECONDS))
      eventually(timeout(30.seconds))(assert(job.value.exists(_.isFailure) && openStreams.get == 0))
    }
  }

  test("a scan's threads and streams end with it, though its task goes on") {
    set("spark.sql.files.minPartitionNum" -> 8)
    val rows = spark.sql(s"SELECT * FROM ${view("small")}").queryExecution.toRdd
    val counts = rows.coalesce(1).mapPartitions { all =>
      val count = all.size
      ObjectStoreSuite.readers.foreach(_.join(10000))
      Iterator.single((count, ObjectStoreSuite.readers.size, openStreams.get))
    }
    assert(rows.getNumPartitions == 8 && counts.first() == (((993 to 1000).sum, 0, 0)))
  }

  test("reads have the task's user, class loader and context, and are counted as its input") {
    val (seen, bytes) = (ConcurrentHashMap.newKeySet[(AnyRef, ClassLoader, Boolean)](), new LongAdder)
    val listener = new SparkListener {
      override def onTaskEnd(end: SparkListenerTaskEnd): Unit = bytes.add(end.taskMetrics.inputMetrics.bytesRead)
    }
    hook = _ =>
      seen.add(
        (UserGroupInformation.getCurrentUser, Thread.currentThread.getContextClassLoader, TaskContext.get() != null)
      ): Unit
    val rows = spark.sql(s"SELECT * FROM ${view("small")}").queryExecution.toRdd
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.addSparkListener(listener)
    reset()
    val counts = rows.context.runJob(new AsGuest(rows), (count: Iterator[Int]) => count.sum)
    spark.sparkContext.listenerBus.waitUntilEmpty()
    spark.sparkContext.removeSparkListener(listener)
    assert(counts.sum == (993 to 1000).sum && bytes.sum == bytesServed.sum && bytes.sum > 0)
    assert(seen.asScala.toSeq == Seq((AsGuest.User, AsGuest.Loader, true)))
  }
}

private object ObjectStoreSuite {
  def readers: Seq[Thread] = Thread.getAllStackTraces.keySet.asScala.toSeq.filter(_.getName.startsWith("farro-reader"))
}

/** Counts its parent's rows as another user, with another class loader. */
private final class AsGuest(parent: RDD[_]) extends RDD[Int](parent) {
  override protected def getPartitions: Array[Partition] = parent.partitions

  override def compute(partition: Partition, task: TaskContext): Iterator[Int] = {
    val count: PrivilegedAction[Int] = () => parent.iterator(partition, task).size
    Iterator.single(Utils.withContextClassLoader(AsGuest.Loader)(AsGuest.User.doAs(count)))
  }
}

private object AsGuest {
  val User: UserGroupInformation = UserGroupInformation.createRemoteUser("guest")
  val Loader: ClassLoader = new URLClassLoader(Array.empty, getClass.getClassLoader)
}
