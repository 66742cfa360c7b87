//! What a function declares of itself, be it scalar or aggregate: names, signatures and options.
//!
//! Lookup, refusals, the extension file and the manual all derive from a [`Declaration`].

use std::fmt;

use farro_kernels::arrow::schema::DataType;

use crate::Nulls;

/// Whose definition of a name a plan asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// The specification's.
    Standard,
    /// A name with no extension, as DataFusion writes them. It takes DataFusion's defaults.
    Bare,
    /// Our extension.
    Spark,
}

/// A set of types that an argument or a result may have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// Every type.
    Any,
    /// `boolean`.
    Boolean,
    /// `i32` alone.
    Int32,
    /// `i64`. As an argument it takes any integer, which is widened.
    Int64,
    /// An integer of any width.
    Integer,
    /// `fp64`. As an argument it takes any number, which is converted.
    Float64,
    /// `fp32` or `fp64`.
    Float,
    /// A decimal of any precision and scale.
    Decimal,
    /// An integer, a float or a decimal.
    Number,
    /// A length or a position that is a result: `i32` under Spark or where the plan declares it, and otherwise `i64`.
    Count,
    /// `string`.
    String,
    /// `binary`.
    Binary,
    /// The dialect's strings. Spark's need not be UTF-8, so there it is `binary`.
    Text,
    /// `date`, as days.
    Date,
    /// A date in days or in milliseconds, or a timestamp.
    Instant,
    /// A time of day.
    Time,
    /// A timestamp, with or without a zone.
    Timestamp,
    /// An interval of any kind.
    Interval,
    /// A list of any type.
    List,
    /// A map of any types.
    Map,
    /// A struct of any fields.
    Struct,
    /// A lambda, whose body may have any type.
    Lambda,
    /// Any of these.
    OneOf(&'static [Type]),
    /// A literal of this type.
    Constant(&'static Type),
}

impl Type {
    /// Whether an argument may have this type. That it is a literal or a lambda is for the caller to check.
    pub fn accepts(self, given: &DataType, dialect: Dialect) -> bool {
        use DataType::*;
        match self {
            Self::Any | Self::Lambda => true,
            Self::Boolean => *given == Boolean,
            Self::Int32 => *given == Int32,
            Self::Int64 | Self::Integer | Self::Count => given.is_integer(),
            Self::Float64 | Self::Number => given.is_numeric(),
            Self::Float => given.is_floating(),
            Self::Decimal => given.is_decimal(),
            Self::String | Self::Binary | Self::Text | Self::Date => self.data_type(dialect).as_ref() == Some(given),
            Self::Instant => matches!(given, Date32 | Date64 | Timestamp(..)),
            Self::Time => matches!(given, Time32(_) | Time64(_)),
            Self::Timestamp => matches!(given, Timestamp(..)),
            Self::Interval => matches!(given, Interval(_) | Duration(_)),
            Self::List => matches!(given, List(_)),
            Self::Map => matches!(given, Map(..)),
            Self::Struct => matches!(given, Struct(_)),
            Self::OneOf(types) => types.iter().any(|each| each.accepts(given, dialect)),
            Self::Constant(inner) => inner.accepts(given, dialect),
        }
    }

    /// The one type that a function's body sees or yields, if there is just one.
    pub fn data_type(self, dialect: Dialect) -> Option<DataType> {
        Some(match self {
            Self::Boolean => DataType::Boolean,
            Self::Int32 => DataType::Int32,
            Self::Count if dialect == Dialect::Spark => DataType::Int32,
            Self::Int64 | Self::Count => DataType::Int64,
            Self::Float64 => DataType::Float64,
            Self::Binary => DataType::BinaryView,
            Self::Text if dialect == Dialect::Spark => DataType::BinaryView,
            Self::String | Self::Text => DataType::Utf8View,
            Self::Date => DataType::Date32,
            Self::Constant(inner) => return inner.data_type(dialect),
            _ => return None,
        })
    }

    /// The set's name in the manual and in refusals.
    pub fn name(self, dialect: Dialect) -> String {
        match self {
            Self::Int32 => "i32".into(),
            Self::Int64 | Self::Count => "integer".into(),
            Self::Float64 => "number".into(),
            Self::Text if dialect == Dialect::Spark => "binary".into(),
            Self::Text => "string".into(),
            Self::Instant => "date or timestamp".into(),
            Self::OneOf(types) => types.iter().map(|each| each.name(dialect)).collect::<Vec<_>>().join(" or "),
            Self::Constant(inner) => format!("constant {}", inner.name(dialect)),
            named => format!("{named:?}").to_lowercase(),
        }
    }
}

/// How the type of a result follows from the arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Returns {
    /// It is of this set.
    Type(Type),
    /// It is that of the argument at this position, once the arguments have been brought to a common type.
    Argument(usize),
    /// It is of this set, by a derivation in Substrait's syntax for extension files. There the first decimal argument
    /// is `decimal<P1,S1>` and the second `decimal<P2,S2>`.
    Derived(Type, String),
}

