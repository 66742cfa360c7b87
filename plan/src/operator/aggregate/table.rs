//! The hash table of an aggregation: its groups and their states.

use std::mem::replace;
use std::ops::Range;
use std::sync::Arc;

use farro_expr::aggregate::States;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::slice::aggregate::grouped::{Groups, fold};
use farro_kernels::spark::group::GroupTable;

use super::Aggregation;
use super::fallback::Threshold;
use super::tags::Tagged;
use crate::exec::{BoxOperator, Context, Reservation, from_iter};
use crate::{Result, batch};

/// So few groups are kept even over the limit: cutting them again would cost more memory than they hold.
const MIN_SPILLED_GROUPS: usize = 256;

/// What a state of fixed width is taken to add to a row of the output.
const STATE_BYTES: usize = 32;

/// The groups seen so far, and their states.
pub(super) struct Table {
    context: Context,
    aggregation: Arc<Aggregation>,
    pub groups: GroupTable,
    states: Vec<States>,
    pub memory: Reservation,
    /// The size of each group's largest row, once some row has been wide. Its keys and states come from its rows.
    sizes: Vec<usize>,
    /// How many it has taken in.
    pub rows: usize,
    threshold: Option<Threshold>,
    /// The states that it had when it came to its threshold.
    pub set_aside: Option<BoxOperator>,
}

impl Table {
    pub fn new(context: &Context, aggregation: &Arc<Aggregation>) -> Result<Self> {
        Ok(Self {
            context: context.clone(),
            aggregation: aggregation.clone(),
            groups: GroupTable::new(
                aggregation.keys.iter().map(|key| key.data_type().clone()),
                context.memory.share() / 8,
            )?,
            states: aggregation.slots.iter().map(|slot| slot.state.clone()).collect(),
            memory: context.working_memory(),
            sizes: Vec::new(),
            rows: 0,
            threshold: None,
            set_aside: None,
        })
    }

    pub fn with_fallback(self, groups: Option<u32>) -> Result<Self> {
        let keys = &self.aggregation.keys;
        let threshold = groups.filter(|_| !keys.is_empty()).map(|groups| Threshold::new(keys, groups)).transpose()?;
        Ok(Self { threshold, ..self })
    }

    /// Adds batches until the table is full, or the input ends, which gives true. With only a few groups it is full once
    /// it is both out of memory and past `min_bytes`.
    pub fn fill(&mut self, input: &mut BoxOperator, max_groups: usize, min_bytes: usize) -> Result<bool> {
        let mut ids = Vec::new();
        while let Some(mut batch) = input.next()? {
            self.context.check_cancelled()?;
            let aggregation = self.aggregation.clone();
            if let Some(rows) = self.threshold.as_mut().map(|each| each.rows_before(&batch)).transpose()?.flatten() {
                self.add(&aggregation, &batch.slice(0, rows), &mut ids)?;
                let first = replace(self, Self::new(&self.context, &aggregation)?);
                self.set_aside = Some(first.into_operator(|states, groups| states.reloaded_state(groups))?);
                batch = batch.slice(rows, batch.num_rows() - rows);
            }
            self.add(&aggregation, &batch, &mut ids)?;
            let bytes = self.groups.bytes()
                + self.threshold.as_ref().map_or(0, Threshold::bytes)
                + size_of_val(&self.sizes[..])
                + self.states.iter().map(|states| states.bytes()).sum::<usize>();
            // Half as much again, for the moment when a part of it doubles.
            let fits = self.memory.resize(bytes + bytes / 2) && !self.states.iter().any(|states| states.is_full());
            if self.groups.len() >= max_groups
                || (!fits && (self.groups.len() > MIN_SPILLED_GROUPS || bytes > min_bytes))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn add(&mut self, aggregation: &Aggregation, batch: &RecordBatch, ids: &mut Vec<u32>) -> Result<()> {
        ids.resize(batch.num_rows(), 0);
        let keys = &batch.columns()[..self.aggregation.keys.len()];
        self.groups.insert(keys, ids)?;
        self.threshold.iter_mut().for_each(|threshold| threshold.note_arrivals(ids, self.groups.len()));
        let tagged = Tagged::new(aggregation, batch, ids)?;
        for (slot, states) in aggregation.slots.iter().zip(&mut self.states) {
            slot.feed(states, &tagged, self.groups.len())?;
        }
        if let batch::RowSizes::Each(sizes) = batch::RowSizes::new(batch.columns()) {
            self.sizes.resize(self.groups.len(), 0);
            fold(Groups::new(ids, None)?, &mut self.sizes, |widest, row| *widest = sizes[row].max(*widest))?;
        }
        self.rows += batch.num_rows();
        Ok(())
    }

    /// Its keys and states, for another aggregation to merge.
    pub fn into_states(self) -> Result<BoxOperator> {
        self.into_operator(|states, groups| states.state(groups))
    }

    /// The same once it has had all its input.
    pub fn into_final_states(mut self) -> Result<BoxOperator> {
        if let Some(mut set_aside) = self.set_aside.take() {
            let merger = self.aggregation.merger();
            while let Some(states) = set_aside.next()? {
                self.add(&merger, &states, &mut Vec::new())?;
            }
        }
        self.into_operator(|states, groups| states.final_state(groups))
    }

    fn into_operator(
        self,
        read: fn(&States, Range<usize>) -> farro_expr::Result<Vec<ArrayRef>>,
    ) -> Result<BoxOperator> {
        let Self { groups, mut states, memory, mut sizes, threshold, .. } = self;
        let arrivals = threshold.map(|threshold| threshold.arrivals);
        let (count, keys) = (groups.len(), groups.into_keys()?.with_dictionaries(batch::MAX_DICTIONARY));
        states.iter_mut().for_each(|states| states.resize(count));
        for more in states.iter().filter_map(|states| states.state_sizes()) {
            sizes.resize(count, 0);
            sizes.iter_mut().zip(more).for_each(|(size, more)| *size += more);
        }
        let mut cuts = batch::cuts((0..count).map(|group| states.len() * STATE_BYTES + sizes.get(group).unwrap_or(&0)));
        if let Some(arrivals) = arrivals.as_ref().filter(|_| cuts.len() > 1) {
            let is_cut = |id: u32| cuts.binary_search_by_key(&(id as usize), |cut| cut.start).is_ok();
            let runs = arrivals.chunk_by(|&id, &next| next == id + 1 && !is_cut(next));
            cuts = runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect();
        }
        Ok(from_iter(cuts.into_iter().map(move |groups| {
            let _held_until_all_are_read = &memory;
            let mut columns = keys.get(groups.clone())?;
            for states in &states {
                columns.extend(read(states, groups.clone())?);
            }
            let batch = batch::new(columns, groups.len());
            match &arrivals {
                _ if groups.len() < count => Ok(batch),
                Some(arrivals) => batch::take_rows(&batch, arrivals.clone()),
                None if states.is_empty() => nulls_last(batch),
                None => Ok(batch),
            }
        })))
    }
}

/// Puts distinct rows in the order of Spark's: its first hash map takes flat keys without a null, and the others follow.
/// SQL leaves that order open, but it shows in a small result, where following it costs next to nothing.
fn nulls_last(rows: RecordBatch) -> Result<RecordBatch> {
    let is_flat = rows.columns().iter().all(|column| !column.data_type().is_nested());
    let Some(whole) = batch::rows_without_nulls(rows.columns()).filter(|_| is_flat) else { return Ok(rows) };
    batch::take_rows(&rows, [batch::positions(whole.inner())?, batch::positions(&!whole.inner())?].concat())
}
