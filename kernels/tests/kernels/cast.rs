//! Casts. The scalar twins are themselves held to Spark's answers by the conformance test.

use farro_kernels::arrow::array::Int32Array;
use farro_kernels::arrow::cast::{CastOptions, cast_with_options};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::{self, Checks, DecimalType};
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;
use farro_kernels::{Error, Failure, compat};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::any_array;
use crate::guard::Guarded;
use crate::numbers::{MODES, SIGNED, UNSIGNED, any_decimal_type, assert_gives, assert_twin, numbers};
use crate::support::{NEWEST_ARROW, at_every_level, properties};

properties! {
    every_pair_of_types_equals_its_twin = 50,
    casts_of_numbers_and_between_layouts_are_arrows = 40,
}

fn every_pair_of_types_equals_its_twin(rows: usize, rng: &mut Random) {
    let types = Vec::from_iter(SIGNED.into_iter().chain([(); 3].map(|()| any_decimal_type(rng))));
    for from in &types {
        let values = numbers(from, rows, rng);
        for to in &types {
            let mode = *MODES.choose(rng).unwrap();
            assert_twin(|| cast(&values, to, mode), (from, to, mode));
        }
    }
}

fn casts_of_numbers_and_between_layouts_are_arrows(rows: usize, rng: &mut Random) {
    use DataType::*;
    let numeric = SIGNED.into_iter().chain(UNSIGNED).chain([(); 3].map(|()| any_decimal_type(rng))).chain([Boolean]);
    let keyed = |values: DataType| Dictionary(Int16.into(), values.into());
    let families = [(Vec::from_iter(numeric), keyed(Int32)), (vec![Utf8, Utf8View, Binary, BinaryView], keyed(Utf8))];
    for (types, keyed) in &families {
        for from in types.iter().chain([keyed]) {
            let values = if from.is_primitive() { numbers(from, rows, rng) } else { any_array(from, rows, rng) };
            // Earlier versions miss the nulls among a dictionary's values when they make views.
            for to in types.iter().filter(|to| NEWEST_ARROW || from != keyed || !matches!(to, Utf8View | BinaryView)) {
                let options = CastOptions { safe: rng.random(), ..CastOptions::default() };
                let expected = cast_with_options(&values, to, &options);
                assert_gives(
                    || compat::cast::cast_with_options(&values, to, &options),
                    expected,
                    (from, to, options.safe),
                );
            }
        }
    }
}

#[test]
fn a_double_counts_as_the_digits_that_java_17_prints() {
    let cases = [
        (1.005, 2, 101),
        (-0.125, 2, -13),
        (2e-3, 20, 2 * 10i128.pow(17)),
        (1e23, 0, 99_999_999_999_999_990_000_000),
        (2e23, 0, 199_999_999_999_999_980_000_000),
        (2.82879384806159e17, 0, 282_879_384_806_159_008),
        // The last digit ties, and goes to the even one.
        ((1u64 << 50) as f64 + 0.25, 2, 112_589_990_684_262_420),
        ((1u64 << 50) as f64 + 0.75, 2, 112_589_990_684_262_480),
    ];
    at_every_level(|level| {
        for (value, scale, expected) in cases {
            let (to, mut out, mut nulled) = (DecimalType::new(38, scale).unwrap(), Guarded::output(65), [0; 2]);
            slice::cast::to_decimal(&[value; 65], to, &mut out, Checks::new(Mode::Ansi, &mut nulled)).unwrap();
            assert_eq!(*out, [expected; 65], "{value} at {level}");
        }
    });
}

#[test]
fn nan_and_infinity_are_null_decimals_in_ansi_mode_where_a_large_number_fails() {
    at_every_level(|_| {
        let (to, mut nulled) = (DecimalType::new(38, 0).unwrap(), [0]);
        let mut cast =
            |values: [f64; 3]| slice::cast::to_decimal(&values, to, &mut [0; 3], Checks::new(Mode::Ansi, &mut nulled));
        assert!(matches!(cast([f64::NAN, 1e300, 1.0]), Err(Error::Row { kind: Failure::DecimalOverflow, row: 1, .. })));
        assert_eq!(cast([f64::NAN, 1.0, f64::NEG_INFINITY]).unwrap(), 2);
        assert_eq!(nulled, [0b101]);
    });
}

#[test]
fn bad_arguments_are_errors() {
    let short = slice::cast::number::<i32, i64>(&[1, 2], &mut [0], Checks::ansi());
    assert!(matches!(short, Err(Error::LengthMismatch { .. })));
    let no_bitmap = slice::cast::to_decimal(&[f64::NAN], DecimalType::new(9, 2).unwrap(), &mut [0], Checks::ansi());
    assert!(matches!(no_bitmap, Err(Error::LengthMismatch { .. })));
    let ints = Int32Array::from(vec![1]);
    assert!(matches!(cast(&ints, &DataType::Utf8, Mode::Ansi), Err(Error::TypeMismatch { .. })));
    assert!(matches!(cast(&ints, &DataType::Decimal128(39, 0), Mode::Ansi), Err(Error::InvalidArgument { .. })));
}
