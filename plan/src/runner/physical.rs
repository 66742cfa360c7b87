//! The physical plan: a tree of nodes, each of which the runner turns into operators.

use std::fmt::{self, Write as _};
use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{FieldRef, Schema, SchemaRef};
use farro_kernels::spark::sort::TopN;

use crate::exec::{Metrics, MetricsRecorder};
use crate::operator::aggregate::{Aggregation, Finisher};
use crate::operator::join::JoinSpec;
use crate::rel::{Distribution, Scan, SortKey, Source, WindowSpec, WriteMode};

pub(super) struct PhysicalNode {
    pub kind: NodeKind,
    pub inputs: Vec<PhysicalNode>,
    pub schema: SchemaRef,
    pub metrics: Arc<MetricsRecorder>,
    /// Those of the relations whose rows it yields, innermost first.
    pub aliases: Vec<String>,
}

pub(super) enum NodeKind {
    Scan(Scan),
    Values(RecordBatch),
    Filter(Expr),
    Project(Vec<Expr>),
    Expand {
        projections: Vec<Vec<Expr>>,
        /// Whether the copies of a row come together.
        in_order: bool,
    },
    Explode {
        is_outer: bool,
    },
    Repeat(Expr),
    Aggregate(Arc<Aggregation>, Scope),
    /// Turns an aggregate's states into results, after its keys.
    Finish(Arc<[Finisher]>),
    Join(JoinSpec),
    Window(Arc<WindowSpec>),
    Sort(Vec<SortKey>, Option<TopN>),
    Fetch {
        offset: usize,
        limit: Option<usize>,
    },
    Union,
    /// Ends a stage. Without a count, the partitions follow from the rows expected.
    Exchange(Distribution, Option<u32>),
    /// Nodes with the same number have the same input. The first to start sets its rows aside for all of them.
    Shared(usize),
    Write {
        table: Vec<String>,
        mode: WriteMode,
        returns_rows: bool,
    },
}

/// Which rows one aggregate operator sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Those of one task.
    Partial,
    /// Those of one partition of the exchange that is its input.
    Final,
    Whole,
}

impl PhysicalNode {
    pub fn new(kind: NodeKind, inputs: Vec<PhysicalNode>, fields: impl IntoIterator<Item = FieldRef>) -> Self {
        let schema = Arc::new(Schema::new(fields.into_iter().collect::<Vec<_>>()));
        Self { kind, inputs, schema, metrics: Arc::default(), aliases: Vec::new() }
    }

    /// A node that yields its input's columns.
    pub fn then(self, kind: NodeKind) -> Self {
        Self { kind, schema: self.schema.clone(), inputs: vec![self], metrics: Arc::default(), aliases: Vec::new() }
    }

    /// This node and all below it.
    pub fn all(&self) -> Vec<&PhysicalNode> {
        let (mut nodes, mut next) = (vec![self], 0);
        while let Some(node) = nodes.get(next) {
            nodes.extend(&node.inputs);
            next += 1;
        }
        nodes
    }

    pub fn depth(&self) -> usize {
        1 + self.inputs.iter().map(Self::depth).max().unwrap_or(0)
    }

    pub fn metrics(&self) -> Metrics {
        self.metrics.read(self.to_string(), self.aliases.clone(), self.inputs.iter().map(Self::metrics).collect())
    }

