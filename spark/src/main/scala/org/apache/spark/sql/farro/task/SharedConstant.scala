package org.apache.spark.sql.farro.task

import java.util.UUID
import java.util.concurrent.TimeUnit

import scala.collection.mutable

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.farro.jni.Native

/**
 * A long binary of a plan, such as a Bloom filter. It travels beside the plan, and an executor's tasks share one copy.
 *
 * @param keepAlive is how many milliseconds that copy waits for another task
 */
private[farro] final class SharedConstant(bytes: Broadcast[Array[Byte]], keepAlive: Long) extends Serializable {
  import SharedConstant.{copies, Copy}

  private val id = UUID.randomUUID

  /** Its handle, good until the task ends. */
  def acquire(task: TaskContext): Long = {
    val value = bytes.value
    val copy = copies.synchronized {
      val copy = copies.getOrElseUpdate(id, new Copy(Native.library.newConstant(value)))
      copy.users += 1
      copy
    }
    task.addTaskCompletionListener[Unit] { _ =>
      copies.synchronized {
        copy.users -= 1
        copy.expiry = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(keepAlive)
      }
    }
    copy.handle
  }
}

private[farro] object SharedConstant {
  private final class Copy(val handle: Long) {
    var users = 0
    var expiry = 0L
  }

  private val copies = mutable.Map.empty[UUID, Copy]

  def dropExpired(): Unit = copies.synchronized {
    for ((id, copy) <- copies.toSeq if copy.users == 0 && copy.expiry - System.nanoTime() <= 0) {
      copies.remove(id)
      Native.library.release(copy.handle)
    }
  }
}
