//! Joins one batch with a table, in the order of the batch's rows.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::compat::take::take;
use farro_kernels::slice::join::{Cursor, flag_found, flag_rows, flag_shared_rows, has_repeats, with_unmatched};
use farro_kernels::slice::take::is_identity;

use super::table::{EarlierChunks, Index, MATCHED, Table, UNKNOWN, null_in_keys};
use super::{Condition, Emit, Side, Test};
use crate::batch::RowSizes;
use crate::exec::{Operator, lock};
use crate::rel::JoinKind;
use crate::{Error, Result, SeveralMatches, batch};

/// The output for one probe batch. An error comes after the output of all the rows before the one that raises it.
pub(super) struct BatchProbe {
    table: Arc<Table>,
    /// The rows, followed by their keys.
    batch: RecordBatch,
    sizes: RowSizes,
    ids: Vec<u32>,
    cursor: Cursor,
    /// Pairs that are listed and not yet matched, with the next ones last.
    pending: Vec<Pairs>,
    /// Each row's match flags, if the join needs them.
    flags: Vec<u8>,
    /// With where this batch starts in it.
    chunks: Option<(EarlierChunks, usize)>,
    /// The rows before this one have come out, if they are emitted by themselves.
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
    pub fn new(table: Arc<Table>, batch: RecordBatch, chunks: Option<(EarlierChunks, usize)>) -> Result<Self> {
        let (join, rows) = (&table.join, batch.num_rows());
        let (columns, keys) = batch.columns().split_at(join.spec.inputs[join.probe()].fields().len());
        let mut flags = vec![0; if join.spec.emit(join.probe()) == Emit::Nothing { 0 } else { rows }];
        if let Some((chunks, start)) = &chunks {
            flags.iter_mut().zip(lock(&chunks.flags).iter().skip(*start)).for_each(|(ours, old)| *ours = *old);
        }
        Ok(Self {
            ids: table.side.equal.find(keys, rows, None)?,
            sizes: RowSizes::new(columns),
            table,
            batch,
            cursor: Cursor::default(),
            pending: Vec::new(),
            flags,
            chunks,
            yielded: 0,
            surplus: None,
            failure: None,
            ended: false,
        })
    }

    fn columns(&self, columns: impl Iterator<Item = (Side, usize)>, [probe, build]: &Pairs) -> Result<RecordBatch> {
        let each_row_once = probe.len() == self.batch.num_rows() && is_identity(probe.values());
        let columns = columns.map(|(side, column)| match side == self.table.join.build {
            true => self.table.columns[column].gather(&self.table.context, build),
            false if each_row_once => Ok(self.batch.column(column).clone()),
            false => Ok(take(self.batch.column(column), probe, None)?),
        });
        Ok(batch::new(columns.collect::<Result<_>>()?, probe.len()))
    }

