//! Errors as values.

use farro_kernels::arrow::array::cast::AsArray;

use crate::expr::Nulls;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

pub fn functions() -> Vec<Function> {
    vec![
        Declaration::spark("fail", "Raises an error on any row that reaches it. `like` only gives the call a type.")
            .takes([("message", Type::String), ("like", Type::Any)], Returns::Argument(1))
            .nulls(Nulls::Handled)
            .bind(|context| {
                let [message, like] = context.args();
                let call = context.call(|args, _| Err(args[0].array().as_string_view().value(0).into()));
                Ok(call.can_fail(true).nulls(Nulls::Handled).apply([message], like.data_type().clone()))
            }),
        Declaration::spark("fails", "Whether evaluating `x` raises an error on this row. It raises none itself.")
            .takes([("x", Type::Any)], Type::Boolean)
            .nulls(Nulls::Never)
            .bind(|context| Ok(context.args[0].fails())),
    ]
}
