package org.apache.spark.sql.farro

import java.io.File

import scala.jdk.CollectionConverters._
import scala.util.Using

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.parquet.ParquetReadOptions
import org.apache.parquet.column.statistics.Statistics
import org.apache.parquet.hadoop.ParquetFileReader
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData
import org.apache.parquet.hadoop.util.HadoopInputFile
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.INT96
import org.scalatest.tags.Slow

/** A written file serves its readers as well as Spark's own file of the same rows does. */
@Slow
class WrittenFileSuite extends FarroSuite {
  private def pick(salt: Int, count: Int) = s"pmod(xxhash64(id, $salt), $count)"
  private def skewed(salt: Int, count: Int) = s"int(pow($count, ${pick(salt, 1000000)} / 1e6))"
  private def word(number: String) = s"lower(conv(pmod(xxhash64($number), 2000000000), 10, 36))"

  private val tables = Map(
    "events" -> Seq(
      "id",
      s"${skewed(1, 1000000)} AS visitor",
      "md5(string(id div 6)) AS session",
      "regexp_replace(md5(string(-id)), '(.{8})(.{4})(.{4})(.{4})', '$1-$2-$3-$4-') AS request",
      s"array('view', 'click', 'cart', 'buy')[${skewed(2, 5)} - 1] AS kind",
      s"concat('https://shop.example.com/', ${word(pick(3, 40))}, '/item/', ${skewed(4, 500000)}, '?ref=', ${pick(5, 9)}) AS url",
      s"if(${pick(6, 5)} = 0, ${word(skewed(7, 3000))}, NULL) AS campaign",
      s"timestamp_millis(1700000000000 + id * 250 + ${pick(8, 250)}) AS moment",
      s"${pick(9, 1000000000)} / 7e5 AS seconds",
      s"${pick(10, 50)} = 0 AS is_bot"
    ),
    "orders" -> Seq(
      "id div 4 AS basket",
      s"int(${pick(1, 150000)}) AS customer",
      s"smallint(${pick(2, 50)}) AS quantity",
      s"CAST(${skewed(3, 90000)} / 100 AS decimal(9, 2)) AS price",
      s"CAST(${pick(4, 100000000)} / 100 AS decimal(18, 2)) AS total",
      s"CAST(${pick(5, 100000000)} / 100 AS decimal(38, 6)) AS converted",
      s"CAST(${pick(6, 11)} / 100 AS decimal(20, 2)) AS discount",
      s"float(${pick(7, 500)} / 10) AS weight",
      s"date_add(date'2020-01-01', int(id div 100 + ${pick(8, 30)})) AS shipped",
      "timestamp_seconds(1700000000 + id div 40 * 60) AS placed",
      s"concat_ws(' ', ${(9 to 13).map(salt => word(skewed(salt, 2000))).mkString(", ")}) AS note"
    ),
    "profiles" -> Seq(
      "id",
      s"transform(array_repeat(0, int(${pick(1, 5)})), (x, i) -> ${word("pmod(hash(id, i), 200)")}) AS tags",
      s"map('os', ${word(pick(2, 6))}, 'build', string(${pick(3, 100000)})) AS properties",
      s"if(${pick(4, 9)} = 0, NULL, transform(sequence(0, ${pick(5, 3)}), i -> named_struct(" +
        "'sku', hash(id, i), 'price', pmod(hash(i, id), 5000) / 1e2, 'at', timestamp_seconds(1700000000 + id + i)))) AS items",
      s"named_struct('city', ${word(skewed(6, 5000))}, 'latitude', ${pick(7, 90000000)} / 1e6) AS home"
    ),
    "floats" -> Seq(
      "id",
      "double(id) AS rising",
      "float(-id) AS falling",
      "if(id = 50000, double('NaN'), id) AS with_nan",
      "float('NaN') AS all_nan",
      "if(id < 20000, NULL, if(id < 40000, -0D, if(id < 60000, 0D, id))) AS zeros",
      "if(id % 2 = 0, double('-Infinity'), double('Infinity')) AS infinite",
      "array(double(id)) AS list",
      "concat(repeat('/long/prefix', 7), id + 100000) AS path"
    )
  )

  override protected def prepare(): Unit = for ((name, columns) <- tables) {
    val rows = spark.sql(s"SELECT ${columns.mkString(", ")} FROM range(0, 110000, 1, 1)")
    spark.createDataFrame(rows.rdd, rows.schema).localCheckpoint().createGlobalTempView(name)
  }

  private var written = 0

  /** Spark's file and farro's. */
  private def write(query: String, options: (String, String)*): (File, File) = {
    set(Settings.Strict.key -> false)
    def file(): File = {
      written += 1
      spark.sql(query).write.options(options.toMap).parquet(path(s"written$written"))
      new File(path(s"written$written")).listFiles.filter(_.getName.endsWith(".parquet")).head
    }
    val (theirs, ours) = (plain(file()), file())
    assert(read(ours)(_.getFileMetaData.getCreatedBy).startsWith("parquet-rs"))
    (theirs, ours)
  }

