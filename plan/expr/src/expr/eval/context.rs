//! The evaluation context: a set of rows, and the values of expressions on them.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, RecordBatch};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::compat::concat::concat;
use farro_kernels::compat::filter::{FilterBuilder, FilterPredicate};
use farro_kernels::compat::take::take;
use farro_kernels::spark::size::array_bytes;

use super::predicate;
use crate::expr::{Call, Expr, Literal, Op, Program, Value, VolatileCache};
use crate::{BoxError, Error, Result, array};

/// Some rows, at least one, with the values already computed on them.
pub(super) struct EvalContext<'a> {
    program: &'a Program,
    source: Source<'a>,
    pub rows: usize,
    /// Whether errors must be exactly those of a row-at-a-time engine. Otherwise there may be more, for speed.
    pub is_exact: bool,
    pub volatiles: Option<&'a VolatileCache>,
    cache: RefCell<HashMap<Expr, Value>>,
}

enum Source<'a> {
    Batch(&'a RecordBatch),
    /// The values of a dictionary, in place of the only column that is read.
    Values(Option<&'a ArrayRef>),
    /// Some rows of another context. Only the columns that are read get filtered.
    Subset {
        parent: &'a EvalContext<'a>,
        rows: BooleanBuffer,
        filter: OnceCell<FilterPredicate>,
    },
}

impl<'a> EvalContext<'a> {
    pub fn of_batch(program: &'a Program, batch: &'a RecordBatch, is_exact: bool) -> Self {
        Self { source: Source::Batch(batch), ..Self::of_values(program, None, batch.num_rows(), is_exact) }
    }

    pub fn of_values(program: &'a Program, values: Option<&'a ArrayRef>, rows: usize, is_exact: bool) -> Self {
        Self { program, source: Source::Values(values), rows, is_exact, volatiles: None, cache: RefCell::default() }
    }

    /// The context of `rows`. It inherits what was computed on `wider`, another subset of this context that has them all.
    pub fn subset(&'a self, rows: &BooleanBuffer, wider: Option<&EvalContext<'_>>) -> Result<Self> {
        let mut cache = HashMap::new();
        if let Some(wider @ EvalContext { source: Source::Subset { .. }, .. }) = wider {
            let computed = wider.cache.borrow();
            let mut computed = computed.iter().filter(|(expr, _)| expr.as_column().is_none()).peekable();
            if computed.peek().is_some() {
                let within = wider.pick(Value::new(Arc::new(BooleanArray::new(rows.clone(), None)), false))?;
                let filter = FilterBuilder::new(within.array().as_boolean()).optimize().build();
                for (expr, value) in computed {
                    cache.insert(expr.clone(), filtered(value.clone(), &filter)?);
                }
            }
        }
        let source = Source::Subset { parent: self, rows: rows.clone(), filter: OnceCell::new() };
        Ok(Self { source, rows: rows.count_set_bits(), cache: RefCell::new(cache), ..*self })
    }

    /// This subset's rows of a value on the parent.
    fn pick(&self, value: Value) -> Result<Value> {
        let Source::Subset { rows, filter, .. } = &self.source else { return Ok(value) };
        filtered(
            value,
            filter.get_or_init(|| FilterBuilder::new(&BooleanArray::new(rows.clone(), None)).optimize().build()),
        )
    }

    /// The value of a column or of a shared expression, if it need not be computed.
    fn cached(&self, expr: &Expr) -> Result<Option<Value>> {
        let array = match (&self.source, expr.as_column()) {
            (Source::Batch(batch), Some(index)) => Some(batch.column(index)),
            (Source::Values(values), Some(_)) => *values,
            _ => None,
        };
        if let Some(array) = array {
            return Ok(Some(Value::new(array.clone(), false)));
        }
        if let Some(value) = self.cache.borrow().get(expr) {
            return Ok(Some(value.clone()));
        }
        let Source::Subset { parent, .. } = &self.source else { return Ok(None) };
        let value = parent.cached(expr)?.map(|value| self.pick(value)).transpose()?;
        self.cache.borrow_mut().extend(value.clone().map(|value| (expr.clone(), value)));
        Ok(value)
    }

    /// The value of `expr`. Only a column's can be a dictionary.
    pub fn value(&self, expr: &Expr) -> Result<Value> {
        let kept = expr.as_column().is_some() || self.program.is_shared(expr);
        if kept && let Some(value) = self.cached(expr)? {
            return Ok(value);
        }
        let value = match self.on_dictionary(expr)? {
            Some(value) => value,
            None => self.compute(expr)?,
        };
        if kept {
            self.cache.borrow_mut().insert(expr.clone(), value.clone());
        }
        Ok(value)
    }

    /// The value of `expr` in its logical type.
    pub fn flat(&self, expr: &Expr) -> Result<Value> {
        match (&self.source, expr.op()) {
            (Source::Batch(batch), &Op::Column(index)) => Value::new(batch.column(index).clone(), false).flat(),
            _ => self.value(expr)?.flat(),
        }
    }

    /// Evaluates an expression of one dictionary column once for each of the dictionary's values, where that pays.
    pub fn on_dictionary(&self, expr: &Expr) -> Result<Option<Value>> {
        let Some(index) = expr.sole_column().filter(|&index| self.is_dictionary(index)) else { return Ok(None) };
        let mut column = expr;
        while let Some(arg) = column.args().iter().find(|arg| arg.sole_column().is_some()) {
            column = arg;
        }
        let Some(column) = self.cached(column)? else { return Ok(None) };
        let dictionary = column.array().as_any_dictionary();
        let (keys, values) = (dictionary.keys(), dictionary.values());
        // A null key gives a null result, which is wrong for an expression that makes something of nulls.
        if values.is_empty() || (keys.null_count() > 0 && !expr.is_null_with(&|column| column == index)) {
            return Ok(None);
        }
        // The value that fails may be one that none of these rows has.
        let compute = || on_values(self.program, expr, values);
        let Some(results) = self.program.on_dictionary(expr, values, self.rows, compute) else { return Ok(None) };
        Ok(Some(Value::new(take(&results, keys, None)?, false)))
    }

    pub fn is_dictionary(&self, column: usize) -> bool {
        match &self.source {
            Source::Batch(batch) => batch.column(column).as_any_dictionary_opt().is_some(),
            Source::Values(_) => false,
            Source::Subset { parent, .. } => parent.is_dictionary(column),
        }
    }

    fn compute(&self, expr: &Expr) -> Result<Value> {
        match expr.op() {
            Op::Literal(value) => Ok(Value::new(value.array().clone(), true)),
            Op::And => self.and_or(expr.args(), false),
            Op::Or => self.and_or(expr.args(), true),
            Op::Case => self.case(expr.args()),
            Op::Coalesce => self.coalesce(expr.args()),
            Op::MayHold => {
                let rows = self.select(&expr.args()[0]).unwrap_or_else(|_| BooleanBuffer::new_set(self.rows));
                Ok(Value::new(Arc::new(BooleanArray::new(rows, None)), false))
            }
            Op::Fails => Ok(Value::new(Arc::new(BooleanArray::new(self.failing(&expr.args()[0])?, None)), false)),
            _ if self.is_exact && expr.has_effects() && expr.stops_at_null() => self.until_null(expr),
            Op::Call(Call { takes_dictionary: true, .. }) => {
                let operand = |(at, arg)| if at == 0 { self.value(arg) } else { self.flat(arg) };
                self.apply(expr, &expr.args().iter().enumerate().map(operand).collect::<Result<Vec<_>>>()?)
            }
            _ if let [left, right] = expr.args() => self.apply(expr, &[self.flat(left)?, self.flat(right)?]),
            _ => {
                let mut args = Vec::with_capacity(expr.args().len());
                for arg in expr.args() {
                    args.push(self.flat(arg)?);
                }
                self.apply(expr, &args)
            }
        }
    }

    /// Runs an operation that needs all its arguments. Kept apart from the recursion, whose stack frames stay small.
    #[inline(never)]
    pub fn apply(&self, expr: &Expr, args: &[Value]) -> Result<Value> {
        let is_volatile = match expr.op() {
            Op::Call(call) => call.volatile || call.by_row,
            Op::Let(body) => body.volatile(),
            _ => false,
        };
        let scalar = !is_volatile && args.iter().all(Value::is_scalar);
        let rows = if scalar { 1 } else { self.rows };
        let booleans = match (expr.op(), args) {
            (Op::Call(call), _) => {
                let compute = || (call.kernel)(args, rows).map_err(|reason| failure(call, expr, args, rows, reason));
                let array = match self.volatiles {
                    Some(cache) if call.volatile => cache.values((self.program, expr), rows, compute)?,
                    _ => compute()?,
                };
                return Ok(Value::new(array, scalar));
            }
            (Op::Let(body), _) => {
                let operands = array::batch(args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_>>()?, rows);
                let mut context = EvalContext::of_batch(self.program.body(body), &operands, self.is_exact);
                context.volatiles = self.volatiles;
                let value = context.flat(body)?;
                return Ok(Value::new(value.array().clone(), scalar || value.is_scalar()));
            }
            (Op::Not, [value]) => Ok(farro_kernels::compat::boolean::not(value.array().as_boolean())?),
            (Op::IsNull, [value]) => Ok(BooleanArray::new(!&value.valid_rows(rows), None)),
            (Op::IsTrue, [value]) => Ok(BooleanArray::new(value.rows_where(true, rows), None)),
            (Op::Compare(comparison), [left, right]) => predicate::compare(*comparison, left, right, rows),
            (Op::NullSafeEq, [left, right]) => predicate::null_safe_eq(left, right, rows),
            (Op::InList(values), [value]) => predicate::contains(self.program.list(expr), values.array(), value),
            _ => return Err(Error::Internal(format!("cannot evaluate {expr}"))),
        };
        Ok(Value::new(Arc::new(booleans.map_err(|reason| Error::evaluation("comparison", reason))?), scalar))
    }
}

/// An expression's result on each of a dictionary's values, a batch of them at a time. `None` if one fails, or if the
/// results are too large to keep.
fn on_values(program: &Program, expr: &Expr, values: &ArrayRef) -> Option<ArrayRef> {
    const STEP: usize = 8192;
    const MOST_BYTES: usize = 16 << 20;
    let (mut parts, mut bytes) = (Vec::new(), 0);
    for start in (0..values.len()).step_by(STEP) {
        let part = values.slice(start, STEP.min(values.len() - start));
        let results = EvalContext::of_values(program, Some(&part), part.len(), false).flat(expr).ok()?;
        parts.push(results.to_array(part.len()).ok()?);
        bytes += array_bytes(&parts[parts.len() - 1]);
        if bytes > MOST_BYTES && values.len() > STEP {
            return None;
        }
    }
    concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref))).ok()
}

