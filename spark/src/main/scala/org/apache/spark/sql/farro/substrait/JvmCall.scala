package org.apache.spark.sql.farro.substrait

import java.util.concurrent.atomic.AtomicLong

import scala.collection.mutable
import scala.util.Try

import org.apache.spark.{SparkEnv, SparkThrowable}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, ImperativeAggregate}
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, CodegenFallback}
import org.apache.spark.sql.catalyst.trees.LeafLike
import org.apache.spark.sql.execution.{ScalarSubquery => ExecutedSubquery}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.types.{DataType, LongType, StringType}

/**
 * An expression that runs as Spark's own code, on operands that are computed natively.
 *
 * @param id is the same for equal expressions of one plan, and in no two plans, since those share hash tables by their keys
 * @param bound is the expression on a row of the operands
 * @param reason says why it has no native form
 */
private[farro] final case class JvmCall(id: Long, bound: Expression, operands: Seq[Expression], reason: String) {
  def call: Call = {
    val arguments = Seq(Literal(id), Literal(null, bound.dataType)) ++ operands
    Call(
      Function.spark("jvm:i64_any_any"),
      arguments,
      bound.dataType,
      Seq("deterministic" -> s"${bound.deterministic}")
    )
  }
}

/**
 * Stands for the number of `bound`, which is Spark's own form of a native call, on a row of its one string. It runs only
 * on the rows that the native function leaves undecided.
 */
private[farro] final case class Undecided(bound: Expression) extends Unevaluable with LeafLike[Expression] {
  override def nullable: Boolean = false
  override def dataType: DataType = LongType

  def number(plan: PlanBuilder): Literal = {
    def added = JvmCall(JvmCall.ids.incrementAndGet(), bound, Seq(Literal(null, StringType)), "an undecided row")
    Literal(plan.undecided.getOrElseUpdate(bound, added).id)
  }
}

private[farro] object Undecided {

  /** `e` on a row of its first operand. The others are constant. */
  def onOperand(e: Expression): Expression =
    e.withNewChildren(BoundReference(0, StringType, nullable = true) +: e.children.tail.map(Shim.withoutVariables))

  /** `call`, but `original` on the undecided `rows`. Any that would fail is null natively, and so among them. */
  def around(call: Call, original: Expression, rows: String): Call = {
    val text = NamedLambdaVariable("text", StringType, nullable = true)
    val options = call.options.map { case (name, value) => name -> (if (name == "mode") "TRY" else value) }
    val function = LambdaFunction(call.copy(children = text +: call.children.tail, options = options), Seq(text))
    val arguments = Seq(call.children.head, Undecided(onOperand(original)), function)
    Call(Function.spark("decide:vbin_i64_func"), arguments, call.dataType, Seq("undecided" -> rows))
  }
}

private[farro] object JvmCall {
  private[substrait] val ids = new AtomicLong

  /** Adds the call for `root` to the plan, or refuses for `reason` if Spark cannot evaluate it on a row either. */
  def add(plan: PlanBuilder, root: Expression, reason: String)(isNative: Expression => Boolean): JvmCall = {
    val (bound, operands) = bind(plan, root, reason)(isNative)
    // Such an error, as for a bad pattern, fails a compiled stage before its first row, and any other only on a row.
    refuse(
      plan.isDryRun && Try(bound.genCode(new CodegenContext)).failed.toOption.exists(_.isInstanceOf[SparkThrowable]),
      reason
    )
    val equal = plan.jvmCalls.find(other => bound.deterministic && other.bound == bound && other.operands == operands)
    val call = JvmCall(equal.fold(ids.incrementAndGet())(_.id), bound, operands, reason)
    plan.jvmCalls :+= call
    call
  }

  /**
   * `root` on a row of its operands, and those. A part of it becomes an operand if it `isNative`, and nothing would show
   * on which rows it is evaluated.
   */
  def bind(plan: PlanBuilder, root: Expression, reason: String)(
      isNative: Expression => Boolean
  ): (Expression, Seq[Expression]) = {
    val operands = mutable.ArrayBuffer.empty[Expression]
    val variables = root.collect { case lambda: LambdaFunction => lambda.arguments.map(_.exprId) }.flatten.toSet
    def readsVariable(part: Expression) =
      part.exists(PartialFunction.cond(_) { case variable: NamedLambdaVariable => variables(variable.exprId) })
    def isOperand(part: Expression, isAlwaysRead: Boolean) = !part.foldable && !readsVariable(part) &&
      (isAlwaysRead || (part.deterministic && !Evaluation.canFail(part))) && isNative(part) &&
      !(root.isInstanceOf[CodegenFallback] && CollectionFunctions.differsIfInterpreted(part))
    def bind(part: Expression, isAlwaysRead: Boolean): Expression = part match {
      case query: ExecutedSubquery            => plan.valueOf(query)
      case _ if isOperand(part, isAlwaysRead) =>
        if (!part.deterministic || !operands.contains(part)) operands += part
        BoundReference(operands.lastIndexOf(part), part.dataType, part.nullable)
      case variable: NamedLambdaVariable if !variables(variable.exprId) => unsupported(reason)
      case _                                                            => within(part, isAlwaysRead)
    }
    def within(part: Expression, isAlwaysRead: Boolean): Expression = part match {
      case _ if Shim.isCollation(part)                                                       => part
      case _: Unevaluable                                                                    => unsupported(reason)
      case _: AggregateFunction if (part ne root) || !part.isInstanceOf[ImperativeAggregate] => unsupported(reason)
      case _ => part.mapChildren(bind(_, isAlwaysRead && readsAllChildren(part)))
    }
    val bound = Shim.withoutVariables(within(root, isAlwaysRead = true))
    // Spark's compiled stages send only their code, and the objects that it refers to.
    refuse(plan.isDryRun && Try(SparkEnv.get.closureSerializer.newInstance().serialize(bound)).isFailure, reason)
    (bound, operands.toList)
  }

  private def readsAllChildren(expression: Expression): Boolean =
    expression match {
      case _: TryEval  => false // It must see its child's errors.
      case _: ScalaUDF => true
      case _           => expression.isInstanceOf[UnaryExpression] && Shim.isNullIntolerant(expression)
    }
}
