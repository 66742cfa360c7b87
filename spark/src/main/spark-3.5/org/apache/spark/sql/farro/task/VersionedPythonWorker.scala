package org.apache.spark.sql.farro.task

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.python.ArrowPythonRunner
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.task.PythonWorker.{Arguments, Runner, Sender}
import org.apache.spark.sql.internal.SQLConf

/** Spark 3.5 has no named arguments and no limit on a batch's bytes, and feeds the worker from a thread of its own. */
private[farro] final class VersionedPythonWorker(call: PythonCall, session: Shim.Session, conf: SQLConf)
    extends PythonWorker(call, conf.arrowMaxRecordsPerBatch, Long.MaxValue) {
  override protected def scalarRunner(arguments: Arguments, sender: Sender): Runner =
    runner(arguments.map(_.map(_._1)), sender)

  override protected def mapRunner(sender: Sender): Runner = runner(Array(Array(0)), sender)

  private def runner(positions: Array[Array[Int]], sender: Sender): Runner = {
    import call._
    new ArrowPythonRunner(
      functions.map(_._1),
      evalType,
      positions,
      schema,
      zone,
      isLarge,
      settings,
      metrics,
      artifacts
    ) {
      override protected def writeIteratorToArrowStream(
          root: VectorSchemaRoot,
          writer: ArrowStreamWriter,
          out: DataOutputStream,
          noRows: Iterator[Iterator[InternalRow]]
      ): Unit = while (sender.sendNext(root, out)) {}
    }
  }
}
