//! Joins. The logical and the physical relations all become one join on a condition; the rewrites find its keys.

use farro_expr::function::{Invocation, comparable};
use farro_expr::{Comparison, Expr};
use farro_kernels::arrow::schema::DataType;

use super::expression::Scope;
use super::proto::comparison_join_key::SimpleComparisonType;
use super::proto::comparison_join_key::comparison_type::InnerType;
use super::proto::expression::FieldReference;
use super::proto::{self, hash_join_rel, join_rel, merge_join_rel, nested_loop_join_rel};
use super::translator::Translator;
use crate::rel::{Join, JoinKind, JoinOrder, Node, Rel};
use crate::rewrite::lateral;

type Input = Option<Box<proto::Rel>>;
type Condition = Option<Box<proto::Expression>>;
type OldKeys<'a> = (&'a [FieldReference], &'a [FieldReference]);

/// What the join relations have in common.
struct Parts<'a> {
    common: &'a Option<proto::RelCommon>,
    inputs: (&'a Input, &'a Input),
    /// The join type's name. Its numbers differ from one relation to another.
    kind: Option<&'static str>,
    keys: &'a [proto::ComparisonJoinKey],
    old_keys: OldKeys<'a>,
    condition: (&'static str, &'a Condition),
    filter: &'a Condition,
    lateral: bool,
    order: Option<JoinOrder>,
}

impl<'a> Parts<'a> {
    fn new(
        common: &'a Option<proto::RelCommon>,
        left: &'a Input,
        right: &'a Input,
        kind: Option<&'static str>,
    ) -> Self {
        let (condition, old_keys) = (("expression", &None), (&[][..], &[][..]));
        Self {
            common,
            inputs: (left, right),
            kind,
            keys: &[],
            old_keys,
            condition,
            filter: &None,
            lateral: false,
            order: None,
        }
    }

    fn on(self, expression: &'a Condition) -> Self {
        Self { condition: ("expression", expression), ..self }
    }

    fn keyed(self, keys: &'a [proto::ComparisonJoinKey], old_keys: OldKeys<'a>, residual: &'a Condition) -> Self {
        Self { keys, old_keys, condition: ("residual_expression", residual), ..self }
    }

    fn filtered(self, filter: &'a Condition) -> Self {
        Self { filter, ..self }
    }
}

fn kind(name: &str) -> Option<JoinKind> {
    Some(match name.strip_prefix("JOIN_TYPE_")? {
        "INNER" => JoinKind::Inner,
        "OUTER" => JoinKind::Full,
        "LEFT" => JoinKind::Left,
        "RIGHT" => JoinKind::Right,
        "LEFT_SEMI" => JoinKind::LeftSemi,
        "RIGHT_SEMI" => JoinKind::RightSemi,
        "LEFT_ANTI" => JoinKind::LeftAnti,
        "RIGHT_ANTI" => JoinKind::RightAnti,
        "LEFT_SINGLE" => JoinKind::LeftSingle,
        "RIGHT_SINGLE" => JoinKind::RightSingle,
        "LEFT_MARK" => JoinKind::LeftMark,
        "RIGHT_MARK" => JoinKind::RightMark,
        _ => return None,
    })
}

