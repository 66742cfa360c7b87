//! The functions of strings that Spark does not share with the standard.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Datum, new_empty_array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::categories::Categories;
use farro_kernels::spark::string::{self, Format, Masks};
use farro_kernels::spark::{Mode, utf8};
use farro_kernels::text::{self, Side, Text};

use super::{mode, with_mode};
use crate::error::BoxError;
use crate::expr::{Comparison, Expr, Nulls, Op, Outcome, Value};
use crate::function::adapter::{self, Count};
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::{Overflow, choice};
use crate::function::registry::Function;
use crate::function::string::{Unicode, spark_letters};
use crate::signature::{Declaration, Signature, Type};

choice!(enum Units = "units" { Utf16 = "UTF_16", CodePoints = "CODE_POINTS" });

pub(super) const TEXT: (&str, Type) = ("text", Type::Binary);
pub const STRING: Type = Type::Constant(&Type::String);

/// The JVM's general categories. Each run of one is four bytes: its number in Java, and its first code point, little-endian.
pub(super) const CATEGORIES: (&str, Type) = ("categories", Type::Constant(&Type::Binary));

pub fn functions() -> Vec<Function> {
    let spark = Declaration::spark;
    let masks = ["upper", "lower", "digit", "other"].map(|name| (name, STRING));
    vec![
        spark(
            "concat_ws",
            "The strings that are not null, with `separator` between each two. A list stands for its items.",
        )
        .signature(
            Signature::new(
                [("separator", Type::Binary), ("text", Type::OneOf(&[Type::Binary, Type::List]))],
                Type::Binary,
            )
            .optional(1)
            .variadic(),
        )
        .nulls(Nulls::Handled)
        .bind(concat_ws),
        spark("format_string", "`format` with the values in place of its `%s` and `%d`, which may have a width.")
            .signature(
                Signature::new(
                    [("format", STRING), ("value", Type::OneOf(&[Type::Binary, Type::Integer]))],
                    Type::Binary,
                )
                .optional(1)
                .variadic(),
            )
            .nulls(Nulls::Never)
            .bind(format_string),
        with_mode("elt", "The value at `index`, which counts from 1. No other is evaluated.")
            .signature(Signature::new([("index", Type::Int32), ("value", Type::Binary)], Type::Binary).variadic())
            .nulls(Nulls::Handled)
            .bind(elt),
        spark("instr", "Where `part` first stands, or 0.")
            .parameters::<(Text, Text)>(["text", "part"])
            .map(|(text, part)| Count(string::locate(text, part.bytes(), 1))),
        spark("locate", "Where `part` first stands from `start` on, or 0. That is so too if `start` is null.")
            .takes([("start", Type::Int32), ("part", Type::Binary), TEXT], Type::Int32)
            .nulls(Nulls::Handled)
            .bind(locate),
        spark("find_in_set", "Which of the items between the commas of `list` is `word`, or 0.")
            .parameters::<(Text, Text)>(["word", "list"])
            .map(|(word, list)| Count(string::find_in_set(word.bytes(), list.bytes()))),
        spark("substring_index", "What precedes the delimiter number `count`, or follows it if that is negative.")
            .option_among(&[Overflow::Error, Overflow::Saturate])
            .parameters::<(Text, Text, i32)>(["text", "delimiter", "count"])
            .bind(|context| {
                let least = least_count(&context);
                let body = context.substring(move |(text, delimiter, count)| -> Outcome<_> {
                    Ok(string::substring_index(text, delimiter.bytes(), count.max(least))?)
                });
                Ok(body.can_fail(least == i32::MIN && context.integer(2).is_none_or(|count| count == i32::MIN.into())))
            }),
        spark("split_part", "The field at `position`, which counts from 1 or back from -1, or an empty string.")
            .option_among(&[Overflow::Error, Overflow::Saturate])
            .takes([TEXT, ("position", Type::Int32), ("delimiter", STRING)], Type::Binary)
            .bind(split_part),
        trim(spark("trim_any", "`text` without any of `characters` at either end."), None),
        trim(spark("ltrim_any", "`text` without any of `characters` at its start."), Some(Side::Start)),
        trim(spark("rtrim_any", "`text` without any of `characters` at its end."), Some(Side::End)),
        pad(spark("lpad", "`text` cut to `length`, or with `filler` before it up to that."), Side::Start, |text| text),
        pad(spark("rpad", "`text` cut to `length`, or with `filler` after it up to that."), Side::End, |text| text),
        pad(spark("lpad_bytes", "`lpad` that counts bytes."), Side::Start, |text| text.bytewise()),
        pad(spark("rpad_bytes", "`rpad` that counts bytes."), Side::End, |text| text.bytewise()),
        spark("substring_bytes", "`substring` that counts bytes.")
            .parameters::<(Text, i32, i32)>(["text", "start", "length"])
            .substring(|(text, start, length)| string::substring(text.bytewise(), start, length)),
        overlay(
            spark(
                "overlay",
                "`text` with `new` in place of `length` characters from `start`, or if that is negative of its own.",
            ),
            false,
        ),
        overlay(spark("overlay_bytes", "`overlay` that counts bytes."), true),
        spark("space", "`count` spaces.")
            .parameters::<(i32,)>(["count"])
            .write(|(count,), out| -> Outcome<()> { Ok(out.repeat(b" ", count.try_into().unwrap_or(0))?) }),
        spark("initcap", "`text` with only the first character, and each after a space, in title case.")
            .option::<Unicode>()
            .parameters::<(Text,)>(["text"])
            .bind(|context| {
                let letters = spark_letters(&context);
                Ok(context.write(move |(text,), out| text::title_of(text, letters, out)))
            }),
        spark("translate", "`text` with each character of `from` changed to its match in `to`, or dropped.")
            .takes([TEXT, ("from", STRING), ("to", STRING)], Type::Binary)
            .bind(|context| {
                let (from, to) = (constant(context, 1)?.to_owned(), constant(context, 2)?.to_owned());
                let call = context.call(move |args, _| Ok(string::translate(args[0].array(), &from, &to)?));
                Ok(call.apply(&context.args[..1], DataType::BinaryView))
            }),
        spark("mask", "`text` with each kind of character changed to its mask, unless that is empty.")
            .option::<Units>()
            .takes([[TEXT].as_slice(), &masks, &[CATEGORIES]].concat(), Type::Binary)
            .bind(mask),
        spark("ascii", "The code point of the first character, or 0.")
            .parameters::<(Text,)>(["text"])
            .map(|(text,)| string::ascii(text)),
        spark("chr", "The character whose code point is the lowest byte of `code`.")
            .parameters::<(i64,)>(["code"])
            .write(|(code,), out| string::chr(code, out)),
        spark("quote", "`text` between single quotes, with a backslash before each of its own.")
            .parameters::<(Text,)>(["text"])
            .bind(|context| {
                Ok(context.write(|(text,), out| -> Outcome<()> { Ok(string::quote(text, out)?) }).can_fail(false))
            }),
        spark("levenshtein", "The edit distance, or -1 if that is over `limit`.")
            .parameters::<(Text, Text, i32)>(["left", "right", "limit"])
            .map(|(left, right, limit)| {
                let distance = limit.try_into().ok().and_then(|limit| string::levenshtein_within(left, right, limit));
                distance.map_or(-1, |distance| distance as i32)
            })
            .defaults([Expr::int32(i32::MAX)]),
        spark("soundex", "The American Soundex code.")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| string::soundex(text, out)),
        spark("luhn_check", "Whether `text` is digits that end with their Luhn checksum.")
            .parameters::<(Text,)>(["text"])
            .map(|(text,)| string::luhn_check(text.bytes())),
        spark("check_char", "What a `CHAR` column of `length` stores. It is an error to cut more than spaces.")
            .parameters::<(Text, i32)>(["text", "length"])
            .write(|(text, length), out| -> Outcome<()> { Ok(string::char_check(text, length, out)?) }),
        spark("check_varchar", "The same for a `VARCHAR` column.")
            .parameters::<(Text, i32)>(["text", "length"])
            .substring(|(text, length)| -> Outcome<_> { Ok(string::varchar_check(text, length)?) }),
    ]
}

