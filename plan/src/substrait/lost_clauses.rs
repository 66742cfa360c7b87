//! The clauses that DataFusion leaves out of its plans, and the traces by which some such plans can be refused.

use std::collections::{BTreeSet, HashSet};

use farro_expr::Expr;
use prost::Message;

use super::proto;
use super::proto::expression::RexType;
use super::proto::plan_rel::RelType;
use super::translator::{Translator, known};
use super::window::is_by_one_integer;
use crate::rel::{Frame, SortKey, WindowCall, WindowFunction, WindowSpec};

impl<'a> Translator<'a> {
    fn refuse_for(&mut self, what: &str, clause: Option<&str>) -> Option<()> {
        clause.map_or(Some(()), |clause| {
            self.refuse(format!("{what} that may have had {clause}, which DataFusion leaves out of its plans"))
        })
    }

    /// The names of the result's columns. One that DataFusion made up spells its expression.
    fn datafusions_names(&self) -> Option<&'a [String]> {
        match &self.tree.rel_type {
            Some(RelType::Root(root)) if self.is_datafusions() => Some(&root.names),
            _ => None,
        }
    }

    /// Refuses an aggregate that heeds nulls, if a name shows that it was not to.
    pub fn check_null_treatment(&mut self, function: &str) -> Option<()> {
        let (names, call) = (self.datafusions_names().unwrap_or_default(), format!("{function}("));
        let is_lost = ["first_value", "last_value", "array_agg"].contains(&function)
            && names.iter().any(|name| name.contains(&call) && name.contains("IGNORE NULLS"));
        self.refuse_for("an aggregate", is_lost.then_some("IGNORE NULLS"))
    }

    /// Refuses a call whose frame, or the name of a result, shows a lost clause. DataFusion writes no bound for a range's
    /// offset that is not an integer.
    pub fn check_window_clauses(&mut self, call: &WindowCall, order: &[SortKey]) -> Option<()> {
        let Some(names) = self.datafusions_names() else { return Some(()) };
        let names = names.iter().filter(|name| name.contains(" ROWS BETWEEN ") || name.contains(" RANGE BETWEEN "));
        let names = Vec::from_iter(
            names.map(|name| name.replace("UNBOUNDED PRECEDING", "").replace("UNBOUNDED FOLLOWING", "")),
        );
        let names_offset = |name: &String| {
            name.contains(" RANGE BETWEEN ") && (name.contains(" PRECEDING") || name.contains(" FOLLOWING"))
        };
        let Frame { by_rows, start, end, .. } = call.frame;
        let has_frame = !matches!(call.function, WindowFunction::Ranking(_));
        if has_frame && !by_rows && order.len() == 1 && !is_by_one_integer(order) && start.and(end).is_none() {
            // The default frame is too common to refuse on suspicion.
            if end.is_none() || names.iter().any(names_offset) {
                return self.refuse_for("a window", Some("a range's offset that is not an integer"));
            }
        }
        let is_named = |clause: &&str| names.iter().any(|name| name.contains(clause));
        self.refuse_for("a window", ["DISTINCT ", "FILTER ", "IGNORE NULLS"].into_iter().find(is_named).map(str::trim))
    }

    /// Refuses a window that has one call twice. DataFusion's optimizer merges calls that are equal in its own plan.
    pub fn check_calls_differ(&mut self, project: &proto::ProjectRel) -> Option<()> {
        let mut seen = HashSet::new();
        let mut calls = project.expressions.iter().filter(|it| matches!(it.rex_type, Some(RexType::WindowFunction(_))));
        let has_twins = self.is_pruned && calls.any(|call| !seen.insert(call.encode_to_vec()));
        self.refuse_for("a window", has_twins.then_some("DISTINCT, FILTER, IGNORE NULLS or a range's offset"))
    }

    /// The columns of a window's input that may be there for a `FILTER`: those that no call reads.
    pub fn spare_columns(&self, width: usize, windows: &[WindowSpec]) -> BTreeSet<usize> {
        let calls = || windows.iter().flat_map(|spec| &spec.calls);
        if !self.is_pruned || !calls().any(|call| matches!(call.function, WindowFunction::Aggregate(_))) {
            return BTreeSet::new();
        }
        let keys = windows.iter().flat_map(|spec| spec.partition.iter().chain(spec.order.iter().map(|key| &key.expr)));
        let read = BTreeSet::from_iter(keys.chain(calls().flat_map(|call| &call.args)).flat_map(Expr::columns));
        (0..width).filter(|column| !read.contains(column)).collect()
    }

    /// Refuses the projection above a window if it drops such a column, which the optimizer would not have kept otherwise.
    pub fn check_spares_are_read(&mut self, spare: &BTreeSet<usize>, projected: &[Expr]) -> Option<()> {
        let is_lost = !spare.is_empty()
            && projected.iter().all(|expr| known(expr.clone()).is_some())
            && !spare.is_subset(&projected.iter().flat_map(Expr::columns).collect());
        self.refuse_for("a window", is_lost.then_some("FILTER"))
    }
}
