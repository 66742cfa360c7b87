package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.QueryStageExec
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.{BaseJoinExec, ShuffledJoin}
import org.apache.spark.sql.execution.window.WindowExec
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.scan.ParquetLeaf
import org.apache.spark.sql.farro.substrait.{AggregateStep, Functions, JvmCall}
import org.apache.spark.sql.types._

/**
 * Weighs what a run of native operators saves against its conversions between rows and columns, those of
 * its calls of the JVM included.
 *
 * The figures are rough nanoseconds for a row. Nothing is known of how many rows a filter or a join passes on, so every
 * operator counts as many, and only an aggregate is taken to yield few.
 */
private[farro] object Costs {

  /** Below this many rows of a range, planning takes longer than either engine. */
  private val FewRows = 100000

  /** The same for the bytes of files. */
  private val FewBytes = 8 << 20

  private val Calls = TreeNodeTag[Int]("farro cost of calling the JVM")

  /** Notes what it costs to send the calls their operands. Spark's own object aggregates are no faster than such a call. */
  def tag[P <: SparkPlan](node: P, calls: Seq[JvmCall]): P = {
    val scalars = calls.filterNot(_.bound.isInstanceOf[AggregateStep]).distinctBy(_.id)
    if (scalars.nonEmpty)
      node.setTagValue(Calls, scalars.map(call => conversion(call.operands) + conversion(Seq(call.bound))).sum)
    node
  }

  /** Whether the operators of one task, from `root` down, are faster on Spark. A native parent would read them. */
  def favourSpark(root: SparkPlan, hasNativeParent: Boolean): Boolean = isOperator(root) && takesRows(root) && {
    val output = if (aggregates(root)) 0 else conversion(root)
    gain(root) + (if (hasNativeParent) output else -output) < 0
  }

  /** Whether many rows come from Spark or visit it, or would cost it next to nothing to make. */
  private def takesRows(node: SparkPlan): Boolean = original(node) match {
    case _: FarroRowToColumnarExec | _: RangeExec                     => !isSmall(node)
    case _ if node.getTagValue(Calls).isDefined && !hasFewBytes(node) => true
    case _ => isOperator(node) && node.children.exists(takesRows)
  }

  private def isOperator(node: SparkPlan): Boolean = node match {
    case _: FarroOperatorExec | _: FarroUnionExec | _: FarroCoalesceExec => true
    case _                                                               => false
  }

  private def original(node: SparkPlan): SparkPlan = node match {
    case operator: FarroOperatorExec => operator.template
    case other                       => other
  }

  private def isSmall(node: SparkPlan): Boolean = original(node) match {
    case leaf if Fallbacks.isConstant(leaf) => true
    case range: RangeExec                   => range.numElements < FewRows
    case _                                  => node.children.nonEmpty && node.children.forall(isSmall)
  }

  def hasFewBytes(node: SparkPlan): Boolean = original(node) match {
    case ParquetLeaf(scan)     => scan.sizeInBytes < FewBytes
    case stage: QueryStageExec => stage.computeStats().exists(_.sizeInBytes < FewBytes)
    case _                     => isSmall(node) || (node.children.nonEmpty && node.children.forall(hasFewBytes))
  }

  private def aggregates(node: SparkPlan): Boolean = isOperator(node) &&
    (original(node).isInstanceOf[BaseAggregateExec] || (node.children.nonEmpty && node.children.forall(aggregates)))

  private def gain(node: SparkPlan): Int = node match {
    case _: FarroRowToColumnarExec => if (isSmall(node)) 0 else -conversion(node)
    // Spark would have to convert what a native exchange or cache gives it.
    case _ if !isOperator(node) => conversion(node)
    case _                      =>
      val own = original(node) match {
        case scan @ ParquetLeaf(_)                                                  => conversion(scan)
        case _: SortExec | _: WindowExec | _: ShuffledJoin                          => 200
        case aggregate: BaseAggregateExec if aggregate.groupingExpressions.nonEmpty => 40
        case _: BaseJoinExec | _: TakeOrderedAndProjectExec                         => 20
        case _                                                                      => 0
      }
      val calls = original(node) match {
        case ParquetLeaf(_) => 0
        case other          => other.expressions.flatMap(_.collect { case call => gain(call) }).sum
      }
      own + calls - node.getTagValue(Calls).getOrElse(0) + node.children.map(gain).sum
  }

  private def gain(call: Expression): Int = call match {
    case _: LeafExpression | _: Alias | _: Predicate if !call.isInstanceOf[StringRegexExpression]   => 0
    case _: ConditionalExpression | _: ExtractValue | _: NormalizeNaNAndZero | _: CreateNamedStruct => 0
    case _ if Functions.about(call).isEmpty                                                         => 0
    // Spark's compiled code is as fast on plain numbers, and makes objects for all else.
    case _ if (call +: call.children).forall(value => isPrimitive(value.dataType)) => 0
    case _: Substring | _: Length | _: BinaryArithmetic | _: GetDateField          => 10
    case _                                                                         => 60
  }

  private def isPrimitive(kind: DataType): Boolean =
    kind == BooleanType || (kind.isInstanceOf[NumericType] && !kind.isInstanceOf[DecimalType])

  private def conversion(node: SparkPlan): Int = conversion(node.output)

  private def conversion(values: Seq[Expression]): Int = 10 + values
    .map(_.dataType)
    .map {
      case _: StringType | BinaryType                => 30
      case kind: AtomicType if !Shim.isVariant(kind) => 4
      case _                                         => 60
    }
    .sum
}
