//! Functions of arrays.

use std::sync::Arc;

use farro_kernels::Result;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, Datum};
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::spark::Mode;
use farro_kernels::spark::list::{self, Zeros};

use super::{alike, call, conformed, datums, field_types, item_type, list_of, ordered};
use crate::expr::{Expr, Nulls, Value};
use crate::function::context::{BindContext, Bound};
use crate::function::nested::make_struct;
use crate::function::registry::Function;
use crate::function::spark::{mode, with_mode};
use crate::signature::{Choice, Declaration, Returns, Signature, Type};
use crate::types::struct_fields;

impl Choice for Zeros {
    const NAME: &str = "zeros";
    const VALUES: &[(&str, Self)] = &[("EQUAL", Self::Equal), ("SIGNED", Self::Signed)];
}

const LIST: (&str, Type) = ("list", Type::List);
const PAIR: [(&str, Type); 2] = [("x", Type::List), ("y", Type::List)];
const VALUE: (&str, Type) = ("value", Type::Any);

pub fn functions() -> Vec<Function> {
    [parts(), searches(), sets(), constructors()].into_iter().flatten().collect()
}

fn parts() -> Vec<Function> {
    let spark = Declaration::spark;
    let extreme = |name, description, kernel: fn(&dyn Datum) -> Result<ArrayRef>| {
        spark(name, description).takes([LIST], Type::Any).nulls(Nulls::Added).bind(move |context| {
            let item = ordered(item_type(&context.args[0]))?;
            Ok(call(context, move |args| kernel(&args[0])).adds_nulls(true).apply(context.args.clone(), item))
        })
    };
    vec![
        with_mode("size", "The number of items or entries. In legacy mode that of a null is -1.")
            .takes([("x", Type::OneOf(&[Type::List, Type::Map]))], Type::Int32)
            .nulls(Nulls::Handled)
            .bind(|context| {
                let mode = mode(context);
                let call = context.call(move |args, _| Ok(Arc::new(list::size(args[0].array(), mode)?)));
                let nulls = if mode == Mode::Legacy { Nulls::Never } else { Nulls::Passed };
                Ok(call.nulls(nulls).apply(context.args.clone(), DataType::Int32))
            }),
        with_mode("array_item", "The item at `index`, which counts from 0. Past either end it fails or is null.")
            .takes([LIST, ("index", Type::Integer)], Type::Any)
            .bind(|context| {
                let mode = mode(context);
                let call = call(context, move |args| list::get(&args[0], &args[1], mode)).can_fail(mode == Mode::Ansi);
                Ok(call.adds_nulls(true).apply(context.args.clone(), item_type(&context.args[0])))
            }),
        with_mode(
            "element_at",
            "The item at `position`, which counts from 1 or back from -1. Past either end it fails, or is `default` or null.",
        )
        .signature(
            Signature::new([LIST, ("position", Type::Int32), ("default", Type::Constant(&Type::Any))], Type::Any)
                .optional(1),
        )
        .bind(element_at),
        spark("array_field", "One field of each struct, counted from 0.")
            .takes([LIST, ("index", Type::Constant(&Type::Int32))], Type::List)
            .bind(|context| {
                let (types, index) = (field_types(&context.args[0])?, context.integer(1).unwrap_or(-1) as usize);
                let result = list_of(types.get(index).ok_or("there is no such field")?.clone());
                let call = context.call(move |args, _| Ok(list::field(args[0].array(), index)?));
                Ok(call.apply([context.args[0].clone()], result))
            }),
        spark("slice", "Up to `length` items from `start`, which counts from 1 or back from -1.")
            .takes([LIST, ("start", Type::Int32), ("length", Type::Int32)], Returns::Argument(0))
            .bind(|context| {
                let is_safe = context.integer(1).zip(context.integer(2)).is_some_and(|(at, count)| at != 0 && count >= 0);
                let call = call(context, |args| list::slice(&args[0], &args[1], &args[2])).can_fail(!is_safe);
                Ok(call.apply(context.args.clone(), context.args[0].data_type().clone()))
            }),
        spark("array_reverse", "The items from the last to the first.")
            .takes([LIST], Returns::Argument(0))
            .bind(|context| Ok(rearranged(context, context.args.clone(), |args| list::reverse(&args[0])))),
        extreme("array_min", "The least item that is not null.", list::min),
        extreme("array_max", "The greatest item that is not null.", list::max),
        spark("sort_array", "A stable sort, in which nulls are least. `zeros` says whether -0.0 is less than 0.0.")
            .takes([LIST, ("ascending", Type::Constant(&Type::Boolean))], Returns::Argument(0))
            .option::<Zeros>()
            .bind(|context| {
                ordered(item_type(&context.args[0]))?;
                let is_ascending = context.args[1].as_bool() == Some(true);
                let options = SortOptions { descending: !is_ascending, nulls_first: is_ascending };
                let zeros = context.option().unwrap_or(Zeros::Equal);
                Ok(match context.args[1].nullable() {
                    true => Expr::null(context.args[0].data_type()),
                    false => {
                        rearranged(context, context.args.clone(), move |args| list::sort(&args[0], None, options, zeros))
                    }
                })
            }),
        spark("array_join", "The strings with `delimiter` between them. A null is replaced, or else left out.")
            .signature(
                Signature::new([LIST, ("delimiter", Type::Binary), ("replacement", Type::Binary)], Type::Binary)
                    .optional(1),
            )
            .bind(|context| {
                conformed(&context.args[0], &list_of(DataType::BinaryView))?;
                let call = call(context, |args| list::join(&args[0], &args[1], datums(args).get(2).copied()));
                Ok(call.apply(context.args.clone(), DataType::BinaryView))
            }),
    ]
}

