//! Lets a batch be evaluated again in parts, although a volatile call must meet each row only once.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use farro_kernels::arrow::array::ArrayRef;

use crate::expr::{Expr, Op, Program};
use crate::{Error, Result};

/// The values that volatile calls gave in evaluations that then failed. Evaluations of the same rows, in the same order
/// and in parts of any size, take those in place of new ones.
///
/// Each evaluation is followed by [`Self::commit`] or by [`Self::rewind`].
#[derive(Default)]
pub struct VolatileCache {
    calls: RefCell<Vec<CachedCall>>,
    is_incomplete: Cell<bool>,
}

struct CachedCall {
    /// The address of its program, since several may have the same call.
    program: usize,
    call: Expr,
    /// One for each row that reaches the call, from the first that is not committed.
    values: ArrayRef,
    taken: usize,
}

impl VolatileCache {
    /// Goes on to the rows after those that were last evaluated.
    pub fn commit(&self) {
        self.is_incomplete.set(false);
        self.calls.borrow_mut().retain_mut(|CachedCall { values, taken, .. }| {
            *values = values.slice(*taken, values.len() - *taken);
            *taken = 0;
            !values.is_empty()
        });
    }

    /// Goes back to the first of those rows. False if they cannot be evaluated again, as when a volatile call has failed.
    pub fn rewind(&self) -> bool {
        self.calls.borrow_mut().iter_mut().for_each(|cached| cached.taken = 0);
        !self.is_incomplete.get()
    }

    /// The values of a call on the next `rows` rows that reach it.
    pub(super) fn values(
        &self,
        (program, call): (&Program, &Expr),
        rows: usize,
        compute: impl FnOnce() -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let (program, mut calls) = (std::ptr::from_ref(program).addr(), self.calls.borrow_mut());
        let Some(cached) = calls.iter_mut().find(|cached| cached.program == program && cached.call == *call) else {
            let values = compute().inspect_err(|_| self.is_incomplete.set(true))?;
            calls.push(CachedCall { program, call: call.clone(), values: values.clone(), taken: rows });
            return Ok(values);
        };
        if rows > cached.values.len() {
            return Err(Error::Internal(format!("more rows reach {call} than did before")));
        }
        cached.taken = rows;
        Ok(cached.values.slice(0, rows))
    }

    /// Notes that calls are evaluated without it.
    pub(super) fn bypass(&self) {
        self.is_incomplete.set(true);
    }
}

/// Whether each volatile call is evaluated at most once for a batch, so that its values are in the order of the rows.
pub(super) fn is_cacheable(exprs: &[Expr]) -> bool {
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(exprs));
    while let Some(expr) = pending.pop() {
        if !expr.volatile() {
            continue;
        } else if !seen.insert(expr) || matches!(expr.op(), Op::Fails | Op::MayHold) {
            return false;
        } else if let Op::Let(body) = expr.op() {
            pending.push(body);
        }
        pending.extend(expr.args());
    }
    true
}
