//! `like`, `starts_with`, `ends_with` and `contains`.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::ByteViewType;
use farro_kernels::arrow::array::{Array, BooleanArray, GenericByteViewArray};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::data::{ByteView, MAX_INLINE_VIEW_LEN};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::compare;
use memchr::memmem::Finder;

use super::case::{case_fold, folded};
use super::rows::{Last, each, texts};
use super::site::{Bound, Kind, Site, Unbound};
use super::string::{Change, changing};
use crate::expr::{Call, Comparison, Expr, Outcome};

/// Where a substring must be.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Start,
    End,
    Anywhere,
}

pub(super) fn has(site: &Site, place: Place) -> Bound {
    let args = site.exactly::<2>()?;
    let binary = args.iter().all(|arg| *arg.data_type() == DataType::BinaryView) && case_fold(site).is_none();
    let [text, wanted] = if binary { args } else { site.of([Kind::Text; 2])?.map(|arg| fold(site, arg)) };
    Ok(substring_test(text, place, wanted))
}

pub(super) fn substring_test(text: Expr, place: Place, wanted: Expr) -> Expr {
    let call = match place {
        Place::Start => Call::new("starts_with", |args, _| Ok(Arc::new(compare::starts_with(&args[0], &args[1])?))),
        Place::End => Call::new("ends_with", |args, _| Ok(Arc::new(compare::ends_with(&args[0], &args[1])?))),
        Place::Anywhere => Call::new("contains", |args, _| Ok(Arc::new(compare::contains(&args[0], &args[1])?))),
    };
    call.apply([text, wanted], DataType::Boolean)
}

/// The text as the call's `case_sensitivity` compares it.
fn fold(site: &Site, text: Expr) -> Expr {
    let Some(fold) = case_fold(site) else { return text };
    let call = Call::new("fold_case", changing(fold));
    call.variant(site.option("case_sensitivity").unwrap_or_default()).apply([text], DataType::Utf8View)
}

/// A backslash escapes unless a third argument names another character, or with an empty string, none.
pub(super) fn like(site: &Site) -> Bound {
    let [text, pattern, escape] = site.with_defaults([Kind::Text; 3], &[Expr::null(&DataType::Utf8View)])?;
    let escape = escape.as_literal().map(|escape| escape.as_str().unwrap_or("\\"));
    let escape = escape.filter(|escape| escape.chars().count() <= 1);
    let escape = escape.ok_or(Unbound::Because("the escape must be one constant character".into()))?.chars().next();
    let (text, fold) = (fold(site, text), case_fold(site));
    let compile = move |pattern: &str| -> Outcome<_> { Ok(Pattern::parse(pattern, escape, fold)) };
    let call = match pattern.as_literal().and_then(|pattern| pattern.as_str()) {
        Some(constant) => {
            let compiled = Pattern::parse(constant, escape, fold);
            let plain: Option<Vec<_>> = compiled.runs.iter().map(Run::plain).collect();
            match plain.as_deref() {
                Some([whole]) => return Ok(text.compare(Comparison::Eq, Expr::string(whole))),
                Some([start, ""]) => return Ok(substring_test(text, Place::Start, Expr::string(start))),
                Some(["", end]) => return Ok(substring_test(text, Place::End, Expr::string(end))),
                Some(["", part, ""]) => return Ok(substring_test(text, Place::Anywhere, Expr::string(part))),
                _ => Call::new("like", move |args, _| {
                    let texts = args[0].array().as_string_view();
                    Ok(Arc::new(compiled.test_all(texts, |row| texts.value(row))))
                }),
            }
        }
        None => Call::new("like", move |args, rows| {
            let (text, pattern, mut last) = (texts(&args[0]), texts(&args[1]), Last::new());
            each::<BooleanArray, _>(args, rows, |row| Ok(Some(last.get(pattern(row), compile)?.matches(text(row)))))
        }),
    };
    let call = if escape == Some('\\') { call } else { call.variant(format!("escape {escape:?}")) };
    Ok(site.option("case_sensitivity").into_iter().fold(call, Call::variant).apply([text, pattern], DataType::Boolean))
}

pub(super) fn ilike(site: &Site) -> Bound {
    like(&Site { options: vec![("case_sensitivity", "CASE_INSENSITIVE")], ..*site })
}

/// A stretch of a pattern without `%`: literal pieces, with one `_` between each two.
struct Run(Vec<String>);

impl Run {
    fn plain(&self) -> Option<&str> {
        if let [literal] = &self.0[..] { Some(literal) } else { None }
    }

