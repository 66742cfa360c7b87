//! The backtracking search. It takes a run of one class in a single step, and tries only the positions whose byte can go
//! on to a match. Like Java's, it remembers where a greedy loop has failed, so nested loops take polynomial time.

use std::ops::Range;

use super::program::{Program, Run, Step};
use super::{Java, Regex, units};
use crate::text::{Text, continues};

/// What to do when a step fails.
enum Retry<'a> {
    At {
        step: usize,
        at: usize,
    },
    /// Go on at `step` after less of a run than reaches `at`.
    Shorter {
        run: &'a Run,
        step: usize,
        least: usize,
        at: usize,
    },
    /// Go on at `step` after at least as much of a run as reaches `at`.
    Longer {
        run: &'a Run,
        step: usize,
        at: usize,
    },
    /// Leave a loop, whose body has failed from `at`.
    Exit {
        index: usize,
        step: usize,
        at: usize,
    },
    Restore {
        slot: usize,
        at: usize,
    },
}

/// The state of a search, in strings that must be UTF-8.
pub struct Matcher<'a> {
    program: &'a Program,
    java: &'a Java,
    /// Where the text starts, to anchors and lookbehind.
    start: usize,
    /// Where the next search starts.
    from: usize,
    /// The ends of each group, which are both 0 if it has no part in the match.
    slots: Vec<usize>,
    retries: Vec<Retry<'a>>,
    /// For each position and loop, whether the body has failed. It is empty until `failures` would pay for it.
    has_failed: Vec<bool>,
    failures: usize,
    /// Whether any match has started in the middle of a character.
    pub has_halved: bool,
}

impl<'a> Matcher<'a> {
    pub fn new(regex: &'a Regex) -> Self {
        Self {
            program: &regex.program,
            java: &regex.java,
            start: 0,
            from: 0,
            slots: vec![0; 2 * regex.groups.len()],
            retries: Vec::new(),
            has_failed: Vec::new(),
            failures: 0,
            has_halved: false,
        }
    }

    /// Begins on a new text, at one of its bytes.
    #[inline(always)]
    pub fn start_at(&mut self, start: usize) {
        (self.start, self.from, self.failures) = (start, start, 0);
        self.has_failed.clear();
    }

    /// The first match in a new text.
    #[inline(always)]
    pub fn first(&mut self, text: Text) -> Option<Range<usize>> {
        self.start_at(0);
        self.next(text)
    }

    /// The next match. An empty one may directly follow another match, unless that is empty too.
    #[inline(always)]
    pub fn next(&mut self, text: Text) -> Option<Range<usize>> {
        let found = match self.program.literal() {
            Some(literal) => text.find(literal, self.from).map(|start| start..start + literal.len())?,
            None => self.search(text)?,
        };
        self.from = if found.is_empty() { units::next(text.bytes(), found.end) } else { found.end };
        (self.slots[0], self.slots[1]) = (found.start, found.end);
        Some(found)
    }

    /// A group of the last match. It is empty if it had no part in that.
    #[inline(always)]
    pub fn group(&self, group: usize) -> Range<usize> {
        self.slots[2 * group]..self.slots[2 * group + 1]
    }

    fn search(&mut self, text: Text) -> Option<Range<usize>> {
        let (program, bytes, mut at) = (self.program, text.bytes(), self.from);
        self.slots[2..].iter_mut().for_each(|slot| *slot = 0);
        loop {
            let rest = bytes.get(at..)?;
            at = match &program.steps[program.lead] {
                _ if program.is_anchored => Some(at).filter(|&at| at == self.start)?,
                Step::Literal(prefix) => text.find(prefix, at)?,
                _ => at + rest.iter().position(|&byte| program.first[usize::from(byte)]).unwrap_or(rest.len()),
            };
            let is_inside = bytes.get(at).is_some_and(|&byte| continues(byte));
            if bytes.len() - at < program.min_len {
                return None;
            } else if is_inside && at != self.from && !(program.tries_middles && units::is_middle(bytes, at)) {
                at += 1;
                continue;
            } else if let Some(end) = self.run(bytes, 0, at, None) {
                self.has_halved |= is_inside;
                return Some(at..end);
            }
            at = match &program.steps[program.lead] {
                // From further inside a run that leads the pattern, it could only end where it has just ended in vain.
                Step::Greedy(run) | Step::Lazy(run) if run.more.is_none() && !program.tries_middles => {
                    run.set.run(bytes, at, None).max(at + 1)
                }
                _ => at + 1,
            };
        }
    }

