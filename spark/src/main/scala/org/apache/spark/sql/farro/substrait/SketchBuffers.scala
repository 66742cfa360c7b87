package org.apache.spark.sql.farro.substrait

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.{ArrayData, HyperLogLogPlusPlusHelper}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.{call, imperative, Parts}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** The buffers of the approximate aggregates. */
private object SketchBuffers {
  def entries: Seq[Buffer.Entry] = Seq(
    imperative[HyperLogLogPlusPlus]("with a relative error of 0.9% or more; not of calendar intervals", isCovered(_))(
      ofHyperLogLog
    ),
    imperative[ApproximatePercentile]()(ofDigest),
    imperative[BloomFilterAggregate]()(ofBloomFilter)
  )

  /** Each word is a column, and more than these take too long to plan. */
  private def precision(sketch: HyperLogLogPlusPlus): Option[Int] =
    (4 to 14).find(bits =>
      (1 << bits) / HyperLogLogPlusPlusHelper.REGISTERS_PER_WORD + 1 == sketch.hllppHelper.numWords
    )

  private def isCovered(sketch: HyperLogLogPlusPlus): Boolean =
    precision(sketch).isDefined && !sketch.child.dataType.existsRecursively(_ == CalendarIntervalType)

  private def ofHyperLogLog(buffer: Buffer, sketch: HyperLogLogPlusPlus): Parts = {
    import HyperLogLogPlusPlusHelper.{BIAS_DATA, RAW_ESTIMATE_DATA, THRESHOLDS}
    val (bits, words) = (precision(sketch).get, Types.positional(sketch.aggBufferAttributes.map(_.dataType)))
    val name = if (buffer.merging) "merge_hyperloglogs:i32_i64" else "hyperloglog:i32_any"
    val struct = buffer.measure(name, Literal(bits) +: buffer.inputs, words)
    val tables = Seq(RAW_ESTIMATE_DATA, BIAS_DATA).map { table =>
      Literal(ArrayData.toArrayData(table(bits - 4)), ArrayType(DoubleType))
    }
    val args = Seq(struct, Literal(bits), Literal(THRESHOLDS(bits - 4))) ++ tables
    Parts(words.indices.map(GetStructField(struct, _)), call("estimate_distinct", args, LongType))
  }

  private def ofDigest(buffer: Buffer, function: ApproximatePercentile): Parts = {
    val args = Seq(buffer.inputs.head, Literal(long(function.accuracyExpression)))
    val digest = buffer.measure(if (buffer.merging) "merge_digests" else "digest", args, BinaryType)
    val fractions = CollectionBuffers.fractions(function.percentageExpression)
    def found(kind: DataType) = call("digest_percentiles", Seq(digest, fractions), kind)
    val result =
      if (!function.child.dataType.isInstanceOf[DecimalType]) found(function.dataType)
      else Cast(found(fractions.dataType), function.dataType.asNullable, None, EvalMode.LEGACY)
    Parts(Seq(digest), result)
  }

  private def ofBloomFilter(buffer: Buffer, function: BloomFilterAggregate): Parts = {
    val conf = SQLConf.get
    val items = long(function.estimatedNumItemsExpression).min(conf.getConf(SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_ITEMS))
    val bits = long(function.numBitsExpression).min(conf.getConf(SQLConf.RUNTIME_BLOOM_FILTER_MAX_NUM_BITS))
    refuse(items <= 0, "a Bloom filter for no items")
    val hashes = Math.round(bits.toDouble / items * Math.log(2)).toInt.max(1)
    val filter = buffer.measure(
      if (buffer.merging) "merge_bloom_filters" else "bloom_filter",
      Seq(buffer.inputs.head, Literal(hashes), Literal(bits)),
      BinaryType,
      "version" -> Shim.bloomFilterVersion,
      "if_empty" -> (if (buffer.yieldsResults) "NULL" else "FILTER")
    )
    Parts(Seq(filter), filter)
  }

  private def long(constant: Expression): Long = constant.eval().asInstanceOf[Number].longValue
}
