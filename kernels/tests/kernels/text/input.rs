//! Columns of strings in every layout, in buffers that end at a guard page.

use std::sync::Arc;

use farro_kernels::arrow::array::builder::make_view;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{BinaryType, ByteArrayType, LargeBinaryType};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{ArrowNativeType, NullBuffer, OffsetBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::Random;
use crate::guard::guarded_buffer;
use crate::support::{NEWEST_ARROW, nulls};

/// The first are ASCII, and the next keep their length in any case. The last have odd cases.
const LETTERS: [char; 24] = [
    'a', 'a', 'K', 's', ' ', ' ', '%', '\n', 'é', 'É', 'р', 'Р', 'в', 'ß', '€', 'ạ', '😀', '𐐀', 'Σ', 'ς', 'İ', 'ſ',
    '\u{212A}', 'ᲀ',
];

pub fn any_alphabet(rng: &mut Random) -> &'static [char] {
    &LETTERS[..*[2, 8, 8, 13, 18, 24].choose(rng).unwrap()]
}

pub fn word(alphabet: &[char], len: usize, rng: &mut Random) -> String {
    (0..len).map(|_| alphabet.choose(rng).unwrap()).collect()
}

/// Strings of few letters, so that parts recur. In some columns only a few rows have more than one letter.
pub fn any_words(rows: usize, alphabet: &[char], rng: &mut Random) -> Vec<Vec<u8>> {
    let (longest, varied) =
        (*[4, 4, 13, 13, 30, 30, 100, 100, 500].choose(rng).unwrap(), *[0.03, 1.0, 1.0].choose(rng).unwrap());
    let string = |_| {
        let len = if rng.random_ratio(1, 100) { rng.random_range(0..900) } else { rng.random_range(0..longest) };
        let plain = if rng.random_bool(varied) { rng.random_range(0..=len) * rng.random_range(0..2) } else { len };
        (word(&['a'], plain, rng) + &word(alphabet, len - plain, rng)).into_bytes()
    };
    (0..rows.min(if cfg!(miri) { 70 } else { 300 })).map(string).collect()
}

/// Breaks the UTF-8 of some rows, or none. Some are broken only by where they end.
pub fn damage(rows: &mut [Vec<u8>], rng: &mut Random) {
    let share = *[0.0, 0.0, 0.01, 0.3].choose(rng).unwrap();
    for row in 1..rows.len() {
        match (rng.random_bool(share), rows[row].len()) {
            (true, len @ 1..) if rng.random() => rows[row][rng.random_range(0..len)] = rng.random_range(0x80..=0xFF),
            (true, _) => {
                rows[row - 1].push(0xC3);
                rows[row].insert(0, 0xA9);
            }
            _ => {}
        }
    }
}

fn noise(longest: usize, rng: &mut Random) -> Vec<u8> {
    (0..rng.random_range(0..=longest)).map(|_| *[b'a', b' ', 0xC3, 0xA9, 0xE2, 0xF0].choose(rng).unwrap()).collect()
}

fn with_offsets<T: ByteArrayType<Offset: bytemuck::Pod>>(
    rows: &[Vec<u8>],
    nulls: Option<NullBuffer>,
    rng: &mut Random,
) -> ArrayRef {
    let mut bytes = noise(2, rng);
    let mut offsets = vec![T::Offset::usize_as(bytes.len())];
    for row in rows {
        bytes.extend(row);
        offsets.push(T::Offset::usize_as(bytes.len()));
    }
    bytes.extend(noise(1, rng));
    Arc::new(GenericByteArray::<T>::new(
        OffsetBuffer::new(guarded_buffer(&offsets).into()),
        guarded_buffer(&bytes),
        nulls,
    ))
}

/// The strings may lie in any order, in several buffers, and with other bytes between them.
fn with_views(rows: &[Vec<u8>], nulls: Option<NullBuffer>, rng: &mut Random) -> ArrayRef {
    let (gap, capacity) = (*[0, 0, 4, 200].choose(rng).unwrap(), *[300, 9000, usize::MAX].choose(rng).unwrap());
    let (mut order, mut views, mut buffers) = (Vec::from_iter(0..rows.len()), vec![0; rows.len()], vec![Vec::new()]);
    if rng.random_ratio(1, 4) {
        order.shuffle(rng);
    }
    for row in order {
        if buffers[buffers.len() - 1].len() > capacity {
            buffers.push(Vec::new());
        }
        let (index, buffer) = (buffers.len() - 1, buffers.last_mut().unwrap());
        if rows[row].len() > 12 {
            buffer.extend(noise(gap, rng));
        }
        views[row] = make_view(&rows[row], index as u32, buffer.len() as u32);
        buffer.extend(rows[row].iter().filter(|_| rows[row].len() > 12));
    }
    let buffers = Vec::from_iter(buffers.iter().map(|buffer| guarded_buffer(buffer)));
    Arc::new(BinaryViewArray::new(guarded_buffer(&views).into(), buffers, nulls))
}

/// An array of bytes in any layout, with any nulls over these rows.
pub fn any_binary(rows: &[Vec<u8>], rng: &mut Random) -> ArrayRef {
    let nulls = nulls(rows.len(), rng);
    match rng.random_range(0..5) {
        0 | 1 => with_views(rows, nulls, rng),
        2 => with_offsets::<LargeBinaryType>(rows, nulls, rng),
        _ => with_offsets::<BinaryType>(rows, nulls, rng),
    }
}

