//! A column of string views, as the functions of one string read it.

use arrow_array::Datum;
use arrow_array::cast::AsArray;
use arrow_buffer::Buffer;

use super::characters::Encoding;
use super::{Side, Text};
use crate::bitmap::BLOCK;
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{INLINE, Rows, Views};
use crate::writer::Writer;
use crate::{Error, Result};

/// The strings of a `Utf8View` or `BinaryView` array, or one such string for all rows.
#[derive(Clone, Copy, Debug)]
pub struct TextColumn<'a> {
    pub(super) views: Views<'a>,
    /// The tail and the length of the string, if there is one for all rows.
    scalar: Option<(&'a [u8], usize)>,
    is_utf8: bool,
    encoding: Encoding,
}

impl<'a> TextColumn<'a> {
    /// Finds out once whether all of it is ASCII, where that is cheap. Fails on any other type.
    pub fn new(strings: &'a dyn Datum) -> Result<Self> {
        /// Buffers with more bytes than this for each row mostly hold other batches' strings.
        const WORTH_SCANNING: usize = 128;
        let column = Self::unscanned(strings)?;
        let held: usize = column.views.buffers.iter().map(Buffer::len).sum();
        let is_ascii = held <= WORTH_SCANNING * column.views.len() && dispatch(AllAscii(column.views))?;
        Ok(if is_ascii { Self { encoding: Encoding::Ascii, ..column } } else { column })
    }

    /// The same for a function that does not count characters.
    pub fn unscanned(strings: &'a dyn Datum) -> Result<Self> {
        let (array, is_scalar) = strings.get();
        let (views, is_utf8): (Views, _) = match (array.as_string_view_opt(), array.as_binary_view_opt()) {
            (Some(strings), _) => (strings.into(), true),
            (_, Some(bytes)) => (bytes.into(), false),
            _ => return Err(Error::unsupported("a function of strings", array.data_type())),
        };
        let encoding = if is_utf8 { Encoding::Utf8 } else { Encoding::Unknown };
        Ok(Self { views, scalar: (is_scalar && views.len() > 0).then(|| views.tail(0)), is_utf8, encoding })
    }

    /// The string of a row, which is any string if the row is null. Panics past the end.
    #[inline(always)]
    pub fn get(&self, row: usize) -> Text<'a> {
        let (tail, len) = match self.scalar {
            Some(scalar) => scalar,
            None if self.views.buffers.is_empty() => {
                let views = &self.views.views[row..];
                (&bytemuck::cast_slice(views)[4..], views[0] as u32 as usize)
            }
            None => self.views.tail(row),
        };
        Text { tail, len, encoding: self.encoding }
    }

    /// Whether its type is `Utf8View`.
    pub fn is_utf8(&self) -> bool {
        self.is_utf8
    }

    /// The number of rows, unless it is a scalar.
    pub(crate) fn len(&self) -> Option<usize> {
        self.scalar.is_none().then(|| self.views.len())
    }

    /// Whether every string is known to be ASCII.
    pub(crate) fn is_ascii(&self) -> bool {
        self.encoding == Encoding::Ascii
    }

    /// For a row that is not inline, its buffer's index in the low half and its offset in the high one.
    #[inline(always)]
    pub(crate) fn location(&self, row: usize) -> u64 {
        (self.view(row) >> 64) as u64
    }

    #[inline(always)]
    pub(crate) fn view(&self, row: usize) -> u128 {
        self.views.views[if self.scalar.is_some() { 0 } else { row }]
    }

    pub(crate) fn views(&self) -> &'a [u128] {
        self.views.views
    }

    /// Appends a bit for each row: whether it has `byte` at that side, or with no `side` at either.
    pub(crate) fn find_padded(&self, byte: u8, side: Option<Side>, out: &mut Writer<'_, u64>) -> Result<()> {
        dispatch(Padded { views: self.views, byte, side, out })
    }

    pub(crate) fn buffers(&self) -> &'a [Buffer] {
        self.views.buffers
    }
}

