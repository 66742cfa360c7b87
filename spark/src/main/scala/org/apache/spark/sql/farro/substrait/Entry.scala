package org.apache.spark.sql.farro.substrait

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.sql.catalyst.expressions.{EvalMode, Expression}

/**
 * A line of [[Functions]]: how one class of Spark's expressions runs natively.
 *
 * @param limits says in the manual's words which uses are covered, and is empty if all are
 */
private[farro] sealed class Entry[E <: Expression](
    val kind: Class[_],
    val limits: String,
    lower: E => Option[Expression]
) {

  /** What `expression`, which is of this class, becomes if it is covered. */
  def apply(expression: Expression): Option[Expression] = lower(expression.asInstanceOf[E])

  /** Leaves the other uses to Spark. It comes last in a line. */
  def only(limits: String)(covers: E => Boolean): Entry[E] =
    new Entry[E](kind, limits, e => if (covers(e)) lower(e) else None)
}

/** A call of one native function on the expression's children. Where that fails, Spark's expression raises the error. */
private[farro] final class CallEntry[E <: Expression](kind: Class[_], call: E => Call)
    extends Entry[E](kind, "", e => Some(if (Evaluation.canFailItself(e)) call(e).failingAs(e) else call(e))) {
  private def changed(change: (E, Call) => Call) = new CallEntry[E](kind, e => change(e, call(e)))

  def option(name: String)(value: E => Any): CallEntry[E] =
    changed((e, call) => call.copy(options = call.options :+ (name -> value(e).toString)))

  def mode(mode: E => EvalMode.Value): CallEntry[E] = changed((e, call) => call.in(mode(e)))

  /** The mode of an expression that only has a flag for it. */
  def ansiIf(raises: E => Boolean): CallEntry[E] = mode(e => if (raises(e)) EvalMode.ANSI else EvalMode.LEGACY)

  /** One more argument, after the children. */
  def plus(argument: E => Expression): CallEntry[E] =
    changed((e, call) => call.copy(children = call.children :+ argument(e)))

  /** Arguments in place of the children. If the call can fail, each child that is not constant must keep its place. */
  def arguments(all: E => Seq[Expression]): CallEntry[E] = changed((e, call) => call.copy(children = all(e)))
}

private[farro] object Entry {

  /** A function of farro's extension for Spark. */
  def spark[E <: Expression: ClassTag](name: String): CallEntry[E] = calling[E](Function.spark(name))

  /** A function of one of Substrait's own extensions. */
  def standard[E <: Expression: ClassTag](file: String, name: String): CallEntry[E] =
    calling[E](Function.standard(file, name))

  /** An expression that is just another one. */
  def rewrite[E <: Expression: ClassTag](lower: E => Expression): Entry[E] = partly[E]("")(e => Some(lower(e)))

  /** One whose translation finds out which uses it covers. */
  def partly[E <: Expression: ClassTag](limits: String)(lower: E => Option[Expression]): Entry[E] =
    new Entry[E](classTag[E].runtimeClass, limits, lower)

  private def calling[E <: Expression: ClassTag](function: Function) =
    new CallEntry[E](classTag[E].runtimeClass, e => Call(function, e.children, e.dataType))
}
