//! Window functions, and the table of those that are not aggregates.

use std::num::NonZeroUsize;

use farro_expr::Expr;
use farro_expr::aggregate::AggregateFunction;
use farro_kernels::arrow::schema::{DataType, FieldRef};
use farro_kernels::spark::order::has_ranks;

use super::{Rel, SortKey, field};

/// Yields the input's columns and then one for each call. The input is sorted by `partition` and then by `order`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Window {
    pub input: Rel,
    pub spec: WindowSpec,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WindowSpec {
    pub partition: Vec<Expr>,
    pub order: Vec<SortKey>,
    pub calls: Vec<WindowCall>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct WindowCall {
    pub function: WindowFunction,
    /// Those that differ from row to row.
    pub args: Vec<Expr>,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum WindowFunction {
    Ranking(Ranking),
    /// The frame's value at this position from 0, or its last. If it has none, the current row's second argument.
    Nth(Option<usize>),
    /// The frame's value at this position from 1, counting only those that are not null, from its start or its end.
    NthValid {
        nth: NonZeroUsize,
        from_end: bool,
    },
    /// An offset of the frame that wrapped around when it was added to the current row's key, or null.
    OverflowingOffset,
    Aggregate(AggregateFunction),
}

/// The functions that have no frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Ranking {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    /// The number, from 1, of the row's bucket among so many.
    Ntile(NonZeroUsize),
}

/// The rows of the partition that a function sees. An end is an offset from the current row, or none for no bound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Frame {
    /// Whether the offsets count rows. Otherwise they are differences in the order's one key, which is an integer, and
    /// zero stands for the row's peers under any order.
    pub by_rows: bool,
    pub start: Option<i64>,
    pub end: Option<i64>,
    pub offsets: Offsets,
}

/// How a range's bounds follow from its offsets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Offsets {
    /// An offset is added to the key.
    Exact,
    /// It is added in the key's own type, and may wrap around, as in Spark.
    Wrapping,
    /// It is the position, from 0, of the sort key that holds each row's bound. The keys need not be integers then.
    SortKeys,
}

impl Frame {
    pub fn measures_the_key(self) -> bool {
        !self.by_rows && [self.start, self.end].into_iter().flatten().any(|offset| offset != 0)
    }

    /// Whether the order has the keys that it measures.
    pub fn suits(self, order: &[SortKey]) -> bool {
        let key = |at: i64| Some(order.get(usize::try_from(at).ok()?)?.expr.data_type());
        match self.offsets {
            _ if !self.measures_the_key() => true,
            Offsets::SortKeys => {
                [Some(0), self.start, self.end].into_iter().flatten().all(|at| key(at).is_some_and(has_ranks))
            }
            // Under Spark, the bounds of other frames may follow the key.
            Offsets::Wrapping => key(0).is_some_and(DataType::is_signed_integer),
            Offsets::Exact => order.len() == 1 && key(0).is_some_and(DataType::is_signed_integer),
        }
    }
}