/// A call that cannot fail, and has the type of its first argument.
fn rearranged(
    context: &BindContext,
    args: Vec<Expr>,
    kernel: impl Fn(&[Value]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Expr {
    call(context, kernel).apply(args, context.args[0].data_type().clone())
}

fn element_at(context: &BindContext) -> Bound {
    let (mode, item) = (mode(context), item_type(&context.args[0]));
    let default = context.args.get(2).map(|default| conformed(default, &item)).transpose()?;
    let default = default.and_then(|default| Some(default.as_literal()?.array().clone()));
    let call = call(context, move |args| list::element_at(&args[0], &args[1], default.as_deref(), mode));
    let can_fail = mode == Mode::Ansi || context.integer(1).is_none_or(|position| position == 0);
    Ok(call.can_fail(can_fail).adds_nulls(true).apply(&context.args[..2], item))
}

fn searches() -> Vec<Function> {
    let spark = Declaration::spark;
    let operands = |context: &BindContext| -> Bound<_> {
        let [list, value] = context.args();
        Ok(vec![list.clone(), conformed(&value, &ordered(item_type(&list))?)?])
    };
    vec![
        spark("array_contains", "Whether an item equals `value`. It is null if none does, and one is null.")
            .takes([LIST, VALUE], Type::Boolean)
            .nulls(Nulls::Added)
            .bind(move |context| {
                let call = call(context, |args| Ok(Arc::new(list::contains(&args[0], &args[1])?)));
                Ok(call.adds_nulls(true).apply(operands(context)?, DataType::Boolean))
            }),
        spark("array_position", "The position of the first item that equals `value`, counted from 1, or 0.")
            .takes([LIST, VALUE], Type::Int64)
            .bind(move |context| {
                let call = call(context, |args| Ok(Arc::new(list::position(&args[0], &args[1])?)));
                Ok(call.apply(operands(context)?, DataType::Int64))
            }),
        spark("array_remove", "The items that do not equal `value`.")
            .takes([LIST, VALUE], Returns::Argument(0))
            .bind(move |context| Ok(rearranged(context, operands(context)?, |args| list::remove(&args[0], &args[1])))),
    ]
}

fn sets() -> Vec<Function> {
    let spark = Declaration::spark;
    let operands = |context: &BindContext| ordered(item_type(&context.args[0])).and_then(|_| alike(context));
    let binary = |name, description, kernel: fn(&dyn Datum, &dyn Datum) -> Result<ArrayRef>| {
        spark(name, description)
            .takes(PAIR, Returns::Argument(0))
            .bind(move |context| Ok(rearranged(context, operands(context)?, move |args| kernel(&args[0], &args[1]))))
    };
    vec![
        spark("array_distinct", "The first occurrence of each item, with floats normalized.")
            .takes([LIST], Returns::Argument(0))
            .bind(move |context| Ok(rearranged(context, operands(context)?, |args| list::distinct(&args[0])))),
        binary("array_union", "The distinct items of both lists.", list::union),
        binary("array_intersect", "The distinct items of `x` that `y` has too.", list::intersect),
        binary("array_except", "The distinct items of `x` that `y` lacks.", list::except),
        spark("arrays_overlap", "Whether the lists share an item. It is null if only a null could make them.")
            .takes(PAIR, Type::Boolean)
            .nulls(Nulls::Added)
            .bind(move |context| {
                let call = call(context, |args| Ok(Arc::new(list::overlap(&args[0], &args[1])?)));
                Ok(call.adds_nulls(true).apply(operands(context)?, DataType::Boolean))
            }),
    ]
}

fn constructors() -> Vec<Function> {
    let spark = Declaration::spark;
    let bounds = |kind, step| [("start", kind), ("stop", kind), step];
    vec![
        spark("array_concat", "The items of each list in turn.")
            .signature(Signature::new([LIST], Returns::Argument(0)).variadic())
            .bind(|context| Ok(rearranged(context, alike(context)?, |args| list::concat(&datums(args))))),
        spark("flatten", "The items of the lists in a list. It is null if one of those is.")
            .takes([LIST], Type::List)
            .nulls(Nulls::Added)
            .bind(|context| match item_type(&context.args[0]) {
                inner @ DataType::List(_) => {
                    let call = context.call(|args, _| Ok(list::flatten(args[0].array())?));
                    Ok(call.adds_nulls(true).apply(context.args.clone(), inner))
                }
                _ => Err("its items must be lists".into()),
            }),
        spark("arrays_zip", "Structs of the lists' first items, their second, and so on. Shorter lists give nulls.")
            .signature(Signature::new([LIST], Type::List).variadic())
            .bind(|context| Ok(zipped(context, &context.args))),
        spark("sequence", "The values from `start` up to and with `stop`, by a step of 1 or -1 unless one is given.")
            .signature(Signature::new(bounds(Type::Integer, ("step", Type::Integer)), Type::List).optional(1))
            .signature(Signature::new(bounds(Type::Date, ("step", Type::Int32)), Type::List).optional(1))
            .bind(|context| {
                let item = context.args[0].data_type();
                conformed(&context.args[1], item)?;
                let call = call(context, |args| list::sequence(&args[0], &args[1], datums(args).get(2).copied()));
                Ok(call.can_fail(true).apply(context.args.clone(), list_of(item.clone())))
            }),
        spark(
            "month_sequence",
            "The dates from `start` up to and with `stop` that are a multiple of `months` from it.",
        )
        .takes(bounds(Type::Date, ("months", Type::Constant(&Type::Int32))), Type::List)
        .bind(|context| {
            let months = context.integer(2).and_then(|months| i16::try_from(months).ok());
            let months = months.ok_or("its step must fit 16 bits")?;
            let call = call(context, move |args| list::month_sequence(&args[0], &args[1], months));
            Ok(call.can_fail(true).apply(&context.args[..2], list_of(DataType::Date32)))
        }),
        spark("array_repeat", "A list that has `value`, which may be null, `count` times.")
            .takes([VALUE, ("count", Type::Int32)], Type::List)
            .nulls(Nulls::Handled)
            .bind(|context| {
                let call = context.call(|args, _| Ok(list::repeat(&args[0], &args[1])?)).nulls(Nulls::Handled);
                Ok(call.can_fail(true).apply(context.args.clone(), list_of(context.args[0].data_type().clone())))
            }),
        spark("array_insert", "The list with `value`, which may be null, at `position`. Nulls fill a gap.")
            .takes([LIST, ("position", Type::Int32), VALUE], Returns::Argument(0))
            .nulls(Nulls::Handled)
            .bind(insert),
    ]
}

pub fn zipped(context: &BindContext, lists: &[Expr]) -> Expr {
    let mut call = call(context, |args| list::zip(&datums(args)));
    call.name = "arrays_zip".into();
    call.apply(lists, list_of(DataType::Struct(struct_fields(lists.iter().map(item_type)))))
}

fn insert(context: &BindContext) -> Bound {
    let [list, position, value] = context.args();
    // In a struct the value is never null, so the call is one that stops at a null operand, as Spark's does.
    let value = make_struct(vec![conformed(&value, &item_type(&list))?]);
    let call = call(context, |args| {
        list::insert(
            &args[0],
            &args[1],
            &Value::new(args[2].array().as_struct().column(0).clone(), args[2].is_scalar()),
        )
    });
    let (is_safe, result) = (matches!(context.integer(1), Some(-1 | 1)), list.data_type().clone());
    Ok(call.can_fail(!is_safe).apply([list, position, value], result))
}
