//! Letter case. Bytes that are not UTF-8 become the replacement character, unless only ASCII is changed.

use std::sync::{LazyLock, OnceLock};

use regex_syntax::hir::{Class, ClassUnicode, HirKind};
use wide::i8x16;

use super::{Text, TextWriter};

/// Which letters have a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Letters {
    /// Those of ASCII.
    Ascii,
    /// Those of Unicode 16, the version of Spark's ICU up to 4.1.
    Unicode16,
    /// Those of Unicode 17, its version from 4.2 on.
    Unicode17,
    /// Those of the Rust standard library's version of Unicode.
    Unicode,
}

static ASSIGNED: LazyLock<Property> = LazyLock::new(|| Property::named("Age=16.0"));
static CASED: LazyLock<Property> = LazyLock::new(|| Property::named("Cased"));
static CASE_IGNORABLE: LazyLock<Property> = LazyLock::new(|| Property::named("Case_Ignorable"));

/// Whether it is of a pair of letters that Unicode 17 added or completed.
fn is_paired_in_17(letter: char) -> bool {
    matches!(u32::from(letter), 0xA7CE | 0xA7CF | 0xA7D2..=0xA7D5 | 0x16EA0..=0x16EB8 | 0x16EBB..=0x16ED3)
}

/// Whether it is among the marks and modifiers that Unicode 17 added.
#[rustfmt::skip]
fn is_ignorable_in_17(character: char) -> bool {
    matches!(
        u32::from(character),
        0x1ACF..=0x1ADD | 0x1AE0..=0x1AEB | 0xA7F1 | 0x10EC5 | 0x10EFA | 0x10EFB | 0x11B60 | 0x11B62..=0x11B64 | 0x11B66
            | 0x11DD9 | 0x16FF2 | 0x16FF3 | 0x1E6E3 | 0x1E6E6 | 0x1E6EE | 0x1E6EF | 0x1E6F5 | 0x1E6FF
    )
}

/// The characters that have a Unicode property. `regex-syntax` has the tables of Unicode 16.
struct Property(ClassUnicode);

impl Property {
    fn named(name: &str) -> Self {
        match regex_syntax::parse(&format!(r"\p{{{name}}}")).map(|pattern| pattern.into_kind()) {
            Ok(HirKind::Class(Class::Unicode(class))) => Self(class),
            _ => unreachable!("{name} is a property of many characters"),
        }
    }

    fn has(&self, character: char) -> bool {
        let ranges = self.0.ranges();
        let first = ranges.partition_point(|range| range.end() < character);
        ranges.get(first).is_some_and(|range| range.start() <= character)
    }
}

/// What each character of the basic plane maps to, as three bytes of UTF-8 and then their count; or zeros, if that is not
/// one such character in every version of Unicode. A page is filled when it is first met. The
/// standard library would search its table for every character.
struct Table([OnceLock<[[u8; 4]; 256]>; 256]);

static LOWER: Table = Table([const { OnceLock::new() }; 256]);
static UPPER: Table = Table([const { OnceLock::new() }; 256]);
static FOLDED: Table = Table([const { OnceLock::new() }; 256]);

/// Appends the text with each character mapped. A capital sigma becomes what `sigma` gives for its position.
#[inline(always)]
fn change<M: Iterator<Item = char> + Clone>(
    text: &str,
    (table, map): (&Table, impl Fn(char) -> M),
    letters: Letters,
    out: &mut TextWriter,
    sigma: impl Fn(usize) -> char,
) {
    let simple = |code: usize| {
        let letter = char::from_u32(code as u32)?;
        let mapped = Some(map(letter)).filter(|mapped| mapped.clone().count() == 1)?.next()?;
        let mut entry = [0; 4];
        entry[3] = mapped.encode_utf8(&mut entry).len() as u8;
        Some(entry).filter(|_| entry[3] < 4 && letter != 'Σ' && is_in_unicode_16(letter, mapped))
    };
    for (at, letter) in text.char_indices() {
        let (page, place) = (letter as usize / 256, letter as usize % 256);
        let fill = || std::array::from_fn(|place| simple(256 * page + place).unwrap_or_default());
        match table.0.get(page).map(|entries| &entries.get_or_init(fill)[place]) {
            Some(entry @ &[.., count @ 1..=3]) => {
                let end = out.len() + usize::from(count);
                out.bytes.extend_from_slice(entry);
                out.bytes.truncate(end);
            }
            _ if letter == 'Σ' => out.push_char(sigma(at)),
            _ => push_mapped(letter, map(letter), letters, out),
        }
    }
}

