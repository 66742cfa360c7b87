package org.apache.spark.sql.farro

import java.time.{Instant, ZoneId}

import scala.jdk.CollectionConverters._
import scala.util.Random

import org.scalatest.tags.Slow

import org.apache.spark.sql.catalyst.expressions.Literal
import org.apache.spark.sql.catalyst.util.TimestampFormatter
import org.apache.spark.sql.catalyst.util.DateTimeConstants._
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

@Slow
class DatetimeSuite extends CallSuite {
  private val random = new Random(1)

  /** It skips midnight. */
  private val SaoPaulo = "America/Sao_Paulo"
  private val NewYork = "America/New_York"

  /** The micros of each transition, and of those of some far years. */
  private def transitions(zone: String): Seq[Long] = {
    val rules = ZoneId.of(zone).getRules
    val years = Seq(2024, 2040, 2100, 2399, 2400, 2401, 2402, 2403, 2410, 2411, 2412, 2413, 9999, 200000)
    val yearly = rules.getTransitionRules.asScala.flatMap(rule => years.map(rule.createTransition))
    (rules.getTransitions.asScala ++ yearly).map(_.toEpochSecond * MICROS_PER_SECOND).toSeq
  }

  private def instants(zone: String): Seq[Long] = {
    val steps = Seq(-1L, 0L) ++ Seq(-49, -48, -47, -8, -6, -1, 1, 2, 7, 47, 49).map(_ * MICROS_PER_HOUR / 2)
    val changes = random.shuffle(transitions(zone)).take(60) ++ transitions(zone).take(1)
    val extremes =
      Seq(0, 1, MICROS_PER_HOUR, 400 * MICROS_PER_DAY).flatMap(n => Seq(Long.MinValue + n, Long.MaxValue - n))
    changes.flatMap(change => steps.map(change + _)) ++ extremes ++ Seq(0L, -1L) ++
      Seq.fill(200)(random.nextLong() >> random.nextInt(14))
  }

  private val dates = Values(
    "date",
    DateType,
    Seq(Int.MinValue, Int.MinValue + 3, Int.MaxValue, Int.MaxValue - 3, 106751991, -106751991, -106751992) ++
      (-400 to 400 by 3) ++ Seq.fill(100)(random.nextInt() >> random.nextInt(16))
  )

  private def inZone(zone: String, more: Values*)(calls: String*): Unit = {
    set("spark.sql.session.timeZone" -> zone)
    val micros = instants(zone)
    val days = dates.copy(all = dates.all ++ micros.map(Math.floorDiv(_, MICROS_PER_DAY).toInt).distinct)
    val times = Seq("ts" -> TimestampType, "other" -> TimestampType, "ntz" -> TimestampNTZType)
    try checkCalls(more ++ times.map { case (name, kind) => Values(name, kind, micros) } :+ days: _*)(calls: _*)
    finally spark.conf.unset("spark.sql.session.timeZone")
  }

  /** The texts, and each with a few bytes changed. */
  private def mutated(name: String, copies: Int, texts: Seq[String]): Values = {
    val pieces = "0 1 2 3 5 6 9 00 12 24 60 - + : . T Z ' | a ı ſ".split(' ').toSeq ++ Seq("", "", "", " ", "\t")
    def changed(text: String) =
      text.patch(random.nextInt(text.length + 1), random.shuffle(pieces).head, random.nextInt(2))
    strings(
      name,
      texts ++ texts.flatMap(text => Seq.tabulate(copies)(n => changed(if (n % 3 == 0) changed(text) else text))): _*
    )
  }

  private val months =
    Values("ym", YearMonthIntervalType(), Seq(Int.MinValue, Int.MaxValue, 0, 1, -1, 6, 12, -14, 2001))
  private val spans = Values(
    "dt",
    DayTimeIntervalType(),
    Seq(Long.MinValue, Long.MaxValue, 0L, 1L, -1L, 5L, 1500000L, 93784500000L) ++
      Seq(-49, -24, -1, 1, 24, 25).map(_ * MICROS_PER_HOUR)
  )
  private lazy val timesOfDay = SparkVersion.since("4.1")("t").map {
    Values(_, DataType.fromDDL("TIME"), Seq(0L, 1000L, 86399999999000L, 45296789000000L, 127500000000L))
  }

