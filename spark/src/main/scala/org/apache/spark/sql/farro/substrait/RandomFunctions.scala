package org.apache.spark.sql.farro.substrait

import org.apache.commons.math3.util.FastMath

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.farro.substrait.Entry.spark
import org.apache.spark.sql.types.{BooleanType, LongType}

/** Functions with a state, which each task starts from its partition's number. */
private[farro] object RandomFunctions {
  val entries: Seq[Entry[_]] = Seq(
    spark[Rand]("rand").arguments(e => seeded(seed(e))).total,
    spark[Uuid]("uuid").arguments(e => seeded(e.randomSeed.get)).total,
    spark[MonotonicallyIncreasingID]("monotonically_increasing_id").plus(_ => SparkPartitionID())
  )

  /** Whether a sample without replacement keeps the row. */
  def sample(seed: Long, lower: Double, upper: Double): Expression =
    Call(Function.spark("sample"), seeded(seed) ++ Seq(Literal(lower), Literal(upper)), BooleanType)

  /** How often a sample with replacement takes the row. */
  def poisson(seed: Long, mean: Double): Expression = {
    refuse(mean >= 40, "a sample that takes each row 40 times or more")
    Call(Function.spark("poisson"), seeded(seed) ++ Seq(Literal(mean), Literal(FastMath.exp(-mean))), LongType)
  }

  /** A null counts as zero. */
  def seed(e: ExpressionWithRandomSeed): Long =
    Option(e.seedExpression.eval()).fold(0L)(_.asInstanceOf[Number].longValue)

  def seeded(seed: Long): Seq[Expression] = Seq(SparkPartitionID(), Literal(seed))
}
