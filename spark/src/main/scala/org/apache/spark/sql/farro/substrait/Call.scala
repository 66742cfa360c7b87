package org.apache.spark.sql.farro.substrait

import org.apache.spark.SparkEnv
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.trees.{CurrentOrigin, LeafLike, Origin}
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.types.{DataType, StringType}
import org.apache.spark.util.Utils

/** A function's extension, and its name there. */
private[farro] final case class Function(extension: String, name: String) {

  /** One that has no signature gets that of its arguments. */
  def signed(arguments: Seq[DataType]): Function =
    if (name.contains(':')) this else copy(name = arguments.map(Types.shortName).mkString(s"$name:", "_", ""))
}

private[farro] object Function {
  def spark(name: String): Function = Function("extension:io.farro:functions_spark", name)
  def standard(file: String, name: String): Function = Function(s"extension:io.substrait:functions_$file", name)
}

/** A call of a native function: scalar, aggregate or window. It needs a `replay` if it can fail. */
private[farro] final case class Call(
    function: Function,
    children: Seq[Expression],
    dataType: DataType,
    options: Seq[(String, String)] = Nil,
    replay: Option[Replay] = None
) extends Unevaluable {
  override def nullable: Boolean = true
  override protected def withNewChildrenInternal(changed: IndexedSeq[Expression]): Call = copy(children = changed)

  def in(mode: EvalMode.Value): Call = copy(options = options :+ ("mode" -> mode.toString))

  /** Makes it fail as `original` does, whose operands are its first arguments. */
  def failingAs(original: Expression): Call = copy(replay = Some(Replay.of(original)))
}

/**
 * Throws Spark's own error for a call that failed natively.
 *
 * @param types are those of the call's first arguments, which `run` takes as a row
 */
private[farro] final class Replay(val types: Seq[DataType], val run: InternalRow => Any) extends Serializable

private[farro] object Replay {

  /**
   * Constants stay in place, since some expressions evaluate those without a row. An error leaves one that has state, such
   * as a map's builder, unfit for the next task.
   */
  def of(original: Expression): Replay = {
    val operands = Entry.operands(original)
    val arguments = operands.zipWithIndex.map {
      case (constant, _) if constant.foldable => Shim.withoutVariables(constant)
      case (child, at)                        => BoundReference(at, child.dataType, nullable = true)
    }
    val bound = original.withNewChildren(original.children.dropRight(operands.size) ++ arguments)
    val read = arguments.lastIndexWhere(!_.foldable) + 1
    val origin = Shim.placeOf(original.origin)
    // Spark runs generated code, whose errors are not always the interpreter's.
    val run = (row: InternalRow) => MutableProjection.create(Seq(copyAt(origin, bound)))(row)
    new Replay(arguments.take(read).map(_.dataType).toList, run)
  }

  /** An expression is sent without its origin, which some errors quote. It takes that of the thread that deserializes it. */
  private def copyAt(origin: Origin, expression: Expression): Expression =
    CurrentOrigin.withOrigin(origin)(Utils.clone(expression, SparkEnv.get.closureSerializer.newInstance()))
}

/** Throws `error` on any row that reaches it. */
private[farro] final case class Raise(description: String, error: () => Throwable, dataType: DataType)
    extends Unevaluable
    with LeafLike[Expression] {
  override def nullable: Boolean = true

  def call: Call = {
    val arguments = Seq(Text(description), Literal(null, dataType))
    Call(Function.spark("fail:str_any"), arguments, dataType, Nil, Some(new Replay(Nil, _ => throw error())))
  }
}

/** A constant of Substrait's own string type, where Spark's strings are bytes. */
private[farro] final case class Text(value: String) extends Unevaluable with LeafLike[Expression] {
  override def nullable: Boolean = false
  override def dataType: DataType = StringType
}