  private val zoneCalls =
    Seq("hour(ts)", "to_date(ts)", "timestamp(ntz)", "CAST(ts AS TIMESTAMP_NTZ)", "timestamp(date)") ++
      Seq("hour", "day", "month").map(unit => s"date_trunc('$unit', ts)")

  test("every zone has this JVM's offsets around each of its transitions") {
    val cases = for {
      zone <- ZoneId.getAvailableZoneIds.asScala.toSeq.distinctBy(ZoneId.of(_).getRules)
      change <- transitions(zone)
      rules = ZoneId.of(zone).getRules
      second <- Seq(-1, 0).map(change / MICROS_PER_SECOND + _)
    } yield (zone, second, rules.getOffset(Instant.ofEpochSecond(second)).getTotalSeconds)
    spark
      .createDataFrame(spark.sparkContext.parallelize(cases, 1))
      .toDF("zone", "at", "ahead")
      .createOrReplaceTempView("changes")
    val local = Seq(0, 1).map(step => s"to_utc_timestamp(timestamp_seconds(at + ahead + $step), zone)").mkString(", ")
    val query = s"SELECT xxhash64(from_utc_timestamp(timestamp_seconds(at), zone), $local) FROM changes"
    assert(reasons(spark.sql(query).queryExecution.executedPlan).filter(_.startsWith("Project")) == Nil)
    assert(spark.sql(query).collect().sameElements(plain(spark.sql(query).collect())))
  }

  test("fields and periods") {
    inZone(NewYork)(
      zoneCalls ++ Seq("minute(ts)", "second(ts)", "extract(SECOND FROM ts)", "hour(ntz)", "to_date(ntz)") ++
        Seq("microsecond", "millisecond", "second", "minute", "week", "quarter", "YY").map(unit =>
          s"date_trunc('$unit', ts)"
        ) ++
        Seq("week", "mon", "quarter", "year").map(unit => s"trunc(date, '$unit')") ++
        Seq("weekday", "dayname", "monthname", "last_day", "unix_date", "unix_timestamp").map(name => s"$name(date)") ++
        Seq("extract(YEAROFWEEK FROM date)", "next_day(date, 'tu')", "next_day(date, 'Thursday')"): _*
    )
    for (zone <- Seq(SaoPaulo, "Australia/Lord_Howe", "Pacific/Apia", "-03:30")) inZone(zone)(zoneCalls: _*)
  }

  test("a batch with one offset, near a transition or not") {
    for (start <- Seq(1636264800L, 1636264800L + 3 * 86400, 1636264800L + 146097L * 86400 * 9 - 9 * 86400)) {
      val micros = Seq.fill(200)(start * MICROS_PER_SECOND + Math.floorMod(random.nextLong(), MICROS_PER_DAY))
      inZone(NewYork, Values("ts", TimestampType, micros), Values("ntz", TimestampNTZType, micros))(
        zoneCalls.filterNot(_.contains("(date)")): _*
      )
    }
  }

  test("sums and differences") {
    val units = Seq("MICROSECOND", "SECOND", "HOUR", "DAY", "WEEK", "MONTH", "QUARTER", "YEAR")
    inZone(NewYork, months, spans)(
      Seq("ts + dt", "ts - dt", "ntz + dt", "ts + ym", "ntz - ym", "date + dt", "date - INTERVAL 3 DAYS") ++
        Seq("ts + make_interval(0, 1, 0, -1, 2)", "date - make_interval(1, 1, 1)", "ts - other", "date - day") ++
        Seq("months_between(ts, other)", "months_between(ts, date, flag)", "timestampadd(DAYOFYEAR, big, ntz)") ++
        Seq("timestampadd(MILLISECOND, big, ts)", "timestampdiff(MONTH, ts, ts + ym + dt)") ++
        units.flatMap(unit => Seq(s"timestampadd($unit, i, ts)", s"timestampdiff($unit, ts, other)")): _*
    )
  }

