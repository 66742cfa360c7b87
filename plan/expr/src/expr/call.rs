//! A function bound to its argument types and options.

use std::any::Any;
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
pub trait Kernel: Fn(&[Value], usize) -> Outcome + Send + Sync + 'static {}

impl<F: Fn(&[Value], usize) -> Outcome + Send + Sync + 'static> Kernel for F {}

/// When a function yields null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Nulls {
    /// Exactly where an argument is null.
    Passed,
    /// Where an argument is null, and on other rows too.
    Added,
    /// On no row.
    Never,
    /// By a rule of its own.
    Handled,
}

/// A value that a kernel has captured, such as an option or a time zone.
trait Parameter: Any + fmt::Display + Send + Sync {
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<T: Any + PartialEq + fmt::Display + Send + Sync> Parameter for T {
    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// A kernel, and what the rewrites need to know of it. Two calls are equal if their names and parameters are.
#[derive(Clone)]
pub struct Call {
    pub(crate) name: String,
    parameters: Vec<Arc<dyn Parameter>>,
    /// Names the call in its errors. It has no bearing on the value, so equal calls may differ in it.
    pub(crate) id: Option<u32>,
    pub(crate) nulls: Nulls,
    pub(crate) can_fail: bool,
    pub(crate) volatile: bool,
    /// Whether it runs a user's code, which must meet no value that is not a row's, such as a dictionary's.
    pub(crate) by_row: bool,
    /// Whether its operands are evaluated from the last to the first, as a divisor is before its dividend in Spark.
    pub(crate) last_operand_first: bool,
    /// Whether its kernel takes its first operand as a dictionary too.
    pub(crate) takes_dictionary: bool,
    pub(crate) kernel: Arc<dyn Kernel>,
    /// A kernel that gives null in exactly the rows where this one fails, if it has one.
    pub(crate) or_null: Option<Arc<dyn Kernel>>,
}

impl Call {
    /// A function that cannot fail, and is null exactly where an argument is.
    pub fn new(name: &str, kernel: impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static) -> Self {
        Self {
            name: name.to_owned(),
            parameters: Vec::new(),
            id: None,
            nulls: Nulls::Passed,
            can_fail: false,
            volatile: false,
            by_row: false,
            last_operand_first: false,
            takes_dictionary: false,
            or_null: None,
            kernel: Arc::new(kernel),
        }
    }

    /// Records a value that the kernel depends on, besides its arguments and the type of its result.
    pub fn with(mut self, parameter: impl PartialEq + fmt::Display + Send + Sync + 'static) -> Self {
        self.parameters.push(Arc::new(parameter));
        self
    }

    /// The first such value of a type.
    pub(crate) fn parameter<T: 'static>(&self) -> Option<&T> {
        self.parameters.iter().find_map(|parameter| (&**parameter as &dyn Any).downcast_ref())
    }

    /// Those that are expressions: the bodies of the lambdas that the kernel evaluates.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = &Expr> {
        self.parameters.iter().filter_map(|parameter| (&**parameter as &dyn Any).downcast_ref())
    }

    /// All of them, as `farro explain` shows them.
    pub(crate) fn shown_parameters(&self) -> String {
        let shown = self.parameters.iter().map(|parameter| parameter.to_string());
        shown.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
    }

    /// Says when it yields null.
    pub fn nulls(self, nulls: Nulls) -> Self {
        Self { nulls, ..self }
    }

    /// Says whether some values that are not null give a null.
    pub fn adds_nulls(self, adds: bool) -> Self {
        if adds { self.nulls(Nulls::Added) } else { self }
    }

    /// Says whether some values raise an error.
    pub fn can_fail(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }

    /// Says that two evaluations on one row may differ.
    pub(crate) fn volatile(self, volatile: bool) -> Self {
        Self { volatile, ..self }
    }

    /// The call as an expression, computed at once if it is constant.
    pub fn apply(self, args: impl Into<Vec<Expr>>, result: DataType) -> Expr {
        Expr::new(Op::Call(self), args.into(), result).folded()
    }
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.parameters, &other.parameters);
        let are_alike = || ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.equals(&**b));
        Arc::ptr_eq(&self.kernel, &other.kernel) || (!self.volatile && self.name == other.name && are_alike())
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
        write!(f, "{}[{}]", self.name, self.shown_parameters())
    }
}
