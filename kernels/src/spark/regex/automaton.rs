//! A pattern as `regex-automata` runs it, which tells in linear time whether it matches.

use regex_automata::meta::Regex;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, Look, Repetition};

use super::assertion::{Assertion, ends_line};
use super::syntax::Node;
use crate::text::Text;

/// An automaton follows each turn of a counted part at once, so its time for a byte grows with the count.
const MAX_COUNT: u32 = 256;

#[derive(Debug)]
pub struct Automaton {
    regex: Regex,
    /// Its `$` is `\z`, which is Java's only if the text does not end with a line terminator.
    has_dollar: bool,
    /// Its `\b` is Java's only if the text is ASCII.
    has_boundary: bool,
}

impl Automaton {
    /// `None` for a pattern that no automaton can run, such as one with lookaround, or that one would run slowly.
    pub fn new(tree: &Node) -> Option<Self> {
        let hir = translate(tree)?;
        let looks = hir.properties().look_set();
        // A full DFA would take longer to build than most tasks would gain by it.
        let regex = Regex::builder().configure(Regex::config().dfa(false).onepass(false)).build_from_hir(&hir).ok()?;
        Some(Self { regex, has_dollar: looks.contains(Look::End), has_boundary: looks.contains_word() })
    }

    /// `None` for a text on which it may differ from Java.
    #[inline]
    pub fn is_match(&self, text: Text) -> Option<bool> {
        let may_differ = (self.has_dollar && ends_line(text.bytes())) || (self.has_boundary && !text.is_ascii());
        (!may_differ).then(|| self.regex.is_match(text.bytes()))
    }
}

fn translate(node: &Node) -> Option<Hir> {
    let all = |nodes: &[Node]| nodes.iter().map(translate).collect::<Option<Vec<_>>>();
    Some(match node {
        Node::Class(class) => {
            let ranges = class.ranges.iter().filter_map(|&(first, last)| {
                let (first, last) =
                    (char::from_u32(first).unwrap_or('\u{E000}'), char::from_u32(last).unwrap_or('\u{D7FF}'));
                (first <= last).then(|| ClassUnicodeRange::new(first, last))
            });
            Hir::class(Class::Unicode(ClassUnicode::new(ranges)))
        }
        Node::Assertion(Assertion::Start) => Hir::look(Look::Start),
        Node::Assertion(Assertion::End | Assertion::LastLineEnd) => Hir::look(Look::End),
        Node::Assertion(Assertion::Boundary) => Hir::look(Look::WordAscii),
        Node::Assertion(Assertion::NoBoundary) => Hir::look(Look::WordAsciiNegate),
        Node::Concat(parts) => Hir::concat(all(parts)?),
        Node::Alternation(choices) => Hir::alternation(all(choices)?),
        Node::Group(_, body) => translate(body)?,
        &Node::Repeat { min, max, .. } if max.unwrap_or(min) > MAX_COUNT => return None,
        &Node::Repeat { ref body, min, max, is_greedy } => {
            Hir::repetition(Repetition { min, max, greedy: is_greedy, sub: translate(body)?.into() })
        }
        Node::Assertion(Assertion::LineStart | Assertion::LineEnd) | Node::Look { .. } | Node::Atomic(_) => {
            return None;
        }
    })
}