impl From<Type> for Returns {
    fn from(result: Type) -> Self {
        Self::Type(result)
    }
}

/// One way to call a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    /// The name and the type of each.
    pub parameters: Vec<(&'static str, Type)>,
    /// How many arguments must be given.
    pub required: usize,
    /// Whether the last parameter takes any number of further arguments.
    pub is_variadic: bool,
    /// The result.
    pub returns: Returns,
}

impl Signature {
    /// Exactly these parameters.
    pub fn new(parameters: impl IntoIterator<Item = (&'static str, Type)>, returns: impl Into<Returns>) -> Self {
        let parameters: Vec<_> = parameters.into_iter().collect();
        Self { required: parameters.len(), parameters, is_variadic: false, returns: returns.into() }
    }

    /// Lets the last `count` parameters be left out.
    pub fn optional(self, count: usize) -> Self {
        Self { required: self.parameters.len() - count, ..self }
    }

    /// Lets the last parameter repeat.
    pub fn variadic(self) -> Self {
        Self { is_variadic: true, ..self }
    }

    /// The type of the argument at a position, if there may be one.
    pub fn parameter(&self, position: usize) -> Option<Type> {
        let last = self.parameters.last().filter(|_| self.is_variadic);
        self.parameters.get(position).or(last).map(|&(_, accepted)| accepted)
    }

    /// Whether it takes arguments of these types.
    pub fn accepts<'a>(&self, given: impl ExactSizeIterator<Item = &'a DataType>, dialect: Dialect) -> bool {
        given.len() >= self.required
            && given.enumerate().all(|(at, given)| self.parameter(at).is_some_and(|its| its.accepts(given, dialect)))
    }

    /// The parameters, as in `(text: string, [count: integer])`.
    pub fn display(&self, dialect: Dialect) -> impl fmt::Display {
        let shown = self.parameters.iter().enumerate().map(|(at, (name, accepted))| {
            let repeats = if self.is_variadic && at + 1 == self.parameters.len() { "..." } else { "" };
            let parameter = format!("{name}: {}{repeats}", accepted.name(dialect));
            if at < self.required { parameter } else { format!("[{parameter}]") }
        });
        format!("({})", shown.collect::<Vec<_>>().join(", "))
    }
}

/// An option of a function, as the enum that its body sees.
pub trait Choice: Copy + PartialEq + 'static {
    /// The option's name in a plan.
    const NAME: &'static str;
    /// Each value's name in a plan.
    const VALUES: &'static [(&'static str, Self)];

    /// This value's name in a plan.
    fn name(self) -> &'static str {
        Self::VALUES.iter().find(|(_, value)| *value == self).expect("every value that is used has a name").0
    }
}

/// An option, and the values of it that a function honours.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OptionValues {
    /// The option's name.
    pub name: &'static str,
    /// The names of its values.
    pub values: Vec<&'static str>,
}

/// The value that each option of a call has been given.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options(Vec<(&'static str, &'static str)>);

impl Options {
    /// The option's value, if the plan gives one.
    pub fn get<C: Choice>(&self) -> Option<C> {
        let (_, given) = self.0.iter().find(|(name, _)| *name == C::NAME)?;
        C::VALUES.iter().find(|(name, _)| name == given).map(|&(_, value)| value)
    }

