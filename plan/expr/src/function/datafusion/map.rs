//! Maps.

use farro_kernels::Result;
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::map::{self, Duplicates};

use crate::expr::{Expr, Nulls};
use crate::function::context::{BindContext, Bound};
use crate::function::nested::make_list;
use crate::function::registry::Function;
use crate::function::spark::collection::{call, entry_types, item_type, list_of, map_of, new_key};
use crate::signature::{Declaration, Type};
use crate::types::struct_fields;

const MAP: (&str, Type) = ("map", Type::Map);

pub fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let listing = |names, description| standard(names, description).takes([MAP], Type::List);
    vec![
        listing(&["map_keys"], "The keys.").bind(|context| listed(context, map::keys, |[key, _]| key)),
        listing(&["map_values"], "The values.").bind(|context| listed(context, map::values, |[_, value]| value)),
        listing(&["map_entries"], "Structs of a `key` and its `value`.").bind(|context| {
            let entries = listed(context, map::entries, |pair| DataType::Struct(struct_fields(pair)))?;
            let pair = ["key", "value"].into_iter().zip(entry_types(&entries)?);
            let named = DataType::Struct(pair.map(|(name, of)| Expr::null(&of).field(name)).collect());
            Ok(entries.cast(&list_of(named))?)
        }),
        standard(&["map_extract"], "A list of one item: the value of `key`, or null.")
            .takes([MAP, ("key", Type::Any)], Type::List)
            .nulls(Nulls::Never)
            .bind(|context| {
                let ([map, key], [of_keys, of_values]) = (context.args(), entry_types(&context.args[0])?);
                let value = call(context, |args| map::get(&args[0], &args[1])).adds_nulls(true);
                Ok(make_list(vec![value.apply([map, key.cast(&new_key(of_keys)?)?], of_values)])?)
            }),
        standard(
            &["map"],
            "A map from lists of one length. Its keys cannot be floats, and a null or a repeated key fails.",
        )
        .takes([("keys", Type::List), ("values", Type::List)], Type::Map)
        .bind(|context| {
            let [keys, values] = context.args();
            let result = map_of(new_key(item_type(&keys))?, item_type(&values));
            let call = call(context, |args| map::from_arrays(&args[0], &args[1], Duplicates::Fail));
            Ok(call.can_fail(true).apply([keys, values], result))
        }),
    ]
}

fn listed(
    context: &BindContext,
    kernel: fn(&dyn Array) -> Result<ArrayRef>,
    item: fn([DataType; 2]) -> DataType,
) -> Bound {
    let result = list_of(item(entry_types(&context.args[0])?));
    Ok(context.call(move |args, _| Ok(kernel(args[0].array())?)).apply(context.args.clone(), result))
}
