//! The steps that a [`Matcher`](super::matcher::Matcher) takes.

use super::assertion::{Assertion, LINE_TERMINATOR_STARTS};
use super::class::{Bytes, Set};
use super::refused;
use super::syntax::{Group, Node, Syntax};
use crate::Result;

/// Characters of one class, which are taken in one step.
#[derive(Debug)]
pub struct Run {
    pub set: Box<Set>,
    pub min: u32,
    /// How many more there may be.
    pub more: Option<u32>,
    /// The bytes before which the rest of the pattern may match.
    pub follow: Box<Bytes>,
    /// Whether any of those is of the class, so that a shorter run can help.
    pub may_yield: bool,
}

#[derive(Debug)]
pub enum Step {
    Literal(Vec<u8>),
    One(Box<Set>),
    /// As many as there are, and then fewer.
    Greedy(Run),
    /// As few as may be, and then more, without bound.
    Lazy(Run),
    Assert(Assertion),
    /// Goes on at the first step, and if that fails at the second.
    Fork(usize, usize),
    /// The same for the next step and `exit`, at the head of a greedy loop. Its failures are remembered under `index`.
    Loop {
        exit: usize,
        index: usize,
    },
    Jump(usize),
    /// Notes the position in a slot. A group has two.
    Save(usize),
    /// Tests the steps before `next`, from here or from between so many units back.
    Look {
        next: usize,
        behind: Option<(u32, u32)>,
        is_negated: bool,
    },
    /// Takes the first match of the steps before `next`.
    Atomic {
        next: usize,
    },
    Accept,
}

#[derive(Debug)]
pub struct Program {
    pub steps: Vec<Step>,
    pub loops: usize,
    /// The bytes that a match may start with, unless it starts at the end.
    pub first: Box<Bytes>,
    /// The first step that is no `Save`.
    pub lead: usize,
    pub min_len: usize,
    pub is_anchored: bool,
    /// Whether a search must try the middle of a character. Without lookaround or `\B`, whatever matches there has
    /// matched at its start.
    pub tries_middles: bool,
}

impl Program {
    pub fn new(syntax: &Syntax) -> Result<Self> {
        let mut compiler = Compiler { steps: Vec::new(), loops: 0, groups: &syntax.groups, budget: 10_000 };
        compiler.accepting(&syntax.tree)?;
        let Compiler { mut steps, loops, .. } = compiler;
        for at in 0..steps.len() {
            let follow = matches!(steps[at], Step::Greedy(_) | Step::Lazy(_)).then(|| first_bytes(&steps, at + 1));
            if let (Step::Greedy(run) | Step::Lazy(run), Some(follow)) = (&mut steps[at], follow) {
                run.may_yield = (0..follow.len()).any(|byte| follow[byte] && run.set.may_start(byte));
                run.follow = follow;
            }
        }
        let sees_middles = |step: &Step| matches!(step, Step::Look { .. } | Step::Assert(Assertion::NoBoundary));
        Ok(Self {
            first: first_bytes(&steps, 0),
            lead: steps.iter().take_while(|step| matches!(step, Step::Save(_))).count(),
            min_len: syntax.tree.lengths().0 as usize,
            is_anchored: syntax.tree.is_anchored(),
            tries_middles: !syntax.steps_by_character && steps.iter().any(sees_middles),
            steps,
            loops,
        })
    }

    /// The one string that it matches, if it is just that.
    #[inline(always)]
    pub fn literal(&self) -> Option<&[u8]> {
        if let [Step::Literal(literal), Step::Accept] = &self.steps[..] { Some(literal) } else { None }
    }
}

/// The bytes before which the steps from `first` on may match.
fn first_bytes(steps: &[Step], first: usize) -> Box<Bytes> {
    let (mut bytes, mut is_seen, mut pending) = (Box::new([false; 256]), vec![false; steps.len()], vec![first]);
    while let Some(at) = pending.pop() {
        if std::mem::replace(&mut is_seen[at], true) {
            continue;
        }
        match &steps[at] {
            Step::Literal(literal) => bytes[usize::from(literal[0])] = true,
            Step::One(set) | Step::Greedy(Run { set, .. }) | Step::Lazy(Run { set, .. }) => {
                (0..bytes.len()).for_each(|byte| bytes[byte] |= set.may_start(byte));
                let may_be_empty =
                    matches!(steps[at], Step::Greedy(Run { min: 0, .. }) | Step::Lazy(Run { min: 0, .. }));
                pending.extend(may_be_empty.then_some(at + 1));
            }
            Step::Assert(Assertion::End) => {}
            Step::Assert(Assertion::LastLineEnd | Assertion::LineEnd) => {
                LINE_TERMINATOR_STARTS.into_iter().for_each(|byte| bytes[usize::from(byte)] = true);
            }
            Step::Look { behind: None, is_negated: false, .. } => pending.push(at + 1),
            Step::Assert(_) | Step::Save(_) | Step::Atomic { .. } => pending.push(at + 1),
            &Step::Fork(first, second) => pending.extend([first, second]),
            &Step::Loop { exit, .. } => pending.extend([at + 1, exit]),
            &Step::Jump(next) | &Step::Look { next, .. } => pending.push(next),
            Step::Accept => return Box::new([true; 256]),
        }
    }
    bytes
}

