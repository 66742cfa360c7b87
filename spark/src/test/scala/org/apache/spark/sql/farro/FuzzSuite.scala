package org.apache.spark.sql.farro

import scala.concurrent.duration._
import scala.util.{Random, Try}

import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SparkPlan}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.joins.BaseJoinExec
import org.apache.spark.sql.farro.substrait.Evaluation

/** Runs seeded random queries with farro on and off: 150 of them, or as many as fit `FARRO_FUZZ_MINUTES`. */
class FuzzSuite extends FarroSuite {
  private val QueriesPerTable = 150

  override protected def settings: Map[String, String] = Map(Settings.RuntimeFilterScanSize.key -> "0")

  /**
   * Whether rows in place of Spark's error are the right ones: those that Spark gives once it stops evaluating common
   * subexpressions ahead of their use, or, where a join lets a scan drop the failing rows, once they give null.
   */
  private def isSpared(query: String, found: Answer, isOrdered: Boolean): Boolean = {
    val inPlace = "spark.sql.subexpressionElimination.enabled"
    def canFail(node: SparkPlan) = node.expressions.exists(Evaluation.canFail)
    val planned = plain(spark.sql(query).queryExecution.sparkPlan)
    val joined = planned.collect { case join: BaseJoinExec => join.children }.flatten
    val failsBelowJoin = joined.exists(
      _.exists(node =>
        (node.isInstanceOf[FilterExec] || node.isInstanceOf[ProjectExec] || node
          .isInstanceOf[BaseAggregateExec]) && canFail(node)
      )
    )
    val lenient = Option.when(failsBelowJoin)(Seq("spark.sql.ansi.enabled"))
    found.outcome.isSuccess && (Seq(Seq(inPlace), Seq(inPlace, "spark.sql.codegen.wholeStage")) ++ lenient).exists {
      keys =>
        val before = keys.map(key => key -> spark.conf.get(key))
        set(keys.map(_ -> false): _*)
        try found.difference(plain(new Answer(spark.sql(query))), isOrdered).isEmpty
        finally set(before: _*)
    }
  }

  /**
   * Whether Spark gives our error too, once a stage that comes out empty can no longer cancel the one that fails. Which
   * of them ends first is a race.
   */
  private def lostRace(query: String, expected: Answer, found: Answer): Boolean =
    found.error.isDefined && expected.outcome.toOption.exists(_.isEmpty) && {
      val adaptive = "spark.sql.adaptive.enabled"
      val before = spark.conf.get(adaptive)
      set(adaptive -> false)
      try before.toBoolean && plain(new Answer(spark.sql(query))).error == found.error
      finally set(adaptive -> before)
    }

  /** The difference, if any, and whether any operator ran natively. Nothing if Spark finds no plan for the query. */
  private def run(seed: Long): Option[(Option[String], Boolean)] = {
    val random = new Random(seed * 0x9e3779b97f4a7c15L)
    val chosen = Seq(
      "spark.sql.ansi.enabled" -> random.nextBoolean(),
      "spark.sql.adaptive.enabled" -> random.nextBoolean(),
      "spark.sql.shuffle.partitions" -> (1 + random.nextInt(3)),
      "spark.sql.session.timeZone" -> Seq("UTC", "+05:30", "-11:00")(random.nextInt(3)),
      Settings.PlanMemory.key -> (if (random.nextInt(4) == 0) "1k" else "1g")
    )
    set(chosen: _*)
    val (query, isOrdered) = new RandomSql(random).query()
    for (expected <- Try(plain(new Answer(spark.sql(query)))).toOption) yield {
      val found = new Answer(spark.sql(query))
      // Where rows fail in different ways, Spark's own error depends on which task comes to its row first.
      val hasSeveralTasks = nodes(found.plan).exists(name => name.contains("Exchange") || name.contains("Union"))
      val bothRaise = hasSeveralTasks && Seq(expected, found).forall(_.error.exists(_.startsWith("Spark")))
      val difference = found
        .difference(expected, isOrdered)
        .filterNot(_ => bothRaise || (expected.error.isDefined && isSpared(query, found, isOrdered)))
        .filterNot(_ => lostRace(query, expected, found))
      (difference.map(text => s"seed $seed, $chosen\n$query\n$text"), nodes(found.plan).exists(_.startsWith("Farro")))
    }
  }

  test("random queries give Spark's rows or its error") {
    set(Settings.Strict.key -> false)
    val end = sys.env.getOrElse("FARRO_FUZZ_MINUTES", "0").toInt.minutes.fromNow
    val first = sys.env.getOrElse("FARRO_FUZZ_SEED", "0").toLong / QueriesPerTable
    val runs = Iterator
      .iterate(first)(_ + 1)
      .takeWhile(round => round == first || end.hasTimeLeft())
      .flatMap { round =>
        set("spark.sql.session.timeZone" -> "UTC")
        for ((name, rows) <- Seq("a" -> Seq(90, 5, 700)((round % 3).toInt), "b" -> Seq(4, 25)((round % 2).toInt))) {
          spark.sql(s"DROP TABLE IF EXISTS $name")
          table(name, Awkward.rows(rows, round * 1000 + rows, files = 1))
        }
        (0 until QueriesPerTable).iterator
          .flatMap(at => run(round * QueriesPerTable + at))
          .tapEach(_._1.foreach(alert(_)))
      }
      .toSeq
    info(s"${runs.size} queries, ${runs.count(_._2)} of them with native operators")
    assert(runs.count(_._1.isDefined) == 0)
    assert(runs.count(_._2) > QueriesPerTable / 2)
  }
}
