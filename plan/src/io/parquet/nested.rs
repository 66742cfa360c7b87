//! Finds the leaves of a nested column. Parquet stores each as a column chunk of its own, depth first.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::{DataType, FieldRef};

use crate::io::names;

fn children(data_type: &DataType) -> &[FieldRef] {
    use DataType::*;
    match data_type {
        Struct(fields) => fields,
        Map(entries, _) => children(entries.data_type()),
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) => {
            std::slice::from_ref(item)
        }
        _ => &[],
    }
}

fn leaf_count(data_type: &DataType) -> usize {
    children(data_type).iter().map(|child| leaf_count(child.data_type())).sum::<usize>().max(1)
}

/// The leaves of each of these fields, which are side by side from the leaf `first` on.
pub(super) fn leaves_of(fields: &[FieldRef], first: usize) -> Vec<Range<usize>> {
    let next = |start: &mut usize, field: &FieldRef| {
        let end = *start + leaf_count(field.data_type());
        Some(std::mem::replace(start, end)..end)
    };
    fields.iter().scan(first, next).collect()
}

/// The leaves that hold a stored column's values as it is `declared`, each with the type that is declared for it.
pub(super) fn needed<'a>(stored: &DataType, declared: &'a DataType, first: usize) -> Vec<(usize, &'a DataType)> {
    let (from, to) = (children(stored), children(declared));
    let (sources, by_name) = match (stored, declared) {
        (DataType::Struct(from), DataType::Struct(to)) if !names::are_positional(from, to) => {
            (Vec::from_iter((0..to.len()).map(|field| names::find_field(from, to, field).ok().flatten())), true)
        }
        _ => ((0..from.len()).map(Some).collect(), false),
    };
    let (ranges, mut leaves) = (leaves_of(from, first), Vec::new());
    for (field, &source) in to.iter().zip(&sources) {
        if let Some(source) = source.filter(|_| !by_name || !field.data_type().is_null()) {
            leaves.extend(needed(from[source].data_type(), field.data_type(), ranges[source].start));
        }
    }
    // Any one leaf says which of the rows are null.
    if leaves.is_empty() {
        let any = sources.iter().flatten().next().filter(|_| by_name).map(|&source| ranges[source].clone());
        leaves.extend(any.unwrap_or(first..first + leaf_count(stored)).map(|leaf| (leaf, declared)));
    }
    leaves
}

/// The parts of decoded values that are `declared`. A struct's others were decoded for its nulls, or to keep positions.
pub(super) fn declared_parts<'a>(values: &'a ArrayRef, declared: &DataType) -> Vec<&'a ArrayRef> {
    match (values.as_struct_opt(), declared) {
        (_, DataType::Null) => Vec::new(),
        (Some(structs), DataType::Struct(to)) => {
            let (from, by_position) = (structs.fields(), names::are_positional(structs.fields(), to));
            let source =
                |field| if by_position { Some(field) } else { names::find_field(from, to, field).ok().flatten() };
            let parts = |field| Some(declared_parts(structs.columns().get(source(field)?)?, to[field].data_type()));
            (0..to.len()).filter_map(parts).flatten().collect()
        }
        _ => vec![values],
    }
}

/// The stored leaf and its field, for a `path` through the structs of a column as it is `declared`.
pub(super) fn leaf_at<'a>(
    stored: &'a FieldRef,
    declared: &DataType,
    first: usize,
    path: &[usize],
) -> Option<(usize, &'a FieldRef)> {
    match (path, stored.data_type(), declared) {
        ([], stored_type, _) => children(stored_type).is_empty().then_some((first, stored)),
        (&[field, ref rest @ ..], DataType::Struct(from), DataType::Struct(to)) => {
            let source =
                if names::are_positional(from, to) { field } else { names::find_field(from, to, field).ok()?? };
            leaf_at(&from[source], to[field].data_type(), leaves_of(from, first)[source].start, rest)
        }
        _ => None,
    }
}

/// The field with the type that `change` gives each leaf. They are numbered from `next` on.
pub(super) fn with_leaves(
    field: &FieldRef,
    next: &mut usize,
    change: &dyn Fn(usize, &DataType) -> DataType,
) -> FieldRef {
    use DataType::*;
    let mut inner = |field| with_leaves(field, next, change);
    let data_type = match field.data_type() {
        Struct(fields) => Struct(fields.iter().map(inner).collect()),
        Map(entries, sorted) => Map(inner(entries), *sorted),
        List(item) => List(inner(item)),
        LargeList(item) => LargeList(inner(item)),
        FixedSizeList(item, length) => FixedSizeList(inner(item), *length),
        ListView(item) => ListView(inner(item)),
        LargeListView(item) => LargeListView(inner(item)),
        leaf => change(std::mem::replace(next, *next + 1), leaf),
    };
    Arc::new(field.as_ref().clone().with_data_type(data_type))
}
