//! Turns the typed plan into steps.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::schema::FieldRef;
use farro_kernels::spark::sort::TopN;

use super::step::{Kind, Step};
use crate::operator::join::JoinSpec;
use crate::rel::{Node, Rel};

/// The most partitions of an exchange. A plan may ask for more, which on one machine would only cost memory.
pub(super) const MAX_PARTITIONS: usize = 1 << 20;

/// The settings that shape the steps.
pub(super) struct Lowering<'a> {
    /// Whether an aggregate is split around an exchange.
    pub splits_aggregates: bool,
    pub partitions: Option<u32>,
    /// Whether the plan was loaded as a physical one.
    pub physical: bool,
    /// From [`repeated_aggregates`].
    pub repeated: Vec<&'a Rel>,
}

/// The aggregates that a plan has more than once, as it does where a view is inlined. Each is computed only once,
/// which also keeps two sums of the same floats from differing in their last bits.
pub(super) fn repeated_aggregates(root: &Rel) -> Vec<&Rel> {
    const MAX_COMPARED: usize = 256;
    let (mut seen, mut repeated, mut pending) = (Vec::new(), Vec::new(), vec![root]);
    while let Some(rel) = pending.pop() {
        match rel.node() {
            Node::Aggregate(_) if seen.contains(&rel) => {
                repeated.push(rel);
                continue;
            }
            Node::Aggregate(_) if seen.len() < MAX_COMPARED => seen.push(rel),
            // Each write must happen.
            Node::Write(_) if !seen.is_empty() => return Vec::new(),
            _ => {}
        }
        pending.extend(rel.inputs());
    }
    seen.retain(|rel| repeated.iter().take(MAX_COMPARED).any(|other| other == rel));
    seen
}

impl Lowering<'_> {
    pub fn lower(&self, rel: &Rel) -> Step {
        let mut step = self.lower_node(rel);
        step.aliases.extend_from_slice(rel.aliases());
        step
    }

    fn lower_node(&self, rel: &Rel) -> Step {
        let mut inputs: Vec<_> = rel.inputs().into_iter().map(|input| self.lower(input)).collect();
        let fields = rel.schema().fields().to_vec();
        let kind = match rel.node() {
            Node::Scan(scan) => Kind::Scan(scan.clone()),
            Node::Values(batch) => Kind::Values(batch.clone()),
            Node::Filter { predicate, .. } => Kind::Filter(predicate.clone()),
            Node::Project { exprs, .. } => return project(inputs.remove(0), exprs.clone()),
            Node::Aggregate(aggregate) => {
                let keys = aggregate.keys.iter().filter(|_| aggregate.grouping_sets.is_empty());
                group_copies(&mut inputs[0], keys.filter_map(Expr::as_column).collect());
                let step = self.aggregate(inputs.remove(0), aggregate, fields);
                let Some(number) = self.repeated.iter().position(|other| *other == rel) else { return step };
                return step.then(Kind::Shared(number));
            }
            Node::Join(join) => Kind::Join(JoinSpec {
                kind: join.kind,
                keys: join.keys.clone(),
                residual: join.residual.clone(),
                order: join.order.filter(|_| self.physical),
                inputs: [join.left.schema().clone(), join.right.schema().clone()],
                projection: (0..fields.len()).collect(),
            }),
            Node::Window(window) => Kind::Window(Arc::new(window.spec.clone())),
            Node::Sort { keys, .. } if keys.is_empty() => return inputs.remove(0),
            Node::Sort { keys, .. } => Kind::Sort(keys.clone(), None),
            &Node::Fetch { offset, limit, with_ties, .. } => {
                let top = limit.map(|limit| TopN::new(offset.saturating_add(limit), with_ties && limit > 0));
                if let Some(top) = top {
                    limit_sort(&mut inputs[0], top);
                }
                Kind::Fetch { offset, limit: limit.filter(|&limit| !with_ties || limit == 0) }
            }
            Node::Union(_) => Kind::Union,
            Node::Expand { projections, .. } => {
                Kind::Expand { projections: projections.clone(), in_order: self.physical }
            }
            Node::Repeat { count, .. } => Kind::Repeat(count.clone()),
            Node::Exchange { distribution, partitions, .. } => {
                let asked = partitions.map(|count| count.clamp(1, MAX_PARTITIONS) as u32);
                Kind::Exchange(distribution.clone(), asked.or(self.partitions))
            }
            Node::Write(write) => {
                let kind =
                    Kind::Write { table: write.table.clone(), mode: write.mode, returns_rows: write.returns_rows };
                return Step::new(
                    kind,
                    inputs,
                    fields.iter().zip(&write.names).map(|(field, name)| renamed(field, name)),
                );
            }
        };
        Step::new(kind, inputs, fields)
    }
}

