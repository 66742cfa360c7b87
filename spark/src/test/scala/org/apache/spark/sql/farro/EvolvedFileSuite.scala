package org.apache.spark.sql.farro

import org.apache.spark.sql.types._

/** Files whose schema is not the table's, through both of Spark's sources and both of its readers. */
class EvolvedFileSuite extends FarroSuite {
  private val Vectorized = "spark.sql.parquet.enableVectorizedReader"

  private def write(name: String, columns: String*): Unit =
    plain(spark.range(0, 300, 1, 1).selectExpr(columns: _*).write.mode("append").parquet(path(name)))

  private def view(name: String, schema: StructType): Unit =
    spark.read.schema(schema).parquet(path(name)).createOrReplaceTempView("t")

  private def view(name: String, schema: String): Unit = view(name, StructType.fromDDL(schema))

  /** Whether every file was read natively. The rows or the error are Spark's in any case. */
  private def isNative(query: String): Boolean = {
    val answer = compare(query, isOrdered = false)
    answer.outcome.isSuccess && {
      val scans = collectWithSubqueries(answer.plan) { case node if node.metrics.contains("filesOnSpark") => node }
      assert(scans.nonEmpty, answer.plan)
      scans.forall(_.metrics("filesOnSpark").value == 0)
    }
  }

  private def eachReader(body: => Unit): Unit = for (first <- Seq("parquet", ""); isVectorized <- Seq(true, false)) {
    set("spark.sql.sources.useV1SourceList" -> first, Vectorized -> isVectorized)
    withClue(s"first source: ${first.nonEmpty}, vectorized: $isVectorized")(body)
  }

  private val narrow = Seq(
    "byte" -> "tinyint(id - 150 + if(id < 22, 22, 0) - if(id > 277, 22, 0))",
    "short" -> "smallint(id * 200 - 30000)",
    "int" -> "if(id % 7 = 0, NULL, int(id * 14000000 - 2100000000))",
    "few" -> "int(id % 3)",
    "long" -> "(id - 150) * 60000000000000000",
    "float" -> "CASE id WHEN 1 THEN float('NaN') WHEN 2 THEN float('-0') ELSE float(id / 7) END",
    "day" -> "date_add(DATE '1500-01-01', int(id * 999))",
    "small" -> "CAST(id % 5 * 1234.56 - 3000 AS DECIMAL(7, 2))",
    "middle" -> "CAST(id * 12345678.91 AS DECIMAL(14, 2))",
    "large" -> "CAST(id * -1234567891234567.89 AS DECIMAL(22, 2))"
  )

  override protected def prepare(): Unit = {
    write("narrow", narrow.map { case (name, value) => s"$value AS `$name`" }: _*)
    val pair = "if(id % 3 = 0, NULL, named_struct('x', int(id), 'y', string(id)))"
    write(
      "nested",
      "id",
      s"$pair AS s",
      s"if(id % 5 = 0, NULL, array($pair, $pair)) AS a",
      s"map(int(id), $pair) AS m",
      s"if(id % 4 = 0, NULL, named_struct('inner', $pair, 'z', id)) AS deep"
    )
  }

  private val always =
    Seq("byte SHORT", "short INT", "small DECIMAL(9, 2)", "middle DECIMAL(18, 2)", "large DECIMAL(38, 2)")

  private val since4 = Seq(
    Seq(
      "byte LONG",
      "short DOUBLE",
      "int LONG",
      "few LONG",
      "float DOUBLE",
      "small DECIMAL(12, 2)",
      "middle DECIMAL(30, 2)"
    ),
    Seq("byte DECIMAL(10, 0)", "int DOUBLE", "few DECIMAL(25, 3)", "long DECIMAL(21, 1)", "day TIMESTAMP_NTZ"),
    Seq("int DECIMAL(12, 2)", "small DECIMAL(9, 4)", "middle DECIMAL(20, 5)", "large DECIMAL(38, 10)")
  )

  test("a narrower type is read natively wherever Spark's vectors take it") {
    for (columns <- always +: since4) {
      view("narrow", columns.mkString(", "))
      assert(isNative("SELECT * FROM t") == ((columns eq always) || SparkVersion.isAtLeast("4.0")), columns)
    }
  }

