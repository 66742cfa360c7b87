package org.apache.spark.sql.farro

import scala.collection.mutable
import scala.reflect.ClassTag

import org.apache.spark.SparkContext
import org.apache.spark.rdd.RDD
import org.apache.spark.resource.{ResourceProfile, ResourceProfileManager}
import org.apache.spark.sql.catalyst.expressions.{EvalMode, TimeAdd}
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.DataType

/** What changed in Spark 4.1, as it was before. `Since41` documents each member. */
private[spark] trait Before41 {
  type TimestampAddInterval = TimeAdd
  val TimestampAddInterval: TimeAdd.type = TimeAdd

  def evalMode(sum: Sum): EvalMode.Value = sum.evalMode

  def isTime(kind: DataType): Boolean = false

  def isSpatial(kind: DataType): Boolean = false

  def wantsRowChecksums(conf: SQLConf): Boolean = false

  def truncatesEmptySplit(conf: SQLConf): Boolean = true

  def hasDoubleSeconds: Boolean = true

  def bloomFilterVersion: String = "V1"

  def maxBroadcastBytes(conf: SQLConf): Long = BroadcastExchangeExec.MAX_BROADCAST_TABLE_BYTES

  def union[T: ClassTag](context: SparkContext, inputs: Seq[RDD[T]], promised: Partitioning): RDD[T] =
    context.union(inputs)

  /** What the next error calls them. */
  protected def pythonFunctions: String

  def checkPythonColumns(expected: Seq[DataType], found: Seq[DataType]): Unit = assert(
    expected == found,
    s"Invalid schema from $pythonFunctions: expected ${expected.mkString(", ")}, got ${found.mkString(", ")}"
  )

  def checkPythonStruct(evalType: Int, expected: DataType, found: DataType): Unit = ()

  /** The cluster manager sizes containers by the default profile, which was made before any plugin started. */
  def applyMemorySettings(context: SparkContext): Unit = {
    def field(name: String) = Internals.field(classOf[ResourceProfileManager], name)
    val (manager, profile) = (context.resourceProfileManager, ResourceProfile.reInitDefaultProfile(context.conf))
    field("defaultProfile").set(manager, profile)
    field("resourceProfileIdToResourceProfile").get(manager).asInstanceOf[mutable.Map[Int, _]] -= profile.id
    manager.addResourceProfile(profile)
  }

  /** Whether Parquet's reader tells a null struct from one that lacks all of the requested fields. */
  def keepsEmptyStructs: Boolean = false
}
