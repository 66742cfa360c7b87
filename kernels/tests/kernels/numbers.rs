//! Numbers of the sizes that decide between a kernel's narrow lanes, its wide ones and its scalar twin.

use std::fmt::{Debug, Display};
use std::sync::Arc;

use farro_kernels::Level;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float32Type, Float64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, Datum, Scalar, make_array};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::spark::Mode;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::guarded_buffer;
use crate::support::{at_every_level, nulls, validate};

pub const SIGNED: [DataType; 6] = [Int8, Int16, Int32, Int64, Float32, Float64];
pub const UNSIGNED: [DataType; 4] = [UInt8, UInt16, UInt32, UInt64];
pub const MODES: [Mode; 3] = [Mode::Legacy, Mode::Ansi, Mode::Try];

pub fn any_decimal_type(rng: &mut Random) -> DataType {
    let precision = if rng.random_ratio(1, 3) { 38 } else { rng.random_range(1..=38) };
    let most = if rng.random() { precision } else { precision.min(6) };
    Decimal128(precision, rng.random_range(0..=most) as i8)
}

/// An integer of up to `bits` bits, often next to a power of two or of ten, or halfway between two round numbers.
fn integer(bits: u32, rng: &mut Random) -> i128 {
    let any = rng.random::<i128>() >> (128 - bits);
    let unit = 10i128.pow(rng.random_range(0..=any.unsigned_abs().max(1).ilog10().min(37)));
    let round = match rng.random_range(0..8) {
        0 => 1 << rng.random_range(0..bits.min(127)),
        1 => unit,
        2 => any / unit / 2 * unit + unit / 2,
        _ => return any,
    };
    (round + rng.random_range(-1..=1)) * if rng.random() { 1 } else { -1 }
}

fn real(bits: u32, rng: &mut Random) -> f64 {
    match bits {
        128 if rng.random() => *[f64::NAN, -f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0].choose(rng).unwrap(),
        128 => f64::from_bits(rng.random()),
        _ => integer(bits, rng) as f64 / [1.0, 2.0, 10.0, 1000.0, 1e7, 65537.0].choose(rng).unwrap(),
    }
}

/// Numbers of one order of size with a few outliers, and garbage under the nulls, ending at a guard page.
pub fn numbers(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    let width = data_type.primitive_width().unwrap();
    let most = if data_type.is_floating() { 128 } else { 8 * width as u32 };
    let usual =
        *[4, most / 4, most / 2, rng.random_range(1..=most), rng.random_range(1..=most), most].choose(rng).unwrap();
    let (outliers, nulls) = (*[0.0, 0.0, 0.004, 0.05].choose(rng).unwrap(), nulls(rows, rng));
    let (garbage, zeros) = (rng.random::<bool>(), rng.random_ratio(1, 3));
    let mut bytes = Vec::new();
    for row in 0..rows {
        let bits = if rng.random_bool(outliers) { most } else { usual };
        let value = match data_type {
            _ if garbage && nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) => rng.random(),
            Float32 => (real(bits, rng) as f32).to_bits().into(),
            Float64 => real(bits, rng).to_bits().into(),
            Decimal32(precision, _) | Decimal64(precision, _) | Decimal128(precision, _) => {
                integer(bits, rng) % 10i128.pow((*precision).into())
            }
            _ if data_type.is_unsigned_integer() && bits < most => integer(bits, rng).abs(),
            _ => integer(bits, rng),
        };
        bytes.extend_from_slice(&(value + i128::from(value == 0 && !zeros)).to_le_bytes()[..width]);
    }
    let data = ArrayData::builder(data_type.clone()).len(rows).add_buffer(guarded_buffer(&bytes)).nulls(nulls);
    make_array(data.build().unwrap())
}

/// An array of `rows` rows, or now and then a scalar.
pub fn operand(rows: usize, rng: &mut Random, array: impl Fn(usize, &mut Random) -> ArrayRef) -> Box<dyn Datum> {
    if rng.random_ratio(1, 4) { Box::new(Scalar::new(array(1, rng))) } else { Box::new(array(rows, rng)) }
}

/// Which NaN a computation gives is up to the processor.
fn one_nan(array: ArrayRef) -> ArrayRef {
    match array.data_type() {
        Float32 => Arc::new(
            array
                .as_primitive::<Float32Type>()
                .unary::<_, Float32Type>(|value| if value.is_nan() { f32::NAN } else { value }),
        ),
        Float64 => Arc::new(
            array
                .as_primitive::<Float64Type>()
                .unary::<_, Float64Type>(|value| if value.is_nan() { f64::NAN } else { value }),
        ),
        _ => array,
    }
}

/// Asserts that `kernel` gives `expected` at every level: the same array, or the same error.
#[track_caller]
pub fn assert_gives<E: Display>(
    kernel: impl Fn() -> Result<ArrayRef, E>,
    expected: Result<ArrayRef, E>,
    context: impl Debug,
) {
    let plain = |result: Result<ArrayRef, E>| result.map(one_nan).map_err(|error| error.to_string());
    let expected = plain(expected);
    at_every_level(|level| match (plain(kernel()), &expected) {
        (Ok(actual), Ok(expected)) if (actual.len(), actual.data_type()) == (expected.len(), expected.data_type()) => {
            validate(&actual.to_data());
            if &actual != expected {
                let row = (0..actual.len()).find(|&row| *actual.slice(row, 1) != *expected.slice(row, 1)).unwrap();
                panic!(
                    "{level}, row {row}: {:?} is not {:?}: {context:?}",
                    actual.slice(row, 1),
                    expected.slice(row, 1)
                );
            }
        }
        (actual, expected) => assert_eq!(&actual, expected, "{level}: {context:?}"),
    });
}

/// Asserts that every level gives what the scalar twin does.
#[track_caller]
pub fn assert_twin<E: Display>(kernel: impl Fn() -> Result<ArrayRef, E>, context: impl Debug) {
    assert_gives(&kernel, Level::Scalar.run(&kernel).unwrap(), context);
}
