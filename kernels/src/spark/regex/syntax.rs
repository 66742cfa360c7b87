//! Java's syntax, read into a tree.

use super::assertion::{Assertion, LINE_TERMINATORS};
use super::class::Class;
use super::escape::{Escape, unquoted};
use super::refused;
use crate::Result;
use crate::spark::categories::Categories;

#[derive(Debug)]
pub enum Node {
    Class(Class),
    Assertion(Assertion),
    Concat(Vec<Node>),
    Alternation(Vec<Node>),
    Group(usize, Box<Node>),
    Repeat { body: Box<Node>, min: u32, max: Option<u32>, is_greedy: bool },
    Look { body: Box<Node>, is_behind: bool, is_negated: bool },
    Atomic(Box<Node>),
}

impl Node {
    /// The fewest and the most characters that it matches.
    pub fn lengths(&self) -> (u32, Option<u32>) {
        let both = |a: Option<u32>, b: Option<u32>, join: fn(u32, u32) -> Option<u32>| join(a?, b?);
        match self {
            Self::Class(_) => (1, Some(1)),
            Self::Assertion(_) | Self::Look { .. } => (0, Some(0)),
            Self::Group(_, body) | Self::Atomic(body) => body.lengths(),
            Self::Concat(parts) => parts
                .iter()
                .map(Self::lengths)
                .fold((0, Some(0)), |a, b| (a.0.saturating_add(b.0), both(a.1, b.1, u32::checked_add))),
            Self::Alternation(choices) => choices
                .iter()
                .map(Self::lengths)
                .fold((u32::MAX, Some(0)), |a, b| (a.0.min(b.0), both(a.1, b.1, |a, b| Some(a.max(b))))),
            Self::Repeat { body, min, max, .. } => {
                let (fewest, most) = body.lengths();
                (fewest.saturating_mul(*min), both(most, *max, u32::checked_mul))
            }
        }
    }

    /// Whether it can match only at the start.
    pub fn is_anchored(&self) -> bool {
        match self {
            Self::Assertion(assertion) => *assertion == Assertion::Start,
            Self::Group(_, body) | Self::Atomic(body) => body.is_anchored(),
            Self::Concat(parts) => parts.first().is_some_and(Self::is_anchored),
            Self::Alternation(choices) => choices.iter().all(Self::is_anchored),
            _ => false,
        }
    }
}

#[derive(Debug)]
pub struct Group {
    pub name: Option<String>,
    /// Whether Java leaves in it what the match took, and nothing from a path that failed.
    pub is_readable: bool,
}

pub struct Syntax {
    pub tree: Node,
    /// The first is the whole match.
    pub groups: Vec<Group>,
    /// Whether Java's search steps over whole characters, and not over units.
    pub steps_by_character: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Flags {
    pub ignores_case: bool,
    is_multiline: bool,
    is_dot_all: bool,
}

pub struct Parser<'a> {
    pub rest: &'a str,
    pub flags: Flags,
    pub categories: Option<&'a Categories>,
    groups: Vec<Group>,
    depth: usize,
    has_supplementary: bool,
    has_wide_class: bool,
}

pub fn parse(pattern: &str, categories: Option<&Categories>) -> Result<Syntax> {
    let (pattern, groups) = (unquoted(pattern), vec![Group { name: None, is_readable: true }]);
    let (flags, has_supplementary) = (Flags::default(), pattern.chars().any(|character| character.len_utf16() > 1));
    let mut parser =
        Parser { rest: &pattern, flags, categories, groups, depth: 0, has_supplementary, has_wide_class: false };
    let tree = parser.alternation()?;
    if !parser.rest.is_empty() {
        return refused("the pattern has an unmatched )");
    }
    Ok(Syntax { tree, groups: parser.groups, steps_by_character: has_supplementary || parser.has_wide_class })
}

impl<'a> Parser<'a> {
    pub fn next(&mut self) -> Result<char> {
        let Some(next) = self.rest.chars().next() else { return refused("the pattern is cut short") };
        self.rest = &self.rest[next.len_utf8()..];
        Ok(next)
    }

