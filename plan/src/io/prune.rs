//! Decides from statistics which zones of a table, such as row groups or pages, cannot have a wanted row.

use farro_expr::{Comparison, Expr, FieldPath, Op, Test};
use farro_kernels::arrow::array::{Array, ArrayRef, Scalar, UInt64Array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::spark::compare::{FloatOrder, compare};
use farro_kernels::spark::join::RuntimeFilter;
use farro_kernels::spark::values::integers;

use super::fragment::ScanContext;

/// An in-list longer than this is not worth comparing with every zone.
const MAX_LIST: usize = 256;

/// One column's statistics in each zone, in the declared type. A null is one that is not known.
pub(super) struct ZoneMap {
    pub mins: ArrayRef,
    pub maxes: ArrayRef,
    pub null_counts: UInt64Array,
    pub rows: Vec<u64>,
}

/// Finds a column's or a field's zones, asks which may have wanted rows, and maps the answer to the caller's own units.
/// `None` if there are no statistics.
pub(super) type StatisticsLookup<'a> =
    &'a dyn Fn(&FieldPath, &dyn Fn(&ZoneMap) -> Option<BooleanBuffer>) -> Option<BooleanBuffer>;

/// Which of `count` units may have a row that the scan wants.
pub(super) fn candidates(context: &ScanContext, count: usize, lookup: StatisticsLookup) -> BooleanBuffer {
    let by_keys = context
        .runtime_filters
        .iter()
        .map(|(column, keys)| lookup(&FieldPath::of(*column), &|zones| zones.may_hold(keys)));
    let by_filter = context.scan.filter.iter().chain(&context.scan.hint).map(|filter| may_pass(filter, lookup));
    by_filter.chain(by_keys).flatten().fold(BooleanBuffer::new_set(count), |all, some| &all & &some)
}

/// The columns and fields whose statistics [`candidates`] would lookup.
pub(super) fn tested_paths(context: &ScanContext) -> Vec<FieldPath> {
    let mut paths: Vec<_> = context.runtime_filters.iter().map(|(column, _)| FieldPath::of(*column)).collect();
    for filter in context.scan.filter.iter().chain(&context.scan.hint) {
        filter.walk(&mut |expr| paths.extend(expr.as_field_test().map(|(path, _)| path)));
    }
    paths
}

fn may_pass(predicate: &Expr, lookup: StatisticsLookup) -> Option<BooleanBuffer> {
    let terms = predicate.args().iter().map(|term| may_pass(term, lookup));
    match (predicate.op(), predicate.as_field_test()) {
        (Op::And, _) => terms.flatten().reduce(|all, some| &all & &some),
        (Op::Or, _) => terms.reduce(|any, some| Some(&any? | &some?))?,
        (_, Some((path, test))) => lookup(&path, &|zones| zones.may_pass(&test)),
        _ => None,
    }
}

impl ZoneMap {
    fn each(&self, test: impl FnMut(usize) -> bool) -> BooleanBuffer {
        BooleanBuffer::collect_bool(self.rows.len(), test)
    }

    fn may_pass(&self, test: &Test) -> Option<BooleanBuffer> {
        let nulls_are =
            |zone: usize, count: u64| self.null_counts.is_valid(zone) && self.null_counts.value(zone) == count;
        let has_values = self.each(|zone| !nulls_are(zone, self.rows[zone]));
        let by_bounds = match test {
            Test::IsNull => return Some(self.each(|zone| !nulls_are(zone, 0))),
            Test::IsNotNull => None,
            Test::Compare(comparison, value) => self.may_compare(*comparison, value),
            Test::In(values) if values.len() > MAX_LIST => None,
            Test::In(values) => {
                let each = (0..values.len()).map(|value| self.may_compare(Comparison::Eq, &values.slice(value, 1)));
                each.reduce(|any, some| Some(&any? | &some?)).flatten()
            }
        };
        Some(by_bounds.map_or_else(|| has_values.clone(), |possible| &possible & &has_values))
    }

    fn may_compare(&self, comparison: Comparison, value: &ArrayRef) -> Option<BooleanBuffer> {
        let possible = |bounds: &ArrayRef, comparison| {
            let (holds, known) = compare(comparison, bounds, &Scalar::new(value), FloatOrder::Spark).ok()?.into_parts();
            Some(known.map_or_else(|| holds.clone(), |known| &holds | &!known.inner()))
        };
        Some(match comparison {
            Comparison::Lt | Comparison::LtEq => possible(&self.mins, comparison)?,
            Comparison::Gt | Comparison::GtEq => possible(&self.maxes, comparison)?,
            Comparison::Eq => &possible(&self.mins, Comparison::LtEq)? & &possible(&self.maxes, Comparison::GtEq)?,
            Comparison::NotEq => &possible(&self.mins, comparison)? | &possible(&self.maxes, comparison)?,
        })
    }

    fn may_hold(&self, keys: &RuntimeFilter) -> Option<BooleanBuffer> {
        let Some((mins, maxes)) = integers(&self.mins).zip(integers(&self.maxes)) else {
            return Some(self.each(|_| keys.keys() > 0));
        };
        let known = |zone| self.mins.is_valid(zone) && self.maxes.is_valid(zone);
        Some(self.each(|zone| !known(zone) || keys.overlaps(mins[zone], maxes[zone])))
    }
}