/// An argument that is a constant string.
pub fn constant<'a>(context: &'a BindContext, position: usize) -> Bound<&'a str> {
    Ok(context.string(position).ok_or("a constant is null")?)
}

/// The argument [`CATEGORIES`], if it is given.
pub(super) fn categories(context: &BindContext, position: usize) -> Option<Categories> {
    let runs = context.args.get(position)?.as_literal()?.array().as_binary_view().iter().next()??;
    Some(Categories::new(runs.as_chunks().0.iter().map(|&run| (u32::from_le_bytes(run) >> 8, run[0]))))
}

/// A row's value, where only ANSI mode raises an error.
#[inline(always)]
pub(super) fn or_null<T>(mode: Mode, result: farro_kernels::Result<T>) -> Outcome<Option<T>> {
    if mode == Mode::Ansi { Ok(Some(result?)) } else { Ok(result.ok()) }
}

fn trim(declaration: Declaration, side: Option<Side>) -> Function {
    declaration
        .parameters::<(Text, Text)>(["text", "characters"])
        .substring(move |(text, characters)| string::trim(text, characters, side))
}

fn pad(
    declaration: Declaration,
    side: Side,
    counted: impl Fn(Text) -> Text + Copy + Send + Sync + 'static,
) -> Function {
    declaration.parameters::<(Text, i64, Text)>(["text", "length", "filler"]).write(
        move |(text, length, filler), out| -> Outcome<()> {
            let text = counted(text);
            Ok(text::pad(text.part(0..text.offset(length)), length, counted(filler), side, out)?)
        },
    )
}

fn concat_ws(context: &BindContext) -> Bound {
    let is_other_list =
        |arg: &Expr| matches!(arg.data_type(), DataType::List(item) if *item.data_type() != DataType::BinaryView);
    if context.args.iter().any(is_other_list) {
        return Err("a list must be of binaries".into());
    }
    let call = context.call(|args, rows| {
        let parts = Vec::from_iter(args[1..].iter().map(|part| part as &dyn Datum));
        Ok(string::concat_ws(&args[0], &parts, rows)?)
    });
    let nulls = if context.args[0].nullable() { Nulls::Handled } else { Nulls::Never };
    Ok(call.nulls(nulls).apply(context.args.clone(), DataType::BinaryView))
}

