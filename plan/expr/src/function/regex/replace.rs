//! `regexp_replace`.

use std::mem::take;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use fancy_regex::Regex;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::text::TextWriter;
use regex_automata::util::interpolate;

use super::groups::{Backtracker, Groups, Undecided};
use super::{call, letters, split_at};
use crate::expr::{Call, Expr, Outcome};
use crate::function::adapter::{self, Last};
use crate::function::context::{BindContext, Bound, Unbound};
use crate::signature::Dialect;

/// A replacement in the `regex` crate's syntax. In the specification's, `\1`, `$1` and `${name}` stand for a group, and
/// a backslash escapes anything else.
fn standard_replacement(replacement: &str) -> String {
    let (mut characters, mut into) = (replacement.chars().peekable(), String::new());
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
    into
}

/// DataFusion's syntax is the crate's, with `\1` for `${1}`.
fn bare_replacement(replacement: &str) -> String {
    static NUMBERED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\{1,2}(\d+)").expect("it is well formed"));
    NUMBERED.replace_all(replacement, "$${$1}").into_owned()
}

fn respelled(replacement: &Expr, name: &str, respell: fn(&str) -> String) -> Expr {
    let call = Call::new(name, move |args, rows| {
        adapter::written::<(&str,)>(args, rows, &DataType::Utf8View, |(text,), out| {
            out.push(respell(text).as_str());
            Ok(())
        })
    });
    call.apply([replacement.clone()], DataType::Utf8View)
}

/// The specification replaces every match by default; DataFusion only the first, unless a flag says `g`.
pub(super) fn bind(context: &BindContext) -> Bound {
    let is_bare = context.dialect == Dialect::Bare && context.args.len() <= 4;
    if context.args.get(3).is_some_and(|fourth| fourth.data_type().is_string() != is_bare) {
        return Err(Unbound::Arguments);
    }
    let (mut args, letters) = (context.args.clone(), if is_bare { letters(context, 3)? } else { "" });
    if is_bare {
        args.splice(
            2..,
            [
                respelled(&args[2], "bare_replacement", bare_replacement),
                Expr::int64(1),
                Expr::int64((!letters.contains('g')).into()),
            ],
        );
    } else {
        args[2] = respelled(&args[2], "replacement", standard_replacement);
        args.extend([1, 0].map(Expr::int64).into_iter().skip(args.len() - 3));
    }
    let constant = args[2].as_literal().and_then(|replacement| replacement.as_str()).map(str::to_owned);
    let prepared = OnceLock::new();
    let call = call(context, letters, move |patterns, args, rows| {
        let prepared = prepared.get_or_init(|| Prepared::of(patterns.constant.as_ref()?, constant.as_ref()?));
        let (mut last, mut expanded, mut groups) = (Last::new(), String::new(), Groups::default());
        let replace = |(text, pattern, replacement, position, occurrence), out: &mut TextWriter| {
            let (before, text) = if position == 1 { ("", text) } else { split_at(text, position)? };
            let occurrence = usize::try_from(occurrence).or(Err("the occurrence is negative"))?;
            if !before.is_empty() {
                out.push(before);
            }
            let regex = patterns.get(pattern, &mut last)?;
            match prepared {
                Some(prepared) => prepared.replace(regex, text, occurrence, &mut groups, out),
                None => replace(regex, text, replacement, occurrence, &mut expanded, out),
            }
        };
        adapter::written::<(&str, &str, &str, i64, i64)>(args, rows, &DataType::Utf8View, replace)
    })?;
    Ok(call.apply(args, DataType::Utf8View))
}

/// How many matches to skip, and how many to replace after those.
fn chosen(occurrence: usize) -> (usize, usize) {
    if occurrence == 0 { (0, usize::MAX) } else { (occurrence - 1, 1) }
}

