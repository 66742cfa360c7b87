//! Casts, but for those from and to text, which are in the group `strings`. A value that does not fit is an error.

use farro_kernels::arrow::cast::{self as arrow, CastOptions};
use farro_kernels::arrow::schema::DataType::*;
use farro_kernels::arrow::schema::TimeUnit;
use farro_kernels::compat::cast as farro;

use super::ARROW;
use super::operands::Column::{self, *};
use super::operands::Text::*;
use super::operands::{MICROS, MONEY, Operands};
use crate::race::{Race, Track};

pub fn cases(track: &mut dyn Track) {
    const NANOS: farro_kernels::arrow::schema::DataType = Timestamp(TimeUnit::Nanosecond, None);
    let casts = [
        ("i32 to i64", Numbers(Int32, 30), Int64),
        ("i64 to i32", Numbers(Int64, 30), Int32),
        ("i64 to f64", Numbers(Int64, 62), Float64),
        ("f64 to i64", Numbers(Float64, 40), Int64),
        ("i32 to decimal", Numbers(Int32, 30), MONEY),
        ("f64 to decimal", Numbers(Float64, 40), Decimal128(18, 3)),
        ("decimal to f64", Numbers(MONEY, 50), Float64),
        ("decimal to more digits", Numbers(MONEY, 50), Decimal128(38, 6)),
        ("decimal to fewer digits", Numbers(Decimal128(18, 4), 50), MONEY),
        ("wide decimal to more digits", Numbers(Decimal128(38, 2), 90), Decimal128(38, 6)),
        ("wide decimal to fewer digits", Numbers(Decimal128(38, 6), 90), Decimal128(38, 2)),
        ("microseconds to nanoseconds", Times(MICROS), NANOS),
        ("nanoseconds to microseconds", Times(NANOS), MICROS),
        ("timestamp to date", Times(MICROS), Date32),
        ("date to timestamp", Times(Date32), NANOS),
        ("boolean to i64", Booleans, Int64),
        ("names to views", Strings(Names), Utf8View),
        ("views to names", Views(Names), Utf8),
        ("dictionary to strings", Column::Dictionary(25, &Strings(Codes)), Utf8),
    ];
    let options = CastOptions { safe: false, ..CastOptions::default() };
    for mut operands in Operands::batches() {
        for (case, column, to) in &casts {
            let Some(name) = operands.start(track, &format!("cast {case}")) else { continue };
            let inputs = match column {
                Numbers(..) | Times(_) | Booleans => vec![operands.array(column)],
                _ => operands.turns(|operands| operands.array(column)),
            };
            let ours = |i: usize| farro::cast_with_options(&inputs[i], to, &options);
            Race::new(name, operands.rows, inputs.len(), ours, Result::unwrap)
                .peer(ARROW, |i| arrow::cast_with_options(&inputs[i], to, &options), Result::unwrap)
                .run(track);
        }
    }
}
