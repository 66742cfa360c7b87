//! The writer's work, apart from its sink and its lock: taking in slices, keeping within memory, and flushing.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::SchemaRef;

use super::{PhaseTimes, Summary, WriteOptions};
use crate::budget::Reservation;
use crate::encode::{Block, CompressionStats, Encoder, Limits};
use crate::partition::{Assigner, Sorter};
use crate::shape::Shapes;
use crate::spill::{Runs, Ties};
use crate::stage::{CHUNK_ROWS, ROW_WEIGHT, Stage, weigh};
use crate::{Codec, Error, MAX_BLOCK_BYTES, PartitionSink, Partitioning, Result};

/// The weight of the rows that are worked on at once: a slice on its way in, or a window on its way out.
const WINDOW_WEIGHTS: Range<usize> = 4 << 10..4 << 20;
/// A window is this part of the memory limit. Its working space is a few times that, and the rest holds rows.
const WINDOWS_PER_LIMIT: usize = 28;
/// On the way out, a window may grow to this part of the staged rows. It then reads longer runs from each chunk.
const WINDOWS_PER_FLUSH: usize = 128;
const WIDEST_WINDOW: usize = 64 << 20;
/// Where nothing limits memory, the writer still spills at this much.
const DEFAULT_SPILL_BYTES: usize = 1 << 30;
/// Rows are counted in 32 bits between flushes.
const MAX_STAGED_ROWS: usize = 1 << 31;

/// [`PartitionSink::write`].
pub(super) type Sink<'a> = &'a mut dyn FnMut(u32, &[u8]) -> io::Result<()>;

pub(super) struct Pipeline {
    shapes: Arc<Shapes>,
    codec: Codec,
    assigner: Assigner,
    /// For a sorted round robin, rows wait here until the end, and only then go on to the stage.
    sorter: Option<Sorter>,
    stage: Stage,
    stats: CompressionStats,
    runs: Runs,
    /// Whether a flush can go to the sink while more rows may come.
    streams: bool,
    max_block_bytes: usize,
    pub reservation: Reservation,
    spill_bytes: usize,
    /// The memory that a flush does not give back.
    fixed_memory: usize,
    /// The window's weight, and what it returns to after the budget has forced it down.
    window: usize,
    full_window: usize,
    /// The most that a window grows to.
    widest_window: usize,
    /// The weight of the heaviest slice since the last flush. Only a single row can be above the window's.
    heaviest: usize,
    spill_requested: Arc<AtomicBool>,
    pub summary: Summary,
}

impl Pipeline {
    pub fn new(
        schema: &SchemaRef,
        shapes: Arc<Shapes>,
        partitioning: Partitioning,
        sink: &impl PartitionSink,
        options: &WriteOptions,
        spill_requested: Arc<AtomicBool>,
    ) -> Result<Self> {
        Codec::check_available(options.codec.id())?;
        let partitions = partitioning.partitions();
        let sorter = partitioning.sorts_rows().then(|| Sorter::new(schema.clone(), options.runs())).transpose()?;
        let assigner = Assigner::new(partitioning, schema)?;
        let limit = options.memory_limit.unwrap_or(usize::MAX);
        let mut reservation = Reservation::new(options.budget.clone(), limit);
        // For each partition a count of staged rows, and the summary's two. For each node its state.
        let fixed_memory = partitions as usize * (4 + 8 + 8)
            + 384 * shapes.nodes
            + CompressionStats::memory(&shapes)
            + sink.memory(partitions);
        reservation.require(fixed_memory)?;
        let widest_window = ((limit - fixed_memory) / WINDOWS_PER_LIMIT).min(WIDEST_WINDOW);
        let window = widest_window.clamp(WINDOW_WEIGHTS.start, WINDOW_WEIGHTS.end);
        let counters = || vec![0; partitions as usize];
        Ok(Self {
            codec: options.codec,
            assigner,
            sorter,
            stage: Stage::new(shapes.clone(), partitions),
            stats: CompressionStats::new(&shapes),
            runs: options.runs(),
            streams: partitions == 1 || !sink.needs_partition_order(),
            max_block_bytes: sink.max_block_bytes().min(MAX_BLOCK_BYTES),
            reservation,
            spill_bytes: if options.memory_limit.is_none() && options.budget.is_none() {
                DEFAULT_SPILL_BYTES
            } else {
                usize::MAX
            },
            fixed_memory,
            window,
            full_window: window,
            widest_window,
            heaviest: 0,
            spill_requested,
            summary: Summary { partition_bytes: counters(), partition_rows: counters(), ..Summary::default() },
            shapes,
        })
    }

