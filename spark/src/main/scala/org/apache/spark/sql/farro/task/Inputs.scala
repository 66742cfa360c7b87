package org.apache.spark.sql.farro.task

import java.io.ByteArrayInputStream

import org.apache.spark.{Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Where a table of a stage's plan gets its rows in one task. */
private[farro] final class Binding(val stage: Long, val table: String, val task: TaskContext, puller: Puller) {

  /** Whether rows are still to come from a process that another thread feeds. */
  var waitsForThread = false

  private var owned = List.empty[AutoCloseable]

  /** Closes it when the stage ends, which under a `coalesce` is long before the task does. */
  def closing[T <: AutoCloseable](resource: T): T = { owned ::= resource; resource }

  def close(): Unit = owned.foreach(_.close())

  /** Opens a source of Spark's, once the plan reads it. */
  def opening[T](source: => T): T = puller.opening(source)

  /** `batches` is evaluated when the plan first reads. `rows` is an estimate, or negative. */
  def toBatches(columns: Columns, rows: Long)(batches: => Iterator[ColumnarBatch]): Unit = {
    lazy val source = opening(batches)
    def next(): Long = if (source.hasNext) NativeBatch.handle(source.next()) else { waitsForThread = false; 0 }
    Native.library.bindInput(stage, table, columns.native, _ => next(), rows)
  }
}

/** An input of which each task reads one partition of an RDD. */
private[farro] trait PartitionedInput extends Serializable {
  def bind(binding: Binding, rdd: RDD[_], partition: Partition): Unit
}

private[farro] final class StreamInput(columns: Columns, rowsPerTask: Long, isFedByThread: Boolean)
    extends PartitionedInput {
  override def bind(binding: Binding, rdd: RDD[_], partition: Partition): Unit = {
    binding.waitsForThread = isFedByThread
    binding.toBatches(columns, rowsPerTask)(rdd.asInstanceOf[RDD[ColumnarBatch]].iterator(partition, binding.task))
  }
}

private[farro] final class RangeInput(columns: Columns, start: Long, step: Long, count: BigInt, slices: Int)
    extends PartitionedInput {
  override def bind(binding: Binding, rdd: RDD[_], partition: Partition): Unit = {
    val (first, end) = (partition.index * count / slices, (partition.index + 1) * count / slices)
    Native.library.bindRange(
      binding.stage,
      binding.table,
      columns.native,
      (first * step + start).toLong,
      step,
      (end - first).toLong
    )
  }
}

/** A table that every task reads whole. Past the executor's budget, each decodes it for itself, and may spill it. */
private[farro] final class BroadcastInput(table: BroadcastTable, budget: Long, keepAlive: Long) extends Serializable {
  def bind(binding: Binding): Unit = SharedTables.acquire(table, budget, keepAlive, binding.task) match {
    case Some(shared) => Native.library.bindSharedTable(binding.stage, binding.table, shared)
    case None         => binding.toBatches(table.columns, table.rows)(BroadcastInput.decode(table))
  }
}

private[farro] object BroadcastInput {
  def decode(table: BroadcastTable): Batches =
    new DecodedBlocks(
      table.columns,
      table.blocks.value.iterator.map(block => new BlockStream(new ByteArrayInputStream(block)))
    )
}
