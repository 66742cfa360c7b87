//! Functions of regular expressions. A constant pattern is compiled once, and refused then if it is malformed.

mod groups;
mod replace;
mod search;

use std::ops::Range;
use std::sync::OnceLock;

use fancy_regex::Regex;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::text::Text;

use self::groups::{Backtracker, Groups};
use super::adapter::{self, Count, Last};
use super::context::{BindContext, Bound};
use super::options::{CaseSensitivity, choice};
use super::registry::Function;
use super::string::{lists, string_list};
use crate::expr::{Call, Expr, Nulls, Outcome, Value};
use crate::signature::{Declaration, Signature, Type};

choice!(enum Multiline = "multiline" { Disabled = "MULTILINE_DISABLED", Enabled = "MULTILINE_ENABLED" });
choice!(enum DotAll = "dotall" { Disabled = "DOTALL_DISABLED", Enabled = "DOTALL_ENABLED" });
choice!(enum Lookaround = "lookaround" { True = "TRUE", False = "FALSE" });

const TEXT: (&str, Type) = ("text", Type::String);
const PATTERN: (&str, Type) = ("pattern", Type::String);
const FLAGS: (&str, Type) = ("flags", Type::Constant(&Type::String));
const POSITION: (&str, Type) = ("position", Type::Int64);
const OCCURRENCE: (&str, Type) = ("occurrence", Type::Int64);

pub(super) fn functions() -> Vec<Function> {
    let with_options = |names, description| {
        let cases = [CaseSensitivity::Sensitive, CaseSensitivity::Insensitive];
        Declaration::standard(names, description)
            .option_among(&cases)
            .option::<Multiline>()
            .option::<DotAll>()
            .option::<Lookaround>()
    };
    let test = || Signature::new([TEXT, PATTERN, FLAGS], Type::Boolean).optional(1);
    let plain_test = |names, description| Declaration::standard(names, description).signature(test());
    let ignoring_case = |context: &BindContext| matches(&context.with_option(CaseSensitivity::Insensitive));
    let replacement = ("replacement", Type::String);
    let mut functions = vec![
        with_options(&["regexp_like", "regex_match"], "Whether `pattern` matches anywhere.")
            .signature(test())
            .bind(matches),
        plain_test(&["regex_imatch"], "`regexp_like`, ignoring case.").bind(ignoring_case),
        plain_test(&["regex_not_match"], "The opposite of `regexp_like`.")
            .bind(|context| matches(context).map(Expr::not)),
        plain_test(&["regex_not_imatch"], "The opposite of `regex_imatch`.")
            .bind(move |context| ignoring_case(context).map(Expr::not)),
        with_options(&["regexp_count_substring"], "How often `pattern` matches from `position` on.")
            .takes([TEXT, PATTERN, POSITION], Type::Count)
            .bind(count)
            .defaults([Expr::int64(1)]),
        with_options(&["regexp_match_substring"], "A group of a match, by default the whole of the first, or null.")
            .takes([TEXT, PATTERN, POSITION, OCCURRENCE, ("group", Type::Int64)], Type::String)
            .nulls(Nulls::Added)
            .bind(substring)
            .defaults([1, 1, 0].map(Expr::int64)),
        with_options(
            &["regexp_replace"],
            "`text` with one match replaced, or all if `occurrence` is 0. The form with `flags` is DataFusion's.",
        )
        .signature(Signature::new([TEXT, PATTERN, replacement, POSITION, OCCURRENCE], Type::String).optional(2))
        .takes([TEXT, PATTERN, replacement, FLAGS], Type::String)
        .bind(replace::bind),
        with_options(&["regexp_string_split"], "The fields between matches.")
            .takes([TEXT, PATTERN], Type::List)
            .bind(split),
    ];
    functions.extend(search::functions());
    functions
}

/// A call's pattern, which is its second argument.
struct Patterns {
    flags: String,
    constant: Option<Regex>,
}

impl Patterns {
    fn compile(&self, pattern: &str) -> Outcome<Regex> {
        let flagged = if self.flags.is_empty() { pattern.to_owned() } else { format!("(?{}){pattern}", self.flags) };
        Regex::new(&flagged).map_err(|error| format!("the pattern '{pattern}' is malformed: {error}").into())
    }

    /// The compiled form of a row's pattern.
    fn get<'a, 'b>(&'b self, pattern: &'a str, last: &'b mut Last<'a, Regex>) -> Outcome<&'b Regex> {
        self.constant.as_ref().map_or_else(|| last.get(pattern, |pattern| self.compile(pattern)), Ok)
    }
}

/// A call with DataFusion's `letters` among its flags. Backtracking has a budget, so any pattern may fail on some text.
fn call(
    context: &BindContext,
    letters: &str,
    kernel: impl Fn(&Patterns, &[Value], usize) -> Outcome + Send + Sync + 'static,
) -> Bound<Call> {
    let options = [
        (context.option() == Some(CaseSensitivity::Insensitive)).then_some('i'),
        (context.option() == Some(Multiline::Enabled)).then_some('m'),
        (context.option() == Some(DotAll::Enabled)).then_some('s'),
    ];
    let letters = letters.replace('g', "");
    let mut patterns =
        Patterns { flags: options.into_iter().flatten().chain(letters.chars()).collect(), constant: None };
    patterns.constant =
        context.string(1).map(|pattern| patterns.compile(pattern)).transpose().map_err(|error| error.to_string())?;
    Ok(context.call(move |args, rows| kernel(&patterns, args, rows)).can_fail(true).with(letters))
}

