//! Casts: farro's kernels between numbers, arrow-rs's rules to and from text, and exact integer arithmetic between times.

use std::fmt;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, ListArray, make_array};
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::schema::{ArrowError, DataType, FieldRef, IntervalUnit, TimeUnit};
use farro_kernels::compat::cast::cast_with_options;
use farro_kernels::compat::cast::{CastOptions, cast};
use farro_kernels::slice::clock::NANOS_PER_DAY;
use farro_kernels::slice::round::floor_divide;
use farro_kernels::spark::{self, Mode};

use super::adapter::{self, checked};
use super::datetime::interval::compound_interval;
use super::datetime::unit_of;
use super::datetime::zone::{NOT_GIVEN, Zone};
use super::nested;
use super::options::Overflow;
use crate::array;
use crate::expr::{Call, Comparison, Expr, Kernel, Op, Outcome, Program, Value};
use crate::types::zone::{awaits_zone, in_utc, own_zone};
use crate::types::{as_decimal, contains, range, type_name};

/// What a cast does with a value that the target type cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnFailure {
    /// It raises an error.
    Raise,
    /// It gives null.
    Null,
}

impl OnFailure {
    pub(super) fn settle<T>(self, value: Outcome<T>) -> Outcome<Option<T>> {
        if self == Self::Null { Ok(value.ok()) } else { value.map(Some) }
    }
}

impl fmt::Display for OnFailure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Null { "or null" } else { "" })
    }
}

/// The call that stands for a cast to a zone that is not yet known.
const TO_UNKNOWN_ZONE: &str = "cast to a time zone";

/// What a cast between two numeric types can do to a value.
#[derive(PartialEq, Eq)]
pub(super) enum Loss {
    None,
    Rounds,
    Fails,
}

pub(super) fn loss(from: &DataType, to: &DataType) -> Loss {
    if to.is_floating() {
        return Loss::Rounds;
    } else if from.is_integer() && to.is_integer() {
        return if from.primitive_width() <= to.primitive_width() { Loss::None } else { Loss::Fails };
    }
    let (Some((precision, scale)), DataType::Decimal128(to_precision, to_scale)) = (as_decimal(from), to) else {
        return Loss::Fails;
    };
    let spare_digits = (*to_precision as i8 - to_scale) - (precision as i8 - scale);
    match (spare_digits, *to_scale >= scale) {
        (0.., true) => Loss::None,
        // Rounding up can carry into one more digit.
        (1.., false) => Loss::Rounds,
        _ => Loss::Fails,
    }
}

impl Expr {
    /// This as another type, raising an error on a value that does not fit; or why there is no such cast.
    pub fn cast(self, target: &DataType) -> Result<Self, String> {
        self.cast_or(target, OnFailure::Raise)
    }

