//! A function bound to its argument types and options.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::DataType;

use super::{Expr, Op, Value};
use crate::error::BoxError;

/// What a kernel, or one row of it, gives. The evaluator adds the function's name to an error.
pub type Outcome<T = ArrayRef> = Result<T, BoxError>;

/// Computes a value for each of some rows, from arguments in their logical types.
type Kernel = dyn Fn(&[Value], usize) -> Outcome + Send + Sync;

/// When a function yields null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// Exactly where an argument is null.
    Passed,
    /// Where an argument is null, and on other rows too.
    Added,
    Never,
    /// By a rule of its own.
    Handled,
}

/// A kernel, and what the rewrites need to know of it.
#[derive(Clone)]
pub struct Call {
    pub name: String,
    /// Whatever tells this from another call of the same name on the same arguments, such as its options.
    pub variant: String,
    /// Names the call in its errors. It has no bearing on the value, so equal calls may differ in it.
    pub id: Option<u32>,
    pub nulls: Nulls,
    pub can_fail: bool,
    pub volatile: bool,
    /// Whether its operands are evaluated from the last to the first, as a divisor is before its dividend in Spark.
    pub last_operand_first: bool,
    pub kernel: Arc<Kernel>,
    /// A kernel that gives null in exactly the rows where this one fails, if it has one.
    pub or_null: Option<Arc<Kernel>>,
}

impl Call {
    /// A function that cannot fail, and is null exactly where an argument is.
    pub fn new(name: &str, kernel: impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static) -> Self {
        let (name, variant, kernel) = (name.to_owned(), String::new(), Arc::new(kernel));
        Self {
            name,
            variant,
            id: None,
            nulls: Nulls::Passed,
            can_fail: false,
            volatile: false,
            last_operand_first: false,
            or_null: None,
            kernel,
        }
    }

    pub fn variant(self, variant: impl fmt::Display) -> Self {
        let variant =
            if self.variant.is_empty() { variant.to_string() } else { format!("{}, {variant}", self.variant) };
        Self { variant, ..self }
    }

    pub fn nulls(self, nulls: Nulls) -> Self {
        Self { nulls, ..self }
    }

    /// Says whether some values that are not null give a null.
    pub fn adds_nulls(self, adds: bool) -> Self {
        if adds { self.nulls(Nulls::Added) } else { self }
    }

    pub fn can_fail(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }

    /// The call as an expression, computed at once if it is constant.
    pub fn apply(self, args: impl Into<Vec<Expr>>, result: DataType) -> Expr {
        Expr::new(Op::Call(self), args.into(), result).folded()
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.kernel, &other.kernel)
            || (!self.volatile && self.name == other.name && self.variant == other.variant)
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]", self.name, self.variant)
    }
}
