//! Sum, min, max and count.

use std::cmp::Ordering;

use bytemuck::{Pod, bytes_of};
use farro_kernels::Error;
use farro_kernels::arrow::arith::aggregate as arrow;
use farro_kernels::arrow::array::types::*;
use farro_kernels::arrow::array::{ArrowNumericType, PrimitiveArray};
use farro_kernels::arrow::buffer::{BooleanBuffer, ToByteSlice, i256};
use farro_kernels::compat::aggregate as compat;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::aggregate::{Summable, count, max, min, spark_max, spark_min, sum};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_mask, noise};
use crate::guard::{Guarded, guarded_buffer};
use crate::support::{at_every_level, nulls, properties};

properties! {
    compat_gives_arrows_bits = 100,
    integers_are_summed_exactly = 100,
    decimals_are_exact_whether_all_some_or_none_fit_64_bits = 200,
    floats_add_in_the_documented_order_and_compare_in_sparks = 300,
    count_is_the_number_of_set_bits = 200,
}

fn optional_mask(rows: usize, rng: &mut Random) -> Option<BooleanBuffer> {
    rng.random_ratio(3, 4).then(|| any_mask(rows, rng))
}

fn selected<T: Copy>(values: &[T], mask: &Option<BooleanBuffer>) -> impl Iterator<Item = (usize, T)> {
    values.iter().copied().enumerate().filter(|&(row, _)| mask.as_ref().is_none_or(|mask| mask.value(row)))
}

fn check_arrow<T: ArrowNumericType>(rows: usize, rng: &mut Random) {
    let values = guarded_buffer(&noise::<u8>(rows * size_of::<T::Native>(), rng));
    let array = PrimitiveArray::<T>::new(values.into(), nulls(rows, rng));
    let bytes =
        |results: [Option<T::Native>; 3]| results.map(|value| value.map(|value| value.to_byte_slice().to_vec()));
    // In a debug build for AVX-512, arrow-rs panics on bytes with nulls.
    let oracle = match size_of::<T::Native>() {
        1 => PrimitiveArray::<T>::from_iter_values(array.iter().flatten()),
        _ => array.clone(),
    };
    let expected = bytes([arrow::sum(&oracle), arrow::min(&oracle), arrow::max(&oracle)]);
    at_every_level(|level| {
        let actual = bytes([compat::sum(&array), compat::min(&array), compat::max(&array)]);
        assert_eq!(actual, expected, "{} at {level}", T::DATA_TYPE);
    });
}

fn compat_gives_arrows_bits(rows: usize, rng: &mut Random) {
    let signed =
        [check_arrow::<Int8Type>, check_arrow::<Int16Type>, check_arrow::<Date32Type>, check_arrow::<Int64Type>];
    let unsigned =
        [check_arrow::<UInt8Type>, check_arrow::<UInt16Type>, check_arrow::<UInt32Type>, check_arrow::<UInt64Type>];
    let others = [
        check_arrow::<Float32Type>,
        check_arrow::<Float64Type>,
        check_arrow::<Decimal128Type>,
        check_arrow::<Decimal256Type>,
    ];
    [signed, unsigned, others].concat().into_iter().for_each(|check| check(rows, rng));
}

fn check_exact<T: Summable + Ord + Into<i128> + std::fmt::Debug>(
    values: &[T],
    mask: &Option<BooleanBuffer>,
    widen: fn(T::Sum) -> i256,
) {
    let rows = || selected(values, mask).map(|(_, value)| value);
    let expected = (rows().map(|value| i256::from_i128(value.into())).reduce(|a, b| a + b), rows().min(), rows().max());
    let mask = mask.as_ref().map(Bitmap::from);
    at_every_level(|level| {
        let actual = (sum(values, mask).unwrap().map(widen), min(values, mask).unwrap(), max(values, mask).unwrap());
        assert_eq!(actual, expected, "{level}");
    });
}

fn check_noise<T: Summable<Sum = i128> + Ord + Into<i128> + std::fmt::Debug>(rows: usize, rng: &mut Random) {
    check_exact(&noise::<T>(rows, rng), &optional_mask(rows, rng), i256::from_i128);
}

fn integers_are_summed_exactly(rows: usize, rng: &mut Random) {
    let signed = [check_noise::<i8>, check_noise::<i16>, check_noise::<i32>, check_noise::<i64>];
    let unsigned = [check_noise::<u8>, check_noise::<u16>, check_noise::<u32>, check_noise::<u64>];
    signed.into_iter().chain(unsigned).for_each(|check| check(rows, rng));
}

