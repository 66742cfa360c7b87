package org.apache.spark.sql.farro.task

import org.apache.spark.sql.execution.python.{ArrowPythonRunner, ArrowPythonWithNamedArgumentRunner => NamedRunner}
import org.apache.spark.sql.execution.python.EvalPythonExec.ArgumentMetadata
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.task.PythonWorker.{Arguments, Runner, Sender}
import org.apache.spark.sql.internal.SQLConf

private[farro] final class VersionedPythonWorker(call: PythonCall, session: Shim.Session, conf: SQLConf)
    extends PythonWorker(call, conf.arrowMaxRecordsPerBatch, conf.arrowMaxBytesPerBatch) {
  import call._

  private val profiler = conf.pythonUDFProfiler

  override protected def scalarRunner(arguments: Arguments, batches: Sender): Runner = {
    val named = arguments.map(_.map { case (position, name) => ArgumentMetadata(position, name) })
    new NamedRunner(functions, evalType, named, schema, zone, isLarge, settings, metrics, artifacts, profiler)
      with SendsBatches { override protected def sender: Sender = batches }
  }

  override protected def mapRunner(batches: Sender): Runner = {
    val whole = Array(Array(0))
    new ArrowPythonRunner(functions, evalType, whole, schema, zone, isLarge, settings, metrics, artifacts, profiler)
      with SendsBatches { override protected def sender: Sender = batches }
  }
}
