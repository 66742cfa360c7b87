package org.apache.spark.shuffle.farro

import scala.util.Using

import org.apache.spark.TaskContext
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.farro.jni.{Budget, Native}
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.task.{Columns, NativeBatch, NativeMemory}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** What tells Spark whether a map that it has run again gave the same rows. */
private[spark] object RowChecksums extends Enumeration {

  /** Nothing, so it goes by what the RDDs declare. */
  val Absent: Value = Value

  /** A constant, since the rows are sure to be the same. */
  val Constant: Value = Value
  val Computed: Value = Value
}

/** How an exchange's map tasks make their blocks. */
private[spark] final case class ShuffleSpec(
    columns: Columns,
    partitioner: NativePartitioner,
    codec: String,
    rowChecksums: RowChecksums.Value,
    deferredMetrics: Deferred[Map[String, SQLMetric]]
) {

  /** The tasks that read the shuffle get the spec too, and would otherwise each report all of these. */
  def metrics: Map[String, SQLMetric] = deferredMetrics.value

  /** The least memory with which a writer makes progress. */
  def floor: Long = (4L << 20) + 128L * partitioner.partitions
}

/**
 * One task's native writer, with its memory and its metrics.
 *
 * @param open makes the writer, from a partitioner's handle
 */
private final class NativeWriter(spec: ShuffleSpec, task: TaskContext, open: (Long, Budget) => Long)
    extends AutoCloseable {
  private val library = Native.library
  private var writer = 0L
  private val memory = new NativeMemory(task, spec.floor, _ => if (writer != 0) library.spill(writer))
  writer = Using.resource(spec.partitioner.open(task.partitionId()))(partitioner => open(partitioner.id, memory))

  def write(batch: ColumnarBatch): Unit = {
    task.killTaskIfInterrupted()
    spec.metrics("dataSize") += library.write(writer, NativeBatch.handle(batch))
    spec.metrics("numOutputRows") += batch.numRows
  }

  /** Returns what the sink reports. */
  def finish(): Array[Long] = {
    val reported = library.finish(writer)
    val (spilled, peak) = (reported(reported.length - 2), reported.last)
    spec.metrics("spillSize") += spilled
    spec.metrics("peakMemory") += peak
    task.taskMetrics().incDiskBytesSpilled(spilled)
    task.taskMetrics().incPeakExecutionMemory(peak)
    reported.dropRight(2)
  }

  override def close(): Unit = {
    val handle = writer
    writer = 0
    library.release(handle)
    memory.close()
  }
}
