package org.apache.spark.sql.farro

import scala.util.Random

import org.scalatest.tags.Slow

import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, GenericArrayData}
import org.apache.spark.sql.types._

@Slow
class CollectionSuite extends CallSuite {

  /** Seeded arrays of an awkward column's values, which repeat and may be null. */
  private def arrays(name: String, of: String, count: Int = 14): Values = {
    val (items, random) = (column(of).get, new Random(name.hashCode))
    def item() = if (random.nextInt(8) == 0) null else items.all(random.nextInt(items.all.size))
    val lengths = Seq(0, 70) ++ Seq.fill(count)(random.nextInt(7))
    Values(name, ArrayType(items.kind), lengths.map(length => new GenericArrayData(Array.fill[Any](length)(item()))))
  }

  private def maps(name: String, key: String, value: String): Values = {
    val (keys, values, random) = (column(key).get, column(value).get, new Random(name.hashCode))
    val all = Seq.fill(14) {
      val own = random.shuffle(keys.all).take(random.nextInt(5))
      ArrayBasedMapData(own.toArray[Any], own.map(_ => random.shuffle(values.all :+ null).head).toArray[Any])
    }
    Values(name, MapType(keys.kind, values.kind), all)
  }

  private def position = values("n", "INT", "0", "1", "2", "3", "7", "-1", "-2", "-3", "-9")

  private def withItems(of: String*)(calls: String*): Unit =
    for (item <- of)
      checkCalls(arrays("a", item), arrays("b", item), column(item).get.copy(name = "v"), position)(calls: _*)

  test("items by their positions") {
    withItems("s", "pair")("a[n]", "element_at(a, n)", "slice(a, n, k)", "array_insert(a, n, v)", "reverse(a)")
    withItems("i")(
      "a[big]",
      "get(a, tiny)",
      "try_element_at(a, n)",
      "try_element_at(a, -1)",
      "array(1, NULL, 3)[n]",
      "slice(a, i, 2147483647)",
      "slice(array(1, 2, 3), n, k)",
      "struct(size(a), array_size(a), cardinality(pairs))",
      "struct(array_append(a, v), array_prepend(a, v), array_compact(a))",
      if (SparkVersion.isAtLeast("4.0")) "array_append(a, 10 % k)" else "array_append(a, k)",
      "array_insert(a, 2147483647, v)",
      "struct(deep.x, deep.y)"
    )
    checkRefused()("array(1, 2, 3)[k]", "element_at(array(1, 2, 3), k)")
  }

  test("searches, sets and sorts of items of every kind") {
    withItems("flag", "tiny", "big", "f", "d", "money", "wide", "s", "bytes", "moment", "list", "pair")(
      "struct(array_contains(a, v), array_position(a, v), array_remove(a, v), array_min(a), array_max(a))",
      "struct(array_distinct(a), array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b))",
      "struct(sort_array(a), sort_array(a, false), array_sort(a))"
    )
  }

  test("a constant array or value") {
    val fixed = "array('a', 'more than twelve bytes', NULL, 'a')"
    withItems("s")(
      s"struct(array_contains($fixed, v), array_position($fixed, v), array_remove($fixed, v), array_contains(a, 'a'))",
      s"struct(array_except(a, $fixed), array_intersect($fixed, a), arrays_overlap($fixed, a), array_union($fixed, a))",
      s"struct(concat($fixed, a, array()), arrays_zip(a, $fixed), array_insert($fixed, 2, v), array_join($fixed, v))"
    )
    checkCalls()("array_contains(array(array(1), array(1, 2)), list)", "array_position(deep, deep[0])")
  }

  test("generated code sorts -0.0 first in an array that has no nulls") {
    val calls =
      Seq("true", "false").map(order => s"sort_array(array(0D, coalesce(d, 1D), -0D, coalesce(half, 0D)), $order)")
    checkCalls()(calls: _*)
    checkRefused()(s"transform(${calls.head}, x -> x + 1)")
  }

  test("new arrays") {
    withItems("s", "deep")("concat(a, b, a)", "arrays_zip(a, b, list)", "array_repeat(v, n)", "flatten(array(a, b))")
    withItems("s")("array_join(a, v)", "array_join(a, ', ', '?')", "array_repeat(v, 2147483647)")
    checkCalls(arrays("a", "list"), position)(
      "flatten(a)",
      "sequence(tiny, cast(n AS TINYINT))",
      "sequence(n, k, cast(tiny AS INT))",
      "sequence(big, -1L, -4611686018427387904L)",
      "sequence(k - 2147483647, 2147483647)"
    )
  }

