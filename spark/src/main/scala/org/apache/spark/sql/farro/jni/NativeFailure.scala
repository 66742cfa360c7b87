package org.apache.spark.sql.farro.jni

/** An error of the native library's. Each that the plugin acts on has a class of its own. */
private[spark] class NativeFailure(message: String) extends RuntimeException(message)

/** The function that the plan declares under `anchor` met a value for which it has no result. */
private[farro] final class CallFailure(message: String, val anchor: Int) extends NativeFailure(message)

/** An [[Evaluator]]'s expression threw, in the last call that failed. */
private[farro] final class JvmFailure(message: String) extends NativeFailure(message)

/** A row met several, in a join that stands for a scalar subquery. */
private[farro] final class SingleJoinFailure(message: String) extends NativeFailure(message)

private[farro] class FileFailure(message: String, val path: String) extends NativeFailure(message)

/** A page of a Parquet file does not have the checksum that is stored with it. */
private[farro] final class ChecksumFailure(message: String, path: String) extends FileFailure(message, path)

private[spark] final class DamagedBlock(message: String) extends NativeFailure(message)
