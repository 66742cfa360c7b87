//! Arithmetic. The scalar twins are themselves held to Spark's answers by the conformance test.

use farro_kernels::arrow::arith::numeric as arrow;
use farro_kernels::arrow::array::{
    ArrayRef, Datum, Decimal128Array, Float64Array, Int32Array, Int64Array, StringArray,
};
use farro_kernels::arrow::schema::{ArrowError, DataType, TimeUnit};
use farro_kernels::compat::numeric as compat;
use farro_kernels::slice::{Bitmap, Checks, DecimalType, Operand, arithmetic};
use farro_kernels::spark::Mode;
use farro_kernels::spark::arithmetic::{Op, abs, binary, decimal, negate, result_type};
use farro_kernels::{Error, Failure};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::Guarded;
use crate::numbers::{MODES, SIGNED, UNSIGNED, any_decimal_type, assert_gives, assert_twin, numbers, operand};
use crate::support::{at_every_level, bits, properties};

properties! {
    integers_and_floats_equal_their_twins = 60,
    decimals_equal_their_twins_in_sparks_type_and_in_any_other = 250,
    results_and_errors_are_arrows = 50,
    a_slice_fails_at_its_first_active_row_without_a_result = 200,
    whole_powers_are_the_maths_librarys = 200,
}

pub const OPS: [Op; 7] = [Op::Add, Op::Subtract, Op::Multiply, Op::Divide, Op::IntegralDivide, Op::Remainder, Op::Pmod];

fn operands(types: [&DataType; 2], rows: usize, rng: &mut Random) -> [Box<dyn Datum>; 2] {
    types.map(|data_type| operand(rows, rng, |rows, rng| numbers(data_type, rows, rng)))
}

fn integers_and_floats_equal_their_twins(rows: usize, rng: &mut Random) {
    for data_type in SIGNED.iter().chain(&UNSIGNED) {
        let ([left, right], mode) = (operands([data_type; 2], rows, rng), *MODES.choose(rng).unwrap());
        for op in OPS {
            assert_twin(|| binary(op, &*left, &*right, mode), (op, mode));
        }
        assert_twin(|| negate(left.get().0, mode), ("negate", mode));
        assert_twin(|| abs(left.get().0, mode), ("abs", mode));
    }
}

fn decimals_equal_their_twins_in_sparks_type_and_in_any_other(rows: usize, rng: &mut Random) {
    let first = any_decimal_type(rng);
    let second = if rng.random_ratio(1, 3) { first.clone() } else { any_decimal_type(rng) };
    let ([left, right], mode) = (operands([&first, &second], rows, rng), *MODES.choose(rng).unwrap());
    for op in OPS {
        assert_twin(|| binary(op, &*left, &*right, mode), (op, mode, &first, &second));
        let DataType::Decimal128(precision, scale) = any_decimal_type(rng) else { unreachable!() };
        assert_twin(|| decimal(op, &*left, &*right, precision, scale, mode), (op, mode, &first, &second));
    }
    assert_twin(|| negate(left.get().0, mode), ("negate", mode));
    assert_twin(|| abs(left.get().0, mode), ("abs", mode));
}

fn whole_powers_are_the_maths_librarys(rows: usize, rng: &mut Random) {
    let exponent = if rng.random_ratio(1, 10) { rng.random_range(1..=u8::MAX) } else { rng.random_range(1..=8) };
    let bases = Vec::from_iter((0..rows).map(|_| match rng.random_range(0..8) {
        0 => *[0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NAN, f64::MAX, 5e-324].choose(rng).unwrap(),
        1 => f64::from_bits(rng.random()),
        // The powers of numbers with few bits can lie exactly halfway.
        2 => f64::from(rng.random::<i32>() >> rng.random_range(0..28)),
        _ => rng.random_range(-2.0..2.0) * 2_f64.powi(rng.random_range(-300..300) / i32::from(exponent)),
    }));
    let bits = |value: f64| (!value.is_nan()).then_some(value.to_bits());
    let expected = Vec::from_iter(bases.iter().map(|base| bits(base.powf(exponent.into()))));
    at_every_level(|level| {
        let mut powers = vec![0.0; rows];
        arithmetic::power(&bases, exponent.try_into().unwrap(), &mut powers).unwrap();
        assert_eq!(Vec::from_iter(powers.into_iter().map(bits)), expected, "to the power {exponent} at {level}");
    });
}

