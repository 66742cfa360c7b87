//! Reads one morsel, filtering as it goes.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use farro_expr::{Expr, Predicate};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder};
use farro_kernels::compat::boolean::is_null;
use farro_kernels::compat::filter::FilterBuilder;
use farro_kernels::compat::take::take;
use farro_kernels::compat::zip::zip;
use farro_kernels::spark::join::RuntimeFilter;

use super::fragment::{MorselReader, ScanContext, Selection, select, table_error};
use super::mapping::{ColumnMapping, ColumnSource, Inherited};
use crate::exec::{Operator, TopBound};
use crate::{Result, batch};

/// A runtime filter is given up once it has seen this many rows and dropped less than this share of them.
const TRIAL_ROWS: u64 = 1 << 15;
const USEFUL_SHARE: f64 = 0.1;

/// Rows that fail a test are carried on to the next while they are at most one in this many. To drop them would cost a
/// copy of each column, and the next column could not be decoded in whole runs.
const CARRIED_ONE_IN: usize = 8;

/// One step of a scan's filtering, and how it has done so far.
pub(super) struct Conjunct {
    /// Declared columns.
    columns: Vec<usize>,
    test: Test,
    /// Whether it must wait for all the others, since it can raise an error on a row that they would drop.
    last: bool,
    seen: AtomicU64,
    dropped: AtomicU64,
    nanos: AtomicU64,
}

enum Test {
    Predicate(Box<Predicate>),
    Runtime(Arc<RuntimeFilter>),
    Bound(Arc<TopBound>),
}

/// The scan's conjuncts, grouped by the columns that they read, its runtime filters, and a top-N's bound.
pub(super) fn conjuncts(context: &ScanContext) -> Arc<[Conjunct]> {
    let terms = context.scan.filter.as_ref().map_or(&[][..], Expr::conjuncts);
    let (fallible, safe): (Vec<_>, Vec<_>) = terms.iter().cloned().partition(Expr::can_fail);
    let mut groups: Vec<Vec<Expr>> = Vec::new();
    for term in safe {
        match groups.iter_mut().find(|group| group[0].columns() == term.columns()) {
            Some(group) => group.push(term),
            None => groups.push(vec![term]),
        }
    }
    let conjunct =
        |columns, test, last| Conjunct { columns, test, last, seen: 0.into(), dropped: 0.into(), nanos: 0.into() };
    let predicates = groups.into_iter().chain([fallible]).filter_map(Expr::and).map(|expr| {
        let columns: Vec<_> = expr.columns().into_iter().collect();
        let predicate = Predicate::new(&expr.remap(|column| columns.partition_point(|&other| other < column)));
        conjunct(columns, Test::Predicate(Box::new(predicate)), expr.can_fail())
    });
    let keys = context
        .runtime_filters
        .iter()
        .map(|(column, keys)| conjunct(vec![*column], Test::Runtime(keys.clone()), false));
    let bound = context.bound.iter().map(|(column, bound)| conjunct(vec![*column], Test::Bound(bound.clone()), false));
    predicates.chain(keys).chain(bound).collect()
}

