package org.apache.spark.sql.farro.serialization

import java.io.{IOException, ObjectOutputStream}
import java.nio.ByteBuffer
import java.util.UUID

import org.sparkproject.guava.cache.CacheBuilder

import org.apache.spark.SparkEnv
import org.apache.spark.network.util.JavaUtils
import org.apache.spark.util.Utils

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

  /** No task waits for another's load, which would fail it too if that task were killed. */
  override protected def load(deserialized: => T): T = Option(Cached.values.getIfPresent(id))
    .getOrElse {
      val loaded = deserialized
      Cached.values.put(id, loaded)
      loaded
    }
    .asInstanceOf[T]
}

private object Cached {
  private val values = CacheBuilder.newBuilder().maximumSize(256).softValues().build[String, AnyRef]()
}
