//! String functions. Lengths and positions count characters, from 1.

mod join;
mod parts;

use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::slice::text::Case;
use farro_kernels::spark::{self, Mode};
use farro_kernels::text::Side::{End, Start};
use farro_kernels::text::{self, Letters, Text, TextWriter};

use self::join::{concat, join, split};
pub(super) use self::join::{lists, string_list};
pub use self::parts::truncated;
use self::parts::{NegativeStart, characters, pad, substring, trim, trim_spaces};
use super::adapter::{self, Count};
use super::context::{BindContext, Bound};
use super::options::{CaseSensitivity, choice};
use super::registry::Function;
use crate::expr::{Nulls, Outcome, Value};
use crate::signature::{Declaration, Dialect, Signature, Type};

choice!(enum NullHandling = "null_handling" { Accept = "ACCEPT_NULLS", Ignore = "IGNORE_NULLS" });
choice!(enum CharSet = "char_set" { Utf8 = "UTF8", AsciiOnly = "ASCII_ONLY" });
choice!(enum FullUnicode = "full_unicode" { True = "TRUE", False = "FALSE" });
choice!(pub(super) enum Unicode = "unicode" { V16 = "VERSION_16", V17 = "VERSION_17" });

pub(super) fn functions() -> Vec<Function> {
    let (standard, spark) = (Declaration::standard, Declaration::spark);
    let strings = || Signature::new([("text", Type::Text)], Type::Text).optional(1).variadic();
    let cased = |declaration: Declaration| declaration.option::<CharSet>().option::<FullUnicode>().option::<Unicode>();
    vec![
        standard(&["char_length", "character_length", "length"], "The number of characters.")
            .and_spark("length")
            .takes([("text", Type::Text)], Type::Count)
            .bind(|context| {
                let result = context.count_type();
                let call = context.call(move |args, _| counted(map::char_length(args[0].array())?, &result));
                Ok(call.apply(context.args.clone(), context.count_type()))
            }),
        size(standard(&["octet_length"], "The number of bytes.").and_spark("octet_length"), 1),
        size(standard(&["bit_length"], "The number of bits.").and_spark("bit_length"), 8),
        cased(standard(
            &["lower"],
            "`text` in lower case. Under Spark that is by Unicode 16, or the option `unicode`.",
        ))
        .and_spark("lower")
        .takes([("text", Type::Text)], Type::Text)
        .bind(|context| change_case(context, Case::Lower)),
        cased(standard(
            &["upper"],
            "`text` in upper case. Under Spark that is by Unicode 16, or the option `unicode`.",
        ))
        .and_spark("upper")
        .takes([("text", Type::Text)], Type::Text)
        .bind(|context| change_case(context, Case::Upper)),
        standard(&["initcap"], "`text` with only the first of each run of letters and digits in upper case.")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| text::initcap(text, out)),
        standard(&["reverse"], "The characters from the last to the first.")
            .and_spark("reverse_string")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| text::reverse(text, out)),
        spark("hex", "Two capital hexadecimal digits for each byte.")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| text::hex(text, out)),
        standard(&["concat"], "The strings one after another.")
            .signature(strings())
            .option::<NullHandling>()
            .nulls(Nulls::Handled)
            .bind(|context| {
                let by_default =
                    if context.dialect == Dialect::Bare { NullHandling::Ignore } else { NullHandling::Accept };
                match context.option().unwrap_or(by_default) {
                    NullHandling::Accept => concat(context),
                    NullHandling::Ignore => {
                        let call = context.call(|args, rows| join(None, args, rows));
                        Ok(call.nulls(Nulls::Never).apply(context.args.clone(), DataType::Utf8View))
                    }
                }
            }),
        standard(&["str_concat"], "The strings one after another.")
            .and_spark("concat")
            .signature(strings())
            .bind(concat),
        standard(&["concat_ws"], "The strings that are not null, with `separator` between each two.")
            .signature(
                Signature::new([("separator", Type::Text), ("text", Type::Text)], Type::Text).optional(1).variadic(),
            )
            .nulls(Nulls::Handled)
            .bind(|context| {
                let call = context.call(|args, rows| join(Some(&args[0]), &args[1..], rows));
                Ok(call.nulls(Nulls::Handled).apply(context.args.clone(), DataType::Utf8View))
            }),
        substring(
            standard(&["substring"], "The characters from `start`, which counts from 1 or back from -1.")
                .and_spark("substring")
                .option::<NegativeStart>(),
        ),
        substring(standard(&["substr"], "The characters from `start`. One below 1 lies to the left of the string.")),
        standard(&["left"], "The first `count` characters; if it is negative, all but so many of the last.")
            .parameters::<(Text, i64)>(["text", "count"])
            .bind(|context| {
                let body = context.substring(
                    #[inline(always)]
                    |(text, count)| text::left(text, count),
                );
                Ok(body.or_kernel(context.integer(1).filter(|&count| count >= 0).map(|count| characters(0, count))))
            }),
        standard(&["right"], "The last `count` characters; if it is negative, all but so many of the first.")
            .parameters::<(Text, i64)>(["text", "count"])
            .bind(|context| {
                let body = context.substring(
                    #[inline(always)]
                    |(text, count)| text::right(text, count),
                );
                Ok(body
                    .or_kernel(context.integer(1).filter(|&count| count >= 0).map(|count| characters(-count, count))))
            }),
        standard(&["repeat"], "`count` copies of `text`.")
            .and_spark("repeat")
            .parameters::<(Text, i64)>(["text", "count"])
            .write(|(text, count), out| -> Outcome<()> {
                Ok(out.repeat(text.bytes(), count.try_into().unwrap_or(0))?)
            }),
        trim(standard(&["trim", "btrim"], "`text` without spaces, or any of `characters`, at either end."), None),
        trim(standard(&["ltrim"], "`text` without spaces, or any of `characters`, at its start."), Some(Start)),
        trim(standard(&["rtrim"], "`text` without spaces, or any of `characters`, at its end."), Some(End)),
        trim_spaces(spark("trim", "`text` without spaces at either end."), None),
        trim_spaces(spark("ltrim", "`text` without spaces at its start."), Some(Start)),
        trim_spaces(spark("rtrim", "`text` without spaces at its end."), Some(End)),
        pad(standard(&["lpad"], "`text` cut to `length`, or with spaces or `filler` before it up to that."), Start),
        pad(standard(&["rpad"], "`text` cut to `length`, or with spaces or `filler` after it up to that."), End),
        spark("pad", "`text` with spaces after it up to `length`, as a `CHAR` column is read. It is never cut.")
            .parameters::<(Text, i64)>(["text", "length"])
            .bind(|context| {
                let body = context
                    .write(|(text, length), out| -> Outcome<()> { Ok(text::pad(text, length, " ".into(), End, out)?) });
                Ok(body.can_fail(false))
            }),
        spark("empty_to_null", "`text`, or null if it is empty.")
            .parameters::<(Text,)>(["text"])
            .substring(|(text,)| (!text.is_empty()).then_some(0..text.len())),
        standard(&["replace"], "`text` with `new` in place of each `old`.")
            .and_spark("replace")
            .option::<CaseSensitivity>()
            .parameters::<(Text, Text, Text)>(["text", "old", "new"])
            .bind(|context| {
                let fold = case_fold(&context);
                let body = context.write(move |(text, old, new), out| -> Outcome<()> {
                    Ok(folded(text, old, fold, |searched, old| text::replace(text, searched, old, new, out))?)
                });
                Ok(body.can_fail(false))
            }),
        search(
            standard(&["strpos", "position"], "Where `part` first stands, or 0."),
            text::position,
            Some(map::position),
        ),
        search(
            standard(&["count_substring"], "How often `part` stands in `text` without overlap."),
            text::count_matches,
            None,
        ),
        standard(&["string_split"], "The fields between separators. A null or empty one separates nothing.")
            .takes([("text", Type::String), ("separator", Type::String)], Type::List)
            .nulls(Nulls::Handled)
            .bind(split),
        standard(&["split_part"], "The field at `position`, which counts from 1 or back from -1, or an empty string.")
            .parameters::<(Text, Text, i64)>(["text", "separator", "position"])
            .bind(|context| {
                let body = context.substring(|(text, separator, position)| -> Outcome<_> {
                    let skipped = position.unsigned_abs().checked_sub(1).ok_or("the position must not be zero")?;
                    Ok(text::split_part(text, separator.bytes(), if position < 0 { End } else { Start }, skipped))
                });
                Ok(body.can_fail(context.integer(2).is_none_or(|position| position == 0)))
            }),
    ]
}

