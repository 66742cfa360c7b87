//! Calls of Spark's own code, for the expressions that have no native form, and for the rows that a native one leaves
//! undecided.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, UInt32Array};
use farro_kernels::compat::interleave::interleave;
use farro_kernels::compat::take::take;
use farro_kernels::spark::string::{Mapping, undecided_case};

use crate::array;
use crate::expr::{Nulls, Op, Outcome};
use crate::function::Jvm;
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Signature, Type};

choice! {
    enum Deterministic = "deterministic" { Yes = "TRUE", No = "FALSE" }
}

choice! {
    enum Undecided = "undecided" { Null = "NULL", Upper = "UPPER", Lower = "LOWER", Title = "TITLE" }
}

pub(super) const EXPRESSION: (&str, Type) = ("expression", Type::Constant(&Type::Int64));

pub fn functions() -> Vec<Function> {
    let description = "`function` of `text`, but the host's `expression` of it on the undecided rows: by default those where that is null, or else those whose case Java may change otherwise than ICU.";
    let declaration = Declaration::spark("decide", description)
        .takes([("text", Type::Binary), EXPRESSION, ("function", Type::Lambda)], Type::Any)
        .option::<Undecided>()
        .nulls(Nulls::Handled);
    vec![jvm(), declaration.bind(decide)]
}

fn jvm() -> Function {
    let parameters = [EXPRESSION, ("like", Type::Any), ("operand", Type::Any)];
    let description =
        "What the host computes from the operands for the expression with this number. It has the type of `like`.";
    let declaration = Declaration::spark("jvm", description)
        .signature(Signature::new(parameters, Returns::Argument(1)).variadic().optional(1))
        .option::<Deterministic>()
        .nulls(Nulls::Handled);
    declaration.bind(|context| {
        let (expression, jvm) = (context.integer(0).ok_or("the number is null")?, context.jvm.cloned());
        let mut call = context.call(move |args, rows| {
            let operands = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_, _>>()?;
            jvm.as_ref().ok_or("it runs only inside Spark")?.evaluate(expression, array::batch(operands, rows))
        });
        call.by_row = true;
        let call = call.can_fail(true).nulls(Nulls::Handled).volatile(context.option() == Some(Deterministic::No));
        Ok(call.apply(&context.args[2..], context.args[1].data_type().clone()))
    })
}

fn decide(context: &BindContext) -> Bound {
    let [text, _, lambda] = context.args();
    let (&Op::Lambda(level), [body]) = (lambda.op(), lambda.args()) else { return Err(Unbound::Arguments) };
    let value =
        body.replace(&mut |part| (*part.op() == Op::Parameter { lambda: level, index: 0 }).then(|| text.clone()));
    let mapping = match context.option().unwrap_or(Undecided::Null) {
        Undecided::Null => None,
        Undecided::Upper => Some(Mapping::Upper),
        Undecided::Lower => Some(Mapping::Lower),
        Undecided::Title => Some(Mapping::Title),
    };
    let host = Host::new(context)?;
    let mut call = context.call(move |args, rows| {
        let (texts, values) = (args[0].to_array(rows)?, args[1].to_array(rows)?);
        let undecided = match mapping {
            Some(mapping) => undecided_case(&texts, mapping)?,
            None => added_nulls(&texts, &values),
        };
        host.decide(&texts, values, undecided)
    });
    call.by_row = mapping.is_none();
    let (result, can_fail) = (value.data_type().clone(), mapping.is_none() || context.jvm.is_none());
    Ok(call.nulls(Nulls::Handled).can_fail(can_fail).apply([text.clone(), value], result).sharing(&text))
}

/// The rows that are null in `values` alone.
fn added_nulls(texts: &ArrayRef, values: &ArrayRef) -> Vec<u32> {
    let Some(nulls) = values.logical_nulls().filter(|nulls| nulls.null_count() > 0) else { return Vec::new() };
    let lacking = !nulls.inner();
    texts.nulls().map_or(lacking.clone(), |given| &lacking & given.inner()).set_indices_u32().collect()
}

/// The host's form of a function of one string.
pub(super) struct Host {
    jvm: Option<Arc<dyn Jvm>>,
    expression: i64,
}

impl Host {
    /// The call's second argument is its [`EXPRESSION`].
    pub fn new(context: &BindContext) -> Bound<Self> {
        Ok(Self { jvm: context.jvm.cloned(), expression: context.integer(1).ok_or("the expression's number is null")? })
    }

    /// `values`, with the host's own in the `undecided` rows.
    pub fn decide(&self, texts: &ArrayRef, values: ArrayRef, undecided: Vec<u32>) -> Outcome {
        if undecided.is_empty() {
            return Ok(values);
        }
        let mut order = Vec::from_iter((0..values.len()).map(|row| (0, row)));
        undecided.iter().enumerate().for_each(|(at, &row)| order[row as usize] = (1, at));
        let texts = take(texts, &UInt32Array::from(undecided), None)?;
        let jvm = self.jvm.as_ref().ok_or("only Spark can tell the value for this text")?;
        let decided = jvm.evaluate(self.expression, array::batch(vec![texts.clone()], texts.len()))?;
        Ok(interleave(&[&values, &decided], &order)?)
    }
}
