//! Joining strings and lists of them.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::NullBuffer;

use crate::error::check_len;
use crate::text::TextColumn;
use crate::{Error, Result, map};

/// An argument: strings, or lists of them.
struct Source<'a> {
    strings: TextColumn<'a>,
    nulls: Option<&'a NullBuffer>,
    lists: Option<(&'a [i32], Option<&'a NullBuffer>)>,
    /// Takes a row to its index, which in a scalar is 0.
    mask: usize,
}

impl<'a> Source<'a> {
    fn new(given: &'a dyn Datum, rows: usize) -> Result<Self> {
        let (array, is_scalar) = given.get();
        check_len("the strings", array.len(), if is_scalar { 1 } else { rows })?;
        let mask = if is_scalar { 0 } else { usize::MAX };
        let Some(lists) = array.as_list_opt::<i32>() else {
            return Ok(Self { strings: TextColumn::unscanned(given)?, nulls: array.nulls(), lists: None, mask });
        };
        let (strings, nulls) = (TextColumn::unscanned(lists.values())?, lists.values().nulls());
        Ok(Self { strings, nulls, lists: Some((lists.value_offsets(), lists.nulls())), mask })
    }

    /// Where the strings of a row are.
    #[inline(always)]
    fn range(&self, row: usize) -> std::ops::Range<usize> {
        let at = row & self.mask;
        match self.lists {
            None => at..at + 1,
            Some((_, Some(nulls))) if nulls.is_null(at) => 0..0,
            Some((offsets, _)) => offsets[at] as usize..offsets[at + 1] as usize,
        }
    }
}

/// The strings that are not null, with `separator` between each two. A part may be lists of strings, which stand for
/// their items. A row is null only if its separator is.
pub fn concat_ws(separator: &dyn Datum, parts: &[&dyn Datum], rows: usize) -> Result<ArrayRef> {
    let sources = parts.iter().map(|&part| Source::new(part, rows)).collect::<Result<Vec<_>>>()?;
    let between = TextColumn::unscanned(separator)?;
    check_len("the separators", between.len().unwrap_or(rows), rows)?;
    let nulls = match separator.get() {
        (one, true) => (one.null_count() == one.len()).then(|| NullBuffer::new_null(rows)),
        (all, false) => all.nulls().cloned(),
    };
    map::write_strings::<Error>(
        rows,
        nulls,
        false,
        #[inline(always)]
        |row, out| {
            let (between, mut is_first) = (between.get(row), true);
            for source in &sources {
                for at in source.range(row) {
                    if source.nulls.is_none_or(|nulls| nulls.is_valid(at)) {
                        if !std::mem::take(&mut is_first) {
                            out.push(between);
                            out.check_room(0)?;
                        }
                        out.push(source.strings.get(at));
                    }
                }
            }
            Ok(())
        },
    )
}
