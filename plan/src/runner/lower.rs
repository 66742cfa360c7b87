//! Turns the typed plan into a physical one.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::schema::FieldRef;
use farro_kernels::spark::sort::TopN;

use super::physical::{NodeKind, PhysicalNode};
use crate::operator::join::JoinSpec;
use crate::rel::{Node, Rel};

/// The most partitions of an exchange. A plan may ask for more, which on one machine would only cost memory.
pub(super) const MAX_PARTITIONS: usize = 1 << 20;

/// The settings that shape the physical plan.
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
    pub fn lower(&self, rel: &Rel) -> PhysicalNode {
        let mut node = self.lower_node(rel);
        node.aliases.extend_from_slice(rel.aliases());
        node
    }

    fn lower_node(&self, rel: &Rel) -> PhysicalNode {
        let mut inputs: Vec<_> = rel.inputs().into_iter().map(|input| self.lower(input)).collect();
        let fields = rel.schema().fields().to_vec();
        let kind = match rel.node() {
            Node::Scan(scan) => NodeKind::Scan(scan.clone()),
            Node::Values(batch) => NodeKind::Values(batch.clone()),
            Node::Filter { predicate, .. } => NodeKind::Filter(predicate.clone()),
            Node::Project { exprs, .. } => return project(inputs.remove(0), exprs.clone()),
            Node::Aggregate(aggregate) => {
                let keys = aggregate.keys.iter().filter(|_| aggregate.grouping_sets.is_empty());
                group_copies(&mut inputs[0], keys.filter_map(Expr::as_column).collect());
                let node = self.aggregate(inputs.remove(0), aggregate, fields);
                let Some(number) = self.repeated.iter().position(|other| *other == rel) else { return node };
                return node.then(NodeKind::Shared(number));
            }
            Node::Join(join) => NodeKind::Join(JoinSpec {
                kind: join.kind,
                keys: join.keys.clone(),
                residual: join.residual.clone(),
                order: join.order.filter(|_| self.physical),
                inputs: [join.left.schema().clone(), join.right.schema().clone()],
                projection: (0..fields.len()).collect(),
            }),
            Node::Window(window) => NodeKind::Window(Arc::new(window.spec.clone())),
            Node::Sort { keys, .. } if keys.is_empty() => return inputs.remove(0),
            Node::Sort { keys, .. } => NodeKind::Sort(keys.clone(), None),
            &Node::Fetch { offset, limit, with_ties, .. } => {
                let top = limit.map(|limit| TopN::new(offset.saturating_add(limit), with_ties && limit > 0));
                if let Some(top) = top {
                    limit_sort(&mut inputs[0], top);
                }
                NodeKind::Fetch { offset, limit: limit.filter(|&limit| !with_ties || limit == 0) }
            }
            Node::Union(_) => NodeKind::Union,
            Node::Expand { projections, .. } => {
                NodeKind::Expand { projections: projections.clone(), in_order: self.physical }
            }
            &Node::Explode { is_outer, .. } => NodeKind::Explode { is_outer },
            Node::Repeat { count, .. } => NodeKind::Repeat(count.clone()),
            Node::Exchange { distribution, partitions, .. } => {
                let asked = partitions.map(|count| count.clamp(1, MAX_PARTITIONS) as u32);
                NodeKind::Exchange(distribution.clone(), asked.or(self.partitions))
            }
            Node::Write(write) => {
                let kind =
                    NodeKind::Write { table: write.table.clone(), mode: write.mode, returns_rows: write.returns_rows };
                return PhysicalNode::new(
                    kind,
                    inputs,
                    fields.iter().zip(&write.names).map(|(field, name)| renamed(field, name)),
                );
            }
        };
        PhysicalNode::new(kind, inputs, fields)
    }
}

fn renamed(field: &FieldRef, name: &str) -> FieldRef {
    Arc::new(field.as_ref().clone().with_name(name))
}

/// Tells a sort at `node`, or under projections there, that only its first rows are wanted.
fn limit_sort(node: &mut PhysicalNode, top: TopN) {
    match &mut node.kind {
        NodeKind::Sort(_, limit) => *limit = Some(top),
        NodeKind::Project(_) => limit_sort(&mut node.inputs[0], top),
        _ => {}
    }
}

/// Lets an expansion at `node`, or under projections there, yield a batch's copies one after another, if one of the
/// columns `keys` tells the copies apart. Each group then still gets its rows in order.
fn group_copies(node: &mut PhysicalNode, keys: Vec<usize>) {
    match &mut node.kind {
        NodeKind::Expand { projections, in_order } => {
            let tells_apart = |&key: &usize| {
                let constants = projections.iter().map(|exprs| &exprs[key]).filter(|expr| expr.as_literal().is_some());
                constants.collect::<HashSet<_>>().len() == projections.len()
            };
            *in_order &= !keys.iter().any(tells_apart);
        }
        NodeKind::Project(exprs) => {
            group_copies(&mut node.inputs[0], keys.iter().filter_map(|&key| exprs[key].as_column()).collect());
        }
        _ => {}
    }
}

/// Computes `exprs` from `input`, with as little copying as it can.
pub(super) fn project(mut input: PhysicalNode, mut exprs: Vec<Expr>) -> PhysicalNode {
    let plain = |exprs: &[Expr]| exprs.iter().map(Expr::as_column).collect::<Option<Vec<_>>>();
    match &mut input.kind {
        NodeKind::Project(inner)
            if plain(inner).is_some() || (plain(&exprs).is_some() && !inner.iter().any(Expr::volatile)) =>
        {
            let exprs = exprs.iter().map(|expr| expr.substitute(inner)).collect();
            let mut fused = project(input.inputs.remove(0), exprs);
            fused.aliases.append(&mut input.aliases);
            return fused;
        }
        // A join copies every column that it yields, so it yields only those in use.
        NodeKind::Join(join) => {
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
    PhysicalNode::new(NodeKind::Project(exprs), vec![input], fields)
}
