//! The aggregates that keep every value: `array_agg`, `string_agg` and Spark's `collect_list`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, ListArray};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::spark::aggregate::{GroupLists, join_lists, sort_lists};

use super::sum::strict_cast;
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::signature::{Declaration, Returns, Type};
use crate::types::struct_fields;
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    vec![
        Definition {
            declaration: Declaration::standard(&["array_agg"], "The values, nulls included, in the call's order.")
                .takes([("x", Type::Any)], Type::List)
                .nulls(Nulls::Handled),
            bind: |call| {
                in_order(call, DataType::new_list(call.args[0].clone(), true), |lists| {
                    let is_empty = lists.offsets().lengths().map(|length| Some(length == 0));
                    Ok(nullif(&lists, &BooleanArray::from_iter(is_empty))?)
                })
            },
        },
        Definition {
            declaration: Declaration::standard(
                &["string_agg"],
                "The strings in the call's order, with `separator` between.",
            )
            .takes([("x", Type::String), ("separator", Type::Constant(&Type::String))], Type::String)
            .nulls(Nulls::Handled),
            bind: |call| {
                let separator = call.constant(1)?.as_str().unwrap_or_default().to_owned();
                in_order(call, DataType::Utf8View, move |lists| {
                    strict_cast(&join_lists(&lists, separator.as_bytes())?, &DataType::Utf8View)
                })
            },
        },
        Definition {
            declaration: Declaration::spark("collect_list", "The values, in the order of their rows.")
                .takes([("x", Type::Any)], Type::List)
                .nulls(Nulls::Never),
            bind: |call| Some(collecting(&call.args[0])),
        },
        Definition {
            declaration: Declaration::spark("merge_lists", "The items of all the lists, in the order of their rows.")
                .takes([("list", Type::List)], Returns::Argument(0))
                .nulls(Nulls::Never),
            bind: |call| Some(collecting(item_type(&call.args[0])?).takes_states()),
        },
    ]
}

pub(super) fn item_type(list: &DataType) -> Option<&DataType> {
    if let DataType::List(item) = list { Some(item.data_type()) } else { None }
}

fn collecting(item: &DataType) -> Implementation {
    Implementation::new(Lists(GroupLists::new(item)), DataType::new_list(item.clone(), true)).yields_buffer()
}

/// What `finish` makes of each group's values, once they are in the call's order.
fn in_order(
    call: &BindContext,
    result: DataType,
    finish: impl Fn(ListArray) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Option<Implementation> {
    let (keys, order): (Vec<_>, Vec<_>) = call.order.iter().cloned().unzip();
    let item = DataType::Struct(struct_fields([call.args[0].clone()].into_iter().chain(keys)));
    let finish = move |state: &[ArrayRef]| finish(sort_lists(state[0].as_list(), &order)?);
    Some(Implementation::new(Lists(GroupLists::new(&item)), result).finish(finish).ordered().single_phase())
}

#[derive(Clone, Debug)]
struct Lists(GroupLists);

/// Only those that have no groups yet are compared.
impl PartialEq for Lists {
    fn eq(&self, other: &Self) -> bool {
        self.0.data_type() == other.0.data_type()
    }
}

impl Accumulator for Lists {
    fn name(&self) -> &'static str {
        "list"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::new_list(self.0.data_type().clone(), true)]
    }

    fn resize(&mut self, groups: usize) {
        self.0.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.0.update(&rows.columns[0], rows.ids)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.0.merge(rows.columns[0].as_list(), rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(self.0.get(groups)?)])
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.0.sizes().to_vec())
    }
}
