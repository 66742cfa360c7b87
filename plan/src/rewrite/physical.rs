//! The little that is done to a plan that a host has already optimized.

use std::collections::BTreeSet;

use farro_expr::Expr;

use super::join::with_keys;
use crate::rel::{Node, Rel, Scan};

/// Gives joins their keys, and lets a scan take over what it can of the filter and the projection right above it.
pub(crate) fn as_written(rel: Rel) -> Rel {
    let aliases = rel.aliases().to_vec();
    let rel = match rel.map_inputs(as_written).into_node().map_own_exprs(&Expr::simplified) {
        Node::Join(join) => with_keys(join),
        Node::Filter { input, predicate } => match input.node() {
            Node::Scan(scan) if scan.filter.is_none() && scan.hint.is_none() => {
                // A scan reorders its conjuncts, so it gets only those before the first that can fail or is volatile.
                let conjuncts = predicate.conjuncts();
                let (safe, rest) = conjuncts.split_at(conjuncts.iter().take_while(|term| !term.has_effects()).count());
                let stored = |terms: &[Expr]| Expr::and(terms.iter().map(|term| term.remap(|at| scan.projection[at])));
                let scan = Scan { filter: stored(safe), hint: stored(rest), ..scan.clone() };
                Rel::new(Node::Scan(scan)).known_as(input.aliases().to_vec()).filter(rest.to_vec())
            }
            _ => input.filter([predicate]),
        },
        Node::Project { input, exprs } => match input.node() {
            Node::Scan(scan) if scan.hint.is_none() => {
                let used = Vec::from_iter(exprs.iter().flat_map(Expr::columns).collect::<BTreeSet<_>>());
                let scan = Scan { projection: used.iter().map(|&at| scan.projection[at]).collect(), ..scan.clone() };
                let exprs = exprs.iter().map(|expr| expr.remap(|at| used.partition_point(|&other| other < at)));
                Rel::new(Node::Scan(scan)).known_as(input.aliases().to_vec()).project(exprs.collect())
            }
            _ => input.project(exprs),
        },
        other => other.into(),
    };
    rel.known_as(aliases)
}
