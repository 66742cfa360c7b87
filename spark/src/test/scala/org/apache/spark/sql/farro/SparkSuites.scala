package org.apache.spark.sql.farro

import java.io.File
import java.nio.file.Files

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import org.scalatest.{Args, DynaTags, Filter, Reporter, Suite}
import org.scalatest.events._

import org.apache.spark.sql.farro.plan.Availability

/**
 * Runs Spark's own compiled suites, for `.ci/spark-suites`. Its arguments are the folder of their lists, and then any
 * `LIST`, `SUITE` or `SUITE:TEXT`, for the tests with that text in their names.
 */
object SparkSuites {

  /** A line of the list below a suite: tests whose names match `pattern`, in which `*` stands for any text. */
  private final case class Exemption(isRun: Boolean, pattern: String) {
    private val regex = pattern.split("\\*", -1).map(java.util.regex.Pattern.quote).mkString("(?s)", ".*", "").r

    def matches(test: String): Boolean = regex.matches(test)
  }

  private final case class Listed(list: String, className: String, exemptions: Seq[Exemption]) {
    def name: String = className.split('.').last
  }

  /** How Spark's `checkAnswer` fails. No exemption covers that. */
  private val WrongRows = Seq("Results do not match", "Exception thrown while executing query")

  private val Exempting = "(plan|skip): (.*)".r

  private def parse(file: File): Seq[Listed] = {
    val lines = Files.readAllLines(file.toPath).asScala.toSeq.map(_.trim).filter(_.nonEmpty)
    lines.zip("" +: lines).foldLeft(Vector.empty[Listed]) {
      case (before, (line, _)) if line.startsWith("#")         => before
      case (before :+ last, (Exempting(kind, pattern), above)) =>
        require(above.startsWith("#") || above.startsWith(s"$kind: "), s"$file gives no reason for '$pattern'")
        before :+ last.copy(exemptions = last.exemptions :+ Exemption(kind == "plan", pattern))
      case (before, (name, _)) => before :+ Listed(file.getName.stripSuffix(".txt"), s"org.apache.spark.sql.$name", Nil)
    }
  }

  private final class Tally(listed: Listed) extends Reporter {
    var passed = 0
    var canceled = 0
    val (exempt, faults) = (mutable.Buffer.empty[String], mutable.Buffer.empty[String])

    def fault(what: String, cause: Option[Throwable] = None): Unit = {
      faults += what
      println(s"FAILED ${listed.name}: $what")
      for (error <- Iterator.iterate(cause.orNull)(_.getCause).takeWhile(_ != null).take(4)) {
        val frames = error.getStackTrace.filter(_.getClassName.matches(".*(Suite|farro).*")).take(4)
        (error.toString.take(6000).linesIterator ++ frames.map(frame => s"at $frame")).foreach(line =>
          println(s"  $line")
        )
      }
    }

    private def isExempt(test: TestFailed): Boolean =
      listed.exemptions.exists(_.matches(test.testName)) && !WrongRows.exists(test.message.contains)

    override def apply(event: Event): Unit = event match {
      case _: TestSucceeded                   => passed += 1
      case _: TestCanceled                    => canceled += 1
      case test: TestFailed if isExempt(test) => exempt += test.testName
      case test: TestFailed                   => fault(test.testName, test.throwable)
      case abort: SuiteAborted                => fault("the suite was aborted", abort.throwable)
      case _                                  =>
    }
  }

  private def run(listed: Listed, text: String): Tally = {
    val (tally, start) = (new Tally(listed), System.nanoTime())
    try {
      val suite = Class.forName(listed.className).getConstructor().newInstance().asInstanceOf[Suite]
      val (expected, skipped) = listed.exemptions.partition(_.isRun)
      val chosen = suite.testNames.filter(test => test.contains(text) && !skipped.exists(_.matches(test)))
      val tags = DynaTags(Map.empty, Map(suite.suiteId -> chosen.map(_ -> Set("chosen")).toMap))
      suite.run(None, Args(tally, filter = Filter(Some(Set("chosen")), dynaTags = tags))).waitUntilCompleted()
      for (reason <- Availability.fallbackReason) tally.fault(s"farro was off: $reason")
      if (chosen.isEmpty) tally.fault(s"no test has '$text' in its name")
      for (line <- expected if text.isEmpty && !tally.exempt.exists(line.matches))
        tally.fault(s"no test needs the exemption '${line.pattern}'")
    } catch { case error: Throwable => tally.fault("the suite was aborted", Some(error)) }
    println(s"${listed.name} (${(System.nanoTime() - start) / 1000000000} s): ${summary(Seq(tally))}")
    tally
  }

  private def summary(tallies: Seq[Tally]): String =
    s"${tallies.map(_.passed).sum} passed, ${tallies.map(_.exempt.size).sum} do not apply, " +
      s"${tallies.map(_.canceled).sum} canceled, ${tallies.map(_.faults.size).sum} failed"

  def main(arguments: Array[String]): Unit = {
    val all = new File(arguments.head).listFiles.toSeq.sorted.flatMap(parse)
    val chosen = arguments.toSeq.tail.flatMap { argument =>
      val (name, text) = argument.span(_ != ':')
      val named = all.filter(listed => listed.name == name || listed.list == name)
      require(named.nonEmpty, s"${arguments.head} has no list or suite $name")
      named.map(_ -> text.drop(1))
    }
    val tallies = (if (chosen.isEmpty) all.map(_ -> "") else chosen).map { case (listed, text) => run(listed, text) }
    println(s"${tallies.size} suites: ${summary(tallies)}")
    sys.exit(if (tallies.forall(_.faults.isEmpty)) 0 else 1)
  }
}
