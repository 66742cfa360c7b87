//! The scans of 16 bytes at a time behind Spark's `initcap`, JSON and URLs, against twins that take one character.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, StringViewArray};
use farro_kernels::spark::Mode;
use farro_kernels::spark::datetime::Zone;
use farro_kernels::spark::float::Digits;
use farro_kernels::spark::json::{self, Options, Path};
use farro_kernels::spark::url::{self, Part};
use farro_kernels::text::{self, TextColumn};
use farro_kernels::{Error, map};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::guarded_buffer;
use crate::support::{at_every_level, nulls};

/// Strings in buffers that end at a guard page.
fn column(rows: usize, rng: &mut Random, mut string: impl FnMut(&mut Random) -> String) -> StringViewArray {
    let rows = rows.min(if cfg!(miri) { 6 } else { 200 });
    let (views, buffers, _) = StringViewArray::from_iter_values((0..rows).map(|_| string(rng))).into_parts();
    let buffers: Vec<_> = buffers.iter().map(|buffer| guarded_buffer(buffer)).collect();
    StringViewArray::new(guarded_buffer(&views).into(), buffers, nulls(rows, rng))
}

/// Letters, with none, a few or many `marks` and other characters of ASCII at any place in a chunk.
fn marked(marks: &[&str], rng: &mut Random) -> String {
    let [marked, other] = [(); 2].map(|()| *[0.0, 0.02, 0.3].choose(rng).unwrap());
    let length = rng.random_range(0..70);
    let piece = |_| match (rng.random_bool(marked), rng.random_bool(other), rng.random_range(0..128_u8)) {
        (true, ..) => marks.choose(rng).unwrap().to_string(),
        (_, true, byte) => char::from(byte).into(),
        (.., byte) => char::from(b"azAZ"[usize::from(byte % 4)]).into(),
    };
    (0..length).map(piece).collect()
}

fn assert_bytes(actual: &ArrayRef, strings: &StringViewArray, expected: impl Fn(&str) -> Option<String>) {
    actual.to_data().validate_full().unwrap();
    assert_eq!(actual.len(), strings.len());
    for (actual, text) in actual.as_binary_view().iter().zip(strings) {
        assert_eq!(actual.map(|bytes| str::from_utf8(bytes).unwrap()), text.and_then(&expected).as_deref(), "{text:?}");
    }
}

pub fn words_are_titled_as_one_character_at_a_time(rows: usize, rng: &mut Random) {
    let marks: &[_] = if rng.random() { &[" "] } else { &[" ", " ", "é", "Я"] };
    let strings = column(rows, rng, |rng| marked(marks, rng));
    let change = |(before, letter): (char, char)| match before {
        ' ' => letter.to_uppercase().to_string(),
        _ => letter.to_lowercase().to_string(),
    };
    at_every_level(|_| {
        let column = TextColumn::new(&strings).unwrap();
        let titled = map::write_strings(strings.len(), strings.nulls().cloned(), false, |row, out| {
            text::title(column.get(row), out);
            Ok::<_, Error>(())
        });
        assert_bytes(&titled.unwrap(), &strings, |text| {
            Some(" ".chars().chain(text.chars()).zip(text.chars()).map(change).collect())
        });
    });
}

