//! Operations whose later arguments are evaluated only on the rows that the earlier ones leave to them.
//!
//! Picking rows out and putting results back has a price. An argument that cannot fail, and so cannot show which rows
//! it saw, runs on all rows unless that would cost more.

use std::sync::Arc;

use farro_kernels::arrow::array::{Array, BooleanArray, UInt32Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::compat::concat::concat;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::compat::take::take;
use farro_kernels::compat::zip::zip;
use farro_kernels::slice::zip::{expand_bits, set_indices};

use super::context::EvalContext;
use crate::Result;
use crate::expr::value::mask;
use crate::expr::{Expr, Op, Value};

/// The rows of a context that no argument has settled yet.
pub(super) struct Remaining<'a> {
    parent: &'a EvalContext<'a>,
    pub rows: BooleanBuffer,
    /// The last subset made, whose shared values the next inherits.
    subset: Option<EvalContext<'a>>,
}

/// A value on some rows of a context.
pub(super) struct Branch {
    pub rows: BooleanBuffer,
    pub value: Value,
    /// Whether the value has only those rows, rather than all of the context's.
    pub is_filtered: bool,
}

impl<'a> Remaining<'a> {
    pub fn new(parent: &'a EvalContext<'a>) -> Self {
        Self { parent, rows: mask(true, parent.rows), subset: None }
    }

    pub fn is_empty(&self) -> bool {
        self.rows.count_set_bits() == 0
    }

    /// The context to evaluate `expr` in, so that it covers `rows`; `None` for the parent.
    fn subset_for(&self, expr: &Expr, rows: &BooleanBuffer) -> Result<Option<EvalContext<'a>>> {
        let (wanted, all) = (rows.count_set_bits(), self.parent.rows);
        let apart = wanted < all && (expr.has_effects() || (expr.costly() && wanted < all / 2));
        apart.then(|| self.parent.subset(rows, self.subset.as_ref())).transpose()
    }

    /// Runs `evaluate` in a context that covers the remaining rows, and says whether the context has only those.
    pub fn run<T>(&mut self, expr: &Expr, evaluate: impl FnOnce(&EvalContext<'_>) -> Result<T>) -> Result<(T, bool)> {
        match self.subset_for(expr, &self.rows)? {
            Some(subset) => Ok((evaluate(self.subset.insert(subset))?, true)),
            None => Ok((evaluate(self.parent)?, false)),
        }
    }

    /// The remaining rows that are set in `bits`, which came from [`Self::run`].
    pub fn among(&self, bits: &BooleanBuffer, is_filtered: bool) -> Result<BooleanBuffer> {
        if !is_filtered {
            return Ok(bits & &self.rows);
        }
        let mut words = vec![0; self.rows.len().div_ceil(64)];
        expand_bits(bits.into(), (&self.rows).into(), &mut words)?;
        Ok(BooleanBuffer::new(words.into(), 0, self.rows.len()))
    }

    /// The remaining rows where `condition` is true.
    fn select(&mut self, condition: &Expr) -> Result<BooleanBuffer> {
        let (selected, is_filtered) = self.run(condition, |context| context.select(condition))?;
        self.among(&selected, is_filtered)
    }

    fn close(&mut self, rows: &BooleanBuffer) {
        self.rows = &self.rows & &!rows;
    }
}

