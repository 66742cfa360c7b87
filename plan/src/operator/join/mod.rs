//! Joins. One side is built into a table, and the other's batches probe it.
//!
//! Every kind of join is the same three steps: find the pairs whose keys are equal, test the residual on them, and
//! flag the rows that match. The kinds only differ in what they then yield. With no keys every pair is a candidate,
//! which makes it a nested-loop join. A build side too large for memory makes it a Grace hash join.

mod columns;
mod grace;
mod materialize;
mod ordered;
mod probe;
mod rescan;
mod shared;
mod table;

use std::sync::Arc;

use farro_expr::{Comparison, Expr, Predicate, Program};
use farro_kernels::arrow::schema::SchemaRef;

pub(crate) use self::grace::{join_partitions, partition, partition_count};
pub(crate) use self::materialize::Materialized;
pub(crate) use self::ordered::{OrderedJoin, number_rows};
pub(crate) use self::rescan::rescan;
pub use self::shared::SharedTable;
pub(crate) use self::table::Table;
use crate::rel::{JoinKey, JoinKind, JoinOrder, NullKeys};

/// The left side is 0, and the right is 1.
pub(crate) type Side = usize;

/// A join, before its build side is chosen.
#[derive(Clone, Debug)]
pub(crate) struct JoinSpec {
    pub kind: JoinKind,
    pub keys: Vec<JoinKey>,
    pub residual: Option<Expr>,
    pub order: Option<JoinOrder>,
    pub inputs: [SchemaRef; 2],
    /// Which of the join's columns to yield.
    pub projection: Vec<usize>,
}

/// Which of a side's rows are emitted by themselves, apart from any pairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Emit {
    Nothing,
    Matched,
    Unmatched,
    /// Those with no match and no unknown pair, as `NOT IN` wants.
    NullAwareUnmatched,
    /// All of them, each with a mark that says whether it matched.
    Marked,
}

impl JoinSpec {
    pub fn emit(&self, side: Side) -> Emit {
        use JoinKind::*;
        match (self.kind, side) {
            (Left | LeftSingle | LeftAnti, 0) | (Right | RightSingle | RightAnti, 1) | (Full, _) => Emit::Unmatched,
            (LeftSemi, 0) | (RightSemi, 1) => Emit::Matched,
            (LeftMark, 0) | (RightMark, 1) => Emit::Marked,
            (NullAwareAnti, 0) => Emit::NullAwareUnmatched,
            _ => Emit::Nothing,
        }
    }

    pub fn yields_pairs(&self) -> bool {
        use JoinKind::*;
        matches!(self.kind, Inner | Left | Right | Full | LeftSingle | RightSingle)
    }

    /// Whether a row meets its matches from the last to the first.
    fn reverses_matches(&self) -> bool {
        self.order.is_some_and(|order| order.is_hashed) && !self.keys.is_empty()
    }

    /// Whether an unknown pair has another effect than a mismatch.
    fn three_valued(&self) -> bool {
        (0..2).any(|side| matches!(self.emit(side), Emit::NullAwareUnmatched | Emit::Marked))
    }

    /// How a key's nulls act in this join.
    pub fn nulls(&self, key: &JoinKey) -> NullKeys {
        match key.nulls {
            _ if !key.left.nullable() && !key.right.nullable() => NullKeys::Differ,
            NullKeys::Unknown if !self.three_valued() => NullKeys::Differ,
            nulls => nulls,
        }
    }

    pub fn key(&self, index: usize, side: Side) -> &Expr {
        [&self.keys[index].left, &self.keys[index].right][side]
    }

    /// Each key that is a column of the side opposite `build`, with that column, if the rows there whose key `build`
    /// lacks are of no use.
    pub fn filtered_columns(&self, build: Side) -> impl Iterator<Item = (usize, usize)> {
        let droppable = matches!(self.emit(1 - build), Emit::Nothing | Emit::Matched);
        let keys =
            (0..self.keys.len()).filter(move |&key| droppable && self.nulls(&self.keys[key]) == NullKeys::Differ);
        keys.filter_map(move |key| Some((key, self.key(key, 1 - build).as_column()?)))
    }

    /// The side and column that an output column comes from, or `None` for the mark.
    pub fn origin(&self, output: usize) -> Option<(Side, usize)> {
        let column = self.projection[output];
        if self.yields_pairs() {
            return Some(self.locate(column));
        }
        let side = Side::from(self.emit(0) == Emit::Nothing);
        (column < self.inputs[side].fields().len()).then_some((side, column))
    }

    /// Finds a column of the left and right sides together.
    fn locate(&self, column: usize) -> (Side, usize) {
        column.checked_sub(self.inputs[0].fields().len()).map_or((0, column), |column| (1, column))
    }
}

/// A join made ready to run with a given build side.
pub(crate) struct HashJoin {
    spec: JoinSpec,
    build: Side,
    /// Each side's key expressions.
    keys: [Program; 2],
    residual: Option<Condition>,
    /// What a pair must not fail in order to be unknown, given that one of its `IN` keys is null. `None` if being
    /// null is enough.
    possible: Option<Condition>,
}

/// A test of pairs, on a batch of just the columns that it reads.
struct Condition {
    columns: Vec<(Side, usize)>,
    test: Test,
}

enum Test {
    TwoValued(Predicate),
    ThreeValued(Program),
}

impl HashJoin {
    pub fn new(spec: &JoinSpec, build: Side) -> Arc<Self> {
        let keys = [0, 1].map(|side| (0..spec.keys.len()).map(|key| spec.key(key, side).clone()).collect::<Vec<_>>());
        let condition = |expr: &Expr| {
            let columns: Vec<_> = expr.columns().into_iter().collect();
            let expr = expr.remap(|column| columns.partition_point(|&other| other < column));
            let test = match spec.three_valued() {
                true => Test::ThreeValued(Program::new(&[expr])),
                false => Test::TwoValued(Predicate::new(&expr)),
            };
            Condition { columns: columns.into_iter().map(|column| spec.locate(column)).collect(), test }
        };
        let left_width = spec.inputs[0].fields().len();
        let equal =
            |key: &JoinKey| key.left.clone().compare(Comparison::Eq, key.right.remap(|column| column + left_width));
        let mut terms: Vec<_> =
            spec.keys.iter().filter(|key| spec.nulls(key) == NullKeys::Unknown).map(equal).collect();
        if terms.len() == 1 {
            terms.clear();
        }
        Arc::new(Self {
            keys: keys.map(|keys| Program::new(&keys)),
            residual: spec.residual.as_ref().map(condition),
            possible: Expr::and(terms.into_iter().chain(spec.residual.clone())).as_ref().map(condition),
            spec: spec.clone(),
            build,
        })
    }

    fn probe(&self) -> Side {
        1 - self.build
    }

    /// The keys that are not those of an `IN`: two rows that differ in one of them are a mismatch for certain.
    fn equality_keys(&self) -> Vec<usize> {
        (0..self.spec.keys.len()).filter(|&key| self.spec.nulls(&self.spec.keys[key]) != NullKeys::Unknown).collect()
    }
}
