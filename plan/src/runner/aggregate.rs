//! Lowers an aggregate to physical nodes that only group by plain columns and skip nulls.
//!
//! * `FILTER` makes the arguments null where it is not true.
//! * Grouping sets copy each row once for each set, with the set's index as one more key.
//! * `DISTINCT` first groups by the keys and the arguments, and then by the keys alone. See [`super::distinct`].

use std::sync::Arc;

use farro_expr::aggregate::Input;
use farro_expr::{Expr, index_or_push};
use farro_kernels::arrow::array::{ArrayRef, Int32Array, new_null_array};
use farro_kernels::arrow::schema::{DataType, FieldRef};

use super::lower::{Lowering, project};
use super::physical::{NodeKind, PhysicalNode, Scope};
use crate::batch;
use crate::operator::aggregate::{Aggregation, Finisher, Slot};
use crate::rel::{Aggregate, Distribution, Measure};

/// The states that a measure needs, each with whether it takes only distinct rows. `may_be_empty` says that a group may
/// have no rows; `padded`, that some rows are not the input's and must not be counted.
fn inputs(measure: &Measure, may_be_empty: bool, padded: bool) -> Vec<(Input, bool)> {
    let distinct = measure.distinct && !measure.function.ignores_duplicates();
    let mut inputs = measure.function.inputs(&measure.args, may_be_empty || measure.filter.is_some());
    for Input { states, args, merges } in &mut inputs {
        if !states.reads_values() && !*merges && !distinct {
            args.retain(|arg| arg.nullable() || arg.can_fail());
        }
        if args.is_empty() && (padded || distinct || measure.filter.is_some()) {
            args.push(Expr::boolean(true));
        }
        if let Some(filter) = &measure.filter {
            args.iter_mut()
                .for_each(|arg| *arg = Expr::if_else(filter.clone(), arg.clone(), Expr::null(arg.data_type())));
        }
    }
    inputs.into_iter().map(|input| (input, distinct)).collect()
}

impl Lowering<'_> {
    pub fn aggregate(&self, input: PhysicalNode, aggregate: &Aggregate, fields: Vec<FieldRef>) -> PhysicalNode {
        let sets = &aggregate.grouping_sets;
        let has_empty_set = sets.iter().any(Vec::is_empty);
        let (mut all, may_be_empty) = (Vec::new(), has_empty_set || aggregate.keys.is_empty());
        let each = aggregate.measures.iter().map(|measure| inputs(measure, may_be_empty, has_empty_set));
        let slots_of: Vec<Vec<_>> =
            each.map(|inputs| inputs.into_iter().map(|input| index_or_push(&mut all, input)).collect()).collect();
        let (inputs, distinct): (Vec<_>, Vec<_>) = all.into_iter().unzip();

        // The columns are the keys and then the arguments.
        let (keys, mut args) = (aggregate.keys.len() + usize::from(!sets.is_empty()), Vec::new());
        let slot = |input: Input| {
            let columns = input.args.into_iter().map(|arg| keys + index_or_push(&mut args, arg)).collect();
            Slot { state: input.states, columns, merges: input.merges, tag: None }
        };
        let mut slots: Vec<_> = inputs.into_iter().map(slot).collect();
        let exprs = aggregate.keys.iter().cloned().chain((!sets.is_empty()).then(|| Expr::int32(0)));
        let mut node = project(input, exprs.chain(args).collect());
        if !sets.is_empty() {
            node = copy_for_sets(node, sets, aggregate.keys.len());
        }
        if distinct.contains(&true) {
            (node, slots) = self.distinct(node, keys, slots, &distinct);
        }

        let key_fields = node.schema.fields()[..keys].to_vec();
        let aggregation = Aggregation { keys: key_fields.clone(), slots, sort_fallback: aggregate.sort_fallback };
        let outputs = aggregation.merger().slots;
        let finishers = aggregate.measures.iter().zip(slots_of).map(|(measure, slots)| Finisher {
            function: measure.function.clone(),
            columns: slots.iter().flat_map(|&slot| outputs[slot].columns.clone()).collect(),
        });
        let finishers = finishers.collect();
        let is_partial = self.physical
            && !aggregate.measures.is_empty()
            && aggregate.measures.iter().all(|measure| !measure.function.phase().yields_result());
        let states = self.stages(node, aggregation, is_partial && keys > 0);
        let results = &fields[aggregate.keys.len()..][..aggregate.measures.len()];
        let finished =
            PhysicalNode::new(NodeKind::Finish(finishers), vec![states], [&key_fields[..], results].concat());
        // The set's index goes last.
        let mut columns = Expr::all_columns(&finished.schema);
        columns[aggregate.keys.len()..].rotate_left(keys - aggregate.keys.len());
        project(finished, columns)
    }

    pub(super) fn stages(&self, input: PhysicalNode, aggregation: Aggregation, is_partial: bool) -> PhysicalNode {
        let fields = aggregation.schema().fields().to_vec();
        if is_partial || !self.splits_aggregates {
            let scope = if is_partial { Scope::Partial } else { Scope::Whole };
            return PhysicalNode::new(NodeKind::Aggregate(aggregation.into(), scope), vec![input], fields);
        }
        if aggregation.slots.iter().any(|slot| slot.tag.is_some()) {
            // Its input is narrow and already reduced, where partial states would be as wide as all the slots.
            let exchange = self.by_keys(input, aggregation.keys.len());
            // Without keys there is a group even if no partition has a row.
            let scope = if aggregation.keys.is_empty() { Scope::Whole } else { Scope::Final };
            return PhysicalNode::new(NodeKind::Aggregate(aggregation.into(), scope), vec![exchange], fields);
        }
        let merger = aggregation.merger();
        let partial = PhysicalNode::new(NodeKind::Aggregate(aggregation.into(), Scope::Partial), vec![input], fields);
        self.by_keys(partial, merger.keys.len()).then(NodeKind::Aggregate(merger.into(), Scope::Final))
    }

    /// An exchange by the first `keys` columns.
    fn by_keys(&self, input: PhysicalNode, keys: usize) -> PhysicalNode {
        let keys = Expr::all_columns(&input.schema)[..keys].to_vec();
        let distribution = if keys.is_empty() { Distribution::Single } else { Distribution::Hash(keys) };
        input.then(NodeKind::Exchange(distribution, self.partitions))
    }
}

