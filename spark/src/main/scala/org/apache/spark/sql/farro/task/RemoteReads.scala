package org.apache.spark.sql.farro.task

import java.nio.ByteBuffer
import java.security.PrivilegedAction
import java.util.concurrent._
import java.util.concurrent.atomic.LongAdder

import scala.annotation.tailrec
import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.hadoop.security.UserGroupInformation

import org.apache.spark.TaskContext
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.FileBytes
import org.apache.spark.sql.farro.memory.MemoryLimits
import org.apache.spark.util.{ThreadUtils, Utils}

/**
 * Fetches the bytes of a scan's remote files in the background, and counts them in the task's input metrics.
 *
 * The threads are the task's own, so they inherit its class loader and Hadoop's caller context, and end with the scan. The
 * task's thread reads nothing itself: Spark's reader would count those bytes again, by Hadoop's statistics.
 */
private[farro] abstract class RemoteReads(task: TaskContext) extends FileBytes {
  import RemoteReads._

  /** It stays open while a request for it is held or running. */
  private final class OpenFile(val position: Int, val file: RemoteFile) { var users = 0 }

  private final class Request(val open: OpenFile, val offset: Long, val length: Int, val isNeeded: Boolean) {
    val result = new FutureTask[ByteBuffer](() => fetch(this))
    var holders = 0
  }

  private val files = mutable.Map.empty[Int, OpenFile]
  private val tickets = mutable.Map.empty[Long, Request]
  private val failures = mutable.Map.empty[Int, Throwable]
  private val bytesRead = new LongAdder
  private var queue = new LinkedBlockingDeque[Runnable]
  private var pool: Option[ThreadPoolExecutor] = None
  private var lastTicket = 0L
  private var isClosed = false

  // Spark's reader overwrites the task's count when the task ends. Its listeners come later, and so run earlier.
  task.addTaskCompletionListener[Unit] { _ =>
    try close()
    finally task.taskMetrics().inputMetrics.incBytesRead(bytesRead.sum)
  }

  protected def remoteFile(file: Int): RemoteFile

  /** Why bytes that the scan needed could not be read. */
  protected final def readFailure(file: Int): Option[Throwable] = synchronized(failures.get(file))

  override final def request(file: Int, offset: Long, length: Int, isNeeded: Boolean): Long = synchronized {
    // Once a file has failed, it is not tried again just to explain that.
    if (isClosed || failures.contains(file)) 0
    else {
      val open = files.getOrElseUpdate(file, new OpenFile(file, remoteFile(file)))
      val same = tickets.values.find(it => !isNeeded && (it.open eq open) && it.offset == offset && it.length == length)
      val request = same.getOrElse(new Request(open, offset, length, isNeeded))
      request.holders += 1
      open.users += 1
      lastTicket += 1
      tickets(lastTicket) = request
      if (pool.isEmpty) pool = Some(newPool())
      if (same.isEmpty) pool.get.execute(request.result)
      lastTicket
    }
  }

  private def newPool(): ThreadPoolExecutor = {
    val (user, named) = (UserGroupInformation.getCurrentUser, ThreadUtils.namedThreadFactory("farro-reader"))
    val threads: ThreadFactory = worker =>
      named.newThread { () =>
        TaskContext.setTaskContext(task)
        user.doAs((() => worker.run()): PrivilegedAction[Unit])
      }
    queue = new LinkedBlockingDeque[Runnable]
    new ThreadPoolExecutor(Threads, Threads, 0, TimeUnit.SECONDS, queue, threads)
  }

  private def fetch(request: Request): ByteBuffer = {
    synchronized {
      if (isClosed || request.holders == 0) throw new CancellationException
      request.open.users += 1
    }
    try {
      val bytes = request.open.file.read(request.offset, request.length)
      bytesRead.add(request.length.toLong)
      bytes
    } finally leave(request.open)
  }

  override final def isDone(ticket: Long): Long =
    if (synchronized(tickets.get(ticket)).forall(_.result.isDone)) 1 else 0

  override final def copy(ticket: Long, offset: Long, into: ByteBuffer): Boolean =
    synchronized(tickets.get(ticket)).exists { request =>
      if (!request.result.isDone) synchronized(if (queue.remove(request.result)) queue.addFirst(request.result))
      try {
        val bytes = await(request.result).duplicate()
        bytes.position(bytes.position() + (offset - request.offset).toInt)
        into.put(bytes.limit(bytes.position() + into.remaining))
        true
      } catch {
        case failure: ExecutionException =>
          if (request.isNeeded && !NonFatal(failure.getCause)) throw failure.getCause
          if (request.isNeeded) synchronized(failures(request.open.position) = failure.getCause)
          false
      }
    }

  @tailrec private def await(result: Future[ByteBuffer]): ByteBuffer = {
    task.killTaskIfInterrupted()
    val bytes =
      try result.get(100, TimeUnit.MILLISECONDS)
      catch { case _: TimeoutException => null }
    if (bytes != null) bytes else await(result)
  }

  /** A read that has begun goes on: an interrupt could break a stream that others need. */
  override final def discard(ticket: Long): Long = {
    for (request <- synchronized(tickets.remove(ticket))) {
      synchronized {
        request.holders -= 1
        if (request.holders == 0) queue.remove(request.result)
      }
      leave(request.open)
    }
    0
  }

  private def leave(open: OpenFile): Unit = {
    val isLast = synchronized {
      open.users -= 1
      open.users == 0 && files.remove(open.position).isDefined
    }
    if (isLast) {
      // An interrupt that is meant for a read must not keep its stream open.
      val wasInterrupted = Thread.interrupted()
      Utils.tryLogNonFatalError(open.file.close())
      if (wasInterrupted) Thread.currentThread.interrupt()
      // A task may go on to many more scans, as under `coalesce`.
      synchronized {
        if (files.isEmpty) {
          pool.foreach(_.shutdown())
          pool = None
        }
      }
    }
  }

  /** The bytes are on the heap, wherever Spark's pool of memory is. */
  override final def readAheadLimit(unused: Long): Long =
    MemoryLimits.current.heapShare(Shim.cpus(task)).min(MaxAhead)

  /** A read that does not heed the interrupt closes its file when it returns. */
  private def close(): Unit = {
    val (held, threads) = synchronized {
      isClosed = true
      (tickets.keys.toList, pool)
    }
    threads.foreach(_.shutdownNow())
    held.foreach(discard)
    try threads.foreach(_.awaitTermination(1, TimeUnit.SECONDS))
    catch { case _: InterruptedException => Thread.currentThread.interrupt() }
  }
}

private object RemoteReads {
  private val Threads = 8
  private val MaxAhead = 256L << 20
}
