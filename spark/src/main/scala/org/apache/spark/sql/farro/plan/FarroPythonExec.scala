package org.apache.spark.sql.farro.plan

import org.apache.spark.api.python.{ChainedPythonFunctions, PythonEvalType}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.execution.{ProjectExec, SparkPlan, UnaryExecNode}
import org.apache.spark.sql.execution.metric.{SQLMetric, SQLMetrics}
import org.apache.spark.sql.execution.python._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.{refuse, Types}
import org.apache.spark.sql.farro.task._
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Exchanges native batches with a Python worker. */
private[farro] sealed trait FarroPythonExec extends UnaryExecNode with FarroExec with PythonSQLMetrics {
  override lazy val metrics: Map[String, SQLMetric] =
    pythonMetrics + ("rowsOnSpark" -> SQLMetrics.createMetric(sparkContext, "number of results read by Spark"))

  protected def worker(udfs: Seq[PythonUDF], evalType: Int, input: StructType): PythonWorker = {
    val chains = udfs.map(udf => (ChainedPythonFunctions(FarroPythonExec.chain(udf).map(_.func)), udf.resultId.id))
    new VersionedPythonWorker(new PythonCall(chains, evalType, input, pythonMetrics, conf), session, conf)
  }
}

/**
 * Scalar Arrow and pandas functions, whose arguments are all columns.
 *
 * @param width counts the child's first columns, which it passes on
 */
private[farro] final case class FarroArrowEvalPythonExec(
    udfs: Seq[PythonUDF],
    resultAttrs: Seq[Attribute],
    width: Int,
    evalType: Int,
    child: SparkPlan
) extends FarroPythonExec {
  override def output: Seq[Attribute] = child.output.take(width) ++ resultAttrs
  override def producedAttributes: AttributeSet = AttributeSet(resultAttrs)

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val inputs = FarroPythonExec.inputs(udfs)
    val arguments = udfs.toArray.map(FarroPythonExec.arguments(_).toArray.map { case (name, value) =>
      (inputs.indexWhere(_.semanticEquals(value)), name)
    })
    val sent = inputs.zipWithIndex.foldLeft(new StructType) { case (all, (input, at)) =>
      all.add(s"_$at", input.dataType)
    }
    val positions = inputs.map(input => child.output.indexWhere(_.semanticEquals(input))).toArray
    val python = worker(udfs, evalType, sent)
    val results = new PythonResults(StructType(schema.drop(width)), metrics("rowsOnSpark"))
    val (kept, operands) = (Columns.of(output.take(width).map(_.dataType)), Columns.of(inputs.map(_.dataType)))
    val columns = FarroExec.columns(this)
    child.executeColumnar().mapPartitionsInternal { batches =>
      new ZippedBatches(batches, kept, positions, operands, columns)(input =>
        results.ofColumns(python.evaluate(arguments, input, operands))
      )
    }
  }

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(child = changed)
}

/** `mapInArrow` or `mapInPandas`. */
private[farro] final case class FarroMapInBatchExec(
    udf: PythonUDF,
    output: Seq[Attribute],
    evalType: Int,
    child: SparkPlan
) extends FarroPythonExec {
  override def nodeName: String =
    if (evalType == PythonEvalType.SQL_MAP_ARROW_ITER_UDF) "FarroMapInArrow" else "FarroMapInPandas"
  override def producedAttributes: AttributeSet = AttributeSet(output)
  override def outputPartitioning: Partitioning = child.outputPartitioning

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = {
    val (evalType, columns) = (this.evalType, FarroExec.columns(child))
    val python = worker(Seq(udf), evalType, new StructType().add("struct", child.schema))
    val results = new PythonResults(udf.dataType.asInstanceOf[StructType], metrics("rowsOnSpark"))
    child.executeColumnar().mapPartitionsInternal(batches => results.ofStructs(python.map(batches, columns), evalType))
  }

  override protected def withNewChildInternal(changed: SparkPlan): SparkPlan = copy(child = changed)
}

/** Each `of` gives a node's native form over a child that is yet to be converted, or refuses it. */
private[farro] object FarroPythonExec {

  /** A projection below it computes the arguments that are not columns. */
  def of(node: ArrowEvalPythonExec): FarroPythonExec = {
    val values = inputs(node.udfs)
    (node.output ++ values).foreach(value => Types.checkReadable(value.dataType))
    // A projection seeds these by its own partition, which a union or a coalesce makes another than the task's.
    refuse(!values.forall(_.deterministic), "an argument that is not deterministic")
    val computed = values.filterNot(_.isInstanceOf[Attribute]).map(Alias(_, "argument")())
    def overColumns(expression: Expression): Expression = expression match {
      case _: PythonUDF | _: NamedArgumentExpression => expression.mapChildren(overColumns)
      case value => computed.find(_.child.semanticEquals(value)).fold(value)(_.toAttribute)
    }
    val udfs = node.udfs.map(overColumns(_).asInstanceOf[PythonUDF])
    val child = if (computed.isEmpty) node.child else ProjectExec(node.child.output ++ computed, node.child)
    FarroArrowEvalPythonExec(udfs, node.resultAttrs, node.child.output.size, node.evalType, child)
  }

  def of(node: MapInBatchExec): FarroPythonExec = {
    Seq(node.schema, node.child.schema).foreach(Types.checkReadable)
    refuse(!Shim.isPlainMap(node), "barrier mode, or a resource profile")
    val evalType =
      if (node.isInstanceOf[MapInPandasExec]) PythonEvalType.SQL_MAP_PANDAS_ITER_UDF
      else PythonEvalType.SQL_MAP_ARROW_ITER_UDF
    FarroMapInBatchExec(
      node.expressions.collectFirst { case udf: PythonUDF => udf }.get,
      node.output,
      evalType,
      node.child
    )
  }

  /** The functions that the worker applies in turn, from the innermost. */
  private[plan] def chain(udf: PythonUDF): Seq[PythonUDF] = udf.children match {
    case Seq(inner: PythonUDF) => chain(inner) :+ udf
    case _                     => Seq(udf)
  }

  private[plan] def arguments(udf: PythonUDF): Seq[(Option[String], Expression)] = chain(udf).head.children.map {
    case NamedArgumentExpression(name, value) => (Some(name), value)
    case value                                => (None, value)
  }

  /** The columns that are sent: each argument once. */
  private[plan] def inputs(udfs: Seq[PythonUDF]): Seq[Expression] =
    udfs.flatMap(arguments).map(_._2).distinctBy(_.canonicalized)
}
