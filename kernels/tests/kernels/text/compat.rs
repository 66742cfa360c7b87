//! The drop-ins for strings and the calendar, against arrow-rs: the same arrays, or the same errors.

use std::sync::Arc;

use farro_kernels::arrow::arith::temporal::{self, DatePart};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::{CastOptions, cast, cast_with_options};
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{ArrowError, TimeUnit};
use farro_kernels::arrow::string::{length, like, substring};
use farro_kernels::compat;
use rand::Rng;
use rand::seq::IndexedRandom;

use super::input::*;
use crate::Random;
use crate::support::{NEWEST_ARROW, at_every_level, nulls};

fn assert_same<A: Array>(case: &str, ours: impl Fn() -> Result<A, ArrowError>, theirs: Result<A, ArrowError>) {
    let outcome =
        |result: Result<A, ArrowError>| result.map(|array| array.to_data()).map_err(|error| error.to_string());
    let expected = outcome(theirs);
    // Earlier versions refuse substrings of views, and bytes that are not UTF-8 outside the rows.
    if !NEWEST_ARROW && expected.is_err() {
        return;
    }
    at_every_level(|level| {
        let actual = outcome(ours()).inspect(|data| data.validate_full().unwrap());
        assert_eq!(actual, expected, "{case} at {level}");
    });
}

pub fn like_and_its_kin_are_arrows(rows: usize, rng: &mut Random) {
    type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;
    let alphabet = any_alphabet(rng);
    let (array, rows) = any_column(rows.min(140), alphabet, rng);
    let (array, mut pattern) = (
        cast(&array, &[Utf8, Utf8View, array.data_type().clone()][rng.random_range(0..3)]).unwrap(),
        any_pattern(&rows, alphabet, rng),
    );
    if rng.random() {
        pattern = pattern.chars().map(|letter| letter.to_uppercase().next().unwrap()).collect();
    }
    let constant = StringArray::from(vec![rng.random_ratio(19, 20).then_some(&pattern[..])]);
    let (constant, array) = (Scalar::new(cast(&constant, array.data_type()).unwrap()), maybe_encoded(array, rng));
    let kernels: [(&str, Kernel, Kernel); 8] = [
        ("like", compat::like::like, like::like),
        ("nlike", compat::like::nlike, like::nlike),
        ("ilike", compat::like::ilike, like::ilike),
        ("nilike", compat::like::nilike, like::nilike),
        ("eq_ignore_ascii_case", compat::like::eq_ignore_ascii_case, like::eq_ignore_ascii_case),
        ("starts_with", compat::like::starts_with, like::starts_with),
        ("ends_with", compat::like::ends_with, like::ends_with),
        ("contains", compat::like::contains, like::contains),
    ];
    for (name, ours, theirs) in kernels {
        assert_same(&format!("{name} {pattern:?}"), || ours(&array, &constant), theirs(&array, &constant));
    }
}

pub fn lengths_and_substrings_are_arrows(rows: usize, rng: &mut Random) {
    let array = maybe_encoded(any_column(rows, any_alphabet(rng), rng).0, rng);
    let start = *[0, 0, 1, 3, 20, -1, -4, -40, i64::MAX, i64::MIN].choose(rng).unwrap();
    let count = *[None, Some(0), Some(2), Some(13), Some(70), Some(u64::MAX)].choose(rng).unwrap();
    let case = format!("from {start}, {count:?}");
    assert_same("length", || compat::length::length(&array), length::length(&array));
    assert_same("bit_length", || compat::length::bit_length(&array), length::bit_length(&array));
    // Earlier versions overflow on these.
    if !NEWEST_ARROW && (start.unsigned_abs() > 100 || count > Some(100)) {
        return;
    }
    assert_same(
        &case,
        || compat::substring::substring(&array, start, count),
        substring::substring(&array, start, count),
    );
    if let Some(strings) = array.as_string_opt::<i32>() {
        let expected = substring::substring_by_char(strings, start, count);
        assert_same(&case, || compat::substring::substring_by_char(strings, start, count), expected);
    }
}

