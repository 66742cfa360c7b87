package org.apache.spark.sql.farro

import scala.collection.mutable
import scala.util.{Failure, Random, Success, Try}

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.{AnalysisException, DataFrame}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions.{
  Expression,
  SafeProjection,
  UnresolvedNamedLambdaVariable,
  UnsafeProjection
}
import org.apache.spark.sql.execution.{ProjectExec, SQLExecution}
import org.apache.spark.sql.farro.substrait.Evaluation
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** A column's values, in Catalyst's form. A null is added to them. */
final case class Values(name: String, kind: DataType, all: Seq[Any])

/**
 * Compares scalar calls row by row, so that one row's error hides no other row. Spark's answers come from its generated
 * code. A call may name any column of [[Awkward]], and those that the test brings.
 */
abstract class CallSuite extends FarroSuite {
  override protected def settings: Map[String, String] = Map(
    Settings.Strict.key -> "false",
    "spark.sql.adaptive.enabled" -> "false",
    "spark.sql.subexpressionElimination.enabled" -> "false",
    "spark.sql.timeType.enabled" -> "true"
  )

  /** Values in SQL, each of which is cast to `kind`. */
  protected def values(name: String, kind: String, all: String*): Values = plain {
    val frame = spark.sql(s"SELECT ${all.map(value => s"CAST($value AS $kind)").mkString(", ")}")
    val row = SafeProjection.create(frame.schema)(frame.queryExecution.executedPlan.executeCollect().head)
    Values(name, frame.schema.head.dataType, row.toSeq(frame.schema).map(InternalRow.copyValue))
  }

  protected def strings(name: String, all: String*): Values = Values(name, StringType, all.map(UTF8String.fromString))

  private val awkward = mutable.Map.empty[String, Values]

  protected def column(name: String): Option[Values] = Awkward.All
    .find(_.name == name)
    .map(found => awkward.getOrElseUpdate(name, values(name, found.kind, found.values: _*)))

  /** Requires that the calls run natively and as on Spark, with ANSI mode on and off. It reports all that do not. */
  protected def checkCalls(columns: Values*)(calls: String*): Unit = {
    val found = for {
      call <- calls.filter(isKnown(_, columns))
      isAnsi <- Seq(true, false)
      _ = set("spark.sql.ansi.enabled" -> isAnsi)
      faults = Try(refusals(call, columns) match {
        case Seq()                               => differences(call, columns)
        case all if all.forall(awaitsCorrection) => withJvm(differences(call, columns))
        case all                                 => all
      })
      text <- faults.fold(error => Seq(error.toString.take(400)), _.take(4))
    } yield s"$call, ANSI $isAnsi: $text"
    set("spark.sql.ansi.enabled" -> true)
    if (found.nonEmpty) fail(found.mkString("\n", "\n", ""))
  }

  /** Requires that the calls are left to Spark. */
  protected def checkRefused(columns: Values*)(calls: String*): Unit =
    assert(calls.filter(isKnown(_, columns)).filter(refusals(_, columns).isEmpty).isEmpty)

  /** No release that the plugin is built with from 4.1 on has such a reason. */
  private def awaitsCorrection(reason: String): Boolean =
    !SparkVersion.isAtLeast("4.1") && reason.split("; ").forall(_.endsWith("has corrected"))

  private def withJvm[T](body: => T): T = {
    val before = spark.conf.get(Settings.JvmExpressions.key)
    set(Settings.JvmExpressions.key -> true)
    try body
    finally set(Settings.JvmExpressions.key -> before)
  }

  /** The calls are written for Spark 4.1. One that an earlier version rejects, for a function or a type, is left out. */
  private def isKnown(call: String, columns: Seq[Values]): Boolean = {
    def error = Try(frame(parsed(call), read(parsed(call), columns), Seq(Nil))).failed.toOption
    val isRejected = !SparkVersion.isAtLeast("4.1") && error.exists(_.isInstanceOf[AnalysisException])
    if (isRejected) info(s"not in this Spark: $call")
    !isRejected
  }

  /** Why the call is not native, if it is not. */
  protected def refusals(call: String, columns: Seq[Values]): Seq[String] = refusals(parsed(call), columns)

  protected def refusals(call: Expression, columns: Seq[Values]): Seq[String] =
    reasons(frame(call, read(call, columns), Seq(Nil)).queryExecution.executedPlan).filterNot(_.startsWith("Scan"))

  /** The rows on which farro's value or error is not Spark's. */
  protected def differences(call: String, columns: Seq[Values], random: Random = new Random(0)): Seq[String] =
    differences(parsed(call), columns, random)

