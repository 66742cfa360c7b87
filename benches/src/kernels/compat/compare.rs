//! Comparisons, prefixes and suffixes, and logic.

use farro_kernels::arrow::arith::boolean;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, Datum, Scalar, StringArray};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::ord::cmp;
use farro_kernels::arrow::schema::ArrowError;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::string::like;
use farro_kernels::compat;
use farro_kernels::spark::compare::{FloatOrder, InList, between};

use super::ARROW;
use super::operands::Column::{self, *};
use super::operands::Text::*;
use super::operands::{MICROS, MONEY, Operands, constant, copy};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;

const EQ: [Kernel; 2] = [compat::cmp::eq, cmp::eq];
const LT: [Kernel; 2] = [compat::cmp::lt, cmp::lt];
const SAME: [Kernel; 2] = [compat::cmp::not_distinct, cmp::not_distinct];
const STARTS: [Kernel; 2] = [compat::like::starts_with, like::starts_with];
const ENDS: [Kernel; 2] = [compat::like::ends_with, like::ends_with];
const NOT: [Kernel; 2] = [|a, _| compat::boolean::not(truth(a)), |a, _| boolean::not(truth(a))];
const AND: [Kernel; 2] =
    [|a, b| compat::boolean::and_kleene(truth(a), truth(b)), |a, b| boolean::and_kleene(truth(a), truth(b))];

fn truth(datum: &dyn Datum) -> &BooleanArray {
    datum.get().0.as_boolean()
}

enum Right {
    /// Another array of the left one's kind.
    Alike,
    /// The left one's strings again.
    Equal,
    Constant(Scalar<ArrayRef>),
}

