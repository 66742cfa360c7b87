//! Aggregate functions, for groups and for window frames.
//!
//! Each is a file in `builtin`: a [`Definition`], which binds a call to an [`Implementation`], and the [`Accumulator`]
//! that keeps its states. Partial aggregation, spilling, `DISTINCT`, Substrait's phases and windows all follow from those.

mod accumulator;
mod builtin;
mod definition;
mod function;
mod refold;
mod window;

pub use self::accumulator::{Accumulator, Rows, States};
pub use self::builtin::definitions;
pub use self::definition::{BindContext, Definition, Implementation, Invocation, Phase};
pub use self::function::{AggregateFunction, Input};
pub use self::window::{Column, Cursor, PerFrame, Sliding, slide};
