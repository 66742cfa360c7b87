//! Filters through joins: to the inputs, into keys, and into a cheaper kind of join.

use std::collections::BTreeSet;
use std::ops::Range;

use farro_expr::function::OnFailure;
use farro_expr::types::common_type;
use farro_expr::{Comparison, Expr, Op};

use super::equality::{as_selection, maybe_equal};
use super::filter::{self, split, tidy};
use crate::rel::{Join, JoinKey, JoinKind, Node, NullKeys, Rel};

/// The rows of a join without keys that pass `conjuncts`.
pub(super) fn push(mut join: Join, mut conjuncts: Vec<Expr>) -> Rel {
    if let Some(decided) = decide_mark(&mut join, &mut conjuncts) {
        let joined = Rel::new(Node::Join(join));
        let columns = [joined.columns(), decided].concat();
        return filter::push(joined.project(columns), conjuncts);
    }
    let Join { left, right, kind, residual, .. } = join;
    let ranges = [0..left.width(), left.width()..left.width() + right.width()];
    let kind = without_padding(kind, |side| conjuncts.iter().any(|conjunct| rejects_nulls(conjunct, &ranges[side])));
    let (kind, mut on) = null_aware(kind, tidy(residual.into_iter().collect()));
    if !tells_unknown(kind) {
        on = tidy(on.iter().map(as_selection).collect());
    }
    if kind == JoinKind::Inner {
        return inner(left, right, tidy(on.into_iter().chain(conjuncts.iter().map(as_selection)).collect()));
    }

    let mut below = [Vec::new(), Vec::new()];
    if let Some(side) = kind.leading_side() {
        let output = if kind.shows()[0] { ranges[side].clone() } else { 0..ranges[side].len() };
        use JoinKind::*;
        let keeps_all_rows = matches!(kind, Left | Right | LeftSingle | RightSingle | LeftMark | RightMark);
        (below[side], conjuncts) = split(conjuncts, keeps_all_rows, |conjunct| within(conjunct, &output));
        // A row that fails the condition matches nothing. That drops it, unless it comes out for lack of a match.
        for side in [1 - side].into_iter().chain(matches!(kind, LeftSemi | RightSemi).then_some(side)) {
            let decides =
                |term: &Expr| within(term, &ranges[side]).filter(|_| !tells_unknown(kind) || !term.nullable());
            let lowered;
            (lowered, on) = split(on, false, decides);
            below[side].extend(lowered);
        }
    }
    let [to_left, to_right] = below;
    Rel::new(Node::Join(keyed(filter::push(left, to_left), filter::push(right, to_right), kind, on))).filter(conjuncts)
}

/// The same join with its equalities as keys, and no other change.
pub(super) fn with_keys(Join { left, right, kind, residual, order, .. }: Join) -> Rel {
    let (kind, on) = null_aware(kind, tidy(residual.into_iter().collect()));
    Node::Join(Join { order, ..keyed(left, right, kind, on) }).into()
}

/// Whether the join treats a condition that is null otherwise than one that is false.
fn tells_unknown(kind: JoinKind) -> bool {
    matches!(kind, JoinKind::LeftMark | JoinKind::RightMark | JoinKind::NullAwareAnti)
}

/// The expression on just the columns in `range`, if it reads no other.
fn within(expr: &Expr, range: &Range<usize>) -> Option<Expr> {
    let inside = !expr.volatile() && expr.columns().iter().all(|column| range.contains(column));
    inside.then(|| expr.remap(|column| column - range.start))
}

/// Turns a mark join whose mark a conjunct tests into a semi or an anti join, and gives the mark's one value.
fn decide_mark(join: &mut Join, conjuncts: &mut Vec<Expr>) -> Option<Vec<Expr>> {
    use JoinKind::*;
    let (width, semi, anti) = match join.kind {
        LeftMark => (join.left.width(), LeftSemi, Some(if join.can_be_unknown() { NullAwareAnti } else { LeftAnti })),
        RightMark => (join.right.width(), RightSemi, (!join.can_be_unknown()).then_some(RightAnti)),
        _ => return None,
    };
    let (position, kind) =
        conjuncts.iter().enumerate().find_map(|(position, conjunct)| match (conjunct.op(), conjunct.args()) {
            (Op::Column(column), _) if *column == width => Some((position, semi)),
            (Op::Not, [mark]) if mark.as_column() == Some(width) => Some((position, anti?)),
            _ => None,
        })?;
    conjuncts.remove(position);
    join.kind = kind;
    Some(vec![Expr::boolean(kind == semi)])
}

