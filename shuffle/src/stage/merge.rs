//! The second pass: slices of several chunks are laid end to end, in one common form, and then reordered. The slices
//! are read in sequence and the result is small, so the random accesses of the reordering stay in cache.
//!
//! Where a chunk has many bytes in a row for each partition, the slices are those *runs*, laid down in their final
//! order, and there is nothing to reorder.

use std::ops::Range;

use bytemuck::Pod;
use farro_kernels::arrow::buffer::i256;

use super::Dictionary;
use super::column::{Codes, Column, Storage, Values, repeated, span};
use super::reorder::{list_items, reorder, reorder_raw, repeat_rows};
use crate::Result;
use crate::cache::prefetch;
use crate::padded::Padded;
use crate::shape::{Kind, Shape};
use crate::strings::{self, Bounds, Contiguous, Strings};

/// Some rows of a chunk's column.
pub(super) type Part<'a> = (&'a Column, Range<usize>);

/// A permutation of the parts' rows, or `None` to leave them as they come.
pub(super) type Order<'a> = Option<&'a [u32]>;

/// How many parts ahead of the one that is being copied the next is asked for.
const AHEAD: usize = 4;

/// Merges [`Part`]s into one [`Column`].
pub(super) struct Merger<'a> {
    /// By node.
    pub dictionaries: &'a [Dictionary],
    pub storage: Storage,
    /// The parts' codes or offsets, end to end.
    pub scratch: &'a mut Padded,
}

