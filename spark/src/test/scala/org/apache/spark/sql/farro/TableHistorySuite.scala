package org.apache.spark.sql.farro

import scala.util.Try

import org.apache.spark.sql.execution.SparkPlan

/** Tables that a format's own library writes and changes at random, read and changed with farro on and off. */
abstract class TableHistorySuite extends FarroSuite {

  /** What `VERSION AS OF` takes for a table's present state. */
  protected def snapshot(table: String): Long

  /** What the format has recorded of a table's last change, which farro must not alter. */
  protected def lastChange(table: String): Any

  /** Runs a statement of a history on a table. */
  protected def change(table: String, statement: String): Unit = spark.sql(statement.replace("TABLE_NAME", table))

  /** As a user would run it, since a format's own operators and expressions stay on Spark. */
  protected def leniently[T](body: => T): T = {
    set(Settings.Strict.key -> false, Settings.JvmExpressions.key -> true)
    try body
    finally set(Settings.Strict.key -> true, Settings.JvmExpressions.key -> false)
  }

  protected def scans(plan: SparkPlan): Seq[SparkPlan] =
    collectWithSubqueries(plan) { case node if node.metrics.contains("filesOnSpark") => node }

  /** The plan of a query that gives Spark's rows, if any, and whose files are all read natively. */
  protected def checkNative(query: String): SparkPlan = {
    val answer = compare(query, isOrdered = false)
    answer.outcome.get
    assert(scans(answer.plan).nonEmpty, answer.plan)
    assert(scans(answer.plan).forall(_.metrics("filesOnSpark").value == 0), s"$query\n${answer.plan}")
    answer.plan
  }

  /**
   * Changes two tables alike, one on farro and one on Spark, and then reads every snapshot of Spark's.
   *
   * @param create makes a table from its name and its columns
   */
  protected def checkHistory(
      name: String,
      history: RandomHistory,
      steps: Int
  )(create: (String, String) => Unit): Unit = {
    val (ours, theirs) = (s"${name}_farro", s"${name}_spark")
    plain(Seq(ours, theirs).foreach(create(_, history.schema)))
    def rows(table: String) = new Answer(spark.sql(s"SELECT * FROM $table"))
    val snapshots = history.statements.take(steps).map { statement =>
      withClue(s"$statement\n") {
        plain(change(theirs, statement))
        Try(leniently(change(ours, statement))).failed.foreach(fail(_))
        if (!statement.startsWith("ALTER")) {
          rows(ours).difference(plain(rows(theirs)), isOrdered = false).foreach(fail(_))
          plain(assert(lastChange(ours) == lastChange(theirs)))
        }
        plain(snapshot(theirs))
      }
    }
    for (version <- snapshots.toList.distinct) checkNative(s"SELECT * FROM $theirs VERSION AS OF $version")
    checkNative(s"SELECT * FROM $theirs")
    for (_ <- 0 to steps / 5) checkNative(s"SELECT id, s FROM $ours WHERE ${history.condition()} OR id = 1")
  }
}
