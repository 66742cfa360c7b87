package org.apache.spark.sql.farro.substrait

import org.apache.spark.SPARK_VERSION
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.farro.substrait.Buffer.hasFloats
import org.apache.spark.sql.farro.substrait.StringFunctions.{integer, text}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.ByteArray

/**
 * The answers that Spark has corrected in patch releases. One jar serves all the releases of a version, so these facts
 * cannot stand in its folder.
 */
private[farro] final class PatchReleases(running: String) {
  private val (version, patch) = parts(running)

  /** Whether it lacks the corrections that came with these releases, of which the oldest version's comes first. */
  private def isBefore(releases: String*): Boolean =
    releases.map(parts).toMap.get(version).fold(version < parts(releases.head)._1)(patch < _)

  private val before351 = isBefore("3.5.1")
  private val before352 = isBefore("3.5.2")
  private val before412 = isBefore("3.5.9", "4.0.4", "4.1.2")
  private val before414 = isBefore("4.0.5", "4.1.4", "4.2.1")

  /** Whether `to_number` reads a text without digits as zero, or fails on it even as `try_to_number`. */
  val readsNoDigits: Boolean = isBefore("4.1.1")

  /** Whether `round` gives null for a decimal that holds fewer digits than its type has. */
  val roundsToOwnPrecision: Boolean = before412

  /** The option `positions` of `regexp_instr`. */
  val positions: String = if (before414) "UTF_16" else "CHARACTERS"

  /** The option `exponents` of a cast. */
  val exponents: String = if (before414) "BOUNDED" else "ANY"

  /** The option `overflow` of `overlay`. */
  val overlayOverflow: String = if (isBefore("4.2.1")) "SILENT" else "SATURATE"

  /** Whether some values give the scalar or aggregate function another answer here than the native one has. */
  def differs(e: Expression): Boolean =
    before351 && correctedIn351(e) || before352 && correctedIn352(e) ||
      before412 && correctedIn412(e) || before414 && correctedIn414(e)

  def check(e: Expression, described: => String): Unit =
    refuse(differs(e), s"$described, whose answers a later release than Spark $running has corrected")

  private def correctedIn351(e: Expression): Boolean = e match {
    case steps: Sequence                                         => steps.start.dataType == LongType
    case _: Conv                                                 => true
    case _: BinaryArithmetic | _: DecimalDivideWithOverflowCheck => roundsTwice(e)
    case _                                                       => false
  }

  /** Whether a decimal result may change by being rounded to 38 digits first. */
  private def roundsTwice(e: Expression): Boolean = (e, e.children.map(_.dataType)) match {
    case (_: Multiply, Seq(a: DecimalType, b: DecimalType)) => a.precision + b.precision > 38
    case (_: Divide | _: DecimalDivideWithOverflowCheck, Seq(a: DecimalType, b: DecimalType)) =>
      e.dataType.asInstanceOf[DecimalType].scale + b.precision + (a.scale - b.scale).max(0) >= 38
    case (_: DivModLike | _: Pmod, Seq(a: DecimalType, b: DecimalType)) =>
      (a.precision - a.scale).max(b.precision - b.scale) + a.scale.max(b.scale) > 38
    case _ => false
  }

  private def correctedIn352(e: Expression): Boolean = e match {
    case Cast(value, TimestampType, _, _) => value.dataType == LongType
    case _: TryToNumber                   => true
    case _: RegrSlope | _: RegrIntercept  => e.children.head.nullable
    case _: Mode | _: PercentileBase      => hasFloats(e.children.head.dataType)
    case json: JsonToStructs              => hasInnerStructs(json.dataType)
    case _                                => false
  }

  private def correctedIn412(e: Expression): Boolean = e match {
    case _: Asinh | _: Acosh => true
    case like: Like          => text(like.right).exists(hasPairs)
    case like: MultiLikeBase => hasPairs(like.productElement(1).toString)
    case _                   => false
  }

  private def correctedIn414(e: Expression): Boolean = e match {
    case _: ArrayDistinct | _: ArrayUnion | _: ArrayIntersect | _: ArrayExcept | _: ArraysOverlap =>
      hasFloats(e.children.head.dataType)
    case replace: RegExpReplace => !integer(replace.pos).contains(1)
    case mode: Mode             => mode.dataType == BinaryType
    // Far from zero, the sums of these overflow.
    case steps: Sequence               => steps.start.dataType == LongType && !steps.stepOpt.forall(isSmall)
    case _: StringLPad | _: StringRPad => !isSmall(e.children(1))
    case _: Substring                  => e.dataType == BinaryType && !e.children.tail.forall(isSmallOrGreatest)
    case _: Overlay                    => e.dataType == BinaryType && !e.children.drop(2).forall(isSmall)
    case pad: StaticInvoke if pad.staticObject == classOf[ByteArray] => integer(pad.arguments(1)).forall(_ < 0)
    case _                                                           => false
  }

  private def isSmall(e: Expression): Boolean =
    StringFunctions.constant(e).exists(PartialFunction.cond(_) { case n: Number => n.doubleValue.abs < (1 << 30) })

  private def isSmallOrGreatest(e: Expression): Boolean = isSmall(e) || integer(e).contains(Int.MaxValue)

  private def hasPairs(pattern: String): Boolean = pattern.exists(_.isSurrogate)

  private def hasInnerStructs(kind: DataType): Boolean =
    kind.existsRecursively(part => (part ne kind) && part.isInstanceOf[StructType])

  /** A vendor's release may have more after its three numbers, and a preview has no third. */
  private def parts(release: String): (String, Int) =
    (release.take(3), Some(release.drop(4).takeWhile(_.isDigit)).filter(_.nonEmpty).fold(0)(_.toInt))
}

private[farro] object PatchReleases {
  val Running: PatchReleases = new PatchReleases(SPARK_VERSION)
}
