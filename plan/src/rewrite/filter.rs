//! Moves filters towards the scans.
//!
//! A list of conjuncts is ordered: one that can fail must see only the rows that passed those before it. So it moves
//! only if all of those do, and only past a relation that drops no rows. Any other conjunct may go first.

use std::collections::HashSet;

use farro_expr::{Expr, Op};
use farro_kernels::arrow::schema::DataType;

use super::join;
use crate::rel::{Node, Rel, Scan};

/// The rows of `rel` that pass `conjuncts`, with every filter as low as it can go.
pub(super) fn push(rel: Rel, conjuncts: Vec<Expr>) -> Rel {
    let conjuncts = tidy(conjuncts);
    let (below, above) = match rel.node() {
        Node::Filter { predicate, .. } => ([predicate.conjuncts(), &conjuncts].concat(), Vec::new()),
        Node::Scan(scan) => split(conjuncts, true, |conjunct| {
            (!conjunct.volatile()).then(|| conjunct.remap(|column| scan.projection[column]))
        }),
        Node::Project { exprs, .. } => split(conjuncts, true, |conjunct| Some(conjunct.inlined(exprs)?.simplified())),
        Node::Aggregate(aggregate) if aggregate.grouping_sets.is_empty() && !aggregate.keys.is_empty() => {
            // A group of floats has both zeros in it, which a predicate could tell apart.
            let is_key = |&column: &usize| aggregate.keys.get(column).is_some_and(|key| !key.data_type().is_floating());
            split(conjuncts, true, |conjunct| {
                (!conjunct.volatile() && conjunct.columns().iter().all(is_key))
                    .then(|| conjunct.inlined(&aggregate.keys))?
            })
        }
        Node::Sort { .. } | Node::Exchange { .. } | Node::Union(_) | Node::Join(_) => (conjuncts, Vec::new()),
        _ => (Vec::new(), conjuncts),
    };
    let pushed = match rel.into_node() {
        Node::Filter { input, .. } => push(input, below),
        Node::Scan(scan) => {
            Node::Scan(Scan { filter: Expr::and(scan.filter.iter().cloned().chain(below)), ..scan }).into()
        }
        Node::Join(node) => join::push(node, below),
        node => Rel::new(node).map_inputs(|input| push(input, below.clone())),
    };
    pushed.filter(above)
}

/// The conjuncts one by one, without repeats and those that are always true.
pub(super) fn tidy(conjuncts: Vec<Expr>) -> Vec<Expr> {
    let mut seen = HashSet::new();
    let conjuncts = conjuncts.iter().flat_map(Expr::conjuncts);
    conjuncts.filter(|&conjunct| conjunct.as_bool() != Some(true) && seen.insert(conjunct)).cloned().collect()
}

/// Parts the conjuncts that can go below a relation, as `lower` rewrites them, from those that stay above it. One that
/// stays only because it can fail sends down a copy that cannot.
pub(super) fn split(
    conjuncts: Vec<Expr>,
    keeps_all_rows: bool,
    lower: impl Fn(&Expr) -> Option<Expr>,
) -> (Vec<Expr>, Vec<Expr>) {
    let (mut below, mut above) = (Vec::new(), Vec::new());
    for conjunct in conjuncts {
        match lower(&conjunct) {
            Some(lowered) if !conjunct.can_fail() || (keeps_all_rows && above.is_empty()) => below.push(lowered),
            Some(lowered) => {
                below.push(Expr::new(Op::MayHold, vec![lowered], DataType::Boolean));
                above.push(conjunct);
            }
            None => above.push(conjunct),
        }
    }
    (below, above)
}