    pub fn takes_ids(&self) -> bool {
        matches!(self.assigner, Assigner::Supplied)
    }

    /// Takes in `len` rows, a slice at a time.
    pub fn push(&mut self, columns: &[ArrayRef], len: usize, ids: Option<&[u32]>, sink: Sink) -> Result<()> {
        let (mut start, mut most) = (0, CHUNK_ROWS);
        while start < len {
            let started = Instant::now();
            let (rows, weight) = self.next_slice(columns, start..len, most)?;
            self.summary.times.split += started.elapsed();
            let needed = self.memory_for(weight);
            let crowded = self.stage.rows() >= MAX_STAGED_ROWS || needed > self.spill_bytes;
            if (crowded && self.holds_rows()) || !self.reservation.grow_to(needed) {
                self.make_room(needed, rows.len(), weight, sink)?;
                continue;
            }
            (start, most, self.heaviest) = (rows.end, (2 * rows.len()).min(CHUNK_ROWS), self.heaviest.max(weight));
            let slices = Vec::from_iter(columns.iter().map(|column| column.slice(rows.start, rows.len())));
            self.stage_rows(&slices, rows.len(), ids.map(|ids| &ids[rows]), weight)?;
            // One partition gains nothing from waiting, once it has enough rows for a good block.
            let ripe = self.summary.partition_rows.len() == 1
                && (self.stage.rows() >= CHUNK_ROWS / 4 || self.stage.weight() >= self.window / 2);
            if self.spill_requested.load(Relaxed) {
                self.spill(sink)?;
            } else if ripe {
                self.unload(sink)?;
            }
        }
        Ok(())
    }

    /// The first of `rows` that fit a window, or the first one alone, and their weight.
    fn next_slice(&self, columns: &[ArrayRef], rows: Range<usize>, mut most: usize) -> Result<(Range<usize>, usize)> {
        loop {
            // In equal parts, so that the last is not a sliver.
            let count = rows.len().div_ceil(rows.len().div_ceil(most));
            let slice = rows.start..rows.start + count;
            let weights =
                columns.iter().zip(&self.shapes.columns).map(|(column, shape)| weigh(column, shape, slice.clone()));
            let weight = weights.fold(count * ROW_WEIGHT, usize::saturating_add);
            if count == 1 && weight > MAX_BLOCK_BYTES {
                return Err(Error::RowTooLarge { bytes: weight, limit: MAX_BLOCK_BYTES });
            }
            if weight <= self.window || count == 1 {
                return Ok((slice, weight));
            }
            most = (count * self.window / weight).clamp(1, count - count.div_ceil(16));
        }
    }

    fn stage_rows(&mut self, columns: &[ArrayRef], len: usize, ids: Option<&[u32]>, weight: usize) -> Result<()> {
        let (started, times) = (Instant::now(), &mut self.summary.times);
        if let Some(sorter) = &mut self.sorter {
            return sorter.push(columns, len).map(|()| times.partition += started.elapsed());
        }
        let mut assigned = Vec::new();
        if ids.is_none() {
            assigned.resize(len, 0);
            self.assigner.assign(columns, &mut assigned)?;
        }
        let partitioned = Instant::now();
        self.stage.push(columns, ids.unwrap_or(&assigned), weight, self.window)?;
        times.partition += partitioned - started;
        times.split += partitioned.elapsed();
        Ok(())
    }

    fn holds_rows(&self) -> bool {
        self.stage.rows() > 0 || self.sorter.as_ref().is_some_and(|sorter| sorter.memory() > 0)
    }

