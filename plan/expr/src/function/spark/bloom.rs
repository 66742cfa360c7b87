//! The probe of Spark's runtime filters.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::bloom::BloomFilter;

use crate::expr::Expr;
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::registry::Function;
use crate::signature::{Declaration, Type};

pub fn functions() -> Vec<Function> {
    let description = "False if `x` is surely not in `filter`, which is a Bloom filter in either of Spark's formats.";
    let parameters = [("filter", Type::Constant(&Type::Binary)), ("x", Type::Int64)];
    vec![Declaration::spark("might_contain", description).takes(parameters, Type::Boolean).bind(might_contain)]
}

/// The filter is no argument of the bound call, so no rewrite, no batch and no `explain` meets its megabytes.
fn might_contain(context: &BindContext) -> Bound {
    let [filter, value] = context.args();
    let Some(filter) = Some(filter.as_literal().ok_or(Unbound::Arguments)?).filter(|filter| !filter.has_null()) else {
        return Ok(Expr::null(&DataType::Boolean));
    };
    let filter = filter.array().as_binary_view().clone();
    let is_damaged = BloomFilter::read(filter.value(0)).is_err();
    let call =
        context.call(move |args, _| Ok(Arc::new(BloomFilter::read(filter.value(0))?.might_contain(args[0].array())?)));
    Ok(call.can_fail(is_damaged).apply([value], DataType::Boolean))
}
