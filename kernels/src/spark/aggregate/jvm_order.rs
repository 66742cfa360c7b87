//! The order in which the JVM's hash tables give back their values, which shows in `collect_set` and in `mode`'s ties.

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float32Type};
use arrow_array::{Array, ArrayRef, ListArray};
use arrow_schema::DataType;

use super::{counted, doubles, ranges, rearranged};
use crate::error::check_len;
use crate::slice::cast::Digits;
use crate::slice::hash::{Algorithm, Murmur3, SEED};
use crate::spark::hash::murmur3;
use crate::spark::values::integers;
use crate::{Error, Result};

/// Puts each list in the order of a `HashSet` of Scala 2.13 that has so many buckets and took its items in turn. The hash of a
/// decimal depends on the `digits` that the JVM prints.
///
/// Lists and structs as items keep their order. Spark hashes those as it does a string of their unsafe form.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, ListArray, types::Int32Type};
/// use farro_kernels::spark::float::Digits;
///
/// let sets = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([7, 17, 1].map(Some))]);
/// let ordered = farro_kernels::spark::aggregate::in_hash_set_order(&sets, &[16], Digits::Shortest)?;
/// assert_eq!(&*ordered.value(0), &Int32Array::from(vec![1, 17, 7]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn in_hash_set_order(sets: &ListArray, buckets: &[u32], digits: Digits) -> Result<ListArray> {
    check_len("the buckets", buckets.len(), sets.len())?;
    let Some(hashes) = scala_hashes(sets.values(), digits)? else { return Ok(sets.clone()) };
    let (mut rows, mut places) = (Vec::new(), Vec::new());
    for (items, buckets) in ranges(sets).zip(buckets) {
        // A bucket's chain is sorted by signed hashes.
        places.extend(items.map(|row| {
            let hash = hashes[row] as u32 ^ hashes[row] as u32 >> 16;
            u128::from(hash & buckets.wrapping_sub(1)) << 64 | u128::from(hash ^ 1 << 31) << 32 | row as u128
        }));
        places.sort_unstable();
        rows.extend(places.drain(..).map(|place| place as u32));
    }
    rearranged(sets, sets.values(), &rows)
}

/// Puts each list in the order of a `HashSet` of Scala 2.12 that took its items in turn. Those are booleans, integers,
/// decimals, dates, timestamps or strings.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, ListArray, types::Int32Type};
/// use farro_kernels::spark::float::Digits;
///
/// let sets = ListArray::from_iter_primitive::<Int32Type, _, _>([Some([1, 2, 3, 4, 5].map(Some))]);
/// let ordered = farro_kernels::spark::aggregate::in_flat_set_order(&sets, Digits::Java17)?;
/// assert_eq!(&*ordered.value(0), &Int32Array::from(vec![1, 5, 2, 3, 4]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn in_flat_set_order(sets: &ListArray, digits: Digits) -> Result<ListArray> {
    const SCRAMBLE: u32 = 0x9E37_75CD;
    let hashes = match sets.values().data_type() {
        DataType::Decimal128(..) => scala_hashes(sets.values(), digits)?,
        // Whether the set tells the two zeros apart depends on where they meet.
        DataType::Float32 | DataType::Float64 => None,
        _ => java_hashes(sets.values())?,
    };
    let hashes = hashes.ok_or_else(|| Error::unsupported("a hash set's order", sets.values().data_type()))?;
    let place = |slots: &mut [u32], row: u32| {
        let scrambled = (hashes[row as usize] as u32).wrapping_mul(SCRAMBLE).swap_bytes().wrapping_mul(SCRAMBLE);
        let bits = slots.len().ilog2();
        let mut slot = (scrambled.rotate_right(bits) >> (32 - bits)) as usize;
        while slots[slot] != FREE {
            slot = (slot + 1) & (slots.len() - 1);
        }
        slots[slot] = row;
    };
    rearranged(sets, sets.values(), &in_slot_order(sets, 32, |len, slots| len >= slots * 45 / 100, place))
}

/// Puts each list of [`GroupCounts`](super::GroupCounts) in the order of Spark's `OpenHashMap` that took its values in
/// turn. Those are booleans, integers, floats, dates, timestamps or strings.
pub fn in_hash_map_order(counts: &ListArray) -> Result<ListArray> {
    let (values, _) = counted(counts.values())?;
    let hashes = java_hashes(values)?.ok_or_else(|| Error::unsupported("a hash map's order", values.data_type()))?;
    let place = |slots: &mut [u32], row: u32| {
        let (mask, mut step) = (slots.len() - 1, 1);
        let mut slot = Murmur3::int(hashes[row as usize], 0) as usize & mask;
        while slots[slot] != FREE {
            (slot, step) = ((slot + step) & mask, step + 1);
        }
        slots[slot] = row;
    };
    let is_full = |len, slots| len > (0.7 * slots as f64) as usize;
    rearranged(counts, counts.values(), &in_slot_order(counts, 64, is_full, place))
}

const FREE: u32 = u32::MAX;

