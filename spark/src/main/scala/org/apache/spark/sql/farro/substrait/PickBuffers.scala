package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.farro.substrait.Buffer.{declarative, hasFloats, hasMaps, hasNestedFloats, imperative, Parts}
import org.apache.spark.sql.farro.substrait.Function.{spark, standard}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{ArrayType, BinaryType}

/** The buffers of the aggregates that pick some of their values. */
private final class PickBuffers(buffer: Buffer) {
  import buffer.{fields, filter, function, inputs, merging}
  import buffer.measures.measure

  def ofExtreme: Seq[Expression] =
    Seq(measure(Call(standard("arithmetic", function.prettyName), inputs, function.dataType), filter))

  def ofFirst(first: First): Seq[Expression] =
    if (!merging && isLazy(first.child, first.ignoreNulls)) firstLazily(first.child, first.ignoreNulls)
    else picked("first:any", first.ignoreNulls)

  /** Where `first` ignores nulls it names its argument twice, and a common subexpression is evaluated in every row. */
  private def isLazy(value: Expression, ignoreNulls: Boolean): Boolean = {
    val conf = SQLConf.get
    val isCommon =
      ignoreNulls && conf.subexpressionEliminationEnabled && !conf.subexpressionEliminationSkipForShotcutExpr
    Evaluation.canFail(value) && (!isCommon || filter.isDefined)
  }

  /** Spark evaluates `value` only until it has one. So this picks the row's operands, and evaluates it on those. */
  private def firstLazily(value: Expression, ignoreNulls: Boolean): Seq[Expression] = {
    val operands = new Operands(value)
    val row = operands.packed
    refuse(hasMaps(row.dataType), "the first of a value that can fail and reads a map")
    val candidate = if (ignoreNulls) CaseWhen(Seq(Or(Evaluation.fails(value), IsNotNull(value)) -> row)) else row
    val found = measure(Call(spark("first:any"), Seq(candidate), row.dataType), filter)
    Seq(CaseWhen(Seq(IsNotNull(found) -> operands.evaluatedOn(found))), IsNotNull(found))
  }

  /** The native functions skip nulls, so a null that counts goes into a struct. */
  def picked(name: String, ignoreNulls: Boolean): Seq[Expression] = {
    val value = if (ignoreNulls) inputs.head else CreateNamedStruct(Seq(Literal("value"), inputs.head))
    val found = measure(Call(spark(name), Seq(value), value.dataType), if (merging) Some(inputs(1)) else filter)
    Seq(if (ignoreNulls) found else GetStructField(found, 0), IsNotNull(found))
  }

  /** No result reads the key. */
  def ofPickBy(end: String): Seq[Expression] =
    if (!buffer.yieldsResults) fields(s"${end}_by:any_any", inputs, inputs.map(_.dataType))
    else Seq(buffer.measure(s"value_at_$end:any_any", inputs, function.dataType), Literal(null, inputs(1).dataType))

  def ofPivot(pivot: PivotFirst): Parts = {
    val labels = Literal(new GenericArrayData(pivot.pivotColumnValues), ArrayType(pivot.pivotColumn.dataType))
    val cells =
      if (merging) inputs.map(cell => buffer.measure("last:any", Seq(cell), cell.dataType))
      else fields("pivot:any_any_list", inputs :+ labels, pivot.aggBufferAttributes.map(_.dataType))
    Parts(cells, CreateArray(cells))
  }
}

private object PickBuffers {
  private val Unnested = "not of arrays or structs with floats in them"
  private val PickedBy = "not of maps, nor of a value that can fail"

  def entries: Seq[Buffer.Entry] = Seq(
    declarative[Min](Unnested, min => !hasNestedFloats(min.dataType))((buffer, _) => new PickBuffers(buffer).ofExtreme),
    declarative[Max](Unnested, max => !hasNestedFloats(max.dataType))((buffer, _) => new PickBuffers(buffer).ofExtreme),
    declarative[First]("not of maps", first => !hasMaps(first.dataType))(new PickBuffers(_).ofFirst(_)),
    declarative[Last]("not of maps", last => !hasMaps(last.dataType)) { (buffer, last) =>
      new PickBuffers(buffer).picked("last:any", last.ignoreNulls)
    },
    declarative[MaxBy](PickedBy, isPicked(_))((buffer, _) => new PickBuffers(buffer).ofPickBy("max")),
    declarative[MinBy](PickedBy, isPicked(_))((buffer, _) => new PickBuffers(buffer).ofPickBy("min")),
    imperative[PivotFirst]("with distinct labels that are not floats or binaries", hasPlainLabels(_))(
      new PickBuffers(_).ofPivot(_)
    )
  )

  /** Spark evaluates the value only in a row that is the best so far. */
  private def isPicked(pick: MaxMinBy): Boolean = !hasMaps(pick.dataType) && !Evaluation.canFail(pick.valueExpr)

  /** Spark finds no NaN, no binary and no null struct among its labels, and evaluates the value only where it has found one. */
  private def hasPlainLabels(pivot: PivotFirst): Boolean =
    !hasFloats(pivot.pivotColumn.dataType) && pivot.pivotColumn.dataType != BinaryType &&
      (CollectionBuffers.isFlat(pivot.pivotColumn) || !pivot.pivotColumnValues.contains(null)) &&
      pivot.indexSize == pivot.pivotColumnValues.size && !Evaluation.canFail(pivot.valueColumn)
}
