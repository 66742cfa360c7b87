//! Functions that take a lambda.
//!
//! What a lambda captures is the call's last operand, as a struct. That is never null, so the call stops at a null
//! collection as any other call stops at a null.

use std::sync::Arc;

use farro_kernels::Result;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, StructArray};
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::spark::list::{self, Items, Zeros};
use farro_kernels::spark::map::{self, Duplicates};

use super::closure::{Closure, close, with_body};
use super::list::zipped;
use super::map::{from_entries, new_key};
use super::{call, conformed, entry_types, field_types, item_type, list_of, map_of, ordered};
use crate::expr::{Expr, Nulls};
use crate::function::context::{BindContext, Bound};
use crate::function::nested::make_struct;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};
use crate::types::struct_fields;

const LIST: (&str, Type) = ("list", Type::List);
const MAP: (&str, Type) = ("map", Type::Map);
const LAMBDA: (&str, Type) = ("function", Type::Lambda);

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let quantifier = |name, description, decisive: bool| {
        spark(name, description).takes([LIST, LAMBDA], Type::Boolean).nulls(Nulls::Added).bind(move |context| {
            let reduce = if decisive { Items::exists } else { Items::for_all };
            let each = Each { decisive: Some(decisive), ..Each::item(context) }.testing()?;
            each.bind(DataType::Boolean, move |items, results| Ok(Arc::new(reduce(items, results.as_boolean())?)))
        })
    };
    let filter = |each: Each| {
        let result = each.collection.data_type().clone();
        each.testing()?.bind(result, |items, results| items.filter(results.as_boolean()))
    };
    let flag = |name| (name, Type::Constant(&Type::Boolean));
    vec![
        spark("transform", "`function` of each item, and of its index if it takes that.")
            .takes([LIST, LAMBDA], Type::List)
            .bind(|context| Each::item(context).into_lists()),
        spark("filter", "The items for which `function`, which may take their index too, is true.")
            .takes([LIST, LAMBDA], Returns::Argument(0))
            .bind(move |context| filter(Each::item(context))),
        quantifier("exists", "The `or` of `function` of each item, up to the first that is true.", true),
        quantifier("forall", "The `and` of `function` of each item, up to the first that is false.", false),
        spark("aggregate", "`finish` of the state that `merge` makes of a state and each item in turn, from `zero`.")
            .takes([LIST, ("zero", Type::Any), ("merge", Type::Lambda), ("finish", Type::Lambda)], Type::Any)
            .nulls(Nulls::Handled)
            .bind(aggregate),
        spark("zip_with", "`function` of the lists' first items, their second, and so on. A shorter list gives nulls.")
            .takes([("x", Type::List), ("y", Type::List), LAMBDA], Type::List)
            .bind(|context| Each::fields(context, zipped(context, &context.args[..2])).into_lists()),
        spark("array_sort", "A stable sort by `key` of each item.")
            .takes([LIST, flag("descending"), flag("nulls_first"), ("key", Type::Lambda)], Returns::Argument(0))
            .bind(array_sort),
        spark("map_filter", "The entries for which `function` of the key and the value is true.")
            .takes([MAP, LAMBDA], Returns::Argument(0))
            .bind(move |context| filter(Each::fields(context, context.args[0].clone()))),
        spark("transform_values", "The map with `function` of each key and value as its values.")
            .takes([MAP, LAMBDA], Type::Map)
            .bind(|context| Each::fields(context, context.args[0].clone()).into_maps()),
        spark("transform_keys", "The same as its keys. On those it fails as `map_from_entries` does.")
            .takes([MAP, LAMBDA], Type::Map)
            .option::<Duplicates>()
            .bind(transform_keys),
        spark("map_zip_with", "A map from each key of either map to `function` of it and its two values.")
            .takes([("x", Type::Map), ("y", Type::Map), LAMBDA], Type::Map)
            .bind(map_zip_with),
    ]
}

/// A call's last argument, a lambda, applied to each item of a collection.
struct Each<'a> {
    context: &'a BindContext<'a>,
    collection: Expr,
    /// Whether the parameters are the fields of an item. Otherwise they are the item and its index.
    takes_fields: bool,
    /// The result that ends a row.
    decisive: Option<bool>,
}

impl<'a> Each<'a> {
    fn item(context: &'a BindContext<'a>) -> Self {
        Self { context, collection: context.args[0].clone(), takes_fields: false, decisive: None }
    }

    fn fields(context: &'a BindContext<'a>, collection: Expr) -> Self {
        Self { context, collection, takes_fields: true, decisive: None }
    }

    fn lambda(&self) -> &Expr {
        &self.context.args[self.context.args.len() - 1]
    }

