package org.apache.spark.sql.farro.substrait

import java.util.regex.Pattern

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.substrait.Entry.spark
import org.apache.spark.sql.farro.substrait.StringFunctions.{hasConstants, integer, text, withConstants}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Functions of regular expressions. The native library knows which patterns it matches as Java does, so it is asked. */
private[farro] object RegexFunctions {
  val entries: Seq[Entry[_]] = Seq(
    regex[RLike]("rlike")(_.total),
    regex[RegExpInStr]("regexp_instr", operands = 2)(_.option("positions")(_ => PatchReleases.Running.positions).total),
    regex[RegExpExtract]("regexp_extract")(_.failsIf(mayLackGroup)),
    regex[RegExpExtractAll]("regexp_extract_all")(_.failsIf(mayLackGroup)),
    regex[RegExpReplace]("regexp_replace")(_.total),
    regex[StringSplit]("split")(_.total),
    regex[StringToMap]("str_to_map")(
      _.option("duplicate_keys")(_ => duplicateKeys).failsIf(_ => duplicateKeys != "LAST_WIN")
    )
  )

  /** @param operands is how many of them the result depends on */
  private def regex[E <: Expression: ClassTag](name: String, operands: Int = 4)(
      more: CallEntry[E] => CallEntry[E]
  ): Entry[E] = {
    def arguments(e: E) = withConstants(e).take(operands) ++ Option.when(needsCategories(e))(JavaText.categories)
    more(spark[E](name).arguments(arguments).option("words")(_ => JavaText.words))
      .only("with constant arguments, and a pattern that is matched exactly") { e =>
        hasConstants(e) && patterns(e).forall(pattern => Try(Pattern.compile(pattern)).isSuccess) && !truncates(
          e
        ) && !decodesUnsearched(e) &&
        binds(name, arguments(e).tail, e.dataType)
      }
  }

  private def patterns(e: Expression): Seq[String] =
    e.children.slice(1, if (e.isInstanceOf[StringToMap]) 3 else 2).flatMap(text)

  private def needsCategories(e: Expression): Boolean =
    patterns(e).exists(pattern => Seq("\\b", "\\B", "\\p", "\\P").exists(pattern.contains))

  private def truncates(e: Expression): Boolean =
    patterns(e).contains("") && Shim.truncatesEmptySplit(SQLConf.get) && PartialFunction.cond(e) {
      case split: StringSplit => integer(split.limit).forall(_ > 0)
      case _: StringToMap     => true
    }

  private def decodesUnsearched(e: Expression): Boolean =
    PartialFunction.cond(e) { case call: RegExpReplace => Shim.decodesUnsearched && !integer(call.pos).contains(1) }

  private def mayLackGroup(e: RegExpExtractBase): Boolean = {
    val count = text(e.regexp).flatMap(pattern => Try(Pattern.compile(pattern).matcher("").groupCount).toOption)
    !count.zip(integer(e.idx)).exists { case (groups, group) => 0 <= group && group <= groups }
  }

  private def duplicateKeys: String = CollectionFunctions.duplicateKeys._2

  /** Whether the library takes a call on any strings with these constants. */
  private def binds(name: String, constants: Seq[Expression], result: DataType): Boolean = {
    val (plan, column) = (new PlanBuilder(isDryRun = true), AttributeReference("text", StringType)())
    val input = Relation.read("strings", Types.positional(Seq(StringType)), Seq(column))
    val call = Call(Function.spark(name), column +: constants, result)
    val projected = Operators.project(plan, input, Seq(call), Seq(AttributeReference(name, result)()))
    Native.library.refusal(plan.finish(projected).bytes, PlanBuilder.schema(Types.positional(Seq(result)))) == null
  }
}
