package org.apache.spark.sql.farro.plan

import scala.util.Try

import org.sparkproject.guava.cache.CacheBuilder

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LocalRelation, LogicalPlan, Project}
import org.apache.spark.sql.execution.{LogicalRDD, SparkPlan}
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanHelper
import org.apache.spark.sql.farro.scan.DeltaLibrary

/** The small queries by which Delta replays a table's log and picks a scan's files. They are no part of the user's. */
private object DeltaLogs extends AdaptiveSparkPlanHelper with PredicateHelper {

  /** The state of some thousands of files, which takes less time to filter than a job takes to compile and start. */
  private val SmallBytes = 4 << 20

  /** A state belongs to one version of a table, and never changes. */
  private val collected =
    CacheBuilder.newBuilder().weakKeys().softValues().maximumSize(32).build[RDD[InternalRow], Seq[InternalRow]]()

  def areRead(plan: SparkPlan): Boolean = find(plan)(DeltaLibrary.readsLog).isDefined

  /** Leaves one to Spark, unless it joins the log with a stage that has run natively. */
  def convert(plan: SparkPlan)(natively: SparkPlan => SparkPlan): SparkPlan =
    if (find(plan)(FarroExec.source(_).exists(_.isInstanceOf[FarroExec])).isDefined) natively(plan) else plan

  /**
   * Delta caches the state of any table in 50 partitions, and runs a job over them for each scan of each query. Where
   * that state is small, the driver fetches it once, and then answers such a query as it would one over constants.
   */
  def onDriver(query: LogicalPlan): LogicalPlan = {
    def evaluated(rows: Seq[InternalRow]) = query.transformUp {
      case state: LogicalRDD => LocalRelation(state.output, rows)
      // A compiled filter stops at a conjunct that is null.
      case Filter(condition, child) =>
        splitConjunctivePredicates(condition).foldLeft(child)((rows, term) =>
          ConvertToLocalRelation(Filter(term, rows))
        )
      case project => ConvertToLocalRelation(project)
    }
    // An error is left for the job to raise.
    filteredState(query)
      .flatMap(state => rows(state.rdd))
      .flatMap(rows => Try(evaluated(rows)).toOption)
      .getOrElse(query)
  }

  private def filteredState(node: LogicalPlan): Option[LogicalRDD] = node match {
    case state: LogicalRDD if DeltaLibrary.isState(state.rdd) && !state.isStreaming => Some(state)
    case _: Project | _: Filter                                                     =>
      filteredState(node.children.head).filterNot(_ => node.expressions.exists(_.exists(needsTask)))
    case _ => None
  }

  private def needsTask(expression: Expression): Boolean = expression match {
    case _: Attribute                                                    => false
    case udf: ScalaUDF                                                   => !DeltaLibrary.isOwn(udf.function)
    case _: Unevaluable | _: UserDefinedExpression | _: Nondeterministic => true
    case _                                                               => false
  }

  /** The order of a scan's files shows in that of its rows, so they keep theirs. */
  private def rows(state: RDD[InternalRow]): Option[Seq[InternalRow]] = Option(collected.getIfPresent(state)).orElse {
    val isSmall = state.context.getRDDStorageInfo(_.id == state.id).exists { cached =>
      cached.numCachedPartitions == cached.numPartitions && cached.memSize + cached.diskSize <= SmallBytes
    }
    Option.when(isSmall) {
      val fetched = state.map(_.copy()).collect().toSeq
      collected.put(state, fetched)
      fetched
    }
  }
}
