package org.apache.spark.sql.farro.substrait

import scala.jdk.CollectionConverters._

import com.google.protobuf.{Any => Detail}
import io.substrait.proto.{ExpandRel, ExtensionSingleRel, FetchRel, FilterRel, ProjectRel, SortRel}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.{
  BaseAggregateExec,
  HashAggregateExec,
  ObjectHashAggregateExec,
  SortAggregateExec
}
import org.apache.spark.sql.execution.window.{WindowExec, WindowGroupLimitExec}
import org.apache.spark.sql.farro.Shim

/** Writes one of Spark's operators over relations that stand for its children. */
private[farro] object Operators {
  def relation(plan: PlanBuilder, node: SparkPlan, inputs: Seq[Relation]): Relation = node match {
    case ProjectExec(columns, _) => project(plan, inputs.head, columns, node.output)
    // Only compiled code stops at a conjunct that is null.
    case FilterExec(condition, _) if !condition.deterministic && !Evaluation.isCompiled(node) =>
      filter(plan, inputs.head, Coalesce(Seq(condition, Literal.FalseLiteral)))
    case FilterExec(condition, _) => filter(plan, inputs.head, Evaluation.conjuncts(condition, node).reduce(And))
    case sample @ SampleExec(lower, upper, true, _, _) =>
      repeat(plan, inputs.head, RandomFunctions.poisson(Shim.seed(sample), upper - lower))
    case sample @ SampleExec(lower, upper, false, _, _) =>
      filter(plan, inputs.head, RandomFunctions.sample(Shim.seed(sample), lower, upper))
    case rows: ExpandExec => expand(plan, inputs.head, rows.projections, rows.output)
    case _: HashAggregateExec | _: ObjectHashAggregateExec | _: SortAggregateExec =>
      new Aggregates(plan, node.asInstanceOf[BaseAggregateExec], inputs.head).relation
    case GenerateExec(ReplicateRows(count +: values), carried, false, _, _) =>
      val rows =
        project(plan, inputs.head, carried ++ values :+ count, node.output :+ Alias(count, "count")().toAttribute)
      repeat(plan, rows, rows.output.last).emit(node.output.indices, node.output)
    case generate: GenerateExec => Generators.relation(plan, generate, inputs.head)
    case window: WindowExec     =>
      new Windows(plan, inputs.head, window.partitionSpec, window.orderSpec)
        .relation(window.windowExpression, node.output)
    case WindowGroupLimitExec(partition, order, rank, limit, _, _) =>
      val spec = WindowSpecDefinition(partition, order, rank.asInstanceOf[WindowFunction].frame)
      val ranked = Alias(WindowExpression(rank, spec), "rank")()
      val all =
        new Windows(plan, inputs.head, partition, order).relation(Seq(ranked), node.output :+ ranked.toAttribute)
      filter(plan, all, LessThanOrEqual(ranked.toAttribute, Literal(limit))).emit(node.output.indices, node.output)
    case sorted: SortExec                                                  => sort(plan, inputs.head, sorted.sortOrder)
    case LocalLimitExec(limit, _)                                          => fetch(inputs.head, 0, limit)
    case GlobalLimitExec(limit, _, offset)                                 => fetch(inputs.head, offset, limit)
    case top @ TakeOrderedAndProjectExec(limit, order, columns, _, offset) =>
      val sorted = if (isSorted(top)) inputs.head else sort(plan, inputs.head, order)
      project(plan, fetch(sorted, offset, limit), columns, node.output)
    case _ => unsupported("no native operator")
  }

  /** Whether its input is in order already, so that Spark reads only the first rows. */
  def isSorted(top: TakeOrderedAndProjectExec): Boolean =
    SortOrder.orderingSatisfies(top.child.outputOrdering, top.sortOrder)

  private def filter(plan: PlanBuilder, input: Relation, condition: Expression): Relation = {
    val filter =
      FilterRel.newBuilder.setInput(input.toProto).setCondition(new Expressions(plan, input.output)(condition))
    Relation(input.output)((rel, common) => rel.setFilter(filter.setCommon(common)))
  }

  def project(plan: PlanBuilder, input: Relation, columns: Seq[Expression], output: Seq[Attribute]): Relation = {
    // A batch whose arrays grow too large is halved and evaluated again.
    refuse(
      !columns.forall(_.deterministic) && columns.exists(
        _.exists(e => e.isInstanceOf[Sequence] || e.isInstanceOf[ArrayRepeat] || e.isInstanceOf[ArrayInsert])
      ),
      "random values beside an array of any length"
    )
    val expressions = new Expressions(plan, input.output)
    val project =
      ProjectRel.newBuilder.setInput(input.toProto).addAllExpressions(columns.map(expressions.carried).asJava)
    Relation(input.output ++ output)((rel, common) => rel.setProject(project.setCommon(common)))
      .emit(columns.indices.map(_ + input.output.size), output)
  }

  private def repeat(plan: PlanBuilder, input: Relation, count: Expression): Relation = {
    val output = input.output :+ AttributeReference("count", count.dataType)()
    val repeat = ExtensionSingleRel.newBuilder
      .setInput(project(plan, input, input.output :+ count, output).toProto)
      .setDetail(Detail.newBuilder.setTypeUrl("type.googleapis.com/farro.Repeat"))
    Relation(output)((rel, common) => rel.setExtensionSingle(repeat.setCommon(common)))
      .emit(input.output.indices, input.output)
  }

  private def expand(
      plan: PlanBuilder,
      input: Relation,
      rows: Seq[Seq[Expression]],
      output: Seq[Attribute]
  ): Relation = {
    refuse(output.isEmpty, "an expansion into no columns")
    val (expressions, expand) = (new Expressions(plan, input.output), ExpandRel.newBuilder.setInput(input.toProto))
    for (values <- rows.transpose) {
      val column = ExpandRel.SwitchingField.newBuilder.addAllDuplicates(values.map(expressions.carried).asJava)
      expand.addFields(ExpandRel.ExpandField.newBuilder.setSwitchingField(column))
    }
    Relation(output)((rel, common) => rel.setExpand(expand.setCommon(common))).emit(output.indices, output)
  }

  def sort(plan: PlanBuilder, input: Relation, order: Seq[SortOrder]): Relation = {
    // Spark evaluates a later key only for the rows that tie on those before it.
    val keys = order.take(1) ++ order.drop(1).map(key => key.copy(child = Evaluation.orNull(key.child)))
    val sort =
      SortRel.newBuilder.setInput(input.toProto).addAllSorts(new Expressions(plan, input.output).sortFields(keys))
    Relation(input.output)((rel, common) => rel.setSort(sort.setCommon(common)))
  }

  /** The rows from `start` up to `end`, or to the last if that is negative. */
  private def fetch(input: Relation, start: Int, end: Int): Relation = {
    val fetch = FetchRel.newBuilder.setInput(input.toProto).setOffsetExpr(Expressions.long(start))
    if (end >= 0) fetch.setCountExpr(Expressions.long((end - start).max(0)))
    Relation(input.output)((rel, common) => rel.setFetch(fetch.setCommon(common)))
  }
}
