//! Joins one batch with a table, in the order of the batch's rows.

use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::compat::take::take;

use super::index::Cursor;
use super::table::{History, MATCHED, Pass, Table, UNKNOWN, rows_in_doubt};
use super::{Condition, Keep, Side, Test};
use crate::batch::RowSizes;
use crate::exec::{Operator, lock};
use crate::operator::key::ABSENT;
use crate::rel::JoinKind;
use crate::{Error, Result, batch};

/// The output for one probe batch. An error comes after the output of all the rows before the one that raises it.
pub(super) struct BatchProbe {
    table: Arc<Table>,
    /// The rows, followed by their keys.
    batch: RecordBatch,
    sizes: RowSizes,
    ids: Vec<u32>,
    cursor: Cursor,
    /// Pairs that are listed and not yet judged, with the next ones last.
    pending: Vec<Pairs>,
    /// Each row's verdict, if the join needs them.
    verdicts: Vec<u8>,
    /// With where this batch starts in it.
    history: Option<(History, usize)>,
    /// The rows before this one have come out, if they are kept by themselves.
    yielded: usize,
    /// Output that the last batch had no room for.
    surplus: Option<RecordBatch>,
    /// The first row that raises an error.
    failure: Option<(usize, Error)>,
    ended: bool,
}

/// Rows of the probe batch, and the build rows that go with them.
type Pairs = [UInt32Array; 2];

impl BatchProbe {
    pub fn new(table: Arc<Table>, batch: RecordBatch, history: Option<(History, usize)>) -> Result<Self> {
        let (joiner, rows) = (&table.joiner, batch.num_rows());
        let (columns, keys) = batch.columns().split_at(joiner.spec.inputs[joiner.probe()].fields().len());
        let mut verdicts = vec![0; if joiner.spec.keep(joiner.probe()) == Keep::Nothing { 0 } else { rows }];
        if let Some((history, start)) = &history {
            verdicts.iter_mut().zip(lock(&history.verdicts).iter().skip(*start)).for_each(|(ours, old)| *ours = *old);
        }
        Ok(Self {
            ids: table.side.equal.index.find(keys, rows, None)?,
            sizes: RowSizes::new(columns),
            table,
            batch,
            cursor: Cursor::default(),
            pending: Vec::new(),
            verdicts,
            history,
            yielded: 0,
            surplus: None,
            failure: None,
            ended: false,
        })
    }

    fn columns(&self, columns: impl Iterator<Item = (Side, usize)>, [probe, build]: &Pairs) -> Result<RecordBatch> {
        let each_row_once = probe.len() == self.batch.num_rows()
            && (0..).zip(probe.values()).fold(true, |all, (at, &row)| all & (at == row));
        let columns = columns.map(|(side, column)| match side == self.table.joiner.build {
            true => batch::gather(self.table.side.batch.column(column), build),
            false if each_row_once => Ok(self.batch.column(column).clone()),
            false => Ok(take(self.batch.column(column), probe, None)?),
        });
        Ok(batch::new(columns.collect::<Result<_>>()?, probe.len()))
    }

    /// Judges the next of the pairs that `ids` stand for, and returns those that passed. It ends at a pair that fails.
    fn judge_next(
        &mut self,
        pass: &Pass,
        ids: &[u32],
        condition: Option<&Condition>,
        on_true: u8,
    ) -> Result<Option<Pairs>> {
        // Where only a row's verdict is wanted, its pairs after the deciding one do not count.
        let deciding = if self.table.joiner.spec.yields_pairs() { 0 } else { MATCHED | on_true };
        while self.failure.is_none() {
            self.table.context.check_cancelled()?;
            let settled = |row: usize| self.verdicts.get(row).is_some_and(|verdict| verdict & deciding != 0);
            let Some(pairs) = self.pending.pop() else {
                let Some(pairs) = pass.index.pairs(ids, &mut self.cursor, batch::MAX_ROWS, settled)? else { break };
                self.pending = self.cut(pairs.map(UInt32Array::from));
                continue;
            };
            let rows = pairs[0].values();
            if let (Some(&first), Some(&last)) = (rows.first(), rows.last())
                && first == last
                && settled(first as usize)
            {
                continue;
            }
            match (self.judge(pairs.clone(), condition, on_true), rows.len()) {
                (Err(error @ Error::Evaluation { .. }), 1) => self.failure = Some((rows[0] as usize, error)),
                (Err(Error::Evaluation { .. }), count) => {
                    self.pending.extend([slice(&pairs, count / 2..count), slice(&pairs, 0..count / 2)]);
                }
                (passed, _) => return passed.map(Some),
            }
        }
        Ok(None)
    }

