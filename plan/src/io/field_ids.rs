//! Parquet's field ids, by which a table format finds a column whatever it was called when a file was written.

use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Fields};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

use super::names;

/// Marks a declared field that is to be found by its id.
const WANTED: &str = "farro:field_id";

/// Marks a field of a table's schema that a file is to be taken to lack.
pub(super) const MISSING: &str = "farro:missing";

/// Marks a field of a table's schema whose stored 16 bytes are wanted as the text of a UUID.
pub(super) const UUID: &str = "farro:uuid";

/// The id of a stored field, or of one in a table's schema.
pub(super) fn stored(field: &Field) -> Option<&String> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)
}

/// The id that [`assign`] gave a declared field.
pub(super) fn wanted(field: &Field) -> Option<&String> {
    field.metadata().get(WANTED)
}

/// The declared fields, each with the id of its namesake in the table's schema.
pub(super) fn assign(declared: &Fields, table: &Fields) -> Fields {
    let identify = |(index, field): (usize, &FieldRef)| {
        names::find_declared(table, declared, index).map_or_else(|_| field.clone(), |at| with_ids(field, &table[at]))
    };
    declared.iter().enumerate().map(identify).collect()
}

fn with_ids(declared: &FieldRef, table: &Field) -> FieldRef {
    use DataType::*;
    let data_type = match (declared.data_type(), table.data_type()) {
        (Struct(ours), Struct(theirs)) => Struct(assign(ours, theirs)),
        (List(ours), List(theirs) | LargeList(theirs) | FixedSizeList(theirs, _)) => List(with_ids(ours, theirs)),
        // Writers differ in what they call a key and a value.
        (Map(entries, sorted), Map(theirs, _))
            if let (Struct(ours), Struct(theirs)) = (entries.data_type(), theirs.data_type())
                && ours.len() == theirs.len() =>
        {
            let pair = ours.iter().zip(theirs).map(|(ours, theirs)| with_ids(ours, theirs)).collect();
            Map(Arc::new(Field::clone(entries).with_data_type(Struct(pair))), *sorted)
        }
        (other, _) => other.clone(),
    };
    let (field, id) = (Field::clone(declared).with_data_type(data_type), stored(table).and_then(|id| parse(id)));
    let mut metadata = field.metadata().clone();
    if table.metadata().contains_key(UUID) {
        metadata.insert(UUID.to_owned(), String::new());
    }
    if table.metadata().contains_key(MISSING) {
        metadata.insert(WANTED.to_owned(), "none".to_owned());
    } else if let Some(id) = id {
        metadata.insert(WANTED.to_owned(), id.to_string());
    }
    Arc::new(field.with_metadata(metadata))
}

/// Stored fields, with the ids that `id_of` gives for their dotted paths from `parent` on.
pub(super) fn mapped(fields: &Fields, parent: &str, id_of: &dyn Fn(&str) -> Option<i32>) -> Fields {
    fields.iter().map(|field| mapped_field(field, &format!("{parent}{}", field.name()), id_of)).collect()
}

fn mapped_field(field: &Field, path: &str, id_of: &dyn Fn(&str) -> Option<i32>) -> FieldRef {
    use DataType::*;
    let part = |field: &Field, name: &str| mapped_field(field, &format!("{path}.{name}"), id_of);
    let data_type = match field.data_type() {
        Struct(fields) => Struct(mapped(fields, &format!("{path}."), id_of)),
        List(item) => List(part(item, "element")),
        Map(entries, sorted) if let Struct(pair) = entries.data_type() => {
            let pair = pair.iter().zip(["key", "value"]).map(|(field, name)| part(field, name)).collect();
            Map(Arc::new(Field::clone(entries).with_data_type(Struct(pair))), *sorted)
        }
        other => other.clone(),
    };
    let mut metadata = field.metadata().clone();
    if let Some(id) = id_of(path) {
        metadata.insert(PARQUET_FIELD_ID_META_KEY.to_owned(), id.to_string());
    }
    Arc::new(field.clone().with_data_type(data_type).with_metadata(metadata))
}

pub(super) fn parse(id: &str) -> Option<i32> {
    id.parse().ok()
}