/// A kernel's error, with the values that it met in place of their row, whose number in some batch tells nobody much.
fn failure(call: &Call, expr: &Expr, args: &[Value], rows: usize, error: BoxError) -> Error {
    let error: BoxError = match error.downcast::<Error>() {
        // It names the call inside a lambda that failed.
        Ok(inner) if call.bodies().next().is_some() && matches!(*inner, Error::Evaluation { .. }) => return *inner,
        Ok(inner) => inner,
        Err(other) => other,
    };
    let at = |row: usize| Vec::from_iter(args.iter().map(|arg| Value::new(arg.array().slice(arg.index(row), 1), true)));
    let (row, reason) = match error.downcast_ref() {
        Some(&farro_kernels::Error::Row { kind, row, .. }) if row < rows => {
            let met: Vec<_> = at(row).iter().map(|arg| Literal::new(arg.array().clone()).to_string()).collect();
            (Some(row), format!("{kind} on {}", met.join(" and ")))
        }
        Some(error) if rows > 1 && is_too_large(error) => (None, error.to_string()),
        _ if call.volatile || call.by_row => (None, error.to_string()),
        _ => ((0..rows).find(|&row| (call.kernel)(&at(row), 1).is_err()), error.to_string()),
    };
    let arguments = row.into_iter().flat_map(at).map(|arg| arg.array().clone()).collect();
    let (operation, result) = (call.name.clone(), Some(expr.data_type().clone()));
    Error::Evaluation { operation, reason, call: call.id, arguments, result, source: Some(error) }
}

/// Whether fewer rows at a time may fit.
pub(super) fn is_too_large(error: &farro_kernels::Error) -> bool {
    matches!(error, farro_kernels::Error::TooLong(_) | farro_kernels::Error::TooManyItems(_))
}

fn filtered(value: Value, filter: &FilterPredicate) -> Result<Value> {
    if value.is_scalar() { Ok(value) } else { Ok(Value::new(filter.filter(value.array())?, false)) }
}
