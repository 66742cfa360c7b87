//! A call as a plan writes it, and as a function's binder sees it.

use std::fmt;
use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::DataType;

use crate::expr::{Call, Expr, Literal, Outcome, Value};
use crate::signature::{Choice, Dialect, Options};

/// Evaluates the expressions that a plan leaves to Spark's own code, by calling `jvm` or `jvm_aggregate` of our extension.
pub trait Jvm: fmt::Debug + Send + Sync {
    /// The value of the expression that has this number, for each row of its operands.
    fn evaluate(&self, expression: i64, operands: RecordBatch) -> Outcome;
}

/// A call of a scalar function in a plan.
#[derive(Debug)]
pub struct Invocation<'a> {
    /// What an error of this call reports.
    pub id: Option<u32>,
    /// In lower case, without the `:` suffix.
    pub name: &'a str,
    /// Whose function of that name it is.
    pub dialect: Dialect,
    /// The value arguments.
    pub args: &'a [Expr],
    /// The enumeration arguments, in upper case.
    pub enums: &'a [String],
    /// Each option's name and acceptable values, best first.
    pub options: &'a [(String, Vec<String>)],
    /// The plan's `output_type`, which producers get wrong too often to do more than settle a choice.
    pub declared: Option<&'a DataType>,
}

/// Why a call cannot be bound.
pub(super) enum Unbound {
    /// The function does not take such arguments.
    Arguments,
    Because(String),
}

impl<T: Into<String>> From<T> for Unbound {
    fn from(reason: T) -> Self {
        Self::Because(reason.into())
    }
}

pub(super) type Bound<T = Expr> = Result<T, Unbound>;

/// An invocation that a signature has accepted, with its options settled.
#[derive(Clone)]
pub(super) struct BindContext<'a> {
    pub id: Option<u32>,
    /// The function's first name.
    pub name: &'static str,
    pub dialect: Dialect,
    /// The arguments as the plan gives them.
    pub given: &'a [Expr],
    /// The same in their parameters' types, with defaults for those that were left out.
    pub args: Vec<Expr>,
    pub enums: &'a [String],
    pub options: Options,
    pub declared: Option<&'a DataType>,
    pub jvm: Option<&'a Arc<dyn Jvm>>,
}

/// All that a binder can learn, and so all that its kernel can depend on. It is the call's identity, which no function
/// has to spell out.
#[derive(PartialEq)]
struct Origin {
    dialect: Dialect,
    enums: Vec<String>,
    options: Options,
    arguments: Vec<(DataType, Option<Literal>)>,
    declared: Option<DataType>,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spark = (self.dialect == Dialect::Spark).then(|| "spark".to_owned());
        let options = self.options.iter().map(|(name, value)| format!("{name}:{value}"));
        f.write_str(&spark.into_iter().chain(self.enums.clone()).chain(options).collect::<Vec<_>>().join(", "))
    }
}

impl BindContext<'_> {
    /// The arguments of a function whose signatures all have `N`.
    pub fn args<const N: usize>(&self) -> [Expr; N] {
        self.args.clone().try_into().expect("a signature has accepted them")
    }

    /// The option's value, if the plan gives one.
    pub fn option<C: Choice>(&self) -> Option<C> {
        self.options.get()
    }

    /// The same call, but for this option.
    pub fn with_option<C: Choice>(&self, value: C) -> Self {
        Self { options: self.options.clone().with(value), ..self.clone() }
    }

    /// The value of an argument that is a constant integer.
    pub fn integer(&self, position: usize) -> Option<i64> {
        self.args[position].as_literal()?.as_i64()
    }

    /// The value of an argument that is a constant string.
    pub fn string(&self, position: usize) -> Option<&str> {
        self.args[position].as_literal()?.as_str()
    }

    /// A call of this function on `kernel`. It is null exactly where an argument is, and cannot fail, until told otherwise.
    pub fn call(&self, kernel: impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static) -> Call {
        let mut call = Call::new(self.name, kernel).with(Origin {
            dialect: self.dialect,
            enums: self.enums.to_vec(),
            options: self.options.clone(),
            arguments: self.given.iter().map(|arg| (arg.data_type().clone(), arg.as_literal().cloned())).collect(),
            declared: self.declared.cloned(),
        });
        call.id = self.id;
        call
    }

    /// The type that [`Type::Count`](crate::signature::Type::Count) is in this call.
    pub fn count_type(&self) -> DataType {
        let is_narrow = self.dialect == Dialect::Spark || self.declared == Some(&DataType::Int32);
        if is_narrow { DataType::Int32 } else { DataType::Int64 }
    }
}
