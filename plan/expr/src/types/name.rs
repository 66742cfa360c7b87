//! Types as messages spell them.

use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};

/// The digits after the point in a time of this unit.
fn digits(unit: &TimeUnit) -> u32 {
    match unit {
        TimeUnit::Second => 0,
        TimeUnit::Millisecond => 3,
        TimeUnit::Microsecond => 6,
        TimeUnit::Nanosecond => 9,
    }
}

/// A type as Substrait spells it.
pub fn type_name(data_type: &DataType) -> String {
    use DataType::*;
    match data_type {
        Boolean => "boolean".into(),
        Int8 | Int16 | Int32 | Int64 => data_type.to_string().replace("Int", "i"),
        Float32 | Float64 => data_type.to_string().replace("Float", "fp"),
        Utf8View => "string".into(),
        BinaryView => "binary".into(),
        FixedSizeBinary(length) => format!("fixedbinary<{length}>"),
        Decimal128(precision, scale) => format!("decimal<{precision},{scale}>"),
        Date32 => "date".into(),
        Time32(unit) | Time64(unit) => format!("precision_time<{}>", digits(unit)),
        Timestamp(unit, None) => format!("precision_timestamp<{}>", digits(unit)),
        Timestamp(unit, Some(_)) => format!("precision_timestamp_tz<{}>", digits(unit)),
        Duration(unit) => format!("interval_day<{}>", digits(unit)),
        Interval(IntervalUnit::YearMonth) => "interval_year".into(),
        Interval(_) => "interval_compound".into(),
        List(item) => format!("list<{}>", type_name(item.data_type())),
        Map(entries, _) => type_name(entries.data_type()).replacen("struct", "map", 1),
        Struct(fields) => {
            format!(
                "struct<{}>",
                fields.iter().map(|field| type_name(field.data_type())).collect::<Vec<_>>().join(", ")
            )
        }
        other => other.to_string(),
    }
}