    /// What is left of a text that starts with this run.
    fn strip_start<'a>(&self, text: &'a str) -> Option<&'a str> {
        let strip = |text: &'a str, piece: &str| leads(text.bytes(), piece.bytes()).then(|| &text[piece.len()..]);
        self.0[1..].iter().try_fold(strip(text, &self.0[0])?, |rest, piece| strip(rest.strip_prefix(|_| true)?, piece))
    }

    fn strip_end<'a>(&self, text: &'a str) -> Option<&'a str> {
        let strip = |text: &'a str, piece: &str| {
            leads(text.bytes().rev(), piece.bytes().rev()).then(|| &text[..text.len() - piece.len()])
        };
        let (last, others) = self.0.split_last()?;
        others.iter().try_rfold(strip(text, last)?, |rest, piece| strip(rest.strip_suffix(|_| true)?, piece))
    }
}

/// Whether a text starts with a piece. Pieces are short and often empty, where a call of `memcmp` is slow.
fn leads(mut text: impl Iterator<Item = u8>, mut piece: impl Iterator<Item = u8>) -> bool {
    piece.all(|byte| text.next() == Some(byte))
}

/// Runs with a `%` between each two. The first match of a run is always the best, so matching never backs up past one.
pub(super) struct Pattern {
    runs: Vec<Run>,
    /// Finds each run's first piece.
    finders: Vec<Finder<'static>>,
}

/// How far past a string's end one search may run. It bounds the waste when strings are not stored in row order.
const LOOKAHEAD: usize = 1024;

impl Pattern {
    pub fn parse(pattern: &str, escape: Option<char>, fold: Option<Change>) -> Self {
        let (mut runs, mut pieces, mut piece) = (Vec::new(), Vec::new(), String::new());
        let mut characters = pattern.chars();
        loop {
            match characters.next() {
                Some(character) if Some(character) == escape => piece.push(characters.next().unwrap_or(character)),
                wildcard @ (Some('%' | '_') | None) => {
                    pieces.push(folded(&std::mem::take(&mut piece), fold).into_owned());
                    if wildcard != Some('_') {
                        runs.push(Run(std::mem::take(&mut pieces)));
                    }
                    if wildcard.is_none() {
                        let finders = runs.iter().map(|run| Finder::new(&run.0[0]).into_owned()).collect();
                        return Self { runs, finders };
                    }
                }
                Some(character) => piece.push(character),
            }
        }
    }

    fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = &self.runs[..] else { return self.runs[0].strip_start(text) == Some("") };
        let rest = first.strip_start(text).and_then(|rest| last.strip_end(rest));
        let after = |mut rest: &'_ str, (run, finder): (&Run, &Finder)| -> Option<usize> {
            loop {
                rest = &rest[finder.find(rest.as_bytes())?..];
                match run.strip_start(rest) {
                    Some(after) => return Some(after.len()),
                    None => rest = rest.strip_prefix(|_| true)?,
                }
            }
        };
        let mut middle = middle.iter().zip(&self.finders[1..]);
        rest.and_then(|rest| middle.try_fold(rest, |rest, run| Some(&rest[rest.len() - after(rest, run)?..]))).is_some()
    }

    /// Strings mostly lie one after another in their buffer. So one long search for a piece that every match must have
    /// rules out many rows, where a search of each short string would spend its time starting and stopping.
    pub fn test_all<T: ByteViewType, S: AsRef<str>>(
        &self,
        texts: &GenericByteViewArray<T>,
        text: impl Fn(usize) -> S,
    ) -> BooleanArray {
        let middle = self.finders.get(1..self.finders.len() - 1).unwrap_or_default();
        let needle = middle.iter().max_by_key(|finder| finder.needle().len()).filter(|f| !f.needle().is_empty());
        // No occurrence in this buffer starts at or after the range's start and ends before its end.
        let (mut buffer, mut clear) = (0, 0..0);
        let views = texts.views();
        let matches = BooleanBuffer::collect_bool(texts.len(), |row| {
            let view = ByteView::from(views[row]);
            if let Some(needle) = needle.filter(|_| view.length > MAX_INLINE_VIEW_LEN && texts.is_valid(row)) {
                let (start, end) = (view.offset as usize, view.offset as usize + view.length as usize);
                let known = view.buffer_index == buffer && clear.start <= start && end < clear.end;
                if !known {
                    let bytes = &texts.data_buffers()[view.buffer_index as usize];
                    let ahead = &bytes[start..bytes.len().min(end + LOOKAHEAD)];
                    let reach = needle.find(ahead).map_or(ahead.len() + 1, |found| found + needle.needle().len());
                    (buffer, clear) = (view.buffer_index, start..start + reach);
                }
                if end < clear.end {
                    return false;
                }
            }
            texts.is_valid(row) && self.matches(text(row).as_ref())
        });
        BooleanArray::new(matches, texts.nulls().cloned())
    }
}