    /// Matches the next of the pairs that `ids` stand for, and returns those that passed. It ends at a pair that fails.
    fn match_next(
        &mut self,
        index: &Index,
        ids: &[u32],
        condition: Option<&Condition>,
        on_true: u8,
    ) -> Result<Option<Pairs>> {
        // Where only a row's flags are wanted, its pairs after the deciding one do not count.
        let deciding = if self.table.join.spec.yields_pairs() { 0 } else { MATCHED | on_true };
        while self.failure.is_none() {
            self.table.context.check_cancelled()?;
            let is_decided = |row: usize| self.flags.get(row).is_some_and(|flags| flags & deciding != 0);
            let Some(pairs) = self.pending.pop() else {
                let Some(pairs) = index.table.chains().pairs(ids, &mut self.cursor, batch::MAX_ROWS, is_decided)?
                else {
                    break;
                };
                self.pending = self.cut(pairs.map(UInt32Array::from));
                continue;
            };
            let rows = pairs[0].values();
            if let (Some(&first), Some(&last)) = (rows.first(), rows.last())
                && first == last
                && is_decided(first as usize)
            {
                continue;
            }
            match (self.match_pairs(pairs.clone(), condition, on_true), rows.len()) {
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

    /// Gives the flag `on_true` to the rows of each pair that passes `condition`, and `UNKNOWN` to those of each for
    /// which it is null. Returns the pairs that passed.
    fn match_pairs(&mut self, mut pairs: Pairs, condition: Option<&Condition>, on_true: u8) -> Result<Pairs> {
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

    fn record(&mut self, [probe, build]: &Pairs, flag: u8) -> Result<()> {
        let is_single = matches!(self.table.join.spec.kind, JoinKind::LeftSingle | JoinKind::RightSingle);
        if !self.flags.is_empty() {
            if is_single && has_repeats(&self.flags, probe.values())? {
                return Err(SeveralMatches.into());
            }
            flag_rows(&mut self.flags, probe.values(), flag)?;
        }
        let shared = &self.table.flags;
        let repeats = !shared.is_empty() && flag_shared_rows(shared, build.values(), flag)? != 0;
        if is_single && repeats { Err(SeveralMatches.into()) } else { Ok(()) }
    }

    /// Flags the rows of all the pairs that `ids` stand for, yielding none of them.
    fn flag_all(&mut self, index: &Index, ids: &[u32], condition: Option<&Condition>, on_true: u8) -> Result<()> {
        if condition.is_none() {
            if !self.flags.is_empty() {
                flag_found(&mut self.flags[..ids.len()], ids, on_true)?;
            }
            if !self.table.flags.is_empty() {
                index.table.chains().flag(&self.table.flags, &index.key_flags, ids, on_true)?;
            }
            return Ok(());
        }
        self.cursor = Cursor::default();
        while self.match_next(index, ids, condition, on_true)?.is_some() {}
        Ok(())
    }

    fn match_rows(&mut self, table: &Table) -> Result<()> {
        let (join, rows) = (&table.join, self.batch.num_rows());
        let ids = std::mem::take(&mut self.ids);
        self.flag_all(&table.side.equal, &ids, join.residual.as_ref(), MATCHED)?;
        let Some(indexes) = table.side.unknown.as_ref().filter(|_| table.side.batch.num_rows() > 0) else {
            return Ok(());
        };
        let keys = self.batch.columns()[join.spec.inputs[join.probe()].fields().len()..].to_vec();
        let null_keys = null_in_keys(&keys, &join.equality_keys(), rows);
        for (index, only) in indexes.iter().zip([Some(&null_keys), None]) {
            // The rows before one that has failed still need their flags.
            let earlier = self.failure.take();
            let mut ids = index.find(&keys, rows, only)?;
            ids.truncate(earlier.as_ref().map_or(rows, |(row, _)| *row));
            self.pending.clear();
            self.flag_all(index, &ids, join.possible.as_ref(), UNKNOWN)?;
            self.failure = self.failure.take().or(earlier);
        }
        Ok(())
    }

    fn next_pairs(&mut self, table: &Table) -> Result<Option<RecordBatch>> {
        let (join, spec) = (&table.join, &table.join.spec);
        let ids = std::mem::take(&mut self.ids);
        let passed = self.match_next(&table.side.equal, &ids, join.residual.as_ref(), MATCHED);
        self.ids = ids;
        let Some(mut pairs) = passed? else { return Ok(None) };
        if !self.flags.is_empty() && self.is_last_chunk() {
            pairs = self.add_unmatched(pairs)?;
        }
        self.columns((0..spec.projection.len()).filter_map(|output| spec.origin(output)), &pairs).map(Some)
    }

    /// Puts the rows that have turned out to have no match in their places among the pairs, with a null build row.
    fn add_unmatched(&mut self, pairs: Pairs) -> Result<Pairs> {
        let end = self.pending.last().map_or(self.cursor.row(), |next| next[0].value(0) as usize);
        let rows = std::mem::replace(&mut self.yielded, end)..end;
        let Some(([probe, build], matched)) =
            with_unmatched(&self.flags, rows, [pairs[0].values(), pairs[1].values()])?
        else {
            return Ok(pairs);
        };
        let nulls = NullBuffer::new(BooleanBuffer::new(matched.into(), 0, probe.len()));
        Ok([probe.into(), UInt32Array::new(build.into(), Some(nulls))])
    }

    fn is_last_chunk(&self) -> bool {
        self.chunks.as_ref().is_none_or(|(chunks, _)| chunks.is_last)
    }

    /// The remaining rows that are emitted by themselves, once no more pairs are to be matched.
    fn last_rows(&mut self) -> Result<Option<RecordBatch>> {
        match &self.chunks {
            _ if self.flags.is_empty() => Ok(None),
            Some((chunks, start)) if !chunks.is_last => {
                let (mut all, end) = (lock(&chunks.flags), start + self.flags.len());
                let length = end.max(all.len());
                all.resize(length, 0);
                all[*start..end].copy_from_slice(&self.flags);
                Ok(None)
            }
            _ => {
                let rows = self.yielded..self.failure.as_ref().map_or(self.flags.len(), |(row, _)| *row);
                let batch = self.batch.slice(rows.start, rows.len());
                (!rows.is_empty())
                    .then(|| self.table.emit_rows(self.table.join.probe(), &batch, &self.flags[rows]))
                    .transpose()
            }
        }
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if !self.ended {
            let table = self.table.clone();
            if !table.join.spec.yields_pairs() {
                self.match_rows(&table)?;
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

fn select(pairs: &Pairs, mask: BooleanBuffer) -> Result<Pairs> {
    let both = batch::new(pairs.iter().map(|rows| Arc::new(rows.clone()) as ArrayRef).collect(), mask.len());
    let kept = batch::filter(&both, mask)?;
    Ok([0, 1].map(|side| kept.column(side).as_primitive().clone()))
}
