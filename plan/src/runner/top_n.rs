//! Starts a sort, and connects a top-N to the scans that can use its running bound.

use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::spark::sort::TopN;

use super::execute::Execution;
use super::physical::{NodeKind, PhysicalNode};
use crate::Result;
use crate::exec::{ColumnBound, TopBound, lock};
use crate::operator::sort::Sorter;
use crate::rel::{Scan, SortKey};

/// A pass over the key alone pays if a row has this many columns, and the table this many rows to each of the top's.
const WIDE: usize = 6;
const ROWS_PER_TOP_ROW: u64 = 10_000;

impl Execution {
    /// Must come before the node's input is started.
    pub fn sorter(&self, node: &PhysicalNode, keys: &[SortKey], top: Option<TopN>) -> Result<Arc<Sorter>> {
        let first = keys.first().filter(|key| top.is_some() && !key.expr.data_type().is_nested());
        let column = first.and_then(|key| key.expr.as_column()).filter(|_| keys.iter().all(|key| is_pure(&key.expr)));
        let scans = column.map_or_else(Vec::new, |column| scans_of(&node.inputs[0], column));
        let bound = first.filter(|_| !scans.is_empty()).map(|key| TopBound::new(key.expr.data_type(), key.options));
        let bound = bound.transpose()?.map(Arc::new);
        if let Some(bound) = &bound {
            if let ([(scan, at)], Some(top)) = (&scans[..], top) {
                self.find_bound(node, scan, *at, top, bound)?;
            }
            lock(&self.bounds).extend(scans.iter().map(|(scan, at)| (scan.metrics.clone(), (*at, bound.clone()))));
        }
        Sorter::new(&node.schema, keys, top, bound)
    }

    /// Finds the final bound from the key alone, if the top is of wide rows straight from files. A running bound lets
    /// a few rows of most row groups through, and each of those takes a page and a dictionary of every column.
    fn find_bound(
        &self,
        sort: &PhysicalNode,
        node: &PhysicalNode,
        at: usize,
        top: TopN,
        bound: &Arc<TopBound>,
    ) -> Result<()> {
        let NodeKind::Scan(scan) = &node.kind else { return Ok(()) };
        let mut path = std::iter::successors(sort.inputs.first(), |node| node.inputs.first());
        let is_direct = path.all(|node| matches!(node.kind, NodeKind::Project(_) | NodeKind::Scan(_)));
        let (table, is_wide) = (self.table(scan), scan.projection.len() >= WIDE);
        let is_small = top.rows > 0 && (top.rows as u64) < table.rows() / ROWS_PER_TOP_ROW;
        if !(is_direct && is_wide && is_small && scan.filter.is_none() && scan.hint.is_none() && table.is_parquet()) {
            return Ok(());
        }
        let (context, schema) = (self.context(sort), Arc::new(node.schema.project(&[at])?));
        let key = SortKey { expr: Expr::all_columns(&schema).remove(0), options: bound.options };
        let sorter = Sorter::new(&schema, &[key], Some(TopN::new(top.rows, false)), Some(bound.clone()))?;
        let keys = Scan { projection: vec![scan.projection[at]], ..Scan::clone(scan) };
        let keys = table.scan(&context, &keys, &[], Some((0, bound.clone())), &Arc::default(), self.workers.count)?;
        let (mut sorted, mut wanted) = (self.sort(&context, &sorter, keys)?, top.rows);
        while let Some(batch) = sorted.next()? {
            match wanted.checked_sub(batch.num_rows()) {
                Some(rest @ 1..) => wanted = rest,
                _ => return bound.tighten(&batch.column(0).slice(wanted - 1, 1)),
            }
        }
        Ok(())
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