fn format_string(context: &BindContext) -> Bound {
    let format = Format::new(constant(context, 0)?).map_err(|error| error.to_string())?;
    let widened = |value: &Expr| {
        if value.data_type().is_integer() { value.clone().cast(&DataType::Int64) } else { Ok(value.clone()) }
    };
    let values = context.args[1..].iter().map(widened).collect::<Result<Vec<_>, _>>()?;
    // The kernel alone knows whether the values suit the format, so it is asked, on no rows.
    let empty = Vec::from_iter(values.iter().map(|value| new_empty_array(value.data_type())));
    format
        .apply(&Vec::from_iter(empty.iter().map(|value| value as &dyn Datum)), 0)
        .map_err(|error| error.to_string())?;
    let call = context.call(move |args, rows| {
        Ok(format.apply(&Vec::from_iter(args[1..].iter().map(|value| value as &dyn Datum)), rows)?)
    });
    Ok(call.nulls(Nulls::Never).apply([&context.args[..1], &values].concat(), DataType::BinaryView))
}

fn elt(context: &BindContext) -> Bound {
    let (index, values) = context.args.split_first().ok_or(Unbound::Arguments)?;
    let count = values.len() as i32;
    let check = context.call(move |args, rows| {
        adapter::values::<(i32,), _>(args, rows, |(index,)| match (1..=count).contains(&index) {
            true => Ok(Some(index)),
            false => Err(BoxError::from(format!("the index {index} is out of range"))),
        })
    });
    let index = match mode(context) {
        Mode::Ansi => check.can_fail(true).apply([index.clone()], DataType::Int32),
        _ => index.clone(),
    };
    let branches = (1..)
        .zip(values)
        .flat_map(|(at, value)| [index.clone().compare(Comparison::Eq, Expr::int32(at)), value.clone()]);
    let branches = branches.chain([Expr::null(&DataType::BinaryView)]).collect();
    Ok(Expr::new(Op::Case, branches, DataType::BinaryView).sharing(&index))
}

fn locate(context: &BindContext) -> Bound {
    let call = context.call(|args, rows| {
        adapter::values::<(i32, Text, Text), _>(args, rows, |(start, part, text)| {
            Ok(Some(string::locate(text, part.bytes(), start) as i32))
        })
    });
    let (start, found) = (&context.args[0], call.apply(context.args.clone(), DataType::Int32));
    Ok(if start.nullable() { Expr::if_else(start.is_null(), Expr::int32(0), found).sharing(start) } else { found })
}

fn split_part(context: &BindContext) -> Bound {
    let (delimiter, least) = (constant(context, 2)?.to_owned(), least_count(context));
    let call = context.call(move |args, rows| {
        let strings = if delimiter.is_empty() { args[0].array().clone() } else { utf8::decode_all(args[0].array())? };
        let args = [Value::new(strings, args[0].is_scalar()), args[1].clone()];
        adapter::substrings::<(Text, i32)>(&args, rows, |(text, position)| {
            Ok(Some(string::split_part(text, delimiter.as_bytes(), position.max(least))?))
        })
    });
    let can_fail =
        context.integer(1).is_none_or(|position| position == 0 || (position == i32::MIN.into() && least == i32::MIN));
    Ok(call.can_fail(can_fail).apply(&context.args[..2], DataType::BinaryView))
}

fn overlay(declaration: Declaration, counts_bytes: bool) -> Function {
    let declaration = declaration.option_among(&[Overflow::Silent, Overflow::Saturate]);
    declaration.parameters::<(Text, Text, i32, i32)>(["text", "new", "start", "length"]).bind(move |context| {
        let saturates = context.option() == Some(Overflow::Saturate);
        Ok(context.write(move |(text, new, start, length), out| {
            let (text, new) = if counts_bytes { (text.bytewise(), new.bytewise()) } else { (text, new) };
            match saturates {
                true => string::overlay_saturating(text, new, start, length, out),
                false => string::overlay(text, new, start, length, out),
            }
        }))
    })
}

/// What stands for any lower count from the end. That of -2^31 has no negative, so it fails unless it saturates.
fn least_count(context: &BindContext) -> i32 {
    if context.option() == Some(Overflow::Saturate) { -i32::MAX } else { i32::MIN }
}

fn mask(context: &BindContext) -> Bound {
    let first = |at| constant(context, at).map(|mask| mask.chars().next());
    let masks = Masks { upper: first(1)?, lower: first(2)?, digit: first(3)?, other: first(4)? };
    let categories = categories(context, 5).ok_or(Unbound::Arguments)?;
    let mask = if context.option() == Some(Units::CodePoints) { string::mask_code_points } else { string::mask };
    let call = context.call(move |args, _| Ok(mask(args[0].array(), masks, &categories)?));
    Ok(call.apply(&context.args[..1], DataType::BinaryView))
}