/// Writes the text with one match replaced, counted from 1, or for 0 all of them.
fn replace(
    regex: &Regex,
    text: &str,
    replacement: &str,
    occurrence: usize,
    expanded: &mut String,
    out: &mut TextWriter,
) -> Outcome<()> {
    let ((skipped, taken), mut copied) = (chosen(occurrence), 0);
    let mut put = |found: fancy_regex::Match, new: &str| {
        out.push(&text[std::mem::replace(&mut copied, found.end())..found.start()]);
        out.push(new);
        out.check_room(0)
    };
    // To find the groups costs several times as much as to find the match.
    if replacement.contains('$') {
        for groups in regex.captures_iter(text).skip(skipped).take(taken) {
            let groups = groups?;
            expanded.clear();
            // `Captures::expand` has another syntax, in which any letter continues a group's name.
            let append = |group, into: &mut String| {
                into.extend((group < groups.len()).then(|| groups.get(group)).flatten().map(|found| found.as_str()));
            };
            let number = |name: &str| regex.capture_names().position(|other| other == Some(name));
            interpolate::string(replacement, append, number, expanded);
            put(groups.get(0).expect("group 0 is the match"), expanded)?;
        }
    } else {
        for found in regex.find_iter(text).skip(skipped).take(taken) {
            put(found?, replacement)?;
        }
    }
    out.push(&text[copied..]);
    Ok(())
}

/// A constant pattern, and a constant replacement that is cut at its references to groups.
struct Prepared {
    backtracker: Backtracker,
    /// Each group, after the text that comes before it.
    pieces: Vec<(String, usize)>,
    rest: String,
}

impl Prepared {
    fn of(regex: &Regex, replacement: &str) -> Option<Self> {
        let (mut pieces, mut rest) = (Vec::new(), String::new());
        let number = |name: &str| regex.capture_names().position(|other| other == Some(name));
        interpolate::string(replacement, |group, before| pieces.push((take(before), group)), number, &mut rest);
        let backtracker = Backtracker::of(regex).filter(|backtracker| backtracker.is_anchored || !pieces.is_empty())?;
        Some(Self { backtracker, pieces, rest })
    }

    /// Like [`replace`].
    fn replace(
        &self,
        regex: &Regex,
        text: &str,
        occurrence: usize,
        groups: &mut Groups,
        out: &mut TextWriter,
    ) -> Outcome<()> {
        let ((skipped, taken), mut copied) = (chosen(occurrence), 0);
        // Replaces the match that starts where the span does, if there is one.
        let mut put = |span: Range<usize>| -> Outcome<()> {
            match self.backtracker.find(text, span.clone(), groups) {
                Ok(true) => self.write(text, |group| groups.get(group), &mut copied, out),
                Ok(false) => {}
                Err(Undecided) => {
                    if let Some(all) = regex.captures_from_pos(text, span.start)? {
                        let group = |group| Some((group < all.len()).then(|| all.get(group))??.range());
                        self.write(text, group, &mut copied, out);
                    }
                }
            }
            Ok(out.check_room(0)?)
        };
        if !self.backtracker.is_anchored {
            regex.find_iter(text).skip(skipped).take(taken).try_for_each(|found| put(found?.range()))?;
        } else if skipped == 0 {
            put(0..text.len())?;
        }
        push(text, copied..text.len(), out);
        Ok(())
    }

    /// Writes the text from `copied` up to a match, and then the match's replacement.
    fn write(
        &self,
        text: &str,
        group: impl Fn(usize) -> Option<Range<usize>>,
        copied: &mut usize,
        out: &mut TextWriter,
    ) {
        let found = group(0).expect("group 0 is the match");
        push(text, std::mem::replace(copied, found.end)..found.start, out);
        for (before, number) in &self.pieces {
            push(before, 0..before.len(), out);
            push(text, group(*number).unwrap_or_default(), out);
        }
        push(&self.rest, 0..self.rest.len(), out);
    }
}

/// Most of the pieces of a result are empty.
#[inline(always)]
fn push(text: &str, part: Range<usize>, out: &mut TextWriter) {
    if !part.is_empty() {
        out.push(&text.as_bytes()[part]);
    }
}
