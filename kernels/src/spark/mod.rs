//! Kernels on Arrow arrays that give Apache Spark's results, bit for bit.

pub mod aggregate;
pub mod arithmetic;
pub mod bloom;
pub mod cast;
pub mod categories;
mod column;
pub mod compare;
pub mod datetime;
#[cfg(feature = "digests")]
pub mod digest;
pub mod encoding;
pub mod float;
pub mod group;
pub mod hash;
pub mod join;
pub mod json;
pub mod list;
pub mod map;
pub mod math;
pub mod order;
pub mod partition;
pub mod random;
pub mod regex;
pub mod size;
pub mod sort;
pub mod string;
pub mod text;
pub mod url;
pub mod utf8;
pub mod values;

pub use crate::formula::Mode;
