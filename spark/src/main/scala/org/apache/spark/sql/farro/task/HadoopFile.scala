package org.apache.spark.sql.farro.task

import java.io.{EOFException, FileNotFoundException, InterruptedIOException}
import java.net.SocketTimeoutException
import java.nio.ByteBuffer
import java.util.concurrent.{ConcurrentLinkedQueue, LinkedBlockingQueue, Semaphore}

import scala.util.Try
import scala.util.control.NonFatal

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, FilterFileSystem, FSDataInputStream, Path, StreamCapabilities}
import org.apache.hadoop.util.functional.FutureIO

import org.apache.spark.util.Utils

/**
 * A file that Hadoop reads, with the cluster's own settings and credentials. `size` is the one that was listed.
 *
 * Reads share one stream if that says it can serve several at once. Otherwise each borrows a stream, and more are opened
 * for as long as they are sure to have the same version of the file.
 */
private[farro] final class HadoopFile(path: Path, size: Long, conf: Configuration) extends RemoteFile {
  import HadoopFile._

  private val (opened, idle) =
    (new ConcurrentLinkedQueue[FSDataInputStream], new LinkedBlockingQueue[FSDataInputStream])
  private val moreStreams = new Semaphore(MaxStreams - 1)
  private val mayVector = VectoredRead.exists && conf.getBoolean("parquet.hadoop.vectored.io.enabled", true)

  private lazy val system = path.getFileSystem(conf)

  /** S3A holds a stream to the version in the status that it is given. */
  private lazy val isS3a = system.getClass.getName == "org.apache.hadoop.fs.s3a.S3AFileSystem"

  /** It costs a request, so it is only asked for if more streams may be opened. */
  private lazy val version = if (size <= Small || (isS3a && mayVector)) None else Some(system.getFileStatus(path))

  private lazy val first = {
    val stream = open(version.getOrElse(new FileStatus(size, false, 1, 0, 0, path)))
    idle.add(stream)
    stream
  }

  /** S3A's usual stream has vectored reads wherever Hadoop does, but in some releases does not say so. */
  private def isVectored = mayVector && (first.hasCapability(VectoredRead.Capability) ||
    first.getWrappedStream.getClass.getName == "org.apache.hadoop.fs.s3a.S3AInputStream")

  override def read(offset: Long, length: Int): ByteBuffer = vectored(offset, length).getOrElse {
    val bytes = new Array[Byte](length)
    // HDFS's positioned reads run side by side. Most others take turns, or open the file again by its name.
    if (first.hasCapability(StreamCapabilities.PREADBYTEBUFFER)) first.readFully(offset, bytes)
    else borrowing(fill(_, offset, bytes))
    ByteBuffer.wrap(bytes)
  }

  /** A vectored read is not retried by its file system, as a plain one is. */
  private def vectored(offset: Long, length: Int): Option[ByteBuffer] =
    if (!isVectored) None
    else
      try Some(FutureIO.awaitFuture(borrowing(VectoredRead.start(_, offset, length))))
      catch {
        case missing: FileNotFoundException      => throw missing
        case _: SocketTimeoutException           => None
        case interrupted: InterruptedIOException => throw interrupted
        case NonFatal(_)                         => None
      }

  private def fill(stream: FSDataInputStream, offset: Long, bytes: Array[Byte]): Unit = {
    stream.seek(offset)
    var filled = 0
    while (filled < bytes.length) {
      if (Thread.interrupted()) throw new InterruptedIOException(s"The read of $path was cancelled")
      val count = stream.read(bytes, filled, bytes.length - filled)
      if (count < 0) throw new EOFException(s"$path ends before byte ${offset + bytes.length}")
      filled += count
    }
    // Idle streams would take up all of the file system's connections. But S3A would cancel its vectored reads.
    if (!isVectored && stream.hasCapability(StreamCapabilities.UNBUFFER)) stream.unbuffer()
  }

  private def borrowing[T](use: FSDataInputStream => T): T = {
    val stream = Option(idle.poll()).orElse(another()).getOrElse(idle.take())
    try use(stream)
    finally idle.add(stream): Unit
  }

  private def another(): Option[FSDataInputStream] =
    version.filter(_ => !isVectored && moreStreams.tryAcquire()).flatMap { status =>
      def isSame(now: FileStatus) = now.getLen == status.getLen && now.getModificationTime == status.getModificationTime
      Try(open(status)).filter(_ => isS3a || isSame(system.getFileStatus(path))).toOption
    }

  private def open(status: FileStatus): FSDataInputStream = {
    val stream = system match {
      // Its `openFile` would go past its own `open`.
      case wrapper: FilterFileSystem => wrapper.open(path)
      case _                         =>
        val builder = system.openFile(path).withFileStatus(status)
        FutureIO.awaitFuture(ReadPolicies.foldLeft(builder)(_.opt(_, "random")).build())
    }
    opened.add(stream)
    stream
  }

  override def close(): Unit = opened.forEach(stream => Utils.tryLogNonFatalError(stream.close()))
}

private object HadoopFile {
  private val MaxStreams = 4

  /** A file of this size takes too few requests to be worth a second stream. */
  private val Small = 4L << 20

  /** Hadoop's option, and S3A's before 3.3.5. Without it, each request would be for all the rest of the file. */
  private val ReadPolicies = Seq("fs.option.openfile.read.policy", "fs.s3a.experimental.input.fadvise")
}