/// One copy of the rows for each projection.
pub(super) fn expand(input: PhysicalNode, projections: Vec<Vec<Expr>>) -> PhysicalNode {
    let field = |(at, first): (usize, &Expr)| {
        let name = projections.iter().find_map(|exprs| exprs[at].as_column());
        let name = name.map_or("expr", |column| input.schema.field(column).name());
        Arc::new(first.field(name).with_nullable(projections.iter().any(|exprs| exprs[at].nullable())))
    };
    let fields: Vec<_> = projections[0].iter().enumerate().map(field).collect();
    PhysicalNode::new(NodeKind::Expand { projections, in_order: false }, vec![input], fields)
}

/// `input` has `keys` keys, then a column for the set's index.
fn copy_for_sets(input: PhysicalNode, sets: &[Vec<usize>], keys: usize) -> PhysicalNode {
    let projection = |(index, set): (i32, &Vec<usize>)| {
        let mut columns = Expr::all_columns(&input.schema);
        (0..keys).filter(|key| !set.contains(key)).for_each(|key| columns[key] = Expr::null(columns[key].data_type()));
        columns[keys] = Expr::int32(index);
        columns
    };
    let projections = (0..).zip(sets).map(projection).collect();
    let copies = expand(input, projections);
    // An empty set has a group even if there are no rows, so it gets one row of nulls, which adds nothing to it.
    let empty: Vec<_> = (0..).zip(sets).filter(|(_, set)| set.is_empty()).map(|(index, _)| index).collect();
    if empty.is_empty() {
        return copies;
    }
    let column = |at: usize, data_type: &DataType| -> ArrayRef {
        if at == keys { Arc::new(Int32Array::from(empty.clone())) } else { new_null_array(data_type, empty.len()) }
    };
    let fields = copies.schema.fields().iter().enumerate();
    let rows = batch::new(fields.clone().map(|(at, field)| column(at, field.data_type())).collect(), empty.len());
    let fields: Vec<_> = fields.map(|(at, field)| Arc::new(field.as_ref().clone().with_nullable(at != keys))).collect();
    PhysicalNode::new(
        NodeKind::Union,
        vec![copies, PhysicalNode::new(NodeKind::Values(rows), Vec::new(), fields.clone())],
        fields,
    )
}