    /// The same, with a choice of what becomes of such a value.
    pub fn cast_or(self, target: &DataType, on_failure: OnFailure) -> Result<Self, String> {
        let (from, to) = (self.data_type(), target.clone());
        if from == target {
            return Ok(self);
        } else if self.as_literal().is_some_and(|value| value.has_null()) {
            return Ok(Self::null(target));
        } else if let Op::Call(call) = self.op()
            && call.name == TO_UNKNOWN_ZONE
            && own_zone(target).is_some()
        {
            return self.args()[0].clone().cast_or(
                target,
                if call.parameter() == Some(&OnFailure::Null) { OnFailure::Null } else { on_failure },
            );
        }
        let raise = on_failure == OnFailure::Raise;
        let (call, can_fail) = if from.is_floating() && to.is_decimal() && raise {
            (finite_to_decimal(target), true)
        } else if from.is_numeric() && to.is_numeric() {
            (
                Call::new("cast", numeric(target, if raise { Mode::Ansi } else { Mode::Try })),
                loss(from, target) == Loss::Fails,
            )
        } else if from.is_nested() && differ_in_labels(from, target) {
            (Call::new("cast", move |args, _| Ok(relabel(args[0].array(), &to)?)), false)
        } else if let (DataType::Struct(ours), DataType::Struct(theirs)) = (from, target)
            && ours.len() == theirs.len()
        {
            let parts = theirs.iter().zip(0..);
            let parts =
                parts.map(|(to, index)| nested::field(self.clone(), index)?.cast_or(to.data_type(), on_failure));
            let built = nested::make_struct(parts.collect::<Result<_, _>>()?).cast(target)?;
            return Ok(Self::if_else(self.is_null(), Self::null(target), built));
        } else if let (DataType::List(ours), DataType::List(theirs)) = (from, target)
            // The zone of a cast may follow from what its result meets, which an item cannot tell.
            && !contains(target, &|of| matches!(of, DataType::Timestamp(_, Some(_))))
        {
            let item = Self::column(0, &ours.as_ref().clone().with_nullable(true));
            let item = item.cast_or(theirs.data_type(), on_failure)?;
            (of_items(&item, theirs.clone()).with(on_failure), item.can_fail())
        } else if let (DataType::Decimal128(..), DataType::Boolean) = (from, target) {
            let zero = Self::int32(0).cast(from)?;
            return Ok(self.compare(Comparison::NotEq, zero));
        } else if let (DataType::Boolean, DataType::Decimal128(..)) = (from, target) {
            return self.cast(&DataType::Int8)?.cast_or(target, on_failure);
        } else if let (DataType::Duration(_), DataType::Interval(IntervalUnit::MonthDayNano)) = (from, target) {
            (to_compound(from, on_failure), true)
        } else if let Some(temporal) = temporal(from, target, on_failure)? {
            temporal
        } else if let (Some(clock), DataType::Utf8View) = (own_zone(from).and(unit_of(from)), target) {
            (Zone::of(from)?.formatter(clock), true)
        } else if *from == DataType::Utf8View && own_zone(target).is_some() {
            (Zone::shared_with(target)?.parser(target, on_failure), true)
        } else if let Some(can_fail) = by_arrow(from, target) {
            let options = CastOptions { safe: !raise, ..CastOptions::default() };
            (Call::new("cast", move |args, _| Ok(cast_with_options(args[0].array(), &to, &options)?)), can_fail)
        } else {
            return Err(format!("cast from {} to {}", type_name(from), type_name(target)));
        };
        Ok(self.converted(call, target, can_fail.then_some(on_failure)))
    }

    /// The value of another type that is stored as the same integer.
    pub fn reinterpreted(self, target: &DataType, on_failure: OnFailure) -> Self {
        self.converted(rescaling(target, on_failure, Ok).with("as stored"), target, Some(on_failure))
    }

    /// A timestamp rounded toward 1970 to a whole number of `unit`, in its own type. Any other value stays as it is.
    pub fn truncated_to(self, unit: TimeUnit) -> Self {
        let own = self.data_type().clone();
        let nanos = |unit| unit_of(&DataType::Duration(unit)).expect("it counts time").to_nanos(1) as i64;
        let step = match own {
            DataType::Timestamp(fine, _) if fine > unit => nanos(unit) / nanos(fine),
            _ => return self,
        };
        let call = Call::new("truncate", adapter::unary(own.clone(), move |count: i64| count - count % step));
        call.with(step).apply([self], own)
    }

    /// The same instants in no zone of their own, for what does not depend on one.
    pub fn in_utc(self) -> Result<Self, String> {
        let target = in_utc(self.data_type());
        self.cast(&target)
    }

    /// A text as an instant, in the zone of whatever it is then compared or combined with. If it meets no such value,
    /// computing it fails. It cannot wait as a local time, since it may give an offset.
    pub fn in_unknown_zone(self, target: &DataType, on_failure: OnFailure) -> Self {
        let fail = |_: &[_], _| Err(NOT_GIVEN.into());
        let call = Call::new(TO_UNKNOWN_ZONE, fail).can_fail(true).with(type_name(target));
        call.with(on_failure).adds_nulls(on_failure == OnFailure::Null).apply([self], target.clone())
    }

