//! Structs, lists and maps: building them, and reaching into them.

use std::sync::Arc;

use farro_kernels::arrow::arith::boolean::is_null;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, ListArray, MapArray, StructArray, UInt32Array};
use farro_kernels::arrow::buffer::OffsetBuffer;
use farro_kernels::arrow::ord::ord::make_comparator;
use farro_kernels::arrow::schema::{DataType, Field, SortOptions};
use farro_kernels::compat::interleave::interleave;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::compat::take::take;
use farro_kernels::map;
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::{Mode, list};

use super::coerce::unify;
use super::context::{BindContext, Bound, Unbound};
use super::registry::Function;
use super::spark::collection::{call, item_type};
use crate::expr::{Call, Comparison, Expr, Literal, Nulls, Outcome, Value};
use crate::signature::{Declaration, Dialect, Signature, Type};
use crate::types::{map_entries, struct_fields, type_name};

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let values = |result| Signature::new([("x", Type::Any)], result).variadic();
    vec![
        standard(
            &["get_field"],
            "A struct's field by its name or a map's value by its key, and so on for each further key.",
        )
        .signature(
            Signature::new(
                [("x", Type::OneOf(&[Type::Struct, Type::Map])), ("key", Type::Constant(&Type::Any))],
                Type::Any,
            )
            .variadic(),
        )
        .nulls(Nulls::Added)
        .bind(get_field),
        standard(&["array_element"], "The item at `position`, which counts from 1 or back from -1, or null.")
            .takes([("list", Type::List), ("position", Type::Int64)], Type::Any)
            .nulls(Nulls::Added)
            .bind(array_element),
        standard(
            &["cardinality"],
            "The number of items or entries. With no extension, it counts the items of inner lists.",
        )
        .takes([("x", Type::OneOf(&[Type::List, Type::Map]))], Type::Int64)
        .bind(cardinality),
        standard(&["struct"], "A struct of the values.")
            .signature(values(Type::Struct).optional(1))
            .nulls(Nulls::Never)
            .bind(|context| Ok(make_struct(context.args.clone()))),
        standard(&["named_struct"], "A struct from pairs of a constant name and a value.")
            .signature(values(Type::Struct).optional(1))
            .nulls(Nulls::Never)
            .bind(named_struct),
        standard(&["make_array"], "A list of the values, in their common type.")
            .signature(values(Type::List))
            .nulls(Nulls::Never)
            .bind(|context| Ok(make_list(context.args.clone())?)),
    ]
}

fn not_a(kind: &str, value: &Expr) -> String {
    format!("a reference into a {kind} is applied to {}", type_name(value.data_type()))
}

/// A struct's field, counted from 0.
pub fn field(value: Expr, index: i32) -> Result<Expr, String> {
    let DataType::Struct(fields) = value.data_type() else { return Err(not_a("struct", &value)) };
    let found = usize::try_from(index).ok().and_then(|index| Some((index, fields.get(index)?.data_type().clone())));
    let (index, result) = found.ok_or_else(|| format!("field {index} of a struct that has {}", fields.len()))?;
    let call = Call::new("field", move |args, _| {
        let structs = args[0].array().as_struct();
        Ok(nullif(structs.column(index), &is_null(structs)?)?)
    });
    Ok(call.with(index).adds_nulls(true).apply([value], result))
}

/// The item that `pick` chooses from each row's range of items.
fn pick(rows: &dyn Array, offsets: &[i32], items: &ArrayRef, pick: impl Fn(i32, i32) -> Option<i32>) -> Outcome {
    let picked = |row: usize| -> Outcome<_> { Ok(pick(offsets[row], offsets[row + 1]).map(|item| item as u32)) };
    let (indices, nulls) = map::values(rows.len(), rows.nulls().cloned(), picked)?;
    Ok(take(items, &UInt32Array::new(indices.into(), nulls), None)?)
}

/// A list's item, counted from 0, or back from the end if negative; null past either end.
pub fn element(list: Expr, position: i32) -> Result<Expr, String> {
    let DataType::List(item) = list.data_type() else { return Err(not_a("list", &list)) };
    let result = item.data_type().clone();
    let call = Call::new("element", move |args, _| {
        let lists = args[0].array().as_list::<i32>();
        pick(lists, lists.value_offsets(), lists.values(), |start, end| {
            position.checked_add(if position < 0 { end } else { start }).filter(|item| (start..end).contains(item))
        })
    });
    Ok(call.with(position).adds_nulls(true).apply([list], result))
}

/// A map's value for a constant key, or null.
pub fn lookup(map: Expr, key: Expr) -> Result<Expr, String> {
    let DataType::Map(entries, _) = map.data_type() else { return Err(not_a("map", &map)) };
    let DataType::Struct(pair) = entries.data_type() else { return Err(not_a("map", &map)) };
    let (key, result) = (key.cast(pair[0].data_type())?, pair[1].data_type().clone());
    let call = Call::new("lookup", |args, _| {
        let maps = args[0].array().as_map();
        let order = make_comparator(&normalize(maps.keys())?, &normalize(args[1].array())?, SortOptions::default())?;
        pick(maps, maps.value_offsets(), maps.values(), |start, end| {
            (start..end).find(|&at| order(at as usize, 0).is_eq())
        })
    });
    Ok(call.adds_nulls(true).apply([map, key], result))
}

