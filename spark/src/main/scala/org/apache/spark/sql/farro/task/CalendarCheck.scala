package org.apache.spark.sql.farro.task

import scala.util.Using

import org.apache.spark.sql.execution.datasources.DataSourceUtils.{
  createDateRebaseFuncInWrite,
  createTimestampRebaseFuncInWrite
}
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.internal.{LegacyBehaviorPolicy, SQLConf}
import org.apache.spark.sql.internal.SQLConf.ParquetOutputTimestampType.INT96
import org.apache.spark.sql.types.{DataType, DateType, TimestampType}

/**
 * The rebase mode `EXCEPTION`, which is Spark 3.5's default: a write fails on a date or a timestamp that the Julian
 * calendar reads otherwise. Spark's own test is put to the least value of each column.
 *
 * @param written has the position and the type of each column that goes into the files
 */
private[farro] final class CalendarCheck(written: Seq[(Int, DataType)], conf: SQLConf) extends Serializable {
  private val (positions, types) = written.filter(column => CalendarCheck.mode(column._2, conf) == "EXCEPTION").unzip
  private val columns = Columns.of(types)
  private val timestampFormat = if (conf.parquetOutputTimestampType == INT96) "Parquet INT96" else "Parquet"

  def apply(batch: Long): Unit = if (positions.nonEmpty) {
    val least = Using.resource(new Handle(Native.library.project(batch, positions.toArray))) { times =>
      Using.resource(new Handle(Native.library.columnBounds(times.id)))(pair => Rows.of(pair.id, 2, columns).next())
    }
    for ((kind, at) <- types.zipWithIndex if !least.isNullAt(at)) {
      if (kind == DateType) createDateRebaseFuncInWrite(LegacyBehaviorPolicy.EXCEPTION, "Parquet")(least.getInt(at))
      else createTimestampRebaseFuncInWrite(LegacyBehaviorPolicy.EXCEPTION, timestampFormat)(least.getLong(at))
    }
  }
}

private[farro] object CalendarCheck {

  /** Whether a column is written as it is, after this check at most. */
  def covers(column: DataType, conf: SQLConf): Boolean =
    mode(column, conf) == "EXCEPTION" || !column.existsRecursively(mode(_, conf) != "CORRECTED")

  private def mode(kind: DataType, conf: SQLConf): String = kind match {
    case TimestampType if conf.parquetOutputTimestampType == INT96 =>
      conf.getConf(SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE).toString
    case DateType | TimestampType => conf.getConf(SQLConf.PARQUET_REBASE_MODE_IN_WRITE).toString
    case _                        => "CORRECTED"
  }
}