  test("each reader gives the same values for a narrower type") {
    eachReader(for (columns <- always +: since4) {
      view("narrow", columns.mkString(", ")); isNative("SELECT * FROM t")
    })
  }

  test("Spark raises its error for a type that it does not widen") {
    val columns = Seq("long INT", "long DOUBLE", "int FLOAT", "int DECIMAL(9, 0)", "day TIMESTAMP", "int STRING") ++
      Seq("small DECIMAL(7, 3)", "middle DECIMAL(14, 1)", "int INTERVAL DAY", "int BYTE", "int STRUCT<a: INT>")
    for (column <- columns) {
      view("narrow", column)
      assert(!isNative("SELECT * FROM t"), column)
    }
  }

  test("statistics of a narrower type rule out just the rows that they may") {
    assume(SparkVersion.isAtLeast("4.0"))
    view("narrow", "int LONG, few DOUBLE, float DOUBLE, day TIMESTAMP_NTZ, small DECIMAL(18, 2), middle DECIMAL(20, 5)")
    val tests = Seq("int < 5000000000", "int > 5000000000", "int = -2086000000", "few > 1.5", "few < 0.5") ++
      Seq("float = double(float(3 / 7))", "float > 1e30", "day > TIMESTAMP_NTZ '2300-01-01 00:00:01'") ++
      Seq("day < TIMESTAMP_NTZ '1500-01-01 00:00:01'", "small = -3000", "middle < 0.00001", "middle > 5")
    for (test <- tests) assert(isNative(s"SELECT * FROM t WHERE $test"), test)
    // Spark skips row groups by the last 32 bits of this constant.
    assert(!isNative("SELECT * FROM t WHERE small < 30000000"))
  }

  test("a missing column or field is null, at any depth") {
    val pair = "STRUCT<w: DATE, X: INT>"
    eachReader {
      view(
        "nested",
        s"id LONG, more STRING, s $pair, a ARRAY<$pair>, m MAP<INT, $pair>, deep STRUCT<inner: $pair>, n $pair"
      )
      assert(isNative("SELECT * FROM t WHERE more IS NULL AND s.w IS NULL"))
    }
    assert(isNative("SELECT count(*), count(more), count(n) FROM t") && isNative("SELECT id FROM t WHERE more = 'a'"))
    set("spark.sql.caseSensitive" -> true)
    view("nested", "ID LONG, s STRUCT<X: INT, y: STRING>")
    assert(isNative("SELECT * FROM t"))
  }

  test("a struct that has none of the requested fields is what Spark makes of it") {
    val other = "STRUCT<v: INT, w: STRING>"
    val legacy = "spark.sql.legacy.parquet.returnNullStructIfAllFieldsMissing"
    for (isLegacy <- Seq(false, true).take(if (SparkVersion.isAtLeast("4.1")) 2 else 1)) eachReader {
      set(legacy -> isLegacy)
      view("nested", s"s $other, a ARRAY<$other>, deep STRUCT<inner: $other>")
      assert(isNative("SELECT * FROM t"))
      view("nested", s"deep STRUCT<inner: $other, z: LONG>, m MAP<INT, $other>")
      assert(isNative("SELECT deep FROM t"))
      isNative("SELECT m FROM t")
    }
  }

  test("a folder's name gives no value to a missing column") {
    write("folder/more=1", "id")
    view("folder/more=1", "id LONG, more INT")
    assert(isNative("SELECT * FROM t"))
  }

  test("columns and fields are found by their ids") {
    def field(name: String, kind: DataType, id: Int) =
      StructField(name, kind, metadata = new MetadataBuilder().putLong("parquet.field.id", id.toLong).build())
    def schema(fields: StructField*) = StructType(fields)
    val stored =
      schema(field("a", LongType, 1), field("b", LongType, 2), field("s", schema(field("x", LongType, 4)), 3))
    val rows = spark.range(0, 9, 1, 1).selectExpr("id", "-id", "struct(id * 2)")
    plain(spark.createDataFrame(rows.rdd, stored).write.parquet(path("ids")))
    val renamed =
      schema(field("c", LongType, 2), field("r", schema(field("y", LongType, 4), field("z", LongType, 7)), 3))
    for (usesIds <- Seq(true, false)) eachReader {
      set("spark.sql.parquet.fieldId.read.enabled" -> usesIds)
      view("ids", renamed.add(field("d", LongType, 9)).add("a", LongType))
      assert(isNative("SELECT * FROM t"))
      view("ids", schema(field("a", LongType, 2), field("b", LongType, 1)))
      assert(isNative("SELECT * FROM t WHERE a < 0") != usesIds)
      view("nested", schema(field("id", LongType, 1)))
      assert(!isNative("SELECT * FROM t"))
    }
  }

