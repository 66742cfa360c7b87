//! The grammar of `java.net.URI`, which is RFC 2396's with most characters beyond ASCII allowed.

use std::ops::Range;

use wide::i8x16;

use super::authority::Server;
use crate::bitmap::SetBits;
use crate::spark::encoding::hex_pair;
use crate::text::{CHUNK, Text};

/// Where the parts of a URI are.
#[derive(Default)]
pub struct Uri {
    pub scheme: Option<Range<usize>>,
    pub authority: Option<Range<usize>>,
    pub server: Option<Server>,
    pub path: Option<Range<usize>>,
    pub query: Option<Range<usize>>,
    pub fragment: Option<Range<usize>>,
}

/// Where the characters are that not every part may have. Each is the URI's length if there is none.
struct Marks {
    /// The first `?` before the fragment, or else the start of that.
    question: usize,
    hash: usize,
    /// The last `[` or `]` before both.
    bracket: Option<usize>,
}

/// A bit for each byte that is `?`, `#`, `%` or a bracket, or that not all URIs may have.
#[inline(always)]
fn unusual(chunk: i8x16) -> u32 {
    let splat = |byte: u8| i8x16::splat(byte as i8);
    let is = |byte| chunk.simd_eq(splat(byte));
    let among = |first: u8, last: u8| chunk.simd_gt(splat(first - 1)) & splat(last + 1).simd_gt(chunk);
    let outside = splat(b'!').simd_gt(chunk) | (chunk.simd_gt(splat(b'z')) & !is(b'~'));
    let inside = among(b'"', b'#') | is(b'%') | is(b'<') | among(b'>', b'?') | among(b'[', b'^') | is(b'`');
    (outside | inside).to_bitmask()
}

impl Marks {
    /// `None` if the URI has a character that no part may, or a `%` outside brackets that starts no escape.
    #[inline(always)]
    fn find(text: Text) -> Option<Self> {
        let (bytes, len) = (text.bytes(), text.len());
        let mut marks = Self { question: len, hash: len, bracket: None };
        for start in (0..len).step_by(CHUNK) {
            let found = unusual(text.chunk(start)) & ((1 << (len - start).min(CHUNK)) - 1);
            for at in SetBits(found.into()).map(|bit| start + bit) {
                match bytes[at..] {
                    [b'?', ..] => marks.question = marks.question.min(at),
                    [b'#', ..] if marks.hash == len => (marks.question, marks.hash) = (marks.question.min(at), at),
                    [b'[' | b']', ..] => marks.bracket = if at < marks.question { Some(at) } else { marks.bracket },
                    [b'%', high, low, ..] if hex_pair([high, low]).is_some() => {}
                    // The scope of an IPv6 address follows a bare one.
                    [b'%', ..] if at < marks.question && opens_address(bytes, marks.bracket?) => {}
                    [0x80..=0xFF, ..] if !is_space_or_control(&bytes[at..]) => {}
                    _ => return None,
                }
            }
        }
        Some(marks)
    }
}

/// Whether a `bracket` opens an IPv6 address, if the URI is well formed at all.
#[cold]
fn opens_address(uri: &[u8], bracket: usize) -> bool {
    let after_scheme =
        uri.iter().position(|byte| b":/".contains(byte)).map_or(0, |end| end + usize::from(uri[end] == b':'));
    uri[bracket] == b'[' && uri[after_scheme..].starts_with(b"//")
}

/// Whether UTF-8 starts with such a character beyond ASCII.
fn is_space_or_control(bytes: &[u8]) -> bool {
    matches!(
        bytes,
        [0xC2, 0x80..=0xA0, ..]
            | [0xE1, 0x9A, 0x80, ..]
            | [0xE2, 0x80, 0x80..=0x8A | 0xA8 | 0xA9 | 0xAF, ..]
            | [0xE2, 0x81, 0x9F, ..]
            | [0xE3, 0x80, 0x80, ..]
    )
}

/// Where the scheme ends, which is at 0 if there is none. `None` if it is malformed.
#[inline(always)]
fn scheme_end(uri: &[u8]) -> Option<usize> {
    match uri {
        [b'h', b't', b't', b'p', b's', b':', ..] => return Some(5),
        [b'h', b't', b't', b'p', b':', ..] => return Some(4),
        _ => {}
    }
    let Some(end) = uri.iter().position(|byte| b":/?#".contains(byte)).filter(|&end| uri[end] == b':') else {
        return Some(0);
    };
    let is_allowed = |byte: &u8| byte.is_ascii_alphanumeric() || b"+-.".contains(byte);
    (uri[0].is_ascii_alphabetic() && uri[..end].iter().all(is_allowed)).then_some(end)
}

impl Uri {
    /// `None` if it is malformed. The text must be UTF-8.
    #[inline(always)]
    pub fn parse(text: Text) -> Option<Self> {
        let (bytes, Marks { question, hash, bracket }) = (text.bytes(), Marks::find(text)?);
        let scheme = Some(0..scheme_end(bytes)?).filter(|scheme| !scheme.is_empty());
        let mut at = scheme.as_ref().map_or(0, |scheme| scheme.end + 1);
        let mut uri =
            Self { scheme, fragment: (hash < bytes.len()).then_some(hash + 1..bytes.len()), ..Self::default() };
        if at > 0 && bytes.get(at) != Some(&b'/') {
            // It is opaque, as `mailto:` is.
            return (at < hash).then_some(uri);
        }
        if bytes[at..].starts_with(b"//") {
            let authority = at + 2..text.part(0..question).find(b"/", at + 2).unwrap_or(question);
            if authority.start == bytes.len() {
                return None;
            } else if !authority.is_empty() {
                uri.server = Server::parse(bytes, authority.clone());
                uri.authority = Some(authority.clone());
            }
            // An authority that is no server's is a registry's, which may have anything but brackets.
            if uri.server.is_none() && bracket.is_some() {
                return None;
            }
            at = authority.end;
        }
        (uri.path, uri.query) = (Some(at..question), (question < hash).then_some(question + 1..hash));
        bracket.is_none_or(|bracket| bracket < at).then_some(uri)
    }
}
