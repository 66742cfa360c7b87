//! `sum` and `sum0`.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, Decimal128Array, Float64Array, Int64Array};
use farro_kernels::arrow::buffer::i256;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cast::{CastOptions, cast, cast_with_options};
use farro_kernels::slice::aggregate::{Summable, grouped, max, min, sum};
use farro_kernels::slice::window::float_sums;
use farro_kernels::spark::values::integers;
use farro_kernels::spark::{self, Mode};

use crate::aggregate::accumulator::native;
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding, slide};
use crate::function::Overflow;
use crate::signature::{Declaration, Returns, Type};
use crate::{Error, Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declare = |names, description| {
        Declaration::standard(names, description)
            .takes([("x", Type::Integer)], Type::Int64)
            .takes([("x", Type::Float)], Type::Float64)
            .takes([("x", Type::Decimal)], Returns::Derived(Type::Decimal, "decimal?<38,S1>".into()))
            .option::<Overflow>()
            .nulls(Nulls::Handled)
    };
    vec![
        Definition {
            declaration: declare(&["sum"], "The sum. Only the total can overflow, whatever the order of the rows."),
            bind: |call| Some(bind(call)?.null_if_empty()),
        },
        Definition {
            declaration: declare(&["sum0"], "The same sum, but zero over no values."),
            bind: |call| Some(bind(call)?.never_null(call.options.get() != Some(Overflow::Silent))),
        },
    ]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let result = sum_type(&call.args[0])?;
    let narrowing = Narrowing::new(call, result.clone());
    let can_fail = narrowing.can_fail(&call.args[0]);
    Some(
        summing(&call.args[0], result)
            .finish(move |state| narrowing.sums(state))
            .can_fail(can_fail)
            .intermediate_value(),
    )
}

/// The widest type of a number's kind.
pub(super) fn sum_type(input: &DataType) -> Option<DataType> {
    match input {
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => Some(DataType::Int64),
        DataType::Float32 | DataType::Float64 => Some(DataType::Float64),
        DataType::Decimal128(_, scale) => Some(DataType::Decimal128(38, *scale)),
        _ => None,
    }
}

/// A function whose first state is the sum of numbers of this type.
pub(super) fn summing(input: &DataType, result: DataType) -> Implementation {
    match input.is_floating() {
        true => Implementation::new(FloatSums::default(), result),
        false => Implementation::new(ExactSums::default(), result),
    }
}

/// Brings exact values to an integer or decimal type, as a call's `overflow` option says.
pub(super) struct Narrowing {
    name: &'static str,
    overflow: Overflow,
    pub to: DataType,
}

impl Narrowing {
    pub fn new(call: &BindContext, to: DataType) -> Self {
        Self { name: call.name, overflow: call.options.get().unwrap_or(Overflow::Error), to }
    }

    /// Narrower values would need more rows than there can be.
    pub fn can_fail(&self, input: &DataType) -> bool {
        self.overflow == Overflow::Error && matches!(input, DataType::Int64 | DataType::Decimal128(26.., _))
    }

    /// The sums in a state of [`summing`].
    pub fn sums(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        let Some(low) = state[0].as_primitive_opt::<Decimal128Type>() else { return Ok(state[0].clone()) };
        if all_within(&low.values()[..], &bounds(&self.to))? && all_within(&native::<i64>(&state[1])[..], &(0..=0))? {
            return retype(low.clone(), &self.to);
        }
        self.narrow(totals(state).map(Some))
    }

    pub fn narrow(&self, values: impl Iterator<Item = Option<i256>>) -> Result<ArrayRef> {
        let bounds = bounds(&self.to);
        let narrow = |value: i256| match (value.to_i128(), self.overflow) {
            (Some(value), _) if bounds.contains(&value) => Ok(Some(value)),
            (_, Overflow::Saturate) => Ok(Some(if value.is_negative() { *bounds.start() } else { *bounds.end() })),
            (_, Overflow::Silent) => Ok(self.to.is_integer().then(|| i128::from(value.as_i128() as i64))),
            (_, Overflow::Error) => {
                Err(Error::evaluation(self.name, format!("overflow: the result does not fit {}", self.to)))
            }
        };
        retype(values.map(|value| value.map_or(Ok(None), narrow)).collect::<Result<_>>()?, &self.to)
    }
}

fn all_within<T: Summable + PartialOrd>(values: &[T], bounds: &RangeInclusive<T>) -> Result<bool> {
    Ok([min(values, None)?, max(values, None)?].iter().flatten().all(|end| bounds.contains(end)))
}

/// The low bits and the carries of each sum in a state of [`ExactSums`].
pub(super) fn parts(state: &[ArrayRef]) -> impl Iterator<Item = (i128, i64)> {
    let low = state[0].as_primitive::<Decimal128Type>().values();
    low.iter().copied().zip(state[1].as_primitive::<Int64Type>().values().iter().copied())
}

/// The sums themselves.
pub(super) fn totals(state: &[ArrayRef]) -> impl Iterator<Item = i256> {
    parts(state).map(|(low, carry)| i256::from_i128(low).wrapping_add(i256::from_parts(0, carry.into())))
}

/// The unscaled values of a decimal type, or those of the widest integer.
pub(super) fn bounds(data_type: &DataType) -> RangeInclusive<i128> {
    match *data_type {
        DataType::Decimal128(precision, _) => 1 - 10i128.pow(precision.into())..=10i128.pow(precision.into()) - 1,
        _ => i64::MIN.into()..=i64::MAX.into(),
    }
}

