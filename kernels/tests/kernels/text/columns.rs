//! The kernels on whole columns, against the functions of one row.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Date32Type, Int32Type, TimestampMillisecondType};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::{Period, Unit};
use farro_kernels::slice::text::{self as column, Case, Encoding, Folding, MAX_PRINTED, Part};
use farro_kernels::slice::{Strings, compare};
use farro_kernels::spark::{self, Mode};
use farro_kernels::text::{self, Letters, Pattern, Side, Text, TextWriter};
use farro_kernels::{Level, map};
use rand::Rng;
use rand::seq::IndexedRandom;

use super::input::*;
use crate::Random;
use crate::guard::Guarded;
use crate::support::{at_every_level, nulls};

/// `function` of each row that is not null.
fn by_row<T>(array: &dyn Array, rows: &[Vec<u8>], function: impl Fn(Text) -> T) -> Vec<Option<T>> {
    rows.iter().enumerate().map(|(row, bytes)| array.is_valid(row).then(|| function(bytes[..].into()))).collect()
}

fn integers(array: ArrayRef) -> Vec<Option<usize>> {
    array.as_primitive::<Int32Type>().iter().map(|count| count.map(|count| count as usize)).collect()
}

fn is_set(words: &[u64], row: usize) -> bool {
    words[row / 64] >> (row % 64) & 1 != 0
}

pub fn columns_are_measured_and_searched_as_their_rows_are(rows: usize, rng: &mut Random) {
    let (array, rows) = any_column(rows, any_alphabet(rng), rng);
    let model = rows.choose(rng).cloned().unwrap_or_default();
    let part = &model[model.len().saturating_sub(*[0, 1, 2, 3, 9, 40, 64, 65].choose(rng).unwrap())..];
    let part = &part[part.iter().take_while(|&&byte| byte & 0xC0 == 0x80).count()..];
    let (strings, count) = (Strings::of(&array).unwrap(), rows.len());
    at_every_level(|level| {
        assert_eq!(integers(map::char_length(&array).unwrap()), by_row(&array, &rows, |text| text.count()), "{level}");
        let expected = by_row(&array, &rows, |text| text::position(text, part));
        assert_eq!(integers(map::position(&array, part).unwrap()), expected, "{level}");
        let expected = by_row(&array, &rows, |text| str::from_utf8(text.bytes()).is_ok());
        assert_eq!(Vec::from_iter(&map::validate_utf8(&array).unwrap()), expected, "{level}");

        let [mut bytes, mut characters, mut positions] = [(); 3].map(|()| Guarded::output(count));
        let [mut found, mut valid] = [(); 2].map(|()| Guarded::output(count.div_ceil(64)));
        column::byte_length(strings, &mut bytes).unwrap();
        column::char_length(strings, Encoding::Unknown, &mut characters).unwrap();
        column::position(strings, Encoding::Unknown, part, &mut positions).unwrap();
        compare::contains(compare::Text::Array(strings), compare::Text::Scalar(part), count, &mut found).unwrap();
        let is_utf8 = column::validate_utf8(strings, &mut valid).unwrap();
        assert_eq!(is_utf8, rows.iter().all(|row| str::from_utf8(row).is_ok()));
        for (row, text) in rows.iter().map(|bytes| Text::from(&bytes[..])).enumerate() {
            let expected = [text.len(), text.count(), text::position(text, part)].map(|count| count as i32);
            assert_eq!([bytes[row], characters[row], positions[row]], expected, "{level}");
            assert_eq!(
                (is_set(&found, row), is_set(&valid, row)),
                (expected[2] > 0, str::from_utf8(text.bytes()).is_ok())
            );
        }
    });
}

