//! Follows the order of Spark's object hash aggregate, which shows in a list, in `first` and in a sketch.
//!
//! From the row after the one that makes a certain number of groups, Spark starts every group afresh, and merges the
//! buffers that it had into those at the end. Its groups then leave by their keys, and otherwise as they first came.

use std::mem::replace;

use farro_expr::Expr;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{FieldRef, SortOptions};
use farro_kernels::spark::group::GroupTable;

use super::Aggregation;
use crate::Result;
use crate::exec::{BoxOperator, Context};
use crate::operator::sort::{Sorter, merge};
use crate::rel::SortKey;

/// Finds the row at which Spark falls back.
pub(super) struct Threshold {
    /// A table of its own, since the aggregation's must not meet a later row.
    groups: GroupTable,
    keys: usize,
    limit: usize,
    ids: Vec<u32>,
    /// The aggregation's groups, in the order of their first rows.
    pub arrivals: Vec<u32>,
}

impl Threshold {
    pub fn new(keys: &[FieldRef], limit: u32) -> Result<Self> {
        let groups = GroupTable::new(keys.iter().map(|key| key.data_type().clone()), 1 << 16)?;
        Ok(Self { groups, keys: keys.len(), limit: limit.max(1) as usize, ids: Vec::new(), arrivals: Vec::new() })
    }

    pub fn bytes(&self) -> usize {
        self.groups.bytes() + size_of_val(&self.arrivals[..])
    }

    /// The position of the first row past the threshold, if this batch has it.
    pub fn rows_before(&mut self, batch: &RecordBatch) -> Result<Option<usize>> {
        let known = self.groups.len();
        self.ids.resize(batch.num_rows(), 0);
        self.groups.insert(&batch.columns()[..self.keys], &mut self.ids)?;
        let first_past = match self.limit - known {
            0 => Some(0),
            missing => first_rows(&self.ids, known, self.groups.len()).nth(missing - 1).map(|row| row + 1),
        };
        Ok(first_past.filter(|&row| row < batch.num_rows()))
    }

    /// Takes the ids that the aggregation gave to a batch, after which it has `groups`.
    pub fn note_arrivals(&mut self, ids: &[u32], groups: usize) {
        self.arrivals.extend(first_rows(ids, self.arrivals.len(), groups).map(|row| ids[row]));
    }
}

/// The first row of each of the groups from `known` up to `all`, which a table numbers in any order.
fn first_rows(ids: &[u32], known: usize, all: usize) -> impl Iterator<Item = usize> {
    let mut is_seen = vec![false; all - known];
    let is_first =
        move |&row: &usize| (ids[row] as usize).checked_sub(known).is_some_and(|new| !replace(&mut is_seen[new], true));
    (0..ids.len()).filter(is_first).take(all - known)
}

pub(super) fn sort_by_keys(context: &Context, groups: BoxOperator, aggregation: &Aggregation) -> Result<BoxOperator> {
    let (schema, options) = (aggregation.schema(), SortOptions { descending: false, nulls_first: true });
    let keys = Expr::all_columns(&schema).into_iter().take(aggregation.keys.len());
    let sorter = Sorter::new(&schema, &Vec::from_iter(keys.map(|expr| SortKey { expr, options })), None, None)?;
    let runs = sorter.runs(context, groups)?;
    merge(context, &sorter, runs)
}
