//! Times and intervals from and to strings: by a pattern, and as casts spell them.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::calendar::Day;
use farro_kernels::slice::clock::Unit;
use farro_kernels::spark::datetime::interval::{Field, Qualifier};
use farro_kernels::spark::datetime::{Pattern, SECOND, column, text};
use farro_kernels::text::Text;

use super::super::{partial, with_mode};
use super::convert::{convert, whole_units};
use super::{
    DATE, LIKE, TIME, ZONE, applied, by_row, by_row_with_names, is_zoned, mode, timestamp_type, zone, zone_of,
};
use crate::expr::Expr;
use crate::function::adapter;
use crate::function::context::{BindContext, Bound};
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Returns, Signature, Type};

const TEXT: (&str, Type) = ("text", Type::Text);
const PATTERN: (&str, Type) = ("pattern", Type::Constant(&Type::String));
const STRINGS: DataType = DataType::BinaryView;

choice!(enum Fraction = "fraction" { Micros = "MICROSECONDS", Nanos = "NANOSECONDS" });

choice! {
    /// What may stand before the `T` of a time without a date.
    enum BeforeTime = "before_time" { Nothing = "NOTHING", WhiteSpace = "WHITE_SPACE" }
}

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let [start, end] = ["start", "end"].map(|name| (name, Type::Constant(&Type::Integer)));
    vec![
        spark("date_format", "A date, or the wall clock, by one of the patterns of `farro_kernels::spark::datetime::Pattern`.")
            .takes([TIME, PATTERN, ZONE], Type::Text)
            .takes([DATE, PATTERN], Type::Text)
            .bind(|context| format(context, context.args[0].clone())),
        spark("from_unixtime", "The same for seconds since 1970, which wrap as microseconds.")
            .takes([("seconds", Type::Int64), PATTERN, ZONE], Type::Text)
            .bind(|context| {
                let call = context.call(adapter::unary(timestamp_type(true), |seconds: i64| seconds.wrapping_mul(SECOND)));
                format(context, call.with(SECOND).apply(&context.args[..1], timestamp_type(true)))
            }),
        with_mode("to_timestamp", "The timestamp in the type of `like` that a text spells by such a pattern. One that is out of range is an error in legacy mode too.")
            .takes([TEXT, PATTERN, LIKE, ZONE], Returns::Argument(2))
            .bind(|context| parse(context, context.args[2].data_type())),
        with_mode("unix_timestamp", "The seconds since 1970, rounded towards zero: of such a text, of a timestamp, or at the start of a date.")
            .takes([TEXT, PATTERN, ZONE], Type::Int64)
            .takes([("x", Type::OneOf(&[Type::Date, Type::Timestamp])), ZONE], Type::Int64)
            .bind(|context| {
                let time = match context.args[0].data_type() {
                    DataType::BinaryView => parse(context, &timestamp_type(true))?,
                    DataType::Date32 => convert(context, &timestamp_type(true))?,
                    other => is_zoned(other).map(|_| context.args[0].clone())?,
                };
                Ok(whole_units(context, time, SECOND, false))
            }),
        spark("to_time", "The nanoseconds since midnight that a text spells: by such a pattern, or in ASCII as for a cast.")
            .option::<Fraction>()
            .signature(Signature::new([TEXT, PATTERN], Type::Int64).optional(1))
            .bind(|context| {
                let pattern = (context.args.len() > 1).then(|| parsing_pattern(context)).transpose()?;
                let parse = time_parser(context);
                applied::<(Text,)>(context, &DataType::Int64, move |(text,)| match &pattern {
                    Some(pattern) => Some(Unit::Nanosecond.count_at(pattern.parse_local(text.bytes())?).rem_euclid(Unit::Day.to_nanos(1))),
                    None => parse(text.bytes()).filter(|_| text.bytes().is_ascii()).map(i128::from),
                })
            }),
        spark("print_timestamp", "The cast of a timestamp to a string.").takes([TIME, ZONE], Type::Text).bind(|context| {
            let zone = zone_of(context, context.args[0].data_type())?;
            Ok(context.call(move |args, _| Ok(column::print(args[0].array(), &zone)?)).apply(&context.args[..1], STRINGS))
        }),
        with_mode("parse_timestamp", "The cast of a string to the type of `like`. It may name its own zone.")
            .option::<BeforeTime>()
            .takes([TEXT, LIKE, ZONE], Returns::Argument(1))
            .bind(|context| {
                let result = context.args[1].data_type();
                let zone = is_zoned(result)?.then_some(zone(context)?);
                let trims = context.option() == Some(BeforeTime::WhiteSpace);
                let call = by_row_with_names::<(Text,)>(context, result, move |(text,), names| {
                    let text = if trims { text::trimmed(text.bytes()) } else { text.bytes() };
                    let found = match &zone {
                        Some(zone) => text::parse_timestamp(text, zone, names),
                        None => text::parse_timestamp_ntz(text, names),
                    };
                    Ok(found?.map(i128::from))
                });
                Ok(partial(call, mode(context)).apply(&context.args[..1], result.clone()))
            }),
        spark("print_time", "The cast of a time of day to a string.")
            .parameters::<(i64,)>(["nanos"])
            .write(|(nanos,), out| text::print_time(nanos, out)),
        with_mode("parse_time", "The cast of a string to a time of day.").option::<Fraction>().takes([TEXT], Type::Int64).bind(|context| {
            let parse = time_parser(context);
            let call = by_row::<(Text,)>(context, &DataType::Int64, move |(text,)| parse(text.bytes()).map(i128::from));
            Ok(partial(call, mode(context)).apply(context.args.clone(), DataType::Int64))
        }),
        spark("print_interval", "The cast of an interval to a string. `start` and `end` are its fields, from 0 for the year to 5 for the second.")
            .takes([("x", Type::Integer), start, end], Type::Text)
            .bind(|context| {
                let qualifier = qualifier(context)?;
                let call = context.call(move |args, rows| {
                    adapter::written::<(i128,)>(args, rows, &STRINGS, |(x,), out| {
                        qualifier.print(x as i64, out);
                        Ok(())
                    })
                });
                Ok(call.apply(&context.args[..1], STRINGS))
            }),
        with_mode("parse_interval", "The cast of a string to such an interval, in the type of `like`.")
            .takes([TEXT, ("like", Type::Integer), start, end], Returns::Argument(1))
            .bind(|context| {
                let qualifier = qualifier(context)?;
                applied::<(Text,)>(context, context.args[1].data_type(), move |(text,)| qualifier.parse(text.bytes()).map(i128::from))
            }),
    ]
}

