package org.apache.spark.sql.farro.substrait

import java.net.URLDecoder
import java.nio.{ByteBuffer, ByteOrder}
import java.nio.charset.StandardCharsets.UTF_8
import java.util.regex.Pattern

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions.Literal

/** How the running Java treats text, where its versions differ. */
private[farro] object JavaText {

  /** Unicode's general categories: for each run of one, its number and then its first code point, in four bytes. */
  lazy val categories: Literal = {
    val firsts = (0 to Character.MAX_CODE_POINT).filter(c => c == 0 || Character.getType(c) != Character.getType(c - 1))
    val runs = ByteBuffer.allocate(4 * firsts.size).order(ByteOrder.LITTLE_ENDIAN)
    firsts.foreach(first => runs.putInt(first << 8 | Character.getType(first)))
    Literal(runs.array)
  }

  /** Which letters `\b` takes to be of a word. */
  val words: String = if (Pattern.compile("\\b").matcher("é").find()) "UNICODE" else "ASCII"

  /** What may follow a `%` in a URL. */
  val escapes: String = if (Try(URLDecoder.decode("%+1", UTF_8)).isSuccess) "INTEGER" else "DIGITS"
}