impl EvalContext<'_> {
    /// The rows where `condition` is true. Unlike in a value of `and`, a null settles a row as false does.
    pub fn select(&self, condition: &Expr) -> Result<BooleanBuffer> {
        let by_dictionary = condition.sole_column().is_some_and(|column| self.is_dictionary(column));
        if *condition.op() != Op::And || (by_dictionary && !condition.can_fail()) {
            return Ok(self.flat(condition)?.rows_where(true, self.rows));
        }
        let mut remaining = Remaining::new(self);
        for term in condition.args() {
            remaining.rows = remaining.select(term)?;
            if remaining.is_empty() {
                break;
            }
        }
        Ok(remaining.rows)
    }

    /// Three-valued `or` if `decisive` is true, and `and` if it is false.
    pub fn and_or(&self, terms: &[Expr], decisive: bool) -> Result<Value> {
        let mut remaining = Remaining::new(self);
        let mut unknown = mask(false, self.rows);
        for term in terms {
            let ((value, rows), is_filtered) =
                remaining.run(term, |context| Ok((context.flat(term)?, context.rows)))?;
            if value.array().null_count() > 0 {
                unknown = &unknown | &remaining.among(&!&value.valid_rows(rows), is_filtered)?;
            }
            remaining.close(&remaining.among(&value.rows_where(decisive, rows), is_filtered)?);
            if remaining.is_empty() {
                break;
            }
        }
        let nulls = Some(NullBuffer::new(!&(&unknown & &remaining.rows))).filter(|nulls| nulls.null_count() > 0);
        let values = if decisive { !&remaining.rows } else { remaining.rows };
        Ok(Value::new(Arc::new(BooleanArray::new(values, nulls)), false))
    }

    pub fn case(&self, args: &[Expr]) -> Result<Value> {
        let mut remaining = Remaining::new(self);
        let mut branches = Vec::new();
        for clause in args.chunks(2) {
            let (rows, result) = match clause {
                // A null does not end a conjunction here, and a random value after it shows that.
                [condition, result] if condition.volatile() => {
                    let (held, is_filtered) = remaining
                        .run(condition, |context| Ok(context.flat(condition)?.rows_where(true, context.rows)))?;
                    (remaining.among(&held, is_filtered)?, result)
                }
                [condition, result] => (remaining.select(condition)?, result),
                _ => (remaining.rows.clone(), &clause[0]),
            };
            if rows.count_set_bits() > 0 {
                let subset = remaining.subset_for(result, &rows)?;
                let value = subset.as_ref().unwrap_or(self).flat(result)?;
                remaining.close(&rows);
                branches.push(Branch { rows, value, is_filtered: subset.is_some() });
            }
            if remaining.is_empty() {
                break;
            }
        }
        merge(&branches, self.rows)
    }

    pub fn coalesce(&self, args: &[Expr]) -> Result<Value> {
        let first = self.flat(&args[0])?;
        if first.array().logical_null_count() == 0 {
            return Ok(first);
        }
        let (mut remaining, mut branches, mut first) = (Remaining::new(self), Vec::new(), Some(first));
        for arg in args {
            let ((value, rows), is_filtered) = match first.take() {
                Some(value) => ((value, self.rows), false),
                None => remaining.run(arg, |context| Ok((context.flat(arg)?, context.rows)))?,
            };
            let valid = remaining.among(&value.valid_rows(rows), is_filtered)?;
            // The branch claims its null rows too, and the next one takes them over.
            branches.push(Branch { rows: remaining.rows.clone(), value, is_filtered });
            remaining.close(&valid);
            if remaining.is_empty() {
                break;
            }
        }
        merge(&branches, self.rows)
    }
}

/// Puts together branches that cover all the rows. Where two overlap, the later one counts.
pub(super) fn merge(branches: &[Branch], rows: usize) -> Result<Value> {
    let aligned = |branch: &Branch| !branch.is_filtered || branch.value.is_scalar();
    let is_whole = |branch: &Branch| !branch.is_filtered && !branch.value.is_scalar();
    let is_null = |branch: &Branch| branch.value.is_scalar() && branch.value.is_null(0);
    let array = match branches {
        [only] => return Ok(only.value.clone()),
        // A null in one branch changes only the other's bitmap.
        [first, second] if is_null(first) && is_whole(second) => {
            nullif(second.value.array(), &BooleanArray::new(!&second.rows, None))?
        }
        [first, second] if is_whole(first) && is_null(second) => {
            nullif(first.value.array(), &BooleanArray::new(second.rows.clone(), None))?
        }
        [first, second] if aligned(first) && aligned(second) => {
            zip(&BooleanArray::new(second.rows.clone(), None), &second.value, &first.value)?
        }
        _ => {
            let mut indices = vec![0; rows];
            let mut start = 0;
            for Branch { rows, value, is_filtered } in branches {
                let index = |rank, row| (start + value.index(if *is_filtered { rank } else { row })) as u32;
                set_indices(rows.into(), index, &mut indices)?;
                start += value.array().len();
            }
            let values: Vec<&dyn Array> = branches.iter().map(|branch| branch.value.array().as_ref()).collect();
            take(&concat(&values)?, &UInt32Array::from(indices), None)?
        }
    };
    Ok(Value::new(array, false))
}
