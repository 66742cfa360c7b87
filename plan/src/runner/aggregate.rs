//! Lowers an aggregate to steps that only group by plain columns and skip nulls.
//!
//! * `FILTER` makes the arguments null where it is not true.
//! * Grouping sets copy each row once for each set, with the set's index as one more key.
//! * `DISTINCT` first groups by the keys and the arguments, and then by the keys alone. See [`super::distinct`].

use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::array::{ArrayRef, Int32Array, new_null_array};
use farro_kernels::arrow::schema::{DataType, FieldRef};

use super::lower::{Lowering, project};
use super::step::{Kind, Scope, Step};
use crate::batch;
use crate::operator::aggregate::{Aggregation, Finisher, Slot, State};
use crate::rel::{Aggregate, AggregateKind, Distribution, Measure};

/// A state, and the expressions that feed it.
#[derive(Clone, PartialEq)]
struct Need {
    state: State,
    args: Vec<Expr>,
    merges: bool,
    distinct: bool,
}

/// The position of `item` in `items`, at the end if it is new.
pub(super) fn place<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// A measure's main state, and the one that counts its values if it needs that. `gaps` says that a group may have no
/// values even if the arguments are never null; `padded`, that some rows are not the input's and must not be counted.
fn needs(measure: &Measure, gaps: bool, padded: bool) -> (Need, Option<Need>) {
    use AggregateKind::*;
    let function = &measure.function;
    let distinct =
        measure.distinct && matches!(function.kind, Count | Sum | Sum0 | Avg | Variance { .. } | StdDev { .. });
    let need = |state: State, mut args: Vec<Expr>| {
        if state == State::Count && !distinct {
            args.retain(|arg| arg.nullable() || arg.can_fail());
        }
        if args.is_empty() && (padded || distinct || measure.filter.is_some()) {
            args.push(Expr::boolean(true));
        }
        if let Some(filter) = &measure.filter {
            args = args
                .iter()
                .map(|arg| Expr::if_else(filter.clone(), arg.clone(), Expr::null(arg.data_type())))
                .collect();
        }
        let merges = function.kind == MergeMoments || (state == State::Sketch && !function.phase.takes_rows());
        Need { merges, state, args, distinct }
    };
    let (args, input) = (measure.args.clone(), function.input.clone());
    let total = if input.is_floating() { State::FloatTotal } else { State::ExactTotal };
    let state = match function.kind {
        Avg if !function.phase.takes_rows() => {
            let part = |index| {
                vec![farro_expr::function::nested::field(args[0].clone(), index).expect("the state has two fields")]
            };
            return (need(total, part(0)), Some(need(State::ExactTotal, part(1))));
        }
        Count if function.phase.takes_rows() => State::Count,
        Count | Sum | Sum0 | Avg => total,
        Min | BoolAnd => State::Min(input),
        Max | BoolOr => State::Max(input),
        // Any value will do, so one that is not null is right whether or not nulls are to be ignored.
        AnyValue { .. } | First => State::Any(input),
        Last => State::Last(input),
        RunningSum => State::RunningTotal(function.result.clone()),
        Variance { .. } | StdDev { .. } => State::Moments { as_spark: false },
        Moments | MergeMoments => State::Moments { as_spark: true },
        ApproxCountDistinct => State::Sketch,
    };
    let main = need(state, args.clone());
    let counted = function.kind == Avg || (function.kind == Sum && (gaps || main.args[0].nullable()));
    (main, counted.then(|| need(State::Count, args)))
}

