//! Where partitions and groups of peers start and end. Peers are the rows of a partition that its order does not tell
//! apart.

use std::ops::Range;

use farro_expr::{Expr, Predicate, Program};
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::UInt8Type;
use farro_kernels::arrow::buffer::ScalarBuffer;
use farro_kernels::slice::window::{self, UNKNOWN_END};

use super::MARKS;
use super::buffer::Buffer;
use crate::rel::WindowCall;
use crate::{Result, batch};

/// What starts at a row, as its mark says. The start of a partition is also that of its first peers.
pub(super) const PEERS: u8 = 1;
pub(super) const PARTITION: u8 = 2;

/// Finds the rows whose keys differ from those of the row before.
pub(super) struct Changes {
    level: u8,
    keys: Program,
    /// On one row's keys followed by another's.
    same: Predicate,
    last: Option<RecordBatch>,
}

impl Changes {
    /// `None` if there are no keys.
    pub fn new(keys: &[Expr], level: u8) -> Option<Self> {
        let column = |at: usize| Expr::column(at, &keys[at % keys.len()].field("").with_nullable(true));
        let same = Expr::and((0..keys.len()).map(|at| column(at).null_safe_eq(column(keys.len() + at))))?;
        Some(Self { level, keys: Program::new(keys), same: Predicate::new(&same), last: None })
    }

    /// Marks those among `rows`, of which there is at least one.
    pub fn mark(&mut self, rows: &RecordBatch, marks: &mut [u8]) -> Result<()> {
        let keys = self.keys.evaluate(rows)?.iter().map(batch::flatten).collect::<Result<_, _>>()?;
        let (keys, pairs) = (batch::new(keys, marks.len()), marks.len() - 1);
        if let Some(last) = self.last.replace(keys.slice(pairs, 1)) {
            self.compare(&last, &keys.slice(0, 1), &mut marks[..1])?;
        }
        self.compare(&keys.slice(0, pairs), &keys.slice(1, pairs), &mut marks[1..])
    }

    fn compare(&self, earlier: &RecordBatch, later: &RecordBatch, marks: &mut [u8]) -> Result<()> {
        let differ = !&self.same.evaluate(&batch::new([earlier.columns(), later.columns()].concat(), marks.len()))?;
        Ok(window::mark((&differ).into(), self.level, marks)?)
    }
}

/// The partition and the peers of each row of the current page.
pub(super) struct Boundaries {
    pub partitions: Groups,
    pub peers: Groups,
    needs_peers: bool,
}

impl Boundaries {
    pub fn new(calls: &[WindowCall], buffer: &Buffer) -> Self {
        let groups = |level, lookahead: fn(&WindowCall) -> usize| Groups {
            level,
            lookahead: calls.iter().map(lookahead).max().unwrap_or(0),
            buffer: buffer.clone(),
            ranges: Vec::new(),
            known: 0,
            is_whole: false,
        };
        Self {
            partitions: groups(PARTITION, WindowCall::partition_lookahead),
            peers: groups(PEERS, WindowCall::peers_lookahead),
            needs_peers: calls.iter().any(WindowCall::needs_peers),
        }
    }

    /// Goes on to the page that starts at `first`, and gives its rows.
    pub fn advance(&mut self, first: usize) -> Result<Range<usize>> {
        let marks = self.partitions.marks_from(first)?;
        self.partitions.advance(first, &marks)?;
        if self.needs_peers {
            self.peers.advance(first, &marks)?;
        }
        Ok(first..first + marks.len())
    }
}

/// Partitions, or groups of peers.
pub(super) struct Groups {
    level: u8,
    /// How many rows past a page to search for the end of its last group. Beyond them it is [`UNKNOWN_END`].
    lookahead: usize,
    buffer: Buffer,
    /// Those of the current page's rows.
    pub ranges: Vec<Range<usize>>,
    /// The last of those goes on at least to here, and no further if it is whole.
    known: usize,
    is_whole: bool,
}

impl Groups {
    /// The marks from `row` to the end of its page.
    fn marks_from(&self, row: usize) -> Result<ScalarBuffer<u8>> {
        let (rows, marks) = self.buffer.page(row, MARKS)?;
        Ok(marks.as_primitive::<UInt8Type>().values().slice(row - rows.start, rows.end - row))
    }

    fn advance(&mut self, first: usize, marks: &[u8]) -> Result<()> {
        let page_end = first + marks.len();
        if self.known < page_end {
            (self.known, self.is_whole) = (page_end, false);
        }
        self.reaches(page_end.saturating_add(self.lookahead))?;
        let outer =
            self.ranges.last().map_or(0, |last| last.start)..if self.is_whole { self.known } else { UNKNOWN_END };
        self.ranges.resize(marks.len(), 0..0);
        Ok(window::groups(marks, self.level, first, outer, &mut self.ranges)?)
    }

    /// Whether the page's last group has every row before `end`. No later row is asked of the buffer.
    #[inline]
    pub fn reaches(&mut self, end: usize) -> Result<bool> {
        while !self.is_whole && self.known < end {
            self.search_page()?;
        }
        Ok(self.known >= end)
    }

    fn search_page(&mut self) -> Result<()> {
        if !self.buffer.has(self.known)? {
            self.is_whole = true;
            return Ok(());
        }
        let marks = self.marks_from(self.known)?;
        let next = window::next_start(&marks, self.level);
        (self.known, self.is_whole) = (self.known + next.unwrap_or(marks.len()), next.is_some());
        Ok(())
    }
}
