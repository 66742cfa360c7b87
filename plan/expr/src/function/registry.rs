//! All the scalar functions, and how a call finds one.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use farro_kernels::spark::Mode;

use super::context::{BindContext, Bound, Invocation, Jvm, Unbound};
use crate::expr::{Expr, Nulls, Op};
use crate::signature::{Declaration, Dialect, Signature, Type};
use crate::types::type_name;

/// A family's title in the manual, and its functions.
type Family = (&'static str, fn() -> Vec<Function>);

const FAMILIES: &[Family] = &[
    ("Arithmetic", super::arithmetic::functions),
    ("Integers", super::integer::functions),
    ("Mathematics", super::math::functions),
    ("Rounding", super::rounding::functions),
    ("Logic and comparisons", super::logic::functions),
    ("Dates and times", super::datetime::functions),
    ("Strings", super::string::functions),
    ("Patterns", super::like::functions),
    ("Regular expressions", super::regex::functions),
    ("Structs, lists and maps", super::nested::functions),
    ("Mathematics", super::datafusion::math::functions),
    ("Dates and times", super::datafusion::datetime::functions),
    ("Dates and times", super::datafusion::parse::functions),
    ("Strings", super::datafusion::string::functions),
    ("Structs, lists and maps", super::datafusion::list::functions),
    ("Structs, lists and maps", super::datafusion::search::functions),
    ("Structs, lists and maps", super::datafusion::map::functions),
    ("Digests and encodings", super::datafusion::digest::functions),
    ("Arithmetic", super::spark::arithmetic::functions),
    ("Mathematics", super::spark::math::functions),
    ("Casts", super::spark::cast::functions),
    ("Dates and times", super::spark::datetime::functions),
    ("Arrays and maps", super::spark::collection::functions),
    ("Strings", super::spark::string::functions),
    ("Regular expressions", super::spark::regex::functions),
    ("URLs", super::spark::url::functions),
    ("Digests and encodings", super::spark::digest::functions),
    ("JSON", super::spark::json::functions),
    ("Hashes", super::spark::hash::functions),
    ("Bloom filters", super::spark::bloom::functions),
    ("Results of aggregates", super::spark::aggregate::functions),
    ("Errors", super::spark::errors::functions),
    ("Random values", super::spark::random::functions),
    ("Spark's own code", super::spark::jvm::functions),
];

/// Checks a call, and returns what to run.
type Binder = dyn Fn(&BindContext) -> Bound + Send + Sync;

/// A declaration, and the code that stands behind it.
pub(super) struct Function {
    declaration: Declaration,
    /// The values of the last parameters, where they are left out.
    defaults: Vec<Expr>,
    takes_enums: bool,
    binder: Box<Binder>,
}

impl Declaration {
    pub(super) fn bind(self, binder: impl Fn(&BindContext) -> Bound + Send + Sync + 'static) -> Function {
        Function { declaration: self, defaults: Vec::new(), takes_enums: false, binder: Box::new(binder) }
    }
}

struct Registry {
    functions: Vec<(&'static str, Function)>,
    /// By a name, and whether that is in our extension.
    positions: HashMap<(&'static str, bool), usize>,
}

static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let functions = FAMILIES.iter().flat_map(|&(title, family)| family().into_iter().map(move |each| (title, each)));
    let (functions, mut positions) = (functions.collect::<Vec<_>>(), HashMap::new());
    for (position, (_, function)) in functions.iter().enumerate() {
        for dialect in [Dialect::Standard, Dialect::Spark] {
            for &name in function.declaration.names(dialect) {
                let earlier = positions.insert((name, dialect == Dialect::Spark), position);
                assert!(earlier.is_none(), "{name} is declared twice");
            }
        }
    }
    Registry { functions, positions }
});

/// Every scalar function, with the title of its family.
pub fn declarations() -> impl Iterator<Item = (&'static str, &'static Declaration)> {
    REGISTRY.functions.iter().map(|(family, function)| (*family, &function.declaration))
}

pub(super) fn find(name: &str, dialect: Dialect) -> Option<&'static Function> {
    REGISTRY.positions.get(&(name, dialect == Dialect::Spark)).map(|&position| &REGISTRY.functions[position].1)
}

