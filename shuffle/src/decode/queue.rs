//! Bytes that have arrived and are not decoded yet.

use std::io::{self, Read};

use farro_kernels::arrow::buffer::Buffer;

use crate::padded::{Padded, SLACK};

/// A queue of bytes, and the *held* bytes that were taken from it last, which stay in place until the next are.
#[derive(Default)]
pub(super) struct Queue {
    /// The queue is `copied` from `next` on, and then `lent`.
    copied: Padded,
    next: usize,
    lent: Buffer,
    held: Held,
    /// What the last read from a source gave.
    last_read: usize,
}

#[derive(Default)]
enum Held {
    #[default]
    Nothing,
    /// From this byte of `copied` on.
    Copied(usize),
    Lent(Buffer),
}

impl Queue {
    #[inline]
    pub fn len(&self) -> usize {
        self.copied.len() - self.next + self.lent.len()
    }

    pub fn push(&mut self, bytes: &[u8]) {
        self.copy_lent(self.lent.len());
        self.copied.extend(bytes);
    }

    pub fn lend(&mut self, bytes: Buffer) {
        self.copy_lent(self.lent.len());
        self.lent = bytes;
    }

    /// Reads once from `source`, and returns false if that has no more.
    pub fn fill(&mut self, source: &mut dyn Read) -> io::Result<bool> {
        self.copy_lent(self.lent.len());
        // A short input never pays for a large buffer.
        let wanted = (2 * self.last_read).clamp(8 << 10, 64 << 10);
        self.last_read = read_into(source, wanted, &mut self.copied)?;
        Ok(self.last_read > 0)
    }

    /// Makes the next read a short one.
    pub fn read_less(&mut self) {
        self.last_read = 0;
    }

    /// At least the first `len` bytes in one piece, or all if there are fewer.
    #[inline]
    pub fn peek(&mut self, len: usize) -> &[u8] {
        let copied = self.copied.len() - self.next;
        if copied < len && !self.lent.is_empty() {
            if copied == 0 && len + SLACK <= self.lent.len() {
                return &self.lent;
            }
            self.copy_lent(self.lent.len().min(len - copied));
        }
        &self.copied.values()[self.next..]
    }

    /// Takes and holds `len` bytes, which [`peek`](Self::peek) has just shown.
    #[inline]
    pub fn hold(&mut self, len: usize) {
        self.held = if self.next < self.copied.len() { Held::Copied(self.next) } else { Held::Lent(self.lent.clone()) };
        self.skip(len);
    }

    #[inline]
    pub fn release(&mut self) {
        self.held = Held::Nothing;
    }

    /// The held bytes, followed by slack.
    #[inline]
    pub fn held(&self) -> &[u8] {
        match &self.held {
            Held::Nothing => &[],
            Held::Copied(start) => &self.copied.with_slack()[*start..],
            Held::Lent(bytes) => bytes,
        }
    }

    /// Takes up to `len` bytes that lie in one piece, and shows them to `consume`.
    pub fn take<T>(&mut self, len: usize, consume: impl FnOnce(&[u8]) -> T) -> T {
        let bytes = if self.next < self.copied.len() { &self.copied.values()[self.next..] } else { &self.lent[..] };
        let len = len.min(bytes.len());
        let result = consume(&bytes[..len]);
        self.skip(len);
        result
    }

    #[inline]
    fn skip(&mut self, len: usize) {
        if self.next < self.copied.len() { self.next += len } else { self.lent.advance(len) }
    }

    /// Moves `len` lent bytes to the copied ones, which move to the front once that costs no more than what was taken.
    fn copy_lent(&mut self, len: usize) {
        let start = if let Held::Copied(start) = self.held { start } else { self.next };
        let rest = self.copied.len() - start;
        if rest <= start {
            self.copied.values_mut::<u8>().copy_within(start.., 0);
            self.copied.truncate(rest);
            self.next -= start;
            if let Held::Copied(start) = &mut self.held {
                *start = 0;
            }
        }
        if len > 0 {
            self.copied.extend(&self.lent[..len]);
            self.lent = if len < self.lent.len() { self.lent.slice(len) } else { Buffer::default() };
        }
    }
}

/// Reads once, at most `wanted` bytes, onto the end of `out`. Returns their number.
pub(super) fn read_into(source: &mut dyn Read, wanted: usize, out: &mut Padded) -> io::Result<usize> {
    loop {
        match source.read(&mut out.room(wanted)[..wanted]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result.map(|len| len.min(wanted)).inspect(|&len| out.advance::<u8>(len)),
        }
    }
}
