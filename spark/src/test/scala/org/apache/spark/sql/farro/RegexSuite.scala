package org.apache.spark.sql.farro

import java.util.regex.Pattern

import scala.util.Try

import org.scalatest.concurrent.TimeLimits
import org.scalatest.time.SpanSugar._

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.SparkVersion.since
import org.apache.spark.sql.farro.substrait.Functions
import org.apache.spark.sql.types._

class RegexSuite extends TextSuite with TimeLimits {
  private val characters = pieces("a|a|a|b|b|A|1|_|-| |\n|\r|\r\n|é|É|\u0301|\u0085|\u2028|😀|𝐀|]")

  test("everyday patterns are native") {
    checkCalls(texts("t", 600, 14, pieces("a|Bot|12|/|.|,|,| |\"|@|=|:|é|😀|\n")))(
      raw"array(t RLIKE '(?i)bot|spider', t RLIKE r'^\w+@\w+\.\w{1,3}$$', t RLIKE r'\bBot\b')",
      "t RLIKE r'\\" + "u00e9\\Q.'",
      raw"array(regexp_extract(t, r'/(\d+)', 1), regexp_extract(t, r'(?<a>\p{L}+)(\d)?', 2), regexp_substr(t, r'\d+'))",
      "regexp_extract(t, 'Bot', 1)",
      "regexp_extract_all(t, '(12)', -1)",
      raw"regexp_extract_all(t, r'(\w+)=(\w*)', 2)",
      "array(regexp_instr(t, '[,.]'), regexp_count(t, ',|'))",
      raw"array(regexp_replace(t, r'\s+', ' '), regexp_replace(t, r'(?<n>\d)(.)', r'$$2\$$$${n}$$10'), regexp_replace(t, '^.', '', 3))",
      raw"""array(split(t, ','), split(t, r'\s*,\s*', 2), split(t, ''), split(t, ',(?=(?:[^"]*"[^"]*")*[^"]*$$)'))"""
    )
    checkCalls(strings("t", "", "ab", "aé😀bc"))(since("4.1")("split(t, '', 3)"): _*)
  }

  test("maps are made of fields") {
    // Spark's expression keeps the keys of a row that fails, so that comes last.
    checkCalls(strings("t", "", "a", "a:1,b:,:c,d:e:f", "a:1,a:2"))("str_to_map(t)")
    set("spark.sql.mapKeyDedupPolicy" -> "LAST_WIN")
    checkCalls(texts("t", 600, 14, pieces("a|b|,|:| |é|😀")))(
      Seq("str_to_map(t)", "str_to_map(t, ' ?', ':*')") ++ since("4.1")("str_to_map(t, '[, ]', '')"): _*
    )
  }

  test("a pattern that would not be matched exactly is left to Spark") {
    val patterns = Seq(raw"(a)\1", "(a*)*", "[a&&b]", "(?u)a", raw"\p{IsLatin}", raw"\R", "(?<=a*)b", "(", "a{2}{3}")
    checkRefused()(patterns.map(pattern => s"s RLIKE r'$pattern'"): _*)
    checkRefused()("s RLIKE s", "regexp_extract(s, '(?:(a)b)+', 1)", "regexp_replace(s, 'a', '$1')", "split(s, ',', i)")
  }

  test("nested loops do not take exponential time") {
    checkCalls(strings("t", "a" * 200, "a" * 200 + "b"))(
      "regexp_extract(t, '(a|aa)+b', 0)",
      "regexp_instr(t, '(?:a+)+b')"
    )
  }

  test("a large count does not take quadratic time") {
    val long = strings("t", Seq.tabulate(100)(extra => "a" * (3990 + extra)): _*)
    failAfter(30.seconds)(checkCalls(long)("t RLIKE '.{4000}'"))
  }

  private def member: String = pick(
    Seq("a", "b", "A-Z", "a-z", "0-9", "é", "à-ü", "-", "^", "&", ".", " ", "\n", "😀", "[ab]", "[^a]", "\\]", "Z-a") ++
      Seq("d", "w", "s", "W", "p{L}", "x{1F600}", "x00-\\uFFFF", "uDC00-\\uDFFF", "Qa-z\\E").map("\\" + _)
  )

