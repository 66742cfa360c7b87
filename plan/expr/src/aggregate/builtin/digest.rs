//! The buffer of Spark's `approx_percentile`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::array::builder::BinaryViewBuilder;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::grouped::fold;
use farro_kernels::spark::aggregate::{Digest, doubles};

use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::array::flatten;
use crate::signature::{Declaration, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declare = |name, description, parameter| {
        let parameters = [parameter, ("accuracy", Type::Constant(&Type::Int64))];
        Declaration::spark(name, description).takes(parameters, Type::Binary).nulls(Nulls::Never)
    };
    vec![
        Definition {
            declaration: declare(
                "digest",
                "Spark's serialized summary of the values, whose ranks are off by at most their number over `accuracy`.",
                ("x", Type::OneOf(&[Type::Number, Type::Instant])),
            ),
            bind,
        },
        Definition {
            declaration: declare(
                "merge_digests",
                "The same of all the values that these are of.",
                ("digest", Type::Binary),
            ),
            bind: |call| Some(bind(call)?.takes_states()),
        },
    ]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let accuracy = call.integer::<u32>(1).filter(|&accuracy| accuracy > 0)?;
    let digests = Digests { empty: Digest::new(1.0 / f64::from(accuracy)), digests: Vec::new(), heap: 0 };
    Some(Implementation::new(digests, DataType::BinaryView).yields_buffer())
}

#[derive(Clone, Debug, PartialEq)]
struct Digests {
    empty: Digest,
    digests: Vec<Digest>,
    heap: usize,
}

impl Digests {
    fn for_each(&mut self, rows: &Rows, mut change: impl FnMut(&mut Digest, usize)) -> Result<()> {
        Ok(fold(rows.groups(), &mut self.digests, |digest, row| {
            self.heap -= digest.bytes();
            change(digest, row);
            self.heap += digest.bytes();
        })?)
    }
}

impl Accumulator for Digests {
    fn name(&self) -> &'static str {
        "digest"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::BinaryView]
    }

    fn resize(&mut self, groups: usize) {
        self.digests.resize(groups, self.empty.clone());
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let values = doubles(&rows.columns[0])?;
        self.for_each(rows, |digest, row| digest.insert(values[row]))
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let (states, mut outcome) = (flatten(&rows.columns[0])?, Ok(()));
        let states = states.as_binary_view();
        self.for_each(rows, |digest, row| match Digest::read(states.value(row)) {
            Ok(theirs) => digest.merge(theirs),
            Err(error) => outcome = Err(error),
        })?;
        Ok(outcome?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let (mut states, mut bytes) = (BinaryViewBuilder::with_capacity(groups.len()), Vec::new());
        for digest in &self.digests[groups] {
            bytes.clear();
            digest.write(&mut bytes);
            states.try_append_value(&bytes)?;
        }
        Ok(vec![Arc::new(states.finish())])
    }

    fn bytes(&self) -> usize {
        self.digests.capacity() * size_of::<Digest>() + self.heap
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.digests.iter().map(Digest::size).collect())
    }
}
