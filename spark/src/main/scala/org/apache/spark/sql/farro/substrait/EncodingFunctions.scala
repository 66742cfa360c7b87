package org.apache.spark.sql.farro.substrait

import java.util.Locale

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, StaticInvoke}
import org.apache.spark.sql.farro.substrait.Entry.{partly, spark, static}
import org.apache.spark.sql.farro.substrait.StringFunctions.{constant, text}
import org.apache.spark.sql.types._

/** Digests, encodings and URLs. */
private[farro] object EncodingFunctions {
  private val Charsets = Seq("US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16", "UTF-16BE", "UTF-16LE")
  private val UrlParts = Set("HOST", "PATH", "QUERY", "REF", "PROTOCOL", "FILE", "AUTHORITY", "USERINFO")

  val entries: Seq[Entry[_]] = Seq(
    spark[Md5]("md5").total,
    spark[Sha1]("sha1").total,
    spark[Sha2]("sha2").total,
    spark[Crc32]("crc32").total,
    spark[Hex]("hex").total.only("strings and binaries")(_.child.dataType != LongType),
    spark[Hex]("hex_integer").total.only("integers")(_.child.dataType == LongType),
    spark[Unhex]("unhex").ansiIf(_.failOnError).failsIf(_.failOnError),
    static(classOf[Base64], "encode", "base64").arguments(first).option("chunked")(flag(1)).total,
    spark[UnBase64]("unbase64").only("as `unbase64`")(!_.failOnError),
    spark[UnBase64]("unbase64_strictly").only("as `to_binary`")(_.failOnError),
    partly[TryEval]("as `try_to_binary`")(e => tryToBinary(e.child)).total,
    recoding(static(classOf[Encode], "encode", "encode").failsIf(!charset(_).exists(_.startsWith("UTF")))),
    recoding(static(classOf[StringDecode], "decode", "decode")),
    ofString("isValid", "is_valid_utf8"),
    ofString("makeValid", "make_valid_utf8"),
    static(classOf[ExpressionImplUtils], "validateUTF8String", "validate_utf8"),
    static(classOf[ExpressionImplUtils], "tryValidateUTF8String", "validate_utf8").mode(_ => EvalMode.TRY).total,
    static(UrlCodec.getClass, "encode", "url_encode").arguments(first).total,
    static(UrlCodec.getClass, "decode", "url_decode")
      .arguments(first)
      .option("escapes")(_ => JavaText.escapes)
      .ansiIf(raises)
      .failsIf(raises)
  )

  /** The lines of `parse_url`, from the one that `entry` makes for a native function. */
  def ofUrls[E <: Expression](entry: String => CallEntry[E]): Seq[Entry[E]] = {
    def texts(e: E) = Entry.operands(e).tail.map(text)
    Seq(
      entry("parse_url")
        .arguments(first)
        .option("part")(texts(_).head.get)
        .only("of a constant part")(e => texts(e).size == 1 && texts(e).head.exists(UrlParts)),
      entry("url_parameter")
        .arguments(e => first(e) :+ Text(texts(e).last.get))
        .only("as `parse_url`, with a constant key that is plain text") { e =>
          // Spark puts the key into a regular expression as it is.
          PartialFunction.cond(texts(e)) { case Seq(Some("QUERY"), Some(key)) =>
            !key.exists("\\^$.|?*+()[{".contains(_))
          }
        }
    )
  }

  /** Only `try_url_decode` has a flag that is off. */
  private def raises(decode: StaticInvoke): Boolean = !constant(decode.arguments(1)).contains(false)

  private def first(e: Expression): Seq[Expression] = Entry.operands(e).take(1)

  private def flag(position: Int)(call: StaticInvoke): Boolean = constant(call.arguments(position)).contains(true)

  private def tryToBinary(conversion: Expression): Option[Expression] = {
    def lenient(name: String, digits: Expression) =
      Option.when(!Evaluation.canFail(digits))(Call(Function.spark(name), Seq(digits), BinaryType).in(EvalMode.TRY))
    conversion match {
      case Unhex(digits, true)    => lenient("unhex", digits)
      case UnBase64(digits, true) => lenient("unbase64_strictly", digits)
      case other                  => Option.when(other.dataType == BinaryType && !Evaluation.canFail(other))(other)
    }
  }

  def charset(e: Expression): Option[String] =
    text(e.children(1)).flatMap(name => Charsets.find(_.toLowerCase(Locale.ROOT) == name.toLowerCase(Locale.ROOT)))

  def inCharset[E <: Expression](entry: CallEntry[E]): CallEntry[E] =
    entry.arguments(first).option("charset")(charset(_).get.replace('-', '_'))

  /** The last flag has Java replace what it cannot convert. */
  private def recoding(entry: CallEntry[StaticInvoke]): Entry[StaticInvoke] = inCharset(entry)
    .only("with a constant character set other than UTF-32, and no legacy error action") { call =>
      charset(call).nonEmpty && !flag(3)(call)
    }

  /** A function that Spark runs as a method of its one string. */
  private def ofString(method: String, name: String): Entry[Invoke] = {
    val includes = (e: Expression) =>
      PartialFunction.cond(e) { case call: Invoke =>
        call.functionName == method && call.targetObject.dataType == StringType
      }
    val lower = (e: Invoke) => Some(Call(Function.spark(name), Seq(e.targetObject), e.dataType))
    new Entry[Invoke](Subject(classOf[Invoke], name, includes), "", lower, _ => false)
  }
}
