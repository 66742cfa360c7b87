//! Aggregation, and the table of aggregate functions with their result and intermediate types.

use farro_expr::Expr;
use farro_expr::function::nested::struct_fields;
use farro_kernels::arrow::schema::{DataType, Field, FieldRef};

pub(crate) use farro_expr::function::Overflow;

use super::{Rel, field, field_of, nullable};

/// Yields the keys, then the measures, then, with several grouping sets, the set's index as an `Int32`.
/// A grouping by no keys yields one row even from no input.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Aggregate {
    pub input: Rel,
    pub keys: Vec<Expr>,
    /// Two or more lists of indices into `keys`; a key outside a set is null in its rows. Empty to group by all keys.
    pub grouping_sets: Vec<Vec<usize>>,
    pub measures: Vec<Measure>,
}

impl Aggregate {
    pub(super) fn fields(&self) -> Vec<FieldRef> {
        let keys = self.keys.iter().enumerate().map(|(index, key)| {
            let field = field_of(key, &self.input);
            if self.grouping_sets.iter().all(|set| set.contains(&index)) { field } else { nullable(&field) }
        });
        let set = (!self.grouping_sets.is_empty()).then(|| field("grouping_set", DataType::Int32, false));
        keys.chain(self.measures.iter().map(Measure::field)).chain(set).collect()
    }
}

/// One aggregate function applied to the rows of each group.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Measure {
    pub function: AggregateFunction,
    /// One argument, but for `merge_moments` and `count`. That takes any number, and counts the rows with no null.
    pub args: Vec<Expr>,
    /// Only with [`Phase::InitialToResult`].
    pub distinct: bool,
    pub filter: Option<Expr>,
}

impl Measure {
    pub fn field(&self) -> FieldRef {
        field(self.function.kind.name(), self.function.data_type(), self.function.nullable())
    }
}

/// Whether a function takes rows or intermediate states, and which it yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Phase {
    InitialToResult,
    InitialToIntermediate,
    IntermediateToIntermediate,
    IntermediateToResult,
}

impl Phase {
    pub fn takes_rows(self) -> bool {
        matches!(self, Self::InitialToResult | Self::InitialToIntermediate)
    }

    pub fn yields_result(self) -> bool {
        matches!(self, Self::InitialToResult | Self::IntermediateToResult)
    }
}

/// The aggregate functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AggregateKind {
    Count,
    Sum,
    /// A sum that is zero, not null, over no values.
    Sum0,
    Avg,
    Min,
    Max,
    AnyValue {
        ignore_nulls: bool,
    },
    BoolAnd,
    BoolOr,
    Variance {
        sample: bool,
    },
    StdDev {
        sample: bool,
    },
    ApproxCountDistinct,
    /// The first or last value that is not null, in the order of one task's rows.
    First,
    Last,
    /// A sum in the declared type: zero over no values, and null if it overflowed at any row.
    RunningSum,
    /// A struct of the count, the mean and the sum of squared deviations; from values, or from those three.
    Moments,
    MergeMoments,
}

impl AggregateKind {
    /// Every name that a plan may use. A kind's first name is the specification's.
    pub const NAMES: &[(&str, Self)] = &[
        ("count", Self::Count),
        ("sum", Self::Sum),
        ("sum0", Self::Sum0),
        ("avg", Self::Avg),
        ("min", Self::Min),
        ("max", Self::Max),
        ("any_value", Self::AnyValue { ignore_nulls: true }),
        ("bool_and", Self::BoolAnd),
        ("bool_or", Self::BoolOr),
        ("variance", Self::Variance { sample: true }),
        ("std_dev", Self::StdDev { sample: true }),
        ("approx_count_distinct", Self::ApproxCountDistinct),
        ("count_star", Self::Count),
        ("var", Self::Variance { sample: true }),
        ("var_samp", Self::Variance { sample: true }),
        ("var_pop", Self::Variance { sample: false }),
        ("stddev", Self::StdDev { sample: true }),
        ("stddev_samp", Self::StdDev { sample: true }),
        ("stddev_pop", Self::StdDev { sample: false }),
        ("approx_distinct", Self::ApproxCountDistinct),
    ];

