//! Arithmetic and casts against arrow-rs. Both sides check for overflow and allocate their output.

use std::ops::Range;

use farro_kernels::arrow::arith::numeric as arrow;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Decimal128Type;
use farro_kernels::arrow::array::{ArrayRef, Datum, Decimal128Array, Scalar};
use farro_kernels::arrow::cast::{CastOptions, cast_with_options};
use farro_kernels::arrow::schema::ArrowError;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::compat::numeric as farro;
use farro_kernels::spark::arithmetic::{Op, binary};
use farro_kernels::spark::{Mode, cast::cast};

use super::operands::{Operands, traffic};
use super::{LARGE_ROWS, ROWS};
use crate::race::{Race, Track};

type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef, ArrowError>;

/// A name, the operands' type, the bits of the left and the right one's magnitude, farro, and the peer.
type Row = (&'static str, DataType, [u32; 2], Kernel, Kernel);

const MONEY: DataType = Decimal128(18, 2);

const STANDARD: [Row; 8] = [
    ("checked add i32", Int32, [30, 30], farro::add, arrow::add),
    ("checked add i64", Int64, [62, 62], farro::add, arrow::add),
    ("checked mul i32", Int32, [15, 15], farro::mul, arrow::mul),
    ("checked mul i64, inputs fit i32", Int64, [31, 31], farro::mul, arrow::mul),
    ("checked mul i64, general", Int64, [44, 18], farro::mul, arrow::mul),
    ("add f64", Float64, [40, 40], farro::add, arrow::add),
    ("decimal128 add, same scale", MONEY, [59, 59], farro::add, arrow::add),
    ("decimal128 mul, inputs fit i64", MONEY, [59, 59], farro::mul, arrow::mul),
];

const MORE: [Row; 14] = [
    ("checked add i8", Int8, [6, 6], farro::add, arrow::add),
    ("checked sub i64", Int64, [62, 62], farro::sub, arrow::sub),
    ("checked mul i16", Int16, [7, 7], farro::mul, arrow::mul),
    ("wrapping mul i64", Int64, [62, 62], farro::mul_wrapping, arrow::mul_wrapping),
    ("div i32", Int32, [30, 12], farro::div, arrow::div),
    ("div i64", Int64, [62, 20], farro::div, arrow::div),
    ("rem i32", Int32, [30, 12], farro::rem, arrow::rem),
    ("rem i64", Int64, [44, 20], farro::rem, arrow::rem),
    ("div f64", Float64, [40, 40], farro::div, arrow::div),
    ("rem f64", Float64, [40, 30], farro::rem, arrow::rem),
    ("neg i64", Int64, [62, 62], |values, _| farro::neg(values.get().0), |values, _| arrow::neg(values.get().0)),
    ("decimal128 mul, inputs fit i32", MONEY, [30, 30], farro::mul, arrow::mul),
    ("decimal128 rem", MONEY, [40, 20], farro::rem, arrow::rem),
    ("decimal128 add, Spark's", MONEY, [59, 59], |a, b| Ok(binary(Op::Add, a, b, Mode::Ansi)?), arrow::add),
];

/// The source type, the bits of its magnitude, and the target. arrow-rs and Spark agree on these.
const CASTS: [(DataType, u32, DataType); 7] = [
    (Int32, 30, Int64),
    (Int64, 30, Int32),
    (Int64, 62, Float64),
    (Float64, 40, Int64),
    (Int32, 30, MONEY),
    (Decimal128(18, 4), 50, MONEY),
    (MONEY, 50, Float64),
];

fn magnitude(bits: u32) -> Range<i64> {
    1 - (1 << bits)..1 << bits
}

fn race(track: &mut dyn Track, operands: &mut Operands, (case, data_type, bits, ours, theirs): &Row, scalar: bool) {
    let name = operands.name(&format!("{case}{}", if scalar { ", scalar" } else { "" }));
    if !track.wants(&name) {
        return;
    }
    let [left, right] = bits.map(|bits| operands.numbers(data_type, magnitude(bits)));
    let first = Scalar::new(right.slice((0..).find(|&row| right.is_valid(row)).expect("few rows are null"), 1));
    let right: &dyn Datum = if scalar { &first } else { &right };
    Race::new(name, operands.rows, 1, |_| ours(&left, right), Result::unwrap)
        .peer("arrow-rs", |_| theirs(&left, right), Result::unwrap)
        .memcpy(traffic(&[&left, right.get().0, &left]))
        .run(track);
}

/// Decimals that do not fit 64 bits, whose left operands have about 90.
fn wide_decimals(track: &mut dyn Track, operands: &mut Operands) {
    let cases: [(&str, i8, Kernel, Kernel); 3] = [
        ("add, same scale", 2, farro::add, arrow::add),
        ("add, two scales", 4, farro::add, arrow::add),
        ("mul", 2, farro::mul, arrow::mul),
    ];
    for (case, scale, ours, theirs) in cases {
        let narrow = operands.numbers(&Decimal128(38, 2), magnitude(60));
        let wide: Decimal128Array = narrow.as_primitive::<Decimal128Type>().unary(|value| value << 30);
        let (left, right) =
            (wide.with_data_type(Decimal128(38, 2)), operands.numbers(&Decimal128(38, scale), magnitude(30)));
        let name = operands.name(&format!("decimal128 {case}, past 64 bits"));
        Race::new(name, ROWS, 1, |_| ours(&left, &right), Result::unwrap)
            .peer("arrow-rs", |_| theirs(&left, &right), Result::unwrap)
            .run(track);
    }
}

pub fn standard(track: &mut dyn Track) {
    for mut operands in Operands::both(ROWS) {
        STANDARD.iter().for_each(|row| race(track, &mut operands, row, false));
    }
}

pub fn extra(track: &mut dyn Track) {
    let checked = CastOptions { safe: false, ..CastOptions::default() };
    for mut operands in Operands::both(ROWS) {
        STANDARD.iter().for_each(|row| race(track, &mut operands, row, true));
        MORE.iter().for_each(|row| race(track, &mut operands, row, false));
        for (from, bits, to) in &CASTS {
            let values = operands.numbers(from, magnitude(*bits));
            Race::new(
                operands.name(&format!("cast {from} to {to}")),
                ROWS,
                1,
                |_| cast(&values, to, Mode::Ansi),
                Result::unwrap,
            )
            .peer("arrow-rs", |_| cast_with_options(&values, to, &checked), Result::unwrap)
            .run(track);
        }
        wide_decimals(track, &mut operands);
    }
    for mut operands in Operands::both(LARGE_ROWS) {
        STANDARD.iter().for_each(|row| race(track, &mut operands, row, false));
    }
}
