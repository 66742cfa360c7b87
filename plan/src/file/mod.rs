//! Whole data files, read as a stream and written atomically.

mod categories;
pub mod leaves;
pub(crate) mod page_checksums;
mod reader;
mod row_groups;
mod template;
mod writer;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub use self::reader::FileReader;
pub(crate) use self::reader::{Batches, Contents};
pub(crate) use self::template::Template;
pub use self::writer::FileWriter;
pub(crate) use self::writer::parquet_type;

/// How a data file is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Apache Parquet.
    Parquet,
    /// The Arrow IPC file format.
    Arrow,
}

impl FileFormat {
    /// The format that a path's extension names, in any letter case: `.parquet`, or `.arrow`, `.feather` or `.ipc`.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "parquet" => Some(Self::Parquet),
            "arrow" | "feather" | "ipc" => Some(Self::Arrow),
            _ => None,
        }
    }

    /// Explains the error of a file whose footer cannot be read.
    pub(crate) fn unreadable(self, error: impl std::fmt::Display) -> String {
        match self {
            Self::Parquet => format!("not Parquet, or cut short or damaged ({error})"),
            Self::Arrow => format!("not the Arrow IPC file format: perhaps the stream format, or cut short ({error})"),
        }
    }

    pub(crate) fn require(path: &Path) -> crate::Result<Self> {
        Self::of(path).ok_or_else(|| crate::Error::file(path, "the name must end in .parquet or .arrow"))
    }
}

/// Where Hadoop keeps the checksums of a local file.
pub(crate) fn checksum_file(path: &Path) -> PathBuf {
    path.with_file_name(OsString::from_iter([".".as_ref(), path.file_name().unwrap_or_default(), ".crc".as_ref()]))
}
