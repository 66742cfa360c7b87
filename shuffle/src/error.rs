//! What can go wrong, and where.

use farro_kernels::arrow::schema::{ArrowError, DataType};

/// The result of a shuffle operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of the writer, the reader or a row conversion.
///
/// Each `offset` is that of a block's first byte, counted from the start of the reader's input.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message explains its fields")]
pub enum Error {
    /// A sink, a spill file or the reader's input failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The schema holds a union or a run-end encoded type.
    #[error("the shuffle does not support the type {data_type}")]
    #[non_exhaustive]
    UnsupportedType { data_type: DataType },
    /// A type is nested deeper than [`MAX_NESTING`](crate::MAX_NESTING).
    #[error("a type is past the limit of {} nested lists and structs", crate::MAX_NESTING)]
    #[non_exhaustive]
    TooDeep,
    /// A batch does not have the logical types that were declared.
    #[error("expected columns of types ({expected}), but got ({found})")]
    #[non_exhaustive]
    SchemaMismatch { expected: String, found: String },
    /// The call makes no sense, whatever the data.
    #[error("{0}")]
    InvalidArgument(String),
    /// The caller supplied an id that names no partition.
    #[error("row {row} is sent to partition {id}, but there are only {partitions}")]
    #[non_exhaustive]
    PartitionOutOfRange { row: usize, id: u32, partitions: u32 },
    /// The limit or the budget refused memory, and there was nothing left to spill.
    #[error("the shuffle needs at least {needed} bytes of memory to go on, which is more than it is allowed")]
    #[non_exhaustive]
    OutOfMemory { needed: usize },
    /// One row is larger than the sink's cap, or than the format allows.
    #[error("a row takes {bytes} bytes, but a block may hold only {limit}")]
    #[non_exhaustive]
    RowTooLarge { bytes: usize, limit: usize },
    /// The writer or reader has already returned an error, perhaps to a [`SpillHandle`](crate::SpillHandle), and has
    /// let go of its data.
    #[error("the shuffle was abandoned after an earlier error")]
    Aborted,
    /// A block is damaged.
    #[error("the block at byte {offset} is damaged: {damage}")]
    #[non_exhaustive]
    Corrupt { offset: u64, damage: Damage },
    /// The input ends inside a block, or before its expected length.
    #[error("the input is cut short: it ends at byte {length}, and its last whole block at byte {offset}")]
    #[non_exhaustive]
    Truncated { offset: u64, length: u64 },
    /// A block was written with other logical types than the reader's.
    #[error("the block at byte {offset} has another schema: its fingerprint is {found:08x}, not {expected:08x}")]
    #[non_exhaustive]
    WrongSchema { offset: u64, expected: u32, found: u32 },
    /// A block was written by a later release.
    #[error("the block at byte {offset} has format version {version}, which is newer than this reader")]
    #[non_exhaustive]
    NewerVersion { offset: u64, version: u8 },
    /// The writer's options or a block name a codec whose feature is off.
    #[error("this build of farro-shuffle lacks the codec {codec}: turn on its feature `{codec}`")]
    #[non_exhaustive]
    CodecUnavailable { codec: &'static str },
    /// The bytes given to [`decode_schema`](crate::decode_schema) are not a schema, or a schema has no such bytes.
    #[error("cannot store or read the schema: {reason}")]
    #[non_exhaustive]
    InvalidSchema { reason: String },
    /// A block is larger than [`ReadOptions::with_max_block_bytes`](crate::ReadOptions::with_max_block_bytes).
    #[error("the block at byte {offset} would take {bytes} bytes, which is over the limit of {limit}")]
    #[non_exhaustive]
    BlockTooLarge { offset: u64, bytes: u64, limit: usize },
    /// The values are intact, but the reader's schema cannot hold them: a string is not UTF-8, a field that is not
    /// nullable has nulls, or one row overflows a dictionary's keys.
    #[error("the rows from the block at byte {offset} onward do not fit the schema: {source}")]
    #[non_exhaustive]
    InvalidValues { offset: u64, source: ArrowError },
    /// A row cannot be converted to or from Spark's `UnsafeRow`.
    #[error("cannot convert an UnsafeRow: {reason}")]
    #[non_exhaustive]
    InvalidRow { reason: &'static str },
    /// A kernel failed, for instance on a key of a type that Spark cannot hash.
    #[error(transparent)]
    Kernel(#[from] farro_kernels::Error),
    /// An arrow-rs call failed.
    #[error(transparent)]
    Arrow(#[from] ArrowError),
}

/// An error of arrow-rs or of I/O keeps its kind. Any other is an `ExternalError`, from which it can be downcast.
impl From<Error> for ArrowError {
    fn from(error: Error) -> Self {
        match error {
            Error::Arrow(error) => error,
            Error::Io(error) => error.into(),
            other => Self::ExternalError(Box::new(other)),
        }
    }
}

/// The way in which a block is damaged.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Damage {
    /// The first two bytes are not those of a block.
    #[error("it does not start like a block")]
    Marker,
    /// The header names a codec that the format does not have.
    #[error("unknown codec")]
    Codec,
    /// The bytes do not match their checksum.
    #[error("checksum mismatch")]
    Checksum,
    /// The compressed section does not decompress to its stated length.
    #[error("its compressed section does not decompress")]
    Compression,
    /// A column names an encoding that its type does not have.
    #[error("unknown encoding")]
    Encoding,
    /// Lengths and counts disagree with each other or with the size of the block.
    #[error("its lengths do not add up")]
    Length,
    /// A dictionary code names no entry.
    #[error("a code is outside its dictionary")]
    Code,
    /// The input goes on past its expected length.
    #[error("it passes the expected end of the input")]
    Excess,
}

impl Error {
    /// Damage inside a block. The offset is 0 until the code that knows the block's place sets it.
    pub(crate) fn damaged(damage: Damage) -> Self {
        Self::Corrupt { offset: 0, damage }
    }

    /// Places damage found inside a block at that block's offset.
    pub(crate) fn at(self, offset: u64) -> Self {
        match self {
            Self::Corrupt { damage, .. } => Self::Corrupt { offset, damage },
            other => other,
        }
    }

    /// The offset of the block at fault, for the errors that are about the reader's input.
    pub fn offset(&self) -> Option<u64> {
        match self {
            Self::Corrupt { offset, .. }
            | Self::Truncated { offset, .. }
            | Self::WrongSchema { offset, .. }
            | Self::NewerVersion { offset, .. }
            | Self::BlockTooLarge { offset, .. }
            | Self::InvalidValues { offset, .. } => Some(*offset),
            _ => None,
        }
    }
}
