package org.apache.spark.sql.farro

import org.scalatest.tags.Slow

import org.apache.spark.sql.types._

@Slow
class StringSuite extends TextSuite {
  private val letters = pieces("a|a|b|ab| |,|'|É|ß|€|😀")
  private lazy val columns = {
    val (t, u, w) = (texts("t", 1500, 24, letters), texts("u", 60, 2, letters), texts("w", 40, 5, letters))
    Seq(t, u, w, binaries("x", t), binaries("y", u), Values("n", IntegerType, -9 to 30))
  }

  test("strings are searched") {
    checkCalls(columns: _*)(
      "instr(t, u)",
      "locate(u, t, n)",
      "locate(u, t, i)",
      "locate(string(10 div k), t, nullif(k, 0))",
      "find_in_set(u, t)",
      "substring_index(t, u, n)",
      "substring_index(t, ',', i)",
      "array(contains(x, y), startswith(x, y), endswith(x, y))",
      "array(length(x), octet_length(t), bit_length(t))",
      "t ILIKE '%é_%B'",
      "t LIKE ANY ('a_%', '%b_', NULL)",
      "t LIKE ALL ('%a_%', '%b_%')",
      "t NOT LIKE ANY ('%a_%', '%b_%', NULL)",
      "t NOT LIKE ALL ('_a%', '%€_')"
    )
  }

  test("parts of strings are picked") {
    checkCalls(columns: _*)(
      "array(split_part(t, ',', n), split_part(t, 'aa', n), split_part(t, '', n), split_part(t, '\uFFFD', n))",
      "split_part(t, ' ', i)",
      "array(btrim(t, w), trim(LEADING w FROM t), trim(TRAILING w FROM t))",
      "array(left(t, n), right(t, n), right(t, i))",
      // Spark 3.5 makes gigabytes of zeros where a negative start and length overflow.
      if (!SparkVersion.isAtLeast("4.0")) "array(substring(x, n, k), substring(x, 2), left(x, n))"
      else "array(substring(x, n, k), substring(x, i, n), substring(x, n, i), left(x, n))",
      "elt(k, t, u, w)",
      "elt(nullif(k, 0), t, string(10 div (k - 1)))"
    )
  }

  test("strings are put together") {
    checkCalls(columns :+ values("all", "ARRAY<STRING>", "array()", "array(NULL)", "array('a', NULL, '', 'b')"): _*)(
      "concat_ws(u, t, w)",
      "array(concat_ws(u), concat_ws('-', `all`, t, NULL, array('c', NULL), `all`))",
      "replace(t, u, w)",
      "format_string('é%s|%6s|%-6s|%%d%s', t, w, w, tiny, u)",
      "array(printf('%d %5d %-5d %05d.', big, n, small, n), printf('none'))",
      "array(lpad(t, n, w), rpad(t, n, w), lpad(t, 8), rpad(t, 8, '0'))",
      "array(lpad(x, n, y), rpad(x, n, y), lpad(x, n))",
      "array(repeat(u, n), space(n), reverse(t))",
      "quote(t)",
      "array(overlay(t, u, n, k), overlay(t, u, i), overlay(t, u, n, i))",
      "array(overlay(x, y, n, k), overlay(x, y, i))",
      "array(translate(t, 'aÉa😀,\uFFFD', '😀c'), translate(t, '', 'x'))",
      s"translate(t, 'ab ', 'b${if (SparkVersion.isAtLeast("4.3")) "_" else "\\0"}é')",
      "array(chr(big), chr(n * 9))"
    )
  }

  test("strings are measured and checked") {
    val words = pieces("a|b|c|d|h|W|R|t|é|1| ")
    checkCalls(
      texts("p", 900, 9, words),
      texts("q", 900, 9, words),
      texts("far", 100, 140, pieces("a|b|a|b|é")),
      texts("wide", 100, 140, pieces("a|b")),
      texts("digits", 900, 5, pieces("0|1|5|7|8|9|٣|９|𝟖"))
    )(
      "array(levenshtein(p, q), levenshtein(p, q, k), levenshtein(p, q, i))",
      "array(levenshtein(far, wide), levenshtein(far, wide, 40), levenshtein(far, reverse(far), 30))",
      "soundex(p)",
      "luhn_check(digits)"
    )
  }

