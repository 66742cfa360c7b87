package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}

/** The datetime patterns that the library's `Pattern` takes. */
private[farro] object TimePatterns {
  val Limits = "with a constant pattern that has no era, week or zone name, unless the parser policy is `LEGACY`"

  /** How often each letter may stand in a row. */
  private val Counts: Map[Char, Seq[Int]] = Seq(
    "a" -> Seq(1),
    "dHhKkmsq" -> (1 to 2),
    "D" -> (1 to 3),
    "Z" -> Seq(1, 2, 3, 5),
    "MLEQ" -> (1 to 4),
    "Xx" -> (1 to 5),
    "y" -> (1 to 6),
    "S" -> (1 to 9)
  ).flatMap { case (letters, counts) => letters.map(_ -> counts) }.toMap

  private val Characters = "[ -~\\u3000-\\u9FFF\\uAC00-\\uD7A3]*".r
  private val Quoted = "'[^']+'(?!')".r
  private val Section = raw"\[([^\[\]]*)\]".r
  private val Letters = raw"([a-zA-Z])\1*".r

  def formats(pattern: String): Boolean =
    SQLConf.get.legacyTimeParserPolicy != LegacyBehaviorPolicy.LEGACY && uses(pattern, _ => true)

  def parses(pattern: String): Boolean =
    SQLConf.get.legacyTimeParserPolicy != LegacyBehaviorPolicy.LEGACY && uses(pattern, !"EQq".contains(_))

  /** Whether a text that does not parse is an error if Spark 2 would have parsed it. */
  def triesLegacyParser: Boolean = SQLConf.get.legacyTimeParserPolicy == LegacyBehaviorPolicy.EXCEPTION

  /** Whether it parses a time of day, and no more. */
  def isTime(pattern: String): Boolean = uses(pattern, "aHhKkmsS".contains(_))

  private def uses(pattern: String, isAllowed: Char => Boolean): Boolean = {
    val bare = Section.replaceAllIn(Quoted.replaceAllIn(pattern, " "), " $1 ")
    Characters.matches(pattern) && !bare.exists("'[]{}#".contains(_)) &&
    Letters.findAllIn(bare).forall(run => isAllowed(run.head) && Counts.get(run.head).exists(_.contains(run.length)))
  }
}
