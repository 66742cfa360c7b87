//! Random arrays of every Arrow type, sliced at an offset, with garbage under their nulls and guard pages behind them.

use std::sync::Arc;

use bytemuck::Pod;
use farro_kernels::arrow::array::types::{Int16Type, Int32Type};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{BooleanBuffer, Buffer};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{Field, IntervalUnit, TimeUnit, UnionFields, UnionMode};
use rand::seq::IndexedRandom;
use rand::{Rng, RngCore};

use crate::Random;
use crate::guard::{Guarded, guarded_buffer};
use crate::support::{NEWEST_ARROW, bits, nulls, validate};

/// The types with no children: one of each width and layout.
pub fn flat_types() -> Vec<DataType> {
    if cfg!(miri) {
        return vec![Boolean, UInt32, FixedSizeBinary(3), Utf8, Utf8View];
    }
    let timestamp = Timestamp(TimeUnit::Microsecond, Some("+02:00".into()));
    let mut types =
        vec![Null, Boolean, Int8, Float16, UInt32, Float64, timestamp, Decimal128(20, 3), Decimal256(50, 1)];
    types.extend([Interval(IntervalUnit::MonthDayNano), Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView]);
    // arrow-rs 59 loses the length of an array of width 0.
    types.extend([0, 3, 16, 40].into_iter().filter(|&width| width > 0 || NEWEST_ARROW).map(FixedSizeBinary));
    types
}

/// Each kind of container, around `child`.
pub fn containers(child: &DataType) -> Vec<DataType> {
    let item = Arc::new(Field::new("item", child.clone(), true));
    let pair = [Arc::new(Field::new("key", Int32, false)), item.clone()];
    let variants = UnionFields::try_new([0, 1], pair.clone()).unwrap();
    vec![
        List(item.clone()),
        LargeList(item.clone()),
        ListView(item.clone()),
        LargeListView(item.clone()),
        FixedSizeList(item.clone(), i32::from(!NEWEST_ARROW)),
        FixedSizeList(item.clone(), 2),
        FixedSizeList(item.clone(), 3),
        Struct(Default::default()),
        Struct(pair.clone().into()),
        Map(Arc::new(Field::new("entries", Struct(pair.into()), false)), false),
        Dictionary(Box::new(Int16), Box::new(child.clone())),
        Union(variants.clone(), UnionMode::Sparse),
        Union(variants, UnionMode::Dense),
        RunEndEncoded(
            Arc::new(Field::new("run_ends", Int32, false)),
            Arc::new(item.as_ref().clone().with_name("values")),
        ),
    ]
}

/// Every flat type, and every container around a random type that may be a container itself.
pub fn every_type(rng: &mut Random) -> Vec<DataType> {
    if cfg!(miri) {
        return [flat_types(), vec![DataType::new_list(Int8, true), DataType::new_fixed_size_list(Int8, 2, true)]]
            .concat();
    }
    let mut child = flat_types().choose(rng).unwrap().clone();
    if rng.random_ratio(1, 3) {
        let inner = containers(&child).into_iter().filter(|inner| !matches!(inner, Union(..) | RunEndEncoded(..)));
        child = Vec::from_iter(inner).choose(rng).unwrap().clone();
    }
    [flat_types(), containers(&child)].concat()
}

