//! The work that a sort has left: groups of rows that tie so far.

use std::ops::Range;

use super::digits::Next;
use super::pack::Ties;
use super::strings::DIGIT_BYTES;
use crate::Result;

/// A digit of a key.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cursor {
    pub key: usize,
    /// `None` until the key's nulls are set apart. Then the byte at which strings are read.
    pub depth: Option<usize>,
}

impl Cursor {
    pub fn at(key: usize) -> Self {
        Self { key, depth: None }
    }

    pub fn advanced(self, next: Next) -> Self {
        match next {
            Next::Key => Self::at(self.key + 1),
            Next::Digit => Self { depth: Some(self.depth.unwrap_or(0) + DIGIT_BYTES), ..self },
            Next::Again => self,
        }
    }
}

/// A range of the order whose rows tie in everything before a cursor.
#[derive(Clone, Copy)]
pub(super) struct Group {
    start: u32,
    end: u32,
    pub cursor: Cursor,
}

impl Group {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(&self) -> usize {
        (self.end - self.start) as usize
    }
}

/// A stack of the groups whose order matters and is not yet known.
pub(super) struct Pending {
    pub groups: Vec<Group>,
    /// How many of the first rows are wanted.
    pub limit: usize,
    keys: usize,
    ties: Vec<(u32, u32)>,
}

impl Pending {
    pub fn new(keys: usize, limit: usize) -> Self {
        Self { groups: Vec::new(), limit, keys, ties: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, Range { start, end }: Range<usize>, cursor: Cursor) {
        if end - start > 1 && start < self.limit && cursor.key < self.keys {
            self.groups.push(Group { start: start as u32, end: end as u32, cursor });
        }
    }

    /// Pushes the ties that `sort` finds, each at the `place` of its start. After the last key, none are looked for.
    pub fn push_ties<R>(
        &mut self,
        cursor: Cursor,
        place: impl Fn(usize) -> usize,
        sort: impl FnOnce(Ties) -> Result<R>,
    ) -> Result<R> {
        let result = sort((cursor.key < self.keys).then_some(&mut self.ties))?;
        while let Some((first, end)) = self.ties.pop() {
            let start = place(first as usize);
            self.push(start..start + (end - first) as usize, cursor);
        }
        Ok(result)
    }
}
