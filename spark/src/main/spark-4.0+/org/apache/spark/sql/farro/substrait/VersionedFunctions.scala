package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.ListAgg
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.json.{JsonExpressionUtils, StructsToJsonEvaluator}
import org.apache.spark.sql.catalyst.expressions.objects.Invoke
import org.apache.spark.sql.catalyst.expressions.url.ParseUrlEvaluator
import org.apache.spark.sql.catalyst.expressions.variant.VariantExplode
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.{call, imperative, Parts}
import org.apache.spark.sql.farro.substrait.CollectionBuffers.{isFlat, ofList}
import org.apache.spark.sql.farro.substrait.Entry.{invoked, rewrite, spark, static}
import org.apache.spark.sql.farro.substrait.JsonFunctions.{reading, writing}
import org.apache.spark.sql.farro.substrait.RandomFunctions.{seed, seeded}
import org.apache.spark.sql.types.{ArrayType, DataType}

/** The functions that came with Spark 4.0, or that have had another form since. */
private[farro] object VersionedFunctions {
  val entries: Seq[Entry[_]] = Seq(
    rewrite[VariableReference](Shim.withoutVariables).total,
    spark[DayName]("date_format").plus(_ => Text("EEE")),
    spark[MonthName]("date_format").plus(_ => Text("MMM")),
    spark[RandStr]("randstr")
      .arguments(e => seeded(seed(e)) :+ Literal(e.length.eval()))
      .total
      .only("of up to 65,535 characters")(e => PartialFunction.cond(e.length.eval()) { case n: Int => n >>> 16 == 0 }),
    reading(static(classOf[JsonExpressionUtils], "lengthOfJsonArray", "json_array_length")),
    reading(static(classOf[JsonExpressionUtils], "jsonObjectKeys", "json_object_keys")),
    writing(invoked(classOf[StructsToJsonEvaluator], "evaluate", "to_json")) { call =>
      val writer = call.targetObject.eval().asInstanceOf[StructsToJsonEvaluator]
      (writer.inputSchema, writer.options, writer.timeZoneId)
    }
  ) ++ EncodingFunctions.ofUrls(ofUrl)

  def aggregates: Seq[Buffer.Entry] = Seq(
    imperative[ListAgg]("by keys that are not arrays or structs", _.orderExpressions.forall(isFlat))(ofListAgg)
  )

  /** The rows that a generator yields for one of its input, as an array of structs. */
  def rows(generator: Generator): Option[Expression] =
    PartialFunction.condOpt(generator) { case VariantExplode(child) => VariantRows(child) }

  private def ofListAgg(buffer: Buffer, list: ListAgg): Parts = {
    val item =
      if (!list.needSaveOrderValue) list.child
      else CaseWhen(Seq(IsNotNull(list.child) -> CreateStruct.create(list.child +: list.orderExpressions.map(_.child))))
    val order = list.orderExpressions.map { key =>
      Literal((if (key.isAscending) 0 else 1) + (if (key.nullOrdering == NullsFirst) 2 else 0))
    }
    val delimiter = Option(list.delimiter.eval()).fold(Literal(""))(Literal(_, list.delimiter.dataType))
    ofList(buffer, item) { items =>
      call("listagg:list_vbin_i32", Seq(items, delimiter) ++ order, list.dataType)
    }
  }

  private def ofUrl(name: String): CallEntry[Invoke] = {
    def raises(call: Invoke) = call.targetObject.eval().asInstanceOf[ParseUrlEvaluator].failOnError
    invoked(classOf[ParseUrlEvaluator], "evaluate", name).ansiIf(raises).failsIf(raises)
  }
}

/** What `variant_explode` yields, as one value, so that Spark's code can compute it inside the native operator. */
private final case class VariantRows(child: Expression) extends UnaryExpression with CodegenFallback {
  @transient private lazy val generator = VariantExplode(child)

  override def prettyName: String = "variant_explode"
  override def dataType: DataType = ArrayType(generator.elementSchema)
  override def eval(row: InternalRow): Any = new GenericArrayData(generator.eval(row).iterator.toArray[Any])
  override protected def withNewChildInternal(changed: Expression): Expression = copy(changed)
}
