//! Sorting and top-N. Each task makes sorted runs, spilling those that do not fit, and one operator merges them.
//!
//! Keys are compared in the row encoding. Rows with equal keys keep the order in which one task saw them.

mod merge;

use std::sync::Arc;

use arrow_row::{OwnedRow, Row, RowConverter, Rows, SortField};
use farro_expr::Program;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, SchemaRef};
use farro_kernels::spark::order::normalize;
use farro_shuffle::Partitioning;

pub(crate) use self::merge::merge;
use crate::batch::RowSizes;
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{BoxOperator, Context, Reservation, from_iter};
use crate::rel::SortKey;
use crate::{Result, batch};

/// A run is one batch, in which row numbers and list offsets have 32 bits.
const MAX_RUN_BYTES: usize = 2 << 30;

/// How many of the first rows are wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Top {
    pub rows: usize,
    /// Whether rows whose keys equal the last one's are wanted too.
    pub with_ties: bool,
}

/// A sort made ready to run.
pub(crate) struct Sorter {
    schema: SchemaRef,
    keys: Program,
    converter: RowConverter,
    top: Top,
}

/// Rows in order.
pub(crate) enum Run {
    Held { batch: RecordBatch, order: Vec<u32>, memory: Reservation },
    Spilled(Blocks),
}

impl Sorter {
    /// A sort by one or more keys.
    pub fn new(schema: &SchemaRef, keys: &[SortKey], top: Option<Top>) -> Result<Arc<Self>> {
        let fields = keys.iter().map(|key| SortField::new_with_options(key.expr.data_type().clone(), key.options));
        Ok(Arc::new(Self {
            schema: schema.clone(),
            keys: Program::new(&keys.iter().map(|key| key.expr.clone()).collect::<Vec<_>>()),
            converter: RowConverter::new(fields.collect())?,
            top: top.unwrap_or(Top { rows: usize::MAX, with_ties: false }),
        }))
    }

    fn encode(&self, batch: &RecordBatch) -> Result<Rows> {
        let keys = self.keys.evaluate(batch)?;
        let keys = keys.iter().map(|key| Ok(normalize(&batch::flatten(key)?)?)).collect::<Result<Vec<_>>>()?;
        Ok(self.converter.convert_columns(&keys)?)
    }

    /// Drains one task's input.
    pub fn runs(&self, context: &Context, mut input: BoxOperator) -> Result<Vec<Run>> {
        let (mut runs, mut memory) = (Vec::new(), context.working_memory());
        let (mut batches, mut rows, mut bytes) = (Vec::new(), 0, 0);
        // Once the top is full, no row after its last one can be wanted.
        let (mut cutoff, mut trim_at) = (None::<OwnedRow>, self.top.rows);
        while let Some(mut batch) = input.next()? {
            if let Some(cutoff) = &cutoff {
                let keys = self.encode(&batch)?;
                let wanted =
                    |row| keys.row(row) < cutoff.row() || (self.top.with_ties && keys.row(row) == cutoff.row());
                batch = batch::filter(&batch, BooleanBuffer::collect_bool(batch.num_rows(), wanted))?;
            }
            if batch.num_rows() > 0 {
                let batch = batch::retain(&batch)?;
                (rows, bytes) = (rows + batch.num_rows(), bytes + run_bytes(&batch));
                batches.push(batch);
            }
            if rows / 2 > trim_at {
                let (all, order) = self.sort(std::mem::take(&mut batches))?;
                let top = batch::retain(&batch::take_rows(&all, order)?)?;
                (rows, bytes, trim_at) = (top.num_rows(), run_bytes(&top), top.num_rows());
                if let Some(last) = rows.checked_sub(1) {
                    cutoff = Some(self.encode(&top.slice(last, 1))?.row(0).owned());
                }
                batches.push(top);
            }
            let fits = memory.resize(bytes);
            if !fits || bytes > MAX_RUN_BYTES {
                let (batch, order) = self.sort(std::mem::take(&mut batches))?;
                let run = Run::Held { batch, order, memory: std::mem::replace(&mut memory, context.working_memory()) };
                runs.push(if fits { run } else { self.spill(context, run.read(batch::MAX_BYTES)?)? });
                (rows, bytes) = (0, 0);
            }
        }
        if rows > 0 {
            let (batch, order) = self.sort(batches)?;
            runs.push(Run::Held { batch, order, memory });
        }
        Ok(runs)
    }

