package org.apache.spark.sql.farro.task

import java.util.concurrent.{ConcurrentHashMap, TimeUnit}

import org.apache.spark.util.{ThreadUtils, Utils}

/** Does what no task's thread can: stops native work when its task is killed, and frees tables that nobody uses. */
private[farro] object Watchdog {
  private val stages = ConcurrentHashMap.newKeySet[StageRun]()

  private val round: Runnable = () =>
    Utils.tryLogNonFatalError {
      stages.forEach(_.stopIfKilled())
      SharedTables.dropExpired()
      SharedConstant.dropExpired()
    }

  ThreadUtils
    .newDaemonSingleThreadScheduledExecutor("farro-watchdog")
    .scheduleWithFixedDelay(round, 100, 100, TimeUnit.MILLISECONDS)

  def watch(stage: StageRun): Unit = stages.add(stage)

  def forget(stage: StageRun): Unit = stages.remove(stage)
}
