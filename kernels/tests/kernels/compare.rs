//! Comparisons, lists, tests on strings, and logic.

use std::sync::Arc;

use farro_kernels::Error;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, IntervalDayTime, IntervalMonthDayNano};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::OffsetBuffer;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{ArrowError, TimeUnit};
use farro_kernels::arrow::select::concat::concat;
use farro_kernels::arrow::{arith::boolean, ord::cmp, string::like};
use farro_kernels::compat;
use farro_kernels::slice::compare::Text;
use farro_kernels::slice::{self, Bitmap, Operand, Strings};
use farro_kernels::spark::compare::{self as spark, Comparison, FloatOrder, InList};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::any_array;
use crate::guard::guarded_buffer;
use crate::numbers::{SIGNED, UNSIGNED, any_decimal_type, assert_gives, assert_twin, numbers, operand};
use crate::support::{bits, nulls, properties};

properties! {
    comparisons_are_arrows_in_the_total_order = 40,
    floats_compare_as_ieee_says_and_as_sparks_twin_does = 100,
    between_and_in_are_the_comparisons_that_they_stand_for = 30,
    prefixes_suffixes_and_parts_are_found_as_in_arrow = 60,
    dictionaries_compare_as_in_arrow = 80,
    strings_compare_across_layouts = 60,
    logic_is_arrows = 200,
}

type Predicate = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;

const COMPARISONS: [(Comparison, Predicate, Predicate); 6] = [
    (Comparison::Eq, compat::cmp::eq, cmp::eq),
    (Comparison::NotEq, compat::cmp::neq, cmp::neq),
    (Comparison::Lt, compat::cmp::lt, cmp::lt),
    (Comparison::LtEq, compat::cmp::lt_eq, cmp::lt_eq),
    (Comparison::Gt, compat::cmp::gt, cmp::gt),
    (Comparison::GtEq, compat::cmp::gt_eq, cmp::gt_eq),
];
const TEXTS: [DataType; 6] = [Utf8, LargeUtf8, Utf8View, Binary, LargeBinary, BinaryView];

fn erased<E>(result: Result<BooleanArray, E>) -> Result<ArrayRef, E> {
    result.map(|array| Arc::new(array) as ArrayRef)
}

fn arrow_error(result: Result<BooleanArray, Error>) -> Result<ArrayRef, ArrowError> {
    Ok(erased(result)?)
}

/// Strings of so few letters that they often share long starts, ends and parts.
fn strings(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    let (longest, variety) = (*[2, 5, 9, 20, 40, 300].choose(rng).unwrap(), *[0.02, 0.3].choose(rng).unwrap());
    let letter =
        |rng: &mut Random| if rng.random_bool(variety) { *['\0', 'b', 'é'].choose(rng).unwrap() } else { 'a' };
    let text = |_| String::from_iter((0..rng.random_range(0..=longest)).map(|_| letter(rng)));
    let texts = Vec::from_iter((0..rows + 1).map(text));
    let offsets = OffsetBuffer::from_lengths(texts.iter().map(String::len));
    let all = StringArray::new(offsets, guarded_buffer(texts.concat().as_bytes()), nulls(rows + 1, rng));
    cast(&all, data_type).unwrap().slice(1, rows)
}

fn values(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    match data_type {
        Dictionary(..) => cast(&strings(&Utf8, rows, rng), data_type).unwrap(),
        _ if TEXTS.contains(data_type) => strings(data_type, rows, rng),
        _ if data_type.is_primitive() => numbers(data_type, rows, rng),
        _ => any_array(data_type, rows, rng),
    }
}

fn types(rng: &mut Random) -> Vec<DataType> {
    let timestamp = Timestamp(TimeUnit::Microsecond, Some("+01:00".into()));
    let others = [any_decimal_type(rng), Date32, timestamp, Boolean, Dictionary(Int32.into(), Utf8.into())];
    SIGNED.into_iter().chain(UNSIGNED).chain(TEXTS).chain(others).collect()
}

fn operands(data_type: &DataType, rows: usize, rng: &mut Random) -> [Box<dyn Datum>; 2] {
    [(); 2].map(|()| operand(rows, rng, |rows, rng| values(data_type, rows, rng)))
}

