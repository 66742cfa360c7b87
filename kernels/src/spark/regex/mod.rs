//! Java's regular expressions, and Spark's functions of them. They take arrays of views, and [decode](super::utf8) them.
//!
//! A pattern is matched exactly as `java.util.regex` matches it, or it is refused. Refused are back references, `\G`,
//! `\R`, `\X`, `\c`, `\N`, `&&` in a class, scripts and blocks, flags other than `i`, `m` and `s`, a repeated part that can
//! be empty, and lookbehind without a bound. A group cannot be read if it lies in lookaround, in an atomic or possessive
//! part or inside a repeated group, since Java does not undo those when it backtracks.
//!
//! A lazy DFA tells whether a pattern matches. Where it matches is found by backtracking, in Java's order.
//!
//! ```
//! use std::sync::Arc;
//!
//! use farro_kernels::arrow::array::{ArrayRef, StringViewArray, cast::AsArray};
//! use farro_kernels::spark::regex::{Java, Regex};
//!
//! let paths: ArrayRef = Arc::new(StringViewArray::from(vec!["/grain/42"]));
//! let regex = Regex::new(r"/(\d+)$", Java::default())?;
//! assert_eq!(regex.extract(&paths, 1)?.as_binary_view().value(0), b"42");
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod assertion;
mod automaton;
mod class;
mod escape;
mod matcher;
mod program;
mod replace;
mod split;
mod syntax;
mod units;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Int32Array, ListArray};

use self::automaton::Automaton;
use self::matcher::Matcher;
use self::program::Program;
pub use self::replace::Replacement;
pub use self::split::str_to_map;
use self::syntax::{Group, Node};
use super::categories::Categories;
use super::utf8;
use crate::text::{Text, TextColumn, continues};
use crate::{Error, Result, map};

/// What differs between versions of Java.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Java {
    /// Without them, a pattern is refused if it has `\b`, `\B` or a category such as `\p{L}`.
    pub categories: Option<Categories>,
    /// Whether `\b` takes letters and digits beyond ASCII to be of a word, as it does up to Java 18.
    pub has_unicode_words: bool,
}

/// A compiled pattern.
#[derive(Debug)]
pub struct Regex {
    java: Java,
    is_empty: bool,
    tree: Node,
    groups: Vec<Group>,
    program: Program,
    automaton: OnceLock<Option<Automaton>>,
}

/// The error of a pattern that is malformed, or that would not be matched exactly.
fn refused<T>(reason: &'static str) -> Result<T> {
    Err(Error::malformed(reason))
}

impl Regex {
    /// Fails on a pattern that is refused. It takes a few that Java finds malformed.
    pub fn new(pattern: &str, java: Java) -> Result<Self> {
        let syntax = syntax::parse(pattern, java.categories.as_ref())?;
        let program = Program::new(&syntax)?;
        let (tree, groups) = (syntax.tree, syntax.groups);
        Ok(Self { java, is_empty: pattern.is_empty(), tree, groups, program, automaton: OnceLock::new() })
    }

    /// Whether the pattern has a group, of which 0 is the whole match. Fails if it has, but that cannot be read.
    pub fn has_group(&self, group: i32) -> Result<bool> {
        match usize::try_from(group).ok().and_then(|group| self.groups.get(group)) {
            Some(group) if !group.is_readable => refused("Java may leave a stale value in the group"),
            found => Ok(found.is_some()),
        }
    }

    /// Whether the pattern matches anywhere in each string, as `rlike` asks.
    pub fn is_match(&self, strings: &ArrayRef) -> Result<BooleanArray> {
        let strings = utf8::decode_all(strings)?;
        let (column, mut matcher) = (TextColumn::unscanned(&strings)?, Matcher::new(self));
        let build = || Automaton::new(&self.tree).filter(|_| self.program.literal().is_none());
        let automaton = self.automaton.get_or_init(build).as_ref();
        let (values, nulls) = map::bits::<Error>(strings.len(), strings.nulls().cloned(), |row| {
            let text = column.get(row);
            let known = automaton.and_then(|automaton| automaton.is_match(text));
            Ok(Some(known.unwrap_or_else(|| matcher.first(text).is_some())))
        })?;
        Ok(BooleanArray::new(values, nulls))
    }