    /// A number as an `Int64` that an unsigned integer with this `greatest` value holds.
    pub fn cast_to_unsigned(self, greatest: i128, on_failure: OnFailure) -> Self {
        let checked = rescaling(&DataType::Int64, on_failure, move |value| match (0..=greatest).contains(&value) {
            true => Ok(value),
            false => Err(format!("{value} does not fit an unsigned integer of at most {greatest}").into()),
        });
        self.converted(checked.with(format!("0 to {greatest}")), &DataType::Int64, Some(on_failure))
    }

    /// The nearest half float to a `Float32`, again as a `Float32`.
    pub fn rounded_to_half(self) -> Self {
        let round =
            Call::new("cast", |args, _| Ok(cast(&cast(args[0].array(), &DataType::Float16)?, &DataType::Float32)?));
        round.with("fp16").apply([self], DataType::Float32)
    }

    /// Applies a cast's kernel, which does `failure` on some values if that is given.
    fn converted(self, call: Call, target: &DataType, failure: Option<OnFailure>) -> Self {
        let call = own_zone(target).cloned().into_iter().fold(call.with(type_name(target)), Call::with);
        match failure {
            Some(OnFailure::Null) => call.with(OnFailure::Null).adds_nulls(true),
            _ => call.can_fail(failure.is_some()),
        }
        .apply([self], target.clone())
    }

    /// A number as an integer or a float, as Java casts it.
    pub(super) fn wrapped_to(self, target: &DataType) -> Self {
        if self.data_type() == target {
            return self;
        }
        let call = Call::new("cast", numeric(target, Mode::Legacy)).with(type_name(target));
        if loss(self.data_type(), target) == Loss::Fails { call.with("wrapping") } else { call }
            .apply([self], target.clone())
    }
}

pub(super) fn numeric(target: &DataType, mode: Mode) -> impl Kernel + use<> {
    let target = target.clone();
    move |args: &[Value], _| Ok(spark::cast::cast(args[0].array(), &target, mode)?)
}

/// A cast of lists, by the cast of an item that stands in column 0.
fn of_items(cast: &Expr, item: FieldRef) -> Call {
    let program = Program::new(std::slice::from_ref(cast));
    Call::new("cast", move |args, _| {
        // This leaves out the items that belong to no row, which must not fail.
        let lists = spark::list::concat(&[&args[0]])?;
        let (_, offsets, items, nulls) = lists.as_list::<i32>().clone().into_parts();
        let items = program.evaluate(&array::batch(vec![items.clone()], items.len()))?.remove(0);
        Ok(Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls)?))
    })
}

/// Spark's cast makes a null of NaN and infinity, even where it raises an error on other values that do not fit.
fn finite_to_decimal(target: &DataType) -> Call {
    let kernel = numeric(target, Mode::Ansi);
    Call::new("cast", move |args, rows| match kernel(args, rows)? {
        decimals if decimals.null_count() == args[0].array().null_count() => Ok(decimals),
        _ => Err("a decimal cannot hold NaN or infinity".into()),
    })
}

/// A cast among dates, times, timestamps and day intervals, and whether it can fail. A coarser unit rounds down.
fn temporal(from: &DataType, to: &DataType, on_failure: OnFailure) -> Result<Option<(Call, bool)>, String> {
    use DataType::*;
    let time_of_day = match (from, to) {
        (Date32 | Date64 | Timestamp(..), Date32 | Date64 | Timestamp(..)) | (Duration(_), Duration(_)) => false,
        (Timestamp(..) | Time32(_) | Time64(_), Time32(_) | Time64(_)) => true,
        _ => return Ok(None),
    };
    // As in DataFusion, a timestamp that loses its zone is left in UTC, and so is a date that gains one.
    let source_zone = if time_of_day || *to == Date32 { Zone::of(from)? } else { Zone::None };
    let target_zone = Zone::gained(from, to)?;
    let [source, target] = [from, to].map(|of| unit_of(of).expect("both count time"));
    let is_zoned = source_zone != Zone::None || target_zone != Zone::None;
    let can_fail = is_zoned || (!time_of_day && target.count_in(source.to_nanos(range(from).1)) > range(to).1);
    let convert = move |count| {
        let nanos = target_zone.to_utc(source_zone.to_local(source.to_nanos(count)));
        Ok(target.count_in(if time_of_day { floor_divide(nanos, NANOS_PER_DAY).1 } else { nanos }))
    };
    Ok(Some((rescaling(to, on_failure, convert), can_fail)))
}