  private val zones = strings(
    "zone",
    Seq(
      NewYork,
      "PST",
      "EST",
      "UTC",
      "Z",
      "GMT0",
      "UT+1",
      "GMT-1:2",
      "+0530",
      "-18:00",
      "+18:01",
      "+1:02:03",
      "+01:2:03"
    ) ++
      Seq("+010203", "+123", "Etc/GMT+5", "Mars/Olympus", "utc", " UTC", "", "é", "+00:60"): _*
  )

  test("named zones") {
    inZone(NewYork, zones +: timesOfDay: _*)(
      "from_utc_timestamp(ts, zone)",
      "to_utc_timestamp(ts, zone)",
      s"from_utc_timestamp(ts, '$SaoPaulo')",
      "to_utc_timestamp(moment, '+01:00')",
      s"convert_timezone('$NewYork', 'Europe/Dublin', ntz)",
      "convert_timezone(zone, ntz)",
      "make_timestamp(date, t, zone)",
      "make_timestamp(date)",
      "make_timestamp_ntz(date, t)"
    )
  }

  test("dates and times from fields and from numbers") {
    val years = Values("y", IntegerType, Seq(2021, 2020, 1900, 0, -1, 294247, 5881580, 999999999, Int.MaxValue))
    val seconds = values("sec", "DECIMAL(16,6)", "0", "1.5", "59.999999", "60", "60.1", "-0.1", "4294967297")
    def fields(name: String, all: Int*) = Values(name, IntegerType, all)
    val columns = Seq(
      years,
      seconds,
      zones,
      fields("mo", 0, 2, 3, 11, 12),
      fields("dd", 0, 7, 14, 29, 31),
      fields("h", 1, 2, 23, 24)
    )
    inZone(NewYork, columns: _*)(
      Seq(
        "make_date(y, mo, dd)",
        "make_time(h, dd, sec)",
        "date_from_unix_date(i)",
        "timestamp_millis(big)",
        "timestamp_micros(i)"
      ) ++
        Seq("make_timestamp", "make_timestamp_ntz").map(name => s"$name(y, mo, dd, h, 59, sec)") ++
        Seq("make_timestamp(2021, 3, 14, 2, 0, 0, zone)", "try_make_timestamp(y, mo, dd, h, 30, sec, 'CET')") ++
        Seq("big", "long", "f", "d").map(x => s"timestamp_seconds($x)") ++
        Seq("unix_seconds", "unix_millis", "unix_micros", "unix_timestamp").map(name => s"$name(ts)") ++
        Seq("to_unix_timestamp(ntz)", "to_timestamp(date, 'y')", "to_timestamp(ntz, 'y')"): _*
    )
  }

  test("a pattern that a date ignores") {
    set(Settings.JvmExpressions.key -> true)
    assert(Seq("unix_timestamp(date, s)", "to_timestamp(date, s)").flatMap(differences(_, Seq(dates))).isEmpty)
  }

  test("Spark interprets a lambda, with other answers") {
    set(Settings.JvmExpressions.key -> true, "spark.sql.ansi.enabled" -> false)
    val columns = Seq(zones, values("n", "DECIMAL(38,37)", "1.5", "4.3", "0." + "9" * 37))
    val bodies = Seq("timestamp(v)", "make_timestamp(2021, 1, 1, 0, 0, 1000 * v, zone)")
    val calls = bodies.map(body => s"transform(array(n), v -> $body)") :+ "CAST(array(n) AS ARRAY<TIMESTAMP>)"
    assert(calls.flatMap(differences(_, columns)).isEmpty)
  }

  test("formatting by patterns") {
    val patterns = Seq("yyyy-MM-dd HH:mm:ss", "yyyyMMdd'T'HHmmss.SSS", "yyyy年MM月[ SSSSSSSSS]", "") ++
      Seq("y yy yyy yyyyy yyyyyy M MMM MMMM L LLL LLLL d D DD DDD E EEEE Q QQ QQQ QQQQ q qq") ++
      Seq("a H h hh K KK k kk m s S SSSSSSS X XX XXX XXXX XXXXX x xx xxx xxxx xxxxx Z ZZZZZ")
    inZone(NewYork)(patterns.map(pattern => s"""date_format(ts, "$pattern")""") :+ "from_unixtime(big)": _*)
    inZone("Europe/London")(s"date_format(ts, '${patterns.last}')", "string(ts)", "string(ntz)")
  }

