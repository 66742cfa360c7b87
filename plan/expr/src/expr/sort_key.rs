//! An expression that rows are ordered by.

use farro_kernels::arrow::schema::SortOptions;

use super::Expr;

/// One key of a sort. Floats order as in Spark: NaN is greatest, and -0.0 equals 0.0.
#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    /// What is compared.
    pub expr: Expr,
    /// The direction, and where nulls go.
    pub options: SortOptions,
}
