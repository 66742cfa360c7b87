//! A call as a plan writes it, and as a function's binder sees it.

use farro_kernels::arrow::schema::DataType;

use crate::expr::{Call, Expr, Outcome, Value};
pub use crate::signature::Dialect;

/// A call of a scalar function in a plan.
pub struct Invocation<'a> {
    /// What an error of this call reports.
    pub id: Option<u32>,
    /// In lower case, without the `:` suffix.
    pub name: &'a str,
    pub dialect: Dialect,
    pub args: &'a [Expr],
    /// The enumeration arguments, in upper case.
    pub enums: &'a [String],
    /// Each option's name and acceptable values, best first.
    pub options: &'a [(String, Vec<String>)],
    /// The plan's `output_type`, which producers get wrong too often to do more than settle a choice.
    pub declared: Option<&'a DataType>,
}

/// An invocation with its options settled.
pub(super) struct Site<'a> {
    pub name: &'static str,
    pub dialect: Dialect,
    pub args: &'a [Expr],
    pub enums: &'a [String],
    pub options: Vec<(&'static str, &'static str)>,
    pub declared: Option<&'a DataType>,
}

/// Why a call cannot be bound.
pub(super) enum Unbound {
    /// The function does not take such arguments.
    Arguments,
    Because(String),
}

impl From<String> for Unbound {
    fn from(reason: String) -> Self {
        Self::Because(reason)
    }
}

pub(super) type Bound<T = Expr> = Result<T, Unbound>;

/// A kind of argument.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Boolean,
    Text,
    Bytes,
    Date,
    /// Any integer, passed on as an `Int64`.
    Integer,
    /// Any number, passed on as a `Float64`.
    Real,
}

impl Kind {
    pub fn accept(self, arg: &Expr) -> Bound {
        let target = match (self, arg.data_type()) {
            (Self::Boolean, DataType::Boolean)
            | (Self::Text, DataType::Utf8View)
            | (Self::Bytes, DataType::BinaryView)
            | (Self::Date, DataType::Date32) => return Ok(arg.clone()),
            (Self::Integer, given) if given.is_integer() => DataType::Int64,
            (Self::Real, given) if given.is_numeric() => DataType::Float64,
            _ => return Err(Unbound::Arguments),
        };
        Ok(arg.clone().cast(&target)?)
    }
}

impl Site<'_> {
    /// The arguments, of which there must be `N`.
    pub fn exactly<const N: usize>(&self) -> Bound<[Expr; N]> {
        self.args.to_vec().try_into().map_err(|_| Unbound::Arguments)
    }

    /// The arguments, which must be of these kinds.
    pub fn of<const N: usize>(&self, kinds: [Kind; N]) -> Bound<[Expr; N]> {
        self.with_defaults(kinds, &[])
    }

    /// The arguments, with `defaults` standing in for the last ones where they are left out.
    pub fn with_defaults<const N: usize>(&self, kinds: [Kind; N], defaults: &[Expr]) -> Bound<[Expr; N]> {
        let missing = N.checked_sub(self.args.len()).filter(|&missing| missing <= defaults.len());
        let args = self.args.iter().chain(&defaults[defaults.len() - missing.ok_or(Unbound::Arguments)?..]);
        let args = kinds.iter().zip(args).map(|(kind, arg)| kind.accept(arg)).collect::<Bound<Vec<_>>>()?;
        args.try_into().map_err(|_| Unbound::Arguments)
    }

    /// Any number of arguments of one kind.
    pub fn all(&self, kind: Kind) -> Bound<Vec<Expr>> {
        self.args.iter().map(|arg| kind.accept(arg)).collect()
    }

    /// The option's value, if the plan gives one.
    pub fn option(&self, name: &str) -> Option<&'static str> {
        self.options.iter().find(|(option, _)| *option == name).map(|(_, value)| *value)
    }

    /// A call of this function on `kernel`, told from others by its options.
    pub fn call(&self, kernel: impl Fn(&[Value], usize) -> Outcome + Send + Sync + 'static) -> Call {
        let settings =
            self.enums.iter().cloned().chain(self.options.iter().map(|(name, value)| format!("{name}:{value}")));
        settings.fold(Call::new(self.name, kernel), Call::variant)
    }

    /// A count or a position, as the `Int32` that some producers declare in place of the specification's `Int64`.
    pub fn as_declared(&self, count: Expr) -> Bound {
        if self.declared != Some(&DataType::Int32) {
            return Ok(count);
        }
        Ok(count.narrowed_to_int32())
    }
}
