//! Short ways to build relations, and to look at and change the expressions in them.

use farro_expr::Expr;
use farro_expr::aggregate::AggregateFunction;

use crate::batch;
use crate::rel::{Aggregate, Distribution, Join, JoinKind, Measure, Node, Rel};

/// The number of rows that pass `filter`.
pub(crate) fn count_where(filter: Option<Expr>) -> Measure {
    let function = AggregateFunction::plain("count", &[]).expect("count takes no arguments");
    Measure { function, args: Vec::new(), distinct: false, filter }
}

impl JoinKind {
    /// Whether the output has the columns of the left and of the right input.
    pub(super) fn shows(self) -> [bool; 2] {
        use JoinKind::*;
        [
            !matches!(self, RightSemi | RightAnti | RightMark),
            !matches!(self, LeftSemi | LeftAnti | NullAwareAnti | LeftMark),
        ]
    }

    /// The side whose rows each decide their own part of the output, if the join has just one such side.
    pub(super) fn leading_side(self) -> Option<usize> {
        use JoinKind::*;
        match self {
            Left | LeftSemi | LeftAnti | NullAwareAnti | LeftSingle | LeftMark => Some(0),
            Right | RightSemi | RightAnti | RightSingle | RightMark => Some(1),
            Inner | Full => None,
        }
    }
}

impl Rel {
    /// One row of no columns.
    pub(crate) fn one_row() -> Self {
        Node::Values(batch::new(Vec::new(), 1)).into()
    }

    pub(crate) fn columns(&self) -> Vec<Expr> {
        Expr::all_columns(self.schema())
    }

    /// The columns of a join's output that come from each of its inputs, which have these widths.
    pub(crate) fn columns_by_side(&self, kind: JoinKind, widths: [usize; 2]) -> [Vec<Expr>; 2] {
        let mut columns = self.columns().into_iter();
        [0, 1].map(|side| columns.by_ref().take(if kind.shows()[side] { widths[side] } else { 0 }).collect())
    }

    pub(crate) fn filter(self, conjuncts: impl IntoIterator<Item = Expr>) -> Self {
        match Expr::and(conjuncts) {
            Some(predicate) => Node::Filter { input: self, predicate }.into(),
            None => self,
        }
    }

    /// A projection, unless it would change nothing.
    pub(crate) fn project(self, exprs: Vec<Expr>) -> Self {
        if exprs.iter().map(Expr::as_column).eq((0..self.width()).map(Some)) {
            return self;
        }
        Node::Project { input: self, exprs }.into()
    }

    pub(crate) fn aggregate(self, keys: Vec<Expr>, measures: Vec<Measure>) -> Self {
        Node::Aggregate(Aggregate { input: self, keys, grouping_sets: Vec::new(), measures, sort_fallback: None })
            .into()
    }

    pub(crate) fn distinct(self) -> Self {
        match self.columns() {
            // A grouping by no keys would make a row out of none.
            keys if keys.is_empty() => Node::Fetch { input: self, offset: 0, limit: Some(1), with_ties: false }.into(),
            keys => self.aggregate(keys, Vec::new()),
        }
    }

    /// A join that has yet to get its keys.
    pub(crate) fn join(self, right: Self, kind: JoinKind, conjuncts: impl IntoIterator<Item = Expr>) -> Self {
        let residual = Expr::and(conjuncts.into_iter().filter(|conjunct| conjunct.as_bool() != Some(true)));
        Node::Join(Join { left: self, right, kind, keys: Vec::new(), residual, order: None }).into()
    }

    pub(crate) fn cross(self, right: Self) -> Self {
        self.join(right, JoinKind::Inner, [])
    }

    /// The depth of the tree, and the number of its nodes.
    pub(crate) fn extent(&self) -> (usize, usize) {
        let below = self.inputs().into_iter().map(Self::extent);
        below.fold((1, 1), |(depth, size), below| (depth.max(below.0 + 1), size + below.1))
    }