  private def atom(depth: Int): String = random.nextInt(if (depth == 0) 10 else 15) match {
    case 0 | 1 | 2 | 3 => pick(Seq("a", "a", "a", "b", "b", "A", "1", " ", "é", "-", "]", "\n", "ab", "."))
    case 4             => pick(Seq(".", ".", ".", ".", "😀"))
    case 5             =>
      "\\" + pick(pieces("d|D|w|w|W|s|S|h|V|n|r|x61|0141|u00e9|-|Qa\\E|pL|p{Lu}|P{Ll}|p{Mn}|p{Lower}|p{Punct}|p{C}"))
    case 6 | 7 => Seq.fill(1 + random.nextInt(3))(member).mkString(pick(Seq("[", "[", "[^")), "", "]")
    case 8     => pick(Seq("^", "$", "^", "$", "\\b", "\\b", "\\B", "\\A", "\\z", "\\Z"))
    case 9     => pick(Seq("(?i)", "(?m)", "(?s)", "(?-i)", "a", "b"))
    case _     => pick(Seq.fill(7)("(") ++ pieces("(?:|(?:|(?i:|(?m:|(?>|(?=|(?!|(?<=|(?<!")) + pattern(depth - 1) + ")"
  }

  private def pattern(depth: Int): String = Seq
    .fill(pick(Seq(1, 1, 1, 2, 2, 3))) {
      Seq
        .fill(pick(Seq(0, 1, 1, 1, 2, 2, 2, 3, 3, 4))) {
          val quantifier =
            pick(pieces("?|?|*|*|+|+|{2}|{1}|{0}|{0,2}|{1,3}|{2,}")) + pick(Seq("", "", "", "?", "?", "+"))
          atom(depth) + (if (random.nextInt(3) == 0) quantifier else "")
        }
        .mkString
    }
    .mkString("|")

  /** `FARRO_TEST_ROUNDS` multiplies the patterns. */
  test("random patterns match as in java.util.regex") {
    val (column, rounds) =
      (BoundReference(0, StringType, nullable = true), sys.env.get("FARRO_TEST_ROUNDS").fold(1)(_.toInt))
    val outcomes = Seq.fill(4 * rounds) {
      val inputs = texts("t", 150, 9, characters).all.map(InternalRow(_))
      val patterns = Seq.fill(60)(pattern(random.nextInt(3))).filter(each => Try(Pattern.compile(each)).isSuccess)
      val calls = patterns.flatMap { each =>
        val (regex, group) = (Literal(each), random.nextInt(1 + Pattern.compile(each).matcher("").groupCount))
        Seq(
          RLike(column, regex),
          RegExpReplace(column, regex, Literal(pick(Seq("<$0>", "<$0>", ""))), Literal(pick(Seq(1, 1, 1, 3)))),
          RegExpExtractAll(column, regex, Literal(group)),
          pick(
            Seq(
              StringSplit(column, regex, Literal(pick(Seq(-1, 3)))),
              RegExpExtract(column, regex, Literal(group)),
              RegExpInStr(column, regex, Literal(0))
            )
          )
        )
      }
      val native = calls.filter(call => Try(Functions.lower(call)).isSuccess)
      val frame =
        spark.internalCreateDataFrame(spark.sparkContext.parallelize(inputs, 1), new StructType().add("t", StringType))
      val selected = native.map(_.transform { case `column` => frame.logicalPlan.output.head })
      val plan =
        frame.select(selected.map(call => TestShim.column(Alias(call, "c")())): _*).queryExecution.executedPlan
      assert(reasons(plan).forall(_.startsWith("Scan")))
      val rows = inputs.zip(plan.executeCollect())
      val faults = native.zipWithIndex.flatMap { case (call, at) =>
        rows.iterator
          .map { case (input, row) =>
            (input, Answer.text(row, at, call.dataType), Answer.text(InternalRow(call.eval(input)), 0, call.dataType))
          }
          .collectFirst {
            case (input, found, wanted) if found != wanted => s"$call on $input gives $found for $wanted"
          }
      }
      (native.size, calls.size, faults)
    }
    assert(
      outcomes.flatMap(_._3).take(20).map(org.apache.commons.text.StringEscapeUtils.escapeJava).mkString("\n") == ""
    )
    assert(outcomes.map(_._1).sum > outcomes.map(_._2).sum * 0.7)
  }
}
