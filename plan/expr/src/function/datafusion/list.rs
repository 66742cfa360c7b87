//! Lists: their parts, and new ones.

use farro_kernels::Result;
use farro_kernels::arrow::array::{ArrayRef, Datum, Int64Array};
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::spark::Mode;
use farro_kernels::spark::list::{self, Zeros, datafusion};

use super::as_strings;
use crate::expr::{Call, Comparison, Expr, Nulls, Value};
use crate::function::context::{BindContext, Bound};
use crate::function::nested::{flattened, length, make_list};
use crate::function::registry::Function;
use crate::function::spark::collection::{alike, call, conformed, datums, item_type, list_of, ordered};
use crate::function::spark::string::{STRING, constant};
use crate::signature::{Declaration, Returns, Signature, Type};
use crate::types::contains;

pub(super) const LIST: (&str, Type) = ("list", Type::List);
pub(super) const VALUE: (&str, Type) = ("value", Type::Any);
pub(super) const COUNT: (&str, Type) = ("count", Type::Int64);
pub(super) const SAME: Returns = Returns::Argument(0);

pub fn functions() -> Vec<Function> {
    parts().into_iter().chain(constructors()).collect()
}

fn parts() -> Vec<Function> {
    let standard = Declaration::standard;
    let item = |names, description| standard(names, description).takes([LIST], Type::Any).nulls(Nulls::Added);
    let extreme = |context: &BindContext, kernel: fn(&dyn Datum) -> Result<ArrayRef>| {
        let item = flat(item_type(&context.args[0]))?;
        Ok(call(context, move |args| kernel(&args[0])).adds_nulls(true).apply(context.args.clone(), item))
    };
    let rearranged = |names, description, kernel: fn(&dyn Datum) -> Result<ArrayRef>| {
        standard(names, description)
            .takes([LIST], SAME)
            .bind(move |context| Ok(in_own_type(call(context, move |args| kernel(&args[0])), context.args.clone())))
    };
    let position = |name| (name, Type::Int64);
    vec![
        standard(
            &["array_length"],
            "The number of items, or null in a dimension that it lacks. Inner lists are not measured.",
        )
        .signature(Signature::new([LIST, ("dimension", Type::Constant(&Type::Int64))], Type::Int64).optional(1))
        .nulls(Nulls::Added)
        .bind(|context| {
            match (context.args.get(1).map_or(Some(1), |_| context.integer(1)), &context.args[0]) {
                (Some(1), list) => Ok(length(list.clone())),
                (Some(2..), list) if matches!(item_type(list), DataType::List(_)) => {
                    Err("the dimension must be 1".into())
                }
                _ => Ok(Expr::null(&DataType::Int64)),
            }
        }),
        standard(&["empty"], "Whether there are no items.")
            .takes([LIST], Type::Boolean)
            .bind(|context| Ok(length(context.args[0].clone()).compare(Comparison::Eq, Expr::int64(0)))),
        item(&["array_min"], "The least item that is not null.").bind(move |context| extreme(context, list::min)),
        item(&["array_max"], "The greatest item that is not null.").bind(move |context| extreme(context, list::max)),
        item(&["array_any_value"], "The first item that is not null.").bind(|context| {
            let first =
                |args: &[Value]| list::get(&datafusion::compact(&args[0])?, &Int64Array::new_scalar(0), Mode::Try);
            Ok(call(context, first).adds_nulls(true).apply(context.args.clone(), item_type(&context.args[0])))
        }),
        standard(&["array_slice"], "The items between two positions, which count from 1 or back from -1, and at both.")
            .takes([LIST, position("from"), position("to"), position("step")], SAME)
            .bind(|context| {
                let call = call(context, |args| datafusion::slice(&args[0], &args[1], &args[2], &args[3]));
                Ok(in_own_type(call.can_fail(context.integer(3).is_none_or(|step| step == 0)), context.args.clone()))
            })
            .defaults([Expr::int64(1)]),
        rearranged(&["array_pop_front"], "All items but the first.", |lists| between(lists, 2, -1)),
        rearranged(&["array_pop_back"], "All items but the last.", |lists| between(lists, 1, -2)),
        rearranged(&["array_reverse"], "The items from the last to the first.", list::reverse),
        rearranged(&["array_compact"], "The items that are not null.", datafusion::compact),
        standard(&["array_sort"], "The items in `ASC` or `DESC` order, with `NULLS FIRST` or `NULLS LAST`.")
            .takes([LIST, ("order", STRING), ("nulls", STRING)], SAME)
            .bind(sort)
            .defaults(["ASC", "NULLS FIRST"].map(Expr::string)),
        standard(
            &["array_to_string"],
            "The items with `delimiter` between them. A null is replaced, or else left out.",
        )
        .signature(Signature::new([LIST, ("delimiter", Type::String), ("null_text", STRING)], Type::String).optional(1))
        .bind(join),
    ]
}

/// The call, in the type of its first argument.
pub(super) fn in_own_type(call: Call, args: Vec<Expr>) -> Expr {
    let result = args[0].data_type().clone();
    call.apply(args, result)
}

