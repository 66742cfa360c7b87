//! Borrowed byte strings in any of Arrow's layouts.

use std::hint::select_unpredictable;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, GenericByteArray, GenericByteViewArray, OffsetSizeTrait};
use arrow_buffer::Buffer;
use arrow_schema::DataType;

use crate::{Error, Result};

/// A borrowed column of byte strings, which need not be UTF-8.
///
/// ```
/// use farro_kernels::slice::Strings;
///
/// let words = Strings::new(&[0, 5, 10], b"farrospelt")?;
/// assert_eq!(words.get(1), Some(&b"spelt"[..]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Strings<'a>(pub(crate) Layout<'a>);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Layout<'a> {
    Small(Offsets<'a, i32>),
    Large(Offsets<'a, i64>),
    Views(Views<'a>),
}

/// Evaluates `$body` with `$rows` bound to the layout's own type, which implements [`Rows`].
macro_rules! with_layout {
    ($strings:expr, $rows:ident => $body:expr) => {
        match $strings.0 {
            $crate::strings::Layout::Small($rows) => $body,
            $crate::strings::Layout::Large($rows) => $body,
            $crate::strings::Layout::Views($rows) => $body,
        }
    };
}
pub(crate) use with_layout;

impl<'a> Strings<'a> {
    /// Row `i` is `bytes[offsets[i]..offsets[i + 1]]`. Fails unless the offsets ascend and stay inside `bytes`.
    pub fn new(offsets: &'a [i32], bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(Layout::Small(Offsets::checked(offsets, bytes)?)))
    }

    /// Like [`Self::new`], with 64-bit offsets.
    pub fn large(offsets: &'a [i64], bytes: &'a [u8]) -> Result<Self> {
        Ok(Self(Layout::Large(Offsets::checked(offsets, bytes)?)))
    }

    /// The values of a string or binary array in any of the three layouts, or `None` for any other array.
    #[inline]
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        Some(Self(match array.data_type() {
            DataType::Utf8 => Layout::Small(array.as_string_opt::<i32>()?.into()),
            DataType::Binary => Layout::Small(array.as_binary_opt::<i32>()?.into()),
            DataType::LargeUtf8 => Layout::Large(array.as_string_opt::<i64>()?.into()),
            DataType::LargeBinary => Layout::Large(array.as_binary_opt::<i64>()?.into()),
            DataType::Utf8View => Layout::Views(array.as_string_view_opt()?.into()),
            DataType::BinaryView => Layout::Views(array.as_binary_view_opt()?.into()),
            _ => return None,
        }))
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        with_layout!(self, rows => rows.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of a row, or `None` past the end.
    pub fn get(&self, row: usize) -> Option<&'a [u8]> {
        with_layout!(self, rows => (row < rows.len()).then(|| rows.get(row)))
    }
}

/// One layout of strings, for loops that are compiled for each.
pub(crate) trait Rows<'a>: Copy {
    fn len(&self) -> usize;

    /// The bytes from a row's start to the end of the buffer that holds it, and the row's length. A kernel may
    /// load a whole word or vector from the tail where that is long enough, and ignore what is past the row.
    fn tail(&self, row: usize) -> (&'a [u8], usize);

    /// The first 64 bytes of [`Self::tail`], if they are there to be had quickly.
    #[inline(always)]
    fn window(&self, row: usize) -> Option<&'a [u8; 64]> {
        self.tail(row).0.first_chunk()
    }

    #[inline(always)]
    fn get(&self, row: usize) -> &'a [u8] {
        let (tail, len) = self.tail(row);
        &tail[..len]
    }
}

/// At least one offset; they ascend, and lie inside `bytes`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Offsets<'a, O> {
    offsets: &'a [O],
    bytes: &'a [u8],
}

