//! Hashes.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int32Array, Int64Array};
use farro_kernels::spark::hash::{self, SEED};

use crate::expr::{Expr, Nulls, Outcome};
use crate::function::context::Unbound;
use crate::function::registry::Function;
use crate::signature::{Declaration, Signature, Type};

type Hash = fn(&[ArrayRef], usize, i64) -> Outcome;

pub fn functions() -> Vec<Function> {
    let murmur3: Hash = |columns, rows, seed| {
        let mut hashes = vec![seed as _; rows];
        hash::murmur3(columns, &mut hashes)?;
        Ok(Arc::new(Int32Array::from(hashes)))
    };
    let xxhash64: Hash = |columns, rows, seed| {
        let mut hashes = vec![seed; rows];
        hash::xxhash64(columns, &mut hashes)?;
        Ok(Arc::new(Int64Array::from(hashes)))
    };
    let spark = Declaration::spark;
    let description = "Murmur3 of the values in turn, from the seed 42. A null leaves the hash as it is.";
    vec![
        hashing(spark("hash", description), false, Type::Int32, murmur3),
        hashing(spark("xxhash64", "The same by XXH64."), false, Type::Int64, xxhash64),
        hashing(spark("seeded_hash", "`hash` from another seed."), true, Type::Int32, murmur3),
        hashing(spark("seeded_xxhash64", "`xxhash64` from another seed."), true, Type::Int64, xxhash64),
    ]
}

fn hashing(declaration: Declaration, takes_seed: bool, result: Type, hash: Hash) -> Function {
    let parameters = takes_seed.then_some(("seed", Type::Constant(&Type::Int64))).into_iter().chain([("x", Type::Any)]);
    declaration.signature(Signature::new(parameters, result).variadic()).nulls(Nulls::Never).bind(move |context| {
        let seed = if takes_seed { context.integer(0).ok_or("the seed must not be null")? } else { SEED.into() };
        let (values, result) =
            (&context.args[usize::from(takes_seed)..], result.data_type(context.dialect).expect("a hash has one type"));
        let call = context.call(move |args, rows| {
            hash(&args.iter().map(|arg| arg.to_array(rows)).collect::<Result<Vec<_>, _>>()?, rows, seed)
        });
        // The kernel alone knows which types Spark has, so it is asked, on nulls.
        let (call, nulls) =
            (call.nulls(Nulls::Never), Vec::from_iter(values.iter().map(|arg| Expr::null(arg.data_type()))));
        call.clone()
            .apply(nulls, result.clone())
            .as_literal()
            .ok_or(Unbound::from("it takes values of Spark's types"))?;
        Ok(call.apply(values, result))
    })
}
