package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.{CharVarcharCodegenUtils, StringUtils}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Entry.{partly, spark, static}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.array.ByteArrayMethods
import org.apache.spark.unsafe.types.{ByteArray, UTF8String}

/** Functions of strings and binaries. */
private[farro] object StringFunctions {
  val entries: Seq[Entry[_]] = Seq(
    spark[Length]("length").only("strings")(takesString),
    spark[Length]("octet_length").only("binaries")(takesBinary),
    spark[OctetLength]("octet_length").total,
    spark[BitLength]("bit_length").total,
    spark[Substring]("substring").only("strings")(takesString),
    spark[Substring]("substring_bytes").only("binaries")(takesBinary),
    spark[SubstringIndex]("substring_index")
      .option("overflow")(_ => Shim.countOverflow)
      .failsIf(e => integer(e.countExpr).forall(_ == Int.MinValue)),
    partly[ElementAt]("as `split_part`, with a constant delimiter")(splitPart).failsIf(mayLackPart),
    spark[StringSplitSQL]("split")
      .arguments(e => Seq(e.str, Text(java.util.regex.Pattern.quote(text(e.delimiter).get)), Literal(-1)))
      .total
      .only("with a constant delimiter")(e => text(e.delimiter).exists(_.nonEmpty)),
    spark[Concat]("concat:vbin").only("strings and binaries")(e => e.children.nonEmpty && !isArray(e)),
    spark[ConcatWs]("concat_ws:vbin").total,
    spark[FormatString]("format_string:str_any")
      .arguments(e => Text(text(e.children.head).get) +: e.children.tail)
      .total
      .only("with a constant format of `%s` and `%d`, on strings and integers")(isPlainFormat),
    partly[Elt]("")(e => Some(elt(e))).failsIf(_.failOnError),
    cased[Upper]("upper", "UPPER"),
    cased[Lower]("lower", "LOWER"),
    cased[InitCap]("initcap", "TITLE"),
    spark[StringTrim]("trim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrim]("trim_any").only("of other characters")(_.trimStr.nonEmpty),
    spark[StringTrimLeft]("ltrim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimLeft]("ltrim_any").only("of other characters")(_.trimStr.nonEmpty),
    spark[StringTrimRight]("rtrim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimRight]("rtrim_any").only("of other characters")(_.trimStr.nonEmpty),
    spark[StringLPad]("lpad").failsIf(e => mayBeHuge(e.len)),
    spark[StringRPad]("rpad").failsIf(e => mayBeHuge(e.len)),
    static(classOf[ByteArray], "lpad", "lpad_bytes").failsIf(e => mayBeHuge(e.arguments(1))),
    static(classOf[ByteArray], "rpad", "rpad_bytes").failsIf(e => mayBeHuge(e.arguments(1))),
    spark[StringRepeat]("repeat").failsIf(e => mayBeHuge(e.times)),
    spark[StringSpace]("space").failsIf(e => mayBeHuge(e.child)),
    spark[StringReplace]("replace").total,
    spark[Overlay]("overlay")
      .option("overflow")(_ => PatchReleases.Running.overlayOverflow)
      .total
      .only("strings")(takesString),
    spark[Overlay]("overlay_bytes")
      .option("overflow")(_ => PatchReleases.Running.overlayOverflow)
      .total
      .only("binaries")(takesBinary),
    spark[Reverse]("reverse_string").total.only("strings")(takesString),
    spark[StringTranslate]("translate")
      .arguments(withConstants)
      .total
      .only("with constant characters")(e => hasConstants(e) && !putsInNul(e)),
    spark[Mask]("mask")
      .arguments(e => e.input +: e.children.tail.map(mask => Text(text(mask).getOrElse(""))) :+ JavaText.categories)
      .option("units")(_ => Shim.maskUnits)
      .total
      .only("with masks in the basic plane")(_.children.tail.forall(text(_).forall(_.length == 1))),
    spark[StringInstr]("instr").total,
    spark[StringLocate]("locate").arguments(e => Seq(e.start, e.substr, e.str)).total,
    spark[FindInSet]("find_in_set").total,
    spark[Ascii]("ascii").total,
    spark[Chr]("chr").total,
    spark[Levenshtein]("levenshtein").total,
    spark[SoundEx]("soundex").total,
    static(classOf[ExpressionImplUtils], "isLuhnNumber", "luhn_check").total,
    static(classOf[ExpressionImplUtils], "quote", "quote").total,
    spark[StartsWith]("starts_with").only("strings")(takesString),
    spark[EndsWith]("ends_with").only("strings")(takesString),
    spark[Contains]("contains").only("strings")(takesString),
    static(classOf[ByteArrayMethods], "startsWith", "starts_with").total,
    static(classOf[ByteArrayMethods], "endsWith", "ends_with").total,
    static(classOf[ByteArrayMethods], "contains", "contains").total,
    spark[Like]("like:vbin_str_str")
      .arguments(e => withConstants(e) :+ Text(e.escapeChar.toString))
      .total
      .only("with a constant pattern")(e => text(e.right).exists(isLikePattern(_, e.escapeChar))),
    likeAmong[LikeAny]("like_any", identity),
    likeAmong[LikeAll]("like_all", identity),
    likeAmong[NotLikeAny]("like_all", Not),
    likeAmong[NotLikeAll]("like_any", Not),
    static(classOf[CharVarcharCodegenUtils], "readSidePadding", "pad"),
    static(classOf[CharVarcharCodegenUtils], "charTypeWriteSideCheck", "check_char"),
    static(classOf[CharVarcharCodegenUtils], "varcharTypeWriteSideCheck", "check_varchar"),
    spark[Empty2Null]("empty_to_null")
  )

  /** The value of an expression that is constant, and neither null nor an error. */
  def constant(e: Expression): Option[Any] = if (e.foldable) Try(e.eval()).toOption.flatMap(Option(_)) else None

  /** Such a string, as Java decodes it. */
  def text(e: Expression): Option[String] = constant(e).collect { case value: UTF8String => value.toString }

  def integer(e: Expression): Option[Int] = constant(e).collect { case value: Int => value }

  /** Whether all operands but the first are such constants. */
  def hasConstants(e: Expression): Boolean = Entry.operands(e).tail.forall(constant(_).nonEmpty)

  /** The first operand, and the values of the others. */
  def withConstants(e: Expression): Seq[Expression] = Entry.operands(e).head +: Entry.operands(e).tail.map { operand =>
    text(operand).fold[Expression](Literal(operand.eval(), operand.dataType))(Text)
  }

  private def putsInNul(e: StringTranslate): Boolean =
    Shim.translatesToNul && text(e.replaceExpr).exists(_.contains('\u0000'))

  private def isArray(e: Expression): Boolean = e.dataType.isInstanceOf[ArrayType]

  private def takesString(e: Expression): Boolean = e.children.head.dataType == StringType

  private def takesBinary(e: Expression): Boolean = e.children.head.dataType == BinaryType

  /** Whether a result of so many characters or copies may be too long for Java. */
  private def mayBeHuge(count: Expression): Boolean = integer(count).forall(_ > 1024)

  private def splitPart(e: ElementAt): Option[Expression] = e.left match {
    case split @ StringSplitSQL(value, delimiter)
        if !e.failOnError && e.defaultValueOutOfBound.flatMap(text).contains("") =>
      text(delimiter).map { between =>
        val options = Seq("overflow" -> Shim.countOverflow)
        val call = Call(Function.spark("split_part"), Seq(value, e.right, Text(between)), e.dataType, options)
        // Only the position is ever at fault, and not for the fields that there are.
        val anyFields = split.withNewChildren(Seq(Literal(""), delimiter))
        val bound = e.withNewChildren(Seq(anyFields, BoundReference(1, IntegerType, nullable = true)))
        call.copy(replay = Option.when(mayLackPart(e))(new Replay(Seq(StringType, IntegerType), bound.eval)))
      }
    case _ => None
  }

  private def mayLackPart(e: ElementAt): Boolean =
    !e.left.isInstanceOf[StringSplitSQL] || integer(e.right).forall(Set(0, Int.MinValue))

  private def isPlainFormat(e: FormatString): Boolean = text(e.children.head).exists { format =>
    val (field, kinds) = (raw"%(?:%|(?:-?[1-9]\d{0,2})?[sd]|0[1-9]\d{0,2}d)".r, e.children.tail.map(_.dataType))
    val fields = field.findAllIn(format).filter(_ != "%%").toSeq
    !field.replaceAllIn(format, "").contains('%') && fields.size <= kinds.size &&
    kinds.zipWithIndex.forall { case (kind, at) =>
      kind.isInstanceOf[IntegralType] || (kind == StringType && fields.lift(at).forall(_.last == 's'))
    }
  }

  /** Its error depends only on the index. */
  private def elt(e: Elt): Expression = {
    val index = BoundReference(0, IntegerType, nullable = true)
    val bound = e.withNewChildren(index +: e.children.tail.map(value => Literal(null, value.dataType)))
    val replay = Option.when(e.failOnError)(new Replay(Seq(IntegerType), bound.eval))
    Call(Function.spark("elt:i32_vbin"), e.children, e.dataType, replay = replay)
      .in(if (e.failOnError) EvalMode.ANSI else EvalMode.LEGACY)
  }

  /** U+FFFD would match bytes that are not UTF-8. */
  private def isLikePattern(pattern: String, escape: Char): Boolean =
    !pattern.contains('\uFFFD') && Try(StringUtils.escapeLikeRegex(pattern, escape)).isSuccess

  private def likeAmong[E <: MultiLikeBase: ClassTag](name: String, finish: Expression => Expression): Entry[E] = {
    def patterns(e: E) = e.productElement(1).asInstanceOf[Seq[UTF8String]].map(Option(_).map(_.toString))
    partly[E]("") { e =>
      val (known, hasNull) = (patterns(e).flatten, patterns(e).contains(None))
      val call = Call(Function.spark(s"$name:vbin_str"), e.child +: known.map(Text), BooleanType)
      val connect = if (name == "like_any") Or else And
      Some(finish(if (hasNull) connect(call, Literal(null, BooleanType)) else call))
    }.total.only("with valid patterns") { e =>
      patterns(e).flatten.nonEmpty && patterns(e).flatten.forall(isLikePattern(_, '\\'))
    }
  }

  /** Spark lets ICU and Java go by the JVM's language. */
  private def cased[E <: Expression: ClassTag](name: String, mapping: String): Entry[E] = spark[E](name)
    .option("unicode")(_ => Shim.unicode)
    .undecided(_ => Option.unless(Shim.usesIcu(SQLConf.get))(mapping))
    .total
    .only("unless the JVM's language has case mappings of its own") { _ =>
      !Set("az", "el", "hy", "lt", "tr")(java.util.Locale.getDefault.getLanguage)
    }
}
