//! String functions. Lengths and positions count characters, from 1.

use std::sync::Arc;

use farro_kernels::arrow::array::Int64Array;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;

use super::case::{case_fold, folded};
use super::rows::{each, each_list, each_text, each_written, integers, room_for, text_list, texts};
use super::site::Kind::{Integer, Text};
use super::site::{Bound, Dialect, Site, Unbound};
use crate::expr::{Call, Expr, Nulls, Outcome, Value};

/// Where the character after the first `count` starts, or the text's end.
pub(super) fn offset(text: &str, count: i64) -> usize {
    let count = usize::try_from(count).unwrap_or(0).min(text.len());
    if text.as_bytes()[..count].is_ascii() {
        return count;
    }
    text.char_indices().nth(count).map_or(text.len(), |(offset, _)| offset)
}

pub(super) fn length(text: &str) -> i64 {
    if text.is_ascii() { text.len() as i64 } else { text.chars().count() as i64 }
}

pub(super) fn measure(site: &Site, measure: fn(&str) -> i64) -> Bound {
    let call =
        site.call(move |args, _| Ok(Arc::new(Int64Array::from_unary(args[0].array().as_string_view(), measure))));
    site.as_declared(call.apply(site.of([Text])?, DataType::Int64))
}

/// Appends a changed form of a text to a string.
pub(super) type Change = fn(&str, &mut String);

pub(super) fn changing(change: Change) -> impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static {
    move |args, rows| {
        let text = texts(&args[0]);
        each_written(args, rows, |row, into| {
            change(text(row), into);
            Ok(())
        })
    }
}

pub(super) fn transform(site: &Site, change: Change) -> Bound {
    Ok(site.call(changing(change)).apply(site.of([Text])?, DataType::Utf8View))
}

/// A count or a position that `find` takes from a text and a substring.
pub(super) fn search(site: &Site, find: fn(&str, &str) -> i64) -> Bound {
    let fold = case_fold(site);
    let call = site.call(move |args, rows| {
        let (text, wanted) = (texts(&args[0]), texts(&args[1]));
        each::<Int64Array, _>(args, rows, |row| Ok(Some(find(&folded(text(row), fold), &folded(wanted(row), fold)))))
    });
    site.as_declared(call.apply(site.of([Text; 2])?, DataType::Int64))
}

pub(super) fn position(text: &str, wanted: &str) -> i64 {
    memchr::memmem::find(text.as_bytes(), wanted.as_bytes()).map_or(0, |found| length(&text[..found]) + 1)
}

pub(super) fn replace(site: &Site) -> Bound {
    let fold = case_fold(site);
    let call = site.call(move |args, rows| {
        let (text, old, new) = (texts(&args[0]), texts(&args[1]), texts(&args[2]));
        each_written(args, rows, |row, into| {
            let (mut rest, old, new) = (text(row), folded(old(row), fold), new(row));
            if !old.is_empty() {
                let (searched, mut done) = (folded(rest, fold), 0);
                for (found, _) in searched.match_indices(&*old) {
                    // Folding keeps characters in place but not bytes, so the original is cut by counting characters.
                    let span = |text, part: &str| if fold.is_some() { offset(text, length(part)) } else { part.len() };
                    let (before, after) = rest.split_at(span(rest, &searched[done..found]));
                    into.extend([before, new]);
                    room_for(into.len())?;
                    (rest, done) = (&after[span(after, &old)..], found + old.len());
                }
            }
            into.push_str(rest);
            Ok(())
        })
    });
    Ok(call.apply(site.of([Text; 3])?, DataType::Utf8View))
}

