//! Functions of JSON. Those that read it take the number of an expression for the [`Jvm`](crate::function::Jvm), which
//! gives Spark's own answer for the rare documents that a kernel leaves undecided.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, new_empty_array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::datetime::Pattern;
use farro_kernels::spark::float::Digits;
use farro_kernels::spark::json::{self, Options, Parsed, Path};

use super::cast::digits;
use super::datetime::{ZONE, constant_bytes, zone};
use super::jvm::{EXPRESSION, Host};
use crate::expr::Nulls;
use crate::function::context::{BindContext, Bound};
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Type};

const JSON: (&str, Type) = ("json", Type::Text);
/// Structs have no names of their own in a plan.
const NAMES: (&str, Type) = ("names", Type::Constant(&Type::List));
const FORMAT: (&str, Type) = ("timestamp_format", Type::Constant(&Type::Text));

choice!(enum HostRaises = "host_raises" { No = "FALSE", Yes = "TRUE" });

pub fn functions() -> Vec<Function> {
    let spark = |name, description| Declaration::spark(name, description).nulls(Nulls::Added);
    vec![
        spark("get_json_object", "What `path` leads to. Here and below, the host's `expression` of `json` decides the rows that turn on Jackson's limits or on its recovery from a fault.")
            .takes([JSON, EXPRESSION, ("path", Type::Constant(&Type::Text))], Type::Text)
            .option::<Digits>()
            .bind(|context| {
                let (path, digits) = (text(context, 2).and_then(Path::parse), digits(context));
                let path = path.ok_or("the path must be valid, without `.*` and with no white space outside a name")?;
                reading(context, Nulls::Added, move |documents| json::get_json_object(documents, &path, digits))
            }),
        spark("json_tuple", "A struct of an object's fields that have these `names`, as strings.")
            .takes([JSON, EXPRESSION, NAMES], Type::Struct)
            .option::<Digits>()
            .nulls(Nulls::Never)
            .bind(|context| {
                let (names, digits) = (names(context, 2)?, digits(context));
                reading(context, Nulls::Never, move |documents| {
                    json::json_tuple(documents, &Vec::from_iter(names.iter().map(String::as_str)), digits)
                })
            }),
        spark("json_array_length", "The number of an array's items.")
            .takes([JSON, EXPRESSION], Type::Int32)
            .bind(|context| reading(context, Nulls::Added, json::json_array_length)),
        spark("json_object_keys", "The names of an object's fields.")
            .takes([JSON, EXPRESSION], Type::List)
            .bind(|context| reading(context, Nulls::Added, json::json_object_keys)),
        spark("from_json", "The document in the type of `like`, whose structs' fields have these `names`, depth first. A null format is the default one.")
            .takes([JSON, EXPRESSION, ("like", Type::OneOf(&[Type::List, Type::Map, Type::Struct])), NAMES, FORMAT, ZONE], Returns::Argument(2))
            .option::<HostRaises>()
            .option::<Digits>()
            .bind(|context| {
                let (options, to) = (options(context, 3)?, context.args[2].data_type().clone());
                if options.timestamps.as_ref().is_some_and(|pattern| !pattern.can_parse()) {
                    return Err("the format of timestamps can only be written".into());
                }
                reading(context, Nulls::Added, move |documents| json::from_json(documents, &to, &options))
            }),
        Declaration::spark("to_json", "The value as JSON, without the fields that are null. Bytes count as strings.")
            .takes([("x", Type::Any), NAMES, FORMAT, ZONE], Type::Text)
            .option::<Digits>()
            .bind(|context| {
                let (options, value) = (options(context, 1)?, &context.args[0]);
                json::to_json(&new_empty_array(value.data_type()), &options).map_err(|error| error.to_string())?;
                let call = context.call(move |args, _| Ok(json::to_json(args[0].array(), &options)?));
                Ok(call.apply([value.clone()], DataType::BinaryView))
            }),
    ]
}

fn text<'a>(context: &'a BindContext, position: usize) -> Option<&'a str> {
    str::from_utf8(constant_bytes(&context.args[position])?).ok()
}

fn names(context: &BindContext, position: usize) -> Bound<Vec<String>> {
    let list = context.args[position].as_literal().and_then(|list| list.array().as_list::<i32>().iter().next()?);
    let name = |name: Option<&[u8]>| String::from_utf8(name?.to_vec()).ok();
    let names = list.and_then(|list| list.as_binary_view_opt()?.iter().map(name).collect());
    Ok(names.ok_or("the names must be UTF-8, and not null")?)
}

/// From the last three arguments, which start at `position`.
fn options(context: &BindContext, position: usize) -> Bound<Options> {
    let mut options = Options::new(digits(context), zone(context)?);
    options.names = names(context, position)?;
    if let Some(format) = text(context, position + 1) {
        options.timestamps = Some(Pattern::new(format).ok_or("the format of timestamps has no exact translation")?);
    }
    Ok(options)
}

fn reading(
    context: &BindContext,
    nulls: Nulls,
    parse: impl Fn(&dyn Array) -> farro_kernels::Result<Parsed> + Send + Sync + 'static,
) -> Bound {
    let result = parse(&new_empty_array(&DataType::BinaryView)).map_err(|error| error.to_string())?.values;
    let (host, raises) = (Host::new(context)?, context.option() == Some(HostRaises::Yes));
    let mut call = context.call(move |args, _| {
        let Parsed { values, undecided, .. } = parse(args[0].array())?;
        host.decide(args[0].array(), values, undecided)
    });
    call.by_row = raises;
    Ok(call
        .nulls(nulls)
        .can_fail(raises || context.jvm.is_none())
        .apply(&context.args[..1], result.data_type().clone()))
}
