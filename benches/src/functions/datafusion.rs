//! DataFusion's physical expression for a call.

use std::sync::Arc;

use datafusion_common::{DFSchema, Result, ScalarValue};
use datafusion_expr::execution_props::ExecutionProps;
use datafusion_expr::physical_planning_context::PhysicalPlanningContext;
use datafusion_expr::simplify::{ExprSimplifyResult, SimplifyContext};
use datafusion_expr::type_coercion::functions::fields_with_udf;
use datafusion_expr::{Expr, ExprSchemable, Operator, binary_expr, col, lit};
use datafusion_physical_expr::{PhysicalExprRef, create_physical_expr};
use farro_kernels::arrow::schema::{DataType, SchemaRef};

use super::calls::Argument;

pub fn plan(name: &str, arguments: &[Argument], schema: &SchemaRef) -> Result<PhysicalExprRef> {
    let schema = Arc::new(DFSchema::try_from(schema.clone())?);
    let args = Vec::from_iter(arguments.iter().map(|argument| match *argument {
        Argument::X => col("x"),
        Argument::Y => col("y"),
        Argument::Text(text) => lit(text),
        Argument::Integer(value) => lit(value),
    }));
    let right = || coerce(args[1].clone(), schema.field(0).data_type(), &schema);
    let expr = match operator(name) {
        Some(operator) => binary_expr(args[0].clone(), operator, right()?),
        None if name == "like" => args[0].clone().like(right()?),
        None => function(name, &args, &schema)?,
    };
    create_physical_expr(&expr, &schema, &ExecutionProps::new(), &PhysicalPlanningContext::default())
}

fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "add" => Operator::Plus,
        "subtract" => Operator::Minus,
        "multiply" => Operator::Multiply,
        "divide" => Operator::Divide,
        "modulus" => Operator::Modulo,
        "equal" => Operator::Eq,
        "not_equal" => Operator::NotEq,
        "lt" => Operator::Lt,
        _ => return None,
    })
}

/// Coerces the arguments and lets the function rewrite the call, as DataFusion's optimizer would.
fn function(name: &str, args: &[Expr], schema: &Arc<DFSchema>) -> Result<Expr> {
    let functions = datafusion_functions::all_default_functions();
    let function = functions.iter().find(|function| function.name() == name).expect("DataFusion has the function");
    let fields = args.iter().map(|arg| Ok(arg.to_field(schema.as_ref())?.1)).collect::<Result<Vec<_>>>()?;
    let wanted = fields_with_udf(&fields, function.as_ref())?;
    let args = args.iter().zip(wanted).map(|(arg, field)| coerce(arg.clone(), field.data_type(), schema));
    let context = SimplifyContext::builder().with_schema(schema.clone()).build();
    Ok(match function.simplify(args.collect::<Result<_>>()?, &context)? {
        ExprSimplifyResult::Simplified(expr) => expr,
        ExprSimplifyResult::Original(args) => function.call(args),
    })
}

/// A constant is cast once, here.
fn coerce(expr: Expr, data_type: &DataType, schema: &DFSchema) -> Result<Expr> {
    match expr {
        Expr::Literal(value, _) => ScalarValue::cast_to(&value, data_type).map(lit),
        column => column.cast_to(data_type, schema),
    }
}
