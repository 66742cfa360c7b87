package org.apache.spark.sql.farro

import scala.util.{Random, Try}

import org.apache.spark.sql.catalyst.analysis.{
  FunctionRegistry,
  UnresolvedAlias,
  UnresolvedAttribute,
  UnresolvedFunction
}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.plans.logical.{OneRowRelation, Project}
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Calls of Spark's functions, made from the examples in its registry by putting other values in the place of their
 * arguments. So a function is fuzzed as soon as it is native, with no line written for it here.
 *
 * @param awkward has the columns to pick from
 * @param constant gives the value of an example's argument
 */
final class RandomCalls(random: Random, awkward: Seq[Values], constant: Expression => Option[Literal]) {
  private def pick[T](choices: Seq[T]): T = choices(random.nextInt(choices.size))

  /** A call like `example`, and the columns that it reads. */
  def like(example: Expression): (Expression, Seq[Values]) = {
    val columns = collection.mutable.Buffer.empty[Values]
    val grows = PartialFunction.cond(example) { case named: UnresolvedFunction =>
      RandomCalls.Growing(named.nameParts.last)
    }
    val call = example.mapChildren { argument =>
      constant(argument).filter(_ => random.nextInt(4) > 0).fold(argument) { own =>
        val any = values(own, s"x${columns.size}")
        val all = if (grows) small(any) else any
        if (random.nextInt(4) == 0) Literal(pick(all.all :+ null), all.kind)
        else {
          columns += all
          val column = UnresolvedAttribute(all.name)
          // This leaves values under the nulls.
          if (random.nextInt(4) == 0) If(UnresolvedAttribute("flag"), column, Literal(null)) else column
        }
      }
    }
    (call, columns.toSeq)
  }

  def cast(): (Expression, Seq[Values]) = {
    val mode = if (random.nextBoolean()) "CAST" else "TRY_CAST"
    (CatalystSqlParser.parseExpression(s"$mode(${pick(awkward).name} AS ${pick(awkward).kind.sql})"), awkward)
  }

  private def values(own: Literal, name: String): Values = {
    def family(kind: DataType): Any = kind match {
      case _: NumericType  => NumericType
      case _: DatetimeType => DateType
      case other           => other.getClass
    }
    val related = awkward.filter(column => family(column.kind) == family(own.dataType))
    random.nextInt(8) match {
      case 0                         => pick(awkward).copy(name = name)
      case 1 | 2 if related.nonEmpty => pick(related).copy(name = name)
      case _                         => Values(name, own.dataType.asNullable, near(own.value, own.dataType))
    }
  }

  /** The awkward values of a type, and some that differ a little from `value`. */
  private def near(value: Any, kind: DataType): Seq[Any] = {
    val changed = value match {
      case text: UTF8String             => Seq.fill(60)(UTF8String.fromString(edited(text.toString)))
      case _: Long if Shim.isTime(kind) => Seq.fill(30)(Math.floorMod(random.nextLong(), 86400000000L) * 1000) :+ 0L
      case number: Int                  => (-3 to 14).map(number + _) ++ Seq.fill(9)(random.nextInt())
      case number: Long                 => Seq.fill(30)(number + (random.nextLong() >> (8 + random.nextInt(56))))
      case number: Double          => Seq.fill(30)(number + random.nextGaussian() * math.pow(10, random.nextInt(9) - 4))
      case array: GenericArrayData =>
        val items = array.array.toSeq.take(2).flatMap(near(_, kind.asInstanceOf[ArrayType].elementType)) :+ null
        Seq.fill(30)(new GenericArrayData(Seq.fill(random.nextInt(6))(pick(array.array.toSeq :+ pick(items) :+ null))))
      case _ => Nil
    }
    value +: (changed ++ awkward.filter(_.kind == kind).flatMap(_.all))
  }

  private def edited(text: String): String = Seq.fill(1 + random.nextInt(2))(()).foldLeft(text) { (text, _) =>
    val inserted = pick(Seq("", "", pick(s"${text}0").toString, pick(" 0159-+.:/%_\\'\"Ta\né€").toString, "😀"))
    val (before, after) = text.splitAt(random.nextInt(text.length + 1))
    before + inserted + after.drop(random.nextInt(2))
  }

  private def small(values: Values): Values = values.kind match {
    case _: NumericType => Values(values.name, IntegerType, -4 to 40)
    case _              => values.copy(all = values.all.filterNot(value => String.valueOf(value).count(_.isDigit) > 3))
  }
}

object RandomCalls {

  /** On a large argument of these Spark would run out of memory or time, or read outside an array. */
  private val Growing = Set("repeat", "space", "lpad", "rpad", "array_repeat", "array_insert", "sequence", "randstr") ++
    Set("round", "bround", "ceil", "ceiling", "floor", "format_number", "element_at", "try_element_at", "split_part")

  /** The examples of each function. */
  private def documented: Seq[(String, Seq[Project])] =
    FunctionRegistry.expressions.toSeq.sortBy(_._1).map { case (name, (info, _)) =>
      val queries = raw"(?s)> (SELECT\b.*?);\s*\n".r.findAllMatchIn(info.getExamples).map(_.group(1)).toSeq
      name -> queries.flatMap(sql => Try(CatalystSqlParser.parsePlan(sql)).toOption).collect { case p: Project => p }
    }

  private def group(name: String): String = FunctionRegistry.expressions(name)._1.getGroup

  private def columns(project: Project): Seq[Expression] = project.projectList.map {
    case UnresolvedAlias(call, _) => call
    case Alias(call, _)           => call
    case other                    => other
  }

  /** For each function, the calls in those of its examples that have only constants. */
  lazy val scalars: Seq[(String, Seq[Expression])] = documented
    .filterNot { case (name, _) =>
      group(name) == "generator_funcs" || name == "json_tuple" || name == "localtime" || name.startsWith("current_")
    }
    .map { case (name, queries) => name -> queries.filter(_.child.isInstanceOf[OneRowRelation]).flatMap(columns) }
    .filter(_._2.nonEmpty)

  /** The same for the aggregate functions, whose examples read a table. */
  lazy val aggregates: Seq[(String, Seq[Expression])] = documented
    .filter { case (name, _) => group(name) == "agg_funcs" }
    .map { case (name, queries) => name -> queries.flatMap(columns) }
    .filter(_._2.nonEmpty)
}
