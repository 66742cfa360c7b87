//! Set operations. All but `UNION ALL` count each distinct row in each input, and then decide how often it comes out.

use farro_expr::function::{difference, least, unify};
use farro_expr::{Comparison, Expr};
use farro_kernels::arrow::schema::Schema;

use super::proto::{self, set_rel::SetOp};
use super::translator::{Translator, all, known};
use crate::rel::{Node, Rel};
use crate::rewrite::count_where;

impl<'a> Translator<'a> {
    pub fn set(&mut self, set: &'a proto::SetRel) -> Option<Rel> {
        let (inputs, op) = self.each("inputs", &set.inputs, Self::relation).zip(self.choice("op", set.op))?;
        let inputs = self.alike(inputs)?;
        if op == SetOp::UnionAll {
            return Some(Node::Union(inputs).into());
        }
        all(inputs[0].columns().into_iter().map(|column| self.orderable(column)))?;
        match op {
            SetOp::Unspecified => self.refuse("a set relation without an operation"),
            SetOp::UnionDistinct => Some(Rel::new(Node::Union(inputs)).distinct()),
            _ => Some(by_counts(inputs, op)),
        }
    }

    /// The inputs with each column in one type.
    fn alike(&mut self, inputs: Vec<Rel>) -> Option<Vec<Rel>> {
        let width = inputs.first().map_or(0, Rel::width);
        if inputs.len() < 2 || inputs.iter().any(|input| input.width() != width) {
            let widths: Vec<_> = inputs.iter().map(Rel::width).collect();
            return self.refuse(format!("a set operation needs two or more inputs of one width, and has {widths:?}"));
        }
        let fields = all((0..width).map(|index| {
            let columns = all(inputs.iter().map(|input| known(Expr::column(index, input.schema().field(index)))))?;
            Some(self.check(unify(columns))?[0].field(""))
        }));
        let schema = Schema::new(fields?);
        all(inputs.into_iter().map(|input| self.conform(input, &schema)))
    }
}

fn by_counts(inputs: Vec<Rel>, op: SetOp) -> Rel {
    let width = inputs[0].width();
    // These three treat their secondary inputs as one.
    let pooled = matches!(op, SetOp::MinusPrimary | SetOp::MinusPrimaryAll | SetOp::IntersectionPrimary);
    let last = if pooled { 1 } else { inputs.len() as i32 - 1 };
    let tagged = inputs.into_iter().zip(0..).map(|(input, tag)| {
        let columns = [input.columns(), vec![Expr::int32(tag.min(last))]].concat();
        input.project(columns)
    });
    let union = Rel::new(Node::Union(tagged.collect()));
    let mut keys = union.columns();
    let tag = keys.pop().expect("there is a tag");
    let counts = (0..=last).map(|input| count_where(Some(tag.clone().compare(Comparison::Eq, Expr::int32(input)))));
    let counted = union.aggregate(keys, counts.collect());

    let mut columns = counted.columns();
    let counts = columns.split_off(width);
    let (primary, others) = (counts[0].clone(), &counts[1..]);
    let occurs = |count: &Expr| count.clone().compare(Comparison::Gt, Expr::int64(0));
    let kept = match op {
        SetOp::MinusPrimary => counted.filter([occurs(&others[0]).not()]),
        SetOp::MinusPrimaryAll => Node::Repeat { input: counted, count: difference(primary, others[0].clone()) }.into(),
        SetOp::MinusMultiset => {
            Node::Repeat { input: counted.filter(Expr::and(others.iter().map(occurs)).map(Expr::not)), count: primary }
                .into()
        }
        SetOp::IntersectionMultisetAll => Node::Repeat { input: counted, count: least(counts) }.into(),
        _ => counted.filter(counts.iter().map(occurs)),
    };
    kept.project(columns)
}
