//! The aggregates that pick a value by its keys: `first_value`, `last_value`, and Spark's `max_by` and `min_by`.

use std::ops::Range;
use std::sync::Arc;

use arrow_row::{RowConverter, SortField};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray};
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::compat::nullif::nullif;
use farro_kernels::slice::aggregate::grouped::Pick;
use farro_kernels::spark::aggregate::GroupPicksBy;
use farro_kernels::spark::order::normalize;

use super::pick::{picking, sliding};
use crate::aggregate::accumulator::as_struct;
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding};
use crate::signature::{Declaration, Returns, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let standard = |names, description| {
        Declaration::standard(names, description).takes([("x", Type::Any)], Returns::Argument(0)).nulls(Nulls::Handled)
    };
    let spark = |name, description, returns| {
        Declaration::spark(name, description)
            .takes([("x", Type::Any), ("key", Type::Any)], returns)
            .nulls(Nulls::Handled)
    };
    let pair = || Returns::Derived(Type::Struct, "struct<any1?,any2?>".into());
    vec![
        Definition {
            declaration: standard(&["first_value"], "`x` of the first row in the call's order, even if it is null."),
            bind: |call| at_end(call, false),
        },
        Definition {
            declaration: standard(&["last_value"], "The same of the last row."),
            bind: |call| at_end(call, true),
        },
        Definition {
            declaration: spark(
                "value_at_max",
                "`x` of the last row with the greatest `key`, even if it is null.",
                Returns::Argument(0),
            ),
            bind: |call| value_at(call, true),
        },
        Definition {
            declaration: spark("value_at_min", "The same with the least `key`.", Returns::Argument(0)),
            bind: |call| value_at(call, false),
        },
        Definition {
            declaration: spark("max_by", "`value_at_max`, and that `key`.", pair()),
            bind: |call| with_key(call, true),
        },
        Definition {
            declaration: spark("min_by", "`value_at_min`, and that `key`.", pair()),
            bind: |call| with_key(call, false),
        },
    ]
}

fn at_end(call: &BindContext, last: bool) -> Option<Implementation> {
    let value = call.args[0].clone();
    let implementation = if call.order.is_empty() {
        let (pick, row) =
            (if last { Pick::Last } else { Pick::First }, DataType::Struct(struct_fields([value.clone()])));
        picking(pick, row, value)?.finish(|state| field(&state[0], state[0].as_struct().column(0)))
    } else {
        Implementation::new(PicksBy::new(last, &[value.clone(), DataType::BinaryView], call.order)?, value)
    };
    Some(implementation.ordered().single_phase())
}

/// The values, but null where their structs are.
fn field(structs: &ArrayRef, values: &ArrayRef) -> Result<ArrayRef> {
    Ok(nullif(values, &farro_kernels::arrow::arith::boolean::is_null(structs)?)?)
}

fn value_at(call: &BindContext, greatest: bool) -> Option<Implementation> {
    Some(Implementation::new(PicksBy::new(greatest, call.args, &[])?, call.args[0].clone()).single_phase())
}

fn with_key(call: &BindContext, greatest: bool) -> Option<Implementation> {
    let result = DataType::Struct(struct_fields(call.args.to_vec()));
    Some(Implementation::new(PicksBy::new(greatest, call.args, &[])?, result).finish(as_struct).yields_buffer())
}

#[derive(Clone, Debug, PartialEq)]
struct PicksBy {
    greatest: bool,
    /// Of the value and the key.
    types: Vec<DataType>,
    /// If there is one, each row is a struct of the value and such keys, which are encoded as one.
    order: Vec<(DataType, SortOptions)>,
    picks: GroupPicksBy,
}

impl PicksBy {
    fn new(greatest: bool, types: &[DataType], order: &[(DataType, SortOptions)]) -> Option<Self> {
        let picks = GroupPicksBy::new(greatest, &types[0], types.get(1)?).ok()?;
        Some(Self { greatest, types: types.to_vec(), order: order.to_vec(), picks })
    }
}

impl Accumulator for PicksBy {
    fn name(&self) -> &'static str {
        "pick_by"
    }

    fn state_types(&self) -> Vec<DataType> {
        self.types.clone()
    }

    fn resize(&mut self, groups: usize) {
        self.picks.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        if self.order.is_empty() {
            return self.merge(rows);
        }
        let (value, keys) = rows.columns[0].as_struct().columns().split_first().expect("a row has its value");
        let fields = self.order.iter().map(|(key, order)| SortField::new_with_options(key.clone(), *order));
        let keys = keys.iter().map(normalize).collect::<Result<Vec<_>, _>>()?;
        let keys = RowConverter::new(fields.collect())?.convert_columns(&keys)?;
        let keys: ArrayRef = Arc::new(BinaryViewArray::from_iter_values(keys.iter().map(|key| key.data())));
        Ok(self.picks.update(value, &field(&rows.columns[0], &keys)?, rows.ids)?)
    }

    /// Only a null key makes a row not count.
    fn merge(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.picks.update(&rows.columns[0], &rows.columns[1], rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(self.picks.get(groups)?.into())
    }

    fn bytes(&self) -> usize {
        self.picks.bytes()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let pick = if self.greatest { Pick::Greatest } else { Pick::Least };
        arguments.get(1).map(|keys| sliding(keys, pick, true)).transpose()
    }
}