/// A struct of the values.
pub fn make_struct(values: Vec<Expr>) -> Expr {
    let fields = struct_fields(values.iter().map(|value| value.data_type().clone()));
    let result = DataType::Struct(fields.clone());
    let call = Call::new("struct", move |args, rows| {
        let columns = args.iter().map(|arg| arg.to_array(rows)).collect::<Result<_, _>>()?;
        Ok(Arc::new(StructArray::try_new_with_length(fields.clone(), columns, None, rows)?))
    });
    call.nulls(Nulls::Never).apply(values, result)
}

/// Each row's value of every argument, row after row.
fn row_by_row(args: &[Value], rows: usize) -> Outcome {
    i32::try_from(rows * args.len()).or(Err("the batch has too many items"))?;
    let arrays: Vec<_> = args.iter().map(|arg| arg.array().as_ref()).collect();
    let order = (0..rows).flat_map(|row| args.iter().enumerate().map(move |(index, arg)| (index, arg.index(row))));
    Ok(interleave(&arrays, &order.collect::<Vec<_>>())?)
}

/// A list of the items, in their common type.
pub fn make_list(items: Vec<Expr>) -> Result<Expr, String> {
    let items = unify(items)?;
    let item = Arc::new(Field::new_list_field(items.first().ok_or("a list without items")?.data_type().clone(), true));
    let result = DataType::List(item.clone());
    let call = Call::new("list", move |args, rows| {
        let items = row_by_row(args, rows)?;
        Ok(Arc::new(ListArray::try_new(
            item.clone(),
            OffsetBuffer::from_repeated_length(args.len(), rows),
            items,
            None,
        )?))
    });
    Ok(call.nulls(Nulls::Never).apply(items, result))
}

/// A map of the keys and values, each in their common type.
pub fn make_map(pairs: Vec<(Expr, Expr)>) -> Result<Expr, String> {
    let (keys, values) = pairs.into_iter().unzip();
    let (keys, values) = (unify(keys)?, unify(values)?);
    let (key, value) = keys.first().zip(values.first()).ok_or("a map without entries")?;
    let entries = map_entries(key.data_type().clone(), value.data_type().clone());
    let (result, can_fail) = (DataType::Map(entries.clone(), false), keys.iter().any(Expr::nullable));
    let call = Call::new("map", move |args, rows| {
        let DataType::Struct(pair) = entries.data_type() else { unreachable!("entries are structs") };
        let (keys, values) = args.split_at(args.len() / 2);
        let pairs = StructArray::try_new(pair.clone(), vec![row_by_row(keys, rows)?, row_by_row(values, rows)?], None)?;
        let offsets = OffsetBuffer::from_repeated_length(keys.len(), rows);
        Ok(Arc::new(MapArray::try_new(entries.clone(), offsets, pairs, None, false)?))
    });
    Ok(call.nulls(Nulls::Never).can_fail(can_fail).apply([keys, values].concat(), result))
}

fn constant_name(name: &Expr) -> Bound<&str> {
    name.as_literal().and_then(Literal::as_str).ok_or(Unbound::Arguments)
}

fn get_field(context: &BindContext) -> Bound {
    let (value, path) = context.args.split_first().filter(|(_, path)| !path.is_empty()).ok_or(Unbound::Arguments)?;
    path.iter().try_fold(value.clone(), |value, key| match value.data_type() {
        DataType::Struct(fields) => {
            let (index, _) = fields.find(constant_name(key)?).ok_or_else(|| format!("there is no field {key}"))?;
            Ok(field(value, index as i32)?)
        }
        DataType::Map(..) if key.as_literal().is_some() => Ok(lookup(value, key.clone())?),
        _ => Err(Unbound::Arguments),
    })
}

fn array_element(context: &BindContext) -> Bound {
    let ([list, position], item) = (context.args(), item_type(&context.args[0]));
    let is_zero = position.clone().compare(Comparison::Eq, Expr::int64(0));
    let nonzero = Expr::if_else(is_zero, Expr::null(&DataType::Int64), position.clone()).simplified();
    let call = call(context, |args| list::element_at(&args[0], &args[1], None, Mode::Try));
    Ok(call.adds_nulls(true).apply([list, nonzero.sharing(&position)], item))
}

/// The number of a list's items or of a map's entries.
pub(super) fn length(collection: Expr) -> Expr {
    let call = Call::new("size", |args, _| Ok(Arc::new(list::size(args[0].array(), Mode::Ansi)?)));
    call.apply([collection], DataType::Int32).wrapped_to(&DataType::Int64)
}

/// The items of the lists in a list, of which a null has none. Any other list stays as it is.
pub(super) fn flattened(list: Expr) -> Expr {
    let inner @ DataType::List(_) = item_type(&list) else { return list };
    Call::new("flatten", |args, _| Ok(list::flatten(&list::datafusion::compact(&args[0])?)?)).apply([list], inner)
}

/// Of a list of lists, the specification counts the lists and DataFusion their items.
fn cardinality(context: &BindContext) -> Bound {
    let [mut collection] = context.args();
    while context.dialect == Dialect::Bare && matches!(item_type(&collection), DataType::List(_)) {
        collection = flattened(collection);
    }
    Ok(length(collection))
}

fn named_struct(context: &BindContext) -> Bound {
    let (pairs, []) = context.args.as_chunks() else { return Err(Unbound::Arguments) };
    let fields = pairs.iter().map(|[name, value]| Ok(value.field(constant_name(name)?).with_nullable(true)));
    let named = DataType::Struct(fields.collect::<Bound<_>>()?);
    Ok(make_struct(pairs.iter().map(|[_, value]| value.clone()).collect()).cast(&named)?)
}
