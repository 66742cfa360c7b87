//! The typed plan: what the translator makes, the rewrites improve and the runner runs.
//!
//! Columns are known by position. Names only serve `explain` and the result, and may repeat. A schema holds logical
//! types: `Utf8View` for every string, `BinaryView` for bytes, `Decimal128` for every decimal, and no dictionary.

mod aggregate;
mod join;
mod window;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Schema, SchemaRef};

pub(crate) use self::aggregate::{Aggregate, Measure};
pub(crate) use self::join::{Join, JoinKey, JoinKind, JoinOrder, NullKeys};
pub(crate) use self::window::{Frame, Offsets, Ranking, Window, WindowCall, WindowFunction, WindowSpec};
pub(crate) use farro_expr::SortKey;

/// A relation and its schema. To change one, take its [`Node`] apart and make a new `Rel`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rel {
    node: Box<Node>,
    schema: SchemaRef,
    /// The names under which a physical plan wants this relation's metrics.
    aliases: Vec<String>,
}

/// What a relation does. Expressions refer to the columns of the input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Node {
    Scan(Scan),
    /// Constant rows.
    Values(RecordBatch),
    /// The rows for which `predicate` is true.
    Filter {
        input: Rel,
        predicate: Expr,
    },
    /// Exactly these columns; the input's are not kept.
    Project {
        input: Rel,
        exprs: Vec<Expr>,
    },
    Aggregate(Aggregate),
    Join(Join),
    Window(Window),
    Sort {
        input: Rel,
        keys: Vec<SortKey>,
    },
    /// Skips `offset` rows and keeps `limit`. `with_ties` needs a sort as its input, and also keeps the rows whose
    /// sort keys equal the last one's.
    Fetch {
        input: Rel,
        offset: usize,
        limit: Option<usize>,
        with_ties: bool,
    },
    /// All rows of one or more inputs of the same types.
    Union(Vec<Rel>),
    /// One output row for each input row and each of one or more projections of the same types.
    Expand {
        input: Rel,
        projections: Vec<Vec<Expr>>,
    },
    /// Each row `count` times, where `count` is an `Int64`; a null or negative count drops the row.
    Repeat {
        input: Rel,
        count: Expr,
    },
    /// A row for each item of the list in the last column, which gives way to the item's position and the item. If
    /// `is_outer`, a list that is empty or null gives one row of nulls there.
    Explode {
        input: Rel,
        is_outer: bool,
    },
    /// The same rows, moved between partitions. Without a count, the runner picks one.
    Exchange {
        input: Rel,
        distribution: Distribution,
        partitions: Option<usize>,
    },
    Write(Write),
}

/// A read of stored rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Scan {
    pub source: Source,
    /// The table as the plan declares it. Stored columns are found by name and cast to these types.
    pub base: SchemaRef,
    /// The columns of `base` to yield.
    pub projection: Vec<usize>,
    /// A predicate on the columns of `base`, applied exactly.
    pub filter: Option<Expr>,
    /// Another, which only rules out parts of the table by their statistics. It is applied further up.
    pub hint: Option<Expr>,
}

impl Scan {
    /// The columns of `base` that it reads.
    pub fn used(&self) -> BTreeSet<usize> {
        self.filter.iter().flat_map(Expr::columns).chain(self.projection.iter().copied()).collect()
    }
}

/// Where a scan's rows are.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Source {
    /// A table that the caller binds, by the parts of its qualified name.
    Table(Vec<String>),
    Files(Vec<FileRange>),
}

/// A file or a folder of files that a plan names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct FileRange {
    /// A local path: no URI scheme and no percent escapes. `*` and `?` in it match as in a shell if `glob` is set.
    pub path: String,
    pub glob: bool,
    pub format: FileFormat,
    /// The bytes to read. A Parquet row group belongs to the range that holds its midpoint. `None` is the whole file.
    pub bytes: Option<std::ops::Range<u64>>,
}

/// How a data file is encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileFormat {
    /// Apache Parquet.
    Parquet,
    /// The Arrow IPC file format.
    Arrow,
    /// Comma-separated values in UTF-8, under a line with the names of the columns.
    Csv,
}

impl FileFormat {
    /// The format that a path's extension names, in any letter case: `.parquet`, `.csv`, or `.arrow`, `.feather` or `.ipc`.
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "parquet" => Some(Self::Parquet),
            "csv" => Some(Self::Csv),
            "arrow" | "feather" | "ipc" => Some(Self::Arrow),
            _ => None,
        }
    }
}

/// How an exchange places rows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Distribution {
    /// By Spark's hash of the keys.
    Hash(Vec<Expr>),
    /// By an `Int32` expression, modulo the partition count.
    Bucket(Expr),
    RoundRobin,
    Single,
    /// Every consumer sees every row; as a relation, each row still counts once.
    Broadcast,
}

/// Stores its input as a table.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Write {
    pub input: Rel,
    pub table: Vec<String>,
    /// The stored columns' names; the types are the input's.
    pub names: Vec<String>,
    pub mode: WriteMode,
    /// Whether it yields the rows written. If not, it yields no rows, in the same schema.
    pub returns_rows: bool,
}

/// What a write does about a table that exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WriteMode {
    /// Adds to it, and fails if there is none.
    Insert,
    Append,
    Replace,
    Ignore,
    Fail,
}

impl Rel {
    /// Derives the node's schema.
    pub fn new(node: Node) -> Self {
        let schema = Arc::new(Schema::new(node.fields()));
        Self { node: Box::new(node), schema, aliases: Vec::new() }
    }

