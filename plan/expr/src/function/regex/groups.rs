//! Finds the groups of a match quickly, for the patterns that SQL mostly has.
//!
//! The `regex` crate keeps its time linear by noting every state that it visits at every byte, which costs several
//! nanoseconds for each. This backtracks without notes and takes a run of one class in a single step. It is linear
//! too, since it gives up when a budget is spent, and the caller then asks the crate.

use std::ops::Range;

use fancy_regex::{Assertion, Expr as Syntax, Regex};
use regex_syntax::hir::{Class, Hir, HirKind, Look, Repetition};

/// The search gave up.
pub(super) struct Undecided;

#[derive(Clone, Copy, PartialEq)]
enum Member {
    No,
    Yes,
    /// A byte of a character beyond ASCII, of which the class has only some.
    Unknown,
}

/// A class of characters, by their bytes.
struct Set {
    members: [Member; 256],
    /// The one character that it lacks, if that is all, as with `.` and `[^/]`.
    stop: Option<u8>,
}

impl Set {
    fn new(class: &Class) -> Option<Box<Self>> {
        let class = match class {
            Class::Unicode(class) => class.clone(),
            Class::Bytes(class) => class.to_unicode_class()?,
        };
        let beyond = match class.ranges().last().map(|last| (last.start(), last.end())) {
            Some((..='\u{80}', char::MAX)) => Member::Yes,
            Some((_, '\u{80}'..)) => Member::Unknown,
            _ => Member::No,
        };
        let mut members = [beyond; 256];
        members[..128].fill(Member::No);
        for letter in class.iter().flat_map(|range| range.start()..=range.end().min('\u{7F}')) {
            members[letter as usize] = Member::Yes;
        }
        let others = Vec::from_iter((0..=255).filter(|&byte| members[usize::from(byte)] != Member::Yes));
        Some(Box::new(Self { members, stop: <[u8; 1]>::try_from(others).ok().map(|[stop]| stop) }))
    }

    #[inline]
    fn has(&self, byte: u8) -> Result<bool, Undecided> {
        let member = self.members[usize::from(byte)];
        if member == Member::Unknown { Err(Undecided) } else { Ok(member == Member::Yes) }
    }

    /// The bytes in the run of its characters that `text` starts with.
    #[inline]
    fn run(&self, text: &[u8]) -> Result<usize, Undecided> {
        let end = match self.stop {
            Some(stop) => memchr::memchr(stop, text),
            None => text.iter().position(|&byte| self.members[usize::from(byte)] != Member::Yes),
        };
        end.map_or(Ok(text.len()), |end| self.has(text[end]).map(|_| end))
    }
}

enum Step {
    Literal(Box<[u8]>),
    One(Box<Set>),
    /// As many as there are, and then fewer.
    Run(Box<Set>),
    /// Goes on at the first step, and if that fails at the second.
    Either(usize, usize),
    Jump(usize),
    /// Notes the position in a slot. A group has two.
    Save(usize),
    Start,
    End,
}

/// What to do when a step fails.
enum Retry {
    /// Go on at a step from each position in a range, from the last to the first.
    From {
        step: usize,
        least: usize,
        at: usize,
    },
    Restore {
        slot: usize,
        at: Option<usize>,
    },
}

/// A compiled pattern.
pub(super) struct Backtracker {
    steps: Vec<Step>,
    slots: usize,
    /// Whether it can match only at the start of a text.
    pub is_anchored: bool,
}

/// The groups of the last match, and the room in which they are found.
#[derive(Default)]
pub(super) struct Groups {
    slots: Vec<Option<usize>>,
    retries: Vec<Retry>,
}

impl Groups {
    #[inline]
    pub fn get(&self, group: usize) -> Option<Range<usize>> {
        let &[start, end] = self.slots.as_chunks().0.get(group)?;
        Some(start?..end?)
    }
}

impl Backtracker {
    /// `None` for a pattern that it cannot take, such as one with lookaround.
    pub fn of(regex: &Regex) -> Option<Self> {
        let is_fancy = |part: &Syntax| {
            use Syntax::*;
            !matches!(
                part,
                Empty | Any { .. } | Literal { .. } | Concat(_) | Alt(_) | Group(_) | Repeat { .. } | Delegate { .. }
            ) && !matches!(part, Assertion(self::Assertion::StartText | self::Assertion::EndText))
        };
        let (syntax, mut pattern) = (Syntax::parse_tree(regex.as_str()).ok()?.expr, String::new());
        if syntax.has_descendant_or_self(is_fancy) {
            return None;
        }
        syntax.to_str(&mut pattern, 0);
        let hir = regex_syntax::parse(&pattern).ok()?;
        let is_anchored = hir.properties().look_set_prefix().contains(Look::Start);
        let mut compiled = Self { steps: Vec::new(), slots: 2 * regex.captures_len(), is_anchored };
        compiled.compile(&hir).map(|()| compiled)
    }

