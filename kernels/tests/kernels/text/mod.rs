//! Functions of strings, against the standard library's and arrow-rs's.

mod columns;
mod compat;
mod input;
mod scans;

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BinaryViewArray, StringViewArray};
use farro_kernels::arrow::string::like as arrow;
use farro_kernels::text::Side::{End, Start};
use farro_kernels::text::{self, Letters, Pattern, Text, TextColumn, TextWriter};
use farro_kernels::{Error, map};
use rand::Rng;
use rand::seq::IndexedRandom;

use self::columns::*;
use self::compat::*;
use self::scans::*;
use crate::Random;
use crate::guard::guarded_buffer;
use crate::support::{at_every_level, nulls, properties};

properties! {
    parts_of_strings_are_the_standard_librarys = 30,
    new_strings_are_the_standard_librarys = 30,
    counts_and_positions_are_the_standard_librarys = 30,
    patterns_match_as_in_arrow = 60,
    bytes_that_are_not_utf8_count_by_their_first_byte = 30,
    words_are_titled_as_one_character_at_a_time = 30,
    json_strings_are_written_as_one_character_at_a_time = 30,
    json_strings_are_read_as_one_character_at_a_time = 30,
    urls_are_taken_apart_as_one_character_at_a_time = 30,
    columns_are_measured_and_searched_as_their_rows_are = 120,
    columns_match_patterns_as_their_rows_do = 200,
    columns_are_cut_as_their_rows_are = 150,
    columns_change_case_as_their_rows_do = 100,
    plain_numbers_and_dates_are_read_as_by_the_scalar_twin = 60,
    numbers_and_dates_are_printed_as_in_spark = 40,
    like_and_its_kin_are_arrows = 200,
    lengths_and_substrings_are_arrows = 100,
    casts_from_text_are_arrows = 60,
    casts_to_text_are_arrows = 30,
    date_parts_are_arrows = 25,
    dates_and_times_are_truncated_as_one_by_one = 20,
}

fn any_string(alphabet: &[char], rng: &mut Random) -> String {
    if rng.random_ratio(1, 20) {
        return "a".repeat(rng.random_range(0..40))
            + ["", "B"][rng.random_range(0..2)]
            + &"a".repeat(rng.random_range(0..40));
    }
    let longest = *[3, 14, 14, 40, 90, 400].choose(rng).unwrap();
    (0..rng.random_range(0..longest)).map(|_| alphabet.choose(rng).unwrap()).collect()
}

/// Strings of few letters, so that parts recur, in buffers that end at a guard page. Only some columns are all ASCII.
fn any_strings(rows: usize, rng: &mut Random) -> (StringViewArray, String) {
    const LETTERS: [char; 12] = ['a', 'a', 'B', ' ', ' ', '1', 'é', 'ß', 'Σ', '€', 'İ', '😀'];
    let rows = rows.min(if cfg!(miri) { 6 } else { 200 });
    let odd_row = rng.random_range(0..=rows);
    let kind = rng.random_range(0..3);
    let mut string =
        |row| any_string(if kind == 0 || (kind == 1 && row == odd_row) { &LETTERS } else { &LETTERS[..6] }, rng);
    let (views, buffers, _) = StringViewArray::from_iter_values((0..rows).map(&mut string)).into_parts();
    let buffers: Vec<_> = buffers.iter().map(|buffer| guarded_buffer(buffer)).collect();
    let part = (0..rng.random_range(0..4)).map(|_| LETTERS[..7].choose(rng).unwrap()).collect();
    (StringViewArray::new(guarded_buffer(&views).into(), buffers, nulls(rows, rng)), part)
}

fn assert_strings(actual: Result<ArrayRef, Error>, strings: &StringViewArray, expected: impl Fn(&str) -> String) {
    let actual = actual.unwrap();
    actual.to_data().validate_full().unwrap();
    assert_eq!(actual.as_string_view(), &strings.iter().map(|text| text.map(&expected)).collect::<StringViewArray>());
}

