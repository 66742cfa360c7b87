//! Covariances, correlations and regressions, and the moments from which Spark makes those, skewness and kurtosis.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Float64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::grouped::fold;
use farro_kernels::slice::aggregate::moments::{
    Comoments, add_higher, add_pair, merge_higher, merge_keeping_means, merge_pairs,
};
use farro_kernels::slice::window::fold_in_order;

use super::sum::{floats, strict_cast};
use crate::aggregate::accumulator::{as_struct, native};
use crate::aggregate::{Accumulator, Column, Definition, Implementation, Rows, Sliding};
use crate::function::options::choice;
use crate::signature::{Declaration, Returns, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

choice! {
    /// Whether a state of no values is merged by the general formula, which rounds the other's means once more.
    enum EmptyState = "empty_state" { Merged = "MERGED", Skipped = "SKIPPED" }
}

pub(super) fn definitions() -> Vec<Definition> {
    let standard = |names, description| {
        let pair = [("x", Type::Number), ("y", Type::Number)];
        Declaration::standard(names, description).takes(pair, Type::Float64).nulls(Nulls::Handled)
    };
    let spark = |name, description, parameters: &[&'static str], width| {
        let moments = Returns::Derived(Type::Struct, format!("struct<{}>", vec!["fp64"; width].join(",")));
        let parameters = parameters.iter().map(|&name| (name, Type::Float64));
        Declaration::spark(name, description).takes(parameters, moments).nulls(Nulls::Handled)
    };
    let merged = "The same of all the values that these are of.";
    let regression = |names, description, bind| {
        let pair = [("y", Type::Number), ("x", Type::Number)];
        Definition {
            declaration: Declaration::standard(names, description).takes(pair, Type::Float64).nulls(Nulls::Handled),
            bind,
        }
    };
    vec![
        Definition {
            declaration: standard(&["corr"], "Pearson's correlation, or null if `x` or `y` does not vary."),
            bind: |_| {
                of_pairs(|[_, _, _, products, x_squares, y_squares]| {
                    (x_squares != 0.0 && y_squares != 0.0).then(|| products / (x_squares.sqrt() * y_squares.sqrt()))
                })
            },
        },
        Definition {
            declaration: standard(&["covar_samp", "covar"], "The covariance of a sample."),
            bind: |_| of_pairs(|[count, _, _, products, ..]| (count > 1.0).then(|| products / (count - 1.0))),
        },
        Definition {
            declaration: standard(&["covar_pop"], "The covariance of a population."),
            bind: |_| of_pairs(|[count, _, _, products, ..]| (count > 0.0).then(|| products / count)),
        },
        regression(&["regr_slope"], "The slope of the least-squares line, or null if `x` does not vary.", |_| {
            of_pairs(|[_, _, _, products, _, x_squares]| (x_squares != 0.0).then(|| products / x_squares))
        }),
        regression(&["regr_intercept"], "Its `y` where `x` is 0.", |_| {
            of_pairs(|[_, y, x, products, _, x_squares]| (x_squares != 0.0).then(|| y - products / x_squares * x))
        }),
        regression(&["regr_r2"], "The square of `corr`.", |_| {
            of_pairs(|[_, _, _, products, y_squares, x_squares]| {
                (x_squares != 0.0 && y_squares != 0.0).then(|| products * products / (x_squares * y_squares))
            })
        }),
        regression(&["regr_avgy"], "The mean of `y` where neither is null.", |_| of_pairs(part::<1>)),
        regression(&["regr_avgx"], "The same of `x`.", |_| of_pairs(part::<2>)),
        regression(&["regr_sxy"], "The sum of the products of their deviations.", |_| of_pairs(part::<3>)),
        regression(&["regr_syy"], "The sum of the squares of those of `y`.", |_| of_pairs(part::<4>)),
        regression(&["regr_sxx"], "The same of `x`.", |_| of_pairs(part::<5>)),
        Definition {
            declaration: Declaration::standard(&["regr_count"], "The number of rows where neither is null.")
                .takes([("y", Type::Number), ("x", Type::Number)], Type::Int64)
                .nulls(Nulls::Never),
            bind: |_| {
                let counts = Implementation::new(Moments::<6>::new(false), DataType::Int64);
                Some(counts.finish(|state| strict_cast(&state[0], &DataType::Int64)).single_phase())
            },
        },
        Definition {
            declaration: spark(
                "higher_moments",
                "`moments`, and the sums of the deviations' third and fourth powers.",
                &["x"],
                5,
            ),
            bind: |_| Some(buffer::<5>(false)),
        },
        Definition {
            declaration: spark("merge_higher_moments", merged, &["count", "mean", "squares", "cubes", "fourths"], 5)
                .option::<EmptyState>(),
            bind: |call| Some(buffer::<5>(call.options.get() == Some(EmptyState::Skipped)).takes_states()),
        },
        Definition {
            declaration: spark(
                "comoments",
                "The count, the two means, the sum of the deviations' products, and the two sums of their squares.",
                &["x", "y"],
                6,
            ),
            bind: |_| Some(buffer::<6>(false)),
        },
        Definition {
            declaration: spark(
                "merge_comoments",
                merged,
                &["count", "x", "y", "products", "x_squares", "y_squares"],
                6,
            )
            .option::<EmptyState>(),
            bind: |call| Some(buffer::<6>(call.options.get() == Some(EmptyState::Skipped)).takes_states()),
        },
    ]
}

/// One of the comoments, unless there are no pairs.
fn part<const AT: usize>(comoments: Comoments) -> Option<f64> {
    (comoments[0] > 0.0).then_some(comoments[AT])
}

fn of_pairs(result: fn(Comoments) -> Option<f64>) -> Option<Implementation> {
    let finish = move |state: &[ArrayRef]| {
        let parts: [_; 6] = std::array::from_fn(|part| native::<f64>(&state[part]));
        let results = (0..state[0].len()).map(|group| result(parts.each_ref().map(|part| part[group])));
        Ok(Arc::new(results.collect::<Float64Array>()) as ArrayRef)
    };
    Some(Implementation::new(Moments::<6>::new(false), DataType::Float64).finish(finish).single_phase())
}

fn buffer<const N: usize>(keeps_means: bool) -> Implementation
where
    [f64; N]: Formulas,
{
    let result = DataType::Struct(struct_fields(vec![DataType::Float64; N]));
    Implementation::new(Moments::<N>::new(keeps_means), result).finish(as_struct).single_phase()
}

/// How a state takes in a row's first and last arguments, and another state.
trait Formulas {
    /// How many of its parts are means.
    const MEANS: usize;

    fn add(self, row: [f64; 2]) -> Self;
    fn merge(self, other: Self) -> Self;
}

impl Formulas for [f64; 5] {
    const MEANS: usize = 1;

    #[inline(always)]
    fn add(self, [value, _]: [f64; 2]) -> Self {
        add_higher(self, value)
    }

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        merge_higher(self, other)
    }
}

