package org.apache.spark.sql.farro.substrait

import java.util.Locale

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.json.JSONOptions
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Entry.spark
import org.apache.spark.sql.farro.substrait.Undecided.onOperand
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.types._

/** Functions of JSON. */
private[farro] object JsonFunctions {
  private val Limits = "with no option but `timestampFormat`; not of binaries, intervals or times"

  val entries: Seq[Entry[_]] = Seq(
    reading(spark[GetJsonObject]("get_json_object"))
      .plus(e => constant(e.path).get)
      .option("digits")(_ => Casts.digits)
      .only("with a constant path")(e => constant(e.path).exists(path => Shim.readsJsonPath(path.value.toString))),
    reading(spark[JsonToStructs]("from_json"))
      .plus(e => Literal(null, e.dataType))
      .plusAll(e => settings(e.dataType, e.options, e.timeZoneId))
      .option("digits")(_ => Casts.digits)
      .option("host_raises")(mayBeLegacyTime)
      .failsIf(mayBeLegacyTime)
      .only(Limits)(e => isPlain(e.dataType, e.options) && isReadPlainly(e))
  )

  /** The one row of a `json_tuple`, in an array. */
  def rows(tuple: JsonTuple): Expression = {
    val (json, fields) = (tuple.children.head, tuple.children.tail.map(constant))
    if (fields.contains(None)) GeneratedRows(tuple)
    else {
      val row = GetArrayItem(GeneratedRows(onOperand(tuple)), Literal(0), failOnError = false)
      val arguments = Seq(json, Undecided(row), names(fields.flatten.map(_.value.toString)))
      CreateArray(Seq(Call(Function.spark("json_tuple"), arguments, row.dataType, Seq("digits" -> Casts.digits))))
    }
  }

  def reading[E <: Expression](entry: CallEntry[E]): CallEntry[E] =
    entry.arguments(e => Seq(e.children.head, Undecided(onOperand(e)))).total

  /** @param of gives the type of the value, the options and the time zone */
  def writing[E <: Expression](
      entry: CallEntry[E]
  )(of: E => (DataType, Map[String, String], Option[String])): Entry[E] =
    entry
      .plusAll { e =>
        val (dataType, options, zone) = of(e)
        val byDefault = Option.unless(printsSecondsOfOffsets)("" -> "yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
        settings(dataType, if (options.isEmpty) byDefault.toMap else options, zone)
      }
      .option("digits")(_ => Casts.digits)
      .total
      .only(Limits)(e => isPlain(of(e)._1, of(e)._2) && SQLConf.get.jsonGeneratorIgnoreNullFields)

  /** Whether the default format shows the seconds of a zone's offset. That came with a setting, in a patch release. */
  private def printsSecondsOfOffsets: Boolean =
    new JSONOptions(Map.empty[String, String], "UTC", "").timestampFormatInWrite.contains("XXXXX")

  private def mayBeLegacyTime(e: JsonToStructs): Boolean =
    TimePatterns.triesLegacyParser && e.dataType.existsRecursively(_.isInstanceOf[DatetimeType])

  private def constant(e: Expression): Option[Literal] =
    StringFunctions.constant(e).filter(_ => e.dataType == StringType).map(Literal(_, StringType))

  private def names(all: Seq[String]): Literal = {
    // Spark would write a question mark.
    refuse(all.exists(_.codePoints.anyMatch(Character.getType(_) == Character.SURROGATE)), "half of a surrogate pair")
    Literal.create(all, ArrayType(StringType))
  }

  private def settings(dataType: DataType, options: Map[String, String], zone: Option[String]): Seq[Expression] = Seq(
    names(Types.fieldNames(dataType)),
    Literal.create(options.values.headOption.orNull, StringType),
    if (dataType.existsRecursively(_ == TimestampType)) TimeCasts.zone(CurrentDate(zone)) else Literal(0)
  )

  private def isPlain(dataType: DataType, options: Map[String, String]): Boolean =
    options.size <= 1 && options.values.forall(TimePatterns.formats) && options.keys.forall(
      _.toLowerCase(Locale.ROOT) == "timestampformat"
    ) &&
      !dataType.existsRecursively {
        case struct: StructType                          => struct.exists(_.getExistenceDefaultValue().isDefined)
        case MapType(key, _, _)                          => key != StringType && !key.isInstanceOf[IntegralType]
        case DateType | TimestampType | TimestampNTZType =>
          SQLConf.get.legacyTimeParserPolicy == LegacyBehaviorPolicy.LEGACY
        case BooleanType | StringType | _: NumericType | _: ArrayType => false
        case _                                                        => true
      }

  private def isReadPlainly(e: JsonToStructs): Boolean = {
    val conf = SQLConf.get
    e.options.values.forall(TimePatterns.parses) && conf.jsonEnablePartialResults && !conf.getConf(
      SQLConf.LEGACY_ALLOW_EMPTY_STRING_IN_JSON
    ) &&
    !e.dataType.existsRecursively(PartialFunction.cond(_) { case struct: StructType =>
      struct.fieldNames.distinct.length < struct.size || struct.fieldNames.contains(conf.columnNameOfCorruptRecord)
    })
  }
}

/** All the rows that a generator yields for one of its input, as an array. */
private[farro] final case class GeneratedRows(child: Expression) extends UnaryExpression with CodegenFallback {
  override def dataType: DataType = child.dataType
  override def nullable: Boolean = false
  override def prettyName: String = child.prettyName

  override def eval(input: InternalRow): Any =
    new GenericArrayData(child.asInstanceOf[Generator].eval(input).iterator.toArray[Any])

  override protected def withNewChildInternal(changed: Expression): GeneratedRows = copy(changed)
}
