//! A column of string views, as the functions of one string read it.

use arrow_array::cast::AsArray;
use arrow_array::{Array, Datum};
use arrow_buffer::Buffer;

use super::Text;
use super::characters::Encoding;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{INLINE, Rows, Views};
use crate::{Error, Result};

/// The strings of a `Utf8View` or `BinaryView` array, or one such string for all rows.
#[derive(Clone, Copy, Debug)]
pub struct TextColumn<'a> {
    views: Views<'a>,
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
        Self::of_array(array, is_scalar)
    }

    pub(crate) fn of_array(array: &'a dyn Array, is_scalar: bool) -> Result<Self> {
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
