//! A Parquet file's bytes: on a local disk, or wherever a host reads them from.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use farro_kernels::arrow::buffer::Buffer;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::page_checksums;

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

    /// Whether a short read is cheap, as from a local disk. The file is then asked for one page at a time.
    fn is_local(&self) -> bool {
        false
    }
}

/// Enough for a page's header, unless that has long statistics.
const HEADER_BYTES: usize = 256;

/// An open file, as the `parquet` crate reads it.
#[derive(Clone)]
pub(super) struct Storage {
    file: Arc<dyn HostFile>,
    /// Runs of its bytes, each with its offset.
    fetched: Arc<[(u64, Bytes)]>,
    hides_checksums: bool,
}

impl Storage {
    pub fn new(file: Arc<dyn HostFile>) -> Self {
        Self { file, fetched: Arc::default(), hides_checksums: false }
    }

    /// The same file, ready for the pages in these ranges. Those that touch are fetched as one.
    pub fn for_pages(&self, mut ranges: Vec<Range<u64>>, verify_checksums: bool) -> Result<Self, ParquetError> {
        ranges.retain(|_| !self.file.is_local());
        ranges.sort_by_key(|range| range.start);
        let fetch = |run: &[Range<u64>]| {
            let (start, end) = (run[0].start, run[run.len() - 1].end);
            self.get_bytes(start, (end - start) as usize).map(|bytes| (start, bytes))
        };
        let fetched = ranges.chunk_by(|a, b| a.end >= b.start).map(fetch).collect::<Result<_, _>>()?;
        Ok(Self { file: self.file.clone(), fetched, hides_checksums: !verify_checksums })
    }

    /// What has been fetched from `start` on.
    fn fetched(&self, start: u64) -> Option<Bytes> {
        self.fetched.iter().find_map(|(offset, bytes)| {
            let skipped = start.checked_sub(*offset).filter(|&skipped| skipped < bytes.len() as u64)?;
            Some(bytes.slice(skipped as usize..))
        })
    }
}

impl Length for Storage {
    fn len(&self) -> u64 {
        self.file.size()
    }
}

impl ChunkReader for Storage {
    type T = BufReader<Rest>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Rest { storage: self.clone(), position: start }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if let Some(bytes) = self.fetched(start).filter(|bytes| bytes.len() >= length) {
            return Ok(bytes.slice(..length));
        }
        match start.checked_add(length as u64).filter(|&end| end <= self.len()) {
            Some(end) => Ok(self.file.read_buffer(start..end)?.into()),
            None => Err(ParquetError::EOF(format!("{length} bytes at {start} pass the end of the file"))),
        }
    }
}

/// A file from a page's header on.
pub(super) struct Rest {
    storage: Storage,
    position: u64,
}

impl Read for Rest {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let (start, storage) = (self.position.min(self.storage.len()), &mut self.storage);
        let bytes = match storage.fetched(start) {
            Some(bytes) => bytes,
            None => storage.file.read_buffer(start..storage.len().min(start + out.len() as u64))?.into(),
        };
        let count = bytes.len().min(out.len());
        out[..count].copy_from_slice(&bytes[..count]);
        if std::mem::take(&mut storage.hides_checksums) {
            page_checksums::hide(&mut out[..count]);
        }
        self.position += count as u64;
        Ok(count)
    }
}
