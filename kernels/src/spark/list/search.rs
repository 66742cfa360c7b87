//! The items of a list that equal a value.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray, Datum, Int64Array, make_array};

use super::operand::{Lists, Marks, Rows, shape};
use super::picks::{NULL, Picks, gather, positions};
use crate::spark::compare::{Comparison, FloatOrder, compare};
use crate::spark::group::GroupTable;
use crate::{Error, Result, map};

/// A number for each value of some columns of one type, which is the same for equal values and for all nulls, and how
/// many numbers there are. A set of values is then an array with a slot for each number.
pub fn ids<const N: usize>(columns: [&ArrayRef; N]) -> Result<([Vec<u32>; N], usize)> {
    const BATCH: usize = 8192;
    let spare_bytes = columns.iter().map(|column| 8 * column.len()).sum::<usize>().min(1 << 20);
    let mut table = GroupTable::new([columns[0].data_type().clone()], spare_bytes)?;
    let mut ids = columns.map(|column| vec![0; column.len()]);
    for (column, ids) in columns.iter().zip(&mut ids) {
        for (batch, ids) in ids.chunks_mut(BATCH).enumerate() {
            table.insert(&[column.slice(batch * BATCH, ids.len())], ids)?;
        }
    }
    Ok((ids, table.len()))
}

/// Tells which of a row's items equal its value, if that is not null.
pub enum Matches<'a> {
    /// From one comparison of all the items.
    Marked(Marks),
    /// For nested items, and for lists that rows share.
    Numbered {
        items: Vec<u32>,
        values: Vec<u32>,
        rows: Rows<'a>,
        /// The first item with each id, if all rows have one list.
        firsts: Option<Vec<u32>>,
    },
}

impl Matches<'_> {
    pub fn new(lists: &Lists, value: &dyn Datum) -> Result<Self> {
        let (values, is_scalar) = value.get();
        let marked = |value: &dyn Datum| -> Result<Self> {
            let (equal, nulls) = compare(Comparison::Eq, &lists.items, value, FloatOrder::Spark)?.into_parts();
            Ok(Self::Marked(Marks(Some(nulls.map_or_else(|| equal.clone(), |nulls| &equal & nulls.inner())))))
        };
        match lists.rows {
            _ if values.data_type().is_nested() => {}
            _ if is_scalar => return marked(value),
            Rows::Each => {
                let mut owners = Vec::with_capacity(lists.items.len());
                (0..values.len()).for_each(|row| owners.resize(lists.range(row).end, row as u32));
                return marked(&gather(values, owners)?);
            }
            Rows::Scalar | Rows::Keys(_) => {}
        }
        let ([items, values], count) = ids([&lists.items, &make_array(values.to_data())])?;
        let firsts = matches!(lists.rows, Rows::Scalar).then(|| {
            let mut firsts = vec![NULL; count];
            items.iter().enumerate().rev().for_each(|(item, &id)| firsts[id as usize] = item as u32);
            firsts
        });
        Ok(Self::Numbered { items, values, rows: Rows::of(value), firsts })
    }

    #[inline(always)]
    pub fn has(&self, row: usize, item: usize) -> bool {
        match self {
            Self::Marked(marks) => marks.has(item),
            Self::Numbered { items, values, rows, .. } => items[item] == values[rows.index(row)],
        }
    }

    /// The first match among a row's items.
    #[inline(always)]
    pub fn first(&self, row: usize, mut among: Range<usize>) -> Option<usize> {
        match self {
            Self::Marked(marks) => marks.first(among),
            Self::Numbered { values, rows, firsts: Some(firsts), .. } => {
                Some(firsts[values[rows.index(row)] as usize]).filter(|&item| item != NULL).map(|item| item as usize)
            }
            Self::Numbered { .. } => among.find(|&item| self.has(row, item)),
        }
    }
}

/// Whether a list has a value. It is null if it does not, but has a null.
pub fn contains(lists: &dyn Datum, value: &dyn Datum) -> Result<BooleanArray> {
    let ((rows, nulls), lists) = (shape(&[lists, value])?, Lists::new(lists)?);
    let (matches, is_null) = (Matches::new(&lists, value)?, lists.null_items());
    let (found, nulls) = map::bits::<Error>(rows, nulls, |row| {
        let is_found = matches.first(row, lists.range(row)).is_some();
        Ok((is_found || is_null.first(lists.range(row)).is_none()).then_some(is_found))
    })?;
    Ok(BooleanArray::new(found, nulls))
}

/// Where a list first has a value, counted from 1, or 0.
pub fn position(lists: &dyn Datum, value: &dyn Datum) -> Result<Int64Array> {
    let ((rows, nulls), lists) = (shape(&[lists, value])?, Lists::new(lists)?);
    let matches = Matches::new(&lists, value)?;
    let (found, nulls) = map::values::<_, Error>(rows, nulls, |row| {
        let items = lists.range(row);
        Ok(Some(matches.first(row, items.clone()).map_or(0, |item| (item - items.start + 1) as i64)))
    })?;
    Ok(Int64Array::new(found.into(), nulls))
}

/// A list without the items that equal a value.
pub fn remove(lists: &dyn Datum, value: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists, value])?, Lists::new(lists)?);
    let matches = Matches::new(&lists, value)?;
    let picks = Picks::collect(shape, lists.items.len(), |row, out| {
        out.extend(positions(lists.range(row), 0).filter(|&item| !matches.has(row, item as usize)));
        Ok(())
    })?;
    picks.into_list(&lists.items)
}
