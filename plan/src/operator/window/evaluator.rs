//! How each call gets its values for a page.

use std::sync::Arc;

use farro_expr::aggregate::{PerFrame, Sliding};
use farro_kernels::arrow::array::types::{Float64Type, Int64Type};
use farro_kernels::arrow::array::{ArrayRef, ArrowPrimitiveType, Int64Array, PrimitiveArray};
use farro_kernels::slice::window;

use super::Builder;
use super::boundary::Boundaries;
use super::frame::Frames;
use super::gather::Gather;
use crate::rel::{Ranking, WindowCall, WindowFunction};
use crate::{Result, batch};

/// `frames` is a position among the window's frames.
pub(super) enum Evaluator {
    Rank {
        ranking: Ranking,
        last_dense_rank: i64,
    },
    WrappedOffsets {
        frames: usize,
    },
    Values {
        frames: usize,
        values: PerFrame<ArrayRef>,
    },
    /// The values of the rows that `pick` gave for the page.
    Rows {
        frames: usize,
        pick: PerFrame<Vec<Option<usize>>>,
        picked: Vec<Option<usize>>,
        gather: Gather,
    },
}

impl Evaluator {
    pub fn new(call: &WindowCall, builder: &mut Builder) -> Result<Self> {
        let max_bytes = batch::MAX_BYTES.div_ceil(builder.spec.calls.len());
        let sliding = match &call.function {
            &WindowFunction::Ranking(ranking) => return Ok(Self::Rank { ranking, last_dense_rank: 0 }),
            WindowFunction::OverflowingOffset => {
                return Ok(Self::WrappedOffsets { frames: builder.frames(call.frame) });
            }
            &WindowFunction::Nth(position) => Sliding::Rows(Box::new(move |frames| {
                let mut rows = vec![None; frames.len()];
                window::nth_rows(frames, position, &mut rows)?;
                Ok(rows)
            })),
            &WindowFunction::NthValid { nth, from_end } => {
                let mut valid = builder.column(&call.args[0]).valid_rows();
                let mut pick = window::nth_valid_rows(nth, from_end, move |row| valid(row).map(|row| row.is_some()));
                Sliding::Rows(Box::new(move |frames| {
                    let mut rows = vec![None; frames.len()];
                    pick(frames, &mut rows).map(|()| rows)
                }))
            }
            WindowFunction::Aggregate(function) => {
                function.over_frames(&call.args, &mut |arg| builder.column(arg), max_bytes)?
            }
        };
        let frames = builder.frames(call.frame);
        Ok(match sliding {
            Sliding::Values(values) => Self::Values { frames, values },
            Sliding::Rows(pick) => {
                let default = call.args.get(1).filter(|_| matches!(call.function, WindowFunction::Nth(_)));
                let (values, default) = (builder.column(&call.args[0]), default.map(|arg| builder.column(arg)));
                Self::Rows { frames, pick, picked: Vec::new(), gather: Gather::new(values, default, max_bytes) }
            }
        })
    }

    /// The values for at least one more row of the page that starts at `first`, of which `done` have theirs.
    pub fn evaluate(&mut self, first: usize, done: usize, boundaries: &Boundaries, all: &[Frames]) -> Result<ArrayRef> {
        match self {
            Self::Rank { ranking, last_dense_rank } => rank(*ranking, first, boundaries, last_dense_rank),
            Self::WrappedOffsets { frames } => Ok(Arc::new(Int64Array::from_iter(&all[*frames].wrapped))),
            Self::Values { frames, values } => Ok(values(&all[*frames].ranges[done..])?),
            Self::Rows { frames, pick, picked, gather } => {
                if done == 0 {
                    *picked = pick(&all[*frames].ranges)?;
                }
                gather.next(first + done, &picked[done..])
            }
        }
    }
}

fn rank(ranking: Ranking, first: usize, boundaries: &Boundaries, last_dense_rank: &mut i64) -> Result<ArrayRef> {
    let (partitions, peers) = (&boundaries.partitions.ranges[..], &boundaries.peers.ranges[..]);
    let rows = partitions.len();
    match ranking {
        Ranking::RowNumber => column::<Int64Type>(rows, |out| window::row_number(first, partitions, out)),
        Ranking::Rank => column::<Int64Type>(rows, |out| window::rank(partitions, peers, out)),
        Ranking::DenseRank => column::<Int64Type>(rows, |out| {
            window::dense_rank(first, partitions, peers, *last_dense_rank, out)
                .map(|()| *last_dense_rank = out[rows - 1])
        }),
        Ranking::PercentRank => column::<Float64Type>(rows, |out| window::percent_rank(partitions, peers, out)),
        Ranking::CumeDist => column::<Float64Type>(rows, |out| window::cume_dist(partitions, peers, out)),
        Ranking::Ntile(buckets) => column::<Int64Type>(rows, |out| window::ntile(first, partitions, buckets, out)),
    }
}

fn column<T: ArrowPrimitiveType>(
    rows: usize,
    kernel: impl FnOnce(&mut [T::Native]) -> farro_kernels::Result<()>,
) -> Result<ArrayRef> {
    let mut values = vec![T::Native::default(); rows];
    kernel(&mut values)?;
    Ok(Arc::new(PrimitiveArray::<T>::new(values.into(), None)))
}
