//! Reads one morsel, filtering as it goes.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use farro_expr::{Expr, Predicate};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder};
use farro_kernels::compat::filter::FilterBuilder;
use farro_kernels::compat::take::take;
use farro_kernels::spark::join::RuntimeFilter;

use super::conform;
use super::scan::{Bound, Request, Selection, Windows, fault};
use crate::exec::Operator;
use crate::{Result, batch};

/// A join's filter is given up once it has seen this many rows and dropped less than this share of them.
const TRIAL_ROWS: u64 = 1 << 15;
const USEFUL_SHARE: f64 = 0.1;

/// One step of a scan's filtering, and how it has done so far.
pub(super) struct Condition {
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
    Keys(Arc<RuntimeFilter>),
}

/// The scan's conjuncts, grouped by the columns that they read, and its key filters.
pub(super) fn conditions(request: &Request) -> Arc<[Condition]> {
    let conjuncts = request.scan.filter.as_ref().map_or(&[][..], Expr::conjuncts);
    let (fallible, safe): (Vec<_>, Vec<_>) = conjuncts.iter().cloned().partition(Expr::can_fail);
    let mut groups: Vec<Vec<Expr>> = Vec::new();
    for conjunct in safe {
        match groups.iter_mut().find(|group| group[0].columns() == conjunct.columns()) {
            Some(group) => group.push(conjunct),
            None => groups.push(vec![conjunct]),
        }
    }
    let condition =
        |columns, test, last| Condition { columns, test, last, seen: 0.into(), dropped: 0.into(), nanos: 0.into() };
    let predicates = groups.into_iter().chain([fallible]).filter_map(Expr::and).map(|expr| {
        let columns: Vec<_> = expr.columns().into_iter().collect();
        let predicate = Predicate::new(&expr.remap(|column| columns.partition_point(|&other| other < column)));
        condition(columns, Test::Predicate(Box::new(predicate)), expr.can_fail())
    });
    let keys =
        request.key_filters.iter().map(|(column, keys)| condition(vec![*column], Test::Keys(keys.clone()), false));
    predicates.chain(keys).collect()
}

/// Whether no row can pass, given the columns that have one value throughout.
pub(super) fn rules_out(conditions: &[Condition], constants: &[Option<ArrayRef>]) -> Result<bool> {
    for condition in conditions.iter().filter(|condition| !condition.last) {
        if let Some(columns) = condition.columns.iter().map(|&column| constants[column].clone()).collect()
            && !condition.evaluate(columns, 1)?.value(0)
        {
            return Ok(true);
        }
    }
    Ok(false)
}

impl Condition {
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
            Test::Keys(keys) => Ok(keys.test(&columns[0])?),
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

    fn is_useless(&self) -> bool {
        let seen = self.seen.load(Relaxed);
        matches!(self.test, Test::Keys(_))
            && seen >= TRIAL_ROWS
            && (self.dropped.load(Relaxed) as f64) < seen as f64 * USEFUL_SHARE
    }
}

pub(super) struct Reader {
    request: Arc<Request>,
    conditions: Arc<[Condition]>,
    bound: Arc<Bound>,
    windows: Box<dyn Windows>,
    /// The window's rows that are still in, or `None` for all of them.
    rows: Option<Selection>,
    /// Those rows' values, for the declared columns read so far.
    columns: Vec<Option<ArrayRef>>,
    /// What is left to yield of the window. A file's sizes do not show how often its rows repeat a long value.
    slices: Box<dyn Iterator<Item = RecordBatch> + Send>,
}

impl Reader {
    pub fn new(
        request: Arc<Request>,
        conditions: Arc<[Condition]>,
        bound: Arc<Bound>,
        windows: Box<dyn Windows>,
    ) -> Self {
        let columns = vec![None; request.scan.base.fields().len()];
        Self { request, conditions, bound, windows, rows: None, columns, slices: Box::new(std::iter::empty()) }
    }

    fn read(&mut self, columns: &[usize], count: usize) -> Result<Vec<ArrayRef>> {
        let read = |&column: &usize| {
            if let Some(values) = &self.columns[column] {
                return Ok(values.clone());
            }
            let values = match &self.bound.constants[column] {
                Some(value) => take(value, &UInt32Array::from(vec![0; count]), None)?,
                None => {
                    let stored = self.windows.column(column, self.rows.as_ref())?;
                    conform::column(&stored, self.request.scan.base.field(column))
                        .map_err(|reason| fault(&self.request.table, self.bound.part.as_ref(), reason))?
                }
            };
            Ok(self.columns[column].insert(values).clone())
        };
        columns.iter().map(read).collect()
    }

    /// Keeps the rows that `mask` sets, of the columns that `later` conditions or the output need.
    fn narrow(&mut self, mask: BooleanBuffer, later: &[&Condition]) -> Result<()> {
        let filter = FilterBuilder::new(&BooleanArray::new(mask.clone(), None)).optimize().build();
        for (index, column) in self.columns.iter_mut().enumerate() {
            let Some(values) = column.take() else { continue };
            if self.request.scan.projection.contains(&index) || later.iter().any(|next| next.columns.contains(&index)) {
                *column = Some(filter.filter(&values)?);
            }
        }
        self.rows = Some(match &self.rows {
            Some(earlier) => Selection { rows: filter.filter(&earlier.rows)?.as_primitive().clone(), mask: None },
            None => Selection { rows: batch::positions(&mask)?.into(), mask: Some(mask) },
        });
        Ok(())
    }

    /// Applies the conditions to a window of `count` rows, and returns how many are left.
    fn filter(&mut self, mut count: usize) -> Result<usize> {
        let conditions = self.conditions.clone();
        let mut order: Vec<_> = conditions.iter().filter(|condition| !condition.is_useless()).collect();
        order.sort_by_cached_key(|condition| condition.cost());
        for (done, condition) in order.iter().enumerate() {
            let start = Instant::now();
            let mask = condition.evaluate(self.read(&condition.columns, count)?, count)?;
            let dropped = count - mask.count_set_bits();
            condition.nanos.fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
            condition.seen.fetch_add(count as u64, Relaxed);
            condition.dropped.fetch_add(dropped as u64, Relaxed);
            if let Test::Keys(_) = condition.test {
                self.request.context.meter.count("rows dropped by join keys", dropped);
            }
            count -= dropped;
            if count == 0 {
                break;
            } else if dropped > 0 {
                self.narrow(mask, &order[done + 1..])?;
            }
        }
        Ok(count)
    }
}

impl Operator for Reader {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        if let Some(slice) = self.slices.next() {
            return Ok(Some(slice));
        }
        let request = self.request.clone();
        while let Some(count) = self.windows.advance()? {
            request.context.check_cancelled()?;
            request.passed(count);
            self.rows = None;
            self.columns.fill(None);
            let count = self.filter(count)?;
            if count > 0 {
                let columns = self.read(&request.scan.projection, count)?;
                self.columns.fill(None);
                self.slices = Box::new(batch::slices(batch::new(columns, count)));
                return Ok(self.slices.next());
            }
        }
        Ok(None)
    }
}
