//! The few kinds of state from which every aggregate function's result is made.

use std::ops::Range;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::Bitmap;

use super::extreme::{self, Pick};
use super::moments::Moments;
use super::sketch::Sketches;
use super::total::{Counts, ExactTotals, FloatTotals, RunningTotals};
use crate::Result;

/// What is kept for each group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum State {
    Count,
    /// The sum of integers or of unscaled decimals, which never overflows.
    ExactTotal,
    /// The same, but spoilt for good once it leaves the range of this type.
    RunningTotal(DataType),
    FloatTotal,
    Min(DataType),
    Max(DataType),
    Any(DataType),
    Last(DataType),
    /// The count, the mean and the sum of squared deviations from it.
    Moments {
        as_spark: bool,
    },
    /// An estimate of the number of distinct values.
    Sketch,
}

impl State {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Count => "count",
            Self::ExactTotal | Self::RunningTotal(_) | Self::FloatTotal => "sum",
            Self::Min(_) => "min",
            Self::Max(_) => "max",
            Self::Any(_) => "any",
            Self::Last(_) => "last",
            Self::Moments { .. } => "moments",
            Self::Sketch => "sketch",
        }
    }

    /// The columns that hold it between stages.
    pub fn types(&self) -> Vec<DataType> {
        match self {
            Self::Count => vec![DataType::Int64],
            Self::ExactTotal | Self::RunningTotal(_) => vec![super::total::LOW_BITS, DataType::Int64],
            Self::FloatTotal => vec![DataType::Float64],
            Self::Min(data_type) | Self::Max(data_type) | Self::Any(data_type) | Self::Last(data_type) => {
                vec![data_type.clone()]
            }
            Self::Moments { .. } => vec![DataType::Float64; 3],
            Self::Sketch => vec![DataType::BinaryView],
        }
    }

    pub(super) fn accumulator(&self) -> Result<Box<dyn Accumulator>> {
        Ok(match self {
            Self::Count => Box::new(Counts::default()),
            Self::ExactTotal => Box::new(ExactTotals::default()),
            Self::FloatTotal => Box::new(FloatTotals::default()),
            Self::Min(data_type) => extreme::accumulator(data_type, Pick::Least)?,
            Self::Max(data_type) => extreme::accumulator(data_type, Pick::Greatest)?,
            Self::Any(data_type) => extreme::accumulator(data_type, Pick::First)?,
            Self::Last(data_type) => extreme::accumulator(data_type, Pick::Last)?,
            Self::RunningTotal(data_type) => Box::new(RunningTotals::within(super::finish::bounds(data_type))),
            &Self::Moments { as_spark } => Box::new(Moments { states: Vec::new(), as_spark }),
            Self::Sketch => Box::new(Sketches::default()),
        })
    }
}

/// One kind of state, for every group.
pub(super) trait Accumulator: Send {
    /// Adds empty states until there are `groups`.
    fn resize(&mut self, groups: usize);

    /// Takes in values.
    fn update(&mut self, rows: &Rows) -> Result<()>;

    /// Takes in what [`states`](Self::states) gave.
    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>>;

    fn bytes(&self) -> usize;

    /// A bound on one group's state, in bytes.
    fn widest_state(&self) -> usize {
        32
    }
}

/// A batch as an accumulator sees it.
pub(super) struct Rows<'a> {
    /// Each row's group.
    pub ids: &'a [u32],
    /// How many groups there are.
    pub groups: usize,
    pub columns: &'a [ArrayRef],
    /// The rows to skip, if there are any.
    pub nulls: Option<NullBuffer>,
}

impl<'a> Rows<'a> {
    pub fn new(ids: &'a [u32], groups: usize, columns: &'a [ArrayRef]) -> Self {
        Self { ids, groups, columns, nulls: crate::batch::rows_without_nulls(columns) }
    }

    /// The rows that count, as the kernels take them.
    pub fn mask(&self) -> Option<Bitmap<'_>> {
        self.nulls.as_ref().map(|nulls| nulls.inner().into())
    }

    /// Calls `visit` with the index and the group of each row that counts.
    #[inline(always)]
    pub fn for_each(&self, mut visit: impl FnMut(usize, usize)) {
        let visit = |row| visit(row, self.ids[row] as usize);
        match self.nulls.as_ref().filter(|nulls| nulls.null_count() > 0) {
            Some(nulls) => nulls.valid_indices().for_each(visit),
            None => (0..self.ids.len()).for_each(visit),
        }
    }

    /// Calls `visit` with the value and the group of each row that counts.
    #[inline(always)]
    pub fn for_each_value<T: Copy>(&self, values: &[T], mut visit: impl FnMut(T, usize)) {
        match self.nulls {
            None => values.iter().zip(self.ids).for_each(|(&value, &id)| visit(value, id as usize)),
            Some(_) => self.for_each(|row, group| visit(values[row], group)),
        }
    }
}