struct Compiler<'a> {
    steps: Vec<Step>,
    loops: usize,
    groups: &'a [Group],
    /// How many more nodes it may compile. A repeated group is written out.
    budget: usize,
}

impl Compiler<'_> {
    fn accepting(&mut self, node: &Node) -> Result<()> {
        self.compile(node)?;
        self.steps.push(Step::Accept);
        Ok(())
    }

    /// Appends a step whose targets are not yet known.
    fn placeholder(&mut self) -> usize {
        self.steps.push(Step::Accept);
        self.steps.len() - 1
    }

    fn compile(&mut self, node: &Node) -> Result<()> {
        self.budget = self.budget.checked_sub(1).map_or_else(|| refused("the pattern is too large"), Ok)?;
        match node {
            Node::Class(class) => self.steps.push(Step::One(Set::new(class))),
            Node::Assertion(assertion) => self.steps.push(Step::Assert(*assertion)),
            Node::Concat(parts) => {
                let sole = |part: &Node| if let Node::Class(class) = part { class.sole() } else { None };
                for parts in parts.chunk_by(|a, b| sole(a).and(sole(b)).is_some()) {
                    match parts.iter().map(sole).collect::<Option<String>>() {
                        Some(literal) => self.steps.push(Step::Literal(literal.into_bytes())),
                        None => self.compile(&parts[0])?,
                    }
                }
            }
            Node::Alternation(choices) => {
                let mut jumps = Vec::new();
                for choice in &choices[..choices.len() - 1] {
                    let fork = self.placeholder();
                    self.compile(choice)?;
                    jumps.push(self.placeholder());
                    self.steps[fork] = Step::Fork(fork + 1, self.steps.len());
                }
                self.compile(&choices[choices.len() - 1])?;
                jumps.into_iter().for_each(|jump| self.steps[jump] = Step::Jump(self.steps.len()));
            }
            Node::Group(index, body) => {
                let is_readable = self.groups[*index].is_readable;
                self.steps.extend(is_readable.then_some(Step::Save(2 * index)));
                self.compile(body)?;
                self.steps.extend(is_readable.then_some(Step::Save(2 * index + 1)));
            }
            Node::Repeat { body, min, max, is_greedy } => {
                self.repeat(body, *min, max.map(|max| max - min), *is_greedy)?
            }
            &Node::Look { ref body, is_behind, is_negated } => {
                let behind = match body.lengths() {
                    _ if !is_behind => None,
                    (min, Some(max @ ..0x1_0000)) => Some((min, max)),
                    _ => return refused("the pattern looks behind without bound"),
                };
                let at = self.placeholder();
                self.accepting(body)?;
                self.steps[at] = Step::Look { next: self.steps.len(), behind, is_negated };
            }
            Node::Atomic(body) => {
                let at = self.placeholder();
                self.accepting(body)?;
                self.steps[at] = Step::Atomic { next: self.steps.len() };
            }
        }
        Ok(())
    }

    fn repeat(&mut self, body: &Node, min: u32, more: Option<u32>, is_greedy: bool) -> Result<()> {
        if let Node::Class(class) = body
            && (is_greedy || more.is_none())
        {
            let run = Run { set: Set::new(class), min, more, follow: Box::new([true; 256]), may_yield: true };
            self.steps.push(if is_greedy { Step::Greedy(run) } else { Step::Lazy(run) });
            return Ok(());
        }
        (0..min).try_for_each(|_| self.compile(body))?;
        let mut forks = Vec::new();
        for _ in 0..more.unwrap_or(1) {
            forks.push(self.placeholder());
            self.compile(body)?;
        }
        self.steps.extend(more.is_none().then(|| Step::Jump(forks[0])));
        let exit = self.steps.len();
        for fork in forks {
            self.steps[fork] = match (is_greedy, more) {
                (true, None) => Step::Loop { exit, index: self.loops },
                (true, _) => Step::Fork(fork + 1, exit),
                (false, _) => Step::Fork(exit, fork + 1),
            };
        }
        self.loops += usize::from(is_greedy && more.is_none());
        Ok(())
    }
}