fn decimals_are_exact_whether_all_some_or_none_fit_64_bits(rows: usize, rng: &mut Random) {
    let (mut values, wide) = (noise::<i128>(rows, rng), *[0.0, 0.01, 1.0].choose(rng).unwrap());
    let sign = [i128::abs, |value: i128| -value.abs(), |value| value].choose(rng).copied().unwrap();
    for value in values.iter_mut() {
        *value = sign(*value >> if rng.random_bool(wide) { rng.random_range(1..64) } else { 64 });
    }
    check_exact(&values, &optional_mask(rows, rng), |sum| sum);
}

#[test]
fn long_runs_of_the_extremes_do_not_overflow() {
    const ROWS: usize = 70_000;
    let mask = Some(BooleanBuffer::collect_bool(ROWS, |row| row % 1000 != 7));
    check_exact(&vec![u8::MAX; ROWS], &None, i256::from_i128);
    check_exact(&vec![i16::MAX; ROWS], &mask, i256::from_i128);
    check_exact(&vec![u64::MAX; ROWS], &mask, i256::from_i128);
    check_exact(&vec![i128::MAX; ROWS], &mask, |sum| sum);
    check_exact(&vec![i128::MIN; ROWS], &None, |sum| sum);
}

/// Floats of many sizes, among some of the special ones.
fn floats(rows: usize, rng: &mut Random) -> Guarded<f64> {
    let special = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -f64::NAN, f64::from_bits(0x7FFC << 48)];
    let special = Vec::from_iter(special.choose_multiple(rng, 3).copied());
    let share = *[0.0, 0.0, 0.02, 1.0].choose(rng).unwrap();
    Guarded::new(&Vec::from_iter((0..rows).map(|_| match rng.random_bool(share) {
        true => *special.choose(rng).unwrap(),
        false => rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-9..9)),
    })))
}

fn check_floats<T: Summable<Sum = f64> + Pod + Into<f64>>(values: &[T], mask: Option<BooleanBuffer>) {
    let mut sums = [0.0; 16];
    selected(values, &mask).for_each(|(row, value)| sums[row % 16] += value.into());
    let total = sums.iter().fold(0.0, |total, sum| total + sum);
    let total = selected(values, &mask).next().map(|_| if total.is_nan() { f64::NAN } else { total });
    // Spark's `SQLOrderingUtil.compareDoubles`. Its `least` and `greatest` replace a value only by a strictly better one.
    let order = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    let [least, greatest] = [Ordering::Less, Ordering::Greater].map(|better| {
        let rows = selected(values, &mask).map(|(_, value)| value);
        rows.reduce(|best, value| if order(value.into(), best.into()) == better { value } else { best })
    });
    let mask = mask.as_ref().map(Bitmap::from);
    at_every_level(|level| {
        assert_eq!(sum(values, mask).unwrap().map(f64::to_bits), total.map(f64::to_bits), "{level}");
        assert_eq!(spark_min(values, mask).unwrap().as_ref().map(bytes_of), least.as_ref().map(bytes_of), "{level}");
        assert_eq!(spark_max(values, mask).unwrap().as_ref().map(bytes_of), greatest.as_ref().map(bytes_of), "{level}");
    });
}

fn floats_add_in_the_documented_order_and_compare_in_sparks(rows: usize, rng: &mut Random) {
    let doubles = floats(rows, rng);
    check_floats(&doubles, optional_mask(rows, rng));
    check_floats(&Guarded::new(&Vec::from_iter(doubles.iter().map(|&value| value as f32))), optional_mask(rows, rng));
}

fn count_is_the_number_of_set_bits(rows: usize, rng: &mut Random) {
    let mask = any_mask(rows, rng);
    at_every_level(|level| assert_eq!(count((&mask).into()).unwrap(), mask.count_set_bits(), "{level}"));
}

#[test]
fn a_mask_of_another_length_is_an_error() {
    let mask = Bitmap::new(&[1], 0, 2).ok();
    assert!(matches!(sum(&[1], mask), Err(Error::LengthMismatch { .. })));
    assert!(matches!(max(&[1.0; 3], mask), Err(Error::LengthMismatch { .. })));
}