    /// The same options, but for this one.
    pub fn with<C: Choice>(mut self, value: C) -> Self {
        self.0.retain(|(name, _)| *name != C::NAME);
        self.0.push((C::NAME, value.name()));
        self
    }

    /// The name of each option and of its value.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.0.iter().copied()
    }
}

/// What a function is called, what it takes and what it yields.
#[derive(Clone, Debug)]
pub struct Declaration {
    /// Its names among the standard functions: the specification's first, then those that producers use.
    pub standard: &'static [&'static str],
    /// Its name in our extension.
    pub spark: Option<&'static str>,
    /// What it computes, in a sentence or two that name its parameters.
    pub description: &'static str,
    /// A call takes the first of these that accepts its arguments.
    pub signatures: Vec<Signature>,
    /// The options that it honours.
    pub options: Vec<OptionValues>,
    /// When it may yield null. Under some options it does so less often.
    pub nulls: Nulls,
}

impl Declaration {
    /// A standard function, with no signature yet.
    pub fn standard(names: &'static [&'static str], description: &'static str) -> Self {
        let (signatures, options) = (Vec::new(), Vec::new());
        Self { standard: names, spark: None, description, signatures, options, nulls: Nulls::Passed }
    }

    /// A function of our extension, with no signature yet.
    pub fn spark(name: &'static str, description: &'static str) -> Self {
        Self::standard(&[], description).and_spark(name)
    }

    /// Puts a standard function into our extension too.
    pub fn and_spark(self, name: &'static str) -> Self {
        Self { spark: Some(name), ..self }
    }

    /// Adds a way to call it.
    pub fn signature(mut self, signature: Signature) -> Self {
        self.signatures.push(signature);
        self
    }

    /// Adds a signature of exactly these parameters.
    pub fn takes(
        self,
        parameters: impl IntoIterator<Item = (&'static str, Type)>,
        returns: impl Into<Returns>,
    ) -> Self {
        self.signature(Signature::new(parameters, returns))
    }

    /// Adds an option, with all its values.
    pub fn option<C: Choice>(self) -> Self {
        self.option_among(&C::VALUES.iter().map(|&(_, value)| value).collect::<Vec<_>>())
    }

    /// Adds an option, with only these values.
    pub fn option_among<C: Choice>(mut self, values: &[C]) -> Self {
        self.options.push(OptionValues { name: C::NAME, values: values.iter().map(|value| value.name()).collect() });
        self
    }

    /// Says when it may yield null, if not exactly where an argument is.
    pub fn nulls(self, nulls: Nulls) -> Self {
        Self { nulls, ..self }
    }

    /// Its names in a dialect. The first is the one that messages use.
    pub fn names(&self, dialect: Dialect) -> &[&'static str] {
        if dialect == Dialect::Spark { self.spark.as_slice() } else { self.standard }
    }

    /// Takes the first of each option's preferred values that is honoured, or says why none is.
    pub fn choose(&self, preferences: &[(String, Vec<String>)]) -> Result<Options, String> {
        let choose = |(option, preferred): &(String, Vec<String>)| {
            let known = self.options.iter().find(|known| known.name.eq_ignore_ascii_case(option));
            let OptionValues { name, values } = known.ok_or_else(|| format!("it has no option {option}"))?;
            let chosen = preferred.iter().find_map(|wanted| values.iter().find(|its| its.eq_ignore_ascii_case(wanted)));
            let refusal =
                || format!("option {name} is {}, and must be {}", preferred.join(" or "), values.join(" or "));
            Ok((*name, *chosen.ok_or_else(refusal)?))
        };
        Ok(Options(preferences.iter().map(choose).collect::<Result<_, String>>()?))
    }

    /// Why a call that no signature accepts is refused.
    pub fn mismatch(&self, dialect: Dialect) -> String {
        let signatures: Vec<_> = self.signatures.iter().map(|each| each.display(dialect).to_string()).collect();
        format!("it takes {}", signatures.join(" or "))
    }
}
