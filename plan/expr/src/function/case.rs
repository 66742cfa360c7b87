//! Letter case: changing it, and comparing without it.

use std::borrow::Cow;

use super::site::{Bound, Site};
use super::string::{Change, transform};

/// Changes the case of all letters, or only of ASCII's if the options say so.
pub(super) fn change(site: &Site, unicode: Change, ascii: Change) -> Bound {
    let ascii_only = site.option("char_set") == Some("ASCII_ONLY") || site.option("full_unicode") == Some("FALSE");
    transform(site, if ascii_only { ascii } else { unicode })
}

pub(super) fn lower_ascii(text: &str, into: &mut String) {
    let start = into.len();
    into.push_str(text);
    into[start..].make_ascii_lowercase();
}

pub(super) fn upper_ascii(text: &str, into: &mut String) {
    let start = into.len();
    into.push_str(text);
    into[start..].make_ascii_uppercase();
}

pub(super) fn lower(text: &str, into: &mut String) {
    if text.is_ascii() { lower_ascii(text, into) } else { into.push_str(&text.to_lowercase()) }
}

pub(super) fn upper(text: &str, into: &mut String) {
    if text.is_ascii() { upper_ascii(text, into) } else { into.push_str(&text.to_uppercase()) }
}

/// A word is a run of letters and digits.
pub(super) fn initcap(text: &str, into: &mut String) {
    let mut in_word = false;
    for character in text.chars() {
        if in_word {
            into.extend(character.to_lowercase())
        } else {
            into.extend(character.to_uppercase())
        }
        in_word = character.is_alphanumeric();
    }
}

fn fold(text: &str, into: &mut String) {
    if text.is_ascii() {
        return lower_ascii(text, into);
    }
    into.extend(text.chars().map(|letter| {
        let mut upper = letter.to_uppercase();
        // By way of upper case, a final sigma meets the other one.
        let upper = if upper.len() == 1 { upper.next() } else { None };
        upper.unwrap_or(letter).to_lowercase().next().unwrap_or(letter)
    }));
}

/// How to make text compare as the call's `case_sensitivity` says. It keeps the number of characters.
pub(super) fn case_fold(site: &Site) -> Option<Change> {
    match site.option("case_sensitivity")? {
        "CASE_INSENSITIVE" => Some(fold),
        "CASE_INSENSITIVE_ASCII" => Some(lower_ascii),
        _ => None,
    }
}

pub(super) fn folded(text: &str, fold: Option<Change>) -> Cow<'_, str> {
    let Some(fold) = fold else { return text.into() };
    let mut folded = String::new();
    fold(text, &mut folded);
    folded.into()
}
