//! Window functions over sorted rows.
//!
//! The input goes through a `buffer` of pages, whatever its partitions. Each function reads it through cursors, as far
//! ahead as it must, and a page is dropped once all have passed it. So what needs no distant row streams, and what does
//! spills the pages that the memory cannot hold.

mod boundary;
mod buffer;
mod evaluator;
mod frame;
mod gather;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use farro_expr::aggregate::Column;
use farro_expr::{Expr, Program, index_or_push};
use farro_kernels::arrow::array::{ArrayRef, RecordBatch, UInt8Array, new_empty_array};
use farro_kernels::arrow::schema::{DataType, SchemaRef};

use self::boundary::{Boundaries, Changes, PARTITION, PEERS};
use self::buffer::Buffer;
use self::evaluator::Evaluator;
use self::frame::Frames;
use crate::batch::RowSizes;
use crate::exec::{BoxOperator, Context, Operator, from_iter, sequence};
use crate::rel::{Frame, WindowCall, WindowSpec};
use crate::{Result, batch};

/// Each cursor keeps a page of its column, so a full batch of long arguments is cut into this many.
const PAGES_IN_A_BATCH: usize = 16;

/// A page has the marks of what starts at each row, then the input's columns, then any arguments that those lack.
const MARKS: usize = 0;

pub(crate) fn window(
    context: Context,
    input: BoxOperator,
    schema: SchemaRef,
    spec: Arc<WindowSpec>,
) -> Result<BoxOperator> {
    let mut builder = Builder {
        spec: &spec,
        buffer: Buffer::new(context),
        columns: Expr::all_columns(&schema),
        args: BTreeSet::new(),
        frames: Vec::new(),
    };
    let evaluators = spec.calls.iter().map(|call| Evaluator::new(call, &mut builder)).collect::<Result<Vec<_>>>()?;
    let Builder { buffer, columns, args, frames, .. } = builder;
    let types = [DataType::UInt8].into_iter().chain(columns.iter().map(|column| column.data_type().clone()));
    buffer.open(pages(input, &spec, &columns, args.into_iter().collect()), types.collect());
    Ok(Box::new(Window {
        boundaries: Boundaries::new(&spec.calls, &buffer),
        pending: vec![new_empty_array(&DataType::Null); schema.fields().len() + evaluators.len()],
        buffer,
        frames,
        evaluators,
        page: 0..0,
        row: 0,
    }))
}

/// The input's batches as pages. `args` are the columns of a page that cursors read.
fn pages(mut input: BoxOperator, spec: &WindowSpec, columns: &[Expr], args: Vec<usize>) -> BoxOperator {
    let needs_peers = spec.calls.iter().any(WindowCall::needs_peers);
    let order: Vec<_> = spec.order.iter().filter(|_| needs_peers).map(|key| key.expr.clone()).collect();
    let mut changes = [Changes::new(&order, PEERS), Changes::new(&spec.partition, PARTITION)];
    let columns = Program::new(columns);
    sequence(move || {
        let rows = loop {
            match input.next()? {
                Some(rows) if rows.num_rows() == 0 => {}
                Some(rows) => break rows,
                None => return Ok(None),
            }
        };
        let mut marks = vec![0; rows.num_rows()];
        changes.iter_mut().flatten().try_for_each(|changes| changes.mark(&rows, &mut marks))?;
        let marks: ArrayRef = Arc::new(UInt8Array::from(marks));
        let all = batch::new([vec![marks], columns.evaluate(&rows)?].concat(), rows.num_rows());
        let sizes = RowSizes::new(&args.iter().map(|&arg| all.column(arg).clone()).collect::<Vec<_>>());
        let cuts = if sizes.is_narrow() {
            sizes.cuts(all.num_rows())
        } else {
            batch::cuts((0..all.num_rows()).map(|row| sizes.of(row).saturating_mul(PAGES_IN_A_BATCH)))
        };
        Ok(Some(from_iter(cuts.into_iter().map(move |rows| Ok(all.slice(rows.start, rows.len()))))))
    })
}

/// Collects the columns and the frames that the calls need, each once.
struct Builder<'a> {
    spec: &'a WindowSpec,
    buffer: Buffer,
    columns: Vec<Expr>,
    /// The columns of a page that cursors read.
    args: BTreeSet<usize>,
    frames: Vec<Frames>,
}

impl Builder<'_> {
    fn column(&mut self, expr: &Expr) -> Column {
        let column = 1 + expr.as_column().unwrap_or_else(|| index_or_push(&mut self.columns, expr.clone()));
        self.args.insert(column);
        self.buffer.column(column, expr.data_type())
    }

    /// Their position among the window's.
    fn frames(&mut self, frame: Frame) -> usize {
        self.frames.iter().position(|known| known.frame == frame).unwrap_or_else(|| {
            let order = &self.spec.order;
            let frames = Frames::new(frame, |at| (order[at].options, self.column(&order[at].expr)));
            self.frames.push(frames);
            self.frames.len() - 1
        })
    }
}

struct Window {
    buffer: Buffer,
    boundaries: Boundaries,
    frames: Vec<Frames>,
    evaluators: Vec<Evaluator>,
    /// The rows of the current page, and the next of them to be yielded.
    page: Range<usize>,
    row: usize,
    /// For each output column, its values for some of the rows from there on.
    pending: Vec<ArrayRef>,
}

impl Window {
    /// Goes on to the next page, if there is one.
    fn advance(&mut self) -> Result<bool> {
        self.buffer.release(self.frames.iter().map(Frames::first_needed).fold(self.row, usize::min));
        if !self.buffer.has(self.row)? {
            self.buffer.release(self.row);
            return Ok(false);
        }
        self.page = self.boundaries.advance(self.row)?;
        self.frames.iter_mut().try_for_each(|frames| frames.advance(self.row, &mut self.boundaries))?;
        for input in 0..self.pending.len() - self.evaluators.len() {
            self.pending[input] = self.buffer.page(self.row, 1 + input)?.1;
        }
        Ok(true)
    }
}

impl Operator for Window {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        if self.row == self.page.end && !self.advance()? {
            return Ok(None);
        }
        let (mut count, done) = (self.page.end - self.row, self.row - self.page.start);
        let results = self.pending.len() - self.evaluators.len();
        for (evaluator, pending) in self.evaluators.iter_mut().zip(&mut self.pending[results..]) {
            if pending.is_empty() {
                *pending = evaluator.evaluate(self.page.start, done, &self.boundaries, &self.frames)?;
            }
            count = count.min(pending.len());
        }
        self.row += count;
        let columns = self.pending.iter_mut().map(|rest| {
            let part = rest.slice(0, count);
            *rest = rest.slice(count, rest.len() - count);
            part
        });
        Ok(Some(batch::new(columns.collect(), count)))
    }
}