fn between(lists: &dyn Datum, from: i64, to: i64) -> Result<ArrayRef> {
    let [from, to, step] = [from, to, 1].map(Int64Array::new_scalar);
    datafusion::slice(lists, &from, &to, &step)
}

/// DataFusion has its own rules for the nulls in nested items.
pub(super) fn flat(item: DataType) -> Bound<DataType> {
    if item.is_nested() { Err("its items must not be lists, structs or maps".into()) } else { Ok(item) }
}

/// DataFusion tells -0.0 from 0.0 when it searches.
pub(super) fn exact(item: DataType) -> Bound<DataType> {
    if contains(&item, &DataType::is_floating) { Err("its items must not have floats".into()) } else { ordered(item) }
}

fn sort(context: &BindContext) -> Bound {
    let is_first_of = |position, [first, second]: [&str; 2]| -> Bound<bool> {
        match constant(context, position)?.to_uppercase() {
            given if given == first || given == second => Ok(given == first),
            given => Err(format!("{given} is neither {first} nor {second}").into()),
        }
    };
    let (descending, nulls_first) = (is_first_of(1, ["DESC", "ASC"])?, is_first_of(2, ["NULLS FIRST", "NULLS LAST"])?);
    // The kernel takes a null inside an item as least.
    match item_type(&context.args[0]) {
        item if item.is_nested() && descending != nulls_first => exact(item)?,
        item => flat(item)?,
    };
    let options = SortOptions { descending, nulls_first };
    let call = call(context, move |args| list::sort(&args[0], None, options, Zeros::Signed));
    Ok(in_own_type(call, context.args[..1].to_vec()))
}

fn join(context: &BindContext) -> Bound {
    // DataFusion writes floats here otherwise than in a cast.
    exact(flat(item_type(&context.args[0]))?)?;
    let mut args = context.args.clone();
    args[0] = args[0].clone().cast(&list_of(DataType::Utf8View))?;
    args.truncate(if args.get(2).is_some_and(Expr::nullable) { 2 } else { 3 });
    let call = context.call(|args, _| as_strings(list::join(&args[0], &args[1], datums(args).get(2).copied())));
    Ok(call.apply(args, DataType::Utf8View))
}

fn constructors() -> Vec<Function> {
    let standard = Declaration::standard;
    let concat = |context: &BindContext, lists: Vec<Expr>| {
        let nulls = if lists.iter().all(Expr::nullable) { Nulls::Handled } else { Nulls::Never };
        in_own_type(call(context, |args| datafusion::concat(&datums(args))).nulls(nulls), lists)
    };
    let alone = |value: &Expr, list: &Expr| -> Bound {
        match item_type(list) {
            DataType::List(_) => Err("its items must not be lists".into()),
            item => Ok(make_list(vec![conformed(value, &item)?])?),
        }
    };
    let range = |names, description, with_stop| {
        let bounds = ["start", "stop", "step"].map(|name| (name, Type::Int64));
        let declaration = standard(names, description).takes([bounds[1]], Type::List);
        declaration.signature(Signature::new(bounds, Type::List).optional(1)).bind(move |context| {
            let start = (context.args.len() == 1).then(|| Expr::int64(0));
            let args = start.into_iter().chain(context.args.clone()).chain([Expr::int64(1)]).take(3);
            let call = context.call(move |args, _| Ok(datafusion::range(&args[0], &args[1], &args[2], with_stop)?));
            Ok(call.can_fail(true).apply(Vec::from_iter(args), list_of(DataType::Int64)))
        })
    };
    vec![
        standard(&["array_concat"], "The items of each list in turn. It is null only if all lists are.")
            .signature(Signature::new([LIST], SAME).variadic())
            .nulls(Nulls::Handled)
            .bind(move |context| Ok(concat(context, alike(context)?))),
        standard(&["array_append"], "The items, of which a null list has none, and then `value`.")
            .takes([LIST, VALUE], Type::List)
            .nulls(Nulls::Never)
            .bind(move |context| {
                let [list, value] = context.args();
                Ok(concat(context, vec![list.clone(), alone(&value, &list)?]))
            }),
        standard(&["array_prepend"], "`value`, and then the items, likewise.")
            .takes([VALUE, LIST], Type::List)
            .nulls(Nulls::Never)
            .bind(move |context| {
                let [value, list] = context.args();
                Ok(concat(context, vec![alone(&value, &list)?, list]))
            }),
        standard(
            &["flatten"],
            "The items of the lists in a list, of which a null has none. Any other list stays as it is.",
        )
        .takes([LIST], Type::List)
        .bind(|context| Ok(flattened(context.args[0].clone()))),
        standard(&["array_repeat"], "A list that has `value`, which may be null, `count` times.")
            .takes([VALUE, COUNT], Type::List)
            .nulls(Nulls::Handled)
            .bind(|context| {
                let call = context.call(|args, _| Ok(list::repeat(&args[0], &args[1])?)).nulls(Nulls::Handled);
                Ok(call.can_fail(true).apply(context.args.clone(), list_of(context.args[0].data_type().clone())))
            }),
        range(&["range"], "The integers from `start`, or 0, up to `stop`.", false),
        range(&["generate_series"], "The same with `stop`.", true),
    ]
}