impl<'a> Translator<'a> {
    pub fn logical_join(&mut self, join: &'a proto::JoinRel) -> Option<Rel> {
        let kind = self.choice("type", join.r#type).map(|kind: join_rel::JoinType| kind.as_str_name());
        let parts = Parts::new(&join.common, &join.left, &join.right, kind);
        self.join(parts.on(&join.expression).filtered(&join.post_join_filter))
    }

    pub fn lateral_join(&mut self, join: &'a proto::LateralJoinRel) -> Option<Rel> {
        let kind = self.choice("type", join.r#type).map(|kind: join_rel::JoinType| kind.as_str_name());
        let parts = Parts { lateral: true, ..Parts::new(&join.common, &join.left, &join.right, kind) };
        self.join(parts.on(&join.expression).filtered(&join.post_join_filter))
    }

    pub fn nested_loop_join(&mut self, join: &'a proto::NestedLoopJoinRel) -> Option<Rel> {
        let kind = self.choice("type", join.r#type).map(|kind: nested_loop_join_rel::JoinType| kind.as_str_name());
        self.join(Parts::new(&join.common, &join.left, &join.right, kind).on(&join.expression))
    }

    pub fn hash_join(&mut self, join: &'a proto::HashJoinRel) -> Option<Rel> {
        let kind = self.choice("type", join.r#type).map(|kind: hash_join_rel::JoinType| kind.as_str_name());
        let order = match join.build_input() {
            hash_join_rel::BuildInput::Unspecified => None,
            build => {
                Some(JoinOrder { streamed: usize::from(build == hash_join_rel::BuildInput::Left), is_hashed: true })
            }
        };
        let parts =
            Parts { order, ..Parts::new(&join.common, &join.left, &join.right, kind) }.filtered(&join.post_join_filter);
        self.join(parts.keyed(&join.keys, (&join.left_keys, &join.right_keys), &join.residual_expression))
    }

    pub fn merge_join(&mut self, join: &'a proto::MergeJoinRel) -> Option<Rel> {
        let kind = self.choice("type", join.r#type).map(|kind: merge_join_rel::JoinType| kind.as_str_name());
        let streamed = usize::from(kind.is_some_and(|name| name.starts_with("JOIN_TYPE_RIGHT")));
        let order = Some(JoinOrder { streamed, is_hashed: false });
        let parts =
            Parts { order, ..Parts::new(&join.common, &join.left, &join.right, kind) }.filtered(&join.post_join_filter);
        self.join(parts.keyed(&join.keys, (&join.left_keys, &join.right_keys), &join.residual_expression))
    }

    fn join(&mut self, parts: Parts<'a>) -> Option<Rel> {
        let anchors: Vec<_> = parts.common.iter().filter_map(|common| common.rel_anchor).collect();
        let left = self.input("left", parts.inputs.0);
        let right = match parts.lateral {
            true => {
                let mut scope = Scope::over(&left, anchors.clone());
                scope.row.lateral = true;
                self.inner_query("right", parts.inputs.1, &scope)
            }
            false => self.input("right", parts.inputs.1),
        };
        let kind = parts.kind.and_then(|name| kind(name).or_else(|| self.refuse("a join of no type")));
        let sides = left.as_ref().zip(right.as_ref()).map(|(left, right)| {
            (left.columns(), right.columns().iter().map(|column| column.shifted(left.width())).collect::<Vec<_>>())
        });
        let keys = self.keys(&parts, &sides);
        let mut scope = Scope::of(sides.map(|(left, right)| [left, right].concat()), anchors.clone());
        scope.conjunct = kind == Some(JoinKind::Inner);
        let condition = match parts.condition {
            (field, given @ Some(_)) => self.condition(field, given, &mut scope),
            _ => Some(Expr::boolean(true)),
        };
        // If the condition is refused, the columns are still known.
        let condition =
            keys.zip(condition).and_then(|(keys, condition)| Expr::and(keys.into_iter().chain([condition])));
        let condition = condition.unwrap_or_else(|| Expr::boolean(true));
        // DataFusion's mark is never null.
        let two_valued = self.is_datafusions() && matches!(kind, Some(JoinKind::LeftMark | JoinKind::RightMark));
        let condition = if two_valued { condition.is_true().simplified() } else { condition };
        let joined = left.zip(right).zip(kind).and_then(|((left, right), kind)| match kind {
            _ if parts.lateral && !scope.subqueries.is_empty() => {
                self.refuse("a subquery in a lateral join's condition")
            }
            _ if parts.lateral => {
                let joined = self.check(lateral(left, right, self.outer.len(), kind, condition))?;
                self.within_limits(joined)
            }
            _ if scope.subqueries.is_empty() => {
                let residual = Some(condition).filter(|condition| condition.as_bool() != Some(true));
                Some(Node::Join(Join { left, right, kind, keys: Vec::new(), residual, order: parts.order }).into())
            }
            JoinKind::Inner => self.filter(left.cross(right), &condition, scope),
            _ => self.join_with_subqueries([left, right], kind, &condition, scope),
        });
        if parts.filter.is_none() {
            return joined;
        }
        let scope = Scope::over(&joined, anchors);
        self.filtered(joined, "post_join_filter", parts.filter, scope)
    }

    /// A physical join's keys, as conditions on the columns of both sides.
    fn keys(&mut self, parts: &Parts<'a>, sides: &Option<(Vec<Expr>, Vec<Expr>)>) -> Option<Vec<Expr>> {
        let (left, right) = sides.clone().unzip();
        let (mut left, mut right) = (Scope::of(left, Vec::new()), Scope::of(right, Vec::new()));
        let keys = if parts.keys.is_empty() && !(parts.old_keys.0.is_empty() && parts.old_keys.1.is_empty()) {
            let left = self.each("left_keys", parts.old_keys.0, |t, key| t.reference(key, &mut left));
            let right = self.each("right_keys", parts.old_keys.1, |t, key| t.reference(key, &mut right));
            vec![self.equal_records(&left?, &right?)?]
        } else {
            self.each("keys", parts.keys, |t, key| {
                let left = t.required("left", &key.left, |t, key| t.reference(key, &mut left));
                let right = t.required("right", &key.right, |t, key| t.reference(key, &mut right));
                t.key(left?, right?, key.comparison.and_then(|comparison| comparison.inner_type))
            })?
        };
        if left.subqueries.is_empty() && right.subqueries.is_empty() {
            Some(keys)
        } else {
            self.refuse("a subquery in a join key")
        }
    }

    fn key(&mut self, left: Expr, right: Expr, comparison: Option<InnerType>) -> Option<Expr> {
        let simple = match comparison {
            Some(InnerType::Simple(simple)) => self.choice("comparison.simple", simple)?,
            Some(InnerType::CustomFunctionReference(anchor)) => {
                let (name, dialect) = self.function_name(anchor)?;
                let call = Invocation {
                    id: Some(anchor),
                    name: &name,
                    dialect,
                    args: &[left, right],
                    enums: &[],
                    options: &[],
                    declared: None,
                };
                let test = self.check(self.functions.bind(&call))?;
                return if *test.data_type() == DataType::Boolean {
                    Some(test)
                } else {
                    self.refuse(format!("function {name} is no comparison"))
                };
            }
            None => SimpleComparisonType::Unspecified,
        };
        let [left, right] = self.check(comparable(left, right))?;
        let equal = left.clone().compare(Comparison::Eq, right.clone());
        match simple {
            SimpleComparisonType::Eq => Some(equal),
            SimpleComparisonType::IsNotDistinctFrom => Some(left.null_safe_eq(right)),
            SimpleComparisonType::MightEqual => Expr::or([equal.clone(), equal.is_null()]),
            SimpleComparisonType::Unspecified => self.refuse("a join key without a comparison"),
        }
    }

    /// An outer, semi, anti or mark join whose condition has subqueries. Each must need only one side's columns, and
    /// becomes a column of that side.
    fn join_with_subqueries(
        &mut self,
        mut sides: [Rel; 2],
        kind: JoinKind,
        condition: &Expr,
        scope: Scope,
    ) -> Option<Rel> {
        let widths = [sides[0].width(), sides[1].width()];
        // The side and the position there of each column that the condition reads.
        let mut places: Vec<_> = (0..2).flat_map(|side| (0..widths[side]).map(move |column| (side, column))).collect();
        for mut subquery in scope.subqueries {
            let needed = subquery.outer_columns();
            let side = needed.first().map_or(0, |&column| places[column].0);
            if needed.iter().any(|&column| places[column].0 != side) {
                return self.refuse("a subquery that reads both sides of a join other than an inner one");
            }
            subquery.reached.retain(|term| term.columns().iter().all(|&column| places[column].0 == side));
            let input = std::mem::replace(&mut sides[side], Rel::one_row());
            sides[side] = self.attach(input, [subquery.remap(|column| places[column].1)])?;
            places.push((side, sides[side].width() - 1));
        }
        let [left, right] = sides;
        let wide = [left.width(), right.width()];
        let condition = condition.remap(|column| places[column].0 * wide[0] + places[column].1);
        let joined = left.join(right, kind, [condition]);
        let [left, right] = joined.columns_by_side(kind, wide);
        let mark = joined.columns().split_off(left.len() + right.len());
        let kept = left.into_iter().take(widths[0]).chain(right.into_iter().take(widths[1])).chain(mark).collect();
        Some(joined.project(kept))
    }
}