    /// The character at which the first match starts, from 1, or 0 if there is none.
    pub fn position(&self, strings: &ArrayRef) -> Result<Int32Array> {
        self.position_by(strings, |before| before.iter().filter(|&&byte| !continues(byte)).count())
    }

    /// The same in UTF-16 units.
    pub fn position_in_units(&self, strings: &ArrayRef) -> Result<Int32Array> {
        let count = |before: &[u8]| {
            std::iter::successors(Some(0), |&at| Some(units::next(before, at)))
                .take_while(|&at| at < before.len())
                .count()
        };
        self.position_by(strings, count)
    }

    #[inline(always)]
    fn position_by(&self, strings: &ArrayRef, count: impl Fn(&[u8]) -> usize) -> Result<Int32Array> {
        let strings = utf8::decode_all(strings)?;
        let (column, mut matcher) = (TextColumn::unscanned(&strings)?, Matcher::new(self));
        let (values, nulls) = map::values::<_, Error>(strings.len(), strings.nulls().cloned(), |row| {
            let text = column.get(row);
            let before = matcher.first(text).map(|found| &text.bytes()[..found.start]);
            Ok(Some(before.map_or(0, |before| count(before) as i32 + 1)))
        })?;
        Ok(Int32Array::new(values.into(), nulls))
    }

    /// The bytes of a group of the first match, which are none if there is no match or the group has no part in it. A
    /// match is an error if the pattern has no such group.
    pub fn extract(&self, strings: &ArrayRef, group: i32) -> Result<ArrayRef> {
        let (strings, read) = (as_bytes(strings)?, self.reader(group)?);
        let mut matcher = Matcher::new(self);
        let groups = map::substrings(
            TextColumn::unscanned(&strings)?,
            strings.len(),
            strings.nulls().cloned(),
            |_, text: Text| matcher.first(text).map_or(Ok(0..0), |_| read(&matcher)).map(Some),
        )?;
        if matcher.has_halved { units::mend_all(&groups) } else { Ok(groups) }
    }

    /// The same for every match.
    pub fn extract_all(&self, strings: &ArrayRef, group: i32) -> Result<ListArray> {
        let read = self.reader(group)?;
        self.lists(strings, |matcher, text, groups| {
            matcher.start_at(0);
            while matcher.next(text).is_some() {
                groups.push(read(matcher)?);
            }
            Ok(())
        })
    }

    fn reader(&self, group: i32) -> Result<impl Fn(&Matcher) -> Result<Range<usize>> + use<>> {
        let exists = self.has_group(group)?;
        Ok(move |matcher: &Matcher| match exists {
            true => Ok(matcher.group(group as usize)),
            false => Err(Error::InvalidArgument { name: "the group", value: group.into(), allowed: "the pattern's" }),
        })
    }

    /// Lists of the parts that `pick` finds.
    fn lists(
        &self,
        strings: &ArrayRef,
        pick: impl Fn(&mut Matcher, Text, &mut map::Parts) -> Result<()>,
    ) -> Result<ListArray> {
        let (strings, mut matcher) = (utf8::decode_all(strings)?, Matcher::new(self));
        let lists = map::substring_lists(
            TextColumn::unscanned(&strings)?,
            strings.len(),
            strings.nulls().cloned(),
            #[inline(always)]
            |text, parts| pick(&mut matcher, text, parts),
        )?;
        if !matcher.has_halved {
            return Ok(lists);
        }
        let (field, offsets, items, nulls) = lists.into_parts();
        Ok(ListArray::new(field, offsets, units::mend_all(&items)?, nulls))
    }
}

/// The decoded strings as bytes, which can be cut inside a character.
fn as_bytes(strings: &ArrayRef) -> Result<ArrayRef> {
    match strings.as_string_view_opt() {
        Some(strings) => Ok(Arc::new(strings.clone().to_binary_view())),
        None => utf8::decode_all(strings),
    }
}
