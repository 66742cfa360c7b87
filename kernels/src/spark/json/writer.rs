//! JSON as Jackson writes it.

use wide::i8x16;

use super::reader::{Read, Reader, Token};
use crate::spark::float::{Digits, parse_double, print_double, print_float};
use crate::text::{Text, TextWriter};

pub(super) struct Writer<'a> {
    pub out: &'a mut TextWriter,
    digits: Digits,
    /// Whether a character past U+FFFF becomes two escapes, as it does where Jackson writes bytes and not characters.
    pub escapes_pairs: bool,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut TextWriter, digits: Digits) -> Self {
        Self { out, digits, escapes_pairs: true }
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.out.bytes.push(byte);
    }

    /// Ends an object or an array, in which a comma stands after every member.
    #[inline(always)]
    pub fn close(&mut self, closer: u8) {
        self.out.bytes.pop_if(|last| *last == b',');
        self.byte(closer);
    }

    /// A string of UTF-8, in quotes.
    #[inline]
    pub fn string(&mut self, text: Text) {
        self.byte(b'"');
        let (bytes, mut copied, mut at) = (text.bytes(), 0, 0);
        while at < bytes.len() {
            let chunk = text.chunk::<i8x16>(at);
            let has_high = |mask: u8, bits: u8| (chunk & i8x16::splat(mask as i8)).simd_eq(i8x16::splat(bits as i8));
            let pairs = if self.escapes_pairs { has_high(0xF0, 0xF0).to_bitmask() } else { 0 };
            let stops = (has_high(0xE0, 0) | has_high(0xFF, b'"') | has_high(0xFF, b'\\')).to_bitmask() | pairs;
            at += stops.trailing_zeros().min(16) as usize;
            if stops != 0 && at < bytes.len() {
                self.out.push(text.part(copied..at));
                at += self.escape(&bytes[at..]);
                copied = at;
            }
        }
        self.out.push(text.part(copied..bytes.len()));
        self.byte(b'"');
    }

    /// Escapes the first character, and returns its length.
    fn escape(&mut self, bytes: &[u8]) -> usize {
        if bytes[0] >= 0xF0 {
            let character = str::from_utf8(&bytes[..4]).expect("the string is UTF-8");
            character.encode_utf16().for_each(|unit| write!(self.out, "\\u{unit:04X}"));
            return character.len();
        }
        match b"\"\\\x08\t\n\x0C\r".iter().position(|&byte| byte == bytes[0]) {
            Some(at) => self.out.bytes.extend([b'\\', b"\"\\btnfr"[at]]),
            None => write!(self.out, "\\u{:04X}", bytes[0]),
        }
        1
    }

    pub fn double(&mut self, value: f64) {
        self.quoted_unless(value.is_finite(), |out, digits| print_double(value, digits, out));
    }

    pub fn float(&mut self, value: f32) {
        self.quoted_unless(value.is_finite(), |out, digits| print_float(value, digits, out));
    }

    pub fn quoted_unless(&mut self, is_bare: bool, write: impl FnOnce(&mut TextWriter, Digits)) {
        self.out.bytes.extend((!is_bare).then_some(b'"'));
        write(self.out, self.digits);
        self.out.bytes.extend((!is_bare).then_some(b'"'));
    }

    /// Like [`Self::copy`], but a string comes without quotes or escapes.
    #[inline(always)]
    pub fn bare(&mut self, reader: &mut Reader, token: Token) -> Read {
        let Token::String(text) = token else { return self.copy(reader, token) };
        text.unescape(self.out);
        Ok(())
    }

    /// Writes anew the value that starts with `token`.
    pub fn copy(&mut self, reader: &mut Reader, token: Token) -> Read {
        match token {
            Token::Null => self.out.push("null"),
            Token::Boolean(value) => self.out.push(if value { "true" } else { "false" }),
            Token::Integer(b"-0") => self.byte(b'0'),
            Token::Integer(digits) => self.out.push(digits),
            Token::Float(digits) => self.double(parse_double(digits).expect("the reader has checked it")),
            Token::String(text) => text.with_text(|text| self.string(text.into())),
            Token::Array => {
                self.byte(b'[');
                reader.items(|reader, item| self.copy(reader, item).map(|()| self.byte(b',')))?;
                self.close(b']');
            }
            Token::Object => {
                self.byte(b'{');
                reader.fields(|reader, name| {
                    name.with_text(|name| self.string(name.into()));
                    self.byte(b':');
                    reader.token().and_then(|value| self.copy(reader, value)).map(|()| self.byte(b','))
                })?;
                self.close(b'}');
            }
        }
        Ok(())
    }
}
