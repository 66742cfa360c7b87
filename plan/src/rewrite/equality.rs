//! The longhand ways in which producers spell an equality that makes something of nulls. Left as they are, they would
//! have a join compare every pair of rows.

use farro_expr::{Comparison, Expr, Op};

fn without_is_true(term: &Expr) -> &Expr {
    if *term.op() == Op::IsTrue { &term.args()[0] } else { term }
}

/// The equality among the terms of an `or`, and its other terms.
fn equality_or(term: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    let is_equality = |term: &&Expr| *without_is_true(term).op() == Op::Compare(Comparison::Eq) && !term.can_fail();
    match term.disjuncts().iter().partition::<Vec<_>, _>(is_equality) {
        (equal, others) if equal.len() == 1 && !others.is_empty() => Some((without_is_true(equal[0]), others)),
        _ => None,
    }
}

/// A term that is true on the same rows, and may be null where this one is false or the other way round.
pub(super) fn as_selection(term: &Expr) -> Expr {
    let null_safe = equality_or(term).and_then(|(equal, others)| {
        let ([a, b], [both]) = (equal.args(), &others[..]) else { return None };
        let nulls = [a.is_null(), b.is_null()];
        let both_null = both.conjuncts().len() == 2 && nulls.iter().all(|null| both.conjuncts().contains(null));
        (both_null && a != b).then(|| a.clone().null_safe_eq(b.clone()))
    });
    null_safe.unwrap_or_else(|| without_is_true(term).clone())
}

/// The equality, if the term is true exactly where that is true or null.
pub(super) fn maybe_equal(term: &Expr) -> Option<Expr> {
    if let (Op::Not, [differs]) = (term.op(), term.args())
        && let (Op::IsTrue, [differs]) = (differs.op(), differs.args())
        && let (Op::Compare(Comparison::NotEq), [a, b]) = (differs.op(), differs.args())
    {
        return Some(a.clone().compare(Comparison::Eq, b.clone()));
    }
    let (equal, others) = equality_or(term)?;
    let tested: Vec<_> =
        others.iter().map(|term| (*term.op() == Op::IsNull).then(|| &term.args()[0])).collect::<Option<_>>()?;
    let only_its_nulls = tested.iter().all(|&value| value == equal || equal.args().contains(value));
    let all_its_nulls =
        tested.contains(&equal) || equal.args().iter().all(|side| !side.nullable() || tested.contains(&side));
    (only_its_nulls && all_its_nulls).then(|| equal.clone())
}
