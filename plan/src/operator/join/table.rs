//! The build side of a join: its rows, their indexes and their match flags.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicUsize};
use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::{ArrayRef, BooleanArray, RecordBatch, new_null_array};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::slice::join::test_flags;
use farro_kernels::slice::table::ABSENT;
use farro_kernels::spark::join::JoinTable;

use super::columns::BuildColumn;
use super::probe::BatchProbe;
use super::{Emit, HashJoin, Side};
use crate::batch::RowSizes;
use crate::exec::{BoxOperator, Context, Reservation, chain, from_iter, sequence};
use crate::operator::rowwise::in_row_order;
use crate::rel::NullKeys;
use crate::{Result, batch};

/// A row's match flags: some pair of it matched, or was unknown.
pub(super) const MATCHED: u8 = 1;
pub(super) const UNKNOWN: u8 = 2;

/// The build side of one run of a join. Any number of threads can probe it at once.
pub(crate) struct Table {
    pub(super) join: Arc<HashJoin>,
    pub(super) context: Context,
    pub(super) side: Arc<BuildSide>,
    pub(super) columns: Vec<BuildColumn>,
    /// Each build row's flags, if the join needs them.
    pub(super) flags: Vec<AtomicU8>,
    /// The probes that have not ended. The last to end emits the build rows.
    probing: AtomicUsize,
    _memory: Option<Reservation>,
}

/// Rows and their indexes. Probing does not change them, unless the join emits some of these rows by themselves.
pub(super) struct BuildSide {
    pub batch: RecordBatch,
    pub sizes: RowSizes,
    /// Finds the pairs whose keys are all equal.
    pub equal: Index,
    /// For `IN` keys: finds the pairs of a probe row that has a null in them, and then those of a build row that has.
    pub unknown: Option<[Index; 2]>,
}

/// A table on some of the join's keys.
pub(super) struct Index {
    keys: Vec<usize>,
    pub table: JoinTable,
    /// The flags of each distinct key, if the build rows have flags.
    pub key_flags: Vec<AtomicU8>,
}

impl Index {
    /// The id of each row's key, given all of the join's keys.
    pub fn find(&self, keys: &[ArrayRef], rows: usize, only: Option<&NullBuffer>) -> Result<Vec<u32>> {
        // A batch that probes an empty table has no keys.
        let mut ids = vec![ABSENT; rows];
        if self.table.chains().distinct() > 0 {
            self.table.find(&Vec::from_iter(self.keys.iter().map(|&key| keys[key].clone())), only, &mut ids)?;
        }
        Ok(ids)
    }
}

/// The probe rows' flags from earlier chunks of a build side, when it is joined a chunk at a time.
#[derive(Clone)]
pub(super) struct EarlierChunks {
    pub flags: Arc<Mutex<Vec<u8>>>,
    pub is_last: bool,
}

impl BuildSide {
    pub fn new(join: &HashJoin, batch: RecordBatch) -> Result<Self> {
        let (spec, side) = (&join.spec, join.build);
        let (rows, keys) = (batch.num_rows(), join.keys[side].evaluate(&batch)?);
        let tracked = spec.emit(side) != Emit::Nothing;
        let index = |on: &[usize], only: Option<&NullBuffer>| -> Result<Index> {
            let null_safe = Vec::from_iter(on.iter().map(|&key| spec.nulls(&spec.keys[key]) == NullKeys::Equal));
            let mut table =
                JoinTable::new(&Vec::from_iter(on.iter().map(|&key| keys[key].clone())), &null_safe, rows, only)?;
            if spec.reverses_matches() {
                table.reverse_chains();
            }
            let key_flags = no_flags(if tracked { table.chains().distinct() } else { 0 });
            Ok(Index { keys: on.to_vec(), table, key_flags })
        };
        let equal = index(&(0..keys.len()).collect::<Vec<_>>(), None)?;
        let equality_keys = join.equality_keys();
        let mut unknown = None;
        if equality_keys.len() < keys.len() {
            unknown = Some([
                index(&equality_keys, None)?,
                index(&equality_keys, Some(&null_in_keys(&keys, &equality_keys, rows)))?,
            ]);
        }
        Ok(Self { sizes: RowSizes::new(batch.columns()), batch, equal, unknown })
    }

    /// The memory that it needs besides the rows.
    pub fn bytes(&self) -> usize {
        let indexes = self.unknown.iter().flatten().chain([&self.equal]);
        let sizes = if self.sizes.is_narrow() { 0 } else { size_of::<usize>() * self.batch.num_rows() };
        sizes + indexes.map(|index| index.table.bytes() + index.key_flags.len()).sum::<usize>()
    }
}