  test("every character has Spark's case and category") {
    val assigned = (0 to 0x1ffff).filter(code => code < 0xd800 || code > 0xdfff).map(Character.toString)
    val all = strings("c", assigned.grouped(16).map(_.map(c => s"$c$c").mkString(" ")).toSeq: _*)
    checkCalls(all, texts("t", 2000, 20, pieces("a|B| | |Σ|σ|'|.|İ|ǆ|1|\t|😀")))(
      "array(initcap(c), mask(c))",
      "array(initcap(t), mask(t, NULL, 'é', NULL, '*'))",
      "ascii(t)",
      "ascii(s)"
    )
  }

  test("columns of CHAR and VARCHAR are checked as they are written") {
    for (kind <- Seq("CHAR(3)", "VARCHAR(3)")) {
      spark.sql(s"CREATE TABLE limited (c $kind) USING parquet")
      val write = "INSERT INTO limited SELECT concat(left('éab', int(id % 4)), space(int(id div 4))) FROM range(20)"
      val plan = spark.sql(s"EXPLAIN $write").head().getString(0)
      assert(plan.contains("FarroProject"), plan)
      spark.sql(write)
      val found = plain(spark.table("limited").collect().toSeq)
      plain(spark.sql(write.replace("INTO", "OVERWRITE")))
      assert(found.sortBy(_.getString(0)) == plain(spark.table("limited").collect().toSeq).sortBy(_.getString(0)))
      val error = intercept[Exception](spark.sql("INSERT INTO limited SELECT string(id * 500) FROM range(3)"))
      assert(error.toString.contains("EXCEED_LIMIT_LENGTH"))
      spark.sql("DROP TABLE limited")
    }
  }

  test("an index that is random is drawn once") {
    assert(
      spark.sql("SELECT elt(int(rand(1) * 3) + 1, 'a', 'b', 'c') FROM range(200)").collect().forall(!_.isNullAt(0))
    )
  }

  test("a wildcard may be the escape") {
    checkCalls(texts("t", 400, 3, pieces("a|%|_|é")))("array(t LIKE '%%_' ESCAPE '%', t LIKE '__%_%' ESCAPE '_')")
  }

  test("in a lambda, calls are as Spark interprets them") {
    set(Settings.JvmExpressions.key -> true)
    val calls = Seq(
      "transform(array(u), item -> levenshtein(item, 'ab', k))",
      "transform(array(y), item -> lpad(item, int(10 div k), X'00'))"
    )
    val few = Seq(strings("u", "ab", "b"), values("y", "BINARY", "'a'"), values("k", "INT", "0", "1"))
    assert(calls.flatMap(differences(_, few)).isEmpty)
  }

  /** What it measures comes to over a gigabyte in one batch of `rows`. */
  private val (long, rows) = ("octet_length(repeat('0123456789', 60000 + int(id)))", "range(0, 2000, 1, 1)")

  test("a batch of over a gigabyte is halved beside random values") {
    set(Settings.JvmExpressions.key -> true)
    val text = if (SparkVersion.isAtLeast("4.0")) "uuid(4)" else "string(rand(4))"
    check(s"SELECT rand(1), if(id % 3 = 0, randn(2), 0), $long, if(rand(3) < 0.5, $text, '') FROM $rows")
    check(s"SELECT id FROM $rows WHERE rand(5) * 1e6 < $long")
  }

  test("a batch of over a gigabyte is halved in any operator") {
    check(s"SELECT count(DISTINCT $long), count(DISTINCT id % 7) FROM $rows")
    check(s"SELECT id FROM $rows SORT BY -$long", isOrdered = true)
    check(s"SELECT /*+ BROADCAST(b) */ id FROM $rows JOIN range(610000, 610001) b(k) ON k < $long")
  }

  test("other uses are left to Spark") {
    checkRefused(columns: _*)("translate(t, u, w)", "split_part(t, u, 1)", "mask(t, '😀')", "t LIKE u")
    checkRefused()("printf('%d', s)", "printf('%s %s', s)", "printf('%.2f', d)", "printf('%05s', s)", "printf('%', s)")
  }
}