impl WindowCall {
    /// A call of a function that is not an aggregate, or `None` if that name is not one. Counts must be constants.
    pub fn resolve(name: &str, args: &[Expr], frame: Frame) -> Option<Result<Self, String>> {
        use self::Ranking::*;
        use WindowFunction::{Nth, NthValid, OverflowingOffset};
        let constant = |arg: &Expr| arg.simplified().cast(&DataType::Int64).ok()?.as_literal()?.as_i64();
        let positive = |arg: &Expr| constant(arg).and_then(|count| NonZeroUsize::new(count.try_into().ok()?));
        let call = |function, args: &[Expr]| Self { function, args: args.to_vec(), frame };
        let shift = |sign: i64| {
            let value = args.first().filter(|_| args.len() <= 3)?;
            let offset = Some(args.get(1).map_or(Some(1), constant)?.checked_mul(sign)?);
            let null = Expr::null(value.data_type());
            let default = args.get(2).filter(|&default| default.simplified() != null);
            default.is_none_or(|default| default.data_type() == value.data_type()).then(|| Self {
                function: Nth(Some(0)),
                args: [value].into_iter().chain(default).cloned().collect(),
                frame: Frame { by_rows: true, start: offset, end: offset, offsets: Offsets::Exact },
            })
        };
        let plain = |ranking| args.is_empty().then(|| call(WindowFunction::Ranking(ranking), &[]));
        let found = match name {
            "row_number" => plain(RowNumber),
            "rank" => plain(Rank),
            "dense_rank" => plain(DenseRank),
            "percent_rank" => plain(PercentRank),
            "cume_dist" => plain(CumeDist),
            "ntile" => args
                .first()
                .filter(|_| args.len() == 1)
                .and_then(positive)
                .map(|count| call(WindowFunction::Ranking(Ntile(count)), &[])),
            "lead" => shift(1),
            "lag" => shift(-1),
            "first_value" => (args.len() == 1).then(|| call(Nth(Some(0)), args)),
            "last_value" => (args.len() == 1).then(|| call(Nth(None), args)),
            "nth_value" => args
                .get(1)
                .filter(|_| args.len() == 2)
                .and_then(positive)
                .map(|n| call(Nth(Some(n.get() - 1)), &args[..1])),
            "nth_valid" => args.get(1).filter(|_| args.len() == 2).and_then(constant).and_then(|position| {
                let (nth, from_end) = (NonZeroUsize::new(position.unsigned_abs() as usize)?, position < 0);
                // A frame without a start lets go of the rows behind its end, where such a pick lies.
                let start = frame.start.or(from_end.then_some(-i64::MAX));
                let call = Self { frame: Frame { start, ..frame }, ..call(NthValid { nth, from_end }, &args[..1]) };
                (frame.by_rows || !from_end).then_some(call)
            }),
            "overflowing_offset" => (args.is_empty() && frame.measures_the_key() && frame.offsets != Offsets::SortKeys)
                .then(|| call(OverflowingOffset, &[])),
            _ => return None,
        };
        Some(found.ok_or_else(|| format!("window function {name} with these arguments")))
    }

    /// Whether it must know which rows the order does not tell apart.
    pub fn needs_peers(&self) -> bool {
        match self.function {
            WindowFunction::Ranking(ranking) => !matches!(ranking, Ranking::RowNumber | Ranking::Ntile(_)),
            _ => !self.frame.by_rows && !self.frame.measures_the_key() && self.frame.start.or(self.frame.end).is_some(),
        }
    }

    /// How many rows past the current one it must know to be in the partition, or `usize::MAX` if it needs the end.
    pub fn partition_lookahead(&self) -> usize {
        use self::Ranking::{CumeDist, Ntile, PercentRank};
        match (&self.function, self.frame.end) {
            (WindowFunction::Ranking(PercentRank | CumeDist | Ntile(_)), _) => usize::MAX,
            (WindowFunction::Ranking(_), _) => 0,
            (_, None) => usize::MAX,
            (_, Some(offset)) if self.frame.by_rows => offset.max(0) as usize,
            _ => 0,
        }
    }

    /// The same for the current row's peers.
    pub fn peers_lookahead(&self) -> usize {
        let needs_end = match self.function {
            WindowFunction::Ranking(ranking) => ranking == Ranking::CumeDist,
            _ => self.needs_peers() && self.frame.end.is_some(),
        };
        if needs_end { usize::MAX } else { 0 }
    }

    pub fn field(&self) -> FieldRef {
        use self::Ranking::{CumeDist, PercentRank};
        use WindowFunction::*;
        let (data_type, nullable) = match &self.function {
            Ranking(PercentRank | CumeDist) => (DataType::Float64, false),
            Ranking(_) => (DataType::Int64, false),
            OverflowingOffset => (DataType::Int64, true),
            Nth(_) | NthValid { .. } => (self.args[0].data_type().clone(), true),
            Aggregate(function) => (function.data_type().clone(), function.nullable()),
        };
        field("window", data_type, nullable)
    }
}

impl WindowSpec {
    pub fn exprs(&self) -> Vec<&Expr> {
        let args = self.calls.iter().flat_map(|call| &call.args);
        self.partition.iter().chain(self.order.iter().map(|key| &key.expr)).chain(args).collect()
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let args = self.calls.iter_mut().flat_map(|call| &mut call.args);
        self.partition.iter_mut().chain(self.order.iter_mut().map(|key| &mut key.expr)).chain(args).collect()
    }
}