impl Merger<'_> {
    /// The parts' rows, taken end to end and then in the order of `rows`.
    pub fn column(&mut self, parts: &[Part], shape: &Shape, rows: Order) -> Result<Column> {
        // The parts are short, far apart and long out of cache. Asked for together, their misses overlap.
        parts.iter().for_each(|(part, range)| part.prefetch(range.clone()));
        self.scratch.clear();
        let values = match shape.kind {
            Kind::Null => return Ok(Values::Nothing.into()),
            Kind::Boolean | Kind::Integer(_) if let Some(narrow) = self.narrow(parts, rows)? => {
                return Ok(narrow.into());
            }
            Kind::Integer(width) | Kind::Opaque(width)
                if width <= 4 || parts.iter().any(|(part, _)| matches!(part.values, Values::Raw(_))) =>
            {
                raw(parts, width, rows)
            }
            Kind::Boolean | Kind::Integer(_) | Kind::Opaque(_) => wide(parts, rows)?,
            Kind::Bytes if let Some(codes) = self.dictionary(parts, rows)? => return Ok(codes.into()),
            Kind::Bytes => self.strings(parts, shape, rows)?,
            Kind::List => self.lists(parts, shape, rows)?,
            Kind::Group(count) => self.groups(parts, shape, count, rows)?,
        };
        Ok(Column { valid: validity(parts, rows)?, values })
    }

    /// `None` unless the parts are all narrow, and close enough together to share a base.
    fn narrow(&mut self, parts: &[Part], rows: Order) -> Result<Option<Values>> {
        let (mut least, mut greatest, mut nulls) = (i64::MAX, i64::MIN, false);
        for (part, _) in parts {
            let Values::Narrow { base, codes } = &part.values else { return Ok(None) };
            nulls |= codes.nulls;
            if codes.max > 0 {
                (least, greatest) = (least.min(*base), greatest.max(base + i64::from(codes.max)));
            }
        }
        let (least, greatest) = if least > greatest { (0, 0) } else { (least, greatest) };
        let Ok(max) = u32::try_from(greatest.abs_diff(least)) else { return Ok(None) };
        Ok(Some(Values::Narrow { base: least, codes: self.codes(parts, least, max, nulls, rows)? }))
    }

    /// `None` unless the parts are all codes.
    fn dictionary(&mut self, parts: &[Part], rows: Order) -> Result<Option<Values>> {
        let (mut max, mut nulls, mut longest) = (0, false, 0);
        for (part, _) in parts {
            let Values::Dictionary { codes, longest: own } = &part.values else { return Ok(None) };
            (max, nulls, longest) = (max.max(codes.max), nulls | codes.nulls, longest.max(*own));
        }
        Ok(Some(Values::Dictionary { codes: self.codes(parts, 0, max, nulls, rows)?, longest }))
    }

    /// The parts' codes, from the base `least`.
    fn codes(&mut self, parts: &[Part], least: i64, max: u32, nulls: bool, rows: Order) -> Result<Codes> {
        let mut own = rows.is_none().then(|| Padded::with_capacity(4 * len(parts)));
        let all = own.as_mut().unwrap_or(self.scratch);
        for (part, range) in parts {
            match &part.values {
                Values::Narrow { base, codes } => {
                    codes.append_to(range.clone(), base.wrapping_sub(least) as u32, all)?
                }
                Values::Dictionary { codes, .. } => codes.append_to(range.clone(), 0, all)?,
                _ => unreachable!("the caller has seen the codes"),
            }
        }
        match rows {
            Some(rows) => Codes::gather(all.values(), rows, 0, max, nulls, self.storage),
            None => Ok(Codes::of_words(std::mem::take(all), max, nulls)),
        }
    }

    fn strings(&mut self, parts: &[Part], shape: &Shape, rows: Order) -> Result<Values> {
        let entries = self.dictionaries[shape.id].strings();
        let size = |(part, range): &Part| match &part.values {
            Values::Bytes { offsets, .. } => span(offsets, range).len(),
            Values::Dictionary { codes, .. } => range.clone().map(|row| entries.get(codes.get(row) as usize).1).sum(),
            _ => unreachable!("strings are staged as bytes or as codes"),
        };
        let (mut all, mut longest) = (Padded::with_capacity(parts.iter().map(size).sum()), 0);
        let mut own = rows.is_none().then(|| Padded::with_capacity(4 * (len(parts) + 1)));
        let ends = own.as_mut().unwrap_or(self.scratch);
        ends.push(0u32);
        for parts in parts.chunk_by(|a, b| std::mem::discriminant(&a.0.values) == std::mem::discriminant(&b.0.values)) {
            let mut end = all.len();
            for part @ (column, range) in parts {
                match &column.values {
                    Values::Bytes { offsets, longest: own, .. } => {
                        append_offsets(offsets, range, end, ends);
                        (end, longest) = (end + span(offsets, range).len(), longest.max(*own));
                    }
                    Values::Dictionary { codes, longest: own } => {
                        let codes = Vec::from_iter(range.clone().map(|row| codes.get(row)));
                        strings::gather(&entries, &codes, Bounds { longest: *own, total: size(part) }, ends, &mut all);
                        longest = longest.max(*own);
                    }
                    _ => unreachable!("strings are staged as bytes or as codes"),
                }
            }
            append_bytes(parts, 0, &mut all);
        }
        let Some(rows) = rows else { return Ok(Values::Bytes { offsets: std::mem::take(ends), bytes: all, longest }) };
        let strings = Contiguous { offsets: ends.values::<u32>(), bytes: all.with_slack() };
        Ok(gather_strings(&strings, rows, Bounds { longest, total: all.len() }))
    }

    fn lists(&mut self, parts: &[Part], shape: &Shape, rows: Order) -> Result<Values> {
        let (mut item_parts, mut total) = (Vec::with_capacity(parts.len()), 0);
        let mut own = rows.is_none().then(|| Padded::with_capacity(4 * (len(parts) + 1)));
        let ends = own.as_mut().unwrap_or(self.scratch);
        ends.push(0u32);
        for (part, range) in parts {
            let Values::List { offsets, items } = &part.values else { unreachable!("lists are staged as lists") };
            append_offsets(offsets, range, total, ends);
            total += span(offsets, range).len();
            item_parts.push((&**items, span(offsets, range)));
        }
        let (offsets, item_rows) = match (rows, ends.values::<u32>()) {
            (Some(rows), all) => {
                let list = |row: usize| (all[row] as usize, (all[row + 1] - all[row]) as usize);
                let (offsets, item_rows) = list_items(rows, total, list);
                (offsets, Some(item_rows))
            }
            _ => (std::mem::take(ends), None),
        };
        let items = self.column(&item_parts, &shape.children[0], item_rows.as_ref().map(Padded::values))?;
        Ok(Values::List { offsets, items: Box::new(items) })
    }

    fn groups(&mut self, parts: &[Part], shape: &Shape, count: usize, rows: Order) -> Result<Values> {
        let repeated_rows = rows.filter(|_| count != 1).map(|rows| repeat_rows(rows, count));
        let mut children = Vec::with_capacity(shape.children.len());
        for (index, child) in shape.children.iter().enumerate() {
            let parts = Vec::from_iter(parts.iter().map(|(part, range)| match &part.values {
                Values::Group(children) => (&children[index], repeated(shape, range)),
                _ => unreachable!("groups are staged as groups"),
            }));
            children.push(self.column(&parts, child, repeated_rows.as_deref().or(rows))?);
        }
        Ok(Values::Group(children))
    }
}