fn parts_of_strings_are_the_standard_librarys(rows: usize, rng: &mut Random) {
    let ((strings, part), skipped, count) = (any_strings(rows, rng), rng.random_range(0..20), rng.random_range(0..40));
    let cut = |pick: &dyn Fn(Text) -> Range<usize>, expected: &dyn Fn(&str) -> String| {
        let column = TextColumn::new(&strings).unwrap();
        let parts = map::substrings(column, strings.len(), strings.nulls().cloned(), |_, text| Ok(Some(pick(text))));
        assert_strings(parts, &strings, expected);
    };
    let (is_listed, len) = (|letter| part.contains(letter), |text: &str| text.chars().count());
    at_every_level(|_| {
        cut(&|text| text::substring(text, skipped as i64, count as i64), &|text| {
            text.chars().skip(skipped).take(count).collect()
        });
        cut(&|text| text::substring(text, -(skipped as i64), count as i64), &|text| {
            text.chars().take(count.saturating_sub(skipped)).collect()
        });
        assert_strings(map::substring(&strings, skipped as i64, count as i64), &strings, |text| {
            text.chars().skip(skipped).take(count).collect()
        });
        assert_strings(map::substring(&strings, -(skipped as i64), i64::MAX), &strings, str::to_owned);
        assert_strings(map::substring(&strings, i64::MAX, i64::MAX), &strings, |_| String::new());
        cut(&|text| text::left(text, -1 - count as i64), &|text| {
            text.chars().take(len(text).saturating_sub(count + 1)).collect()
        });
        cut(&|text| text::right(text, count as i64), &|text| {
            text.chars().skip(len(text).saturating_sub(count)).collect()
        });
        cut(&|text| text::trim(text, part.as_str().into(), Some(Start)), &|text| {
            text.trim_start_matches(is_listed).into()
        });
        cut(&|text| text::trim(text, part.as_str().into(), None), &|text| text.trim_matches(is_listed).into());
        cut(&|text| text::trim(text, "a".into(), Some(End)), &|text| text.trim_end_matches('a').into());
        let trimmed = |byte, side| map::trim(&(Arc::new(strings.clone()) as ArrayRef), byte, side);
        // No string has the last two: one is a length of some, and the other pads inline views.
        for letter in [' ', 'a', '\u{3}', '\0'] {
            assert_strings(trimmed(letter as u8, None), &strings, |text| text.trim_matches(letter).into());
            assert_strings(trimmed(letter as u8, Some(Start)), &strings, |text| text.trim_start_matches(letter).into());
            assert_strings(trimmed(letter as u8, Some(End)), &strings, |text| text.trim_end_matches(letter).into());
        }
        if !part.is_empty() {
            let (bytes, field) = (part.as_bytes(), skipped % 4);
            cut(&|text| text::split_part(text, bytes, Start, field as u64), &|text| {
                text.split(&part).nth(field).unwrap_or("").into()
            });
            cut(&|text| text::split_part(text, bytes, End, field as u64), &|text| {
                text.rsplit(&part).nth(field).unwrap_or("").into()
            });
        }
    });
}

fn new_strings_are_the_standard_librarys(rows: usize, rng: &mut Random) {
    let ((strings, part), length) = (any_strings(rows, rng), rng.random_range(0..100));
    let write = |write: &dyn Fn(Text, &mut TextWriter), expected: &dyn Fn(&str) -> String| {
        let column = TextColumn::new(&strings).unwrap();
        let written = map::write_strings(strings.len(), strings.nulls().cloned(), true, |row, out| {
            write(column.get(row), out);
            Ok(())
        });
        assert_strings(written, &strings, expected);
    };
    let initcap = |text: &str| {
        let change = |(before, letter): (char, char)| match before.is_alphanumeric() {
            true => letter.to_lowercase().to_string(),
            false => letter.to_uppercase().to_string(),
        };
        " ".chars().chain(text.chars()).zip(text.chars()).map(change).collect()
    };
    let filler = |text: &str| part.chars().cycle().take(length - text.chars().count().min(length)).collect::<String>();
    at_every_level(|_| {
        for letters in [Letters::Unicode, Letters::Unicode16] {
            write(&|text, out| text::lower(text, letters, out), &str::to_lowercase);
            write(&|text, out| text::upper(text, letters, out), &str::to_uppercase);
        }
        write(&|text, out| text::upper(text, Letters::Ascii, out), &str::to_ascii_uppercase);
        write(&text::initcap, &initcap);
        write(&text::reverse, &|text| text.chars().rev().collect());
        write(&text::hex, &|text| text.bytes().map(|byte| format!("{byte:02X}")).collect());
        write(&|text, out| out.repeat(text.bytes(), length % 7).unwrap(), &|text| text.repeat(length % 7));
        write(&|text, out| text::pad(text, length as i64, part.as_str().into(), Start, out).unwrap(), &|text| {
            filler(text) + text
        });
        write(&|text, out| text::pad(text, length as i64, part.as_str().into(), End, out).unwrap(), &|text| {
            text.to_owned() + &filler(text)
        });
        let replaced = |text: &str| if part.is_empty() { text.into() } else { text.replace(&part, "ñ_") };
        write(&|text, out| text::replace(text, text, part.as_str().into(), "ñ_".into(), out).unwrap(), &replaced);
    });
}

