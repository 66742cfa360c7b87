//! Operations whose later arguments are evaluated only on the rows that the earlier ones leave to them.
//!
//! Picking rows out and putting results back has a price. An argument that cannot fail, and so cannot show which rows
//! it saw, runs on all rows unless that would cost more.

use std::sync::Arc;

use farro_kernels::arrow::array::{Array, BooleanArray, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder, NullBuffer};
use farro_kernels::arrow::select::concat::concat;
use farro_kernels::compat::take::take;
use farro_kernels::compat::zip::zip;

use super::frame::Frame;
use super::value::mask;
use super::{Expr, Op, Value};
use crate::{Result, array};

/// The rows of a frame that no argument has settled yet.
pub(super) struct Open<'a> {
    whole: &'a Frame<'a>,
    pub rows: BooleanBuffer,
    /// The last part made, whose shared values the next inherits.
    part: Option<Frame<'a>>,
}

/// A value on some rows of a frame.
pub(super) struct Piece {
    pub rows: BooleanBuffer,
    pub value: Value,
    /// Whether the value has only those rows, rather than all of the frame's.
    pub packed: bool,
}

impl<'a> Open<'a> {
    pub fn new(whole: &'a Frame<'a>) -> Self {
        Self { whole, rows: mask(true, whole.rows), part: None }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.count_set_bits() == 0
    }

    /// The frame to evaluate `expr` in, so that it covers `rows`; `None` for the whole.
    fn part_for(&self, expr: &Expr, rows: &BooleanBuffer) -> Result<Option<Frame<'a>>> {
        let (wanted, all) = (rows.count_set_bits(), self.whole.rows);
        let apart = wanted < all && (expr.can_fail() || (expr.costly() && wanted < all / 2));
        apart.then(|| self.whole.part(rows, self.part.as_ref())).transpose()
    }

    /// Runs `evaluate` in a frame that covers the open rows, and says whether the frame has only those.
    pub fn run<T>(&mut self, expr: &Expr, evaluate: impl FnOnce(&Frame<'_>) -> Result<T>) -> Result<(T, bool)> {
        match self.part_for(expr, &self.rows)? {
            Some(part) => Ok((evaluate(self.part.insert(part))?, true)),
            None => Ok((evaluate(self.whole)?, false)),
        }
    }

    /// The open rows that are set in `bits`, which came from [`Self::run`].
    pub fn among(&self, bits: &BooleanBuffer, packed: bool) -> Result<BooleanBuffer> {
        if !packed {
            return Ok(bits & &self.rows);
        }
        let (open, mut spread) = (array::positions(&self.rows)?, BooleanBufferBuilder::new(self.rows.len()));
        spread.append_n(self.rows.len(), false);
        bits.set_indices().for_each(|rank| spread.set_bit(open[rank] as usize, true));
        Ok(spread.finish())
    }

    /// The open rows where `condition` is true.
    fn select(&mut self, condition: &Expr) -> Result<BooleanBuffer> {
        let (selected, packed) = self.run(condition, |frame| frame.select(condition))?;
        self.among(&selected, packed)
    }

    fn close(&mut self, rows: &BooleanBuffer) {
        self.rows = &self.rows & &!rows;
    }
}

impl Frame<'_> {
    /// The rows where `condition` is true. Unlike in a value of `and`, a null settles a row as false does.
    pub fn select(&self, condition: &Expr) -> Result<BooleanBuffer> {
        let by_dictionary = condition.sole_column().is_some_and(|column| self.is_dictionary(column));
        if *condition.op() != Op::And || (by_dictionary && !condition.can_fail()) {
            return Ok(self.plain(condition)?.rows_where(true, self.rows));
        }
        let mut open = Open::new(self);
        for term in condition.args() {
            open.rows = open.select(term)?;
            if open.is_empty() {
                break;
            }
        }
        Ok(open.rows)
    }

    /// Three-valued `or` if `decisive` is true, and `and` if it is false.
    pub fn connect(&self, terms: &[Expr], decisive: bool) -> Result<Value> {
        let mut open = Open::new(self);
        let mut unknown = mask(false, self.rows);
        for term in terms {
            let ((value, rows), packed) = open.run(term, |frame| Ok((frame.plain(term)?, frame.rows)))?;
            if value.array().null_count() > 0 {
                unknown = &unknown | &open.among(&!&value.valid_rows(rows), packed)?;
            }
            open.close(&open.among(&value.rows_where(decisive, rows), packed)?);
            if open.is_empty() {
                break;
            }
        }
        let nulls = Some(NullBuffer::new(!&(&unknown & &open.rows))).filter(|nulls| nulls.null_count() > 0);
        let values = if decisive { !&open.rows } else { open.rows };
        Ok(Value::new(Arc::new(BooleanArray::new(values, nulls)), false))
    }

    pub fn case(&self, args: &[Expr]) -> Result<Value> {
        let mut open = Open::new(self);
        let mut pieces = Vec::new();
        for branch in args.chunks(2) {
            let (rows, result) = match branch {
                [condition, result] => (open.select(condition)?, result),
                _ => (open.rows.clone(), &branch[0]),
            };
            if rows.count_set_bits() > 0 {
                let part = open.part_for(result, &rows)?;
                let value = part.as_ref().unwrap_or(self).plain(result)?;
                open.close(&rows);
                pieces.push(Piece { rows, value, packed: part.is_some() });
            }
            if open.is_empty() {
                break;
            }
        }
        assemble(&pieces, self.rows)
    }

    pub fn coalesce(&self, args: &[Expr]) -> Result<Value> {
        let mut open = Open::new(self);
        let mut pieces = Vec::new();
        for arg in args {
            let ((value, rows), packed) = open.run(arg, |frame| Ok((frame.plain(arg)?, frame.rows)))?;
            let valid = open.among(&value.valid_rows(rows), packed)?;
            // The piece claims its null rows too, and the next one takes them over.
            pieces.push(Piece { rows: open.rows.clone(), value, packed });
            open.close(&valid);
            if open.is_empty() {
                break;
            }
        }
        assemble(&pieces, self.rows)
    }
}

/// Puts together pieces that cover all the rows. Where two overlap, the later one counts.
pub(super) fn assemble(pieces: &[Piece], rows: usize) -> Result<Value> {
    let aligned = |piece: &Piece| !piece.packed || piece.value.is_scalar();
    let array = match pieces {
        [only] => return Ok(only.value.clone()),
        [first, second] if aligned(first) && aligned(second) => {
            zip(&BooleanArray::new(second.rows.clone(), None), &second.value, &first.value)?
        }
        _ => {
            let mut indices = vec![0; rows];
            let mut start = 0;
            for Piece { rows, value, packed } in pieces {
                for (rank, row) in rows.set_indices().enumerate() {
                    indices[row] = (start + value.index(if *packed { rank } else { row })) as u32;
                }
                start += value.array().len();
            }
            let values: Vec<&dyn Array> = pieces.iter().map(|piece| piece.value.array().as_ref()).collect();
            take(&concat(&values)?, &UInt32Array::from(indices), None)?
        }
    };
    Ok(Value::new(array, false))
}