fn assert_cast(array: &dyn Array, to: &DataType, options: &CastOptions) {
    let case = format!("{} to {to}", array.data_type());
    assert_same(&case, || compat::cast::cast_with_options(array, to, options), cast_with_options(array, to, options));
}

pub fn casts_from_text_are_arrows(rows: usize, rng: &mut Random) {
    let (array, options) =
        (any_utf8(&any_numerals(rows, rng), rng), CastOptions { safe: rng.random_ratio(3, 4), ..Default::default() });
    let decimal = Decimal128(rng.random_range(0..=39), rng.random_range(-1..20));
    for to in [Int8, Int16, Int32, Int64, UInt8, UInt32, UInt64, Float64, Date32, Decimal128(18, 4), decimal] {
        assert_cast(&array, &to, &options);
    }
    let mut words = any_words(rows, any_alphabet(rng), rng);
    damage(&mut words, rng);
    let bytes = any_binary(&words, rng);
    [Utf8, LargeUtf8, Utf8View].iter().for_each(|to| assert_cast(&bytes, to, &options));
}

fn any_longs(rows: usize, rng: &mut Random) -> Int64Array {
    let (rows, least) = (rows.min(200), *[0, 2, 12, 22, 33, 38, 44, 57].choose(rng).unwrap());
    let values = Vec::from_iter((0..rows).map(|_| rng.random::<i64>() >> rng.random_range(least..64)));
    Int64Array::new(values.into(), nulls(rows, rng))
}

pub fn casts_to_text_are_arrows(rows: usize, rng: &mut Random) {
    let (longs, to) = (any_longs(rows, rng), [Utf8, LargeUtf8, Utf8View].choose(rng).unwrap());
    let mut options = CastOptions { safe: rng.random(), ..Default::default() };
    options.format_options = options.format_options.with_date_format(rng.random_ratio(1, 8).then_some("%d.%m.%Y"));
    for from in [Int8, Int32, Int64, UInt16, UInt32, UInt64] {
        assert_cast(&cast(&longs, &from).unwrap(), to, &options);
    }
    let factor = *[1, 1, 1, 1000].choose(rng).unwrap();
    let decimals: Decimal128Array = longs.unary(|value| i128::from(value) * factor);
    assert_cast(&decimals.with_precision_and_scale(38, rng.random_range(-1..21)).unwrap(), to, &options);
    assert_cast(&longs.unary::<_, types::UInt64Type>(|value| value as u64), to, &options);
    assert_cast(&longs.unary::<_, types::Date32Type>(|value| value as i32), to, &options);
}

pub fn date_parts_are_arrows(rows: usize, rng: &mut Random) {
    let longs = any_longs(rows, rng);
    let zone =
        *[None, None, Some("+05:30"), Some("-0800"), Some("-23"), Some("UTC"), Some("+99:00")].choose(rng).unwrap();
    let mut arrays: Vec<ArrayRef> = vec![Arc::new(longs.unary::<_, types::Date32Type>(|value| value as i32))];
    for unit in [TimeUnit::Second, TimeUnit::Millisecond, TimeUnit::Microsecond, TimeUnit::Nanosecond] {
        let data = longs.to_data().into_builder().data_type(Timestamp(unit, zone.map(Into::into)));
        arrays.push(make_array(data.build().unwrap()));
    }
    arrays.push(cast(&longs, &Date64).unwrap());
    let names =
        "year isoyear quarter month week isoweek day dow dow1 isodow0 isodow doy hour minute second ms us nanosecond";
    for array in arrays {
        let array = maybe_encoded(array, rng);
        for part in
            names.split(' ').map(str::parse::<DatePart>).filter(|part| NEWEST_ARROW || part.is_ok()).map(Result::unwrap)
        {
            let case = format!("{part} of {}", array.data_type());
            assert_same(&case, || compat::temporal::date_part(&array, part), temporal::date_part(&array, part));
        }
    }
}