    pub fn explain(&self, indent: usize, text: &mut String) {
        writeln!(text, "{:indent$}{self}", "").expect("writing to a string cannot fail");
        self.inputs.iter().for_each(|input| input.explain(indent + 2, text));
    }
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The node alone, on one line.
impl fmt::Display for PhysicalNode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let input = self.inputs.first().map_or(&self.schema, |input| &input.schema);
        let exprs = |exprs: &[Expr]| list(exprs.iter().map(|expr| expr.display(input)));
        let names = |fields: &[FieldRef]| list(fields.iter().map(|field| field.name()));
        match &self.kind {
            NodeKind::Scan(scan) => {
                match &scan.source {
                    Source::Table(name) => write!(f, "Scan {}", name.join("."))?,
                    Source::Files(files) if files.len() == 1 => write!(f, "Scan {}", files[0].path)?,
                    Source::Files(files) => write!(f, "Scan {} files", files.len())?,
                }
                write!(f, " [{}]", names(self.schema.fields()))?;
                scan.filter.iter().try_for_each(|filter| write!(f, " where {}", filter.display(&scan.base)))
            }
            NodeKind::Values(batch) => write!(f, "Values {} rows", batch.num_rows()),
            NodeKind::Filter(predicate) => write!(f, "Filter {}", predicate.display(input)),
            NodeKind::Project(columns) => write!(f, "Project [{}]", exprs(columns)),
            NodeKind::Expand { projections: rows, .. } => {
                write!(f, "Expand {}", list(rows.iter().map(|row| format!("[{}]", exprs(row)))))
            }
            NodeKind::Explode { is_outer } => {
                let list = names(&input.fields()[input.fields().len() - 1..]);
                write!(f, "Explode {list}{}", if *is_outer { ", outer" } else { "" })
            }
            NodeKind::Repeat(count) => write!(f, "Repeat {} times", count.display(input)),
            NodeKind::Aggregate(aggregation, scope) => {
                let name = match scope {
                    Scope::Partial => "PartialAggregate",
                    Scope::Final => "FinalAggregate",
                    Scope::Whole => "Aggregate",
                };
                let states = aggregation.slots.iter().map(|slot| match slot.merges {
                    true => slot.state.name().to_owned(),
                    false => format!(
                        "{}({})",
                        slot.state.name(),
                        list(slot.columns.iter().map(|&at| input.field(at).name()))
                    ),
                });
                write!(f, "{name} by [{}] of [{}]", names(&aggregation.keys), list(states))
            }
            NodeKind::Finish(finishers) => {
                write!(f, "Finish [{}]", list(finishers.iter().map(|each| each.function.name())))
            }
            NodeKind::Join(join) => {
                let [left, right] = &join.inputs;
                let keys =
                    join.keys.iter().map(|key| format!("{} = {}", key.left.display(left), key.right.display(right)));
                match join.keys.len() {
                    0 => write!(f, "NestedLoopJoin {:?}", join.kind)?,
                    _ => write!(f, "HashJoin {:?} on {}", join.kind, list(keys))?,
                }
                let both = Schema::new([&left.fields()[..], &right.fields()[..]].concat());
                join.residual.iter().try_for_each(|residual| write!(f, " where {}", residual.display(&both)))
            }
            NodeKind::Window(spec) => {
                let order = list(spec.order.iter().map(|key| format!("{} {}", key.expr.display(input), key.options)));
                write!(f, "Window of {} functions by [{}] in order [{order}]", spec.calls.len(), exprs(&spec.partition))
            }
            NodeKind::Sort(keys, top) => {
                let keys = list(keys.iter().map(|key| format!("{} {}", key.expr.display(input), key.options)));
                match top {
                    Some(top) => {
                        write!(f, "TopN {}{} by {keys}", top.rows, if top.with_ties { " with ties" } else { "" })
                    }
                    None => write!(f, "Sort by {keys}"),
                }
            }
            NodeKind::Fetch { offset, limit: Some(limit) } => write!(f, "Fetch {limit} from {offset}"),
            NodeKind::Fetch { offset, limit: None } => write!(f, "Fetch all from {offset}"),
            NodeKind::Shared(number) => write!(f, "Shared #{}", number + 1),
            NodeKind::Union => write!(f, "Union"),
            NodeKind::Exchange(distribution, partitions) => {
                match distribution {
                    Distribution::Hash(keys) => write!(f, "Exchange by hash of [{}]", exprs(keys))?,
                    Distribution::Bucket(bucket) => write!(f, "Exchange by {}", bucket.display(input))?,
                    Distribution::RoundRobin => write!(f, "Exchange round robin")?,
                    Distribution::Single => return write!(f, "Exchange to one partition"),
                    Distribution::Broadcast => return write!(f, "Exchange broadcast"),
                }
                partitions.iter().try_for_each(|count| write!(f, " into {count} partitions"))
            }
            NodeKind::Write { table, mode, .. } => write!(f, "Write {} ({mode:?})", table.join(".")),
        }
    }
}