pub(super) fn substring(site: &Site) -> Bound {
    let args = site.with_defaults([Text, Integer, Integer], &[Expr::int64(i64::MAX)])?;
    let sql = site.dialect == Dialect::Bare || site.name == "substr";
    let rule = site.option("negative_start").unwrap_or(if sql { "LEFT_OF_BEGINNING" } else { "WRAP_FROM_END" });
    let never_negative = |arg: &Expr| arg.as_literal().and_then(|arg| arg.as_i64()).is_some_and(|arg| arg >= 0);
    let can_fail = (sql && !never_negative(&args[2])) || (rule == "ERROR" && !never_negative(&args[1]));
    let call = site.call(move |args, rows| {
        let (text, start, count) = (texts(&args[0]), integers(&args[1]), integers(&args[2]));
        each_text(args, rows, |row| {
            let (text, count) = (text(row), count(row));
            let skipped = match (start(row), rule) {
                _ if count < 0 && sql => return Err(format!("the length {count} is negative").into()),
                (start @ ..0, "ERROR") => return Err(format!("the start {start} is negative").into()),
                (start @ ..0, "WRAP_FROM_END") => length(text) + start,
                // As in Spark, whose rule this is.
                (0, "WRAP_FROM_END") => 0,
                (start, _) => start.saturating_sub(1),
            };
            let rest = &text[offset(text, skipped)..];
            Ok(&rest[..offset(rest, count.saturating_add(skipped.min(0)))])
        })
    });
    Ok(if sql { call.variant("bare") } else { call }.can_fail(can_fail).apply(args, DataType::Utf8View))
}

/// The first `count` characters; if it is negative, all but so many of the last.
pub(super) fn left(text: &str, count: i64) -> &str {
    &text[..offset(text, if count < 0 { length(text) + count } else { count })]
}

pub(super) fn right(text: &str, count: i64) -> &str {
    &text[offset(text, if count < 0 { count.saturating_neg() } else { length(text) - count })..]
}

fn cutting(name: &str, cut: fn(&str, i64) -> &str) -> Call {
    Call::new(name, move |args, rows| {
        let (text, count) = (texts(&args[0]), integers(&args[1]));
        each_text(args, rows, |row| Ok(cut(text(row), count(row))))
    })
}

pub(super) fn cut(site: &Site, cut: fn(&str, i64) -> &str) -> Bound {
    Ok(cutting(site.name, cut).apply(site.of([Text, Integer])?, DataType::Utf8View))
}

/// A string cut to at most `count` characters.
pub fn truncated(text: Expr, count: i64) -> Expr {
    cutting("left", left).apply([text, Expr::int64(count)], DataType::Utf8View)
}

pub(super) fn trim(site: &Site, start: bool, end: bool) -> Bound {
    let mut args = site.with_defaults([Text; 2], &[Expr::string(" ")])?;
    if site.option("spaces_only") == Some("TRUE") {
        args[1] = Expr::string(" ");
    }
    let call = site.call(move |args, rows| {
        let (text, characters) = (texts(&args[0]), texts(&args[1]));
        each_text(args, rows, |row| {
            let unwanted = |character| characters(row).chars().any(|listed| listed == character);
            let text = if start { text(row).trim_start_matches(unwanted) } else { text(row) };
            Ok(if end { text.trim_end_matches(unwanted) } else { text })
        })
    });
    Ok(call.apply(args, DataType::Utf8View))
}

fn push_repeated(into: &mut String, text: &str, times: i64) -> Outcome<()> {
    let times = if text.is_empty() { 0 } else { usize::try_from(times).unwrap_or(0) };
    room_for(text.len().saturating_mul(times))?;
    into.extend(std::iter::repeat_n(text, times));
    Ok(())
}

pub(super) fn repeat(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let (text, times) = (texts(&args[0]), integers(&args[1]));
        each_written(args, rows, |row, into| push_repeated(into, text(row), times(row)))
    });
    Ok(call.can_fail(true).apply(site.of([Text, Integer])?, DataType::Utf8View))
}