/// Whether no inline string and no buffer has a byte outside ASCII.
struct AllAscii<'a>(Views<'a>);

impl Kernel for AllAscii<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        let is_ascii = |view: &u128| *view as u32 as usize > INLINE || view.to_le_bytes().is_ascii();
        self.0.buffers.iter().all(|buffer| buffer.is_ascii()) && self.0.views.iter().all(is_ascii)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        /// The bytes between two looks at whether to stop.
        const STRETCH: usize = 1024;
        for buffer in self.0.buffers {
            let (stretches, rest) = buffer.as_chunks::<STRETCH>();
            for stretch in stretches {
                let mut union = Vector::<S, u8>::zero(simd);
                for bytes in stretch.chunks_exact(S::BYTES) {
                    union |= Vector::load(simd, bytes);
                }
                if union.sign_bits() != 0 {
                    return false;
                }
            }
            if !rest.is_ascii() {
                return false;
            }
        }
        // Two vectors of views make one of their first halves, which start with the length, and one of their second.
        let mut pairs = self.0.views.chunks_exact(Vector::<S, i64>::LANES);
        let mut union = Vector::<S, i64>::zero(simd);
        for views in &mut pairs {
            let (low, high) = Vector::load(simd, views).zip_blocks(Vector::load(simd, &views[views.len() / 2..]));
            let is_inline = (low & union.constant(u32::MAX.into())).lt(union.constant(INLINE as i64 + 1));
            union |= (low | high) & is_inline;
        }
        union.cast::<u8>().sign_bits() == 0 && Self(Views { views: pairs.remainder(), buffers: &[] }).scalar()
    }
}

struct Padded<'a, 'o, 'w> {
    views: Views<'a>,
    byte: u8,
    side: Option<Side>,
    out: &'o mut Writer<'w, u64>,
}

impl Kernel for Padded<'_, '_, '_> {
    type Output = ();

    fn scalar(self) {
        let Self { views, byte, side, out } = self;
        let is_padded = |text: &[u8]| {
            (side != Some(Side::End) && text.first() == Some(&byte))
                || (side != Some(Side::Start) && text.last() == Some(&byte))
        };
        for start in (out.len() * BLOCK..views.len()).step_by(BLOCK) {
            let rows = start..views.len().min(start + BLOCK);
            out.push(rows.rfold(0, |word, row| word << 1 | u64::from(is_padded(views.get(row)))));
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { views, byte, side, out } = self;
        let (all, wanted) = (bytemuck::cast_slice::<_, u8>(views.views), Vector::<S, u8>::splat(simd, byte));
        for (block, ours) in views.views.as_chunks::<BLOCK>().0.iter().enumerate() {
            let (mut padded, mut empty) = (0, 0);
            for row in vectors::<S, i64>() {
                let (low, _) = Vector::<S, i64>::load(simd, &ours[row..])
                    .deinterleave(Vector::load(simd, &ours[row + S::BYTES / 16..]));
                empty |= (low << 32).eq(low.constant(0)).sign_bits() << row;
                padded |= (low.cast::<u8>().eq(wanted).cast::<i64>() << 24).sign_bits() << row;
            }
            if side == Some(Side::End) {
                padded = 0;
            }
            if side != Some(Side::Start) {
                let mut lasts = [0_u8; BLOCK];
                for (row, (last, &view)) in lasts.iter_mut().zip(ours).enumerate() {
                    let len = view as u32 as usize;
                    *last = match views.buffers {
                        [] => all[16 * (block * BLOCK + row) + 3 + len],
                        _ => views
                            .tail(block * BLOCK + row)
                            .0
                            .get(len.wrapping_sub(usize::from(len > 0)))
                            .map_or(0, |&last| last),
                    };
                }
                for row in vectors::<S, u8>() {
                    padded |= Vector::load(simd, &lasts[row..]).eq(wanted).sign_bits() << row;
                }
            }
            out.push(padded & !empty);
        }
        Padded { views, byte, side, out }.scalar();
    }
}
