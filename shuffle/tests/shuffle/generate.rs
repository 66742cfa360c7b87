//! Seeded arrays of any type, with the awkward features that real ones have.

use std::sync::Arc;

use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::buffer::{Buffer, NullBuffer, OffsetBuffer};
use farro_shuffle::arrow::data::ArrayData;
use farro_shuffle::arrow::schema::DataType::{self, *};
use farro_shuffle::arrow::schema::{Field, FieldRef, IntervalUnit, Schema, TimeUnit};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::Random;

pub fn rng(seed: u64) -> Random {
    Random::seed_from_u64(seed)
}

pub fn item(data_type: DataType) -> FieldRef {
    Arc::new(Field::new("item", data_type, true))
}

/// A struct whose fields all have one name.
pub fn record(types: &[DataType]) -> DataType {
    Struct(types.iter().cloned().map(item).collect())
}

pub fn map(key: DataType, value: DataType) -> DataType {
    let entries = Struct(vec![Field::new("key", key, false), Field::new("value", value, true)].into());
    Map(Arc::new(Field::new("entries", entries, false)), false)
}

pub fn dictionary(key: DataType, value: DataType) -> DataType {
    Dictionary(Box::new(key), Box::new(value))
}

/// One layout of every logical type, and nestings of them.
pub fn all_types() -> Vec<DataType> {
    let mut types =
        vec![Null, Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64, Float16, Float32, Float64];
    types.extend([Decimal32(9, 2), Decimal64(18, 3), Decimal128(15, 2), Decimal128(38, 10), Decimal256(76, 5)]);
    types.extend([
        Date32,
        Date64,
        Time32(TimeUnit::Second),
        Time64(TimeUnit::Nanosecond),
        Duration(TimeUnit::Millisecond),
    ]);
    types.extend([Timestamp(TimeUnit::Microsecond, Some("+00:00".into())), Timestamp(TimeUnit::Nanosecond, None)]);
    types.extend([IntervalUnit::YearMonth, IntervalUnit::DayTime, IntervalUnit::MonthDayNano].map(Interval));
    // arrow-rs 59, the oracle, loses the length of an array of width 0.
    types.extend(cfg!(not(feature = "arrow-59")).then_some(FixedSizeBinary(0)));
    types.extend([FixedSizeBinary(3), FixedSizeBinary(16), Utf8, Binary]);
    types.extend([Int32, Utf8, Boolean, Null, List(item(Float64))].map(|of| List(item(of))));
    types.extend([
        FixedSizeList(item(Utf8), 3),
        FixedSizeList(item(Int16), i32::from(cfg!(feature = "arrow-59"))),
        record(&[]),
        record(&[Int64, Utf8, Null]),
    ]);
    types.extend([
        map(Utf8, List(item(record(&[Decimal128(38, 0), Binary])))),
        record(&[map(Int32, Utf8), record(&[Boolean])]),
    ]);
    types
}

/// A batch whose columns all have one name.
pub fn batch_of(columns: Vec<ArrayRef>, rows: usize) -> RecordBatch {
    let schema = Schema::new(Vec::from_iter(columns.iter().map(|column| item(column.data_type().clone()))));
    RecordBatch::try_new_with_options(Arc::new(schema), columns, &RecordBatchOptions::new().with_row_count(Some(rows)))
        .unwrap()
}

pub fn batch(rng: &mut Random, types: &[DataType], rows: usize) -> RecordBatch {
    batch_of(types.iter().map(|data_type| array(rng, data_type, rows)).collect(), rows)
}

/// A slice of a longer array, with values under its nulls. Each call draws its own share of nulls and its own kind
/// of values.
pub fn array(rng: &mut Random, data_type: &DataType, len: usize) -> ArrayRef {
    let (before, nulls) = (rng.random_range(0..11), *[0.0, 0.0, 0.02, 0.5, 0.98, 1.0].choose(rng).unwrap());
    whole_array(rng, data_type, before + len + 2, nulls).slice(before, len)
}

fn whole_array(rng: &mut Random, data_type: &DataType, len: usize, null_share: f64) -> ArrayRef {
    let nulls = (null_share > 0.0).then(|| NullBuffer::from_iter((0..len).map(|_| !rng.random_bool(null_share))));
    let builder = ArrayData::builder(data_type.clone()).len(len).nulls(nulls);
    let offsets = |lengths: Vec<usize>| OffsetBuffer::<i32>::from_lengths(lengths);
    let builder = match data_type {
        Null => builder.nulls(None),
        Boolean => builder.add_buffer(integers(rng, len.div_ceil(8), 1, 8)),
        Utf8 | Binary => {
            let values = strings(rng, len, *data_type == Utf8);
            builder
                .add_buffer(offsets(values.iter().map(Vec::len).collect()).into_inner().into_inner())
                .add_buffer(values.concat().into())
        }
        List(items) | Map(items, _) => {
            let offsets = offsets((0..len).map(|_| *[0, 1, 1, 2, 3, 11].choose(rng).unwrap()).collect());
            let items = child(rng, items, offsets[len] as usize);
            builder.add_buffer(offsets.into_inner().into_inner()).add_child_data(items)
        }
        FixedSizeList(items, count) => builder.add_child_data(child(rng, items, len * *count as usize)),
        Struct(fields) => builder.child_data(fields.iter().map(|field| child(rng, field, len)).collect()),
        FixedSizeBinary(width) => builder.add_buffer(integers(rng, len, *width as usize, 8 * *width as u32)),
        Decimal128(..=18, _) => builder.add_buffer(integers(rng, len, 16, 48)),
        other => {
            let width = other.primitive_width().unwrap();
            builder.add_buffer(integers(rng, len, width, 8 * width as u32))
        }
    };
    make_array(builder.align_buffers(true).build().unwrap())
}

