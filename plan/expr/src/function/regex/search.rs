//! DataFusion's searches.

use std::sync::Arc;

use farro_kernels::arrow::array::builder::{ListBuilder, StringViewBuilder};
use farro_kernels::arrow::schema::DataType;

use super::{FLAGS, OCCURRENCE, PATTERN, POSITION, TEXT, call, search_letters, split_at};
use crate::expr::{Expr, Nulls, Outcome};
use crate::function::adapter::{self, Arguments, Count, Last};
use crate::function::context::{BindContext, Bound};
use crate::function::registry::Function;
use crate::function::string::string_list;
use crate::signature::{Declaration, Type};

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let (one, no_flags) = (|| Expr::int64(1), || Expr::string(""));
    vec![
        standard(
            &["regexp_match"],
            "The groups that took part in the first match, or all of it if there are none, or null.",
        )
        .takes([TEXT, PATTERN, FLAGS], Type::List)
        .nulls(Nulls::Added)
        .bind(groups)
        .defaults([no_flags()]),
        standard(
            &["regexp_count"],
            "How often `pattern` matches from `position` on. No empty match directly follows another.",
        )
        .takes([TEXT, PATTERN, POSITION, FLAGS], Type::Int64)
        .bind(count)
        .defaults([one(), no_flags()]),
        standard(&["regexp_instr"], "Where a match starts, or 0. Any `group` but 0 is that of the first match.")
            .takes([TEXT, PATTERN, POSITION, OCCURRENCE, FLAGS, ("group", Type::Int64)], Type::Int64)
            .bind(position)
            .defaults([one(), one(), no_flags(), Expr::int64(0)]),
    ]
}

/// The text from a position on, if that is in it or just after it.
fn rest(text: &str, position: i64) -> Outcome<Option<&str>> {
    let (_, rest) = split_at(text, position)?;
    Ok((!rest.is_empty() || position - 1 == text.chars().count() as i64).then_some(rest))
}

fn groups(context: &BindContext) -> Bound {
    let call = call(context, search_letters(context, 2)?, |patterns, args, rows| {
        let (read, nulls) = (<(&str, &str)>::reader(args)?, adapter::nulls(args, rows));
        let (mut last, mut lists) = (Last::new(), ListBuilder::new(StringViewBuilder::new()));
        for row in 0..rows {
            let found = match nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then(|| read(row)) {
                Some((text, pattern)) => patterns.get(pattern, &mut last)?.captures(text)?,
                None => None,
            };
            if let Some(found) = &found {
                let mut groups = found.iter().skip(usize::from(found.len() > 1)).flatten();
                groups.try_for_each(|group| lists.values().try_append_value(group.as_str()))?;
            }
            lists.append(found.is_some());
        }
        Ok(Arc::new(lists.finish()))
    })?;
    Ok(call.adds_nulls(true).apply(&context.args[..2], string_list()))
}

fn count(context: &BindContext) -> Bound {
    let call = call(context, search_letters(context, 3)?, |patterns, args, rows| {
        let mut last = Last::new();
        adapter::values::<(&str, &str, i64), _>(args, rows, |(text, pattern, position)| {
            let regex = patterns.get(pattern, &mut last)?;
            let mut matches = rest(text, position)?.into_iter().flat_map(|rest| regex.find_iter(rest));
            Ok(Some(Count(matches.try_fold(0, |count, found| found.map(|_| count + 1))?)))
        })
    })?;
    Ok(call.apply(&context.args[..3], DataType::Int64))
}

fn position(context: &BindContext) -> Bound {
    let call = call(context, search_letters(context, 4)?, |patterns, args, rows| {
        let mut last = Last::new();
        adapter::values::<(&str, &str, i64, i64, i64), _>(args, rows, |(text, pattern, position, occurrence, group)| {
            let regex = patterns.get(pattern, &mut last)?;
            let skipped = usize::try_from(occurrence.saturating_sub(1)).or(Err("the occurrence is not positive"))?;
            let Some(rest) = rest(text, position)? else { return Ok(Some(0)) };
            let found = match group {
                1.. => regex.captures(rest)?.and_then(|groups| groups.get(group as usize)),
                _ => regex.find_iter(rest).nth(skipped).transpose()?,
            };
            Ok(Some(found.map_or(0, |found| position + rest[..found.start()].chars().count() as i64)))
        })
    })?;
    Ok(call.apply([&context.args[..4], &context.args[5..]].concat(), DataType::Int64))
}