/// A view starts with its string's length.
fn size(declaration: Declaration, per_byte: u32) -> Function {
    declaration.takes([("text", Type::Text)], Type::Count).bind(move |context| {
        let result = context.count_type();
        let call = match result {
            DataType::Int32 => {
                context.call(adapter::unary(DataType::Int32, move |view: u128| (view as u32).wrapping_mul(per_byte)))
            }
            _ => context
                .call(adapter::unary(DataType::Int64, move |view: u128| u64::from(view as u32) * u64::from(per_byte))),
        };
        Ok(call.apply(context.args.clone(), result))
    })
}

fn letters(context: &BindContext) -> Letters {
    match (context.option(), context.option()) {
        (Some(CharSet::AsciiOnly), _) | (_, Some(FullUnicode::False)) => Letters::Ascii,
        _ if context.dialect == Dialect::Spark => spark_letters(context),
        _ => Letters::Unicode,
    }
}

pub(super) fn spark_letters(context: &BindContext) -> Letters {
    if context.option() == Some(Unicode::V17) { Letters::Unicode17 } else { Letters::Unicode16 }
}

/// The letters whose case the call's `case_sensitivity` ignores.
pub(super) fn case_fold(context: &BindContext) -> Option<Letters> {
    match context.option()? {
        CaseSensitivity::Sensitive => None,
        CaseSensitivity::Insensitive => Some(Letters::Unicode),
        CaseSensitivity::InsensitiveAscii => Some(Letters::Ascii),
    }
}

