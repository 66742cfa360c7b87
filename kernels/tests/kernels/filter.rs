//! Filter, and mask to indices.

use std::sync::Arc;

use bytemuck::{Pod, cast_slice};
use farro_kernels::Error;
use farro_kernels::arrow::array::{
    Array, BooleanArray, Int32Array, Int32RunArray, RecordBatch, RecordBatchOptions, make_array,
};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, Field, Schema};
use farro_kernels::arrow::select::filter as arrow;
use farro_kernels::compat::filter as compat;
use farro_kernels::slice::filter::{filter, filter_bits, filter_strings, indices};
use farro_kernels::slice::{Bitmap, Strings};
use rand::Rng;

use crate::Random;
use crate::any_array::{any_array, any_mask, assert_same, every_type, noise};
use crate::guard::Guarded;
use crate::support::{at_every_level, bits, nulls, properties};

properties! {
    every_type_filters_as_in_arrow = 60,
    long_masks_of_every_density_filter_as_in_arrow_whether_or_not_the_predicate_is_reused = 2,
    a_batch_keeps_its_schema_and_its_row_count_even_with_no_columns = 20,
    slices_of_any_width_keep_the_selected_values = 200,
    indices_are_the_positions_of_the_set_bits = 300,
    bits_are_packed_with_zeros_past_the_last = 300,
    strings_in_any_layout_come_out_end_to_end = 100,
}

fn every_type_filters_as_in_arrow(rows: usize, rng: &mut Random) {
    let mask = BooleanArray::new(any_mask(rows, rng), nulls(rows, rng).filter(|_| rng.random_ratio(1, 3)));
    let shared = compat::FilterBuilder::new(&mask).optimize().build();
    for data_type in every_type(rng) {
        // A predicate may be shorter than the array.
        let array = any_array(&data_type, rows + rng.random_range(0..5) / 4, rng);
        let expected = arrow::filter(&array, &mask).unwrap();
        at_every_level(|level| assert_same(&compat::filter(&array, &mask).unwrap(), &expected, level));
        assert_same(&shared.filter(&array).unwrap(), &expected, "a shared predicate");
        assert_eq!(
            shared.filter_nulls(array.nulls()).as_ref(),
            expected.nulls().filter(|nulls| nulls.null_count() > 0)
        );
    }
}

/// Long enough for several rounds of skipping empty words, and for every method to be picked for some width.
fn long_masks_of_every_density_filter_as_in_arrow_whether_or_not_the_predicate_is_reused(
    rows: usize,
    rng: &mut Random,
) {
    let rows = rows + 2 * 4096;
    let list = DataType::new_list(DataType::Int16, true);
    let types = [DataType::Int32, DataType::Int64, DataType::Decimal128(38, 0), DataType::Binary, list];
    let arrays = types.map(|data_type| any_array(&data_type, rows, rng));
    for density in [0.0005, 0.02, 0.1, 0.3, 0.9, 0.99, 0.999] {
        let mask = BooleanArray::new(bits(rows, density, rng), None);
        for array in &arrays {
            let expected = arrow::filter(array, &mask).unwrap();
            at_every_level(|level| {
                for builder in [compat::FilterBuilder::new(&mask), compat::FilterBuilder::new(&mask).optimize()] {
                    assert_same(&builder.build().filter(array).unwrap(), &expected, level);
                }
            });
        }
    }
}

fn a_batch_keeps_its_schema_and_its_row_count_even_with_no_columns(rows: usize, rng: &mut Random) {
    let mask = BooleanArray::new(any_mask(rows, rng), None);
    let columns = [DataType::Int32, DataType::Utf8].map(|of| (of.to_string(), any_array(&of, rows, rng)));
    let counted = RecordBatchOptions::new().with_row_count(Some(rows));
    let bare = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &counted);
    for batch in [RecordBatch::try_from_iter(columns).unwrap(), bare.unwrap()] {
        let expected = arrow::filter_record_batch(&batch, &mask).unwrap();
        assert_eq!(compat::filter_record_batch(&batch, &mask).unwrap(), expected);
    }
}

#[test]
fn a_predicate_longer_than_the_array_is_arrows_error() {
    let (values, mask) = (Int32Array::from(vec![1]), BooleanArray::from(vec![true, false]));
    let expected = arrow::filter(&values, &mask).unwrap_err().to_string();
    assert_eq!(compat::filter(&values, &mask).unwrap_err().to_string(), expected);
}

/// Output that fits exactly, or has some slack.
fn room(needed: usize, rng: &mut Random) -> usize {
    needed + if rng.random() { 0 } else { rng.random_range(0..80) }
}

