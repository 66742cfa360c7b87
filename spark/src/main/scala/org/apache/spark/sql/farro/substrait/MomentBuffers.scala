package org.apache.spark.sql.farro.substrait

import scala.reflect.ClassTag

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Buffer.declarative
import org.apache.spark.sql.types.{DoubleType, NumericType}

/** The buffers of variances, correlations and regressions, each of which is the first parts of some native moments. */
private object MomentBuffers {
  def entries: Seq[Buffer.Entry] = Seq(
    single[VarianceSamp],
    single[VariancePop],
    single[StddevSamp],
    single[StddevPop],
    single[RegrReplacement],
    single[Skewness],
    single[Kurtosis],
    paired[Corr](ofPairs),
    paired[RegrR2](ofPairs),
    paired[CovSample](ofPairs),
    paired[CovPopulation](ofPairs),
    paired[RegrSXY](ofPairs),
    paired[RegrSlope](ofLine),
    paired[RegrIntercept](ofLine)
  )

  private def single[F <: CentralMomentAgg: ClassTag] = declarative[F]() { (buffer, function) =>
    ofSingle(buffer, function.aggBufferAttributes.size, buffer.inputs)
  }

  /** Only the higher moments can be merged by skipping an empty buffer. */
  private def ofSingle(buffer: Buffer, parts: Int, inputs: Seq[Expression]): Seq[Expression] =
    if (parts == 3 && !(buffer.merging && Shim.skipsEmptyMoments)) moments(buffer, "moments", 3, inputs)
    else moments(buffer, "higher_moments", 5, inputs).take(parts)

  /** Spark may not evaluate one argument where the other is null. */
  private def paired[F <: DeclarativeAggregate: ClassTag](values: Buffer => Seq[Expression]) = {
    def canFail(argument: Expression): Boolean = argument match {
      case Cast(number, DoubleType, _, _) if number.dataType.isInstanceOf[NumericType] => canFail(number)
      case other                                                                       => Evaluation.canFail(other)
    }
    def isEager(pair: Seq[Expression]) = !pair.zip(pair.reverse).exists { case (a, b) => a.nullable && canFail(b) }
    declarative[F]("unless one argument can fail and the other can be null", function => isEager(function.children))(
      (buffer, _) => values(buffer)
    )
  }

  private def ofPairs(buffer: Buffer): Seq[Expression] =
    moments(buffer, "comoments", 6, buffer.inputs).take(buffer.function.aggBufferAttributes.size)

  /** The covariance of `x` and `y`, and then the variance of `x`. */
  private def ofLine(buffer: Buffer): Seq[Expression] = {
    val (pairs, xs) = buffer.inputs match {
      case Seq(y, x) => (Seq(x, y), Seq(If(IsNull(y), Literal(null, DoubleType), x)))
      case parts     => parts.splitAt(4)
    }
    moments(buffer, "comoments", 6, pairs).take(4) ++ ofSingle(buffer, 3, xs)
  }

  /** No part depends on a later one, so zeros stand in for those that a buffer lacks. */
  private def moments(buffer: Buffer, name: String, parts: Int, inputs: Seq[Expression]): Seq[Expression] = {
    val types = Seq.fill(parts)(DoubleType)
    val options = if (Shim.skipsEmptyMoments) Seq("empty_state" -> "SKIPPED") else Nil
    if (buffer.merging) buffer.fields(s"merge_$name", inputs.padTo(parts, Literal(0.0)), types, options: _*)
    else buffer.fields(name, inputs, types)
  }
}