/// Whether no row can pass, given the columns that have one value throughout.
pub(super) fn rules_out(conjuncts: &[Conjunct], mapping: &ColumnMapping) -> Result<bool> {
    let constant = |&column: &usize| match &mapping.sources[column] {
        Some(ColumnSource::Constant(value)) if mapping.inherited(column).is_none() => Some(value.clone()),
        _ => None,
    };
    for conjunct in conjuncts.iter().filter(|conjunct| !conjunct.last) {
        if let Some(columns) = conjunct.columns.iter().map(constant).collect()
            && !conjunct.evaluate(columns, 1)?.value(0)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Conjunct {
    fn evaluate(&self, columns: Vec<ArrayRef>, rows: usize) -> Result<BooleanBuffer> {
        match &self.test {
            // A function may copy a value for each row that shares it.
            Test::Predicate(predicate) => {
                let mut mask = BooleanBufferBuilder::new(0);
                for slice in batch::slices(batch::new(columns, rows)) {
                    let passed = predicate.evaluate(&slice)?;
                    if passed.len() == rows {
                        return Ok(passed);
                    }
                    mask.append_buffer(&passed);
                }
                Ok(mask.finish())
            }
            Test::Runtime(keys) => Ok(keys.test(&columns[0])?),
            Test::Bound(bound) => bound.test(&columns[0]),
        }
    }

    /// The time that it has taken for each row that it dropped. The lowest goes first, and so does an untried one.
    fn cost(&self) -> u64 {
        if self.last {
            u64::MAX
        } else {
            self.nanos.load(Relaxed).saturating_mul(256) / (self.dropped.load(Relaxed) + 1)
        }
    }

    fn is_ineffective(&self) -> bool {
        let seen = self.seen.load(Relaxed);
        matches!(self.test, Test::Runtime(_))
            && seen >= TRIAL_ROWS
            && (self.dropped.load(Relaxed) as f64) < seen as f64 * USEFUL_SHARE
    }
}

pub(super) struct ScanOperator {
    context: Arc<ScanContext>,
    conjuncts: Arc<[Conjunct]>,
    mapping: Arc<ColumnMapping>,
    morsel: Box<dyn MorselReader>,
    /// The positions of the rows in hand.
    range: Range<u64>,
    /// Those that are still in, or `None` for all of them.
    rows: Option<Selection>,
    /// Those rows' values, for the declared columns read so far.
    columns: Vec<Option<ArrayRef>>,
    /// What is left to yield of the range. A file's sizes do not show how often its rows repeat a long value.
    slices: Box<dyn Iterator<Item = RecordBatch> + Send>,
}

impl ScanOperator {
    pub fn new(
        context: Arc<ScanContext>,
        conjuncts: Arc<[Conjunct]>,
        mapping: Arc<ColumnMapping>,
        morsel: Box<dyn MorselReader>,
    ) -> Self {
        let columns = vec![None; mapping.declared.len()];
        Self {
            context,
            conjuncts,
            mapping,
            morsel,
            range: 0..0,
            rows: None,
            columns,
            slices: Box::new(std::iter::empty()),
        }
    }

    fn read(&mut self, columns: &[usize], count: usize) -> Result<Vec<ArrayRef>> {
        let read = |&column: &usize| {
            if let Some(values) = &self.columns[column] {
                return Ok(values.clone());
            }
            let values = match &self.mapping.sources[column] {
                Some(ColumnSource::Constant(value)) => take(value, &UInt32Array::from(vec![0; count]), None)?,
                Some(ColumnSource::RowPosition) => self.conform(column, &self.positions(0)?)?,
                _ => {
                    let stored = self.morsel.column(column, self.rows.as_ref())?;
                    self.conform(column, &stored)?
                }
            };
            let values = match self.mapping.inherited(column).filter(|_| values.null_count() > 0) {
                Some(Inherited { first, counts: true }) => zip(&is_null(&values)?, &self.positions(first)?, &values)?,
                Some(Inherited { first, .. }) => zip(&is_null(&values)?, &Int64Array::new_scalar(first), &values)?,
                None => values,
            };
            Ok(self.columns[column].insert(values).clone())
        };
        columns.iter().map(read).collect()
    }

    /// The positions of the rows that are still in, if the file's first row has `first`.
    fn positions(&self, first: i64) -> Result<ArrayRef> {
        let positions = Int64Array::from_iter_values(self.range.clone().map(|row| first.wrapping_add(row as i64)));
        select(&(Arc::new(positions) as ArrayRef), self.rows.as_ref())
    }

    fn conform(&self, column: usize, stored: &ArrayRef) -> Result<ArrayRef> {
        let values = self.mapping.conform(column, stored);
        values.map_err(|reason| table_error(&self.context.table, self.mapping.fragment.path(), reason))
    }

    /// Keeps the rows that `mask` sets, of the columns that are needed later or in the output.
    fn narrow(&mut self, mask: BooleanBuffer, is_needed: impl Fn(usize) -> bool) -> Result<()> {
        let filter = FilterBuilder::new(&BooleanArray::new(mask.clone(), None)).optimize().build();
        for (index, column) in self.columns.iter_mut().enumerate() {
            let Some(values) = column.take() else { continue };
            if self.context.scan.projection.contains(&index) || is_needed(index) {
                *column = Some(filter.filter(&values)?);
            }
        }
        self.rows = Some(match &self.rows {
            Some(earlier) => Selection { rows: filter.filter(&earlier.rows)?.as_primitive().clone(), mask: None },
            None => Selection { rows: batch::positions(&mask)?.into(), mask: Some(mask) },
        });
        Ok(())
    }

    /// Keeps the rows that `remaining` sets, and counts them.
    fn delete(&mut self, remaining: BooleanBuffer) -> Result<usize> {
        let (count, before) = (remaining.count_set_bits(), remaining.len());
        self.context.query.metrics.count("rows deleted", before - count);
        if 0 < count && count < before {
            self.narrow(remaining, |_| true)?;
        }
        Ok(count)
    }

    /// Applies the deletes and the conjuncts to a range of `count` rows, and returns how many are left.
    fn filter(&mut self, mut count: usize) -> Result<usize> {
        // These go first, so that a deleted row raises no error.
        let mapping = self.mapping.clone();
        if let Some(mask) = mapping.fragment.overlay().and_then(|overlay| overlay.deleted.remaining(&self.range)) {
            count = self.delete(mask)?;
        }
        for (keys, columns) in &mapping.deleted_keys {
            if count > 0 {
                let mask = keys.remaining(&self.read(columns, count)?, count)?;
                count = self.delete(mask)?;
            }
        }
        if count == 0 {
            return Ok(0);
        }
        let conjuncts = self.conjuncts.clone();
        let mut order: Vec<_> = conjuncts.iter().filter(|conjunct| !conjunct.is_ineffective()).collect();
        order.sort_by_cached_key(|conjunct| conjunct.cost());
        let (mut held, mut passed) = (count, None::<BooleanBuffer>);
        for (done, conjunct) in order.iter().enumerate() {
            let start = Instant::now();
            let mask = conjunct.evaluate(self.read(&conjunct.columns, held)?, held)?;
            let mask = passed.take().map_or_else(|| mask.clone(), |passed| &passed & &mask);
            let dropped = count - mask.count_set_bits();
            conjunct.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            conjunct.seen.fetch_add(count as u64, Relaxed);
            conjunct.dropped.fetch_add(dropped as u64, Relaxed);
            match conjunct.test {
                Test::Predicate(_) => {}
                Test::Runtime(_) => self.context.query.metrics.count("rows dropped by join keys", dropped),
                Test::Bound(_) => self.context.query.metrics.count("rows dropped by top-N", dropped),
            }
            count -= dropped;
            if count == 0 {
                break;
            } else if order.get(done + 1).is_some_and(|next| !next.last) && (held - count) * CARRIED_ONE_IN <= held {
                passed = Some(mask);
            } else if count < held {
                self.narrow(mask, |column| order[done + 1..].iter().any(|next| next.columns.contains(&column)))?;
                held = count;
            }
        }
        Ok(count)
    }
}

impl Operator for ScanOperator {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(slice) = self.slices.next() {
            return Ok(Some(slice));
        }
        let context = self.context.clone();
        loop {
            context.read_ahead.advance();
            let Some(range) = self.morsel.advance()? else { return Ok(None) };
            let count = (range.end - range.start) as usize;
            context.query.check_cancelled()?;
            context.add_progress(count);
            (self.range, self.rows) = (range, None);
            self.columns.fill(None);
            let count = self.filter(count)?;
            if count > 0 {
                let columns = self.read(&context.scan.projection, count)?;
                self.columns.fill(None);
                self.slices = Box::new(batch::slices(batch::new(columns, count)));
                return Ok(self.slices.next());
            }
        }
    }
}
