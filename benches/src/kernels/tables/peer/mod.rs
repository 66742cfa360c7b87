//! DataFusion 56's tables, written anew over `hashbrown` and `foldhash` for the types that the cases use.

pub mod columns;
pub mod group;
pub mod hash;
pub mod join;

pub const HASHBROWN: &str = "hashbrown";
