package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.sql.farro.jni.FileBytes

/** Fetches the bytes of a scan's remote files, and counts them in the task's input metrics. */
private[farro] abstract class RemoteReads(task: TaskContext) extends FileBytes {
  private var current: Option[(Int, RemoteFile)] = None
  private val failures = mutable.Map.empty[Int, Throwable]

  task.addTaskCompletionListener[Unit](_ => current.foreach(_._2.close()))

  protected def remoteFile(file: Int): RemoteFile

  /** Why bytes that the scan needed could not be read. */
  protected final def readFailure(file: Int): Option[Throwable] = failures.get(file)

  override final def read(file: Int, offset: Long, length: Int): Array[Byte] =
    try {
      if (!current.exists(_._1 == file)) {
        current.foreach(_._2.close())
        current = Some(file -> remoteFile(file))
      }
      val bytes = new Array[Byte](length)
      current.get._2.read(offset, length).get(bytes)
      task.taskMetrics().inputMetrics.incBytesRead(length)
      bytes
    } catch {
      case NonFatal(error) =>
        failures(file) = error
        null
    }
}