/// Unicode never makes or breaks a case pair of existing letters, so a later pair has a later letter in it.
fn is_in_unicode_16(letter: char, mapped: char) -> bool {
    mapped == letter || letter.is_ascii() || (ASSIGNED.has(mapped) && ASSIGNED.has(letter))
}

fn push_mapped(letter: char, mapped: impl Iterator<Item = char> + Clone, letters: Letters, out: &mut TextWriter) {
    let is_new_pair = letters == Letters::Unicode17 && is_paired_in_17(letter);
    if letters == Letters::Unicode || is_new_pair || mapped.clone().all(|mapped| is_in_unicode_16(letter, mapped)) {
        mapped.for_each(|character| out.push_char(character));
    } else {
        out.push_char(letter);
    }
}

/// The mask of the bytes that are among the `count` from `first` on.
#[inline(always)]
fn within(chunk: i8x16, first: u8, count: i8) -> i8x16 {
    i8x16::splat(i8::MIN + count).simd_gt(chunk + i8x16::splat(i8::MIN.wrapping_sub(first as i8)))
}

/// The chunk with the case of these ASCII letters changed.
#[inline(always)]
fn flipped(chunk: i8x16, letters: i8x16) -> i8x16 {
    chunk ^ (letters & i8x16::splat(0x20))
}

fn leads_to_cased(mut characters: impl Iterator<Item = char>, letters: Letters) -> bool {
    let is_17 = letters == Letters::Unicode17;
    let found = characters.find(|&next| !(CASE_IGNORABLE.has(next) || (is_17 && is_ignorable_in_17(next))));
    // Unicode 17 also took the case from one letter.
    found.is_some_and(
        |next| if is_17 { (CASED.has(next) && next != 'ʕ') || is_paired_in_17(next) } else { CASED.has(next) },
    )
}

/// The lower case of the capital sigma at a byte, which has a form of its own at the end of a word.
fn small_sigma(text: &str, at: usize, letters: Letters) -> char {
    let (before, after) = (text[..at].chars().rev(), text[at..].chars().skip(1));
    if leads_to_cased(before, letters) && !leads_to_cased(after, letters) { 'ς' } else { 'σ' }
}

fn decoded(text: Text<'_>) -> std::borrow::Cow<'_, str> {
    simdutf8::basic::from_utf8(text.bytes()).map_or_else(|_| String::from_utf8_lossy(text.bytes()), Into::into)
}

/// The string in lower case. A sigma that ends a word takes its final form.
#[inline(always)]
pub fn lower(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        if letters == Letters::Unicode && text.contains('Σ') {
            return out.push(text.to_lowercase().as_str());
        }
        change(text, (&LOWER, char::to_lowercase), letters, out, |at| small_sigma(text, at, letters));
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |chunk| flipped(chunk, within(chunk, b'A', 26)));
    } else {
        beyond_ascii(&decoded(text), letters, out);
    }
}

/// The string in upper case.
#[inline(always)]
pub fn upper(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        change(text, (&UPPER, char::to_uppercase), letters, out, |_| 'Σ');
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |chunk| flipped(chunk, within(chunk, b'a', 26)));
    } else {
        beyond_ascii(&decoded(text), letters, out);
    }
}

/// The form in which strings that differ only in case are equal. It keeps the number of characters.
#[inline(always)]
pub fn fold_case(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        let fold = |letter: char| {
            let mut upper = letter.to_uppercase();
            // By way of upper case, a final sigma meets the other one.
            let upper = if upper.len() == 1 { upper.next() } else { None };
            upper.unwrap_or(letter).to_lowercase().take(1)
        };
        change(text, (&FOLDED, fold), letters, out, |_| 'σ');
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |chunk| flipped(chunk, within(chunk, b'A', 26)));
    } else {
        beyond_ascii(&decoded(text), letters, out);
    }
}

