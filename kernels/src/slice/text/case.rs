//! Letter case, for many strings at once.
//!
//! Nearly every character keeps its length when its case changes. So the letters of ASCII are changed on vectors with no
//! regard for where strings end, and each other character is then put right where it stands.

use std::sync::OnceLock;

use super::sweep::Bytes;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::error::check_len;
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, dispatch};
use crate::strings::INLINE;
use crate::text::{self, Letters, Text, TextWriter, continues};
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

/// For each character, the UTF-8 of what it becomes, or zero if that is not as long or not always the same. Those of two
/// bytes have a table of their own. The others of the first two planes are filled a page at a time, when first met.
struct Table {
    pairs: OnceLock<Box<[u16; 2048]>>,
    pages: [OnceLock<Box<[u32; 256]>>; 512],
}

static TABLES: [Table; 3] = [const { Table { pairs: OnceLock::new(), pages: [const { OnceLock::new() }; 512] } }; 3];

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

    /// Changes the characters beyond ASCII where they stand, and says whether it could.
    pub(crate) fn change_wide(self, bytes: &mut [u8]) -> Result<bool> {
        dispatch(Wide { case: self, bytes })
    }

    fn byte(self, byte: u8) -> u8 {
        if self == Self::Upper { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, bytes: Bytes<S>) -> Bytes<S> {
        bytes ^ (bytes.among(if self == Self::Upper { b'a' } else { b'A' }, 26) & bytes.constant(0x20))
    }

    #[cold]
    fn entry(self, code: usize) -> u32 {
        let Some(letter) = char::from_u32(code as u32).filter(|&letter| (self, letter) != (Self::Lower, 'Σ')) else {
            return 0;
        };
        let [newest, older] = [Letters::Unicode, Letters::Unicode16].map(|letters| {
            let mut out = TextWriter::default();
            self.write((&*letter.encode_utf8(&mut [0; 4])).into(), letters, &mut out);
            out.into_bytes()
        });
        let is_regular = newest == older && newest.len() == letter.len_utf8();
        if is_regular { newest.iter().rfold(0, |entry, &byte| entry << 8 | u32::from(byte)) } else { 0 }
    }

    fn pairs(self) -> &'static [u16; 2048] {
        TABLES[self as usize].pairs.get_or_init(|| Box::new(std::array::from_fn(|code| self.entry(code) as u16)))
    }

    /// Changes the character of three or four bytes that `bytes` start with, if they do.
    #[inline(always)]
    fn change_long<const WIDTH: usize>(self, bytes: &mut [u8]) -> bool {
        let Some(letter) = bytes.first_chunk_mut::<WIDTH>() else { return true };
        if !letter[1..].iter().all(|&byte| continues(byte)) {
            return true;
        }
        let code =
            letter[1..].iter().fold(usize::from(letter[0] & 15), |code, byte| code << 6 | usize::from(byte & 63));
        if code < [0x800, 0x10000][WIDTH - 3] {
            return true;
        }
        let Some(page) = TABLES[self as usize].pages.get(code / 256) else { return false };
        let entry = page.get_or_init(|| Box::new(std::array::from_fn(|at| self.entry(code & !255 | at))))[code % 256];
        letter.copy_from_slice(&entry.to_le_bytes()[..WIDTH]);
        entry != 0
    }
}

/// Changes the character of two bytes that starts at `at`, if one does.
#[inline(always)]
fn change_pair(pairs: &[u16; 2048], bytes: &mut [u8], at: usize) -> bool {
    match bytes.get_mut(at..at + 2) {
        Some(letter) if continues(letter[1]) => {
            let entry = pairs[usize::from(letter[0] & 31) << 6 | usize::from(letter[1] & 63)];
            letter.copy_from_slice(&entry.to_le_bytes());
            entry != 0
        }
        _ => true,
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

struct Wide<'s> {
    case: Case,
    bytes: &'s mut [u8],
}

impl Kernel for Wide<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        let (Self { case, bytes }, mut at) = (self, 0);
        while let Some(&byte) = bytes.get(at) {
            let is_regular = match byte {
                0xC2..0xE0 => change_pair(case.pairs(), bytes, at),
                0xE0..0xF0 => case.change_long::<3>(&mut bytes[at..]),
                0xF0..0xF5 => case.change_long::<4>(&mut bytes[at..]),
                _ => true,
            };
            if !is_regular {
                return false;
            }
            at += 1;
        }
        true
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        let (Self { case, bytes }, mut is_regular) = (self, true);
        let (pairs, mut first) = (case.pairs(), 0);
        while is_regular && first < bytes.len() {
            let (mut short, mut long) = (0, 0);
            for at in vectors::<S, u8>() {
                let vector = Bytes::bytes_at(simd, bytes, first + at);
                short |= vector.among(0xC2, 30).sign_bits() << at;
                long |= vector.among(0xE0, 21).sign_bits() << at;
            }
            for at in SetBits(short) {
                is_regular &= change_pair(pairs, bytes, first + at);
            }
            for at in SetBits(long) {
                let letter = &mut bytes[first + at..];
                is_regular &=
                    if letter[0] < 0xF0 { case.change_long::<3>(letter) } else { case.change_long::<4>(letter) };
            }
            first += BLOCK;
        }
        is_regular
    }
}
