//! Where rows wait between `push` and a flush.
//!
//! Rows are moved twice, and each time within the cache. On arrival, a slice of a batch is narrowed and sorted by
//! partition into a *chunk* ([`import`]). At a flush, a *window* of neighbouring partitions, which is one contiguous
//! slice of every chunk, is merged into partition order ([`window`], [`merge`]). Neither step keeps a buffer per
//! partition, so memory and time hardly depend on how many there are.

mod column;
mod dictionary;
mod import;
mod merge;
mod order;
mod reorder;
mod weigh;
mod window;

use std::ops::Range;
use std::sync::Arc;

pub(crate) use column::{Codes, Column, Values, repeated, span};
pub(crate) use dictionary::Dictionary;
use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::slice::partition::histogram;
pub(crate) use import::value_bytes;
pub(crate) use weigh::weigh;
pub(crate) use window::Window;

use self::column::Storage;
use self::import::Importer;
use self::merge::{Merger, Order};
use self::reorder::sort_rows;
use crate::Result;
use crate::padded::{Padded, SLACK};
use crate::shape::Shapes;

/// The most rows in a chunk. Their codes and their permutation then stay in the first two levels of cache.
pub(crate) const CHUNK_ROWS: usize = 16 << 10;
/// What a row weighs with no columns: its id, and its place in the permutations. It is part of the format.
pub(crate) const ROW_WEIGHT: usize = 16;
/// Chunks of fewer rows are joined, this many at a time, since every chunk costs each window a little.
const SMALL_CHUNK_ROWS: usize = 2048;
const SMALL_CHUNKS: usize = 16;

/// Rows sorted by partition.
struct Chunk {
    ids: Codes,
    columns: Vec<Column>,
    rows: usize,
    weight: usize,
    /// What each row weighs apart from the columns at these indices, which have to be asked.
    even_weight: usize,
    uneven: Vec<usize>,
}

impl Chunk {
    fn new(ids: Codes, columns: Vec<Column>, shapes: &Shapes, rows: usize, weight: usize) -> Self {
        let even = columns.iter().zip(&shapes.columns).filter(|(column, _)| !column.is_uneven());
        let even_weight = even.fold(ROW_WEIGHT, |weight, (column, shape)| weight + column.weigh(shape, 0..1));
        let uneven = Vec::from_iter((0..columns.len()).filter(|&index| columns[index].is_uneven()));
        Self { ids, columns, rows, weight, even_weight, uneven }
    }

    fn weigh(&self, shapes: &Shapes, rows: &Range<usize>) -> usize {
        let of_column = |&index: &usize| self.columns[index].weigh(&shapes.columns[index], rows.clone());
        rows.len() * self.even_weight + self.uneven.iter().map(of_column).sum::<usize>()
    }

    fn memory(&self) -> usize {
        // It also has a place in the list of chunks, which doubles, and in a window's list of segments.
        let own = 4 * size_of::<Self>() + self.uneven.capacity() * size_of::<usize>();
        own + self.ids.memory() + self.columns.iter().map(Column::memory).sum::<usize>()
    }
}

/// Some rows of a chunk.
type Segment<'a> = (&'a Chunk, Range<usize>);

/// The rows that wait for a flush.
pub(crate) struct Stage {
    shapes: Arc<Shapes>,
    chunks: Vec<Chunk>,
    /// By node.
    dictionaries: Vec<Dictionary>,
    /// The rows of each partition.
    counts: Vec<u32>,
    scratch: Padded,
    rows: usize,
    weight: usize,
    chunk_memory: usize,
}

