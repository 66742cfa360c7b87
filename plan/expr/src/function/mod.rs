//! The scalar functions: one table of names and options, each entry with the code that binds a call to a kernel.

mod arithmetic;
mod calendar;
mod case;
mod cast;
mod coerce;
mod datetime;
mod directed;
mod extract;
mod like;
mod logic;
mod math;
pub mod nested;
mod overflow;
mod packed;
mod regex;
mod rounding;
mod rows;
mod site;
mod spark;
mod string;
mod table;
mod user;
mod zone;

pub use self::arithmetic::{difference, least};
pub use self::cast::OnFailure;
pub use self::coerce::{common_type, comparable, type_name, unify};
pub use self::datetime::{compound_interval, day_time};
pub use self::overflow::Overflow;
pub use self::packed::Packing;
pub use self::rows::stored_literal;
pub use self::site::{Dialect, Invocation};
pub use self::spark::SPARK_URN;
pub use self::string::truncated;
pub use self::user::{Functions, ScalarFunction};
pub use self::zone::{STORED_UTC, UTC, awaiting, in_any_zone, in_utc, own_zone, recast};
