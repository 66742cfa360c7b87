//! Estimates how many rows a node will yield, and follows a join's runtime filters down to the scans.
//!
//! An estimate only decides which side of a join runs first and how many partitions an exchange gets, never a result.

use std::collections::BTreeMap;

use farro_expr::{Comparison, Expr, Op, Test};

use super::execute::Execution;
use super::physical::{NodeKind, PhysicalNode, Scope};
use crate::exec::ColumnFilter;
use crate::io::{Table, as_floats};
use crate::operator::join::{Emit, JoinSpec, Side};
use crate::rel::{NullKeys, Scan};

/// The fraction of rows that a test is taken to keep when statistics do not say.
const EQUAL_SELECTIVITY: f64 = 0.05;
const OTHER_SELECTIVITY: f64 = 0.1;
const RANGE_SELECTIVITY: f64 = 0.4;

const ROWS_PER_GROUP: f64 = 4.0;

#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// The rows that there would be without any filter.
    unfiltered: f64,
    /// The fraction of them that the filters keep.
    selectivity: f64,
}

impl Estimate {
    pub fn rows(self) -> f64 {
        self.unfiltered * self.selectivity
    }

    fn all(rows: f64) -> Self {
        Self { unfiltered: rows, selectivity: 1.0 }
    }

    fn filtered(self, selectivity: f64) -> Self {
        Self { selectivity: self.selectivity * selectivity, ..self }
    }
}

/// The filters on a node's output, restated on the columns of one of its inputs, for those that can be.
///
/// A row that a filter rejects will be dropped further up, so it does no harm if such rows go missing or come out
/// wrong. It does harm if dropping one changes another, as it would under a limit.
pub(super) fn filters_for_input(node: &PhysicalNode, input: usize, filters: &[ColumnFilter]) -> Vec<ColumnFilter> {
    let source = |column: usize| match &node.kind {
        // A random value depends on how many rows came before.
        NodeKind::Filter(predicate) if predicate.volatile() => None,
        NodeKind::Project(exprs) if exprs.iter().any(|expr| expr.volatile()) => None,
        NodeKind::Filter(_)
        | NodeKind::Repeat(_)
        | NodeKind::Sort(_, None)
        | NodeKind::Union
        | NodeKind::Exchange(..) => Some(column),
        NodeKind::Explode { .. } => (column + 2 < node.schema.fields().len()).then_some(column),
        NodeKind::Project(exprs) => exprs[column].as_column(),
        NodeKind::Aggregate(aggregation, _) => (column < aggregation.keys.len()).then_some(column),
        NodeKind::Finish(finishers) => (column + finishers.len() < node.schema.fields().len()).then_some(column),
        NodeKind::Join(join) => column_for_side(join, input, column),
        _ => None,
    };
    filters.iter().filter_map(|(column, filter)| Some((source(*column)?, filter.clone()))).collect()
}

fn column_for_side(join: &JoinSpec, side: Side, output: usize) -> Option<usize> {
    let (origin, column) = join.origin(output)?;
    if join.emit(1 - origin) != Emit::Nothing {
        return None;
    }
    if origin == side {
        return Some(column);
    }
    // What holds for a key on one side holds for its equal on the other.
    let mut keys = (0..join.keys.len()).filter(|&key| join.nulls(&join.keys[key]) == NullKeys::Differ);
    join.key(keys.find(|&key| join.key(key, origin).as_column() == Some(column))?, side).as_column()
}

