//! Take.

use bytemuck::{Pod, cast_slice};
use farro_kernels::Error;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{ArrowError, DataType};
use farro_kernels::arrow::select::take as arrow;
use farro_kernels::compat::take::{self as compat, TakeOptions};
use farro_kernels::slice::take::{is_identity, repeat_indices, take, take_bits, take_strings};
use farro_kernels::slice::{Bitmap, Strings};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_array, assert_same, every_type, noise};
use crate::guard::{Guarded, guarded_buffer};
use crate::support::{NEWEST_ARROW, at_every_level, bits, nulls, properties};

properties! {
    every_type_is_taken_as_in_arrow_whatever_lies_under_a_null_index = 60,
    an_index_out_of_range_is_an_error_for_every_type = 10,
    null_indices_into_no_rows_give_nulls = 10,
    a_batch_is_taken_column_by_column = 10,
    slices_of_any_width_are_gathered = 100,
    bits_are_gathered_with_zeros_past_the_last = 200,
    strings_in_any_layout_are_gathered_end_to_end = 60,
    the_first_index_out_of_range_is_named_and_nothing_is_written = 100,
    one_index_out_of_place_is_no_identity = 40,
    each_index_is_repeated_as_its_count_says = 40,
}

fn one_index_out_of_place_is_no_identity(rows: usize, rng: &mut Random) {
    let (mut indices, wrong) = (Guarded::new(&Vec::from_iter(0..=rows as u32)), rng.random_range(0..=rows));
    indices[wrong] ^= 1 << rng.random_range(0..32);
    at_every_level(|level| assert!(is_identity(&indices[..wrong]) && !is_identity(&indices), "{level}"));
}

fn each_index_is_repeated_as_its_count_says(rows: usize, rng: &mut Random) {
    let (counts, valid) = (Vec::from_iter((0..rows).map(|_| rng.random_range(-2..9i64))), nulls(rows, rng));
    let selected = (0..rows).filter(|&row| valid.as_ref().is_none_or(|valid| valid.is_valid(row)));
    let expected = Vec::from_iter(selected.flat_map(|row| (0..counts[row]).map(move |_| row as u32)));
    let room = rng.random_range(1..500);
    at_every_level(|level| {
        let (mut counts, mut out, mut all) = (Guarded::new(&counts), Guarded::output(room), Vec::<u32>::new());
        while let len @ 1.. = repeat_indices(&mut counts, valid.as_ref().map(Bitmap::from), &mut out).unwrap() {
            all.extend(&out[..len]);
        }
        assert_eq!(all, expected, "{level}");
    });
}

/// A length, and `rows` indices below it.
fn any_indices(rows: usize, rng: &mut Random) -> (usize, Guarded<u32>) {
    let len = rng.random_range(1..127);
    (len as usize, Guarded::new(&Vec::from_iter((0..rows).map(|_| rng.random_range(0..len)))))
}

fn every_type_is_taken_as_in_arrow_whatever_lies_under_a_null_index(rows: usize, rng: &mut Random) {
    use DataType::*;
    let ((len, clean), valid) = (any_indices(rows, rng), nulls(rows, rng));
    let is_null = |row| valid.as_ref().is_some_and(|valid| valid.is_null(row));
    let dirty = Vec::from_iter((0..rows).map(|row| if is_null(row) { rng.random() } else { clean[row] }));
    let [clean, dirty] = [&*clean, &dirty].map(|rows| UInt32Array::new(guarded_buffer(rows).into(), valid.clone()));
    let index_type = [UInt32, UInt32, Int32, Int8, UInt8, Int16, UInt16, Int64, UInt64].choose(rng).unwrap();
    let indices = cast(&dirty, index_type).unwrap();
    // Earlier versions take a row of a union or of runs for a null index.
    for data_type in
        every_type(rng).into_iter().filter(|of| NEWEST_ARROW || !matches!(of, Union(..) | RunEndEncoded(..)))
    {
        let array = any_array(&data_type, len, rng);
        let expected = arrow::take(&array, &clean, None);
        at_every_level(|level| match (compat::take(&array, &indices, None), &expected) {
            (Err(actual), Err(expected)) => assert_eq!(actual.to_string(), expected.to_string()),
            (actual, expected) => assert_same(&actual.unwrap(), expected.as_ref().unwrap(), level),
        });
    }
}

