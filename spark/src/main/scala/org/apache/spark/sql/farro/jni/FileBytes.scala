package org.apache.spark.sql.farro.jni

import java.nio.ByteBuffer

/** The bytes of a scan's remote files, by their positions. */
private[farro] trait FileBytes {

  /**
   * Starts to fetch a range, and returns a ticket for it.
   *
   * @param isNeeded says that the scan cannot do without it, so that its failure is the file's
   */
  def request(file: Int, offset: Long, length: Int, isNeeded: Boolean): Long

  /** 1 if the request has ended, else 0. */
  def isDone(ticket: Long): Long

  /** Waits for the request, and fills a buffer from this offset in the file on. False if the request failed. */
  def copy(ticket: Long, offset: Long, into: ByteBuffer): Boolean

  /** Cancels the request, or frees its bytes. */
  def discard(ticket: Long): Long

  /** How many bytes may be fetched before they are needed. */
  def readAheadLimit(unused: Long): Long
}
