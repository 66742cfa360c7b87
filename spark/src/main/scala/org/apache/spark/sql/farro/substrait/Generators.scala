package org.apache.spark.sql.farro.substrait

import com.google.protobuf.{Any => Detail}
import io.substrait.proto.ExtensionSingleRel

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.GenerateExec
import org.apache.spark.sql.farro.Settings
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types._

/** Writes a generator as a projection of an array, the explosion of that, and a projection of its items. */
private[farro] object Generators {

  /** The most values in the rows of a `stack`, each of which is an expression in the plan. */
  private val MaxStacked = 10000

  def relation(plan: PlanBuilder, node: GenerateExec, input: Relation): Relation = {
    val (generator, carried) = (node.generator, node.requiredChildOutput)
    Settings.exclusion(generator, SQLConf.get).foreach(unsupported)
    refuse(
      !Evaluation.isCompiled(node) && CollectionFunctions.differsIfInterpreted(generator),
      s"generator ${generator.prettyName}, whose argument Spark would interpret"
    )
    val (array, hasRows) = generator match {
      case explode: ExplodeBase if explode.child.dataType.isInstanceOf[ArrayType] => (explode.child, false)
      case _                                                                      => (rows(generator), true)
    }
    val position = AttributeReference("position", IntegerType)()
    val item = AttributeReference("item", array.dataType.asInstanceOf[ArrayType].elementType)()
    val arrays = Operators.project(plan, input, carried :+ array, carried :+ item.withDataType(array.dataType))
    val detail = Detail.newBuilder.setTypeUrl(s"type.googleapis.com/farro.Explode${if (node.outer) "Outer" else ""}")
    val explode = ExtensionSingleRel.newBuilder.setInput(arrays.toProto).setDetail(detail)
    val items =
      Relation(carried :+ position :+ item)((rel, common) => rel.setExtensionSingle(explode.setCommon(common)))
    val values = if (hasRows) item.dataType.asInstanceOf[StructType].indices.map(GetStructField(item, _)) else Seq(item)
    val positions = Option.when(generator.isInstanceOf[PosExplode])(position)
    Operators.project(plan, items, carried ++ positions ++ values, node.output)
  }

  /** The rows that a generator yields for one of its input, as an array of structs. */
  private def rows(generator: Generator): Expression = generator match {
    case explode: ExplodeBase                               => MapEntries(explode.child)
    case tuple: JsonTuple                                   => JsonFunctions.rows(tuple)
    case Inline(array)                                      => array
    case stack: Stack if stackedValues(stack) <= MaxStacked =>
      val (columns, values) = (stack.elementSchema, stack.children.tail.toIndexedSeq)
      CreateArray(Seq.tabulate(height(stack)) { row =>
        CreateNamedStruct(columns.zipWithIndex.flatMap { case (column, at) =>
          Seq(Literal(column.name), values.lift(row * columns.size + at).getOrElse(Literal(null, column.dataType)))
        })
      })
    case other => VersionedFunctions.rows(other).getOrElse(unsupported(s"generator ${other.prettyName}"))
  }

  private def height(stack: Stack): Int = stack.children.head.eval().asInstanceOf[Int]

  private def stackedValues(stack: Stack): Long = height(stack).toLong * stack.elementSchema.size
}
