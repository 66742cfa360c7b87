package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.util.{CharVarcharCodegenUtils, StringUtils}
import org.apache.spark.sql.farro.substrait.Entry.{partly, rewrite, spark, standard}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** The table of Spark's expressions that run natively. [[Entry]] has the words for its lines. */
private[farro] object Functions {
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
    spark[EqualTo]("equal:any_any"),
    spark[EqualNullSafe]("null_safe_equal:any_any"),
    spark[LessThan]("lt:any_any"),
    spark[LessThanOrEqual]("lte:any_any"),
    spark[GreaterThan]("gt:any_any"),
    spark[GreaterThanOrEqual]("gte:any_any"),
    rewrite[InSet](e => In(e.child, e.hset.toSeq.map(Literal(_, e.child.dataType))))
      .only("integers, decimals, strings, dates and timestamps")(isFoundByValue),
    standard[And]("boolean", "and:bool").arguments(chain),
    standard[Or]("boolean", "or:bool").arguments(chain),
    standard[Not]("boolean", "not"),
    standard[IsNull]("comparison", "is_null:any"),
    standard[IsNotNull]("comparison", "is_not_null:any"),
    spark[IsNaN]("is_nan"),
    rewrite[If](e => CaseWhen(Seq(e.predicate -> e.trueValue), e.falseValue)),
    standard[Coalesce]("comparison", "coalesce:any"),
    standard[Least]("comparison", "least_skip_null:any"),
    standard[Greatest]("comparison", "greatest_skip_null:any"),
    spark[Murmur3Hash]("hash:any").only("with the default seed")(_.seed == 42),
    spark[XxHash64]("xxhash64:any").only("with the default seed")(_.seed == 42),
    spark[Length]("length").only("strings")(takesString),
    spark[Substring]("substring").only("strings")(takesString),
    spark[Concat]("concat:vbin").only("strings and binaries")(e => e.children.nonEmpty && !isArray(e)),
    spark[Upper]("upper").only("with ICU's case mappings")(_ => usesIcu),
    spark[Lower]("lower").only("with ICU's case mappings")(_ => usesIcu),
    spark[StringTrim]("trim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimLeft]("ltrim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimRight]("rtrim").only("of spaces")(_.trimStr.isEmpty),
    spark[Hex]("hex").only("strings and binaries")(e => !isNumber(e.child)),
    spark[StartsWith]("starts_with").only("strings")(takesString),
    spark[EndsWith]("ends_with").only("strings")(takesString),
    spark[Contains]("contains").only("strings")(takesString),
    spark[Like]("like:vbin_str_str")
      .arguments(e => Seq(e.left, Text(e.right.eval().toString), Text(e.escapeChar.toString)))
      .only("with a constant pattern")(hasValidPattern),
    spark[StaticInvoke]("pad").only("the padding of a `CHAR` column that is read")(isPadding),
    spark[Empty2Null]("empty_to_null"),
    spark[Year]("year"),
    spark[Quarter]("quarter"),
    spark[Month]("month"),
    spark[DayOfMonth]("day"),
    spark[DayOfYear]("day_of_year"),
    spark[DayOfWeek]("day_of_week"),
    spark[WeekOfYear]("week_of_year"),
    ofTime[Hour]("hour"),
    ofTime[Minute]("minute"),
    ofTime[Second]("second"),
    spark[DateAdd]("date_add"),
    spark[DateSub]("date_sub"),
    spark[DateDiff]("date_diff"),
    spark[AddMonths]("add_months"),
    spark[DateAddYMInterval]("add_months")
  )

  private val byClass = entries.map(entry => entry.kind -> entry).toMap[Class[_], Entry[_]]

  def lower(e: Expression): Expression = {
    def described = s"expression ${e.prettyName}(${e.children.map(_.dataType.sql).mkString(", ")})"
    val entry = byClass.getOrElse(e.getClass, unsupported(described))
    entry(e).getOrElse(unsupported(s"$described as ${e.dataType.sql}; covered are: ${entry.limits}"))
  }

  private def arithmetic[E <: BinaryArithmetic: ClassTag](name: String): Entry[E] =
    spark[E](name).mode(_.evalMode).only("numbers")(_.children.forall(isNumber))

  private def isRoundedNatively(round: Round): Boolean = {
    if (round.dataType == DoubleType) Casts.checkPrintedDigits()
    round.dataType != FloatType && PartialFunction.cond(round.scale) { case Literal(n: Int, _) => 0 <= n && n <= 20 }
  }

  /** [[Casts.offset]] refuses the other zones, by name. */
  private def ofTime[E <: GetTimeField: ClassTag](name: String): Entry[E] =
    spark[E](name)
      .plus(e => Casts.offset(e.timeZoneId, e.child.dataType))
      .only("in a zone with a fixed offset")(_ => true)

  private def isNumber(e: Expression): Boolean = e.dataType.isInstanceOf[NumericType]

  private def isArray(e: Expression): Boolean = e.dataType.isInstanceOf[ArrayType]

  private def takesString(e: Expression): Boolean = e.children.head.dataType == StringType

  /** Spark's set looks a float up by its bits, and a binary by its address. */
  private def isFoundByValue(in: InSet): Boolean = in.child.dataType match {
    case _: IntegralType | _: DecimalType | StringType | _: DatetimeType => in.hset.nonEmpty
    case _                                                               => false
  }

  private def hasValidPattern(like: Like): Boolean = like.right match {
    case Literal(pattern, StringType) if pattern != null =>
      scala.util.Try(StringUtils.escapeLikeRegex(pattern.toString, like.escapeChar)).isSuccess
    case _ => false
  }

  private def isPadding(call: StaticInvoke): Boolean =
    call.staticObject == classOf[CharVarcharCodegenUtils] && call.functionName == "readSidePadding"

  /** Spark lets ICU go by the JVM's language, and these have mappings of their own. */
  private def usesIcu: Boolean = SQLConf.get.getConf(SQLConf.ICU_CASE_MAPPINGS_ENABLED) &&
    !Set("az", "el", "hy", "lt", "tr")(java.util.Locale.getDefault.getLanguage)

  private def ofResultType(e: Expression): Expression = Literal(null, e.dataType)

  private def modeOf(raises: Boolean): EvalMode.Value = if (raises) EvalMode.ANSI else EvalMode.LEGACY

  /** The terms of a chain of one connective, which may be too long for recursion. */
  private def chain(e: Expression): Seq[Expression] = {
    val (terms, pending) = (Seq.newBuilder[Expression], collection.mutable.Stack(e))
    while (pending.nonEmpty) {
      val next = pending.pop()
      if (next.getClass == e.getClass) pending.pushAll(next.children.reverse) else terms += next
    }
    terms.result()
  }
}
