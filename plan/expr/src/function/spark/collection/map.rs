//! Functions of maps.

use farro_kernels::Result;
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::map::{self, Duplicates};

use super::{alike, call, conformed, datums, entry_types, item_type, list_of, map_of, ordered};
use crate::expr::{Expr, Nulls};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::signature::{Choice, Declaration, Returns, Signature, Type};
use crate::types::struct_fields;

impl Choice for Duplicates {
    const NAME: &str = "duplicate_keys";
    const VALUES: &[(&str, Self)] = &[("EXCEPTION", Self::Fail), ("LAST_WIN", Self::LastWins)];
}

const MAP: (&str, Type) = ("map", Type::Map);

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let listing =
        |name, description, kernel: fn(&dyn Array) -> Result<ArrayRef>, item: fn([DataType; 2]) -> DataType| {
            spark(name, description).takes([MAP], Type::List).bind(move |context| {
                let result = list_of(item(entry_types(&context.args[0])?));
                Ok(context.call(move |args, _| Ok(kernel(args[0].array())?)).apply(context.args.clone(), result))
            })
        };
    vec![
        spark("map_value", "The value of `key`, or null.")
            .takes([MAP, ("key", Type::Any)], Type::Any)
            .nulls(Nulls::Added)
            .bind(|context| {
                let [key, value] = entry_types(&context.args[0])?;
                let args = [context.args[0].clone(), conformed(&context.args[1], &ordered(key)?)?];
                Ok(call(context, |args| map::get(&args[0], &args[1])).adds_nulls(true).apply(args, value))
            }),
        listing("map_keys", "The keys.", map::keys, |[key, _]| key),
        listing("map_values", "The values.", map::values, |[_, value]| value),
        listing("map_entries", "Structs of a key and its value.", map::entries, |pair| {
            DataType::Struct(struct_fields(pair))
        }),
        spark("map_from_arrays", "A map from lists of one length. Its keys cannot be floats, and a null key fails.")
            .takes([("keys", Type::List), ("values", Type::List)], Type::Map)
            .option::<Duplicates>()
            .bind(|context| {
                let ([keys, values], duplicates) = (context.args(), duplicates(context));
                let result = map_of(new_key(item_type(&keys))?, item_type(&values));
                let call = call(context, move |args| map::from_arrays(&args[0], &args[1], duplicates));
                Ok(call.can_fail(true).apply([keys, values], result))
            }),
        spark("map_from_entries", "The same from structs of a key and a value. It is null if one of those is.")
            .takes([("entries", Type::List)], Type::Map)
            .option::<Duplicates>()
            .nulls(Nulls::Added)
            .bind(|context| from_entries(context, context.args[0].clone())),
        spark("map_concat", "The same from the entries of each map in turn.")
            .signature(Signature::new([MAP], Returns::Argument(0)).variadic())
            .option::<Duplicates>()
            .bind(|context| {
                let ([key, value], duplicates) = (entry_types(&context.args[0])?, duplicates(context));
                let call = call(context, move |args| map::concat(&datums(args), duplicates));
                Ok(call.can_fail(duplicates == Duplicates::Fail).apply(alike(context)?, map_of(new_key(key)?, value)))
            }),
    ]
}

fn duplicates(context: &BindContext) -> Duplicates {
    context.option().unwrap_or(Duplicates::Fail)
}

/// A type that the keys of a new map can have.
pub fn new_key(key: DataType) -> Bound<DataType> {
    if key.is_floating() { Err("its keys must not be floats".into()) } else { ordered(key) }
}

pub fn from_entries(context: &BindContext, entries: Expr) -> Bound {
    let ([key, value], duplicates) = (entry_types(&entries)?, duplicates(context));
    let mut call = call(context, move |args| map::from_entries(&args[0], duplicates));
    call.name = "map_from_entries".into();
    Ok(call.can_fail(true).adds_nulls(true).apply([entries], map_of(new_key(key)?, value)))
}