/// A twin shares the choice of operation and the rules of the mode with its kernel. Wider arithmetic shares nothing.
#[test]
fn each_operation_on_longs_is_the_exact_one_wrapped_or_null() {
    let edges = [i64::MIN, -7, -1, 0, 3, 1 << 40, i64::MAX];
    let pairs = Vec::from_iter(edges.iter().flat_map(|&left| edges.map(|right| (left, right))));
    let (left, right): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
    let (left, right) = (Int64Array::from(left), Int64Array::from(right));
    type Exact = fn(i128, i128) -> Option<i128>;
    let operations: [(Op, Exact); 6] = [
        (Op::Add, i128::checked_add),
        (Op::Subtract, i128::checked_sub),
        (Op::Multiply, i128::checked_mul),
        (Op::IntegralDivide, i128::checked_div),
        (Op::Remainder, i128::checked_rem),
        // Spark adds the divisor in 64 bits.
        (Op::Pmod, |a, n| a.checked_rem(n).map(|rest| if rest < 0 { i128::from((rest + n) as i64) % n } else { rest })),
    ];
    for (op, exact) in operations {
        let exact = pairs.iter().map(|&(left, right)| exact(left.into(), right.into()));
        let wrapped = Int64Array::from_iter(exact.clone().map(|value| Some(value? as i64)));
        let checked = Int64Array::from_iter(exact.map(|value| i64::try_from(value?).ok()));
        assert_eq!(*binary(op, &left, &right, Mode::Legacy).unwrap(), wrapped, "{op:?}");
        assert_eq!(*binary(op, &left, &right, Mode::Try).unwrap(), checked, "{op:?}");
        assert!(binary(op, &left, &right, Mode::Ansi).is_err(), "{op:?}");
    }
    let ratios = pairs.iter().map(|&(left, right)| (right != 0).then(|| left as f64 / right as f64));
    assert_eq!(*binary(Op::Divide, &left, &right, Mode::Legacy).unwrap(), Float64Array::from_iter(ratios));
}

fn results_and_errors_are_arrows(rows: usize, rng: &mut Random) {
    type Binary = fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef, ArrowError>;
    let kernels: [(&str, Binary, Binary); 8] = [
        ("add", compat::add, arrow::add),
        ("add_wrapping", compat::add_wrapping, arrow::add_wrapping),
        ("sub", compat::sub, arrow::sub),
        ("sub_wrapping", compat::sub_wrapping, arrow::sub_wrapping),
        ("mul", compat::mul, arrow::mul),
        ("mul_wrapping", compat::mul_wrapping, arrow::mul_wrapping),
        ("div", compat::div, arrow::div),
        ("rem", compat::rem, arrow::rem),
    ];
    let others = [DataType::Duration(TimeUnit::Second), any_decimal_type(rng)];
    let mut mixed = vec![];
    for _ in 0..3 {
        let mut narrow = |of: fn(u8, i8) -> DataType, most: u8| {
            [(); 2].map(|()| of(most - rng.random_range(0..3), rng.random_range(0..=most as i8 / 2)))
        };
        mixed.extend([narrow(DataType::Decimal64, 18), narrow(DataType::Decimal32, 9)]);
        mixed.push([any_decimal_type(rng), any_decimal_type(rng)]);
    }
    let alike = SIGNED.iter().chain(&UNSIGNED).chain(&others).map(|data_type| [data_type; 2]);
    for types in alike.chain(mixed.iter().map(<[_; 2]>::each_ref)).chain([[&DataType::Int32, &DataType::Int64]]) {
        let [left, right] = operands(types, rows, rng);
        for (name, ours, theirs) in kernels {
            assert_gives(|| ours(&*left, &*right), theirs(&*left, &*right), (name, types));
        }
        let values = left.get().0;
        assert_gives(|| compat::neg(values), arrow::neg(values), "neg");
        assert_gives(|| compat::neg_wrapping(values), arrow::neg_wrapping(values), "neg_wrapping");
    }
}

