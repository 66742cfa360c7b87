package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.farro.plan.FarroOperatorExec
import org.apache.spark.sql.farro.SparkVersion.{isAtLeast, since}

/** The aggregates whose buffers are objects, sketches or moments. */
class AggregateSuite extends FarroSuite {
  override protected def prepare(): Unit = {
    table("t", Awkward.rows(400, seed = 16))
    table(
      "many",
      """SELECT id, int(id % 3) AS k, int(id % 700) AS g, hash(id) % 5000 AS i, xxhash64(id) AS big,
        |hash(id, 1) / 1000D AS d, CAST(hash(id, 2) % 100000 / 100 AS DECIMAL(9, 2)) AS money,
        |concat('value number ', hash(id, 3) % 900) AS s FROM range(0, 4000, 1, 2)""".stripMargin
    )
  }

  override protected def settings: Map[String, String] = Map(
    // Spark's radix sort shuffles the rows of a group to make room for null keys.
    "spark.sql.sort.enableRadixSort" -> "false",
    "spark.sql.shuffle.partitions" -> "2"
  )

  private def of(functions: String*)(columns: String*): Seq[String] =
    for (function <- functions; column <- columns) yield function.replace("?", column)

  /** In groups, and without keys over no rows. */
  private def checkAll(calls: Seq[String], from: String = "t"): Unit =
    for (rest <- Seq("GROUP BY k", "WHERE id < 0").take(if (from == "t") 2 else 1))
      check(s"SELECT ${calls.mkString(", ")} FROM $from $rest")

  private val flat = Awkward.Flat.map(_.name) ++ Seq("months", "span")
  private val nested = Awkward.Nested.map(_.name)
  private val numbers = Seq("tiny", "i", "big", "f", "d", "half", "money", "wide", "months", "span")

  test("lists keep their rows' order") {
    checkAll(of("collect_list(?)")(Awkward.All.map(_.name): _*) :+ "collect_list(s) FILTER (WHERE flag)")
    check("SELECT k, collect_list(id) FROM (SELECT * FROM t ORDER BY s, id LIMIT 300) GROUP BY k")
    check("SELECT count(DISTINCT s), sum(DISTINCT k), collect_list(i), collect_set(i) FROM t GROUP BY flag")
  }

  test("past its threshold of groups Spark merges a group's first rows last") {
    val calls = "collect_list(id), first(id), last(id), approx_percentile(d, 0.5, 3), collect_set(i), max_by(id, k)"
    val keys = Seq("abs(hash(id)) % 300", "string(hash(id) % 90), k", "id div 23")
    for ((groups, key) <- keys.map(128 -> _) ++ Seq(1 -> "k", 3 -> "k", 4 -> "k", 700 -> "g", 100 -> "id div 23")) {
      set("spark.sql.objectHashAggregate.sortBased.fallbackThreshold" -> groups)
      check(s"SELECT $calls FROM many GROUP BY $key")
    }
    check("SELECT count(DISTINCT k), collect_list(id) FROM many GROUP BY g")
    check("SELECT collect_list(id) FROM range(0, 60000, 1, 3) GROUP BY hash(id) % 9000")
  }

  test("sets have the order of Scala's") {
    checkAll(of("collect_set(?)")(flat.diff(Seq("bytes", "f", "d", "half")): _*))
    checkAll(of("collect_set(?)")("i", "big", "money", "s", "id % 11", "id % 12", "id % 14", "id % 23"), "many")
    check("SELECT g, collect_set(s), collect_set(i % 13) FROM many GROUP BY g")
    checkAll(of("collect_set(CAST(big / ? AS DECIMAL(30, 4)))")("7", "999999", "10000"), "many")
    checkFallback("SELECT collect_set(bytes) FROM t", "not of binaries")
    allowJvmBefore("4.0")
    checkAll(of("collect_set(?)")(Seq("f", "d", "half") ++ nested: _*))
    checkAll(of("collect_set(?)")("d", "float(d)"), "many")
  }

  test("strings are joined in their order") {
    assume(isAtLeast("4.0"))
    val orders = Seq("s", "s DESC", "d DESC NULLS FIRST, wide", "day NULLS LAST")
    checkAll(
      Seq("listagg(s)", "listagg(s, ', ')", "listagg(bytes, X'00')", "listagg(s, NULL) FILTER (WHERE flag)") ++
        orders.map(order => s"listagg(s, '|') WITHIN GROUP (ORDER BY $order)")
    )
    check("SELECT k, listagg(DISTINCT s, '-') WITHIN GROUP (ORDER BY s) FROM t GROUP BY k")
  }

