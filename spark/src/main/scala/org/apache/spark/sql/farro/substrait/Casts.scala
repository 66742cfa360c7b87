package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Spark's casts. */
private[farro] object Casts {
  val Limits: String = "among numbers, booleans and strings; strings and integers to binaries; those of dates and " +
    "times; arrays, maps and structs to strings, and element by element where no key can become null"

  /** The value of the option `digits` for this JVM. Java 19 changed those that it prints for a float. */
  val digits: String = if (Runtime.version.feature >= 19) "SHORTEST" else "JAVA_17"

  def lower(cast: Cast): Option[Expression] = {
    val Cast(value, to, zone, mode) = cast
    PartialFunction
      .condOpt((value.dataType, to)) {
        case (from, _) if DataType.equalsStructurally(from, to, ignoreNullability = true) => value
        case (NullType, _) if !Evaluation.canFail(value)                                  => Literal(null, to)
        case (StringType, BinaryType) | (BinaryType, StringType)                          => Retyped(value, to)
        case (_: IntegralType, BinaryType)         => Call(Function.spark("integer_bytes"), Seq(value), to)
        case (from, _) if isDirect(from, to, mode) => converted(value, to, mode).failingAs(cast)
        case (_: ArrayType | _: MapType | _: StructType, StringType) =>
          val notation = if (SQLConf.get.getConf(SQLConf.LEGACY_COMPLEX_TYPES_TO_STRING)) "LEGACY" else "CAST"
          text(value, zone, if (mode == EvalMode.TRY) EvalMode.ANSI else mode, notation)
      }
      .orElse(TimeCasts.lower(cast))
      .orElse(TimesOfDay.lower(cast))
      .orElse(byParts(cast))
  }

  /** A nested cast that is not direct, such as one of times, as a cast of each part. */
  private def byParts(cast: Cast): Option[Expression] = {
    val value = cast.child
    def part(of: Expression, to: DataType) = Cast(of, to, cast.timeZoneId, cast.evalMode)
    def onLast(to: DataType, types: DataType*) = {
      val variables = types.map(NamedLambdaVariable("part", _, nullable = true))
      LambdaFunction(part(variables.last, to), variables)
    }
    def isColumn(e: Expression) = !e.exists(step => !step.isInstanceOf[Attribute] && !step.isInstanceOf[GetStructField])
    PartialFunction.condOpt((value.dataType, cast.dataType)) {
      case (ArrayType(old, _), ArrayType(item, true)) => ArrayTransform(value, onLast(item, old))
      case (MapType(oldKey, old, _), MapType(key, its, true)) if key == oldKey =>
        TransformValues(value, onLast(its, key, old))
      // Each field reads the struct again.
      case (_: StructType, to @ StructType(fields)) if isColumn(value) && fields.forall(_.nullable) =>
        val parts = fields.indices.map(at => part(GetStructField(value, at), fields(at).dataType))
        If(IsNull(value), Literal(null, to), Retyped(CreateStruct.create(parts), to))
    }
  }

  /** What `show` prints. It has a setting of its own for binaries. */
  def pretty(shown: ToPrettyString): Option[Expression] =
    Option.unless(shown.child.dataType.existsRecursively(_ == BinaryType)) {
      Coalesce(Seq(text(shown.child, shown.timeZoneId, EvalMode.ANSI, "PRETTY"), Literal("NULL")))
    }

  private def text(value: Expression, zone: Option[String], mode: EvalMode.Value, notation: String): Expression = {
    def withTexts(of: DataType): DataType = of match {
      case ArrayType(item, _)   => ArrayType(withTexts(item))
      case MapType(key, its, _) => MapType(withTexts(key), withTexts(its))
      case StructType(fields)   => StructType(fields.map(field => StructField(field.name, withTexts(field.dataType))))
      case _                    => StringType
    }
    // A type that has no native form may print otherwise than it casts, as a variant does.
    refuseFor(Types.refusals(Seq(value.dataType)))
    val texts = Cast(value, withTexts(value.dataType), zone, mode)
    if (texts.dataType == StringType) texts
    else Call(Function.spark("nested_text"), Seq(texts), StringType, Seq("notation" -> notation))
  }

  /** Whether the native `cast` does it. */
  private def isDirect(from: DataType, to: DataType, mode: EvalMode.Value): Boolean = {
    def isPlain(of: DataType) = of.isInstanceOf[NumericType] || of == BooleanType || of == StringType
    def addsNulls(from: DataType, to: DataType) =
      if (mode == EvalMode.ANSI) Seq(FloatType, DoubleType).contains(from) && to.isInstanceOf[DecimalType]
      else Cast(BoundReference(0, from, nullable = false), to, None, mode).nullable
    // What Spark makes of a null in a place that is declared to have none depends on who reads it.
    def inner(from: DataType, to: DataType, isNullable: Boolean) =
      isDirect(from, to, mode) && (isNullable || from == to || !addsNulls(from, to))
    (from, to) match {
      case (ArrayType(old, _), ArrayType(item, isNullable))         => inner(old, item, isNullable)
      case (MapType(oldKey, old, _), MapType(key, its, isNullable)) =>
        inner(oldKey, key, isNullable = false) && inner(old, its, isNullable)
      case (StructType(old), StructType(fields)) =>
        old.corresponds(fields)((old, field) => inner(old.dataType, field.dataType, field.nullable))
      case (StringType, BinaryType) | (BinaryType, StringType) => true
      case _ => from == to || (isPlain(from) || from == NullType) && isPlain(to)
    }
  }

  private def converted(value: Expression, to: DataType, mode: EvalMode.Value): Call = {
    val options = Seq("digits" -> digits, "exponents" -> PatchReleases.Running.exponents)
    Call(Function.spark("cast:any_any"), Seq(value, Literal(null, to)), to, options).in(mode)
  }

  /** A cast between numbers, in a mode that raises no error. */
  def number(value: Expression, to: DataType, mode: EvalMode.Value): Expression =
    if (value.dataType == to && !value.isInstanceOf[Call]) value else converted(value, to, mode)

  def reinterpret(value: Expression, to: DataType): Expression =
    Call(Function.spark("reinterpret:any_any"), Seq(value, Literal(null, to)), to)
}

/** A value under another of Spark's types that has the same native one. */
private[farro] final case class Retyped(child: Expression, override val dataType: DataType) extends TaggingExpression {
  override protected def withNewChildInternal(changed: Expression): Retyped = copy(child = changed)
}
