//! Turns a subquery into a join.
//!
//! The conditions that mention the outer row are lifted out of the subquery and become the join's. Where one cannot be
//! lifted past a relation, that relation is instead joined with the *domain*: the distinct values of the outer columns.

use std::collections::BTreeSet;

use farro_expr::{Comparison, Expr, Op};
use farro_kernels::arrow::schema::DataType;

use super::build::count_where;
use super::domain::{domain, first_row, has_one_row_at_most, without_limit};
use crate::rel::{Aggregate, Join, JoinKind, Measure, Node, Rel};

/// A subquery in an expression.
pub(crate) struct Subquery {
    pub rel: Rel,
    /// The `scope` of the outer references that mean the row which it runs for.
    pub level: usize,
    /// A condition on its columns and that row, if it asks whether any row passes; `None` if it asks for its value.
    pub test: Option<Expr>,
    /// What holds on the outer rows that reach it. No other row may make it fail.
    pub reached: Vec<Expr>,
}

/// For an outer row, a subquery's rows are the `outputs` of the rows of `rel` that meet the `conditions`.
struct Lifted {
    rel: Rel,
    conditions: Vec<Expr>,
    outputs: Vec<Expr>,
    /// Set for an aggregate without keys, which has a row even for an outer row that matches nothing: at most one row
    /// meets the conditions, a row of nulls stands in if none does, and these filters come after that.
    having: Option<Vec<Expr>>,
}

struct Unnester<'a> {
    level: usize,
    outer: &'a Rel,
    reached: &'a [Expr],
    /// The outer references inside the subquery, each once.
    references: Vec<Expr>,
}

impl Subquery {
    /// The outer columns that it needs.
    pub fn outer_columns(&self) -> BTreeSet<usize> {
        let mut columns = BTreeSet::new();
        let mut note = |expr: &Expr| expr.walk(&mut |part| columns.extend(part.outer_column(self.level)));
        self.rel.walk_exprs(&mut note);
        self.test.iter().for_each(note);
        columns
    }

    /// The same subquery for an outer row whose columns have moved.
    pub fn remap(self, position: impl Fn(usize) -> usize) -> Self {
        let level = self.level;
        let change = |expr: &Expr| {
            expr.replace(&mut |part| Some(Expr::outer(level, position(part.outer_column(level)?), &part.field(""))))
        };
        let reached = self.reached.iter().map(|term| term.remap(&position)).collect();
        Self { rel: self.rel.map_exprs(&change), level, test: self.test.as_ref().map(change), reached }
    }

    /// `outer` with one more column, which holds the subquery's answer for each row.
    pub fn attach(self, outer: Rel) -> Result<Rel, String> {
        let Self { mut rel, level, test, reached } = self;
        if test.as_ref().is_some_and(Expr::is_constant) {
            rel = without_limit(rel);
        }
        let Lifted { mut rel, conditions, outputs, having } =
            Unnester::new(level, &outer, &reached, &rel).lift_top(rel)?;
        let (mut columns, width) = (outer.columns(), outer.width());
        let joined = |expr: &Expr| over_join(expr, level, width);
        let guarded = |terms: Vec<Expr>, always: bool| match always || terms.iter().any(Expr::can_fail) {
            true => [reached.clone(), terms].concat(),
            false => terms,
        };
        let conditions: Vec<_> = conditions.iter().map(|condition| joined(condition).is_true()).collect();
        let answer = joined(&test.as_ref().map_or_else(|| outputs[0].clone(), |test| test.substitute(&outputs)));
        let (kind, on, mut present, answer) = match (having, &test) {
            (None, Some(_)) => {
                return Ok(outer.join(rel, JoinKind::LeftMark, guarded([conditions, vec![answer]].concat(), false)));
            }
            (Some(having), _) => (
                JoinKind::Left,
                guarded(conditions, false),
                having.iter().map(|term| joined(term).is_true()).collect(),
                answer,
            ),
            (None, None) => {
                let (inner, mut present) = (width..width + rel.width(), Vec::new());
                if answer.can_fail() || !answer.is_null_with(&|column| inner.contains(&column)) {
                    // The answer does not come out null for lack of a row, so a marker must say that there is one.
                    let marked = [rel.columns(), vec![Expr::boolean(true)]].concat();
                    rel = rel.project(marked);
                    present.push(Expr::column(inner.end, &Expr::null(&DataType::Boolean).field("")));
                }
                let answer =
                    answer.replace(&mut |part| part.as_column().filter(|c| inner.contains(c)).map(|_| padded(part)));
                let single = !has_one_row_at_most(&rel);
                (
                    if single { JoinKind::LeftSingle } else { JoinKind::Left },
                    guarded(conditions, single),
                    present,
                    answer,
                )
            }
        };
        if answer.can_fail() || present.iter().any(Expr::can_fail) {
            present.splice(0..0, reached.iter().cloned());
        }
        let absent = if test.is_some() { Expr::boolean(false) } else { Expr::null(answer.data_type()) };
        columns.push(Expr::and(present).map_or(answer.clone(), |present| Expr::if_else(present, answer, absent)));
        Ok(outer.join(rel, kind, on).project(columns))
    }
}