fn renamed(field: &FieldRef, name: &str) -> FieldRef {
    Arc::new(field.as_ref().clone().with_name(name))
}

/// Tells a sort at `step`, or under projections there, that only its first rows are wanted.
fn limit_sort(step: &mut Step, top: TopN) {
    match &mut step.kind {
        Kind::Sort(_, limit) => *limit = Some(top),
        Kind::Project(_) => limit_sort(&mut step.inputs[0], top),
        _ => {}
    }
}

/// Lets an expansion at `step`, or under projections there, yield a batch's copies one after another, if one of the
/// columns `keys` tells the copies apart. Each group then still gets its rows in order.
fn group_copies(step: &mut Step, keys: Vec<usize>) {
    match &mut step.kind {
        Kind::Expand { projections, in_order } => {
            let tells_apart = |&key: &usize| {
                let constants = projections.iter().map(|exprs| &exprs[key]).filter(|expr| expr.as_literal().is_some());
                constants.collect::<HashSet<_>>().len() == projections.len()
            };
            *in_order &= !keys.iter().any(tells_apart);
        }
        Kind::Project(exprs) => {
            group_copies(&mut step.inputs[0], keys.iter().filter_map(|&key| exprs[key].as_column()).collect());
        }
        _ => {}
    }
}

/// Computes `exprs` from `input`, with as little copying as it can.
pub(super) fn project(mut input: Step, mut exprs: Vec<Expr>) -> Step {
    let plain = |exprs: &[Expr]| exprs.iter().map(Expr::as_column).collect::<Option<Vec<_>>>();
    match &mut input.kind {
        Kind::Project(inner)
            if plain(inner).is_some() || (plain(&exprs).is_some() && !inner.iter().any(Expr::volatile)) =>
        {
            let exprs = exprs.iter().map(|expr| expr.substitute(inner)).collect();
            let mut fused = project(input.inputs.remove(0), exprs);
            fused.aliases.append(&mut input.aliases);
            return fused;
        }
        // A join copies every column that it yields, so it yields only those in use.
        Kind::Join(join) => {
            let used = plain(&exprs)
                .unwrap_or_else(|| exprs.iter().flat_map(Expr::columns).collect::<BTreeSet<_>>().into_iter().collect());
            join.projection = used.iter().map(|&column| join.projection[column]).collect();
            input.schema = Arc::new(input.schema.project(&used).expect("the columns are the join's"));
            let position = |column| used.iter().position(|&other| other == column).expect("it is among those used");
            exprs = exprs.iter().map(|expr| expr.remap(position)).collect();
        }
        _ => {}
    }
    if plain(&exprs).is_some_and(|columns| columns.into_iter().eq(0..input.schema.fields().len())) {
        return input;
    }
    let field = |expr: &Expr| match expr.as_column() {
        Some(column) => input.schema.fields()[column].clone(),
        None => Arc::new(expr.field("expr")),
    };
    let fields: Vec<_> = exprs.iter().map(field).collect();
    Step::new(Kind::Project(exprs), vec![input], fields)
}
