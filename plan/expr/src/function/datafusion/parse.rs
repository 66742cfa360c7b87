//! Dates and times from strings, from numbers and from each other.

use chrono::format::{Item, Parsed, StrftimeItems, parse};
use chrono::{NaiveDateTime, NaiveTime, Timelike, Utc};
use farro_kernels::arrow::cast::parse::string_to_datetime;
use farro_kernels::arrow::schema::DataType::{self, Date32, Float64, Int64, Time64, Timestamp, Utf8View};
use farro_kernels::arrow::schema::TimeUnit::{self, Microsecond, Millisecond, Nanosecond, Second};
use farro_kernels::slice::clock::{NANOS_PER_SECOND, SECONDS_PER_DAY};

use crate::expr::{Expr, Outcome};
use crate::function::OnFailure::Raise;
use crate::function::adapter::{self, checked};
use crate::function::context::{BindContext, Bound};
use crate::function::datetime::unit_of;
use crate::function::datetime::zone::OUT_OF_RANGE;
use crate::function::options::Overflow;
use crate::function::registry::Function;
use crate::function::spark::string::{STRING, constant};
use crate::signature::{Declaration, Signature, Type};

pub fn functions() -> Vec<Function> {
    const VALUE: Type = Type::OneOf(&[Type::Number, Type::Instant]);
    let conversion = |names, description, other: Type, result: Type| {
        Declaration::standard(names, description)
            .signature(Signature::new([("text", Type::String), ("format", STRING)], result).optional(1).variadic())
            .takes([("x", other)], result)
    };
    let in_unit = |names, description, unit| {
        conversion(names, description, VALUE, Type::Timestamp).bind(move |context| to_timestamp(context, unit))
    };
    vec![
        conversion(
            &["to_timestamp"],
            "A timestamp in nanoseconds and in UTC, from ISO 8601, from the first `chrono` format that fits, or from \
             seconds since 1970.",
            VALUE,
            Type::Timestamp,
        )
        .bind(|context| match context.args[0].data_type() {
            of if of.is_numeric() => from_seconds(context),
            _ => to_timestamp(context, Nanosecond),
        }),
        in_unit(&["to_timestamp_seconds"], "The same in whole seconds, rounded toward 1970.", Second),
        in_unit(&["to_timestamp_millis"], "The same in milliseconds, which a number then counts.", Millisecond),
        in_unit(&["to_timestamp_micros"], "The same in microseconds.", Microsecond),
        in_unit(&["to_timestamp_nanos"], "The same in nanoseconds.", Nanosecond),
        conversion(&["to_unixtime"], "`to_timestamp_seconds` as a number.", VALUE, Type::Int64)
            .bind(|context| Ok(to_timestamp(context, Second)?.reinterpreted(&Int64, Raise))),
        conversion(&["to_date"], "A date, likewise. A number counts days.", VALUE, Type::Date).bind(to_date),
        conversion(&["to_time"], "A time of day, likewise.", Type::Timestamp, Type::Time).bind(to_time),
    ]
}