    /// The pairs in runs that each make a batch, with the first one last.
    fn cut(&self, pairs: Pairs) -> Vec<Pairs> {
        let sizes = [&self.sizes, &self.table.side.sizes];
        if sizes.iter().all(|sizes| sizes.is_narrow()) {
            return vec![pairs];
        }
        let size = |pair| (0..2).map(|side| sizes[side].of(pairs[side].value(pair) as usize)).sum();
        batch::cuts((0..pairs[0].len()).map(size)).into_iter().rev().map(|run| slice(&pairs, run)).collect()
    }

    /// Gives the verdict `on_true` to the rows of each pair that passes `condition`, and `UNKNOWN` to those of each for
    /// which it is null. Returns the pairs that passed.
    fn judge(&mut self, mut pairs: Pairs, condition: Option<&Condition>, on_true: u8) -> Result<Pairs> {
        if let Some(condition) = condition.filter(|_| !pairs[0].is_empty()) {
            let operands = self.columns(condition.columns.iter().copied(), &pairs)?;
            let passed = match &condition.test {
                Test::TwoValued(predicate) => predicate.evaluate(&operands)?,
                Test::ThreeValued(program) => {
                    let (values, nulls) = program.evaluate(&operands)?[0].as_boolean().clone().into_parts();
                    match nulls {
                        Some(nulls) => {
                            self.record(&select(&pairs, !nulls.inner())?, UNKNOWN)?;
                            &values & nulls.inner()
                        }
                        None => values,
                    }
                }
            };
            pairs = select(&pairs, passed)?;
        }
        self.record(&pairs, on_true)?;
        Ok(pairs)
    }

    fn record(&mut self, [probe, build]: &Pairs, verdict: u8) -> Result<()> {
        let is_single = matches!(self.table.joiner.spec.kind, JoinKind::LeftSingle | JoinKind::RightSingle);
        let several =
            || Error::evaluation("single join", "more than one row matches, or a scalar subquery has several");
        if !self.verdicts.is_empty() {
            let rows = probe.values();
            let is_matched = |&row: &u32| self.verdicts[row as usize] != 0;
            if is_single && (rows.iter().any(is_matched) || rows.windows(2).any(|rows| rows[0] == rows[1])) {
                return Err(several());
            }
            rows.iter().for_each(|&row| self.verdicts[row as usize] |= verdict);
        }
        let mut repeated = 0;
        if !self.table.verdicts.is_empty() {
            build.values().iter().for_each(|&row| repeated |= note(&self.table.verdicts[row as usize], verdict));
        }
        if is_single && repeated != 0 { Err(several()) } else { Ok(()) }
    }

    /// Gives verdicts for all the pairs that `ids` stand for, yielding none of them.
    fn judge_all(&mut self, pass: &Pass, ids: &[u32], condition: Option<&Condition>, on_true: u8) -> Result<()> {
        if condition.is_none() {
            self.verdicts.iter_mut().zip(ids).for_each(|(verdict, &id)| *verdict |= on_true * u8::from(id != ABSENT));
            for &id in ids.iter().filter(|_| !pass.marked.is_empty()) {
                if let Some(marked) = pass.marked.get(id as usize).filter(|marked| !marked.load(Relaxed)) {
                    marked.store(true, Relaxed);
                    pass.index
                        .partners(id)
                        .iter()
                        .for_each(|&row| _ = note(&self.table.verdicts[row as usize], on_true));
                }
            }
            return Ok(());
        }
        self.cursor = Cursor::default();
        while self.judge_next(pass, ids, condition, on_true)?.is_some() {}
        Ok(())
    }

    fn judge_rows(&mut self, table: &Table) -> Result<()> {
        let (joiner, rows) = (&table.joiner, self.batch.num_rows());
        let ids = std::mem::take(&mut self.ids);
        self.judge_all(&table.side.equal, &ids, joiner.residual.as_ref(), MATCHED)?;
        let Some(passes) = table.side.unknown.as_ref().filter(|_| table.side.batch.num_rows() > 0) else {
            return Ok(());
        };
        let keys = self.batch.columns()[joiner.spec.inputs[joiner.probe()].fields().len()..].to_vec();
        let in_doubt = rows_in_doubt(&keys, &joiner.certain_keys(), rows);
        for (pass, only) in passes.iter().zip([Some(&in_doubt), None]) {
            // The rows before one that has failed still need their verdicts.
            let earlier = self.failure.take();
            let mut ids = pass.index.find(&keys, rows, only)?;
            ids.truncate(earlier.as_ref().map_or(rows, |(row, _)| *row));
            self.pending.clear();
            self.judge_all(pass, &ids, joiner.possible.as_ref(), UNKNOWN)?;
            self.failure = self.failure.take().or(earlier);
        }
        Ok(())
    }

