//! Spark's functions of maps, on Arrow's `Map`. What [`list`](super::list) says of operands holds here too.
//!
//! A new map has its keys in the order of their first occurrences, and a null key fails. Its keys cannot be floats, which
//! Spark normalizes or not according to the way in which it evaluates the call.
//!
//! ```
//! use farro_kernels::arrow::array::{Int32Array, ListArray, cast::AsArray, types::Int32Type};
//! use farro_kernels::spark::map::{self, Duplicates};
//!
//! let of = |items: [i32; 3]| ListArray::from_iter_primitive::<Int32Type, _, _>([Some(items.map(Some))]);
//! let maps = map::from_arrays(&of([1, 2, 1]), &of([10, 20, 30]), Duplicates::LastWins)?;
//! assert_eq!(map::get(&maps, &Int32Array::new_scalar(1))?.as_primitive(), &Int32Array::from(vec![30]));
//! assert!(map::from_arrays(&of([1, 2, 1]), &of([10, 20, 30]), Duplicates::Fail).is_err());
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::NullBuffer;

use super::list::operand::{Lists, shape};
use super::list::picks::{NULL, Picks, gather, gather_one, joined, list, map, structs};
use super::list::search::{Matches, ids};
use crate::map::visit_valid;
use crate::{Error, Failure, Result};

/// What becomes of a key that a new map is given twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Duplicates {
    /// The row fails.
    Fail,
    /// It keeps its first place, and gets its last value.
    LastWins,
}

/// The value of the first entry with a key, or null.
pub fn get(maps: &dyn Datum, key: &dyn Datum) -> Result<ArrayRef> {
    let (shape, maps) = (shape(&[maps, key])?, Lists::new(maps)?);
    let matches = Matches::new(&maps.column(0)?, key)?;
    gather_one(&maps.column(1)?.items, shape, |row| Ok(matches.first(row, maps.range(row))))
}

/// A list of the keys.
pub fn keys(maps: &dyn Array) -> Result<ArrayRef> {
    super::list::field(maps, 0)
}

/// A list of the values.
pub fn values(maps: &dyn Array) -> Result<ArrayRef> {
    super::list::field(maps, 1)
}

/// A list of structs of a key and its value.
pub fn entries(maps: &dyn Array) -> Result<ArrayRef> {
    let entries = Lists::of(maps)?;
    list(entries.offsets(), structs(vec![entries.column(0)?.items, entries.column(1)?.items])?, maps.nulls().cloned())
}

/// A map from a list of keys and one of values. It fails if their lengths differ.
pub fn from_arrays(keys: &dyn Datum, values: &dyn Datum, duplicates: Duplicates) -> Result<ArrayRef> {
    build(shape(&[keys, values])?, &Lists::new(keys)?, &Lists::new(values)?, duplicates)
}

/// A map from a list of structs of a key and a value. It is null if one of those structs is.
pub fn from_entries(entries: &dyn Datum, duplicates: Duplicates) -> Result<ArrayRef> {
    let ((rows, nulls), entries) = (shape(&[entries])?, Lists::new(entries)?);
    let is_null = entries.null_items();
    let nulls = visit_valid::<Error>(rows, nulls, |row| Ok(is_null.first(entries.range(row)).is_none()))?;
    build((rows, nulls), &entries.column(0)?, &entries.column(1)?, duplicates)
}

/// The entries of one or more maps of one type.
pub fn concat(maps: &[&dyn Datum], duplicates: Duplicates) -> Result<ArrayRef> {
    from_entries(&super::list::concat(maps)?, duplicates)
}

/// A list of structs, one for each key of either map, with its first value in `left` and in `right`, or null.
pub fn zip(left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef> {
    let (shape, sides) = (shape(&[left, right])?, [Lists::new(left)?, Lists::new(right)?]);
    let (keys, starts) = joined(&[&sides[0].column(0)?.items, &sides[1].column(0)?.items])?;
    let (mut slots, mut values) = (Slots::new(&keys)?, [Vec::new(), Vec::new()]);
    let picks = Picks::collect(shape, keys.len(), |row, out| {
        let first = out.len();
        for (side, entries) in sides.iter().enumerate() {
            for entry in entries.range(row) {
                let slot = slots.place(starts[side] + entry, first, out);
                values.iter_mut().for_each(|values| values.resize(out.len(), NULL));
                values[side][slot] = values[side][slot].min(entry as u32);
            }
        }
        Ok(())
    })?;
    let mut columns = vec![gather(&keys, picks.positions)?];
    for (entries, positions) in sides.iter().zip(values) {
        columns.push(gather(&entries.column(1)?.items, positions)?);
    }
    list(picks.offsets, structs(columns)?, picks.nulls)
}

/// Where each distinct key was last put among the keys of a result.
struct Slots {
    ids: Vec<u32>,
    /// By id, counted from 1. One that lies before the current row's first is an earlier row's.
    latest: Vec<u32>,
}

impl Slots {
    fn new(keys: &ArrayRef) -> Result<Self> {
        if keys.data_type().is_floating() {
            return Err(Error::unsupported("a map's key", keys.data_type()));
        }
        let ([ids], count) = ids([keys])?;
        Ok(Self { ids, latest: vec![0; count] })
    }

    /// The place of a key among those of `out` from `first` on. It is added if it is new there.
    #[inline(always)]
    fn place(&mut self, key: usize, first: usize, out: &mut Vec<u32>) -> usize {
        let latest = &mut self.latest[self.ids[key] as usize];
        if *latest as usize <= first {
            out.push(key as u32);
            *latest = out.len() as u32;
        }
        *latest as usize - 1
    }
}

fn build(shape: (usize, Option<NullBuffer>), keys: &Lists, values: &Lists, duplicates: Duplicates) -> Result<ArrayRef> {
    let (mut slots, is_null) = (Slots::new(&keys.items)?, keys.null_items());
    let mut picked = Vec::with_capacity(values.items.len());
    let picks = Picks::collect(shape, values.items.len(), |row, out| {
        let (first, failure) = (out.len(), |kind| Err(Error::Row { kind, row }));
        if keys.range(row).len() != values.range(row).len() {
            return failure(Failure::UnpairedKeys);
        }
        for (key, value) in keys.range(row).zip(values.range(row)) {
            if is_null.has(key) {
                return failure(Failure::NullKey);
            }
            match picked.get_mut(slots.place(key, first, out)) {
                None => picked.push(value as u32),
                Some(earlier) if duplicates == Duplicates::LastWins => *earlier = value as u32,
                Some(_) => return failure(Failure::DuplicateKey),
            }
        }
        Ok(())
    })?;
    map(picks.offsets, [gather(&keys.items, picks.positions)?, gather(&values.items, picked)?], picks.nulls)
}