    /// The batches as one, and the order of its wanted rows.
    fn sort(&self, batches: Vec<RecordBatch>) -> Result<(RecordBatch, Vec<u32>)> {
        let all = batch::concat(&self.schema, &batches)?;
        drop(batches);
        if all.num_rows() == 1 {
            // With nothing to compare it with, its keys raise no error.
            return Ok((all, vec![0; self.top.rows.min(1)]));
        }
        let keys = self.encode(&all)?;
        let key = |row: u32| keys.row(row as usize).data();
        let (mut entries, exact) = entries(&keys);
        entries.sort_unstable();
        let mut wanted = self.top.rows;
        for alike in entries.chunk_by_mut(|a, b| a >> 32 == b >> 32).take_while(|_| !exact) {
            if wanted > 0 && alike.len() > 1 {
                alike.sort_by(|&a, &b| key(a as u32).cmp(key(b as u32)));
            }
            wanted = wanted.saturating_sub(alike.len());
        }
        let mut order: Vec<_> = entries.into_iter().map(|entry| entry as u32).collect();
        let mut end = self.top.rows.min(order.len());
        while self.top.with_ties && (1..order.len()).contains(&end) && key(order[end]) == key(order[end - 1]) {
            end += 1;
        }
        order.truncate(end);
        Ok((all, order))
    }

    fn spill(&self, context: &Context, mut sorted: BoxOperator) -> Result<Run> {
        let mut writer = BlockWriter::spill(context, &self.schema, Partitioning::single())?;
        while let Some(batch) = sorted.next()? {
            writer.push_in_blocks(&batch, merge::bytes_per_run(context, merge::FAN_IN))?;
        }
        Ok(Run::Spilled(writer.finish()?))
    }
}

/// For each row, twelve bytes of its key above its number, and whether sorting these integers settles all of the order.
///
/// The bytes are the first in which any two keys differ, since most of a wide number or of a string's start never does.
fn entries(keys: &Rows) -> (Vec<u128>, bool) {
    const LOOKED_AT: usize = 64;
    let start = |key: &[u8]| {
        key.first_chunk().copied().unwrap_or_else(|| {
            let mut padded = [0; LOOKED_AT];
            padded[..key.len()].copy_from_slice(key);
            padded
        })
    };
    let first = start(keys.iter().next().map_or(&[], |key| key.data()));
    let (mut differences, mut longest) = ([0; LOOKED_AT], 0);
    for key in keys {
        let bytes = start(key.data());
        (0..LOOKED_AT).for_each(|at| differences[at] |= bytes[at] ^ first[at]);
        longest = key.data().len().max(longest);
    }
    let places: Vec<_> = (0..LOOKED_AT).filter(|&at| differences[at] != 0).collect();
    let entry = |(row, key): (u32, Row)| {
        let byte = |at: usize| key.data().get(at).copied().unwrap_or(0);
        places.iter().take(12).fold(0, |entry, &at| entry << 8 | u128::from(byte(at))) << 32 | u128::from(row)
    };
    ((0..).zip(keys).map(entry).collect(), places.len() <= 12 && longest <= LOOKED_AT)
}

/// The memory that rows need while they are sorted: themselves, their copy or their keys, and their entries.
fn run_bytes(batch: &RecordBatch) -> usize {
    // A dictionary's value is written out in the key of every row that has it.
    let is_coded = |column: &&ArrayRef| matches!(column.data_type(), DataType::Dictionary(..));
    let written_out = match RowSizes::new(&Vec::from_iter(batch.columns().iter().filter(is_coded).cloned())) {
        RowSizes::Narrow(_) => 0,
        RowSizes::Each(sizes) => sizes.into_iter().sum(),
    };
    batch::bytes(batch) * 5 / 2 + written_out + batch.num_rows() * 32
}

impl Run {
    fn read(self, batch_bytes: usize) -> Result<BoxOperator> {
        match self {
            Self::Spilled(blocks) => blocks.read(0, batch_bytes),
            Self::Held { batch, order, memory } => {
                let cuts = match RowSizes::new(batch.columns()) {
                    sizes if sizes.is_narrow() => sizes.cuts(order.len()),
                    sizes => batch::cuts(order.iter().map(|&row| sizes.of(row as usize))),
                };
                Ok(from_iter(cuts.into_iter().map(move |rows| {
                    let _held_until_all_are_read = &memory;
                    batch::take_rows(&batch, order[rows].to_vec())
                })))
            }
        }
    }
}
