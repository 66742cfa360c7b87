package org.apache.spark.sql.farro.task

import java.io.DataOutputStream

import org.apache.arrow.vector.VectorSchemaRoot
import org.apache.arrow.vector.ipc.ArrowStreamWriter

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.Shim

/** Sends native batches in place of rows. */
private trait SendsBatches extends Shim.ArrowRunner {
  protected def sender: PythonWorker.Sender

  override protected def writeNextBatchToArrowStream(
      root: VectorSchemaRoot,
      writer: ArrowStreamWriter,
      out: DataOutputStream,
      noRows: Iterator[Iterator[InternalRow]]
  ): Boolean = sender.sendNext(root, out) || super.writeNextBatchToArrowStream(root, writer, out, noRows)
}
