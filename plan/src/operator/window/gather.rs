//! Fetches the values of the rows that a function picked, a bounded number of bytes at a time.

use farro_expr::aggregate::{Column, Cursor};
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, UInt32Array, new_null_array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::concat::concat;
use farro_kernels::compat::take::take;
use farro_kernels::compat::zip::zip;

use crate::batch::RowSizes;
use crate::{Result, batch};

pub(super) struct Gather {
    /// It stays on the last row picked, which later frames may pick again.
    values: Cursor<(ArrayRef, RowSizes)>,
    data_type: DataType,
    /// The column whose value stands in where no row is picked, if that is not null.
    default: Option<Column>,
    max_bytes: usize,
}

impl Gather {
    pub fn new(column: Column, default: Option<Column>, max_bytes: usize) -> Self {
        let values = column.cursor(1, |values| Ok((values.clone(), RowSizes::new(&[values]))));
        Self { values, data_type: column.data_type, default, max_bytes }
    }

    /// The values for at least the first of `picks`, which are those of the rows from `row` to the end of its page.
    pub fn next(&mut self, row: usize, picks: &[Option<usize>]) -> Result<ArrayRef> {
        let (mut parts, mut done, mut room) = (Vec::new(), 0, self.max_bytes);
        while done < picks.len() && room > 0 {
            let part = self.take_from_one_page(&picks[done..], &mut room)?;
            done += part.len();
            // A part would otherwise keep the strings of its whole page, and there may be a part for each row.
            parts.push(if parts.len() > 1 { batch::compact(&part)? } else { part });
        }
        let values = concat(&parts.iter().map(AsRef::as_ref).collect::<Vec<_>>())?;
        let Some(default) = &self.default else { return Ok(values) };
        let (page, defaults) = (default.pages)(row)?;
        let found = BooleanArray::new(BooleanBuffer::collect_bool(done, |at| picks[at].is_some()), None);
        Ok(zip(&found, &values, &defaults.slice(row - page.start, done))?)
    }

    fn take_from_one_page(&mut self, picks: &[Option<usize>], room: &mut usize) -> Result<ArrayRef> {
        let Some(&first) = picks.iter().flatten().next() else {
            return Ok(new_null_array(&self.data_type, picks.len()));
        };
        let ((values, sizes), at) = self.values.seek(first)?;
        let page = first - at..first - at + values.len();
        let mut rows = UInt32Array::builder(picks.len());
        for &pick in picks.iter().take_while(|pick| pick.is_none_or(|row| row < page.end)) {
            let at = pick.map(|row| row - page.start);
            rows.append_option(at.map(|at| at as u32));
            *room = room.saturating_sub(at.map_or(0, |at| sizes.of(at)));
            if *room == 0 {
                break;
            }
        }
        Ok(take(values, &rows.finish(), None)?)
    }
}
