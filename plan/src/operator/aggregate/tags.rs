//! Splits a batch by its rows' tags, so that each slot looks only at its own rows.

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int32Type;
use farro_kernels::slice::partition::permutation;
use farro_kernels::slice::take::take;

use super::{Aggregation, Slot};
use crate::{Result, batch};

/// A batch and its rows' groups, and the same for each tag.
pub(super) struct Tagged<'a> {
    all: (&'a RecordBatch, &'a [u32]),
    parts: Vec<(RecordBatch, Vec<u32>)>,
}

impl<'a> Tagged<'a> {
    pub fn new(aggregation: &Aggregation, batch: &'a RecordBatch, ids: &'a [u32]) -> Result<Self> {
        let Some(last) = aggregation.slots.iter().filter_map(|slot| slot.tag).max() else {
            return Ok(Self { all: (batch, ids), parts: Vec::new() });
        };
        let tags = batch.column(aggregation.keys.len()).as_primitive::<Int32Type>().values();
        let (mut offsets, mut rows) = (vec![0; last as usize + 2], vec![0; ids.len()]);
        permutation(bytemuck::cast_slice(tags), &mut offsets, &mut rows)?;
        let part = |ends: &[u32]| {
            let rows = &rows[ends[0] as usize..ends[1] as usize];
            let mut groups = vec![0; rows.len()];
            take(ids, rows, &mut groups)?;
            Ok((batch::take_rows(batch, rows.to_vec())?, groups))
        };
        Ok(Self { all: (batch, ids), parts: offsets.windows(2).map(part).collect::<Result<_>>()? })
    }

    pub fn rows_for(&self, slot: &Slot) -> (&RecordBatch, &[u32]) {
        slot.tag.map(|tag| &self.parts[tag as usize]).map_or(self.all, |(batch, ids)| (batch, ids))
    }
}
