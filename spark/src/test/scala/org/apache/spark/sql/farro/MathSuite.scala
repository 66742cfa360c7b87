package org.apache.spark.sql.farro

import scala.util.Random

import org.apache.spark.sql.catalyst.expressions.{Murmur3Hash, XxHash64}
import org.apache.spark.sql.types._

class MathSuite extends CallSuite {
  import MathSuite._

  test("real functions have Java's bits") {
    val intrinsics = Seq("tanh" -> 24, "cbrt" -> 25).filter(_._2 <= Runtime.version.feature).map(_._1)
    val names =
      "exp expm1 ln log2 log10 log1p asin acos atan sinh cosh tanh asinh acosh atanh cbrt rint sign degrees radians"
    checkCalls(doubles)(names.split(' ').toSeq.diff(intrinsics).map(name => s"$name(x)"): _*)
    checkRefused(doubles)((intrinsics :+ "cos").map(name => s"$name(x)"): _*)
    val pairs = Seq("pow", "atan2", "hypot", "log").flatMap(name => Seq(s"$name(x, y)", s"$name(d, double(f))"))
    checkCalls(doubles, doubles.copy(name = "y"))(pairs ++ Seq("log(x)", "pow(x, 2)", "x * pi() + e()"): _*)
  }

  test("floats are rounded as Java prints them") {
    val calls = for (name <- Seq("round", "bround"); places <- Seq(0, 2, 9, 30, -2)) yield s"$name(x, $places)"
    checkCalls(doubles, floats)(calls ++ Seq("round(r, 1)", "bround(r, 3)", "round(r, -38)", "round(x, -308)"): _*)
  }

  test("integers and decimals are rounded to any places") {
    val ties = values("n", "DECIMAL(38, 0)", "25", "-35", "0", "9" * 38, "-" + "9" * 37 + "5", "5" + "0" * 37)
    val operands = Seq("money, 1", "wide, 0", "wide, 12", "long, -3", "n, -1", "n, -40")
    checkCalls(ties)((for (name <- Seq("round", "bround", "ceil", "floor"); of <- operands) yield s"$name($of)"): _*)
    checkCalls()(
      "round(tiny, -1)",
      "bround(small, -2)",
      "round(i, 2)",
      "round(big, -19)",
      "bround(big, -1)",
      "round(i, -50)"
    )
  }

  test("the lesser functions") {
    checkCalls(values("n", "INT", "20", "21", "7", "8", "63", "64", "-1", "0", "32768", "-32769"))(
      "nanvl(d, 1 / half)",
      "nanvl(f, float(half))",
      "factorial(n)",
      "sign(months) + sign(span)",
      "width_bucket(d, half, double(f), big)",
      "width_bucket(months, INTERVAL '0' YEAR, INTERVAL '10' YEAR, k)",
      "bit_count(tiny) + bit_count(flag) + bit_count(big)",
      "getbit(tiny, n)",
      "getbit(big, n)",
      "bin(big)",
      "struct(bitmap_bucket_number(big + 0 * n), bitmap_bit_position(big), bitmap_bit_position(n))",
      "bitmap_count(bytes)"
    )
  }

  test("conv") {
    val texts = strings(
      "t",
      "",
      " ",
      "-",
      "-0",
      " 101 ",
      "-10",
      "zZ!",
      "+1",
      "f" * 16,
      "-8" + "0" * 15,
      "1" * 65,
      "-" + "9" * 20,
      "é"
    )
    val bases = values("a", "INT", "2", "10", "16", "36", "37", "1", "-2", "-10", "-2147483648")
    checkCalls(texts, bases, bases.copy(name = "b"))("conv(t, a, b)", "conv(s, 16, 10)", "conv('-11', 2, b)")
  }

  test("format_number") {
    val formats = Seq("0", "2", "'#'", "'#.##'", "'#.00'", "'000,0.0#'")
    checkCalls(doubles, floats)(
      (for (of <- Seq("x", "long"); format <- formats) yield s"format_number($of, $format)") ++
        Seq("r, 1", "wide, 12", "wide, 9", "big, 1", "tiny, 0").map(call => s"format_number($call)"): _*
    )
    checkRefused()("format_number(d, 3)", "format_number(i, k)", "format_number(i, '#%')")
  }

  test("to_number and to_char") {
    val patterns = "999 00 9,909.99 s$99g0d0 MI999.S 99,99.PR S0.009PR 99.MI 9.9S MI$9".split(' ').toSeq
    val random = new Random(2)
    val parts = Seq("< - + $ -$ <-", "1 07 123 ٣ , 1,234 12,3 \u2003\u001c4 \u00a0", ". .5 .05 .1,0 .1234", "> - + \t")
    val texts = Seq.fill(2500)(
      parts
        .map(_.split(' '))
        .map { all =>
          if (random.nextInt(all.length) < 3 && all.length < 9 || random.nextInt(4) == 0) ""
          else all(random.nextInt(all.length))
        }
        .mkString
    )
    val numbers =
      values("n", "DECIMAL(9, 3)", "0 -1 0.5 -0.05 0.001 12 -99.9 100 1234.56 -1000 123456".split(' ').toSeq: _*)
    checkCalls(strings("t", texts: _*), numbers)(
      patterns.flatMap(pattern => Seq(s"try_to_number(t, '$pattern')", s"to_char(n, '$pattern')")) ++
        Seq("to_number(t, 'S9,999.99')", "try_to_number(s, '99.9')", s"to_char(wide, '${"9" * 28}.${"0" * 10}')"): _*
    )
    checkRefused()("to_number(s, '.99')")
  }

  test("hashes take any seed") {
    def hashes = {
      val rows = spark.range(100)
      val id = rows.logicalPlan.output
      rows.select(Seq(Murmur3Hash(id, -7), XxHash64(id, 1L << 40)).map(TestShim.column): _*)
    }
    assert(hashes.collect().toSeq == plain(hashes.collect().toSeq))
    assert(!reasons(hashes.queryExecution.executedPlan).exists(_.contains("hash")))
    checkCalls()("hash(s, i)", "xxhash64(deep, d)")
  }
}

object MathSuite {

  /** Any bits, everyday sizes, decimal ties, powers of two and their neighbours, and the ends of the range. */
  private val numbers: Seq[Double] = {
    val random = new Random(0)
    val edges =
      Seq(0.0, 1, 0.5, 22, 709.78, 710.4, 745.1, 1e7, 1e-3, 2e23, 1e23, 5e-324, 1e-323, Double.MaxValue, 1 / 0.0)
    val drawn = Seq.fill(400)(
      Seq(
        java.lang.Double.longBitsToDouble(random.nextLong()),
        Math.scalb(random.nextDouble(), (random.nextInt(200) - 60)),
        Math.scalb(random.nextDouble(), (random.nextInt(23) - 12)),
        random.nextDouble() * 2,
        s"${random.nextInt(1 << random.nextInt(30))}5e${(random.nextInt(13) - 10)}".toDouble,
        Math.scalb(1.0, (random.nextInt(300) - 150)) * (1 + (random.nextInt(3) - 1) * 1e-8)
      )
    )
    Double.NaN +: edges ++: edges.map(-_) ++: drawn.flatten.map(x => if (random.nextInt(3) == 0) -x else x)
  }

  val doubles: Values = Values("x", DoubleType, numbers)
  val floats: Values = Values("r", FloatType, numbers.map(_.toFloat))
}
