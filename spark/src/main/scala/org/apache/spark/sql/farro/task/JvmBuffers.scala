package org.apache.spark.sql.farro.task

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{SpecificInternalRow, UnsafeProjection}
import org.apache.spark.sql.catalyst.expressions.aggregate.{ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.farro.substrait.AggregateStep
import org.apache.spark.sql.farro.substrait.AggregateStep.Kind
import org.apache.spark.util.SizeEstimator

/**
 * One task's buffers of an aggregate function that runs as Spark's own code. The library names each by a number.
 *
 * @param share gives the bytes of the heap past which the library is told to spill them
 */
private[farro] final class JvmBuffers(planned: ImperativeAggregate, share: () => Long) {
  private val function = planned
    .freshCopyIfContainsStatefulExpression()
    .asInstanceOf[ImperativeAggregate]
    .withNewInputAggBufferOffset(0)
    .withNewMutableAggBufferOffset(0)

  private val types = function.aggBufferSchema.map(_.dataType).toList
  private val buffers = mutable.LongMap.empty[InternalRow]
  private var rows = 0L

  /** The last estimate of the buffers' bytes, and the rows and the buffers that there were then. */
  private var bytes, estimatedRows, estimatedBuffers = 0L

  /** The step as a function of a row of its operands. */
  def compile(step: AggregateStep): InternalRow => InternalRow = {
    val toUnsafe = UnsafeProjection.create(Array(step.dataType))
    def adding(add: (InternalRow, InternalRow) => Unit) = {
      val done = toUnsafe(InternalRow(true))
      (row: InternalRow) => {
        add(buffers.getOrElseUpdate(name(row), empty()), row)
        rows += 1
        done
      }
    }
    (step.kind: @unchecked) match {
      case Kind.Update    => adding(function.update)
      case Kind.Merge     => adding(function.merge)
      case Kind.Serialize => row => toUnsafe(InternalRow(serialized(take(row))))
      case Kind.Evaluate  => row => toUnsafe(InternalRow(function.eval(take(row))))
      case Kind.Estimate  => _ => toUnsafe(InternalRow(estimate()))
    }
  }

  private def name(row: InternalRow): Long = row.getLong(row.numFields - 1)

  private def empty(): InternalRow = {
    val buffer = new SpecificInternalRow(types)
    function.initialize(buffer)
    buffer
  }

  private def take(row: InternalRow): InternalRow = {
    rows = 0
    estimatedRows = 0
    buffers.remove(name(row)).getOrElse(empty())
  }

  private def serialized(buffer: InternalRow): InternalRow = {
    Some(function).collect { case typed: TypedImperativeAggregate[_] => typed.serializeAggregateBufferInPlace(buffer) }
    buffer
  }

  /** To walk a sample of the objects takes long, so it waits until the rows or the buffers have grown by a quarter. */
  private def estimate(): InternalRow = {
    if (4 * rows > 5 * estimatedRows || 4L * buffers.size > 5 * estimatedBuffers) {
      bytes = SizeEstimator.estimate(buffers)
      estimatedRows = rows
      estimatedBuffers = buffers.size.toLong
    }
    InternalRow(bytes / estimatedBuffers.max(1), bytes > share())
  }
}