pub fn columns_match_patterns_as_their_rows_do(rows: usize, rng: &mut Random) {
    let alphabet = any_alphabet(rng);
    let (array, rows) = any_column(rows, alphabet, rng);
    let (pattern, escape) = (any_pattern(&rows, alphabet, rng), *[Some('\\'), Some('s'), None].choose(rng).unwrap());
    let (exact, folded) = (Pattern::new(&pattern, escape, None), Pattern::new(&pattern, escape, Some(Letters::Ascii)));
    let expected = by_row(&array, &rows, |text| exact.matches(text));
    let ignoring_case = by_row(&array, &rows, |text| folded.matches(text.bytes().to_ascii_lowercase()[..].into()));
    let strings = Strings::of(&array).unwrap();
    let in_unicode = || {
        let mut out = Guarded::output(rows.len().div_ceil(64));
        column::like(strings, Encoding::Unknown, &pattern, escape, Folding::Unicode, &mut out).unwrap();
        out.to_vec()
    };
    let twins = Level::Scalar.run(in_unicode).unwrap();
    at_every_level(|level| {
        let like = |folding| Vec::from_iter(&map::like(&array, &pattern, escape, folding).unwrap());
        assert_eq!(like(Folding::None), expected, "{pattern:?} at {level}");
        assert_eq!(Vec::from_iter(&exact.matches_all(&array).unwrap()), expected, "{pattern:?} at {level}");
        assert_eq!(like(Folding::Ascii), ignoring_case, "{pattern:?} at {level}");
        assert_eq!(in_unicode(), twins, "{pattern:?} at {level}");
    });
}

pub fn columns_are_cut_as_their_rows_are(rows: usize, rng: &mut Random) {
    let (array, rows) = any_column(rows, any_alphabet(rng), rng);
    let [start, count] = [(); 2].map(|()| *[0, 1, 2, 5, 13, 31, 70, 300, usize::MAX >> 1].choose(rng).unwrap());
    let (is_back, byte) = (start > 0 && rng.random(), *[b'a', b' ', 0].choose(rng).unwrap());
    let (signed, side) =
        (if is_back { -(start as i64) } else { start as i64 }, [None, Some(Side::Start), Some(Side::End)]);
    let side = *side.choose(rng).unwrap();
    let take = |units: Vec<&[u8]>| {
        let skipped = if is_back { units.len().saturating_sub(start) } else { start };
        Vec::from_iter(units.into_iter().skip(skipped).take(count).flatten().copied())
    };
    let trimmed = |text: Text| text.bytes()[text::trim(text, [byte][..].into(), side)].to_vec();
    type Cut<'a> = &'a dyn Fn(Text) -> Vec<u8>;
    let cases: [(Part, Cut); 3] = [
        (Part::Bytes { start: signed, count: count as u64 }, &|text| take(text.bytes().chunks(1).collect())),
        (Part::Characters { start: signed, count: count as u64 }, &|text| take(text.characters().collect())),
        (Part::Trimmed { byte, side }, &trimmed),
    ];
    for (part, function) in cases {
        let expected = by_row(&array, &rows, function);
        let is_broken =
            array.data_type().is_string() && expected.iter().flatten().any(|part| str::from_utf8(part).is_err());
        at_every_level(|level| {
            let mut ranges = vec![0..0; rows.len()];
            column::parts(Strings::of(&array).unwrap(), Encoding::Unknown, part, &mut ranges).unwrap();
            for (row, range) in rows.iter().zip(ranges) {
                assert_eq!(
                    row[range.start as usize..range.end as usize],
                    function(row[..].into()),
                    "{part:?} at {level}"
                );
            }
            match map::parts(&array, part) {
                Ok(parts) => assert_eq!((bytes_of(&parts), parts.data_type()), (expected.clone(), array.data_type())),
                // An empty part is UTF-8 even if it lies inside a character.
                Err(_) => {
                    assert!(is_broken || (count == 0 && matches!(part, Part::Bytes { .. })), "{part:?} at {level}")
                }
            }
        });
    }
}

fn changed(text: Text, case: Case, letters: Letters) -> Vec<u8> {
    let mut out = TextWriter::default();
    match case {
        Case::Lower => text::lower(text, letters, &mut out),
        Case::Upper => text::upper(text, letters, &mut out),
        _ => text::fold_case(text, letters, &mut out),
    }
    out.into_bytes()
}