type Row = (&'static str, [Kernel; 2], Column, Right);

fn scalar(text: &str, data_type: DataType) -> Right {
    Right::Constant(constant(text, &data_type))
}

fn numbers() -> Vec<Row> {
    vec![
        ("less-than i32", LT, Numbers(Int32, 7), Right::Alike),
        ("less-than i64", LT, Numbers(Int64, 7), Right::Alike),
        ("equal i64, scalar", EQ, Numbers(Int64, 7), scalar("7", Int64)),
        ("not distinct i64", SAME, Numbers(Int64, 2), Right::Alike),
        ("less-than f64, scalar", LT, Numbers(Float64, 20), scalar("0.5", Float64)),
        ("less-than date, scalar", LT, Times(Date32), scalar("2010-01-01", Date32)),
        ("less-than timestamp, scalar", LT, Times(MICROS), scalar("2010-01-01T00:00:00", MICROS)),
        ("less-than decimal, scalar", LT, Numbers(MONEY, 20), scalar("24.00", MONEY)),
        ("less-than wide decimal", LT, Numbers(Decimal128(38, 2), 90), Right::Alike),
    ]
}

fn others() -> Vec<Row> {
    const URL: &str = "https://www.example.com/mfarro";
    let keyed = |values| DataType::Dictionary(Box::new(Int32), Box::new(values));
    vec![
        ("equal codes, scalar", EQ, Strings(Codes), scalar("MAIL", Utf8)),
        ("equal URLs, scalar", EQ, Strings(Urls), scalar(URL, Utf8)),
        ("less-than names", LT, Strings(Names), Right::Alike),
        ("less-than URLs, scalar", LT, Strings(Urls), scalar(URL, Utf8)),
        ("starts with, URLs", STARTS, Strings(Urls), scalar("https://www.", Utf8)),
        ("ends with, URLs", ENDS, Strings(Urls), scalar("ro", Utf8)),
        ("equal views of codes, short scalar", EQ, Views(Codes), scalar("MAIL", Utf8View)),
        ("equal views of codes, scalar", EQ, Views(Codes), scalar("REG AIR", Utf8View)),
        ("equal views of URLs, scalar", EQ, Views(Urls), scalar(URL, Utf8View)),
        ("equal views of equal names", EQ, Views(Names), Right::Equal),
        ("equal views of equal URLs", EQ, Views(Urls), Right::Equal),
        ("less-than views of codes, scalar", LT, Views(Codes), scalar("RAIL", Utf8View)),
        ("less-than views of names, scalar", LT, Views(Names), scalar("mfarro", Utf8View)),
        ("less-than views of URLs, scalar", LT, Views(Urls), scalar(URL, Utf8View)),
        ("less-than views of URLs", LT, Views(Urls), Right::Alike),
        ("starts with, views of names", STARTS, Views(Names), scalar("fa", Utf8View)),
        ("starts with, views of URLs", STARTS, Views(Urls), scalar("https://www.", Utf8View)),
        ("ends with, views of names", ENDS, Views(Names), scalar("ro", Utf8View)),
        ("ends with, views of URLs", ENDS, Views(Urls), scalar("ro", Utf8View)),
        ("equal dictionary of 25, scalar", EQ, Column::Dictionary(25, &Strings(Codes)), scalar("MAIL", keyed(Utf8))),
        ("less-than dictionary of 2,000, scalar", LT, Column::Dictionary(2000, &Strings(Names)), scalar("m", Utf8)),
        ("equal dictionaries", EQ, Column::Dictionary(25, &Strings(Codes)), Right::Alike),
        ("not", NOT, Booleans, Right::Alike),
        ("three-valued and", AND, Booleans, Right::Alike),
    ]
}

fn race(track: &mut dyn Track, operands: &mut Operands, (case, [ours, theirs], column, right): &Row) {
    let Some(name) = operands.start(track, case) else { return };
    let input = |operands: &mut Operands| {
        let left = operands.array(column);
        let right: Box<dyn Datum> = match right {
            Right::Alike => Box::new(operands.array(column)),
            Right::Equal => Box::new(copy(&left)),
            Right::Constant(scalar) => Box::new(scalar.clone()),
        };
        (left, right)
    };
    let branches = matches!(column, Strings(_) | Views(_) | Column::Dictionary(..));
    let pairs = if branches { operands.turns(input) } else { vec![input(operands)] };
    Race::new(name, operands.rows, pairs.len(), |i| ours(&pairs[i].0, &*pairs[i].1), Result::unwrap)
        .peer(ARROW, |i| theirs(&pairs[i].0, &*pairs[i].1), Result::unwrap)
        .run(track);
}

/// What arrow-rs builds from comparisons and logic.
fn compounds(track: &mut dyn Track, operands: &mut Operands) {
    let list = ["-50", "50", "7", "90"];
    let items = list.map(|item| constant(item, &Int32));
    let (low, high, order) = (&items[0], &items[1], FloatOrder::Total);
    if let Some(name) = operands.start(track, "between i32") {
        let values = operands.array(&Numbers(Int32, 7));
        Race::new(name, ROWS, 1, |_| between(&values, low, high, order), Result::unwrap)
            .peer(ARROW, |_| boolean::and(&cmp::gt_eq(&values, low)?, &cmp::lt_eq(&values, high)?), Result::unwrap)
            .run(track);
    }
    if let Some(name) = operands.start(track, "in a list of 4 i32") {
        let values = operands.array(&Numbers(Int32, 7));
        let list = cast(&StringArray::from(list.to_vec()), &Int32).expect("the items are numbers");
        let list = InList::new(&list, order).expect("integers can be listed");
        let either = |found, item: &Scalar<ArrayRef>| boolean::or(&found, &cmp::eq(&values, item)?);
        Race::new(name, ROWS, 1, |_| list.contains(&values), Result::unwrap)
            .peer(ARROW, |_| items[1..].iter().try_fold(cmp::eq(&values, low)?, either), Result::unwrap)
            .run(track);
    }
}

pub fn standard(track: &mut dyn Track) {
    let rows = Vec::from_iter(numbers().into_iter().chain(others()));
    Operands::batches().for_each(|mut operands| rows.iter().for_each(|row| race(track, &mut operands, row)));
}

pub fn extra(track: &mut dyn Track) {
    for mut operands in Operands::of(ROWS) {
        race(track, &mut operands, &("less-than i8", LT, Numbers(Int8, 7), Right::Alike));
        compounds(track, &mut operands);
    }
    for mut operands in Operands::large() {
        numbers()[..2].iter().for_each(|row| race(track, &mut operands, row));
    }
}