  test("sequences of dates") {
    val from = values("a", "DATE", "'2020-01-31'", "'2020-02-29'", "'2019-11-30'", "'2021-03-01'", "'2020-03-30'")
    val far = Values("far", DateType, Seq(106751991, 106751950, 106751900, -106751991, -106751950, 106751992))
    checkCalls(from, from.copy(name = "b"), far)(
      "sequence(a, b)",
      "sequence(a, b, INTERVAL -7 DAYS)",
      "sequence(a, b, INTERVAL 1 MONTH)",
      "sequence(a, b, INTERVAL -2 MONTHS)",
      "sequence(a, b, INTERVAL 0 MONTHS)",
      "sequence(far, date_add(far, k), INTERVAL 1 MONTH)",
      "sequence(far, date_sub(far, k), INTERVAL -1 MONTH)"
    )
    set("spark.sql.session.timeZone" -> "America/Sao_Paulo")
    checkRefused(from)("sequence(a, a, INTERVAL 1 MONTH)", "sequence(a, a, INTERVAL 36 HOURS)")
  }

  test("maps") {
    for ((key, value) <- Seq("s" -> "i", "money" -> "list", "list" -> "s", "d" -> "s"))
      checkCalls(maps("m", key, value), column(key).get.copy(name = "v"))(
        "struct(m[v], element_at(m, v), map_contains_key(m, v), map_keys(m), map_values(m), map_entries(m))"
      )
    checkCalls(maps("m", "s", "i"))("m['a']", "map('a', 1, '12', NULL, 'A', 3)[s]")
  }

  for (policy <- Seq("EXCEPTION", "LAST_WIN")) test(s"new maps, with $policy for a repeated key") {
    set("spark.sql.mapKeyDedupPolicy" -> policy)
    checkCalls(arrays("a", "s"), arrays("b", "k"), arrays("c", "pair"), maps("m", "s", "i"), maps("o", "s", "i"))(
      "map(k, s, i, 'b')",
      "map('a', i, 'b', k)",
      "map(pair, 1, named_struct('x', 0D, 'y', ''), 2)",
      "map_from_arrays(a, b)",
      "map_from_entries(arrays_zip(a, b))",
      "map_from_entries(transform(c, x -> if(x IS NULL, NULL, struct(x.y, x.x))))",
      "map_concat(m, o, map())",
      "transform_keys(m, (key, value) -> value % 3)"
    )
    checkRefused()("map(d, 1)", "transform_keys(pairs, (key, value) -> d)")
  }

  test("lambdas") {
    checkCalls(arrays("a", "i"), arrays("b", "k"), arrays("c", "s"), maps("m", "s", "i"), maps("o", "s", "k"))(
      "transform(a, x -> x + k)",
      "transform(c, (x, at) -> struct(concat(x, s), at))",
      "transform(a, x -> 1)",
      "transform(array(1, 2), x -> x * k)",
      "transform(a, x -> 10 div k)",
      "transform(b, x -> 10 div x + (x + 2147483645))",
      "transform(deep, x -> transform(x.y, (y, at) -> struct(y, at, x.x, s)))",
      "transform(b, x -> struct(a[x], size(a), array_contains(a, x), slice(a, 1, 2), m[cast(x AS STRING)]))",
      "transform(b, x -> struct(array_except(a, array(x)), arrays_overlap(a, array(x)), a, a IS NULL))",
      "filter(c, (x, at) -> x > s OR at = 0)",
      "filter(b, x -> exists(a, y -> y = x))",
      "exists(b, x -> 3 div x = 1)",
      "forall(b, x -> 3 div x != k)",
      "zip_with(a, c, (x, y) -> struct(x, y, k))",
      "zip_with(a, array(1 div k), (x, y) -> y)",
      "map_filter(m, (key, value) -> value > k)",
      "transform_values(m, (key, value) -> value * length(key))",
      "map_zip_with(m, o, (key, x, y) -> struct(key, x, y, k))"
    )
  }

  test("aggregate") {
    checkCalls(arrays("a", "i"), arrays("b", "k"), arrays("c", "s"))(
      "aggregate(a, 0, (sum, x) -> sum + x)",
      "aggregate(b, 6 div k, (sum, x) -> sum + coalesce(x + get(a, x), k), sum -> 100 div sum)",
      "reduce(c, s, (all, x) -> if(x IS NULL, all, concat(all, x)))",
      "aggregate(c, array(s), (all, x) -> if(x IS NULL, all, concat(all, array(x))))",
      "aggregate(b, named_struct('n', 0, 'z', s), (state, x) -> named_struct('n', state.n + 1, 'z', state.z), _ -> _.n)"
    )
  }

