//! Casts stored values to the types that the plan declares, where that changes no value.

use std::sync::Arc;

use farro_expr::types::logical_type;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, ListArray, MapArray, StructArray, make_array, new_null_array};
use farro_kernels::arrow::schema::{ArrowError, DataType, Field, IntervalUnit, TimeUnit};
use farro_kernels::compat::cast::{CastOptions, cast_with_options};
use farro_kernels::spark::encoding;

use super::{field_ids, names};
use crate::batch;

/// The values as `field` declares them, or the reason why they are not. Strings and bytes may stay a dictionary.
pub(super) fn column(stored: &ArrayRef, field: &Field) -> Result<ArrayRef, String> {
    let (name, declared) = (field.name(), field.data_type());
    let values = match keep_dictionary(stored, declared).unwrap_or_else(|| conform_to(stored, field)) {
        Ok(values) => values,
        Err(Mismatch::Type) => {
            return Err(format!("column {name} is {}, but the plan declares {declared}", stored.data_type()));
        }
        Err(Mismatch::Value(cause)) => {
            return Err(format!("column {name} has a value that the declared {declared} cannot hold: {cause}"));
        }
    };
    if !field.is_nullable() && values.null_count() > 0 {
        return Err(format!("column {name} has a null, but the plan declares it required"));
    }
    Ok(values)
}

enum Mismatch {
    Type,
    Value(String),
}

impl<E: std::error::Error> From<E> for Mismatch {
    fn from(error: E) -> Self {
        Self::Value(error.to_string())
    }
}

fn keep_dictionary(stored: &ArrayRef, declared: &DataType) -> Option<Result<ArrayRef, Mismatch>> {
    let values = stored.as_any_dictionary_opt()?.values();
    let simple = values.null_count() == 0 && (1..=batch::MAX_ROWS.max(16 * stored.len())).contains(&values.len());
    let wanted = DataType::Dictionary(Box::new(DataType::Int32), Box::new(declared.clone()));
    let is_view = matches!(declared, DataType::Utf8View | DataType::BinaryView);
    (simple && is_view && &logical_type(values.data_type()) == declared).then(|| Ok(strict_cast(stored, &wanted)?))
}

pub(super) fn strict_cast(values: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    if values.data_type() == to {
        return Ok(values.clone());
    }
    cast_with_options(values, to, &CastOptions { safe: false, ..CastOptions::default() })
}

fn conform_to(stored: &ArrayRef, field: &Field) -> Result<ArrayRef, Mismatch> {
    match stored.as_fixed_size_binary_opt().filter(|_| field.metadata().contains_key(field_ids::UUID)) {
        Some(uuids) => conform(&encoding::uuids(uuids)?, field.data_type()),
        None => conform(stored, field.data_type()),
    }
}

fn conform(stored: &ArrayRef, declared: &DataType) -> Result<ArrayRef, Mismatch> {
    use DataType::*;
    let is_bytes = |data_type: &DataType| data_type.is_string() || data_type.is_binary();
    let is_exact = |data_type: &DataType| data_type.is_integer() || data_type.is_decimal();
    let scale = |data_type: &DataType| match data_type {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => *scale,
        _ => 0,
    };
    match (stored.data_type(), declared) {
        (from, to) if from == to => Ok(stored.clone()),
        (Null, _) => Ok(new_null_array(declared, stored.len())),
        (Dictionary(..), _) => conform(&batch::flatten(stored)?, declared),
        (FixedSizeBinary(_), BinaryView) => Ok(strict_cast(&strict_cast(stored, &Binary)?, declared)?),
        (FixedSizeBinary(_), _) => Err(Mismatch::Type),
        (from, Utf8View | BinaryView) if is_bytes(from) => Ok(strict_cast(stored, declared)?),
        (from, to) if is_exact(from) && is_exact(to) && scale(from) <= scale(to) => Ok(strict_cast(stored, to)?),
        (Float16 | Float32, Float32 | Float64)
        | (Date32, Date64)
        | (Interval(_), Interval(IntervalUnit::MonthDayNano)) => Ok(strict_cast(stored, declared)?),
        (from, to) if is_exact(from) && is_exact(to) => reversible_cast(stored, to),
        (from, to) if (from.is_integer() || from.is_floating()) && to.is_floating() => reversible_cast(stored, to),
        (Date64, Date32) | (Time32(_) | Time64(_), Time32(_) | Time64(_)) | (Duration(_), Duration(_)) => {
            reversible_cast(stored, declared)
        }
        (Date32, Timestamp(unit, None)) => {
            let seconds = strict_cast(stored, &Timestamp(TimeUnit::Second, None))?;
            reversible_cast(&seconds, &Timestamp(*unit, None))
        }
        // A zone only says how to show an instant, and one that is missing is taken as UTC.
        (Timestamp(from, _), Timestamp(to, _)) => {
            let scaled = reversible_cast(&relabel(stored, Timestamp(*from, None))?, &Timestamp(*to, None))?;
            relabel(&scaled, declared.clone())
        }
        (LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item), List(_)) => {
            conform(&strict_cast(stored, &List(item.clone()))?, declared)
        }
        (List(_), List(item)) => {
            let (_, offsets, values, nulls) = stored.as_list::<i32>().clone().into_parts();
            Ok(Arc::new(ListArray::try_new(item.clone(), offsets, conform_to(&values, item)?, nulls)?))
        }
        (Map(..), Map(field, sorted)) => {
            let (_, offsets, entries, nulls, _) = stored.as_map().clone().into_parts();
            let Struct(parts) = field.data_type() else { return Err(Mismatch::Type) };
            let columns = entries.columns().iter().zip(parts).map(|(column, part)| conform_to(column, part));
            let entries = StructArray::try_new(parts.clone(), columns.collect::<Result<_, _>>()?, None)?;
            Ok(Arc::new(MapArray::try_new(field.clone(), offsets, entries, nulls, *sorted)?))
        }
        (Struct(from), Struct(to)) => {
            let positional = names::are_positional(from, to);
            let children = to.iter().enumerate().map(|(position, field)| {
                // That is the type of a field that the plan never reads.
                if field.data_type().is_null() {
                    return Ok(new_null_array(&Null, stored.len()));
                }
                let found = if positional {
                    Some(position)
                } else {
                    names::find_field(from, to, position).or(Err(Mismatch::Type))?
                };
                match found {
                    Some(found) => conform_to(stored.as_struct().column(found), field),
                    None => Ok(new_null_array(field.data_type(), stored.len())),
                }
            });
            let children = children.collect::<Result<_, _>>()?;
            Ok(Arc::new(StructArray::try_new_with_length(to.clone(), children, stored.nulls().cloned(), stored.len())?))
        }
        _ => Err(Mismatch::Type),
    }
}

/// A cast that could round, and so is checked by casting back.
fn reversible_cast(stored: &ArrayRef, to: &DataType) -> Result<ArrayRef, Mismatch> {
    let values = strict_cast(stored, to)?;
    let unchanged = stored.data_type() == to || &strict_cast(&values, stored.data_type())? == stored;
    if unchanged { Ok(values) } else { Err(Mismatch::Value("it would have to be rounded".into())) }
}

fn relabel(values: &ArrayRef, data_type: DataType) -> Result<ArrayRef, Mismatch> {
    Ok(make_array(values.to_data().into_builder().data_type(data_type).build()?))
}
