//! A bound call: what plans hold, and what operators ask of it.

use std::fmt;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, StructArray};
use farro_kernels::arrow::schema::{DataType, SortOptions};

use super::accumulator::in_call;
use super::builtin::count::{Counts, null_where_zero};
use super::definition::Intermediate;
use super::{BindContext, Definition, Implementation, Invocation, Phase, States};
use crate::function::nested::{field, make_struct};
use crate::signature::{Dialect, Options, Type};
use crate::types::struct_fields;
use crate::{Expr, Literal, Nulls, Result};

/// An aggregate function with its types and options settled.
#[derive(Clone)]
pub struct AggregateFunction {
    name: &'static str,
    args: Vec<DataType>,
    constants: Arc<[Option<Literal>]>,
    order: Arc<[(DataType, SortOptions)]>,
    options: Options,
    phase: Phase,
    data_type: DataType,
    id: Option<u32>,
    pub(super) implementation: Implementation,
}

/// States that a function needs, and what feeds them.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    /// They have no groups yet.
    pub states: States,
    /// A row with a null in any of these does not count.
    pub args: Vec<Expr>,
    /// Whether those are states, to be merged.
    pub merges: bool,
}

impl Definition {
    /// Binds a call, or says why it cannot be computed exactly.
    pub fn resolve(&self, call: &Invocation) -> Result<AggregateFunction, String> {
        let (declaration, &Invocation { dialect, args, order, phase, declared, id, jvm, .. }) =
            (&self.declaration, call);
        let name = declaration.standard.first().copied().or(declaration.spark).expect("a function has a name");
        let enums = call.enums.iter().map(|value| ("distribution".to_owned(), vec![value.clone()]));
        let options = declaration.choose(&Vec::from_iter(call.options.iter().cloned().chain(enums)));
        let options = options.map_err(|reason| format!("aggregate function {name}: {reason}"))?;

        let shown = Vec::from_iter(args.iter().map(DataType::to_string)).join(", ");
        let mismatch = || format!("aggregate function {name}({shown})");
        let signature = declaration.signatures.iter().find(|each| each.accepts(args.iter(), dialect));
        let constant = |at: usize| match signature.filter(|_| phase.takes_rows())?.parameter(at)? {
            Type::Constant(_) => Some(call.constants.get(at).cloned().flatten()),
            _ => None,
        };
        if phase.takes_rows() && (signature.is_none() || (0..args.len()).any(|at| constant(at) == Some(None))) {
            return Err(format!("{}: {}", mismatch(), declaration.mismatch(dialect)));
        } else if !phase.takes_rows() && args.len() != 1 {
            return Err(format!("{}: it takes one intermediate value", mismatch()));
        }
        let constants = Vec::from_iter((0..args.len()).map(|at| constant(at).flatten()));
        let context = BindContext { name, dialect, args, constants: &constants, order, options, phase, declared, jvm };
        let mut implementation = (self.bind)(&context).ok_or_else(mismatch)?;
        implementation.never_null |= declaration.nulls == Nulls::Never;
        implementation.states.iter_mut().for_each(|states| states.call = id);

        let state = match implementation.states.iter().flat_map(|states| states.state_types()).collect::<Vec<_>>() {
            types if types.len() == 1 => types[0].clone(),
            types => DataType::Struct(struct_fields(types)),
        };
        let data_type = match implementation.intermediate {
            Intermediate::None if phase != Phase::InitialToResult => {
                return Err(format!("aggregate function {name} has no intermediate type, so it must run in one phase"));
            }
            Intermediate::Result if !phase.takes_rows() => {
                return Err(format!("{}: it does not merge its own results", mismatch()));
            }
            Intermediate::State if !phase.takes_rows() && !args[0].equals_datatype(&state) => {
                return Err(format!("{}: its intermediate type is {state}", mismatch()));
            }
            Intermediate::State if !phase.yields_result() => state,
            _ => implementation.result.clone(),
        };
        Ok(AggregateFunction {
            name,
            args: args.to_vec(),
            order: if implementation.is_ordered { order } else { &[] }.into(),
            options: context.options,
            constants: constants.into(),
            phase,
            data_type,
            id,
            implementation,
        })
    }
}

impl AggregateFunction {
    /// A standard function in one phase with default options, for rewrites that make their own aggregates.
    pub fn plain(name: &str, args: &[DataType]) -> Result<Self, String> {
        let definition = Definition::find(name, Dialect::Standard);
        definition.ok_or_else(|| format!("unknown aggregate function {name}"))?.resolve(&Invocation::new(args))
    }

