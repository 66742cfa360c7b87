package org.apache.spark.shuffle.farro

import java.io.{FilterInputStream, InputStream, IOException}

import org.apache.spark.{InterruptibleIterator, SparkEnv, TaskContext}
import org.apache.spark.security.CryptoStreamUtils
import org.apache.spark.shuffle.{ShuffleReader, ShuffleReadMetricsReporter}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.Internals
import org.apache.spark.sql.farro.task.{BlockStream, Columns, DecodedBlocks}
import org.apache.spark.util.CompletionIterator

/** Fetches blocks with Spark's fetcher, past its compression, and reports a damaged one as a fetch failure. */
private final class BlockReader(
    columns: Columns,
    blocks: Internals.Blocks,
    inBatches: Boolean,
    task: TaskContext,
    metrics: ShuffleReadMetricsReporter
) extends ShuffleReader[Int, InternalRow] {
  private val serializers = SparkEnv.get.serializerManager
  private var damage: Option[IOException] = None

  /** The fetcher makes a fetch failure only of what this stream throws. */
  private def failing(fetched: InputStream): InputStream = new FilterInputStream(
    serializers.wrapForEncryption(fetched)
  ) {
    override def available(): Int = damage.fold(super.available())(throw _)
  }

  override def read(): Iterator[Product2[Int, InternalRow]] = {
    val streams = Internals
      .fetch(task, blocks, (_, fetched) => failing(fetched), metrics, inBatches && !serializers.encryptionEnabled)
      .map { case (fetched, size) =>
        new BlockStream(fetched) {
          override def length: Option[Long] =
            size.map(_ - (if (serializers.encryptionEnabled) CryptoStreamUtils.IV_LENGTH_IN_BYTES else 0))

          override def fail(cause: IOException): Nothing = {
            damage = Some(cause)
            stream.available()
            throw cause
          }
        }
      }
    val records = new DecodedBlocks(columns, new InterruptibleIterator(task, streams)).map { batch =>
      metrics.incRecordsRead(batch.numRows)
      BatchRow.record(batch)
    }
    CompletionIterator[(Int, InternalRow), Iterator[(Int, InternalRow)]](
      records,
      task.taskMetrics().mergeShuffleReadMetrics()
    )
  }
}
