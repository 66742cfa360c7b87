package org.apache.spark.sql.farro.task

import org.apache.spark.{NarrowDependency, Partition, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.vectorized.ColumnarBatch

/** One side of a Cartesian product, with a partition for each pair of the sides' partitions. */
private[farro] final class CartesianSideRDD private (side: CartesianSideRDD.Side, pairs: Int)
    extends RDD[ColumnarBatch](side.rdd.context, Seq(side)) {
  import CartesianSideRDD.Pair

  override protected def getPartitions: Array[Partition] =
    Array.tabulate(pairs)(index => Pair(index, side.rdd.partitions(side.getParents(index).head)))

  override def compute(split: Partition, task: TaskContext): Iterator[ColumnarBatch] =
    side.rdd.iterator(split.asInstanceOf[Pair].own, task)
}

private[farro] object CartesianSideRDD {

  /** Both sides, with their pairs in Spark's order. */
  def of(left: RDD[ColumnarBatch], right: RDD[ColumnarBatch]): Seq[RDD[ColumnarBatch]] = {
    val (lefts, rights) = (left.getNumPartitions, right.getNumPartitions)
    Seq(new Side(left, rights, lefts), new Side(right, 1, rights)).map(new CartesianSideRDD(_, lefts * rights))
  }

  private final case class Pair(index: Int, own: Partition) extends Partition

  /** Each of the `count` partitions is in `run` pairs in a row. */
  private final class Side(side: RDD[ColumnarBatch], run: Int, count: Int) extends NarrowDependency(side) {
    override def getParents(pair: Int): Seq[Int] = Seq(pair / run % count)
  }
}