/// A join whose right input runs for each row of the left.
pub(crate) fn lateral(left: Rel, right: Rel, level: usize, kind: JoinKind, condition: Expr) -> Result<Rel, String> {
    if kind != JoinKind::Inner && kind.leading_side() != Some(0) {
        return Err("a lateral join that is neither an inner nor a left one".into());
    }
    let (unnester, widths) = (Unnester::new(level, &left, &[], &right), [left.width(), right.width()]);
    if unnester.references.is_empty() {
        return Ok(left.join(right, kind, [condition]));
    }
    let right = unnester.lift_bound(right)?;
    let same_row = unnester.same_row(&right.columns()[widths[1]..]);
    let on: Vec<_> = same_row.iter().map(|term| over_join(term, level, widths[0])).chain([condition]).collect();
    let joined = left.join(right, kind, on);
    let mut columns = joined.columns();
    if kind.shows()[1] {
        columns.truncate(widths[0] + widths[1]);
    }
    Ok(joined.project(columns))
}

/// An expression of a subquery's columns and the outer row, on a join of the two where the outer row has `width`.
fn over_join(expr: &Expr, level: usize, width: usize) -> Expr {
    expr.replace(&mut |part| {
        let column = part.outer_column(level).or(part.as_column().map(|column| column + width))?;
        Some(Expr::column(column, &part.field("")))
    })
}

/// A column of the side that an outer join pads with nulls.
fn padded(column: &Expr) -> Expr {
    Expr::column(column.as_column().expect("it is a column"), &column.field("").with_nullable(true))
}

/// Whether a measure could fail on a group that no outer row asks for.
fn can_fail(measure: &Measure) -> bool {
    measure.function.can_fail() || measure.args.iter().chain(&measure.filter).any(Expr::can_fail)
}

impl Lifted {
    fn plain(rel: Rel) -> Self {
        Self { outputs: rel.columns(), rel, conditions: Vec::new(), having: None }
    }

    fn project(self, exprs: &[Expr]) -> Result<Self, String> {
        Ok(Self { outputs: exprs.iter().map(|expr| self.inline(expr)).collect::<Result<_, _>>()?, ..self })
    }

    fn inline(&self, expr: &Expr) -> Result<Expr, String> {
        expr.inlined(&self.outputs).ok_or_else(|| {
            format!("a correlated subquery in which {expr} reads a column that is volatile or too large to repeat")
        })
    }
}

impl<'a> Unnester<'a> {
    fn new(level: usize, outer: &'a Rel, reached: &'a [Expr], subquery: &Rel) -> Self {
        let mut references = Vec::new();
        subquery.walk_exprs(&mut |expr| {
            expr.walk(&mut |part| {
                if part.outer_column(level).is_some() && !references.contains(part) {
                    references.push(part.clone());
                }
            });
        });
        Self { level, outer, reached, references }
    }

