//! Scalar functions that the caller supplies.

use std::fmt;
use std::sync::Arc;

use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::schema::{DataType, Field, FieldRef};
use farro_kernels::compat::cast::cast;

use super::{Invocation, Jvm, registry};
use crate::error::BoxError;
use crate::expr::{Call, Expr, Nulls};
use crate::types::zone::{UTC, in_utc};
use crate::types::{logical_type, map_entries};

type Body = dyn Fn(&[ArrayRef], usize) -> Result<ArrayRef, BoxError> + Send + Sync;

/// A scalar function of your own, which plans call by name.
///
/// ```
/// use std::sync::Arc;
///
/// use farro_kernels::arrow::array::{cast::AsArray, types::Int64Type};
/// use farro_kernels::arrow::schema::DataType;
/// use farro_expr::function::{Functions, ScalarFunction};
///
/// let halve = ScalarFunction::new("halve", [DataType::Int64], DataType::Int64, |args, _rows| {
///     Ok(Arc::new(args[0].as_primitive::<Int64Type>().unary::<_, Int64Type>(|value| value / 2)))
/// });
/// let functions = Functions::default().with(halve.deterministic());
/// ```
#[derive(Clone)]
pub struct ScalarFunction {
    name: String,
    arguments: Vec<DataType>,
    result: DataType,
    deterministic: bool,
    body: Arc<Body>,
}

impl ScalarFunction {
    /// A function of exactly these types; strings and bytes may be in any Arrow layout, at any depth.
    ///
    /// `body` gets one array for each argument, nulls included, and the number of rows. It must return an array of
    /// that length. It sees only the rows that reach the call, and may run on several threads at once.
    pub fn new(
        name: impl Into<String>,
        arguments: impl IntoIterator<Item = DataType>,
        result: DataType,
        body: impl Fn(&[ArrayRef], usize) -> Result<ArrayRef, BoxError> + Send + Sync + 'static,
    ) -> Self {
        let (name, arguments) = (name.into().to_ascii_lowercase(), arguments.into_iter().collect());
        Self { name, arguments, result, deterministic: false, body: Arc::new(body) }
    }

    /// Promises that the result depends on the arguments alone. Equal calls are then computed once, a constant call
    /// when the plan is loaded, and a call on a dictionary once for each of its values.
    pub fn deterministic(self) -> Self {
        Self { deterministic: true, ..self }
    }

    fn takes(&self, args: &[Expr]) -> bool {
        let fits = |(wanted, arg): (&DataType, &Expr)| logical(wanted).equals_datatype(&in_utc(arg.data_type()));
        self.arguments.len() == args.len() && self.arguments.iter().zip(args).all(fits)
    }

    fn apply(&self, args: &[Expr], id: Option<u32>) -> Expr {
        let Self { arguments, result, body, .. } = self.clone();
        let mut call = Call::new(&self.name, move |args, rows| {
            let mut arrays = Vec::new();
            for (arg, wanted) in args.iter().zip(&arguments) {
                arrays.push(cast(&arg.to_array(rows)?, wanted)?);
            }
            let values = body(&arrays, rows)?;
            if values.len() != rows || logical(values.data_type()) != logical(&result) {
                let (count, given) = (values.len(), values.data_type());
                return Err(format!("it returned {count} values of {given} in place of {rows} of {result}").into());
            }
            Ok(cast(&values, &logical(&result))?)
        });
        call.id = id;
        let call = call.with("registered").volatile(!self.deterministic);
        call.can_fail(true).nulls(Nulls::Handled).apply(args, logical(&self.result))
    }
}

impl fmt::Debug for ScalarFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} -> {}", self.name, self.arguments, self.result)
    }
}

/// The type that a plan gives to values of this one.
fn logical(data_type: &DataType) -> DataType {
    match data_type {
        DataType::Dictionary(_, values) => logical(values),
        DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(*unit, Some(UTC.into())),
        DataType::List(item) | DataType::LargeList(item) => DataType::new_list(logical(item.data_type()), true),
        DataType::Struct(fields) => {
            let field = |field: &FieldRef| Field::new(field.name(), logical(field.data_type()), true);
            DataType::Struct(fields.iter().map(field).collect())
        }
        DataType::Map(entries, _)
            if let DataType::Struct(pair) = entries.data_type()
                && let [key, value] = &pair[..] =>
        {
            DataType::Map(map_entries(logical(key.data_type()), logical(value.data_type())), false)
        }
        flat => logical_type(flat),
    }
}

/// The scalar functions that plans may call: farro's own, and any that are added.
#[derive(Clone, Debug, Default)]
pub struct Functions {
    added: Vec<ScalarFunction>,
    jvm: Option<Arc<dyn Jvm>>,
}

impl Functions {
    /// Adds a function. It goes before farro's own and those added earlier, where name and argument types match.
    pub fn with(mut self, function: ScalarFunction) -> Self {
        self.added.push(function);
        self
    }

    /// Gives a plan from Spark the JVM to call. Without one it loads, and fails on the first row that needs it.
    pub fn with_jvm(self, jvm: Arc<dyn Jvm>) -> Self {
        Self { jvm: Some(jvm), ..self }
    }

    /// The JVM that it was given.
    pub fn jvm(&self) -> Option<&Arc<dyn Jvm>> {
        self.jvm.as_ref()
    }

    /// Whether any function has this name.
    pub fn knows(&self, name: &str, dialect: super::Dialect) -> bool {
        self.added.iter().any(|function| function.name == name) || registry::find(name, dialect).is_some()
    }

    /// The expression that a call stands for, or why there is none.
    pub fn bind(&self, call: &Invocation) -> Result<Expr, String> {
        let plain = call.enums.is_empty() && call.options.is_empty() && !call.args.iter().any(Expr::is_lambda);
        match self.added.iter().rfind(|function| plain && function.name == call.name && function.takes(call.args)) {
            Some(function) => {
                Ok(function
                    .apply(&call.args.iter().cloned().map(Expr::in_utc).collect::<Result<Vec<_>, _>>()?, call.id))
            }
            None => registry::bind(call, self.jvm.as_ref()),
        }
    }
}
