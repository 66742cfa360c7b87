package org.apache.spark.sql.farro

import java.io.File

import scala.io.Source
import scala.util.Using

import org.scalatest.tags.Slow

@Slow
class IcebergTpchSuite extends WithIceberg {
  test("all of TPC-H runs natively from Iceberg") {
    assume(sys.env.contains("FARRO_TPCH_DIR"), "not run, since FARRO_TPCH_DIR is not set")
    for (file <- new File(sys.env("FARRO_TPCH_DIR")).listFiles)
      plain(spark.read.parquet(file.getPath).writeTo(file.getName.stripSuffix(".parquet")).create())
    set("spark.sql.autoBroadcastJoinThreshold" -> "1m")
    for (number <- 1 to 22) {
      val query = Using.resource(Source.fromResource(s"tpch/q$number.sql"))(_.mkString)
      checkNative(query)
      def count(body: => Any) = {
        val a = spark.sparkContext.broadcast(1).id; body; spark.sparkContext.broadcast(1).id - a
      } // TMP
      info(s"$number ${count(spark.sql(query).collect())} ${plain(count(spark.sql(query).collect()))}") // TMP
    }
  }
}