/// Unscaled values, known to be within [`bounds`], as a decimal or integer column.
pub(super) fn retype(values: Decimal128Array, data_type: &DataType) -> Result<ArrayRef> {
    match data_type {
        DataType::Decimal128(..) => Ok(Arc::new(values.with_data_type(data_type.clone()))),
        _ => strict_cast(&values.unary::<_, Int64Type>(|value| value as i64), data_type),
    }
}

pub(super) fn strict_cast(values: &dyn Array, data_type: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(values, data_type, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// The type of the column that holds a sum's low 128 bits.
const LOW_BITS: DataType = DataType::Decimal128(38, 0);

/// Integers or decimals, as decimals.
pub(super) fn decimals(page: ArrayRef) -> Result<ArrayRef> {
    Ok(if page.data_type().is_integer() { spark::cast::cast(&page, &LOW_BITS, Mode::Legacy)? } else { page })
}

/// The columns of a state of [`ExactSums`].
pub(super) fn exact_state((low, carries): (Vec<i128>, Vec<i64>)) -> Vec<ArrayRef> {
    vec![Arc::new(Decimal128Array::from(low).with_data_type(LOW_BITS)), Arc::new(Int64Array::from(carries))]
}

/// Sums of integers or of unscaled decimals, as `low + carries * 2^128`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct ExactSums {
    pub low: Vec<i128>,
    pub carries: Carries,
}

/// A number for each group, up to the last that has had a carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Carries(Vec<i64>);

impl Carries {
    #[cold]
    pub fn add(&mut self, group: usize, carry: i64) {
        self.0.resize(self.0.len().max(group + 1), 0);
        self.0[group] += carry;
    }

    /// Takes in those of a batch of states.
    pub fn merge(&mut self, rows: &Rows, groups: usize) -> Result<()> {
        let carries: &[i64] = &rows.values(1);
        if !all_within(carries, &(0..=0))? {
            self.0.resize(groups, 0);
            grouped::fold(rows.groups(), &mut self.0, |carry, row| *carry += carries[row])?;
        }
        Ok(())
    }
}

impl ExactSums {
    pub fn add<T: Copy + Into<i128>>(&mut self, values: &[T], groups: grouped::Groups) -> Result<()> {
        Ok(grouped::sum(values, groups, &mut self.low, |group, carry| self.carries.add(group, carry))?)
    }

    /// Adds to the only group a total that was summed on vectors.
    fn add_total(&mut self, total: i256) {
        let (low, high) = total.wrapping_add(i256::from_i128(self.low[0])).to_parts();
        self.low[0] = low as i128;
        match high as i64 + i64::from(self.low[0] < 0) {
            0 => {}
            carry => self.carries.add(0, carry),
        }
    }
}

impl Accumulator for ExactSums {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![LOW_BITS, DataType::Int64]
    }

    fn resize(&mut self, groups: usize) {
        self.low.resize(groups, 0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        match (integers(&rows.columns[0]), self.low.len()) {
            (Some(values), 1) => self.add_total(i256::from_i128(sum(&values[..], rows.mask())?.unwrap_or(0))),
            (None, 1) => self.add_total(sum(&rows.values::<i128>(0)[..], rows.mask())?.unwrap_or_default()),
            (Some(values), _) => self.add(&values[..], rows.groups())?,
            (None, _) => self.add(&rows.values::<i128>(0)[..], rows.groups())?,
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)?;
        self.carries.merge(rows, self.low.len())
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let carries = groups.clone().map(|group| self.carries.0.get(group).copied().unwrap_or(0));
        Ok(exact_state((self.low[groups].to_vec(), carries.collect())))
    }

    fn bytes(&self) -> usize {
        self.low.capacity() * size_of::<i128>() + self.carries.0.capacity() * size_of::<i64>()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let mut value = arguments[0].values::<i128>(1, decimals);
        let combine = |(low, carries): (i128, i64), (more, more_carries): (i128, i64)| {
            let (low, wrapped) = low.overflowing_add(more);
            Ok((low, carries + more_carries + if wrapped { more.signum() as i64 } else { 0 }))
        };
        let mut sums = slide((0, 0), move |row| Ok(value(row)?.map(|value| (value, 0))), combine);
        Ok(Some(Sliding::Values(Box::new(move |frames| Ok(exact_state(sums(frames)?.into_iter().unzip()))))))
    }
}

/// Sums of floats in the order of their rows, so that they round as they do in Spark.
#[derive(Clone, Debug, Default, PartialEq)]
struct FloatSums(Vec<f64>);

/// Reads any numbers as floats. The second page spares a frame that lies across two from fetching both again.
pub(super) fn floats(column: &Column) -> impl FnMut(usize) -> Result<Option<f64>> + Clone + Send + use<> {
    column.values(2, |page| Ok(cast(&page, &DataType::Float64)?))
}

impl Accumulator for FloatSums {
    fn name(&self) -> &'static str {
        "sum"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Float64]
    }

    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0.0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(grouped::float_sum(&rows.floats(0)?[..], rows.groups(), &mut self.0)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(Float64Array::from(self.0[groups].to_vec()))])
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<f64>()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let mut slide = float_sums(floats(&arguments[0]));
        Ok(Some(Sliding::Values(Box::new(move |frames| {
            let mut sums = vec![0.0; frames.len()];
            slide(frames, &mut sums)?;
            Ok(vec![Arc::new(Float64Array::from(sums))])
        }))))
    }
}
