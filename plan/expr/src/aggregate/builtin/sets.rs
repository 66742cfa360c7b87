//! Spark's `collect_set`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, Int32Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::aggregate::{GroupSets, in_hash_set_order};
use farro_kernels::spark::float::Digits;

use super::collect::item_type;
use crate::aggregate::accumulator::native;
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::function::options::choice;
use crate::signature::{Declaration, Returns, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declare = |name, description| {
        Declaration::spark(name, description).option::<Order>().option::<Digits>().nulls(Nulls::Never)
    };
    vec![
        Definition {
            declaration: declare("collect_set", "The distinct values, by default in the order of Scala's hash set.")
                .takes([("x", Type::Any)], Type::List),
            bind: |call| bind(call, &call.args[0], false),
        },
        Definition {
            declaration: declare("merge_sets", "The same of the items of all the lists.")
                .takes([("list", Type::List)], Returns::Argument(0)),
            bind: |call| bind(call, item_type(&call.args[0])?, true),
        },
    ]
}

choice! {
    enum Order = "order" { HashSet = "HASH_SET", FirstSeen = "FIRST_SEEN" }
}

fn bind(call: &BindContext, item: &DataType, takes_lists: bool) -> Option<Implementation> {
    let sets = Sets { item: item.clone(), takes_lists, sets: GroupSets::new(item).ok()? };
    let implementation = Implementation::new(sets, DataType::new_list(item.clone(), true)).yields_buffer();
    let digits = call.options.get().unwrap_or(Digits::Java17);
    Some(match call.options.get().unwrap_or(Order::HashSet) {
        Order::FirstSeen => implementation,
        Order::HashSet => implementation
            .finish(move |state| Ok(Arc::new(in_hash_set_order(state[0].as_list(), &native(&state[1]), digits)?))),
    })
}

/// A state is the values, and the number of buckets in Scala's set of them.
#[derive(Debug)]
struct Sets {
    item: DataType,
    takes_lists: bool,
    sets: GroupSets,
}

/// Only those that have no groups yet are cloned and compared.
impl Clone for Sets {
    fn clone(&self) -> Self {
        let sets = GroupSets::new(&self.item).expect("the type has been taken before");
        Self { item: self.item.clone(), takes_lists: self.takes_lists, sets }
    }
}

impl PartialEq for Sets {
    fn eq(&self, other: &Self) -> bool {
        (&self.item, self.takes_lists) == (&other.item, other.takes_lists)
    }
}

impl Accumulator for Sets {
    fn name(&self) -> &'static str {
        "set"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::new_list(self.item.clone(), true), DataType::Int32]
    }

    fn resize(&mut self, groups: usize) {
        self.sets.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        match &rows.columns[0] {
            lists if self.takes_lists => Ok(self.sets.merge(lists.as_list(), None, rows.ids)?),
            values => Ok(self.sets.update(values, rows.ids)?),
        }
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.sets.merge(rows.columns[0].as_list(), Some(&rows.values(1)), rows.ids)?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let (lists, buckets) = self.sets.get(groups)?;
        Ok(vec![Arc::new(lists), Arc::new(Int32Array::from(bytemuck::cast_slice::<_, i32>(&buckets).to_vec()))])
    }

    fn bytes(&self) -> usize {
        self.sets.bytes()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.sets.sizes().to_vec())
    }
}
