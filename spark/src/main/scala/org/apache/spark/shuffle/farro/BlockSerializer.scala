package org.apache.spark.shuffle.farro

import java.io.{InputStream, OutputStream}
import java.nio.ByteBuffer

import scala.reflect.ClassTag

import org.apache.spark.serializer.{DeserializationStream, SerializationStream, Serializer, SerializerInstance}
import org.apache.spark.sql.farro.task.{BlockStream, Columns, DecodedBlocks}

/** Decodes blocks natively. It can only write blocks that the native writer has made. */
private[spark] final class BlockSerializer(columns: Columns) extends Serializer with Serializable {
  override def supportsRelocationOfSerializedObjects: Boolean = true

  override def newInstance(): SerializerInstance = new SerializerInstance {
    private def refuse: Nothing = throw new UnsupportedOperationException("farro's blocks only travel as streams")

    override def deserializeStream(stream: InputStream): DeserializationStream = new DeserializationStream {
      private val decoded = new DecodedBlocks(columns, Iterator(new BlockStream(stream)))
      override def asKeyValueIterator: Iterator[(Any, Any)] = decoded.map(BatchRow.record)
      override def readObject[T: ClassTag](): T = refuse
      override def close(): Unit = decoded.close()
    }

    override def serializeStream(stream: OutputStream): SerializationStream = new SerializationStream {
      override def writeKey[T: ClassTag](partition: T): SerializationStream = this
      override def flush(): Unit = stream.flush()
      override def close(): Unit = stream.close()

      override def writeObject[T: ClassTag](value: T): SerializationStream = {
        stream.write(value.asInstanceOf[BlockRow].block)
        this
      }
    }

    override def serialize[T: ClassTag](value: T): ByteBuffer = refuse
    override def deserialize[T: ClassTag](bytes: ByteBuffer): T = refuse
    override def deserialize[T: ClassTag](bytes: ByteBuffer, loader: ClassLoader): T = refuse
  }
}