    pub fn known_as(mut self, aliases: impl IntoIterator<Item = String>) -> Self {
        self.aliases.extend(aliases);
        self
    }

    pub fn aliases(&self) -> &[String] {
        &self.aliases
    }

    pub fn node(&self) -> &Node {
        &self.node
    }

    pub fn into_node(self) -> Node {
        *self.node
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.schema.fields().len()
    }

    pub fn inputs(&self) -> Vec<&Rel> {
        match self.node() {
            Node::Scan(_) | Node::Values(_) => Vec::new(),
            Node::Filter { input, .. }
            | Node::Project { input, .. }
            | Node::Aggregate(Aggregate { input, .. })
            | Node::Window(Window { input, .. })
            | Node::Sort { input, .. }
            | Node::Fetch { input, .. }
            | Node::Expand { input, .. }
            | Node::Explode { input, .. }
            | Node::Repeat { input, .. }
            | Node::Exchange { input, .. }
            | Node::Write(Write { input, .. }) => vec![input],
            Node::Join(join) => vec![&join.left, &join.right],
            Node::Union(inputs) => inputs.iter().collect(),
        }
    }

    /// The same relation over changed inputs, which must keep their columns.
    pub fn map_inputs(self, mut change: impl FnMut(Rel) -> Rel) -> Rel {
        Rel::new(match self.into_node() {
            leaf @ (Node::Scan(_) | Node::Values(_)) => leaf,
            Node::Filter { input, predicate } => Node::Filter { input: change(input), predicate },
            Node::Project { input, exprs } => Node::Project { input: change(input), exprs },
            Node::Aggregate(node) => Node::Aggregate(Aggregate { input: change(node.input), ..node }),
            Node::Join(node) => Node::Join(Join { left: change(node.left), right: change(node.right), ..node }),
            Node::Window(node) => Node::Window(Window { input: change(node.input), ..node }),
            Node::Sort { input, keys } => Node::Sort { input: change(input), keys },
            Node::Fetch { input, offset, limit, with_ties } => {
                Node::Fetch { input: change(input), offset, limit, with_ties }
            }
            Node::Union(inputs) => Node::Union(inputs.into_iter().map(change).collect()),
            Node::Expand { input, projections } => Node::Expand { input: change(input), projections },
            Node::Explode { input, is_outer } => Node::Explode { input: change(input), is_outer },
            Node::Repeat { input, count } => Node::Repeat { input: change(input), count },
            Node::Exchange { input, distribution, partitions } => {
                Node::Exchange { input: change(input), distribution, partitions }
            }
            Node::Write(node) => Node::Write(Write { input: change(node.input), ..node }),
        })
    }
}

impl From<Node> for Rel {
    fn from(node: Node) -> Self {
        Self::new(node)
    }
}

impl Node {
    fn fields(&self) -> Vec<FieldRef> {
        match self {
            Node::Scan(scan) => scan.projection.iter().map(|&column| scan.base.fields()[column].clone()).collect(),
            Node::Values(batch) => batch.schema().fields().to_vec(),
            Node::Project { input, exprs } => exprs.iter().map(|expr| field_of(expr, input)).collect(),
            Node::Aggregate(aggregate) => aggregate.fields(),
            Node::Join(join) => join.fields(),
            Node::Window(Window { input, spec }) => {
                input.schema.fields().iter().cloned().chain(spec.calls.iter().map(WindowCall::field)).collect()
            }
            Node::Union(inputs) => widest(inputs.iter().map(|input| input.schema.fields().to_vec())),
            Node::Explode { input, is_outer } => {
                let mut fields = input.schema.fields().to_vec();
                let Some(DataType::List(item)) = fields.pop().map(|last| last.data_type().clone()) else {
                    unreachable!("the translator has seen the list")
                };
                fields.extend([
                    field("position", DataType::Int32, *is_outer),
                    field("item", item.data_type().clone(), true),
                ]);
                fields
            }
            Node::Expand { input, projections } => {
                widest(projections.iter().map(|exprs| exprs.iter().map(|expr| field_of(expr, input)).collect()))
            }
            Node::Filter { input, .. }
            | Node::Sort { input, .. }
            | Node::Fetch { input, .. }
            | Node::Repeat { input, .. }
            | Node::Exchange { input, .. }
            | Node::Write(Write { input, .. }) => input.schema.fields().to_vec(),
        }
    }
}

/// The column that `expr` computes. A plain reference keeps its name.
fn field_of(expr: &Expr, input: &Rel) -> FieldRef {
    let name = expr.as_column().map_or("expr", |column| input.schema.field(column).name());
    field(name, expr.data_type().clone(), expr.nullable())
}

fn field(name: &str, data_type: DataType, nullable: bool) -> FieldRef {
    Arc::new(Field::new(name, data_type, nullable))
}

fn nullable(field: &FieldRef) -> FieldRef {
    Arc::new(field.as_ref().clone().with_nullable(true))
}

/// The first row of fields, each nullable if it is in any row.
fn widest(rows: impl Iterator<Item = Vec<FieldRef>>) -> Vec<FieldRef> {
    let widen = |(ours, theirs): (FieldRef, FieldRef)| if theirs.is_nullable() { nullable(&ours) } else { ours };
    rows.reduce(|first, other| first.into_iter().zip(other).map(widen).collect()).unwrap_or_default()
}
