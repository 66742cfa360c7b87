//! Window functions over sorted rows.
//!
//! The input goes through a `buffer` of pages, whatever its partitions. Each function reads it through cursors, as far
//! ahead as it must, and a page is dropped once all have passed it. So what needs no distant row streams, and what does
//! spills the pages that the memory cannot hold.

mod boundary;
mod buffer;
mod file;
mod frame;
mod gather;
mod pick;
mod rank;
mod slide;
mod total;

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use farro_expr::{Expr, Program};
use farro_kernels::arrow::array::{ArrayRef, Int8Array, Int64Array, RecordBatch, new_empty_array};
use farro_kernels::arrow::schema::{DataType, SchemaRef};

use self::boundary::{Changes, PARTITION, PEERS};
use self::buffer::Buffer;
use self::frame::Frames;
use self::gather::Gather;
use self::pick::Picker;
use self::rank::Ranker;
use self::total::Total;
use crate::batch::RowSizes;
use crate::exec::{BoxOperator, Context, Operator, from_iter, sequence};
use crate::rel::{AggregateKind, Frame, WindowCall, WindowFunction, WindowSpec};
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
    let mut setup =
        Setup { spec: &spec, columns: Expr::all_columns(&schema), args: BTreeSet::new(), frames: Vec::new() };
    let calls = spec.calls.iter().map(|call| setup.call(call)).collect::<Result<_>>()?;
    let Setup { columns, args, frames, .. } = setup;
    let types = [DataType::Int8].into_iter().chain(columns.iter().map(|column| column.data_type().clone()));
    let buffer = Buffer::new(context, pages(input, &spec, &columns, args.into_iter().collect()), types.collect());
    Ok(Box::new(Window { buffer, width: schema.fields().len(), frames, calls, rows: 0..0, inputs: Vec::new() }))
}

/// The input's batches as pages. `args` are the columns of a page that cursors read.
fn pages(mut input: BoxOperator, spec: &WindowSpec, columns: &[Expr], args: Vec<usize>) -> BoxOperator {
    let needs_peers = spec.calls.iter().any(WindowCall::needs_peers);
    let order: Vec<_> = spec.order.iter().filter(|_| needs_peers).map(|key| key.expr.clone()).collect();
    let mut changes = [(Changes::new(&order), PEERS), (Changes::new(&spec.partition), PARTITION)];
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
        for (changes, kind) in &mut changes {
            changes.iter_mut().try_for_each(|changes| changes.mark(&rows, &mut marks, *kind))?;
        }
        let marks: ArrayRef = Arc::new(Int8Array::from(marks));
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

/// How a call gets its values. A number is the place of its frames among the window's.
enum Source {
    Rank(Ranker),
    Total(usize, Total),
    Overflows(usize),
    Pick { frames: usize, picker: Picker, picks: Vec<Option<usize>>, gather: Gather },
}

struct Call {
    source: Source,
    /// Its values for some of the next rows to be yielded.
    ready: ArrayRef,
}

/// Collects the columns and the frames that the calls need, each once.
struct Setup<'a> {
    spec: &'a WindowSpec,
    columns: Vec<Expr>,
    /// The columns of a page that cursors read.
    args: BTreeSet<usize>,
    frames: Vec<Frames>,
}

