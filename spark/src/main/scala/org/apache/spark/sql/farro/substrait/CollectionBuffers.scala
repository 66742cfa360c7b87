package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.execution.ExecSubqueryExpression
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.{call, hasFloats, imperative, Parts}
import org.apache.spark.sql.types._

/** The buffers that hold a group's values, or its distinct values with their counts. Both are made of `UnsafeRow`s. */
private object CollectionBuffers {
  def entries: Seq[Buffer.Entry] = Seq(
    imperative[CollectList]("ignoring nulls", ignoresNulls(_))((buffer, list) => ofList(buffer, list.child)(identity)),
    imperative[CollectSet](
      "ignoring nulls; not of binaries or calendar intervals, nor with a constant NaN",
      set => ignoresNulls(set) && isDistinctByValue(set)
    )(
      ofSet
    ),
    imperative[Percentile]()(ofPercentile(_, _, Shim.interpolation)),
    imperative[PercentileDisc]() { (buffer, disc) =>
      ofPercentile(buffer, disc, if (disc.legacyCalculation) "EARLIER" else "CUMULATIVE")
    },
    imperative[Mode](
      "not of arrays, maps or structs; of decimals and binaries, only if deterministic",
      hasKnownTies(_)
    )(
      ofMode
    )
  )

  def isFlat(e: Expression): Boolean = e.dataType.isInstanceOf[AtomicType]

  private def ignoresNulls(collected: Expression): Boolean = !collected.dataType.asInstanceOf[ArrayType].containsNull

  /** The value as a set or a mode takes it. */
  private def key(value: Expression): Expression =
    if (Shim.normalizesCollectedFloats && hasFloats(value.dataType)) call("normalize:any", Seq(value), value.dataType)
    else value

  /** Spark's set takes two NaNs as equal only if they are one object, as a constant is. It holds binaries as arrays. */
  private def isDistinctByValue(set: CollectSet): Boolean = {
    def mayBeNaN(part: Expression) = hasFloats(part.dataType) && PartialFunction.cond(part) {
      case constant: Literal         => constant.toString.contains("NaN")
      case _: ExecSubqueryExpression => true
    }
    val kind = set.child.dataType
    // In a flat table it shows where the two zeros meet, and which class of row or array holds a value.
    val hasKnownOrder = !Shim.hasFlatHashSets || isFlat(set.child) && !hasFloats(kind)
    hasKnownOrder && kind != BinaryType && kind != CalendarIntervalType &&
    (Shim.normalizesCollectedFloats || !(hasFloats(kind) && set.child.exists(mayBeNaN)))
  }

  private def hasKnownTies(mode: Mode): Boolean = mode.dataType match {
    case _: DecimalType | BinaryType => Shim.prefersLeast(mode).isDefined
    case _                           => isFlat(mode)
  }

  private def read(buffer: Buffer, item: Expression): Expression =
    call("from_unsafe_row", buffer.inputs, ArrayType(item.dataType))

  private def written(items: Expression): Seq[Expression] = Seq(call("to_unsafe_row:any", Seq(items), BinaryType))

  def ofList(buffer: Buffer, item: Expression)(result: Expression => Expression): Parts = {
    val (name, input) = if (buffer.merging) ("merge_lists", read(buffer, item)) else ("collect_list:any", item)
    val items = buffer.measure(name, Seq(input), ArrayType(item.dataType))
    Parts(written(items), result(items))
  }

  private def ofSet(buffer: Buffer, set: CollectSet): Parts = set.child.dataType match {
    case float @ (FloatType | DoubleType) if Shim.normalizesCollectedFloats =>
      val bits = NamedLambdaVariable("bits", if (float == FloatType) IntegerType else LongType, nullable = true)
      val parts = ofItems(buffer, Casts.reinterpret(key(set.child), bits.dataType))
      parts.copy(result = ArrayTransform(parts.result, LambdaFunction(Casts.reinterpret(bits, float), Seq(bits))))
    case _ => ofItems(buffer, key(set.child))
  }

