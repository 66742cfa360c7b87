package org.apache.spark.sql.farro

import java.util.Locale

/** Spark's `lower` and `upper` are ICU's or Java's, whose version of Unicode need not be Rust's. */
class CaseSuite extends FarroSuite {
  private def checkCase(texts: Seq[String], more: String*): Unit = {
    plain(spark.createDataFrame(texts.map(Tuple1(_))).coalesce(1).write.mode("overwrite").parquet(path("texts")))
    def changed = spark.read.parquet(path("texts")).selectExpr("lower(_1)" +: "upper(_1)" +: more: _*)
    val (expected, found) = (plain(changed.collect()), changed.collect())
    assert(expected.length == texts.size && found.length == texts.size)
    for ((theirs, ours) <- expected.zip(found); column <- 0 until theirs.size if theirs(column) != ours(column)) {
      val words = theirs.getString(column).split(' ').zip(ours.getString(column).split(' '))
      fail(s"Spark's and farro's differ: ${words.filter(pair => pair._1 != pair._2).take(9).mkString(" ")}")
    }
  }

  /** Those that this Java does not know stand for the letters of a later Unicode. */
  private def mayHaveCase(c: Int): Boolean =
    Character.isLowerCase(c) || Character.isUpperCase(c) || Character.isTitleCase(c) ||
      !Character.isDefined(c) && c < 0x1f000

  test("every code point changes its case as in Spark, and makes a sigma final where it does") {
    val characters = (0 to Character.MAX_CODE_POINT).filter(Character.getType(_) != Character.SURROGATE)
    // A sigma is final after a cased letter, with any case-ignorable characters between them.
    checkCase(characters.map(Character.toString).grouped(1024).map(_.map(c => s"${c}Σ a${c}Σ ").mkString).toSeq)
  }

  test("Java's mappings are followed where Spark does not use ICU's") {
    set("spark.sql.icu.caseMappings.enabled" -> false)
    // One row's answer may come from Spark, so each letter has a row of its own.
    val letters = (0 to Character.MAX_CODE_POINT).filter(c => c < 0x800 || mayHaveCase(c)).map(Character.toString)
    checkCase(letters.flatMap(letter => Seq(s"$letter a$letter", s"a${letter}Σ")), "initcap(_1)")
  }

  test("a sigma is not final before a cased letter") {
    val around = Seq("", "a", "7", "'", "a'", "'a", "Σ", "ʕ", "ʰ", "\u0345", "\u1acf", "\ua7ce", "\ua7d3", "\ua7f1")
    checkCase(for (before <- around; after <- around) yield s"${before}Σ$after")
  }

  test("bytes that are not UTF-8 are replaced as in Spark") {
    val broken = Seq("80", "C3", "E282", "EDA080", "F09F98", "F4908080", "C0AF", "E08080", "FF")
    table(
      "broken",
      s"SELECT string(unhex(concat('41CEA3', col1, 'CEA361'))) s FROM VALUES ${broken.map(hex => s"('$hex')").mkString(", ")}"
    )
    check("SELECT hex(s), hex(lower(s)), hex(upper(s)) FROM broken")
  }

  test("a language with case mappings of its own keeps them") {
    table("names", "SELECT 'Iİıi Ìά և' s")
    set(Settings.Strict.key -> false)
    val before = Locale.getDefault
    try
      for (language <- Seq("tr", "az", "lt", "el", "hy", "nl")) {
        Locale.setDefault(Locale.forLanguageTag(language))
        check("SELECT lower(s), upper(s) FROM names")
      }
    finally Locale.setDefault(before)
  }
}
