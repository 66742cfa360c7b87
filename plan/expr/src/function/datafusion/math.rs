//! Numbers, and random values.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use farro_kernels::arrow::array::Float64Array;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::random::{self, MersenneTwister, XorShift};

use super::as_strings;
use crate::expr::{Comparison, Expr, Nulls, Outcome};
use crate::function::coerce::unify;
use crate::function::registry::Function;
use crate::function::spark::random::in_sequence;
use crate::signature::{Declaration, Type};

pub fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let random = |names, description, result| standard(names, description).takes([], result).nulls(Nulls::Never);
    let seed = || RandomState::new().hash_one(()) as i64;
    vec![
        standard(&["iszero"], "Whether `x` is zero.").parameters::<(f64,)>(["x"]).map(|(x,)| x == 0.0),
        standard(&["nanvl"], "`x`, or `y` if that is NaN.")
            .takes([("x", Type::Float), ("y", Type::Float)], Type::Float)
            .nulls(Nulls::Handled)
            .bind(|context| {
                let values = unify(context.args.clone())?;
                let nan = Expr::literal(Arc::new(Float64Array::from(vec![f64::NAN])));
                let is_nan = values[0].clone().cast(&DataType::Float64)?.compare(Comparison::Eq, nan);
                Ok(Expr::if_else(is_nan, values[1].clone(), values[0].clone()).sharing(&values[0]))
            }),
        standard(&["gcd"], "The greatest common divisor.")
            .parameters::<(i64, i64)>(["x", "y"])
            .map(|(x, y)| narrowed(gcd(x, y).into())),
        standard(&["lcm"], "The least common multiple.")
            .parameters::<(i64, i64)>(["x", "y"])
            .map(|(x, y)| narrowed(u128::from(x.unsigned_abs() / gcd(x, y).max(1)) * u128::from(y.unsigned_abs()))),
        random(&["random"], "A random number from 0 up to 1. It is not fit for secrets.", Type::Float64).bind(
            move |context| {
                in_sequence(context, Type::Float64, XorShift::new(seed()), |generator, rows| {
                    Ok(Arc::new(random::rand(generator, rows)))
                })
            },
        ),
        random(&["uuid"], "A random UUID of version 4. It is not fit for secrets.", Type::String).bind(
            move |context| {
                in_sequence(context, Type::String, MersenneTwister::new(seed()), |generator, rows| {
                    as_strings(random::uuid(generator, rows))
                })
            },
        ),
    ]
}

fn gcd(x: i64, y: i64) -> u64 {
    let (mut x, mut y) = (x.unsigned_abs(), y.unsigned_abs());
    while y != 0 {
        (x, y) = (y, x % y);
    }
    x
}

fn narrowed(value: u128) -> Outcome<i64> {
    Ok(value.try_into().or(Err("overflow of i64"))?)
}
