//! Expressions made ready to run on many batches.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use farro_kernels::arrow::array::{Array, ArrayRef, RecordBatch, new_empty_array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::concat::concat;
use farro_kernels::spark::compare::InList;
use farro_kernels::spark::size::array_bytes;

use super::context::{EvalContext, is_too_large};
use super::volatile::{self, VolatileCache};
use crate::expr::{Expr, Op};
use crate::{Error, Result};

/// How many results on dictionaries a program keeps: enough for each thread to find its row group's.
const CACHED_DICTIONARIES: usize = 64;

/// The most that the results on the halves of a batch may come to, so that a wild count is an error and not an abort.
const MAX_JOINED_BYTES: usize = 2 << 30;

/// A list of expressions whose common parts are computed once.
pub struct Program {
    exprs: Vec<Expr>,
    /// The parts that occur more than once.
    shared: HashSet<Expr>,
    /// The shared parts that every row reaches. They go first, so that a branch picks its rows out of their values.
    unconditional: Vec<Expr>,
    lists: HashMap<Expr, OnceLock<InList>>,
    bodies: HashMap<Expr, Program>,
    is_cacheable: bool,
    dictionaries: Mutex<VecDeque<DictionaryResults>>,
}

/// An expression's result on each value of a dictionary, which a scan repeats for a whole row group.
struct DictionaryResults {
    expr: Expr,
    /// Keeps the address from being reused, without keeping the values.
    dictionary: Weak<dyn Array>,
    /// The rows that have used the dictionary so far, until there are results.
    rows: usize,
    results: Option<ArrayRef>,
}

impl Program {
    /// Finds the parts that `exprs` share.
    pub fn new(exprs: &[Expr]) -> Self {
        let (mut seen, mut shared, mut lists) = (HashSet::new(), HashSet::new(), HashMap::new());
        let mut bodies = HashMap::new();
        let mut pending: Vec<&Expr> = exprs.iter().collect();
        while let Some(expr) = pending.pop() {
            if expr.args().is_empty() && !expr.volatile() {
                continue;
            } else if !seen.insert(expr) {
                shared.insert(expr.clone());
                continue;
            } else if matches!(expr.op(), Op::InList(_)) {
                lists.insert(expr.clone(), OnceLock::new());
            } else if let Op::Let(body) = expr.op() {
                bodies.insert(body.clone(), Self::new(std::slice::from_ref(body)));
            }
            pending.extend(expr.args());
        }
        let mut unconditional = Vec::new();
        pending.extend(exprs.iter().filter(|_| !shared.is_empty()));
        while let Some(expr) = pending.pop() {
            if seen.remove(expr) {
                unconditional.extend(shared.get(expr).cloned());
                pending.extend(match expr.op() {
                    Op::And | Op::Or | Op::Case | Op::Coalesce => &expr.args()[..1],
                    Op::MayHold | Op::Fails => &[],
                    _ => expr.args(),
                });
            }
        }
        let is_cacheable = volatile::is_cacheable(exprs);
        Self {
            exprs: exprs.to_vec(),
            shared,
            unconditional,
            lists,
            bodies,
            is_cacheable,
            dictionaries: Mutex::default(),
        }
    }

