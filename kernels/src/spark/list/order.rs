//! The items of a list in Spark's order.

use std::borrow::Cow;
use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, Datum};
use arrow_schema::{DataType, SortOptions};

use super::operand::{Lists, shape};
use super::picks::{Picks, gather_one, positions};
use crate::error::check_len;
use crate::slice::Strings;
use crate::spark::column::Column;
use crate::spark::order::compare;
use crate::spark::values::integers;
use crate::{Result, map};

/// How a sort takes the two zeros of a list of floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Zeros {
    /// As equal, so that they keep their order.
    Equal,
    /// With -0.0 as the lesser. Spark's generated code does so for an ascending sort of a type that has no null items.
    Signed,
}

/// Compares items that are not null.
enum Order<'a> {
    Ranks(Cow<'a, [i64]>),
    Strings(Strings<'a>),
    Other(Column<'a>),
}

impl<'a> Order<'a> {
    fn new(items: &'a dyn Array, zeros: Zeros) -> Result<Self> {
        let rank = move |value: f64| {
            // Adding 0.0 makes 0.0 of -0.0. Negative floats order by falling magnitude.
            let bits = (if zeros == Zeros::Equal { value + 0.0 } else { value }).to_bits() as i64;
            if value.is_nan() { i64::MAX } else { bits ^ (bits >> 63 & i64::MAX) }
        };
        Ok(match items.data_type() {
            _ if let Some(integers) = integers(items) => Self::Ranks(integers),
            _ if let Some(strings) = Strings::of(items) => Self::Strings(strings),
            DataType::Float32 => {
                let floats: &[f32] = items.as_primitive::<Float32Type>().values();
                Self::Ranks(map::unary(floats, move |value| rank(value.into())).into())
            }
            DataType::Float64 => Self::Ranks(map::unary(items.as_primitive::<Float64Type>().values(), rank).into()),
            _ => Self::Other(Column::of("a sort of lists", items)?),
        })
    }

    #[inline(always)]
    fn compare(&self, a: usize, b: usize) -> Ordering {
        match self {
            Self::Ranks(ranks) => ranks[a].cmp(&ranks[b]),
            Self::Strings(strings) => strings.get(a).cmp(&strings.get(b)),
            Self::Other(column) => compare((column, a), (column, b), SortOptions::default()),
        }
    }
}

/// The first of the least items that are not null, or null.
pub fn min(lists: &dyn Datum) -> Result<ArrayRef> {
    extreme(lists, Ordering::Less)
}

/// The first of the greatest items that are not null, or null.
pub fn max(lists: &dyn Datum) -> Result<ArrayRef> {
    extreme(lists, Ordering::Greater)
}

fn extreme(lists: &dyn Datum, better: Ordering) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists])?, Lists::new(lists)?);
    let (order, is_null) = (Order::new(lists.items.as_ref(), Zeros::Equal)?, lists.null_items());
    gather_one(&lists.items, shape, |row| {
        let items = lists.range(row).filter(|&item| !is_null.has(item));
        Ok(items.reduce(|best, item| if order.compare(item, best) == better { item } else { best }))
    })
}

/// A stable sort of each list, by its items or by `keys`. Those have a value for each item from the first list's first
/// to the last one's last. A null inside a key is least, wherever null keys go.
pub fn sort(lists: &dyn Datum, keys: Option<&dyn Array>, options: SortOptions, zeros: Zeros) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists])?, Lists::new(lists)?);
    let keys = keys.unwrap_or(lists.items.as_ref());
    check_len("the keys", keys.len(), lists.items.len())?;
    let (order, nulls) = (Order::new(keys, zeros)?, keys.logical_nulls().filter(|nulls| nulls.null_count() > 0));
    let picks = Picks::collect(shape, keys.len(), |row, out| {
        for wants_nulls in [options.nulls_first, !options.nulls_first] {
            let (start, items) = (out.len(), positions(lists.range(row), 0));
            match &nulls {
                Some(nulls) => out.extend(items.filter(|&item| nulls.is_null(item as usize) == wants_nulls)),
                None if wants_nulls => {}
                None => out.extend(items),
            }
            if !wants_nulls {
                // Ties go by position, since the library's stable sort would allocate.
                out[start..].sort_unstable_by(|&a, &b| {
                    let (first, second) = if options.descending { (b, a) } else { (a, b) };
                    order.compare(first as usize, second as usize).then(a.cmp(&b))
                });
            }
        }
        Ok(())
    })?;
    picks.into_list(&lists.items)
}
