//! Keeps the order of a join that goes to disk: both sides' rows are numbered, and the output is sorted by the numbers.

use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::array::{ArrayRef, Int64Array};
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef, SortOptions};

use super::{JoinSpec, Side};
use crate::batch;
use crate::exec::{BoxOperator, map};
use crate::rel::SortKey;

/// A join whose inputs come from [`number_rows`], and whose output ends in the numbers that order it.
pub(crate) struct OrderedJoin {
    pub spec: JoinSpec,
    pub schema: SchemaRef,
    pub keys: Vec<SortKey>,
}

impl OrderedJoin {
    /// `schema` is that of the output of `spec`, which is to follow the order of the side `streamed`.
    pub fn new(spec: &JoinSpec, schema: &Schema, streamed: Side) -> Self {
        let number = Arc::new(Field::new("row number", DataType::Int64, true));
        let extended = |schema: &Schema, count| {
            let fields = schema.fields().iter().cloned().chain(std::iter::repeat_n(number.clone(), count));
            Arc::new(Schema::new(fields.collect::<Vec<_>>()))
        };
        let widths = [0, 1].map(|side| spec.inputs[side].fields().len());
        let past = |width: usize| move |column: usize| column + usize::from(column >= width);
        let (first_width, numbers) = if spec.yields_pairs() {
            let numbers = [widths[0], widths[0] + 1 + widths[1]];
            (widths[0], vec![numbers[streamed], numbers[1 - streamed]])
        } else {
            let kept = widths[Side::from(spec.emit(0) == super::Emit::Nothing)];
            (kept, vec![kept])
        };
        let key = |(at, descending): (usize, bool)| SortKey {
            expr: Expr::column(spec.projection.len() + at, &number),
            options: SortOptions { descending, nulls_first: false },
        };
        Self {
            keys: (0..numbers.len()).zip([false, spec.reverses_matches()]).map(key).collect(),
            schema: extended(schema, numbers.len()),
            spec: JoinSpec {
                residual: spec.residual.as_ref().map(|residual| residual.remap(past(widths[0]))),
                inputs: [0, 1].map(|side| extended(&spec.inputs[side], 1)),
                projection: spec.projection.iter().copied().map(past(first_width)).chain(numbers).collect(),
                ..spec.clone()
            },
        }
    }
}

/// Adds a column that counts up through the rows of one input after another.
pub(crate) fn number_rows(inputs: Vec<BoxOperator>) -> Vec<BoxOperator> {
    let numbered = |(task, input): (i64, BoxOperator)| {
        let mut next = task << 48;
        map(input, move |batch| {
            let first = next;
            next += batch.num_rows() as i64;
            let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(first..next));
            Ok(batch::new([batch.columns(), &[numbers]].concat(), batch.num_rows()))
        })
    };
    (0..).zip(inputs).map(numbered).collect()
}
