//! `lower` and `upper` by Unicode 16, the version of Spark's ICU, whichever later one the standard library has.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

use crate::function::case::{lower_ascii, upper_ascii};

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

/// Unicode never makes or breaks a case pair of existing letters, so a later pair has a later letter in it.
fn push_mapped(letter: char, mapped: impl Iterator<Item = char> + Clone, into: &mut String) {
    let is_known = |other: char| other == letter || (ASSIGNED.has(other) && ASSIGNED.has(letter));
    if letter.is_ascii() || mapped.clone().all(is_known) { into.extend(mapped) } else { into.push(letter) }
}

fn leads_to_cased(mut characters: impl Iterator<Item = char>) -> bool {
    characters.find(|&character| !CASE_IGNORABLE.has(character)).is_some_and(|character| CASED.has(character))
}

pub fn lower(text: &str, into: &mut String) {
    if text.is_ascii() {
        return lower_ascii(text, into);
    }
    let ends_word = |at: usize| leads_to_cased(text[..at].chars().rev()) && !leads_to_cased(text[at..].chars().skip(1));
    for (at, letter) in text.char_indices() {
        if letter == 'Σ' && ends_word(at) { into.push('ς') } else { push_mapped(letter, letter.to_lowercase(), into) }
    }
}

pub fn upper(text: &str, into: &mut String) {
    if text.is_ascii() {
        return upper_ascii(text, into);
    }
    text.chars().for_each(|letter| push_mapped(letter, letter.to_uppercase(), into));
}
