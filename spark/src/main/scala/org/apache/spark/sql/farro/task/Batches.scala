package org.apache.spark.sql.farro.task

import java.util.concurrent.atomic.AtomicBoolean

import org.apache.spark.{TaskContext, TaskKilledException}
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.serialization.Cached
import org.apache.spark.sql.farro.substrait.{PlanBuilder, Types}
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.TaskCompletionListener

/**
 * The columns of some batches. Made on the driver.
 *
 * `struct` has their names for the native library, and `types` their fields' names for the JVM's operators
 */
private[spark] final class Columns private (described: Cached[(StructType, IndexedSeq[DataType], Array[Byte])])
    extends Serializable {
  def this(struct: StructType, types: IndexedSeq[DataType]) =
    this(new Cached((struct, types, PlanBuilder.schema(struct))))

  def this(struct: StructType) = this(struct, struct.map(_.dataType).toIndexedSeq)

  def struct: StructType = described.value._1
  def types: IndexedSeq[DataType] = described.value._2
  def native: Array[Byte] = described.value._3
}

private[spark] object Columns {
  def of(types: Seq[DataType]): Columns = new Columns(Types.positional(types), types.toIndexedSeq)
}

/** Native batches. Each lives until the next is asked for, and their source until its end or the task's. */
private[spark] abstract class Batches(columns: Columns) extends Iterator[ColumnarBatch] with AutoCloseable {
  private var current: Option[NativeBatch] = None
  private lazy val types = columns.types
  private var isTaken = true
  private val isClosed = new AtomicBoolean

  private val closer = new Closer(Some(this))

  Option(TaskContext.get()).foreach(_.addTaskCompletionListener(closer))

  /** The handle of the next batch, or zero at the end. */
  protected def fetch(): Long

  protected def release(): Unit

  override def hasNext: Boolean = {
    if (isTaken && !isClosed.get) {
      replace(None)
      val handle = fetch()
      if (handle == 0) close()
      else replace(Some(new NativeBatch(handle, Native.library.rowCount(handle), types)))
      isTaken = false
    }
    // To end here would pass for the end of the rows, as in a cache that another thread is filling.
    if (closer.hasCutShort) throw new TaskKilledException("the task has ended")
    current.isDefined
  }

  override def next(): ColumnarBatch = {
    if (!hasNext) throw new NoSuchElementException("there is no further batch")
    isTaken = true
    current.get
  }

  // A script's input is pulled by a thread of its own, which may still run when the task ends.
  private def replace(batch: Option[NativeBatch]): Unit = synchronized {
    current.foreach(_.close())
    current = batch
    if (isClosed.get && batch.isDefined) replace(None)
  }

  override def close(): Unit = if (!isClosed.getAndSet(true)) {
    closer.open = None
    replace(None)
    release()
  }
}

/** A task may read thousands of sources in turn, so it must not keep the buffers of those that have ended. */
private final class Closer(@volatile var open: Option[AutoCloseable]) extends TaskCompletionListener {
  @volatile var hasCutShort = false

  override def onTaskCompletion(task: TaskContext): Unit = open.foreach { source =>
    hasCutShort = true
    source.close()
  }
}