  test("parsing by patterns") {
    val patterns = Seq("yyyy-MM-dd HH:mm:ss", "yyyyMMdd", "yyyyMMddHHmmssSSS", "yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]") ++
      Seq(
        "d/M/y h:m a",
        "dd MMM yy kk:mm:ss.S Z",
        "MMMM d, yyyy KK x",
        "yyyy DDD MM",
        "yMdd D",
        "HH:mm a XXXXX",
        "HH ss a"
      ) ++
      Seq("MM月dd日 hh", "yyyy[-MM]dd", "yyyy-MM-dd HH:mm:ss.SSSSSS")
    for (pattern <- patterns) {
      val formatter = TimestampFormatter(pattern, ZoneId.of(NewYork), isParsing = false)
      val texts = random.shuffle(instants(NewYork)).take(150).:+(Long.MinValue).map(formatter.format(_: Long))
      val shifted = texts.take(40).map(_.replace("-04", "+20").replace("-05", "+25"))
      val names = Seq("to_timestamp", "to_timestamp_ntz") ++ Seq("unix_timestamp", "to_date").filter(_ =>
        pattern == patterns.head
      )
      inZone(NewYork, mutated("text", 12, texts ++ shifted))(names.map(name => s"""$name(text, "$pattern")"""): _*)
    }
  }

  test("patterns and settings that are left to Spark") {
    val patterns = Seq("G", "z", "VV", "F", "ZZZZ", "[[d]]", "[d", "d]", "''", "'a''b'", "'d", "#", "é", "ddd")
    checkRefused()(
      patterns.map(pattern => s"""date_format(moment, "$pattern")""") ++ Seq("to_date(s, 'E')", "to_date(s, s)"): _*
    )
    set("spark.sql.legacy.timeParserPolicy" -> "LEGACY")
    try checkRefused()("to_date(s, 'y')")
    finally spark.conf.unset("spark.sql.legacy.timeParserPolicy")
  }

  test("casts from strings") {
    val named = zones.all.map(zone => s"2021-11-07 01:30:00$zone")
    val texts = named ++ named.map(_.replace(":00A", ":00.5 A")) ++ Seq(
      "2021-03-14 02:30:00",
      "2021-3-4T5:6:7.",
      "2020-02-29 23:59:59.1234567"
    ) ++
      Seq(
        "2021",
        " +2021-03 ",
        "-0001-1-1 1",
        "294247-01-10 04:00:54.775807Z",
        "-290308-12-21 19:59:05.224192 Z",
        "2021-01-01 01:01"
      )
    // A time without a date is today's, which is the same on both engines unless it is just midnight.
    val times = Seq("T1", "T1:2", " 12:34:56.789 ", "12:00 am", "1:30PM", "13:00 PM", "23:59:59.9999999", "1:2:3Z")
    val unchecked =
      Seq(Array(0xc1, 0x4d), Array(0x50, 0xe0, 0x81, 0x8d)).map(end => "1:30".getBytes ++ end.map(_.toByte))
    val clocks = mutated("clock", 100, times)
    inZone(NewYork, mutated("text", 60, texts), clocks.copy(all = clocks.all ++ unchecked.map(UTF8String.fromBytes)))(
      "timestamp(text)",
      "TRY_CAST(text AS TIMESTAMP_NTZ)",
      "CAST(clock AS TIMESTAMP_NTZ)",
      "hour(try_to_timestamp(clock))",
      "CAST(clock AS TIME(3))",
      "to_time(clock)",
      "try_to_time(clock)",
      "to_time(clock, 'H:m[:s.SSSSSSS][ a]')"
    )
  }

