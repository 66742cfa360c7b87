package org.apache.spark.sql.farro

import scala.util.Random

import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** Makes columns of seeded random strings. */
abstract class TextSuite extends CallSuite {
  protected val random = new Random(sys.env.get("FARRO_TEST_ROUNDS").fold(0)(_.toInt))

  /** Bytes that are not UTF-8. None is cut short, since Spark reads past the end of a string that ends so. */
  private val faults =
    Seq("FF", "80", "C361", "E28261", "EDA080", "F09F2C20", "C0AF", "E08080").map(java.util.HexFormat.of.parseHex(_))

  protected def pick[T](all: Seq[T]): T = all(random.nextInt(all.size))

  /** The parts of a text between bars. */
  protected def pieces(all: String): Seq[String] = all.split('|').toSeq

  /** Strings of up to `most` of the pieces. One in eight has bytes that are not UTF-8. */
  protected def texts(name: String, count: Int, most: Int, all: Seq[String]): Values = {
    val (bytes, ascii) = (all.map(_.getBytes("UTF-8")), all.filter(_.forall(_ < 128)).map(_.getBytes("UTF-8")))
    val made = Seq.fill(count) {
      val among =
        pick(Seq(bytes ++ Seq.fill(1 + all.size / 8)(pick(faults))) ++ Seq.fill(3)(ascii) ++ Seq.fill(4)(bytes))
      UTF8String.fromBytes(Array.fill(random.nextInt(most + 1))(pick(among)).flatten)
    }
    Values(name, StringType, made)
  }

  protected def binaries(name: String, of: Values): Values =
    Values(name, BinaryType, of.all.map(_.asInstanceOf[UTF8String].getBytes))
}
