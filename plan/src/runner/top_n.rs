//! Starts a sort, and connects a top-N to the scans that can use its running bound.

use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::spark::sort::TopN;

use super::execute::Execution;
use super::physical::{NodeKind, PhysicalNode};
use crate::Result;
use crate::exec::{ColumnBound, TopBound, lock};
use crate::operator::sort::Sorter;
use crate::rel::SortKey;

impl Execution {
    /// Must come before the node's input is started.
    pub fn sorter(&self, node: &PhysicalNode, keys: &[SortKey], top: Option<TopN>) -> Result<Arc<Sorter>> {
        let first = keys.first().filter(|key| top.is_some() && !key.expr.data_type().is_nested());
        let column = first.and_then(|key| key.expr.as_column()).filter(|_| keys.iter().all(|key| is_pure(&key.expr)));
        let scans = column.map_or_else(Vec::new, |column| scans_of(&node.inputs[0], column));
        let bound = first.filter(|_| !scans.is_empty()).map(|key| TopBound::new(key.expr.data_type(), key.options));
        let bound = bound.transpose()?.map(Arc::new);
        if let Some(bound) = &bound {
            lock(&self.bounds).extend(scans.iter().map(|(scan, at)| (scan.metrics.clone(), (*at, bound.clone()))));
        }
        Sorter::new(&node.schema, keys, top, bound)
    }

    /// The bound that a top-N has left for a scan that is starting.
    pub fn take_bound(&self, scan: &PhysicalNode) -> Option<ColumnBound> {
        let mut bounds = lock(&self.bounds);
        let found = bounds.iter().rposition(|(metrics, _)| Arc::ptr_eq(metrics, &scan.metrics))?;
        Some(bounds.remove(found).1)
    }
}

/// Whether a row that it never sees makes no difference: it would raise no error for it, and keeps no state.
fn is_pure(expr: &Expr) -> bool {
    !expr.can_fail() && !expr.volatile()
}

/// The scans that yield a column of `node` as it is, each with the column's position, and whose rows can go missing
/// without a change to any other row or to an error.
fn scans_of(node: &PhysicalNode, column: usize) -> Vec<(&PhysicalNode, usize)> {
    let below = |column| node.inputs.iter().flat_map(|input| scans_of(input, column)).collect();
    match &node.kind {
        NodeKind::Scan(scan) if scan.filter.iter().all(is_pure) => vec![(node, column)],
        NodeKind::Filter(predicate) if is_pure(predicate) => below(column),
        NodeKind::Project(exprs) if exprs.iter().all(is_pure) => exprs[column].as_column().map_or_else(Vec::new, below),
        NodeKind::Union => below(column),
        _ => Vec::new(),
    }
}
