//! From windows of staged rows to finished blocks.

mod column;
mod dictionary;
mod probe;
mod sections;
mod stream;
mod text;

use std::ops::Range;
use std::time::{Duration, Instant};

use self::column::{ColumnWriter, Probes};
use self::sections::Sections;
use self::stream::Stream;
use crate::format::{Codec, Compressor, Header};
use crate::shape::Shapes;
use crate::stage::Window;
use crate::{Error, PhaseTimes, Result};

/// How well each of a schema's columns compresses, which outlives a flush.
pub(crate) struct CompressionStats(Vec<Probes>);

impl CompressionStats {
    pub fn new(shapes: &Shapes) -> Self {
        Self(vec![Probes::default(); shapes.nodes])
    }

    /// The most that it takes.
    pub fn memory(shapes: &Shapes) -> usize {
        shapes.nodes * size_of::<Probes>() + shapes.string_nodes * text::TextProbe::MEMORY
    }
}

/// A finished block.
pub(crate) struct Block<'a> {
    pub partition: u32,
    pub rows: usize,
    pub bytes: &'a [u8],
}

/// A block that lacks only its checksum, and where it lies in the buffer of direct sections.
struct Pending {
    partition: u32,
    rows: usize,
    frame: Range<usize>,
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

    pub fn new(shapes: &'a Shapes, codec: Codec, limits: Limits, stats: &'a mut CompressionStats) -> Self {
        Self {
            shapes,
            fingerprint: shapes.fingerprint(),
            limits,
            columns: ColumnWriter::new(codec, limits.window_weight, &mut stats.0),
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
        let mut streams = Vec::with_capacity(window.columns.len());
        for (column, shape) in window.columns.iter().zip(&self.shapes.columns) {
            streams.push(Stream::new(column, shape, first.start..last.end, window.dictionaries)?);
        }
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
            for stream in &mut *streams {
                self.columns.write(stream, rows.start..rows.start + count)?;
            }
            let sections = &mut self.columns.sections;
            let len = sections.len() - body + Header::MAX_OVERHEAD;
            let cap = self.limits.block_bytes;
            if len > cap || count == self.block_rows {
                self.block_rows = (count.saturating_mul(cap - cap / 8) / len).max(1);
            }
            // A single row may yet fit once it is compressed.
            if len <= cap || count == 1 {
                let frame = self.frame(body, count)?;
                if frame.len() > cap {
                    return Err(Error::RowTooLarge { bytes: frame.len(), limit: cap });
                }
                self.pending.push(Pending { partition, rows: count, frame });
                return Ok(count);
            }
            sections.direct.truncate(body);
            sections.compressed.clear();
        }
    }

    /// Builds a block around the direct section that starts at `body`, and returns where it lies.
    fn frame(&mut self, body: usize, rows: usize) -> Result<Range<usize>> {
        let Sections { direct, compressed, compressor, .. } = &mut self.columns.sections;
        let (fingerprint, direct_len, expanded_len) = (self.fingerprint, direct.len() - body, compressed.len());
        let mut header = Header { codec: 0, fingerprint, rows, direct_len, stored_len: expanded_len, expanded_len };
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
        let room = direct.values_mut()[..body].last_chunk_mut().expect("room was left for the header");
        Ok(body - Header::MAX_LEN + header.write(room)..direct.len())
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
            let (covered, stated) = frames[block.frame.clone()].split_last_chunk_mut().expect("a block has a checksum");
            let mut checksum = self.checksum.clone();
            checksum.update(covered);
            *stated = checksum.finalize().to_le_bytes();
        }
        let summed = Instant::now();
        for Pending { partition, rows, frame } in self.pending.drain(..) {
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
