//! Anchors and word boundaries.

use super::{Java, units};

/// The characters that end a line, as the bounds of ranges.
pub const LINE_TERMINATORS: &str = "\n\n\r\r\u{85}\u{85}\u{2028}\u{2029}";

/// The bytes that those start with.
pub const LINE_TERMINATOR_STARTS: [u8; 4] = [b'\n', b'\r', 0xC2, 0xE2];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Assertion {
    /// `\A`, and `^`.
    Start,
    /// `\z`.
    End,
    /// `\Z`, and `$`: the end, or before a line terminator there.
    LastLineEnd,
    /// `(?m)^`.
    LineStart,
    /// `(?m)$`.
    LineEnd,
    /// `\b`.
    Boundary,
    /// `\B`.
    NoBoundary,
}

/// What follows the line terminator that a text starts with.
#[inline]
fn after_terminator(text: &[u8]) -> Option<&[u8]> {
    match text {
        [b'\r', b'\n', rest @ ..]
        | [b'\n' | b'\r', rest @ ..]
        | [0xC2, 0x85, rest @ ..]
        | [0xE2, 0x80, 0xA8 | 0xA9, rest @ ..] => Some(rest),
        _ => None,
    }
}

#[inline]
pub fn ends_line(text: &[u8]) -> bool {
    matches!(text, [.., b'\n' | b'\r'] | [.., 0xC2, 0x85] | [.., 0xE2, 0x80, 0xA8 | 0xA9])
}

impl Assertion {
    /// Whether it holds at `at`, in a search that began at `start`.
    #[inline]
    pub fn holds(self, text: &[u8], start: usize, at: usize, java: &Java) -> bool {
        let (before, rest) = text.split_at(at);
        let is_inside_terminator = || before.ends_with(b"\r") && rest.starts_with(b"\n");
        match self {
            Self::Start => at == start,
            Self::End => rest.is_empty(),
            Self::LastLineEnd => {
                rest.is_empty() || (after_terminator(rest).is_some_and(<[u8]>::is_empty) && !is_inside_terminator())
            }
            Self::LineStart => !rest.is_empty() && (at == start || (ends_line(before) && !is_inside_terminator())),
            Self::LineEnd => rest.is_empty() || (after_terminator(rest).is_some() && !is_inside_terminator()),
            Self::Boundary | Self::NoBoundary => {
                is_boundary(&text[start..], at - start, java) == (self == Self::Boundary)
            }
        }
    }
}

fn is_boundary(text: &[u8], at: usize, java: &Java) -> bool {
    let category = |at| java.categories.as_ref().map_or("Cn", |categories| categories.of(units::code_at(text, at)));
    let is_alphanumeric = |category: &str| category.starts_with('L') || category == "Nd";
    // A mark belongs to a word if it follows one. Java looks for that a unit at a time.
    let follows_word = || {
        let earlier = std::iter::successors(Some(at), |&at| (at > 0).then(|| units::previous(text, at))).skip(1);
        earlier.map(category).find(|&category| category != "Mn").is_some_and(is_alphanumeric)
    };
    let is_word = |at: usize| match text[at] {
        byte @ ..128 => byte.is_ascii_alphanumeric() || byte == b'_',
        _ if category(at) == "Mn" => follows_word(),
        _ => java.has_unicode_words && is_alphanumeric(category(at)),
    };
    let ends_word = at > 0 && !units::is_middle(text, at) && is_word(units::previous_character(text, at));
    ends_word != (at < text.len() && is_word(at))
}
