package org.apache.spark.sql.farro

import java.io.File
import java.nio.file.{Files, Paths}

import scala.util.Try

import io.substrait.proto.Plan
import org.scalatest.{BeforeAndAfterAll, BeforeAndAfterEach}
import org.scalatest.concurrent.Eventually
import org.scalatest.funsuite.AnyFunSuite
import org.scalatest.time.SpanSugar._

import org.apache.spark.{SparkConf, SparkEnv, SparkException}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.plan.Fallbacks
import org.apache.spark.sql.farro.substrait.SubstraitPlan
import org.apache.spark.sql.util.ArrowUtils
import org.apache.spark.util.Utils

/** Compares farro with plain Spark in one application, and checks after every test that nothing is left over. */
abstract class FarroSuite
    extends AnyFunSuite
    with BeforeAndAfterAll
    with BeforeAndAfterEach
    with Eventually
    with AdaptiveSparkPlanHelper {
  protected def master: String = "local[2]"
  protected def settings: Map[String, String] = Map.empty

  protected lazy val folder: File = Utils.createTempDir()
  private var root: Shim.Session = _

  /** A fresh session for each test, in strict mode and with no calls of the JVM. */
  protected var spark: Shim.Session = _

  override protected def beforeAll(): Unit = {
    Files.createDirectories(Paths.get(sys.env("SPARK_HOME"), "jars"))
    val conf = new SparkConf()
      .set("spark.plugins", "farro.spark.FarroPlugin")
      .set("spark.ui.enabled", "false")
      .set("spark.unsafe.exceptionOnMemoryLeak", "true")
      .set("spark.executor.extraClassPath", sys.props("java.class.path"))
      .set("spark.sql.warehouse.dir", path("warehouse"))
      .set("spark.sql.session.timeZone", "UTC")
      .set("spark.sql.shuffle.partitions", "5")
      .set(Settings.BroadcastKeepAlive.key, "200ms")
      .set(Settings.Strict.key, "true")
      .set(Settings.JvmExpressions.key, "false")
      .set(Settings.CostBased.key, "false")
      .setAll(FarroSuite.Spark4Defaults)
      .setAll(settings)
    root = SparkSession.builder().master(master).config(conf).getOrCreate().asInstanceOf[Shim.Session]
    beforeEach()
    plain(prepare())
  }

  /** Makes the suite's tables, on plain Spark. */
  protected def prepare(): Unit = ()

  override protected def beforeEach(): Unit = {
    spark = root.newSession()
    SparkSession.setActiveSession(spark)
  }

  override protected def afterEach(): Unit = eventually(timeout(30.seconds), interval(100.millis)) {
    assert(onExecutors(() => FarroSuite.leftovers).flatten.isEmpty)
  }

  override protected def afterAll(): Unit = {
    Option(root).foreach(_.stop())
    Utils.deleteRecursively(folder)
  }

  /** Runs here, and once on each executor that is a process of its own. */
  protected def onExecutors[T: scala.reflect.ClassTag](probe: () => T): Seq[T] = {
    val context = root.sparkContext
    val places =
      if (context.isLocal) Nil else context.env.blockManager.master.getPeers(context.env.blockManager.blockManagerId)
    val tasks = context.makeRDD(places.map(place => (0, Seq(s"executor_${place.host}_${place.executorId}"))))
    probe() +: tasks.map(_ => probe()).collect().toSeq
  }

  protected def path(name: String): String = new File(folder, name).getPath

  protected def set(pairs: (String, Any)*): Unit = for ((key, value) <- pairs) spark.conf.set(key, value.toString)

  protected def plain[T](body: => T): T = {
    val before = spark.conf.get(Settings.Enabled.key)
    set(Settings.Enabled.key -> false)
    try body
    finally set(Settings.Enabled.key -> before)
  }

  protected def table(name: String, query: String): Unit = plain(spark.sql(query).write.saveAsTable(name))

  protected def compare(query: String, isOrdered: Boolean): Answer = {
    val (expected, found) = (plain(new Answer(spark.sql(query))), new Answer(spark.sql(query)))
    assert(!nodes(expected.plan).exists(_.startsWith("Farro")))
    found.difference(expected, isOrdered).foreach(difference => fail(s"$difference\n$query\n${found.plan}"))
    found
  }

  /** The executed plan of a query that gives Spark's rows, and some. */
  protected def check(query: String, isOrdered: Boolean = false): SparkPlan = {
    val answer = compare(query, isOrdered)
    assert(answer.outcome.get.nonEmpty, query)
    assert(nodes(answer.plan).exists(_.startsWith("Farro")), answer.plan)
    answer.plan
  }

  /** @param since is the version that gave the error this name. An earlier one must still raise its own. */
  protected def checkError(query: String, condition: String, since: String = "3.5"): Unit = {
    val error = compare(query, isOrdered = false).error
    assert(error.exists(_.endsWith(s" $condition") || !SparkVersion.isAtLeast(since)), query)
  }

  /** What a task of the query throws, which Spark 3.5 wraps in an error of the job. */
  protected def thrownBy(query: String): Throwable = intercept[Exception](spark.sql(query).collect()) match {
    case job: SparkException if !SparkVersion.isAtLeast("4.0") => job.getCause
    case error                                                 => error
  }

  /** For the rest of a test whose calls have a native form only from that version on. They are still compared. */
  protected def allowJvmBefore(version: String): Unit =
    if (!SparkVersion.isAtLeast(version)) set(Settings.Strict.key -> false, Settings.JvmExpressions.key -> true)

  /** The executed plan of a query that strict mode refuses, and that otherwise gives Spark's rows. */
  protected def checkFallback(query: String, reason: String): SparkPlan = {
    assert(Try(spark.sql(query).collect()).failed.get.getMessage.contains(reason))
    set(Settings.Strict.key -> false)
    val answer = compare(query, isOrdered = false)
    set(Settings.Strict.key -> true)
    assert(answer.outcome.get.nonEmpty, query)
    answer.plan
  }

  /** The plans of the stages that `body` runs. */
  protected def savedPlans(body: => Any): Seq[Plan] = {
    val saved = Utils.createTempDir(folder.getPath)
    set(Settings.DumpDir.key -> saved)
    body
    saved.listFiles.toSeq.map(file => SubstraitPlan.parse(Files.readAllBytes(file.toPath)))
  }

  protected def reasons(plan: SparkPlan): Seq[String] = Fallbacks.all(plan)

  /** The operators' names from the top down, without the wrappers of stages and of generated code. */
  protected def nodes(plan: SparkPlan): Seq[String] =
    collectWithSubqueries(plan) { case node => node.nodeName.takeWhile(_ != ' ') }
      .filterNot(name =>
        name.endsWith("QueryStage") || Set("AdaptiveSparkPlan", "WholeStageCodegen", "InputAdapter")(name)
      )

  protected def metric(plan: SparkPlan, node: String, name: String): Long =
    collectWithSubqueries(plan) { case found if found.nodeName.startsWith(node) => found.metrics(name).value }.sum

  protected def testBothWays(name: String)(body: => Any): Unit = for (isAdaptive <- Seq(true, false)) {
    test(s"$name, ${if (isAdaptive) "with" else "without"} adaptive execution") {
      set("spark.sql.adaptive.enabled" -> isAdaptive)
      body
    }
  }
}

