//! The scalar functions. Each family's file declares its own, and [`Functions::bind`] turns a call into an expression.

mod adapter;
mod arithmetic;
mod cast;
mod coerce;
mod context;
mod datafusion;
mod datetime;
mod directed;
mod integer;
mod like;
mod logic;
mod math;
pub mod nested;
pub(crate) mod options;
mod packed;
mod regex;
mod registry;
mod rounding;
mod spark;
mod string;
mod typed;
mod user;

pub use self::cast::{OnFailure, stored_literal};
pub use self::coerce::{comparable, unify};
pub use self::context::{Invocation, Jvm};
pub use self::datetime::interval::{compound_interval, day_time};
pub use self::integer::{difference, least};
pub use self::options::Overflow;
pub use self::packed::Packing;
pub use self::registry::declarations;
pub use self::spark::SPARK_URN;
pub use self::string::truncated;
pub use self::user::{Functions, ScalarFunction};
pub use crate::signature::Dialect;