    fn mentions(&self, expr: &Expr) -> bool {
        expr.any(&|part| part.outer_column(self.level).is_some())
    }

    fn depends(&self, rel: &Rel) -> bool {
        rel.own_exprs().into_iter().any(|expr| self.mentions(expr))
            || rel.inputs().into_iter().any(|input| self.depends(input))
    }

    /// Also lifts the last projections of a subquery that is not correlated, so that they fail on no row that a branch
    /// keeps from it.
    fn lift_top(&self, rel: Rel) -> Result<Lifted, String> {
        match rel.into_node() {
            Node::Project { input, exprs } if !self.reached.is_empty() && !exprs.iter().any(Expr::volatile) => {
                self.lift_top(input)?.project(&exprs)
            }
            other => self.lift(other.into()),
        }
    }

    fn lift(&self, rel: Rel) -> Result<Lifted, String> {
        if !self.depends(&rel) {
            return Ok(Lifted::plain(rel));
        }
        let width = rel.width();
        match rel.into_node() {
            Node::Filter { input, predicate } => self.filter(self.lift(input)?, &predicate),
            Node::Project { input, exprs } => self.lift(input)?.project(&exprs),
            Node::Sort { input, .. }
            | Node::Exchange { input, .. }
            | Node::Fetch { input, offset: 0, limit: None, .. } => self.lift(input),
            Node::Fetch { input, offset: 0, limit: Some(1..), .. } if has_one_row_at_most(&input) => self.lift(input),
            Node::Fetch { input, offset: 0, limit: Some(1), with_ties: false } => self.lift(first_row(input)?),
            Node::Aggregate(aggregate) => self.aggregate(aggregate),
            Node::Join(join) if join.kind == JoinKind::Inner => self.inner_join(join),
            Node::Join(join) => self.other_join(join),
            Node::Union(inputs) => {
                let inputs = inputs.into_iter().map(|input| self.lift_bound(input)).collect::<Result<_, _>>()?;
                Ok(self.unbound(Node::Union(inputs).into(), width))
            }
            Node::Expand { input, projections } => {
                let (inner, input) = (input.width(), self.lift_bound(input)?);
                let domain = input.columns().split_off(inner);
                let bind = |exprs: Vec<Expr>| {
                    exprs.iter().map(|expr| self.on_domain(expr, &domain)).chain(domain.clone()).collect()
                };
                Ok(self.unbound(
                    Node::Expand { input, projections: projections.into_iter().map(bind).collect() }.into(),
                    width,
                ))
            }
            Node::Repeat { input, count } => {
                Ok(self.unbound(Node::Repeat { input: self.lift_bound(input)?, count }.into(), width))
            }
            Node::Fetch { .. } => Err("a fetch of other than the first row, over a correlated condition".into()),
            Node::Explode { .. } => Err("an explosion over a correlated condition".into()),
            Node::Window(_) => Err("a window over a correlated condition".into()),
            Node::Write(_) | Node::Scan(_) | Node::Values(_) => Err("a write in a correlated subquery".into()),
        }
    }

    fn filter(&self, mut input: Lifted, predicate: &Expr) -> Result<Lifted, String> {
        let mut local = Vec::new();
        for conjunct in input.inline(predicate)?.simplified().conjuncts().iter().cloned() {
            match &mut input.having {
                Some(having) => having.push(conjunct),
                None if self.mentions(&conjunct) || (conjunct.can_fail() && !input.conditions.is_empty()) => {
                    input.conditions.push(conjunct)
                }
                None => local.push(conjunct),
            }
        }
        Ok(Lifted { rel: input.rel.filter(local), ..input })
    }

    /// Lifts a relation to a form that other rows can be combined with: one with no stand-in row.
    fn lift_rows(&self, rel: Rel) -> Result<Lifted, String> {
        let (width, lifted) = (rel.width(), self.lift(rel)?);
        if lifted.having.is_some() { Ok(self.unbound(self.bind(lifted)?, width)) } else { Ok(lifted) }
    }

    fn lift_bound(&self, rel: Rel) -> Result<Rel, String> {
        self.bind(self.lift(rel)?)
    }

