//! Finding partitions in Spark's data and index files.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::byte_range;
use super::file::{naming, path_of};
use crate::Result;

/// The files that a [`FileSink`](crate::FileSink) committed.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # use farro_shuffle::{FileSink, Partitioning, WriteOptions, Writer};
/// use farro_shuffle::{MapFiles, ReadOptions, Reader};
///
/// # let batch = record_batch!(("id", Int64, [1, 2, 1]))?;
/// # let folder = tempfile::tempdir()?;
/// # let prefix = folder.path().join("map");
/// # let mut writer = Writer::new(batch.schema(), Partitioning::single(), FileSink::create(&prefix)?, WriteOptions::default())?;
/// # writer.push(&batch)?;
/// # writer.finish()?;
/// let files = MapFiles::open(&prefix)?;
/// let options = ReadOptions::default().with_expected_length(files.len(0..1)?);
/// assert_eq!(Reader::new(files.read(0..1)?, batch.schema(), options)?.next().transpose()?, Some(batch));
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct MapFiles {
    data: PathBuf,
    offsets: Vec<u64>,
}

impl MapFiles {
    /// Reads `PREFIX.index`, and checks that it describes a file as long as `PREFIX.data`.
    pub fn open(prefix: impl AsRef<Path>) -> Result<Self> {
        let (index, data) = (path_of(prefix.as_ref(), "index"), path_of(prefix.as_ref(), "data"));
        let bytes = fs::read(&index).map_err(naming("read", &index))?;
        let (entries, rest) = bytes.as_chunks();
        let offsets = Vec::from_iter(entries.iter().map(|&entry| u64::from_be_bytes(entry)));
        let invalid = |message| Err(io::Error::new(io::ErrorKind::InvalidData, message).into());
        let (&[0, .., end], [], true) = (&offsets[..], rest, offsets.is_sorted()) else {
            return invalid(format!("{} is damaged: it is not a list of offsets that rise from 0", index.display()));
        };
        let len = fs::metadata(&data).map_err(naming("read", &data))?.len();
        if len != end {
            return invalid(format!("{} ends at byte {len}, but its index at byte {end}", data.display()));
        }
        Ok(Self { data, offsets })
    }

    /// The number of partitions.
    pub fn partitions(&self) -> u32 {
        (self.offsets.len() - 1) as u32
    }

    /// The data file, for a host that opens or serves it in its own way.
    pub fn data_path(&self) -> &Path {
        &self.data
    }

    /// Where these partitions lie in the data file.
    pub fn range(&self, partitions: Range<u32>) -> Result<Range<u64>> {
        byte_range(&self.offsets, &partitions)
    }

    /// The bytes of these partitions.
    pub fn len(&self, partitions: Range<u32>) -> Result<u64> {
        self.range(partitions).map(|range| range.end - range.start)
    }

    /// Opens the stored bytes of these partitions.
    pub fn read(&self, partitions: Range<u32>) -> Result<io::Take<File>> {
        Ok(read_range(&self.data, self.range(partitions)?)?)
    }
}

fn read_range(path: &Path, range: Range<u64>) -> io::Result<io::Take<File>> {
    let mut file = File::open(path).map_err(naming("read", path))?;
    file.seek(SeekFrom::Start(range.start))?;
    Ok(file.take(range.end - range.start))
}
