//! Expressions as `farro explain` shows them.

use std::fmt;

use farro_kernels::arrow::schema::Schema;

use super::{Comparison, Expr, Op};

/// An expression with the schema that names its columns.
struct Named<'a> {
    expr: &'a Expr,
    input: Option<&'a Schema>,
}

impl Expr {
    /// Shows this with the column names of `input`, in place of `#0`, `#1` and so on.
    pub fn display<'a>(&'a self, input: &'a Schema) -> impl fmt::Display + 'a {
        Named { expr: self, input: Some(input) }
    }
}

impl fmt::Display for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Named { expr: self, input: None }.fmt(f)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Eq => " = ",
        Comparison::NotEq => " <> ",
        Comparison::Lt => " < ",
        Comparison::LtEq => " <= ",
        Comparison::Gt => " > ",
        Comparison::GtEq => " >= ",
    }
}

impl Named<'_> {
    fn arg(&self, index: usize) -> Self {
        Self { expr: &self.expr.args()[index], input: self.input }
    }

    fn call(&self, f: &mut fmt::Formatter<'_>, name: &str) -> fmt::Result {
        write!(f, "{name}(").and_then(|()| self.list(f, ", "))
    }

    /// Writes the arguments with `separator` between them, and in brackets where they would be ambiguous.
    fn list(&self, f: &mut fmt::Formatter<'_>, separator: &str) -> fmt::Result {
        let connects = matches!(self.expr.op(), Op::And | Op::Or);
        for (index, arg) in self.expr.args().iter().enumerate() {
            f.write_str(if index == 0 { "" } else { separator })?;
            let bracketed = match arg.op() {
                Op::And | Op::Or => true,
                Op::Compare(_) | Op::NullSafeEq | Op::InList(_) | Op::IsNull | Op::IsTrue | Op::Not => !connects,
                _ => false,
            };
            if bracketed { write!(f, "({})", self.arg(index)) } else { write!(f, "{}", self.arg(index)) }?;
        }
        Ok(())
    }
}

impl fmt::Display for Named<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.expr.op() {
            Op::Column(index) => match self.input.and_then(|input| input.fields().get(*index)) {
                Some(field) if !field.name().is_empty() => f.write_str(field.name()),
                _ => write!(f, "#{index}"),
            },
            Op::Outer { column, .. } => write!(f, "outer #{column}"),
            Op::Lambda(_) => self.call(f, "lambda").and_then(|()| f.write_str(")")),
            Op::Parameter { index, .. } => write!(f, "parameter #{index}"),
            Op::Literal(value) => write!(f, "{value}"),
            Op::And => self.list(f, " and "),
            Op::Or => self.list(f, " or "),
            Op::Not => f.write_str("not ").and_then(|()| self.list(f, "")),
            Op::IsNull => self.list(f, "").and_then(|()| f.write_str(" is null")),
            Op::IsTrue => self.list(f, "").and_then(|()| f.write_str(" is true")),
            Op::MayHold => self.call(f, "may_hold").and_then(|()| f.write_str(")")),
            Op::Fails => self.call(f, "fails").and_then(|()| f.write_str(")")),
            Op::Let(body) => self.call(f, "let").and_then(|()| write!(f, "; {body})")),
            Op::Coalesce => self.call(f, "coalesce").and_then(|()| f.write_str(")")),
            Op::Call(call) => match call.shown_parameters().as_str() {
                "" => self.call(f, &call.name).and_then(|()| f.write_str(")")),
                parameters => self.call(f, &call.name).and_then(|()| write!(f, "; {parameters})")),
            },
            Op::Compare(comparison) => self.list(f, symbol(*comparison)),
            Op::NullSafeEq => self.list(f, " <=> "),
            Op::InList(values) => self.list(f, "").and_then(|()| write!(f, " in ({values})")),
            Op::Case => {
                let last = self.expr.args().len() - 1;
                f.write_str("case")?;
                for when in (0..last).step_by(2) {
                    write!(f, " when {} then {}", self.arg(when), self.arg(when + 1))?;
                }
                write!(f, " else {} end", self.arg(last))
            }
        }
    }
}
