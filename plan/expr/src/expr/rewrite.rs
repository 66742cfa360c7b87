//! Expressions made from others, by putting new parts in the place of old ones.

use super::{Expr, Op};

/// The most nodes that an expression may grow to by having others put in place of its columns.
const MAX_INLINED: usize = 10_000;

impl Expr {
    /// Replaces each outermost part for which `replacement` has an answer.
    pub fn replace(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        replacement(self)
            .unwrap_or_else(|| self.with_args(self.args().iter().map(|arg| arg.replace(replacement)).collect()))
    }

    /// The same expression, with column `i` read from `position(i)`.
    pub fn remap(&self, mut position: impl FnMut(usize) -> usize) -> Self {
        self.replace(&mut |expr| Some(Self::column(position(expr.as_column()?), &expr.field(""))))
    }

    /// The same expression, with `columns[i]` in place of column `i`.
    pub fn substitute(&self, columns: &[Self]) -> Self {
        self.replace(&mut |expr| Some(columns[expr.as_column()?].clone()))
    }

    /// The same expression on an input that has `by` more columns in front.
    pub fn shifted(&self, by: usize) -> Self {
        self.remap(|column| column + by)
    }

    /// This with `columns` in place of its own, unless that would repeat a volatile call or grow out of bounds.
    pub fn inlined(&self, columns: &[Self]) -> Option<Self> {
        let inlined = self.substitute(columns);
        let bounded = inlined.depth() <= Self::MAX_DEPTH && inlined.size() <= MAX_INLINED.max(self.size());
        (bounded && self.columns().iter().all(|&column| !columns[column].volatile())).then_some(inlined)
    }

    /// This expression on a row, as a subquery that runs for that row sees it.
    pub fn as_outer(&self, level: usize) -> Self {
        self.replace(&mut |expr| Some(Self::outer(level, expr.as_column()?, &expr.field(""))))
    }

    /// The column that this reads of the row that the subquery at `level` runs for, if it is such a reference.
    pub fn outer_column(&self, level: usize) -> Option<usize> {
        match *self.op() {
            Op::Outer { scope, column } if scope == level => Some(column),
            _ => None,
        }
    }
}