object FarroSuite {

  /** Those that Spark 3.5 has otherwise, so that each test means the same on every version. */
  private val Spark4Defaults = Seq("spark.sql.ansi.enabled" -> "true") ++
    (for (kind <- Seq("datetime", "int96"); way <- Seq("Read", "Write"))
      yield s"spark.sql.parquet.${kind}RebaseModeIn$way" -> "CORRECTED")

  def openFiles: Seq[String] =
    Option(new File("/proc/self/fd").listFiles).toSeq.flatten.flatMap(fd =>
      Try(Files.readSymbolicLink(fd.toPath).toString).toOption
    )

  /** Native handles and memory, and the files in Spark's local folders that are open or that are not its blocks. */
  def leftovers: Seq[String] = {
    val folders = SparkEnv.get.blockManager.diskBlockManager.localDirs.toSeq
    val stray = folders
      .flatMap(Utils.recursiveList)
      .filter(_.isFile)
      .map(_.getName)
      .filterNot(_.matches("""(shuffle_\d+_\d+_0\.(data|index|checksum\.\w+)|broadcast_\w+|rdd_\w+)"""))
    // Spark deletes a broadcast's download only at a garbage collection. A leaked shuffle download outlives one.
    if (stray.exists(_.startsWith("temp_local_"))) System.gc()
    val open = openFiles.filter(file => folders.exists(folder => file.startsWith(folder.getPath)))
    val counts = Seq(
      "bytes in Arrow vectors" -> ArrowUtils.rootAllocator.getAllocatedMemory,
      "handles" -> Native.library.liveHandles().toLong,
      "bytes" -> Native.library.allocatedBytes() / IdleBytes * IdleBytes
    )
    stray ++ open ++ counts.collect { case (name, count) if count > 0 => s"$count $name" }
  }

  /** What the library may keep between queries: the latest plans, and the descriptors to read them by. */
  private val IdleBytes = 8L << 20
}