    /// The functions of our extension, from which a plan builds Spark's aggregation buffers.
    pub const SPARK_NAMES: &[(&str, Self)] = &[
        ("first", Self::First),
        ("last", Self::Last),
        ("running_sum", Self::RunningSum),
        ("moments", Self::Moments),
        ("merge_moments", Self::MergeMoments),
    ];

    pub fn name(self) -> &'static str {
        let same = |kind: &Self| std::mem::discriminant(kind) == std::mem::discriminant(&self);
        Self::NAMES.iter().chain(Self::SPARK_NAMES).find(|(_, kind)| same(kind)).expect("every kind has a name").0
    }
}

/// A call of an aggregate function as a plan writes it.
pub(crate) struct Signature<'a> {
    /// The name without its `:` suffix.
    pub name: &'a str,
    /// The types of the value arguments.
    pub args: &'a [DataType],
    /// The enumeration arguments, such as `SAMPLE`.
    pub enums: &'a [String],
    /// Each option's name and its acceptable values, best first.
    pub options: &'a [(String, Vec<String>)],
    pub phase: Phase,
    /// The plan's `output_type`. It only settles what producers really differ on: the type of an average.
    pub declared: Option<&'a DataType>,
}

/// An aggregate function with its types and options settled.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct AggregateFunction {
    pub kind: AggregateKind,
    pub phase: Phase,
    pub overflow: Overflow,
    /// The type of the values; of their sum, if a sum or an average takes intermediate states.
    pub input: DataType,
    pub result: DataType,
}

impl AggregateFunction {
    /// Looks a call up, or says why it cannot be computed exactly.
    pub fn resolve(call: &Signature) -> Result<Self, String> {
        use AggregateKind::*;
        let name = call.name;
        let known = AggregateKind::NAMES
            .iter()
            .chain(AggregateKind::SPARK_NAMES)
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        let mut kind = known.ok_or_else(|| format!("unknown aggregate function {name}"))?.1;
        let mut overflow = Overflow::Error;
        let enums = call.enums.iter().map(|value| ("distribution", std::slice::from_ref(value)));
        for (option, values) in enums.chain(call.options.iter().map(|(name, values)| (name.as_str(), &values[..]))) {
            let option = option.to_ascii_lowercase();
            if !values.iter().any(|value| set_option(&mut kind, &mut overflow, &option, &value.to_ascii_uppercase())) {
                return Err(format!("aggregate function {name} with option {option}={}", values.join("|")));
            }
        }
        if call.phase != Phase::InitialToResult
            && matches!(kind, Variance { .. } | StdDev { .. } | Moments | MergeMoments)
        {
            return Err(format!("aggregate function {name} has no intermediate type, so it must run in one phase"));
        }
        let mismatch = || {
            let types: Vec<_> = call.args.iter().map(DataType::to_string).collect();
            format!("aggregate function {name}({})", types.join(", "))
        };
        let input = match (kind, call.args) {
            (Count, _) if call.phase.takes_rows() => DataType::Int64,
            (Avg, [DataType::Struct(state)]) if !call.phase.takes_rows() && state.len() == 2 => {
                state[0].data_type().clone()
            }
            (MergeMoments, [DataType::Float64, DataType::Float64, DataType::Float64]) => DataType::Float64,
            (_, [only]) if kind != MergeMoments => only.clone(),
            _ => return Err(mismatch()),
        };
        let result = result_type(kind, &input, call).ok_or_else(mismatch)?;
        let function = Self { kind, phase: call.phase, overflow, input, result };
        if !call.phase.takes_rows() && !call.args[0].equals_datatype(&function.intermediate()) {
            let relaxed = matches!((kind, &call.args[0]), (Avg, DataType::Struct(state))
                if state[1].data_type() == &DataType::Int64);
            if !relaxed && !matches!(kind, Sum | Sum0) {
                return Err(format!("{}: its intermediate type is {}", mismatch(), function.intermediate()));
            }
        }
        Ok(function)
    }

    /// The function `kind` in one phase with default options, for rewrites that make their own aggregates.
    pub fn plain(kind: AggregateKind, args: &[DataType]) -> Result<Self, String> {
        let (name, phase) = (kind.name(), Phase::InitialToResult);
        let function = Self::resolve(&Signature { name, args, enums: &[], options: &[], phase, declared: None })?;
        Ok(Self { kind, ..function })
    }

