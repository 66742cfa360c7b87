//! Where DataFusion's plans depart from the specification, in ways that only its name on the plan gives away.

use std::sync::Arc;

use farro_expr::function::{OnFailure, day_time};
use farro_expr::types::zone::{STORED_UTC, awaiting, in_any_zone, own_zone, recast};
use farro_expr::{Comparison, Expr, Op};
use farro_kernels::arrow::array::types::Float16Type;
use farro_kernels::arrow::array::{ArrowPrimitiveType, Float32Array};
use farro_kernels::arrow::schema::TimeUnit;
use farro_kernels::arrow::schema::{DataType, IntervalUnit};
use prost::Message;

use super::proto;
use super::proto::expression::Literal;
use super::proto::expression::literal::{LiteralType, user_defined};
use super::proto::r#type::{Kind, Nullability};
use super::translator::Translator;
use super::types::inner_types;
use crate::rel::Rel;

/// The undeclared type variation that makes an integer unsigned, a date a `Date64`, a day interval a `Duration`, and a
/// map a dictionary.
const VARIED: u32 = 1;

/// The name of the user-defined type of half floats.
const HALF: &str = "fp16";
type Half = <Float16Type as ArrowPrimitiveType>::Native;

impl Translator<'_> {
    pub fn is_datafusions(&self) -> bool {
        self.plan.version.as_ref().is_some_and(|version| version.producer.eq_ignore_ascii_case("datafusion"))
    }

    /// What holds the values of one of Arrow's types that Substrait lacks, and its nullability.
    pub fn datafusions_type(&self, given: &proto::Type) -> Option<(DataType, i32)> {
        Some(match given.kind.as_ref().filter(|_| self.is_datafusions())? {
            // The scan fails on a value that does not fit.
            _ if let Some((_, nullability)) = unsigned(given) => (DataType::Int64, nullability),
            Kind::Date(t) if t.type_variation_reference == VARIED => (DataType::Date64, t.nullability),
            // It has days apart from its milliseconds, and in a time zone they need not be 24 hours.
            Kind::IntervalDay(t) if t.type_variation_reference == 0 && t.precision == Some(3) => {
                (DataType::Interval(IntervalUnit::MonthDayNano), t.nullability)
            }
            Kind::UserDefined(t) if self.is_half(given) => (DataType::Float32, t.nullability),
            // The type of a bare `NULL`, whose values any nullable type holds.
            Kind::UserDefined(t) if self.type_named(t.type_reference) == "null" => {
                (DataType::Int32, Nullability::Nullable as i32)
            }
            _ => return None,
        })
    }

    /// The result with DataFusion's intervals of days and milliseconds in their own type again. In a plan that has no
    /// compound interval of its own, every one of ours stands for such a value.
    pub fn with_day_times(&self, rel: Rel) -> Rel {
        let is_compound = |column: &Expr| *column.data_type() == DataType::Interval(IntervalUnit::MonthDayNano);
        let columns = rel.columns();
        if !self.is_datafusions() || self.has_compounds || !columns.iter().any(is_compound) {
            return rel;
        }
        rel.project(
            columns.into_iter().map(|column| if is_compound(&column) { day_time(column) } else { column }).collect(),
        )
    }

    fn is_half(&self, given: &proto::Type) -> bool {
        matches!(&given.kind, Some(Kind::UserDefined(t)) if self.is_datafusions() && self.type_named(t.type_reference) == HALF)
    }

    /// Whether a read yields half floats, at any depth.
    pub fn reads_halves(&self, read: &proto::ReadRel) -> bool {
        let mask = read.projection.as_ref().and_then(|mask| mask.select.as_ref());
        let is_read = |column| mask.is_none_or(|mask| mask.struct_items.iter().any(|item| item.field == column));
        let columns = read.base_schema.iter().flat_map(|schema| &schema.r#struct).flat_map(|columns| &columns.types);
        (0..).zip(columns).any(|(column, given)| self.has_half(given) && is_read(column))
    }

    fn has_half(&self, given: &proto::Type) -> bool {
        self.is_half(given) || inner_types(given).into_iter().any(|inner| self.has_half(inner))
    }

    /// A result rounded to a half float, if that is its declared type. Arrow too computes in `Float32`, and rounds.
    pub fn rounded_as_declared(&mut self, value: Expr, declared: &Option<proto::Type>) -> Expr {
        let rounds = *value.data_type() == DataType::Float32 && declared.as_ref().is_some_and(|to| self.is_half(to));
        self.has_halves |= rounds;
        if rounds { value.rounded_to_half() } else { value }
    }

    /// A literal that DataFusion means otherwise than the specification, or that is of a type of its own.
    pub fn datafusions_literal(&self, literal: &Literal) -> Option<Result<Expr, String>> {
        Some(match literal.literal_type.as_ref().filter(|_| self.is_datafusions())? {
            _ if let Some(value) = unsigned_value(literal) => Ok(Expr::int64(value)),
            LiteralType::IntervalCompound(interval) => super::literal::interval_as_written(interval),
            LiteralType::UserDefined(value)
                if let Some(user_defined::TypeAnchorType::TypeReference(anchor)) = value.type_anchor_type
                    && let Some(user_defined::Val::Value(message)) = &value.val
                    && self.type_named(anchor) == HALF =>
            {
                let bits = prost_types::Any::decode(&message[..]).and_then(|any| u32::decode(&any.value[..]));
                let bits = bits.ok().and_then(|bits| u16::try_from(bits).ok())?;
                Ok(Expr::literal(Arc::new(Float32Array::from(vec![Half::from_bits(bits).to_f32()]))))
            }
            _ => return None,
        })
    }

    /// A cast to `target`, which stands for the type `given`.
    pub fn datafusions_cast(
        &mut self,
        input: Expr,
        (given, target): (&Option<proto::Type>, &DataType),
        on_failure: OnFailure,
    ) -> Result<Expr, String> {
        use DataType::*;
        // Arrow divides the count, and so rounds a time before 1970 up.
        let input = if let Timestamp(unit, _) = target { input.truncated_to(*unit) } else { input };
        let to_zone = if let Timestamp(unit, Some(_)) = target { Some(*unit) } else { None };
        self.casts_to_zone |= to_zone.is_some();
        // `AT TIME ZONE` casts to nanoseconds. Any other cast goes to the zone of some column.
        let is_utc = to_zone != Some(TimeUnit::Nanosecond) && !self.zones.iter().any(|table| table.has_local_times);
        let value = match (input.data_type(), target) {
            (_, Timestamp(unit, Some(_)))
                if is_utc && !self.zones.is_empty() && !recounts(input.data_type(), target) =>
            {
                input.cast_or(&Timestamp(*unit, Some(STORED_UTC.into())), on_failure)?
            }
            (from, Timestamp(unit, Some(_))) if !is_utc && !self.zones.is_empty() && recounts(from, target) => {
                input.reinterpreted(&in_any_zone(*unit), on_failure)
            }
            (from, to) if recounts(from, to) => input.in_utc()?.reinterpreted(target, on_failure),
            // Arrow writes a half float in another format than an `fp32`.
            (Float32, Utf8View) if self.has_halves => {
                return Err("a cast to a string of what may be a half float".into());
            }
            (from @ Timestamp(old, _), Timestamp(new, Some(_))) if let Some(zone) = own_zone(from) => {
                let target = recast(zone, *old, *new);
                input.cast_or(&target, on_failure)?
            }
            (Timestamp(old, None), Timestamp(unit, Some(_))) if !self.zones.is_empty() => {
                let target = awaiting(*old, *unit);
                input.cast_or(&target, on_failure)?
            }
            (Utf8View, Timestamp(_, Some(_))) if !self.zones.is_empty() => input.in_unknown_zone(target, on_failure),
            (_, Timestamp(unit, Some(_))) if !self.zones.is_empty() => {
                input.cast_or(&in_any_zone(*unit), on_failure)?
            }
            _ => input.cast_or(target, on_failure)?,
        };
        match given.as_ref().and_then(unsigned) {
            Some((u64::MAX, _)) if on_failure == OnFailure::Null => Err("a try_cast to an unsigned i64".into()),
            Some((greatest, _)) => Ok(value.cast_to_unsigned(greatest.into(), on_failure)),
            None => Ok(self.rounded_as_declared(value, given)),
        }
    }
}

