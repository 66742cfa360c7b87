package org.apache.spark.sql.farro.substrait

import java.text.{DecimalFormat, DecimalFormatSymbols}
import java.util.Locale

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.{Internals, Shim}
import org.apache.spark.sql.farro.substrait.Entry.{partly, rewrite, spark, standard, static}
import org.apache.spark.sql.farro.substrait.PatchReleases.Running.readsNoDigits
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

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
    standard[Sqrt]("arithmetic", "sqrt").total,
    whole[Ceil]("ceil"),
    whole[Floor]("floor"),
    rounding[Round]("TIE_AWAY_FROM_ZERO")(_.ansiEnabled),
    rounding[BRound]("TIE_TO_EVEN")(_.ansiEnabled),
    rounding[RoundCeil]("CEILING")(_ => false),
    rounding[RoundFloor]("FLOOR")(_ => false),
    spark[Rint]("rint").total,
    spark[Signum]("sign").total,
    spark[ToDegrees]("degrees").total,
    spark[ToRadians]("radians").total,
    rewrite[Pi](_ => Literal(Math.PI)),
    rewrite[EulerNumber](_ => Literal(Math.E)),
    spark[Exp]("exp").total,
    spark[Expm1]("expm1").total,
    spark[Log]("ln").total,
    spark[Log2]("log2").total,
    spark[Log10]("log10").total,
    spark[Log1p]("log1p").total,
    spark[Logarithm]("log").total,
    spark[Pow]("pow").total,
    spark[Asinh]("asinh").option("formula")(_ => Shim.hyperbolicFormula).total,
    spark[Acosh]("acosh").option("formula")(_ => Shim.hyperbolicFormula).total,
    spark[Atanh]("atanh").total,
    strictUpTo[Asin](25, "asin"),
    strictUpTo[Acos](25, "acos"),
    strictUpTo[Atan](25, "atan"),
    strictUpTo[Atan2](25, "atan2"),
    strictUpTo[Hypot](25, "hypot"),
    strictUpTo[Sinh](25, "sinh"),
    strictUpTo[Cosh](25, "cosh"),
    strictUpTo[Cbrt](24, "cbrt"),
    strictUpTo[Tanh](23, "tanh"),
    spark[NaNvl]("nanvl").total,
    spark[Factorial]("factorial").total,
    spark[WidthBucket]("width_bucket").total,
    spark[Bin]("bin").total,
    spark[Conv]("conv").ansiIf(_.ansiEnabled).failsIf(_.ansiEnabled),
    spark[FormatNumber]("format_number")
      .arguments(e => e.x +: layout(e).get.map(Literal(_)))
      .total
      .only("with constant places, or a constant pattern of `#`, `0`, commas and a point; a float to 2 places at most")(
        layout(_).nonEmpty
      ),
    byPattern(spark[ToNumber]("to_number:vbin_str").ansiIf(_ => true), readsNoDigits),
    byPattern(
      spark[TryToNumber]("to_number:vbin_str").mode(_ => EvalMode.TRY).failsIf(_ => readsNoDigits),
      readsNoDigits
    ),
    byPattern(spark[ToCharacter]("to_char:dec_str").total, leavesNulls = false),
    spark[BitwiseCount]("bit_count").total,
    spark[BitwiseGet]("bit_get"),
    static(classOf[BitmapExpressionUtils], "bitmapBucketNumber", "bitmap_bucket_number").total,
    static(classOf[BitmapExpressionUtils], "bitmapBitPosition", "bitmap_bit_position").total,
    static(classOf[BitmapExpressionUtils], "bitmapCount", "bitmap_count").total,
    standard[BitwiseAnd]("arithmetic", "bitwise_and"),
    standard[BitwiseOr]("arithmetic", "bitwise_or"),
    standard[BitwiseXor]("arithmetic", "bitwise_xor"),
    standard[BitwiseNot]("arithmetic", "bitwise_not"),
    standard[ShiftLeft]("arithmetic", "shift_left"),
    standard[ShiftRight]("arithmetic", "shift_right"),
    standard[ShiftRightUnsigned]("arithmetic", "shift_right_unsigned"),
    partly[Cast](Casts.Limits)(Casts.lower),
    partly[ToPrettyString]("not of binaries")(Casts.pretty),
    spark[UnscaledValue]("reinterpret:any_any").plus(ofResultType),
    spark[MakeDecimal]("reinterpret:any_any").plus(ofResultType).ansiIf(!_.nullOnOverflow),
    rewrite[CheckOverflow](e => Cast(e.child, e.dataType, None, modeOf(!e.nullOnOverflow))),
    spark[CheckOverflowInSum]("check_sum").ansiIf(!_.nullOnOverflow),
    spark[DecimalDivideWithOverflowCheck]("divide_sum").ansiIf(!_.nullOnOverflow),
    spark[Murmur3Hash]("seeded_hash:i64_any").arguments(e => Literal(e.seed.toLong) +: e.children),
    spark[XxHash64]("seeded_xxhash64:i64_any").arguments(e => Literal(e.seed) +: e.children)
  )

  private def arithmetic[E <: BinaryArithmetic: ClassTag](name: String): Entry[E] =
    spark[E](name).mode(Internals.evalMode).only("numbers")(_.children.forall(isNumber))

  private def whole[E <: Expression: ClassTag](name: String): Entry[E] =
    spark[E](name).option("overflow")(e => if (Shim.checksWhole(e)) "ERROR" else "SATURATE")

  /** Far more places make Java's `BigDecimal` fail. */
  private def rounding[E <: RoundBase: ClassTag](rule: String)(isAnsi: E => Boolean): Entry[E] = {
    def places(e: E) = PartialFunction.condOpt(e.right) { case Literal(n: Int, _) if -1000 <= n && n <= 1000 => n }
    spark[E]("round")
      .option("rounding")(_ => rule)
      .option("digits")(_ => Casts.digits)
      .ansiIf(isAnsi)
      .failsIf(e => places(e).forall(_ < 0) && !isFloat(e))
      .only("to -1,000 to 1,000 places")(places(_).nonEmpty)
  }

  /** A function for which Spark calls `Math`. That calls `StrictMath`, until some Java gives it code of its own. */
  private def strictUpTo[E <: Expression: ClassTag](java: Int, name: String): Entry[E] =
    spark[E](name).total.only(s"up to Java $java")(_ => Runtime.version.feature <= java)

  private def byPattern[E <: BinaryExpression](entry: CallEntry[E], leavesNulls: Boolean): Entry[E] = {
    def pattern(e: E) = PartialFunction.condOpt(e.right) { case Literal(text: UTF8String, _) => text.toString }
    def isCovered(text: String) = text.matches("(?i)(S|MI)?\\$?[09][09,G.DSMIPR]*") && text.count(_.isDigit) <= 38
    entry
      .arguments(e => Seq(e.left, Text(pattern(e).get)))
      .undecided(_ => Option.when(leavesNulls)("NULL"))
      .only("with a constant pattern of up to 38 digits, one of them before the point")(pattern(_).exists(isCovered))
  }

  /** The least and the most places, the least digits before the point, and the size of a group. */
  private def layout(call: FormatNumber): Option[Seq[Int]] = {
    val symbols = new DecimalFormatSymbols(Locale.US)
    val counts = call.d match {
      case Literal(places: Int, _) => Some(Seq(places, places, 1, 3))
      case Literal(pattern, StringType) if pattern != null && pattern.toString.matches("[#0,]+(\\.[#0]+)?") =>
        Try(new DecimalFormat(pattern.toString, symbols)).toOption.map { format =>
          import format._
          Seq(getMinimumFractionDigits, getMaximumFractionDigits, getMinimumIntegerDigits, getGroupingSize)
        }
      case _ => None
    }
    val takesFloats = Runtime.version.feature <= 25 && symbols.getNaN == "NaN"
    counts.filter(all => all.forall((0 to 100).contains) && (!isFloat(call.x) || takesFloats && all(1) <= 2))
  }

  private def isFloat(e: Expression): Boolean = e.dataType == FloatType || e.dataType == DoubleType

  private def isNumber(e: Expression): Boolean = e.dataType.isInstanceOf[NumericType]

  private def ofResultType(e: Expression): Expression = Literal(null, e.dataType)

  private def modeOf(raises: Boolean): EvalMode.Value = if (raises) EvalMode.ANSI else EvalMode.LEGACY
}
