package org.apache.spark.sql.farro

/** The calls whose answers Spark 4.2 or 4.3 changed. Each version gives its own. */
class ChangedCallSuite extends CallSuite {
  private def text(codes: Int*): String = new String(codes.toArray, 0, codes.size)

  test("letter case goes by the version of Unicode that Spark has") {
    val added = Seq(0x295, 0x1acf, 0x1aeb, 0xa7f1, 0x10ec5, 0x11b63, 0x16ff2, 0x1e6ff) ++ (0xa7cd to 0xa7d6) ++
      Seq(0x16ea0, 0x16eb8, 0x16eb9, 0x16ebb, 0x16ed3)
    val words =
      added.flatMap(code => Seq(text(code), text(code, 0x3a3), text('a', code, 0x3a3), text('a', 0x3a3, code, 'b')))
    checkCalls(strings("x", words: _*))(SparkVersion.since("4.0")("upper(x)", "lower(x)", "initcap(x)"): _*)
  }

  test("inverse hyperbolic functions, ceilings and floors") {
    val sizes = Seq("1e-9", "4e-9", "0.3", "1.0000001", "1.7", "2", "2.1", "268435456", "268435457", "1e200")
    val ends = Seq("9.223372036854775E18", "9.223372036854776E18", "9.223372036854778E18")
    val x = values("x", "DOUBLE", (sizes ++ ends).flatMap(size => Seq(s"'$size'", s"'-$size'")): _*)
    checkCalls(x)("asinh(x)", "acosh(x)", "ceil(x)", "floor(x)", "ceil(d)", "floor(d)")
  }

  test("positions at the ends of an integer") {
    checkCalls()(
      "overlay('abcdef' || k, 'xy', i, k)",
      "overlay('abcdef', 'xy' || k, i, -1 - (k & 1) * -2147483648)",
      "overlay(bytes, X'01', i, 2147483647)",
      "substring_index(s, ' ', i)",
      "split_part(s, ' ', i)"
    )
    checkCalls()(SparkVersion.since("4.3")("try_element_at(list, i)", "element_at(list, i)"): _*)
  }

  test("masks, translations and replacements") {
    checkCalls(strings("x", text(0x1d400, 0x1d41a, 0x1d7ce, 0x1f600, 'a')))("mask(x)", "mask(x, 'X', 'x', 'n', '*')")
    val changed = Seq("translate(s, 'ab', '\\u0000c')", "regexp_replace(s, 'a', 'b', 5)")
    if (SparkVersion.isAtLeast("4.3")) checkRefused()(changed: _*) else checkCalls()(changed: _*)
  }

  test("truncation at the first timestamp, and where midnight comes twice") {
    val times = Seq("timestamp_micros(-9223372036854775808L)", "timestamp_micros(-9223372036854775000L)")
    checkCalls(values("x", "TIMESTAMP", times: _*))("date_trunc('millisecond', x)", "date_trunc('second', x)")
    val x = values("x", "TIMESTAMP", "'2020-11-15 12:00'", "'2020-11-01 04:30'", "'2020-11-01 05:30'", "'1916-10-20'")
    for (zone <- Seq("America/Havana", "Europe/Berlin")) {
      set("spark.sql.session.timeZone" -> zone)
      checkCalls(x)(Seq("day", "week", "month", "quarter", "year").map(unit => s"date_trunc('$unit', x)"): _*)
    }
  }

  test("seconds of more than 32 bits of microseconds") {
    val x = values("x", "DECIMAL(16,6)", "1.5", "60", "4294.967296", "4300", "-4290", "4294967297")
    checkCalls(x)("make_timestamp(2020, 1, 1, 0, 0, x)", "make_timestamp(2020, 1, 1, 0, 0, x, 'CET')")
  }

  test("times of day with nanoseconds") {
    assume(SparkVersion.isAtLeast("4.1"))
    val texts = Seq("12:34:56.123456789", "23:59:59.9999999999", "00:00:00.000000001", "01:02:03.5")
    checkCalls(strings("x", texts: _*))("CAST(x AS TIME(2))", "CAST(x AS TIME(6))", "CAST(to_time(x) AS STRING)")
    for (places <- Seq(0, 3) ++ SparkVersion.since("4.3")(7, 9)) {
      checkCalls(values("x", s"TIME($places)", texts.map(time => s"'$time'"): _*), strings("y", texts: _*))(
        s"CAST(y AS TIME($places))",
        "CAST(x AS STRING)",
        "CAST(x AS DECIMAL(20, 8))",
        "CAST(x AS TIME(4))",
        "extract(SECOND FROM x)",
        "x - TIME'12:34:56.123457'",
        "x + INTERVAL '0.000001' SECOND",
        "time_diff('microsecond', x, TIME'12:34:56.123457')",
        "time_trunc('microsecond', x)"
      )
    }
  }

  test("new uses of old functions are left to Spark") {
    checkRefused()(SparkVersion.since("4.2")("reverse(bytes)"): _*)
    checkRefused()(SparkVersion.since("4.3")("date_format(make_time(k, 0, 0), 'HH')"): _*)
    checkCalls()(SparkVersion.since("4.3")("unix_seconds(clock)", "unix_millis(clock)", "unix_micros(clock)"): _*)
  }
}