    /// All the memory that it takes to hold a further slice of this weight, and then to flush without asking for more.
    fn memory_for(&self, weight: usize) -> usize {
        match &self.sorter {
            Some(sorter) => {
                self.fixed_memory + sorter.memory() + Sorter::growth(weight) + self.stage.overhead() + self.buffer()
            }
            None => self.fixed_memory + self.stage.memory() + self.stage.growth(weight) + self.working_memory(weight),
        }
    }

    /// A window needs itself, its permutations, its sections and its blocks. A heavier row is encoded where it lies.
    fn working_memory(&self, weight: usize) -> usize {
        let staged = self.stage.weight() + weight;
        let (window, heaviest) = (self.flush_window(staged).min(staged), self.heaviest.max(weight));
        let symbols = Encoder::symbol_memory(&self.shapes, self.codec, window).max(self.stats.table_memory());
        let fixed = 3 * self.stage.overhead() + Encoder::OVERHEAD + self.buffer() + symbols;
        fixed
            + (5 * window + Encoder::scale_memory(&self.shapes, window)).max(heaviest / 2 * 5)
            + self.codec.memory(window.max(heaviest))
    }

    /// The window of a flush of rows of this weight.
    fn flush_window(&self, staged: usize) -> usize {
        (staged / WINDOWS_PER_FLUSH).min(self.widest_window).max(self.window)
    }

    /// The size of the buffer in front of a spill file.
    fn buffer(&self) -> usize {
        (self.window / 16).max(4 << 10)
    }

    /// Answers a refusal of `needed` bytes for a slice: by spilling, or else by working in smaller steps.
    fn make_room(&mut self, needed: usize, rows: usize, weight: usize, sink: Sink) -> Result<()> {
        if self.holds_rows() || self.stats.table_memory() > 0 {
            return self.spill(sink);
        }
        let window = if rows > 1 { self.window.min(weight) } else { self.window };
        if self.window == WINDOW_WEIGHTS.start {
            return self.reservation.require(needed);
        }
        self.window = (window / 2).max(WINDOW_WEIGHTS.start);
        Ok(())
    }

    /// Moves all rows out of memory, and gives their memory back.
    pub fn spill(&mut self, sink: Sink) -> Result<()> {
        self.spill_requested.store(false, Relaxed);
        self.unload(sink)?;
        self.stats.drop_tables();
        self.reservation.shrink_to(self.fixed_memory);
        Ok(())
    }

    /// The same, but keeps the tables of symbols for the rows to come.
    fn unload(&mut self, sink: Sink) -> Result<()> {
        let (started, buffer) = (Instant::now(), self.buffer());
        match &mut self.sorter {
            Some(sorter) if sorter.memory() > 0 => {
                let before = sorter.runs.bytes();
                sorter.spill(buffer)?;
                self.summary.spills += 1;
                self.summary.spilled_bytes += sorter.runs.bytes() - before;
                self.summary.times.partition += started.elapsed();
            }
            _ => self.flush(self.streams, sink)?,
        }
        (self.heaviest, self.window) = (0, self.full_window);
        self.reservation.shrink_to(self.fixed_memory + self.stats.table_memory());
        Ok(())
    }

