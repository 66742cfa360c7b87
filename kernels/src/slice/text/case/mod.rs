//! Letter case, for many strings at once.
//!
//! Nearly every character keeps its length when its case changes. So the letters of ASCII are changed on vectors with no
//! regard for where strings end, and each other character is then put right where it stands.

mod wide;

use super::sweep::Bytes;
use crate::Result;
use crate::bitmap::BLOCK;
use crate::error::check_len;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::INLINE;
use crate::text::{self, Letters, Text, TextWriter};
use crate::writer::Writer;

/// What becomes of letters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Case {
    /// As by [`text::lower`].
    Lower,
    /// As by [`text::upper`].
    Upper,
    /// As by [`text::fold_case`].
    Folded,
}

/// Changes the case of UTF-8, such as all the bytes of a column, so that its offsets still hold. Returns `false` if that
/// cannot be done, since some character's length changes or its neighbours matter. Other bytes stay as they are.
///
/// ```
/// # use farro_kernels::{slice::text::{Case, change_case}, text::Letters};
/// let mut out = [0; 7];
/// assert!(change_case("oatblé".as_bytes(), Case::Upper, Letters::Unicode, &mut out)?);
/// assert_eq!(out, "OATBLÉ".as_bytes());
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn change_case(bytes: &[u8], case: Case, letters: Letters, out: &mut [u8]) -> Result<bool> {
    check_len("the output", out.len(), bytes.len())?;
    let is_ascii = case.change_ascii(bytes, &mut Writer::over(out))?;
    Ok(is_ascii || letters == Letters::Ascii || case.change_wide(out)?)
}

impl Case {
    /// The scalar twin.
    #[inline(never)]
    pub(crate) fn write(self, text: Text, letters: Letters, out: &mut TextWriter) {
        match self {
            Self::Lower => text::lower(text, letters, out),
            Self::Upper => text::upper(text, letters, out),
            Self::Folded => text::fold_case(text, letters, out),
        }
    }

    /// Appends `bytes` with the letters of ASCII changed, and says whether they are all ASCII.
    pub(crate) fn change_ascii(self, bytes: &[u8], out: &mut Writer<'_, u8>) -> Result<bool> {
        dispatch(Ascii { case: self, bytes, out })
    }

    /// The same for the strings that lie in up to 64 views. The other views become zero.
    pub(crate) fn change_inline(self, views: &[u128], out: &mut [u128; BLOCK]) -> Result<bool> {
        dispatch(Inline { case: self, views, out })
    }

    fn byte(self, byte: u8) -> u8 {
        if self == Self::Upper { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, bytes: Bytes<S>) -> Bytes<S> {
        bytes ^ (bytes.among(if self == Self::Upper { b'a' } else { b'A' }, 26) & bytes.constant(0x20))
    }
}

struct Ascii<'s, 'w> {
    case: Case,
    bytes: &'s [u8],
    out: &'s mut Writer<'w, u8>,
}

impl Kernel for Ascii<'_, '_> {
    type Output = bool;

    fn scalar(self) -> bool {
        self.out.extend(self.bytes.iter().map(|&byte| self.case.byte(byte)));
        self.bytes.is_ascii()
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        let Self { case, bytes, out } = self;
        let Some(last) = bytes.len().checked_sub(S::BYTES) else { return Self { case, bytes, out }.scalar() };
        out.window(
            bytes.len(),
            #[inline(always)]
            |out| {
                let mut union = Bytes::load(simd, &bytes[last..]);
                for bytes in bytes.chunks_exact(S::BYTES) {
                    union.include(Bytes::load(simd, bytes));
                    out.push_all(case.vector(Bytes::load(simd, bytes)).register);
                }
                // The last vector overlaps the one before it.
                out.truncate(last);
                out.push_all(case.vector(Bytes::load(simd, &bytes[last..])).register);
                union.sign_bits() == 0
            },
        )
    }
}

struct Inline<'s> {
    case: Case,
    views: &'s [u128],
    out: &'s mut [u128; BLOCK],
}

impl Kernel for Inline<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        self.out.fill(0);
        for (out, &view) in self.out.iter_mut().zip(self.views).filter(|(_, view)| **view as u32 as usize <= INLINE) {
            *out = u128::from_le_bytes(view.to_le_bytes().map(|byte| self.case.byte(byte)));
        }
        bytemuck::bytes_of(self.out).is_ascii()
    }

    /// The length of an inline string is no letter, so a whole view can be changed.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        let (bytes, mut union) = (bytemuck::cast_slice(self.views), Bytes::zero(simd));
        for vector in 0..16 * BLOCK / S::BYTES {
            let row = vector * S::BYTES / 16;
            let views = Bytes::bytes_at(simd, bytes, 16 * row);
            let lens = views.cast::<i32>();
            let kept = views & lens.lt(lens.constant(INLINE as i32 + 1)).cast::<u8>().lookup(Bytes::zero(simd));
            union |= kept;
            self.case.vector(kept).store(&mut self.out[row..]);
        }
        union.sign_bits() == 0
    }
}
