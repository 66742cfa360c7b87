package org.apache.spark.sql.farro.substrait

import java.io.ByteArrayInputStream
import java.util.Locale

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.{Invoke, StaticInvoke}
import org.apache.spark.sql.catalyst.trees.CurrentOrigin
import org.apache.spark.sql.farro.substrait.Entry.{rewrite, spark, standard}
import org.apache.spark.sql.types._
import org.apache.spark.util.sketch.BloomFilter

/** The table of Spark's expressions that run natively. [[Entry]] has the words for its lines. */
private[farro] object Functions {
  private val logic: Seq[Entry[_]] = Seq(
    spark[EqualTo]("equal:any_any"),
    spark[EqualNullSafe]("null_safe_equal:any_any"),
    spark[LessThan]("lt:any_any"),
    spark[LessThanOrEqual]("lte:any_any"),
    spark[GreaterThan]("gt:any_any"),
    spark[GreaterThanOrEqual]("gte:any_any"),
    rewrite[InSet](e => In(e.child, e.hset.toSeq.map(Literal(_, e.child.dataType))))
      .only("integers, decimals, strings, dates and timestamps")(isFoundByValue),
    standard[And]("boolean", "and:bool").arguments(chain),
    standard[Or]("boolean", "or:bool").arguments(chain),
    standard[Not]("boolean", "not"),
    standard[IsNull]("comparison", "is_null:any"),
    standard[IsNotNull]("comparison", "is_not_null:any"),
    rewrite[TypeOf](e => Literal(e.child.dataType.catalogString)).total,
    spark[IsNaN]("is_nan"),
    rewrite[If](e => CaseWhen(Seq(e.predicate -> e.trueValue), e.falseValue)),
    standard[Coalesce]("comparison", "coalesce:any"),
    standard[Least]("comparison", "least_skip_null:any"),
    standard[Greatest]("comparison", "greatest_skip_null:any"),
    spark[BloomFilterMightContain]("might_contain").total.only("unless a constant filter is damaged")(isReadable)
  )

  val entries: Seq[Entry[_]] = Seq(
    logic,
    JsonFunctions.entries,
    RandomFunctions.entries,
    MathFunctions.entries,
    StringFunctions.entries,
    RegexFunctions.entries,
    EncodingFunctions.entries,
    DatetimeFunctions.entries,
    CollectionFunctions.entries,
    VersionedFunctions.entries,
    TimesOfDay.entries
  ).flatten

  private val byClass = entries.groupBy[Class[_]](_.subject.kind)

  /** The lines that are about `e`. Families may share a class, each with its own uses. */
  def about(e: Expression): Seq[Entry[_]] = byClass.getOrElse(e.getClass, Nil).filter(_.subject.includes(e))

  def lower(e: Expression): Expression = {
    val lines = about(e)
    refuse(lines.isEmpty, described(e))
    PatchReleases.Running.check(e, described(e))
    // An expression takes the place in the query that its errors quote from the thread that makes it.
    CurrentOrigin.withOrigin(e.origin)(lines.iterator.flatMap(_(e)).nextOption()).getOrElse {
      unsupported(s"${described(e)} as ${e.dataType.sql}; covered are: ${lines.map(_.limits).mkString("; ")}")
    }
  }

  def described(e: Expression): String =
    s"expression ${name(e)}(${Entry.operands(e).map(_.dataType.sql).mkString(", ")})"

  /** Spark turns many functions into calls of methods, which it names after them. */
  private def name(e: Expression): String = {
    def words(name: String) = name.replaceAll("(?<=[a-z0-9])(?=[A-Z])", "_").toLowerCase(Locale.ROOT)
    e match {
      case call: StaticInvoke => words(call.functionName)
      case call: Invoke if call.functionName == "evaluate" && call.targetObject.isInstanceOf[Literal] =>
        words(call.targetObject.eval().getClass.getSimpleName.stripSuffix("Evaluator"))
      case udf: ScalaUDF => udf.name
      case call: Call    => call.function.name.takeWhile(_ != ':')
      case _             => e.prettyName.toLowerCase(Locale.ROOT)
    }
  }

  private def isReadable(probe: BloomFilterMightContain): Boolean = !probe.left.foldable ||
    Try(
      Option(probe.left.eval().asInstanceOf[Array[Byte]]).map(new ByteArrayInputStream(_)).foreach(BloomFilter.readFrom)
    ).isSuccess

  /** Spark's set looks a float up by its bits, and a binary by its address. */
  private def isFoundByValue(in: InSet): Boolean = in.child.dataType match {
    case _: IntegralType | _: DecimalType | StringType | _: DatetimeType => in.hset.nonEmpty
    case _                                                               => false
  }

  /** The terms of a chain of one connective, which may be too long for recursion. */
  private def chain(e: Expression): Seq[Expression] = {
    val (terms, pending) = (Seq.newBuilder[Expression], collection.mutable.ArrayBuffer(e))
    while (pending.nonEmpty) {
      val next = pending.remove(pending.size - 1)
      if (next.getClass == e.getClass) pending ++= next.children.reverse else terms += next
    }
    terms.result()
  }
}