/// DataFusion's last argument: letters that set the pattern's flags.
fn letters<'a>(context: &'a BindContext, position: usize) -> Bound<&'a str> {
    let letters = if position < context.args.len() { context.string(position) } else { Some("") };
    let letters = letters.filter(|letters| letters.chars().all(|letter| "imsxUg".contains(letter)));
    Ok(letters.ok_or("the flags must be constant letters from imsxUg")?)
}

/// The same for a function that replaces nothing.
fn search_letters<'a>(context: &'a BindContext, position: usize) -> Bound<&'a str> {
    Ok(Some(letters(context, position)?)
        .filter(|letters| !letters.contains('g'))
        .ok_or("the flag g is for replacing")?)
}

/// The text before a position, which counts characters from 1, and the text from it on.
fn split_at(text: &str, position: i64) -> Outcome<(&str, &str)> {
    if position < 1 {
        return Err(format!("the position {position} is not positive").into());
    }
    Ok(text.split_at(Text::from(text).offset(position - 1)))
}

fn matches(context: &BindContext) -> Bound {
    let call = call(context, search_letters(context, 2)?, |patterns, args, rows| {
        let mut last = Last::new();
        adapter::values::<(&str, &str), _>(args, rows, |(text, pattern)| {
            Ok(Some(patterns.get(pattern, &mut last)?.is_match(text)?))
        })
    })?;
    Ok(call.apply(&context.args[..2], DataType::Boolean))
}

fn count(context: &BindContext) -> Bound {
    let call = call(context, "", |patterns, args, rows| {
        let mut last = Last::new();
        adapter::values::<(&str, &str, i64), _>(args, rows, |(text, pattern, position)| {
            let (regex, text, mut from, mut count) =
                (patterns.get(pattern, &mut last)?, split_at(text, position)?.1, 0, 0);
            // As in ICU, an empty match may directly follow another match; the crate's iterator skips those.
            while from <= text.len()
                && let Some(found) = regex.find_from_pos(text, from)?
            {
                let next = text[found.end()..].chars().next().map_or(1, char::len_utf8);
                from = found.end() + if found.range().is_empty() { next } else { 0 };
                count += 1;
            }
            Ok(Some(Count(count)))
        })
    })?;
    Ok(call.apply(context.args.clone(), DataType::Int64).wrapped_to(&context.count_type()))
}

fn substring(context: &BindContext) -> Bound {
    let backtracker = OnceLock::new();
    let call = call(context, "", move |patterns, args, rows| {
        let backtracker = backtracker.get_or_init(|| Backtracker::of(patterns.constant.as_ref()?));
        let (mut last, mut groups) = (Last::new(), Groups::default());
        adapter::substrings::<(Text, &str, i64, i64, i64)>(
            args,
            rows,
            |(text, pattern, position, occurrence, group)| {
                let regex = patterns.get(pattern, &mut last)?;
                let skipped =
                    usize::try_from(occurrence.saturating_sub(1)).or(Err("the occurrence is not positive"))?;
                let group = usize::try_from(group).ok().filter(|&group| group < regex.captures_len());
                let (group, (before, text)) =
                    (group.ok_or("the pattern has no such group")?, split_at(str::from_utf8(text.bytes())?, position)?);
                let found = group_of_match(regex, backtracker.as_ref(), text, (skipped, group), &mut groups)?;
                Ok(found.map(|found| before.len() + found.start..before.len() + found.end))
            },
        )
    })?;
    Ok(call.adds_nulls(true).apply(context.args.clone(), DataType::Utf8View))
}

/// A group of the match that follows `skipped` others.
fn group_of_match(
    regex: &Regex,
    backtracker: Option<&Backtracker>,
    text: &str,
    (skipped, group): (usize, usize),
    groups: &mut Groups,
) -> Outcome<Option<Range<usize>>> {
    if let Some(backtracker) = backtracker {
        let span = match backtracker.is_anchored {
            true => (skipped == 0).then_some(0..text.len()),
            false => regex.find_iter(text).nth(skipped).transpose()?.map(|found| found.range()),
        };
        let Some(span) = span else { return Ok(None) };
        if let Ok(is_found) = backtracker.find(text, span, groups) {
            return Ok(groups.get(group).filter(|_| is_found));
        }
    }
    Ok(regex
        .captures_iter(text)
        .nth(skipped)
        .transpose()?
        .and_then(|groups| groups.get(group))
        .map(|found| found.range()))
}

fn split(context: &BindContext) -> Bound {
    let call = call(context, "", |patterns, args, rows| {
        let mut last = Last::new();
        lists::<(&str, &str)>(args, rows, |(text, pattern), fields| {
            for field in patterns.get(pattern, &mut last)?.split(text) {
                fields.try_append_value(field?)?;
            }
            Ok(())
        })
    })?;
    Ok(call.apply(context.args.clone(), string_list()))
}