impl Stage {
    pub fn new(shapes: Arc<Shapes>, partitions: u32) -> Self {
        Self {
            chunks: Vec::new(),
            dictionaries: (0..shapes.nodes).map(|_| Dictionary::default()).collect(),
            counts: vec![0; partitions as usize],
            scratch: Padded::default(),
            rows: 0,
            weight: 0,
            chunk_memory: 0,
            shapes,
        }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn weight(&self) -> usize {
        self.weight
    }

    /// The bytes that the rows take.
    pub fn memory(&self) -> usize {
        self.chunk_memory + self.dictionaries.iter().map(Dictionary::memory).sum::<usize>()
    }

    /// What a chunk or a window takes whatever its rows.
    pub fn overhead(&self) -> usize {
        (self.shapes.nodes + 2) * (2 * SLACK + 2 * size_of::<Column>())
    }

    /// The most that [`memory`](Self::memory) can grow by when rows of this weight are pushed.
    pub fn growth(&self, weight: usize) -> usize {
        // A dictionary's entry takes at most eight times the weight of its string.
        let entries = (self.shapes.string_nodes * Dictionary::MAX_MEMORY).min(weight.saturating_mul(8));
        weight + self.overhead() + self.shapes.string_nodes * Dictionary::MIN_MEMORY + entries
    }

    /// Copies rows of this weight into a chunk. Joining small chunks makes none heavier than `max_weight`.
    pub fn push(&mut self, arrays: &[ArrayRef], ids: &[u32], weight: usize, max_weight: usize) -> Result<()> {
        histogram(ids, &mut self.counts)?;
        let (rows, sorted_ids) = self.sort(ids)?;
        self.scratch.clear();
        let mut importer = Importer { dictionaries: &mut self.dictionaries, scratch: &mut self.scratch };
        let columns = importer.columns(arrays, &self.shapes.columns, &rows)?;
        self.add(Chunk::new(sorted_ids, columns, &self.shapes, ids.len(), weight));
        self.rows += ids.len();
        self.weight += weight;
        if self.scratch.capacity() > 4 * CHUNK_ROWS + 2 * SLACK {
            self.scratch = Padded::default();
        }
        self.join_small_chunks(max_weight)
    }

    fn add(&mut self, chunk: Chunk) {
        self.chunk_memory += chunk.memory();
        self.chunks.push(chunk);
    }

    /// The permutation that sorts by id, and the sorted ids.
    fn sort(&self, ids: &[u32]) -> Result<(Vec<u32>, Codes)> {
        let partitions = self.counts.len() as u32;
        let rows = sort_rows(ids, partitions);
        let sorted = Codes::gather(ids, &rows, 0, partitions - 1, false, Storage::Compact)?;
        Ok((rows, sorted))
    }

    fn join_small_chunks(&mut self, max_weight: usize) -> Result<()> {
        let (mut rows, mut weight) = (0, 0);
        let small = self.chunks.iter().rev().take_while(|chunk| {
            (rows, weight) = (rows + chunk.rows, weight + chunk.weight);
            chunk.rows < SMALL_CHUNK_ROWS && rows <= 2 * CHUNK_ROWS && weight <= max_weight
        });
        if small.take(SMALL_CHUNKS).count() < SMALL_CHUNKS {
            return Ok(());
        }
        let small = self.chunks.split_off(self.chunks.len() - SMALL_CHUNKS);
        let segments = Vec::from_iter(small.iter().map(|chunk| (chunk, 0..chunk.rows)));
        let (rows, ids) = self.sort(segment_ids(&segments, &mut Padded::default())?)?;
        let mut merger =
            Merger { dictionaries: &self.dictionaries, storage: Storage::Compact, scratch: &mut self.scratch };
        let merge = |index| merge_column(&mut merger, &segments, &self.shapes, index, Some(&rows));
        let columns = (0..self.shapes.columns.len()).map(merge).collect::<Result<_>>()?;
        self.chunk_memory -= small.iter().map(Chunk::memory).sum::<usize>();
        self.add(Chunk::new(ids, columns, &self.shapes, rows.len(), small.iter().map(|chunk| chunk.weight).sum()));
        Ok(())
    }

    /// Empties the stage. `emit` gets every row, in order of partition and then of arrival, in windows that weigh at
    /// most `max_weight` unless they are a single row.
    pub fn drain(&mut self, max_weight: usize, emit: impl FnMut(&Window) -> Result<()>) -> Result<()> {
        let result = window::for_each(self, max_weight, emit);
        self.chunks = Vec::new();
        self.dictionaries.fill_with(Dictionary::default);
        self.scratch = Padded::default();
        (self.rows, self.weight, self.chunk_memory) = (0, 0, 0);
        result
    }
}

/// The segments' ids, end to end.
fn segment_ids<'a>(segments: &[Segment], scratch: &'a mut Padded) -> Result<&'a [u32]> {
    scratch.clear();
    for (chunk, rows) in segments {
        chunk.ids.append_to(rows.clone(), 0, scratch)?;
    }
    Ok(scratch.values())
}

fn merge_column(
    merger: &mut Merger,
    segments: &[Segment],
    shapes: &Shapes,
    index: usize,
    rows: Order,
) -> Result<Column> {
    let parts = Vec::from_iter(segments.iter().map(|(chunk, rows)| (&chunk.columns[index], rows.clone())));
    merger.column(&parts, &shapes.columns[index], rows)
}