fn comparisons_are_arrows_in_the_total_order(rows: usize, rng: &mut Random) {
    for data_type in types(rng) {
        let [left, right] = operands(&data_type, rows, rng);
        let (left, right) = (&*left, &*right);
        for (comparison, ours, theirs) in COMPARISONS {
            let (expected, context) = (|| erased(theirs(left, right)), (comparison, &data_type));
            assert_gives(|| erased(ours(left, right)), expected(), context);
            assert_gives(
                || arrow_error(spark::compare(comparison, left, right, FloatOrder::Total)),
                expected(),
                context,
            );
        }
        let same = || erased(cmp::not_distinct(left, right));
        assert_gives(|| erased(compat::cmp::not_distinct(left, right)), same(), &data_type);
        assert_gives(|| arrow_error(spark::null_safe_eq(left, right, FloatOrder::Total)), same(), &data_type);
        assert_gives(|| erased(compat::cmp::distinct(left, right)), erased(cmp::distinct(left, right)), &data_type);
    }
}

fn dictionaries_compare_as_in_arrow(rows: usize, rng: &mut Random) {
    let data_type = [Utf8, Utf8View, Int8, Float64].choose(rng).unwrap();
    let side = |rows, rng: &mut Random| -> ArrayRef {
        let len = *[1, 9, 128, 129, 257, 513, 700].choose(rng).unwrap();
        let (valid, values) = (nulls(rows, rng), values(data_type, len as usize, rng));
        let is_null = |row| valid.as_ref().is_some_and(|valid| valid.is_null(row));
        let keys =
            Vec::from_iter((0..rows).map(|row| if is_null(row) { rng.random() } else { rng.random_range(0..len) }));
        let short = Int16Array::new(keys.iter().map(|&key| key as i16).collect(), valid.clone());
        match rng.random_range(0..5) {
            0 => self::values(data_type, rows, rng),
            1 => Arc::new(DictionaryArray::new(short, values)),
            _ => Arc::new(DictionaryArray::new(Int32Array::new(guarded_buffer(&keys).into(), valid), values)),
        }
    };
    let keyed = [rows, rows, 1].map(|rows| side(rows, rng));
    // arrow-rs panics on the keys under nulls, so it gets the values themselves.
    let plain = keyed.each_ref().map(|array| cast(array, data_type).unwrap());
    let datums = |[array, other, one]: [ArrayRef; 3]| -> [Box<dyn Datum>; 3] {
        [Box::new(array), Box::new(other), Box::new(Scalar::new(one))]
    };
    let (keyed, plain) = (datums(keyed), datums(plain));
    let null_safe: [(Predicate, Predicate); 1] = [(compat::cmp::distinct, cmp::distinct)];
    for (ours, theirs) in COMPARISONS.map(|(_, ours, theirs)| (ours, theirs)).into_iter().chain(null_safe) {
        for (left, right) in [(0, 1), (0, 2), (2, 0), (2, 2)] {
            let expected = erased(theirs(&*plain[left], &*plain[right]));
            assert_gives(|| erased(ours(&*keyed[left], &*keyed[right])), expected, (left, right, data_type));
        }
    }
}

fn floats_compare_as_ieee_says_and_as_sparks_twin_does(rows: usize, rng: &mut Random) {
    let operators: [fn(&f64, &f64) -> bool; 6] = [f64::eq, f64::ne, f64::lt, f64::le, f64::gt, f64::ge];
    let data_type = [Float32, Float64].choose(rng).unwrap();
    let [left, right] = [(); 2].map(|()| numbers(data_type, rows, rng));
    let [a, b] = [&left, &right].map(|side| cast(side, &Float64).unwrap().as_primitive::<Float64Type>().clone());
    for ((comparison, ..), operator) in COMPARISONS.into_iter().zip(operators) {
        let expected = a.iter().zip(&b).map(|(a, b)| Some(operator(&a?, &b?))).collect();
        let ours = |order| erased(spark::compare(comparison, &left, &right, order));
        assert_gives(|| ours(FloatOrder::Ieee), erased(Ok(expected)), comparison);
        assert_twin(|| ours(FloatOrder::Spark), comparison);
    }
}

