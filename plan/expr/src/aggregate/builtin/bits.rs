//! `bit_and`, `bit_or` and `bit_xor`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::grouped::fold;
use farro_kernels::spark::values::integers;

use super::sum::strict_cast;
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding, slide};
use crate::signature::{Declaration, Returns, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declare = |names: &'static [&'static str], description| {
        let declaration = Declaration::standard(names, description).and_spark(names[0]);
        declaration.takes([("x", Type::Integer)], Returns::Argument(0)).nulls(Nulls::Handled)
    };
    vec![
        Definition {
            declaration: declare(&["bit_and"], "The bits that every value has."),
            bind: |call| Some(bind(call, Operation::And)?.ignores_duplicates()),
        },
        Definition {
            declaration: declare(&["bit_or"], "The bits that any value has."),
            bind: |call| Some(bind(call, Operation::Or)?.ignores_duplicates()),
        },
        Definition {
            declaration: declare(&["bit_xor"], "The bits that an odd number of the values have."),
            bind: |call| bind(call, Operation::Xor),
        },
    ]
}

fn bind(call: &BindContext, operation: Operation) -> Option<Implementation> {
    let result = Some(call.args[0].clone()).filter(DataType::is_signed_integer)?;
    let implementation = Implementation::new(Bits { operation, states: Vec::new() }, result.clone());
    Some(implementation.finish(move |state| strict_cast(&state[0], &result)).null_if_empty().intermediate_value())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Operation {
    And,
    Or,
    Xor,
}

impl Operation {
    fn identity(self) -> i64 {
        -i64::from(self == Self::And)
    }

    #[inline(always)]
    fn apply(self, ours: i64, theirs: i64) -> i64 {
        match self {
            Self::And => ours & theirs,
            Self::Or => ours | theirs,
            Self::Xor => ours ^ theirs,
        }
    }
}

/// Values keep their sign's bits, so a state fits the type of its values.
#[derive(Clone, Debug, PartialEq)]
struct Bits {
    operation: Operation,
    states: Vec<i64>,
}

impl Accumulator for Bits {
    fn name(&self) -> &'static str {
        "bits"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Int64]
    }

    fn resize(&mut self, groups: usize) {
        self.states.resize(groups, self.operation.identity());
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let (values, operation) = (integers(&rows.columns[0]).expect("it was bound to integers"), self.operation);
        Ok(fold(rows.groups(), &mut self.states, |bits, row| *bits = operation.apply(*bits, values[row]))?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(Int64Array::from(self.states[groups].to_vec()))])
    }

    fn bytes(&self) -> usize {
        self.states.capacity() * size_of::<i64>()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let (values, operation) = (arguments[0].values(1, |page| strict_cast(&page, &DataType::Int64)), self.operation);
        let mut bits = slide(operation.identity(), values, move |ours, theirs| Ok(operation.apply(ours, theirs)));
        Ok(Some(Sliding::Values(Box::new(move |frames| Ok(vec![Arc::new(Int64Array::from(bits(frames)?)) as _])))))
    }
}
