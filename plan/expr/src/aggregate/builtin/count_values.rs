//! Each distinct value with its count: the buffer of Spark's `percentile` and `mode`, and the state of `median` and
//! `percentile_cont`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Decimal128Type;
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, Float64Array, Int64Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, i256};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::spark::aggregate::{GroupCounts, Interpolation, doubles, middles, percentiles};
use farro_kernels::spark::values::integers;
use farro_kernels::spark::{Mode, list};

use super::collect::item_type;
use super::sum::{retype, strict_cast};
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::signature::{Declaration, Returns, Signature, Type};
use crate::types::struct_fields;
use crate::{Error, Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let counts = Returns::Derived(Type::List, "list<struct<any1,i64>>".into());
    vec![
        Definition {
            declaration: Declaration::standard(
                &["median"],
                "The middle value, or the mean of the two. That of decimals is truncated, and that of integers is `fp64`.",
            )
            .takes([("x", Type::Number)], Type::Number)
            .nulls(Nulls::Handled),
            bind: median,
        },
        Definition {
            declaration: Declaration::standard(
                &["percentile_cont"],
                "The value at `fraction` of the way through the rows, in ascending order. Between two rows that is \
                 rounded down to a millionth, as in DataFusion.",
            )
            .takes([("x", Type::Float), ("fraction", Type::Constant(&Type::Float))], Returns::Argument(0))
            .nulls(Nulls::Handled),
            bind: percentile,
        },
        Definition {
            declaration: Declaration::spark(
                "count_values",
                "Each distinct value with the number of its rows, or with the sum of their `frequency`, which must not be \
                 negative. They are in the order of their first rows.",
            )
            .signature(Signature::new([("x", Type::Any), ("frequency", Type::Int64)], counts).optional(1))
            .nulls(Nulls::Never),
            bind: |call| Some(buffer(&call.args[0])?.can_fail(call.args.len() == 2)),
        },
        Definition {
            declaration: Declaration::spark("merge_value_counts", "The same of all the values that these are of.")
                .takes([("counts", Type::List)], Returns::Argument(0))
                .nulls(Nulls::Never),
            bind: |call| match item_type(&call.args[0])? {
                DataType::Struct(pair) if pair.len() == 2 => Some(buffer(pair[0].data_type())?.takes_states()),
                _ => None,
            },
        },
    ]
}

fn buffer(value: &DataType) -> Option<Implementation> {
    let counts = ValueCounts::new(value)?;
    let result = counts.state_types().remove(0);
    Some(Implementation::new(counts, result).yields_buffer())
}

fn median(call: &BindContext) -> Option<Implementation> {
    let result = if call.args[0].is_integer() { DataType::Float64 } else { call.args[0].clone() };
    let implementation = Implementation::new(ValueCounts::new(&call.args[0])?, result.clone());
    let finish = move |state: &[ArrayRef]| {
        let [low, high] = middles(state[0].as_list())?;
        if let Some((low, high)) =
            low.as_primitive_opt::<Decimal128Type>().zip(high.as_primitive_opt::<Decimal128Type>())
        {
            let mean = |low, high| ((i256::from_i128(low) + i256::from_i128(high)) / i256::from(2)).as_i128();
            return retype(low.iter().zip(high).map(|(low, high)| Some(mean(low?, high?))).collect(), &result);
        }
        let (lows, highs) = (doubles(&low)?, doubles(&high)?);
        let means = lows.iter().zip(&highs).map(|(low, &high)| low.midpoint(high));
        strict_cast(&Float64Array::new(means.collect(), low.nulls().cloned()), &result)
    };
    Some(implementation.finish(finish).single_phase())
}

fn percentile(call: &BindContext) -> Option<Implementation> {
    let fraction = call.constant(1).filter(|fraction| !fraction.has_null())?;
    let (fraction, result) = (doubles(fraction.array()).ok()?[0], call.args[0].clone());
    if !(0.0..=1.0).contains(&fraction) || call.order.iter().any(|(_, order)| order.descending) {
        return None;
    }
    let implementation = Implementation::new(ValueCounts::new(&result)?, result.clone());
    let finish = move |state: &[ArrayRef]| {
        let found = percentiles(state[0].as_list(), &[fraction], Interpolation::Millionths, false)?;
        strict_cast(&list::get(&found, &Int64Array::new_scalar(0), Mode::Try)?, &result)
    };
    Some(implementation.finish(finish).single_phase())
}

#[derive(Debug)]
struct ValueCounts {
    value: DataType,
    counts: GroupCounts,
}

impl ValueCounts {
    fn new(value: &DataType) -> Option<Self> {
        Some(Self { value: value.clone(), counts: GroupCounts::new(value).ok()? })
    }
}

/// Only those that have no groups yet are cloned and compared.
impl Clone for ValueCounts {
    fn clone(&self) -> Self {
        Self::new(&self.value).expect("the type has been taken before")
    }
}

impl PartialEq for ValueCounts {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

fn negative(frequency: i64) -> Error {
    let mut error = Error::evaluation("count_values", format!("the frequency {frequency} is negative"));
    if let Error::Evaluation { arguments, .. } = &mut error {
        arguments.push(Arc::new(Int64Array::from(vec![frequency])));
    }
    error
}

impl Accumulator for ValueCounts {
    fn name(&self) -> &'static str {
        "value_counts"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::new_list(DataType::Struct(struct_fields([self.value.clone(), DataType::Int64])), true)]
    }

    fn resize(&mut self, groups: usize) {
        self.counts.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let Some(frequencies) = rows.columns.get(1).and_then(|column| integers(column)) else {
            return Ok(self.counts.update(&rows.columns[0], None, rows.ids)?);
        };
        let frequency =
            |row| if rows.nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) { 0 } else { frequencies[row] };
        if let Some(frequency) = (0..rows.ids.len()).map(frequency).find(|&frequency| frequency < 0) {
            return Err(negative(frequency));
        }
        let absent = BooleanArray::new(BooleanBuffer::collect_bool(rows.ids.len(), |row| frequency(row) == 0), None);
        Ok(self.counts.update(&nullif(&rows.columns[0], &absent)?, Some(&frequencies), rows.ids)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.counts.merge(rows.columns[0].as_list(), rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(self.counts.get(groups)?)])
    }

    fn bytes(&self) -> usize {
        self.counts.bytes()
    }

    /// In Spark's buffer a value of 8 bytes takes 28.
    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.counts.sizes().iter().map(|size| 4 * size).collect())
    }
}
