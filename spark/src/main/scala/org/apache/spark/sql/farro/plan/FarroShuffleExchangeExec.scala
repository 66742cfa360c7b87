package org.apache.spark.sql.farro.plan

import scala.concurrent.Future

import org.apache.spark.{MapOutputStatistics, RangePartitioner, TaskContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.shuffle.farro._
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.LazilyGeneratedOrdering
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.exchange.{ShuffleExchangeLike, ShuffleOrigin}
import org.apache.spark.sql.execution.metric._
import org.apache.spark.sql.farro.{Internals, Settings, Shim}
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.farro.substrait.{refuse, unsupported, Types}
import org.apache.spark.sql.farro.task.Columns
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.AtomicType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Shuffles native batches, and puts each row where Spark's exchange would. */
private[farro] final case class FarroShuffleExchangeExec(
    override val outputPartitioning: Partitioning,
    child: SparkPlan,
    shuffleOrigin: ShuffleOrigin,
    advisoryPartitionSize: Option[Long]
)(@transient val planned: SQLConf)
    extends ShuffleExchangeLike
    with FarroExec {
  override protected def otherCopyArgs: Seq[AnyRef] = Seq(planned)

  override def nodeName: String = "FarroExchange"

  /** The root of a stage must be its exchange, with no step to rows above it. */
  override def supportsRowBased: Boolean = true

  private lazy val readMetrics = SQLShuffleReadMetricsReporter.createShuffleReadMetrics(sparkContext)

  private lazy val writeMetrics = SQLShuffleWriteMetricsReporter.createShuffleWriteMetrics(sparkContext) ++ Map(
    "numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"),
    "dataSize" -> SQLMetrics.createSizeMetric(sparkContext, "data size"),
    "peakMemory" -> SQLMetrics.createSizeMetric(sparkContext, "peak memory"),
    "spillSize" -> SQLMetrics.createSizeMetric(sparkContext, "spill size")
  )

  override lazy val metrics: Map[String, SQLMetric] =
    readMetrics ++ writeMetrics + ("numPartitions" -> SQLMetrics.createMetric(sparkContext, "number of partitions"))

  private def keys: Seq[Expression] = outputPartitioning match {
    case HashPartitioning(expressions, _)            => expressions
    case RangePartitioning(order, _)                 => order.map(_.child)
    case _: RoundRobinPartitioning | SinglePartition => Nil
    case other                                       => unsupported(s"partitioning by ${other.getClass.getSimpleName}")
  }

  private def isRoundRobin: Boolean =
    outputPartitioning.isInstanceOf[RoundRobinPartitioning] && outputPartitioning.numPartitions > 1

  /** The child's columns, and then the keys that are not among them. */
  private def written: Seq[Expression] =
    child.output ++ keys.filterNot(key => child.output.exists(_.semanticEquals(key))).distinct

  private def projection(columns: Seq[Expression]): FarroOperatorExec =
    FarroOperatorExec.of(ProjectExec(columns.map(Alias(_, "column")()), child), RowOrder.Free, planned).checked

  /** Throws `Unsupported` unless its columns and keys can be shuffled natively. */
  def check(): Unit = {
    refuse(!keys.forall(_.deterministic), "a key that is not deterministic")
    output.foreach(column => Types(column.dataType))
    keys.foreach(key => Types.checkReadable(key.dataType))
    if (written.size > output.size) copyTagsFrom(projection(written))
    if (outputPartitioning.numPartitions > (1 << 24)) unsupported("more than 16,777,216 partitions")
    if (PushedBlocks.areWanted && isRoundRobin && planned.sortBeforeRepartition) {
      unsupported("a sorted round robin through Celeborn, since all its blocks would come at once")
    }
    if (outputPartitioning.isInstanceOf[RangePartitioning]) {
      keys.find(!_.dataType.isInstanceOf[AtomicType]).foreach(key => unsupported(s"ranges of ${key.dataType.sql}"))
    }
  }

  @transient private lazy val input: RDD[ColumnarBatch] =
    (if (written.size > output.size) projection(written) else child).executeColumnar()

  private def newPartitioner(): NativePartitioner = {
    val positions = keys.map(key => written.indexWhere(column => (column eq key) || column.semanticEquals(key))).toArray
    outputPartitioning match {
      case _ if outputPartitioning.numPartitions == 1 => NativePartitioner.Single
      case HashPartitioning(_, partitions)            => new NativePartitioner.Hash(positions, partitions)
      case RangePartitioning(order, partitions)       =>
        val orders = order.map(key => (if (key.isAscending) 0 else 1) + (if (key.nullOrdering == NullsFirst) 2 else 0))
        new NativePartitioner.Range(
          positions,
          orders.toArray,
          sampledBounds(order, partitions),
          Columns.of(keys.map(_.dataType))
        )
      case other => new NativePartitioner.RoundRobin(other.numPartitions, planned.sortBeforeRepartition)
    }
  }

  private def sampledBounds(order: Seq[SortOrder], partitions: Int): Seq[InternalRow] = {
    val samples = FarroExec.rows(projection(keys)).mapPartitionsInternal(_.map(row => (row.copy(), null)))
    implicit val ordering: Ordering[InternalRow] = new LazilyGeneratedOrdering(
      order.zipWithIndex.map { case (key, at) =>
        key.copy(child = BoundReference(at, key.dataType, nullable = true))
      }
    )
    Internals
      .bounds(
        new RangePartitioner[InternalRow, Null](partitions, samples, true, conf.rangeExchangeSampleSizePerPartition)
      )
      .toSeq
  }

  /** Where the input has no partitions, adaptive execution first asks for this on a thread that has no session. */
  @transient lazy val dependency: ColumnarDependency = session.withActive {
    val partitioner = newPartitioner()
    val isOrderSensitive = isRoundRobin && !planned.sortBeforeRepartition
    val isRemote = PushedBlocks.areWanted
    // Where a row goes by its position, a checksum of the rows would miss that it has moved.
    val checksums =
      if (!Shim.wantsRowChecksums(planned) || isRemote || isOrderSensitive) RowChecksums.Absent
      else if (Retries.yieldSameRows(child)) RowChecksums.Constant
      else RowChecksums.Computed
    val codec = conf.getConf(Settings.Codec)
    val spec = ShuffleSpec(FarroExec.columns(child), partitioner, codec, checksums, new Deferred(writeMetrics))
    val records = input.mapPartitionsWithIndexInternal(
      (_, batches) =>
        if (isRemote) new PushedBlocks(spec, batches, TaskContext.get()) else batches.map(BatchRow.record),
      isOrderSensitive = isOrderSensitive
    )
    metrics("numPartitions").set(partitioner.partitions)
    SQLMetrics.postDriverMetricUpdates(
      sparkContext,
      sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY),
      Seq(metrics("numPartitions"))
    )
    new ColumnarDependency(records, spec)
  }

  @transient override lazy val mapOutputStatisticsFuture: Future[MapOutputStatistics] =
    if (input.getNumPartitions == 0) Future.successful(null) else sparkContext.submitMapStage(dependency)

  override def numMappers: Int = dependency.rdd.getNumPartitions
  override def numPartitions: Int = dependency.partitioner.numPartitions
  def shuffleId: Int = dependency.shuffleId

  override def runtimeStatistics: Statistics =
    Statistics(metrics("dataSize").value, Some(metrics("numOutputRows").value))

  override def getShuffleRDD(specs: Array[ShufflePartitionSpec]): RDD[ColumnarBatch] =
    new ShuffledBatchRDD(dependency, readMetrics, specs).mapPartitionsInternal(_.map(BatchRow.batch))

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] =
    getShuffleRDD(Array.tabulate(numPartitions)(partition => CoalescedPartitionSpec(partition, partition + 1)))

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(child = changed)(planned)
}
