//! SQL's `LIKE` and `ILIKE` on a column.
//!
//! Each stretch of the pattern between two `%` is a piece, which is tested on all the rows of a block that are left.
//! That takes `_` for one byte and a letter for one of two spellings, so the rows where those may not hold go to
//! [`Pattern`], the scalar twin.

use std::cell::OnceCell;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::piece::Piece;
use super::search::Needle;
use super::spans::{Spans, for_each_block};
use super::sweep::{exceeding, lanes};
use crate::bitmap::{BLOCK, SetBits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::Strings;
use crate::text::{Encoding, Pattern, Text};
use crate::writer::Writer;
use crate::{Error, Result};

/// Which letters a pattern takes for the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Folding {
    /// None: this is `LIKE`.
    None,
    /// The two cases of a letter of ASCII.
    Ascii,
    /// Those that Unicode's simple case folding does, as in arrow-rs's `ILIKE`.
    Unicode,
}

/// Whether each string matches `pattern`, as a word of `out` for every 64 rows. [`Pattern`] has the rules.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::{Encoding, Folding, like}};
/// let (grains, mut out) = (Strings::new(&[0, 3, 12], "oatépeautre".as_bytes())?, [0]);
/// like(grains, Encoding::Utf8, "É%t_e", Some('\\'), Folding::Unicode, &mut out)?;
/// assert_eq!(out, [0b10]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn like(
    strings: Strings<'_>,
    encoding: Encoding,
    pattern: &str,
    escape: Option<char>,
    folding: Folding,
    out: &mut [u64],
) -> Result<()> {
    write_matches(strings, encoding, tokens(pattern, escape), folding, &mut Writer::over(out))
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Token {
    Literal(char),
    /// `_`
    One,
    /// `%`
    Many,
}

impl Token {
    pub fn literal(self) -> Option<char> {
        if let Self::Literal(character) = self { Some(character) } else { None }
    }
}

pub(crate) fn tokens(pattern: &str, escape: Option<char>) -> Vec<Token> {
    let (mut characters, mut tokens) = (pattern.chars(), Vec::with_capacity(pattern.len()));
    while let Some(character) = characters.next() {
        tokens.push(match character {
            _ if Some(character) == escape => Token::Literal(characters.next().unwrap_or(character)),
            '_' => Token::One,
            '%' => Token::Many,
            _ => Token::Literal(character),
        });
    }
    tokens
}

pub(crate) fn write_matches(
    strings: Strings<'_>,
    encoding: Encoding,
    tokens: Vec<Token>,
    folding: Folding,
    out: &mut Writer<'_, u64>,
) -> Result<()> {
    check_room("the output", out.room(), strings.len().div_ceil(BLOCK))?;
    let (matcher, mut folded) = (Matcher::new(tokens, folding, encoding)?, Vec::new());
    let loose = OnceCell::new();
    for_each_block(strings, |spans| {
        let mut verdict = Verdict { matches: 0, undecided: spans.rows(), may_be_wide: false };
        dispatch(Match { matcher: &matcher, spans, minds_width: matcher.minds_width(), verdict: &mut verdict })?;
        let Verdict { mut matches, mut undecided, may_be_wide } = verdict;
        if undecided != 0
            && let Some(matcher) = loose.get_or_init(|| matcher.loosened())
        {
            verdict.matches = 0;
            dispatch(Match { matcher, spans, minds_width: false, verdict: &mut verdict })?;
            undecided = verdict.matches | verdict.undecided;
        }
        for rare in if may_be_wide { &matcher.rare[..] } else { &[] } {
            undecided |= Needle::new(rare).find(spans, &mut [0; BLOCK])?;
        }
        matches &= !undecided;
        for row in SetBits(undecided) {
            matches |= u64::from(matcher.matches(spans.text(row, encoding), &mut folded)) << row;
        }
        out.push(matches);
        Ok(())
    })
}

struct Matcher {
    /// Each letter is in the one spelling that the twin folds the others to.
    tokens: Vec<Token>,
    folding: Folding,
    encoding: Encoding,
    has_underscore: bool,
    /// A `%` stands between each two. There are none if one would be too long.
    pieces: Vec<Piece>,
    /// The other spellings of the letters, beyond ASCII and in order, each with the one that it folds to.
    variants: Vec<(char, char)>,
    /// The first two bytes of each spelling that the pieces lack, such as the Kelvin sign for a `k`.
    rare: Vec<[u8; 2]>,
    twin: OnceCell<Pattern>,
}

impl Matcher {
    fn new(mut tokens: Vec<Token>, folding: Folding, encoding: Encoding) -> Result<Self> {
        let (has_underscore, twin) = (tokens.contains(&Token::One), OnceCell::new());
        let mut pieces = Vec::with_capacity(1 + tokens.iter().filter(|&&token| token == Token::Many).count());
        pieces.push(Piece::EMPTY);
        let (variants, rare) = (Vec::new(), Vec::new());
        let mut matcher = Self { tokens: Vec::new(), folding, encoding, has_underscore, pieces, variants, rare, twin };
        let mut fits = true;
        for token in &mut tokens {
            let last = matcher.pieces.len() - 1;
            match token {
                Token::Many if last > 0 && matcher.pieces[last].len() == 0 => {}
                Token::Many => matcher.pieces.push(Piece::EMPTY),
                Token::One => fits &= matcher.pieces[last].push_wildcard().is_some(),
                Token::Literal(letter) => {
                    let spellings = matcher.spell(*letter)?;
                    fits &= matcher.pieces[last].push(spellings).is_some();
                    *letter = spellings[0];
                }
            }
        }
        if let [_, middle @ .., _] = &mut matcher.pieces[..] {
            middle.iter_mut().for_each(Piece::choose_probes);
        }
        if !fits {
            matcher.pieces.clear();
        }
        matcher.variants.sort_unstable();
        Ok(Self { tokens, ..matcher })
    }

    /// Whether a row beyond ASCII may need the twin.
    fn minds_width(&self) -> bool {
        (self.has_underscore || !self.rare.is_empty()) && self.encoding != Encoding::Ascii
    }

    /// The pattern with `%` for each `_`, which rules out most of the rows that would be left to the twin. That would be
    /// wrong for a replacement character, which there matches bytes that are not UTF-8.
    fn loosened(&self) -> Option<Self> {
        let is_sound = self.has_underscore && !self.tokens.contains(&Token::Literal(char::REPLACEMENT_CHARACTER));
        let tokens = self.tokens.iter().map(|&token| if token == Token::One { Token::Many } else { token });
        is_sound.then(|| Self::new(tokens.collect(), self.folding, self.encoding).ok())?
    }

    /// A letter's two usual spellings, of one length. The first is the same for all of its spellings.
    #[inline(always)]
    fn spell(&mut self, letter: char) -> Result<[char; 2]> {
        let ascii = [letter.to_ascii_lowercase(), letter.to_ascii_uppercase()];
        match (self.folding, ascii[0]) {
            (Folding::None, _) => Ok([letter; 2]),
            (Folding::Unicode, 'k') => Ok(self.with_variants(ascii, &['\u{212A}'])),
            (Folding::Unicode, 's') => Ok(self.with_variants(ascii, &['\u{17F}'])),
            (Folding::Unicode, '\u{80}'..) => self.spell_beyond_ascii(letter),
            _ => Ok(ascii),
        }
    }

    #[inline(never)]
    fn spell_beyond_ascii(&mut self, letter: char) -> Result<[char; 2]> {
        let mut class = ClassUnicode::new([ClassUnicodeRange::new(letter, letter)]);
        class.try_case_fold_simple().map_err(|_| Error::malformed("this build has no table of case folding"))?;
        let all = Vec::from_iter(class.iter().flat_map(|range| range.start()..=range.end()));
        let first = all[0].to_ascii_lowercase();
        let second = all.iter().rfind(|other| **other != first && other.len_utf8() == first.len_utf8());
        Ok(self.with_variants([first, *second.unwrap_or(&first)], &all))
    }

    fn with_variants(&mut self, usual: [char; 2], variants: &[char]) -> [char; 2] {
        for &variant in variants.iter().filter(|variant| !variant.is_ascii() && **variant != usual[0]) {
            self.variants.push((variant, usual[0]));
            let mut bytes = [0; 4];
            variant.encode_utf8(&mut bytes);
            if variant != usual[1] && !self.rare.contains(&[bytes[0], bytes[1]]) {
                self.rare.push([bytes[0], bytes[1]]);
            }
        }
        usual
    }

    fn matches(&self, text: Text, folded: &mut Vec<u8>) -> bool {
        let twin = self.twin.get_or_init(|| Pattern::of_tokens(&self.tokens, None));
        if self.folding == Folding::None {
            return twin.matches(text);
        }
        folded.clear();
        if self.variants.is_empty() {
            folded.extend(text.bytes().iter().map(u8::to_ascii_lowercase));
        } else {
            for chunk in text.bytes().utf8_chunks() {
                for letter in chunk.valid().chars() {
                    if letter.is_ascii() {
                        folded.push(letter.to_ascii_lowercase() as u8);
                        continue;
                    }
                    let found = self.variants.binary_search_by_key(&letter, |&(variant, _)| variant);
                    folded.extend(found.map_or(letter, |at| self.variants[at].1).encode_utf8(&mut [0; 4]).bytes());
                }
                folded.extend_from_slice(chunk.invalid());
            }
        }
        twin.matches(Text::within(folded, folded.len(), self.encoding))
    }
}

struct Verdict {
    matches: u64,
    /// The rows that are left to the twin.
    undecided: u64,
    /// Whether the block may have a rare spelling.
    may_be_wide: bool,
}

/// Decides those of the undecided rows that it can.
struct Match<'s, 'a> {
    matcher: &'s Matcher,
    spans: &'s Spans<'a>,
    minds_width: bool,
    verdict: &'s mut Verdict,
}

impl Kernel for Match<'_, '_> {
    type Output = ();

    /// Leaves every row to the twin.
    fn scalar(self) {}

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { matcher, spans, minds_width, verdict } = self;
        let Some((first, others)) = matcher.pieces.split_first() else { return };
        let suspects = if minds_width { spans.maybe_wide(simd) } else { 0 };
        let least =
            matcher.pieces.iter().fold(0_u32, |sum, piece| sum.saturating_add(piece.len())).min(i32::MAX as u32);
        // No spelling is shorter than the usual ones, so a row that is too short is decided.
        let mut rows = verdict.undecided & exceeding(simd, &spans.lens, least.wrapping_sub(1));
        let undecided = if matcher.has_underscore { spans.wide(simd, suspects & rows, &spans.lens) } else { 0 };
        rows &= !undecided;
        if others.is_empty() {
            rows &= !exceeding(simd, &spans.lens, least);
        }
        rows = first.stands(simd, spans, rows, &[0; BLOCK]);
        if let Some((last, middle)) = others.split_last() {
            let ends = lanes(
                #[inline(always)]
                |row| spans.lens[row].wrapping_sub(last.len()),
            );
            rows = last.stands(simd, spans, rows, &ends);
            let mut places = [first.len(); BLOCK];
            for piece in middle {
                if rows == 0 {
                    break;
                }
                rows = piece.find(simd, spans, rows, &mut places, &ends);
                for place in &mut places {
                    *place = place.wrapping_add(piece.len());
                }
            }
        }
        *verdict = Verdict { matches: rows, undecided, may_be_wide: suspects != 0 };
    }
}
