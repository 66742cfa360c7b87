package org.apache.spark.sql.farro.substrait

import scala.collection.mutable
import scala.jdk.CollectionConverters._

import com.google.protobuf.CodedInputStream
import io.substrait.proto._
import io.substrait.proto.SimpleExtensionDeclaration.ExtensionFunction

import org.apache.spark.sql.catalyst.expressions.{Expression => Catalyst, Literal}
import org.apache.spark.sql.execution.ScalarSubquery
import org.apache.spark.sql.farro.jni.Native
import org.apache.spark.sql.farro.serialization.Deferred
import org.apache.spark.sql.types.{BinaryType, DataType, IntegerType, StructType}

/**
 * A finished plan.
 *
 * @param bytes are its message, which tasks hand on without parsing it
 * @param replays has one for each call that can fail, by its function's anchor
 */
private[farro] final case class SubstraitPlan(
    bytes: Array[Byte],
    readsPartitionId: Boolean,
    replays: Deferred[Map[Int, Replay]]
) {
  def forPartition(index: Int): Array[Byte] =
    if (!readsPartitionId) bytes
    else {
      val binding = DynamicParameterBinding.newBuilder
        .setParameterAnchor(PlanBuilder.PartitionId)
        .setValue(Literals(index, IntegerType))
      SubstraitPlan.parse(bytes).toBuilder.addParameterBindings(binding).build.toByteArray
    }
}

private[farro] object SubstraitPlan {

  /** A call takes three of the 100 levels that protobuf allows by default. The plan's builder has bounded its depth. */
  def parse(bytes: Array[Byte]): Plan = {
    val input = CodedInputStream.newInstance(bytes)
    input.setRecursionLimit(Int.MaxValue)
    Plan.parseFrom(input)
  }
}

/**
 * Collects the declarations of one plan.
 *
 * @param isDryRun whether the plan is only to be checked, before its subqueries have their results
 */
private[farro] final class PlanBuilder(val isDryRun: Boolean) {
  private val declared = mutable.ArrayBuffer.empty[Function]
  private val anchors = mutable.Map.empty[Function, Int]
  private val replays = mutable.Map.empty[Int, Replay]
  private var readsPartitionId = false

  /** The expressions that it leaves to Spark's own code. */
  var jvmCalls: Vector[JvmCall] = Vector.empty

  /** Spark's forms of the native calls that may leave a row undecided. */
  val undecided: mutable.Map[Catalyst, JvmCall] = mutable.Map.empty

  /** Whether each call is offered to the library as it is written, so that one which it refuses runs in the JVM. */
  var probesCalls: Boolean = false

  /** The binaries that are too long to be copied with the plan into each task. */
  val constants: mutable.Buffer[Array[Byte]] = mutable.Buffer.empty

  /** What stands for a long binary, unless the library is to check the plan without being given those. */
  def shared(bytes: Array[Byte]): Option[Call] =
    Option.when(bytes.length > PlanBuilder.MaxInlineBytes && !isDryRun && !probesCalls) {
      if (!constants.contains(bytes)) constants += bytes
      Call(Function.spark(s"constant_${constants.indexOf(bytes)}"), Nil, BinaryType)
    }

  /** The anchor of a function on these types. A call that can fail gets its own, by which a failure names it. */
  /** A subquery's value, which a dry run does not have yet. */
  def valueOf(query: ScalarSubquery): Literal = Literal(if (isDryRun) null else query.eval(), query.dataType)

  def anchor(function: Function, arguments: Seq[DataType], replay: Option[Replay]): Int = {
    val signed = function.signed(arguments)
    def declare(): Int = (declared += signed).size
    val anchor = if (replay.isDefined) declare() else anchors.getOrElseUpdate(signed, declare())
    replays ++= replay.map(anchor -> _)
    anchor
  }

  def partitionId: DynamicParameter = {
    readsPartitionId = true
    DynamicParameter.newBuilder.setType(Types(IntegerType)).setParameterReference(PlanBuilder.PartitionId).build
  }

  /** Throws [[Unsupported]] unless the native library accepts `root`, and would give the columns that it stands for. */
  def check(root: Relation): Unit = {
    val schema = PlanBuilder.schema(Types.positional(root.output.map(_.dataType)))
    Option(Native.library.refusal(finish(root).forPartition(0), schema)).foreach(unsupported)
  }

  def finish(root: Relation): SubstraitPlan = finish(root, Types.positional(root.output.map(_.dataType)))

  private def finish(root: Relation, names: StructType): SubstraitPlan = {
    val plan = Plan.newBuilder.setVersion(Version.newBuilder.setMinorNumber(108).setProducer("farro-spark"))
    val extensions = declared.map(_.extension).distinct
    for ((urn, at) <- extensions.zipWithIndex)
      plan.addExtensionUrns(SimpleExtensionURN.newBuilder.setExtensionUrnAnchor(at + 1).setUrn(urn))
    for ((function, at) <- declared.zipWithIndex) {
      val declaration = ExtensionFunction.newBuilder
        .setExtensionUrnReference(extensions.indexOf(function.extension) + 1)
        .setFunctionAnchor(at + 1)
        .setName(function.name)
      plan.addExtensions(SimpleExtensionDeclaration.newBuilder.setExtensionFunction(declaration))
    }
    val named = RelRoot.newBuilder.setInput(root.toProto).addAllNames(Types.fieldNames(names).asJava)
    plan.addRelations(PlanRel.newBuilder.setRoot(named))
    SubstraitPlan(plan.build.toByteArray, readsPartitionId, new Deferred(replays.toMap))
  }
}

private[farro] object PlanBuilder {

  private val MaxInlineBytes = 1 << 12

  /** The anchor of the one dynamic parameter. */
  private[substrait] val PartitionId = 1

  /** A schema as the native library takes it. */
  def schema(columns: StructType): Array[Byte] =
    new PlanBuilder(isDryRun = false).finish(Relation.read("columns", columns, Nil), columns).bytes
}