  test("casts from and to numbers") {
    val numbers = Seq("TINYINT", "INT", "BIGINT", "DECIMAL(12,2)", "DECIMAL(38,24)")
    inZone("UTC", timesOfDay: _*)(
      (numbers ++ Seq("FLOAT", "DOUBLE")).map(kind => s"CAST(ts AS $kind)") ++ numbers.map(kind =>
        s"CAST(t AS $kind)"
      ) ++
        Seq("big", "tiny", "f", "d", "long", "wide").map(x => s"timestamp($x)") ++
        Seq("TRY_CAST(d AS TIMESTAMP)", "TRY_CAST(ts AS INT)", "TRY_CAST(date AS TIMESTAMP_NTZ)"): _*
    )
    set("spark.sql.ansi.enabled" -> false)
    val legacy = Seq("boolean(moment)", "timestamp(flag)", "int(day)")
    try assert(legacy.flatMap(call => refusals(call, Nil) ++ differences(call, Nil)).isEmpty)
    finally spark.conf.unset("spark.sql.ansi.enabled")
  }

  test("intervals") {
    checkCalls(months, spans)(
      Seq("ym", "dt").flatMap { x =>
        Seq(s"-$x", s"abs($x)") ++ Seq("tiny", "big", "long", "f", "d").flatMap(n => Seq(s"$x * $n", s"$x / $n"))
      } ++ Seq(
        "ym + months",
        "dt - span",
        "ym div months",
        "-dt div span",
        "try_add(ym, months)",
        "try_divide(dt, k)"
      ) ++
        Seq("try_add(moment, dt)", "try_subtract(day, ym)") ++
        Seq("YEAR", "MONTH").map(field => s"extract($field FROM ym)") ++
        Seq("DAY", "HOUR", "MINUTE", "SECOND").map(field => s"extract($field FROM dt)") ++
        Seq("make_ym_interval(i, k)", "make_dt_interval(i, k, small, money)"): _*
    )
  }

  test("a long chain of tried sums") {
    set(Settings.JvmExpressions.key -> true)
    assert(differences(Iterator.iterate("dt")(sum => s"try_add($sum, span)").drop(30).next(), Seq(spans)).isEmpty)
    checkCalls(spans)("try_add(try_add(try_add(moment, dt), span), dt)")
  }

  test("casts of intervals") {
    val kinds = Seq(YearMonthIntervalType(0, 0), YearMonthIntervalType(0, 1), YearMonthIntervalType(1, 1)) ++
      Seq((0, 0), (0, 1), (0, 3), (1, 2), (2, 2), (2, 3), (3, 3)).map { case (start, end) =>
        DayTimeIntervalType(start.toByte, end.toByte)
      }
    for (kind <- kinds) {
      val source = if (kind.isInstanceOf[YearMonthIntervalType]) months else spans
      val literals = source.all.map(Literal(_, kind).sql)
      val texts =
        literals ++ literals.map(_.split('\'')(1)) ++ literals.map(_.toLowerCase.replace(" '", " -'")) :+ "-0.5"
      val numeric = Seq(
        "CAST(x AS SMALLINT)",
        "CAST(x AS DECIMAL(9,2))",
        s"CAST(big AS ${kind.sql})",
        s"TRY_CAST(long AS ${kind.sql})"
      )
      checkCalls(source, source.copy(name = "x", kind = kind), mutated("text", 30, texts))(
        Seq("string(x)", s"TRY_CAST(text AS ${kind.sql})", s"string(CAST(${source.name} AS ${kind.sql}))") ++
          numeric.filter(_ => Seq(kinds.head, kinds(4), kinds.last).contains(kind)): _*
      )
    }
    checkCalls()("CAST(s AS INTERVAL DAY)")
  }

  test("times of day") {
    assume(SparkVersion.isAtLeast("4.1"))
    checkCalls(timesOfDay.head, timesOfDay.head.copy(name = "u"), spans)(
      Seq("hour(t)", "minute(t)", "second(t)", "extract(SECOND FROM t)", "extract(SECOND FROM CAST(t AS TIME(1)))") ++
        Seq("t + dt", "t - u", "time_diff('minute', t, u)", "time_trunc('Millisecond', t)", "string(t)"): _*
    )
  }

  test("windows of time") {
    val events = "(SELECT timestamp_seconds(id * 97 - 5000) AS at FROM range(200))"
    for (window <- Seq("'5 minutes'", "'10 minutes', '4 minutes', '1 minute'"))
      check(
        s"SELECT window.start, window_time(window), n FROM (SELECT window, count(*) n FROM $events GROUP BY window(at, $window))"
      )
  }
}
