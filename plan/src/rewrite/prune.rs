//! Drops the columns that nothing reads, and merges projections.

use std::collections::BTreeSet;

use farro_expr::Expr;

use crate::rel::{Join, JoinKey, Node, Rel, Scan};

type Columns = BTreeSet<usize>;

/// The relation with exactly the `needed` columns, in their order.
pub(super) fn prune(rel: Rel, needed: &Columns) -> Rel {
    let all: Vec<_> = (0..rel.width()).collect();
    let wanted: Vec<_> = needed.iter().copied().collect();
    let pick = |exprs: &[Expr]| wanted.iter().map(|&column| exprs[column].clone()).collect();
    // Each case gives the new relation, and which of the old columns it has.
    let (rel, present): (Rel, Vec<usize>) = match rel.into_node() {
        Node::Scan(scan) => {
            let projection = wanted.iter().map(|&column| scan.projection[column]).collect();
            (Node::Scan(Scan { projection, ..scan }).into(), wanted)
        }
        Node::Values(batch) => (Node::Values(batch.project(&wanted).expect("they are its columns")).into(), wanted),
        Node::Union(inputs) => {
            (Node::Union(inputs.into_iter().map(|input| prune(input, needed)).collect()).into(), wanted)
        }
        Node::Join(join) => prune_join(join, needed),
        Node::Project { input, exprs } => {
            (prune_input(Node::Project { input, exprs: pick(&exprs) }, Columns::new()).0, wanted)
        }
        Node::Expand { input, projections } => {
            let projections = projections.iter().map(|exprs| pick(exprs)).collect();
            (prune_input(Node::Expand { input, projections }, Columns::new()).0, wanted)
        }
        Node::Aggregate(mut aggregate) => {
            let measures = aggregate.keys.len()..aggregate.keys.len() + aggregate.measures.len();
            let mut columns = measures.clone();
            aggregate.measures.retain(|_| columns.next().is_some_and(|column| needed.contains(&column)));
            let present: Vec<_> =
                all.into_iter().filter(|column| !measures.contains(column) || needed.contains(column)).collect();
            (
                if present.is_empty() {
                    Rel::one_row()
                } else {
                    prune_input(Node::Aggregate(aggregate), Columns::new()).0
                },
                present,
            )
        }
        Node::Window(window) => {
            let width = window.input.width();
            let (rel, kept) = prune_input(Node::Window(window), needed.range(..width).copied().collect());
            (rel, kept.into_iter().chain(width..all.len()).collect())
        }
        explode @ Node::Explode { .. } => {
            let list = all.len() - 2;
            let (rel, kept) = prune_input(explode, needed.range(..list).copied().chain([list]).collect());
            (rel, kept.into_iter().chain([list + 1]).collect())
        }
        write @ Node::Write(_) => prune_input(write, all.into_iter().collect()),
        passes_rows => prune_input(passes_rows, needed.clone()),
    };
    let columns = rel.columns().into_iter().zip(present).filter(|(_, old)| needed.contains(old));
    let columns = columns.map(|(column, _)| column).collect();
    merged(rel.project(columns))
}

/// The expression on an input that has only the `kept` columns, which ascend.
pub(super) fn renumber(expr: &Expr, kept: &[usize]) -> Expr {
    expr.remap(|column| kept.binary_search(&column).expect("a column that is read is kept"))
}

/// A node over just the columns of its input that it reads or that are `passed` through it, and which those are.
fn prune_input(node: Node, mut passed: Columns) -> (Rel, Vec<usize>) {
    let rel = Rel::new(node);
    passed.extend(rel.own_exprs().into_iter().flat_map(Expr::columns));
    let kept: Vec<_> = passed.iter().copied().collect();
    let mut node = rel.into_node().map_own_exprs(&|expr| renumber(expr, &kept));
    let input = node.only_input().expect("it has one input");
    *input = prune(std::mem::replace(input, Rel::one_row()), &passed);
    (merged(node.into()), kept)
}

fn prune_join(join: Join, needed: &Columns) -> (Rel, Vec<usize>) {
    let Join { left, right, kind, keys, residual, order } = join;
    let (width, both, shows) = (left.width(), left.width() + right.width(), kind.shows());
    // Columns are numbered here as the residual numbers them. The output lacks those of a side that it does not show.
    let shown = if shows[0] { 0 } else { width }..if shows[1] { both } else { width };
    let mut read: Columns =
        needed.iter().map(|column| column + shown.start).filter(|column| shown.contains(column)).collect();
    read.extend(residual.iter().flat_map(Expr::columns));
    read.extend(keys.iter().flat_map(|key| key.left.columns().into_iter().chain(key.right.shifted(width).columns())));
    let kept: Vec<_> = read.into_iter().collect();
    let of_left = &kept[..kept.partition_point(|&column| column < width)];
    let of_right: Vec<_> = kept[of_left.len()..].iter().map(|column| column - width).collect();
    let key =
        |key: JoinKey| JoinKey { left: renumber(&key.left, of_left), right: renumber(&key.right, &of_right), ..key };
    let joined = Node::Join(Join {
        left: prune(left, &of_left.iter().copied().collect()),
        right: prune(right, &of_right.iter().copied().collect()),
        kind,
        order,
        keys: keys.into_iter().map(key).collect(),
        residual: residual.map(|residual| renumber(&residual, &kept)),
    });
    let present = kept.iter().filter(|column| shown.contains(column)).map(|column| column - shown.start);
    // A mark, if there is one, comes last.
    (joined.into(), present.chain([shown.len()]).collect())
}

/// Merges a projection with one directly below it. A fetch goes below a projection, where it may meet a sort.
fn merged(rel: Rel) -> Rel {
    let Some(Node::Project { exprs: inner, .. }) = rel.inputs().first().map(|input| input.node()) else { return rel };
    let exprs = match rel.node() {
        Node::Project { exprs, .. } => exprs.iter().map(|expr| expr.inlined(inner)).collect(),
        Node::Fetch { .. } => Some(inner.clone()),
        _ => None,
    };
    let Some(exprs) = exprs else { return rel };
    let mut node = rel.into_node();
    let below = node.only_input().expect("it has one input");
    let Node::Project { input, .. } = std::mem::replace(below, Rel::one_row()).into_node() else {
        unreachable!("it was matched")
    };
    match node {
        Node::Fetch { offset, limit, with_ties, .. } => {
            merged(Node::Fetch { input, offset, limit, with_ties }.into()).project(exprs)
        }
        _ => input.project(exprs),
    }
}
