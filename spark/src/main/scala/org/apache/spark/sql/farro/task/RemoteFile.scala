package org.apache.spark.sql.farro.task

import java.io.Closeable
import java.nio.ByteBuffer

/** A file that is not local. Making one does no I/O, and it is closed once, after its last read. */
private[farro] trait RemoteFile extends Closeable {

  /** All the bytes of a range, in one request if it can. Several threads call this at once, and may be interrupted. */
  def read(offset: Long, length: Int): ByteBuffer
}