impl Formulas for [f64; 6] {
    const MEANS: usize = 2;

    #[inline(always)]
    fn add(self, pair: [f64; 2]) -> Self {
        add_pair(self, pair)
    }

    #[inline(always)]
    fn merge(self, other: Self) -> Self {
        merge_pairs(self, other)
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Moments<const N: usize> {
    states: Vec<[f64; N]>,
    keeps_means: bool,
}

impl<const N: usize> Moments<N> {
    fn new(keeps_means: bool) -> Self {
        Self { states: Vec::new(), keeps_means }
    }
}

impl<const N: usize> Accumulator for Moments<N>
where
    [f64; N]: Formulas,
{
    fn name(&self) -> &'static str {
        "moments"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Float64; N]
    }

    fn resize(&mut self, groups: usize) {
        self.states.resize(groups, [0.0; N]);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let (x, y) = (rows.floats(0)?, rows.floats(rows.columns.len() - 1)?);
        Ok(fold(rows.groups(), &mut self.states, |state, row| *state = state.add([x[row], y[row]]))?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let parts = (0..N).map(|part| rows.floats(part)).collect::<Result<Vec<_>>>()?;
        let theirs = |row: usize| std::array::from_fn(|part| parts[part][row]);
        let merge = |ours: [f64; N], theirs| match self.keeps_means {
            true => merge_keeping_means(ours, theirs, <[f64; N]>::MEANS, Formulas::merge),
            false => ours.merge(theirs),
        };
        Ok(fold(rows.groups(), &mut self.states, |state, row| *state = merge(*state, theirs(row)))?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(columns(&self.states[groups]))
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<[f64; N]>()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let (mut x, mut y) = (floats(&arguments[0]), floats(&arguments[arguments.len() - 1]));
        let pair = move |row| -> Result<_> { Ok(x(row)?.zip(y(row)?).map(<[f64; 2]>::from)) };
        let mut slide = fold_in_order([0.0; N], pair, Formulas::add);
        Ok(Some(Sliding::Values(Box::new(move |frames| {
            let mut states = vec![[0.0; N]; frames.len()];
            slide(frames, &mut states).map(|()| columns(&states))
        }))))
    }
}

/// A column for each part of the states.
pub(super) fn columns<const N: usize>(states: &[[f64; N]]) -> Vec<ArrayRef> {
    let column = |part: usize| Float64Array::from_iter_values(states.iter().map(|state| state[part]));
    (0..N).map(|part| Arc::new(column(part)) as ArrayRef).collect()
}
