//! Columns with the patterns that a sort's methods depend on: narrow ranges, repeats, common prefixes and runs.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, BinaryArray, DictionaryArray, Int32Array, UInt32Array, make_array};
use farro_kernels::arrow::buffer::OffsetBuffer;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::ord::sort::sort_to_indices;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{IntervalUnit, SortOptions, TimeUnit};
use farro_kernels::arrow::select::take::take;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::any_array;
use crate::guard::guarded_buffer;
use crate::support::{NEWEST_ARROW, nulls};

pub fn options(rng: &mut Random) -> SortOptions {
    SortOptions::new(rng.random(), rng.random())
}

/// Numbers of `width` bytes that differ in some adjacent bits, about zero, an extreme or any other value.
pub fn numbers(width: usize, rows: usize, rng: &mut Random) -> Vec<u8> {
    let bits = 8 * width.min(16) as u32;
    let base = *[0, 0, 1 << (bits - 1), 1 << 63, 1 << 64, rng.random::<i128>()].choose(rng).unwrap();
    let varying = *[1, 3, 8, 9, 20, 32, 33, 55, 64, 100, 128].map(|most| bits.min(most)).choose(rng).unwrap();
    let shift = if rng.random() { 0 } else { rng.random_range(0..=bits - varying) };
    let outliers = *[0.0, 0.0, 0.01, 0.3].choose(rng).unwrap();
    let mut bytes = Vec::new();
    for _ in 0..rows {
        let near = base.wrapping_add(rng.random::<i128>() >> (128 - varying) << shift);
        let (low, high) = if rng.random_bool(outliers) { rng.random() } else { (near, near >> 127) };
        bytes.extend(&[low.to_le_bytes(), high.to_le_bytes()].as_flattened()[..width]);
    }
    bytes
}

/// Strings of few letters, zeros among them, that start with parts of one long stem.
fn strings(rows: usize, rng: &mut Random) -> ArrayRef {
    let letters = *[&b"\0"[..], b"\0\x01", b"ab", b"\0\x7F\x80\xFF", b"etaoin shrdlu"].choose(rng).unwrap();
    let stem = Vec::from_iter((0..100).map(|_| *letters.choose(rng).unwrap()));
    let cuts = Vec::from_iter((0..rng.random_range(1..5)).map(|_| *[0, 0, 3, 7, 12, 31, 32, 70].choose(rng).unwrap()));
    let (longest, mut bytes, mut lens) = (*[0, 1, 3, 8, 20].choose(rng).unwrap(), Vec::<u8>::new(), Vec::new());
    for _ in 0..rows {
        let (cut, own) = (*cuts.choose(rng).unwrap(), rng.random_range(0..=longest));
        bytes.extend(stem[..cut].iter().chain((0..own).map(|_| letters.choose(rng).unwrap())));
        lens.push(cut + own);
    }
    Arc::new(BinaryArray::new(OffsetBuffer::from_lengths(lens), guarded_buffer(&bytes), nulls(rows, rng)))
}

pub fn distinct(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    let width = match data_type {
        Boolean => return any_array(data_type, rows, rng),
        Binary | LargeBinary | BinaryView => return cast(&strings(rows, rng), data_type).unwrap(),
        FixedSizeBinary(width) => *width as usize,
        _ => data_type.primitive_width().unwrap(),
    };
    let values = guarded_buffer(&numbers(width, rows, rng));
    make_array(
        ArrayData::builder(data_type.clone()).len(rows).add_buffer(values).nulls(nulls(rows, rng)).build().unwrap(),
    )
}

/// A slice of a column of any type that has a kernel.
pub fn any(rows: usize, rng: &mut Random) -> ArrayRef {
    let mut types = vec![Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
    types.extend([Timestamp(TimeUnit::Second, None), Decimal128(38, 0), Decimal128(38, 1), Decimal256(76, 0)]);
    types.extend([IntervalUnit::DayTime, IntervalUnit::MonthDayNano].map(Interval));
    types.extend([Binary, Binary, Binary, LargeBinary, BinaryView, BinaryView, BinaryView, FixedSizeBinary(20)]);
    let (data_type, skipped) = (types.choose(rng).unwrap(), rng.random_range(0..3));
    let (len, count) = (skipped + rows, *[1, 5, 30, 200, 300, rows / 3 + 1].choose(rng).unwrap());
    let codes = Int32Array::new((0..len).map(|_| rng.random_range(0..count as i32)).collect(), nulls(len, rng));
    let column = match rng.random_range(0..5) {
        0 if !matches!(data_type, FixedSizeBinary(_) | Float16 | Decimal256(..) | Interval(_))
            && (NEWEST_ARROW || *data_type != BinaryView) =>
        {
            Arc::new(DictionaryArray::new(codes, distinct(data_type, count, rng)))
        }
        1 | 2 => take(&distinct(data_type, count, rng), &codes, None).unwrap(),
        _ => distinct(data_type, len, rng),
    };
    if rng.random_ratio(1, 3) { in_runs(&column, options(rng), rng) } else { column }.slice(skipped, rows)
}

pub fn in_runs(column: &ArrayRef, options: SortOptions, rng: &mut Random) -> ArrayRef {
    let count = *[1, 1, 2, 3, 7, 17].choose(rng).unwrap();
    let mut order = sort_to_indices(column, Some(options), None).unwrap().values().to_vec();
    order.sort_by_key(|row| row % count);
    take(column, &UInt32Array::from(order), None).unwrap()
}
