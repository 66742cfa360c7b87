package org.apache.spark.sql.farro

import org.apache.spark.util.sketch.BloomFilter

object BloomFilters {

  /** Empty filters, in the formats that this version of Spark has. */
  def inEachFormat(items: Int, bits: Int): Seq[BloomFilter] = Seq(BloomFilter.create(items.toLong, bits.toLong))
}