    /// The rows for every outer row at once: the outputs, and then the outer values that they are for.
    fn bind(&self, lifted: Lifted) -> Result<Rel, String> {
        let keys: Vec<_> = self.references.iter().map(|reference| over_join(reference, self.level, 0)).collect();
        let domain = domain(self.outer, self.reached, &keys).ok_or("a correlated subquery that must read its outer input twice, which a fetch, a write or a volatile function there forbids")?;
        let columns = domain.columns();
        let joined = |exprs: &[Expr]| -> Vec<_> {
            exprs.iter().map(|expr| self.on_domain(&expr.shifted(columns.len()), &columns)).collect()
        };
        let kind = if lifted.having.is_some() { JoinKind::Left } else { JoinKind::Inner };
        let rows = domain
            .join(lifted.rel, kind, joined(&lifted.conditions))
            .filter(joined(&lifted.having.unwrap_or_default()));
        Ok(rows.project([joined(&lifted.outputs), columns].concat()))
    }

    /// The inverse of [`Self::bind`], for a relation with `width` outputs.
    fn unbound(&self, rel: Rel, width: usize) -> Lifted {
        let mut outputs = rel.columns();
        Lifted { conditions: self.same_row(&outputs.split_off(width)), rel, outputs, having: None }
    }

    fn same_row(&self, domain: &[Expr]) -> Vec<Expr> {
        domain.iter().zip(&self.references).map(|(value, outer)| value.clone().null_safe_eq(outer.clone())).collect()
    }

    /// The expression with the domain's columns in place of outer references.
    fn on_domain(&self, expr: &Expr, domain: &[Expr]) -> Expr {
        expr.replace(&mut |part| {
            self.references.iter().position(|outer| outer == part).map(|index| domain[index].clone())
        })
    }

    /// The side of a condition that reads the subquery's columns, if the other side reads only the outer row.
    fn inner_side(&self, condition: &Expr) -> Option<usize> {
        let (Op::Compare(Comparison::Eq) | Op::NullSafeEq, sides) = (condition.op(), condition.args()) else {
            return None;
        };
        (0..2).find(|&side| {
            !self.mentions(&sides[side]) && sides[1 - side].columns().is_empty() && !sides[side].can_fail()
        })
    }

    /// Groups by the inner side of each equality too, so that the equalities can be applied afterwards.
    fn aggregate(&self, aggregate: Aggregate) -> Result<Lifted, String> {
        let Aggregate { input, keys, mut grouping_sets, mut measures, sort_fallback } = aggregate;
        if grouping_sets.iter().any(Vec::is_empty) {
            return Err("an empty grouping set over a correlated condition in a subquery".into());
        }
        let (width, mut input) = (input.width(), self.lift_rows(input)?);
        let read = keys.iter().chain(measures.iter().flat_map(|measure| measure.args.iter().chain(&measure.filter)));
        let safe = |expr: &Expr| input.inline(expr).is_ok_and(|expr| !self.mentions(&expr) && !expr.can_fail());
        let liftable = |condition: &Expr| condition.columns().is_empty() || self.inner_side(condition).is_some();
        let mut domain = self.references.clone();
        if !(read.into_iter().all(safe) && !measures.iter().any(can_fail) && input.conditions.iter().all(liftable)) {
            input = self.unbound(self.bind(input)?, width);
            domain = input.rel.columns().split_off(width);
        }
        let lower = |expr: &Expr| self.on_domain(&expr.substitute(&input.outputs), &domain);
        let (own, mut keys) = (keys.len(), keys.iter().map(lower).collect::<Vec<_>>());
        for measure in &mut measures {
            measure.args.iter_mut().chain(&mut measure.filter).for_each(|expr| *expr = lower(expr));
        }
        let mut conditions = input.conditions;
        for condition in conditions.iter_mut().filter(|condition| !condition.columns().is_empty()) {
            let (side, mut args) = (self.inner_side(condition).expect("it is liftable"), condition.args().to_vec());
            grouping_sets.iter_mut().for_each(|set| set.push(keys.len()));
            let key = Expr::column(keys.len(), &args[side].field(""));
            keys.push(std::mem::replace(&mut args[side], key));
            *condition = condition.with_args(args);
        }
        let empty = measures.iter().map(|measure| measure.function.over_no_rows().map(Expr::literal));
        let empty = empty.collect::<Result<Vec<_>, _>>().map_err(|error| error.to_string())?;
        // Where a null of its own differs from its value over no rows, a count tells which one a padded null is.
        let is_ambiguous = |(measure, empty): (&Measure, &Expr)| measure.function.nullable() && !empty.nullable();
        let is_counted = own == 0 && measures.iter().zip(&empty).any(is_ambiguous);
        measures.extend(is_counted.then(|| count_where(None)));
        let added = own..keys.len();
        let rel =
            Rel::new(Node::Aggregate(Aggregate { input: input.rel, keys, grouping_sets, measures, sort_fallback }));
        let mut outputs = rel.columns();
        outputs.drain(added);
        if own > 0 {
            return Ok(Lifted { rel, conditions, outputs, having: None });
        }
        let is_unmatched = outputs.pop_if(|_| is_counted).map(|count| padded(&count).is_null());
        for (output, empty) in outputs.iter_mut().zip(empty) {
            *output = match &is_unmatched {
                _ if empty.nullable() => padded(output),
                Some(is_unmatched) => Expr::if_else(is_unmatched.clone(), empty, padded(output)),
                None => padded(output).or_else(empty),
            };
        }
        Ok(Lifted { rel, conditions, outputs, having: Some(Vec::new()) })
    }

