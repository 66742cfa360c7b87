//! A Parquet file's bytes: on a local disk, or wherever a host reads them from.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::page_checksums;
use crate::io::host_file::{HostFile, Request};

/// Enough for a page's header, unless that has long statistics.
const HEADER_BYTES: usize = 256;

/// An open file, as the `parquet` crate reads it.
#[derive(Clone)]
pub(super) struct Storage {
    file: Arc<dyn HostFile>,
    /// Runs of its bytes, each with its offset.
    fetched: Arc<[(u64, Bytes)]>,
    /// Runs that the host fetches and holds, from which a short read is cheap.
    requests: Arc<[Request]>,
    hides_checksums: bool,
}

impl Storage {
    pub fn new(file: Arc<dyn HostFile>, tail: Option<Request>) -> Self {
        Self { file, fetched: Arc::default(), requests: tail.into_iter().collect(), hides_checksums: false }
    }

    pub fn with_requests(&self, more: &[Request]) -> Self {
        Self { requests: [&self.requests[..], more].concat().into(), ..self.clone() }
    }

    /// Waits for a request that has all of a range.
    fn request(&self, range: &Range<u64>) -> Option<&Request> {
        self.requests.iter().find(|request| request.covers(range) && request.succeeds())
    }

    /// The same file, ready for the pages in these ranges. Those that touch are fetched as one.
    pub fn for_pages(&self, mut ranges: Vec<Range<u64>>, verify_checksums: bool) -> Result<Self, ParquetError> {
        let mut requests = Vec::<Request>::new();
        ranges.retain(|range| {
            let is_covered = requests.iter().any(|request| request.covers(range));
            !self.file.is_local() && !is_covered && self.request(range).map(|it| requests.push(it.clone())).is_none()
        });
        ranges.sort_by_key(|range| range.start);
        let fetch = |run: &[Range<u64>]| {
            let (start, end) = (run[0].start, run.iter().fold(0, |end, range| range.end.max(end)));
            self.get_bytes(start, (end - start) as usize).map(|bytes| (start, bytes))
        };
        let fetched = ranges.chunk_by(|a, b| a.end >= b.start).map(fetch).collect::<Result<_, _>>()?;
        Ok(Self { file: self.file.clone(), fetched, requests: requests.into(), hides_checksums: !verify_checksums })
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
            Some(end) => {
                let mut requests = self.requests.iter().filter(|request| request.covers(&(start..end)));
                let prefetched = requests.find_map(|request| request.bytes.read(start..end).ok());
                Ok(prefetched.map_or_else(|| self.file.read_buffer(start..end), Ok)?.into())
            }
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
        let end = storage.len().min(start + out.len() as u64);
        let bytes = match (storage.fetched(start), storage.requests.iter().find(|it| it.range.contains(&start))) {
            (Some(bytes), _) => bytes,
            (None, Some(request)) => request.bytes.read(start..end.min(request.range.end))?.into(),
            (None, None) => storage.file.read_buffer(start..end)?.into(),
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
