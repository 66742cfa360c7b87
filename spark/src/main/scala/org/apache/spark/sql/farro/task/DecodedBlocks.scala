package org.apache.spark.sql.farro.task

import java.io.{InputStream, IOException}

import org.apache.spark.sql.farro.jni.{DamagedBlock, Native}

/** A stream of whole blocks. */
private[spark] class BlockStream(val stream: InputStream) {

  /** The bytes that it must have, if that is known. A cut between two blocks shows in no other way. */
  def length: Option[Long] = None

  def fail(damage: IOException): Nothing = throw damage
}

/** Decodes the blocks of a shuffle or a broadcast, and joins the small ones of many streams into full batches. */
private[spark] final class DecodedBlocks(columns: Columns, streams: Iterator[BlockStream]) extends Batches(columns) {
  private val library = Native.library
  private val decoder = library.newDecoder(columns.native)
  private val buffer = new Array[Byte](64 << 10)
  private var reading: Option[BlockStream] = None
  private var position = 0L
  private var hasEnded = false

  override protected def fetch(): Long =
    try {
      var batch = library.decode(decoder)
      while (batch == 0 && !hasEnded) {
        advance()
        batch = library.decode(decoder)
      }
      batch
    } catch {
      case damage: DamagedBlock =>
        val cause = new IOException(damage.getMessage, damage)
        reading.fold(throw cause)(_.fail(cause))
    }

  private def advance(): Unit = reading match {
    case Some(open) =>
      val count = open.stream.readNBytes(buffer, 0, buffer.length)
      position += count
      if (count > 0) library.feed(decoder, buffer, count) else end(open)
    case None =>
      reading = streams.nextOption()
      position = 0
      hasEnded = reading.isEmpty
      if (hasEnded) library.endInput(decoder)
  }

  private def end(open: BlockStream): Unit = {
    for (length <- open.length if length != position)
      open.fail(new IOException(s"a block of $length bytes ends after $position"))
    library.endPart(decoder)
    open.stream.close()
    reading = None
  }

  override protected def release(): Unit = {
    library.release(decoder)
    Option(reading).flatten.foreach(_.stream.close())
  }
}
