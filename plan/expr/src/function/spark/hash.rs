//! Hashes.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int32Array, Int64Array};
use farro_kernels::spark::hash::{self, SEED};

use crate::expr::{Expr, Nulls, Outcome};
use crate::function::context::Unbound;
use crate::function::registry::Function;
use crate::signature::{Declaration, Signature, Type};

pub fn functions() -> Vec<Function> {
    let murmur3 =
        Declaration::spark("hash", "Murmur3 of the values in turn, from the seed 42. A null leaves the hash as it is.");
    let xxhash64 = Declaration::spark("xxhash64", "The same by XXH64.");
    vec![
        hashing(murmur3, Type::Int32, |columns, rows| {
            let mut hashes = vec![SEED as _; rows];
            hash::murmur3(columns, &mut hashes)?;
            Ok(Arc::new(Int32Array::from(hashes)))
        }),
        hashing(xxhash64, Type::Int64, |columns, rows| {
            let mut hashes = vec![SEED as _; rows];
            hash::xxhash64(columns, &mut hashes)?;
            Ok(Arc::new(Int64Array::from(hashes)))
        }),
    ]
}

fn hashing(declaration: Declaration, result: Type, hash: fn(&[ArrayRef], usize) -> Outcome) -> Function {
    declaration.signature(Signature::new([("x", Type::Any)], result).variadic()).nulls(Nulls::Never).bind(
        move |context| {
            let result = result.data_type(context.dialect).expect("a hash has one type");
            let call = context.call(move |args, rows| {
                hash(&args.iter().map(|arg| arg.to_array(rows)).collect::<Result<Vec<_>, _>>()?, rows)
            });
            // The kernel alone knows which types Spark has, so it is asked, on nulls.
            let (call, nulls) =
                (call.nulls(Nulls::Never), Vec::from_iter(context.args.iter().map(|arg| Expr::null(arg.data_type()))));
            call.clone()
                .apply(nulls, result.clone())
                .as_literal()
                .ok_or(Unbound::from("it takes values of Spark's types"))?;
            Ok(call.apply(context.args.clone(), result))
        },
    )
}
