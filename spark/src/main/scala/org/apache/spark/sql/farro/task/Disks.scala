package org.apache.spark.sql.farro.task

import org.apache.spark.{SparkEnv, TaskContext}
import org.apache.spark.internal.config

/** What native code needs to put data on an executor's own disks. */
private[spark] object Disks {

  /** Tasks take turns at the local folders. */
  def spillDir(task: TaskContext): String = {
    val folders = SparkEnv.get.blockManager.diskBlockManager.localDirsString
    folders((task.taskAttemptId() % folders.length).toInt)
  }

  /** The key of Spark's I/O encryption, or null if that is off. */
  def key: Array[Byte] = SparkEnv.get.securityManager.getIOEncryptionKey().orNull

  /** Why native code cannot encrypt as Spark does, if it must and cannot. */
  def fallbackReason: Option[String] = {
    val cipher = SparkEnv.get.conf.get(config.IO_CRYPTO_CIPHER_TRANSFORMATION)
    Option.when(key != null && cipher != "AES/CTR/NoPadding")(s"I/O is encrypted by $cipher")
  }
}
