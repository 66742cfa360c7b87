//! Arrays and maps.

mod closure;
mod higher_order;
mod list;
mod map;

use farro_kernels::arrow::array::{ArrayRef, Datum};
use farro_kernels::arrow::schema::DataType;

pub use self::map::new_key;
use crate::expr::{Call, Expr, Value};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::types::{map_entries, type_name};

pub fn functions() -> Vec<Function> {
    [list::functions(), map::functions(), higher_order::functions()].into_iter().flatten().collect()
}

/// A call of a kernel whose first operand, if it is a list or a map, may be a dictionary with `Int32` keys.
pub fn call(
    context: &BindContext,
    kernel: impl Fn(&[Value]) -> farro_kernels::Result<ArrayRef> + Send + Sync + 'static,
) -> Call {
    let mut call = context.call(move |args, _| match args[0].array().data_type() {
        DataType::Dictionary(keys, values) if **keys != DataType::Int32 || !values.is_nested() => {
            Ok(kernel(&[&[args[0].clone().flat()?], &args[1..]].concat())?)
        }
        _ => Ok(kernel(args)?),
    });
    call.takes_dictionary = true;
    call
}

pub fn datums(args: &[Value]) -> Vec<&dyn Datum> {
    args.iter().map(|arg| arg as &dyn Datum).collect()
}

pub fn list_of(item: DataType) -> DataType {
    DataType::new_list(item, true)
}

pub fn map_of(key: DataType, value: DataType) -> DataType {
    DataType::Map(map_entries(key, value), false)
}

/// The type of a list's items, or of a map's entries.
pub fn item_type(collection: &Expr) -> DataType {
    match collection.data_type() {
        DataType::List(item) | DataType::Map(item, _) => item.data_type().clone(),
        _ => unreachable!("a signature has accepted it as a list or a map"),
    }
}

/// The types of the fields of those, which must be structs.
fn field_types(collection: &Expr) -> Bound<Vec<DataType>> {
    match item_type(collection) {
        DataType::Struct(fields) => Ok(fields.iter().map(|field| field.data_type().clone()).collect()),
        _ => Err("its items must be structs".into()),
    }
}

/// The same for structs of a key and a value.
pub fn entry_types(collection: &Expr) -> Bound<[DataType; 2]> {
    Ok(field_types(collection)?.try_into().or(Err("its items must have two fields"))?)
}

/// A value in a type from which its own may differ only in the names of fields.
pub fn conformed(value: &Expr, wanted: &DataType) -> Bound {
    if !value.data_type().equals_datatype(wanted) {
        return Err(format!("it needs {} in place of {}", type_name(wanted), type_name(value.data_type())).into());
    }
    Ok(value.clone().cast(wanted)?)
}

/// All the arguments in the type of the first.
pub fn alike(context: &BindContext) -> Bound<Vec<Expr>> {
    context.args.iter().map(|arg| conformed(arg, context.args[0].data_type())).collect()
}

/// A type whose values can be compared.
pub fn ordered(data_type: DataType) -> Bound<DataType> {
    let null = Expr::null(&data_type);
    crate::function::comparable(null.clone(), null)?;
    Ok(data_type)
}