pub fn columns_change_case_as_their_rows_do(rows: usize, rng: &mut Random) {
    let (array, rows) = any_column(rows, any_alphabet(rng), rng);
    let letters = *[Letters::Ascii, Letters::Unicode, Letters::Unicode16].choose(rng).unwrap();
    for case in [Case::Lower, Case::Upper, Case::Folded] {
        let expected = by_row(&array, &rows, |text| changed(text, case, letters));
        at_every_level(|level| {
            let actual = map::change_case(&array, case, letters).unwrap();
            assert_eq!(
                (bytes_of(&actual), actual.data_type()),
                (expected.clone(), array.data_type()),
                "{case:?} at {level}"
            );
        });
    }
}

#[test]
#[cfg_attr(miri, ignore = "it takes every character")]
fn a_character_that_is_changed_in_place_becomes_what_it_does_alone() {
    for (case, letter) in
        [Case::Lower, Case::Upper].into_iter().flat_map(|case| ('\0'..'\u{20100}').map(move |letter| (case, letter)))
    {
        let (text, out) = (letter.to_string(), &mut [0; 4][..letter.len_utf8()]);
        if column::change_case(text.as_bytes(), case, Letters::Unicode, out).unwrap() {
            assert_eq!(out, if case == Case::Lower { text.to_lowercase() } else { text.to_uppercase() }.as_bytes());
        }
    }
}

#[test]
#[cfg_attr(miri, ignore = "it is long")]
fn a_search_among_near_misses_ends_soon() {
    let strings = StringArray::from(vec!["a".repeat(200_000) + "b"]);
    for len in [30, 100_000] {
        let part = "a".repeat(len) + "b";
        assert_eq!(integers(map::position(&strings, part.as_bytes()).unwrap()), [Some(200_001 - len)]);
        let near = format!("%{}b{}%", "a".repeat(len / 3), "a".repeat(len));
        assert_eq!(map::like(&strings, &near, None, Folding::Ascii).unwrap().true_count(), 0);
    }
}

pub fn plain_numbers_and_dates_are_read_as_by_the_scalar_twin(rows: usize, rng: &mut Random) {
    let (array, scale) = (any_binary(&any_numerals(rows, rng), rng), rng.random_range(0..=18));
    let (strings, rows) = (Strings::of(&array).unwrap(), array.len());
    let read = || {
        let mut parsed = [(); 4].map(|()| Guarded::output(rows.div_ceil(64)));
        let (mut integers, mut decimals) = (Guarded::output(rows), Guarded::output(rows));
        let (mut floats, mut dates) = (Guarded::output(rows), Guarded::output(rows));
        column::parse_integers(strings, &mut integers, &mut parsed[0]).unwrap();
        column::parse_decimals(strings, scale, &mut decimals, &mut parsed[1]).unwrap();
        column::parse_floats(strings, &mut floats, &mut parsed[2]).unwrap();
        column::parse_dates(strings, &mut dates, &mut parsed[3]).unwrap();
        let values = |row: usize| [integers[row], decimals[row], floats[row].to_bits() as i64, dates[row].into()];
        Vec::from_iter(
            (0..rows).map(|row| [0, 1, 2, 3].map(|form| is_set(&parsed[form], row).then_some(values(row)[form]))),
        )
    };
    let expected = Level::Scalar.run(read).unwrap();
    for (row, [integer, _, float, date]) in expected.iter().enumerate() {
        let text = strings.get(row).unwrap();
        assert!(integer.is_none_or(|value| spark::text::parse_integer(text, Mode::Ansi) == Some(value)));
        assert!(
            float.is_none_or(|bits| str::from_utf8(text).unwrap().parse::<f64>().unwrap().to_bits() == bits as u64)
        );
        assert!(date.is_none_or(|day| spark::text::parse_date(text) == Some(Day(day))));
    }
    at_every_level(|level| {
        for (row, actual) in read().into_iter().enumerate() {
            assert_eq!(actual, expected[row], "{:?} at {level}", str::from_utf8(strings.get(row).unwrap()));
        }
    });
}