fn an_index_out_of_range_is_an_error_for_every_type(rows: usize, rng: &mut Random) {
    let (len, indices) = any_indices(rows + 1, rng);
    let mut indices = Vec::from_iter(indices.iter().map(|&index| i64::from(index)));
    let stray = *[len as i64, -1, 1 << 32, i64::MIN].choose(rng).unwrap();
    indices[rng.random_range(0..=rows)] = stray;
    let indices = Int64Array::from(indices);
    for data_type in every_type(rng) {
        let array = any_array(&data_type, len, rng);
        let error = compat::take(&array, &indices, None).unwrap_err().to_string();
        assert!(error.ends_with(&format!("at index {stray} from {len} entries")), "{error}");
    }
}

#[test]
fn refusals_are_arrows() {
    let (values, checked) = (Int32Array::from(vec![1, 2]), Some(TakeOptions { check_bounds: true }));
    for indices in [&UInt32Array::from(vec![Some(0), None, Some(2)]) as &dyn Array, &Float32Array::from(vec![0.0])] {
        let expected = arrow::take(&values, indices, checked.clone()).unwrap_err().to_string();
        assert_eq!(compat::take(&values, indices, None).unwrap_err().to_string(), expected);
    }
}

fn null_indices_into_no_rows_give_nulls(rows: usize, rng: &mut Random) {
    for data_type in every_type(rng).iter().filter(|data_type| !matches!(data_type, DataType::Union(..))) {
        if !NEWEST_ARROW && matches!(data_type, DataType::RunEndEncoded(..)) {
            continue;
        }
        let taken = compat::take(&new_empty_array(data_type), &UInt32Array::new_null(rows), None).unwrap();
        assert_eq!((taken.data_type(), taken.len(), taken.logical_null_count()), (data_type, rows, rows));
    }
}

#[test]
fn strings_past_32_bit_offsets_are_an_error_unless_they_are_null() {
    let long = |nulls| BinaryArray::new(OffsetBuffer::from_lengths([1 << 20]), vec![0u8; 1 << 20].into(), nulls);
    let indices = UInt32Array::from(vec![0; 2048]);
    assert!(matches!(compat::take(&long(None), &indices, None), Err(ArrowError::OffsetOverflowError(_))));
    assert_eq!(compat::take(&long(Some(NullBuffer::new_null(1))), &indices, None).unwrap().null_count(), 2048);
    assert_eq!(compat::take(&long(None), &UInt32Array::new_null(2048), None).unwrap().null_count(), 2048);
}

#[test]
fn more_rows_than_run_ends_can_count_are_an_error() {
    let runs = Int16RunArray::from_iter(["rye", "farro"]);
    let taken = |rows| compat::take(&runs, &UInt32Array::from(vec![1; rows]), None);
    assert_eq!(taken(32_767).unwrap().len(), 32_767);
    assert!(matches!(taken(32_768), Err(ArrowError::RunEndIndexOverflowError)));
}

fn a_batch_is_taken_column_by_column(rows: usize, rng: &mut Random) {
    let (len, indices) = any_indices(rows, rng);
    let indices = UInt32Array::from(indices.to_vec());
    let columns = [DataType::Int32, DataType::Utf8].map(|of| (of.to_string(), any_array(&of, len, rng)));
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    let expected = arrow::take_record_batch(&batch, &indices).unwrap();
    assert_eq!(compat::take_record_batch(&batch, &indices).unwrap(), expected);
}

