//! Simpler expressions with the same values, which fail on no row that the original did not.

use std::collections::HashSet;

use farro_kernels::arrow::array::Array;
use farro_kernels::compat::concat::concat;

use super::{Comparison, Expr, Op, eval};

impl Expr {
    /// The literal that this computes, if its arguments are literals. One that fails is left for a row to reach.
    pub fn folded(self) -> Self {
        if !self.is_constant() || self.as_literal().is_some() || self.args().iter().any(|a| a.as_literal().is_none()) {
            return self;
        }
        self.evaluate_alone().map_or(self, Self::literal)
    }

    /// Simplifies every part of this, from the leaves up.
    pub fn simplified(&self) -> Self {
        self.with_args(self.args().iter().map(Self::simplified).collect()).simplified_at_top()
    }

    fn simplified_at_top(self) -> Self {
        let simpler = match (self.op(), self.args()) {
            (Op::IsNull, [value]) if !value.nullable() && !value.can_fail() => Self::boolean(false),
            (Op::IsTrue, [value]) => {
                Self::and(value.conjuncts().iter().map(Self::is_true)).expect("there is a conjunct")
            }
            (Op::Not, [value]) => match value.op() {
                Op::Not => value.args()[0].clone(),
                Op::Compare(comparison) => {
                    value.args()[0].clone().compare(opposite(*comparison), value.args()[1].clone())
                }
                _ => self,
            },
            (Op::And, terms) => Self::and(needed(terms, false)).unwrap_or_else(|| Self::boolean(true)),
            (Op::Or, terms) => factored(needed(terms, true)),
            (Op::Case, [condition, then, rest @ ..]) if condition.as_literal().is_some() => match rest {
                _ if condition.as_bool() == Some(true) => then.clone(),
                [otherwise] => otherwise.clone(),
                _ => self.with_args(rest.to_vec()),
            },
            (Op::Coalesce, [first, ..]) if !first.nullable() => first.clone(),
            _ => self,
        };
        simpler.folded()
    }

    /// The value, if this is a boolean literal.
    pub fn as_bool(&self) -> Option<bool> {
        self.as_literal()?.as_bool()
    }

    /// Whether this equals one of `options`, which have its type. Constants are looked up together.
    pub fn among(self, options: Vec<Self>) -> Self {
        // Moving a constant ahead of an option that can fail would hide that option's errors.
        let may_move = !options.iter().any(Self::has_effects);
        let listed = |option: &Self| may_move && option.as_literal().is_some() && eval::has_kernel(option.data_type());
        let (constants, others): (Vec<_>, Vec<_>) = options.into_iter().partition(listed);
        let arrays: Vec<&dyn Array> = constants.iter().filter_map(|c| Some(c.as_literal()?.array().as_ref())).collect();
        let equal = |option| self.clone().compare(Comparison::Eq, option);
        let mut terms: Vec<_> = match concat(&arrays) {
            Ok(values) if values.len() > 1 => vec![self.clone().in_list(values)],
            _ => constants.into_iter().map(equal).collect(),
        };
        terms.extend(others.into_iter().map(equal));
        Self::or(terms).unwrap_or_else(|| Self::boolean(false))
    }
}

/// Floats are totally ordered here, so this holds for NaN too.
fn opposite(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Eq => Comparison::NotEq,
        Comparison::NotEq => Comparison::Eq,
        Comparison::Lt => Comparison::GtEq,
        Comparison::LtEq => Comparison::Gt,
        Comparison::Gt => Comparison::LtEq,
        Comparison::GtEq => Comparison::Lt,
    }
}

/// The terms of an `and` or an `or` without repeats and constants; only the `decisive` constant, if it is there.
fn needed(terms: &[Expr], decisive: bool) -> Vec<Expr> {
    if terms.iter().any(|term| term.as_bool() == Some(decisive)) {
        return vec![Expr::boolean(decisive)];
    }
    let mut seen = HashSet::new();
    terms.iter().filter(|&term| term.as_bool().is_none() && seen.insert(term)).cloned().collect()
}

/// Turns `(a and b) or (a and c)` into `a and (b or c)`, which lets `a` be pushed down or become a join key.
fn factored(terms: Vec<Expr>) -> Expr {
    let [first, others @ ..] = &terms[..] else { return Expr::boolean(false) };
    let in_all = |part: &&Expr| !part.has_effects() && others.iter().all(|term| term.conjuncts().contains(part));
    let common: Vec<_> = first.conjuncts().iter().filter(in_all).cloned().collect();
    let rest = |term: &Expr| Expr::and(term.conjuncts().iter().filter(|part| !common.contains(part)).cloned());
    // A term that has nothing else makes the others redundant.
    let rest = terms.iter().map(rest).collect::<Option<Vec<_>>>().and_then(disjunction);
    Expr::and(common.iter().cloned().chain(rest)).expect("a term has a conjunct")
}

/// The `or` of `terms`, as an in-list if they all compare one expression with constants.
fn disjunction(terms: Vec<Expr>) -> Option<Expr> {
    let tested = terms.first()?.args().first();
    let constant = |term: &Expr| match (term.op(), term.args()) {
        (Op::Compare(Comparison::Eq), [value, constant]) if Some(value) == tested => {
            (constant.as_literal().is_some() && constant.data_type() == value.data_type()).then(|| constant.clone())
        }
        _ => None,
    };
    match (tested, terms.iter().map(constant).collect()) {
        (Some(tested), Some(constants)) => Some(tested.clone().among(constants)),
        _ => Expr::or(terms),
    }
}
