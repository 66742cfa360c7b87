package org.apache.spark.sql.farro

import java.io.File

import scala.io.Source
import scala.util.Using

import org.scalatest.tags.Slow

/** The queries come from Spark's own tests, and the tables from the folder that a variable names. */
abstract class TpcSuite(variable: String) extends FarroSuite {
  protected def query(name: String): String = {
    assume(sys.env.contains(variable), s"not run, since $variable is not set")
    for (file <- new File(sys.env(variable)).listFiles) {
      val rows = spark.read.parquet(file.getPath).withColumnRenamed("c_last_review_date_sk", "c_last_review_date")
      rows.createOrReplaceTempView(file.getName.stripSuffix(".parquet"))
    }
    Using.resource(Source.fromResource(s"$name.sql"))(_.mkString)
  }
}

object TpcSuite {

  /** Spark filters a scan by the keys of a shuffled join's other side, by default only if it is of 10 GB. */
  val BloomFilters: Map[String, String] = Map(
    "spark.sql.optimizer.runtime.bloomFilter.applicationSideScanSizeThreshold" -> "0",
    "spark.sql.optimizer.runtime.bloomFilter.creationSideThreshold" -> "1g",
    "spark.sql.autoBroadcastJoinThreshold" -> "100k"
  )
}

@Slow
class TpchSuite extends TpcSuite("FARRO_TPCH_DIR") {
  testBothWays("all of TPC-H runs natively") {
    // At this threshold some joins broadcast and some shuffle, as they do at a larger scale.
    set("spark.sql.autoBroadcastJoinThreshold" -> "1m")
    for (number <- 1 to 22) assert(nodes(check(query(s"tpch/q$number"), isOrdered = true)).contains("FarroScan"))
  }
}

@Slow
class TpchWithBloomFiltersSuite extends TpchSuite {
  override protected def settings: Map[String, String] = TpcSuite.BloomFilters

  test("Spark injects its filters") {
    assert(nodes(check(query("tpch/q3"), isOrdered = true)).contains("FarroObjectHashAggregate"))
  }
}

@Slow
class TpchOnClusterSuite extends TpchSuite {
  override protected def master: String = "local-cluster[2,1,1024]"
}

@Slow
class TpcdsSuite extends TpcSuite("FARRO_TPCDS_DIR") {
  private val Plumbing = Set("AQEShuffleRead", "ReusedExchange", "Subquery", "ReusedSubquery", "SubqueryBroadcast")

  test("all of TPC-DS gives Spark's answers, nearly all of it natively") {
    set(Settings.Strict.key -> false)
    val names = (1 to 99).flatMap(number =>
      (if (Set(14, 23, 24, 39)(number)) Seq("a", "b") else Seq("")).map(part => s"q$number$part")
    )
    val runs = for (name <- names) yield {
      // Without the last limit no tie decides which rows come out, and only deviations depend on their order.
      val text = query(s"tpcds/$name").replaceFirst("""(?i)LIMIT 100\s*$""", "")
      def answer = {
        val frame = spark.sql(text)
        val isLoose = text.contains("stddev")
        new Answer(frame.toDF(frame.schema.zipWithIndex.map { case (field, at) =>
          if (isLoose && field.dataType.typeName == "double") s"about$at" else s"c$at"
        }: _*))
      }
      val (expected, found) = (plain(answer), answer)
      reasons(found.plan).foreach(reason => info(s"$name: $reason"))
      // At a small scale q90 divides by zero, on Spark too.
      val difference = found
        .difference(expected, isOrdered = false)
        .orElse(expected.error.filterNot(_ => name == "q90"))
        .map(text => s"$name: $text")
      (
        difference,
        nodes(found.plan).filterNot(node =>
          Plumbing(node) || node.contains("ColumnarToRow") || node.contains("RowToColumnar")
        )
      )
    }
    val (native, all) = (runs.flatMap(_._2).count(_.startsWith("Farro")), runs.map(_._2.size).sum)
    info(
      s"$native of $all operators ran natively, and all those of ${runs.count(_._2.forall(_.startsWith("Farro")))} of ${runs.size} queries"
    )
    assert(runs.flatMap(_._1).isEmpty)
    assert(native >= 0.9 * all)
  }
}

@Slow
class TpcdsWithBloomFiltersSuite extends TpcdsSuite {
  override protected def settings: Map[String, String] = TpcSuite.BloomFilters
}
