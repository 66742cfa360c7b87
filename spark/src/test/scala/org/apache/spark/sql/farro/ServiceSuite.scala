package org.apache.spark.sql.farro

import java.io.File
import java.net.{InetAddress, ServerSocket, Socket, URLClassLoader}
import java.nio.file.Files
import java.nio.file.attribute.PosixFilePermissions

import scala.collection.mutable
import scala.jdk.CollectionConverters._
import scala.util.Using

import org.scalatest.Outcome
import org.scalatest.tags.Slow
import org.scalatest.time.SpanSugar._

import org.apache.spark.{ExceptionFailure, ExecutorLostFailure, FetchFailed, SparkEnv}
import org.apache.spark.sql.farro.plan.FarroShuffleExchangeExec

/** Starts servers on loopback before Spark, and stops them after it. */
abstract class WithServers extends OnCluster {
  private val servers = mutable.Buffer.empty[Process]

  protected def freePort(): Int = Using.resource(new ServerSocket(0, 1, InetAddress.getLoopbackAddress))(_.getLocalPort)

  /** Runs a Java program, and waits until it listens. */
  protected def serve(port: Int, classPath: String, arguments: String*): Unit = {
    val options = s"@${new File(getClass.getResource("/jvm.options").toURI)}"
    val command = Seq(s"${sys.props("java.home")}/bin/java", "-Xmx1g", options, "-cp", classPath) ++ arguments
    servers += new ProcessBuilder(command.asJava)
      .directory(folder)
      .redirectErrorStream(true)
      .redirectOutput(new File(s"server-$port.log"))
      .start()
    eventually(timeout(90.seconds), interval(200.millis))(new Socket("127.0.0.1", port).close())
  }

  override protected def afterAll(): Unit =
    try super.afterAll()
    finally servers.foreach(_.destroyForcibly().waitFor())
}

@Slow
class ShuffleServiceSuite extends WithServers {
  private lazy val port = freePort()

  override protected def settings: Map[String, String] = super.settings ++
    Map(
      "spark.shuffle.service.enabled" -> "true",
      "spark.shuffle.service.port" -> s"$port",
      "spark.shuffle.readHostLocalDisk" -> "false",
      "spark.executorEnv.JAVA_HOME" -> strictJava
    )

  /** The home of a Java that runs with YARN's umask. */
  private lazy val strictJava = {
    val java = Files.createDirectories(folder.toPath.resolve("java/bin")).resolve("java")
    Files.writeString(
      java,
      Seq("#!/bin/sh", "umask 027", s"""exec '${sys.props("java.home")}/bin/java' "$$@"""").mkString("\n")
    )
    assert(java.toFile.setExecutable(true))
    path("java")
  }

  override protected def beforeAll(): Unit = {
    val own = Seq("-Dspark.shuffle.service.db.enabled=false", s"-Dspark.shuffle.service.port=$port")
    serve(port, sys.props("java.class.path"), own :+ "org.apache.spark.deploy.ExternalShuffleService": _*)
    super.beforeAll()
  }

  test("files and folders have the permissions that Spark gives its own") {
    set("spark.sql.adaptive.enabled" -> false)
    def permissions = {
      val frame = spark.sql("SELECT /*+ REPARTITION(3, s) */ * FROM t")
      frame.collect()
      val id = collect(frame.queryExecution.executedPlan) { case found: FarroShuffleExchangeExec =>
        found.shuffleId
      }.head
      onExecutors { () =>
        def of(file: File) = PosixFilePermissions.toString(Files.getPosixFilePermissions(file.toPath))
        val files =
          SparkEnv.get.blockManager.diskBlockManager.getAllFiles().filter(_.getName.startsWith(s"shuffle_${id}_"))
        files.map(file => (file.getName.split('.')(1), of(file), of(file.getParentFile)))
      }.flatten.toSet
    }
    val expected = plain(permissions)
    assert(expected.contains(("data", "rw-r--r--", "rwxrwx---")) && permissions == expected)
  }

  test("the external service serves the blocks of an executor that has died") {
    val ends = withTrap("SELECT trap(id), n FROM (SELECT id, count(s) n FROM t GROUP BY id)")(OnCluster.Halt)
    assert(ends.exists(_.isInstanceOf[ExecutorLostFailure]) && !ends.exists(_.isInstanceOf[FetchFailed]))
    assert(ends.count(_ == org.apache.spark.Success) == 4 + 5)
  }
}

/** Needs `CELEBORN_HOME`, laid out as Celeborn's binary distribution is. */
@Slow
class CelebornSuite extends WithServers {
  private val home = sys.env.get("CELEBORN_HOME")
  private lazy val (masterPort, workerPort) = (freePort(), freePort())
  private lazy val client = new File(home.get, "spark").listFiles.find(_.getName.contains("spark-4-shaded_2.13")).get
  private val loader = Thread.currentThread.getContextClassLoader

