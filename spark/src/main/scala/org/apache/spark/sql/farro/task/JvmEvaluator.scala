package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.control.NonFatal

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.farro.jni.{Evaluator, Native}
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.substrait.JvmCall
import org.apache.spark.sql.internal.SQLConf

/** A [[JvmCall]] as a task gets it. */
private[farro] final class JvmExpression(call: JvmCall) extends Serializable {
  private val bound = call.bound
  val operands: Columns = Columns.of(call.operands.map(_.dataType))
  val result: Columns = Columns.of(Seq(bound.dataType))

  def compile(partition: Int): UnsafeProjection = {
    val projection = UnsafeProjection.create(Seq(bound.freshCopyIfContainsStatefulExpression()))
    projection.initialize(partition)
    projection
  }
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

  private val compiled = mutable.LongMap.empty[UnsafeProjection]

  /** What an expression last threw. */
  var failure: Throwable = _

  override def evaluate(id: Long, operands: Long): Long = SQLConf.withExistingConf(conf) {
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
        // An expression may be left with half of a value, such as a map.
        compiled.remove(id)
        failure = error
        0
    }
  }
}
