package org.apache.spark.sql.farro

import scala.collection.mutable
import scala.concurrent.duration._
import scala.util.{Random, Try}

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions.{Expression, LambdaFunction, Literal, NamedArgumentExpression}
import org.apache.spark.sql.farro.plan.Order

/** Compares [[RandomCalls]] with Spark: of one function in four, or of all, round after round, for `FARRO_FUZZ_MINUTES`. */
class CallFuzzSuite extends CallSuite {
  private val minutes = sys.env.getOrElse("FARRO_FUZZ_MINUTES", "0").toInt
  private val firstSeed = sys.env.getOrElse("FARRO_FUZZ_SEED", "0").toLong
  private val constants = mutable.Map.empty[Expression, Option[Literal]]

  private def constant(argument: Expression): Option[Literal] = argument match {
    case _: LambdaFunction | _: NamedArgumentExpression => None
    case _                                              =>
      def value = plain(spark.range(1).select(TestShim.column(argument)).queryExecution.optimizedPlan)
      constants.getOrElseUpdate(
        argument,
        Try(value.expressions.head.children.head).toOption.collect { case Literal(found, kind) =>
          Literal(InternalRow.copyValue(found), kind)
        }
      )
  }

  /** Runs `compare` on each subject with a seed of its own. It gives the differences, or nothing if it found no call. */
  private def fuzz[T](subjects: Seq[(String, T)], share: Double)(compare: (T, Random) => Option[Seq[String]]): Unit = {
    val end = (minutes * 60 * share).toInt.seconds.fromNow
    val rounds = Iterator.iterate(firstSeed)(_ + 1).takeWhile(seed => seed == firstSeed || end.hasTimeLeft())
    val runs = for {
      seed <- rounds
      (name, subject) <- subjects
      random = new Random(seed * 0x9e3779b97f4a7c15L + name.hashCode * 7919L)
      if minutes > 0 || random.nextInt(4) == 0
      zone = Seq("UTC", "America/New_York", "Australia/Lord_Howe", "-11:00")(random.nextInt(4))
      isAnsi = random.nextBoolean()
      _ = set("spark.sql.ansi.enabled" -> isAnsi, "spark.sql.session.timeZone" -> zone)
      found <- compare(subject, random)
    } yield {
      found.take(2).foreach(text => alert(s"seed $seed, $name, ANSI $isAnsi, $zone: $text"))
      name -> found.nonEmpty
    }
    val all = runs.toSeq
    info(s"${all.size} calls of ${all.map(_._1).distinct.size} functions")
    assert(all.count(_._2) == 0)
    assert(all.size > subjects.size / 16)
  }

  test("scalar calls give Spark's value or its error on each row") {
    val awkward = Awkward.All.flatMap(kind => column(kind.name))
    val casts = Seq.tabulate(40)(at => s"cast $at" -> Seq.empty[Expression])
    fuzz(RandomCalls.scalars ++ casts, share = 0.85) { (examples, random) =>
      val calls = new RandomCalls(random, awkward, constant)
      def next = if (examples.isEmpty) calls.cast() else calls.like(examples(random.nextInt(examples.size)))
      // Spark rejects many of them, and some have no native form.
      Iterator
        .fill(8)(next)
        .find { case (call, columns) =>
          call.references.nonEmpty && Try(refusals(call, columns).isEmpty).getOrElse(false)
        }
        .map { case (call, columns) =>
          val types = columns.filter(column => call.references.exists(_.name == column.name)).map(_.kind.sql)
          Try(differences(call, columns, random))
            .fold(error => Seq(error.toString.take(400)), identity)
            .map(text => s"$call of ${types.mkString(", ")}: $text")
        }
    }
  }

  test("aggregates give Spark's values or its error") {
    plain(spark.sql(Awkward.rows(120, firstSeed, files = 1)).write.saveAsTable("t"))
    // The last bits of a sum of floats are open, and with huge values or with infinities so is much more.
    val names = Awkward.All.map(_.name).diff(Seq("f", "d", "big", "wide", "long"))
    fuzz(RandomCalls.aggregates, share = 0.15) { (examples, random) =>
      def next = examples(random.nextInt(examples.size)).transformUp { case _: UnresolvedAttribute =>
        UnresolvedAttribute(names(random.nextInt(names.size)))
      }
      val keys = Seq(Nil, Seq("k"), Seq("tiny", "flag"))(random.nextInt(3)).map(org.apache.spark.sql.functions.col)
      def frame(call: Expression) = {
        val grouped = spark.table("t").groupBy(keys: _*)
        val isDouble = grouped.agg(TestShim.column(call)).schema.last.dataType.typeName == "double"
        grouped.agg(TestShim.column(call).as(if (isDouble) "about" else "exactly"))
      }
      // Spark's sort may reorder a group's rows.
      def isComparable(call: Expression) =
        reasons(frame(call).queryExecution.executedPlan).isEmpty &&
          !(Order.matters(frame(call).queryExecution.sparkPlan, isOrdered = false) &&
            plain(nodes(frame(call).queryExecution.executedPlan)).contains("Sort"))
      Iterator.fill(12)(next).find(call => Try(isComparable(call)).getOrElse(false)).map { call =>
        new Answer(frame(call))
          .difference(plain(new Answer(frame(call))), isOrdered = false)
          .map(text => s"$call by $keys: $text")
          .toSeq
      }
    }
  }
}