/// The value of an unsigned literal, if an `i64` holds it.
fn unsigned_value(literal: &Literal) -> Option<i64> {
    match *literal.literal_type.as_ref().filter(|_| literal.type_variation_reference == VARIED)? {
        LiteralType::I8(bits) => Some((bits as u8).into()),
        LiteralType::I16(bits) => Some((bits as u16).into()),
        LiteralType::I32(bits) => Some((bits as u32).into()),
        LiteralType::I64(value @ 0..) => Some(value),
        _ => None,
    }
}

/// The greatest value of an unsigned type, and its nullability.
fn unsigned(given: &proto::Type) -> Option<(u64, i32)> {
    let (greatest, variation, nullability) = match given.kind.as_ref()? {
        Kind::I8(t) => (u8::MAX.into(), t.type_variation_reference, t.nullability),
        Kind::I16(t) => (u16::MAX.into(), t.type_variation_reference, t.nullability),
        Kind::I32(t) => (u32::MAX.into(), t.type_variation_reference, t.nullability),
        Kind::I64(t) => (u64::MAX, t.type_variation_reference, t.nullability),
        _ => return None,
    };
    (variation == VARIED).then_some((greatest, nullability))
}

/// Whether a map type stands for a dictionary of its values.
pub(super) fn is_dictionary(map: &proto::r#type::Map) -> bool {
    map.type_variation_reference == VARIED
}

/// Whether a cast is between an integer and a type that counts time, which DataFusion does on the stored count.
fn recounts(from: &DataType, to: &DataType) -> bool {
    let counts = |of: &DataType| of.is_temporal() && !matches!(of, DataType::Interval(_));
    (from.is_integer() && counts(to)) || (counts(from) && to.is_integer())
}

/// What stands in place of the grouping set's number, between the keys and the measures: a bit for each key
/// that the set lacks, the last key's lowest.
pub(super) fn absent_keys(number: &Expr, sets: &[Vec<usize>], keys: usize) -> Result<Expr, String> {
    if keys > 63 {
        return Err("grouping sets of more than 63 keys in a plan of DataFusion's".into());
    }
    let branches = sets.iter().zip(0..).flat_map(|(set, index)| {
        let mask = (0..keys).fold(0, |mask, key| 2 * mask + i64::from(!set.contains(&key)));
        [number.clone().compare(Comparison::Eq, Expr::int32(index)), Expr::int64(mask)]
    });
    Ok(Expr::new(Op::Case, branches.chain([Expr::int64(0)]).collect(), DataType::Int64))
}