fn check_values<T: Pod>(mask: &BooleanBuffer, rng: &mut Random) {
    let values = noise::<T>(mask.len(), rng);
    let expected = Vec::from_iter(mask.set_indices().map(|row| values[row]));
    at_every_level(|level| {
        let mut out = Guarded::output(room(expected.len(), rng));
        let kept = filter(&values, mask.into(), &mut out).unwrap();
        assert_eq!(cast_slice::<T, u8>(&out[..kept]), cast_slice::<T, u8>(&expected), "{level}");
    });
}

fn slices_of_any_width_keep_the_selected_values(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    let checks = [check_values::<u8>, check_values::<u16>, check_values::<f32>, check_values::<u64>];
    let wide = [check_values::<i128>, check_values::<[u64; 4]>, check_values::<[u8; 3]>, check_values::<[u32; 10]>];
    checks.into_iter().chain(wide).for_each(|check| check(&mask, rng));
}

fn indices_are_the_positions_of_the_set_bits(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    let expected = Vec::from_iter(mask.set_indices_u32());
    at_every_level(|level| {
        let mut out = Guarded::output(room(expected.len(), rng));
        let kept = indices((&mask).into(), &mut out).unwrap();
        assert_eq!(out[..kept], expected, "{level}");
    });
}

fn bits_are_packed_with_zeros_past_the_last(rows: usize, rng: &mut Random) {
    let (mask, values) = (any_mask(rows, rng), bits(rows, 0.7, rng));
    let expected = BooleanBuffer::from_iter(mask.set_indices().map(|row| values.value(row)));
    let words = Vec::from_iter(expected.bit_chunks().iter_padded().take(expected.len().div_ceil(64)));
    at_every_level(|level| {
        let mut out = Guarded::output(words.len());
        assert_eq!(filter_bits((&values).into(), (&mask).into(), &mut out).unwrap(), expected.len());
        assert_eq!(*out, words, "{level}");
    });
}

fn strings_in_any_layout_come_out_end_to_end(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    for layout in [DataType::Binary, DataType::LargeUtf8, DataType::BinaryView] {
        let array = any_array(&layout, rows, rng);
        let values = Strings::of(&array).unwrap();
        let expected = Vec::from_iter(mask.set_indices().map(|row| values.get(row)));
        let total = expected.iter().flatten().map(|row| row.len()).sum();
        at_every_level(|level| {
            let (mut offsets, mut bytes) = (Guarded::output(expected.len() + 1), Guarded::output(room(total, rng)));
            let kept = filter_strings(values, (&mask).into(), &mut offsets, &mut bytes).unwrap();
            let actual = Strings::new(&offsets, &bytes).unwrap();
            assert_eq!(Vec::from_iter((0..kept).map(|row| actual.get(row))), expected, "{level}");
        });
    }
}

#[test]
fn a_wrong_mask_or_a_short_output_is_an_error() {
    let (mask, text) = (Bitmap::new(&[0b011], 0, 3).unwrap(), Strings::new(&[0, 2, 4, 6], b"abcdef").unwrap());
    let results = [
        filter(&[1, 2], mask, &mut [0; 2]),
        filter(&[1, 2, 3], mask, &mut [0]),
        indices(mask, &mut [0]),
        filter_bits(mask, mask, &mut []),
        filter_bits(Bitmap::new(&[0], 0, 2).unwrap(), mask, &mut [0]),
        filter_strings(text, mask, &mut [0; 2], &mut [0; 4]),
        filter_strings(text, mask, &mut [0; 3], &mut [0; 3]),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })), "{result:?}");
    }
}

#[test]
fn a_run_end_encoded_column_keeps_its_fields() {
    let [ends, values] = ["ends", "grains"].map(|name| Field::new(name, DataType::Int32, false).into());
    let data_type = DataType::RunEndEncoded(ends, values);
    let runs = Int32RunArray::try_new(&Int32Array::from(vec![1, 2]), &Int32Array::from(vec![5, 6])).unwrap();
    let column = make_array(runs.into_data().into_builder().data_type(data_type.clone()).build().unwrap());
    let batch = RecordBatch::try_from_iter([("runs", column)]).unwrap();
    let kept = compat::filter_record_batch(&batch, &BooleanArray::from(vec![false, true])).unwrap();
    assert_eq!(kept.column(0).data_type(), &data_type);
    assert_eq!(kept.column(0).len(), 1);
}

#[test]
fn lists_whose_required_elements_are_logically_null_are_filtered() {
    use farro_kernels::arrow::{buffer::Buffer, data::ArrayData, schema};
    let item = std::sync::Arc::new(schema::Field::new("item", schema::DataType::Null, false));
    let lists = ArrayData::builder(schema::DataType::List(item)).len(2).add_buffer(Buffer::from_iter([0, 1, 2]));
    let lists = make_array(lists.add_child_data(ArrayData::new_null(&schema::DataType::Null, 2)).build().unwrap());
    let kept = farro_kernels::compat::filter(&lists, &vec![true, false].into()).unwrap();
    assert_eq!(&kept, &lists.slice(0, 1));
}
