package org.apache.spark.sql.farro.substrait

import io.substrait.proto.{HashJoinRel, JoinRel, MergeJoinRel}
import io.substrait.proto.HashJoinRel.BuildInput.{BUILD_INPUT_LEFT, BUILD_INPUT_RIGHT}

import org.apache.spark.sql.catalyst.expressions.{And, Expression, Literal, PredicateHelper}
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight, BuildSide}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.farro.substrait.Function.standard
import org.apache.spark.sql.types.{BooleanType, DoubleType, FloatType}

/** Writes a join. However Spark would have run it, it becomes a hash join, or without keys a nested loop. */
private[farro] object Joins extends PredicateHelper {

  /** @param isOrdered asks for Spark's order, which a broadcast join always keeps */
  def relation(plan: PlanBuilder, join: BaseJoinExec, inputs: Seq[Relation], isOrdered: Boolean): Relation = {
    val (left, right) = (inputs.head, inputs.last)
    def test(name: String, args: Expression*): Expression = Call(standard("comparison", name), args, BooleanType)
    val keys = join.leftKeys.zip(join.rightKeys).map { case (ours, theirs) =>
      join match {
        case hash: BroadcastHashJoinExec if hash.isNullAwareAntiJoin =>
          // Spark normalizes the keys of every other join, and looks these up by their bits.
          refuse(ours.dataType.existsRecursively(Set(FloatType, DoubleType)), "NOT IN on floats")
          test("is_not_true", test("not_equal:any_any", ours, theirs))
        case _ => test("equal:any_any", ours, theirs)
      }
    }
    val terms = keys ++ join.condition.toSeq.flatMap(splitConjunctivePredicates)
    // Substrait's mark is null where a pair is unknown, and Spark's is false.
    val decided = if (join.joinType.isInstanceOf[ExistenceJoin]) terms.map(test("is_true", _)) else terms
    val condition = new Expressions(plan, left.output ++ right.output)(
      decided.reduceOption(And).getOrElse(Literal.TrueLiteral)
    )
    // The three relations number the join types differently, but name them alike.
    val joinType = s"JOIN_TYPE_${kind(join)}"
    def building(side: BuildSide) = Relation(join.output) { (rel, common) =>
      val hash = HashJoinRel.newBuilder.setCommon(common).setLeft(left.toProto).setRight(right.toProto)
      hash.setBuildInput(if (side == BuildLeft) BUILD_INPUT_LEFT else BUILD_INPUT_RIGHT)
      rel.setHashJoin(hash.setType(HashJoinRel.JoinType.valueOf(joinType)).setResidualExpression(condition))
    }
    def merging = Relation(join.output) { (rel, common) =>
      val merge = MergeJoinRel.newBuilder.setCommon(common).setLeft(left.toProto).setRight(right.toProto)
      rel.setMergeJoin(merge.setType(MergeJoinRel.JoinType.valueOf(joinType)).setResidualExpression(condition))
    }
    def inAnyOrder = Relation(join.output) { (rel, common) =>
      val logical = JoinRel.newBuilder.setCommon(common).setLeft(left.toProto).setRight(right.toProto)
      rel.setJoin(logical.setType(JoinRel.JoinType.valueOf(joinType)).setExpression(condition))
    }
    // A search for any match stops at the first, so the order of the pairs decides which of them can raise an error.
    val stopsEarly = LeftExistence.unapply(join.joinType).isDefined && join.condition.exists(Evaluation.canFail)
    join match {
      case hash: BroadcastHashJoinExec                           => building(hash.buildSide)
      case loop: BroadcastNestedLoopJoinExec                     => building(loop.buildSide)
      case hash: ShuffledHashJoinExec if isOrdered || stopsEarly => building(hash.buildSide)
      case _: SortMergeJoinExec if isOrdered || stopsEarly       => merging
      case _: ShuffledJoin                                       => inAnyOrder
      case _                                                     => unsupported("no native operator")
    }
  }

  private def kind(join: BaseJoinExec): String = {
    val (name, keptSides) = join.joinType match {
      case _: InnerLike     => ("INNER", Nil)
      case LeftOuter        => ("LEFT", Seq(BuildLeft))
      case LeftSingle       => ("LEFT_SINGLE", Seq(BuildLeft))
      case LeftSemi         => ("LEFT_SEMI", Seq(BuildLeft))
      case LeftAnti         => ("LEFT_ANTI", Seq(BuildLeft))
      case _: ExistenceJoin => ("LEFT_MARK", Seq(BuildLeft))
      case RightOuter       => ("RIGHT", Seq(BuildRight))
      case FullOuter        => ("OUTER", Seq(BuildLeft, BuildRight))
      case other            => unsupported(s"a join of type $other")
    }
    join match {
      case loop: BroadcastNestedLoopJoinExec if keptSides.contains(loop.buildSide) =>
        unsupported("a join that keeps rows of its broadcast side, which no single task can decide")
      case _ => name
    }
  }
}
