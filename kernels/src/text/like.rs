//! SQL's `LIKE`.

use std::borrow::Cow;

use arrow_array::{Array, BooleanArray};

use super::{Encoding, Letters, Text, TextWriter, continues, fold_case};
use crate::slice::text::Folding;
use crate::slice::text::like::{Token, tokens};
use crate::{Result, map};

/// A stretch of a pattern without `%`: literal pieces, with one `_` between each two.
#[derive(Clone, Debug)]
struct Run(Vec<Vec<u8>>);

/// Whether a text starts with a piece. Pieces are short and often empty, where a call of `memcmp` is slow.
#[inline(always)]
fn leads<'a>(mut text: impl Iterator<Item = &'a u8>, mut piece: impl Iterator<Item = &'a u8>) -> bool {
    piece.all(|byte| text.next() == Some(byte))
}

/// Where the character after the one at `at` starts.
#[inline(always)]
fn next_character(text: &[u8], at: usize) -> Option<usize> {
    Some(at + 1 + text.get(at + 1..)?.iter().take_while(|&&byte| continues(byte)).count())
}

impl Run {
    /// Where this run ends, if it starts at `at`.
    #[inline(always)]
    fn end(&self, text: &[u8], at: usize) -> Option<usize> {
        let after = |at: usize, piece: &[u8]| leads(text[at..].iter(), piece.iter()).then_some(at + piece.len());
        self.0[1..].iter().try_fold(after(at, &self.0[0])?, |at, piece| after(next_character(text, at)?, piece))
    }

    /// Where this run starts, if the text ends with it.
    #[inline(always)]
    fn start(&self, text: &[u8]) -> Option<usize> {
        let before =
            |at: usize, piece: &[u8]| leads(text[..at].iter().rev(), piece.iter().rev()).then(|| at - piece.len());
        let (last, others) = self.0.split_last()?;
        others.iter().try_rfold(before(text.len(), last)?, |at, piece| {
            before(text[..at].iter().rposition(|&byte| !continues(byte))?, piece)
        })
    }
}

/// A test that a pattern without `_` comes down to, and that [`compare`](crate::slice::compare) does faster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(clippy::exhaustive_enums, reason = "each end of the one piece has a `%` or has none")]
pub enum Shape {
    /// `piece`
    Equal,
    /// `piece%`
    Prefix,
    /// `%piece`
    Suffix,
    /// `%piece%`
    Infix,
}

/// A pattern of `LIKE`, ready to match.
///
/// Where bytes are not UTF-8, a `_` stands for a character as Java decodes them. A replacement character in the pattern
/// does not match such bytes, unless the pattern has a `_`.
///
/// ```
/// use farro_kernels::text::Pattern;
///
/// assert!(Pattern::new("_p%re", Some('\\'), None).matches("épeautre".into()));
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    /// A `%` stands between each two. The first match of a run is always the best, so matching never backs up past one.
    runs: Vec<Run>,
    has_underscore: bool,
}

impl Pattern {
    /// With `folded`, it is for strings that have been through [`fold_case`]. An escape at the end stands for itself.
    pub fn new(pattern: &str, escape: Option<char>, folded: Option<Letters>) -> Self {
        Self::of_tokens(&tokens(pattern, escape), folded)
    }

    pub(crate) fn of_tokens(tokens: &[Token], folded: Option<Letters>) -> Self {
        let piece = |tokens: &[Token]| {
            let (piece, mut out) =
                (String::from_iter(tokens.iter().filter_map(|token| token.literal())), TextWriter::default());
            let Some(letters) = folded else { return piece.into_bytes() };
            fold_case(piece.as_str().into(), letters, &mut out);
            out.into_bytes()
        };
        let run = |tokens: &[Token]| Run(tokens.split(|&token| token == Token::One).map(piece).collect());
        let runs = tokens.split(|&token| token == Token::Many).map(run).collect();
        Self { runs, has_underscore: tokens.contains(&Token::One) }
    }

    fn tokens(&self) -> Vec<Token> {
        let piece = |piece: &Vec<u8>| Vec::from_iter(String::from_utf8_lossy(piece).chars().map(Token::Literal));
        let run = |run: &Run| Vec::from_iter(run.0.iter().map(piece)).join(&Token::One);
        Vec::from_iter(self.runs.iter().map(run)).join(&Token::Many)
    }

    /// The plainer test that this is, if any, and the piece that it looks for.
    pub fn shape(&self) -> Option<(Shape, &[u8])> {
        let pieces: Vec<&[u8]> = self.runs.iter().map(|run| &run.0[0][..]).collect();
        match pieces[..] {
            _ if self.has_underscore => None,
            [piece] => Some((Shape::Equal, piece)),
            [piece, []] => Some((Shape::Prefix, piece)),
            [[], piece] => Some((Shape::Suffix, piece)),
            [[], piece, []] => Some((Shape::Infix, piece)),
            _ => None,
        }
    }

    /// Whether the whole of a string matches.
    #[inline(always)]
    pub fn matches(&self, text: Text) -> bool {
        if self.has_underscore && text.encoding == Encoding::Unknown && !text.is_ascii() {
            return self.matches_as_decoded(text.bytes());
        }
        self.matches_bytes(text).is_some()
    }

    #[cold]
    fn matches_as_decoded(&self, text: &[u8]) -> bool {
        self.matches_bytes((&*decoded_as_in_java(text)).into()).is_some()
    }

    #[inline(always)]
    fn matches_bytes(&self, text: Text) -> Option<()> {
        let start = self.runs[0].end(text.bytes(), 0)?;
        let [_, middle @ .., last] = &self.runs[..] else { return (start == text.len()).then_some(()) };
        let rest = text.part(start..text.len());
        let (rest, mut at) = (rest.part(0..last.start(rest.bytes())?), 0);
        for run in middle {
            at = loop {
                at = rest.find(&run.0[0], at)?;
                match if let [piece] = &run.0[..] { Some(at + piece.len()) } else { run.end(rest.bytes(), at) } {
                    Some(end) => break end,
                    None => at = next_character(rest.bytes(), at)?,
                }
            };
        }
        Some(())
    }

    /// Whether each string of an array of strings or bytes matches.
    pub fn matches_all(&self, strings: &dyn Array) -> Result<BooleanArray> {
        map::matches(strings, self.tokens(), Folding::None, false)
    }
}

/// It differs from Rust's lossy decoding only in making one replacement of an encoded surrogate.
fn decoded_as_in_java(text: &[u8]) -> Cow<'_, str> {
    if let Ok(valid) = str::from_utf8(text) {
        return valid.into();
    }
    let (mut decoded, mut rest) = (String::new(), text);
    while let Some(chunk) = rest.utf8_chunks().next() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER));
        rest = match &rest[chunk.valid().len()..] {
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, after @ ..] | [0xED, 0xA0..=0xBF, after @ ..] => after,
            after => &after[chunk.invalid().len()..],
        };
    }
    decoded.into()
}
