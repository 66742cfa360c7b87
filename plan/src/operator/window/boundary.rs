//! Where partitions and groups of peers start and end. Peers are the rows of a partition that its order does not tell
//! apart.

use farro_expr::{Expr, Predicate, Program};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int8Type;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::buffer::{BooleanBuffer, ScalarBuffer};

use super::buffer::{Buffer, Cursor};
use crate::{Result, batch};

/// What starts at a row, as its mark says. The start of a partition is also that of its first peers.
pub(super) const PEERS: i8 = 1;
pub(super) const PARTITION: i8 = 2;

/// Finds the rows whose keys differ from those of the row before.
pub(super) struct Changes {
    keys: Program,
    /// On one row's keys followed by another's.
    same: Predicate,
    last: Option<RecordBatch>,
}

impl Changes {
    /// `None` if there are no keys.
    pub fn new(keys: &[Expr]) -> Option<Self> {
        let column = |at: usize| Expr::column(at, &keys[at % keys.len()].field("").with_nullable(true));
        let same = Expr::and((0..keys.len()).map(|at| column(at).null_safe_eq(column(keys.len() + at))))?;
        Some(Self { keys: Program::new(keys), same: Predicate::new(&same), last: None })
    }

    /// Marks those among `rows`, of which there is at least one, as the start of `kind`.
    pub fn mark(&mut self, rows: &RecordBatch, marks: &mut [i8], kind: i8) -> Result<()> {
        let keys = self.keys.evaluate(rows)?.iter().map(batch::flatten).collect::<Result<_, _>>()?;
        let (keys, pairs) = (batch::new(keys, marks.len()), marks.len() - 1);
        if let Some(last) = self.last.replace(keys.slice(pairs, 1))
            && self.differences(&last, &keys.slice(0, 1))?.value(0)
        {
            marks[0] = kind;
        }
        self.differences(&keys.slice(0, pairs), &keys.slice(1, pairs))?
            .set_indices()
            .for_each(|at| marks[at + 1] = kind);
        Ok(())
    }

    fn differences(&self, earlier: &RecordBatch, later: &RecordBatch) -> Result<BooleanBuffer> {
        Ok(!&self.same.evaluate(&batch::new([earlier.columns(), later.columns()].concat(), later.num_rows()))?)
    }
}

pub(super) fn marks(column: &ArrayRef) -> ScalarBuffer<i8> {
    column.as_primitive::<Int8Type>().values().clone()
}

/// The partition or the peers of the current row.
pub(super) struct Group {
    kind: i8,
    pub start: usize,
    /// The rows from `start` up to here are known to be in it.
    known: usize,
    is_whole: bool,
    marks: Cursor<ScalarBuffer<i8>>,
}

impl Group {
    pub fn new(kind: i8, marks_column: usize) -> Self {
        let marks = Cursor::new(marks_column, |column| Ok(marks(column)));
        Self { kind, start: 0, known: 1, is_whole: false, marks }
    }

    /// Goes on to the next row.
    #[inline]
    pub fn advance(&mut self, row: usize, mark: i8) {
        if mark >= self.kind {
            (self.start, self.is_whole) = (row, false);
        }
        self.known = self.known.max(row + 1);
    }

    #[inline]
    pub fn end(&mut self, buffer: &mut Buffer) -> Result<usize> {
        self.end_within(buffer, usize::MAX)
    }

    /// Its end or `limit`, whichever comes first. No row from `limit` on is asked of the buffer.
    #[inline]
    pub fn end_within(&mut self, buffer: &mut Buffer, limit: usize) -> Result<usize> {
        while !self.is_whole && self.known < limit && buffer.has(self.known)? {
            let (marks, at) = self.marks.seek(buffer, self.known)?;
            let next = marks[at..].iter().position(|&mark| mark >= self.kind);
            self.known += next.unwrap_or(marks.len() - at);
            self.is_whole = next.is_some();
        }
        self.is_whole |= self.known < limit;
        Ok(self.known.min(limit))
    }
}