fn a_slice_fails_at_its_first_active_row_without_a_result(rows: usize, rng: &mut Random) {
    let edgy = |rng: &mut Random| if rng.random_ratio(1, 100) { i64::MAX } else { rng.random_range(-9..9) };
    let [left, right] = [(); 2].map(|()| Guarded::new(&Vec::from_iter((0..rows).map(|_| edgy(rng)))));
    let counted = bits(rows, 0.5, rng);
    let products = Vec::from_iter(left.iter().zip(&*right).map(|(a, b)| a.checked_mul(*b)));
    let failing = Vec::from_iter(counted.set_indices().filter(|&row| products[row].is_none()));
    at_every_level(|_| {
        let (left, right, active) = (Operand::Array(&left), Operand::Array(&right), Bitmap::from(&counted));
        let (mut out, mut nulled) = (Guarded::output(rows), Guarded::output(rows.div_ceil(64)));
        match arithmetic::multiply(left, right, &mut out, Checks::ansi().on(active)) {
            Err(Error::Row { kind: Failure::Overflow, row, .. }) => assert_eq!(row, failing[0]),
            other => assert_eq!((other.unwrap(), failing.len()), (0, 0)),
        }
        let count = arithmetic::multiply(left, right, &mut out, Checks::new(Mode::Try, &mut nulled).on(active));
        assert_eq!(count.unwrap(), failing.len());
        assert!((0..64 * nulled.len()).filter(|row| nulled[row / 64] >> (row % 64) & 1 == 1).eq(failing.clone()));
        assert!(counted.set_indices().all(|row| products[row].is_none_or(|product| out[row] == product)));
    });
}

/// Spark's `%` is Java's, in a context of 39 digits.
#[test]
fn a_remainder_is_impossible_where_its_quotient_has_over_39_significant_digits() {
    let of = |value, scale| Decimal128Array::from(vec![value; 64]).with_precision_and_scale(38, scale).unwrap();
    at_every_level(|_| {
        let remainder = |divisor| binary(Op::Remainder, &of(1000, 0), &of(divisor, 38), Mode::Try);
        assert!(matches!(remainder(3), Err(Error::Row { kind: Failure::DivisionImpossible, row: 0, .. })));
        assert_eq!(remainder(2).unwrap().as_ref(), &of(0, 38));
        assert_eq!(remainder(300).unwrap().as_ref(), &of(100, 38));

        let [whole, fraction] = [0, 38].map(|scale| DecimalType::new(38, scale).unwrap());
        let on_slices = arithmetic::Decimal::spark(Op::Remainder, whole, fraction);
        assert_eq!((on_slices.result_type().precision(), on_slices.result_type().scale()), (38, 38));
        let failed = on_slices.apply(Operand::Array(&[1000]), Operand::Scalar(3), &mut [0], Checks::ansi());
        assert!(matches!(failed, Err(Error::Row { kind: Failure::DivisionImpossible, row: 0, .. })));
    });
}

#[test]
fn a_wrong_length_is_an_error() {
    let (two, one) = (Operand::Array(&[1, 2]), Operand::Scalar(1));
    let results = [
        arithmetic::add(two, one, &mut [0; 3], Checks::ansi()),
        arithmetic::add(one, two, &mut [0; 1], Checks::ansi()),
        arithmetic::add(two, one, &mut [0; 2], Checks::new(Mode::Try, &mut [])),
        arithmetic::add(two, one, &mut [0; 2], Checks::ansi().on(Bitmap::new(&[1], 0, 1).unwrap())),
        arithmetic::negate(&[1, 2], &mut [0], Checks::ansi()),
        binary(Op::Add, &Int32Array::from(vec![1]), &Int32Array::from(vec![1, 2]), Mode::Ansi).map(|_| 0),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })), "{result:?}");
    }
}

#[test]
fn a_type_without_the_operation_is_named() {
    let (ints, longs, reals) = (Int32Array::from(vec![1]), Int64Array::from(vec![1]), Float64Array::from(vec![1.0]));
    let negative_scale = Decimal128Array::from(vec![1]).with_precision_and_scale(5, -1).unwrap();
    let message = |result: Result<ArrayRef, Error>| result.unwrap_err().to_string();
    assert_eq!(message(binary(Op::Add, &ints, &longs, Mode::Ansi)), "add does not support Int32 with Int64");
    assert!(message(binary(Op::IntegralDivide, &reals, &reals, Mode::Ansi)).contains("Float64"));
    assert_eq!(message(abs(&StringArray::from(vec![""]), Mode::Ansi)), "abs does not support the type Utf8");
    assert!(message(negate(&negative_scale, Mode::Ansi)).starts_with("the scale is -1"));
    assert!(result_type(Op::Add, &DataType::Date32, &DataType::Date32).is_err());
}

#[test]
fn a_decimal_quotient_whose_factor_passes_the_width_fails_without_a_row() {
    use farro_kernels::arrow::array::Decimal128Array;
    let nulls = |scale| Decimal128Array::new_null(70).with_precision_and_scale(38, scale).unwrap();
    let theirs = farro_kernels::arrow::arith::numeric::div(&nulls(0), &nulls(38)).unwrap_err();
    assert_eq!(farro_kernels::compat::numeric::div(&nulls(0), &nulls(38)).unwrap_err().to_string(), theirs.to_string());
}
