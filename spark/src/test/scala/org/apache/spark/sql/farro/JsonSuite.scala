package org.apache.spark.sql.farro

import scala.util.Random

import org.apache.spark.sql.types.StringType
import org.apache.spark.unsafe.types.UTF8String

class JsonSuite extends CallSuite {
  private val random = new Random(sys.env.getOrElse("FARRO_FUZZ_SEED", "0").toLong)

  private def pick[T](choices: T*): T = choices(random.nextInt(choices.size))

  private val Scalars = ("null true false 0 -0 7 -129 200 40000 2147483648 9223372036854775808 1.50 -0.0 1e23 1E+400 " +
    "0.005 99.995 1e-2 16777217 01 1. NaN -Infinity").split(' ').toSeq

  private val Texts =
    Seq("", "x", "12.5", "1,2", "NaN", "-INF", "é😀", "a\tb", "}", "more than sixteen bytes, it is") ++
      Seq("n\\n\\\"\\/\\'", "\\x", "2021-03-14", "2021-03-14T02:30:00", "2021-11-07 01:30:00.5+02:00", "26/08/2015") ++
      Seq("00e9", "0001", "d83d", "d83d\\" + "ude00", "00İ0").map("\\" + "u" + _)

  private def quoted(text: String): String = if (random.nextInt(12) == 0) s"'$text'" else s""""$text""""

  private def members(count: Int)(member: => String): String =
    Seq.fill(random.nextInt(count))(member).mkString(pick("", "", " "), pick(",", ",", ",\n "), "")

  private def value(depth: Int): String = random.nextInt(if (depth == 0) 2 else 5) match {
    case 0 => pick(Scalars.dropRight(if (random.nextInt(4) == 0) 0 else 4): _*)
    case 1 => quoted(pick(Texts: _*))
    case 2 => s"[${members(4)(value(depth - 1))}]"
    case _ => s"{${members(4)(s"${quoted(pick("a", "a", "b", "b", "c d", "\\" + "u0061"))}:${value(depth - 1)}")}}"
  }

  /** Sound documents, and some that are cut short or have a byte changed. */
  private val documents = Values(
    "j",
    StringType,
    Seq.fill(6000) {
      val bytes = pick(value(3), value(2), s"""{"a":${value(0)}, "b": ${value(2)}}""").getBytes("UTF-8")
      val at = random.nextInt(bytes.length)
      UTF8String.fromBytes(random.nextInt(12) match {
        case 0 => bytes.take(at)
        case 1 => bytes.patch(at, Seq(pick("{}[],:\"\\ x1ÿ": _*).toByte), random.nextInt(2))
        case _ => bytes
      })
    } ++ Seq(" ", "{} x", "1 x", "truex", "[" * 500 + "]" * 500, "[" * 1001 + "]" * 1001, s"[${"1" * 1001}]")
      .map(UTF8String.fromString)
  )

  test("paths lead to what they do in Spark") {
    val paths = Seq("", ".a", ".b", ".b.a", "[''c d'']", "[0]", ".b[1]", "[*]", "[*].a", ".b[*]", "[*][*]", "[0][*]") ++
      Seq(".a[*].b[*]", "[*].a[*][*].a", "[*][0][*]", ".c d")
    checkCalls(documents)(paths.map(path => s"get_json_object(j, '$$${path.replace("''", "\\'")}')"): _*)
    checkCalls(documents)("json_array_length(j)", "json_object_keys(j)")
    checkRefused(documents)("get_json_object(j, s)", "get_json_object(j, '$. a')", "get_json_object(j, 'a')")
  }

  test("json_tuple gives one row for each document") {
    val rows = documents.all.zipWithIndex.map { case (json, at) => (at, json.asInstanceOf[UTF8String].getBytes) }
    plain(spark.createDataFrame(rows).selectExpr("_1 id", "string(_2) j").write.saveAsTable("documents"))
    assert(reasons(check("SELECT id, json_tuple(j, 'a', 'c d', 'b', 'a') FROM documents")).isEmpty)
    set(Settings.JvmExpressions.key -> true)
    assert(nodes(check("SELECT id, json_tuple(j, if(id > 9, 'a', NULL)) FROM documents")).contains("FarroGenerate"))
  }

  test("documents become values as in Spark's permissive mode") {
    set("spark.sql.session.timeZone" -> "America/New_York")
    val flat = Seq("BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL(4,2)", "STRING") ++
      Seq("DATE", "TIMESTAMP", "TIMESTAMP_NTZ")
    val nested =
      Seq("a STRING, b STRUCT<b: INT, a: ARRAY<STRING>>", "ARRAY<STRUCT<a: DOUBLE>>", "MAP<STRING, STRING>") ++
        Seq("b MAP<STRING, ARRAY<INT>>, `c d` INT", "ARRAY<ARRAY<BIGINT>>")
    checkCalls(documents)((flat.map(kind => s"a $kind") ++ nested).map(schema => s"from_json(j, '$schema')"): _*)
    checkCalls(documents)("from_json(j, 'a TIMESTAMP', map('timestampFormat', 'dd/MM/yyyy'))")
    checkRefused(documents)(
      "from_json(j, 'a BINARY')",
      "from_json(j, 'a INT, _corrupt_record STRING')",
      "from_json(j, 'a INT', map('mode', 'FAILFAST'))"
    )
  }

  test("values are written as Spark writes them") {
    set("spark.sql.session.timeZone" -> "America/New_York")
    val columns = Awkward.All.map(_.name).diff(Seq("bytes", "months", "span"))
    checkCalls(documents)(columns.grouped(3).map(some => s"to_json(struct(${some.mkString(", ")}))").toSeq: _*)
    checkCalls(documents)(
      "to_json(array(j, s))",
      "to_json(map(1, pairs))",
      "to_json(named_struct('é\"', deep))",
      "to_json(struct(moment, clock), map('timestampFormat', 'dd/MM/yyyy HH'))"
    )
    checkRefused()("to_json(struct(bytes))", "to_json(list, map('pretty', 'true'))")
  }
}