fn child(rng: &mut Random, field: &Field, len: usize) -> ArrayData {
    if field.is_nullable() { array(rng, field.data_type(), len) } else { whole_array(rng, field.data_type(), len, 0.0) }
        .to_data()
}

/// Signed integers of `width` bytes and about `bits` bits: constant, close together, rising, repeating, or anything.
fn integers(rng: &mut Random, len: usize, width: usize, bits: u32) -> Buffer {
    let bits = bits.clamp(1, 128);
    let any = |rng: &mut Random, bits: u32| rng.random::<i128>() >> (128 - bits);
    let extremes = [0, -1, i128::MIN >> (128 - bits), i128::MAX >> (128 - bits), i128::MIN >> (128 - bits.min(64))];
    let (kind, spread) = (rng.random_range(0..7), rng.random_range(1..=bits.min(66)));
    let mut base = *[0, any(rng, bits.min(64)), extremes[4], !extremes[4]].choose(rng).unwrap();
    let few = [(); 4].map(|()| any(rng, bits));
    let mut bytes = Vec::new();
    for row in 0..len {
        let value = match kind {
            0 => base,
            1 => base + any(rng, spread),
            2 => {
                base += any(rng, spread.min(9)).abs() * i128::from(spread % 2 == 0 || rng.random_bool(0.2));
                base
            }
            3 => few[row / 9 % 4],
            4 if rng.random_bool(0.01) => *extremes.choose(rng).unwrap(),
            4 => any(rng, spread.min(12)),
            5 => *extremes.choose(rng).unwrap(),
            _ => any(rng, bits),
        };
        let upper = if kind == 6 { rng.random() } else { value >> 127 };
        bytes.extend(value.to_le_bytes().into_iter().chain(upper.to_le_bytes()).take(width));
    }
    bytes.into()
}

/// Strings from a vocabulary that is tiny, middling or endless. Many share a long prefix.
fn strings(rng: &mut Random, len: usize, utf8: bool) -> Vec<Vec<u8>> {
    let (distinct, longest) =
        (*[1, 3, 40, 900, usize::MAX].choose(rng).unwrap(), *[1, 8, 13, 17, 33, 70, 200].choose(rng).unwrap());
    let (accent, prefix) = (rng.random_bool(0.3), rng.random_bool(0.3));
    let letters = *[255u8, 255, 9, 19, 35].choose(rng).unwrap();
    let value = |word: usize| {
        let mut rng = rand::rngs::SmallRng::seed_from_u64(word as u64);
        let len = rng.random_range(0..=longest);
        let letter = |index| if prefix && index + 2 < len { 0 } else { rng.random_range(0..=letters).wrapping_mul(7) };
        let bytes = (0..len).map(letter);
        if utf8 {
            String::from_iter(bytes.map(|byte| char::from(if accent { byte } else { byte % 128 }))).into_bytes()
        } else {
            bytes.collect()
        }
    };
    (0..len).map(|_| value(rng.random_range(0..distinct))).collect()
}

/// The same logical type in some other layout, at every depth.
pub fn relayout(rng: &mut Random, data_type: &DataType) -> DataType {
    let mut field =
        |field: &FieldRef| Arc::new(field.as_ref().clone().with_data_type(relayout(rng, field.data_type())));
    let choices = match data_type {
        Utf8 => vec![
            Utf8,
            LargeUtf8,
            Utf8View,
            dictionary(Int32, Utf8),
            dictionary(UInt64, LargeUtf8),
            dictionary(Int32, Utf8View),
        ],
        Binary => vec![Binary, LargeBinary, BinaryView, dictionary(Int64, Binary)],
        Int32 | Int64 | Float64 => vec![data_type.clone(), dictionary(UInt32, data_type.clone())],
        List(items) => [List, LargeList, ListView, LargeListView].map(|list| list(field(items))).to_vec(),
        FixedSizeList(items, count @ 1..) => vec![FixedSizeList(field(items), *count)],
        Map(entries, sorted) => vec![Map(field(entries), *sorted)],
        Struct(fields) => vec![Struct(fields.iter().map(field).collect())],
        other => vec![other.clone()],
    };
    choices.choose(rng).unwrap().clone()
}
