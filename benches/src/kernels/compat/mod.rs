//! `compat` against arrow-rs, on the shapes that an engine passes. Both sides allocate their output.

pub mod aggregate;
pub mod arithmetic;
pub mod cast;
pub mod compare;
pub mod filter;
mod operands;
#[cfg(feature = "polars")]
mod polars;
pub mod select;

const ARROW: &str = "arrow-rs";
