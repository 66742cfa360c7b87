//! Calls of Spark's own code, for the expressions that have no native form.

use crate::array;
use crate::expr::Nulls;
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Signature, Type};

choice! {
    enum Deterministic = "deterministic" { Yes = "TRUE", No = "FALSE" }
}

pub fn functions() -> Vec<Function> {
    let parameters = [("expression", Type::Constant(&Type::Int64)), ("like", Type::Any), ("operand", Type::Any)];
    let description =
        "What the host computes from the operands for the expression with this number. It has the type of `like`.";
    let declaration = Declaration::spark("jvm", description)
        .signature(Signature::new(parameters, Returns::Argument(1)).variadic().optional(1))
        .option::<Deterministic>()
        .nulls(Nulls::Handled);
    vec![declaration.bind(|context| {
        let (expression, jvm) = (context.integer(0).ok_or("the number is null")?, context.jvm.cloned());
        let mut call = context.call(move |args, rows| {
            let operands = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_, _>>()?;
            jvm.as_ref().ok_or("it runs only inside Spark")?.evaluate(expression, array::batch(operands, rows))
        });
        call.by_row = true;
        let call = call.can_fail(true).nulls(Nulls::Handled).volatile(context.option() == Some(Deterministic::No));
        Ok(call.apply(&context.args[2..], context.args[1].data_type().clone()))
    })]
}