/// The same for strings.
pub fn any_utf8(rows: &[Vec<u8>], rng: &mut Random) -> ArrayRef {
    let bytes = any_binary(rows, rng);
    match bytes.data_type() {
        // Earlier versions allow no bytes that are not UTF-8 outside the rows either.
        DataType::Binary | DataType::LargeBinary if !NEWEST_ARROW => {
            let text = rows.iter().map(|row| str::from_utf8(row).unwrap());
            let (offsets, values, _) = StringArray::from_iter_values(text).into_parts();
            Arc::new(StringArray::new(offsets, values, bytes.nulls().cloned()))
        }
        DataType::Binary => Arc::new(StringArray::try_from_binary(bytes.as_binary().clone()).unwrap()),
        DataType::LargeBinary => Arc::new(LargeStringArray::try_from_binary(bytes.as_binary().clone()).unwrap()),
        _ => Arc::new(bytes.as_binary_view().clone().to_string_view().unwrap()),
    }
}

/// Strings, or bytes that may not be UTF-8, and their rows.
pub fn any_column(rows: usize, alphabet: &[char], rng: &mut Random) -> (ArrayRef, Vec<Vec<u8>>) {
    let mut rows = any_words(rows, alphabet, rng);
    if rng.random() {
        return (any_utf8(&rows, rng), rows);
    }
    damage(&mut rows, rng);
    (any_binary(&rows, rng), rows)
}

/// The array, or now and then a dictionary of it.
pub fn maybe_encoded(values: ArrayRef, rng: &mut Random) -> ArrayRef {
    if rng.random_ratio(5, 6) || values.is_empty() {
        return values;
    }
    let keys = Vec::from_iter((0..2 * values.len()).map(|_| rng.random_range(0..values.len() as i32)));
    let nulls = nulls(keys.len(), rng);
    Arc::new(DictionaryArray::new(Int32Array::new(keys.into(), nulls), values))
}

/// A pattern that some rows are likely to match.
pub fn any_pattern(rows: &[Vec<u8>], alphabet: &[char], rng: &mut Random) -> String {
    let model = rows.choose(rng).map_or_else(String::new, |row| String::from_utf8_lossy(row).replace('\u{FFFD}', "_"));
    let (mut pattern, odds) = (String::from(["", "%"][rng.random_range(0..2)]), *[3, 10, 200].choose(rng).unwrap());
    let mut letters = model.chars().skip(if pattern.is_empty() { 0 } else { rng.random_range(0..=model.len() / 2) });
    for _ in 0..*[1, 2, 4, 8, 40, 100].choose(rng).unwrap() {
        let Some(letter) = letters.next() else { break };
        match rng.random_range(0..3 * odds) {
            0 => pattern.push('_'),
            1 => pattern.push('%'),
            2 => pattern.extend(['\\', *alphabet.choose(rng).unwrap()]),
            _ => pattern.push(letter),
        }
    }
    pattern + ["", "", "%", "%", "%", "%%", "\\"][rng.random_range(0..7)]
}

/// The rows of a valid array of strings or bytes.
pub fn bytes_of(array: &dyn Array) -> Vec<Option<Vec<u8>>> {
    array.to_data().validate_full().unwrap();
    cast(array, &DataType::BinaryView).unwrap().as_binary_view().iter().map(|row| row.map(Vec::from)).collect()
}

/// Numbers or dates as text, of which a few or most are not plain.
pub fn any_numerals(rows: usize, rng: &mut Random) -> Vec<Vec<u8>> {
    const EDGES: &str = "9223372036854775807 9223372036854775808 -9223372036854775808 -9223372036854775809 -0 -0.0 128 \
        -129 255 256 2147483648 9007199254740992 9007199254740993 18446744073709551616 - . 1. .5 -.5 4503599627370496.5 4503599627370497.5 0.99999999999999999 1.00000000000000001 1..2 1.2.3 1e3 +1 \
        1900-02-29 2000-02-29 0000-01-01 0000-02-29 9999-12-31 2023-00-10 2023-13-01 2023-04-31 2023-01-00 ";
    let (edges, digits) = (Vec::from_iter(EDGES.split(' ')), Vec::from_iter('0'..='9'));
    let (kind, longest, odd) =
        (rng.random_range(0..3), rng.random_range(1..24), *[0.0, 0.05, 0.6].choose(rng).unwrap());
    let numeral = |_| {
        let sign = ["", "", "-"][rng.random_range(0..3)];
        let mut text = match kind {
            0 => format!("{sign}{}", word(&digits, rng.random_range(1..=longest), rng)),
            1 => {
                let (whole, places) = (rng.random_range(1..=longest), rng.random_range(1..=longest / 2 + 1));
                format!("{sign}{}.{}", word(&digits, whole, rng), word(&digits, places, rng))
            }
            _ => format!(
                "{:04}-{:02}-{:02}",
                rng.random_range(0..10_000),
                rng.random_range(1..13),
                rng.random_range(1..32)
            ),
        };
        if rng.random_bool(odd) {
            let (at, stray) =
                (rng.random_range(0..text.len()), word(&['.', '-', ' ', '/', ':', '7', '\0', 'é'], 1, rng));
            text.replace_range(at..at + rng.random_range(0..2), &stray);
            text = if rng.random() { text } else { edges.choose(rng).unwrap().to_string() };
        }
        text.into_bytes()
    };
    (0..rows.min(400)).map(numeral).collect()
}
