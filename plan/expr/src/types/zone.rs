//! The time zones in the types of timestamps.
//!
//! Substrait's timestamps with a zone are instants, whose type here is labelled [`UTC`]. In DataFusion's plans a type
//! may have the label of a stored column instead, and then the calendar and the clock of that zone apply.

use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, Field, TimeUnit};

use super::retyped;

/// The label of an instant that is in no zone of its own.
pub const UTC: &str = "+00:00";

/// Ends the label of a cast's result. The plan leaves out the zone that a cast goes to, so the label is only a guess.
pub(crate) const GUESSED: char = '?';

/// The label of a local time that has been cast to a zone, and stays local until it meets a value that shows which.
const AWAITED: &str = "awaited?";

/// The same where the cast also went from a coarser unit to nanoseconds, as that of `AT TIME ZONE` does.
pub(crate) const AWAITED_IN_FINER_UNIT: &str = "awaited in a finer unit?";

/// Unlike [`UTC`], it is a zone of a column's own, which a value that meets it takes.
pub const STORED_UTC: &str = "UTC";

fn is_awaited(label: &str) -> bool {
    label == AWAITED || label == AWAITED_IN_FINER_UNIT
}

pub(crate) fn awaits_zone(data_type: &DataType) -> bool {
    own_zone(data_type).is_some_and(|label| is_awaited(label))
}

/// The type that a cast to a zone in `unit` gives a local time.
pub fn awaiting(old: TimeUnit, unit: TimeUnit) -> DataType {
    let label = if old < unit && unit == TimeUnit::Nanosecond { AWAITED_IN_FINER_UNIT } else { AWAITED };
    DataType::Timestamp(unit, Some(label.into()))
}

/// The label of the type in which timestamps with these labels meet.
pub(crate) fn common_label(a: &Option<Arc<str>>, b: &Option<Arc<str>>) -> Option<Arc<str>> {
    let labels = || a.iter().chain(b);
    let own = labels().filter(|label| &***label != UTC);
    match own.min_by_key(|label| (is_awaited(label), is_guess(label), &***label == AWAITED)) {
        // To meet a constant or a local time explains why a column was cast. The plan would be the same with an
        // `AT TIME ZONE` on the column, but to refuse it would refuse common queries on the commonest tables.
        Some(label)
            if label.strip_suffix(GUESSED) == Some(STORED_UTC)
                && labels().any(|other| [UTC, AWAITED].contains(&&**other)) =>
        {
            Some(STORED_UTC.into())
        }
        label => label.or(labels().next()).cloned(),
    }
}

/// The zone of its own that a type has, if any.
pub fn own_zone(data_type: &DataType) -> Option<&Arc<str>> {
    if let DataType::Timestamp(_, Some(label)) = data_type { (&**label != UTC).then_some(label) } else { None }
}

pub(crate) fn is_guess(label: &str) -> bool {
    label.ends_with(GUESSED)
}

/// The type that a cast to `unit` gives an instant in `zone`. To keep the unit it must have changed the zone.
pub fn recast(zone: &str, old: TimeUnit, unit: TimeUnit) -> DataType {
    let likely = if old == unit { "" } else { zone.trim_end_matches(GUESSED) };
    DataType::Timestamp(unit, Some(format!("{likely}{GUESSED}").into()))
}

/// The type of instants whose zone nothing shows.
pub fn in_any_zone(unit: TimeUnit) -> DataType {
    DataType::Timestamp(unit, Some(GUESSED.to_string().into()))
}

/// The type as a plan declares it: the same instants, at any depth, in no zone of their own.
pub fn in_utc(data_type: &DataType) -> DataType {
    let change = |data_type| match data_type {
        DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(unit, Some(UTC.into())),
        other => other,
    };
    retyped(&Arc::new(Field::new("", data_type.clone(), true)), &change).data_type().clone()
}