    fn compile(&mut self, hir: &Hir) -> Option<()> {
        const MOST_STEPS: usize = 256;
        match hir.kind() {
            _ if self.steps.len() > MOST_STEPS => return None,
            HirKind::Empty => {}
            HirKind::Literal(literal) => self.steps.push(Step::Literal(literal.0.clone())),
            HirKind::Class(class) => self.steps.push(Step::One(Set::new(class)?)),
            HirKind::Look(Look::Start) => self.steps.push(Step::Start),
            HirKind::Look(Look::End) => self.steps.push(Step::End),
            HirKind::Look(_) => return None,
            HirKind::Repetition(repetition) => self.repeat(repetition)?,
            HirKind::Capture(capture) => {
                let slot = Some(2 * capture.index as usize).filter(|&slot| slot < self.slots)?;
                self.steps.push(Step::Save(slot));
                self.compile(&capture.sub)?;
                self.steps.push(Step::Save(slot + 1));
            }
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.compile(part))?,
            HirKind::Alternation(choices) => {
                let ((last, others), mut jumps) = (choices.split_last()?, Vec::new());
                for choice in others {
                    let fork = self.placeholder();
                    self.compile(choice)?;
                    jumps.push(self.placeholder());
                    self.steps[fork] = Step::Either(fork + 1, self.steps.len());
                }
                self.compile(last)?;
                jumps.into_iter().for_each(|jump| self.steps[jump] = Step::Jump(self.steps.len()));
            }
        }
        Some(())
    }

    /// Appends a step whose targets are not yet known.
    fn placeholder(&mut self) -> usize {
        self.steps.push(Step::Jump(0));
        self.steps.len() - 1
    }

    fn repeat(&mut self, Repetition { min, max, greedy, sub }: &Repetition) -> Option<()> {
        // Engines differ on the groups of a repeated part that can be empty.
        if *max != Some(1) && sub.properties().minimum_len().is_none_or(|len| len == 0) {
            return None;
        }
        (0..*min).try_for_each(|_| self.compile(sub))?;
        if let (None, true, HirKind::Class(class)) = (max, greedy, sub.kind()) {
            self.steps.push(Step::Run(Set::new(class)?));
            return Some(());
        }
        let mut forks = Vec::new();
        for _ in 0..max.map_or(1, |max| max - min) {
            forks.push(self.placeholder());
            self.compile(sub)?;
        }
        if max.is_none() {
            self.steps.push(Step::Jump(forks[0]));
        }
        let end = self.steps.len();
        for fork in forks {
            self.steps[fork] = if *greedy { Step::Either(fork + 1, end) } else { Step::Either(end, fork + 1) };
        }
        Some(())
    }

    /// Whether a match starts at the start of `span` and lies inside it. If so, `groups` become its own.
    pub fn find(&self, text: &str, span: Range<usize>, groups: &mut Groups) -> Result<bool, Undecided> {
        let (Groups { slots, retries }, bytes) = (groups, &text.as_bytes()[..span.end]);
        let (mut step, mut at, mut budget) = (0, span.start, 4 * (self.steps.len() + 2 * span.len()));
        slots.clear();
        slots.resize(self.slots, None);
        retries.clear();
        while let Some(current) = self.steps.get(step) {
            budget = budget.checked_sub(1).filter(|_| retries.len() < MOST_RETRIES).ok_or(Undecided)?;
            step += 1;
            let holds = match current {
                Step::Literal(literal) => {
                    let rest = &bytes[at..];
                    at += literal.len();
                    rest.len() >= literal.len() && rest.iter().zip(literal).all(|(a, b)| a == b)
                }
                Step::One(set) => match bytes.get(at) {
                    Some(&byte) => {
                        at += (byte.leading_ones() as usize).max(1);
                        set.has(byte)?
                    }
                    None => false,
                },
                Step::Run(set) => {
                    let len = set.run(&bytes[at..])?;
                    if len > 0 {
                        retries.push(Retry::From { step, least: at, at: at + len - 1 });
                    }
                    (at, budget) = (at + len, budget.saturating_sub(len));
                    true
                }
                &Step::Either(first, second) => {
                    retries.push(Retry::From { step: second, least: at, at });
                    step = first;
                    true
                }
                &Step::Jump(target) => {
                    step = target;
                    true
                }
                &Step::Save(slot) => {
                    retries.push(Retry::Restore { slot, at: slots[slot].replace(at) });
                    true
                }
                Step::Start => at == 0,
                Step::End => at == text.len(),
            };
            if !holds {
                let Some(next) = back_up(text, slots, retries) else { return Ok(false) };
                (step, at) = next;
            }
        }
        (slots[0], slots[1]) = (Some(span.start), Some(at));
        Ok(true)
    }
}

/// A search that needs a deeper stack is left to the library, whose memory is bounded.
const MOST_RETRIES: usize = 1 << 14;

/// The step and the position to try next, if any.
#[inline]
fn back_up(text: &str, slots: &mut [Option<usize>], retries: &mut Vec<Retry>) -> Option<(usize, usize)> {
    loop {
        match retries.pop()? {
            Retry::Restore { slot, at } => slots[slot] = at,
            Retry::From { step, least, at } => {
                let at = text.floor_char_boundary(at);
                if at > least {
                    retries.push(Retry::From { step, least, at: at - 1 });
                }
                return Some((step, at));
            }
        }
    }
}
