//! Looking for one string inside many.

use std::cell::OnceCell;

use memchr::memmem::Finder;

use super::piece::Piece;
use super::spans::{Lanes, Spans, for_each_block};
use super::sweep::lanes;
use super::utf8::Validator;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::Strings;
use crate::text::Encoding;
use crate::writer::Writer;

/// Where `part` first stands in each string, in characters from 1, or 0 if nowhere.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::{Encoding, position}};
/// let (grains, mut out) = (Strings::new(&[0, 3, 12], "oatépeautre".as_bytes())?, [0; 2]);
/// position(grains, Encoding::Utf8, b"au", &mut out)?;
/// assert_eq!(out, [0, 4]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn position(strings: Strings<'_>, encoding: Encoding, part: &[u8], out: &mut [i32]) -> Result<()> {
    check_len("the output", out.len(), strings.len())?;
    write_positions(strings, encoding, part, &mut Writer::over(out))
}

pub(crate) fn write_positions(
    strings: Strings<'_>,
    encoding: Encoding,
    part: &[u8],
    out: &mut Writer<'_, i32>,
) -> Result<()> {
    let (needle, validator) = (Needle::new(part), &mut Validator::new(encoding));
    for_each_block(strings, |spans| {
        let mut places = [0; BLOCK];
        let found = needle.find(spans, &mut places)?;
        dispatch(Positions { spans, found, places: &places, validator, out })
    })
}

/// Appends a bit for each string: whether it has `part`.
pub(crate) fn write_contains(strings: Strings<'_>, part: &[u8], out: &mut Writer<'_, u64>) -> Result<()> {
    let needle = Needle::new(part);
    for_each_block(strings, |spans| needle.find(spans, &mut [0; BLOCK]).map(|found| out.push(found)))
}

pub(super) struct Needle<'a> {
    part: &'a [u8],
    piece: Option<Piece>,
    /// For a part that is too long for a piece. Its time is linear too.
    finder: OnceCell<Finder<'a>>,
}

impl<'a> Needle<'a> {
    pub fn new(part: &'a [u8]) -> Self {
        let mut needle = Self { part, piece: Piece::of(part), finder: OnceCell::new() };
        needle.piece.iter_mut().for_each(Piece::choose_probes);
        needle
    }

    /// The rows that have it. Their `places`, which must be zero, become the byte at which it first stands.
    pub fn find(&self, spans: &Spans, places: &mut Lanes) -> Result<u64> {
        dispatch(Find { needle: self, spans, places })
    }
}

struct Find<'s, 'n, 'a> {
    needle: &'s Needle<'n>,
    spans: &'s Spans<'a>,
    places: &'s mut Lanes,
}

impl Kernel for Find<'_, '_, '_> {
    type Output = u64;

    #[inline(never)]
    fn scalar(self) -> u64 {
        let (finder, mut found) = (self.needle.finder.get_or_init(|| Finder::new(self.needle.part)), 0);
        for row in 0..self.spans.count {
            if let Some(place) = finder.find(self.spans.get(row)) {
                (self.places[row], found) = (place as u32, found | 1 << row);
            }
        }
        found
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> u64 {
        match &self.needle.piece {
            // An empty part would have no place in an empty row for a sweep to mark.
            Some(_) if self.needle.part.is_empty() => self.spans.rows(),
            Some(piece) => piece.find(simd, self.spans, self.spans.rows(), self.places, &self.spans.lens),
            None => self.scalar(),
        }
    }
}

/// Turns the bytes before each match into its position.
struct Positions<'s, 'a, 'w> {
    spans: &'s Spans<'a>,
    found: u64,
    places: &'s Lanes,
    validator: &'s mut Validator,
    out: &'s mut Writer<'w, i32>,
}

impl Kernel for Positions<'_, '_, '_> {
    type Output = ();

    fn scalar(self) {
        let Self { spans, found, places, validator, out } = self;
        let mut positions = [0; BLOCK];
        for row in SetBits(found) {
            positions[row] = spans.text(row, validator.encoding).part(0..places[row] as usize).count() as u32 + 1;
        }
        spans.emit(&positions, out);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { spans, found, places, validator, out } = self;
        let wide = match found.count_ones() {
            _ if validator.encoding == Encoding::Ascii => 0,
            ..24 => found,
            _ => found & spans.maybe_wide(simd),
        };
        let counts = spans.characters(simd, wide, places, validator);
        let positions = lanes(
            #[inline(always)]
            |row| if found >> row & 1 != 0 { counts[row] + 1 } else { 0 },
        );
        spans.emit(&positions, out);
    }
}
