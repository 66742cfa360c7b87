//! Errors row by row: which rows reach an operand that can fail, and on which rows an expression does fail.

use farro_kernels::arrow::array::new_null_array;
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder};
use farro_kernels::arrow::schema::DataType;

use super::branch::{Branch, Remaining, merge};
use super::context::EvalContext;
use crate::expr::value::mask;
use crate::expr::{Call, Expr, Nulls, Op, Value};
use crate::{Error, Result};

impl Expr {
    /// Whether a null operand makes the result null, so that those after it need not be evaluated.
    pub(super) fn stops_at_null(&self) -> bool {
        matches!(self.op(), Op::Compare(_) | Op::Call(Call { nulls: Nulls::Passed | Nulls::Added, .. }))
    }

    /// Whether this raises an error on a row. The test raises none itself.
    pub fn fails(&self) -> Self {
        self.caught().1.unwrap_or_else(|| Self::boolean(false))
    }

    /// The value with null in place of an error, and the test for an error if there can be one.
    fn caught(&self) -> (Self, Option<Self>) {
        let call = if let Op::Call(call) = self.op() { Some(call) } else { None };
        if !self.can_fail() {
            return (self.clone(), None);
        } else if !self.stops_at_null() || call.is_some_and(|call| call.can_fail && call.or_null.is_none()) {
            // Nothing tells all its failing rows at once, so they are searched for.
            let fails = Self::new(Op::Fails, vec![self.clone()], DataType::Boolean);
            return (Self::if_else(fails.clone(), Self::null(self.data_type()), self.clone()), Some(fails));
        }
        let mut operands: Vec<_> = self.args().iter().map(Self::caught).collect();
        let values: Vec<_> = operands.iter().map(|(value, _)| value.clone()).collect();
        let (value, mut fails) = match call.and_then(|call| Some((call, call.or_null.clone()?))) {
            Some((call, kernel)) => {
                let mut lenient = call.clone().can_fail(false).adds_nulls(true).with("or null");
                (lenient.kernel, lenient.or_null) = (kernel, None);
                let value = Self::new(Op::Call(lenient), values, self.data_type().clone());
                (value.clone(), Some(value.is_null()))
            }
            None => (self.with_args(values), None),
        };
        // From the operand that is evaluated last, back to the first.
        if !call.is_some_and(|call| call.last_operand_first) {
            operands.reverse();
        }
        for (operand, its_failure) in operands {
            let later = fails.and_then(|fails| Self::and([operand.is_null().not(), fails]));
            fails = Self::or(its_failure.into_iter().chain(later));
        }
        (value, fails)
    }
}

impl EvalContext<'_> {
    /// The value of an expression that stops at a null: each operand sees only the rows where none before it is null.
    pub fn until_null(&self, expr: &Expr) -> Result<Value> {
        let null = |expr: &Expr| Value::new(new_null_array(expr.data_type(), 1), true);
        let reversed = matches!(expr.op(), Op::Call(call) if call.last_operand_first);
        let (mut remaining, mut values, mut args) = (Remaining::new(self), Vec::new(), expr.args().iter());
        while let Some(arg) = if reversed { args.next_back() } else { args.next() } {
            let ((value, rows), is_filtered) = remaining.run(arg, |context| Ok((context.flat(arg)?, context.rows)))?;
            let valid = remaining.among(&value.valid_rows(rows), is_filtered)?;
            let reached = std::mem::replace(&mut remaining.rows, valid);
            if remaining.is_empty() {
                return Ok(null(expr));
            }
            values.push(if is_filtered {
                let others = Branch { rows: !&reached, value: null(arg), is_filtered: false };
                merge(&[others, Branch { rows: reached, value, is_filtered }], self.rows)?
            } else {
                value
            });
        }
        if reversed {
            values.reverse();
        }
        self.apply(expr, &values)
    }

    /// The rows on which `expr` raises an error. A kernel only reports its first, so the rows are halved.
    pub fn failing(&self, expr: &Expr) -> Result<BooleanBuffer> {
        match self.flat(expr) {
            Err(Error::Evaluation { .. }) if self.is_exact && self.rows == 1 => Ok(mask(true, 1)),
            Err(Error::Evaluation { .. }) if self.is_exact => {
                let front = BooleanBuffer::collect_bool(self.rows, |row| row < self.rows / 2);
                let mut failing = BooleanBufferBuilder::new(self.rows);
                for half in [&front, &!&front] {
                    failing.append_buffer(&self.subset(half, None)?.failing(expr)?);
                }
                Ok(failing.finish())
            }
            outcome => outcome.map(|_| mask(false, self.rows)),
        }
    }
}
