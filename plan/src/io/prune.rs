//! Decides from statistics which zones of a table, such as row groups or pages, cannot have a wanted row.

use farro_expr::{Comparison, Expr, FieldPath, Op, Test};
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, Scalar, UInt64Array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::compat::boolean::not;
use farro_kernels::spark::compare::{FloatOrder, compare, starts_with};
use farro_kernels::spark::join::RuntimeFilter;
use farro_kernels::spark::values::integers;

use super::fragment::ScanContext;
use crate::exec::TopBound;

/// An in-list longer than this is not worth comparing with every zone.
const MAX_LIST: usize = 256;

/// One column's statistics in each zone, in the declared type. A null is one that is not known.
pub(super) struct ZoneMap {
    pub mins: ArrayRef,
    pub maxes: ArrayRef,
    pub null_counts: UInt64Array,
    pub rows: Vec<u64>,
}

/// What a filter asks of one column or field.
pub(super) enum Condition<'a> {
    Test(Test<'a>),
    NotIn(&'a ArrayRef),
    /// Whether it starts with the one value is as the flag says.
    Prefix(&'a ArrayRef, bool),
}

impl<'a> Condition<'a> {
    fn of(predicate: &'a Expr) -> Option<(FieldPath, Self)> {
        if let Some((path, test)) = predicate.as_field_test() {
            return Some((path, Self::Test(test)));
        }
        let is_negated = *predicate.op() == Op::Not;
        let inner = if is_negated { &predicate.args()[0] } else { predicate };
        match inner.as_field_test() {
            Some((path, Test::In(values))) => Some((path, Self::NotIn(values))),
            Some((path, Test::Compare(Comparison::Eq, value))) => Some((path, Self::NotIn(value))),
            _ => inner.as_prefix_test().map(|(path, prefix)| (path, Self::Prefix(prefix, !is_negated))),
        }
    }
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
    let by_filter = by_filters(context, &|path, condition| lookup(path, &|zones| zones.may_meet(condition)));
    let each = by_keys.chain([by_filter, within_bound(context, lookup)]);
    each.flatten().fold(BooleanBuffer::new_set(count), |all, some| &all & &some)
}

/// Says which units may have a value that meets a condition, if it knows.
type Judge<'a> = &'a dyn Fn(&FieldPath, &Condition) -> Option<BooleanBuffer>;

/// Which units may have a row that passes the scan's own filters.
pub(super) fn by_filters(context: &ScanContext, judge: Judge) -> Option<BooleanBuffer> {
    let each = context.scan.filter.iter().chain(&context.scan.hint).filter_map(|filter| may_pass(filter, judge));
    each.reduce(|all, some| &all & &some)
}

/// Which units may have a row that a top-N can still use, if it has a bound by now.
pub(super) fn within_bound(context: &ScanContext, lookup: StatisticsLookup) -> Option<BooleanBuffer> {
    let (column, bound) = context.bound.as_ref()?;
    let value = bound.value()?;
    lookup(&FieldPath::of(*column), &|zones| zones.may_reach(bound, &value))
}

/// The columns and fields whose statistics [`candidates`] would lookup.
pub(super) fn tested_paths(context: &ScanContext) -> Vec<FieldPath> {
    let mut paths: Vec<_> = context.runtime_filters.iter().map(|(column, _)| FieldPath::of(*column)).collect();
    paths.extend(context.bound.iter().map(|(column, _)| FieldPath::of(*column)));
    for filter in context.scan.filter.iter().chain(&context.scan.hint) {
        filter.walk(&mut |expr| paths.extend(Condition::of(expr).map(|(path, _)| path)));
    }
    paths
}

fn may_pass(predicate: &Expr, judge: Judge) -> Option<BooleanBuffer> {
    let terms = predicate.args().iter().map(|term| may_pass(term, judge));
    match predicate.op() {
        Op::And => terms.flatten().reduce(|all, some| &all & &some),
        Op::Or => terms.reduce(|any, some| Some(&any? | &some?))?,
        _ => Condition::of(predicate).and_then(|(path, condition)| judge(&path, &condition)),
    }
}

/// Where a test of bounds holds, or is not known.
fn unless_false(outcome: BooleanArray) -> BooleanBuffer {
    let (holds, known) = outcome.into_parts();
    known.map_or_else(|| holds.clone(), |known| &holds | &!known.inner())
}

impl ZoneMap {
    fn each(&self, test: impl FnMut(usize) -> bool) -> BooleanBuffer {
        BooleanBuffer::collect_bool(self.rows.len(), test)
    }

    pub fn may_meet(&self, condition: &Condition) -> Option<BooleanBuffer> {
        let starts = |bounds: &ArrayRef, prefix: &ArrayRef| starts_with(bounds, &Scalar::new(prefix)).ok();
        let by_bounds = match *condition {
            Condition::Test(ref test) => return self.may_pass(test),
            Condition::NotIn(values) if values.len() > MAX_LIST => return None,
            Condition::NotIn(values) => (0..values.len())
                .filter_map(|value| self.may_compare(Comparison::NotEq, &values.slice(value, 1)))
                .reduce(|all, some| &all & &some)?,
            Condition::Prefix(prefix, true) => {
                let from_below =
                    &self.may_compare(Comparison::Lt, prefix)? | &unless_false(starts(&self.mins, prefix)?);
                &from_below & &self.may_compare(Comparison::GtEq, prefix)?
            }
            Condition::Prefix(prefix, false) => {
                let lacks = |bounds| Some(unless_false(not(&starts(bounds, prefix)?).ok()?));
                &lacks(&self.mins)? | &lacks(&self.maxes)?
            }
        };
        Some(&by_bounds & &self.may_pass(&Test::IsNotNull)?)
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
            compare(comparison, bounds, &Scalar::new(value), FloatOrder::Spark).ok().map(unless_false)
        };
        Some(match comparison {
            Comparison::Lt | Comparison::LtEq => possible(&self.mins, comparison)?,
            Comparison::Gt | Comparison::GtEq => possible(&self.maxes, comparison)?,
            Comparison::Eq => &possible(&self.mins, Comparison::LtEq)? & &possible(&self.maxes, Comparison::GtEq)?,
            Comparison::NotEq => &possible(&self.mins, comparison)? | &possible(&self.maxes, comparison)?,
        })
    }

    /// The zones that may have a value that does not come after `value`.
    fn may_reach(&self, bound: &TopBound, value: &ArrayRef) -> Option<BooleanBuffer> {
        let comparison = if bound.options.descending { Comparison::GtEq } else { Comparison::LtEq };
        let by_value = || self.may_pass(&Test::Compare(comparison, value));
        match (value.logical_null_count() > 0, bound.options.nulls_first) {
            (true, true) => self.may_pass(&Test::IsNull),
            (true, false) => None,
            (false, true) => Some(&by_value()? | &self.may_pass(&Test::IsNull)?),
            (false, false) => by_value(),
        }
    }

    fn may_hold(&self, keys: &RuntimeFilter) -> Option<BooleanBuffer> {
        let Some((mins, maxes)) = integers(&self.mins).zip(integers(&self.maxes)) else {
            return Some(self.each(|_| keys.keys() > 0));
        };
        let known = |zone| self.mins.is_valid(zone) && self.maxes.is_valid(zone);
        Some(self.each(|zone| !known(zone) || keys.overlaps(mins[zone], maxes[zone])))
    }
}
