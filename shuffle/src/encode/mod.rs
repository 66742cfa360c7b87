//! From windows of staged rows to finished blocks.

mod column;
mod dictionary;
mod nibbles;
mod probe;
mod scaled;
mod sections;
mod stream;
mod symbols;
mod text;

use std::ops::Range;
use std::time::{Duration, Instant};

use self::column::{Bulk, ColumnWriter, Probes};
use self::sections::Sections;
use self::stream::Stream;
use self::symbols::Symbols;
use self::text::{TextProbe, TextWriter};
use crate::format::{Codec, Compressor, FORMAT_VERSION, Header};
use crate::shape::Shapes;
use crate::stage::Window;
use crate::{Error, PhaseTimes, Result};

/// How well each of a schema's columns compresses, which outlives a flush.
pub(crate) struct CompressionStats(Vec<Probes>);

impl CompressionStats {
    pub fn new(shapes: &Shapes) -> Self {
        Self((0..shapes.nodes).map(|_| Probes::default()).collect())
    }

    /// The most that it takes, apart from tables of symbols.
    pub fn memory(shapes: &Shapes) -> usize {
        shapes.nodes * size_of::<Probes>() + shapes.string_nodes * TextProbe::MEMORY
    }

    fn tables(&self) -> usize {
        self.0.iter().filter(|probes| probes.text.has_symbols()).count()
    }

    /// What its tables of symbols take now.
    pub fn table_memory(&self) -> usize {
        self.tables() * Symbols::MEMORY
    }

    pub fn drop_tables(&mut self) {
        self.0.iter_mut().for_each(|probes| probes.text.forget_symbols());
    }
}

/// A finished block.
pub(crate) struct Block<'a> {
    pub partition: u32,
    pub rows: usize,
    pub bytes: &'a [u8],
}

/// A block that lacks only its checksums, and where it lies in the buffer of direct sections.
struct Pending {
    partition: u32,
    rows: usize,
    frame: Range<usize>,
    /// The length of its bulk section with that one's checksum.
    tail_len: usize,
}

/// Sizes for an [`Encoder`].
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// No block is longer.
    pub block_bytes: usize,
    /// Blocks are encoded, then summed, then delivered in groups of about this size. That keeps the clock out of the
    /// cost of a small block.
    pub group_bytes: usize,
    /// What a window weighs at most, unless it is a single row, and what a block should weigh at most.
    pub window_weight: usize,
    pub block_weight: usize,
    /// The rows of the whole flush.
    pub rows: usize,
}

/// Encodes the windows of one flush.
pub(crate) struct Encoder<'a> {
    shapes: &'a Shapes,
    fingerprint: u32,
    limits: Limits,
    columns: ColumnWriter<'a>,
    pending: Vec<Pending>,
    /// The codec's time for the pending blocks.
    compressing: Duration,
    checksum: crc32fast::Hasher,
    /// The rows that the next block is expected to hold within the cap.
    block_rows: usize,
}

impl<'a> Encoder<'a> {
    /// The memory that its buffers take however few the rows.
    pub const OVERHEAD: usize = 32 << 10;

    /// What it takes on top to turn the floats of a window of this weight into integers.
    pub fn scale_memory(shapes: &Shapes, weight: usize) -> usize {
        if shapes.has_floats { 5 * weight } else { 0 }
    }

    /// What it takes on top to write the text of a window of this weight with symbols.
    pub fn symbol_memory(shapes: &Shapes, codec: Codec, weight: usize) -> usize {
        match TextWriter::tables(weight, shapes.string_nodes, codec) {
            0 => 0,
            tables => tables * Symbols::MEMORY + TextWriter::memory(weight),
        }
    }

    pub fn new(shapes: &'a Shapes, codec: Codec, limits: Limits, stats: &'a mut CompressionStats) -> Self {
        let tables = TextWriter::tables(limits.window_weight, shapes.string_nodes, codec);
        if stats.tables() > tables {
            stats.drop_tables();
        }
        let text = TextWriter::new(limits.window_weight, tables - stats.tables());
        Self {
            shapes,
            fingerprint: shapes.fingerprint(),
            limits,
            columns: ColumnWriter::new(codec, text, &mut stats.0),
            pending: Vec::new(),
            compressing: Duration::ZERO,
            checksum: crc32fast::Hasher::new(),
            block_rows: usize::MAX,
        }
    }

