//! The tokens of one document, by the grammar that Spark has Jackson accept: JSON, with single quotes too. Whatever
//! follows the first value is not read.

use wide::i8x16;

use crate::text::{Text, TextWriter};

/// Why reading ends early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Malformed,
    Undecided,
}

pub(super) type Read<T = ()> = Result<T, Stop>;

/// Each of these is well below Jackson's own limit.
const MAX_DEPTH: u32 = 128;
const MAX_NUMBER: usize = 500;
const MAX_STRING: usize = 40_000;

/// The bytes between a string's quotes, whose escapes are known to be sound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Quoted<'a> {
    pub bytes: &'a [u8],
    pub has_escapes: bool,
}

/// A whole scalar, or the bracket that opens an object or an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Null,
    Boolean(bool),
    Integer(&'a [u8]),
    Float(&'a [u8]),
    String(Quoted<'a>),
    Object,
    Array,
}

#[derive(Clone)]
pub(super) struct Reader<'a> {
    text: Text<'a>,
    /// After a fault, it is no further than the start of the faulty token.
    at: usize,
    depth: u32,
    pub allows_controls: bool,
}

impl<'a> Reader<'a> {
    pub fn new(text: Text<'a>) -> Self {
        Self { text, at: 0, depth: 0, allows_controls: true }
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.bytes()[self.at..]
    }

    /// After a fault, whether Spark keeps nothing of the document. It reads on past one, and may then come to an end: at
    /// a bracket, or where an inner object has a name but no sound value after it.
    pub fn is_beyond_recovery(&self) -> bool {
        let (before, rest) = (self.text.bytes()[..self.at].trim_ascii_end().last(), self.rest());
        match rest {
            _ if rest.iter().any(|byte| b"{}[]".contains(byte)) => false,
            _ if self.depth <= 1 => true,
            [] => !matches!(before, Some(b':' | b'"' | b'\'')),
            [b'"', text @ ..] if matches!(before, Some(b':' | b',' | b'{' | b'[')) => {
                text.iter().all(|&byte| byte >= b' ' && byte != b'"' && byte != b'\\')
            }
            _ => false,
        }
    }

    /// The next byte that is no white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.bytes().get(self.at)? {
                byte if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') => return Some(byte),
                _ => self.at += 1,
            }
        }
    }

    #[inline(always)]
    fn takes(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    pub fn token(&mut self) -> Read<Token<'a>> {
        let (token, spelling): (_, &[u8]) = match self.peek().ok_or(Stop::Malformed)? {
            quote @ (b'"' | b'\'') => return self.string(quote).map(Token::String),
            b'-' | b'0'..=b'9' => return self.number(),
            b'{' => (Token::Object, b"{"),
            b'[' => (Token::Array, b"["),
            b't' => (Token::Boolean(true), b"true"),
            b'f' => (Token::Boolean(false), b"false"),
            _ => (Token::Null, b"null"),
        };
        if spelling.len() > 1 && !spelling.iter().eq(self.rest().iter().take(spelling.len())) {
            return Err(Stop::Malformed);
        }
        self.at += spelling.len();
        Ok(token)
    }

    /// For the functions to which another kind of document is as good as a faulty one.
    pub fn expect(&mut self, bracket: Token) -> Read {
        if self.takes(if bracket == Token::Object { b'{' } else { b'[' }) { Ok(()) } else { Err(Stop::Malformed) }
    }

    #[inline(always)]
    fn string(&mut self, quote: u8) -> Read<Quoted<'a>> {
        let (bytes, start) = (self.text.bytes(), self.at + 1);
        let (mut at, mut has_escapes) = (start, false);
        while at < bytes.len() {
            let chunk = self.text.chunk::<i8x16>(at);
            let controls = (chunk & i8x16::splat(-32)).simd_eq(i8x16::splat(0));
            let stops = chunk.simd_eq(i8x16::splat(quote as i8)) | chunk.simd_eq(i8x16::splat(b'\\' as i8)) | controls;
            let stops = stops.to_bitmask();
            if stops == 0 {
                at += 16;
                continue;
            }
            at += stops.trailing_zeros() as usize;
            match bytes.get(at) {
                Some(&byte) if byte == quote && at - start > MAX_STRING => return Err(Stop::Undecided),
                Some(&byte) if byte == quote => {
                    self.at = at + 1;
                    return Ok(Quoted { bytes: &bytes[start..at], has_escapes });
                }
                Some(b'\\') => (at, has_escapes) = (at + escape(&bytes[at..])?.1, true),
                Some(_) if self.allows_controls => at += 1,
                _ => break,
            }
        }
        Err(Stop::Malformed)
    }

    #[inline(always)]
    fn number(&mut self) -> Read<Token<'a>> {
        let rest = self.rest();
        let digits = |start: usize| match rest[start..].iter().take_while(|byte| byte.is_ascii_digit()).count() {
            0 => Err(Stop::Malformed),
            count => Ok(start + count),
        };
        let first = usize::from(rest[0] == b'-');
        let whole = digits(first)?;
        let mut end = if rest.get(whole) == Some(&b'.') { digits(whole + 1)? } else { whole };
        if let Some(b'e' | b'E') = rest.get(end) {
            end = digits(end + 1 + usize::from(matches!(rest.get(end + 1), Some(b'+' | b'-'))))?;
        }
        if rest[first] == b'0' && whole > first + 1 {
            return Err(Stop::Malformed);
        } else if end > MAX_NUMBER {
            return Err(Stop::Undecided);
        }
        self.at += end;
        Ok(if end == whole { Token::Integer(&rest[..end]) } else { Token::Float(&rest[..end]) })
    }

    #[inline(always)]
    fn members(&mut self, closer: u8, mut read: impl FnMut(&mut Self) -> Read) -> Read {
        if self.depth == MAX_DEPTH {
            return Err(Stop::Undecided);
        } else if self.takes(closer) {
            return Ok(());
        }
        self.depth += 1;
        loop {
            read(self)?;
            if !self.takes(b',') {
                return self.takes(closer).then(|| self.depth -= 1).ok_or(Stop::Malformed);
            }
        }
    }

    /// Reads the rest of an array. `read` gets each item's token, and must read the rest of that item.
    #[inline(always)]
    pub fn items(&mut self, mut read: impl FnMut(&mut Self, Token<'a>) -> Read) -> Read {
        self.members(b']', |reader| reader.token().and_then(|item| read(reader, item)))
    }

    /// Reads the rest of an object. `read` gets each field's name, and must read its value.
    #[inline(always)]
    pub fn fields(&mut self, mut read: impl FnMut(&mut Self, Quoted<'a>) -> Read) -> Read {
        self.members(b'}', |reader| {
            let Some(quote @ (b'"' | b'\'')) = reader.peek() else { return Err(Stop::Malformed) };
            let name = reader.string(quote)?;
            if reader.takes(b':') { read(reader, name) } else { Err(Stop::Malformed) }
        })
    }

    /// Reads the rest of the value that starts with `token`.
    #[inline(always)]
    pub fn skip(&mut self, token: Token) -> Read {
        if matches!(token, Token::Object | Token::Array) { self.skip_members(token) } else { Ok(()) }
    }

    fn skip_members(&mut self, bracket: Token) -> Read {
        match bracket {
            Token::Array => self.items(Self::skip),
            _ => self.fields(|reader, _| reader.token().and_then(|value| reader.skip(value))),
        }
    }
}

/// The character that the escape at the start stands for, and the escape's length.
fn escape(bytes: &[u8]) -> Read<(char, usize)> {
    let unit = |start: usize| {
        let digits = bytes.get(start..start + 4).ok_or(Stop::Malformed)?;
        // Jackson looks only at a character's low byte.
        let fault = if digits.is_ascii() { Stop::Malformed } else { Stop::Undecided };
        digits.iter().try_fold(0, |unit, &digit| Some(unit << 4 | char::from(digit).to_digit(16)? as u16)).ok_or(fault)
    };
    let plain = match bytes.get(1).ok_or(Stop::Malformed)? {
        b'b' => 8,
        b't' => b'\t',
        b'n' => b'\n',
        b'f' => 12,
        b'r' => b'\r',
        &same @ (b'"' | b'\'' | b'/' | b'\\') => same,
        b'u' => {
            let second = bytes.get(6..8).filter(|&next| next == b"\\u").and_then(|_| unit(8).ok());
            let character = char::decode_utf16([unit(2)?].into_iter().chain(second)).next().and_then(Result::ok);
            return character.map(|found| (found, 6 * found.len_utf16())).ok_or(Stop::Undecided);
        }
        _ => return Err(Stop::Malformed),
    };
    Ok((plain.into(), 2))
}

impl Quoted<'_> {
    /// Appends the text that it stands for.
    #[inline]
    pub fn unescape(self, out: &mut TextWriter) {
        let mut rest = self.bytes;
        while let Some(at) = self.has_escapes.then(|| memchr::memchr(b'\\', rest)).flatten() {
            let (character, len) = escape(&rest[at..]).expect("the reader has checked it");
            out.push(&rest[..at]);
            out.push_char(character);
            rest = &rest[at + len..];
        }
        out.push(rest);
    }

    /// What `read` makes of that text.
    #[inline(always)]
    pub fn with_text<T>(self, read: impl FnOnce(&[u8]) -> T) -> T {
        let mut out = TextWriter::default();
        if self.has_escapes {
            self.unescape(&mut out);
        }
        read(if self.has_escapes { &out.bytes } else { self.bytes })
    }

    #[inline(always)]
    pub fn is(self, wanted: &str) -> bool {
        self.with_text(|text| text == wanted.as_bytes())
    }
}
