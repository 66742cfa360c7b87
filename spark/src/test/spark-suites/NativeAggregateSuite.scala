package org.apache.spark.sql.farro

import org.scalatest.DoNotDiscover

import org.apache.spark.sql.DataFrameAggregateSuite
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.farro.plan.FarroOperatorExec

/** Spark's tests of intervals look for its own aggregate before they check overflow. This suite finds native ones too. */
@DoNotDiscover
class NativeAggregateSuite extends DataFrameAggregateSuite {
  override def find(plan: SparkPlan)(isWanted: SparkPlan => Boolean): Option[SparkPlan] = super.find(plan) {
    case operator: FarroOperatorExec => isWanted(operator.original)
    case other                       => isWanted(other)
  }
}
