//! Functions of Java's regular expressions. A pattern that would not be matched exactly as in Java is refused.

use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::map::Duplicates;
use farro_kernels::spark::regex::{self, Java, Regex, Replacement};

use super::string::{CATEGORIES, STRING, TEXT, categories, constant};
use crate::expr::Call;
use crate::function::context::{BindContext, Bound};
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Declaration, Signature, Type};
use crate::types::map_entries;

choice!(enum Words = "words" { Ascii = "ASCII", Unicode = "UNICODE" });

choice!(enum Positions = "positions" { Characters = "CHARACTERS", Utf16 = "UTF_16" });

const INTEGER: Type = Type::Constant(&Type::Int32);

pub fn functions() -> Vec<Function> {
    let group = [("group", INTEGER)];
    vec![
        declare("rlike", "Whether `pattern` matches anywhere.", &[], Type::Boolean).bind(|context| {
            let regex = compile(context, 1)?;
            let call = over_text(context, move |strings| Ok(Arc::new(regex.is_match(strings)?)));
            Ok(call.apply(&context.args[..1], DataType::Boolean))
        }),
        declare("regexp_instr", "Where `pattern` first matches, or 0.", &[], Type::Int32).option::<Positions>().bind(
            |context| {
                let regex = compile(context, 1)?;
                let find =
                    if context.option() == Some(Positions::Utf16) { Regex::position_in_units } else { Regex::position };
                let call = over_text(context, move |strings| Ok(Arc::new(find(&regex, strings)?)));
                Ok(call.apply(&context.args[..1], DataType::Int32))
            },
        ),
        declare("regexp_extract", "A group of the first match, or an empty string.", &group, Type::Binary)
            .bind(|context| extract(context, DataType::BinaryView, Regex::extract)),
        declare("regexp_extract_all", "A group of each match.", &group, Type::List).bind(|context| {
            extract(context, list(), |regex, strings, group| Ok(Arc::new(regex.extract_all(strings, group)?)))
        }),
        declare(
            "regexp_replace",
            "`text` with each match from `position` on replaced. In `replacement`, `$1` and `${name}` are groups.",
            &[("replacement", STRING), ("position", INTEGER)],
            Type::Binary,
        )
        .bind(|context| {
            let replacement = Replacement::new(compile(context, 1)?, constant(context, 2)?).map_err(reason)?;
            let skipped = u32::try_from(integer(context, 3)?).ok().and_then(|position| position.checked_sub(1));
            let skipped = skipped.ok_or("the position must be positive")?;
            let call = over_text(context, move |strings| replacement.apply(strings, skipped));
            Ok(call.apply(&context.args[..1], DataType::BinaryView))
        }),
        declare(
            "split",
            "The fields between matches: at most `limit`, if that is positive.",
            &[("limit", INTEGER)],
            Type::List,
        )
        .bind(|context| {
            let (regex, limit) = (compile(context, 1)?, integer(context, 2)?);
            let call = over_text(context, move |strings| Ok(Arc::new(regex.split(strings, limit)?)));
            Ok(call.apply(&context.args[..1], list()))
        }),
        declare(
            "str_to_map",
            "A map of the fields between matches of `pattern`, each split at the first match of `separator`.",
            &[("separator", STRING)],
            Type::Map,
        )
        .option::<Duplicates>()
        .bind(str_to_map),
    ]
}

/// The option `words` is `UNICODE` for a Java before 19, where `\b` knows all letters.
fn declare(name: &'static str, description: &'static str, more: &[(&'static str, Type)], result: Type) -> Declaration {
    let parameters = [&[TEXT, ("pattern", STRING)], more, &[CATEGORIES]].concat();
    Declaration::spark(name, description).signature(Signature::new(parameters, result).optional(1)).option::<Words>()
}

fn list() -> DataType {
    DataType::new_list(DataType::BinaryView, true)
}

fn reason(error: farro_kernels::Error) -> String {
    error.to_string()
}

fn integer(context: &BindContext, position: usize) -> Bound<i32> {
    Ok(context.integer(position).ok_or("a constant is null")? as i32)
}

fn compile(context: &BindContext, position: usize) -> Bound<Regex> {
    let mut java = Java::default();
    let given = context.args.iter().rposition(|arg| *arg.data_type() == DataType::BinaryView).filter(|&at| at > 0);
    java.categories = given.and_then(|at| categories(context, at));
    java.has_unicode_words = context.option() == Some(Words::Unicode);
    Ok(Regex::new(constant(context, position)?, java).map_err(reason)?)
}

/// A call whose only argument, once it is bound, is the text.
fn over_text(
    context: &BindContext,
    kernel: impl Fn(&ArrayRef) -> farro_kernels::Result<ArrayRef> + Send + Sync + 'static,
) -> Call {
    context.call(move |args, _| Ok(kernel(args[0].array())?))
}

fn extract(
    context: &BindContext,
    result: DataType,
    kernel: fn(&Regex, &ArrayRef, i32) -> farro_kernels::Result<ArrayRef>,
) -> Bound {
    let (regex, group) = (compile(context, 1)?, integer(context, 2)?);
    let has_group = regex.has_group(group).map_err(reason)?;
    let call = over_text(context, move |strings| kernel(&regex, strings, group));
    Ok(call.can_fail(!has_group).apply(&context.args[..1], result))
}

fn str_to_map(context: &BindContext) -> Bound {
    let (entries, separator) = (compile(context, 1)?, compile(context, 2)?);
    let duplicates = context.option().unwrap_or(Duplicates::Fail);
    let call =
        over_text(context, move |strings| Ok(Arc::new(regex::str_to_map(strings, &entries, &separator, duplicates)?)));
    let result = DataType::Map(map_entries(DataType::BinaryView, DataType::BinaryView), false);
    Ok(call.can_fail(duplicates == Duplicates::Fail).apply(&context.args[..1], result))
}