  protected def differences(call: Expression, columns: Seq[Values], random: Random): Seq[String] = {
    val used = read(call, columns)
    val rows = combinations(used, random)
    val projections = plain(frame(call, used, Seq(Nil)).queryExecution.sparkPlan).collect { case p: ProjectExec => p }
    def compiled = projections.reverse
      .map(step =>
        UnsafeProjection.create(step.projectList.map(_.freshCopyIfContainsStatefulExpression()), step.child.output)
      )
      .map { step => step.initialize(0); step }
    // An error leaves a map's builder with the entries that it had.
    val isStateful = projections.flatMap(_.projectList).exists(_.exists(e => e.stateful && e.deterministic))
    var steps = compiled
    val kind = projections.headOption.fold(used.head.kind)(_.output.head.dataType)
    val expected = rows.map { row =>
      Try(Answer.text(steps.foldLeft(row)((input, step) => step(input)), 0, kind)) match {
        case Success(text)  => Left(row -> text)
        case Failure(error) =>
          if (isStateful) steps = compiled
          Right(row -> CallSuite.described(error))
      }
    }
    val (passing, failing) = (expected.flatMap(_.left.toOption), expected.flatMap(_.toOption))
    val parts = passing +: random.shuffle(failing).take(CallSuite.FailingRows).map(Seq(_))
    val outcomes = frame(call, used, parts.map(_.map(_._1))).queryExecution.executedPlan
      .execute()
      .mapPartitions(rows =>
        Iterator(Try(rows.map(Answer.text(_, 0, kind)).toList).toEither.left.map(CallSuite.described))
      )
    val found = SQLExecution.withSQLConfPropagated(spark)(outcomes.collect())
    def shown(row: InternalRow) = used.indices.map(at => Answer.text(row, at, used(at).kind)).mkString(", ").take(300)
    val isDenied = failing.nonEmpty && !projections.flatMap(_.projectList).exists(Evaluation.canFail)
    Option.when(isDenied)(s"it is marked as total, but on ${shown(failing.head._1)} ${failing.head._2}").toSeq ++
      parts.zip(found).flatMap {
        case (part, Right(texts)) if texts.size == part.size =>
          part.zip(texts).collect {
            case ((row, wanted), text) if text != wanted =>
              s"on ${shown(row)} it gives ${text.take(300)} for Spark's ${wanted.take(300)}"
          }
        case (Seq((row, wanted)), Left(error)) =>
          Option.when(error != wanted)(s"on ${shown(row)} it $error for Spark's $wanted")
        case (_, outcome) => Some(s"on rows that Spark computes: ${outcome.toString.take(600)}")
      }
  }

  protected def parsed(call: String): Expression = spark.sessionState.sqlParser.parseExpression(call)

  private def read(call: Expression, columns: Seq[Values]): Seq[Values] = call
    .collect {
      case name: UnresolvedAttribute           => name.nameParts.head
      case name: UnresolvedNamedLambdaVariable => name.nameParts.head
    }
    .distinct
    .flatMap(name => columns.find(_.name == name).orElse(column(name)))
    .padTo(1, Values("unused", IntegerType, Seq(0)))

  /** All of them where they are few. Otherwise each value is in at least one row. */
  private def combinations(columns: Seq[Values], random: Random): Seq[InternalRow] = {
    val choices = columns.map(_.all.toIndexedSeq :+ null)
    val count = choices.map(_.size).max.max(CallSuite.Rows)
    val rows =
      if (choices.map(_.size.toDouble).product <= count)
        choices.foldLeft(Seq(Seq.empty[Any]))((rows, all) => rows.flatMap(row => all.map(row :+ _)))
      else choices.map(all => random.shuffle(IndexedSeq.tabulate(count)(at => all(at % all.size)))).transpose
    val toUnsafe = UnsafeProjection.create(columns.map(_.kind).toArray)
    rows.map(row => toUnsafe(InternalRow.fromSeq(row)).copy())
  }

  private def frame(call: Expression, columns: Seq[Values], partitions: Seq[Seq[InternalRow]]): DataFrame = {
    val rows = spark.sparkContext.parallelize(partitions.map(_.toArray), partitions.size).flatMap(_.iterator)
    spark
      .internalCreateDataFrame(rows, StructType(columns.map(c => StructField(c.name, c.kind))))
      .select(TestShim.column(call))
  }
}

private object CallSuite {
  private val Rows = 3000

  /** Each takes a task of its own. */
  private val FailingRows = 8

  private def described(error: Throwable): String = error match {
    case known: SparkThrowable =>
      val places = known.getQueryContext.map(_.fragment).filter(_.nonEmpty).map(" in " + _)
      s"raises ${known.getClass.getSimpleName} ${TestShim.condition(known)}${places.mkString}"
    case _: jni.NativeFailure => s"raises $error"
    case _                    => s"raises ${error.getClass.getSimpleName}"
  }
}
