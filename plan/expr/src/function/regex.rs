//! Functions of regular expressions. A constant pattern is compiled once, and refused then if it is malformed.

use std::sync::LazyLock;

use fancy_regex::Regex;
use farro_kernels::arrow::array::{BooleanArray, Int64Array, StringViewArray};
use farro_kernels::arrow::schema::DataType;

use super::rows::{Last, each, each_list, each_written, integers, room_for, text_list, texts};
use super::site::Kind::{Integer, Text};
use super::site::{Bound, Dialect, Site, Unbound};
use super::string::{changing, offset};
use crate::expr::{Call, Expr, Outcome, Value};

/// A call's pattern, which is its second argument.
struct Patterns {
    flags: String,
    constant: Option<Regex>,
}

impl Patterns {
    fn new(site: &Site, pattern: &Expr, letters: &str) -> Bound<Self> {
        let options = [
            ("case_sensitivity", "CASE_INSENSITIVE", 'i'),
            ("multiline", "MULTILINE_ENABLED", 'm'),
            ("dotall", "DOTALL_ENABLED", 's'),
        ];
        let chosen = options.iter().filter(|(option, value, _)| site.option(option) == Some(value));
        let mut patterns =
            Self { flags: chosen.map(|option| option.2).chain(letters.chars()).collect(), constant: None };
        if let Some(pattern) = pattern.as_literal().and_then(|pattern| pattern.as_str()) {
            patterns.constant = Some(patterns.compile(pattern).map_err(|error| error.to_string())?);
        }
        Ok(patterns)
    }

    fn compile(&self, pattern: &str) -> Outcome<Regex> {
        let flagged = if self.flags.is_empty() { pattern.to_owned() } else { format!("(?{}){pattern}", self.flags) };
        Regex::new(&flagged).map_err(|error| format!("the pattern '{pattern}' is malformed: {error}").into())
    }

    /// Turns a function of a row, its text and its pattern into a function of a row.
    fn on_rows<'a, T>(
        &'a self,
        args: &'a [Value],
        compute: impl Fn(usize, &'a str, &Regex) -> Outcome<T>,
    ) -> impl FnMut(usize) -> Outcome<T> {
        let (text, pattern, mut last) = (texts(&args[0]), texts(&args[1]), Last::new());
        move |row| match &self.constant {
            Some(regex) => compute(row, text(row), regex),
            None => compute(row, text(row), last.get(pattern(row), |pattern| self.compile(pattern))?),
        }
    }

    /// Backtracking has a budget, so any pattern may fail on some text.
    fn call(self, site: &Site, kernel: fn(&Self, &[Value], usize) -> Outcome) -> Call {
        let flags = self.flags.clone();
        let call = site.call(move |args, rows| kernel(&self, args, rows)).can_fail(true);
        if flags.is_empty() { call } else { call.variant(flags) }
    }
}

/// DataFusion's last argument: letters that set the pattern's flags.
fn letters(flags: Option<&Expr>) -> Bound<&str> {
    let Some(flags) = flags else { return Ok("") };
    let letters = flags.as_literal().and_then(|flags| flags.as_str());
    let letters = letters.filter(|letters| letters.chars().all(|letter| "imsxUg".contains(letter)));
    letters.ok_or_else(|| Unbound::Because("the flags must be constant letters from imsxUg".into()))
}

/// The text before a position, which counts characters from 1, and the text from it on.
fn split_at(text: &str, position: i64) -> Outcome<(&str, &str)> {
    if position < 1 {
        return Err(format!("the position {position} is not positive").into());
    }
    Ok(text.split_at(offset(text, position - 1)))
}

pub(super) fn like(site: &Site) -> Bound {
    let [text, pattern, flags] = site.with_defaults([Text; 3], &[Expr::string("")])?;
    let call = Patterns::new(site, &pattern, letters(Some(&flags))?)?.call(site, |patterns, args, rows| {
        each::<BooleanArray, _>(args, rows, patterns.on_rows(args, |_, text, regex| Ok(Some(regex.is_match(text)?))))
    });
    Ok(call.apply([text, pattern], DataType::Boolean))
}

pub(super) fn ilike(site: &Site) -> Bound {
    like(&Site { options: vec![("case_sensitivity", "CASE_INSENSITIVE")], ..*site })
}

pub(super) fn count(site: &Site) -> Bound {
    let args = site.with_defaults([Text, Text, Integer], &[Expr::int64(1)])?;
    let call = Patterns::new(site, &args[1], "")?.call(site, |patterns, args, rows| {
        let position = integers(&args[2]);
        let count = patterns.on_rows(args, |row, text, regex| {
            let (text, mut from, mut count) = (split_at(text, position(row))?.1, 0, 0);
            // As in ICU, an empty match may directly follow another match; the crate's iterator skips those.
            while from <= text.len()
                && let Some(found) = regex.find_from_pos(text, from)?
            {
                let next = text[found.end()..].chars().next().map_or(1, char::len_utf8);
                from = found.end() + if found.range().is_empty() { next } else { 0 };
                count += 1;
            }
            Ok(Some(count))
        });
        each::<Int64Array, _>(args, rows, count)
    });
    site.as_declared(call.apply(args, DataType::Int64))
}

