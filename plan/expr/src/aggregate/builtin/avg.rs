//! `avg`. Its states are those of a sum and of a count, which it shares with those functions.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, Int64Type};
use farro_kernels::arrow::array::{ArrayRef, Float64Array, StructArray};
use farro_kernels::arrow::buffer::i256;
use farro_kernels::arrow::schema::{DataType, Field, Fields};

use super::count::{Counts, null_where_zero};
use super::sum::{ExactSums, Narrowing, parts, strict_cast, sum_type, summing, totals};
use crate::aggregate::{BindContext, Definition, Implementation};
use crate::function::Overflow;
use crate::signature::{Declaration, Dialect, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let description = "The mean, in the declared type if that is `fp64` or a decimal. Otherwise it has the type of `x`, \
        with four more digits for a decimal.";
    let declaration = Declaration::standard(&["avg"], description)
        .takes([("x", Type::Number)], Type::Number)
        .option::<Overflow>()
        .nulls(Nulls::Handled);
    vec![Definition { declaration, bind }]
}

/// The intermediate value is a struct of the sum and the count.
fn bind(call: &BindContext) -> Option<Implementation> {
    let input = match &call.args[0] {
        values if call.phase.takes_rows() => values,
        DataType::Struct(state) if state.len() == 2 && state[1].data_type() == &DataType::Int64 => state[0].data_type(),
        _ => return None,
    };
    let (sum, scale) = (sum_type(input)?, scale_of(input));
    let narrowing =
        Narrowing::new(call, if call.phase.yields_result() { result_type(input, call) } else { sum.clone() });
    let (can_fail, width) = (narrowing.can_fail(input), if input.is_floating() { 1 } else { 2 });
    let counts = move |state: &[ArrayRef]| strict_cast(&state[width], &DataType::Int64);
    let implementation = if call.phase.yields_result() {
        summing(input, narrowing.to.clone()).finish(move |state| means(state, &counts(state)?, scale, &narrowing))
    } else {
        let fields = Fields::from(vec![Field::new("sum", sum, true), Field::new("count", DataType::Int64, true)]);
        summing(input, DataType::Struct(fields.clone())).finish(move |state| {
            let counts = counts(state)?;
            let sums = null_where_zero(&narrowing.sums(state)?, &counts)?;
            Ok(Arc::new(StructArray::try_new(fields.clone(), vec![sums, counts], None)?))
        })
    };
    let counted = match call.phase.takes_rows() {
        true => implementation.and(Counts::default()),
        false => implementation.and(ExactSums::default()),
    };
    Some(counted.can_fail(can_fail).intermediate_fields())
}

/// The specification keeps the argument's type or scale, where SQL engines add digits or go to floats.
fn result_type(input: &DataType, call: &BindContext) -> DataType {
    use DataType::*;
    let merges = !call.phase.takes_rows();
    match (input, call.declared) {
        (_, Some(Float64)) => Float64,
        (Float64, Some(Float32)) if merges => Float32,
        (Int64, Some(narrow @ (Int8 | Int16 | Int32))) if merges => narrow.clone(),
        (Decimal128(_, scale), Some(declared @ Decimal128(_, wanted))) if wanted >= scale => declared.clone(),
        (Int8 | Int16 | Int32 | Int64, Some(declared @ Decimal128(..))) => declared.clone(),
        (Decimal128(precision, scale), _) => Decimal128((precision + 4).min(38), (scale + 4).min(38)),
        // DataFusion declares no type.
        (_, None) if call.dialect == Dialect::Bare => Float64,
        _ => input.clone(),
    }
}

fn scale_of(data_type: &DataType) -> i8 {
    if let DataType::Decimal128(_, scale) = data_type { *scale } else { 0 }
}

/// `scale` is that of the sums.
fn means(state: &[ArrayRef], counts: &ArrayRef, scale: i8, narrowing: &Narrowing) -> Result<ArrayRef> {
    let result = &narrowing.to;
    let counts = counts.as_primitive::<Int64Type>().values().iter().map(|&count| (count > 0).then_some(count));
    if let Some(sums) = state[0].as_primitive_opt::<Float64Type>() {
        let means = counts.zip(sums.values()).map(|(count, sum)| Some(sum / count? as f64));
        return strict_cast(&means.collect::<Float64Array>(), result);
    }
    if result == &DataType::Float64 {
        let unit = 10f64.powi(scale.into());
        let mean = |count, low, carry| (low as f64 + carry as f64 * 2f64.powi(128)) / (count as f64 * unit);
        let means = counts.zip(parts(state)).map(|(count, (low, carry))| Some(mean(count?, low, carry)));
        return Ok(Arc::new(means.collect::<Float64Array>()));
    }
    let factor = i256::from_i128(10).wrapping_pow((scale_of(result) - scale) as u32);
    narrowing.narrow(counts.zip(totals(state)).map(|(count, total)| {
        let count = i256::from(count?);
        // An integer average is truncated, as the specification says; a decimal one is rounded half up.
        let half = if result.is_integer() { i256::ZERO } else { count >> 1u8 };
        let scaled = total.wrapping_abs().checked_mul(factor).and_then(|scaled| scaled.checked_add(half));
        Some(scaled.unwrap_or(i256::MAX) / count * total.signum())
    }))
}
