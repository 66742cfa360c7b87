package org.apache.spark.sql.farro

import java.time.DateTimeException

import scala.util.Random

import org.apache.spark.sql.catalyst.expressions.ToPrettyString

/** The casts of numbers, strings and nested values. */
class CastSuite extends CallSuite {
  private def both(casts: String*) = casts.flatMap(cast => Seq(s"cast($cast)", s"try_cast($cast)"))

  private val numerals = {
    val random = new Random(1)
    val pieces = ("0 1 5 9 00 49 999999999 123456789012345678 . . e E e- - + d F 0x p p- a 8 NaN nan Infinity iNf " +
      "٣ ５ é 38 2147483647 t TRUE No y").split(' ') ++ Seq(" ", "\t", "\u007f", "\u0000")
    val chosen =
      Seq("0x1.8p1d", "0x1.000001000000001p0", "-0x.8p-1074", "1e400", "-0", "+nan", "-NaN", "0.0e2147483648")
    strings(
      "text",
      chosen ++ Seq.fill(2500)(Seq.fill(1 + random.nextInt(4))(pieces(random.nextInt(pieces.length))).mkString): _*
    )
  }

  test("floats as strings and as decimals") {
    checkCalls(MathSuite.doubles, MathSuite.floats)(
      "cast(x AS STRING)",
      "cast(r AS STRING)",
      "cast(x AS DECIMAL(38, 0))",
      "try_cast(x AS DECIMAL(38, 20))",
      "try_cast(r AS DECIMAL(30, 2))",
      "cast(cast(x AS STRING) AS DOUBLE)",
      "cast(cast(x AS STRING) AS FLOAT)",
      "try_cast(cast(x AS STRING) AS DECIMAL(20, 4))"
    )
  }

  test("strings as numbers and booleans") {
    val types = Seq("DOUBLE", "FLOAT", "BOOLEAN", "DECIMAL(38, 10)", "DECIMAL(3, 3)", "SMALLINT")
    checkCalls(numerals)(both(types.map(kind => s"text AS $kind"): _*) ++ types.map(kind => s"cast(s AS $kind)"): _*)
  }

  test("other values as strings") {
    checkCalls()(both("wide AS STRING", "flag AS STRING", "big AS STRING"): _*)
  }

  test("integers as binaries, which only legacy mode allows") {
    set("spark.sql.ansi.enabled" -> false)
    for (call <- Seq("tiny", "small", "i", "big").map(name => s"cast($name AS BINARY)")) {
      assert(refusals(call, Nil).isEmpty && differences(call, Nil).isEmpty)
    }
  }

  test("nested values, element by element") {
    val texts = values("texts", "ARRAY<STRING>", "array('1', NULL)", "array('oat', '2')", "array()", "array('300')")
    checkCalls(texts)(
      both(
        "texts AS ARRAY<TINYINT>",
        "list AS ARRAY<STRING>",
        "list AS ARRAY<BOOLEAN>",
        "pair AS STRUCT<a: INT, b: BINARY>",
        "pair AS STRUCT<a: DECIMAL(5, 1), b: DOUBLE>",
        "deep AS ARRAY<STRUCT<x: DOUBLE, y: ARRAY<INT>>>",
        "pairs AS MAP<BINARY, DECIMAL(1, 1)>",
        "array(NULL, NULL) AS ARRAY<STRING>",
        // What a null hides raises no error.
        "if(flag, texts, NULL) AS ARRAY<INT>",
        "if(flag, struct(s, texts), NULL) AS STRUCT<a: INT, b: ARRAY<INT>>"
      ): _*
    )
  }

  test("nested dates and times") {
    val days = values(
      "days",
      "ARRAY<STRUCT<a: STRING, b: DATE>>",
      "array(struct('2020-1-2', DATE '2000-02-29'), NULL)",
      "array(struct('oat', NULL))"
    )
    val named = values("named", "MAP<INT, DATE>", "map(1, DATE '2000-02-29', 2, NULL)", "map()")
    checkCalls(days, named)(
      both("days AS ARRAY<STRUCT<a: DATE, b: TIMESTAMP_NTZ>>", "named AS MAP<INT, STRING>", "days AS STRING"): _*
    )
  }

  test("a map's key that could become null is left to Spark") {
    val wide = values("m", "MAP<BIGINT, INT>", "map(1, 2)")
    checkRefused(wide)("try_cast(m AS MAP<INT, INT>)")
  }

  test("nested values as strings") {
    val casts =
      Seq("list", "pair", "deep", "pairs", "struct(wide, flag, f, bytes)", "array(s, s)").map(_ + " AS STRING")
    checkCalls()(both(casts: _*): _*)
    set("spark.sql.legacy.castComplexTypesToString.enabled" -> true)
    checkCalls()(casts.map(cast => s"cast($cast)"): _*)
  }

  test("a variant prints as JSON, unlike its own cast") {
    assume(SparkVersion.isAtLeast("4.0"))
    set(Settings.JvmExpressions.key -> true)
    val json = Seq(strings("j", "\"oat\"", "null", "[1]"))
    val calls = Seq(parsed("cast(array(parse_json(j)) AS STRING)"), ToPrettyString(parsed("parse_json(j)")))
    assert(calls.flatMap(differences(_, json, new Random(0))).isEmpty)
  }

  test("an element's error points into the query") {
    table("words", "SELECT array('oat') AS words")
    def message = thrownBy("SELECT CAST(words AS ARRAY<TIMESTAMP>) FROM words").asInstanceOf[DateTimeException]
    assert(message.getMessage == plain(message).getMessage)
  }

  test("show prints as on Spark") {
    val columns =
      Awkward.All.filter(column => Set("flag", "d", "wide", "s", "list", "pair", "deep", "pairs")(column.name))
    table("shown", Awkward.rows(60, seed = 1, files = 1, columns))
    def frame = spark.table("shown")
    assert(frame.showString(60, 0) == plain(frame.showString(60, 0)))
    val texts = frame.select(frame.logicalPlan.output.map { column =>
      TestShim.column(ToPrettyString(column))
    }: _*)
    assert(reasons(texts.queryExecution.executedPlan).isEmpty)
  }
}