    /// The function's first name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it takes and yields.
    pub fn phase(&self) -> Phase {
        self.phase
    }

    /// The type that it yields in its phase.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Whether it can yield null.
    pub fn nullable(&self) -> bool {
        !self.implementation.never_null
    }

    /// Whether some values make it fail.
    pub fn can_fail(&self) -> bool {
        self.implementation.can_fail
    }

    /// Whether `DISTINCT` leaves its result as it is.
    pub fn ignores_duplicates(&self) -> bool {
        self.implementation.ignores_duplicates
    }

    /// Whether it heeds the call's order, whose keys must then follow its arguments.
    pub fn is_ordered(&self) -> bool {
        self.implementation.is_ordered
    }

    /// The states that it needs for these arguments. `may_be_empty` says that a group can be without a row that counts
    /// even if they are never null.
    pub fn inputs(&self, args: &[Expr], may_be_empty: bool) -> Vec<Input> {
        let Implementation { states, intermediate, takes_states, null_if_empty, .. } = &self.implementation;
        let varying = args.iter().enumerate().filter(|&(at, _)| self.constants.get(at).is_none_or(Option::is_none));
        let args = Vec::from_iter(varying.map(|(_, arg)| arg.clone()));
        let args = if self.is_ordered() { vec![make_struct(args)] } else { args };
        let source = Some(*intermediate).filter(|_| !self.phase.takes_rows());
        let mut fields = (0..).map(|index| field(args[0].clone(), index).expect("it was bound to such a struct"));
        let input = |each: &States| {
            let width = each.state_types().len();
            let args = match source {
                Some(Intermediate::Fields) => fields.by_ref().take(1).collect(),
                Some(Intermediate::State) if states.len() > 1 || width > 1 => fields.by_ref().take(width).collect(),
                _ => args.to_vec(),
            };
            Input { states: each.clone(), args, merges: *takes_states || source == Some(Intermediate::State) }
        };
        let is_counted = *null_if_empty && (may_be_empty || args.iter().any(Expr::nullable));
        let count =
            is_counted.then(|| Input { states: States::new(Counts::default()), args: args.to_vec(), merges: false });
        states.iter().map(input).chain(count).collect()
    }

    /// What it yields, from the state columns of its [`inputs`](Self::inputs).
    pub fn finish(&self, columns: &[ArrayRef]) -> Result<ArrayRef> {
        let Implementation { states, finish, intermediate, .. } = &self.implementation;
        let (state, count) = columns.split_at(states.iter().map(|states| states.state_types().len()).sum());
        let yields_state = *intermediate == Intermediate::State && !self.phase.yields_result();
        let values = match (&self.data_type, finish) {
            (DataType::Struct(fields), _) if yields_state && state.len() > 1 => {
                Ok(Arc::new(StructArray::try_new(fields.clone(), state.to_vec(), None)?) as ArrayRef)
            }
            _ if yields_state => Ok(state[0].clone()),
            (_, Some(finish)) => finish(state),
            (_, None) => states[0].finish(state),
        };
        let values = values.map_err(|error| in_call(error, self.id))?;
        count.iter().try_fold(values, |values, counts| null_where_zero(&values, counts))
    }

    /// What it yields from no rows, as an array of one value.
    pub fn over_no_rows(&self) -> Result<ArrayRef> {
        let count = self.implementation.null_if_empty.then(|| States::new(Counts::default()));
        self.finish_one(self.implementation.states.iter().cloned().chain(count).collect::<Vec<_>>().iter_mut())
    }

    /// What it yields for the one group of these states, which are those of its inputs.
    pub(super) fn finish_one<'a>(&self, all: impl Iterator<Item = &'a mut States>) -> Result<ArrayRef> {
        let mut columns = Vec::new();
        for states in all {
            states.resize(1);
            columns.extend(states.final_state(0..1)?);
        }
        self.finish(&columns)
    }
}

/// Calls that differ only in their ids give the same values.
impl PartialEq for AggregateFunction {
    fn eq(&self, other: &Self) -> bool {
        (self.name, &self.args, &self.constants, &self.order)
            == (other.name, &other.args, &other.constants, &other.order)
            && (&self.options, self.phase, &self.data_type) == (&other.options, other.phase, &other.data_type)
    }
}

impl fmt::Debug for AggregateFunction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} {:?} {:?}", self.name, self.args, self.options, self.phase)
    }
}
