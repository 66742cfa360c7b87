//! Select by mask.

use bytemuck::{Pod, cast_slice};
use farro_kernels::Error;
use farro_kernels::arrow::array::{BooleanArray, Datum, Int32Array, Int64Array, Scalar};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::select::zip as arrow;
use farro_kernels::compat::zip as compat;
use farro_kernels::slice::zip::{expand_bits, set_indices, zip, zip_bits};
use farro_kernels::slice::{Bitmap, Operand};
use rand::Rng;

use crate::Random;
use crate::any_array::{any_array, any_mask, assert_same, flat_types, noise};
use crate::guard::Guarded;
use crate::support::{at_every_level, bits, nulls, properties};

properties! {
    arrays_and_scalars_zip_as_in_arrow = 80,
    slices_of_any_width_follow_the_mask = 100,
    bits_follow_the_mask_with_zeros_past_the_last = 200,
    filtered_bits_and_indices_go_back_to_their_rows = 100,
}

fn arrays_and_scalars_zip_as_in_arrow(rows: usize, rng: &mut Random) {
    let mask = BooleanArray::new(any_mask(rows, rng), nulls(rows, rng));
    for data_type in flat_types().into_iter().chain([DataType::new_list(DataType::Int8, true)]) {
        let [truthy, falsy] = [(); 2].map(|()| match rng.random_ratio(1, 3) {
            true => Box::new(Scalar::new(any_array(&data_type, 1, rng))) as Box<dyn Datum>,
            false => Box::new(any_array(&data_type, rows, rng)),
        });
        let expected = arrow::zip(&mask, &*truthy, &*falsy).unwrap();
        at_every_level(|level| assert_same(&compat::zip(&mask, &*truthy, &*falsy).unwrap(), &expected, level));
    }
}

#[test]
fn refusals_are_arrows() {
    let (mask, pair) = (BooleanArray::from(vec![true, false]), Int32Array::from(vec![1, 2]));
    for other in [&Int32Array::from(vec![1]) as &dyn Datum, &Int64Array::from(vec![1, 2]), &Int64Array::new_scalar(1)] {
        let expected = arrow::zip(&mask, &pair, other).unwrap_err().to_string();
        assert_eq!(compat::zip(&mask, &pair, other).unwrap_err().to_string(), expected);
    }
}

/// An operand's length: one value, or one for each row.
fn any_len(rows: usize, rng: &mut Random) -> usize {
    if rng.random_ratio(1, 3) { 1 } else { rows }
}

fn check_values<T: Pod>(mask: &BooleanBuffer, rng: &mut Random) {
    let operands = [(); 2].map(|()| noise::<T>(any_len(mask.len(), rng), rng));
    let picked = mask.iter().map(|set| &operands[usize::from(!set)]).enumerate();
    let expected = Vec::from_iter(picked.map(|(row, operand)| operand[row % operand.len()]));
    let [truthy, falsy] = operands.each_ref().map(|values| match **values {
        [value] => Operand::Scalar(value),
        _ => Operand::Array(values),
    });
    at_every_level(|level| {
        let mut out = Guarded::output(mask.len());
        zip(mask.into(), truthy, falsy, &mut out).unwrap();
        assert_eq!(cast_slice::<T, u8>(&out), cast_slice::<T, u8>(&expected), "{level}");
    });
}

fn slices_of_any_width_follow_the_mask(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    let checks = [check_values::<u8>, check_values::<u16>, check_values::<f32>, check_values::<u64>];
    let wide = [check_values::<i128>, check_values::<[u64; 4]>, check_values::<[u8; 3]>];
    checks.into_iter().chain(wide).for_each(|check| check(&mask, rng));
}

fn bits_follow_the_mask_with_zeros_past_the_last(rows: usize, rng: &mut Random) {
    let (mask, operands) = (any_mask(rows, rng), [(); 2].map(|()| bits(rows, 0.5, rng)));
    let picked = mask.iter().map(|set| &operands[usize::from(!set)]).enumerate();
    let expected = BooleanBuffer::from_iter(picked.map(|(row, operand)| operand.value(row)));
    let words = Vec::from_iter(expected.bit_chunks().iter_padded().take(rows.div_ceil(64)));
    at_every_level(|level| {
        let mut out = Guarded::output(words.len());
        zip_bits((&mask).into(), (&operands[0]).into(), (&operands[1]).into(), &mut out).unwrap();
        assert_eq!(*out, words, "{level}");
    });
}

#[test]
fn a_wrong_length_is_an_error() {
    let [one, three] = [1, 3].map(|len| Bitmap::new(&[1], 0, len).unwrap());
    let results = [
        zip(three, Operand::Array(&[1]), Operand::Scalar(0), &mut [0; 3]),
        zip(three, Operand::Scalar(1), Operand::Array(&[]), &mut [0; 3]),
        zip(three, Operand::Scalar(1), Operand::Scalar(0), &mut [0; 2]),
        zip_bits(three, three, one, &mut [0]),
        zip_bits(three, three, three, &mut []),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })), "{result:?}");
    }
}

fn filtered_bits_and_indices_go_back_to_their_rows(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    let kept = bits(mask.count_set_bits(), 0.5, rng);
    let (mut words, mut indices) = (vec![0_u64; rows.div_ceil(64)], vec![7; rows]);
    for (rank, row) in mask.set_indices().enumerate() {
        words[row / 64] |= u64::from(kept.value(rank)) << (row % 64);
        indices[row] = (3 * rank + row) as u32;
    }
    at_every_level(|_| {
        let (mut our_words, mut our_indices) = (Guarded::output(words.len()), vec![7; rows]);
        expand_bits((&kept).into(), (&mask).into(), &mut our_words).unwrap();
        set_indices((&mask).into(), |rank, row| (3 * rank + row) as u32, &mut our_indices).unwrap();
        assert_eq!((&our_words[..], our_indices), (&words[..], indices.clone()));
    });
}
