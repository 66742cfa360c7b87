package org.apache.spark.sql.farro

import org.scalatest.DoNotDiscover

import org.apache.spark.sql.{classic, DataFrame}
import org.apache.spark.sql.catalyst.parser.CatalystSqlParser
import org.apache.spark.sql.catalyst.types.DataTypeUtils
import org.apache.spark.sql.execution.{FileSourceScanExec, FilterExec}
import org.apache.spark.sql.execution.datasources.parquet.{ParquetV1QuerySuite, ParquetV1SchemaPruningSuite}
import org.apache.spark.sql.farro.plan.FarroOperatorExec

/** Spark's suite looks for its own scans before it checks any rows. This one finds native scans too. */
@DoNotDiscover
class NativeSchemaPruningSuite extends ParquetV1SchemaPruningSuite {
  override protected def checkScanSchemata(rows: DataFrame, expected: String*): Unit = {
    val found = collect(rows.queryExecution.executedPlan) {
      case scan: FileSourceScanExec                                => scan.requiredSchema
      case FarroOperatorExec(scan: FileSourceScanExec, _, _, _, _) => scan.requiredSchema
    }
    assert(found.corresponds(expected.map(CatalystSqlParser.parseDataType))(DataTypeUtils.sameType), found)
  }
}

/** Spark's suite takes its own filters out of a plan, to see what the scan yields. This one takes native ones too. */
@DoNotDiscover
class NativeParquetQuerySuite extends ParquetV1QuerySuite {
  override protected def stripSparkFilter(rows: classic.DataFrame): classic.DataFrame = {
    val unfiltered = rows.queryExecution.executedPlan.transform {
      case FilterExec(_, child)                                  => child
      case FarroOperatorExec(_: FilterExec, _, _, Seq(child), _) => child
    }
    spark.internalCreateDataFrame(unfiltered.execute(), rows.schema)
  }
}
