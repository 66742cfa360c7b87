//! The buffer of Spark's `PivotFirst`.

use std::ops::Range;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::aggregate::GroupPivots;

use crate::aggregate::accumulator::as_struct;
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::signature::{Declaration, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let description = "A struct with a field for each of the distinct `labels`: the last `x` that is not null among the \
        rows with that `label`, which may be null.";
    let declaration = Declaration::spark("pivot", description)
        .takes([("label", Type::Any), ("x", Type::Any), ("labels", Type::Constant(&Type::List))], Type::Struct)
        .nulls(Nulls::Handled);
    vec![Definition { declaration, bind }]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let labels = call.constant(2)?.array().as_list::<i32>().iter().next()?;
    let labels = labels.filter(|labels| !labels.is_empty() && labels.data_type().equals_datatype(&call.args[0]))?;
    let types = vec![call.args[1].clone(); labels.len()];
    let result = DataType::Struct(struct_fields(types.clone()));
    let pivots = Pivots { types, pivots: GroupPivots::new(labels, &call.args[1]).ok()?, groups: 0 };
    Some(Implementation::new(pivots, result).finish(as_struct).yields_buffer())
}

#[derive(Clone, Debug, PartialEq)]
struct Pivots {
    types: Vec<DataType>,
    pivots: GroupPivots,
    groups: usize,
}

impl Accumulator for Pivots {
    fn name(&self) -> &'static str {
        "pivot"
    }

    fn state_types(&self) -> Vec<DataType> {
        self.types.clone()
    }

    fn resize(&mut self, groups: usize) {
        self.groups = groups;
        self.pivots.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.pivots.update(&rows.columns[0], &rows.columns[1], rows.ids)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.pivots.merge(rows.columns, rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(self.pivots.get(groups)?)
    }

    fn bytes(&self) -> usize {
        self.pivots.bytes()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(vec![self.types.len() * self.types[0].primitive_width().unwrap_or(16); self.groups])
    }
}