impl Execution {
    pub fn estimate(&self, node: &PhysicalNode, filters: &[ColumnFilter]) -> Estimate {
        let input = |index: usize| self.estimate(&node.inputs[index], &filters_for_input(node, index, filters));
        match &node.kind {
            NodeKind::Scan(scan) => estimate_scan(self.table(scan), scan, filters),
            NodeKind::Values(batch) => Estimate::all(batch.num_rows() as f64),
            NodeKind::Filter(predicate) => input(0).filtered(selectivity(predicate, &|_| None)),
            NodeKind::Aggregate(aggregation, _) if aggregation.keys.is_empty() => Estimate::all(1.0),
            NodeKind::Aggregate(_, Scope::Partial | Scope::Whole) => {
                let input = input(0);
                Estimate { unfiltered: input.unfiltered / ROWS_PER_GROUP, ..input }
            }
            NodeKind::Join(join) => {
                let (left, right) = (input(0), input(1));
                match (join.emit(0), join.emit(1)) {
                    _ if join.keys.is_empty() && join.yields_pairs() => Estimate {
                        unfiltered: left.unfiltered * right.unfiltered,
                        selectivity: left.selectivity * right.selectivity,
                    },
                    // The smaller table is taken to have the key, and the larger to refer to it.
                    (Emit::Nothing, Emit::Nothing) => Estimate {
                        unfiltered: left.unfiltered.max(right.unfiltered),
                        selectivity: left.selectivity * right.selectivity,
                    },
                    _ if join.yields_pairs() => {
                        if left.rows() > right.rows() {
                            left
                        } else {
                            right
                        }
                    }
                    (Emit::Matched, _) => left.filtered(right.selectivity),
                    (_, Emit::Matched) => right.filtered(left.selectivity),
                    (Emit::Nothing, _) => right,
                    _ => left,
                }
            }
            NodeKind::Fetch { limit: Some(limit), .. } => {
                let input = input(0);
                input.filtered((*limit as f64 / input.rows().max(1.0)).min(1.0))
            }
            NodeKind::Union => Estimate::all((0..node.inputs.len()).map(|index| input(index).rows()).sum()),
            NodeKind::Expand { projections: copies, .. } => Estimate::all(input(0).rows() * copies.len() as f64),
            _ => input(0),
        }
    }
}

fn estimate_scan(table: &Table, scan: &Scan, filters: &[ColumnFilter]) -> Estimate {
    let (rows, bounds) = (table.rows() as f64, |column: usize| table.bounds(scan.base.field(column)));
    let by_keys = filters.iter().map(|(column, filter)| {
        let distinct =
            bounds(scan.projection[*column]).map_or(rows, |(least, greatest)| rows.min(greatest - least + 1.0));
        (filter.keys() as f64 / distinct.max(1.0)).min(1.0)
    });
    let by_filter = scan.filter.iter().map(|filter| selectivity(filter, &bounds));
    Estimate::all(rows).filtered(by_keys.chain(by_filter).product())
}

/// The fraction of rows that pass, if each column's values are spread evenly within its bounds.
fn selectivity(predicate: &Expr, bounds: &dyn Fn(usize) -> Option<(f64, f64)>) -> f64 {
    // For each column, the fractions that are below its lower limit and below its upper one.
    let mut ranges = BTreeMap::new();
    let mut kept = 1.0;
    for term in predicate.conjuncts() {
        let test = term.as_column_test();
        let below = |column: usize, value| {
            let (least, greatest) = bounds(column)?;
            let fraction = (as_floats(value)?.first()? - least) / (greatest - least);
            fraction.is_finite().then(|| fraction.clamp(0.0, 1.0))
        };
        kept *= match (term.op(), test.as_ref().map(|test| (test.column, &test.test))) {
            (_, Some((_, Test::IsNotNull))) => 1.0,
            (Op::Or, _) => term.args().iter().map(|term| selectivity(term, bounds)).sum::<f64>().min(1.0),
            (Op::Not, _) => 1.0 - selectivity(&term.args()[0], bounds),
            (Op::Compare(Comparison::Eq), _) => EQUAL_SELECTIVITY,
            (Op::Compare(Comparison::NotEq), _) => 1.0 - EQUAL_SELECTIVITY,
            (_, Some((_, Test::In(values)))) => (EQUAL_SELECTIVITY * values.len() as f64).min(0.5),
            (_, Some((column, Test::Compare(comparison, value)))) => {
                below(column, value).map_or(RANGE_SELECTIVITY, |below| {
                    let (lower, upper) = ranges.entry(column).or_insert((0.0f64, 1.0f64));
                    if matches!(comparison, Comparison::Gt | Comparison::GtEq) {
                        *lower = lower.max(below)
                    } else {
                        *upper = upper.min(below)
                    }
                    1.0
                })
            }
            (Op::Compare(_), _) => RANGE_SELECTIVITY,
            _ => OTHER_SELECTIVITY,
        };
    }
    ranges.values().fold(kept, |kept, (lower, upper)| kept * (upper - lower).max(0.001))
}