    /// The type that it yields in its phase.
    pub fn data_type(&self) -> DataType {
        if self.phase.yields_result() { self.result.clone() } else { self.intermediate() }
    }

    /// Whether it can yield null. Those that cannot yield zero over no rows.
    pub fn nullable(&self) -> bool {
        match self.kind {
            AggregateKind::Count | AggregateKind::ApproxCountDistinct => false,
            AggregateKind::Sum0 => self.overflow == Overflow::Silent,
            _ => true,
        }
    }

    /// The specification's intermediate type.
    pub fn intermediate(&self) -> DataType {
        match self.kind {
            AggregateKind::Avg => {
                let sum = sum_type(&self.input).expect("an average resolves only on numbers");
                DataType::Struct(vec![Field::new("sum", sum, true), Field::new("count", DataType::Int64, true)].into())
            }
            AggregateKind::ApproxCountDistinct => DataType::BinaryView,
            _ => self.result.clone(),
        }
    }
}

/// Applies an option, or returns false if it does not apply to the function or we cannot honour the value.
fn set_option(kind: &mut AggregateKind, overflow: &mut Overflow, option: &str, value: &str) -> bool {
    use AggregateKind::*;
    match (kind, option, value) {
        (Count | Sum | Sum0 | Avg, "overflow", "ERROR") => *overflow = Overflow::Error,
        (Count | Sum | Sum0 | Avg, "overflow", "SATURATE") => *overflow = Overflow::Saturate,
        (Count | Sum | Sum0 | Avg, "overflow", "SILENT") => *overflow = Overflow::Silent,
        (Variance { sample } | StdDev { sample }, "distribution", "SAMPLE" | "POPULATION") => {
            *sample = value == "SAMPLE";
        }
        (Variance { .. } | StdDev { .. }, "rounding", "TIE_TO_EVEN") => {}
        (AnyValue { ignore_nulls }, "ignore_nulls", "TRUE" | "FALSE") => *ignore_nulls = value == "TRUE",
        _ => return false,
    }
    true
}

fn sum_type(input: &DataType) -> Option<DataType> {
    match input {
        DataType::Int8 | DataType::Int16 | DataType::Int32 | DataType::Int64 => Some(DataType::Int64),
        DataType::Float32 | DataType::Float64 => Some(DataType::Float64),
        DataType::Decimal128(_, scale) => Some(DataType::Decimal128(38, *scale)),
        _ => None,
    }
}

fn result_type(kind: AggregateKind, input: &DataType, call: &Signature) -> Option<DataType> {
    use AggregateKind::*;
    use DataType::*;
    match kind {
        Count | ApproxCountDistinct => Some(Int64),
        Sum | Sum0 => sum_type(input),
        Min | Max => (!matches!(input, Map(..))).then(|| input.clone()),
        AnyValue { .. } | First | Last => Some(input.clone()),
        RunningSum => match (sum_type(input)?, call.declared?) {
            (Int64, Int64) => Some(Int64),
            (Decimal128(_, scale), declared @ Decimal128(_, wanted)) if scale == *wanted => Some(declared.clone()),
            _ => None,
        },
        Moments | MergeMoments => (input == &Float64).then(|| Struct(struct_fields([Float64, Float64, Float64]))),
        BoolAnd | BoolOr => (input == &Boolean).then_some(Boolean),
        Variance { .. } | StdDev { .. } => sum_type(input).map(|_| if input == &Float32 { Float32 } else { Float64 }),
        // The specification keeps the argument's type or scale, where SQL engines add digits or go to floats.
        Avg => sum_type(input).map(|_| match (input, call.declared.filter(|_| call.phase.yields_result())) {
            (_, Some(Float64)) => Float64,
            (Float64, Some(Float32)) if !call.phase.takes_rows() => Float32,
            (Int64, Some(narrow @ (Int8 | Int16 | Int32))) if !call.phase.takes_rows() => narrow.clone(),
            (Decimal128(_, scale), Some(declared @ Decimal128(_, wanted))) if wanted >= scale => declared.clone(),
            (Int8 | Int16 | Int32 | Int64, Some(declared @ Decimal128(..))) => declared.clone(),
            (Decimal128(precision, scale), _) => Decimal128((precision + 4).min(38), (scale + 4).min(38)),
            _ => input.clone(),
        }),
    }
}
