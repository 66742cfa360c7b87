package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.farro.scan.InputFile

/**
 * `input_file_name()`, by which Delta finds the files to rewrite, and its like. They ask Spark's reader which file it has
 * open, so the name is native only where it can be read from the scan as a column.
 */
private object FileNames {
  private def isCall(expression: Expression): Boolean = expression match {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _                                                                   => false
  }

  def areRead(node: SparkPlan): Boolean = node.expressions.exists(_.exists(isCall))

  /**
   * `node` over a scan with a column for the file's name, if only filters and projections lie between. Only a native
   * scan fills that column in, so the result counts only if `convert` has made one.
   */
  def asColumns(node: SparkPlan)(convert: SparkPlan => SparkPlan): Option[SparkPlan] = {
    val name = InputFile.column()
    def replaced[E <: Expression](expression: E): E =
      expression.transform { case _: InputFileName => name }.asInstanceOf[E]
    def carrying(step: SparkPlan): Option[SparkPlan] = (step match {
      case ColumnarToRowExec(child)    => carrying(child)
      case FilterExec(test, child)     => carrying(child).map(FilterExec(replaced(test), _))
      case ProjectExec(columns, child) => carrying(child).map(ProjectExec(columns.map(replaced) :+ name, _))
      case scan: FileSourceScanExec    => Some(scan.copy(output = scan.output :+ name))
      case _                           => None
    }).map { changed => changed.copyTagsFrom(step); changed }
    carrying(node)
      .filterNot(_.exists(areRead))
      .map {
        case ProjectExec(columns, child) => ProjectExec(columns.init, child)
        case other                       => ProjectExec(node.output, other)
      }
      .map { changed => changed.copyTagsFrom(node); convert(changed) }
      .filter(_.exists(PartialFunction.cond(_) { case native: FarroOperatorExec =>
        native.template.isInstanceOf[FileSourceScanExec]
      }))
  }
}
