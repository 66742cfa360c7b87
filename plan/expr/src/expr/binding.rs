//! Lets an expression name an operand many times without holding many copies of it.

use farro_kernels::arrow::schema::Field;

use super::{Expr, Op};

/// An operand of up to this many nodes is repeated, so that rewrites and scans still see through the expression.
const MAX_REPEATED: usize = 16;

/// The position of `item` among `items`, at the end if it is new.
pub fn index_or_push<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|known| *known == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

impl Expr {
    /// The same value, with `operand`, which every row reaches, held once. Otherwise each level of nested calls would
    /// multiply the size of the tree.
    pub fn sharing(self, operand: &Self) -> Self {
        if operand.size() <= MAX_REPEATED && !operand.volatile() {
            return self;
        }
        let mut args = vec![operand.clone()];
        let body = self.replace(&mut |part| {
            (part == operand || matches!(part.op(), Op::Column(_) | Op::Outer { .. } | Op::Parameter { .. })).then(
                || {
                    Self::column(
                        index_or_push(&mut args, part.clone()),
                        &Field::new("", part.data_type().clone(), true),
                    )
                },
            )
        });
        Self::new(Op::Let(body), args, self.data_type().clone())
    }
}