  test("exact percentiles") {
    val ordered =
      Seq("percentile_disc(0.3) WITHIN GROUP (ORDER BY ?)", "percentile_cont(0.3) WITHIN GROUP (ORDER BY ? DESC)")
    checkAll(
      of("median(?)" +: "percentile(?, array(0, 0.01, 0.45, 0.5, 0.55, 0.999, 1), abs(k))" +: ordered: _*)(numbers: _*)
    )
    checkAll(of("percentile(?, array(0.123, 0.9))", "percentile(?, array())")("i", "big", "d", "money"), "many")
    checkError("SELECT percentile(i, 0.5, k) FROM t", "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", since = "4.0")
    set("spark.sql.legacy.percentileDiscCalculation" -> true)
    check("SELECT k, percentile_disc(0.77) WITHIN GROUP (ORDER BY d DESC) FROM many GROUP BY k")
  }

  test("a mode's ties fall as in Spark's hash map") {
    if (isAtLeast("4.0")) checkAll(of("mode(?, true)", "mode() WITHIN GROUP (ORDER BY ? DESC)")(flat: _*))
    checkAll(of("mode(?)")(flat.diff(Seq("bytes", "money", "long", "wide")): _*))
    checkAll(of("mode(?)")("id", "i", "big", "d", "float(d)", "s"), "many")
  }

  test("approximate percentiles") {
    val fractions = "array(0.9, 0, 0.01, 0.3, 0.5, 1)"
    checkAll(
      of(s"approx_percentile(?, $fractions, 10)", "approx_percentile(?, 0.4)")(
        numbers.diff(Seq("money", "wide")) ++ Seq("day", "moment"): _*
      )
    )
    checkAll(of("approx_percentile(?, 0.4)")("money", "long", "wide"))
    checkAll(of(s"approx_percentile(?, $fractions, 100)")("i", "d"), "many")
    // Each task fills a digest's head twice.
    check(
      s"SELECT approx_percentile(hash(id), $fractions), approx_percentile(id, $fractions, 50) FROM range(0, 210000, 1, 2)"
    )
    checkFallback("SELECT string(approx_percentile(money, 0.7)) FROM t", "an approximate percentile of decimals")
  }

  test("approximate counts") {
    checkAll(of("approx_count_distinct(?, 0.2)")(flat ++ nested: _*))
    checkAll(of("approx_count_distinct(?)", "approx_count_distinct(?, 0.39)")("id", "i", "s", "k"), "many")
    // These sizes pass through linear counting, the corrected estimate and the raw one.
    check(
      "SELECT approx_count_distinct(id), approx_count_distinct(id, 0.1) FROM range(0, 90000, 1, 2) GROUP BY int(sqrt(id) / 8)"
    )
  }

  test("the value at the greatest key is the last of those") {
    checkAll(of("max_by(id, ?)", "min_by(?, s)")(flat ++ nested: _*) :+ "max_by(s, i) FILTER (WHERE flag)")
    checkFallback("SELECT max_by(1 / (id + 1), id) FROM t", "nor of a value that can fail")
  }

  test("a pivot spreads rows over columns") {
    for (
      labels <- Seq(
        "k IN (3, 0, NULL, 9)",
        "s IN ('a', '', 'more than twelve bytes')",
        "(k, flag) IN ((1, true), (2, false))",
        "k IN (1)"
      )
    )
      check(
        s"SELECT * FROM (SELECT tiny, k, s, flag, money, i FROM t) PIVOT (sum(money) a, count(i) b, avg(i) c FOR $labels)"
      )
  }

  test("correlations, regressions and higher moments round as Spark's do") {
    val pairs =
      "corr covar_samp covar_pop regr_slope regr_intercept regr_r2 regr_sxx regr_syy regr_sxy regr_avgx regr_count"
    val calls = pairs.split(' ').toSeq.map(_ + "(?, i)") ++ Seq("skewness(?)", "kurtosis(?)")
    checkAll(of(calls: _*)("d", "money"))
    checkAll(of(calls: _*)("d"), "many")
    val constant = "SELECT corr(k, i) FROM t GROUP BY k"
    if (SparkVersion.isAtLeast("4.3")) check(constant) else checkError(constant, "DIVIDE_BY_ZERO")
  }

  test("bits and booleans") {
    checkAll(of("bit_and(?)", "bit_or(?)", "bit_xor(?)")("tiny", "small", "k", "big"))
    checkAll(Seq("bool_and(flag)", "bool_or(flag)", "count_if(flag)", "any_value(s)", "any_value(s, true)"))
  }

  test("intervals are added up exactly") {
    checkAll(of("sum(?)", "try_sum(?)", "avg(?)", "try_avg(?)")("months", "span"))
    for (longest <- Seq("INTERVAL '2147483647' MONTH", "INTERVAL '106751991' DAY"); ansi <- Seq(true, false)) {
      set("spark.sql.ansi.enabled" -> ansi)
      val values = s"(SELECT k, IF(flag, $longest, NULL) AS x FROM t)"
      check(s"SELECT try_sum(x), try_avg(x) FROM $values GROUP BY k")
      for (function <- Seq("sum", "avg"))
        assert(compare(s"SELECT $function(x) FROM $values", isOrdered = false).error.nonEmpty)
    }
  }

