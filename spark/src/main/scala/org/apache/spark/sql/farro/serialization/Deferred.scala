package org.apache.spark.sql.farro.serialization

import java.io.{IOException, ObjectOutputStream}
import java.nio.ByteBuffer
import java.util.UUID
import java.util.concurrent.TimeUnit

import org.apache.spark.SparkEnv
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.util.{NonFateSharingCache, Utils}

/**
 * A part of a task that travels as bytes, and is deserialized only if the task uses it. Each object and each class in
 * a task costs it some microseconds, which adds up to most of a short task.
 */
private[spark] class Deferred[T](@transient private var held: T) extends Serializable {
  private var bytes: Array[Byte] = _

  /** The task's own copy. Accumulators in it count for the task whose thread first asks. */
  def value: T = synchronized {
    if (held == null)
      held =
        load(serializer.deserialize[Any](ByteBuffer.wrap(bytes), Utils.getContextOrSparkClassLoader).asInstanceOf[T])
    held
  }

  protected def load(deserialized: => T): T = deserialized

  private def serializer = SparkEnv.get.closureSerializer.newInstance()

  @throws[IOException]
  private def writeObject(out: ObjectOutputStream): Unit = synchronized {
    if (bytes == null) bytes = JavaUtils.bufferToArray(serializer.serialize[Any](held))
    out.defaultWriteObject()
  }
}

/** One whose value never changes, so that an executor's tasks can share a copy. */
private[spark] final class Cached[T <: AnyRef](initial: T) extends Deferred[T](initial) {
  private val id = UUID.randomUUID.toString

  override protected def load(deserialized: => T): T = Cached.values.get(id, () => deserialized).asInstanceOf[T]
}

private object Cached {
  private val values = NonFateSharingCache[String, AnyRef](256L, 1L, TimeUnit.MINUTES)
}
