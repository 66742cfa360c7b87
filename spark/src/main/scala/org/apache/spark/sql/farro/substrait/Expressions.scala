package org.apache.spark.sql.farro.substrait

import java.nio.charset.StandardCharsets.UTF_8
import java.util.{List => JavaList}

import scala.jdk.CollectionConverters._

import io.substrait.proto.{Expression => Written, FunctionArgument, FunctionOption, ProjectRel, SortField}
import io.substrait.proto.Expression.{FieldReference, IfThen, Nested, ReferenceSegment, SingularOrList}
import io.substrait.proto.SortField.SortDirection
import io.substrait.proto.Type.Nullability.NULLABILITY_REQUIRED

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.execution.{ScalarSubquery => ExecutedSubquery}
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Writes expressions on the columns `input`. It knows Substrait's own forms, and [[Functions]] all the rest. */
private[farro] final class Expressions(plan: PlanBuilder, input: Seq[Attribute]) {
  private val positions = input.map(_.exprId).zipWithIndex.reverse.toMap
  private var depth = 0

  /** The variables of the lambdas around the expression that is being written, innermost first. */
  private var lambdas = List.empty[Seq[ExprId]]

  /** Its native form, or else a call of Spark's own code. The plan's planner decides whether it may have those. */
  def apply(expression: Expression): Written = {
    Types.checkReadable(expression.dataType)
    carried(expression)
  }

  /** The same for a value that is only passed on, so that its type may be opaque. */
  def carried(expression: Expression): Written = {
    val before = plan.jvmCalls
    try native(expression)
    catch {
      case refusal: Unsupported if mayCallJvm && accepts(Types(expression.dataType) != null) =>
        plan.jvmCalls = before
        translate(JvmCall.add(plan, expression, refusal.reason)(isNative).call).build
    }
  }

  private var mayCallJvm = true

  def isNative(expression: Expression): Boolean = {
    mayCallJvm = false
    try accepts(native(expression) != null)
    finally mayCallJvm = true
  }

  private def native(expression: Expression): Written = {
    Settings.exclusion(expression, SQLConf.get).foreach(unsupported)
    // A leaf is always let in, since the call of Spark's code for the rest has columns and constants.
    refuse(depth >= Expressions.MaxDepth && expression.children.nonEmpty, Expressions.TooDeep)
    Types(expression.dataType)
    if (!Expressions.onlyCarries(expression)) {
      val values = expression +: expression.children.filterNot(_.foldable)
      refuse(values.exists(value => Types.isOpaque(value.dataType)), Functions.described(expression))
    }
    depth += 1
    val written =
      try translate(expression).build
      finally depth -= 1
    if (plan.probesCalls && written.hasScalarFunction && !expression.references.exists(isVariable))
      probe(written, expression)
    written
  }

  private def isVariable(column: Attribute): Boolean = lambdas.exists(_.contains(column.exprId))

  private def probe(written: Written, expression: Expression): Unit = {
    val rows = Relation.read("input", Types.positional(input.map(_.dataType)), input)
    val project = ProjectRel.newBuilder.setInput(rows.toProto).addExpressions(written)
    val result = AttributeReference("result", expression.dataType)()
    val all = Relation(input :+ result)((rel, common) => rel.setProject(project.setCommon(common)))
    plan.check(all.emit(Seq(input.size), Seq(result)))
  }

  def all(expressions: Seq[Expression]): JavaList[Written] = expressions.map(apply).asJava

  def anchor(call: Call): Int = plan.anchor(call.function, call.children.map(_.dataType), call.replay)

  def arguments(call: Call): JavaList[FunctionArgument] =
    call.children.map { child =>
      val value = if (Expressions.onlyCarries(call)) carried(child) else argument(child)
      FunctionArgument.newBuilder.setValue(value).build
    }.asJava

  /** A lambda is no expression by itself. */
  private def argument(value: Expression): Written = value match {
    case lambda @ LambdaFunction(_, variables, _) =>
      val parameters = Types.struct(Types.positional(variables.map(_.dataType))).setNullability(NULLABILITY_REQUIRED)
      val before = plan.jvmCalls.size
      lambdas ::= variables.map(_.exprId)
      val body =
        try apply(Lambdas.body(lambda))
        finally lambdas = lambdas.tail
      refuse(
        plan.jvmCalls.drop(before).flatMap(_.operands).exists(Lambdas.capturesCollection(lambda, _)),
        "a lambda that would hand Spark's code a copy of an array or a map for each item"
      )
      Written.newBuilder.setLambda(Written.Lambda.newBuilder.setParameters(parameters).setBody(body)).build
    case _ => apply(value)
  }

  def options(call: Call): JavaList[FunctionOption] =
    call.options.map { case (name, value) => FunctionOption.newBuilder.setName(name).addPreference(value).build }.asJava

  def sortFields(keys: Seq[SortOrder]): JavaList[SortField] = keys.flatMap(sortFields).asJava

  /** In Spark a null inside a value is always least, wherever null values go. Natively the two go together. */
  private def sortFields(key: SortOrder): Seq[SortField] =
    if (key.dataType.isInstanceOf[AtomicType] || key.nullOrdering == key.direction.defaultNullOrdering) {
      val direction = (key.direction, key.nullOrdering) match {
        case (Ascending, NullsFirst)  => SortDirection.SORT_DIRECTION_ASC_NULLS_FIRST
        case (Ascending, NullsLast)   => SortDirection.SORT_DIRECTION_ASC_NULLS_LAST
        case (Descending, NullsFirst) => SortDirection.SORT_DIRECTION_DESC_NULLS_FIRST
        case (Descending, NullsLast)  => SortDirection.SORT_DIRECTION_DESC_NULLS_LAST
      }
      Seq(SortField.newBuilder.setExpr(apply(key.child)).setDirection(direction).build)
    } else Seq(IsNull(key.child), key.child).flatMap(part => sortFields(SortOrder(part, key.direction)))

  private def field(index: Int): FieldReference.Builder = {
    val segment = ReferenceSegment.newBuilder.setStructField(ReferenceSegment.StructField.newBuilder.setField(index))
    FieldReference.newBuilder.setDirectReference(segment)
  }

  private def translate(expression: Expression): Written.Builder = {
    def written = Written.newBuilder
    expression match {
      case variable: Attribute if isVariable(variable) =>
        val steps = lambdas.indexWhere(_.contains(variable.exprId))
        val lambda = FieldReference.LambdaParameterReference.newBuilder.setStepsOut(steps)
        written.setSelection(field(lambdas(steps).indexOf(variable.exprId)).setLambdaParameterReference(lambda))
      case column: Attribute =>
        val position = positions.getOrElse(column.exprId, unsupported(s"the column $column, which no input has"))
        written.setSelection(field(position).setRootReference(FieldReference.RootReference.getDefaultInstance))
      case Literal(bytes: Array[Byte], BinaryType) =>
        plan.shared(bytes).fold(written.setLiteral(Literals(bytes, BinaryType)))(translate)
      case Literal(value, dataType) => written.setLiteral(Literals(value, dataType))
      case Text(value)              =>
        // Protobuf would write a question mark.
        refuse(!UTF_8.newEncoder.canEncode(value), "half of a surrogate pair")
        written.setLiteral(Written.Literal.newBuilder.setString(value))
      case query: ExecutedSubquery => translate(plan.valueOf(query))
      // Spark merges subqueries into one struct, whose other fields may be Bloom filters of megabytes.
      case part @ GetStructField(_: ExecutedSubquery, _, _) if !plan.isDryRun =>
        translate(Literal(part.eval(), part.dataType))
      case SparkPartitionID()        => written.setDynamicParameter(plan.partitionId)
      case part: GetStructField      => written.setSelection(field(part.ordinal).setExpression(carried(part.child)))
      case struct: CreateNamedStruct =>
        written.setNested(
          Nested.newBuilder.setStruct(Nested.Struct.newBuilder.addAllFields(struct.valExprs.map(carried).asJava))
        )
      case CreateArray(items, _) if items.nonEmpty =>
        written.setNested(Nested.newBuilder.setList(Nested.List.newBuilder.addAllValues(items.map(carried).asJava)))
      case CaseWhen(branches, otherwise) =>
        val cases = IfThen.newBuilder
        for ((test, result) <- branches)
          cases.addIfs(IfThen.IfClause.newBuilder.setIf(apply(test)).setThen(carried(result)))
        otherwise.foreach(result => cases.setElse(carried(result)))
        written.setIfThen(cases)
      case In(value, list) if list.nonEmpty =>
        written.setSingularOrList(SingularOrList.newBuilder.setValue(apply(value)).addAllOptions(all(list)))
      case call: Call =>
        written.setScalarFunction(
          Written.ScalarFunction.newBuilder
            .addAllArguments(arguments(call))
            .addAllOptions(options(call))
            .setFunctionReference(anchor(call))
            .setOutputType(Types(call.dataType))
        )
      case rare: Undecided            => translate(rare.number(plan))
      case raise: Raise               => translate(raise.call)
      case Alias(child, _)            => carried(child).toBuilder
      case tag: TaggingExpression     => carried(tag.child).toBuilder
      case NormalizeNaNAndZero(child) => translate(Call(Function.spark("normalize:any"), Seq(child), child.dataType))
      case other                      => translate(Functions.lower(other))
    }
  }
}

private[farro] object Expressions {
  def long(value: Long): Written = Written.newBuilder.setLiteral(Literals(value, LongType)).build

  /** Whether it passes its operands' values on without reading them, or has Spark's code read them. */
  private def onlyCarries(expression: Expression): Boolean = expression match {
    case _: Attribute | _: Literal | _: Alias | _: TaggingExpression | _: ExecutedSubquery             => true
    case _: GetStructField | _: CreateNamedStruct | _: CreateArray | _: If | _: CaseWhen | _: Coalesce => true
    case _: IsNull | _: IsNotNull                                                                      => true
    case call: Call => CarryingFunctions(call.function.name.takeWhile(_ != ':'))
    case _          => false
  }

  private val CarryingFunctions = Set("is_null", "is_not_null", "coalesce", "fails", "jvm", "jvm_aggregate")

  /** Native code evaluates an expression by recursion, on the stack of the task's thread. */
  private val MaxDepth = 100

  private val TooDeep = s"an expression nested more than $MaxDepth deep"
}