  private def read[T](file: File)(use: ParquetFileReader => T): T =
    Using.resource(
      ParquetFileReader.open(
        HadoopInputFile.fromPath(new Path(file.toURI), new Configuration),
        ParquetReadOptions.builder.build
      )
    )(use)

  private def chunks[T](file: File)(use: (ParquetFileReader, ColumnChunkMetaData) => T): Seq[T] =
    read(file)(reader => reader.getRowGroups.asScala.toSeq.flatMap(_.getColumns.asScala).map(use(reader, _)))

  /** What parquet-mr can use of each chunk. */
  private def summary(file: File): Seq[String] = chunks(file) { (reader, chunk) =>
    val statistics: Statistics[_] = chunk.getStatistics
    val index = Option(reader.readColumnIndex(chunk))
    val pages = reader.readOffsetIndex(chunk)
    val starts = (0 until pages.getPageCount).map(pages.getFirstRowIndex) :+ reader.getRecordCount
    assert(starts.zip(starts.tail).forall { case (start, end) => end - start <= 22000 }, chunk.getPath)
    val bounds =
      Option.when(statistics.hasNonNullValue && index.nonEmpty)((statistics.minAsString, statistics.maxAsString))
    s"${chunk.getPath} $bounds, ${statistics.getNumNulls} nulls, column index ${index.nonEmpty}"
  }

  for (name <- tables.keys; codec <- Seq("snappy", "zstd") if name != "floats" || codec == "snappy") {
    test(s"$name in $codec has Spark's schema, statistics and indexes, in no more bytes") {
      val (theirs, ours) = write(s"SELECT * FROM global_temp.$name", "compression" -> codec)
      def footer(file: File) = read(file)(_.getFileMetaData)
      assert(footer(ours).getSchema == footer(theirs).getSchema)
      assert(footer(ours).getKeyValueMetaData == footer(theirs).getKeyValueMetaData)
      val dictionaries = Seq(theirs, ours).map(chunks(_) { (_, chunk) =>
        val canFilter = chunk.getPrimitiveType.getPrimitiveTypeName != INT96
        Option.when(canFilter && !chunk.getEncodingStats.hasNonDictionaryEncodedPages)(chunk.getPath)
      }.flatten)
      assert(dictionaries.head.diff(dictionaries.last).isEmpty)
      assert(summary(ours) == summary(theirs))
      def digest(file: File) =
        plain(spark.read.parquet(file.getPath).selectExpr("bit_xor(xxhash64(to_json(struct(*))))").head())
      if (codec == "snappy") assert(digest(ours) == digest(theirs))
      info(s"${ours.length} bytes for Spark's ${theirs.length}")
      assert(ours.length <= theirs.length)
    }
  }

  test("a small file takes about as many bytes") {
    for (name <- tables.keys; rows <- Seq(1, 1000)) {
      val (theirs, ours) = write(s"SELECT * FROM global_temp.$name WHERE monotonically_increasing_id() < $rows")
      // A dictionary's header has one more field, and a checksum takes four or five bytes.
      assert(ours.length <= theirs.length + 2 * chunks(ours)((_, _) => ()).size, name)
    }
  }

  test("Spark's reader finds the same rows, and skips as many") {
    val (theirs, ours) = write("SELECT * FROM global_temp.floats")
    val read = Seq(
      "id = 70000" -> 20000,
      "rising BETWEEN 30000 AND 45000" -> 40000,
      "rising > 1e6" -> 0,
      "rising = double('NaN')" -> 0,
      "falling < -105000F" -> 10000,
      "falling >= 0F" -> 20000,
      "with_nan > 1e6" -> 110000,
      "with_nan = double('NaN')" -> 110000,
      "all_nan > 0F" -> 110000,
      "zeros = 0D" -> 40000,
      "zeros = -0D" -> 40000,
      "zeros IS NULL" -> 20000,
      "infinite = 1D" -> 0,
      "path > concat(repeat('/long/prefix', 7), '3')" -> 0
    )
    for ((filter, rows) <- read; file <- Seq(theirs, ours)) withClue(s"$filter in $file") {
      val answer = plain(new Answer(spark.read.parquet(file.getPath).where(filter).selectExpr("count(*)", "sum(id)")))
      val expected =
        plain(new Answer(spark.table("global_temp.floats").where(filter).selectExpr("count(*)", "sum(id)")))
      assert(answer.difference(expected, isOrdered = true).isEmpty)
      assert(metric(answer.plan, "Scan", "numOutputRows") == rows)
    }
  }
}
