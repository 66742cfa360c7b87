package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.RightOuter
import org.apache.spark.sql.execution.joins.{BaseJoinExec, BroadcastNestedLoopJoinExec, HashJoin}

/** The parts that a join's inputs play in Spark, as positions among its children. */
private[farro] object JoinSides {

  /** The input that is read row by row, and whose order the result follows. */
  def streamed(join: BaseJoinExec): Int = {
    val isRight = join match {
      case hash: HashJoin                    => hash.buildSide == BuildLeft
      case loop: BroadcastNestedLoopJoinExec => loop.buildSide == BuildLeft
      case merge                             => merge.joinType == RightOuter
    }
    if (isRight) 1 else 0
  }

  /** The input that is searched: a hash join's build side, or a merge join's inner one. */
  def buffered(join: BaseJoinExec): Int = 1 - streamed(join)
}
