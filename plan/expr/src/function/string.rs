//! String functions. Lengths and positions count characters, from 1.

use std::sync::Arc;

use farro_kernels::arrow::array::builder::{ListBuilder, StringViewBuilder};
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::slice::text::{Case, Part};
use farro_kernels::spark::{self, Mode};
use farro_kernels::text::Side::{End, Start};
use farro_kernels::text::{self, Letters, Side, Text, TextColumn, TextWriter};

use super::adapter::{self, Arguments, Count};
use super::context::{BindContext, Bound};
use super::options::{CaseSensitivity, choice};
use super::registry::Function;
use crate::error::BoxError;
use crate::expr::{Call, Expr, Kernel, Nulls, Outcome, Value};
use crate::signature::{Declaration, Dialect, Signature, Type};

choice!(enum NegativeStart = "negative_start" { WrapFromEnd = "WRAP_FROM_END", LeftOfBeginning = "LEFT_OF_BEGINNING", Error = "ERROR" });
choice!(enum NullHandling = "null_handling" { Accept = "ACCEPT_NULLS", Ignore = "IGNORE_NULLS" });
choice!(enum CharSet = "char_set" { Utf8 = "UTF8", AsciiOnly = "ASCII_ONLY" });
choice!(enum FullUnicode = "full_unicode" { True = "TRUE", False = "FALSE" });
choice!(enum SpacesOnly = "spaces_only" { False = "FALSE", True = "TRUE" });

pub(super) fn functions() -> Vec<Function> {
    let (standard, spark) = (Declaration::standard, Declaration::spark);
    let strings = || Signature::new([("text", Type::Text)], Type::Text).optional(1).variadic();
    let cased = |declaration: Declaration| declaration.option::<CharSet>().option::<FullUnicode>();
    vec![
        standard(&["char_length", "character_length", "length"], "The number of characters.")
            .and_spark("length")
            .takes([("text", Type::Text)], Type::Count)
            .bind(|context| {
                let result = context.count_type();
                let call = context.call(move |args, _| counted(map::char_length(args[0].array())?, &result));
                Ok(call.apply(context.args.clone(), context.count_type()))
            }),
        size(standard(&["octet_length"], "The number of bytes."), 1),
        size(standard(&["bit_length"], "The number of bits."), 8),
        cased(standard(&["lower"], "`text` in lower case. Under Spark that is by Unicode 16."))
            .and_spark("lower")
            .takes([("text", Type::Text)], Type::Text)
            .bind(|context| change_case(context, Case::Lower)),
        cased(standard(&["upper"], "`text` in upper case. Under Spark that is by Unicode 16."))
            .and_spark("upper")
            .takes([("text", Type::Text)], Type::Text)
            .bind(|context| change_case(context, Case::Upper)),
        standard(&["initcap"], "`text` with only the first of each run of letters and digits in upper case.")
            .parameters::<(Text,)>(["text"])
            .write(|(text,), out| text::initcap(text, out)),
        standard(&["reverse"], "The characters from the last to the first.")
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
        standard(&["repeat"], "`count` copies of `text`.").parameters::<(Text, i64)>(["text", "count"]).write(
            |(text, count), out| -> Outcome<()> { Ok(out.repeat(text.bytes(), count.try_into().unwrap_or(0))?) },
        ),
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
    declaration.takes([("text", Type::String)], Type::Count).bind(move |context| {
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
        _ if context.dialect == Dialect::Spark => Letters::Unicode16,
        _ => Letters::Unicode,
    }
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

/// The kernel of `count` characters from `start`, which counts from 0, or back from the end if it is negative.
fn characters(start: i64, count: i64) -> impl Kernel {
    move |args: &[Value], _| Ok(map::parts(args[0].array(), Part::Characters { start, count: count as u64 })?)
}

#[cold]
fn negative(name: &str, value: i64) -> BoxError {
    format!("the {name} {value} is negative").into()
}

fn substring(declaration: Declaration) -> Function {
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

fn trim(declaration: Declaration, side: Option<Side>) -> Function {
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

fn trim_spaces(declaration: Declaration, side: Option<Side>) -> Function {
    declaration.takes([("text", Type::Text)], Type::Text).bind(move |context| {
        let call = context.call(move |args, _| Ok(map::trim(args[0].array(), b' ', side)?));
        Ok(call.apply(context.args.clone(), DataType::BinaryView))
    })
}

fn pad(declaration: Declaration, side: Side) -> Function {
    let function = declaration.parameters::<(Text, i64, Text)>(["text", "length", "filler"]).write(
        move |(text, length, filler), out| -> Outcome<()> {
            Ok(text::pad(text.part(0..text.offset(length)), length, filler, side, out)?)
        },
    );
    function.defaults([Expr::string(" ")])
}

fn columns(args: &[Value]) -> Outcome<Vec<TextColumn<'_>>> {
    Ok(args.iter().map(|arg| TextColumn::unscanned(arg)).collect::<Result<_, _>>()?)
}

fn concat(context: &BindContext) -> Bound {
    let result = Type::Text.data_type(context.dialect).expect("a dialect has one type of strings");
    let is_utf8 = result.is_string();
    let call = context.call(move |args, rows| {
        let parts = columns(args)?;
        map::write_strings::<BoxError>(
            rows,
            adapter::nulls(args, rows),
            is_utf8,
            #[inline(always)]
            |row, out| {
                for part in &parts {
                    out.push(part.get(row));
                }
                Ok(())
            },
        )
    });
    Ok(call.apply(context.args.clone(), result))
}

/// Joins the parts that are not null.
fn join(separator: Option<&Value>, parts: &[Value], rows: usize) -> Outcome {
    let nulls = |value: &Value| adapter::nulls(std::slice::from_ref(value), rows);
    let between = separator.map(|separator| TextColumn::unscanned(separator)).transpose()?;
    let parts: Vec<_> = columns(parts)?.into_iter().zip(parts.iter().map(nulls)).collect();
    map::write_strings::<BoxError>(
        rows,
        separator.and_then(nulls),
        true,
        #[inline(always)]
        |row, out| {
            let mut is_first = true;
            for (part, nulls) in &parts {
                if nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)) {
                    if !std::mem::take(&mut is_first)
                        && let Some(between) = &between
                    {
                        out.push(between.get(row));
                    }
                    out.push(part.get(row));
                }
            }
            Ok(())
        },
    )
}

/// Lists of strings that are null where an argument is, and elsewhere hold what `split` appends.
pub(super) fn lists<'a, A: Arguments>(
    args: &'a [Value],
    rows: usize,
    mut split: impl FnMut(A::Row<'a>, &mut StringViewBuilder) -> Outcome<()>,
) -> Outcome {
    let (read, nulls, mut lists) =
        (A::reader(args)?, adapter::nulls(args, rows), ListBuilder::new(StringViewBuilder::new()));
    for row in 0..rows {
        let is_valid = nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
        if is_valid {
            split(read(row), lists.values())?;
        }
        lists.append(is_valid);
    }
    Ok(Arc::new(lists.finish()))
}

pub(super) fn string_list() -> DataType {
    DataType::new_list(DataType::Utf8View, true)
}

fn split(context: &BindContext) -> Bound {
    let [text, separator] = context.args();
    let call = context.call(|args, rows| {
        lists::<(&str, &str)>(args, rows, |(text, separator), fields| {
            fields.extend(text.splitn(if separator.is_empty() { 1 } else { usize::MAX }, separator).map(Some));
            Ok(())
        })
    });
    Ok(call.apply([text, separator.or_else(Expr::string(""))], string_list()))
}
