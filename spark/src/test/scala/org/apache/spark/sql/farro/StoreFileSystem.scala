package org.apache.spark.sql.farro

import java.io.File
import java.nio.file.Files
import java.util.concurrent.ConcurrentLinkedQueue
import java.util.concurrent.atomic.{AtomicBoolean, AtomicInteger, LongAdder}

import org.apache.hadoop.fs._

import org.apache.spark.TaskContext

/**
 * Like an object store: a stream has the file as it was when opened, serves one read at a time, and makes a request for
 * each read that does not go on from the last. With `fs.vault.vectored`, its streams are Hadoop's own local ones.
 */
class StoreFileSystem extends VaultFileSystem {
  import StoreFileSystem._

  override def getFileStatus(path: Path): FileStatus = {
    if (TaskContext.get() != null) requests.add(Request("status", path.getName))
    super.getFileStatus(path)
  }

  override def open(path: Path, bufferSize: Int): FSDataInputStream = {
    record(Request("open", path.getName))
    val stream =
      if (getConf.getBoolean("fs.vault.vectored", false)) super.open(path, bufferSize).getWrappedStream
      else new Download(new File(path.toUri.getPath))
    val isOpen = new AtomicBoolean(true)
    openStreams.incrementAndGet()
    new FSDataInputStream(stream) {
      override def close(): Unit = if (isOpen.getAndSet(false)) {
        openStreams.decrementAndGet()
        super.close()
      }
    }
  }

  private final class Download(file: File) extends FSInputStream {
    private val bytes = Files.readAllBytes(file.toPath)
    private var position = 0
    private var last = -1

    override def seek(to: Long): Unit = position = to.toInt
    override def getPos: Long = position.toLong
    override def seekToNewSource(to: Long): Boolean = false

    override def read(): Int = {
      val one = new Array[Byte](1)
      if (read(one, 0, 1) < 0) -1 else one(0) & 0xff
    }

    override def read(into: Array[Byte], at: Int, length: Int): Int = synchronized {
      val count = length.min(bytes.length - position)
      if (count <= 0) -1
      else {
        val request = Request("read", file.getName, position, position + count)
        if (position == last) hook(request) else record(request)
        System.arraycopy(bytes, position, into, at, count)
        bytesServed.add(count.toLong)
        position += count
        last = position
        count
      }
    }
  }
}

object StoreFileSystem {
  final case class Request(kind: String, file: String, start: Int = 0, end: Int = 0)

  val requests = new ConcurrentLinkedQueue[Request]
  val (openStreams, bytesServed) = (new AtomicInteger, new LongAdder)

  /** Runs before each open and read, on its thread. */
  @volatile var hook: (Request => Unit) = (_: Request) => ()

  private def record(request: Request): Unit = {
    requests.add(request)
    hook(request)
  }

  def reset(): Unit = {
    requests.clear()
    bytesServed.reset()
  }
}
