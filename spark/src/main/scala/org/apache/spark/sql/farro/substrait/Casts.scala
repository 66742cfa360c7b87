package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/** Spark's casts. */
private[farro] object Casts {
  val Limits: String = "among numbers and booleans; integers, decimals, booleans and dates to strings; strings to " +
    "integers, dates and binaries, and back; among dates and timestamps in a zone with a fixed offset"

  /** The value of the option `digits` for this JVM. Java 19 changed those that it prints for a float. */
  val digits: String = if (Runtime.version.feature >= 19) "SHORTEST" else "JAVA_17"

  def lower(cast: Cast): Option[Expression] = {
    val Cast(value, to, _, mode) = cast
    def native: Call = converted(value, to, mode).failingAs(cast)
    PartialFunction
      .condOpt((value.dataType, to)) {
        case (from, _) if DataType.equalsStructurally(from, to, ignoreNullability = true)   => value
        case (NullType, _) if !Evaluation.canFail(value)                                    => Literal(null, to)
        case (StringType, BinaryType) | (BinaryType, StringType)                            => Retyped(value, to)
        case (_: NumericType, _: NumericType)                                               => native
        case (_: IntegralType | _: DecimalType, StringType) | (StringType, _: IntegralType) => native
        case (BooleanType, StringType | _: NumericType) | (_: NumericType, BooleanType)     => native
      }
      .orElse(TimeCasts.lower(cast))
  }

  private def converted(value: Expression, to: DataType, mode: EvalMode.Value): Call = {
    if (Seq(FloatType, DoubleType).contains(value.dataType) && to.isInstanceOf[DecimalType]) checkPrintedDigits()
    Call(Function.spark("cast:any_any"), Seq(value, Literal(null, to)), to).in(mode)
  }

  /** A float becomes a decimal by the digits that Java prints, and those changed in version 19. */
  def checkPrintedDigits(): Unit = refuse(Runtime.version.feature >= 19, "a float as a decimal, on Java 19 or later")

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
