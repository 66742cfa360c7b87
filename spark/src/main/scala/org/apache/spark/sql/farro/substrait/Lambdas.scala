package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.substrait.CollectionFunctions._
import org.apache.spark.sql.farro.substrait.Entry.partly
import org.apache.spark.sql.types._

/** The higher-order functions. */
private[farro] object Lambdas {
  private val Limits = "with a deterministic lambda"

  def entries: Seq[Entry[_]] = Seq(
    higherOrder[ArrayTransform]("transform:list_func"),
    higherOrder[ArrayFilter]("filter:list_func"),
    higherOrder[ArrayExists]("exists:list_func", s"$Limits, and three-valued logic", _.followThreeValuedLogic),
    higherOrder[ArrayForAll]("forall:list_func"),
    higherOrder[ArrayAggregate]("aggregate:list_any_func_func"),
    higherOrder[ZipWith]("zip_with:list_list_func"),
    partly[ArraySort]("with a comparator that orders by one key, nulls included")(sort).failsIf(sort(_).isEmpty),
    higherOrder[MapFilter]("map_filter:map_func"),
    higherOrder[TransformValues]("transform_values:map_func"),
    partly[TransformKeys](s"$Limits, and $KeyLimits")(transformKeys),
    higherOrder[MapZipWith]("map_zip_with:map_map_func", s"$Limits, and $KeyLimits", hasExactKeys)
  )

  /** A lambda's body with its own variables as attributes, which to all other code are like any column. */
  def body(lambda: LambdaFunction): Expression = {
    val own = lambda.arguments.map(_.exprId).toSet
    lambda.function.transformUp { case variable: NamedLambdaVariable if own(variable.exprId) => variable.toAttribute }
  }

  /** Whether a part of a lambda's [[body]] is an array or a map that is the same for all of a row's items. */
  def capturesCollection(lambda: LambdaFunction, part: Expression): Boolean =
    part.dataType.existsRecursively(inner => inner.isInstanceOf[ArrayType] || inner.isInstanceOf[MapType]) &&
      !lambda.arguments.map(_.toAttribute).exists(part.references.contains)

  private def higherOrder[E <: HigherOrderFunction: ClassTag](
      name: String,
      limits: String = Limits,
      covers: E => Boolean = (_: E) => true
  ): Entry[E] =
    partly[E](limits)(e =>
      Option.when(covers(e) && isExact(e))(Call(Function.spark(name), e.children, e.dataType))
    ).total

  /** Spark interprets all of a higher-order function. A batch's items meet a body in another order than its rows do. */
  private def isExact(e: HigherOrderFunction): Boolean = e.functions.forall(_.deterministic) && !differsIfInterpreted(e)

  /** A failure of the call reports the new entries. */
  private def transformKeys(e: TransformKeys): Option[Expression] = Option.when(isExact(e) && hasExactKeys(e)) {
    val entry = new StructType().add("key", e.function.dataType).add("value", e.valueType)
    Call(Function.spark("transform_keys:map_func"), e.children, e.dataType, Seq(duplicateKeys))
      .failingAs(MapFromEntries(BoundReference(0, ArrayType(entry), nullable = true)))
  }

  private def sort(e: ArraySort): Option[Expression] = for {
    comparator @ LambdaFunction(_, Seq(left, right), _) <- Option.when(isExact(e))(e.function)
    (key, isDescending, nullsFirst) <- Comparators.order(body(comparator), left.toAttribute, right.toAttribute)
    arguments = Seq(e.argument, Literal(isDescending), Literal(nullsFirst), LambdaFunction(key, Seq(left)))
  } yield Call(Function.spark("array_sort:list_bool_bool_func"), arguments, e.dataType)
}

/**
 * Finds the order that a comparator stands for. If it only compares one key of both items and tests that for null, then
 * a few samples show all that it does. What Java's sort makes of one that is no consistent order is left to Spark.
 */
private object Comparators {

  /** The key of `left`, whether it descends, and whether nulls come first. */
  def order(body: Expression, left: Attribute, right: Attribute): Option[(Expression, Boolean, Boolean)] = {
    val compared = body.collect { case comparison: BinaryComparison => comparison.children }.flatten
    compared.find(key => key.references.contains(left) && !Evaluation.canFail(key)).flatMap { key =>
      val other = key.transformUp { case column: Attribute if column.semanticEquals(left) => right }
      def isKey(e: Expression) = e.semanticEquals(key) || e.semanticEquals(other)
      def sign(ours: Any, theirs: Any): Option[Any] = {
        val sampled = body.transformDown {
          case test @ (_: BinaryComparison | _: IsNull | _: IsNotNull) if test.children.forall(isKey) =>
            test.mapChildren(side => Literal(if (side.semanticEquals(key)) ours else theirs, IntegerType))
        }
        val isClosed = sampled.collectLeaves().forall(_.isInstanceOf[Literal])
        Try(Option.when(isClosed)(sampled.eval())).toOption.flatten.collect { case result: Int =>
          Integer.signum(result)
        }
      }
      def precedes(a: Any, b: Any) = sign(a, b).contains(-1) && sign(b, a).contains(1)
      def ties(a: Any) = sign(a, a).contains(0)
      val (isDescending, nullsFirst) = (precedes(1, 0), precedes(null, 0))
      val ordersValues = ties(0) && (isDescending || precedes(0, 1))
      val ordersNulls = !key.nullable || ties(null) && (nullsFirst || precedes(0, null))
      Option.when(ordersValues && ordersNulls && !key.references.contains(right))((key, isDescending, nullsFirst))
    }
  }
}