fn between_and_in_are_the_comparisons_that_they_stand_for(rows: usize, rng: &mut Random) {
    for data_type in types(rng) {
        let order = *[FloatOrder::Spark, FloatOrder::Total, FloatOrder::Ieee].choose(rng).unwrap();
        let array = values(&data_type, rows, rng);
        let is = |comparison, other: &dyn Datum| spark::compare(comparison, &array, other, order).unwrap();

        let scalar = |_| Box::new(Scalar::new(values(&data_type, 1, rng))) as Box<dyn Datum>;
        let [low, high] = if rows.is_multiple_of(3) { operands(&data_type, rows, rng) } else { [0, 1].map(scalar) };
        let inside = boolean::and_kleene(&is(Comparison::GtEq, &*low), &is(Comparison::LtEq, &*high));
        assert_gives(|| arrow_error(spark::between(&array, &*low, &*high, order)), erased(inside), &data_type);

        let strangers = values(&data_type, *[1, 2, 5, 70].choose(rng).unwrap(), rng);
        let items = concat(&[&strangers, &array.slice(0, rows.min(rng.random_range(0..3)))]).unwrap();
        let equals = (0..items.len()).map(|item| is(Comparison::Eq, &Scalar::new(items.slice(item, 1))));
        let found = equals.reduce(|found, equal| boolean::or_kleene(&found, &equal).unwrap()).unwrap();
        let list = InList::new(&items, order).unwrap();
        assert_gives(|| erased(list.contains(&array)), erased(Ok(found)), (&data_type, order));
    }
}

#[test]
fn not_even_a_null_is_in_an_empty_list() {
    let values = Int32Array::from(vec![Some(1), None]);
    let empty = InList::new(&values.slice(0, 0), FloatOrder::Spark).unwrap();
    let encoded = cast(&values, &Dictionary(Int8.into(), Int32.into())).unwrap();
    for values in [&values as &dyn Array, &encoded] {
        assert_eq!(empty.contains(values).unwrap(), BooleanArray::from(vec![false, false]));
    }
    let only_null = InList::new(&values.slice(1, 1), FloatOrder::Spark).unwrap();
    assert_eq!(only_null.contains(&values).unwrap(), BooleanArray::new_null(2));
}

#[test]
fn a_list_takes_values_of_another_time_zone_or_precision() {
    let found = |items: &dyn Array, values: &dyn Array| InList::new(items, FloatOrder::Spark)?.contains(values);
    let expected = BooleanArray::from(vec![true, false]);
    let instants = TimestampMicrosecondArray::from(vec![1, 2]);
    let items = instants.slice(0, 1).with_timezone("+02:00");
    assert!(matches!(found(&items, &instants), Err(Error::TypeMismatch { .. })));
    assert_eq!(found(&items, &instants.with_timezone_utc()).unwrap(), expected);

    let of = |precision, scale| Decimal128Array::from(vec![1, 2]).with_precision_and_scale(precision, scale).unwrap();
    assert_eq!(found(&of(5, 2).slice(0, 1), &of(30, 2)).unwrap(), expected);
    assert!(matches!(found(&of(5, 2), &of(5, 1)), Err(Error::TypeMismatch { .. })));
}

#[test]
fn day_time_intervals_compare_by_length_and_calendar_intervals_have_no_order() {
    let spans = [(0, 86_400_000), (0, 86_400_001), (1, -1)].map(|(days, millis)| IntervalDayTime::new(days, millis));
    let spans = IntervalDayTimeArray::from_iter_values(spans);
    let day = IntervalDayTimeArray::new_scalar(IntervalDayTime::new(1, 0));
    let is = |comparison| spark::compare(comparison, &spans, &day, FloatOrder::Spark).unwrap();
    assert_eq!(is(Comparison::Eq), BooleanArray::from(vec![true, false, false]));
    assert_eq!(is(Comparison::Gt), BooleanArray::from(vec![false, true, false]));

    let month = IntervalMonthDayNanoArray::new_scalar(IntervalMonthDayNano::new(1, 0, 0));
    let is = |comparison| spark::compare(comparison, &month, &month, FloatOrder::Spark);
    assert_eq!(is(Comparison::Eq).unwrap(), BooleanArray::from(vec![true]));
    assert!(matches!(is(Comparison::Lt), Err(Error::TypeMismatch { .. })));
}

