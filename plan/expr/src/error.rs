//! Why an expression has no value.

use std::fmt;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{ArrowError, DataType};

/// The result of an evaluation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any error that a source, a function or a host of the caller's may return.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// Why an expression could not be evaluated.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A function met a value for which the plan asks for an error, such as an overflow.
    #[error("{operation}: {reason}")]
    Evaluation {
        /// The function.
        operation: String,
        /// What it met.
        reason: String,
        /// The id that the call was bound with.
        call: Option<u32>,
        /// If it failed on one row, an array of one value for each of its arguments.
        arguments: Vec<ArrayRef>,
        /// The type that the function was to give.
        result: Option<DataType>,
        /// The underlying error, such as the one that the caller's own function returned.
        source: Option<BoxError>,
    },

    /// A kernel failed.
    #[error(transparent)]
    Kernel(#[from] farro_kernels::Error),

    /// An Arrow operation failed.
    #[error(transparent)]
    Arrow(#[from] ArrowError),

    /// The caller could not supply the rows that a function asked for.
    #[error(transparent)]
    Input(BoxError),

    /// A bug in farro.
    #[error("internal error, please report it: {0}")]
    Internal(String),
}

impl Error {
    /// An [`Error::Evaluation`] that no one row is to blame for.
    pub fn evaluation(operation: impl Into<String>, reason: impl fmt::Display) -> Self {
        let (operation, reason) = (operation.into(), reason.to_string());
        Self::Evaluation { operation, reason, call: None, arguments: Vec::new(), result: None, source: None }
    }
}
