//! Lists: searches for a value, and lists as sets.

use std::sync::Arc;

use farro_kernels::Result;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, Datum};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::list::{self, datafusion};

use super::list::{COUNT, LIST, SAME, VALUE, exact, flat, in_own_type};
use crate::expr::{Comparison, Expr, Nulls};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::function::spark::collection::{alike, call, conformed, item_type, list_of};
use crate::signature::{Declaration, Type};

const PAIR: [(&str, Type); 2] = [("x", Type::List), ("y", Type::List)];

pub fn functions() -> Vec<Function> {
    searches().into_iter().chain(sets()).collect()
}

/// The arguments, with the `values` after the list in the type of its items.
fn searched(context: &BindContext, values: usize) -> Bound<Vec<Expr>> {
    let (item, mut args) = (exact(item_type(&context.args[0]))?, context.args.clone());
    for value in &mut args[1..=values] {
        *value = conformed(value, &item)?;
    }
    Ok(args)
}

fn searches() -> Vec<Function> {
    let standard = Declaration::standard;
    let operands = |context: &BindContext, values, count: Option<i64>| -> Bound<Vec<Expr>> {
        flat(item_type(&context.args[0]))?;
        Ok(searched(context, values)?.into_iter().chain(count.map(Expr::int64)).collect())
    };
    let remove = |names, description, count: Option<i64>| {
        let parameters = [LIST, VALUE].into_iter().chain(count.is_none().then_some(COUNT));
        standard(names, description).takes(parameters, SAME).bind(move |context| {
            let call = call(context, |args| datafusion::remove(&args[0], &args[1], &args[2]));
            Ok(in_own_type(call, operands(context, 1, count)?))
        })
    };
    let replace = |names, description, count: Option<i64>| {
        let parameters =
            [LIST, ("old", Type::Any), ("new", Type::Any)].into_iter().chain(count.is_none().then_some(COUNT));
        standard(names, description).takes(parameters, SAME).nulls(Nulls::Handled).bind(move |context| {
            let call = call(context, |args| datafusion::replace(&args[0], &args[1], &args[2], &args[3]));
            Ok(in_own_type(call.nulls(Nulls::Handled), operands(context, 2, count)?))
        })
    };
    vec![
        standard(&["array_has"], "Whether an item equals `value`.").takes([LIST, VALUE], Type::Boolean).bind(
            |context| {
                let position = call(context, |args| Ok(Arc::new(list::position(&args[0], &args[1])?)));
                Ok(position.apply(searched(context, 1)?, DataType::Int64).compare(Comparison::Gt, Expr::int64(0)))
            },
        ),
        standard(&["array_position"], "Where `value`, which may be null, first stands from `start` on, or null.")
            .takes([LIST, VALUE, ("start", Type::Int64)], Type::Int64)
            .nulls(Nulls::Handled)
            .bind(move |context| {
                let call = call(context, |args| datafusion::position(&args[0], &args[1], &args[2]));
                let call = call.nulls(Nulls::Handled).can_fail(context.integer(2) != Some(1));
                Ok(call.apply(operands(context, 1, None)?, DataType::Int64))
            })
            .defaults([Expr::int64(1)]),
        standard(&["array_positions"], "All the positions of `value`, which may be null.")
            .takes([LIST, VALUE], Type::List)
            .nulls(Nulls::Handled)
            .bind(move |context| {
                let call = call(context, |args| datafusion::positions(&args[0], &args[1])).nulls(Nulls::Handled);
                Ok(call.apply(operands(context, 1, None)?, list_of(DataType::Int64)))
            }),
        remove(&["array_remove"], "The list without the first item that equals `value`.", Some(1)),
        remove(&["array_remove_n"], "The same without the first `count`.", None),
        remove(&["array_remove_all"], "The same without any.", Some(i64::MAX)),
        replace(&["array_replace"], "The list with `new` in place of the first `old`. Either may be null.", Some(1)),
        replace(&["array_replace_n"], "The same for the first `count`.", None),
        replace(&["array_replace_all"], "The same for all.", Some(i64::MAX)),
    ]
}

fn sets() -> Vec<Function> {
    type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef>;
    let standard = Declaration::standard;
    // Here DataFusion too takes -0.0 as 0.0, but only in a list of floats.
    let operands = |context: &BindContext| match item_type(&context.args[0]) {
        item if item.is_floating() => alike(context),
        item => exact(item).and_then(|_| alike(context)),
    };
    let binary = |names, description, kernel: Kernel| {
        standard(names, description).takes(PAIR, SAME).bind(move |context| {
            Ok(in_own_type(call(context, move |args| kernel(&args[0], &args[1])), operands(context)?))
        })
    };
    let test = |names, description, kernel: Kernel, of_none| {
        standard(names, description).takes(PAIR, Type::Boolean).nulls(Nulls::Handled).bind(move |context| {
            exact(item_type(&context.args[0]))?;
            let wanted = context.args[1].as_literal().filter(|_| !context.args[1].nullable());
            Ok(match wanted.is_some_and(|wanted| wanted.array().as_list::<i32>().value_length(0) == 0) {
                true => Expr::boolean(of_none),
                false => {
                    call(context, move |args| kernel(&args[0], &args[1])).apply(alike(context)?, DataType::Boolean)
                }
            })
        })
    };
    vec![
        standard(&["array_distinct"], "The first occurrence of each item.")
            .takes([LIST], SAME)
            .bind(move |context| Ok(in_own_type(call(context, |args| list::distinct(&args[0])), operands(context)?))),
        binary(&["array_union"], "The distinct items of both lists.", list::union),
        binary(
            &["array_intersect"],
            "The distinct items that both have, in the longer's order.",
            datafusion::intersect,
        ),
        binary(&["array_except"], "The distinct items of `x` that `y` lacks.", list::except),
        test(
            &["array_has_any"],
            "Whether `x` has some item of `y`. A null item equals a null.",
            datafusion::has_any,
            false,
        ),
        test(&["array_has_all"], "Whether `x` has every item of `y`, likewise.", datafusion::has_all, true),
    ]
}
