package org.apache.spark.sql.farro

import org.apache.spark.sql.execution.arrow.ArrowConverters

/** What needs no Python. The rest is in `src/test/python`. */
class ArrowSuite extends FarroSuite {
  override protected def prepare(): Unit = table("t", Awkward.rows(700, seed = 5))

  testBothWays("Arrow batches are Spark's, and are made without its writer") {
    set("spark.sql.execution.arrow.maxRecordsPerBatch" -> 50)
    def partitions = {
      val frame = spark.sql("SELECT *, NULL FROM t WHERE k != 2 ORDER BY id")
      val schema = frame.schema
      val read = frame.toArrowBatchRdd.mapPartitions { messages =>
        val batches = messages.map { message =>
          val rows = TestShim.fromArrow(message, schema)
          rows.map(row => schema.indices.map(at => Answer.text(row, at, schema(at).dataType))).toList
        }
        Iterator((messages.isInstanceOf[ArrowConverters.ArrowBatchIterator], batches.toList))
      }
      read.collect().toSeq.unzip
    }
    val ((sparks, expected), (ours, found)) = (plain(partitions), partitions)
    assert(found.flatten.flatten == expected.flatten.flatten && found.flatten.map(_.size).max == 50)
    assert(sparks.forall(identity) && !ours.exists(identity))
  }
}
