package org.apache.spark.sql.farro.task

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter

import org.apache.spark.{JobArtifactSet, TaskContext}
import org.apache.spark.api.python.ChainedPythonFunctions
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.classic.SparkSession
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.{ArrowPythonRunner, ArrowPythonWithNamedArgumentRunner}
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Runs Python functions by Spark's own runners, which get native batches in place of rows. Made on the driver.
 *
 * @param functions has each chain of functions, and the id of its result
 * @param schema is that of the stream to the worker
 */
private[farro] final class PythonWorker(
    functions: Seq[(ChainedPythonFunctions, Long)],
    evalType: Int,
    schema: StructType,
    metrics: Map[String, SQLMetric],
    session: SparkSession,
    conf: SQLConf
) extends Serializable {
  private val zone = conf.sessionLocalTimeZone
  private val isLarge = conf.arrowUseLargeVarTypes
  private val settings = ArrowPythonRunner.getPythonRunnerConfMap(conf)
  private val artifacts = JobArtifactSet.getCurrentJobArtifactState.map(_.uuid)
  private val logger = if (conf.pythonWorkerLoggingEnabled) Some(session.sessionUUID) else None
  private val profiler = conf.pythonUDFProfiler
  private val maxRows = conf.arrowMaxRecordsPerBatch
  private val maxBytes = conf.arrowMaxBytesPerBatch

  /** The results of scalar functions, a column for each. */
  def evaluate(
      arguments: Array[Array[ArgumentMetadata]],
      input: Iterator[ColumnarBatch],
      columns: Columns
  ): Iterator[ColumnarBatch] = {
    val runner = new ArrowPythonWithNamedArgumentRunner(
      functions,
      evalType,
      arguments,
      schema,
      zone,
      isLarge,
      settings,
      metrics,
      artifacts,
      logger,
      profiler
    ) {
      private val sender = new Sender(root, input, columns, asStruct = false)

      override protected def writeNextBatchToArrowStream(
          root: VectorSchemaRoot,
          writer: ArrowStreamWriter,
          out: DataOutputStream,
          noRows: Iterator[Iterator[InternalRow]]
      ): Boolean = sender.sendNext(out) || super.writeNextBatchToArrowStream(root, writer, out, noRows)
    }
    runner.compute(Iterator.empty, TaskContext.getPartitionId(), TaskContext.get())
  }

  /** The results of a function from batches to batches, which cross as one struct each way. */
  def map(input: Iterator[ColumnarBatch], columns: Columns): Iterator[ColumnarBatch] = {
    val runner = new ArrowPythonRunner(
      functions,
      evalType,
      Array(Array(0)),
      schema,
      zone,
      isLarge,
      settings,
      metrics,
      artifacts,
      logger,
      profiler
    ) {
      private val sender = new Sender(root, input, columns, asStruct = true)

      override protected def writeNextBatchToArrowStream(
          root: VectorSchemaRoot,
          writer: ArrowStreamWriter,
          out: DataOutputStream,
          noRows: Iterator[Iterator[InternalRow]]
      ): Boolean = sender.sendNext(out) || super.writeNextBatchToArrowStream(root, writer, out, noRows)
    }
    runner.compute(Iterator.empty, TaskContext.getPartitionId(), TaskContext.get())
  }

  /** A function may see where a batch ends, so all but the last have as many rows as Spark would send. */
  private final class Sender(
      root: VectorSchemaRoot,
      input: Iterator[ColumnarBatch],
      columns: Columns,
      asStruct: Boolean
  ) {
    private val messages =
      ArrowMessages.of(new ResizedBatches(input, columns, maxRows, maxBytes), root.getSchema, asStruct)

    def sendNext(out: DataOutputStream): Boolean = messages.nextOption().exists { message =>
      out.write(message)
      metrics("pythonDataSent") += message.length
      true
    }
  }
}