    fn inner_join(&self, join: Join) -> Result<Lifted, String> {
        let (mut left, right) = (self.lift_rows(join.left)?, self.lift_rows(join.right)?);
        let width = left.rel.width();
        left.conditions.extend(right.conditions.iter().map(|condition| condition.shifted(width)));
        left.outputs.extend(right.outputs.iter().map(|output| output.shifted(width)));
        self.filter(
            Lifted { rel: left.rel.cross(right.rel), ..left },
            &join.residual.unwrap_or_else(|| Expr::boolean(true)),
        )
    }

    /// Joins the rows that are for the same outer values. A side that is only looked into, and is the same for all of
    /// them, stays as it is.
    fn other_join(&self, join: Join) -> Result<Lifted, String> {
        let Join { left, right, kind, residual, .. } = join;
        let (widths, leading) = ([left.width(), right.width()], kind.leading_side());
        let bind = |rel: Rel, side: usize| {
            if leading == Some(1 - side) && !self.depends(&rel) { Ok(rel) } else { self.lift_bound(rel) }
        };
        let (left, right) = (bind(left, 0)?, bind(right, 1)?);
        let wide = [left.width(), right.width()];
        let domains = [
            left.columns().split_off(widths[0]),
            right.columns()[widths[1]..].iter().map(|c| c.shifted(wide[0])).collect(),
        ];
        let same_row = domains[0].iter().zip(&domains[1]).map(|(left, right)| left.clone().null_safe_eq(right.clone()));
        let residual = residual
            .map(|on| on.remap(|column| if column < widths[0] { column } else { column - widths[0] + wide[0] }));
        let on: Vec<_> =
            same_row.chain(residual.map(|on| self.on_domain(&on, &domains[leading.unwrap_or(0)]))).collect();
        let joined = left.join(right, kind, on);

        let mut sides = joined.columns_by_side(kind, wide);
        let mark = joined.columns().split_off(sides[0].len() + sides[1].len());
        let [of_left, of_right] = [0, 1].map(|side| sides[side].split_off(widths[side].min(sides[side].len())));
        let domain = match leading {
            Some(0) => of_left,
            Some(_) => of_right,
            None => of_left.into_iter().zip(of_right).map(|(left, right)| left.or_else(right)).collect(),
        };
        Ok(Lifted {
            rel: joined,
            conditions: self.same_row(&domain),
            outputs: [sides.concat(), mark].concat(),
            having: None,
        })
    }
}
