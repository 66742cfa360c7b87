package org.apache.spark.sql.farro.task

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot

import org.apache.spark.{JobArtifactSet, TaskContext}
import org.apache.spark.api.python.{BasePythonRunner, ChainedPythonFunctions}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.python.ArrowPythonRunner
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * What Spark's runners of Python functions are made from.
 *
 * @param functions has each chain of functions, and the id of its result
 * @param schema is that of the stream to the worker
 */
private[farro] final class PythonCall(
    val functions: Seq[(ChainedPythonFunctions, Long)],
    val evalType: Int,
    val schema: StructType,
    val metrics: Map[String, SQLMetric],
    conf: SQLConf
) extends Serializable {
  val zone: String = conf.sessionLocalTimeZone
  val isLarge: Boolean = conf.arrowUseLargeVarTypes
  val settings: Map[String, String] = ArrowPythonRunner.getPythonRunnerConfMap(conf)
  val artifacts: Option[String] = JobArtifactSet.getCurrentJobArtifactState.map(_.uuid)
}

/**
 * Runs Python functions by Spark's own runners, which get native batches in place of rows. Made on the driver. Each
 * version of Spark has its subclass, `VersionedPythonWorker`.
 */
private[farro] abstract class PythonWorker(call: PythonCall, maxRows: Int, maxBytes: Long) extends Serializable {
  import PythonWorker._

  protected def scalarRunner(arguments: Arguments, sender: Sender): Runner

  protected def mapRunner(sender: Sender): Runner

  /** The results of scalar functions, a column for each. */
  def evaluate(arguments: Arguments, input: Iterator[ColumnarBatch], columns: Columns): Iterator[ColumnarBatch] =
    run(scalarRunner(arguments, new Sender(resized(input, columns), asStruct = false, call.metrics)))

  /** The results of a function from batches to batches, which cross as one struct each way. */
  def map(input: Iterator[ColumnarBatch], columns: Columns): Iterator[ColumnarBatch] =
    run(mapRunner(new Sender(resized(input, columns), asStruct = true, call.metrics)))

  /** A function may see where a batch ends, so all but the last have as many rows as Spark would send. */
  private def resized(input: Iterator[ColumnarBatch], columns: Columns) =
    new ResizedBatches(input, columns, maxRows, maxBytes)

  private def run(runner: Runner) = runner.compute(Iterator.empty, TaskContext.getPartitionId(), TaskContext.get())
}

private[farro] object PythonWorker {
  type Runner = BasePythonRunner[Iterator[InternalRow], ColumnarBatch]

  /** For each function, each argument's position among the columns that are sent, and its name if it has one. */
  type Arguments = Array[Array[(Int, Option[String])]]

  final class Sender(input: Iterator[ColumnarBatch], asStruct: Boolean, metrics: Map[String, SQLMetric]) {
    private var messages: Iterator[Array[Byte]] = _

    /** Writes a batch to the stream whose schema is that of `root`, if there is one left. */
    def sendNext(root: VectorSchemaRoot, out: DataOutputStream): Boolean = {
      if (messages == null) messages = ArrowMessages.of(input, root.getSchema, asStruct)
      messages.nextOption().exists { message =>
        out.write(message)
        metrics("pythonDataSent") += message.length
        true
      }
    }
  }
}
