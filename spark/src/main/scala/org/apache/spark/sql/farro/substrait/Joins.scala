package org.apache.spark.sql.farro.substrait

import io.substrait.proto.{HashJoinRel, JoinRel, MergeJoinRel}
import io.substrait.proto.HashJoinRel.BuildInput.{BUILD_INPUT_LEFT, BUILD_INPUT_RIGHT}

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.{BuildLeft, BuildRight, BuildSide}
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.{ExecSubqueryExpression, SparkPlan}
import org.apache.spark.sql.execution.joins._
import org.apache.spark.sql.farro.Shim
import org.apache.spark.sql.farro.substrait.Function.standard
import org.apache.spark.sql.types.{BooleanType, DoubleType, FloatType}

/** Writes a join. However Spark would have run it, it becomes a hash join, or without keys a nested loop. */
private[farro] object Joins extends PredicateHelper {

  /** Whether it is a join whose result has rows of its broadcast side that only all tasks together can decide on. */
  def keepsBroadcastRows(node: SparkPlan): Boolean = PartialFunction.cond(node) {
    case BroadcastNestedLoopJoinExec(_, _, BuildLeft, kind, _)  => !kind.isInstanceOf[InnerLike] && kind != RightOuter
    case BroadcastNestedLoopJoinExec(_, _, BuildRight, kind, _) => kind == RightOuter || kind == FullOuter
  }

  /**
   * What one task yields. Of a join that [[keepsBroadcastRows]] that leaves those out, or if it has no others is its
   * [[marks]].
   *
   * @param isOrdered asks for Spark's order, which a broadcast join always keeps
   */
  def relation(plan: PlanBuilder, join: BaseJoinExec, inputs: Seq[Relation], isOrdered: Boolean): Relation =
    join match {
      case loop: BroadcastNestedLoopJoinExec if keepsBroadcastRows(loop) =>
        val streamedOuter = if (loop.buildSide == BuildLeft) RightOuter else LeftOuter
        loop.joinType match {
          case LeftOuter | RightOuter => relation(plan, loop.copy(joinType = Inner), inputs, isOrdered)
          case FullOuter              => write(plan, loop.copy(joinType = streamedOuter), inputs, isOrdered)
          case LeftExistence(_)       => marks(plan, loop, inputs)
          case other                  => unsupported(s"a join of type $other that broadcasts its left side")
        }
      case BroadcastNestedLoopJoinExec(left, right, BuildLeft, kind: InnerLike, condition) =>
        val swapped = BroadcastNestedLoopJoinExec(right, left, BuildRight, kind, condition)
        val positions = left.output.indices.map(_ + right.output.size) ++ right.output.indices
        write(plan, swapped, inputs.reverse, isOrdered).emit(positions, join.output)
      case _ => write(plan, join, inputs, isOrdered)
    }

  /** For each row of the broadcast side in turn, whether it has a partner in this task. */
  def marks(plan: PlanBuilder, join: BroadcastNestedLoopJoinExec, inputs: Seq[Relation]): Relation = {
    def broadcastFirst[T](sides: Seq[T]) = if (join.buildSide == BuildLeft) sides else sides.reverse
    val (sides, mark) = (broadcastFirst(join.children), AttributeReference("mark", BooleanType)())
    val marking = BroadcastNestedLoopJoinExec(sides.head, sides.last, BuildLeft, ExistenceJoin(mark), join.condition)
    write(plan, marking, broadcastFirst(inputs), isOrdered = true).emit(Seq(sides.head.output.size), Seq(mark))
  }

  private def write(plan: PlanBuilder, join: BaseJoinExec, inputs: Seq[Relation], isOrdered: Boolean): Relation = {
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
    val joinType = s"JOIN_TYPE_${name(join.joinType)}"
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
    refuse(keys.isEmpty && terms.exists(hasFailingKey(_, join)), "an equality of its sides that can fail")
    refuse(
      Shim.splitsJoinConditions(join.conf) && !join.joinType.isInstanceOf[InnerLike] && join.condition.exists(
        Evaluation.canFail
      ),
      "a condition that can fail, and that Spark may test in parts"
    )
    join match {
      case hash: BroadcastHashJoinExec                                   => building(hash.buildSide)
      case loop: BroadcastNestedLoopJoinExec if keepsBroadcastRows(loop) => building(loop.buildSide)
      // The library may find a key in the condition, and a hash join would then yield a row's partners backwards.
      case _: BroadcastNestedLoopJoinExec                                           => merging
      case hash: ShuffledHashJoinExec if isOrdered || stopsEarly                    => building(hash.buildSide)
      case _: SortMergeJoinExec if isOrdered || stopsEarly                          => merging
      case _: CartesianProductExec if isOrdered                                     => merging
      case _: CartesianProductExec | _: ShuffledHashJoinExec | _: SortMergeJoinExec => inAnyOrder
      case _                                                                        => unsupported("no native operator")
    }
  }

  /** A subquery's value is a constant to the library, which may leave any part of the term as all there is of it. */
  private def hasFailingKey(term: Expression, join: BaseJoinExec): Boolean =
    if (term.exists(_.isInstanceOf[ExecSubqueryExpression])) term.exists(isFailingKey(_, join))
    else isFailingKey(term, join)

  /** The library would take it for a key, and evaluate it on rows that are in no pair that Spark tests. */
  private def isFailingKey(term: Expression, join: BaseJoinExec): Boolean = PartialFunction.cond(term) {
    case Equality(a, b) =>
      def isOf(operand: Expression, side: SparkPlan) =
        operand.references.nonEmpty && operand.references.subsetOf(side.outputSet)
      Evaluation
        .canFail(term) && (isOf(a, join.left) && isOf(b, join.right) || isOf(a, join.right) && isOf(b, join.left))
  }

  private def name(kind: JoinType): String = kind match {
    case _: InnerLike                   => "INNER"
    case LeftOuter                      => "LEFT"
    case LeftSemi                       => "LEFT_SEMI"
    case LeftAnti                       => "LEFT_ANTI"
    case _: ExistenceJoin               => "LEFT_MARK"
    case RightOuter                     => "RIGHT"
    case FullOuter                      => "OUTER"
    case _ if kind.sql == "LEFT SINGLE" => "LEFT_SINGLE" // Spark 3.5 has none.
    case other                          => unsupported(s"a join of type $other")
  }
}
