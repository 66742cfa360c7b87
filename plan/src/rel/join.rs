//! Joins of every kind.

use farro_expr::Expr;
use farro_kernels::arrow::schema::{DataType, FieldRef};

use super::{Rel, field, nullable};

/// A pair of rows matches if every key is equal and the residual is true. With neither, it is a cross product.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Join {
    pub left: Rel,
    pub right: Rel,
    pub kind: JoinKind,
    pub keys: Vec<JoinKey>,
    /// A predicate on the left columns followed by the right ones. Where it is null the pair does not match, and for
    /// a mark or null-aware join it counts as unknown.
    pub residual: Option<Expr>,
    /// Only a physical plan can ask for one.
    pub order: Option<JoinOrder>,
}

/// A join's rows come in the order of one side's, each with all its partners. Rows of the other side that have no
/// partner come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct JoinOrder {
    /// The left side is 0, and the right is 1.
    pub streamed: usize,
    /// Whether partners that keys find come from the last to the first, as out of Spark's hash tables.
    pub is_hashed: bool,
}

/// Two expressions of one type that must be equal, each on the columns of its own side.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct JoinKey {
    pub left: Expr,
    pub right: Expr,
    pub nulls: NullKeys,
}

/// What a null key compares as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NullKeys {
    /// False against anything.
    Differ,
    /// True against a null, as in `IS NOT DISTINCT FROM`.
    Equal,
    /// Unknown against anything, as in `IN`. Only mark and null-aware joins tell this from `Differ`.
    Unknown,
}

/// Which rows a join yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have a match; left columns only.
    LeftSemi,
    RightSemi,
    /// The left rows that have none; left columns only.
    LeftAnti,
    RightAnti,
    /// `NOT IN`: the left rows for which every pair is false, and none unknown; left columns only.
    NullAwareAnti,
    /// A left join that fails if a left row has two matches.
    LeftSingle,
    RightSingle,
    /// The left columns and a boolean: true if some pair matches, else null if some pair is unknown, else false.
    LeftMark,
    RightMark,
}

impl Join {
    pub(super) fn fields(&self) -> Vec<FieldRef> {
        use JoinKind::*;
        let side = |rel: &Rel, padded: bool| -> Vec<FieldRef> {
            rel.schema().fields().iter().map(|field| if padded { nullable(field) } else { field.clone() }).collect()
        };
        let left = side(&self.left, matches!(self.kind, Right | Full | RightSingle));
        let right = side(&self.right, matches!(self.kind, Left | Full | LeftSingle));
        let mark = vec![field("mark", DataType::Boolean, self.can_be_unknown())];
        match self.kind {
            Inner | Left | Right | Full | LeftSingle | RightSingle => [left, right].concat(),
            LeftSemi | LeftAnti | NullAwareAnti => left,
            RightSemi | RightAnti => right,
            LeftMark => [left, mark].concat(),
            RightMark => [right, mark].concat(),
        }
    }

    /// Whether some pair of rows could be neither a match nor a mismatch.
    pub fn can_be_unknown(&self) -> bool {
        let unknown = |key: &JoinKey| key.nulls == NullKeys::Unknown && (key.left.nullable() || key.right.nullable());
        self.keys.iter().any(unknown) || self.residual.as_ref().is_some_and(Expr::nullable)
    }
}
