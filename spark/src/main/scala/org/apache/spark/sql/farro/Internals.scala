package org.apache.spark.sql.farro

import java.io.InputStream
import java.lang.reflect.Field
import java.util.concurrent.ConcurrentHashMap

import org.apache.arrow.vector.VectorUnloader
import org.apache.arrow.vector.compression.NoCompressionCodec
import org.apache.arrow.vector.types.pojo.Schema
import org.apache.hadoop.fs.ChecksumFileSystem

import org.apache.spark.{RangePartitioner, SparkEnv, TaskContext}
import org.apache.spark.internal.config
import org.apache.spark.network.buffer.{ManagedBuffer, NettyManagedBuffer}
import org.apache.spark.shuffle.{ShuffleManager, ShuffleReadMetricsReporter}
import org.apache.spark.shuffle.sort.SortShuffleManager
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{BinaryArithmetic, EvalMode}
import org.apache.spark.sql.execution.arrow.ArrowConverters.ArrowBatchIterator
import org.apache.spark.sql.execution.columnar.InMemoryRelation
import org.apache.spark.storage.{BlockId, BlockManagerId, ShuffleBlockFetcherIterator}
import org.apache.spark.util.collection.OpenHashSet

/** The private fields and classes that all versions of Spark have alike. [[Shim]] has what differs between them. */
private[spark] object Internals {
  type Blocks = Iterator[(BlockManagerId, collection.Seq[(BlockId, Long, Int)])]

  /** Before Spark 4.1 only subclasses may ask for it. */
  def evalMode(e: BinaryArithmetic): EvalMode.Value = arithmeticMode.invoke(e).asInstanceOf[EvalMode.Value]

  private val arithmeticMode = classOf[BinaryArithmetic].getMethod("evalMode")

  def verifiesChecksums(system: ChecksumFileSystem): Boolean =
    field(classOf[ChecksumFileSystem], "verifyChecksum").getBoolean(system)

  /** The map tasks that have written each shuffle. Before Spark 3.5.2 only the manager has them. */
  def mapsOfShuffles(manager: ShuffleManager): ConcurrentHashMap[Int, OpenHashSet[Long]] =
    taskIdMaps.get(manager).asInstanceOf[ConcurrentHashMap[Int, OpenHashSet[Long]]]

  private lazy val taskIdMaps = field(classOf[SortShuffleManager], "taskIdMapsForShuffle")

  /** Spark keeps the bounds that it has sampled private. */
  def bounds(partitioner: RangePartitioner[InternalRow, Null]): Array[InternalRow] =
    field(classOf[RangePartitioner[_, _]], "rangeBounds").get(partitioner).asInstanceOf[Array[InternalRow]]

  /** Spark keeps the first serializer of caches that it makes for as long as the JVM runs, whatever later contexts ask. */
  def forgetCacheSerializer(): Unit = InMemoryRelation.getClass.getMethod("clearSerializer").invoke(InMemoryRelation)

  /** The stream's schema and the rows in a batch, if `messages` is what `toArrow` makes of `rows`, uncompressed. */
  def arrowOutput(messages: Iterator[_], rows: Iterator[InternalRow]): Option[(Schema, Int)] = {
    def read(name: String) = field(classOf[ArrowBatchIterator], name).get(messages)
    def codec = field(classOf[VectorUnloader], "codec").get(read("unloader"))
    val isPlain = messages.getClass == classOf[ArrowBatchIterator] && codec.isInstanceOf[NoCompressionCodec]
    Option.when(isPlain && (read("rowIter") eq rows)) {
      (read("arrowSchema").asInstanceOf[Schema], read("maxRecordsPerBatch").asInstanceOf[Long].toInt)
    }
  }

  def field(owner: Class[_], name: String): Field = {
    val found = owner.getDeclaredFields.find(_.getName.endsWith(name)).get
    found.setAccessible(true)
    found
  }

  private lazy val currentResult = field(classOf[ShuffleBlockFetcherIterator], "currentResult")

  /**
   * Each block's stream, and its stored size unless it came as a frame from the network. A frame arrives whole or not
   * at all, and its buffer only tells how much is still unread.
   *
   * An `IOException` from a stream that `wrap` made becomes a fetch failure.
   */
  def fetch(
      context: TaskContext,
      blocks: Blocks,
      wrap: (BlockId, InputStream) => InputStream,
      metrics: ShuffleReadMetricsReporter,
      inBatches: Boolean
  ): Iterator[(InputStream, Option[Long])] = {
    val env = SparkEnv.get
    val fetcher = new ShuffleBlockFetcherIterator(
      context,
      env.blockManager.blockStoreClient,
      env.blockManager,
      env.mapOutputTracker,
      blocks,
      wrap,
      env.conf.get(config.REDUCER_MAX_SIZE_IN_FLIGHT) << 20,
      env.conf.get(config.REDUCER_MAX_REQS_IN_FLIGHT),
      env.conf.get(config.REDUCER_MAX_BLOCKS_IN_FLIGHT_PER_ADDRESS),
      env.conf.get(config.MAX_REMOTE_BLOCK_SIZE_FETCH_TO_MEM),
      env.conf.get(config.SHUFFLE_MAX_ATTEMPTS_ON_NETTY_OOM),
      detectCorrupt = true,
      detectCorruptUseExtraMemory = false,
      env.conf.get(config.SHUFFLE_CHECKSUM_ENABLED),
      env.conf.get(config.SHUFFLE_CHECKSUM_ALGORITHM),
      metrics,
      inBatches && !env.conf.get(config.SHUFFLE_USE_OLD_FETCH_PROTOCOL)
    )
    fetcher.toCompletionIterator.map { case (_, stream) =>
      val result = currentResult.get(fetcher).asInstanceOf[Product]
      val buffer = result.productIterator.collectFirst { case buffer: ManagedBuffer => buffer }.get
      (stream, Option.unless(buffer.isInstanceOf[NettyManagedBuffer])(buffer.size))
    }
  }
}
