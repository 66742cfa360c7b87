//! The time zones of timestamps, as arrow-rs reads them.

use arrow_array::temporal_conversions::as_datetime_with_timezone;
use arrow_array::timezone::Tz;
use arrow_array::types::TimestampSecondType;
use arrow_schema::TimeUnit;

use crate::slice::arithmetic::time::Clock;

/// Whether arrow-rs accepts the zone, which for a name depends on its features.
pub(super) fn is_known(zone: Option<&str>) -> bool {
    zone.is_none_or(|zone| zone.parse::<Tz>().is_ok())
}

pub(super) fn per_second(unit: TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1_000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// How timestamps count, if their zone's offset never changes.
pub(super) fn clock(unit: TimeUnit, zone: Option<&str>) -> Option<Clock> {
    let seconds = match zone {
        None => 0,
        Some(zone) if zone.starts_with(['+', '-']) || zone == "UTC" => {
            let epoch = as_datetime_with_timezone::<TimestampSecondType>(0, zone.parse().ok()?)?;
            epoch.naive_local().and_utc().timestamp()
        }
        Some(_) => return None,
    };
    Some(Clock { per_day: 86_400 * per_second(unit), ahead: seconds * per_second(unit) })
}
