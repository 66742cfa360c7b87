//! Where rows come from and where they go: tables, the scan, whole files and writes.

mod conform;
mod csv;
mod deferred;
mod deleted_keys;
mod deletes;
mod field_ids;
mod folders;
mod fragment;
mod host_file;
mod listing;
mod mapping;
mod morsel;
mod names;
mod parquet;
mod prune;
mod read;
mod read_ahead;
mod scan;
mod source;
mod stream;
mod tables;
mod time_zones;
mod write;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use self::deferred::{DeferredSplit, Recovery, Split};
pub use self::deleted_keys::DeletedKeys;
pub use self::host_file::{HostFile, Prefetch};
pub use self::parquet::{ChecksumMismatch, LocalFile, ParquetSplit, ParquetWriter, Quirks};
pub use self::read::FileReader;
pub(crate) use self::scan::{Table, as_floats};
pub use self::source::{BatchSource, Batches};
pub use self::tables::Tables;
pub(crate) use self::time_zones::has_local_time;
pub use self::write::FileWriter;
pub(crate) use self::write::{Destination, write};
use crate::rel::FileFormat;

impl FileFormat {
    /// Explains the error of a file whose footer cannot be read.
    fn unreadable(self, error: impl std::fmt::Display) -> String {
        match self {
            Self::Parquet => format!("not Parquet, or cut short or damaged ({error})"),
            Self::Arrow => format!("not the Arrow IPC file format: perhaps the stream format, or cut short ({error})"),
            Self::Csv => error.to_string(),
        }
    }

    fn require(path: &Path) -> crate::Result<Self> {
        Self::of(path).ok_or_else(|| crate::Error::file(path, "the name must end in .parquet, .arrow or .csv"))
    }
}

/// Where Hadoop keeps the checksums of a local file.
fn checksum_file(path: &Path) -> PathBuf {
    path.with_file_name(OsString::from_iter([".".as_ref(), path.file_name().unwrap_or_default(), ".crc".as_ref()]))
}