impl Lowering<'_> {
    pub fn aggregate(&self, input: Step, aggregate: &Aggregate, fields: Vec<FieldRef>) -> Step {
        let sets = &aggregate.grouping_sets;
        let has_empty_set = sets.iter().any(Vec::is_empty);
        let (mut all, gaps) = (Vec::new(), has_empty_set || aggregate.keys.is_empty());
        let each = aggregate.measures.iter().map(|measure| needs(measure, gaps, has_empty_set));
        let places: Vec<_> =
            each.map(|(main, count)| (place(&mut all, main), count.map(|count| place(&mut all, count)))).collect();

        // The columns are the keys and then the arguments.
        let (keys, mut args) = (aggregate.keys.len() + usize::from(!sets.is_empty()), Vec::new());
        let slot = |need: &Need| {
            let columns = need.args.iter().map(|arg| keys + place(&mut args, arg.clone())).collect();
            Slot { state: need.state.clone(), columns, merges: need.merges, tag: None }
        };
        let mut slots: Vec<_> = all.iter().map(slot).collect();
        let exprs = aggregate.keys.iter().cloned().chain((!sets.is_empty()).then(|| Expr::int32(0)));
        let mut step = project(input, exprs.chain(args).collect());
        if !sets.is_empty() {
            step = copy_for_sets(step, sets, aggregate.keys.len());
        }
        if all.iter().any(|need| need.distinct) {
            let distinct: Vec<_> = all.iter().map(|need| need.distinct).collect();
            (step, slots) = self.distinct(step, keys, slots, &distinct);
        }

        let column_of = |need: usize| keys + slots[..need].iter().map(|slot| slot.state.types().len()).sum::<usize>();
        let finishers = aggregate.measures.iter().zip(places).map(|(measure, (state, count))| Finisher {
            function: measure.function.clone(),
            state: column_of(state),
            count: count.map(column_of),
        });
        let finishers = finishers.collect();
        let key_fields = step.schema.fields()[..keys].to_vec();
        let is_partial = self.physical
            && !aggregate.measures.is_empty()
            && aggregate.measures.iter().all(|measure| !measure.function.phase.yields_result());
        let states = self.stages(step, Aggregation { keys: key_fields.clone(), slots }, is_partial && keys > 0);
        let results = &fields[aggregate.keys.len()..][..aggregate.measures.len()];
        let finished = Step::new(Kind::Finish(finishers), vec![states], [&key_fields[..], results].concat());
        // The set's index goes last.
        let mut columns = Expr::all_columns(&finished.schema);
        columns[aggregate.keys.len()..].rotate_left(keys - aggregate.keys.len());
        project(finished, columns)
    }

    pub(super) fn stages(&self, input: Step, aggregation: Aggregation, is_partial: bool) -> Step {
        let fields = aggregation.schema().fields().to_vec();
        if is_partial || !self.splits_aggregates {
            let scope = if is_partial { Scope::Partial } else { Scope::Whole };
            return Step::new(Kind::Aggregate(aggregation.into(), scope), vec![input], fields);
        }
        if aggregation.slots.iter().any(|slot| slot.tag.is_some()) {
            // Its input is narrow and already reduced, where partial states would be as wide as all the slots.
            let exchange = self.by_keys(input, aggregation.keys.len());
            // Without keys there is a group even if no partition has a row.
            let scope = if aggregation.keys.is_empty() { Scope::Whole } else { Scope::Final };
            return Step::new(Kind::Aggregate(aggregation.into(), scope), vec![exchange], fields);
        }
        let merger = aggregation.merger();
        let partial = Step::new(Kind::Aggregate(aggregation.into(), Scope::Partial), vec![input], fields);
        self.by_keys(partial, merger.keys.len()).then(Kind::Aggregate(merger.into(), Scope::Final))
    }

    /// An exchange by the first `keys` columns.
    fn by_keys(&self, input: Step, keys: usize) -> Step {
        let keys = Expr::all_columns(&input.schema)[..keys].to_vec();
        let distribution = if keys.is_empty() { Distribution::Single } else { Distribution::Hash(keys) };
        input.then(Kind::Exchange(distribution, self.partitions))
    }
}

/// One copy of the rows for each projection.
pub(super) fn expand(input: Step, projections: Vec<Vec<Expr>>) -> Step {
    let field = |(at, first): (usize, &Expr)| {
        let name = projections.iter().find_map(|exprs| exprs[at].as_column());
        let name = name.map_or("expr", |column| input.schema.field(column).name());
        Arc::new(first.field(name).with_nullable(projections.iter().any(|exprs| exprs[at].nullable())))
    };
    let fields: Vec<_> = projections[0].iter().enumerate().map(field).collect();
    Step::new(Kind::Expand { projections, in_order: false }, vec![input], fields)
}

/// `input` has `keys` keys, then a column for the set's index.
fn copy_for_sets(input: Step, sets: &[Vec<usize>], keys: usize) -> Step {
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
    Step::new(Kind::Union, vec![copies, Step::new(Kind::Values(rows), Vec::new(), fields.clone())], fields)
}
