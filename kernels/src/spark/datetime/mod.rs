//! Spark's dates, times and intervals, in any time zone.
//!
//! | Spark's type | Stored as |
//! |---|---|
//! | `DATE` | Days since 1970-01-01, in 32 bits |
//! | `TIMESTAMP` | Microseconds since that day began in UTC: an instant |
//! | `TIMESTAMP_NTZ` | The same on a wall clock. Pass [`Zone::UTC`] for it. |
//! | `TIME` | Nanoseconds since midnight |
//! | Intervals | Months in 32 bits, or microseconds in 64 |
//!
//! [`column`](mod@column) has the kernels on arrays. The other modules have functions of one row, which
//! [`map`](crate::map) applies to a column. Those return an `i128` where a result may not fit its type: Spark raises an
//! error for that even where it gives null for an invalid argument.
//!
//! ```
//! use farro_kernels::slice::clock::TimeField;
//! use farro_kernels::spark::datetime::Zone;
//!
//! let kathmandu = Zone::fixed(5 * 3600 + 45 * 60);
//! assert_eq!(kathmandu.to_local(0).field(TimeField::Minute), 45);
//! ```

pub mod arithmetic;
pub mod column;
pub mod construct;
mod digits;
pub mod interval;
mod names;
mod pattern;
pub mod text;
mod zone;

pub use self::names::{ZoneNames, ZoneProvider, set_zone_provider};
pub use self::pattern::Pattern;
pub use self::zone::Zone;

/// The microseconds in a second.
pub const SECOND: i64 = 1_000_000;
/// The microseconds in a minute.
pub const MINUTE: i64 = 60 * SECOND;
/// The microseconds in an hour.
pub const HOUR: i64 = 60 * MINUTE;
/// The microseconds in a day.
pub const DAY: i64 = 24 * HOUR;
