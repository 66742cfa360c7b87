//! What an aggregate's file declares, and what it makes of a call.

use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, SortOptions};

use super::{Accumulator, States, definitions};
use crate::function::Jvm;
use crate::signature::{Declaration, Dialect, Options};
use crate::{Literal, Result};

/// Whether a function takes rows or intermediate values, and which it yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The whole aggregate.
    InitialToResult,
    /// Its first part.
    InitialToIntermediate,
    /// A part in between.
    IntermediateToIntermediate,
    /// Its last part.
    IntermediateToResult,
}

impl Phase {
    /// Whether it takes the function's own arguments.
    pub fn takes_rows(self) -> bool {
        matches!(self, Self::InitialToResult | Self::InitialToIntermediate)
    }

    /// Whether it yields the function's result.
    pub fn yields_result(self) -> bool {
        matches!(self, Self::InitialToResult | Self::IntermediateToResult)
    }
}

/// A call of an aggregate function as a plan writes it.
#[derive(Clone, Copy, Debug)]
pub struct Invocation<'a> {
    /// Whose defaults apply.
    pub dialect: Dialect,
    /// The types of the value arguments.
    pub args: &'a [DataType],
    /// The value of each of those that is a literal. It may be empty if the function asks for no constant.
    pub constants: &'a [Option<Literal>],
    /// The types and the orders of the keys that the call's rows are to be sorted by.
    pub order: &'a [(DataType, SortOptions)],
    /// The enumeration arguments. The specification's aggregates have only one, which is the option `distribution`.
    pub enums: &'a [String],
    /// Each option's name and its acceptable values, best first.
    pub options: &'a [(String, Vec<String>)],
    /// What it takes and yields.
    pub phase: Phase,
    /// The plan's `output_type`. It only settles what producers really differ on, such as the type of an average.
    pub declared: Option<&'a DataType>,
    /// What its errors give as their `call`.
    pub id: Option<u32>,
    /// The JVM to call, in a plan from Spark.
    pub jvm: Option<&'a Arc<dyn Jvm>>,
}

impl<'a> Invocation<'a> {
    /// A call in one phase, with default options.
    pub fn new(args: &'a [DataType]) -> Self {
        let (dialect, phase) = (Dialect::Standard, Phase::InitialToResult);
        Self {
            dialect,
            args,
            constants: &[],
            order: &[],
            enums: &[],
            options: &[],
            phase,
            declared: None,
            id: None,
            jvm: None,
        }
    }
}

/// A call with its options settled.
#[derive(Debug)]
pub struct BindContext<'a> {
    /// The function's first name.
    pub name: &'static str,
    /// Whose defaults apply.
    pub dialect: Dialect,
    /// Types that a signature accepts. In a phase that takes no rows, the type of the one intermediate value.
    pub args: &'a [DataType],
    /// The value of each argument that the signature declares as a constant. No accumulator is given those arguments.
    pub constants: &'a [Option<Literal>],
    /// The types and the orders of the keys that the call's rows are to be sorted by.
    pub order: &'a [(DataType, SortOptions)],
    /// The options that the plan gives.
    pub options: Options,
    /// What it takes and yields.
    pub phase: Phase,
    /// The plan's `output_type`.
    pub declared: Option<&'a DataType>,
    /// The JVM to call, in a plan from Spark.
    pub jvm: Option<&'a Arc<dyn Jvm>>,
}

impl BindContext<'_> {
    /// The value of an argument that is declared as a constant.
    pub fn constant(&self, position: usize) -> Option<&Literal> {
        self.constants.get(position)?.as_ref()
    }

    /// The same for an integer, if it fits a `T`.
    pub fn integer<T: TryFrom<i64>>(&self, position: usize) -> Option<T> {
        self.constant(position)?.as_i64()?.try_into().ok()
    }
}

/// An aggregate function.
#[derive(Debug)]
pub struct Definition {
    /// Its names, signatures and options. Unless it says that it is never null, it is taken to be nullable.
    pub declaration: Declaration,
    /// Says how to compute a call, or gives `None` if it cannot take these arguments after all.
    pub bind: fn(&BindContext) -> Option<Implementation>,
}

