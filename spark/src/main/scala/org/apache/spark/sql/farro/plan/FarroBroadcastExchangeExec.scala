package org.apache.spark.sql.farro.plan

import java.util.concurrent.{Future => JavaFuture, TimeoutException, TimeUnit}

import scala.concurrent.{ExecutionContext, Future, Promise}
import scala.util.{Failure, Try, Using}

import org.apache.spark.TaskContext
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.plans.logical.Statistics
import org.apache.spark.sql.catalyst.plans.physical.{BroadcastMode, BroadcastPartitioning, Partitioning}
import org.apache.spark.sql.errors.QueryExecutionErrors
import org.apache.spark.sql.execution.{SparkPlan, SQLExecution}
import org.apache.spark.sql.execution.exchange.BroadcastExchangeLike
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.task.{BroadcastInput, BroadcastTable, NativeBatch, Rows}
import org.apache.spark.sql.internal.{SQLConf, StaticSQLConf}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.{SparkFatalException, ThreadUtils}

/** Broadcasts native batches as blocks. Spark's own form of the table is only made if one of its operators asks. */
private[farro] final case class FarroBroadcastExchangeExec(mode: BroadcastMode, child: SparkPlan)
    extends BroadcastExchangeLike {
  override lazy val metrics: Map[String, SQLMetric] = Map(
    "dataSize" -> SQLMetrics.createSizeMetric(sparkContext, "data size"),
    "numOutputRows" -> SQLMetrics.createMetric(sparkContext, "number of output rows"),
    "collectTime" -> SQLMetrics.createNanoTimingMetric(sparkContext, "time to collect")
  )

  override def outputPartitioning: Partitioning = BroadcastPartitioning(mode)

  override def runtimeStatistics: Statistics =
    Statistics(metrics("dataSize").value, Some(metrics("numOutputRows").value))

  /** It runs once, so its metrics stay. */
  override def resetMetrics(): Unit = ()

  @transient private lazy val promise = Promise[Broadcast[Any]]()

  override protected def completionFuture: Future[Broadcast[Any]] = promise.future

  @transient override lazy val relationFuture: JavaFuture[Broadcast[Any]] =
    SQLExecution.withThreadLocalCaptured(session, FarroBroadcastExchangeExec.threads) {
      val outcome =
        try Try(collect())
        catch { case fatal: Throwable => Failure(new SparkFatalException(fatal)) }
      promise.tryComplete(outcome)
      outcome.get
    }

  private def collect(): Broadcast[Any] = {
    sparkContext.addJobTag(jobTag)
    sparkContext.setInterruptOnCancel(true)
    val (start, batches) = (System.nanoTime(), child.executeColumnar())
    val encode = new FarroBroadcastExchangeExec.Encode(FarroExec.columns(child).native)
    val (blocks, rows, sizes) = sparkContext.runJob(batches, encode).flatten.unzip3
    val limit = Shim.maxBroadcastBytes(conf)
    if (sizes.sum >= limit) throw QueryExecutionErrors.cannotBroadcastTableOverMaxTableBytesError(limit, sizes.sum)
    if (rows.sum >= FarroBroadcastExchangeExec.MaxRows) {
      throw QueryExecutionErrors.cannotBroadcastTableOverMaxTableRowsError(FarroBroadcastExchangeExec.MaxRows, rows.sum)
    }
    metrics("numOutputRows") += rows.sum
    metrics("dataSize") += sizes.sum
    metrics("collectTime") += System.nanoTime() - start
    SQLMetrics.postDriverMetricUpdates(
      sparkContext,
      sparkContext.getLocalProperty(SQLExecution.EXECUTION_ID_KEY),
      metrics.values.toSeq
    )
    sparkContext.broadcast[Any](blocks)
  }

  /** Waits for the table. */
  def table: BroadcastTable = executeQuery {
    val blocks =
      try relationFuture.get(conf.broadcastTimeout, TimeUnit.SECONDS)
      catch {
        case timeout: TimeoutException =>
          Shim.cancel(this, "The broadcast has timed out.")
          throw QueryExecutionErrors.executeBroadcastTimeoutError(conf.broadcastTimeout, Some(timeout))
      }
    val typed = blocks.asInstanceOf[Broadcast[Array[Array[Byte]]]]
    BroadcastTable(runId, typed, FarroExec.columns(child), metrics("numOutputRows").value, metrics("dataSize").value)
  }

  override protected def doPrepare(): Unit = relationFuture

  override protected[sql] def doExecuteBroadcast[T](): Broadcast[T] = {
    val whole = table
    val relation = Using.resource(BroadcastInput.decode(whole)) { batches =>
      mode.transform(Rows.of(batches, whole.columns).map(_.copy()), Some(whole.rows))
    }
    sparkContext.broadcastInternal(relation, serializedOnly = true).asInstanceOf[Broadcast[T]]
  }

  override protected def doExecute(): RDD[InternalRow] =
    throw QueryExecutionErrors.executeCodePathUnsupportedError(nodeName)

  override protected def doCanonicalize(): SparkPlan =
    FarroBroadcastExchangeExec(mode.canonicalized, child.canonicalized)

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(child = changed)
}

private[farro] object FarroBroadcastExchangeExec {

  /** Spark's own limit. */
  private val MaxRows = 512000000L

  /**
   * Gives each batch's block, its rows and their size. Before a job runs a closure, as `collect` does, Spark parses the
   * class that it is from, which takes longer than to scan a small table.
   */
  private final class Encode(schema: Array[Byte])
      extends ((TaskContext, Iterator[ColumnarBatch]) => Array[(Array[Byte], Long, Long)])
      with Serializable {
    override def apply(task: TaskContext, batches: Iterator[ColumnarBatch]): Array[(Array[Byte], Long, Long)] =
      batches.map { batch =>
        val handle = NativeBatch.handle(batch)
        (Native.library.encode(schema, handle), batch.numRows.toLong, Native.library.sizeAsRows(handle))
      }.toArray
  }

  private lazy val threads = {
    val count = SQLConf.get.getConf(StaticSQLConf.BROADCAST_EXCHANGE_MAX_THREAD_THRESHOLD)
    ExecutionContext.fromExecutorService(ThreadUtils.newDaemonCachedThreadPool("farro-broadcast", count))
  }
}