/// The rows of all the parts.
fn len(parts: &[Part]) -> usize {
    parts.iter().map(|(_, rows)| rows.len()).sum()
}

fn ordered<T: Pod>(values: Vec<T>, rows: Order) -> Vec<T> {
    rows.map(|rows| reorder(&values, rows)).unwrap_or(values)
}

/// The strings at `rows`, in a column of their own.
pub(super) fn gather_strings(source: &impl Strings, rows: &[u32], bounds: Bounds) -> Values {
    let (mut offsets, mut bytes) = (Padded::with_capacity(4 * (rows.len() + 1)), Padded::with_capacity(bounds.total));
    offsets.push(0u32);
    strings::gather(source, rows, bounds, &mut offsets, &mut bytes);
    Values::Bytes { offsets, bytes, longest: bounds.longest }
}

/// Appends the ends of `rows`, moved so that the first of them starts at `start`.
fn append_offsets(offsets: &Padded, rows: &Range<usize>, start: usize, out: &mut Padded) {
    let offsets = &offsets.values::<u32>()[rows.start..=rows.end];
    let shift = (start as u32).wrapping_sub(offsets[0]);
    for (end, offset) in out.room::<u32>(rows.len()).iter_mut().zip(&offsets[1..]) {
        *end = offset.wrapping_add(shift);
    }
    out.advance::<u32>(rows.len());
}

fn append_integers((part, range): &Part, out: &mut Vec<i64>) {
    match &part.values {
        Values::Narrow { base, codes } => codes.append_integers(range.clone(), *base, out),
        Values::Wide(values) => out.extend_from_slice(&values[range.clone()]),
        _ => unreachable!("the caller has ruled out raw values"),
    }
}

fn wide(parts: &[Part], rows: Order) -> Result<Values> {
    let mut all = Vec::with_capacity(len(parts));
    parts.iter().for_each(|part| append_integers(part, &mut all));
    Ok(Values::Wide(ordered(all, rows)))
}

/// Appends the bytes of those parts that are strings, or raw values of `width` bytes.
fn append_bytes<'a>(parts: &[Part<'a>], width: usize, out: &mut Padded) {
    let bytes = |(column, rows): &Part<'a>| match &column.values {
        Values::Bytes { offsets, bytes, .. } => &bytes.with_slack()[span(offsets, rows)],
        Values::Raw(bytes) => &bytes.with_slack()[rows.start * width..rows.end * width],
        _ => &[],
    };
    out.extend_all(parts.iter().enumerate().map(|(index, part)| {
        parts.get(index + AHEAD).inspect(|later| prefetch(bytes(later)));
        bytes(part)
    }));
}

fn raw(parts: &[Part], width: usize, rows: Order) -> Values {
    let (mut all, mut integers) = (Padded::with_capacity(len(parts) * width), Vec::new());
    let is_raw = |(column, _): &Part| matches!(column.values, Values::Raw(_));
    for parts in parts.chunk_by(|a, b| is_raw(a) == is_raw(b)) {
        append_bytes(parts, width, &mut all);
        parts.iter().filter(|part| !is_raw(part)).for_each(|part| append_integers(part, &mut integers));
        for value in integers.drain(..) {
            all.extend(&i256::from(value).to_le_bytes()[..width]);
        }
    }
    Values::Raw(rows.map(|rows| reorder_raw(all.values(), width, rows)).unwrap_or(all))
}

fn validity(parts: &[Part], rows: Order) -> Result<Option<Vec<u8>>> {
    fn nullable_codes(column: &Column) -> Option<&Codes> {
        match &column.values {
            Values::Narrow { codes, .. } | Values::Dictionary { codes, .. } if codes.nulls => Some(codes),
            _ => None,
        }
    }
    if parts.iter().all(|(part, _)| part.valid.is_none() && nullable_codes(part).is_none()) {
        return Ok(None);
    }
    let mut all = Vec::with_capacity(len(parts));
    for (part, range) in parts {
        match (&part.valid, nullable_codes(part)) {
            (Some(valid), _) => all.extend_from_slice(&valid[range.clone()]),
            (None, Some(codes)) => all.extend(range.clone().map(|row| u8::from(codes.get(row) != 0))),
            (None, None) => all.resize(all.len() + range.len(), 1),
        }
    }
    Ok(Some(ordered(all, rows)))
}