/// A string as Jackson writes it, to bytes if it `escapes_pairs` and otherwise to characters.
fn quoted(text: &str, escapes_pairs: bool) -> String {
    let escape = |character| match character {
        '"' | '\\' => format!("\\{character}"),
        '\x08' => r"\b".into(),
        '\t' => r"\t".into(),
        '\n' => r"\n".into(),
        '\x0C' => r"\f".into(),
        '\r' => r"\r".into(),
        _ if character < ' ' || (escapes_pairs && character.len_utf16() == 2) => {
            character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04X}")).collect()
        }
        _ => character.into(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

pub fn json_strings_are_written_as_one_character_at_a_time(rows: usize, rng: &mut Random) {
    let strings = column(rows, rng, |rng| marked(&["\"", "\\", "\n", "\x1F", "é", "€", "\u{FFFD}", "😀"], rng));
    let options = Options::new(Digits::Shortest, Zone::UTC);
    at_every_level(|_| {
        assert_bytes(&json::to_json(&strings, &options).unwrap(), &strings, |text| Some(quoted(text, false)));
    });
}

/// The string that a document starts with, if that is sound.
fn unquoted(document: &str) -> Option<String> {
    let (mut characters, mut text) = (document.chars(), String::new());
    let quote = characters.next()?;
    loop {
        text.push(match characters.next()? {
            character if character == quote => return Some(text),
            '\\' => match characters.next()? {
                'u' => {
                    char::from_u32((0..4).try_fold(0, |code, _| Some(16 * code + characters.next()?.to_digit(16)?))?)?
                }
                escape => char::from(b"\"'\\/\x08\x0C\n\r\t"[r#""'\/bfnrt"#.find(escape)?]),
            },
            character => character,
        });
    }
}

pub fn json_strings_are_read_as_one_character_at_a_time(rows: usize, rng: &mut Random) {
    let marks = [r#"\""#, r"\'", r"\\", r"\n", r"\u00e9", "\t", "é", "😀"];
    let documents = column(rows, rng, |rng| {
        let quote = *["\"", "'"].choose(rng).unwrap();
        // One that does not end must not find the quote of the next row.
        format!("{quote}{}{}", marked(&marks, rng), if rng.random_bool(0.8) { quote } else { "" })
    });
    let strings = column(rows, rng, |rng| format!("[{}]", quoted(&marked(&["\"", "\\", "\n", "€", "😀"], rng), false)));
    let whole = Path::parse("$").unwrap();
    at_every_level(|_| {
        let read = |documents| json::get_json_object(documents, &whole, Digits::Shortest).unwrap().values;
        assert_bytes(&read(&documents), &documents, unquoted);
        assert_bytes(&read(&strings), &strings, |list| Some(format!("[{}]", quoted(&unquoted(&list[1..])?, true))));
    });
}

/// The path, the query and the fragment of what follows a host, if `java.net.URI` takes it.
fn parts(rest: &str) -> Option<[Option<&str>; 3]> {
    let (rest, fragment) = rest.split_once('#').map_or((rest, None), |(rest, fragment)| (rest, Some(fragment)));
    let (path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query)));
    let is_sound = |part: &str, brackets: &str| {
        part.char_indices().all(|(at, character)| match character {
            '%' => part.as_bytes().get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit)),
            _ if !character.is_ascii() => !character.is_control() && !character.is_whitespace(),
            _ => {
                character.is_ascii_alphanumeric()
                    || "_-!.~'()*;/?:@&=+$,".contains(character)
                    || brackets.contains(character)
            }
        })
    };
    let are_sound = is_sound(path, "") && query.into_iter().chain(fragment).all(|part| is_sound(part, "[]"));
    are_sound.then_some([Some(path), query, fragment])
}

pub fn urls_are_taken_apart_as_one_character_at_a_time(rows: usize, rng: &mut Random) {
    const HOST: &str = "http://a.b";
    let marks = ["/", "?", "?", "#", "%2f", "%C3", "~", "é", "€", "[", "\u{A0}"];
    let urls = column(rows, rng, |rng| format!("{HOST}/{}", marked(&marks, rng)));
    let array: ArrayRef = Arc::new(urls.clone());
    at_every_level(|_| {
        for (at, part) in [Part::Path, Part::Query, Part::Ref].into_iter().enumerate() {
            let found = url::parse_url(&array, part, Mode::Legacy).unwrap();
            for (found, url) in found.as_string_view().iter().zip(&urls) {
                assert_eq!(found, url.and_then(|url| parts(&url[HOST.len()..])?[at]), "{url:?}");
            }
        }
    });
}
