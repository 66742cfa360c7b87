package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Expression, KnownNullable, UnsafeProjection}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.{Evaluator, Native}
import org.apache.spark.sql.farro.memory.MemoryLimits
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.substrait.{AggregateStep, JvmCall}
import org.apache.spark.sql.internal.SQLConf

/** A [[JvmCall]] as a task gets it. */
private[farro] final class JvmExpression(call: JvmCall) extends Serializable {
  val bound: Expression = call.bound
  val operands: Columns = Columns.of(call.operands.map(_.dataType))
  val result: Columns = Columns.of(Seq(bound.dataType))

}

/**
 * Runs Spark's generated code for a native plan, on one batch of operands at a time.
 *
 * @param settings are the session's, which a task has by itself only if a query started it, and not an RDD's action
 */
private[farro] final class JvmEvaluator(
    expressions: Map[Long, JvmExpression],
    settings: Deferred[Map[String, String]],
    partition: Int,
    task: TaskContext
) extends Evaluator {
  private lazy val conf = {
    val conf = new SQLConf
    for ((key, value) <- settings.value) conf.setConfString(key, value)
    conf
  }

  private val compiled = mutable.LongMap.empty[InternalRow => InternalRow]
  private val aggregates = mutable.LongMap.empty[JvmBuffers]

  /** The tasks' aggregates have an eighth of the heap between them. */
  private def heapShare: Long =
    MemoryLimits.current.heapShare(Shim.cpus(task)) / aggregates.size

  private def compile(bound: Expression): InternalRow => InternalRow = bound match {
    case step: AggregateStep =>
      aggregates
        .getOrElseUpdate(step.aggregate, new JvmBuffers(step.function, () => heapShare))
        .compile(step)
    case _ =>
      // Some yield a null that they deny, and Spark's code around them would see it.
      val projection = UnsafeProjection.create(Seq(KnownNullable(bound.freshCopyIfContainsStatefulExpression())))
      projection.initialize(partition)
      projection
  }

  /** What an expression last threw. */
  var failure: Throwable = _

  override def evaluate(id: Long, operands: Long): Long = SQLConf.withExistingConf(conf) {
    val expression = expressions(id)
    val projection = compiled.getOrElseUpdate(id, compile(expression.bound))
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
        // An expression may be left with half of a value, such as a map.
        compiled.remove(id)
        failure = error
        0
    }
  }
}
