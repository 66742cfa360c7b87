package org.apache.spark.sql.farro

import java.util.HexFormat

import scala.util.{Failure, Success, Try}

import org.apache.spark.SparkThrowable
import org.apache.spark.sql.DataFrame
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.{ArrayData, MapData}
import org.apache.spark.sql.execution.{SparkPlan, SQLExecution}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** What a query gave. Values are compared bit for bit, but for doubles in columns whose names start with `about`. */
final class Answer(frame: DataFrame) {
  val plan: SparkPlan = frame.queryExecution.executedPlan
  private val (loose, exact) = frame.schema.indices.partition(frame.schema(_).name.startsWith("about"))

  val outcome: Try[Seq[(String, Seq[Double])]] = Try {
    SQLExecution.withNewExecutionId(frame.queryExecution)(plan.executeCollect()).toSeq.map { row =>
      val text = exact.map(at => Answer.text(row, at, frame.schema(at).dataType)).mkString(" | ")
      (text, loose.map(at => if (row.isNullAt(at)) Double.MinValue else row.getDouble(at)))
    }
  }

  /** The class and the condition of the innermost of Spark's own errors. */
  def error: Option[String] = outcome.failed.toOption.map { thrown =>
    val causes = Iterator.iterate(thrown)(_.getCause).takeWhile(_ != null).toSeq
    val named = causes.collect { case known: SparkThrowable if TestShim.condition(known) != null => known }
    named.headOption.fold(causes.last.toString)(known =>
      s"${known.getClass.getSimpleName} ${TestShim.condition(known)}"
    )
  }

  def difference(expected: Answer, isOrdered: Boolean): Option[String] = (expected.outcome, outcome) match {
    case (Success(wanted), Success(found)) =>
      def arranged(rows: Seq[(String, Seq[Double])]) =
        if (isOrdered) rows else rows.sortBy(row => (row._1, row._2.map(value => f"$value%.5e").mkString))
      def isClose(a: Double, b: Double) = a.equals(b) || (a - b).abs <= 1e-9 * a.abs.max(1)
      val unlike =
        arranged(wanted).zip(arranged(found)).find { case (a, b) => a._1 != b._1 || !a._2.corresponds(b._2)(isClose) }
      val counts = s"${found.size} rows for Spark's ${wanted.size}"
      unlike.map { case (a, b) => s"$counts; $b for Spark's $a" }.orElse(Option.when(wanted.size != found.size)(counts))
    case (Failure(_), Failure(_)) if error == expected.error => None
    case _ => Some(s"${error.getOrElse("rows")} for Spark's ${expected.error.getOrElse("rows")}; $outcome".take(1500))
  }
}

object Answer {
  def text(row: org.apache.spark.sql.catalyst.expressions.SpecializedGetters, at: Int, kind: DataType): String = {
    def items(array: ArrayData, item: DataType) =
      Seq.tabulate(array.numElements())(text(array, _, item)).mkString("[", ", ", "]")
    (if (row.isNullAt(at)) null else row.get(at, kind), kind) match {
      case (_, own: UserDefinedType[_]) => text(row, at, own.sqlType)
      case (value: UTF8String, _)       =>
        if (value == UTF8String.fromString(value.toString)) s"'$value'" else HexFormat.of.formatHex(value.getBytes)
      case (value: Array[Byte], _)             => HexFormat.of.formatHex(value)
      case (value: InternalRow, s: StructType) =>
        s.indices.map(at => text(value, at, s(at).dataType)).mkString("{", ", ", "}")
      case (value: ArrayData, a: ArrayType) => items(value, a.elementType)
      case (value: MapData, m: MapType) => items(value.keyArray(), m.keyType) + items(value.valueArray(), m.valueType)
      case (value, _)                   => String.valueOf(value)
    }
  }
}
