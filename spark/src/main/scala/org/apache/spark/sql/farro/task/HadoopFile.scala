package org.apache.spark.sql.farro.task

import java.nio.ByteBuffer

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FSDataInputStream, Path}

/** A file that Hadoop reads, with the cluster's own settings and credentials. `size` is the one that was listed. */
private[farro] final class HadoopFile(path: Path, val size: Long, conf: Configuration) extends RemoteFile {
  private var stream: Option[FSDataInputStream] = None

  override def read(offset: Long, length: Int): ByteBuffer = synchronized {
    val bytes = new Array[Byte](length)
    if (stream.isEmpty) stream = Some(path.getFileSystem(conf).open(path))
    // Given the position instead, a `ChecksumFileSystem` would open the file again by its name.
    stream.get.seek(offset)
    stream.get.readFully(bytes)
    ByteBuffer.wrap(bytes)
  }

  override def close(): Unit = stream.foreach(_.close())
}