    /// Encodes the staged rows into the sink if `to_sink`, and otherwise into a new run.
    fn flush(&mut self, to_sink: bool, sink: Sink) -> Result<()> {
        if self.stage.rows() == 0 {
            return Ok(());
        }
        let (buffer, window) = (self.buffer(), self.flush_window(self.stage.weight()));
        let limits = Limits {
            block_bytes: self.max_block_bytes,
            group_bytes: (window.min(self.stage.weight()) / 16).min(128 << 10),
            window_weight: window.min(self.stage.weight()),
            block_weight: self.window,
            rows: self.stage.rows(),
        };
        let mut encoder = Encoder::new(&self.shapes, self.codec, limits, &mut self.stats);
        let (started, summary, stage) = (Instant::now(), &mut self.summary, &mut self.stage);
        let before = summary.times.total();
        let mut drain = |write: &mut dyn FnMut(u32, &[u8]) -> Result<()>| {
            let Summary { partition_bytes, partition_rows, blocks, times, .. } = summary;
            stage.drain(window, |window| {
                encoder.encode(window, times, &mut |Block { partition, rows, bytes }| {
                    partition_bytes[partition as usize] += bytes.len() as u64;
                    partition_rows[partition as usize] += rows as u64;
                    *blocks += 1;
                    write(partition, bytes)
                })
            })
        };
        if to_sink {
            drain(&mut |partition, bytes| Ok(sink(partition, bytes)?))?;
        } else {
            let before = self.runs.bytes();
            self.runs.add(buffer, |run| drain(&mut |partition, bytes| run.write(partition, bytes)))?;
            summary.spills += 1;
            summary.spilled_bytes += self.runs.bytes() - before;
        }
        summary.times.split += unaccounted(started, before, &summary.times);
        Ok(())
    }

    /// Hands everything to the sink, and returns the summary with the reservation that still covers it.
    pub fn finish(mut self, sink: Sink) -> Result<(Summary, Reservation)> {
        self.stage_sorted_rows(sink)?;
        self.flush(self.runs.len() == 0, sink)?;
        self.stats.drop_tables();
        if self.runs.len() > 0 {
            let (started, partitions) = (Instant::now(), self.summary.partition_rows.len());
            let memory = self.reserve_merge(self.runs.merge_memory(Ties::Stable), 8 * self.full_window)?;
            self.runs.merge(Ties::Stable, memory, &mut |partition, bytes| {
                if partition as usize >= partitions {
                    return Err(crate::spill::damaged().into());
                }
                Ok(sink(partition, bytes)?)
            })?;
            self.summary.times.merge += started.elapsed();
        }
        self.reservation.shrink_to(self.fixed_memory);
        self.summary.peak_memory = self.reservation.peak();
        Ok((self.summary, self.reservation))
    }

    /// Reserves what can be had of the `useful` memory for a merge, up to `share` beyond the least, and returns it.
    fn reserve_merge(&mut self, useful: Range<usize>, share: usize) -> Result<usize> {
        let mut extra = useful.len().min(share);
        while extra > 0 && !self.reservation.grow_to(self.fixed_memory + useful.start + extra) {
            extra /= 4;
        }
        self.reservation.require(self.fixed_memory + useful.start + extra)?;
        Ok(useful.start + extra)
    }

    /// Moves the rows of a sorted round robin on to the stage, in order.
    fn stage_sorted_rows(&mut self, sink: Sink) -> Result<()> {
        let Some(sorter) = &self.sorter else { return Ok(()) };
        // The rows stay in memory only if the stage can have as much again.
        let both = self.fixed_memory + 2 * sorter.memory() + 8 * self.full_window.min(sorter.memory());
        if sorter.runs.len() > 0 || !self.reservation.grow_to(both) {
            self.spill(sink)?;
        }
        let sorter = self.sorter.take().expect("it was there above");
        let (started, before) = (Instant::now(), self.summary.times.total());
        // A host's budget may be far below the window, but it has granted this much before.
        let step = self.full_window.min(self.reservation.peak() / WINDOWS_PER_LIMIT);
        let merge = if sorter.runs.len() > 0 {
            self.reserve_merge(sorter.runs.merge_memory(Ties::ByContent), 4 * step)?
        } else {
            0
        };
        let held = sorter.memory() + merge + sorter.drain_memory(step);
        self.fixed_memory += held;
        self.reservation.require(self.fixed_memory)?;
        sorter.drain(merge, step, |columns, len| self.push(columns, len, None, sink))?;
        self.fixed_memory -= held;
        self.summary.times.partition += unaccounted(started, before, &self.summary.times);
        Ok(())
    }
}

/// The time since `started` that no phase has claimed, given their total at that moment.
fn unaccounted(started: Instant, before: Duration, times: &PhaseTimes) -> Duration {
    started.elapsed().saturating_sub(times.total() - before)
}