    /// Hands the window's blocks to `deliver`, in order.
    pub fn encode(
        &mut self,
        window: &Window,
        times: &mut PhaseTimes,
        deliver: &mut dyn FnMut(Block) -> Result<()>,
    ) -> Result<()> {
        let mut started = Instant::now();
        let ([(_, first), ..], [.., (_, last)]) = (window.partitions, window.partitions) else { return Ok(()) };
        // A heavier row gets no working space.
        let may_scale = window.row_weight <= self.limits.window_weight;
        let mut streams = Vec::with_capacity(window.columns.len());
        for (column, shape) in window.columns.iter().zip(&self.shapes.columns) {
            streams.push(Stream::new(column, shape, first.start..last.end, window.dictionaries, may_scale)?);
        }
        self.columns.text.windows = self.limits.rows / (last.end - first.start);
        let most = (self.limits.block_weight / window.row_weight).max(1);
        for (partition, rows) in window.partitions {
            let mut start = rows.start;
            while start < rows.end {
                // In equal parts, so that the last is not a sliver.
                let left = rows.end - start;
                let count = if left <= most + most / 8 { left } else { left.div_ceil(left.div_ceil(most)) };
                start += self.encode_block(&mut streams, *partition, start..start + count)?;
                let held = self.columns.sections.direct.len() + 2 * self.pending.len() * size_of::<Pending>();
                if held >= self.limits.group_bytes {
                    started = self.finish_group(started, times, deliver)?;
                }
            }
        }
        self.finish_group(started, times, deliver).map(drop)
    }

    /// Encodes as many of `rows` as fit one block, and returns how many.
    fn encode_block(&mut self, streams: &mut [Stream], partition: u32, rows: Range<usize>) -> Result<usize> {
        // The header's length depends on the sections', so it is written last, back from their start.
        let body = self.columns.sections.direct.len() + Header::MAX_LEN;
        self.columns.sections.direct.skip(Header::MAX_LEN);
        loop {
            let count = rows.len().min(self.block_rows);
            let mut bulk = Bulk::new(count);
            for stream in &mut *streams {
                self.columns.write(stream, rows.start..rows.start + count, &mut bulk)?;
            }
            let sections = &mut self.columns.sections;
            let len = sections.len() - body + bulk.len() + Header::MAX_OVERHEAD;
            let cap = self.limits.block_bytes;
            if len > cap || count == self.block_rows {
                self.block_rows = (count.saturating_mul(cap - cap / 8) / len).max(1);
            }
            // A single row may yet fit once it is compressed.
            if len <= cap || count == 1 {
                let (frame, tail_len) = self.frame(body, count, &bulk)?;
                if frame.len() > cap {
                    return Err(Error::RowTooLarge { bytes: frame.len(), limit: cap });
                }
                self.pending.push(Pending { partition, rows: count, frame, tail_len });
                return Ok(count);
            }
            sections.direct.truncate(body);
            sections.compressed.clear();
        }
    }

    /// Builds a block around the direct section that starts at `body`, and returns where it lies and its tail's length.
    fn frame(&mut self, body: usize, rows: usize, bulk: &Bulk) -> Result<(Range<usize>, usize)> {
        let Sections { direct, compressed, compressor, .. } = &mut self.columns.sections;
        let (fingerprint, direct_len, expanded_len) = (self.fingerprint, direct.len() - body, compressed.len());
        let (version, stored_len, bulk_len) = (FORMAT_VERSION, expanded_len, bulk.len());
        let mut header =
            Header { version, codec: 0, fingerprint, rows, direct_len, stored_len, expanded_len, bulk_len };
        if expanded_len > 0 {
            let (started, stored) = (Instant::now(), direct.room(Compressor::bound(expanded_len)));
            match compressor.compress(compressed.values(), stored)? {
                len if len < expanded_len => (header.codec, header.stored_len) = (compressor.codec().id(), len),
                _ => stored[..expanded_len].copy_from_slice(compressed.values()),
            }
            compressed.clear();
            self.compressing += started.elapsed();
        }
        direct.skip(header.stored_len + Header::CHECKSUM_LEN);
        if bulk_len > 0 {
            direct.reserve(header.tail_len());
            bulk.payloads.iter().for_each(|payload| direct.extend(payload));
            direct.skip(Header::CHECKSUM_LEN);
        }
        let room = direct.values_mut()[..body].last_chunk_mut().expect("room was left for the header");
        Ok((body - Header::MAX_LEN + header.write(room)..direct.len(), header.tail_len()))
    }

    /// Sums and delivers the pending blocks, whose encoding began at `started`. Returns the time.
    fn finish_group(
        &mut self,
        started: Instant,
        times: &mut PhaseTimes,
        deliver: &mut dyn FnMut(Block) -> Result<()>,
    ) -> Result<Instant> {
        let (encoded, frames) = (Instant::now(), self.columns.sections.direct.values_mut::<u8>());
        for block in &self.pending {
            let (front, tail) = frames[block.frame.clone()].split_at_mut(block.frame.len() - block.tail_len);
            // The bulk section's checksum goes on from the front's.
            let mut checksum = self.checksum.clone();
            for (covered, stated) in [front, tail].into_iter().filter_map(<[u8]>::split_last_chunk_mut) {
                checksum.update(covered);
                *stated = checksum.clone().finalize().to_le_bytes();
            }
        }
        let summed = Instant::now();
        for Pending { partition, rows, frame, .. } in self.pending.drain(..) {
            deliver(Block { partition, rows, bytes: &frames[frame] })?;
        }
        self.columns.sections.direct.clear();
        let (delivered, compressing) = (Instant::now(), std::mem::take(&mut self.compressing));
        times.encode += (encoded - started).saturating_sub(compressing);
        times.compress += summed - encoded + compressing;
        times.write += delivered - summed;
        Ok(delivered)
    }
}