/// `NOT IN` is written as an anti join on an equality that is true or unknown, which has no key as it stands.
fn null_aware(kind: JoinKind, on: Vec<Expr>) -> (JoinKind, Vec<Expr>) {
    if kind != JoinKind::LeftAnti || !on.iter().any(|term| maybe_equal(term).is_some()) {
        return (kind, on);
    }
    (JoinKind::NullAwareAnti, on.iter().map(|term| maybe_equal(term).unwrap_or_else(|| term.is_true())).collect())
}

/// Whether a predicate cannot be true where the columns in `range` are all null.
fn rejects_nulls(predicate: &Expr, range: &Range<usize>) -> bool {
    let null = |expr: &Expr| expr.is_null_with(&|column| range.contains(&column));
    match (predicate.op(), predicate.args()) {
        (Op::And | Op::IsTrue, terms) => terms.iter().any(|term| rejects_nulls(term, range)),
        (Op::Or, terms) => terms.iter().all(|term| rejects_nulls(term, range)),
        (Op::Not, [inner]) if *inner.op() == Op::IsNull => null(&inner.args()[0]),
        _ => null(predicate),
    }
}

/// The kind of join that is left when the rows padded with nulls on a `rejected` side are dropped anyway.
fn without_padding(kind: JoinKind, rejected: impl Fn(usize) -> bool) -> JoinKind {
    use JoinKind::*;
    match (kind, matches!(kind, Right | Full) && rejected(0), matches!(kind, Left | Full) && rejected(1)) {
        (Left, _, true) | (Right, true, _) | (Full, true, true) => Inner,
        (Full, true, false) => Left,
        (Full, false, true) => Right,
        _ => kind,
    }
}

/// The two sides of an equality between the columns that `is_left` picks and the others.
fn sides(conjunct: &Expr, is_left: impl Fn(usize) -> bool) -> Option<(&Expr, &Expr)> {
    let (Op::Compare(Comparison::Eq) | Op::NullSafeEq, [a, b]) = (conjunct.op(), conjunct.args()) else { return None };
    let side = |expr: &Expr| {
        let sides: BTreeSet<_> = expr.columns().into_iter().map(&is_left).collect();
        sides.first().copied().filter(|_| sides.len() == 1 && !expr.volatile())
    };
    match (side(a)?, side(b)?) {
        (true, false) => Some((a, b)),
        (false, true) => Some((b, a)),
        _ => None,
    }
}

fn key(conjunct: &Expr, width: usize, kind: JoinKind) -> Option<JoinKey> {
    let (equality, nulls) = match conjunct.op() {
        Op::IsTrue => (&conjunct.args()[0], NullKeys::Differ),
        Op::NullSafeEq => (conjunct, NullKeys::Equal),
        _ if tells_unknown(kind) && conjunct.nullable() => (conjunct, NullKeys::Unknown),
        _ => (conjunct, NullKeys::Differ),
    };
    let (left, right) = sides(equality, |column| column < width)?;
    // Two decimals are compared as they are, but hashed in one type. A value too large for it equals nothing.
    let common = common_type(left.data_type(), right.data_type())?;
    let convert = |side: &Expr| {
        let exact = side.clone().cast(&common).ok()?;
        if exact.can_fail() == side.can_fail() && !side.can_fail() || exact == *side {
            return Some(exact);
        }
        side.clone().cast_or(&common, OnFailure::Null).ok().filter(|_| nulls == NullKeys::Differ)
    };
    Some(JoinKey { left: convert(left)?, right: convert(right)?.remap(|column| column - width), nulls })
}

/// A join with its equalities as keys.
///
/// A key is computed for every row of its side. So one that can fail is not used after a test that is not a key, which
/// may be there to guard it.
fn keyed(left: Rel, right: Rel, kind: JoinKind, on: Vec<Expr>) -> Join {
    let (width, mut guarded, mut keys) = (left.width(), false, Vec::new());
    for term in &on {
        let key = key(term, width, kind).filter(|_| !(guarded && term.can_fail()));
        guarded |= key.is_none();
        keys.push(key);
    }
    let residual = Expr::and(on.into_iter().zip(&keys).filter(|(_, key)| key.is_none()).map(|(term, _)| term));
    Join { left, right, kind, keys: keys.into_iter().flatten().collect(), residual, order: None }
}

/// One input of a run of cross products, and where its columns are among theirs.
struct Leaf {
    rel: Rel,
    columns: Range<usize>,
}