/// A cast between two types that are stored as integers.
fn rescaling(
    to: &DataType,
    on_failure: OnFailure,
    convert: impl Fn(i128) -> Outcome<i128> + Send + Sync + 'static,
) -> Call {
    let (least, greatest) = range(to);
    let kernel = checked::<(i128,)>(to, Overflow::Error, move |(count,)| match on_failure {
        OnFailure::Raise => convert(count).map(Some),
        OnFailure::Null => Ok(convert(count).ok().filter(|count| (least..=greatest).contains(count))),
    });
    Call::new("cast", kernel)
}

fn to_compound(from: &DataType, on_failure: OnFailure) -> Call {
    let clock = unit_of(from).expect("a day interval counts time");
    Call::new("cast", move |args, rows| {
        adapter::values::<(i128,), _>(args, rows, |(count,)| match compound_interval(0, clock.to_nanos(count)) {
            None if on_failure == OnFailure::Raise => Err("the interval is too long".into()),
            interval => Ok(interval),
        })
    })
}

/// Whether arrow-rs's cast can fail, for the pairs on which it does what SQL does.
fn by_arrow(from: &DataType, to: &DataType) -> Option<bool> {
    use DataType::*;
    let has_text =
        |t: &DataType| t.is_numeric() || matches!(t, Boolean | Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..));
    match (from, to) {
        (Boolean, other) | (other, Boolean) if other.is_integer() || other.is_floating() => Some(false),
        (Utf8View | FixedSizeBinary(_), BinaryView) => Some(false),
        (Interval(IntervalUnit::YearMonth), Interval(IntervalUnit::MonthDayNano)) => Some(false),
        (BinaryView, Utf8View) | (Utf8View, Interval(IntervalUnit::MonthDayNano)) => Some(true),
        (Utf8View, other) if has_text(other) => Some(true),
        // A date or a time can lie outside the calendar that formats it.
        (other, Utf8View) if has_text(other) => Some(other.is_temporal()),
        _ => None,
    }
}

/// Whether two types differ only in the names of nested fields, and in the zones that instants are taken in.
fn differ_in_labels(a: &DataType, b: &DataType) -> bool {
    let has_local_times = [a, b].into_iter().any(|of| contains(of, &awaits_zone));
    a.equals_datatype(b) || (!has_local_times && in_utc(a).equals_datatype(&in_utc(b)))
}

/// The same values in such a type.
fn relabel(array: &ArrayRef, target: &DataType) -> Result<ArrayRef, ArrowError> {
    let types: Vec<_> = match target {
        _ if array.data_type() == target => return Ok(array.clone()),
        DataType::Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        DataType::List(item) | DataType::Map(item, _) => vec![item.data_type()],
        _ => Vec::new(),
    };
    let data = array.to_data();
    let children = data.child_data().iter().zip(types);
    let children = children.map(|(child, target)| Ok(relabel(&make_array(child.clone()), target)?.to_data()));
    let children = children.collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().data_type(target.clone()).child_data(children).build()?))
}

/// A literal of a type that is stored as an integer, or why `value` cannot be one.
pub fn stored_literal(value: i128, data_type: &DataType) -> Result<Expr, String> {
    let (least, greatest) = range(data_type);
    if !(least..=greatest).contains(&value) {
        return Err(format!("the literal {value} does not fit its type {}", type_name(data_type)));
    }
    let bytes = Buffer::from_slice_ref(&value.to_le_bytes()[..data_type.primitive_width().unwrap_or(16)]);
    array::primitive(data_type, bytes, None, 1).map(Expr::literal).map_err(|error| error.to_string())
}