  override protected def settings: Map[String, String] = super.settings ++ Map(
    "spark.shuffle.manager" -> "org.apache.spark.shuffle.celeborn.SparkShuffleManager",
    "spark.executor.extraClassPath" -> s"${sys.props("java.class.path")}:$client",
    "spark.celeborn.master.endpoints" -> s"127.0.0.1:$masterPort",
    "spark.celeborn.client.spark.shuffle.fallback.policy" -> "NEVER",
    "spark.celeborn.client.shuffle.compression.codec" -> "none"
  )

  override protected def beforeAll(): Unit = for (celeborn <- home) {
    val properties = Map[String, Any](
      "master.endpoints" -> s"127.0.0.1:$masterPort",
      "master.host" -> "127.0.0.1",
      "master.port" -> masterPort,
      "master.http.host" -> "127.0.0.1",
      "master.http.port" -> freePort(),
      "worker.http.host" -> "127.0.0.1",
      "worker.http.port" -> workerPort,
      "worker.storage.dirs" -> path("celeborn"),
      "worker.storage.disk.reserve.size" -> "1m"
    )
    val file = Files.write(
      new File(folder, "celeborn.conf").toPath,
      properties.map { case (key, value) => s"celeborn.$key $value" }.asJava
    )
    for ((role, port) <- Seq("master" -> masterPort, "worker" -> workerPort)) {
      val main = s"org.apache.celeborn.service.deploy.$role.${role.capitalize}"
      serve(port, s"$celeborn/$role-jars/*", main, "--host", "127.0.0.1", "--properties-file", file.toString)
    }
    Thread.currentThread.setContextClassLoader(new URLClassLoader(Array(client.toURI.toURL), loader))
    super.beforeAll()
  }

  override protected def afterAll(): Unit =
    try super.afterAll()
    finally Thread.currentThread.setContextClassLoader(loader)

  override protected def beforeEach(): Unit = if (home.isDefined) super.beforeEach()
  override protected def afterEach(): Unit = if (home.isDefined) super.afterEach()

  override protected def withFixture(test: NoArgTest): Outcome = {
    assume(home.isDefined, "not run, since CELEBORN_HOME is not set")
    super.withFixture(test)
  }

  testBothWays("blocks go through Celeborn, and none to a local file") {
    val plan = check("SELECT /*+ MERGE(a) */ * FROM t a JOIN t b USING (id) ORDER BY id", isOrdered = true)
    assert(
      exchanges(plan).nonEmpty && exchanges(plan).forall(
        _.dependency.shuffleHandle.getClass.getSimpleName == "CelebornShuffleHandle"
      )
    )
    assert(
      onExecutors(() =>
        SparkEnv.get.blockManager.diskBlockManager.getAllBlocks().count(_.name.startsWith("shuffle"))
      ).sum == 0
    )
  }

  test("the blocks of a map task that failed after pushing some are not read") {
    set("spark.sql.shuffle.partitions" -> 1)
    val rows = "SELECT trap(400000 - id) id, md5(string(id)) s FROM range(0, 400000, 1, 1)"
    val ends = withTrap(s"SELECT count(*), sum(hash(*)) FROM (SELECT /*+ REPARTITION(1) */ * FROM ($rows))")(() =>
      throw new IllegalStateException
    )
    val written = ends.collect { case failure: ExceptionFailure =>
      failure.accums.filter(_.name.exists(_.endsWith("write.bytesWritten")))
    }
    assert(written.size == 1 && written.head.exists(!_.isZero))
  }

  test("an executor's death loses no map output") {
    val ends = withTrap("SELECT trap(id), n FROM (SELECT id, count(s) n FROM t GROUP BY id)")(OnCluster.Halt)
    assert(ends.exists(_.isInstanceOf[ExecutorLostFailure]) && !ends.exists(_.isInstanceOf[FetchFailed]))
  }
}