  test("a column that was added with a default has that in older files") {
    plain {
      spark.sql("CREATE TABLE defaults USING parquet AS SELECT id FROM range(5)")
      spark.sql(
        "ALTER TABLE defaults ADD COLUMNS (n INT DEFAULT 7, s STRING DEFAULT 'x', d DECIMAL(20, 2) DEFAULT 1.5)"
      )
      spark.sql("INSERT INTO defaults VALUES (9, NULL, 'y', 2)")
    }
    assert(isNative("SELECT id, n, s FROM defaults") && isNative("SELECT id FROM defaults WHERE n = 7"))
    assert(!isNative("SELECT * FROM defaults"))
    set(Vectorized -> false)
    isNative("SELECT n, id FROM defaults")
  }

  test("the fields of _metadata are read, with the row index of a split file") {
    val rows = spark.range(0, 9000, 1, 1).selectExpr("id", "md5(string(id)) AS file_name", "id % 2 AS p")
    plain(rows.write.option("parquet.block.size", 30000).partitionBy("p").parquet(path("a b%")))
    set("spark.sql.files.maxPartitionBytes" -> 50000)
    spark.read.parquet(path("a b%")).select("*", "_metadata").createTempView("m")
    assert(isNative("SELECT * FROM m"))
    assert(isNative("SELECT id, _metadata.row_index FROM m WHERE id > 7000 AND _metadata.row_index % 3 = 0"))
    assert(isNative("SELECT _metadata.file_name, max(_metadata.row_index) FROM m GROUP BY 1"))
  }

  test("input_file_name is read as a column, also of a file that Spark reads") {
    write("c d%", "smallint(id) AS a")
    write("c d%", "int(id) AS a")
    view("c d%", "a SHORT")
    assert(!isNative("SELECT input_file_name(), a FROM t WHERE a > 3 AND input_file_name() LIKE '%.parquet'"))
    view("c d%", "a INT")
    assert(
      isNative(
        "SELECT f, count(*) FROM (SELECT input_file_name() AS f, monotonically_increasing_id() FROM t) GROUP BY f"
      )
    )
    assert(isNative("SELECT a FROM t WHERE input_file_name() LIKE 'file:%c%20d%'"))
    checkFallback("SELECT input_file_name(), explode(array(a)), input_file_block_length() FROM t", "input file")
  }

  testBothWays("Spark's second source is native, with its partitions, its filters and reused exchanges") {
    val name = path(s"second${spark.conf.get("spark.sql.adaptive.enabled")}")
    plain(
      spark.range(200).selectExpr("id", "id % 4 AS p", "string(id % 3) AS q").write.partitionBy("p", "q").parquet(name)
    )
    set("spark.sql.sources.useV1SourceList" -> "")
    spark.read.parquet(name).createTempView("v")
    assert(metric(check("SELECT q, id FROM v WHERE p = 1 AND id > 50"), "FarroBatchScan", "numOutputRows") == 37)
    assert(isNative("SELECT count(*) FROM v") && isNative("SELECT * FROM v WHERE p = 9"))
    val sums = "(SELECT id % 9 AS k, sum(p) FROM v WHERE id > %d GROUP BY 1)".replace("% 9", "%% 9")
    def reuses(a: Int, b: Int) =
      nodes(check(s"SELECT /*+ MERGE(a) */ * FROM ${sums.format(a)} a JOIN ${sums.format(b)} b USING (k)"))
        .contains("ReusedExchange")
    assert(reuses(5, 5) && !reuses(5, 6))
    set("spark.sql.parquet.aggregatePushdown" -> true)
    checkFallback("SELECT max(id) FROM v", "footers")
  }
}
