//! `running_sum`, which is the sum that Spark keeps when it checks each addition.

use std::ops::{Range, RangeInclusive};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, ArrowNativeTypeOp, Int64Array};
use farro_kernels::arrow::buffer::i256;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cmp::neq;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::slice::aggregate::grouped;
use farro_kernels::spark::values::integers;

use super::sum::{ExactSums, bounds, decimals, exact_state, retype, sum_type};
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, PerFrame, Rows, Sliding, slide};
use crate::signature::{Declaration, Returns, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let description =
        "The sum in the call's output type. It is zero over no values, and null if it overflowed at any row.";
    let declaration = Declaration::spark("running_sum", description)
        .takes([("x", Type::Int64)], Type::Int64)
        .takes([("x", Type::Decimal)], Returns::Derived(Type::Decimal, "decimal?<38,S1>".into()))
        .nulls(Nulls::Handled);
    vec![Definition { declaration, bind }]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let result = match (sum_type(&call.args[0])?, call.declared?) {
        (DataType::Int64, declared @ (DataType::Int32 | DataType::Int64)) => declared.clone(),
        (DataType::Decimal128(_, scale), declared @ DataType::Decimal128(_, wanted)) if scale == *wanted => {
            declared.clone()
        }
        _ => return None,
    };
    let sums = RunningSums { sums: ExactSums::default(), result: result.clone(), reach: 0 };
    (call.phase.takes_rows() || call.args[0] == result).then(|| Implementation::new(sums, result).intermediate_value())
}

/// A sum of months has 32 bits.
fn limits(result: &DataType) -> RangeInclusive<i128> {
    if *result == DataType::Int32 { i32::MIN.into()..=i32::MAX.into() } else { bounds(result) }
}

/// Sums that must stay within the bounds of a type at every row. Any carry marks one that did not.
#[derive(Clone, Debug, PartialEq)]
struct RunningSums {
    sums: ExactSums,
    result: DataType,
    /// No sum has been further from zero than this. While that is within bounds, no row needs checking.
    reach: u128,
}

impl RunningSums {
    fn add<T: Copy + Into<i128>>(&mut self, values: &[T], groups: grouped::Groups) -> Result<()> {
        let bounds = limits(&self.result);
        self.reach = self.reach.saturating_add(grouped::sum_bound(values));
        if self.reach <= *bounds.end() as u128 {
            return self.sums.add(values, groups);
        }
        let ExactSums { low, carries } = &mut self.sums;
        Ok(grouped::bounded_sum(values, groups, bounds, low, |group| carries.add(group, 1))?)
    }
}

impl Accumulator for RunningSums {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn state_types(&self) -> Vec<DataType> {
        self.sums.state_types()
    }

    fn resize(&mut self, groups: usize) {
        self.sums.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        match integers(&rows.columns[0]) {
            Some(values) => self.add(&values[..], rows.groups()),
            None => self.add(&rows.values::<i128>(0)[..], rows.groups()),
        }
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)?;
        self.sums.carries.merge(rows, self.sums.low.len())
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        self.sums.state(groups)
    }

    fn finish(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        let overflowed = neq(&state[1], &Int64Array::new_scalar(0))?;
        let sums = if overflowed.true_count() == 0 { state[0].clone() } else { nullif(&state[0], &overflowed)? };
        retype(sums.as_primitive().clone(), &self.result)
    }

    fn bytes(&self) -> usize {
        self.sums.bytes()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let (column, bounds) = (&arguments[0], limits(&self.result));
        Ok(Some(Sliding::Values(match column.data_type {
            DataType::Decimal128(19.., _) => prefix_sums(column, bounds, i256::from_i128, i256::as_i128),
            _ => prefix_sums(column, bounds, |value| value, |sum| sum),
        })))
    }
}

/// Keeps a frame's sum with the least and the greatest of its prefixes' sums, which tell if it overflows at any row.
/// No sum of the column's values overflows a `T`.
fn prefix_sums<T: ArrowNativeTypeOp + Ord>(
    column: &Column,
    bounds: RangeInclusive<i128>,
    widen: impl Fn(i128) -> T + Copy + Send + 'static,
    narrow: impl Fn(T) -> i128 + Copy + Send + 'static,
) -> PerFrame<Vec<ArrayRef>> {
    let mut value = column.values::<i128>(1, decimals);
    let combine = |[sum, least, greatest]: [T; 3], later: [T; 3]| {
        let [sum, later_least, later_greatest] = later.map(|part| part.add_wrapping(sum));
        Ok([sum, least.min(later_least), greatest.max(later_greatest)])
    };
    let mut sums = slide([T::ZERO; 3], move |row| Ok(value(row)?.map(|value| [widen(value); 3])), combine);
    let (floor, ceiling) = (widen(*bounds.start()), widen(*bounds.end()));
    let state = move |[sum, least, greatest]: [T; 3]| {
        if floor <= least && greatest <= ceiling { (narrow(sum), 0) } else { (0, 1) }
    };
    Box::new(move |frames| Ok(exact_state(sums(frames)?.into_iter().map(state).unzip())))
}
