//! A local file as Hadoop's `LocalFileSystem` reads it: against its checksums, and with a count of the bytes.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use farro_plan::arrow::buffer::Buffer;
use farro_plan::{HostFile, LocalFile};

pub struct CountedFile {
    file: LocalFile,
    bytes_read: Arc<AtomicU64>,
}

impl CountedFile {
    pub fn open(path: &Path, verify: bool, bytes_read: Arc<AtomicU64>) -> io::Result<Self> {
        Ok(Self { file: if verify { LocalFile::open_checked(path) } else { LocalFile::open(path) }?, bytes_read })
    }
}

impl HostFile for CountedFile {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.read_buffer(range).map(|bytes| bytes.to_vec())
    }

    fn read_buffer(&self, range: Range<u64>) -> io::Result<Buffer> {
        self.bytes_read.fetch_add(range.end - range.start, Ordering::Relaxed);
        self.file.read_buffer(range)
    }

    fn is_local(&self) -> bool {
        true
    }
}
