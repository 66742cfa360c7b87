//! Functions whose value depends on how many rows came before. A bound call holds that state, so each task binds its own.

use std::sync::{Arc, Mutex, PoisonError};

use farro_kernels::arrow::array::Int64Array;
use farro_kernels::spark::random::{self, MersenneTwister, Well, XorShift};

use crate::expr::{Nulls, Outcome};
use crate::function::adapter::native;
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Type};

const PARTITION: (&str, Type) = ("partition", Type::Constant(&Type::Int64));
const SEED: (&str, Type) = ("seed", Type::Constant(&Type::Int64));

pub fn functions() -> Vec<Function> {
    let spark = |name, description| Declaration::spark(name, description).nulls(Nulls::Never);
    let [lower, upper, mean, none] =
        ["lower", "upper", "mean", "chance_of_none"].map(|name| (name, Type::Constant(&Type::Float64)));
    vec![
        spark("rand", "The next number from 0 up to 1, from a generator that starts at `seed + partition`.")
            .takes([PARTITION, SEED], Type::Float64)
            .bind(|context| {
                in_sequence(context, Type::Float64, XorShift::new(seed(context)?), |generator, rows| {
                    Ok(Arc::new(random::rand(generator, rows)))
                })
            }),
        spark("sample", "Whether that number is from `lower` up to `upper`.")
            .takes([PARTITION, SEED, lower, upper], Type::Boolean)
            .bind(|context| {
                let [lower, upper] = [2, 3].map(|at| context.args[at].as_literal().map(|end| native(end.array())[0]));
                let (lower, upper) = lower.zip(upper).ok_or("the bounds must be constants")?;
                in_sequence(context, Type::Boolean, XorShift::new(seed(context)?), move |generator, rows| {
                    Ok(Arc::new(random::sample(generator, lower..upper, rows)))
                })
            }),
        spark(
            "poisson",
            "How often a sample with replacement takes the row, for a `mean` below 40 and its `exp(-mean)`.",
        )
        .takes([PARTITION, SEED, mean, none], Type::Int64)
        .bind(|context| {
            let [mean, none] = [2, 3].map(|at| context.args[at].as_literal().map(|real| native(real.array())[0]));
            let (mean, none): (f64, f64) = mean.zip(none).ok_or("the mean and the chance must be constants")?;
            let partition = context.integer(0).and_then(|partition| u32::try_from(partition).ok());
            let (seed, partition) = context.integer(1).zip(partition).ok_or("the seed or the partition is wrong")?;
            in_sequence(context, Type::Int64, Well::for_partition(seed, partition), move |generator, rows| {
                Ok(Arc::new(random::poisson(generator, mean, none, rows)))
            })
        }),
        spark("randstr", "The next `length` digits and letters from such a generator.")
            .takes([PARTITION, SEED, ("length", Type::Constant(&Type::Int64))], Type::Text)
            .bind(|context| {
                let length = context.integer(2).and_then(|length| u16::try_from(length).ok());
                let length = length.ok_or("the length must be from 0 to 65,535")?;
                in_sequence(context, Type::Text, XorShift::new(seed(context)?), move |generator, rows| {
                    Ok(random::randstr(generator, length.into(), rows)?)
                })
            }),
        spark("uuid", "The next UUID, likewise.").takes([PARTITION, SEED], Type::Text).bind(|context| {
            let generator = MersenneTwister::new(seed(context)?);
            in_sequence(context, Type::Text, generator, |generator, rows| Ok(random::uuid(generator, rows)?))
        }),
        spark("monotonically_increasing_id", "The number of rows before this one, plus `partition` times 2 to the 33.")
            .takes([PARTITION], Type::Int64)
            .bind(|context| {
                let first = context.integer(0).ok_or("the partition is null")? << 33;
                in_sequence(context, Type::Int64, first, |next, rows| {
                    let start = std::mem::replace(next, next.wrapping_add(rows as i64));
                    Ok(Arc::new(Int64Array::from_iter_values((0..rows as i64).map(|row| start.wrapping_add(row)))))
                })
            }),
    ]
}

fn seed(context: &BindContext) -> Bound<i64> {
    let (partition, seed) = context.integer(0).zip(context.integer(1)).ok_or("the seed is null")?;
    Ok(seed.wrapping_add(partition))
}

pub fn in_sequence<S: Send + 'static>(
    context: &BindContext,
    result: Type,
    state: S,
    next: impl Fn(&mut S, usize) -> Outcome + Send + Sync + 'static,
) -> Bound {
    let state = Mutex::new(state);
    let call = context.call(move |_, rows| next(&mut state.lock().unwrap_or_else(PoisonError::into_inner), rows));
    Ok(call.volatile(true).nulls(Nulls::Never).apply([], result.data_type(context.dialect).expect("it has one type")))
}
