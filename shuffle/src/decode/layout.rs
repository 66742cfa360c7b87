//! Where the parts of a block's columns lie.

use super::integers::Integers;
use super::scaled::Scale;
use super::text::Text;

/// Where a payload lies.
#[derive(Clone, Copy, Default)]
pub(crate) enum Section {
    #[default]
    Direct,
    Compressed,
    /// Bytes that the block holds as nibbles and that are not text themselves, such as escapes. The parser joins them.
    Joined,
}

/// A block's bytes by [`Section`], each followed by slack.
#[derive(Clone, Copy)]
pub(super) struct Sections<'a>(pub [&'a [u8]; 3]);

impl<'a> Sections<'a> {
    /// The payload, followed by whatever comes after it.
    #[inline(always)]
    pub fn from(&self, payload: Payload) -> &'a [u8] {
        &self.0[payload.section as usize][payload.start..]
    }

    /// The payload alone.
    #[inline(always)]
    pub fn only(&self, payload: Payload) -> &'a [u8] {
        &self.from(payload)[..payload.len]
    }
}

/// Some bytes of a section.
#[derive(Clone, Copy, Default)]
pub(crate) struct Payload {
    pub section: Section,
    pub start: usize,
    pub len: usize,
}

/// One node's part of a block, and how much of it has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Layout {
    /// The number of values, nulls included.
    pub len: usize,
    pub present: usize,
    pub nulls: u8,
    pub encoding: u8,
    pub bitmap: Payload,
    /// The values, the lengths of strings or lists, or the dictionary codes.
    pub integers: Integers,
    /// Fixed-width values, strings, or a dictionary's entries.
    pub bytes: Text,
    /// What turns the integers into the values, if they are not those themselves.
    pub scale: Scale,
    pub entries: usize,
    pub entry_lengths: Integers,
    /// What the lengths add up to.
    pub total: usize,
    /// The bytes of all sections that the node takes, without its children.
    pub size: usize,
    /// The values read so far, and the bytes or items that they took.
    pub row: usize,
    pub consumed: usize,
}

impl Layout {
    /// No entry of the dictionary is longer.
    pub fn longest_entry(&self) -> usize {
        (self.entry_lengths.bound() as usize).min(self.bytes.len)
    }
}
