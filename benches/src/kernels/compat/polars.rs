//! Polars' filter as a peer, on the same values in its own array types.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Int8Type, Int16Type, Int32Type, Int64Type};
use farro_kernels::arrow::array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray, StringViewArray,
};
use farro_kernels::arrow::schema::DataType;
use polars_arrow::array::{self as polars, Array, BinaryArray, Utf8ViewArray};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::types::NativeType;

use crate::race::Race;

/// A column in Polars' form, and the way back for its results.
type Converted = (Box<dyn Array>, fn(Box<dyn Array>) -> ArrayRef);

/// Adds Polars to the race, if it has a filter for this layout.
pub fn enter<'a>(race: Race<'a, ArrayRef>, values: &ArrayRef, masks: &[BooleanArray]) -> Race<'a, ArrayRef> {
    let Some((values, answer)) = convert(values) else { return race };
    let masks = Vec::from_iter(masks.iter().map(|mask| Bitmap::from_iter(mask.values())));
    race.peer("polars", move |i| polars_compute::filter::filter_with_bitmap(&*values, &masks[i]), answer)
}

fn convert(values: &ArrayRef) -> Option<Converted> {
    let (converted, answer): Converted = match values.data_type() {
        DataType::Int8 => primitive::<Int8Type>(values),
        DataType::Int16 => primitive::<Int16Type>(values),
        DataType::Int32 => primitive::<Int32Type>(values),
        DataType::Int64 => primitive::<Int64Type>(values),
        DataType::Decimal128(..) => primitive::<Decimal128Type>(values),
        DataType::Boolean => (polars::BooleanArray::from_iter(values.as_boolean()).boxed(), |result| {
            Arc::new(BooleanArray::from_iter(typed::<polars::BooleanArray>(&*result).iter()))
        }),
        // Of the layouts with offsets, Polars filters only this one.
        DataType::Utf8 => (BinaryArray::<i64>::from_iter(values.as_string::<i32>()).boxed(), |result| {
            let rows = typed::<BinaryArray<i64>>(&*result).iter();
            Arc::new(StringArray::from_iter(rows.map(|row| row.map(|bytes| str::from_utf8(bytes).unwrap()))))
        }),
        DataType::Utf8View => (Utf8ViewArray::from_slice(Vec::from_iter(values.as_string_view())).boxed(), |result| {
            Arc::new(StringViewArray::from_iter(typed::<Utf8ViewArray>(&*result).iter()))
        }),
        _ => return None,
    };
    // Polars would filter a validity even if it had no nulls.
    Some((converted.with_validity(values.nulls().map(Bitmap::from_iter)), answer))
}

fn primitive<T: ArrowPrimitiveType<Native: NativeType>>(values: &ArrayRef) -> Converted {
    (polars::PrimitiveArray::from_slice(values.as_primitive::<T>().values()).boxed(), |result| {
        let rows = typed::<polars::PrimitiveArray<T::Native>>(&*result).iter();
        Arc::new(PrimitiveArray::<T>::from_iter(rows.map(|row| row.copied())))
    })
}

fn typed<T: 'static>(array: &dyn Array) -> &T {
    array.as_any().downcast_ref().unwrap()
}
