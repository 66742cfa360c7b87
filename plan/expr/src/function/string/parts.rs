//! Substrings, trims and padding.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::slice::text::Part;
use farro_kernels::text::{self, Side, Text};

use crate::error::BoxError;
use crate::expr::{Call, Expr, Kernel, Outcome, Value};
use crate::function::adapter;
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Dialect, Type};

choice!(pub(super) enum NegativeStart = "negative_start" { WrapFromEnd = "WRAP_FROM_END", LeftOfBeginning = "LEFT_OF_BEGINNING", Error = "ERROR" });
choice!(enum SpacesOnly = "spaces_only" { False = "FALSE", True = "TRUE" });

/// The kernel of `count` characters from `start`, which counts from 0, or back from the end if it is negative.
pub(super) fn characters(start: i64, count: i64) -> impl Kernel {
    move |args: &[Value], _| Ok(map::parts(args[0].array(), Part::Characters { start, count: count as u64 })?)
}

#[cold]
fn negative(name: &str, value: i64) -> BoxError {
    format!("the {name} {value} is negative").into()
}

pub(super) fn substring(declaration: Declaration) -> Function {
    let function = declaration.parameters::<(Text, i64, i64)>(["text", "start", "length"]).bind(|context| {
        let is_sql = context.dialect == Dialect::Bare || context.name == "substr";
        let rule = context.option().unwrap_or(if is_sql {
            NegativeStart::LeftOfBeginning
        } else {
            NegativeStart::WrapFromEnd
        });
        let body = context.substring(
            #[inline(always)]
            move |(text, start, length)| -> Outcome<_> {
                let skipped = match (start, rule) {
                    _ if length < 0 && is_sql => return Err(negative("length", length)),
                    (..0, NegativeStart::Error) => return Err(negative("start", start)),
                    (..0, NegativeStart::WrapFromEnd) => text.count() as i64 + start,
                    // As in Spark, whose rule this is.
                    (0, NegativeStart::WrapFromEnd) => 0,
                    _ => start.saturating_sub(1),
                };
                Ok(text::substring(text, skipped, length))
            },
        );
        let body = body.or_kernel(match (context.integer(1), context.integer(2), rule) {
            (Some(start @ 1..), Some(length @ 0..), _) => Some(characters(start - 1, length)),
            (Some(0), Some(length @ 0..), NegativeStart::WrapFromEnd) => Some(characters(0, length)),
            // A part that starts before the string loses that much of its length, unless it reaches the end anyway.
            (Some(start @ ..0), Some(length @ 0..), NegativeStart::WrapFromEnd) if start + length >= 0 => {
                Some(characters(start, length))
            }
            _ => None,
        });
        let may_be_negative = |at| context.integer(at).is_none_or(|value| value < 0);
        Ok(body.can_fail((is_sql && may_be_negative(2)) || (rule == NegativeStart::Error && may_be_negative(1))))
    });
    function.defaults([Expr::int64(i64::MAX)])
}

/// A string cut to at most `count` characters.
pub fn truncated(text: Expr, count: i64) -> Expr {
    let call = match count {
        0.. => Call::new("left", characters(0, count)),
        _ => Call::new("left", |args, rows| {
            adapter::substrings::<(Text, i64)>(args, rows, |(text, count)| Ok(Some(text::left(text, count))))
        }),
    };
    call.apply([text, Expr::int64(count)], DataType::Utf8View)
}

pub(super) fn trim(declaration: Declaration, side: Option<Side>) -> Function {
    let declaration = declaration.takes([("text", Type::Text), ("characters", Type::Text)], Type::Text);
    let function = declaration.option::<SpacesOnly>().bind(move |context| {
        let [text, characters] = context.args();
        let characters = if context.option() == Some(SpacesOnly::True) { Expr::string(" ") } else { characters };
        let call = match characters.as_literal().and_then(|characters| characters.as_str()).map(str::as_bytes) {
            Some(&[byte]) => context.call(move |args, _| Ok(map::trim(args[0].array(), byte, side)?)),
            _ => context.call(move |args, rows| {
                adapter::substrings::<(Text, Text)>(args, rows, |(text, characters)| {
                    Ok(Some(text::trim(text, characters, side)))
                })
            }),
        };
        Ok(call.apply([text, characters], DataType::Utf8View))
    });
    function.defaults([Expr::string(" ")])
}

pub(super) fn trim_spaces(declaration: Declaration, side: Option<Side>) -> Function {
    declaration.takes([("text", Type::Text)], Type::Text).bind(move |context| {
        let call = context.call(move |args, _| Ok(map::trim(args[0].array(), b' ', side)?));
        Ok(call.apply(context.args.clone(), DataType::BinaryView))
    })
}

pub(super) fn pad(declaration: Declaration, side: Side) -> Function {
    let function = declaration.parameters::<(Text, i64, Text)>(["text", "length", "filler"]).write(
        move |(text, length, filler), out| -> Outcome<()> {
            Ok(text::pad(text.part(0..text.offset(length)), length, filler, side, out)?)
        },
    );
    function.defaults([Expr::string(" ")])
}