/// The string with the first character of each word in upper case, and the others in lower. A word is a run of letters
/// and digits.
#[inline(always)]
pub fn initcap(text: Text, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, out: &mut TextWriter) {
        let mut in_word = false;
        for character in text.chars() {
            match in_word {
                true if character.is_ascii() => out.bytes.push(character.to_ascii_lowercase() as u8),
                true => push_mapped(character, character.to_lowercase(), Letters::Unicode, out),
                false => push_mapped(character, character.to_uppercase(), Letters::Unicode, out),
            }
            in_word = character.is_alphanumeric();
        }
    }
    if !text.is_ascii() {
        return beyond_ascii(&decoded(text), out);
    }
    let mut ended_in_word = 0;
    out.push_changed(text, |chunk| {
        let (small, capital) = (within(chunk, b'a', 26), within(chunk, b'A', 26));
        let in_word: u128 = bytemuck::cast(small | capital | within(chunk, b'0', 10));
        let follows: i8x16 = bytemuck::cast(in_word << 8 | std::mem::replace(&mut ended_in_word, in_word >> 120));
        flipped(chunk, (follows & capital) | (!follows & small))
    });
}

/// The string with its first character, and each that follows a space, in title case, and the others in lower. That is by
/// Unicode 16.
#[inline(always)]
pub fn title(text: Text, out: &mut TextWriter) {
    title_of(text, Letters::Unicode16, out);
}

/// [`title`] by another version of Unicode. [`Letters::Ascii`] is taken as version 16.
#[inline(always)]
pub fn title_of(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        for word in text.split_inclusive(' ') {
            let Some(first) = word.chars().next() else { continue };
            push_titled(first, letters, out);
            let sigma = |at| small_sigma(word, first.len_utf8() + at, letters);
            change(&word[first.len_utf8()..], (&LOWER, char::to_lowercase), letters, out, sigma);
        }
    }
    if !text.is_ascii() {
        return beyond_ascii(&decoded(text), letters, out);
    }
    let mut ended_in_space = 0xFF;
    out.push_changed(text, |chunk| {
        let spaces: u128 = bytemuck::cast(chunk.simd_eq(i8x16::splat(b' ' as i8)));
        let starts: i8x16 = bytemuck::cast(spaces << 8 | std::mem::replace(&mut ended_in_space, spaces >> 120));
        flipped(chunk, (starts & within(chunk, b'a', 26)) | (!starts & within(chunk, b'A', 26)))
    });
}

/// Title case is upper case, but for the letters that stand for two, and for Georgian, which has none.
fn push_titled(letter: char, letters: Letters, out: &mut TextWriter) {
    let single = match u32::from(letter) {
        code @ 0x1C4..=0x1CC => Some(0x1C5 + (code - 0x1C4) / 3 * 3),
        0x1F1..=0x1F3 => Some(0x1F2),
        code @ 0x10D0..=0x10FF => Some(code),
        code @ 0x1F80..=0x1FAF => Some(code | 8),
        code @ (0x1FB3 | 0x1FBC | 0x1FC3 | 0x1FCC | 0x1FF3 | 0x1FFC) => Some(code & !15 | 12),
        _ => None,
    };
    if let Some(titled) = single.and_then(char::from_u32) {
        return out.push_char(titled);
    } else if letter.to_uppercase().len() == 1 || letter == 'ŉ' {
        return push_mapped(letter, letter.to_uppercase(), letters, out);
    }
    for (at, upper) in letter.to_uppercase().enumerate() {
        match (at, upper) {
            (0, _) => out.push_char(upper),
            // An iota goes back under its letter.
            (_, '\u{399}') => out.push_char('\u{345}'),
            _ => upper.to_lowercase().for_each(|lower| out.push_char(lower)),
        }
    }
}
