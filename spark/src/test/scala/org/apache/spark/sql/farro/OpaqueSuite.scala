package org.apache.spark.sql.farro

import org.apache.spark.sql.catalyst.util.{ArrayData, GenericArrayData}
import org.apache.spark.sql.execution.ExtendedMode
import org.apache.spark.sql.functions.udf
import org.apache.spark.sql.types._

@SQLUserDefinedType(udt = classOf[PointType])
final case class Point(x: Double, y: Double)

final class PointType extends UserDefinedType[Point] {
  override def sqlType: DataType = ArrayType(DoubleType, containsNull = false)
  override def userClass: Class[Point] = classOf[Point]
  override def serialize(point: Point): Any = new GenericArrayData(Array(point.x, point.y))

  override def deserialize(stored: Any): Point = {
    val values = stored.asInstanceOf[ArrayData]
    Point(values.getDouble(0), values.getDouble(1))
  }
}

/** Values that native operators carry, and that only Spark's code reads. */
class OpaqueSuite extends JvmCallSuite {
  private val hasVariantsAndCollations = SparkVersion.isAtLeast("4.0")

  /** Spark 3.5 has only two such types, which stand in for the others there. */
  private val values = {
    val (interval, point) = ("make_interval(k, 1, 2, tiny)", "point(k)")
    if (!hasVariantsAndCollations) Seq(point, interval, interval, point, point)
    else Seq("to_variant_object(pair)", "CAST(k AS VARIANT)", interval, "s COLLATE UTF8_LCASE", point)
  }

  override protected def beforeEach(): Unit = {
    super.beforeEach()
    plain(spark.sql(Awkward.rows(300, seed = 12)).write.mode("ignore").saveAsTable("t"))
    spark.udf.register("point", udf((k: Int) => Point(k.toDouble, 0.5)))
    val columns = values.zipWithIndex.map { case (value, at) => s"$value AS v$at" }
    spark.sql(s"CREATE TEMP VIEW o AS SELECT /*+ REPARTITION(3, id) */ id, k, ${columns.mkString(", ")} FROM t")
  }

  private def each(template: String): String = values.indices.map(at => template.replace("?", s"v$at")).mkString(", ")

  testBothWays("they pass through exchanges, sorts, joins, windows and unions") {
    checkInside("SELECT * FROM o ORDER BY k, id", isOrdered = true)
    checkInside("SELECT *, rank() OVER (PARTITION BY k ORDER BY id) FROM (SELECT * FROM o UNION ALL SELECT * FROM o)")
    for (hint <- Seq("BROADCAST", "MERGE"))
      checkInside(s"SELECT /*+ $hint(b) */ * FROM o a LEFT JOIN o b ON a.id = b.k")
  }

  test("a struct of no fields is carried") {
    set(Settings.Strict.key -> false)
    val rows = "SELECT /*+ REPARTITION(3, id) */ id, if(k > 0, struct(), NULL) AS e, array(struct()) AS list FROM t"
    assert(
      nodes(check(s"SELECT id, e, list, e IS NULL, hash(e), struct(e, id) FROM ($rows)")).contains("FarroExchange")
    )
    check(s"SELECT e, count(*) FROM ($rows) GROUP BY e")
  }

  test("they pass through conditions, structs and arrays") {
    checkInside(
      s"SELECT ${each("? IS NULL, if(k > 0, ?, NULL), coalesce(if(id > 9, ?, NULL), ?), array(?, NULL)")} FROM o"
    )
    checkInside("SELECT id, e.* FROM o, LATERAL inline(array(struct(v0, v3, v4), struct(v0, v3, v4))) e")
    if (hasVariantsAndCollations) checkInside("SELECT id, e.* FROM o, LATERAL variant_explode_outer(v0) e")
  }

  test("Spark's code reads them") {
    checkInside("SELECT string(v2), hash(v2), string(v4) FROM o")
    assume(hasVariantsAndCollations)
    checkInside(
      """SELECT variant_get(v0, '$.y', 'string'), int(v1), string(v2), hash(v2, v3), v3 = 'A', v3 IN ('a', 'b'),
        |instr(v3, 'A'), least(v3, 'B'), string(v4), array_contains(array(v3), 'A') FROM o""".stripMargin
    )
    checkInside("SELECT k, schema_of_variant_agg(v0), size(collect_list(v4)) FROM o GROUP BY k")
  }

  test("no native operator takes them for keys") {
    assume(hasVariantsAndCollations)
    val sparks = Seq(
      "SELECT id FROM o ORDER BY v3, id LIMIT 40",
      "SELECT count(*) FROM o GROUP BY v3",
      "SELECT count(*) FROM o GROUP BY v2",
      "SELECT id, count(*) OVER (PARTITION BY v3) FROM o",
      "SELECT id, spark_partition_id() FROM (SELECT /*+ REPARTITION(4, v3) */ * FROM o)",
      "SELECT lower(max(v3)) FROM o"
    )
    for (query <- sparks) assert(reasons(check(query)).exists(!_.contains("a call of the JVM")), query)
    for (hint <- Seq("BROADCAST", "MERGE")) check(s"SELECT /*+ $hint(b) */ a.id, b.id FROM o a JOIN o b ON a.v3 = b.v3")
  }

  test("a struct with a null interval equals one that Spark made") {
    val made = "named_struct('i', if(id > 9, make_interval(int(id)), NULL))"
    val shuffled = s"SELECT /*+ REPARTITION(2, id) */ id, if(id = 0, NULL, $made) s FROM range(0, 2, 1, 1)"
    check(s"SELECT size(collect_set(coalesce(s, $made))) FROM ($shuffled)")
  }

  test("caches, files and Arrow get them from Spark") {
    spark.sql("CACHE TABLE kept AS SELECT id, v0, v3, v4 FROM o")
    check(s"SELECT * FROM kept WHERE ${if (hasVariantsAndCollations) "v3 = 'A'" else "id > 9"}")
    spark.sql("UNCACHE TABLE kept")
    spark.sql("SELECT id, v0, v3, v4 FROM o").write.parquet(path("opaque"))
    val (written, expected) = (s"SELECT * FROM parquet.`${path("opaque")}`", "SELECT id, v0, v3, v4 FROM o")
    assert(plain(new Answer(spark.sql(written)).difference(new Answer(spark.sql(expected)), isOrdered = false)).isEmpty)
    val sent = if (hasVariantsAndCollations) "v1, v2, v4" else "v4"
    def messages = spark.sql(s"SELECT $sent FROM o WHERE id = 7").toArrowBatchRdd.collect().map(_.toSeq).toSeq
    assert(messages == plain(messages) && messages.nonEmpty)
  }

  test("EXPLAIN names the call that reads one") {
    assume(hasVariantsAndCollations)
    val explained = spark.sql("SELECT length(v3) FROM o").queryExecution.explainString(ExtendedMode)
    assert(explained.contains("a call of the JVM: expression length(STRING COLLATE UTF8_LCASE)"))
  }
}