fn check_values<T: Pod>(rows: usize, rng: &mut Random) {
    let (len, indices) = any_indices(rows, rng);
    let values = noise::<T>(len, rng);
    let expected = Vec::from_iter(indices.iter().map(|&index| values[index as usize]));
    at_every_level(|level| {
        let mut out = Guarded::output(rows);
        take(&values, &indices, &mut out).unwrap();
        assert_eq!(cast_slice::<T, u8>(&out), cast_slice::<T, u8>(&expected), "{level}");
    });
}

fn slices_of_any_width_are_gathered(rows: usize, rng: &mut Random) {
    let checks = [check_values::<u8>, check_values::<u16>, check_values::<f32>, check_values::<u64>];
    let wide = [check_values::<i128>, check_values::<[u64; 4]>, check_values::<[u8; 3]>, check_values::<[u32; 10]>];
    checks.into_iter().chain(wide).for_each(|check| check(rows, rng));
}

fn bits_are_gathered_with_zeros_past_the_last(rows: usize, rng: &mut Random) {
    let (len, indices) = any_indices(rows, rng);
    let values = bits(len, 0.5, rng);
    let expected = BooleanBuffer::from_iter(indices.iter().map(|&index| values.value(index as usize)));
    let words = Vec::from_iter(expected.bit_chunks().iter_padded().take(rows.div_ceil(64)));
    at_every_level(|level| {
        let mut out = Guarded::output(words.len());
        take_bits((&values).into(), &indices, &mut out).unwrap();
        assert_eq!(*out, words, "{level}");
    });
}

fn strings_in_any_layout_are_gathered_end_to_end(rows: usize, rng: &mut Random) {
    let (len, indices) = any_indices(rows, rng);
    for layout in [DataType::Utf8, DataType::LargeBinary, DataType::Utf8View] {
        let array = any_array(&layout, len, rng);
        let values = Strings::of(&array).unwrap();
        let expected = Vec::from_iter(indices.iter().map(|&index| values.get(index as usize)));
        let total = expected.iter().flatten().map(|row| row.len()).sum();
        at_every_level(|level| {
            let (mut offsets, mut bytes) = (Guarded::output(rows + 1), Guarded::output(total));
            assert_eq!(take_strings(values, &indices, &mut offsets, &mut bytes).unwrap(), total);
            let actual = Strings::new(&offsets, &bytes).unwrap();
            assert_eq!(Vec::from_iter((0..rows).map(|row| actual.get(row))), expected, "{level}");
        });
    }
}

fn the_first_index_out_of_range_is_named_and_nothing_is_written(rows: usize, rng: &mut Random) {
    let (len, mut indices) = any_indices(rows + 1, rng);
    let (first, stray) = (rng.random_range(0..=rows), *[len as u32, 1 << 31, u32::MAX].choose(rng).unwrap());
    indices[rng.random_range(first..=rows)] = u32::MAX;
    indices[first] = stray;
    let (values, flags, empties) = (noise::<i32>(len, rng), bits(len, 0.5, rng), vec![0; len + 1]);
    at_every_level(|_| {
        let mut out = vec![7; rows + 2];
        let results = [
            take(&values, &indices, &mut out[1..]),
            take_bits((&flags).into(), &indices, &mut vec![0; indices.len().div_ceil(64)]),
            take_strings(Strings::new(&empties, &[]).unwrap(), &indices, &mut out, &mut []).map(drop),
        ];
        for result in results {
            let Err(Error::IndexOutOfRange { index, row, len: bound, .. }) = result else { panic!("{result:?}") };
            assert_eq!((index, row, bound), (stray.into(), first, len));
        }
        assert!(out.iter().all(|&slot| slot == 7));
    });
}

#[test]
fn an_output_of_the_wrong_length_is_an_error() {
    let results = [
        take(&[1], &[0, 0], &mut [0]),
        take_bits(Bitmap::new(&[1], 0, 1).unwrap(), &[0], &mut []),
        take_strings(Strings::new(&[0, 2], b"ab").unwrap(), &[0, 0], &mut [0; 3], &mut [0; 3]).map(drop),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })), "{result:?}");
    }
}
