//! Where functions append the strings that they make.

use std::fmt;

use wide::i8x16;

use super::Text;
use super::characters::CHUNK;
use crate::{Error, Result};

/// The bytes of a column's new strings, one after another.
#[derive(Debug, Default)]
pub struct TextWriter {
    pub(crate) bytes: Vec<u8>,
}

impl TextWriter {
    /// The most bytes that one call may make of one batch, so that a wild count is an error and not an abort.
    pub const MAX_BYTES: usize = 1 << 30;

    pub(crate) fn with_capacity(bytes: usize) -> Self {
        Self { bytes: Vec::with_capacity(bytes) }
    }

    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    /// All that was written.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Fails if `more` bytes would bring it past [`Self::MAX_BYTES`].
    #[inline(always)]
    pub fn check_room(&self, more: usize) -> Result<()> {
        if self.len().saturating_add(more) > Self::MAX_BYTES { Err(Error::TooLong(Self::MAX_BYTES)) } else { Ok(()) }
    }

    /// Appends a string.
    #[inline(always)]
    pub fn push<'a>(&mut self, text: impl Into<Text<'a>>) {
        // A copy of a fixed size is a few instructions, where one of the true size is a call that mispredicts.
        let (text, start) = (text.into(), self.len());
        match text.tail.first_chunk::<{ 4 * CHUNK }>() {
            Some(chunks) if text.len <= chunks.len() => {
                self.bytes.extend_from_slice(chunks);
                self.bytes.truncate(start + text.len);
            }
            _ if let &[byte] = text.bytes() => self.bytes.push(byte),
            _ => self.bytes.extend_from_slice(text.bytes()),
        }
    }

    /// Appends a string with `change` applied to each chunk of it, in order.
    #[inline(always)]
    pub(super) fn push_changed(&mut self, text: Text, mut change: impl FnMut(i8x16) -> i8x16) {
        let (end, mut start) = (self.len() + text.len, 0);
        while start < text.len {
            self.bytes.extend_from_slice(bytemuck::bytes_of(&change(text.chunk(start))));
            start += CHUNK;
        }
        self.bytes.truncate(end);
    }

    /// Appends a character as UTF-8.
    #[inline(always)]
    pub fn push_char(&mut self, character: char) {
        let (mut encoded, end) = ([0; 4], self.len() + character.len_utf8());
        character.encode_utf8(&mut encoded);
        self.bytes.extend_from_slice(&encoded);
        self.bytes.truncate(end);
    }

    /// Appends `times` copies of a string.
    #[inline(always)]
    pub fn repeat(&mut self, text: &[u8], times: usize) -> Result<()> {
        let (start, total) = (self.len(), text.len().saturating_mul(times));
        self.check_room(total)?;
        match *text {
            [byte] if total <= 4 * CHUNK => self.bytes.extend_from_slice(&[byte; 4 * CHUNK]),
            _ if total == 0 => {}
            _ => self.bytes.extend_from_slice(text),
        }
        while self.len() < start + total {
            self.bytes.extend_from_within(start..self.len().min(2 * start + total - self.len()));
        }
        self.bytes.truncate(start + total);
        Ok(())
    }

    /// Appends formatted text. It makes `write!` work, and cannot fail.
    pub fn write_fmt(&mut self, text: fmt::Arguments) {
        std::io::Write::write_fmt(&mut self.bytes, text).expect("a vector takes any bytes");
    }
}
