package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{AggregateFunction, Average, Sum}
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.execution.{CodegenSupport, ExecSubqueryExpression, SparkPlan, WholeStageCodegenExec}
import org.apache.spark.sql.farro.{Internals, Shim}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Which expressions can raise an error, and in what order Spark evaluates them. */
private[farro] object Evaluation extends PredicateHelper {

  /** False only if no row can make it raise an error. */
  def canFail(expression: Expression): Boolean = expression.exists(canFailItself)

  /** The same, but leaving aside the errors of its children. */
  def canFailItself(expression: Expression): Boolean = expression match {
    case _: LeafExpression | _: ExecSubqueryExpression | _: Alias | _: TaggingExpression                       => false
    case _: BinaryComparison | _: And | _: Or | _: Not | _: IsNull | _: IsNotNull | _: IsNaN                   => false
    case _: In | _: InSet | _: If | _: CaseWhen | _: Coalesce | _: Least | _: Greatest                         => false
    case _: GetStructField | _: CreateNamedStruct | _: NormalizeNaNAndZero | _: HashExpression[_]              => false
    case _: GetDateField | _: GetTimeField | _: DateAdd | _: DateSub | _: DateDiff | _: UnscaledValue          => false
    case _: Substring | _: StringPredicate | _: Length | _: String2StringExpression | _: String2TrimExpression => false
    case _: LambdaFunction                                                                                     => false
    case e: Concat                                                   => e.dataType.isInstanceOf[ArrayType]
    case e: BinaryArithmetic if e.dataType.isInstanceOf[NumericType] =>
      val isTotal = !e.isInstanceOf[DivModLike] && !e.isInstanceOf[Pmod] && Set[Any](FloatType, DoubleType)(e.dataType)
      Internals.evalMode(e) == EvalMode.ANSI && !isTotal
    case cast: Cast if TimeCasts.isTotal(cast) => false
    case Cast(value, to, _, mode)              =>
      (value.dataType, to) match {
        case (_: NumericType, decimal: DecimalType)     => mode == EvalMode.ANSI && !decimal.isWiderThan(value.dataType)
        case (from: NumericType, _: NumericType)        => mode == EvalMode.ANSI && !Cast.canUpCast(from, to)
        case (StringType, _: NumericType | BooleanType) => mode == EvalMode.ANSI
        case (_: NumericType | BooleanType, StringType) => false
        case (from, _)                                  => from != to
      }
    case other => PatchReleases.Running.differs(other) || Functions.about(other).forall(_.canFail(other))
  }

  /** Whether a sum in it may overflow, with an error or a null. That depends on the order of the rows too. */
  def canOverflow(function: AggregateFunction): Boolean = {
    // Spark gives a sum ten more digits than its values, if there are that many.
    def isNarrow(value: Expression): Boolean = (value, value.dataType) match {
      case (UnscaledValue(decimal), _) => decimal.dataType.asInstanceOf[DecimalType].precision <= 9
      case (_, kind: DecimalType)      => kind.precision + 10 <= DecimalType.MAX_PRECISION
      case (_, kind)                   => Seq(ByteType, ShortType, IntegerType, FloatType, DoubleType).contains(kind)
    }
    function match {
      case sum: Sum if sum.dataType == LongType && Shim.evalMode(sum) == EvalMode.LEGACY => false
      case sum: Sum                                                                      => !isNarrow(sum.child)
      case mean: Average => mean.sumDataType != DoubleType && !isNarrow(mean.child)
      case _             => false
    }
  }

  /** True in the rows where `expression` raises an error. It raises none itself. */
  def fails(expression: Expression): Expression = Call(Function.spark("fails:any"), Seq(expression), BooleanType)

  /** The same value, but null in place of an error. */
  def orNull(expression: Expression): Expression =
    if (canFail(expression)) If(fails(expression), Literal(null, expression.dataType), expression) else expression

  /** Whether Spark compiles the operator into one loop with its neighbours. Only there does it evaluate lazily. */
  def isCompiled(node: SparkPlan): Boolean = node match {
    case compiled: CodegenSupport =>
      val conf = node.conf
      def isInterpreted(e: Expression) = e.isInstanceOf[CodegenFallback] && !e.isInstanceOf[LeafExpression]
      conf.wholeStageEnabled && conf.getConf(SQLConf.CODEGEN_FACTORY_MODE).toString != "NO_CODEGEN" &&
      compiled.supportCodegen && !node.expressions.exists(_.exists(isInterpreted)) &&
      !(node +: node.children).exists(part => WholeStageCodegenExec.isTooManyFields(conf, part.schema))
    case _ => false
  }

  /**
   * The conjuncts of a filter of `node`, in the order in which Spark tests them. Compiled code leaves the tests for
   * null to the end, but first tests each column that they need, just before another conjunct reads it.
   */
  def conjuncts(condition: Expression, node: SparkPlan): Seq[Expression] = {
    val isReordered = isCompiled(node)
    val (nullTests, others) = splitConjunctivePredicates(condition).partition {
      case IsNotNull(value) => isReordered && isNullIntolerant(value)
      case _                => false
    }
    val needed = AttributeSet(nullTests)
    val ordered = others.flatMap(term => term.references.intersect(needed).toSeq.map(IsNotNull) :+ term) ++ nullTests
    ordered.zipWithIndex.distinctBy { case (term, at) => if (term.deterministic) term.canonicalized else at }.map(_._1)
  }
}

/** Carries the columns that `expression` reads through an aggregate, so that it is evaluated only on a picked row. */
private[farro] final class Operands(expression: Expression) {
  private val columns = expression.references.toSeq

  /** A struct of them. It has one more field, since none may be empty. */
  val packed: Expression = CreateStruct.create(columns :+ Literal.TrueLiteral)

  def evaluatedOn(struct: Expression): Expression = expression.transformUp { case column: Attribute =>
    GetStructField(struct, columns.indexWhere(_.exprId == column.exprId))
  }
}
