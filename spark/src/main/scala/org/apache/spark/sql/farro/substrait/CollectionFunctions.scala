package org.apache.spark.sql.farro.substrait

import java.time.ZoneOffset

import scala.reflect.ClassTag
import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.objects.InvokeLike
import org.apache.spark.sql.catalyst.util.DateTimeConstants.MICROS_PER_DAY
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.farro.substrait.Entry.{partly, rewrite, spark}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Functions of arrays, maps and structs. [[Lambdas]] has the higher-order ones. */
private[farro] object CollectionFunctions {
  val KeyLimits = "with keys that are not floats"
  private val IndexLimits = "all but an index that may be null, in ANSI mode, into an array that can have no null"

  val entries: Seq[Entry[_]] = Seq(
    // Only an empty one gets here: the others have a form in Substrait.
    rewrite[CreateArray](e => Literal(new GenericArrayData(Array.empty[Any]), e.dataType)).total,
    spark[Size]("size").ansiIf(!_.legacySizeOfNull).total,
    spark[GetArrayItem]("array_item").ansiIf(_.failOnError).failsIf(_.failOnError).only(IndexLimits)(seesNulls),
    spark[GetArrayStructFields]("array_field").plus(e => Literal(e.ordinal)).total,
    rewrite[ElementAt](elementAt)
      .failsIf(e => isArray(e.left) && (e.failOnError || mayBeZero(e.right)))
      .only(IndexLimits)(seesNulls),
    spark[Slice]("slice"),
    spark[Reverse]("array_reverse").total.only("arrays")(isArray),
    spark[ArrayMin]("array_min").total,
    spark[ArrayMax]("array_max").total,
    spark[SortArray]("sort_array").option("zeros")(e => if (tellsZerosApart(e)) "SIGNED" else "EQUAL").total,
    spark[ArrayJoin]("array_join").total
      .only("with a replacement that cannot be null or fail")(_.nullReplacement.forall(isCertain)),
    spark[ArrayContains]("array_contains").total,
    spark[ArrayPosition]("array_position").total,
    spark[ArrayRemove]("array_remove").total,
    spark[ArrayDistinct]("array_distinct").total,
    spark[ArrayUnion]("array_union").total,
    spark[ArrayIntersect]("array_intersect").total,
    spark[ArrayExcept]("array_except").total,
    spark[ArraysOverlap]("arrays_overlap").total,
    spark[Concat]("array_concat:list").only("arrays")(isArray),
    spark[Flatten]("flatten").total,
    spark[ArraysZip]("arrays_zip:list").total,
    partly[Sequence]("integers; dates, by a constant number of days, or of months in UTC")(sequence),
    rewrite[ArrayRepeat](failingAsCompiled("array_repeat", _, 2)),
    partly[ArrayInsert]("without the legacy negative index")(insert)
      .failsIf(e => e.posExpr != Literal(1) && e.posExpr != Literal(-1)),
    partly[CreateMap](KeyLimits)(e => Option.when(hasExactKeys(e))(createMap(e))),
    spark[GetMapValue]("map_value").total,
    spark[MapKeys]("map_keys").total,
    spark[MapValues]("map_values").total,
    spark[MapEntries]("map_entries").total,
    building[MapFromArrays]("map_from_arrays").only(KeyLimits)(hasExactKeys),
    building[MapFromEntries]("map_from_entries").only(KeyLimits)(hasExactKeys),
    building[MapConcat]("map_concat:map").only(s"one or more maps, $KeyLimits")(e =>
      e.children.nonEmpty && hasExactKeys(e)
    )
  ) ++ Lambdas.entries

  /**
   * Whether Spark's interpreter may give another answer than its generated code, which the native functions follow. It
   * overflows on the end of a slice, takes the zeros of a sort as equal, and tests a repeat's count first. It also
   * wraps a timestamp's seconds sooner, keeps only 34 digits of a decimal that becomes a timestamp, takes a null limit
   * of an edit distance as 0, and evaluates a method's arguments after a null one.
   */
  def differsIfInterpreted(e: Expression): Boolean = e.exists {
    case Slice(_, _, Literal(length: Int, _)) => length > Int.MaxValue / 2
    case Slice(_, _, length)                  => !length.isInstanceOf[Size]
    case sort: SortArray                      => tellsZerosApart(sort)
    case ArrayRepeat(value, count)            => count.nullable && Evaluation.canFail(value)
    case _: MakeTimestamp                     => true
    case Cast(value, to, _, _)                =>
      to.existsRecursively(_ == TimestampType) &&
      value.dataType.existsRecursively(PartialFunction.cond(_) { case decimal: DecimalType => decimal.precision > 34 })
    case distance: Levenshtein => distance.threshold.exists(_.nullable)
    case call: InvokeLike      =>
      call.propagateNull && call.arguments.dropWhile(!_.nullable).drop(1).exists(Evaluation.canFail)
    case _ => false
  }

  /** Spark normalizes a new map's float keys or not, according to the way in which it evaluates the call. */
  def hasExactKeys(map: Expression): Boolean = !isFloat(map.dataType.asInstanceOf[MapType].keyType)

  def duplicateKeys: (String, String) = "duplicate_keys" -> SQLConf.get.getConf(SQLConf.MAP_KEY_DEDUP_POLICY).toString

  private def building[E <: Expression: ClassTag](name: String): CallEntry[E] =
    spark[E](name).option("duplicate_keys")(_ => duplicateKeys._2)

  private def isArray(e: Expression): Boolean = e.dataType.isInstanceOf[ArrayType]

  private def isFloat(dataType: DataType): Boolean = dataType == FloatType || dataType == DoubleType

  /** Spark may take the result to be never null, and then its generated code reads a null index as a number. */
  private def seesNulls(e: Expression): Boolean = e.nullable || !e.children.exists(_.nullable)

  private def mayBeZero(position: Expression): Boolean = !position.isInstanceOf[Literal] || position == Literal(0)

  /** Generated code evaluates a replacement first, and may give null whenever one could be null. */
  private def isCertain(e: Expression): Boolean = !e.nullable && !Evaluation.canFail(e)

  /** Generated code has Java sort the floats themselves where it can. */
  private def tellsZerosApart(sort: SortArray): Boolean = PartialFunction.cond(sort.dataType) {
    case ArrayType(item, false) => isFloat(item) && sort.ascendingOrder.eval() == true
  }

  private def elementAt(e: ElementAt): Expression =
    if (!isArray(e.left)) GetMapValue(e.left, e.right)
    else
      Call(Function.spark("element_at"), e.children ++ e.defaultValueOutOfBound, e.dataType)
        .in(if (e.failOnError) EvalMode.ANSI else EvalMode.LEGACY)
        .failingAs(e)

  /** Its errors do not depend on the item, which the native call does not report. */
  private def insert(e: ArrayInsert): Option[Expression] = Option.when(!e.legacyNegativeIndex) {
    Call(Function.spark("array_insert"), e.children, e.dataType)
      .failingAs(e.copy(itemExpr = Literal(null, e.itemExpr.dataType)))
  }

  private def sequence(e: Sequence): Option[Expression] = {
    def dates(name: String, step: Int*) = failingAsCompiled(name, e, 2, step.map(Literal(_)))
    def isInUtc = e.zoneId.normalized == ZoneOffset.UTC
    val step = e.stepOpt.map(step => Option.when(step.foldable)(Try(step.eval()).toOption).flatten -> step.dataType)
    PartialFunction.condOpt((e.start.dataType, step)) {
      case (_: IntegralType, _) => failingAsCompiled("sequence", e, e.children.size)
      case (DateType, None)     => dates("sequence")
      case (DateType, Some((Some(micros: Long), _: DayTimeIntervalType)))
          if micros != 0 && micros % MICROS_PER_DAY == 0 =>
        dates("sequence", (micros / MICROS_PER_DAY).toInt)
      case (DateType, Some((Some(months: Int), _: YearMonthIntervalType))) if months.isValidShort && isInUtc =>
        dates("month_sequence", months)
    }
  }

  /** For an expression whose generated code raises another error than its interpreter. Later children are constant. */
  private def failingAsCompiled(name: String, e: Expression, operands: Int, more: Seq[Literal] = Nil): Expression = {
    val (read, constant) = e.children.splitAt(operands)
    val types = read.map(_.dataType).toList
    val bound = e.withNewChildren(types.indices.map(at => BoundReference(at, types(at), nullable = true)) ++ constant)
    Call(
      Function.spark(name),
      read ++ more,
      e.dataType,
      Nil,
      Some(new Replay(types, UnsafeProjection.create(bound)(_)))
    )
  }

  /** As in generated code. */
  private def createMap(e: CreateMap): Expression =
    if (e.children.isEmpty) Literal(e.eval(), e.dataType)
    else MapFromArrays(CreateArray(e.keys), CreateArray(e.values))
}
