package org.apache.spark.sql.farro.plan

import scala.util.Using

import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{GenericInternalRow, JoinedRow}
import org.apache.spark.sql.catalyst.optimizer.BuildLeft
import org.apache.spark.sql.catalyst.plans.{ExistenceJoin, LeftAnti, LeftSemi}
import org.apache.spark.sql.execution.joins.BroadcastNestedLoopJoinExec
import org.apache.spark.sql.farro.task.{BroadcastInput, Columns, Rows}
import org.apache.spark.sql.types.BooleanType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.collection.BitSet

/**
 * Runs a nested-loop join that keeps rows of its broadcast side, which no single task can decide.
 *
 * As in Spark, a pass over the streamed side notes which of them have a partner, and the tasks' bit sets are merged. An
 * outer join finds its pairs in another pass, and yields the rest in one more partition.
 */
private[farro] object BroadcastRows {
  def rdd(operator: FarroOperatorExec, join: BroadcastNestedLoopJoinExec): RDD[ColumnarBatch] = {
    operator.await()
    val (spark, streamed) = (operator.session.sparkContext, operator.children(JoinSides.streamed(join)))
    val exchange = FarroExec.source(operator.children(JoinSides.buffered(join)))
    val table = exchange.asInstanceOf[FarroBroadcastExchangeExec].table
    val (count, columns, counter) =
      (table.rows.toInt, FarroExec.columns(operator), operator.taskMetrics("numOutputRows"))

    def batches(rows: RDD[InternalRow]): RDD[ColumnarBatch] =
      rows.mapPartitionsInternal(Rows.toBatches(_, columns).tapEach(counter += _.numRows))

    def matches: RDD[BitSet] = {
      val mark = Columns.of(Seq(BooleanType))
      new StageBuilder(operator, isMarking = true).rdd.mapPartitionsInternal { marks =>
        val matched = new BitSet(count)
        for ((row, at) <- Rows.of(marks, mark).zipWithIndex if row.getBoolean(0)) matched.set(at)
        Iterator(matched)
      }
    }

    def decidedHere(result: (InternalRow, Boolean) => Option[InternalRow]): RDD[ColumnarBatch] = {
      val isMatched: Int => Boolean = matches.fold(new BitSet(count))(_ | _).get
      batches(spark.makeRDD(broadcastRows.zipWithIndex.flatMap { case (row, at) => result(row, isMatched(at)) }))
    }

    def broadcastRows: Vector[InternalRow] =
      Using.resource(BroadcastInput.decode(table))(Rows.of(_, table.columns).map(_.copy()).toVector)

    join.joinType match {
      case kind @ (LeftSemi | LeftAnti) if join.condition.isEmpty =>
        val hasRows = streamed.executeColumnar().map(_.numRows).filter(_ > 0).take(1).nonEmpty
        if (hasRows == (kind == LeftSemi)) batches(spark.makeRDD(broadcastRows)) else spark.emptyRDD
      case LeftSemi         => decidedHere((row, isMatched) => Option.when(isMatched)(row))
      case LeftAnti         => decidedHere((row, isMatched) => Option.unless(isMatched)(row))
      case _: ExistenceJoin => decidedHere((row, isMatched) => Some(new JoinedRow(row, InternalRow(isMatched))))
      case _                =>
        val (isLeft, nulls) = (join.buildSide == BuildLeft, new GenericInternalRow(streamed.output.size))
        val unmatched = matches.repartition(1).mapPartitionsInternal[InternalRow] { sets =>
          val matched = sets.fold(new BitSet(count))(_ | _)
          Rows.of(BroadcastInput.decode(table), table.columns).zipWithIndex.collect {
            case (row, at) if !matched.get(at) => if (isLeft) new JoinedRow(row, nulls) else new JoinedRow(nulls, row)
          }
        }
        spark.union(new StageBuilder(operator).rdd, batches(unmatched))
    }
  }
}
