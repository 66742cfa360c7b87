//! A file on a local disk, which fails once it has other contents than those whose footer was read.

use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;
use std::time::SystemTime;

use farro_kernels::arrow::buffer::Buffer;
use parquet::file::FOOTER_SIZE;

use super::HostFile;
use super::checksums::Checksums;

/// An open file on a local disk, as a [`HostFile`] that a host can wrap, or have verified by Hadoop's checksums.
///
/// It is still read in its old form once another file has taken its name. A read fails once its length or its Parquet
/// footer has been changed in place.
///
/// ```
/// # use std::sync::Arc;
/// use farro_plan::{LocalFile, ParquetSplit};
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/spark.parquet");
/// let split = ParquetSplit::open_hosted(path, Arc::new(LocalFile::open_checked(path)?), 0..u64::MAX)?;
/// # Ok::<(), farro_plan::BoxError>(())
/// ```
#[derive(Debug)]
pub struct LocalFile {
    file: File,
    version: Version,
    /// The time of modification at which it was last found to be of that version.
    confirmed: Mutex<Option<SystemTime>>,
    checksums: Option<Checksums>,
}

/// What tells one content of a path from another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Version {
    size: u64,
    inode: u64,
    modified: Option<SystemTime>,
    /// A checksum of the footer, which decides where only the time differs: backups and `touch` change that.
    footer: u32,
}

fn inode(about: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(about);
    #[cfg(not(unix))]
    return 0;
}

fn footer_checksum(file: &File, size: u64) -> io::Result<u32> {
    let tail = read_range(file, size.saturating_sub(FOOTER_SIZE as u64)..size)?;
    let Some(&[a, b, c, d, b'P', b'A', b'R', b'1']) = tail.first_chunk() else { return Ok(0) };
    let start = size.checked_sub(FOOTER_SIZE as u64 + u64::from(u32::from_le_bytes([a, b, c, d])));
    Ok(crc32fast::hash(&read_range(file, start.unwrap_or(size)..size)?))
}

/// The bytes of a range, as far as the file has them.
pub(super) fn read_range(file: &File, range: Range<u64>) -> io::Result<Vec<u8>> {
    let length = (range.end - range.start) as usize;
    let mut bytes = Vec::with_capacity(length);
    while bytes.len() < length {
        let offset = range.start + bytes.len() as u64;
        match fill(file, &mut bytes, offset) {
            Ok(0) => break,
            Err(error) if error.kind() != io::ErrorKind::Interrupted => return Err(error),
            _ => {}
        }
    }
    bytes.truncate(length);
    Ok(bytes)
}

/// Reads into a vector's spare capacity, which is not zeroed first.
#[cfg(unix)]
fn fill(file: &File, bytes: &mut Vec<u8>, offset: u64) -> io::Result<usize> {
    Ok(rustix::io::pread(file, rustix::buffer::spare_capacity(bytes), offset)?)
}

#[cfg(windows)]
fn fill(file: &File, bytes: &mut Vec<u8>, offset: u64) -> io::Result<usize> {
    let filled = bytes.len();
    bytes.resize(bytes.capacity(), 0);
    let count = std::os::windows::fs::FileExt::seek_read(file, &mut bytes[filled..], offset);
    bytes.truncate(filled + count.as_ref().map_or(0, |count| *count));
    count
}

impl LocalFile {
    /// Opens whatever the path holds.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        let about = file.metadata()?;
        let (size, modified) = (about.len(), about.modified().ok());
        let version = Version { size, inode: inode(&about), modified, footer: footer_checksum(&file, size)? };
        Ok(Self { file, version, confirmed: Mutex::new(modified), checksums: None })
    }

    /// The same, to be read as Hadoop's `LocalFileSystem` does: against any `.crc` file beside it.
    pub fn open_checked(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = Self::open(&path)?;
        Ok(Self { checksums: Checksums::beside(path.as_ref(), file.size())?, ..file })
    }

    /// Opens a path that must still hold this version.
    pub(super) fn reopen(path: &Path, version: Version) -> io::Result<Self> {
        let file = Self { file: File::open(path)?, version, confirmed: Mutex::new(version.modified), checksums: None };
        file.confirm().map(|()| file)
    }

    pub(super) fn version(&self) -> Version {
        self.version
    }

    fn confirm(&self) -> io::Result<()> {
        let (about, Version { size, footer, .. }) = (self.file.metadata()?, self.version);
        let mut confirmed = self.confirmed.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        if (about.len(), inode(&about)) != (size, self.version.inode)
            || (*confirmed != about.modified().ok() && footer_checksum(&self.file, size)? != footer)
        {
            return Err(io::Error::other("the file changed while it was being read"));
        }
        *confirmed = about.modified().ok();
        Ok(())
    }
}

impl HostFile for LocalFile {
    fn size(&self) -> u64 {
        self.version.size
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.read_buffer(range).map(|bytes| bytes.to_vec())
    }

    fn read_buffer(&self, range: Range<u64>) -> io::Result<Buffer> {
        if range.start > range.end || range.end > self.size() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let around = self.checksums.as_ref().map_or(range.clone(), |checksums| checksums.around(&range));
        let bytes = read_range(&self.file, around.clone())?;
        if bytes.len() as u64 != around.end - around.start {
            return self.confirm().and(Err(io::ErrorKind::UnexpectedEof.into()));
        }
        match &self.checksums {
            Some(checksums) => checksums.verify(around.start, &bytes, &|| self.confirm())?,
            None => self.confirm()?,
        }
        Ok(Buffer::from_vec(bytes)
            .slice_with_length((range.start - around.start) as usize, (range.end - range.start) as usize))
    }

    fn is_local(&self) -> bool {
        true
    }
}
