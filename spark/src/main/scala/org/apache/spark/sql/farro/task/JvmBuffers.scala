package org.apache.spark.sql.farro.task

import scala.collection.mutable

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{SpecificInternalRow, UnsafeProjection}
import org.apache.spark.sql.catalyst.expressions.aggregate.{ImperativeAggregate, TypedImperativeAggregate}
import org.apache.spark.sql.farro.substrait.AggregateStep
import org.apache.spark.sql.farro.substrait.AggregateStep.Kind
import org.apache.spark.sql.types.{BooleanType, DataType}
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
  private var rows, nextEstimate = 0L
  private var isFull = false

  /** The step as a function of a row of its operands. */
  def compile(step: AggregateStep): InternalRow => InternalRow = {
    val toUnsafe = UnsafeProjection.create(Array(step.dataType))
    def constant(flag: Boolean) = UnsafeProjection.create(Array[DataType](BooleanType))(InternalRow(flag))
    val (no, yes) = (constant(false), constant(true))
    def adding(add: (InternalRow, InternalRow) => Unit) = (row: InternalRow) => {
      add(buffers.getOrElseUpdate(name(row), empty()), row)
      if (hasOutgrown()) yes else no
    }
    (step.kind: @unchecked) match {
      case Kind.Update    => adding(function.update)
      case Kind.Merge     => adding(function.merge)
      case Kind.Serialize => row => toUnsafe(InternalRow(serialized(take(row))))
      case Kind.Evaluate  => row => toUnsafe(InternalRow(function.eval(take(row))))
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
    nextEstimate = 0
    isFull = false
    buffers.remove(name(row)).getOrElse(empty())
  }

  private def serialized(buffer: InternalRow): InternalRow = {
    Some(function).collect { case typed: TypedImperativeAggregate[_] => typed.serializeAggregateBufferInPlace(buffer) }
    buffer
  }

  /** An estimate walks a sample of the objects, so it is made only each time that the rows have grown by a quarter. */
  private def hasOutgrown(): Boolean = {
    rows += 1
    if (rows >= nextEstimate && buffers.size > JvmBuffers.NeverSpilled) {
      isFull = SizeEstimator.estimate(buffers) > share()
      nextEstimate = rows + (rows / 4).max(JvmBuffers.MinRowsBetweenEstimates)
    }
    isFull
  }
}

private object JvmBuffers {

  /** The library keeps so few groups whatever their size. */
  private val NeverSpilled = 256

  private val MinRowsBetweenEstimates = 1024L
}