fn counts_and_positions_are_the_standard_librarys(rows: usize, rng: &mut Random) {
    let (strings, part) = any_strings(rows, rng);
    let bytes = strings.clone().to_binary_view();
    at_every_level(|_| {
        for column in [TextColumn::new(&strings).unwrap(), TextColumn::new(&bytes).unwrap()] {
            for (text, expected) in (0..strings.len()).map(|row| (column.get(row), strings.value(row))) {
                assert_eq!((text.count(), text.is_ascii()), (expected.chars().count(), expected.is_ascii()));
                // A part from the string's end is found late, or past where the search changes its method.
                for part in [&part, &expected[expected.floor_char_boundary(expected.len() * 9 / 10)..]] {
                    let position = expected.find(part).map_or(0, |found| expected[..found].chars().count() + 1);
                    assert_eq!(text::position(text, part.as_bytes()), position);
                    assert_eq!(text::count_matches(text, part.as_bytes()), expected.matches(part).count());
                }
            }
        }
    });
}

fn patterns_match_as_in_arrow(rows: usize, rng: &mut Random) {
    let (strings, _) = any_strings(rows, rng);
    let pieces = ["%", "%", "%", "_", "a", "a", "aaB", " ", "é", "\\%"];
    let pattern: String = (0..rng.random_range(0..7)).map(|_| *pieces.choose(rng).unwrap()).collect();
    let expected = arrow::like(&strings, &StringViewArray::new_scalar(&pattern)).unwrap();
    let compiled = Pattern::new(&pattern, Some('\\'), None);
    at_every_level(|level| {
        assert_eq!(compiled.matches_all(&strings).unwrap(), expected, "{pattern} at {level}");
        assert_eq!(compiled.matches_all(&strings.clone().to_binary_view()).unwrap(), expected, "{pattern} at {level}");
    });
}

/// The widths are those of Spark's `UTF8String.numBytesForFirstByte`.
fn bytes_that_are_not_utf8_count_by_their_first_byte(rows: usize, rng: &mut Random) {
    const WIDTHS: [(u8, usize); 8] =
        [(b'a', 1), (0x80, 1), (0xC1, 1), (0xC2, 2), (0xE0, 3), (0xF4, 4), (0xF5, 1), (0xFF, 1)];
    let drawn: Vec<_> = (0..rows.min(60)).map(|_| *WIDTHS.choose(rng).unwrap()).collect();
    let starts: Vec<_> =
        std::iter::successors(Some(0), |&at| Some(at + drawn.get(at)?.1)).filter(|&at| at < drawn.len()).collect();
    let array = BinaryViewArray::from_iter_values([Vec::from_iter(drawn.iter().map(|&(byte, _)| byte))]);
    at_every_level(|_| {
        let text = TextColumn::new(&array).unwrap().get(0);
        assert_eq!(text.count(), starts.len());
        for count in 0..starts.len() + 2 {
            assert_eq!(text.offset(count as i64), starts.get(count).copied().unwrap_or(drawn.len()));
        }
    });
}

#[test]
fn a_function_cannot_make_a_string_that_is_not_utf8() {
    let strings = StringViewArray::from(vec!["é", "é that is far from inline é"]);
    for cut in [|_| 0..1, |len| len - 1..len] {
        for row in 0..2 {
            let one = strings.slice(row, 1);
            assert!(
                map::substrings::<Error>(TextColumn::new(&one).unwrap(), 1, None, |_, _| Ok(Some(cut(one
                    .value(0)
                    .len()))))
                .is_err()
            );
        }
    }
    let trim = |strings: StringViewArray| map::trim(&(Arc::new(strings) as ArrayRef), "é".as_bytes()[1], None);
    let (views, buffers, _) = strings.clone().into_parts();
    assert!(trim(strings).is_err() && trim(StringViewArray::new(views, buffers, Some(vec![false; 2].into()))).is_ok());
    // Together the two rows are one character.
    let halves = |is_utf8| map::write_strings(2, None, is_utf8, |row, out| out.repeat(&"é".as_bytes()[row..=row], 1));
    assert!(halves(true).is_err() && halves(false).is_ok());
    assert!(map::write_strings(1, None, true, |_, out| out.repeat(&[0xFF], 1)).is_err());
}

#[test]
fn a_wild_count_is_an_error() {
    let outcome = map::write_strings(1, None, true, |_, out| out.repeat(b"ab", usize::MAX));
    assert!(matches!(outcome, Err(Error::TooLong(TextWriter::MAX_BYTES))));
}