  private val mixed = (since("4.0")("listagg(s) WITHIN GROUP (ORDER BY d)") ++ Seq(
    "collect_list(named_struct('a', s, 'b', money))",
    "collect_set(s)",
    "median(money)",
    "mode(s)",
    "approx_percentile(d, 0.3, 20)",
    "approx_count_distinct(big)",
    "max_by(s, d)",
    "corr(d, i)",
    "kurtosis(d)"
  )).mkString(", ")

  private def halves(plan: SparkPlan): Seq[Boolean] = collect(plan) {
    case _: BaseAggregateExec                                                         => false
    case native: FarroOperatorExec if native.template.isInstanceOf[BaseAggregateExec] => true
  }

  test("either half can stay on Spark") {
    set(
      Settings.Strict.key -> false,
      "spark.farro.jvmExpressions.enabled" -> false,
      Settings.Exclude.key -> "BitwiseNot"
    )
    assert(halves(check(s"SELECT $mixed, max(~i) FILTER (WHERE k = 0) FROM many GROUP BY k")) == Seq(true, false))
    assert(halves(check(s"SELECT $mixed, ~max(i) FROM many GROUP BY k")) == Seq(false, true))
  }

  test("collections spill, and keep their order") {
    set(Settings.PlanMemory.key -> "200k")
    val mode = if (isAtLeast("4.0")) "mode(s, true)" else "mode(s)"
    val calls = s"collect_list(s), collect_set(i), median(d), $mode, approx_count_distinct(i), max_by(id, s)"
    val plan = check(s"SELECT g, $calls FROM (SELECT many.* FROM many, range(0, 6, 1, 1)) GROUP BY g")
    assert(metric(plan, "FarroObjectHashAggregate", "spillSize") > 0)
  }

  test("a few large buffers are handed on in parts when memory runs out") {
    set(Settings.PlanMemory.key -> "4m")
    val plan = check("SELECT median(id) FROM range(0, 240000, 1, 2) GROUP BY id % 2")
    assert(metric(plan, "FarroObjectHashAggregate", "numOutputRows") > 6)
  }

  test("a buffer whose division would show stays whole under Spark's sort aggregate too") {
    set(Settings.PlanMemory.key -> "4m", "spark.sql.execution.useObjectHashAggregateExec" -> false)
    set("spark.sql.execution.combineAdjacentAggregation" -> false)
    val plan = check("SELECT mode(hash(id)), median(id) FROM range(0, 240000, 1, 1) GROUP BY id % 2")
    assert(metric(plan, "FarroSortAggregate", "numOutputRows") == 4)
    val sets = check("SELECT size(collect_set(id)), median(id) FROM range(0, 240000, 1, 1) GROUP BY id % 2")
    assert(metric(sets, "FarroSortAggregate", "numOutputRows") == 4)
  }

  test("they run over frames") {
    val frames = Seq(
      "ROWS BETWEEN 2 PRECEDING AND 1 FOLLOWING",
      "ROWS BETWEEN 3 FOLLOWING AND 9 FOLLOWING",
      "ROWS UNBOUNDED PRECEDING"
    )
    val calls =
      Seq("collect_list(s)", "collect_set(s)", "percentile(i, 0.3)", "mode(s)") ++
        since("4.0")("collect_set(d)", "collect_set(pair)", "listagg(s, ',')") ++
        Seq(
          "approx_count_distinct(i, 0.2)",
          "max_by(s, i)",
          "min_by(i, s)",
          "covar_pop(half, i)",
          "skewness(half)",
          "bit_xor(big)",
          "sum(months)"
        )
    for (spec <- frames.map("PARTITION BY k ORDER BY id " + _) :+ "PARTITION BY s, k") {
      val all = calls ++ Option.when(!spec.contains("ROWS"))("approx_percentile(i, 0.5)")
      check(s"SELECT id, ${all.map(_ + " OVER w").mkString(", ")} FROM t WHERE id < 150 WINDOW w AS ($spec)")
    }
    val long =
      Seq("collect_set(i % 40)", "percentile(i % 9, 0.7)", "approx_count_distinct(i, 0.2)", "max_by(s, i % 99)")
    for (spec <- Seq("PARTITION BY k", "PARTITION BY k ORDER BY id DIV 7"))
      check(s"SELECT id, ${long.map(_ + " OVER w").mkString(", ")} FROM many WHERE id < 2000 WINDOW w AS ($spec)")
  }
}