  test("a comparator that is an order by one key") {
    def by(key: String) = s"CASE WHEN l$key < r$key THEN 7 WHEN l$key > r$key THEN -1 ELSE 0 END"
    val nulls = "WHEN l.x IS NULL AND r.x IS NULL THEN 0 WHEN l.x IS NULL THEN -1 WHEN r.x IS NULL THEN 1"
    checkCalls(arrays("a", "pair"))(
      s"array_sort(a, (l, r) -> ${by(".x").replace("CASE", s"CASE $nulls")})",
      s"array_sort(array(coalesce(k, 0), 2, 1), (l, r) -> ${by("")})"
    )
    checkRefused(arrays("a", "pair"))(
      s"array_sort(a, (l, r) -> ${by(".x")})",
      "array_sort(list, (l, r) -> l - r)",
      "transform(list, x -> x + monotonically_increasing_id())"
    )
  }

  test("Spark's code runs inside a lambda, or runs all of it") {
    spark.udf.register("label", (value: java.lang.Integer) => s"<$value>")
    spark.udf.register("inverse", (value: Int) => 60 / value)
    spark.udf.register("total", (items: Seq[Integer], value: java.lang.Integer) => s"$items $value")
    val calls = Seq(
      "transform(a, x -> concat(label(x + k), label(k)))",
      "transform(a, x -> total(list, x))",
      "transform(array(1, 2), x -> label(x))",
      "exists(array(1, 0, coalesce(k, 0)), x -> inverse(x) = 60)",
      "transform(a, x -> array_sort(array(3, 1, 2), (l, r) -> (l - r) * coalesce(x, 1)))",
      "transform(sort_array(array(0D, coalesce(d, 1D), -0D)), x -> x)",
      "transform(a, x -> slice(list, 2, 2147483647))"
    )
    assert(calls.flatMap(differences(_, Seq(arrays("a", "k")))).isEmpty)
  }

  test("arguments that are constant but not yet folded") {
    val rules = Seq("ConstantFolding", "SimplifyExtractValueOps", "NullPropagation")
    set("spark.sql.optimizer.excludedRules" -> rules.map("org.apache.spark.sql.catalyst.optimizer." + _).mkString(","))
    checkCalls()(
      "struct(array(), map(), size(array()), array_distinct(array(NULL, NULL)), reverse(array(NULL)), array(1, 2)[1])",
      "struct(map(1.0, '2', 3.0, '4'), map_concat(map(1, 'a'), map(2, 'b')), sort_array(array('b', NULL), false))",
      "struct(array_append(CAST(NULL AS ARRAY<INT>), 2), flatten(array(array(1), array())), array_sort(array(NULL)))",
      "array_sort(array('b', 'c', 'a'), (l, r) -> CASE WHEN l IS NULL THEN -1 WHEN l < r THEN 1 WHEN l > r THEN -1 ELSE 0 END)",
      "sequence(DATE '2018-01-01', DATE '2018-03-01', -INTERVAL '-1' MONTH)"
    )
  }

  test("structs from a file, whose fields have names, meet those that a query makes") {
    table("t", Awkward.rows(300, seed = 3))
    val made = "named_struct('x', CAST(1 AS DECIMAL(20, 0)), 'y', array('a', NULL))"
    check(s"""SELECT concat(array($made), deep), array_union(deep, array($made)), array_position(deep, $made),
      array_append(deep, $made), filter(deep, e -> e = $made), aggregate(deep, $made, (best, e) -> greatest(best, e)),
      transform(deep, e -> struct(e, pair)), map_concat(map(pair.y || 'k', pair), map('a', named_struct('x', d, 'y', s))),
      map_zip_with(pairs, map('a', deep), (key, x, y) -> y), zip_with(deep, list, (x, y) -> x), array_sort(deep)
      FROM t WHERE pair.y IS NOT NULL""")
    check(
      "SELECT k, sum(size(filter(list, x -> x > k))) FROM t WHERE exists(deep.y, y -> array_contains(y, 'a')) GROUP BY k"
    )
    check("SELECT slice(if(flag, deep, NULL), 1, 2).y, flatten(deep.y), map_entries(pairs) FROM t DISTRIBUTE BY k")
  }

  test("lists longer than a batch") {
    val long = "sequence(1, 20000 + coalesce(k, 0))"
    checkCalls()(
      s"hash(sort_array(array_distinct(transform($long, x -> x * 7919 % 15013))))",
      s"exists($long, x -> 1 div (x - 12000) = 0 AND x > 9000 * k)",
      s"size(array_except($long, filter($long, x -> x % 3 = k)))"
    )
  }
}
