//! Typed scalar expressions, and their evaluation on batches.

mod binding;
mod branch;
mod call;
mod display;
mod frame;
mod literal;
mod predicate;
mod program;
mod rewrite;
mod shape;
mod simplify;
mod sort_key;
mod strict;
mod tree;
mod value;

pub use farro_kernels::spark::compare::Comparison;

pub use self::binding::index_or_push;
pub use self::call::{Call, Kernel, Nulls, Outcome};
pub use self::literal::Literal;
pub use self::program::{Predicate, Program};
pub use self::shape::{ColumnTest, FieldPath, Test};
pub use self::sort_key::SortKey;
pub use self::tree::{Expr, Op};
pub use self::value::Value;
