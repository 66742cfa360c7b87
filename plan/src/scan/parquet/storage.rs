//! A Parquet file's bytes: on a local disk, or wherever a host reads them from.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytes::{Buf, Bytes};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};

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
}

#[derive(Clone)]
pub(super) enum Storage {
    Local(Arc<File>),
    /// The file, and some of its bytes with their offset.
    Hosted(Arc<dyn HostFile>, u64, Bytes),
}

impl Storage {
    pub fn open(path: &Path, host: Option<&Arc<dyn HostFile>>) -> io::Result<Self> {
        match host {
            Some(file) => Ok(Self::Hosted(file.clone(), 0, Bytes::new())),
            None => Ok(Self::Local(Arc::new(File::open(path)?))),
        }
    }

    /// The same file, ready for many small reads within `range`.
    pub fn fetching(&self, range: Range<u64>) -> Result<Self, ParquetError> {
        match self {
            Self::Local(_) => Ok(self.clone()),
            Self::Hosted(file, ..) => {
                let bytes = self.get_bytes(range.start, range.end.saturating_sub(range.start) as usize)?;
                Ok(Self::Hosted(file.clone(), range.start, bytes))
            }
        }
    }

    /// What has been fetched from `start` on.
    fn fetched(&self, start: u64) -> Option<Bytes> {
        let Self::Hosted(_, offset, bytes) = self else { return None };
        start
            .checked_sub(*offset)
            .filter(|&skipped| skipped < bytes.len() as u64)
            .map(|skipped| bytes.slice(skipped as usize..))
    }
}

impl Length for Storage {
    fn len(&self) -> u64 {
        match self {
            Self::Local(file) => file.len(),
            Self::Hosted(file, ..) => file.size(),
        }
    }
}

impl ChunkReader for Storage {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(match (self, self.fetched(start)) {
            (Self::Local(file), _) => Box::new(file.get_read(start)?),
            (_, Some(bytes)) => Box::new(bytes.reader()),
            (_, None) => Box::new(BufReader::new(Rest(self.clone(), start))),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        match (self, self.fetched(start).filter(|bytes| bytes.len() >= length)) {
            (Self::Local(file), _) => file.get_bytes(start, length),
            (_, Some(bytes)) => Ok(bytes.slice(..length)),
            (Self::Hosted(file, ..), None) => {
                match start.checked_add(length as u64).filter(|&end| end <= file.size()) {
                    Some(end) => Ok(file.read(start..end)?.into()),
                    None => Err(ParquetError::EOF(format!("{length} bytes at {start} pass the end of the file"))),
                }
            }
        }
    }
}

/// A file from an offset on.
struct Rest(Storage, u64);

impl Read for Rest {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.0.len().saturating_sub(self.1).min(out.len() as u64);
        let read = self.0.get_bytes(self.1, length as usize)?.reader().read(out)?;
        self.1 += read as u64;
        Ok(read)
    }
}