    /// One array for each expression. A bare column keeps its layout; all else has its logical type.
    ///
    /// A batch on which a call would make too much at once is evaluated in halves.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<Vec<ArrayRef>> {
        let join = |halves: [Vec<ArrayRef>; 2]| {
            if halves.iter().flatten().map(|array| array_bytes(array)).sum::<usize>() > MAX_JOINED_BYTES {
                return None;
            }
            halves[0]
                .iter()
                .zip(&halves[1])
                .map(|(first, second)| concat(&[first.as_ref(), second.as_ref()]).ok())
                .collect()
        };
        in_halves(batch, &VolatileCache::default(), &|part, cache| self.evaluate_once(part, cache), &join)
    }

    /// The same for a caller that does its own halving, which keeps it from holding all the results at once.
    pub fn evaluate_once(&self, batch: &RecordBatch, volatiles: &VolatileCache) -> Result<Vec<ArrayRef>> {
        let rows = batch.num_rows();
        if rows == 0 {
            return Ok(self.exprs.iter().map(|expr| new_empty_array(expr.data_type())).collect());
        }
        self.run(batch, volatiles, |context| {
            let mut arrays = Vec::with_capacity(self.exprs.len());
            for expr in &self.exprs {
                arrays.push(context.value(expr)?.into_array(rows)?);
            }
            Ok(arrays)
        })
    }

    /// Whether its results may take much more than its input: it computes or repeats values of no fixed width, or many.
    pub fn may_grow(&self) -> bool {
        const FEW: usize = 16;
        let mut read = HashSet::new();
        let added = Vec::from_iter(self.exprs.iter().filter(|expr| expr.as_column().is_none_or(|at| !read.insert(at))));
        let is_small = |expr: &&Expr| {
            expr.data_type().is_primitive()
                || *expr.data_type() == DataType::Boolean
                || expr.as_literal().is_some_and(|value| value.array().is_null(0) && !expr.data_type().is_nested())
        };
        added.len() > FEW || !added.iter().all(is_small)
    }

    /// The bytes of its constant lists, maps and structs, of which a function may make a copy for each row.
    pub fn constant_bytes(&self) -> usize {
        let mut bytes = self.bodies.values().map(Self::constant_bytes).sum();
        let mut add = |expr: &Expr| {
            bytes += expr.as_literal().filter(|_| expr.data_type().is_nested()).map_or(0, |of| array_bytes(of.array()));
        };
        self.exprs.iter().for_each(|expr| expr.walk(&mut add));
        bytes
    }

    /// Whether it may be evaluated again on some of the same rows.
    pub fn is_repeatable(&self) -> bool {
        !self.exprs.iter().any(Expr::volatile)
    }

    /// Most batches raise no error even if every operand is computed on every row. One that does is evaluated again.
    fn run<T>(
        &self,
        batch: &RecordBatch,
        volatiles: &VolatileCache,
        evaluate: impl Fn(&EvalContext<'_>) -> Result<T>,
    ) -> Result<T> {
        if self.is_repeatable() {
            let context = EvalContext::of_batch(self, batch, false);
            match self
                .unconditional
                .iter()
                .try_for_each(|expr| context.value(expr).map(drop))
                .and_then(|()| evaluate(&context))
            {
                Err(Error::Evaluation { .. }) => {}
                outcome => return outcome,
            }
        }
        let mut context = EvalContext::of_batch(self, batch, true);
        if self.is_cacheable {
            context.volatiles = Some(volatiles);
        } else {
            volatiles.bypass();
        }
        evaluate(&context)
    }

    pub(super) fn is_shared(&self, expr: &Expr) -> bool {
        self.shared.contains(expr)
    }

    pub(super) fn body(&self, body: &Expr) -> &Self {
        &self.bodies[body]
    }

    /// Where the prepared form of an in-list of this program is kept.
    pub(super) fn list(&self, expr: &Expr) -> &OnceLock<InList> {
        &self.lists[expr]
    }

    /// The results on a dictionary that `rows` more rows use. They are computed once it has had half as many rows as
    /// it has values, so that a dictionary that is soon replaced costs little more than its rows would.
    pub(super) fn on_dictionary(
        &self,
        expr: &Expr,
        dictionary: &ArrayRef,
        rows: usize,
        compute: impl FnOnce() -> Option<ArrayRef>,
    ) -> Option<ArrayRef> {
        let (seen, known) = self.with_entry(expr, dictionary, |entry| {
            entry.rows += rows;
            (entry.rows, entry.results.clone())
        });
        if known.is_some() || seen < dictionary.len() / 2 {
            return known;
        }
        let results = compute();
        // After a failure, as many rows go by before it is tried again.
        self.with_entry(expr, dictionary, |entry| (entry.rows, entry.results) = (0, results.clone()));
        results
    }

    fn with_entry<T>(&self, expr: &Expr, dictionary: &ArrayRef, visit: impl FnOnce(&mut DictionaryResults) -> T) -> T {
        let mut entries = self.dictionaries.lock().unwrap_or_else(PoisonError::into_inner);
        let same = |entry: &DictionaryResults| std::ptr::addr_eq(entry.dictionary.as_ptr(), Arc::as_ptr(dictionary));
        let at = entries.iter().position(|entry| same(entry) && entry.expr == *expr).unwrap_or_else(|| {
            entries.retain(|entry| entry.dictionary.strong_count() > 0);
            entries.truncate(CACHED_DICTIONARIES - 1);
            let dictionary = Arc::downgrade(dictionary);
            entries.push_front(DictionaryResults { expr: expr.clone(), dictionary, rows: 0, results: None });
            0
        });
        visit(&mut entries[at])
    }
}

/// `join` gives `None` if the results on two halves are too large together.
fn in_halves<T>(
    batch: &RecordBatch,
    volatiles: &VolatileCache,
    evaluate: &impl Fn(&RecordBatch, &VolatileCache) -> Result<T>,
    join: &impl Fn([T; 2]) -> Option<T>,
) -> Result<T> {
    let (rows, outcome) = (batch.num_rows(), evaluate(batch, volatiles));
    match &outcome {
        Err(Error::Evaluation { source: Some(source), .. })
            if rows > 1 && source.downcast_ref().is_some_and(is_too_large) && volatiles.rewind() =>
        {
            let half = |start, rows| in_halves(&batch.slice(start, rows), volatiles, evaluate, join);
            join([half(0, rows / 2)?, half(rows / 2, rows - rows / 2)?]).map_or(outcome, Ok)
        }
        _ => {
            volatiles.commit();
            outcome
        }
    }
}

/// A condition that selects rows.
pub struct Predicate(Program);

impl Predicate {
    /// Prepares a boolean expression.
    pub fn new(condition: &Expr) -> Self {
        Self(Program::new(std::slice::from_ref(condition)))
    }

    /// Whether it may be evaluated again on some of the same rows.
    pub fn is_repeatable(&self) -> bool {
        self.0.is_repeatable()
    }

    /// See [`Program::constant_bytes`].
    pub fn constant_bytes(&self) -> usize {
        self.0.constant_bytes()
    }

    /// The rows where the condition is true. A conjunct that can fail sees only the rows that passed those before it.
    pub fn evaluate(&self, batch: &RecordBatch) -> Result<BooleanBuffer> {
        let join = |halves: [BooleanBuffer; 2]| {
            let mut rows = BooleanBufferBuilder::new(0);
            halves.iter().for_each(|half| rows.append_buffer(half));
            Some(rows.finish())
        };
        in_halves(batch, &VolatileCache::default(), &|part, cache| self.evaluate_once(part, cache), &join)
    }

    /// See [`Program::evaluate_once`].
    pub fn evaluate_once(&self, batch: &RecordBatch, volatiles: &VolatileCache) -> Result<BooleanBuffer> {
        if batch.num_rows() == 0 {
            return Ok(BooleanBuffer::new_unset(0));
        }
        self.0.run(batch, volatiles, |context| context.select(&self.0.exprs[0]))
    }
}

impl Expr {
    /// The value of an expression that reads no column.
    pub fn evaluate_alone(&self) -> Result<ArrayRef> {
        let program = Program::new(std::slice::from_ref(self));
        EvalContext::of_values(&program, None, 1, true).flat(self)?.to_array(1)
    }
}
