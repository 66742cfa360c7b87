package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.substrait.Entry.spark
import org.apache.spark.sql.farro.substrait.JsonFunctions.{reading, writing}

/** The functions that have another form from Spark 4.0 on. */
private[farro] object VersionedFunctions {
  val entries: Seq[Entry[_]] = Seq(
    spark[ArrayAppend]("array_insert")
      .arguments(e => Seq(e.left, Literal(-1), e.right))
      .total
      .only("unless the array can be null and the item can fail")(e =>
        !e.left.nullable || !Evaluation.canFail(e.right)
      ),
    // Until 3.5.2, which made it a static method.
    spark[Base64]("base64").total,
    replacing(spark[Encode]("encode")),
    replacing(spark[StringDecode]("decode")),
    reading(spark[LengthOfJsonArray]("json_array_length")),
    reading(spark[JsonObjectKeys]("json_object_keys")),
    writing(spark[StructsToJson]("to_json"))(e => (e.child.dataType, e.options, e.timeZoneId))
  ) ++ EncodingFunctions.ofUrls(name => spark[ParseUrl](name).ansiIf(_.failOnError).failsIf(_.failOnError))

  def aggregates: Seq[Buffer.Entry] = Nil

  def rows(generator: Generator): Option[Expression] = None

  private def replacing[E <: Expression](entry: CallEntry[E]): Entry[E] = EncodingFunctions
    .inCharset(entry)
    .option("on_fault")(_ => "REPLACE")
    .total
    .only("with a constant character set other than UTF-32")(EncodingFunctions.charset(_).nonEmpty)
}
