//! The buffer of Spark's `approx_count_distinct`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::aggregate::GroupSketches;

use crate::aggregate::accumulator::as_struct;
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::signature::{Declaration, Signature, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let precision = ("precision", Type::Constant(&Type::Int64));
    let description =
        "A struct of the 64-bit words of Spark's HyperLogLog++ sketch, which has 2^`precision` registers.";
    vec![
        Definition {
            declaration: Declaration::spark("hyperloglog", description)
                .takes([precision, ("x", Type::Any)], Type::Struct)
                .nulls(Nulls::Never),
            bind: |call| Some(bind(call)?.ignores_duplicates()),
        },
        Definition {
            declaration: Declaration::spark(
                "merge_hyperloglogs",
                "The same of all the values that these words are of.",
            )
            .signature(Signature::new([precision, ("word", Type::Int64)], Type::Struct).variadic())
            .nulls(Nulls::Never),
            bind: |call| {
                let words = DataType::Struct(struct_fields(call.args[1..].to_vec()));
                Some(bind(call).filter(|bound| bound.result == words)?.takes_states())
            },
        },
    ]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let sketches = Sketches(GroupSketches::new(call.integer(0)?).ok()?);
    let result = DataType::Struct(struct_fields(sketches.state_types()));
    Some(Implementation::new(sketches, result).finish(as_struct).yields_buffer())
}

#[derive(Clone, Debug, PartialEq)]
struct Sketches(GroupSketches);

impl Accumulator for Sketches {
    fn name(&self) -> &'static str {
        "sketch"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Int64; self.0.width()]
    }

    fn resize(&mut self, groups: usize) {
        self.0.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.0.update(&rows.columns[0], rows.ids)?)
    }

    /// A sketch with a null in it is taken as empty.
    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let words = |column| match (rows.values::<i64>(column), &rows.nulls) {
            (words, Some(nulls)) => words.iter().zip(nulls).map(|(word, counts)| word * i64::from(counts)).collect(),
            (words, None) => words,
        };
        let columns = Vec::from_iter((0..rows.columns.len()).map(words));
        Ok(self.0.merge(&Vec::from_iter(columns.iter().map(|words| &words[..])), rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(self.0.get(groups)?.into_iter().map(|words| Arc::new(Int64Array::from(words)) as _).collect())
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(vec![self.0.width() * size_of::<i64>(); self.0.groups()])
    }
}