/// Runs `search` on a text and a part of it, with their case folded if that is asked for.
#[inline(always)]
fn folded<R>(text: Text, part: Text, fold: Option<Letters>, search: impl FnOnce(Text, Text) -> R) -> R {
    #[inline(never)]
    fn copy(text: Text, letters: Letters) -> Vec<u8> {
        let mut out = TextWriter::default();
        text::fold_case(text, letters, &mut out);
        out.into_bytes()
    }
    match fold.map(|letters| (copy(text, letters), copy(part, letters))) {
        Some((text, part)) => search(text[..].into(), part[..].into()),
        None => search(text, part),
    }
}

/// A search of a whole column for a constant part.
type ColumnSearch = fn(&dyn Array, &[u8]) -> farro_kernels::Result<ArrayRef>;

fn search(
    declaration: Declaration,
    find: impl Fn(Text, &[u8]) -> usize + Copy + Send + Sync + 'static,
    find_all: Option<ColumnSearch>,
) -> Function {
    declaration.option::<CaseSensitivity>().parameters::<(Text, Text)>(["text", "part"]).bind(move |context| {
        let fold = case_fold(&context);
        let constant = find_all.zip(context.string(1).map(str::to_owned)).filter(|_| fold.is_none());
        let body =
            context.map(move |(text, part)| Count(folded(text, part, fold, |text, part| find(text, part.bytes()))));
        Ok(body.or_kernel(constant.map(|(find_all, part)| {
            move |args: &[Value], _| counted(find_all(args[0].array(), part.as_bytes())?, &DataType::Int64)
        })))
    })
}

/// A kernel's `Int32` counts in the type `result`.
fn counted(counts: ArrayRef, result: &DataType) -> Outcome {
    Ok(if counts.data_type() == result { counts } else { spark::cast::cast(&counts, result, Mode::Legacy)? })
}

fn change_case(context: &BindContext, case: Case) -> Bound {
    let letters = letters(context);
    let call = context.call(move |args, _| Ok(map::change_case(args[0].array(), case, letters)?));
    Ok(call.apply(context.args.clone(), context.args[0].data_type().clone()))
}