pub(super) fn substring(site: &Site) -> Bound {
    let defaults = [1, 1, 0].map(Expr::int64);
    let args = site.with_defaults([Text, Text, Integer, Integer, Integer], &defaults)?;
    let call = Patterns::new(site, &args[1], "")?.call(site, |patterns, args, rows| {
        let (position, occurrence, group) = (integers(&args[2]), integers(&args[3]), integers(&args[4]));
        let find = patterns.on_rows(args, |row, text, regex| {
            let skipped =
                usize::try_from(occurrence(row).saturating_sub(1)).or(Err("the occurrence is not positive"))?;
            let group = usize::try_from(group(row)).ok().filter(|&group| group < regex.captures_len());
            let group = group.ok_or("the pattern has no such group")?;
            let found = regex.captures_iter(split_at(text, position(row))?.1).nth(skipped).transpose()?;
            Ok(found.and_then(|groups| Some(groups.get(group)?.as_str())))
        });
        each::<StringViewArray, _>(args, rows, find)
    });
    Ok(call.adds_nulls(true).apply(args, DataType::Utf8View))
}

/// A replacement in the `regex` crate's syntax. In the specification's, `\1`, `$1` and `${name}` stand for a group, and
/// a backslash escapes anything else.
fn standard_replacement(replacement: &str, into: &mut String) {
    let mut characters = replacement.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, characters.peek().copied()) {
            ('\\' | '$', Some('0'..='9')) => into.extend(['$', '{'].into_iter().chain(characters.next()).chain(['}'])),
            ('$', Some('{')) => into.push('$'),
            ('\\', Some('$')) | ('$', _) => {
                characters.next_if(|_| character == '\\');
                into.push_str("$$");
            }
            ('\\', Some(_)) => into.extend(characters.next()),
            _ => into.push(character),
        }
    }
}

/// DataFusion's syntax is the crate's, with `\1` for `${1}`.
fn bare_replacement(replacement: &str, into: &mut String) {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\{1,2}(\d+)").expect("it is well formed"));
    into.push_str(&NUMBERED.replace_all(replacement, "$${$1}"));
}

/// The specification replaces every match by default; DataFusion only the first, unless a flag says `g`.
pub(super) fn replace(site: &Site) -> Bound {
    let bare = site.dialect == Dialect::Bare && site.args.len() <= 4;
    let (mut args, letters) = if bare {
        let [text, pattern, replacement, _] = site.with_defaults([Text; 4], &[Expr::string("")])?;
        let letters = letters(site.args.get(3))?;
        ([text, pattern, replacement, Expr::int64(1), Expr::int64((!letters.contains('g')).into())], letters)
    } else {
        (site.with_defaults([Text, Text, Text, Integer, Integer], &[1, 0].map(Expr::int64))?, "")
    };
    let respelled = match bare {
        true => Call::new("bare_replacement", changing(bare_replacement)),
        false => Call::new("replacement", changing(standard_replacement)),
    };
    args[2] = respelled.apply([args[2].clone()], DataType::Utf8View);
    let call = Patterns::new(site, &args[1], &letters.replace('g', ""))?.call(site, |patterns, args, rows| {
        let (replacement, position, occurrence) = (texts(&args[2]), integers(&args[3]), integers(&args[4]));
        let mut replace = patterns.on_rows(args, |row, text, regex| {
            let (before, text) = split_at(text, position(row))?;
            let occurrence = usize::try_from(occurrence(row)).or(Err("the occurrence is negative"))?;
            let (skipped, taken) = if occurrence == 0 { (0, usize::MAX) } else { (occurrence - 1, 1) };
            let (mut result, mut copied) = (before.to_owned(), 0);
            for groups in regex.captures_iter(text).skip(skipped).take(taken) {
                let groups = groups?;
                let whole = groups.get(0).expect("group 0 is the match");
                result.push_str(&text[copied..whole.start()]);
                groups.expand(replacement(row), &mut result);
                room_for(result.len())?;
                copied = whole.end();
            }
            Ok(result + &text[copied..])
        });
        each_written(args, rows, |row, into| replace(row).map(|replaced| *into = replaced))
    });
    Ok(call.apply(args, DataType::Utf8View))
}

pub(super) fn split(site: &Site) -> Bound {
    let args = site.of([Text; 2])?;
    let call = Patterns::new(site, &args[1], "")?.call(site, |patterns, args, rows| {
        each_list(args, rows, patterns.on_rows(args, |_, text, regex| Ok(regex.split(text).collect::<Result<_, _>>()?)))
    });
    Ok(call.apply(args, text_list()))
}
