package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.substrait.Entry.{partly, rewrite, spark, standard}
import org.apache.spark.sql.types._

/** Arithmetic, mathematics, casts and hashes. */
private[farro] object MathFunctions {
  val entries: Seq[Entry[_]] = Seq(
    arithmetic[Add]("add"),
    arithmetic[Subtract]("subtract"),
    arithmetic[Multiply]("multiply"),
    arithmetic[Divide]("divide"),
    arithmetic[IntegralDivide]("integral_divide"),
    arithmetic[Remainder]("remainder"),
    arithmetic[Pmod]("pmod"),
    spark[UnaryMinus]("negate").ansiIf(_.failOnError).only("numbers")(isNumber),
    spark[Abs]("abs").ansiIf(_.failOnError).only("numbers")(isNumber),
    rewrite[UnaryPositive](_.child),
    standard[Sqrt]("arithmetic", "sqrt"),
    spark[Ceil]("ceil"),
    spark[Floor]("floor"),
    spark[Round]("round").only("to 0 to 20 places; not of a float")(isRoundedNatively),
    standard[BitwiseAnd]("arithmetic", "bitwise_and"),
    standard[BitwiseOr]("arithmetic", "bitwise_or"),
    standard[BitwiseXor]("arithmetic", "bitwise_xor"),
    standard[BitwiseNot]("arithmetic", "bitwise_not"),
    standard[ShiftLeft]("arithmetic", "shift_left"),
    standard[ShiftRight]("arithmetic", "shift_right"),
    standard[ShiftRightUnsigned]("arithmetic", "shift_right_unsigned"),
    partly[Cast](Casts.Limits)(Casts.lower),
    spark[UnscaledValue]("reinterpret:any_any").plus(ofResultType),
    spark[MakeDecimal]("reinterpret:any_any").plus(ofResultType).ansiIf(!_.nullOnOverflow),
    rewrite[CheckOverflow](e => Cast(e.child, e.dataType, None, modeOf(!e.nullOnOverflow))),
    spark[CheckOverflowInSum]("check_sum").ansiIf(!_.nullOnOverflow),
    spark[DecimalDivideWithOverflowCheck]("divide_sum").ansiIf(!_.nullOnOverflow),
    spark[Murmur3Hash]("hash:any").only("with the default seed")(_.seed == 42),
    spark[XxHash64]("xxhash64:any").only("with the default seed")(_.seed == 42)
  )

  private def arithmetic[E <: BinaryArithmetic: ClassTag](name: String): Entry[E] =
    spark[E](name).mode(_.evalMode).only("numbers")(_.children.forall(isNumber))

  private def isRoundedNatively(round: Round): Boolean = {
    if (round.dataType == DoubleType) Casts.checkPrintedDigits()
    round.dataType != FloatType && PartialFunction.cond(round.scale) { case Literal(n: Int, _) => 0 <= n && n <= 20 }
  }

  private def isNumber(e: Expression): Boolean = e.dataType.isInstanceOf[NumericType]

  private def ofResultType(e: Expression): Expression = Literal(null, e.dataType)

  private def modeOf(raises: Boolean): EvalMode.Value = if (raises) EvalMode.ANSI else EvalMode.LEGACY
}