  private def ofItems(buffer: Buffer, item: Expression): Parts = {
    val kind = ArrayType(item.dataType)
    val (name, input) = if (buffer.merging) ("merge_sets", read(buffer, item)) else ("collect_set:any", item)
    val items =
      if (Shim.hasFlatHashSets)
        buffer.measure(name, Seq(input), kind, "order" -> "FLAT_HASH_SET", "digits" -> Casts.digits)
      // The order in a buffer does not show in the set that merges it.
      else if (!buffer.yieldsResults) buffer.measure(name, Seq(input), kind, "order" -> "FIRST_SEEN")
      else if (!item.dataType.isInstanceOf[StructType] && !item.dataType.isInstanceOf[ArrayType])
        buffer.measure(name, Seq(input), kind, "digits" -> Casts.digits)
      else {
        // Spark hashes an array or a struct as it does a string of its unsafe form.
        def unsafe(items: Expression) = call("to_unsafe_items", Seq(items), ArrayType(BinaryType))
        val bytes =
          if (buffer.merging) unsafe(input) else GetArrayItem(unsafe(CreateArray(Seq(input))), Literal(0), false)
        call("from_unsafe_items", Seq(buffer.measure(name, Seq(bytes), ArrayType(BinaryType))), kind)
      }
    Parts(written(items), items)
  }

  /** @param arranged gives the order in which Spark writes the counts, and reads those that it has been sent */
  private def ofCounts(buffer: Buffer, value: Expression, frequency: Expression, arranged: Expression => Expression)(
      result: Expression => Expression
  ): Parts = {
    val kind = ArrayType(Types.positional(Seq(value.dataType, LongType)))
    val counts = frequency match {
      case _ if buffer.merging =>
        buffer.measure("merge_value_counts", Seq(arranged(call("from_unsafe_rows", buffer.inputs, kind))), kind)
      case Literal(1, _) => buffer.measure("count_values:any", Seq(value), kind)
      case _             =>
        val negative = new Replay(Seq(LongType), row => throw Shim.negativeFrequencyError(frequency, row.getLong(0)))
        val counted = call("count_values:any_i64", Seq(value, frequency), kind)
        buffer.measures.measure(counted.copy(replay = Some(negative)), buffer.filter)
    }
    Parts(Seq(call("to_unsafe_rows", Seq(arranged(counts)), BinaryType)), result(counts))
  }

  private def ofPercentile(buffer: Buffer, function: PercentileBase, interpolation: String): Parts =
    ofCounts(buffer, function.child, function.frequencyExpression, identity) { counts =>
      val options =
        Seq("interpolation" -> interpolation, "direction" -> (if (function.reverse) "DESCENDING" else "ASCENDING"))
      call("percentiles", Seq(counts, fractions(function.percentageExpression)), function.dataType, options: _*)
    }

  /** A constant double, or an array of them. */
  def fractions(percentage: Expression): Literal = percentage.eval() match {
    case array: ArrayData => Literal(ArrayData.toArrayData(array.toDoubleArray()), ArrayType(DoubleType))
    case fraction         => Literal(fraction, DoubleType)
  }

  /** Whether the order of Spark's hash map decides a tie. It always does between the two zeros. */
  def followsHashMap(mode: Mode): Boolean = Shim.prefersLeast(mode).isEmpty || hasFloats(mode.dataType)

  private def ofMode(buffer: Buffer, mode: Mode): Parts = {
    def arranged(counts: Expression) =
      if (followsHashMap(mode)) call("in_hash_map_order", Seq(counts), counts.dataType) else counts
    val ties = Shim.prefersLeast(mode).fold("FIRST")(if (_) "LEAST" else "GREATEST")
    ofCounts(buffer, key(mode.child), Literal(1), arranged) { counts =>
      call("most_frequent", Seq(arranged(counts)), mode.dataType, "ties" -> ties)
    }
  }
}