impl Table {
    /// Builds a table from rows for which the caller has already found the memory.
    pub fn build(
        context: &Context,
        join: &Arc<HashJoin>,
        batches: Vec<RecordBatch>,
        memory: Reservation,
    ) -> Result<Self> {
        let batch = batch::concat(&join.spec.inputs[join.build], &batches)?;
        drop(batches);
        let table = Self::over(context, join, Arc::new(BuildSide::new(join, batch)?));
        memory.raise_floor(usize::MAX);
        memory.resize(batch::bytes(&table.side.batch) + table.flags.len() + table.side.bytes());
        Ok(Self { _memory: Some(memory), ..table })
    }

    pub(super) fn over(context: &Context, join: &Arc<HashJoin>, side: Arc<BuildSide>) -> Self {
        let tracked = if join.spec.emit(join.build) == Emit::Nothing { 0 } else { side.batch.num_rows() };
        Self {
            join: join.clone(),
            context: context.clone(),
            columns: side.batch.columns().iter().map(BuildColumn::new).collect(),
            side,
            flags: no_flags(tracked),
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

    pub(super) fn probe_chunk(self, input: BoxOperator, chunks: EarlierChunks) -> BoxOperator {
        self.probing.store(1, Relaxed);
        Arc::new(self).probe_with(input, Some(chunks))
    }

    /// The rows of `input`, each followed by its keys. Nothing is compared with an empty table, so it needs none.
    fn keyed(&self, input: BoxOperator) -> BoxOperator {
        if self.side.batch.num_rows() == 0 {
            return input;
        }
        let (join, side) = (self.join.clone(), self.join.probe());
        in_row_order(input, move |batch, volatiles| {
            Ok(batch::new(
                [batch.columns(), &join.keys[side].evaluate_once(batch, volatiles)?].concat(),
                batch.num_rows(),
            ))
        })
    }

    fn probe_with(self: Arc<Self>, input: BoxOperator, chunks: Option<EarlierChunks>) -> BoxOperator {
        let (mut input, table, mut start) = (self.keyed(input), self.clone(), 0);
        let batches = sequence(move || {
            let Some(batch) = input.next()? else { return Ok(None) };
            let chunks = chunks.clone().map(|chunks| (chunks, start));
            start += batch.num_rows();
            Ok(Some(Box::new(BatchProbe::new(table.clone(), batch, chunks)?)))
        });
        let mut table = Some(self);
        let build_rows = sequence(move || {
            Ok(table.take().filter(|table| table.probing.fetch_sub(1, AcqRel) == 1).map(Self::emit_build_rows))
        });
        chain(vec![batches, build_rows])
    }

    /// The build rows that are emitted by themselves.
    fn emit_build_rows(self: Arc<Self>) -> BoxOperator {
        from_iter(self.side.sizes.cuts(self.flags.len()).into_iter().map(move |rows| {
            let flags: Vec<_> = self.flags[rows.clone()].iter().map(|flags| flags.load(Relaxed)).collect();
            self.emit_rows(self.join.build, &self.side.batch.slice(rows.start, rows.len()), &flags)
        }))
    }

    /// Those of a side's rows that are emitted by themselves, with nulls for the other side's columns.
    pub(super) fn emit_rows(&self, side: Side, batch: &RecordBatch, flags: &[u8]) -> Result<RecordBatch> {
        let spec = &self.join.spec;
        let having = |any: u8| -> Result<BooleanBuffer> {
            let mut words = vec![0; flags.len().div_ceil(64)];
            test_flags(flags, any, &mut words)?;
            Ok(BooleanBuffer::new(words.into(), 0, flags.len()))
        };
        let (matched, possible) = (having(MATCHED)?, || having(MATCHED | UNKNOWN));
        let kept = match spec.emit(side) {
            Emit::Matched => matched.clone(),
            Emit::Unmatched => !&matched,
            Emit::NullAwareUnmatched => !&possible()?,
            Emit::Marked | Emit::Nothing => BooleanBuffer::new_set(flags.len()),
        };
        let column = |output: usize| -> Result<ArrayRef> {
            Ok(match spec.origin(output) {
                Some((origin, column)) if origin == side => batch.column(column).clone(),
                Some((other, column)) => new_null_array(spec.inputs[other].field(column).data_type(), flags.len()),
                None => Arc::new(BooleanArray::new(matched.clone(), Some((&matched | &!&possible()?).into()))),
            })
        };
        batch::filter(&batch::new((0..spec.projection.len()).map(column).collect::<Result<_>>()?, flags.len()), kept)
    }
}

fn no_flags(len: usize) -> Vec<AtomicU8> {
    (0..len).map(|_| AtomicU8::new(0)).collect()
}

/// The rows that have a null in one of the `IN` keys.
pub(super) fn null_in_keys(keys: &[ArrayRef], equality_keys: &[usize], rows: usize) -> NullBuffer {
    let in_keys = keys.iter().enumerate().filter(|(key, _)| !equality_keys.contains(key)).map(|(_, column)| column);
    batch::rows_without_nulls(in_keys).map_or_else(|| NullBuffer::new_null(rows), |whole| (!whole.inner()).into())
}
