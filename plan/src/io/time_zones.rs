//! The time zones that a table's columns are stored in, which DataFusion goes by but leaves out of its plans.

use std::sync::Arc;

use farro_expr::types::zone::{STORED_UTC, UTC, own_zone};
use farro_expr::types::{contains, logical_type};
use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Fields, Schema};

use super::names;
use super::scan::Table;

/// Whether a type that [`Table::zoned`] gave has a zone in it other than UTC.
pub(crate) fn has_local_time(data_type: &DataType) -> bool {
    contains(data_type, &|inner| own_zone(inner).is_some_and(|zone| &**zone != STORED_UTC))
}

impl Table {
    /// The declared columns with the zone of each timestamp, which is UTC unless all the files that have it agree.
    pub fn zoned(&self, declared: &Schema) -> Schema {
        let stored = Vec::from_iter(self.fragments().map(|fragment| fragment.schema().fields()));
        Schema::new(zoned_fields(declared.fields(), &stored))
    }
}

fn zoned_fields(declared: &Fields, stored: &[&Fields]) -> Fields {
    let field = |(index, field)| {
        let found = |fields: &&Fields| Some(fields[names::find_declared(fields, declared, index).ok()?].clone());
        zoned(field, &Vec::from_iter(stored.iter().filter_map(found)))
    };
    declared.iter().enumerate().map(field).collect()
}

fn zoned(declared: &FieldRef, stored: &[FieldRef]) -> FieldRef {
    use DataType::*;
    let stored = Vec::from_iter(stored.iter().map(|field| logical_type(field.data_type())));
    let items = || {
        Vec::from_iter(stored.iter().filter_map(|stored| match stored {
            List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => Some(item.clone()),
            _ => None,
        }))
    };
    let data_type = match declared.data_type() {
        Timestamp(unit, Some(_)) => {
            let mut zones =
                stored.iter().filter_map(|stored| if let Timestamp(_, zone) = stored { Some(zone) } else { None });
            let first = zones.next().filter(|first| zones.all(|zone| zone == *first));
            let zone = first.and_then(|zone| zone.as_deref()).filter(|zone| *zone != UTC);
            Timestamp(*unit, Some(zone.unwrap_or(STORED_UTC).into()))
        }
        Struct(fields) => {
            let stored =
                stored.iter().filter_map(|stored| if let Struct(fields) = stored { Some(fields) } else { None });
            Struct(zoned_fields(fields, &Vec::from_iter(stored)))
        }
        List(item) => List(zoned(item, &items())),
        Map(entries, sorted) if let Struct(pair) = entries.data_type() => {
            // Writers differ in what they call a key and a value.
            let part = |at: usize| {
                let of = |entries: &FieldRef| {
                    if let Struct(pair) = entries.data_type() { pair.get(at).cloned() } else { None }
                };
                zoned(&pair[at], &Vec::from_iter(items().iter().filter_map(of)))
            };
            Map(Arc::new(Field::clone(entries).with_data_type(Struct([part(0), part(1)].into()))), *sorted)
        }
        _ => return declared.clone(),
    };
    Arc::new(Field::clone(declared).with_data_type(data_type))
}
