package org.apache.spark.sql.farro.plan

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.{HashAggregateExec, SortAggregateExec}
import org.apache.spark.sql.execution.joins.{BroadcastHashJoinExec, BroadcastNestedLoopJoinExec}
import org.apache.spark.sql.farro.substrait.Evaluation.{canFail, conjuncts, isCompiled}

/**
 * Spark's compiled code evaluates a column lazily, where an operator first uses it. A row that is dropped before that
 * raises no error. Native operators evaluate whole columns, so this rule moves each column that can fail up to its first
 * use, and carries its operands there.
 *
 * It follows Spark's own protocol: an operator forces the columns that it declares as `usedInputs`, and hands on the
 * others unevaluated.
 */
private[farro] object LazyEvaluation extends Rule[SparkPlan] {
  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp { case node => moved(node) }

  /** The rows of `rows`, and the columns that are yet to be computed from them. */
  private final case class Lazy(rows: SparkPlan, pending: Seq[Alias]) {
    private val definitions = AttributeMap(pending.map(column => column.toAttribute -> column))

    def isPending(column: Attribute): Boolean = definitions.contains(column)

    def inlined(expression: Expression): Expression =
      expression.transformUp { case column: Attribute if isPending(column) => definitions(column).child }

    def evaluated(output: Seq[Attribute]): SparkPlan =
      if (output == rows.output) rows
      else ProjectExec(output.map(column => definitions.getOrElse(column, column)), rows)

    /** Evaluates the pending columns among `used`. */
    def force(used: AttributeSet): Lazy = pending.partition(column => used.contains(column.toAttribute)) match {
      case (Seq(), _)   => this
      case (now, later) => Lazy(ProjectExec(rows.output ++ now, rows), later)
    }
  }

  /** What `node` hands on to a compiled parent that forces `used`, if that leaves some column that can fail. */
  private def lazily(node: SparkPlan, used: => AttributeSet): Option[Lazy] = {
    def split(columns: Seq[NamedExpression])(rebuild: Seq[NamedExpression] => SparkPlan): Option[Lazy] = {
      val (later, now) = columns.partition(column =>
        column.isInstanceOf[Alias] && column.deterministic && canFail(column) && !used.contains(column.toAttribute)
      )
      Option.when(later.nonEmpty && isCompiled(node)) {
        // Under new names, since an operator above may have the same attribute from elsewhere.
        val carried =
          (AttributeSet(later) -- AttributeSet(now.map(_.toAttribute))).toSeq.map(a => a -> Alias(a, a.name)())
        val renamed = AttributeMap(carried.map { case (operand, alias) => operand -> alias.toAttribute })
        val pending = later.map(_.transformUp { case operand: Attribute => renamed.getOrElse(operand, operand) })
        Lazy(rebuild(now ++ carried.map(_._2)), pending.map(_.asInstanceOf[Alias]))
      }
    }
    def tagged(changed: SparkPlan): SparkPlan = {
      changed.copyTagsFrom(node)
      changed
    }
    node match {
      case ProjectExec(columns, child) => split(columns)(ProjectExec(_, child))
      case aggregate: HashAggregateExec if aggregate.groupingExpressions.nonEmpty =>
        split(aggregate.resultExpressions)(results => tagged(aggregate.copy(resultExpressions = results)))
      case aggregate: SortAggregateExec if aggregate.groupingExpressions.nonEmpty =>
        split(aggregate.resultExpressions)(results => tagged(aggregate.copy(resultExpressions = results)))
      case _: UnionExec if isCompiled(node) => united(node, used)
      case _                                => None
    }
  }

  /** Each row of a compiled union carries the number of its input, which says how to compute the pending columns. */
  private def united(union: SparkPlan, used: AttributeSet): Option[Lazy] = {
    val inputs = union.children.map { child =>
      val own = child.output.zip(union.output).collect { case (column, its) if used.contains(its) => column }
      lazily(child, AttributeSet(own)).getOrElse(Lazy(child, Nil))
    }
    def column(input: Int, at: Int) = union.children(input).output(at)
    val (later, now) =
      union.output.indices.partition(at => inputs.indices.exists(n => inputs(n).isPending(column(n, at))))
    Option.when(later.nonEmpty) {
      val values = inputs.indices.map(n => later.map(at => inputs(n).inlined(column(n, at))))
      val operands = inputs.indices.flatMap(n => AttributeSet(values(n)).toSeq.map(n -> _))
      val rows = union.withNewChildren(inputs.indices.map { n =>
        val carried = operands.map { case (of, operand) => if (of == n) operand else Literal(null, operand.dataType) }
        ProjectExec(now.map(column(n, _)) ++ (Literal(n) +: carried).map(Alias(_, "operand")()), inputs(n).rows)
      })
      val (number, carried) = (rows.output(now.size), rows.output.drop(now.size + 1))
      val pending = later.zip(values.transpose).map { case (at, choices) =>
        val branches = choices.zipWithIndex.map { case (value, n) =>
          EqualTo(number, Literal(n)) -> value.transformUp { case operand: Attribute =>
            carried(operands.indexWhere { case (of, other) => of == n && other.exprId == operand.exprId })
          }
        }
        Alias(CaseWhen(branches), union.output(at).name)(union.output(at).exprId)
      }
      Lazy(rows, pending)
    }
  }

  private def moved(node: SparkPlan): SparkPlan = {
    def over(child: SparkPlan, used: => AttributeSet)(rebuild: Lazy => SparkPlan): SparkPlan =
      lazily(child, used).filter(_ => isCompiled(node)).fold(node)(rebuild)
    def passing(child: SparkPlan): SparkPlan = over(child, node.asInstanceOf[CodegenSupport].usedInputs) { input =>
      input.copy(rows = node.mapChildren(other => if (other eq child) input.rows else other)).evaluated(node.output)
    }
    node match {
      case project @ ProjectExec(columns, child) =>
        over(child, project.usedInputs) { input =>
          val merged = columns.map {
            case column: Attribute if input.isPending(column) => input.pending.find(_.exprId == column.exprId).get
            case column                                       => input.inlined(column).asInstanceOf[NamedExpression]
          }
          ProjectExec(merged, input.rows)
        }
      case FilterExec(condition, child) =>
        lazy val terms = conjuncts(condition, node).toList
        over(child, terms.head.references)(filtered(_, terms).evaluated(node.output))
      case join: BroadcastHashJoinExec       => passing(join.children(JoinSides.streamed(join)))
      case join: BroadcastNestedLoopJoinExec => passing(join.children(JoinSides.streamed(join)))
      case _: BaseLimitExec | _: SampleExec  => passing(node.children.head)
      case _                                 => node
    }
  }

  /** A filter forces each column just before the first conjunct that reads it. */
  @scala.annotation.tailrec
  private def filtered(input: Lazy, terms: List[Expression]): Lazy =
    if (terms.isEmpty) input
    else {
      val forced = input.force(terms.head.references)
      val (ready, rest) = terms.span(!_.references.exists(forced.isPending))
      filtered(forced.copy(rows = FilterExec(ready.reduce(And), forced.rows)), rest)
    }
}