    pub fn eat(&mut self, expected: &str) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }

    /// All up to `end`, which is skipped too.
    pub fn until(&mut self, end: char) -> Result<&'a str> {
        let Some((taken, rest)) = self.rest.split_once(end) else { return refused("the pattern is cut short") };
        self.rest = rest;
        Ok(taken)
    }

    /// Bounds the recursion, here and in all that walks the tree.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        const DEEPEST: usize = 24;
        self.depth += 1;
        let parsed = if self.depth > DEEPEST { refused("the pattern is nested too deeply") } else { parse(self) };
        self.depth -= 1;
        parsed
    }

    fn alternation(&mut self) -> Result<Node> {
        let mut choices = vec![self.sequence()?];
        while self.eat("|") {
            choices.push(self.sequence()?);
        }
        Ok(if choices.len() == 1 { choices.remove(0) } else { Node::Alternation(choices) })
    }

    fn sequence(&mut self) -> Result<Node> {
        let mut parts = Vec::new();
        while !self.rest.is_empty() && !self.rest.starts_with(['|', ')']) {
            let first_group = self.groups.len();
            if let Some(atom) = self.atom()? {
                parts.push(self.quantified(atom, first_group)?);
            }
        }
        Ok(Node::Concat(parts))
    }

    /// `None` if it only sets flags.
    fn atom(&mut self) -> Result<Option<Node>> {
        let Flags { is_multiline, is_dot_all, .. } = self.flags;
        let asserting = |assertion| Ok(Some(Node::Assertion(assertion)));
        let class = match self.next()? {
            '(' => return self.nested(Self::group),
            '^' => return asserting(if is_multiline { Assertion::LineStart } else { Assertion::Start }),
            '$' => return asserting(if is_multiline { Assertion::LineEnd } else { Assertion::LastLineEnd }),
            '.' => return Ok(Some(Node::Class(Class::of(if is_dot_all { "" } else { LINE_TERMINATORS }).negated()))),
            '*' | '+' | '?' | '{' => return refused("a quantifier follows nothing that it can repeat"),
            '[' => self.class()?,
            '\\' => match self.escape()? {
                Escape::Assertion(assertion) => return asserting(assertion),
                Escape::Class(class) => class,
                // How Java then steps through a text depends on the character's neighbours.
                Escape::Character(0xD800..0xE000 | 0x1_0000..) => return refused("an escape is of a surrogate"),
                Escape::Character(code) => self.single(code),
            },
            character => self.single(character.into()),
        };
        self.has_wide_class |= !class.is_basic;
        Ok(Some(Node::Class(class)))
    }

    fn single(&self, code: u32) -> Class {
        let class = Class::new([(code, code)]);
        if self.flags.ignores_case { class.in_any_case() } else { class }
    }

    /// The rest of a class, after its `[`.
    fn class(&mut self) -> Result<Class> {
        let is_negated = self.eat("^");
        let mut class = self.member()?;
        while !self.eat("]") {
            class = class.union(self.member()?);
        }
        Ok(if is_negated { class.negated() } else { class })
    }

    fn member(&mut self) -> Result<Class> {
        if self.eat("[") {
            return self.nested(Self::class);
        } else if self.eat("&&") || self.eat(r"\v-") {
            return refused(r"a class has && or \v-");
        }
        let first = match self.character()? {
            Escape::Class(class) => return Ok(class),
            Escape::Character(first) => first,
            Escape::Assertion(_) => return refused("a class has an anchor"),
        };
        if self.rest.starts_with("-[") || self.rest.starts_with("-]") || !self.eat("-") {
            return Ok(self.single(first));
        }
        let range = match self.character()? {
            Escape::Character(last) if first <= last => Class::new([(first, last)]),
            _ => return refused("a class has a malformed range"),
        };
        Ok(if self.flags.ignores_case { Class { is_basic: false, ..range.in_any_case() } } else { range })
    }

    fn character(&mut self) -> Result<Escape> {
        if self.eat(r"\") { self.escape() } else { Ok(Escape::Character(self.next()?.into())) }
    }

    /// The rest of a group, after its `(`.
    fn group(&mut self) -> Result<Option<Node>> {
        let (outer, index) = (self.flags, self.groups.len());
        let look = ["?=", "?!", "?<=", "?<!"].into_iter().find(|opening| self.eat(opening));
        let node = if let Some(opening) = look {
            let (is_behind, is_negated) = (opening.contains('<'), opening.contains('!'));
            if is_behind && self.has_supplementary {
                return refused("the pattern has lookbehind and a character beyond the basic plane");
            }
            Node::Look { body: self.alternation()?.into(), is_behind, is_negated }
        } else if self.eat("?>") {
            Node::Atomic(self.alternation()?.into())
        } else if self.rest.starts_with("?<") || !self.eat("?") {
            let name = if self.eat("?<") { Some(self.until('>')?.to_owned()) } else { None };
            self.groups.push(Group { name, is_readable: true });
            Node::Group(index, self.alternation()?.into())
        } else {
            self.set_flags();
            if self.eat(")") {
                return Ok(None);
            } else if !self.eat(":") {
                return refused("the pattern has a flag other than i, m and s");
            }
            self.alternation()?
        };
        if matches!(node, Node::Look { .. } | Node::Atomic(_)) {
            self.hide_groups(index);
        }
        self.flags = outer;
        if self.eat(")") { Ok(Some(node)) } else { refused("the pattern has an unmatched (") }
    }

    fn set_flags(&mut self) {
        let mut is_on = true;
        loop {
            match self.rest.bytes().next() {
                Some(b'i') => self.flags.ignores_case = is_on,
                Some(b'm') => self.flags.is_multiline = is_on,
                Some(b's') => self.flags.is_dot_all = is_on,
                Some(b'-') if is_on => is_on = false,
                _ => return,
            }
            self.rest = &self.rest[1..];
        }
    }

    fn hide_groups(&mut self, first: usize) {
        self.groups[first..].iter_mut().for_each(|group| group.is_readable = false);
    }

    /// An atom, whose groups start at `first_group`, with the quantifier that follows it if one does.
    fn quantified(&mut self, atom: Node, first_group: usize) -> Result<Node> {
        let Some((min, max)) = self.quantifier()? else { return Ok(atom) };
        if max.is_none_or(|max| max > 1) && atom.lengths().0 == 0 {
            return refused("a repeated part can be empty");
        } else if self.eat("+") {
            self.hide_groups(first_group);
            // Java does not go back into any one turn either.
            let body = Box::new(if matches!(atom, Node::Class(_)) { atom } else { Node::Atomic(atom.into()) });
            return Ok(Node::Atomic(Node::Repeat { body, min, max, is_greedy: true }.into()));
        } else if (min, max) != (0, Some(1)) {
            self.hide_groups(first_group + usize::from(matches!(atom, Node::Group(..))));
        }
        Ok(Node::Repeat { body: atom.into(), min, max, is_greedy: !self.eat("?") })
    }

    fn quantifier(&mut self) -> Result<Option<(u32, Option<u32>)>> {
        let marks = [("?", (0, Some(1))), ("*", (0, None)), ("+", (1, None))];
        if !self.eat("{") {
            return Ok(marks.into_iter().find(|(mark, _)| self.eat(mark)).map(|(_, bounds)| bounds));
        }
        let bounds = self.until('}')?;
        let (min, max) = bounds.split_once(',').unwrap_or((bounds, bounds));
        match (min.parse::<u16>(), max.parse::<u16>()) {
            (Ok(min), _) if max.is_empty() => Ok(Some((min.into(), None))),
            (Ok(min), Ok(max)) if min <= max => Ok(Some((min.into(), Some(max.into())))),
            _ => refused("a quantifier's bounds are malformed or too large"),
        }
    }
}