pub(super) fn pad(site: &Site, at_start: bool) -> Bound {
    let call = site.call(move |args, rows| {
        let (text, wanted, filler) = (texts(&args[0]), integers(&args[1]), texts(&args[2]));
        each_written(args, rows, |row, into| {
            let (text, filler) = (left(text(row), wanted(row).max(0)), filler(row));
            let (missing, each) = (wanted(row).max(0) - length(text), length(filler).max(1));
            let (before, after) = text.split_at(if at_start { 0 } else { text.len() });
            into.push_str(before);
            push_repeated(into, filler, missing / each)?;
            into.extend([left(filler, missing % each), after]);
            Ok(())
        })
    });
    Ok(call.can_fail(true).apply(site.with_defaults([Text, Integer, Text], &[Expr::string(" ")])?, DataType::Utf8View))
}

/// Joins the arguments after the first, which stands between them, and leaves out those that are null.
fn joining(site: &Site) -> Call {
    site.call(|args, rows| {
        let (separator, parts) = (texts(&args[0]), args[1..].iter().map(|arg| (arg, texts(arg))).collect::<Vec<_>>());
        each_written(&args[..1], rows, |row, into| {
            for (index, (_, text)) in parts.iter().filter(|(arg, _)| !arg.is_null(row)).enumerate() {
                into.extend((index > 0).then(|| separator(row)).into_iter().chain([text(row)]));
            }
            Ok(())
        })
    })
}

pub(super) fn concat(site: &Site) -> Bound {
    let parts = site.all(Text)?;
    let by_default = site.dialect == Dialect::Bare && site.name == "concat";
    if site.option("null_handling").map_or(by_default, |choice| choice == "IGNORE_NULLS") {
        let args = [vec![Expr::string("")], parts].concat();
        return Ok(joining(site).variant("without nulls").nulls(Nulls::Never).apply(args, DataType::Utf8View));
    }
    let call = site.call(|args, rows| {
        let parts: Vec<_> = args.iter().map(texts).collect();
        each_written(args, rows, |row, into| {
            into.extend(parts.iter().map(|text| text(row)));
            Ok(())
        })
    });
    Ok(call.apply(parts, DataType::Utf8View))
}

pub(super) fn concat_ws(site: &Site) -> Bound {
    let args = Some(site.all(Text)?).filter(|args| !args.is_empty()).ok_or(Unbound::Arguments)?;
    Ok(joining(site).nulls(Nulls::Handled).apply(args, DataType::Utf8View))
}

/// A null separator, like an empty one, separates nothing.
pub(super) fn split(site: &Site) -> Bound {
    let [text, separator] = site.of([Text; 2])?;
    let call = site.call(|args, rows| {
        let (text, separator) = (texts(&args[0]), texts(&args[1]));
        each_list(args, rows, |row| {
            Ok(if separator(row).is_empty() { vec![text(row)] } else { text(row).split(separator(row)).collect() })
        })
    });
    Ok(call.apply([text, separator.or_else(Expr::string(""))], text_list()))
}

pub(super) fn split_part(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let (text, separator, position) = (texts(&args[0]), texts(&args[1]), integers(&args[2]));
        each_text(args, rows, |row| {
            let (text, separator, position) = (text(row), separator(row), position(row));
            let skipped = position.unsigned_abs().checked_sub(1).ok_or("the position must not be zero")? as usize;
            let piece = match position {
                _ if separator.is_empty() => (skipped == 0).then_some(text),
                ..0 => text.rsplit(separator).nth(skipped),
                // Searching for a character needs no setting up.
                _ if let &[byte] = separator.as_bytes() => text.split(char::from(byte)).nth(skipped),
                _ => text.split(separator).nth(skipped),
            };
            Ok(piece.unwrap_or(""))
        })
    });
    let args = site.of([Text, Text, Integer])?;
    let can_fail = args[2].as_literal().and_then(|position| position.as_i64()).is_none_or(|position| position == 0);
    Ok(call.can_fail(can_fail).apply(args, DataType::Utf8View))
}