/// Values of random bytes.
pub fn noise<T: Pod>(rows: usize, rng: &mut Random) -> Guarded<T> {
    let mut values = Guarded::output(rows);
    rng.fill_bytes(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Bits at a density that calls for any of the kernels' methods, sometimes in long runs.
pub fn any_mask(rows: usize, rng: &mut Random) -> BooleanBuffer {
    let density = *[0.0, 0.01, 0.05, 0.1, 0.25, 0.5, 0.9, 0.99, 1.0].choose(rng).unwrap();
    if rng.random_ratio(1, 5) {
        let run = rng.random_range(10..150);
        let runs = bits(rows / run + 1, density, rng);
        return BooleanBuffer::collect_bool(rows, |row| runs.value(row / run));
    }
    bits(rows, density, rng)
}

/// An array of `rows` rows, cut from the end of a longer one.
pub fn any_array(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    let skipped = rng.random_range(0..4);
    whole(data_type, skipped + rows, true, rng).slice(skipped, rows)
}

fn whole(data_type: &DataType, rows: usize, nullable: bool, rng: &mut Random) -> ArrayRef {
    let valid = nulls(rows, rng).filter(|_| nullable);
    let data = ArrayData::builder(data_type.clone()).len(rows).nulls(valid.clone());
    let child =
        |field: &Field, rows, rng: &mut Random| whole(field.data_type(), rows, field.is_nullable(), rng).to_data();
    let data = match data_type {
        Null => data.nulls(None),
        Boolean => return Arc::new(BooleanArray::new(bits(rows, 0.5, rng), valid)),
        Utf8 | Binary | LargeUtf8 | LargeBinary => {
            let ends = running_total(rows, *[0, 3, 16, 30, 60, 150].choose(rng).unwrap(), rng);
            let mut text = noise::<u8>(ends[rows], rng);
            text.iter_mut().for_each(|byte| *byte &= 0x7F);
            data.add_buffer(offsets(&ends, matches!(data_type, LargeUtf8 | LargeBinary)))
                .add_buffer(guarded_buffer(&text))
        }
        Utf8View | BinaryView => {
            let mut views = builder::StringViewBuilder::new().with_fixed_block_size(500);
            views.extend(whole(&Utf8, rows, false, rng).as_any().downcast_ref::<StringArray>().unwrap());
            let views = views.finish();
            data.add_buffer(guarded_buffer(views.views())).add_buffers(views.data_buffers().iter().cloned())
        }
        &FixedSizeBinary(width) => data.add_buffer(guarded_buffer(&noise::<u8>(rows * width as usize, rng))),
        List(item) | LargeList(item) | Map(item, _) => {
            let ends = running_total(rows, if rows < 100 { 12 } else { 2 }, rng);
            data.add_buffer(offsets(&ends, matches!(data_type, LargeList(_))))
                .add_child_data(child(item, ends[rows], rng))
        }
        ListView(item) | LargeListView(item) => {
            let mut random = || Vec::from_iter((0..rows).map(|_| rng.random_range(0..5)));
            let buffers = [random(), random()].map(|values| offsets(&values, matches!(data_type, LargeListView(_))));
            data.add_buffers(buffers).add_child_data(child(item, 8, rng))
        }
        FixedSizeList(item, size) => data.add_child_data(child(item, rows * *size as usize, rng)),
        Struct(fields) => data.child_data(fields.iter().map(|field| child(field, rows, rng)).collect()),
        Dictionary(_, values) => {
            let key =
                |row| if valid.as_ref().is_some_and(|valid| valid.is_null(row)) { -7 } else { rng.random_range(0..9) };
            let keys = Int16Array::new((0..rows).map(key).collect(), valid.clone());
            return Arc::new(DictionaryArray::<Int16Type>::new(keys, any_array(values, 9, rng)));
        }
        Union(fields, mode) => {
            let ids = (0..rows).map(|_| rng.random_range(0..2)).collect();
            let offsets = (*mode == UnionMode::Dense).then(|| (0..rows as i32).collect());
            let children = fields.iter().map(|(_, field)| make_array(child(field, rows, rng))).collect();
            return Arc::new(UnionArray::try_new(fields.clone(), ids, offsets, children).unwrap());
        }
        RunEndEncoded(_, values) => {
            let ends =
                Int32Array::from_iter_values((1..=rows as i32).filter(|&end| end == rows as i32 || rng.random()));
            let values = make_array(child(values, ends.len(), rng));
            return Arc::new(RunArray::<Int32Type>::try_new(&ends, &values).unwrap());
        }
        _ => data.add_buffer(guarded_buffer(&noise::<u8>(rows * data_type.primitive_width().unwrap(), rng))),
    };
    make_array(data.build().unwrap())
}

/// The bounds of `rows` lengths up to `longest`, with now and then one that is far longer.
fn running_total(rows: usize, longest: usize, rng: &mut Random) -> Vec<usize> {
    let mut bounds = vec![0];
    for row in 0..rows {
        let longest = if rng.random_ratio(1, 200) { 20 * longest } else { longest };
        bounds.push(bounds[row] + rng.random_range(0..=longest));
    }
    bounds
}

fn offsets(values: &[usize], large: bool) -> Buffer {
    match large {
        true => guarded_buffer(&Vec::from_iter(values.iter().map(|&value| value as i64))),
        false => guarded_buffer(&Vec::from_iter(values.iter().map(|&value| value as i32))),
    }
}

/// Panics unless `actual` is a valid array with the type, values and nulls of `expected`.
pub fn assert_same(actual: &dyn Array, expected: &dyn Array, context: impl std::fmt::Debug) {
    validate(&actual.to_data());
    assert!(actual.to_data() == expected.to_data(), "{context:?}: {actual:?} is not {expected:?}");
}
