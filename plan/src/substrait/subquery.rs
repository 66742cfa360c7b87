//! Subqueries. Each becomes a column, which a join adds to the input of the relation that it stands in.

use std::borrow::Borrow;

use farro_expr::{Comparison, Expr};
use farro_kernels::arrow::schema::{DataType, Field};

use super::expression::Scope;
use super::proto;
use super::proto::expression::subquery::set_comparison::{ComparisonOp, ReductionOp};
use super::proto::expression::subquery::set_predicate::PredicateOp;
use super::proto::expression::subquery::{SetComparison, SubqueryType};
use super::translator::{Translator, known};
use crate::rel::Rel;
use crate::rewrite::{Subquery, count_where};

impl<'a> Translator<'a> {
    pub fn subquery(&mut self, subquery: &'a proto::expression::Subquery, scope: &mut Scope) -> Option<Expr> {
        let level = self.outer.len();
        match self.check(subquery.subquery_type.as_ref().ok_or("an empty subquery".into()))? {
            SubqueryType::Scalar(scalar) => {
                let rel = self.inner_query("scalar.input", &scalar.input, scope)?;
                self.only_column(&rel)?;
                self.add(scope, rel, None)
            }
            SubqueryType::InPredicate(predicate) => {
                let needles = self.operands("in_predicate.needles", &predicate.needles, scope);
                let (needles, rel) =
                    needles.zip(self.inner_query("in_predicate.haystack", &predicate.haystack, scope))?;
                let needles: Vec<_> = needles.iter().map(|needle| needle.as_outer(level)).collect();
                let test = self.equal_records(&needles, &rel.columns())?;
                self.add(scope, rel, Some(test))
            }
            SubqueryType::SetPredicate(predicate) => {
                let rel = self.inner_query("set_predicate.tuples", &predicate.tuples, scope)?;
                match self.choice("set_predicate.predicate_op", predicate.predicate_op)? {
                    PredicateOp::Exists => self.add(scope, rel, Some(Expr::boolean(true))),
                    PredicateOp::Unique => self.add(scope, duplicates(rel), Some(Expr::boolean(true))).map(Expr::not),
                    PredicateOp::Unspecified => self.refuse("a set predicate without an operation"),
                }
            }
            SubqueryType::SetComparison(comparison) => self.at("set_comparison", |t| t.quantified(comparison, scope)),
        }
    }

    fn quantified(&mut self, given: &'a SetComparison, scope: &mut Scope) -> Option<Expr> {
        let (left, rel) =
            self.operand("left", &given.left, scope).zip(self.inner_query("right", &given.right, scope))?;
        let comparison = match self.choice("comparison_op", given.comparison_op)? {
            ComparisonOp::Eq => Comparison::Eq,
            ComparisonOp::Ne => Comparison::NotEq,
            ComparisonOp::Lt => Comparison::Lt,
            ComparisonOp::Le => Comparison::LtEq,
            ComparisonOp::Gt => Comparison::Gt,
            ComparisonOp::Ge => Comparison::GtEq,
            ComparisonOp::Unspecified => return self.refuse("a set comparison without a comparison"),
        };
        let right = self.only_column(&rel)?;
        let test = self.compare(left.as_outer(self.outer.len()), comparison, right)?;
        match self.choice("reduction_op", given.reduction_op)? {
            ReductionOp::Any => self.add(scope, rel, Some(test)),
            ReductionOp::All => self.add(scope, rel, Some(test.not())).map(Expr::not),
            ReductionOp::Unspecified => self.refuse("a set comparison without ANY or ALL"),
        }
    }

    /// Translates a relation that may refer to the row of `scope`.
    pub fn inner_query(
        &mut self,
        field: &'static str,
        given: &'a Option<impl Borrow<proto::Rel>>,
        scope: &Scope,
    ) -> Option<Rel> {
        self.outer.push(scope.row.clone());
        let rel = self.input(field, given);
        self.outer.pop();
        rel
    }

    fn only_column(&mut self, rel: &Rel) -> Option<Expr> {
        match &rel.columns()[..] {
            [only] => known(only.clone()),
            columns => self.refuse(format!("a subquery of {} columns where one value is needed", columns.len())),
        }
    }

    /// The column that stands for a subquery's value or, given a test, for whether any of its rows passes.
    fn add(&mut self, scope: &mut Scope, rel: Rel, test: Option<Expr>) -> Option<Expr> {
        let field = match &test {
            Some(test) => Field::new("", DataType::Boolean, test.nullable()),
            None => rel.schema().field(0).clone().with_nullable(true),
        };
        let column = Expr::column(scope.row.columns.as_ref()?.len() + scope.subqueries.len(), &field);
        scope.subqueries.push(Subquery { rel, level: self.outer.len(), test, reached: scope.reached.clone() });
        Some(column)
    }

    /// The input with a column for each of `subqueries`.
    pub fn attach(&mut self, input: Rel, subqueries: impl IntoIterator<Item = Subquery>) -> Option<Rel> {
        subqueries.into_iter().try_fold(input, |input, subquery| {
            let attached = self.check(subquery.attach(input))?;
            self.within_limits(attached)
        })
    }

    /// The rows of `input` that pass a condition. Each subquery runs on the rows that the conjuncts before it leave.
    pub fn filter(&mut self, input: Rel, condition: &Expr, scope: Scope) -> Option<Rel> {
        let (columns, mut subqueries) = (input.columns(), scope.subqueries.into_iter());
        let needed = |conjunct: &Expr| conjunct.columns().last().map_or(0, |last| last + 1);
        // What is safe to apply first goes first, which above all turns cross products into joins.
        let is_early = |term: &Expr| !self.physical && needed(term) <= columns.len() && !term.can_fail();
        let (early, late): (Vec<_>, Vec<_>) = condition.conjuncts().iter().cloned().partition(is_early);
        let (mut rel, mut pending) = (input, early);
        for conjunct in late {
            if let missing @ 1.. = needed(&conjunct).saturating_sub(rel.width()) {
                rel = self.attach(rel.filter(std::mem::take(&mut pending)), subqueries.by_ref().take(missing))?;
            }
            pending.push(conjunct);
        }
        Some(rel.filter(pending).project(columns))
    }
}

/// The rows that occur more than once. As in SQL's `UNIQUE`, a row with a null equals no other.
fn duplicates(rel: Rel) -> Rel {
    let columns = rel.columns();
    let counted =
        rel.filter(columns.iter().map(|column| column.is_null().not())).aggregate(columns, vec![count_where(None)]);
    let count = counted.columns().pop().expect("there is a count");
    counted.filter([count.compare(Comparison::Gt, Expr::int64(1))])
}
