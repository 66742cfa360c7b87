//! Arrays as sort keys. One that cannot be borrowed as a key is replaced by arrays that can, in the same order.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Int16Type, Int32Type, Int64Type};
use arrow_array::types::{Decimal256Type, Float16Type, IntervalDayTimeType, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, UInt32Array};
use arrow_schema::{DataType, IntervalUnit, SortOptions};

use super::is_tiny;
use crate::Result;
use crate::compat::cast::{cast, view_type};
use crate::compat::take::take;
use crate::slice::sort::{SortKey, compare, sorted_rows};

/// `None` if a column's type has no kernel, or arrow-rs is quicker.
pub(super) fn sorted_indices(
    columns: &[(&dyn Array, Option<SortOptions>)],
    limit: Option<usize>,
) -> Result<Option<UInt32Array>> {
    if matches!(columns, [(array, _)] if is_tiny(*array)) {
        return Ok(None);
    }
    let mut replaced = Vec::new();
    for &(array, _) in columns.iter().filter(|(array, _)| SortKey::of(*array).is_none()) {
        let Some(arrays) = replacements(array)? else { return Ok(None) };
        replaced.push(arrays);
    }
    let (mut keys, mut replaced) = (Vec::with_capacity(columns.len()), replaced.iter());
    for &(array, options) in columns {
        match SortKey::of(array) {
            Some(key) => keys.push(key.with_options(options.unwrap_or_default())),
            None => keys.extend(borrowed(replaced.next().expect("it was replaced"), options.unwrap_or_default())),
        }
    }
    Ok(Some(sorted_rows(&keys, limit.unwrap_or(usize::MAX), false)?.into()))
}

fn borrowed(arrays: &[ArrayRef], options: SortOptions) -> impl Iterator<Item = SortKey<'_>> {
    arrays.iter().map(move |array| SortKey::of(array).expect("a replacement is a key").with_options(options))
}

fn replacements(array: &dyn Array) -> Result<Option<Vec<ArrayRef>>> {
    Ok(Some(match array.data_type() {
        DataType::Float16 => vec![map::<Float16Type, Int16Type>(array, |float| {
            let bits = float.to_bits() as i16;
            bits ^ (bits >> 15 & i16::MAX)
        })],
        DataType::Decimal256(..) => {
            let values = array.as_primitive::<Decimal256Type>().values();
            if values.iter().all(|value| value.to_i128().is_some()) {
                vec![map::<Decimal256Type, Decimal128Type>(array, |value| value.as_i128())]
            } else {
                vec![
                    map::<Decimal256Type, Decimal128Type>(array, |value| value.to_parts().1),
                    map::<Decimal256Type, Decimal128Type>(array, |value| value.to_parts().0 as i128 ^ i128::MIN),
                ]
            }
        }
        DataType::Interval(IntervalUnit::DayTime) => vec![
            map::<IntervalDayTimeType, Int32Type>(array, |span| span.days),
            map::<IntervalDayTimeType, Int32Type>(array, |span| span.milliseconds),
        ],
        DataType::Interval(IntervalUnit::MonthDayNano) => vec![
            map::<IntervalMonthDayNanoType, Int32Type>(array, |span| span.months),
            map::<IntervalMonthDayNanoType, Int32Type>(array, |span| span.days),
            map::<IntervalMonthDayNanoType, Int64Type>(array, |span| span.nanoseconds),
        ],
        // arrow-rs refuses to sort by these alone.
        DataType::Dictionary(_, values) if matches!(**values, DataType::FixedSizeBinary(_)) => return Ok(None),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let Some(key) = SortKey::of(dictionary.values()) else { return Ok(None) };
            // To rank the values is a sort of its own, which pays only if the rows repeat them.
            let is_small = dictionary.values().len() <= array.len() / 2;
            let values = match view_type(dictionary.values().data_type()) {
                _ if is_small => ranks(dictionary.values(), key)?,
                Some(views) => cast(dictionary.values(), views)?,
                None => dictionary.values().clone(),
            };
            vec![take(&values, dictionary.keys(), None)?]
        }
        _ => return Ok(None),
    }))
}

fn map<I: ArrowPrimitiveType, O: ArrowPrimitiveType>(
    array: &dyn Array,
    op: impl Fn(I::Native) -> O::Native,
) -> ArrayRef {
    Arc::new(array.as_primitive::<I>().unary::<_, O>(op))
}

/// For each value, how many distinct ones are less. A null stays one.
fn ranks(values: &dyn Array, key: SortKey<'_>) -> Result<ArrayRef> {
    let (keys, mut ranks, mut rank) = ([key], vec![0; values.len()], 0);
    for pair in sorted_rows(&keys, usize::MAX, false)?.windows(2) {
        rank += u32::from(compare((&keys, pair[0] as usize), (&keys, pair[1] as usize)).is_ne());
        ranks[pair[1] as usize] = rank;
    }
    Ok(Arc::new(UInt32Array::new(ranks.into(), values.nulls().cloned())))
}
