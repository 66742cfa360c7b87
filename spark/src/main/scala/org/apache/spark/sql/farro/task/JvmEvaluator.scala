package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.farro.jni.{Evaluator, Native}
import org.apache.spark.sql.farro.substrait.JvmCall

/** A [[JvmCall]] as a task gets it. */
private[farro] final class JvmExpression(call: JvmCall) extends Serializable {
  private val bound = call.bound
  val operands: Columns = Columns.of(call.operands.map(_.dataType))
  val result: Columns = Columns.of(Seq(bound.dataType))

  def compile(partition: Int): UnsafeProjection = {
    val projection = UnsafeProjection.create(Seq(bound))
    projection.initialize(partition)
    projection
  }
}

/** Runs Spark's generated code for a native plan, on one batch of operands at a time. */
private[farro] final class JvmEvaluator(expressions: Map[Long, JvmExpression], partition: Int, task: TaskContext)
    extends Evaluator {
  private val compiled = mutable.LongMap.empty[UnsafeProjection]

  /** What an expression last threw. */
  var failure: Throwable = _

  override def evaluate(id: Long, operands: Long): Long = {
    val expression = expressions(id)
    val projection = compiled.getOrElseUpdate(id, expression.compile(partition))
    val rows = Rows.of(operands, Native.library.rowCount(operands), expression.operands)
    val results = new Rows.Packer(expression.result)
    try {
      while (!results.isFull && rows.hasNext) {
        task.killTaskIfInterrupted()
        results.add(projection(rows.next()))
      }
      results.take()
    } catch {
      case NonFatal(error) =>
        failure = error
        0
    }
  }
}
