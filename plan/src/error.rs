//! What can go wrong, sorted by whose fault it is: the input's, the system's, or ours.

use std::fmt;
use std::path::PathBuf;

pub use farro_expr::BoxError;
use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{ArrowError, DataType};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a plan could not be loaded or run. Every variant displays as one line that names the cause.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a Substrait plan.
    #[error("not a valid Substrait plan: {reason}")]
    #[non_exhaustive]
    Decode {
        /// What is wrong with them.
        reason: String,
    },

    /// The plan decodes but cannot be run exactly. Found before any work is done.
    #[error("plan not supported: {}", .0.iter().map(Refusal::to_string).collect::<Vec<_>>().join("; "))]
    Unsupported(Vec<Refusal>),

    /// The plan names a table, and nothing says where tables are.
    #[error("table {table}: no file, folder or source is bound to this name")]
    #[non_exhaustive]
    Unbound {
        /// The table's name in the plan.
        table: String,
    },

    /// A table that the plan reads or writes is missing, or is not what the plan declares.
    #[error("table {table}: {reason}")]
    #[non_exhaustive]
    Table {
        /// The table's name in the plan.
        table: String,
        /// What is wrong with it.
        reason: String,
        /// The underlying error, such as the one that the caller's own source returned.
        source: Option<BoxError>,
    },

    /// A file could not be read or written, or its content is damaged.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or folder.
        path: PathBuf,
        /// The system's or the decoder's own error.
        source: BoxError,
    },

    /// A function or an operator met a value for which the plan asks for an error, such as an overflow.
    #[error("{operation}: {reason}")]
    #[non_exhaustive]
    Evaluation {
        /// The function or operator.
        operation: String,
        /// What it met.
        reason: String,
        /// If a function failed, the anchor by which the plan declares it. A plan that declares a function once for each
        /// call of it learns from this which call failed.
        call: Option<u32>,
        /// If a function failed on one row, an array of one value for each of its arguments.
        arguments: Vec<ArrayRef>,
        /// The type that the function was to give.
        result: Option<DataType>,
        /// The underlying error, such as the one that the caller's own function returned.
        source: Option<BoxError>,
    },

    /// The query was cancelled.
    #[error("the query was cancelled")]
    Cancelled,

    /// A kernel failed.
    #[error(transparent)]
    Kernel(#[from] farro_kernels::Error),

    /// A shuffle or a spill failed, as it does when the disk is full.
    #[error(transparent)]
    Shuffle(#[from] farro_shuffle::Error),

    /// An Arrow operation failed.
    #[error(transparent)]
    Arrow(#[from] ArrowError),

    /// The system would not start a thread.
    #[error("cannot start a thread: {0}")]
    Thread(#[source] BoxError),

    /// A bug in farro.
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl From<farro_expr::Error> for Error {
    fn from(error: farro_expr::Error) -> Self {
        match error {
            farro_expr::Error::Evaluation { operation, reason, call, arguments, result, source } => {
                Self::Evaluation { operation, reason, call, arguments, result, source }
            }
            farro_expr::Error::Kernel(error) => Self::Kernel(error),
            farro_expr::Error::Arrow(error) => Self::Arrow(error),
            farro_expr::Error::Input(error) => {
                error.downcast().map_or_else(|other| Self::Internal(other.to_string()), |ours| *ours)
            }
            farro_expr::Error::Internal(reason) => Self::Internal(reason),
        }
    }
}

impl Error {
    pub(crate) fn table(table: impl Into<String>, reason: impl fmt::Display) -> Self {
        Self::Table { table: table.into(), reason: reason.to_string(), source: None }
    }

    pub(crate) fn file(path: impl Into<PathBuf>, source: impl Into<BoxError>) -> Self {
        Self::File { path: path.into(), source: source.into() }
    }
}

/// The source of an [`Error::Evaluation`] where a row meets several in a single join, as a scalar subquery is.
#[derive(Debug, thiserror::Error)]
#[error("more than one row matches, or a scalar subquery has several")]
#[non_exhaustive]
pub struct SeveralMatches;

impl From<SeveralMatches> for Error {
    fn from(source: SeveralMatches) -> Self {
        let (operation, reason) = ("single join".into(), source.to_string());
        Self::Evaluation {
            operation,
            reason,
            call: None,
            arguments: Vec::new(),
            result: None,
            source: Some(source.into()),
        }
    }
}

/// One reason why a plan cannot run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The relation, function or type, and what is wrong with it.
    pub cause: String,
    /// Where it stands, as a path of Substrait field names from the plan's root.
    pub place: String,
}

impl Refusal {
    pub(crate) fn new(cause: impl Into<String>, place: impl Into<String>) -> Self {
        // A cause quotes the plan's own text, which must not break the line or drive a terminal.
        let shown = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
        Self { cause: cause.into().chars().map(shown).collect(), place: place.into() }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (at {})", self.cause, self.place)
    }
}

/// Runs `work`, and turns a panic into an error with its message. Decoders of other people's files do panic on some
/// damaged ones.
pub(crate) fn catch<T>(work: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
    catch_panic(work).unwrap_or_else(|message| Err(message.into()))
}

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).map_err(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        text.unwrap_or("a panic with no message").to_owned()
    })
}
