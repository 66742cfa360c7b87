//! Literals.

use std::sync::Arc;

use farro_expr::Expr;
use farro_expr::function::{compound_interval, nested, stored_literal};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{
    ArrayRef, BinaryViewArray, FixedSizeBinaryArray, Float32Array, Float64Array, IntervalMonthDayNanoArray, ListArray,
    MapArray, new_empty_array,
};
use farro_kernels::arrow::buffer::{IntervalMonthDayNano, OffsetBuffer};
use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};

use super::proto::expression::Literal;
use super::proto::expression::literal::{IntervalCompound, IntervalDayToSecond, IntervalYearToMonth, LiteralType};
use super::translator::Translator;
use super::types::{decimal, time, timestamp, unit};

impl<'a> Translator<'a> {
    pub fn literal(&mut self, literal: &'a Literal) -> Option<Expr> {
        self.has_compounds |= matches!(literal.literal_type, Some(LiteralType::IntervalCompound(_)));
        if let Some(value) = self.datafusions_literal(literal) {
            return self.check(value);
        }
        let value = match self.check(literal.literal_type.as_ref().ok_or("a literal without a value".into()))? {
            LiteralType::Null(given) => Expr::null(&self.at("null", |t| t.data_type(given))?),
            LiteralType::Struct(value) => {
                nested::make_struct(self.each("struct.fields", &value.fields, Self::literal)?)
            }
            LiteralType::List(list) => {
                let items = self.each("list.values", &list.values, Self::literal)?;
                self.check(nested::make_list(items))?
            }
            LiteralType::Map(map) => {
                let pairs = self.each("map.key_values", &map.key_values, |t, pair| {
                    t.required("key", &pair.key, Self::literal).zip(t.required("value", &pair.value, Self::literal))
                })?;
                self.check(nested::make_map(pairs))?
            }
            LiteralType::EmptyList(list) => empty(&self.list_type(list)?),
            LiteralType::EmptyMap(map) => empty(&self.map_type(map)?),
            flat => self.check(flat_literal(flat))?,
        };
        self.variation(value.data_type(), literal.type_variation_reference)?;
        self.within_expression_limits(value)
    }
}

/// A list or a map with nothing in it.
fn empty(data_type: &DataType) -> Expr {
    let (DataType::List(item) | DataType::Map(item, _)) = data_type else { unreachable!("a list or a map") };
    let (offsets, items) = (OffsetBuffer::new_zeroed(1), new_empty_array(item.data_type()));
    Expr::literal(match data_type {
        DataType::List(_) => Arc::new(ListArray::new(item.clone(), offsets, items, None)),
        _ => Arc::new(MapArray::new(item.clone(), offsets, items.as_struct().clone(), None, false)),
    })
}

fn flat_literal(literal: &LiteralType) -> Result<Expr, String> {
    let micros = TimeUnit::Microsecond;
    let array = |array: ArrayRef| Ok(Expr::literal(array));
    let (value, data_type): (i128, _) = match literal {
        LiteralType::Boolean(value) => return Ok(Expr::boolean(*value)),
        LiteralType::Fp32(value) => return array(Arc::new(Float32Array::from(vec![*value]))),
        LiteralType::Fp64(value) => return array(Arc::new(Float64Array::from(vec![*value]))),
        LiteralType::String(value) | LiteralType::FixedChar(value) => return Ok(Expr::string(value)),
        LiteralType::VarChar(text) => return Ok(Expr::string(&text.value)),
        LiteralType::Binary(value) => return array(Arc::new(BinaryViewArray::from(vec![&value[..]]))),
        LiteralType::Uuid(value) if value.len() != 16 => return Err(format!("a uuid of {} bytes", value.len())),
        LiteralType::FixedBinary(value) | LiteralType::Uuid(value) => {
            return array(Arc::new(FixedSizeBinaryArray::try_from_iter([value].iter()).map_err(|e| e.to_string())?));
        }
        LiteralType::IntervalCompound(interval) => {
            let months = months(&interval.interval_year_to_month.unwrap_or_default());
            let value = compound_interval(months, nanos(&interval.interval_day_to_second.unwrap_or_default())?);
            let value = value.ok_or("an interval that is too long")?;
            return array(Arc::new(IntervalMonthDayNanoArray::from(vec![value])));
        }
        LiteralType::I8(value) => ((*value).into(), DataType::Int8),
        LiteralType::I16(value) => ((*value).into(), DataType::Int16),
        LiteralType::I32(value) => ((*value).into(), DataType::Int32),
        LiteralType::I64(value) => ((*value).into(), DataType::Int64),
        LiteralType::Decimal(number) => {
            let bytes =
                number.value[..].try_into().map_err(|_| format!("a decimal of {} bytes", number.value.len()))?;
            (i128::from_le_bytes(bytes), decimal(number.precision, number.scale)?)
        }
        LiteralType::Date(value) => ((*value).into(), DataType::Date32),
        LiteralType::Time(value) => ((*value).into(), time(micros)),
        LiteralType::Timestamp(value) => ((*value).into(), timestamp(micros, false)),
        LiteralType::TimestampTz(value) => ((*value).into(), timestamp(micros, true)),
        LiteralType::PrecisionTime(at) => (at.value.into(), time(unit(at.precision)?)),
        LiteralType::PrecisionTimestamp(at) => (at.value.into(), timestamp(unit(at.precision)?, false)),
        LiteralType::PrecisionTimestampTz(at) => (at.value.into(), timestamp(unit(at.precision)?, true)),
        LiteralType::IntervalYearToMonth(interval) => (months(interval), DataType::Interval(IntervalUnit::YearMonth)),
        LiteralType::IntervalDayToSecond(interval) => {
            let nanos = nanos(interval)?;
            let precision = if interval.microseconds != 0 { interval.precision.max(6) } else { interval.precision };
            (nanos / 10_i128.pow(9 - precision as u32), DataType::Duration(unit(precision)?))
        }
        _ => return Err("a literal of a user-defined type".into()),
    };
    stored_literal(value, &data_type)
}

/// A compound interval whose hours stay hours, however many days they make.
pub(super) fn interval_as_written(interval: &IntervalCompound) -> Result<Expr, String> {
    let time = interval.interval_day_to_second.unwrap_or_default();
    let months = months(&interval.interval_year_to_month.unwrap_or_default()).try_into().ok();
    let nanos = nanos(&IntervalDayToSecond { days: 0, ..time })?.try_into().ok();
    let (months, nanos) = months.zip(nanos).ok_or("an interval that is too long")?;
    let value = IntervalMonthDayNano::new(months, time.days, nanos);
    Ok(Expr::literal(Arc::new(IntervalMonthDayNanoArray::from(vec![value]))))
}

fn months(interval: &IntervalYearToMonth) -> i128 {
    i128::from(interval.years) * 12 + i128::from(interval.months)
}

fn nanos(interval: &IntervalDayToSecond) -> Result<i128, String> {
    unit(interval.precision)?;
    let subseconds = i128::from(interval.subseconds) * 10_i128.pow(9 - interval.precision as u32);
    let seconds = i128::from(interval.days) * 86_400 + i128::from(interval.seconds);
    Ok(seconds * 1_000_000_000 + i128::from(interval.microseconds) * 1000 + subseconds)
}
