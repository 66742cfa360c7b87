package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.{CharVarcharCodegenUtils, StringUtils}
import org.apache.spark.sql.farro.substrait.Entry.{spark, static}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Functions of strings and binaries. */
private[farro] object StringFunctions {
  val entries: Seq[Entry[_]] = Seq(
    spark[Length]("length").only("strings")(takesString),
    spark[Substring]("substring").only("strings")(takesString),
    spark[Concat]("concat:vbin").only("strings and binaries")(e => e.children.nonEmpty && !isArray(e)),
    spark[Upper]("upper").only("with ICU's case mappings")(_ => usesIcu),
    spark[Lower]("lower").only("with ICU's case mappings")(_ => usesIcu),
    spark[StringTrim]("trim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimLeft]("ltrim").only("of spaces")(_.trimStr.isEmpty),
    spark[StringTrimRight]("rtrim").only("of spaces")(_.trimStr.isEmpty),
    spark[Hex]("hex").only("strings and binaries")(e => !e.child.dataType.isInstanceOf[NumericType]),
    spark[StartsWith]("starts_with").only("strings")(takesString),
    spark[EndsWith]("ends_with").only("strings")(takesString),
    spark[Contains]("contains").only("strings")(takesString),
    spark[Like]("like:vbin_str_str")
      .arguments(e => Seq(e.left, Text(e.right.eval().toString), Text(e.escapeChar.toString)))
      .only("with a constant pattern")(hasValidPattern),
    static(classOf[CharVarcharCodegenUtils], "readSidePadding", "pad"),
    spark[Empty2Null]("empty_to_null")
  )

  private def isArray(e: Expression): Boolean = e.dataType.isInstanceOf[ArrayType]

  private def takesString(e: Expression): Boolean = e.children.head.dataType == StringType

  private def hasValidPattern(like: Like): Boolean = like.right match {
    case Literal(pattern, StringType) if pattern != null =>
      scala.util.Try(StringUtils.escapeLikeRegex(pattern.toString, like.escapeChar)).isSuccess
    case _ => false
  }

  /** Spark lets ICU go by the JVM's language, and these have mappings of their own. */
  private def usesIcu: Boolean = SQLConf.get.getConf(SQLConf.ICU_CASE_MAPPINGS_ENABLED) &&
    !Set("az", "el", "hy", "lt", "tr")(java.util.Locale.getDefault.getLanguage)
}