fn leaves(rel: Rel, found: &mut Vec<Leaf>) {
    let is_cross = |join: &Join| join.kind == JoinKind::Inner && join.residual.is_none();
    match rel.into_node() {
        Node::Join(join) if is_cross(&join) => [join.left, join.right].into_iter().for_each(|side| leaves(side, found)),
        node => {
            let (rel, start) = (Rel::new(node), found.last().map_or(0, |leaf| leaf.columns.end));
            found.push(Leaf { columns: start..start + rel.width(), rel });
        }
    }
}

/// What `(a and x) or (b and y)` says of the input that has the columns of `a` and `b`: that `a or b`.
fn implied(conjunct: &Expr, columns: &Range<usize>) -> Option<Expr> {
    let local = |term: &Expr| within(term, columns).filter(|term| !term.can_fail() && !term.is_constant());
    let parts = conjunct.disjuncts().iter().map(|part| Expr::and(part.conjuncts().iter().filter_map(local)));
    Some(Expr::or(parts.collect::<Option<Vec<_>>>()?)?.simplified())
}

/// Joins the inputs of an inner join, and of the cross products directly below it, in the plan's order, except that
/// an input waits until a condition connects it to those already joined.
fn inner(left: Rel, right: Rel, mut conjuncts: Vec<Expr>) -> Rel {
    let mut inputs = Vec::new();
    [left, right].into_iter().for_each(|side| leaves(side, &mut inputs));
    let mut waiting = Vec::new();
    for Leaf { rel, columns } in inputs {
        let mut local;
        (local, conjuncts) = split(conjuncts, false, |conjunct| within(conjunct, &columns));
        local.extend(
            conjuncts.iter().filter(|conjunct| *conjunct.op() == Op::Or).filter_map(|or| implied(or, &columns)),
        );
        waiting.push(Leaf { rel: filter::push(rel, local), columns });
    }

    // Where each of the original columns is among those joined so far.
    let mut positions = vec![None; waiting.last().map_or(0, |leaf| leaf.columns.end)];
    let mut joined: Option<Rel> = None;
    while !waiting.is_empty() {
        let (next, by_first) = if joined.is_some() { next_leaf(&waiting, &positions, &conjuncts) } else { (0, false) };
        let Leaf { rel, columns } = waiting.remove(next);
        let width = joined.as_ref().map_or(0, Rel::width);
        columns.zip(width..).for_each(|(column, position)| positions[column] = Some(position));
        let Some(left) = joined else {
            joined = Some(rel);
            continue;
        };
        let mut first = by_first;
        let applies = |conjunct: &mut Expr| {
            let allowed = std::mem::take(&mut first) || waiting.is_empty() || !conjunct.can_fail();
            allowed && conjunct.columns().iter().all(|&column| positions[column].is_some())
        };
        let on: Vec<_> = conjuncts.extract_if(.., applies).collect();
        let on =
            on.iter().map(|term| term.remap(|column| positions[column].expect("its columns are joined"))).collect();
        joined = Some(Node::Join(keyed(left, rel, JoinKind::Inner, on)).into());
    }
    let joined = joined.expect("a join has inputs");
    let columns = joined.columns();
    joined.project(positions.into_iter().flatten().map(|position| columns[position].clone()).collect())
}

/// The input to join next, and whether that is for the sake of the first conjunct, an equality that can fail.
fn next_leaf(waiting: &[Leaf], positions: &[Option<usize>], conjuncts: &[Expr]) -> (usize, bool) {
    let is_joined = |column: usize| positions[column].is_some();
    let connected = |conjunct: &Expr| {
        let columns = conjunct.columns();
        let new: Vec<_> = columns.iter().filter(|&&column| !is_joined(column)).collect();
        let leaf = waiting.iter().position(|leaf| new.iter().all(|column| leaf.columns.contains(column)));
        leaf.filter(|_| !new.is_empty() && new.len() < columns.len())
    };
    let by_key = |conjunct: &Expr| sides(conjunct, is_joined).and_then(|_| connected(conjunct));
    let safe = || conjuncts.iter().filter(|conjunct| !conjunct.can_fail());
    match (safe().filter_map(by_key).min(), conjuncts.first().and_then(by_key)) {
        (Some(leaf), _) => (leaf, false),
        (None, Some(leaf)) => (leaf, true),
        (None, None) => (safe().filter_map(connected).min().unwrap_or(0), false),
    }
}
