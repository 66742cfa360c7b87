package org.apache.spark.sql.farro.jni

/**
 * The native library's methods.
 *
 * A `Long` that names an object is a handle: it is checked on each use, and lives until [[release]]. Zero stands for
 * none. No method takes over a handle that it is given. A `plan` is Substrait, and so is a `schema`, as a plan that
 * only reads a table. Every method throws a [[NativeFailure]] on an error, or what a callback threw.
 */
private[spark] final class Bridge {
  @native def version(): String
  @native def release(handle: Long): Unit
  @native def liveHandles(): Int
  @native def allocatedBytes(): Long

  /** Tells the allocator how much the container has for it. It returns freed pages at once while half of that is taken. */
  @native def setRoom(bytes: Long): Unit

  /** Lets the library ask for the zones that values name. */
  @native def setTimeZones(zones: TimeZones.type): Unit

  /** Why the plan cannot run and give the columns of `schema`; null if it can. */
  @native def refusal(plan: Array[Byte], schema: Array[Byte]): String

  @native def rowCount(batch: Long): Int
  @native def sizeAsRows(batch: Long): Long

  /** A hash of its rows that does not depend on their order, and that adds up over batches. */
  @native def checksum(batch: Long): Long
  @native def project(batch: Long, columns: Array[Int]): Long
  @native def newConverter(schema: Array[Byte]): Long

  /** The batch's `UnsafeRow`s. Fills `offsets` with the start of each, and the end of the last. */
  @native def toRows(converter: Long, batch: Long, offsets: Array[Int]): Array[Byte]
  @native def fromRows(converter: Long, rows: Array[Byte], offsets: Array[Int]): Long

  /** A column in the Arrow C data interface. Its release frees whatever has not been imported. */
  @native def exportColumn(batch: Long, column: Int): Long

  /** Those of its `ArrowSchema` and its `ArrowArray`. */
  @native def exportedAddresses(exported: Long): Array[Long]

  @native def newConstant(bytes: Array[Byte]): Long

  /**
   * With an `evaluator` the plan is loaded for this stage alone, as one whose calls have a state must be. So it is with
   * `constants`, which it calls as `constant_0`, `constant_1` and so on.
   */
  @native def newStage(plan: Array[Byte], evaluator: Evaluator, constants: Array[Long]): Long

  /** `rows` is an estimate, or negative. */
  @native def bindInput(stage: Long, table: String, schema: Array[Byte], input: BatchInput, rows: Long): Unit
  @native def bindSharedTable(stage: Long, table: String, shared: Long): Unit
  @native def bindRange(stage: Long, table: String, schema: Array[Byte], start: Long, step: Long, count: Long): Unit

  /**
   * Binds Parquet files, and returns a counter for [[localBytesRead]]. `numbers` has five for each: two offsets, its
   * size if it is read through `files` or else -1, an estimate of its rows, and whether we may read it. `origins` has one for each file and
   * column. The batch `constants` has a row for each file, of the columns at `valued`. `fields` has four numbers for each
   * field, item, key and value, depth first: its id or else a number beyond 32 bits, and whether it may be missing, may be
   * narrower, and is text.
   */
  @native def bindFiles(
      stage: Long,
      table: String,
      schema: Array[Byte],
      paths: Array[String],
      numbers: Array[Long],
      origins: Array[Byte],
      files: Files,
      constants: Long,
      valued: Array[Int],
      fields: Array[Long],
      rules: MatchRules,
      settings: ReadSettings
  ): Long

  /** A set of the rows of these batches, for [[Files.deletedKeys]]. The schema names columns of a scan. */
  @native def newDeletedKeys(schema: Array[Byte], batches: Array[Long]): Long

  @native def localBytesRead(counter: Long): Long

  /** With a `key`, all that goes to disk is encrypted. */
  @native def start(stage: Long, memory: Budget, limit: Long, spillDir: String, key: Array[Byte]): Unit

  /** The next batch. */
  @native def pull(stage: Long): Long

  /** Frees the stage's memory by running it to its end into a file. Returns that file's size, or -1 if it is busy. */
  @native def drain(stage: Long): Long

  /** May be called from any thread. */
  @native def cancel(stage: Long): Unit

  /** For each relation by its alias: rows, nanoseconds, peak memory, spilled bytes, shared tables built, rows read and deleted. */
  @native def metrics(stage: Long, relations: Int): Array[Long]

  /** A batch of the failed call's first arguments, in one row; zero unless they have the types of `schema`. */
  @native def failedArguments(stage: Long, schema: Array[Byte]): Long

  @native def newHashPartitioner(keys: Array[Int], partitions: Int): Long

  /** An order has bit 0 set for descending, and bit 1 for nulls first. */
  @native def newRangePartitioner(keys: Array[Int], bounds: Long, orders: Array[Int]): Long
  @native def newRoundRobinPartitioner(partitions: Int, map: Int, sorted: Boolean): Long

  /** A writer of `prefix.data`. `checksum` is an algorithm's name, or null. */
  @native def newWriter(
      schema: Array[Byte],
      partitioner: Long,
      prefix: String,
      checksum: String,
      codec: String,
      memory: Budget,
      spillDir: String,
      key: Array[Byte]
  ): Long

  /** A writer that holds at most `limit` bytes, and then hands its blocks to `pusher`. */
  @native def newPushingWriter(
      schema: Array[Byte],
      partitioner: Long,
      pusher: Pusher,
      codec: String,
      memory: Budget,
      limit: Long
  ): Long

  /** Writes as many of the batch's first columns as the schema has, and returns their size as rows. */
  @native def write(writer: Long, batch: Long): Long

  /** May be called from any thread. A busy writer spills a moment later. */
  @native def spill(writer: Long): Unit

  /** For a file the partitions' lengths and any checksums; and then the spilled bytes and the peak memory. */
  @native def finish(writer: Long): Array[Long]

  @native def encode(schema: Array[Byte], batch: Long): Array[Byte]
  @native def newDecoder(schema: Array[Byte]): Long
  @native def feed(decoder: Long, bytes: Array[Byte], length: Int): Unit

  /** The next full batch, or after [[endInput]] what is left. */
  @native def decode(decoder: Long): Long

  /** Fails if the bytes so far end inside a block. */
  @native def endPart(decoder: Long): Unit
  @native def endInput(decoder: Long): Unit

  /** The blocks of each column. */
  @native def encodeColumns(schema: Array[Byte], batch: Long, compressed: Boolean): Array[Array[Byte]]
  @native def decodeColumns(schema: Array[Byte], blocks: Array[Array[Byte]], rows: Int): Long

  /** Two rows, of the least and the greatest values of a coalesced batch. A nested column has nulls. */
  @native def columnBounds(batch: Long): Long

  /** For each column of a coalesced batch: its nulls, and the bytes that Spark's own cache would count. */
  @native def columnSizes(batch: Long): Array[Long]

  /** Makes batches of at most so many rows, and so many bytes as Spark's Arrow vectors unless there is just one row. */
  @native def newCoalescer(schema: Array[Byte], rows: Int, bytes: Long): Long

  /** Returns how many of these rows there were bytes left for. */
  @native def append(coalescer: Long, batch: Long, start: Int, count: Int): Int
  @native def takeCoalesced(coalescer: Long): Long

  /** The columns of both batches, for `count` rows of each. */
  @native def zip(left: Long, leftStart: Int, right: Long, rightStart: Int, count: Int): Long
  @native def sizeInMemory(batch: Long): Long

  /** The batch's message in an Arrow stream that starts with `header`, as its columns or as one struct of them. */
  @native def toArrow(header: Array[Byte], batch: Long, asStruct: Boolean): Array[Byte]

  /** The first batch of an Arrow stream; zero unless it is valid. */
  @native def fromArrow(schema: Array[Byte], stream: Array[Byte]): Long

  @native def newSharedTable(schema: Array[Byte], blocks: Array[Array[Byte]]): Long
  @native def sharedTableBytes(table: Long): Long

  /** `message` is the file's schema as text, but with `names` for its nodes. `footer` has keys and values by turns. */
  @native def newParquetWriter(
      schema: Array[Byte],
      message: String,
      names: Array[String],
      footer: Array[String],
      codec: String,
      groupBytes: Long,
      pageBytes: Int,
      dictionaries: Boolean,
      output: java.io.OutputStream,
      memory: Budget
  ): Long

  @native def writeParquet(writer: Long, batch: Long, start: Int, count: Int): Unit
  @native def finishParquet(writer: Long): Unit
}

