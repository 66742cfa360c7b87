package org.apache.spark.sql.farro

import java.io.{File, FileNotFoundException}
import java.nio.file.{Files, Paths, StandardCopyOption}

import scala.util.Try

import org.apache.hadoop.fs.{FSDataInputStream, FSInputStream, Path}

import org.apache.spark.util.Utils

/** Like an object store whose files named `lost` are deleted between the reading of their footers and of their rows. */
class LossyFileSystem extends VaultFileSystem {
  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    val stream = super.open(path, bufferSize)
    new FSDataInputStream(new FSInputStream {
      override def seek(position: Long): Unit =
        if (position == 4 && path.getName == "lost") throw new FileNotFoundException(path.toString)
        else stream.seek(position)
      override def getPos: Long = stream.getPos
      override def seekToNewSource(position: Long): Boolean = false
      override def read(): Int = stream.read()
      override def close(): Unit = stream.close()
    })
  }
}

/** Files that are damaged, or that change while a task reads them. */
class FileFaultSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map(
    "spark.hadoop.fs.vault.impl" -> classOf[LossyFileSystem].getName,
    "spark.hadoop.fs.vault.impl.disable.cache" -> "true",
    "spark.hadoop.fs.vault.secret" -> "sesame",
    "spark.sql.files.minPartitionNum" -> "1"
  )

  private val PageChecksums = "parquet.page.verify-checksum.enabled"

  /** Writes one file, uncompressed, and returns it. */
  private def write(name: String, query: String, options: (String, String)*): File = {
    spark.sql(query).write.mode("overwrite").option("compression", "none").options(options.toMap).parquet(path(name))
    new File(path(name)).listFiles.find(_.getName.endsWith(".parquet")).get
  }

  /** Puts a file of several row groups at this path, with no checksum file. */
  private def place(name: String, value: Int, rows: Int): Unit = {
    val file = plain(
      write("staged", s"SELECT id, $value AS v FROM range(0, $rows, 1, 1)", "parquet.block.size" -> "50000")
    )
    Files.createDirectories(Paths.get(path(name)).getParent)
    Files.move(file.toPath, Paths.get(path(name)), StandardCopyOption.REPLACE_EXISTING): Unit
  }

  private def flipMiddle(file: File): Unit = {
    val bytes = Files.readAllBytes(file.toPath)
    bytes(bytes.length / 2) = (bytes(bytes.length / 2) ^ 1).toByte
    Files.write(file.toPath, bytes): Unit
  }

  private def checksumFile(file: File): File = new File(file.getParent, s".${file.getName}.crc")

  private def failure(query: String): String = Utils.exceptionString(Try(spark.sql(query).collect()).failed.get)

  private val numbers = "SELECT xxhash64(id) AS v FROM range(0, 5000, 1, 1)"

  test("a local file is verified by Hadoop's checksums, whatever the length of their chunks") {
    for (length <- Seq("512", "1001")) {
      val hadoop = Seq("file.bytes-per-checksum" -> length, "fs.file.impl.disable.cache" -> "true")
      val file = plain(write(s"crc$length", numbers, hadoop :+ ("parquet.page.write-checksum.enabled" -> "false"): _*))
      val query = s"SELECT v FROM parquet.`$file`"
      assert(metric(check(query), "FarroScan", "filesOnSpark") == 0)
      spark.read.schema("v BIGINT").parquet(file.getPath).createOrReplaceTempView("checked")
      flipMiddle(file)
      assert(failure("SELECT * FROM checked").contains("ChecksumException"))
      checkError("SELECT * FROM checked", "FAILED_READ_FILE.NO_HINT", since = "4.0")
    }
  }

  test("a failure after a file's first rows gives Spark's error too") {
    val query = "SELECT xxhash64(id) AS v FROM range(0, 100000, 1, 1)"
    val file = plain(write("late", query, "parquet.page.write-checksum.enabled" -> "false"))
    spark.read.parquet(file.getPath).createTempView("late")
    flipMiddle(file)
    assert(failure("SELECT * FROM late").contains("ChecksumException"))
  }

  test("a checksum file counts only where Hadoop would heed it") {
    val file = plain(write("unheeded", numbers, "parquet.page.write-checksum.enabled" -> "false"))
    flipMiddle(file)
    val raw = Map("fs.file.impl" -> "org.apache.hadoop.fs.RawLocalFileSystem", "fs.file.impl.disable.cache" -> "true")
    spark.read.options(raw).parquet(file.getPath).createTempView("raw")
    check("SELECT * FROM raw")
    Files.writeString(checksumFile(file).toPath, "of another format")
    val query = s"SELECT * FROM parquet.`$file`"
    if (SparkVersion.is("3.5")) check(query) else checkError(query, "FAILED_READ_FILE.NO_HINT", since = "4.0")
  }

  test("written pages have checksums, which are verified unless that is turned off") {
    for ((column, at) <- Seq("xxhash64(id)", "timestamp(id)", "array(id % 1000)").zipWithIndex) {
      val source = plain(write("source", s"SELECT $column AS v FROM range(0, 50000, 1, 1)"))
      val file = write(s"pages$at", s"SELECT * FROM parquet.`$source`")
      val query = s"SELECT * FROM parquet.`$file`"
      assert(checksumFile(file).delete())
      set(PageChecksums -> true)
      check(query)
      flipMiddle(file)
      checkError(query, "FAILED_READ_FILE.NO_HINT", since = "4.0")
      spark.conf.unset(PageChecksums)
      assert(failure(query).contains(PageChecksums))
      if (at == 0) {
        set(PageChecksums -> false)
        assert(metric(check(query), "FarroScan", "filesOnSpark") == 0)
      }
    }
  }

  /** The rows for each value in the folder `t`, where the first row moves a file. */
  private def countsWhileMoving(from: String, to: String): Answer = {
    val (source, target) = (path(from), path(to))
    spark.udf.register(
      "move",
      (value: Int) => {
        if (new File(source).exists) Files.move(Paths.get(source), Paths.get(target), StandardCopyOption.ATOMIC_MOVE)
        value
      }
    )
    new Answer(spark.sql(s"SELECT move(v), count(*) FROM parquet.`${path("t")}` GROUP BY 1"))
  }

  test("each file is read as it is when its turn comes") {
    set(Settings.Strict.key -> false)
    val moves = Seq("new" -> "t/first", "new" -> "t/second", "t/second" -> "gone")
    for ((from, to) <- moves; ignoresMissing <- Seq(false, true)) {
      set("spark.sql.files.ignoreMissingFiles" -> ignoresMissing)
      def answer = {
        place("t/first", value = 1, rows = 30000)
        place("t/second", value = 2, rows = 10)
        place("new", value = 3, rows = if (to == "t/first") 30000 else 20)
        countsWhileMoving(from, to)
      }
      val (expected, found) = (plain(answer), answer)
      assert(found.difference(expected, isOrdered = false).isEmpty, (from, to, ignoresMissing))
      assert(found.error.isDefined == (to == "gone" && !ignoresMissing))
    }
  }

  test("a remote file that goes after its footer is read is an error, unless missing files are ignored") {
    place("remote/lost", value = 1, rows = 200000)
    place("remote/kept", value = 2, rows = 10)
    val query = s"SELECT * FROM parquet.`vault://${path("remote")}`"
    checkError(query, "FAILED_READ_FILE.FILE_NOT_EXIST", since = "4.0")
    set("spark.sql.files.ignoreMissingFiles" -> true)
    assert(metric(check(query), "FarroScan", "filesOnSpark") == 0)
  }

  test("Spark runs a scan that ignores corrupt files") {
    place("corrupt/sound", value = 1, rows = 10)
    Files.writeString(Paths.get(path("corrupt/unsound")), "not Parquet")
    set("spark.sql.files.ignoreCorruptFiles" -> true)
    checkFallback(s"SELECT * FROM parquet.`${path("corrupt")}`", "ignoring corrupt files")
  }
}
