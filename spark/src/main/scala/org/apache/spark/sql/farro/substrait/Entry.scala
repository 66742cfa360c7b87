package org.apache.spark.sql.farro.substrait

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.sql.catalyst.expressions.{EvalMode, Expression, Literal}
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, StaticInvoke}

/**
 * The expressions that a line of [[Functions]] is about: those of a class, or the calls of one method.
 *
 * @param name is what the manual calls them
 */
private[farro] final case class Subject(kind: Class[_], name: String, includes: Expression => Boolean)

/**
 * A line of [[Functions]]: how some of Spark's expressions run natively.
 *
 * @param limits says in the manual's words which uses are covered, and is empty if all are
 */
private[farro] sealed class Entry[E <: Expression](
    val subject: Subject,
    val limits: String,
    lower: E => Option[Expression],
    fails: E => Boolean
) {

  /** What `expression`, which is of the subject, becomes if it is covered. */
  def apply(expression: Expression): Option[Expression] = lower(expression.asInstanceOf[E])

  /** False only if no values of its children make `expression` raise an error. */
  def canFail(expression: Expression): Boolean = fails(expression.asInstanceOf[E])

  /** Leaves the other uses to Spark. It comes last in a line. */
  def only(limits: String)(covers: E => Boolean): Entry[E] =
    new Entry[E](subject, limits, e => if (covers(e)) lower(e) else None, e => fails(e) || !accepts(covers(e)))

  /** Says which of the covered uses can raise an error. Without it, all are taken to. */
  def failsIf(raises: E => Boolean): Entry[E] = new Entry[E](subject, limits, lower, raises)

  /** Says that it raises no error. */
  def total: Entry[E] = failsIf(_ => false)
}

/** A call of one native function on the expression's operands. Where that fails, Spark's expression raises the error. */
private[farro] final class CallEntry[E <: Expression](about: Subject, call: E => Call, raising: E => Boolean)
    extends Entry[E](
      about,
      "",
      e => Some(if (Evaluation.canFailItself(e)) call(e).failingAs(e) else call(e)),
      raising
    ) {
  private def changed(change: (E, Call) => Call) = new CallEntry[E](about, e => change(e, call(e)), raising)

  override def failsIf(raises: E => Boolean): CallEntry[E] = new CallEntry[E](about, call, raises)

  override def total: CallEntry[E] = failsIf(_ => false)

  def option(name: String)(value: E => Any): CallEntry[E] =
    changed((e, call) => call.copy(options = call.options :+ (name -> value(e).toString)))

  def mode(mode: E => EvalMode.Value): CallEntry[E] = changed((e, call) => call.in(mode(e)))

  /** The mode of an expression that only has a flag for it. */
  def ansiIf(raises: E => Boolean): CallEntry[E] = mode(e => if (raises(e)) EvalMode.ANSI else EvalMode.LEGACY)

  /** One more argument, after the operands. */
  def plus(argument: E => Expression): CallEntry[E] = plusAll(e => Seq(argument(e)))

  def plusAll(more: E => Seq[Expression]): CallEntry[E] =
    changed((e, call) => call.copy(children = call.children ++ more(e)))

  /** Arguments in place of the operands. If the call can fail, each operand that is not constant must keep its place. */
  def arguments(all: E => Seq[Expression]): CallEntry[E] = changed((e, call) => call.copy(children = all(e)))

  /**
   * Leaves some rows to Spark's code. Its first operand is a string, and the others are constant.
   *
   * @param rows is the option `undecided` of the native `decide`, if there can be any such rows
   */
  def undecided(rows: E => Option[String]): CallEntry[E] =
    changed((e, call) => rows(e).fold(call)(Undecided.around(call, e, _)))
}

private[farro] object Entry {

  /** A function of farro's extension for Spark. */
  def spark[E <: Expression: ClassTag](name: String): CallEntry[E] = calling[E](all[E], Function.spark(name))

  /** A function of one of Substrait's own extensions. */
  def standard[E <: Expression: ClassTag](file: String, name: String): CallEntry[E] =
    calling[E](all[E], Function.standard(file, name))

  /** The same as [[spark]], for a function that Spark runs as a static method. */
  def static(owner: Class[_], method: String, name: String): CallEntry[StaticInvoke] = calling[StaticInvoke](
    calls[StaticInvoke](name)(call => call.staticObject == owner && call.functionName == method),
    Function.spark(name)
  )

  /** The same for a method of a constant object, which is none of the operands. */
  def invoked(owner: Class[_], method: String, name: String): CallEntry[Invoke] = calling[Invoke](
    calls[Invoke](name) { call =>
      call.functionName == method && PartialFunction.cond(call.targetObject) { case Literal(target, _) =>
        owner.isInstance(target)
      }
    },
    Function.spark(name)
  )

  /** An expression that is just another one. */
  def rewrite[E <: Expression: ClassTag](lower: E => Expression): Entry[E] = partly[E]("")(e => Some(lower(e)))

  /** One whose translation finds out which uses it covers. */
  def partly[E <: Expression: ClassTag](limits: String)(lower: E => Option[Expression]): Entry[E] =
    new Entry[E](all[E], limits, lower, _ => true)

  /** The children that are values of SQL's, which the object of a method's call is not. */
  def operands(expression: Expression): Seq[Expression] = expression match {
    case call: Invoke if call.targetObject.isInstanceOf[Literal] => call.arguments
    case _                                                       => expression.children
  }

  private def all[E: ClassTag] = Subject(classTag[E].runtimeClass, classTag[E].runtimeClass.getSimpleName, _ => true)

  private def calls[E: ClassTag](name: String)(includes: E => Boolean) =
    Subject(classTag[E].runtimeClass, name.takeWhile(_ != ':'), e => includes(e.asInstanceOf[E]))

  private def calling[E <: Expression](subject: Subject, function: Function) =
    new CallEntry[E](subject, e => Call(function, operands(e), e.dataType), _ => true)
}