/** A stage's input. */
private[farro] trait BatchInput {

  /** The next batch's handle, which stays valid until the next call; zero at the end. */
  def next(unused: Long): Long
}

/** Spark's own code for a plan's expressions. */
private[farro] trait Evaluator {

  /** A batch of the values for the first rows of `operands`, which the caller releases; zero if the expression threw. */
  def evaluate(expression: Long, operands: Long): Long
}

private[spark] trait Pusher {
  def push(partition: Int, block: Array[Byte]): Unit
}

/** The files of a scan, by their positions. */
private[farro] trait Files extends FileBytes {

  /** A bit for each deleted row from `first` up to `end`, or no words if there is none. Null if that fails. */
  def deletedRows(file: Long, first: Long, end: Long): Array[Long]

  /** The sets from `newDeletedKeys` that apply to those rows. They must last until the next call. Null if that fails. */
  def deletedKeys(file: Long, first: Long, end: Long): Array[Long]

  /** The id of a field in a file that has none, by its dotted path. A number beyond 32 bits if it gets none. */
  def fieldId(file: Long, path: String): Long

  /** After a file has failed: 1 if the scan goes on without it, else 0. Throws the cause, if [[read]] met one. */
  def ignoresFailure(file: Long): Long

  /** Like [[BatchInput.next]], from Spark's own reader of the file. */
  def next(file: Long): Long
}

/**
 * @param statistics says whether they may rule out row groups and pages, and `pageIndex` whether that may
 * @param localChecksums says whether a local file is verified by Hadoop's `.crc` file
 * @param membership says whether dictionaries and bloom filters may rule out row groups
 */
private[farro] final case class ReadSettings(
    statistics: Boolean,
    pageIndex: Boolean,
    pageChecksums: Boolean,
    localChecksums: Boolean = true,
    membership: Boolean = false
)

private[spark] trait Budget {

  /** Returns `bytes` if it grants them all, and otherwise grants none. */
  def reserve(bytes: Long): Long

  /** Grants `bytes` whatever is left, since the task would fail without them. */
  def require(bytes: Long): Long
  def release(bytes: Long): Long
}
