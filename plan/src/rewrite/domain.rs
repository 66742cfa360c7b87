//! What unnesting needs of the relations around it: ways past a fetch, and an outer input that can be read twice.

use std::collections::BTreeSet;

use farro_expr::aggregate::AggregateFunction;
use farro_expr::function::Packing;
use farro_expr::{Expr, Op};
use farro_kernels::arrow::schema::DataType;

use super::prune::renumber;
use crate::rel::{Join, JoinKind, Measure, Node, Rel, SortKey};

/// The relation without a limit that leaves it a row whenever it has one.
pub(super) fn without_limit(rel: Rel) -> Rel {
    match rel.into_node() {
        Node::Fetch { input, offset: 0, limit: None | Some(1..), .. } if is_correlated(&input) => without_limit(input),
        project @ Node::Project { .. } => Rel::new(project).map_inputs(without_limit),
        other => other.into(),
    }
}

fn is_correlated(rel: &Rel) -> bool {
    let mut found = false;
    rel.walk_exprs(&mut |expr| found |= expr.any(&|part| matches!(part.op(), Op::Outer { .. })));
    found
}

pub(super) fn has_one_row_at_most(rel: &Rel) -> bool {
    match rel.node() {
        Node::Aggregate(aggregate) => aggregate.keys.is_empty() && aggregate.grouping_sets.is_empty(),
        Node::Fetch { limit: Some(0 | 1), with_ties: false, .. } => true,
        Node::Project { input, .. } | Node::Filter { input, .. } | Node::Sort { input, .. } => {
            has_one_row_at_most(input)
        }
        _ => false,
    }
}

/// At least the distinct values that `keys` take, in any one run, on the rows of `outer` that meet the `conditions`.
pub(super) fn domain(outer: &Rel, conditions: &[Expr], keys: &[Expr]) -> Option<Rel> {
    let needed = read_by(keys.iter().chain(conditions));
    let outer = for_columns(outer, &needed);
    let narrowed = |exprs: &[Expr]| exprs.iter().map(|expr| renumber(expr, &needed)).collect::<Vec<_>>();
    has_superset(&outer, true)
        .then(|| without_fetches(outer).filter(narrowed(conditions)).project(narrowed(keys)).distinct())
}

/// Whether a second run, without the fetches, gives at least the rows of the first. A fetch may pick other rows each
/// time, and leaving it out works only where more input `adds` to the output and changes nothing else.
fn has_superset(rel: &Rel, adds: bool) -> bool {
    let adding = match rel.node() {
        Node::Fetch { .. } if !adds => return false,
        Node::Write(_) => return false,
        Node::Aggregate(aggregate) => [aggregate.measures.is_empty(); 2],
        Node::Join(join) => [0, 1].map(|side| join.kind == JoinKind::Inner || join.kind.leading_side() == Some(side)),
        _ => [true; 2],
    };
    !rel.own_exprs().iter().any(|expr| expr.volatile())
        && rel.inputs().into_iter().enumerate().all(|(side, input)| has_superset(input, adds && adding[side.min(1)]))
}

fn without_fetches(rel: Rel) -> Rel {
    match rel.into_node() {
        Node::Fetch { input, .. } => without_fetches(input),
        other => Rel::new(other).map_inputs(without_fetches),
    }
}

/// The `needed` columns, which ascend, with the same distinct values. The joins of earlier subqueries that only add
/// other columns are left out: each subquery that read its outer input twice would otherwise double the plan.
fn for_columns(rel: &Rel, needed: &[usize]) -> Rel {
    let wanted: Vec<_> = needed.iter().map(|&column| Expr::column(column, rel.schema().field(column))).collect();
    let pick =
        |rel: Rel, exprs: &[Expr], kept: &[usize]| rel.project(exprs.iter().map(|expr| renumber(expr, kept)).collect());
    match rel.node() {
        Node::Project { input, exprs } => {
            let exprs: Vec<_> = needed.iter().map(|&column| exprs[column].clone()).collect();
            let kept = read_by(&exprs);
            pick(for_columns(input, &kept), &exprs, &kept)
        }
        Node::Filter { input, predicate } => {
            let kept = read_by(wanted.iter().chain([predicate]));
            pick(for_columns(input, &kept).filter([renumber(predicate, &kept)]), &wanted, &kept)
        }
        Node::Join(Join {
            left,
            right,
            kind: kind @ (JoinKind::Left | JoinKind::LeftSingle | JoinKind::LeftMark),
            residual,
            ..
        }) => {
            if needed.last().is_none_or(|&last| last < left.width()) {
                return for_columns(left, needed);
            }
            let mut kept = read_by(wanted.iter().chain(residual));
            kept.retain(|&column| column < left.width());
            let narrowed = for_columns(left, &kept);
            // The right side stays whole, and a mark has the place of its first column.
            kept.extend(left.width()..=left.width() + right.width());
            pick(narrowed.join(right.clone(), *kind, residual.iter().map(|on| renumber(on, &kept))), &wanted, &kept)
        }
        _ => rel.clone().project(wanted),
    }
}

/// The columns that `exprs` read, in ascending order.
fn read_by<'a>(exprs: impl IntoIterator<Item = &'a Expr>) -> Vec<usize> {
    exprs.into_iter().flat_map(Expr::columns).collect::<BTreeSet<_>>().into_iter().collect()
}

/// The relation's first row as an aggregate, which can be grouped by the outer row where a fetch cannot.
pub(super) fn first_row(rel: Rel) -> Result<Rel, String> {
    match rel.into_node() {
        Node::Project { input, exprs } => Ok(first_row(input)?.project(exprs)),
        Node::Sort { input, keys } => least_row(input, &keys),
        other => match Rel::new(other) {
            rel if is_ordered(&rel) => Err("a fetch that does not follow its sort, in a correlated subquery".into()),
            rel => least_row(rel, &[SortKey { expr: Expr::boolean(true), options: Default::default() }]),
        },
    }
}

fn is_ordered(rel: &Rel) -> bool {
    match rel.node() {
        Node::Project { input, .. } | Node::Filter { input, .. } | Node::Fetch { input, .. } => is_ordered(input),
        node => matches!(node, Node::Sort { .. }),
    }
}

fn least_row(rel: Rel, keys: &[SortKey]) -> Result<Rel, String> {
    let packing = Packing::new(keys, rel.columns())?;
    let function = AggregateFunction::plain("min", &[DataType::BinaryView])?;
    let least = rel
        .aggregate(Vec::new(), vec![Measure { function, args: vec![packing.packed()], distinct: false, filter: None }]);
    let packed = least.columns().remove(0);
    Ok(least.filter([packed.is_null().not()]).project(packing.columns(&packed)))
}
