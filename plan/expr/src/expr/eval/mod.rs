//! Evaluates expressions on batches.

mod branch;
mod context;
mod errors;
mod predicate;
mod program;
mod volatile;

pub(super) use self::predicate::has_kernel;
pub use self::program::{Predicate, Program};
pub use self::volatile::VolatileCache;