/// The formats to try, in order.
struct Formats(Vec<Vec<Item<'static>>>);

impl Formats {
    /// The arguments after the first, or else `defaults`.
    fn of(context: &BindContext, defaults: &[&str]) -> Bound<Self> {
        let given = (1..context.args.len()).map(|at| constant(context, at)).collect::<Bound<Vec<_>>>()?;
        let compile = |format: &&str| match StrftimeItems::new(format).parse_to_owned() {
            Ok(_) if format.contains("%Z") => Err("it cannot read the name of a zone".into()),
            items => Ok(items.map_err(|_| format!("the format '{format}' is malformed"))?),
        };
        Ok(Self(if given.is_empty() { defaults } else { &given }.iter().map(compile).collect::<Bound<_>>()?))
    }

    /// What `finish` makes of the fields, by the first format for which that is something.
    fn read<T>(&self, text: &str, finish: impl Fn(&Parsed) -> Option<T>) -> Outcome<T> {
        let found = self.0.iter().find_map(|items| {
            let mut fields = Parsed::new();
            parse(&mut fields, text, items.iter()).ok().and_then(|()| finish(&fields))
        });
        Ok(found.ok_or_else(|| format!("'{text}' is in none of the formats"))?)
    }
}

/// The time in UTC. Fields that give no whole time of day stand for midnight.
fn instant(fields: &Parsed) -> Option<NaiveDateTime> {
    let time = fields.to_datetime().map(|time| time.naive_utc()).or_else(|_| fields.to_naive_datetime_with_offset(0));
    time.or_else(|_| fields.to_naive_date().map(NaiveDateTime::from)).ok()
}

/// A call that reads the stored integer of `result` from each text.
fn parsed(
    context: &BindContext,
    result: DataType,
    read: impl Fn(&str) -> Outcome<i64> + Send + Sync + 'static,
) -> Expr {
    let kernel = checked::<(&str,)>(&result, Overflow::Error, move |(text,)| Ok(Some(read(text)?.into())));
    context.call(kernel).can_fail(true).apply(&context.args[..1], result)
}

/// The plan leaves out the session's zone, but shows that there is one.
fn check_has_no_zone(context: &BindContext) -> Bound<()> {
    match context.declared {
        Some(Timestamp(_, Some(_))) => Err("the plan does not say which zone its result is in".into()),
        _ => Ok(()),
    }
}

fn to_timestamp(context: &BindContext, unit: TimeUnit) -> Bound {
    check_has_no_zone(context)?;
    let (value, result) = (context.args[0].clone(), Timestamp(unit, None));
    if value.data_type().is_numeric() {
        return Ok(value.cast(&Int64)?.reinterpreted(&result, Raise));
    } else if *value.data_type() != Utf8View {
        return Ok(value.in_utc()?.truncated_to(unit).cast(&result)?);
    }
    let (formats, scale) = (Formats::of(context, &[])?, unit_of(&result).expect("it counts time").to_nanos(1) as i64);
    Ok(parsed(context, result, move |text| {
        let nanos = match formats.0.is_empty() {
            true => string_to_datetime(&Utc, text)?.timestamp_nanos_opt().ok_or(OUT_OF_RANGE)?,
            false => formats.read(text, |fields| instant(fields)?.and_utc().timestamp_nanos_opt())?,
        };
        Ok(nanos / scale)
    }))
}

fn from_seconds(context: &BindContext) -> Bound {
    check_has_no_zone(context)?;
    let (value, result) = (context.args[0].clone(), Timestamp(Nanosecond, None));
    if value.data_type().is_floating() {
        let call = context.call(adapter::unary(result.clone(), |seconds: f64| (seconds * 1e9) as i64));
        return Ok(call.apply([value.cast(&Float64)?], result));
    }
    let scale = if let &DataType::Decimal128(_, scale) = value.data_type() { scale.max(0) as u32 } else { 0 };
    let (multiplier, divisor) = (10_i128.pow(9_u32.saturating_sub(scale)), 10_i128.pow(scale.saturating_sub(9)));
    let kernel = checked::<(i128,)>(&result, Overflow::Error, move |(seconds,)| {
        Ok(Some(seconds.saturating_mul(multiplier) / divisor))
    });
    Ok(context.call(kernel).can_fail(true).apply([value], result))
}

fn to_date(context: &BindContext) -> Bound {
    match &context.args[..] {
        [days] if days.data_type().is_numeric() => Ok(days.clone().cast(&Int64)?.reinterpreted(&Date32, Raise)),
        [value] => Ok(value.clone().cast(&Date32)?),
        _ => {
            let formats = Formats::of(context, &[])?;
            Ok(parsed(context, Date32, move |text| {
                Ok(formats.read(text, instant)?.and_utc().timestamp().div_euclid(SECONDS_PER_DAY))
            }))
        }
    }
}

fn to_time(context: &BindContext) -> Bound {
    if *context.args[0].data_type() != Utf8View {
        return Ok(context.args[0].clone().cast(&Time64(Nanosecond))?);
    }
    let formats = Formats::of(context, &["%H:%M:%S%.f", "%H:%M"])?;
    Ok(parsed(context, Time64(Nanosecond), move |text| {
        let time: NaiveTime = formats.read(text, |fields| fields.to_naive_time().ok())?;
        Ok(i64::from(time.num_seconds_from_midnight()) * NANOS_PER_SECOND as i64 + i64::from(time.nanosecond()))
    }))
}
