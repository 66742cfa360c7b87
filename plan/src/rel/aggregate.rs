//! Aggregation.

use farro_expr::Expr;
use farro_expr::aggregate::AggregateFunction;
use farro_kernels::arrow::schema::{DataType, FieldRef};

use super::{Rel, field, field_of, nullable};

/// Yields the keys, then the measures, then, with several grouping sets, the set's index as an `Int32`.
/// A grouping by no keys yields one row even from no input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Aggregate {
    pub input: Rel,
    pub keys: Vec<Expr>,
    /// Two or more lists of indices into `keys`; a key outside a set is null in its rows. Empty to group by all keys.
    pub grouping_sets: Vec<Vec<usize>>,
    pub measures: Vec<Measure>,
    /// Asks that groups meet their rows, and leave, in the order of Spark's object hash aggregate, which falls back to
    /// sorting once it has this many.
    pub sort_fallback: Option<u32>,
}

impl Aggregate {
    pub(super) fn fields(&self) -> Vec<FieldRef> {
        let keys = self.keys.iter().enumerate().map(|(index, key)| {
            let field = field_of(key, &self.input);
            if self.grouping_sets.iter().all(|set| set.contains(&index)) { field } else { nullable(&field) }
        });
        let set = (!self.grouping_sets.is_empty()).then(|| field("grouping_set", DataType::Int32, false));
        keys.chain(self.measures.iter().map(Measure::field)).chain(set).collect()
    }
}

/// One aggregate function applied to the rows of each group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Measure {
    pub function: AggregateFunction,
    /// A row with a null in any of them does not count.
    pub args: Vec<Expr>,
    /// Only for a function that runs in one phase.
    pub distinct: bool,
    pub filter: Option<Expr>,
}

impl Measure {
    pub fn field(&self) -> FieldRef {
        field(self.function.name(), self.function.data_type().clone(), self.function.nullable())
    }
}