impl Setup<'_> {
    fn column(&mut self, expr: &Expr) -> usize {
        let found = expr.as_column().or_else(|| self.columns.iter().position(|known| known == expr));
        let column = 1 + found.unwrap_or_else(|| {
            self.columns.push(expr.clone());
            self.columns.len() - 1
        });
        self.args.insert(column);
        column
    }

    fn frames(&mut self, frame: Frame) -> usize {
        self.frames.iter().position(|known| known.frame == frame).unwrap_or_else(|| {
            let key = self.spec.order.first().filter(|_| frame.measures_the_key());
            let key = key.map(|key| (key, self.column(&key.expr)));
            self.frames.push(Frames::new(frame, MARKS, key));
            self.frames.len() - 1
        })
    }

    fn call(&mut self, call: &WindowCall) -> Result<Call> {
        let source = match &call.function {
            &WindowFunction::Ranking(ranking) => Source::Rank(Ranker::new(ranking, MARKS)),
            &WindowFunction::Nth(position) => self.pick(call, |_| Ok(pick::nth(position)))?,
            WindowFunction::OverflowingOffset => Source::Overflows(self.frames(call.frame)),
            WindowFunction::Aggregate(function) => match function.kind {
                AggregateKind::First => self.pick(call, |column| Ok(pick::outermost(column, false)))?,
                AggregateKind::Last => self.pick(call, |column| Ok(pick::outermost(column, true)))?,
                AggregateKind::Min => {
                    self.pick(call, |column| pick::extreme(column, &function.input, Ordering::Less))?
                }
                AggregateKind::Max => {
                    self.pick(call, |column| pick::extreme(column, &function.input, Ordering::Greater))?
                }
                AggregateKind::Count => {
                    let counted = Expr::and(call.args.iter().map(|arg| arg.is_null().not()));
                    Source::Total(self.frames(call.frame), total::count(counted.map(|counted| self.column(&counted))))
                }
                _ => Source::Total(self.frames(call.frame), total::sum(function, self.column(&call.args[0]))),
            },
        };
        Ok(Call { source, ready: new_empty_array(&DataType::Null) })
    }

    fn pick(&mut self, call: &WindowCall, picker: impl FnOnce(usize) -> Result<Picker>) -> Result<Source> {
        let (column, default) = (self.column(&call.args[0]), call.args.get(1).map(|default| self.column(default)));
        let max_bytes = batch::MAX_BYTES.div_ceil(self.spec.calls.len());
        let gather = Gather::new(column, call.args[0].data_type(), default, max_bytes);
        Ok(Source::Pick { frames: self.frames(call.frame), picker: picker(column)?, picks: Vec::new(), gather })
    }
}

struct Window {
    buffer: Buffer,
    width: usize,
    frames: Vec<Frames>,
    calls: Vec<Call>,
    /// The rows of the current page that are yet to be yielded, and the input's columns for them.
    rows: Range<usize>,
    inputs: Vec<ArrayRef>,
}

impl Window {
    fn start_page(&mut self) -> Result<()> {
        let (buffer, first) = (&mut self.buffer, self.rows.end);
        self.rows = buffer.page_rows(first);
        let marks = boundary::marks(&buffer.column(first, MARKS)?);
        self.frames.iter_mut().try_for_each(|frames| frames.advance(buffer, first, &marks))?;
        for Call { source, ready } in &mut self.calls {
            match source {
                Source::Rank(ranker) => *ready = ranker.values(buffer, first, &marks)?,
                Source::Total(frames, total) => *ready = total(buffer, &self.frames[*frames].ranges)?,
                Source::Overflows(frames) => *ready = Arc::new(Int64Array::from_iter(&self.frames[*frames].overflows)),
                Source::Pick { frames, picker, picks, .. } => *picks = picker(buffer, &self.frames[*frames].ranges)?,
            }
        }
        self.inputs = (1..=self.width).map(|column| buffer.column(first, column)).collect::<Result<_>>()?;
        Ok(())
    }
}

impl Operator for Window {
    fn next(&mut self) -> Result<Option<RecordBatch>> {
        if self.rows.is_empty() {
            self.buffer.release(self.frames.iter().map(Frames::first_needed).fold(self.rows.end, usize::min));
            if !self.buffer.has(self.rows.end)? {
                self.buffer.release(self.rows.end);
                return Ok(None);
            }
            self.start_page()?;
        }
        let mut count = self.rows.len();
        for Call { source, ready } in &mut self.calls {
            if let Source::Pick { picks, gather, .. } = source
                && ready.is_empty()
            {
                *ready = gather.next(&mut self.buffer, self.rows.start, &picks[picks.len() - self.rows.len()..])?;
            }
            count = count.min(ready.len());
        }
        self.rows.start += count;
        let columns = self.inputs.iter_mut().chain(self.calls.iter_mut().map(|call| &mut call.ready)).map(|rest| {
            let part = rest.slice(0, count);
            *rest = rest.slice(count, rest.len() - count);
            part
        });
        Ok(Some(batch::new(columns.collect(), count)))
    }
}
