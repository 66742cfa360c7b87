//! The functions that the specification lacks, under DataFusion's names and with its rules.

pub(super) mod datetime;
pub(super) mod digest;
pub(super) mod list;
pub(super) mod map;
pub(super) mod math;
pub(super) mod parse;
pub(super) mod search;
pub(super) mod string;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cast::cast;

use crate::expr::Outcome;

/// As strings, the bytes that one of Spark's kernels has made of strings.
fn as_strings(bytes: farro_kernels::Result<ArrayRef>) -> Outcome {
    Ok(cast(&bytes?, &DataType::Utf8View)?)
}
