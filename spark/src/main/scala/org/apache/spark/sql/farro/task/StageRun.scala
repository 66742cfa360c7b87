package org.apache.spark.sql.farro.task

import scala.collection.mutable
import scala.util.{Try, Using}

import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.jni._

/** One task's run of a stage. */
private[farro] final class StageRun(stage: Stage, partition: Int, task: TaskContext) extends Batches(stage.output) {
  private val library = Native.library
  private val evaluator = Option.when(stage.jvmExpressions.nonEmpty || stage.plan.readsPartitionId) {
    new JvmEvaluator(stage.jvmExpressions, stage.settings, partition, task)
  }
  private val handle =
    library.newStage(stage.plan.forPartition(partition), evaluator.orNull, stage.constants.map(_.acquire(task)).toArray)
  private val memory = new NativeMemory(task, floor = 0, isUrgent => if (isUrgent) drain())
  private var isRunning = false
  private val puller = new Puller(task, () => library.cancel(handle))
  private val bindings = mutable.Buffer.empty[Binding]
  private var drained = 0L
  private var drainFailure: Option[Throwable] = None

  def binding(table: String): Binding = (bindings += new Binding(handle, table, task, puller)).last

  def start(): Unit = {
    asSpark(
      library.start(
        handle,
        memory,
        stage.memoryLimit.getOrElse(NativeMemory.fairShare(task)),
        Disks.spillDir(task),
        Disks.key
      )
    )
    synchronized { isRunning = true }
    Watchdog.watch(this)
  }

  def stopIfKilled(): Unit = synchronized(if (isRunning && task.isInterrupted()) library.cancel(handle))

  override protected def fetch(): Long = {
    task.killTaskIfInterrupted()
    drainFailure.foreach(throw _)
    puller.pull(asSpark(library.pull(handle)))
  }

  /**
   * Spark holds the task's lock on memory meanwhile, so the inputs must not wait for another thread, and only the one
   * that pulls may read them. An error waits for the next pull, as Spark may ignore it here.
   */
  private def drain(): Unit =
    try
      if (drainFailure.isEmpty && puller.isCurrent && !bindings.exists(_.waitsForThread))
        drained += puller.pull(asSpark(library.drain(handle))).max(0)
    catch { case error: Throwable => drainFailure = Some(error) }

  override protected def release(): Unit = {
    Watchdog.forget(this)
    try if (synchronized(isRunning && { isRunning = false; true })) report()
    finally {
      library.release(handle)
      Option(memory).foreach(_.close())
      Option(bindings).foreach(_.foreach(_.close()))
    }
  }

  private def report(): Unit = {
    val names = StageRun.Metrics
    val relations = library.metrics(handle, stage.metrics.size).grouped(names.size).map(names.zip(_).toMap).toSeq
    for ((metrics, values) <- stage.metrics.zip(relations); (name, value) <- values; metric <- metrics.get(name))
      metric += value
    def total(name: String) = relations.map(_(name)).sum
    task.taskMetrics().inputMetrics.incRecordsRead(total("rowsRead"))
    task.taskMetrics().incPeakExecutionMemory(total("peakMemory"))
    task.taskMetrics().incDiskBytesSpilled(total("spillSize") + drained)
  }

  /** Throws what Spark would have thrown in place of a native failure. */
  private def asSpark[T](call: => T): T =
    try call
    catch {
      case failure: NativeFailure =>
        task.killTaskIfInterrupted()
        throw failure match {
          case call: CallFailure    => replayed(call.anchor).getOrElse(failure)
          case _: JvmFailure        => evaluator.get.failure
          case _: SingleJoinFailure => Shim.multipleRowsError
          case file: FileFailure    => FileInput.sparksError(file)
          case _                    => failure
        }
    }

  /** What Spark's own expression throws on the arguments on which this call failed. */
  private def replayed(anchor: Int): Option[Throwable] = for {
    replay <- stage.plan.replays.value.get(anchor)
    arguments <- failedArguments(Columns.of(replay.types))
    error <- Try(replay.run(arguments)).failed.toOption
  } yield error

  private def failedArguments(columns: Columns): Option[InternalRow] =
    Using.resource(new Handle(library.failedArguments(handle, columns.native))) { batch =>
      Option.when(batch.id != 0)(Rows.of(batch.id, 1, columns).next())
    }
}

private object StageRun {

  /** Their names, in the library's order. */
  private val Metrics = Seq("numOutputRows", "time", "peakMemory", "spillSize", "tablesBuilt", "rowsRead", "numDeletes")
}
