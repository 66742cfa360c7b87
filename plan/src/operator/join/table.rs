//! The build side of a join: its rows, their indexes and their verdicts.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::{ArrayRef, BooleanArray, RecordBatch, new_null_array};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};

use super::index::Index;
use super::probe::BatchProbe;
use super::{Joiner, Keep, Side};
use crate::batch::RowSizes;
use crate::exec::{BoxOperator, Context, Reservation, chain, from_iter, sequence};
use crate::operator::rowwise::in_row_order;
use crate::{Result, batch};

/// The bits of a row's verdict: some pair of it matched, or was unknown.
pub(super) const MATCHED: u8 = 1;
pub(super) const UNKNOWN: u8 = 2;

/// The build side of one run of a join. Any number of threads can probe it at once.
pub(crate) struct Table {
    pub(super) joiner: Arc<Joiner>,
    pub(super) context: Context,
    pub(super) side: Arc<Indexed>,
    /// Each build row's verdict, if the join needs them.
    pub(super) verdicts: Vec<AtomicU8>,
    /// The probes that have not ended. The last to end yields the build rows that are kept by themselves.
    probing: AtomicUsize,
    _memory: Option<Reservation>,
}

/// Rows and their indexes. Probing does not change them, unless the join keeps some of these rows by themselves.
pub(super) struct Indexed {
    pub batch: RecordBatch,
    pub sizes: RowSizes,
    /// Finds the pairs whose keys are all equal.
    pub equal: Pass,
    /// For `IN` keys: finds the pairs of a probe row that has a null in them, and then those of a build row that has.
    pub unknown: Option<[Pass; 2]>,
}

/// One way to find pairs.
pub(super) struct Pass {
    pub index: Index,
    /// The ids whose rows already have this pass's verdict, so that a popular key's rows are not marked over and over.
    pub marked: Vec<AtomicBool>,
}

/// The probe rows' verdicts against earlier parts of a build side, when it is joined one part at a time.
#[derive(Clone)]
pub(super) struct History {
    pub verdicts: Arc<Mutex<Vec<u8>>>,
    pub is_last_part: bool,
}

impl Indexed {
    pub fn new(joiner: &Joiner, batch: RecordBatch) -> Result<Self> {
        let (spec, side) = (&joiner.spec, joiner.build);
        let (rows, keys) = (batch.num_rows(), joiner.keys[side].evaluate(&batch)?);
        let tracked = spec.keep(side) != Keep::Nothing;
        let pass = |on: &[usize], only: Option<&NullBuffer>| -> Result<Pass> {
            let mut index = Index::new(spec, on, &keys, rows, only)?;
            if spec.reverses_partners() {
                index.reverse_partners();
            }
            let marked = (0..if tracked { index.distinct() } else { 0 }).map(|_| AtomicBool::new(false)).collect();
            Ok(Pass { index, marked })
        };
        let equal = pass(&(0..keys.len()).collect::<Vec<_>>(), None)?;
        let certain = joiner.certain_keys();
        let mut unknown = None;
        if certain.len() < keys.len() {
            unknown = Some([pass(&certain, None)?, pass(&certain, Some(&rows_in_doubt(&keys, &certain, rows)))?]);
        }
        Ok(Self { sizes: RowSizes::new(batch.columns()), batch, equal, unknown })
    }

    /// The memory that it needs besides the rows.
    pub fn bytes(&self) -> usize {
        let passes = self.unknown.iter().flatten().chain([&self.equal]);
        let sizes = if self.sizes.is_narrow() { 0 } else { size_of::<usize>() * self.batch.num_rows() };
        sizes + passes.map(|pass| pass.index.bytes() + pass.marked.len()).sum::<usize>()
    }
}

impl Table {
    /// Builds a table from rows for which the caller has already found the memory.
    pub fn build(
        context: &Context,
        joiner: &Arc<Joiner>,
        batches: Vec<RecordBatch>,
        memory: Reservation,
    ) -> Result<Self> {
        let batch = batch::concat(&joiner.spec.inputs[joiner.build], &batches)?;
        drop(batches);
        let table = Self::over(context, joiner, Arc::new(Indexed::new(joiner, batch)?));
        memory.raise_floor(usize::MAX);
        memory.resize(batch::bytes(&table.side.batch) + table.verdicts.len() + table.side.bytes());
        Ok(Self { _memory: Some(memory), ..table })
    }