    fn next_pairs(&mut self, table: &Table) -> Result<Option<RecordBatch>> {
        let (joiner, spec) = (&table.joiner, &table.joiner.spec);
        let ids = std::mem::take(&mut self.ids);
        let passed = self.judge_next(&table.side.equal, &ids, joiner.residual.as_ref(), MATCHED);
        self.ids = ids;
        let Some(mut pairs) = passed? else { return Ok(None) };
        if !self.verdicts.is_empty() && self.is_last_part() {
            pairs = self.with_unmatched(pairs);
        }
        self.columns((0..spec.projection.len()).filter_map(|output| spec.origin(output)), &pairs).map(Some)
    }

    /// Puts the rows that have turned out to have no match in their places among the pairs, with null for a partner.
    fn with_unmatched(&mut self, pairs: Pairs) -> Pairs {
        let judged = self.pending.last().map_or(self.cursor.row(), |next| next[0].value(0) as usize);
        let rows = std::mem::replace(&mut self.yielded, judged)..judged;
        let unmatched = self.verdicts[rows.clone()].iter().filter(|&&verdict| verdict == 0).count();
        if unmatched == 0 {
            return pairs;
        }
        let (matched, partners) = (pairs[0].values(), pairs[1].values());
        let count = matched.len() + unmatched;
        let (mut probe, mut build, mut at) = (Vec::with_capacity(count), Vec::with_capacity(count), 0);
        // The last row may have some of its pairs here, and more to come.
        for row in rows.start as u32..=rows.end as u32 {
            while matched.get(at) == Some(&row) {
                probe.push(row);
                build.push(partners[at]);
                at += 1;
            }
            if row < rows.end as u32 && self.verdicts[row as usize] == 0 {
                probe.push(row);
                build.push(0);
            }
        }
        let has_partner = BooleanBuffer::collect_bool(count, |pair| self.verdicts[probe[pair] as usize] != 0);
        [probe.into(), UInt32Array::new(build.into(), Some(NullBuffer::new(has_partner)))]
    }

    fn is_last_part(&self) -> bool {
        self.history.as_ref().is_none_or(|(history, _)| history.is_last_part)
    }

    /// The remaining rows that are kept by themselves, once no more pairs are to be judged.
    fn last_rows(&mut self) -> Result<Option<RecordBatch>> {
        match &self.history {
            _ if self.verdicts.is_empty() => Ok(None),
            Some((history, start)) if !history.is_last_part => {
                let (mut all, end) = (lock(&history.verdicts), start + self.verdicts.len());
                let length = end.max(all.len());
                all.resize(length, 0);
                all[*start..end].copy_from_slice(&self.verdicts);
                Ok(None)
            }
            _ => {
                let rows = self.yielded..self.failure.as_ref().map_or(self.verdicts.len(), |(row, _)| *row);
                let batch = self.batch.slice(rows.start, rows.len());
                (!rows.is_empty())
                    .then(|| self.table.alone(self.table.joiner.probe(), &batch, &self.verdicts[rows]))
                    .transpose()
            }
        }
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if !self.ended {
            let table = self.table.clone();
            if !table.joiner.spec.yields_pairs() {
                self.judge_rows(&table)?;
            } else if let Some(pairs) = self.next_pairs(&table)? {
                return Ok(Some(pairs));
            }
            self.ended = true;
            if let Some(rows) = self.last_rows()? {
                return Ok(Some(rows));
            }
        }
        self.failure.take().map_or(Ok(None), |(_, error)| Err(error))
    }
}

impl Operator for BatchProbe {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        match self.surplus.take().map_or_else(|| self.next_batch(), |rows| Ok(Some(rows)))? {
            Some(batch) if batch.num_rows() > batch::MAX_ROWS => {
                self.surplus = Some(batch.slice(batch::MAX_ROWS, batch.num_rows() - batch::MAX_ROWS));
                Ok(Some(batch.slice(0, batch::MAX_ROWS)))
            }
            batch => Ok(batch),
        }
    }
}

fn slice(pairs: &Pairs, run: std::ops::Range<usize>) -> Pairs {
    [0, 1].map(|side| pairs[side].slice(run.start, run.len()))
}

/// Adds to a shared verdict, and returns what it was. It reads first, since writing takes the cache line from others.
#[inline]
fn note(shared: &AtomicU8, verdict: u8) -> u8 {
    let old = shared.load(Relaxed);
    if old & verdict != 0 { old } else { shared.fetch_or(verdict, Relaxed) }
}

fn select(pairs: &Pairs, mask: BooleanBuffer) -> Result<Pairs> {
    let both = batch::new(pairs.iter().map(|rows| Arc::new(rows.clone()) as ArrayRef).collect(), mask.len());
    let kept = batch::filter(&both, mask)?;
    Ok([0, 1].map(|side| kept.column(side).as_primitive().clone()))
}