impl Definition {
    /// The built-in function that has this name in a dialect.
    pub fn find(name: &str, dialect: Dialect) -> Option<&'static Self> {
        definitions().iter().find(|each| each.declaration.names(dialect).contains(&name))
    }
}

pub(super) type Finish = Arc<dyn Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync>;

/// What one phase of a plan hands to the next.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Intermediate {
    /// The state's one column, or a struct of its several.
    State,
    /// A value that is made as a result is, and taken in as an argument is.
    Value,
    /// Such a value, of which each accumulator takes one field.
    Fields,
    /// Its result, which only another function takes in.
    Result,
    None,
}

/// How to compute one call.
#[derive(Clone)]
pub struct Implementation {
    pub(super) states: Vec<States>,
    pub(super) result: DataType,
    pub(super) finish: Option<Finish>,
    pub(super) intermediate: Intermediate,
    pub(super) takes_states: bool,
    pub(super) is_ordered: bool,
    pub(super) null_if_empty: bool,
    pub(super) never_null: bool,
    pub(super) can_fail: bool,
    pub(super) ignores_duplicates: bool,
}

impl Implementation {
    /// By one accumulator, whose state is also the intermediate value between a plan's phases.
    pub fn new(accumulator: impl Accumulator + Clone + PartialEq, result: DataType) -> Self {
        Self {
            states: vec![States::new(accumulator)],
            result,
            finish: None,
            intermediate: Intermediate::State,
            takes_states: false,
            is_ordered: false,
            null_if_empty: false,
            never_null: false,
            can_fail: false,
            ignores_duplicates: false,
        }
    }

    /// Adds an accumulator of the same arguments.
    pub fn and(mut self, accumulator: impl Accumulator + Clone + PartialEq) -> Self {
        self.states.push(States::new(accumulator));
        self
    }

    /// Makes the results from the state columns of all its accumulators, in place of the first one's own `finish`. So
    /// several functions can share an accumulator.
    pub fn finish(self, finish: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static) -> Self {
        Self { finish: Some(Arc::new(finish)), ..self }
    }

    /// Its intermediate value is not its state, as a sum's is a sum. It was bound to take that as an argument and to
    /// yield it as a result, in the phases that do so.
    pub fn intermediate_value(self) -> Self {
        Self { intermediate: Intermediate::Value, ..self }
    }

    /// The same for a struct, of which each accumulator takes one field.
    pub fn intermediate_fields(self) -> Self {
        Self { intermediate: Intermediate::Fields, ..self }
    }

    /// It has no intermediate value, so a plan must ask for it in one phase.
    pub fn single_phase(self) -> Self {
        Self { intermediate: Intermediate::None, ..self }
    }

    /// Its result is one of Spark's buffers. A plan may ask for that as a first phase, and has another function merge it.
    pub fn yields_buffer(self) -> Self {
        Self { intermediate: Intermediate::Result, ..self }
    }

    /// Its result depends on the order of its rows. It takes one struct, of its arguments and then the keys of the call's
    /// order, so a row counts even if those are null.
    pub fn ordered(self) -> Self {
        Self { is_ordered: true, ..self }
    }

    /// Its arguments are the columns of states, to be merged.
    pub fn takes_states(self) -> Self {
        Self { takes_states: true, ..self }
    }

    /// It is null where no row counts, which its own state does not tell. The rows are then counted for it.
    pub fn null_if_empty(self) -> Self {
        Self { null_if_empty: true, ..self }
    }

    /// Says that this call is never null, though others of the function can be.
    pub fn never_null(self, never_null: bool) -> Self {
        Self { never_null, ..self }
    }

    /// Says that some values make it fail, so that it must not be computed for groups that nothing asks for.
    pub fn can_fail(self, can_fail: bool) -> Self {
        Self { can_fail, ..self }
    }

    /// `DISTINCT` does not change its result.
    pub fn ignores_duplicates(self) -> Self {
        Self { ignores_duplicates: true, ..self }
    }
}