    /// Calls `visit` on every expression in this relation and those below it.
    pub(super) fn walk_exprs(&self, visit: &mut impl FnMut(&Expr)) {
        self.own_exprs().into_iter().for_each(&mut *visit);
        self.inputs().into_iter().for_each(|input| input.walk_exprs(visit));
    }

    /// The expressions on this relation's input, before a join has keys or a scan a filter.
    pub(super) fn own_exprs(&self) -> Vec<&Expr> {
        match self.node() {
            Node::Filter { predicate: expr, .. }
            | Node::Repeat { count: expr, .. }
            | Node::Exchange { distribution: Distribution::Bucket(expr), .. } => vec![expr],
            Node::Project { exprs, .. } | Node::Exchange { distribution: Distribution::Hash(exprs), .. } => {
                exprs.iter().collect()
            }
            Node::Aggregate(Aggregate { keys, measures, .. }) => keys
                .iter()
                .chain(measures.iter().flat_map(|measure| measure.args.iter().chain(&measure.filter)))
                .collect(),
            Node::Join(join) => join.residual.iter().collect(),
            Node::Window(window) => window.spec.exprs(),
            Node::Sort { keys, .. } => keys.iter().map(|key| &key.expr).collect(),
            Node::Expand { projections, .. } => projections.iter().flatten().collect(),
            Node::Scan(_)
            | Node::Values(_)
            | Node::Explode { .. }
            | Node::Fetch { .. }
            | Node::Union(_)
            | Node::Exchange { .. }
            | Node::Write(_) => Vec::new(),
        }
    }

    /// Changes every expression in this relation and those below it.
    pub(super) fn map_exprs(self, change: &impl Fn(&Expr) -> Expr) -> Self {
        self.map_inputs(|input| input.map_exprs(change)).into_node().map_own_exprs(change).into()
    }
}

impl Node {
    /// Changes the expressions that [`Rel::own_exprs`] lists.
    pub(super) fn map_own_exprs(mut self, change: &impl Fn(&Expr) -> Expr) -> Self {
        let exprs: Vec<&mut Expr> = match &mut self {
            Node::Filter { predicate: expr, .. }
            | Node::Repeat { count: expr, .. }
            | Node::Exchange { distribution: Distribution::Bucket(expr), .. } => vec![expr],
            Node::Project { exprs, .. } | Node::Exchange { distribution: Distribution::Hash(exprs), .. } => {
                exprs.iter_mut().collect()
            }
            Node::Aggregate(Aggregate { keys, measures, .. }) => keys
                .iter_mut()
                .chain(measures.iter_mut().flat_map(|measure| measure.args.iter_mut().chain(&mut measure.filter)))
                .collect(),
            Node::Join(join) => join.residual.iter_mut().collect(),
            Node::Window(window) => window.spec.exprs_mut(),
            Node::Sort { keys, .. } => keys.iter_mut().map(|key| &mut key.expr).collect(),
            Node::Expand { projections, .. } => projections.iter_mut().flatten().collect(),
            Node::Scan(_)
            | Node::Values(_)
            | Node::Explode { .. }
            | Node::Fetch { .. }
            | Node::Union(_)
            | Node::Exchange { .. }
            | Node::Write(_) => Vec::new(),
        };
        exprs.into_iter().for_each(|expr| *expr = change(expr));
        self
    }

    /// The input of a node that has exactly one.
    pub(super) fn only_input(&mut self) -> Option<&mut Rel> {
        match self {
            Node::Filter { input, .. }
            | Node::Project { input, .. }
            | Node::Aggregate(Aggregate { input, .. })
            | Node::Sort { input, .. }
            | Node::Fetch { input, .. }
            | Node::Expand { input, .. }
            | Node::Explode { input, .. }
            | Node::Repeat { input, .. }
            | Node::Exchange { input, .. } => Some(input),
            Node::Window(window) => Some(&mut window.input),
            Node::Write(write) => Some(&mut write.input),
            Node::Scan(_) | Node::Values(_) | Node::Join(_) | Node::Union(_) => None,
        }
    }
}
