//! The commonest scalar functions against DataFusion's, from a batch to a new array.

mod calls;
mod datafusion;
mod input;

use std::collections::HashMap;

use farro_expr::function::{Dialect, Functions, Invocation};
use farro_expr::{Expr, Program};
use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, Schema};

use self::calls::{Argument, CALLS};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

/// The group `functions`.
pub fn cases(track: &mut dyn Track) {
    let mut generated = HashMap::new();
    for &(call, function, arguments, inputs) in CALLS {
        for input in inputs {
            let name = format!("{call}, {}", input.name);
            if !track.wants(&name) {
                continue;
            }
            let batches = &*generated.entry(input.name).or_insert_with(|| input.batches());
            let schema = batches[0].schema_ref();
            let theirs =
                datafusion::plan(function, arguments, schema).unwrap_or_else(|error| panic!("{name}: {error}"));
            let ours = program(function, arguments, schema, &theirs.data_type(schema).unwrap());
            Race::new(name, ROWS, batches.len(), |i| ours.evaluate(&batches[i]).unwrap().remove(0), comparable)
                .peer("DataFusion", |i| theirs.evaluate(&batches[i]).unwrap().into_array(ROWS).unwrap(), comparable)
                .run(track);
        }
    }
}

/// The call as it stands in a plan of DataFusion's, which declares its result's type.
fn program(name: &str, arguments: &[Argument], schema: &Schema, result: &DataType) -> Program {
    let args = Vec::from_iter(arguments.iter().map(|argument| match *argument {
        Argument::X => Expr::column(0, schema.field(0)),
        Argument::Y => Expr::column(1, schema.field(1)),
        Argument::Text(text) => Expr::string(text),
        Argument::Integer(value) => Expr::int64(value),
    }));
    let call = Invocation {
        id: None,
        name,
        dialect: Dialect::Bare,
        args: &args,
        enums: &[],
        options: &[],
        declared: Some(result),
    };
    Program::new(&[Functions::default().bind(&call).unwrap()])
}

/// The same values in the widest type of their kind, since the two sides may pick different layouts and widths.
fn comparable(result: ArrayRef) -> ArrayRef {
    let widest = match result.data_type() {
        DataType::Utf8 | DataType::LargeUtf8 => DataType::Utf8View,
        DataType::Int32 => DataType::Int64,
        DataType::Decimal128(..) => DataType::Decimal128(38, 10),
        _ => return result,
    };
    cast(&result, &widest).unwrap()
}
