//! Joining strings, and splitting them into lists.

use std::sync::Arc;

use farro_kernels::arrow::array::builder::{ListBuilder, StringViewBuilder};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::text::TextColumn;

use crate::error::BoxError;
use crate::expr::{Expr, Outcome, Value};
use crate::function::adapter::{self, Arguments};
use crate::function::context::{BindContext, Bound};
use crate::signature::Type;

fn columns(args: &[Value]) -> Outcome<Vec<TextColumn<'_>>> {
    Ok(args.iter().map(|arg| TextColumn::unscanned(arg)).collect::<Result<_, _>>()?)
}

pub(super) fn concat(context: &BindContext) -> Bound {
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
pub(super) fn join(separator: Option<&Value>, parts: &[Value], rows: usize) -> Outcome {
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
pub(in crate::function) fn lists<'a, A: Arguments>(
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

pub(in crate::function) fn string_list() -> DataType {
    DataType::new_list(DataType::Utf8View, true)
}

pub(super) fn split(context: &BindContext) -> Bound {
    let [text, separator] = context.args();
    let call = context.call(|args, rows| {
        lists::<(&str, &str)>(args, rows, |(text, separator), fields| {
            fields.extend(text.splitn(if separator.is_empty() { 1 } else { usize::MAX }, separator).map(Some));
            Ok(())
        })
    });
    Ok(call.apply([text, separator.or_else(Expr::string(""))], string_list()))
}