    fn testing(self) -> Bound<Self> {
        if *self.lambda().data_type() == DataType::Boolean { Ok(self) } else { Err("it needs a condition".into()) }
    }

    fn into_lists(self) -> Bound {
        self.bind(list_of(self.lambda().data_type().clone()), Items::to_lists)
    }

    fn into_maps(self) -> Bound {
        let key = field_types(&self.collection)?.swap_remove(0);
        self.bind(map_of(key, self.lambda().data_type().clone()), Items::to_maps)
    }

    /// The call whose value `finish` makes of the items and the lambda's results.
    fn bind(
        &self,
        result: DataType,
        finish: impl Fn(&Items, ArrayRef) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Bound {
        let &Self { context, ref collection, takes_fields, decisive } = self;
        let types = if takes_fields { field_types(collection)? } else { vec![item_type(collection), DataType::Int32] };
        let mut captured = Vec::new();
        let body = close(self.lambda(), &types, &mut captured)?;
        let (own, reads_index) = (body.clone(), body.columns().contains(&1));
        let call = context.call(move |args, rows| {
            let items = Items::of(&args[0].to_array(rows)?)?;
            let values = items.values().clone();
            let parameters = match (takes_fields, reads_index) {
                (true, _) => values.as_struct().columns().to_vec(),
                (false, true) => vec![values, Arc::new(items.positions())],
                // Any column can hold the place of one that is not read.
                (false, false) => vec![values.clone(), values],
            };
            let captured = args.get(1).map(|captured| captured.to_array(rows)).transpose()?;
            let captured = captured.as_ref().map_or(&[][..], |captured| captured.as_struct().columns());
            Ok(finish(&items, Closure::new(&own).on_items(&items, &parameters, captured, decisive)?)?)
        });
        let args = [collection.clone()].into_iter().chain((!captured.is_empty()).then(|| make_struct(captured)));
        Ok(with_body(call, body).adds_nulls(decisive.is_some()).apply(Vec::from_iter(args), result))
    }
}

fn aggregate(context: &BindContext) -> Bound {
    let [list, zero, merge, finish] = context.args();
    let (state, mut captured) = (zero.data_type().clone(), Vec::new());
    let merge = conformed(&close(&merge, &[state.clone(), item_type(&list)], &mut captured)?, &state)?;
    let finish = close(&finish, &[state], &mut captured)?;
    let (bodies, result) = ([merge.clone(), finish.clone()], finish.data_type().clone());
    let call = context.call(move |args, rows| {
        let ([merge, finish], operands) = (bodies.each_ref().map(Closure::new), args[1].to_array(rows)?);
        let (zero, captured) = operands.as_struct().columns().split_first().expect("the zero is there");
        Ok(list::fold(&args[0].to_array(rows)?, zero, captured, |step| merge.on(step), |last| finish.on(last))?)
    });
    captured.insert(0, zero);
    let call = with_body(with_body(call, merge), finish);
    Ok(call.adds_nulls(true).apply([list, make_struct(captured)], result))
}

fn array_sort(context: &BindContext) -> Bound {
    let [list, descending, nulls_first, key] = context.args();
    let (descending, nulls_first) = descending.as_bool().zip(nulls_first.as_bool()).ok_or("its order is null")?;
    ordered(key.data_type().clone())?;
    Each::item(context).bind(list.data_type().clone(), move |items, keys| {
        let lists = items.to_lists(items.values().clone())?;
        list::sort(&lists, Some(&keys), SortOptions { descending, nulls_first }, Zeros::Equal)
    })
}

fn transform_keys(context: &BindContext) -> Bound {
    let [map, key] = context.args();
    let [_, value] = entry_types(&map)?;
    let pair = struct_fields([key.data_type().clone(), value]);
    let entries = Each::fields(context, map).bind(list_of(DataType::Struct(pair.clone())), move |items, keys| {
        let columns = vec![keys, items.values().as_struct().column(1).clone()];
        items.to_lists(Arc::new(StructArray::try_new(pair.clone(), columns, None)?))
    })?;
    from_entries(context, entries)
}

fn map_zip_with(context: &BindContext) -> Bound {
    let [left, right, _] = context.args();
    let ([key, ours], [_, theirs]) = (entry_types(&left)?, entry_types(&right)?);
    let right = conformed(&right, &map_of(new_key(key.clone())?, theirs.clone()))?;
    let mut zip = call(context, |args| map::zip(&args[0], &args[1]));
    zip.name = "maps_zip".into();
    let zipped = zip.apply([left, right], list_of(DataType::Struct(struct_fields([key, ours, theirs]))));
    Each::fields(context, zipped).into_maps()
}
