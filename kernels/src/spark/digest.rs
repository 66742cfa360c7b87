//! Digests of one string, which [`map`](crate::map) applies to a column. They need the feature `digests`.
//!
//! ```
//! use farro_kernels::spark::digest;
//! use farro_kernels::text::TextWriter;
//!
//! let mut out = TextWriter::default();
//! digest::md5(b"Spark", &mut out);
//! assert_eq!(out.into_bytes(), b"8cde774d6f7333752ed72cacddb05126");
//! ```

use sha2::{Digest, Sha224, Sha256, Sha384, Sha512};

use super::encoding::Format;
use crate::text::TextWriter;

#[inline(always)]
fn write<D: Digest>(bytes: &[u8], out: &mut TextWriter) {
    Format::Hex.encode(&D::digest(bytes), out);
}

/// A digest that is wanted as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Algorithm {
    /// MD5.
    Md5,
    /// SHA-224.
    Sha224,
    /// SHA-256.
    Sha256,
    /// SHA-384.
    Sha384,
    /// SHA-512.
    Sha512,
}

impl Algorithm {
    /// Appends the digest of some bytes.
    #[inline]
    pub fn digest(self, bytes: &[u8], out: &mut TextWriter) {
        match self {
            Self::Md5 => out.push(&md5::Md5::digest(bytes)[..]),
            Self::Sha224 => out.push(&Sha224::digest(bytes)[..]),
            Self::Sha256 => out.push(&Sha256::digest(bytes)[..]),
            Self::Sha384 => out.push(&Sha384::digest(bytes)[..]),
            Self::Sha512 => out.push(&Sha512::digest(bytes)[..]),
        }
    }
}

/// MD5, in small hexadecimal digits.
#[inline]
pub fn md5(bytes: &[u8], out: &mut TextWriter) {
    write::<md5::Md5>(bytes, out);
}

/// SHA-1, in small hexadecimal digits.
#[inline]
pub fn sha1(bytes: &[u8], out: &mut TextWriter) {
    write::<sha1::Sha1>(bytes, out);
}

/// SHA-2 of so many bits, or 256 for 0, in small hexadecimal digits. `None` if there is no such digest.
#[inline]
pub fn sha2(bytes: &[u8], bits: i32, out: &mut TextWriter) -> Option<()> {
    match bits {
        224 => write::<Sha224>(bytes, out),
        0 | 256 => write::<Sha256>(bytes, out),
        384 => write::<Sha384>(bytes, out),
        512 => write::<Sha512>(bytes, out),
        _ => return None,
    }
    Some(())
}

/// The CRC-32 of zlib.
#[inline]
pub fn crc32(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes)
}
