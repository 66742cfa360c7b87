//! Typed expressions over Arrow batches, and the scalar and aggregate functions that they call.
//!
//! [`function::Functions`] binds a call to an [`Expr`], and a [`Program`] evaluates some of those on each batch.
//!
//! ```
//! use farro_expr::arrow::array::{Int32Array, cast::AsArray, record_batch};
//! use farro_expr::function::{Dialect, Functions, Invocation};
//! use farro_expr::{Expr, Program};
//!
//! let batch = record_batch!(("n", Int32, [7, -7]))?;
//! let args = &[Expr::column(0, batch.schema().field(0)), Expr::int32(3)];
//! let call = Invocation { id: None, name: "pmod", dialect: Dialect::Spark, args, enums: &[], options: &[], declared: None };
//! let program = Program::new(&[Functions::default().bind(&call)?]);
//! assert_eq!(program.evaluate(&batch)?[0].as_primitive(), &Int32Array::from(vec![1, 2]));
//! # Ok::<(), farro_expr::BoxError>(())
//! ```
#![deny(missing_docs)]

pub mod aggregate;
pub mod array;
mod error;
mod expr;
pub mod function;
pub mod signature;
pub mod types;

pub use farro_kernels::arrow;

pub use self::error::{BoxError, Error, Result};
pub use self::expr::*;
