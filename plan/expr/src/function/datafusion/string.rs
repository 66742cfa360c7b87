//! Strings.

use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::string;
use farro_kernels::text::{self, Side, Text};

use super::as_strings;
use crate::expr::{Expr, Nulls, Outcome};
use crate::function::adapter::{self, Count};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::function::spark::string::{STRING, constant};
use crate::function::string::{lists, string_list};
use crate::signature::{Declaration, Signature, Type};

const TEXT: (&str, Type) = ("text", Type::String);

pub fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    vec![
        standard(&["translate"], "`text` with each character of `from` changed to its match in `to`, or dropped.")
            .takes([TEXT, ("from", STRING), ("to", STRING)], Type::String)
            .bind(translate),
        standard(&["levenshtein"], "The edit distance.")
            .parameters::<(Text, Text)>(["left", "right"])
            .map(|(left, right)| Count(string::levenshtein(left, right))),
        standard(&["ascii"], "The code point of the first character, or 0.")
            .parameters::<(Text,)>(["text"])
            .map(|(text,)| string::ascii(text)),
        standard(&["chr"], "The character with this code point.").parameters::<(i64,)>(["code"]).write(
            |(code,), out| -> Outcome<()> {
                let character = u32::try_from(code).ok().and_then(char::from_u32);
                out.push_char(character.ok_or_else(|| format!("no character has the code {code}"))?);
                Ok(())
            },
        ),
        standard(&["to_hex"], "A number in small hexadecimal digits. A negative one is its two's complement.")
            .parameters::<(i64,)>(["x"])
            .write(|(number,), out| write!(out, "{number:x}")),
        standard(&["find_in_set"], "Which of the items between the commas of `list` is `word`, or 0.")
            .parameters::<(Text, Text)>(["word", "list"])
            .map(|(word, list)| Count(string::find_in_set(word.bytes(), list.bytes()))),
        standard(&["substr_index"], "What precedes the delimiter number `count`, or follows it if that is negative.")
            .parameters::<(Text, Text, i64)>(["text", "delimiter", "count"])
            .substring(|(text, delimiter, count)| {
                let field = |side| text::split_part(text, delimiter.bytes(), side, count.unsigned_abs() - 1);
                match count {
                    _ if count == 0 || delimiter.is_empty() => 0..0,
                    ..0 => field(Side::End).start..text.len(),
                    // Only the first field can end at 0, so any other that does is missing.
                    2.. => 0..Some(field(Side::Start).end).filter(|&end| end > 0).unwrap_or(text.len()),
                    _ => field(Side::Start),
                }
            }),
        standard(&["overlay"], "`text` with `new` in place of `length` characters from `start`, or of as many as it has.")
            .signature(
                Signature::new([TEXT, ("new", Type::String), ("start", Type::Int64), ("length", Type::Int64)], Type::String)
                    .optional(1),
            )
            .bind(overlay),
        standard(
            &["string_to_array"],
            "The fields between separators, with a null for each that is `null_text`. An empty text has none, and a null \
             separator parts all characters.",
        )
        .signature(Signature::new([TEXT, ("separator", Type::String), ("null_text", STRING)], Type::List).optional(1))
        .nulls(Nulls::Handled)
        .bind(string_to_array),
    ]
}

fn translate(context: &BindContext) -> Bound {
    let (from, to) = (constant(context, 1)?.to_owned(), constant(context, 2)?.to_owned());
    if to.contains('\0') {
        return Err("it cannot change a character to U+0000".into());
    }
    let call = context.call(move |args, _| as_strings(string::translate(args[0].array(), &from, &to)));
    Ok(call.apply(&context.args[..1], DataType::Utf8View))
}

fn overlay(context: &BindContext) -> Bound {
    let has_length = context.args.len() == 4;
    let call = context.call(move |args, rows| {
        let args = [&args[..3], &args[args.len() - 1..]].concat();
        adapter::written::<(Text, Text, i64, i64)>(
            &args,
            rows,
            &DataType::Utf8View,
            |(text, new, start, length), out| {
                if start < 1 {
                    return Err(format!("the start {start} is not positive").into());
                }
                let end = (start - 1).saturating_add(if has_length { length } else { new.count() as i64 });
                out.push(text.part(0..text.offset(start - 1)));
                out.push(new);
                out.push(text.part(text.offset(end)..text.len()));
                Ok(())
            },
        )
    });
    Ok(call.can_fail(context.integer(2).is_none_or(|start| start < 1)).apply(context.args.clone(), DataType::Utf8View))
}

fn string_to_array(context: &BindContext) -> Bound {
    let (text, separator) = (context.args[0].clone(), &context.args[1]);
    let null_text = context.args.get(2).and_then(|_| context.string(2)).map(str::to_owned);
    let call = context.call(move |args, rows| {
        lists::<(&str, &str, i32)>(args, rows, |(text, separator, is_null), fields| {
            let or_null = |field| Some(field).filter(|&field| Some(field) != null_text.as_deref());
            match (text, separator) {
                ("", _) => {}
                _ if is_null != 0 => fields.extend(text.split_inclusive(|_: char| true).map(or_null)),
                (_, "") => fields.append_option(or_null(text)),
                _ => fields.extend(text.split(separator).map(or_null)),
            }
            Ok(())
        })
    });
    let args = [text, separator.clone().or_else(Expr::string("")), separator.is_null().cast(&DataType::Int32)?];
    Ok(call.apply(args, string_list()).sharing(separator))
}
