//! A Parquet file's bytes: on a local disk, or wherever a host reads them from.

use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

use super::page_checksums;
use crate::exec::lock;
use crate::io::host_file::{HostFile, Request};

/// Enough for a page's header, unless that has long statistics.
const HEADER_BYTES: usize = 256;

/// A local page of up to this size is read with as many bytes again as this many more would have.
const SMALL_PAGE: usize = 16 << 10;
const PAGES_AHEAD: usize = 7;

/// Saves system calls on a local file: a page comes with the next one's header, and a small page with the next few.
struct Window {
    /// One column chunk. The pages of several are read by turns, and would put each other out of the window.
    chunk: Range<u64>,
    /// What the last read had, and its offset.
    latest: Mutex<(u64, Bytes)>,
}

impl Window {
    fn read(&self, file: &dyn HostFile, start: u64, length: usize) -> io::Result<Bytes> {
        let end = start + length as u64;
        let ahead = HEADER_BYTES + if length <= SMALL_PAGE { length * PAGES_AHEAD } else { 0 };
        let limit = (end + ahead as u64).min(self.chunk.end).min(file.size());
        let bytes = Bytes::from(file.read_buffer(start..limit.max(end))?);
        *lock(&self.latest) = (start, bytes.clone());
        Ok(bytes.slice(..length))
    }
}

/// An open file, as the `parquet` crate reads it.
#[derive(Clone)]
pub(super) struct Storage {
    file: Arc<dyn HostFile>,
    /// Runs of its bytes, each with its offset.
    fetched: Arc<[(u64, Bytes)]>,
    /// Runs that the host fetches and holds, from which a short read is cheap.
    requests: Arc<[Request]>,
    window: Option<Arc<Window>>,
    hides_checksums: bool,
}

impl Storage {
    pub fn new(file: Arc<dyn HostFile>, tail: Option<Request>) -> Self {
        Self {
            file,
            fetched: Arc::default(),
            requests: tail.into_iter().collect(),
            window: None,
            hides_checksums: false,
        }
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
            !is_covered && self.request(range).map(|it| requests.push(it.clone())).is_none()
        });
        ranges.sort_by_key(|range| range.start);
        let whole = |run: &[Range<u64>]| run[0].start..run.iter().fold(0, |end, range| range.end.max(end));
        let runs = ranges.chunk_by(|a, b| a.end >= b.start).map(whole);
        let fetch =
            |run: Range<u64>| self.get_bytes(run.start, (run.end - run.start) as usize).map(|bytes| (run.start, bytes));
        let (fetched, window) = match &ranges[..] {
            _ if !self.file.is_local() => (runs.map(fetch).collect::<Result<_, _>>()?, None),
            [only] => (Arc::default(), Some(Arc::new(Window { chunk: only.clone(), latest: Mutex::default() }))),
            _ => (Arc::default(), None),
        };
        let (file, hides_checksums) = (self.file.clone(), !verify_checksums);
        Ok(Self { file, fetched, requests: requests.into(), window, hides_checksums })
    }

    /// What has been fetched from `start` on.
    fn fetched(&self, start: u64) -> Option<Bytes> {
        let rest = |(offset, bytes): &(u64, Bytes)| {
            let skipped = start.checked_sub(*offset).filter(|&skipped| skipped < bytes.len() as u64)?;
            Some(bytes.slice(skipped as usize..))
        };
        self.fetched.iter().find_map(rest).or_else(|| rest(&lock(&self.window.as_ref()?.latest)))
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
            Some(_) if let Some(window) = &self.window => Ok(window.read(&*self.file, start, length)?),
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
        // A checksum is only hidden in a header that comes whole, and a window may end anywhere.
        let fetched =
            storage.fetched(start).filter(|bytes| storage.window.is_none() || bytes.len() as u64 >= end - start);
        let bytes = match (fetched, storage.requests.iter().find(|it| it.range.contains(&start))) {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::LocalFile;

    #[test]
    fn a_header_comes_whole_wherever_the_window_ends() {
        let (file, bytes) = (tempfile::NamedTempFile::new().unwrap(), Vec::from_iter((0..2000).map(|at| at as u8)));
        std::fs::write(&file, &bytes).unwrap();
        let whole = Storage::new(Arc::new(LocalFile::open(&file).unwrap()), None);
        let storage = whole.for_pages(Vec::from_iter(std::iter::once(0..1500)), true).unwrap();
        for start in 10..1000 {
            assert_eq!(storage.get_bytes(0, 10).unwrap(), bytes[..10]);
            let mut header = [0; HEADER_BYTES];
            assert_eq!(storage.get_read(start as u64).unwrap().read(&mut header).unwrap(), HEADER_BYTES);
            assert_eq!(header, bytes[start..][..HEADER_BYTES]);
        }
    }
}