/// The expression that a call stands for, or why there is none.
pub(super) fn bind(call: &Invocation, jvm: Option<&Arc<dyn Jvm>>) -> Result<Expr, String> {
    let reason = match find(call.name, call.dialect).map(|function| (function, function.bind(call, jvm))) {
        Some((_, Ok(bound))) => return Ok(bound),
        Some((function, Err(Unbound::Arguments))) => function.declaration.mismatch(call.dialect),
        Some((_, Err(Unbound::Because(reason)))) => reason,
        None => "none is registered for these types and options".into(),
    };
    let types = call.enums.iter().cloned().chain(call.args.iter().map(|arg| type_name(arg.data_type())));
    Err(format!("function {}({}): {reason}", call.name, types.collect::<Vec<_>>().join(", ")))
}

impl Function {
    /// Lets the last parameters be left out, and gives them these values then.
    pub fn defaults(mut self, defaults: impl Into<Vec<Expr>>) -> Self {
        self.defaults = defaults.into();
        for signature in &mut self.declaration.signatures {
            signature.required = signature.parameters.len() - self.defaults.len();
        }
        self
    }

    /// Lets a call have enumeration arguments, which the binder checks.
    pub fn takes_enums(self) -> Self {
        Self { takes_enums: true, ..self }
    }

    fn bind(&self, call: &Invocation, jvm: Option<&Arc<dyn Jvm>>) -> Bound {
        let &Invocation { id, dialect, args: given, enums, declared, .. } = call;
        let options = self.declaration.choose(call.options)?;
        let accepts = |signature: &&Signature| {
            let may_vary = |at| !matches!(signature.parameter(at), Some(Type::Constant(_)));
            let takes_lambda = |at| signature.parameter(at) == Some(Type::Lambda);
            signature.accepts(given.iter().map(Expr::data_type), dialect)
                && given.iter().enumerate().all(|(at, arg)| may_vary(at) || arg.as_literal().is_some())
                && given.iter().enumerate().all(|(at, arg)| takes_lambda(at) == arg.is_lambda())
        };
        let signature =
            self.declaration.signatures.iter().find(accepts).filter(|_| self.takes_enums || enums.is_empty());
        let signature = signature.ok_or(Unbound::Arguments)?;
        let converted = |(at, arg): (usize, &Expr)| match signature.parameter(at).and_then(|its| its.data_type(dialect))
        {
            Some(wanted) => arg.clone().cast(&wanted),
            None => Ok(arg.clone()),
        };
        let mut args = given.iter().enumerate().map(converted).collect::<Result<Vec<_>, _>>()?;
        args.extend(self.defaults.iter().skip(given.len() - signature.required).cloned());
        let name = self.declaration.names(dialect)[0];
        let context = BindContext { id, name, dialect, given, args, enums, options, declared, jvm };
        let bound = (self.binder)(&context)?;
        if dialect == Dialect::Spark { self.with_try_mode(bound, &context) } else { Ok(bound) }
    }

    /// Gives a call that raises errors its kernel for try mode too, which finds all of them in one pass.
    fn with_try_mode(&self, bound: Expr, context: &BindContext) -> Bound {
        let mut call = match bound.op() {
            Op::Call(call) if call.can_fail && call.nulls == Nulls::Passed && call.name == context.name => call.clone(),
            _ => return Ok(bound),
        };
        call.or_null = match (self.binder)(&context.with_option(Mode::Try))?.op() {
            Op::Call(lenient) if !lenient.can_fail && lenient.name == call.name => Some(lenient.kernel.clone()),
            _ => None,
        };
        Ok(Expr::new(Op::Call(call), bound.args().to_vec(), bound.data_type().clone()))
    }
}
