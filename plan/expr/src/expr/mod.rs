//! Typed scalar expressions, and their evaluation on batches.

mod binding;
mod call;
mod column_test;
mod display;
mod eval;
mod literal;
mod rewrite;
mod simplify;
mod sort_key;
mod tree;
mod value;

pub use farro_kernels::spark::compare::Comparison;

pub use self::binding::index_or_push;
pub use self::call::{Call, Kernel, Nulls, Outcome};
pub use self::column_test::{ColumnTest, FieldPath, Test};
pub use self::eval::{Predicate, Program, VolatileCache};
pub use self::literal::Literal;
pub use self::sort_key::SortKey;
pub use self::tree::{Expr, Op};
pub use self::value::Value;