/// The items of each list as they stand in a table with open addressing, which doubles once so many fill it.
fn in_slot_order(
    lists: &ListArray,
    first_slots: usize,
    is_full: impl Fn(usize, usize) -> bool,
    place: impl Fn(&mut [u32], u32),
) -> Vec<u32> {
    let (mut rows, mut slots, mut old) = (Vec::new(), Vec::new(), Vec::new());
    for items in ranges(lists) {
        slots.resize(first_slots, FREE);
        for (row, len) in items.zip(1..) {
            place(&mut slots, row as u32);
            if is_full(len, slots.len()) {
                std::mem::swap(&mut slots, &mut old);
                slots.resize(2 * old.len(), FREE);
                old.drain(..).filter(|&row| row != FREE).for_each(|row| place(&mut slots, row));
            }
        }
        rows.extend(slots.drain(..).filter(|&row| row != FREE));
    }
    rows
}

fn long_hash(value: i64) -> i32 {
    (value ^ value >> 32) as i32
}

/// `hashCode`.
fn java_hashes(values: &ArrayRef) -> Result<Option<Vec<i32>>> {
    Ok(Some(match (values.data_type(), integers(values)) {
        (wide, Some(longs)) if wide.primitive_width() == Some(8) => longs.iter().copied().map(long_hash).collect(),
        (_, Some(ints)) => ints.iter().map(|&value| value as i32).collect(),
        (DataType::Boolean, _) => {
            values.as_boolean().values().iter().map(|flag| if flag { 1231 } else { 1237 }).collect()
        }
        (DataType::Float32, _) => bytemuck::cast_slice(values.as_primitive::<Float32Type>().values()).to_vec(),
        (DataType::Float64, _) => doubles(values)?.iter().map(|value| long_hash(value.to_bits() as i64)).collect(),
        (DataType::Utf8 | DataType::Utf8View | DataType::Binary | DataType::BinaryView, _) => {
            let mut hashes = vec![SEED; values.len()];
            murmur3(std::slice::from_ref(values), &mut hashes)?;
            hashes
        }
        _ => return Ok(None),
    }))
}

fn of_long(value: i64) -> i32 {
    i32::try_from(value).unwrap_or(long_hash(value))
}

fn of_float(value: f32) -> i32 {
    match value {
        _ if value as i32 as f32 == value => value as i32,
        _ if value as i64 as f32 == value => of_long(value as i64),
        _ => if value.is_nan() { f32::NAN } else { value }.to_bits() as i32,
    }
}

fn of_double(value: f64) -> i32 {
    match value {
        _ if value as i64 as f64 == value => of_long(value as i64),
        _ if f64::from(value as f32) == value => (value as f32).to_bits() as i32,
        _ => long_hash(if value.is_nan() { f64::NAN } else { value }.to_bits() as i64),
    }
}

/// `double` is the nearest to it.
fn of_decimal(mut unscaled: i128, mut scale: i32, double: f64, digits: Digits) -> i32 {
    while scale > 0 && unscaled % 10 == 0 {
        (unscaled, scale) = (unscaled / 10, scale - 1);
    }
    let words = [96, 64, 32, 0].map(|shift| (unscaled.unsigned_abs() >> shift) as i32);
    let magnitude = words.into_iter().fold(0i32, |hash, word| hash.wrapping_mul(31).wrapping_add(word));
    let big = magnitude.wrapping_mul(unscaled.signum() as i32);
    // A decimal hashes as its double if Java prints that with the decimal's digits.
    let is_double = || {
        let (mut printed, mut exponent) = digits.of(double);
        while printed % 10 == 0 && printed > 0 {
            (printed, exponent) = (printed / 10, exponent + 1);
        }
        (u128::from(printed), -exponent) == (unscaled.unsigned_abs(), scale)
    };
    match scale {
        0 => i64::try_from(unscaled).map_or(big, of_long),
        _ if is_double() => of_double(double),
        // The last step of Murmur3.
        _ => big ^ (scale as u32).wrapping_mul(0xCC9E_2D51).rotate_left(15).wrapping_mul(0x1B87_3593) as i32,
    }
}

/// `##`, under which a number hashes as the narrowest type that has its value.
fn scala_hashes(values: &ArrayRef, digits: Digits) -> Result<Option<Vec<i32>>> {
    Ok(Some(match (values.data_type(), integers(values)) {
        (_, Some(integers)) => integers.iter().copied().map(of_long).collect(),
        (DataType::Float32, _) => values.as_primitive::<Float32Type>().values().iter().copied().map(of_float).collect(),
        (DataType::Float64, _) => doubles(values)?.iter().copied().map(of_double).collect(),
        (&DataType::Decimal128(_, scale @ 0..=38), _) => {
            let unscaled = values.as_primitive::<Decimal128Type>().values().iter();
            unscaled
                .zip(&doubles(values)?)
                .map(|(&unscaled, &double)| of_decimal(unscaled, scale.into(), double, digits))
                .collect()
        }
        _ => return java_hashes(values),
    }))
}