impl<'a, O: OffsetSizeTrait> Offsets<'a, O> {
    fn checked(offsets: &'a [O], bytes: &'a [u8]) -> Result<Self> {
        crate::error::check_room("the offsets", offsets.len(), 1)?;
        let mut least = 0;
        for (row, offset) in offsets.iter().enumerate() {
            least = offset.to_usize().filter(|offset| (least..=bytes.len()).contains(offset)).ok_or_else(|| {
                Error::IndexOutOfRange { index: offset.to_i64().unwrap_or_default().into(), row, len: bytes.len() }
            })?;
        }
        Ok(Self { offsets, bytes })
    }

    #[inline(always)]
    pub fn offsets(&self) -> &'a [O] {
        self.offsets
    }

    #[inline(always)]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The rows' bytes, end to end.
    pub fn contents(&self) -> &'a [u8] {
        &self.bytes[self.offsets[0].as_usize()..self.offsets[self.offsets.len() - 1].as_usize()]
    }

    /// Sets `out` to the eight bytes that start `back` before each offset from number `first` on, if all are there.
    #[inline(always)]
    pub fn words(&self, first: usize, back: usize, out: &mut [u64; 64]) -> Option<()> {
        let offsets: &[O; 64] = self.offsets.get(first..)?.first_chunk()?;
        offsets[0].as_usize().checked_sub(back)?;
        (offsets[63].as_usize() - back + 8 <= self.bytes.len()).then(|| {
            for (word, offset) in out.iter_mut().zip(offsets) {
                // SAFETY: the offsets ascend, and the words at the first and at the last are inside the bytes.
                *word = unsafe { self.bytes.as_ptr().add(offset.as_usize() - back).cast::<u64>().read_unaligned() };
            }
        })
    }
}

impl<'a, T: ByteArrayType> From<&'a GenericByteArray<T>> for Offsets<'a, T::Offset> {
    fn from(array: &'a GenericByteArray<T>) -> Self {
        Self { offsets: array.value_offsets(), bytes: array.value_data() }
    }
}

impl<'a, O: OffsetSizeTrait> Rows<'a> for Offsets<'a, O> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline(always)]
    fn tail(&self, row: usize) -> (&'a [u8], usize) {
        let (start, end) = (self.offsets[row].as_usize(), self.offsets[row + 1].as_usize());
        (&self.bytes[start..], end - start)
    }

    #[inline(always)]
    fn window(&self, row: usize) -> Option<&'a [u8; 64]> {
        let start = self.offsets[row].as_usize() & (usize::MAX >> 1);
        self.bytes.get(start..start + 64)?.first_chunk()
    }
}

/// Sixteen bytes a row: the length, then up to twelve bytes inline, or else four of them and where all of them are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Views<'a> {
    pub views: &'a [u128],
    pub buffers: &'a [Buffer],
}

/// The longest string that a view holds inline.
pub(crate) const INLINE: usize = 12;

impl<'a, T: ByteViewType> From<&'a GenericByteViewArray<T>> for Views<'a> {
    fn from(array: &'a GenericByteViewArray<T>) -> Self {
        Self { views: array.views(), buffers: array.data_buffers() }
    }
}

impl<'a> Rows<'a> for Views<'a> {
    #[inline(always)]
    fn len(&self) -> usize {
        self.views.len()
    }

    #[inline(always)]
    fn tail(&self, row: usize) -> (&'a [u8], usize) {
        let [len, _, buffer, offset] = bytemuck::cast::<_, [u32; 4]>(self.views[row]).map(|word| word as usize);
        // Short and long rows often alternate at random, so this picks between them without a branch.
        let long = len > INLINE;
        let far = self.buffers.get(select_unpredictable(long, buffer, 0)).map_or(&[][..], Buffer::as_slice);
        let bytes = select_unpredictable(long, far, bytemuck::cast_slice(self.views));
        (&bytes[select_unpredictable(long, offset, 16 * row + 4)..], len)
    }

    #[inline(always)]
    fn window(&self, row: usize) -> Option<&'a [u8; 64]> {
        let [len, _, buffer, offset] =
            bytemuck::cast_ref::<_, [u32; 4]>(self.views.get(row)?).map(|word| word as usize);
        if len <= INLINE {
            return None;
        }
        self.buffers.get(buffer)?.get(offset..offset + 64)?.first_chunk()
    }
}