pub fn numbers_and_dates_are_printed_as_in_spark(rows: usize, rng: &mut Random) {
    let (least, scale) = (rng.random_range(0..64), rng.random_range(0..=18) * rng.random_range(0..2));
    let mut values = Vec::from_iter((0..rows.min(300)).map(|_| rng.random::<i64>() >> rng.random_range(least..64)));
    values.extend([i64::MIN, i64::MAX, 100_000_000, -719_529, -719_528, 2_932_896, 2_932_897].choose(rng));
    let (dates, values) =
        (Guarded::new(&Vec::from_iter(values.iter().map(|&value| value as i32))), Guarded::new(&values));
    let mut expected = [(); 2].map(|()| (TextWriter::default(), vec![0]));
    for (&value, &date) in values.iter().zip(dates.iter()) {
        let mut texts = [(); 2].map(|()| TextWriter::default());
        spark::text::print_decimal(value.into(), scale, Mode::Ansi, &mut texts[0]);
        spark::text::print_date(Day(date.into()), &mut texts[1]);
        for ((all, offsets), text) in expected.iter_mut().zip(texts.map(TextWriter::into_bytes)) {
            all.push(&text[..]);
            offsets.push(offsets[offsets.len() - 1] + text.len() as i32);
        }
    }
    let [decimals, days] = expected.map(|(bytes, offsets)| (bytes.into_bytes(), offsets));
    at_every_level(|level| {
        let (mut offsets, mut bytes) = (Guarded::output(values.len() + 1), Guarded::output(values.len() * MAX_PRINTED));
        column::print_decimals(&values, scale, &mut offsets, &mut bytes).unwrap();
        assert_eq!((&bytes[..decimals.0.len()], &offsets[..]), (&decimals.0[..], &decimals.1[..]), "{level}");
        column::print_dates(&dates, &mut offsets, &mut bytes).unwrap();
        assert_eq!((&bytes[..days.0.len()], &offsets[..]), (&days.0[..], &days.1[..]), "{level}");
    });
}

pub fn dates_and_times_are_truncated_as_one_by_one(rows: usize, rng: &mut Random) {
    use Period::*;
    let (rows, bits) = (rows.min(200), rng.random_range(2..64));
    let counts = Vec::from_iter((0..rows).map(|_| rng.random::<i64>() >> bits));
    let times = TimestampMillisecondArray::new(counts.into(), nulls(rows, rng));
    let dates: Date32Array = times.unary(|count| count as i32 / 2);
    for period in [Microsecond, Second, Hour, Day, Week, Month, Quarter, Year] {
        let start = |unit: Unit, count: i64| unit.count_at(unit.to_time(count).start_of(period).unwrap());
        at_every_level(|_| {
            let expected = times.unary::<_, TimestampMillisecondType>(|count| start(Unit::Millisecond, count) as i64);
            assert_eq!(map::date_trunc(&times, period).unwrap().as_ref(), &expected);
            let expected = dates.unary::<_, Date32Type>(|date| start(Unit::Day, date.into()) as i32);
            assert_eq!(map::date_trunc(&dates, period).unwrap().as_ref(), &expected);
        });
    }
}

#[test]
fn arguments_that_do_not_fit_are_errors() {
    let strings = Strings::new(&[0, 1], b"1").unwrap();
    assert!(column::byte_length(strings, &mut []).is_err() && column::validate_utf8(strings, &mut []).is_err());
    assert!(column::like(strings, Encoding::Utf8, "%", None, Folding::None, &mut []).is_err());
    assert!(column::parse_decimals(strings, 19, &mut [0], &mut [0]).is_err());
    assert!(column::print_decimals(&[1], 19, &mut [0; 2], &mut [0; MAX_PRINTED]).is_err());
    assert!(column::print_dates(&[1], &mut [0; 2], &mut [0; 10]).is_err());
    assert!(map::char_length(&Int32Array::from(vec![1])).is_err());
    assert!(map::date_trunc(&Date32Array::from(vec![i32::MIN]), Period::Year).is_err());
    let wrong = |_: &dyn Array| Ok::<_, farro_kernels::Error>(new_null_array(&DataType::Int8, 1));
    assert!(map::parse(&StringArray::from(vec!["1", "x"]), &DataType::Int32, wrong).is_err());
}
