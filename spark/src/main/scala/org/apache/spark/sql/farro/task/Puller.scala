package org.apache.spark.sql.farro.task

import java.util.concurrent.locks.ReentrantLock

import org.apache.spark.{TaskContext, TaskKilledException}

/**
 * The thread that pulls a stage. Spark feeds a script, and in 3.5 a Python worker, from a thread of its own, which may
 * still be pulling when the task ends.
 *
 * @param cancel ends a pull early
 */
private[farro] final class Puller(task: TaskContext, cancel: () => Unit) {
  private val lock = new ReentrantLock
  @volatile private var thread = Thread.currentThread
  @volatile private var isStopped = false

  def isCurrent: Boolean = thread eq Thread.currentThread

  def pull[T](body: => T): T = {
    thread = Thread.currentThread
    lock.lock()
    try { checkRunning(); body }
    finally lock.unlock()
  }

  /** Opens an input. A task's later listeners run first, so the pull is over before the input's memory is freed. */
  def opening[T](open: => T): T = {
    val opened = open
    task.addTaskCompletionListener[Unit](_ => stop())
    checkRunning()
    opened
  }

  private def checkRunning(): Unit = if (isStopped) throw new TaskKilledException("the task has ended")

  private def stop(): Unit = {
    isStopped = true
    if (!lock.tryLock()) {
      cancel()
      thread.interrupt()
      lock.lock()
    }
    lock.unlock()
  }
}
