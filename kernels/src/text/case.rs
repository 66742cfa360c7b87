//! Letter case. Bytes that are not UTF-8 become the replacement character, unless only ASCII is changed.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use super::{Text, TextWriter};

/// Which letters have a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Letters {
    /// Those of ASCII.
    Ascii,
    /// Those of Unicode 16, the version of Spark's ICU.
    Unicode16,
    /// Those of the Rust standard library's version of Unicode.
    Unicode,
}

static ASSIGNED: LazyLock<Property> = LazyLock::new(|| Property::named("Age=16.0"));
static CASED: LazyLock<Property> = LazyLock::new(|| Property::named("Cased"));
static CASE_IGNORABLE: LazyLock<Property> = LazyLock::new(|| Property::named("Case_Ignorable"));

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

/// Calls `other` with the position of each character outside ASCII, and changes the runs between them by chunks.
fn change(
    text: &str,
    out: &mut TextWriter,
    ascii: impl Fn(u8) -> u8,
    mut other: impl FnMut(usize, char, &mut TextWriter),
) {
    let mut done = 0;
    while done < text.len() {
        let run = text.as_bytes()[done..].iter().take_while(|byte| byte.is_ascii()).count();
        out.push_changed(Text::from(text).part(done..done + run), &ascii);
        done += run;
        if let Some(letter) = text[done..].chars().next() {
            other(done, letter, out);
            done += letter.len_utf8();
        }
    }
}

/// Unicode never makes or breaks a case pair of existing letters, so a later pair has a later letter in it.
fn push_mapped(letter: char, mapped: impl Iterator<Item = char> + Clone, letters: Letters, out: &mut TextWriter) {
    let is_known = |other: char| other == letter || (ASSIGNED.has(other) && ASSIGNED.has(letter));
    if letters == Letters::Unicode || mapped.clone().all(is_known) {
        mapped.for_each(|character| out.push_char(character));
    } else {
        out.push_char(letter);
    }
}

fn leads_to_cased(mut characters: impl Iterator<Item = char>) -> bool {
    characters.find(|&character| !CASE_IGNORABLE.has(character)).is_some_and(|character| CASED.has(character))
}

fn decoded(text: Text<'_>) -> std::borrow::Cow<'_, str> {
    str::from_utf8(text.bytes()).map_or_else(|_| String::from_utf8_lossy(text.bytes()), Into::into)
}

/// The string in lower case. A sigma that ends a word takes its final form.
#[inline(always)]
pub fn lower(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        if letters == Letters::Unicode && text.contains('Σ') {
            return out.push(text.to_lowercase().as_str());
        }
        let ends_word =
            |at: usize| leads_to_cased(text[..at].chars().rev()) && !leads_to_cased(text[at..].chars().skip(1));
        change(
            text,
            out,
            |byte| byte.to_ascii_lowercase(),
            |at, letter, out| match letter {
                'Σ' if ends_word(at) => out.push_char('ς'),
                _ => push_mapped(letter, letter.to_lowercase(), letters, out),
            },
        );
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |byte| byte.to_ascii_lowercase());
    } else {
        beyond_ascii(&decoded(text), letters, out);
    }
}

/// The string in upper case.
#[inline(always)]
pub fn upper(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        let other = |_, letter: char, out: &mut _| push_mapped(letter, letter.to_uppercase(), letters, out);
        change(text, out, |byte| byte.to_ascii_uppercase(), other);
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |byte| byte.to_ascii_uppercase());
    } else {
        beyond_ascii(&decoded(text), letters, out);
    }
}

/// The form in which strings that differ only in case are equal. It keeps the number of characters.
#[inline(always)]
pub fn fold_case(text: Text, letters: Letters, out: &mut TextWriter) {
    #[inline(never)]
    fn beyond_ascii(text: &str, letters: Letters, out: &mut TextWriter) {
        change(
            text,
            out,
            |byte| byte.to_ascii_lowercase(),
            |_, letter, out| {
                let mut upper = letter.to_uppercase();
                // By way of upper case, a final sigma meets the other one.
                let upper = if upper.len() == 1 { upper.next() } else { None };
                push_mapped(letter, upper.unwrap_or(letter).to_lowercase().take(1), letters, out);
            },
        );
    }
    if letters == Letters::Ascii || text.is_ascii() {
        out.push_changed(text, |byte| byte.to_ascii_lowercase());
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
    let (end, mut start, mut before) = (out.len() + text.len(), 0, 0);
    while start < text.len() {
        let mut chunk = text.chunk(start);
        let previous = (u128::from_le_bytes(chunk) << 8 | u128::from(before)).to_le_bytes();
        before = chunk[chunk.len() - 1];
        for (byte, previous) in chunk.iter_mut().zip(previous) {
            *byte =
                if previous.is_ascii_alphanumeric() { byte.to_ascii_lowercase() } else { byte.to_ascii_uppercase() };
        }
        out.bytes.extend_from_slice(&chunk);
        start += chunk.len();
    }
    out.bytes.truncate(end);
}