fn pattern(context: &BindContext) -> Bound<Pattern> {
    Ok(context.string(1).and_then(Pattern::new).ok_or("the pattern is not among those that it knows")?)
}

fn parsing_pattern(context: &BindContext) -> Bound<Pattern> {
    Ok(Some(pattern(context)?).filter(Pattern::can_parse).ok_or("the pattern only formats")?)
}

/// That of the call's last two arguments.
fn qualifier(context: &BindContext) -> Bound<Qualifier> {
    const FIELDS: [Field; 6] = [Field::Year, Field::Month, Field::Day, Field::Hour, Field::Minute, Field::Second];
    let [start, end] =
        [2, 1].map(|back| FIELDS.get(usize::try_from(context.integer(context.args.len() - back)?).ok()?));
    Ok(start.zip(end).and_then(|(&start, &end)| Qualifier::new(start, end)).ok_or("no interval has such fields")?)
}

fn format(context: &BindContext, time: Expr) -> Bound {
    let pattern = pattern(context)?;
    let call = if *time.data_type() == DataType::Date32 {
        context.call(move |args, rows| {
            adapter::written::<(Day,)>(args, rows, &STRINGS, |(date,), out| {
                pattern.format_date(date.0 as i32, out);
                Ok(())
            })
        })
    } else {
        let zone = zone_of(context, time.data_type())?;
        context.call(move |args, _| Ok(column::format(args[0].array(), &pattern, &zone)?))
    };
    Ok(call.apply([time], STRINGS))
}

fn parse(context: &BindContext, result: &DataType) -> Bound {
    let (pattern, zone) = (parsing_pattern(context)?, is_zoned(result)?.then_some(zone(context)?));
    applied::<(Text,)>(context, result, move |(text,)| match &zone {
        Some(zone) => pattern.parse(text.bytes(), zone),
        None => pattern.parse_local(text.bytes()).map(|local| Unit::Microsecond.count_at(local)),
    })
}

fn time_parser(context: &BindContext) -> fn(&[u8]) -> Option<i64> {
    if context.option() == Some(Fraction::Nanos) { text::parse_time_to_nanos } else { text::parse_time }
}
