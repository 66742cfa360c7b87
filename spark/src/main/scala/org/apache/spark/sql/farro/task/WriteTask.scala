package org.apache.spark.sql.farro.task

import scala.util.{Try, Using}

import org.apache.hadoop.mapreduce.TaskAttemptContext

import org.apache.spark.TaskContext
import org.apache.spark.internal.io.FileCommitProtocol
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.farro.jni.{Handle, Native}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * One task's part of a write.
 *
 * Spark's own code names, counts and commits the files. It is told that a file takes one row, and is given a row for
 * each file, with only the partition's values. Writing that row then writes all of the file's real rows natively.
 */
private[farro] final class WriteTask(
    job: WriteJobDescription,
    committer: FileCommitProtocol,
    trackerId: String,
    conf: SQLConf
) extends Serializable {
  private val (data, keys) = (positions(job.dataColumns), positions(job.partitionColumns))
  private val keyColumns = Columns.of(job.partitionColumns.map(_.dataType))
  private val calendarCheck = new CalendarCheck(data.toSeq.zip(job.dataColumns.map(_.dataType)), conf)
  private val output = new ParquetOutput(job.dataColumns.toStructType, job.serializableHadoopConf.value)

  private def positions(columns: Seq[Attribute]): Array[Int] =
    columns.map(column => job.allColumns.indexWhere(_.exprId == column.exprId)).toArray

  def run(batches: Iterator[ColumnarBatch], task: TaskContext): WriteTaskResult = {
    val files = new FileKeys(batches)
    val factory = new OutputWriterFactory {
      override def getFileExtension(context: TaskAttemptContext): String =
        job.outputWriterFactory.getFileExtension(context)

      override def newInstance(file: String, schema: StructType, context: TaskAttemptContext): OutputWriter =
        new OutputWriter {
          private val open = output.create(file, context.getConfiguration, task)
          override def write(row: InternalRow): Unit = files.fill(open)
          override def close(): Unit = open.close()
          override def path(): String = file
        }
    }
    val trackers = job.statsTrackers.map(new FileRowsTracker(_, () => files.rowsInFile))
    val byFile = new WriteJobDescription(
      job.uuid,
      job.serializableHadoopConf,
      factory,
      job.partitionColumns,
      Nil,
      job.partitionColumns,
      None,
      job.path,
      job.customPartitionLocations,
      maxRecordsPerFile = 1,
      job.timeZoneId,
      trackers
    )
    val attempt = task.taskAttemptId().toInt & Int.MaxValue
    FileFormatWriter.executeTask(byFile, trackerId, task.stageId(), task.partitionId(), attempt, committer, files, None)
  }

  /** The partition values of each file to come. The batches are sorted by those. */
  private final class FileKeys(batches: Iterator[ColumnarBatch]) extends Iterator[InternalRow] {
    private var batch = 0L
    private var (position, end) = (0, 0)
    private var rowKeys = Iterator[InternalRow]().buffered
    private var failure: Option[Throwable] = None
    var rowsInFile = 0L

    override def hasNext: Boolean = {
      failure.foreach(throw _)
      while (position == end && batches.hasNext) {
        val next = batches.next()
        batch = NativeBatch.handle(next)
        position = 0
        end = next.numRows
        if (keys.nonEmpty)
          rowKeys = Using
            .resource(new Handle(Native.library.project(batch, keys)))(key => Rows.of(key.id, end, keyColumns))
            .buffered
      }
      position < end
    }

    override def next(): InternalRow = if (keys.isEmpty) InternalRow.empty else rowKeys.head.copy()

    /** Spark takes an error during a write for one of the file's. So the query's own waits until it asks for a row. */
    private def hasMore: Boolean = {
      val outcome = Try(hasNext)
      failure = outcome.failed.toOption
      outcome.getOrElse(false)
    }

    def fill(file: ParquetOutput#File): Unit = {
      val (key, limit) = (next(), if (job.maxRecordsPerFile > 0) job.maxRecordsPerFile else Long.MaxValue)
      def isSame = keys.isEmpty || rowKeys.head == key
      rowsInFile = 0
      while (rowsInFile < limit && hasMore && isSame) {
        if (position == 0) calendarCheck(batch)
        val (start, stop) = (position, position + (limit - rowsInFile).min(end - position).toInt)
        if (keys.isEmpty) position = stop
        while (position < stop && isSame) {
          rowKeys.next()
          position += 1
        }
        Using.resource(new Handle(Native.library.project(batch, data)))(rows =>
          file.write(rows.id, start, position - start)
        )
        rowsInFile += position - start
      }
    }
  }
}

/** Tells a tracker of as many rows as the file really has. */
private final class FileRowsTracker(job: WriteJobStatsTracker, rows: () => Long) extends WriteJobStatsTracker {
  override def processStats(stats: Seq[WriteTaskStats], commitTime: Long): Unit = job.processStats(stats, commitTime)

  override def newTaskInstance(): WriteTaskStatsTracker = new WriteTaskStatsTracker {
    private val task = job.newTaskInstance()
    override def newPartition(values: InternalRow): Unit = task.newPartition(values)
    override def newFile(path: String): Unit = task.newFile(path)
    override def closeFile(path: String): Unit = task.closeFile(path)
    override def getFinalStats(commitTime: Long): WriteTaskStats = task.getFinalStats(commitTime)

    override def newRow(path: String, row: InternalRow): Unit = {
      var left = rows()
      while (left > 0) {
        task.newRow(path, row)
        left -= 1
      }
    }
  }
}