    /// Where the steps from `step` to an `Accept` first match up to, if they start at `at`. That must be `end`, if given.
    fn run(&mut self, text: &[u8], mut step: usize, mut at: usize, end: Option<usize>) -> Option<usize> {
        let (steps, base) = (&self.program.steps[..], self.retries.len());
        loop {
            step += 1;
            let reached = match &steps[step - 1] {
                Step::Literal(literal) => {
                    let next = text.get(at..at + literal.len());
                    next.is_some_and(|next| next.iter().zip(literal).all(|(a, b)| a == b)).then_some(at + literal.len())
                }
                Step::One(set) => set.one(text, at),
                Step::Greedy(run) => least(run, text, at).map(|least| {
                    let at = run.set.run(text, least, run.more);
                    if run.may_yield && at > least {
                        self.retries.push(Retry::Shorter { run, step, least, at });
                    }
                    at
                }),
                Step::Lazy(run) => least(run, text, at).and_then(|least| self.lengthen(run, step, text, least)),
                Step::Assert(assertion) => assertion.holds(text, self.start, at, self.java).then_some(at),
                &Step::Fork(first, second) => {
                    self.retries.push(Retry::At { step: second, at });
                    step = first;
                    continue;
                }
                &Step::Loop { exit, index } => {
                    match self.has_failed.get(at * self.program.loops + index) {
                        Some(true) => step = exit,
                        _ => self.retries.push(Retry::Exit { index, step: exit, at }),
                    }
                    continue;
                }
                &Step::Jump(next) => {
                    step = next;
                    continue;
                }
                &Step::Save(slot) => {
                    self.retries.push(Retry::Restore { slot, at: std::mem::replace(&mut self.slots[slot], at) });
                    continue;
                }
                &Step::Look { next, behind, is_negated } => {
                    (self.looks(text, std::mem::replace(&mut step, next), at, behind) != is_negated).then_some(at)
                }
                &Step::Atomic { next } => self.run(text, std::mem::replace(&mut step, next), at, None),
                Step::Accept if end.is_some_and(|end| end != at) => None,
                Step::Accept => {
                    self.retries.truncate(base);
                    return Some(at);
                }
            };
            (step, at) = match reached {
                Some(at) => (step, at),
                None => self.back_up(text, base)?,
            };
        }
    }

    fn looks(&mut self, text: &[u8], step: usize, at: usize, behind: Option<(u32, u32)>) -> bool {
        let Some((min, max)) = behind else { return self.run(text, step, at, None).is_some() };
        let start = self.start;
        let starts = std::iter::successors(Some(at), |&at| (at > start).then(|| units::previous(text, at)));
        starts.take(max as usize + 1).skip(min as usize).any(|from| self.run(text, step, from, Some(at)).is_some())
    }

    /// Where a lazy run that reaches `at` may next end.
    #[inline(always)]
    fn lengthen(&mut self, run: &'a Run, step: usize, text: &[u8], mut at: usize) -> Option<usize> {
        while text.get(at).is_some_and(|&byte| !run.follow[usize::from(byte)]) {
            at = run.set.one(text, at)?;
        }
        self.retries.extend(run.set.one(text, at).map(|at| Retry::Longer { run, step, at }));
        Some(at)
    }

    /// The step and the position to try next, if there is any retry above the first `base`.
    #[inline(always)]
    fn back_up(&mut self, text: &[u8], base: usize) -> Option<(usize, usize)> {
        while self.retries.len() > base {
            match self.retries.pop()? {
                Retry::At { step, at } => return Some((step, at)),
                Retry::Shorter { run, step, least, at } => {
                    let may_end =
                        |&at: &usize| run.follow[usize::from(text[at])] && (at == least || !continues(text[at]));
                    if let Some(at) = (least..at).rfind(may_end) {
                        self.retries.push(Retry::Shorter { run, step, least, at });
                        return Some((step, at));
                    }
                }
                Retry::Longer { run, step, at } => {
                    if let Some(at) = self.lengthen(run, step, text, at) {
                        return Some((step, at));
                    }
                }
                Retry::Exit { index, step, at } => {
                    self.failures += 1;
                    if self.failures > text.len() {
                        self.has_failed.resize((text.len() + 1) * self.program.loops, false);
                        self.has_failed[at * self.program.loops + index] = true;
                    }
                    return Some((step, at));
                }
                Retry::Restore { slot, at } => self.slots[slot] = at,
            }
        }
        None
    }
}

/// Where the characters end that a run must have.
#[inline(always)]
fn least(run: &Run, text: &[u8], at: usize) -> Option<usize> {
    (0..run.min).try_fold(at, |at, _| run.set.one(text, at))
}
