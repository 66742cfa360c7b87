package org.apache.spark.sql.farro.substrait

import scala.reflect.{classTag, ClassTag}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.farro.substrait.Function.{spark, standard}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Native functions of a group's rows, or of a window's frame. */
private[farro] trait Measures {

  /** The column of its result. */
  def measure(call: Call, filter: Option[Expression]): Attribute

  def count(args: Seq[Expression], filter: Option[Expression]): Attribute = {
    val counted = args.filter(!_.isInstanceOf[Literal]) ++ args.collect { case nothing @ Literal(null, _) => nothing }
    val function = standard("aggregate_generic", if (counted.isEmpty) "count:" else "count:any")
    measure(Call(function, counted, LongType), filter)
  }
}

/**
 * The buffer that Spark keeps for one aggregate function, as expressions on measures.
 *
 * @param yieldsResults says whether the buffer is final
 * @param checksEachRow says whether a decimal sum turns null for good once it overflows, or only its end is checked
 */
private[farro] final class Buffer(
    aggregate: AggregateExpression,
    val measures: Measures,
    val yieldsResults: Boolean,
    val checksEachRow: Boolean
) {
  val function: AggregateFunction = aggregate.aggregateFunction
  val merging: Boolean = Buffer.merges(aggregate)
  val filter: Option[Expression] = aggregate.filter.filter(_ => !merging)

  /** The function's arguments, or the parts of the buffers that it merges. */
  val inputs: Seq[Expression] = if (merging) function.inputAggBufferAttributes else function.children

  /** A function of farro's extension over the rows that pass the filter. */
  def measure(name: String, args: Seq[Expression], result: DataType, options: (String, String)*): Attribute =
    measures.measure(Call(spark(name), args, result, options), filter)

  /** The same for one that yields a struct, of which this gives the fields. */
  def fields(name: String, args: Seq[Expression], types: Seq[DataType], options: (String, String)*): Seq[Expression] = {
    val struct = measure(name, args, Types.positional(types), options: _*)
    types.indices.map(at => Retyped(GetStructField(struct, at), types(at)))
  }

  Settings.exclusion(function, SQLConf.get).foreach(unsupported)
  refuse(
    !Buffer.merges(aggregate) && function.isInstanceOf[ImperativeAggregate] && function.children.exists(
      CollectionFunctions.differsIfInterpreted
    ),
    s"aggregate ${function.prettyName}, whose argument Spark would interpret"
  )

  val parts: Buffer.Parts = {
    def described = s"aggregate ${function.prettyName}(${function.children.map(_.dataType.sql).mkString(", ")})"
    refuse(function.children.exists(value => Types.isOpaque(value.dataType)), described)
    val entry = Buffer.entries.find(_.kind == function.getClass).getOrElse(unsupported(described))
    PatchReleases.Running.check(function, described)
    entry.parts(this).getOrElse(unsupported(s"$described; covered are: ${entry.limits}"))
  }
}

private[farro] object Buffer {
  def merges(function: AggregateExpression): Boolean = function.mode == PartialMerge || function.mode == Final

  /** A buffer's values, and the function's result. Both are expressions on the same measures. */
  final case class Parts(values: Seq[Expression], result: Expression)

  /** A class of Spark's aggregate functions. `limits` says in the manual's words which uses it covers, unless all. */
  final class Entry(val kind: Class[_], val limits: String, val parts: Buffer => Option[Parts])

  /** One that Spark computes by code of its own. */
  def imperative[F <: AggregateFunction: ClassTag](limits: String = "", covers: F => Boolean = (_: F) => true)(
      parts: (Buffer, F) => Parts
  ): Entry = new Entry(
    classTag[F].runtimeClass,
    limits,
    buffer => Some(buffer.function.asInstanceOf[F]).filter(covers).map(parts(buffer, _))
  )

  /** One whose result follows from its buffer by Spark's own formula. */
  def declarative[F <: DeclarativeAggregate: ClassTag](limits: String = "", covers: F => Boolean = (_: F) => true)(
      values: (Buffer, F) => Seq[Expression]
  ): Entry = imperative[F](limits, covers) { (buffer, function) =>
    val written = values(buffer, function)
    val parts = AttributeMap(function.aggBufferAttributes.zip(written))
    Parts(written, function.evaluateExpression.transformUp { case part: Attribute => parts(part) })
  }

  /** The table of the aggregate functions that run natively. */
  lazy val entries: Seq[Entry] = Seq(
    SumBuffers.entries,
    PickBuffers.entries,
    MomentBuffers.entries,
    CollectionBuffers.entries,
    SketchBuffers.entries,
    VersionedFunctions.aggregates
  ).flatten

  /** Whether its result may depend on the order of its rows, or on how they are divided among buffers. */
  def showsOrder(function: AggregateFunction): Boolean = function match {
    case _: First | _: Last | _: MaxMinBy | _: Collect[_] | _: Mode | _: ApproximatePercentile => true
    case _ => !entries.exists(_.kind == function.getClass)
  }

  def hasMaps(dataType: DataType): Boolean = dataType.existsRecursively(_.isInstanceOf[MapType])

  def hasFloats(dataType: DataType): Boolean = dataType.existsRecursively(Set(FloatType, DoubleType))

  def hasNestedFloats(dataType: DataType): Boolean = !dataType.isInstanceOf[AtomicType] && hasFloats(dataType)

  /** A scalar function of farro's extension. */
  def call(name: String, args: Seq[Expression], result: DataType, options: (String, String)*): Call =
    Call(spark(name), args, result, options)
}
