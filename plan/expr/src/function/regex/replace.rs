//! `regexp_replace`.

use std::mem::take;
use std::sync::{LazyLock, OnceLock};

use fancy_regex::{Assertion, Expr as Syntax, Regex};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::text::TextWriter;
use regex_automata::meta;
use regex_automata::util::captures::Captures;
use regex_automata::util::interpolate;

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
    // A replacement that has the whole match in it needs the true end of that.
    let constant = args[2].as_literal().and_then(|replacement| replacement.as_str());
    let (template, opening) = (constant.map(Template::new).filter(Template::lacks_whole_match), OnceLock::new());
    let call = call(context, letters, move |patterns, args, rows| {
        let opening = opening.get_or_init(|| Opening::of(patterns.constant.as_ref()?, template.clone()?));
        let mut opening = opening.as_ref().map(|opening| (opening, opening.regex.create_captures()));
        let (mut last, mut expanded) = (Last::new(), String::new());
        let replace = |(text, pattern, replacement, position, occurrence), out: &mut TextWriter| {
            let (before, text) = split_at(text, position)?;
            let occurrence = usize::try_from(occurrence).or(Err("the occurrence is negative"))?;
            out.push(before);
            if let Some((opening, groups)) = opening.as_mut().filter(|_| occurrence <= 1)
                && opening.replace(text, groups, out)
            {
                return Ok(());
            }
            replace(patterns.get(pattern, &mut last)?, text, replacement, occurrence, &mut expanded, out)
        };
        adapter::written::<(&str, &str, &str, i64, i64)>(args, rows, &DataType::Utf8View, replace)
    })?;
    Ok(call.apply(args, DataType::Utf8View))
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
    let ((skipped, taken), mut copied) = (if occurrence == 0 { (0, usize::MAX) } else { (occurrence - 1, 1) }, 0);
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

/// A replacement, cut at its references to numbered groups.
#[derive(Clone)]
struct Template {
    /// Each group, after the text that comes before it.
    pieces: Vec<(String, usize)>,
    rest: String,
}

impl Template {
    fn new(replacement: &str) -> Self {
        let (mut pieces, mut rest) = (Vec::new(), String::new());
        interpolate::string(replacement, |group, before| pieces.push((take(before), group)), |_| None, &mut rest);
        Self { pieces, rest }
    }

    fn lacks_whole_match(&self) -> bool {
        self.pieces.iter().all(|&(_, group)| group != 0)
    }

    fn write(&self, text: &str, groups: &Captures, out: &mut TextWriter) {
        for (before, group) in &self.pieces {
            out.push(before.as_str());
            out.push(groups.get_group(*group).map_or("", |span| &text[span]));
        }
        out.push(self.rest.as_str());
    }
}

/// A pattern without the `.*$` that it ends in, which is SQL's usual way to keep only a group. To find groups takes long
/// for each character, so the rest of a text is better just searched for a line break.
struct Opening {
    regex: meta::Regex,
    template: Template,
}

impl Opening {
    fn of(regex: &Regex, template: Template) -> Option<Self> {
        let Syntax::Concat(parts) = Syntax::parse_tree(regex.as_str()).ok()?.expr else { return None };
        let [start @ .., Syntax::Repeat { child, lo: 0, hi: usize::MAX, .. }, Syntax::Assertion(Assertion::EndText)] =
            &parts[..]
        else {
            return None;
        };
        let needs_backtracking = |part: &Syntax| {
            use Syntax::*;
            !matches!(
                part,
                Empty
                    | Any { .. }
                    | Literal { .. }
                    | Concat(_)
                    | Alt(_)
                    | Group(_)
                    | Repeat { .. }
                    | Delegate { .. }
                    | Assertion(self::Assertion::StartText)
            )
        };
        let (start, mut pattern) = (Syntax::Concat(start.to_vec()), String::new());
        let has_names = regex.capture_names().flatten().next().is_some();
        if !matches!(**child, Syntax::Any { crlf: false, .. })
            || has_names
            || start.has_descendant_or_self(needs_backtracking)
        {
            return None;
        }
        start.to_str(&mut pattern, 0);
        Some(Self { regex: meta::Regex::new(&pattern).ok()?, template })
    }

    /// Writes the text with its one match replaced, or says that it takes the whole pattern to tell.
    fn replace(&self, text: &str, groups: &mut Captures, out: &mut TextWriter) -> bool {
        self.regex.captures(text, groups);
        match groups.get_match() {
            None => out.push(text),
            Some(found) if memchr::memchr(b'\n', &text.as_bytes()[found.end()..]).is_some() => return false,
            Some(found) => {
                out.push(&text[..found.start()]);
                self.template.write(text, groups, out);
            }
        }
        true
    }
}
