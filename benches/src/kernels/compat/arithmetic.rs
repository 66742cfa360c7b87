//! Arithmetic. Both sides check for overflow.

use farro_kernels::arrow::arith::numeric as arrow;
use farro_kernels::arrow::array::{ArrayRef, Datum, Scalar};
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{ArrowError, IntervalUnit, TimeUnit};
use farro_kernels::compat::numeric as farro;

use super::ARROW;
use super::operands::{Column, MICROS, MONEY, Operands, constant, size};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef, ArrowError>;

const ADD: [Kernel; 2] = [farro::add, arrow::add];
const SUB: [Kernel; 2] = [farro::sub, arrow::sub];
const MUL: [Kernel; 2] = [farro::mul, arrow::mul];
const DIV: [Kernel; 2] = [farro::div, arrow::div];
const REM: [Kernel; 2] = [farro::rem, arrow::rem];
const NEG: [Kernel; 2] = [|values, _| farro::neg(values.get().0), |values, _| arrow::neg(values.get().0)];

enum Right {
    Array(Column),
    Constant(Scalar<ArrayRef>),
}

type Row = (&'static str, [Kernel; 2], Column, Right);

fn numbers(data_type: DataType, bits: u32) -> Column {
    Column::Numbers(data_type, bits)
}

fn array(data_type: DataType, bits: u32) -> Right {
    Right::Array(numbers(data_type, bits))
}

fn scalar(text: &str, data_type: DataType) -> Right {
    Right::Constant(constant(text, &data_type))
}

fn integers_and_floats() -> Vec<Row> {
    vec![
        ("add i32", ADD, numbers(Int32, 30), array(Int32, 30)),
        ("add i64", ADD, numbers(Int64, 62), array(Int64, 62)),
        ("add i64, scalar", ADD, numbers(Int64, 62), scalar("1", Int64)),
        ("wrapping add i64", [farro::add_wrapping, arrow::add_wrapping], numbers(Int64, 62), array(Int64, 62)),
        ("mul i32", MUL, numbers(Int32, 15), array(Int32, 15)),
        ("mul i64", MUL, numbers(Int64, 44), array(Int64, 18)),
        ("neg i64", NEG, numbers(Int64, 62), scalar("0", Int64)),
        ("div i64", DIV, numbers(Int64, 62), array(Int64, 20)),
        ("div i64, scalar", DIV, numbers(Int64, 62), scalar("1000", Int64)),
        ("rem i32, scalar", REM, numbers(Int32, 30), scalar("7", Int32)),
        ("add f64", ADD, numbers(Float64, 40), array(Float64, 40)),
        ("mul f64, scalar", MUL, numbers(Float64, 40), scalar("1.1", Float64)),
        ("div f64", DIV, numbers(Float64, 40), array(Float64, 40)),
    ]
}

fn decimals() -> Vec<Row> {
    let (wide, finer, short) = (|| Decimal128(38, 2), || Decimal128(38, 4), |scale| Decimal64(18, scale));
    vec![
        ("add decimal", ADD, numbers(MONEY, 50), array(MONEY, 50)),
        ("add decimal, two scales", ADD, numbers(MONEY, 40), array(Decimal128(18, 4), 40)),
        ("mul decimal", MUL, numbers(MONEY, 40), array(MONEY, 20)),
        ("div decimal", DIV, numbers(MONEY, 40), array(MONEY, 20)),
        ("div decimal, scalar", DIV, numbers(MONEY, 40), scalar("7.00", MONEY)),
        ("add wide decimal", ADD, numbers(wide(), 90), array(wide(), 90)),
        ("add wide decimal, two scales", ADD, numbers(wide(), 90), array(finer(), 90)),
        ("mul wide decimal", MUL, numbers(wide(), 90), array(wide(), 30)),
        ("div wide decimal", DIV, numbers(wide(), 90), array(wide(), 30)),
        ("add decimal64", ADD, numbers(short(2), 50), array(short(2), 50)),
        ("add decimal64, two scales", ADD, numbers(short(2), 40), array(short(4), 40)),
        ("mul decimal64", MUL, numbers(short(2), 30), array(short(2), 20)),
        ("div decimal64", DIV, numbers(short(2), 30), array(short(2), 20)),
    ]
}

fn times() -> Vec<Row> {
    let interval = |text| scalar(text, Interval(IntervalUnit::MonthDayNano));
    let (micros, dates) = (|| Column::Times(MICROS), || Column::Times(Date32));
    vec![
        ("timestamp - timestamp", SUB, micros(), Right::Array(micros())),
        ("timestamp + duration", ADD, micros(), array(Duration(TimeUnit::Microsecond), 40)),
        ("timestamp - interval, scalar", SUB, micros(), interval("1 day 2 hours")),
        ("date + months, scalar", ADD, dates(), interval("3 months")),
        ("date - date", SUB, dates(), Right::Array(dates())),
    ]
}

fn race(track: &mut dyn Track, operands: &mut Operands, (case, [ours, theirs], left, right): &Row) {
    let Some(name) = operands.start(track, case) else { return };
    let left = operands.array(left);
    let right: &dyn Datum = match right {
        Right::Array(column) => &operands.array(column),
        Right::Constant(scalar) => scalar,
    };
    let race = Race::new(name, operands.rows, 1, |_| ours(&left, right), Result::unwrap);
    let race = race.peer(ARROW, |_| theirs(&left, right), Result::unwrap);
    if operands.rows < ROWS { race } else { race.memcpy(2 * size(&left) + size(right.get().0)) }.run(track);
}

pub fn standard(track: &mut dyn Track) {
    let rows = Vec::from_iter([integers_and_floats(), decimals(), times()].into_iter().flatten());
    Operands::batches().for_each(|mut operands| rows.iter().for_each(|row| race(track, &mut operands, row)));
}

pub fn extra(track: &mut dyn Track) {
    let rows = [
        ("add i8", ADD, numbers(Int8, 6), array(Int8, 6)),
        ("mul i16", MUL, numbers(Int16, 7), array(Int16, 7)),
        ("mul i64, inputs fit i32", MUL, numbers(Int64, 31), array(Int64, 31)),
        ("wrapping mul i64", [farro::mul_wrapping, arrow::mul_wrapping], numbers(Int64, 62), array(Int64, 62)),
        ("div i32", DIV, numbers(Int32, 30), array(Int32, 12)),
        ("rem u64, scalar", REM, numbers(UInt64, 64), scalar("200", UInt64)),
        ("rem f64", REM, numbers(Float64, 40), array(Float64, 30)),
        ("mul decimal, inputs fit i32", MUL, numbers(MONEY, 30), array(MONEY, 30)),
        ("rem decimal", REM, numbers(MONEY, 40), array(MONEY, 20)),
        ("rem wide decimal", REM, numbers(Decimal128(38, 2), 90), array(MONEY, 20)),
        ("div by wide decimal", DIV, numbers(Decimal128(38, 2), 90), array(Decimal128(38, 2), 80)),
        ("add decimal256", ADD, numbers(Decimal256(50, 2), 90), array(Decimal256(50, 2), 90)),
    ];
    for mut operands in Operands::of(ROWS) {
        rows.iter().for_each(|row| race(track, &mut operands, row));
    }
    for mut operands in Operands::large() {
        integers_and_floats()[..6].iter().chain(&decimals()[..3]).for_each(|row| race(track, &mut operands, row));
    }
}
