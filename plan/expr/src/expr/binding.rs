//! Lets an expression name an operand many times without holding many copies of it.

use farro_kernels::arrow::schema::Field;

use super::{Expr, Op};

/// An operand of up to this many nodes is repeated, so that rewrites and scans still see through the expression.
const MAX_REPEATED: usize = 16;

impl Expr {
    /// The same value, with `operand`, which every row reaches, held once. Otherwise each level of nested calls would
    /// multiply the size of the tree.
    pub fn holding_once(self, operand: &Self) -> Self {
        if operand.size() <= MAX_REPEATED {
            return self;
        }
        let mut args = vec![operand.clone()];
        let body = self.replace(&mut |part| {
            (part == operand || matches!(part.op(), Op::Column(_) | Op::Outer { .. })).then(|| {
                let position = args.iter().position(|arg| arg == part).unwrap_or_else(|| {
                    args.push(part.clone());
                    args.len() - 1
                });
                Self::column(position, &Field::new("", part.data_type().clone(), true))
            })
        });
        Self::new(Op::Let(body), args, self.data_type().clone())
    }
}