    pub(super) fn over(context: &Context, joiner: &Arc<Joiner>, side: Arc<Indexed>) -> Self {
        let tracked = if joiner.spec.keep(joiner.build) == Keep::Nothing { 0 } else { side.batch.num_rows() };
        Self {
            joiner: joiner.clone(),
            context: context.clone(),
            side,
            verdicts: (0..tracked).map(|_| AtomicU8::new(0)).collect(),
            probing: AtomicUsize::new(0),
            _memory: None,
        }
    }

    /// Joins each of `inputs`, which together are the whole probe side.
    pub fn probe(self, inputs: Vec<BoxOperator>) -> Vec<BoxOperator> {
        self.probing.store(inputs.len(), Relaxed);
        let table = Arc::new(self);
        inputs.into_iter().map(|input| table.clone().probe_with(input, None)).collect()
    }

    pub(super) fn probe_part(self, input: BoxOperator, history: History) -> BoxOperator {
        self.probing.store(1, Relaxed);
        Arc::new(self).probe_with(input, Some(history))
    }

    /// The rows of `input`, each followed by its keys. Nothing is compared with an empty table, so it needs none.
    fn keyed(&self, input: BoxOperator) -> BoxOperator {
        if self.side.batch.num_rows() == 0 {
            return input;
        }
        let (joiner, side) = (self.joiner.clone(), self.joiner.probe());
        in_row_order(input, joiner.keys[side].is_repeatable(), move |batch| {
            Ok(batch::new([batch.columns(), &joiner.keys[side].evaluate(batch)?].concat(), batch.num_rows()))
        })
    }

    fn probe_with(self: Arc<Self>, input: BoxOperator, history: Option<History>) -> BoxOperator {
        let (mut input, table, mut start) = (self.keyed(input), self.clone(), 0);
        let batches = sequence(move || {
            let Some(batch) = input.next()? else { return Ok(None) };
            let history = history.clone().map(|history| (history, start));
            start += batch.num_rows();
            Ok(Some(Box::new(BatchProbe::new(table.clone(), batch, history)?)))
        });
        let mut table = Some(self);
        let leftovers = sequence(move || {
            Ok(table.take().filter(|table| table.probing.fetch_sub(1, AcqRel) == 1).map(Self::leftovers))
        });
        chain(vec![batches, leftovers])
    }

    /// The build rows that are kept by themselves.
    fn leftovers(self: Arc<Self>) -> BoxOperator {
        from_iter(self.side.sizes.cuts(self.verdicts.len()).into_iter().map(move |rows| {
            let verdicts: Vec<_> = self.verdicts[rows.clone()].iter().map(|verdict| verdict.load(Relaxed)).collect();
            self.alone(self.joiner.build, &self.side.batch.slice(rows.start, rows.len()), &verdicts)
        }))
    }

    /// Those of a side's rows that are kept by themselves, with nulls for the other side's columns.
    pub(super) fn alone(&self, side: Side, batch: &RecordBatch, verdicts: &[u8]) -> Result<RecordBatch> {
        let spec = &self.joiner.spec;
        let having = |bits: u8| BooleanBuffer::collect_bool(verdicts.len(), |row| verdicts[row] & bits != 0);
        let kept = match spec.keep(side) {
            Keep::Matched => having(MATCHED),
            Keep::Unmatched => !&having(MATCHED),
            Keep::Refuted => !&having(MATCHED | UNKNOWN),
            Keep::Marked | Keep::Nothing => BooleanBuffer::new_set(verdicts.len()),
        };
        let columns = (0..spec.projection.len()).map(|output| match spec.origin(output) {
            Some((origin, column)) if origin == side => batch.column(column).clone(),
            Some((other, column)) => new_null_array(spec.inputs[other].field(column).data_type(), verdicts.len()),
            None => Arc::new(BooleanArray::new(having(MATCHED), Some((&having(MATCHED) | &!&having(UNKNOWN)).into()))),
        });
        batch::filter(&batch::new(columns.collect(), verdicts.len()), kept)
    }
}

/// The rows that have a null in one of the `IN` keys.
pub(super) fn rows_in_doubt(keys: &[ArrayRef], certain: &[usize], rows: usize) -> NullBuffer {
    let doubtful = keys.iter().enumerate().filter(|(key, _)| !certain.contains(key)).map(|(_, column)| column);
    batch::rows_without_nulls(doubtful).map_or_else(|| NullBuffer::new_null(rows), |whole| (!whole.inner()).into())
}
