//! Spark's `collect_set`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, Int32Array, new_empty_array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::aggregate::{GroupSets, in_flat_set_order, in_hash_set_order};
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
            declaration: declare(
                "collect_set",
                "The distinct values, by default in the order of Scala 2.13's hash set. That of 2.12 is flat.",
            )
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
    enum Order = "order" { HashSet = "HASH_SET", FlatHashSet = "FLAT_HASH_SET", FirstSeen = "FIRST_SEEN" }
}

fn bind(call: &BindContext, item: &DataType, takes_lists: bool) -> Option<Implementation> {
    let (order, digits) = (call.options.get().unwrap_or(Order::HashSet), call.options.get().unwrap_or(Digits::Java17));
    let (flat, result) = ((order == Order::FlatHashSet).then_some(digits), DataType::new_list(item.clone(), true));
    let sets = Sets { item: item.clone(), takes_lists, flat, sets: GroupSets::new(item).ok()? };
    sets.inserted(&new_empty_array(&result)).ok()?;
    let implementation = Implementation::new(sets, result).yields_buffer();
    Some(match order {
        Order::FlatHashSet => {
            implementation.finish(move |state| Ok(Arc::new(in_flat_set_order(state[0].as_list(), digits)?)))
        }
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
    /// For a flat table, whose order depends on that in which it took its values.
    flat: Option<Digits>,
    sets: GroupSets,
}

impl Sets {
    /// The lists in the order in which they would come out of a set of their own, where that shows in a result.
    fn inserted(&self, lists: &ArrayRef) -> Result<ArrayRef> {
        let Some(digits) = self.flat else { return Ok(lists.clone()) };
        Ok(Arc::new(in_flat_set_order(lists.as_list(), digits)?))
    }
}

/// Only those that have no groups yet are cloned and compared.
impl Clone for Sets {
    fn clone(&self) -> Self {
        let sets = GroupSets::new(&self.item).expect("the type has been taken before");
        Self { item: self.item.clone(), sets, ..*self }
    }
}

impl PartialEq for Sets {
    fn eq(&self, other: &Self) -> bool {
        (&self.item, self.takes_lists, self.flat) == (&other.item, other.takes_lists, other.flat)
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
            lists if self.takes_lists => Ok(self.sets.merge(self.inserted(lists)?.as_list(), None, rows.ids)?),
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

    fn reloaded_state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let mut state = self.state(groups)?;
        // Spark writes one set, and reads that into another.
        state[0] = self.inserted(&self.inserted(&state[0])?)?;
        Ok(state)
    }

    fn bytes(&self) -> usize {
        self.sets.bytes()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.sets.sizes().to_vec())
    }
}
