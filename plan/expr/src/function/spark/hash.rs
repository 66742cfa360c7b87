//! Hashes.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int32Array, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::hash::{self, SEED};

use crate::expr::{Expr, Nulls, Outcome, Value};
use crate::function::site::{Bound, Site, Unbound};

fn columns(args: &[Value], rows: usize) -> Outcome<Vec<ArrayRef>> {
    Ok(args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_, _>>()?)
}

pub fn murmur3(site: &Site) -> Bound {
    hashing(site, DataType::Int32, |args, rows| {
        let mut hashes = vec![SEED as _; rows];
        hash::murmur3(&columns(args, rows)?, &mut hashes)?;
        Ok(Arc::new(Int32Array::from(hashes)))
    })
}

pub fn xxhash64(site: &Site) -> Bound {
    hashing(site, DataType::Int64, |args, rows| {
        let mut hashes = vec![SEED as _; rows];
        hash::xxhash64(&columns(args, rows)?, &mut hashes)?;
        Ok(Arc::new(Int64Array::from(hashes)))
    })
}

fn hashing(site: &Site, result: DataType, kernel: fn(&[Value], usize) -> Outcome) -> Bound {
    // The kernel alone knows which types Spark has, so it is asked, on nulls.
    let nulls = site.args.iter().map(|arg| Expr::null(arg.data_type())).collect::<Vec<_>>();
    let call = site.call(kernel).nulls(Nulls::Never);
    call.clone().apply(nulls, result.clone()).as_literal().ok_or(Unbound::Arguments)?;
    Ok(call.apply(site.args, result))
}
