package org.apache.spark.sql.farro

import org.apache.spark.sql.farro.substrait.PatchReleases

/** The calls that Spark 3.5, 4.0 or an early patch release answers otherwise than 4.1.4. Each must be the running one's. */
class EarlierAnswerSuite extends TextSuite {
  test("a text that only Spark 2 would parse is an error by the policy EXCEPTION") {
    set("spark.sql.legacy.timeParserPolicy" -> "EXCEPTION")
    val days = Seq("2021-03-04", "2021-3-4", "2021-03-04 noon", "2021-02-30", "oat", "")
    checkCalls(strings("t", days: _*), strings("j", days.map(day => s"""{"a": "$day"}"""): _*))(
      "to_date(t, 'yyyy-MM-dd')",
      "try_to_timestamp(t, 'yyyy-MM-dd')",
      "if(length(t) = 10, unix_timestamp(trim(t), 'yyyy-MM-dd'), 0)",
      "from_json(j, 'a DATE')",
      "from_json(j, 'a TIMESTAMP', map('timestampFormat', 'yyyy-MM-dd'))"
    )
  }

  test("casts") {
    set("spark.sql.session.timeZone" -> "America/New_York")
    val zeros = strings("t", "0e37", "0e38", "-0.00e39", "0.0e39", "0e2147483647", "1e38")
    val times =
      values("ts", "TIMESTAMP", "'1800-01-01'", "'2040-01-01 00:00:00.000001'", "'9999-12-31 01:02:03.456789'")
    checkCalls(zeros, times, strings("time", "T1:2", " T1:2", "\tT1:2 "))(
      "CAST(t AS DECIMAL(5, 2))",
      "CAST(array(t) AS ARRAY<DECIMAL(38, 0)>)",
      "minute(timestamp(time))",
      "int(ts)",
      "CAST(array(ts) AS ARRAY<SMALLINT>)",
      "CAST(ts AS DECIMAL(20, 6))",
      "CAST(ts AS DECIMAL(10, 0))",
      "to_json(array(ts))"
    )
  }

  test("strings") {
    checkCalls(strings("t", "", ".", "$", "$.", "1", "1.5", "😀a", "é😀😀,a"), strings("j", """{"a?": 1}"""))(
      "to_number(t, '9.9')",
      "try_to_number(t, '$9.9')",
      "try_to_number(t, '9')",
      "regexp_instr(t, 'a')",
      "regexp_instr(t, r'\\B')",
      "split(t, '')",
      "array_append(array(t), t)"
    )
    set(Settings.JvmExpressions.key -> true)
    assert(differences("""get_json_object(j, "$['a?']")""", Seq(strings("j", """{"a?": 1}"""))).isEmpty)
  }

  test("Spark's code decides a row wherever the call stands") {
    set("spark.sql.icu.caseMappings.enabled" -> false)
    table("words", "SELECT id, concat(elt(int(id % 3) + 1, 'ΟΔΟΣ', 'Σ.Σ', 'Oat'), id % 2) AS s FROM range(0, 60, 1, 2)")
    val nested = Iterator.iterate("s")(text => s"initcap(concat(lower($text), 'Σ'))").drop(20).next()
    val queries = Seq(
      "SELECT lower(s), count(*) FROM words WHERE lower(s) <> 'οδος0' GROUP BY 1",
      "SELECT /*+ BROADCAST(b) */ a.id, b.id FROM words a JOIN words b ON lower(a.s) = lower(b.s)",
      "SELECT /*+ MERGE(b) */ a.id, b.id FROM words a JOIN words b ON lower(a.s) = lower(b.s)",
      "SELECT id, spark_partition_id() FROM (SELECT * FROM words DISTRIBUTE BY lower(s))",
      "SELECT transform(array(s, 'Σ'), x -> lower(x || s)), lower(s || rand(1)) FROM words",
      s"SELECT $nested FROM words"
    )
    for (query <- queries) assert(reasons(check(query)).isEmpty, query)
    assert(reasons(check("SELECT id FROM words ORDER BY lower(s), id", isOrdered = true)).isEmpty)
  }

  test("the default of a neighbour past nulls is that of the current row, where Spark 3.5 fails") {
    table("few", "SELECT id, nullif(id, 1) AS x FROM range(3)")
    val query = "SELECT id, lead(x, 5, id) IGNORE NULLS OVER (ORDER BY id) FROM few"
    assert(compare(query, isOrdered = false).error.isEmpty == SparkVersion.isAtLeast("4.0"))
  }

  test("a release lacks the corrections of later ones only") {
    def lacking(call: String) = {
      val e = spark.range(1).selectExpr(call).queryExecution.analyzed.expressions.head.children.head
      val releases = "3.5.0 3.5.1 3.5.2-amzn-1 3.5.9 3.5.10 4.0.0-preview2 4.0.4 4.0.5 4.1.1 4.1.4 4.2.0 4.2.1 4.3.0"
      releases.split(' ').filter(new PatchReleases(_).differs(e)).mkString(" ")
    }
    assert(lacking("conv(id, 10, 2)") == "3.5.0")
    assert(lacking("timestamp(id)") == "3.5.0 3.5.1")
    assert(lacking("asinh(id)") == "3.5.0 3.5.1 3.5.2-amzn-1 4.0.0-preview2 4.1.1")
    assert(lacking("array_distinct(array(double(id)))").endsWith("3.5.10 4.0.0-preview2 4.0.4 4.1.1 4.2.0"))
  }
}
