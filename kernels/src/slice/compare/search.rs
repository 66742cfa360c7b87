//! Looking for one string inside many, by the kernel of [`text`](crate::slice::text).

use crate::slice::text::search::write_contains;
use crate::strings::{Layout, Offsets, Strings, Views};
use crate::writer::Writer;
use crate::{Error, Result};

pub(super) struct Search;

impl Search {
    /// Appends a bit for each row. It stops before a block with a string that is too long for the kernel.
    pub fn run<'a>(rows: impl Into<Layout<'a>>, part: &[u8], out: &mut Writer<'_, u64>) -> Result<()> {
        match write_contains(Strings(rows.into()), part, out) {
            Err(Error::TooLong(_)) => Ok(()),
            outcome => outcome,
        }
    }
}

impl<'a> From<Offsets<'a, i32>> for Layout<'a> {
    fn from(rows: Offsets<'a, i32>) -> Self {
        Self::Small(rows)
    }
}

impl<'a> From<Offsets<'a, i64>> for Layout<'a> {
    fn from(rows: Offsets<'a, i64>) -> Self {
        Self::Large(rows)
    }
}

impl<'a> From<Views<'a>> for Layout<'a> {
    fn from(rows: Views<'a>) -> Self {
        Self::Views(rows)
    }
}
