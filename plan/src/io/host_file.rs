//! Files that a host reads, and the requests for their bytes.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::buffer::Buffer;

/// A file that a host reads for us, as from an object store. It is asked for few and long ranges: the footer, the page
/// indexes, and each column of a row group.
///
/// ```
/// # use std::{io, ops::Range, sync::Arc};
/// use farro_plan::{HostFile, ParquetSplit};
///
/// struct Downloaded(Vec<u8>);
///
/// impl HostFile for Downloaded {
///     fn size(&self) -> u64 {
///         self.0.len() as u64
///     }
///
///     fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
///         Ok(self.0[range.start as usize..range.end as usize].to_vec())
///     }
/// }
///
/// # let bytes = std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/spark.parquet")).unwrap();
/// let split = ParquetSplit::open_hosted("events/part-0", Arc::new(Downloaded(bytes)), 0..u64::MAX)?;
/// # Ok::<(), farro_plan::Error>(())
/// ```
pub trait HostFile: Send + Sync {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// All the bytes of a range that lies within the file.
    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>>;

    /// The same in a buffer that may be a slice of a larger one, which saves a copy to a file that has a cache or reads
    /// whole blocks. The scan calls only this, and by default it calls [`read`](Self::read).
    fn read_buffer(&self, range: Range<u64>) -> io::Result<Buffer> {
        self.read(range).map(Buffer::from_vec)
    }

    /// Whether a short read is cheap, as from a local disk. The file is then asked for one page at a time, or a few small ones.
    fn is_local(&self) -> bool {
        false
    }

    /// Starts to fetch a range in the background, in one request. A file that does so is asked for nearby ranges as one,
    /// and for those of later row groups while earlier ones are decoded.
    ///
    /// If the request fails, the scan asks [`read`](Self::read) for just the bytes that it needs, once it needs them. The
    /// range with the footer may be asked for twice, and the second should then share the first's request.
    fn prefetch(&self, _range: Range<u64>) -> Option<Box<dyn Prefetch>> {
        None
    }

    /// The most bytes that a scan may prefetch before it needs them. They are also reserved from the query's memory.
    fn read_ahead_limit(&self) -> usize {
        usize::MAX
    }
}

/// A range of a [`HostFile`] that is on its way. Dropping it cancels the request and frees the bytes.
pub trait Prefetch: Send + Sync {
    /// Whether the request has ended, in success or failure.
    fn is_done(&self) -> bool;

    /// Waits for the request, and gives a part of its range, by offsets in the file. The part may be empty.
    fn read(&self, range: Range<u64>) -> io::Result<Buffer>;
}

/// Fetching this much costs less time than another request to an object store does.
pub(super) const GAP: u64 = 1 << 20;

/// Ranges are joined up to this length, so that a row group of the usual size comes over two connections.
const MAX_JOINED: u64 = 64 << 20;

/// A longer column chunk is not prefetched, since the host would hold it in one piece.
const MAX_REQUEST: u64 = 256 << 20;

/// Sorts ranges, and joins those that are near each other.
pub(super) fn join(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty() && range.end - range.start <= MAX_REQUEST);
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let is_near = next.start <= last.end + GAP && next.end - last.start <= MAX_JOINED;
        if is_near {
            last.end = last.end.max(next.end);
        }
        is_near
    });
    ranges
}

pub(super) fn total_length(ranges: &[Range<u64>]) -> u64 {
    ranges.iter().map(|range| range.end - range.start).sum()
}

/// The end of a file that is likely to have its footer and page index. That is all of a small file.
pub(super) fn tail(file: &dyn HostFile) -> Range<u64> {
    let size = file.size();
    if size <= GAP { 0..size } else { size - (size / 128).clamp(GAP / 4, 2 * GAP)..size }
}

/// A [`Prefetch`] and its range.
#[derive(Clone)]
pub(super) struct Request {
    pub range: Range<u64>,
    pub bytes: Arc<dyn Prefetch>,
}

impl Request {
    pub fn start(file: &dyn HostFile, range: Range<u64>) -> Option<Self> {
        Some(Self { bytes: file.prefetch(range.clone())?.into(), range })
    }

    pub fn covers(&self, range: &Range<u64>) -> bool {
        self.range.start <= range.start && range.end <= self.range.end
    }

    /// Waits for it to end.
    pub fn succeeds(&self) -> bool {
        self.bytes.read(self.range.start..self.range.start).is_ok()
    }
}