fn prefixes_suffixes_and_parts_are_found_as_in_arrow(rows: usize, rng: &mut Random) {
    type Spark = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, Error>;
    let tests: [(&str, Spark, Predicate, Predicate); 3] = [
        ("starts_with", spark::starts_with, compat::like::starts_with, like::starts_with),
        ("ends_with", spark::ends_with, compat::like::ends_with, like::ends_with),
        ("contains", spark::contains, compat::like::contains, like::contains),
    ];
    for data_type in TEXTS {
        let [text, any] = operands(&data_type, rows, rng);
        for part in [&*any, &Scalar::new(strings(&data_type, 1, rng))] {
            for (name, spark, ours, theirs) in tests {
                assert_gives(|| erased(ours(&*text, part)), erased(theirs(&*text, part)), (name, &data_type));
                assert_gives(|| arrow_error(spark(&*text, part)), erased(theirs(&*text, part)), (name, &data_type));
            }
        }
    }
}

fn strings_compare_across_layouts(rows: usize, rng: &mut Random) {
    let [left, right] = [(); 2].map(|()| strings(&Utf8, rows, rng));
    let [a, b] = [&left, &right].map(|side| cast(side, TEXTS.choose(rng).unwrap()).unwrap());
    let less = || arrow_error(spark::compare(Comparison::Lt, &a, &b, FloatOrder::Spark));
    assert_gives(less, erased(cmp::lt(&left, &right)), (a.data_type(), b.data_type()));
}

fn logic_is_arrows(rows: usize, rng: &mut Random) {
    type Gate = fn(&BooleanArray, &BooleanArray) -> Result<BooleanArray, ArrowError>;
    let gates: [(&str, Gate, Gate); 6] = [
        ("and", compat::boolean::and, boolean::and),
        ("or", compat::boolean::or, boolean::or),
        ("and_not", compat::boolean::and_not, |left, right| boolean::and(left, &boolean::not(right)?)),
        ("and_kleene", compat::boolean::and_kleene, boolean::and_kleene),
        ("or_kleene", compat::boolean::or_kleene, boolean::or_kleene),
        ("not", |left, _| compat::boolean::not(left), |left, _| boolean::not(left)),
    ];
    let lens = [rows, rows + usize::from(rng.random_ratio(1, 20))];
    let [left, right] = lens.map(|rows| BooleanArray::new(bits(rows, 0.5, rng), nulls(rows, rng)));
    for (name, ours, theirs) in gates {
        assert_gives(|| erased(ours(&left, &right)), erased(theirs(&left, &right)), name);
    }
}

#[test]
fn a_wrong_length_is_an_error() {
    let (two, order) = (Operand::Array(&[1, 2]), FloatOrder::Spark);
    let [one_bit, two_bits] = [1, 2].map(|len| Bitmap::new(&[1], 0, len).unwrap());
    let array = StringArray::from(vec!["a"]);
    let text = Text::Array(Strings::of(&array).unwrap());
    let results = [
        slice::compare::compare(Comparison::Eq, two, Operand::Scalar(1), order, 3, &mut [0]),
        slice::compare::compare(Comparison::Gt, two, Operand::Array(&[1]), order, 2, &mut [0]),
        slice::compare::between(&[1; 65], 0, 1, order, &mut [0]),
        slice::compare::in_list(&[1], &[1], order, &mut []),
        slice::compare::contains(text, Text::Scalar(b"a"), 2, &mut [0]),
        slice::logic::and(one_bit, two_bits, &mut [0]).map(drop),
        slice::logic::not(one_bit, &mut []).map(drop),
    ];
    for result in results {
        assert!(matches!(result, Err(Error::LengthMismatch { .. })), "{result:?}");
    }
    let ints = Int32Array::from(vec![1]);
    assert!(matches!(spark::compare(Comparison::Eq, &ints, &array, order), Err(Error::TypeMismatch { .. })));
    assert!(matches!(InList::new(&ints, order).unwrap().contains(&array), Err(Error::TypeMismatch { .. })));
}
