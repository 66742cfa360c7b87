//! Spark's own code for the aggregates that have no native form. Grouping, spilling and the other measures stay native.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int64Type;
use farro_kernels::arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, new_null_array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::filter::filter_record_batch;

use crate::aggregate::{Accumulator, Definition, Implementation, Rows};
use crate::function::Jvm;
use crate::signature::{Declaration, Returns, Type};
use crate::{Error, Nulls, Result, array};

pub(super) fn definitions() -> Vec<Definition> {
    let description = "What the host's aggregate with this number makes of the fields of `operands`. It has the type of \
                       `like`, and a state has that of `buffer`.";
    let parameters = [
        ("operands", Type::Any),
        ("aggregate", Type::Constant(&Type::Int64)),
        ("buffer", Type::Constant(&Type::Any)),
        ("like", Type::Constant(&Type::Any)),
    ];
    vec![Definition {
        declaration: Declaration::spark("jvm_aggregate", description)
            .takes(parameters, Returns::Argument(3))
            .nulls(Nulls::Handled),
        bind: |call| {
            let [DataType::Struct(_), _, buffer @ DataType::Struct(_), result] = call.args else { return None };
            let buffers = Buffers {
                jvm: call.jvm.cloned(),
                aggregate: call.integer(1)?,
                types: [buffer.clone(), result.clone()],
                tables: Arc::default(),
                table: None,
                groups: 0,
                buffer_bytes: 0,
                is_full: false,
            };
            Some(Implementation::new(buffers, result.clone()).single_phase().can_fail(true))
        },
    }]
}

/// The host has an expression for each, numbered on from the aggregate's own number. Its last operand names a buffer.
#[derive(Clone, Copy)]
enum Step {
    /// Takes in the operands.
    Update,
    /// The same for the fields of a state.
    Merge,
    /// Gives up the buffer, as a state.
    State,
    /// Gives it up as a result.
    Result,
    /// Gives a struct of the estimated bytes of a buffer, and of whether all have outgrown their share of the heap.
    Estimate,
}

/// Stands for objects on the JVM's heap, one for each group.
#[derive(Clone, Debug)]
struct Buffers {
    jvm: Option<Arc<dyn Jvm>>,
    aggregate: i64,
    /// Those of a state and of a result.
    types: [DataType; 2],
    /// How many clones have had groups. Each names its buffers apart from the others'.
    tables: Arc<AtomicI64>,
    table: Option<i64>,
    groups: usize,
    buffer_bytes: usize,
    is_full: bool,
}

impl PartialEq for Buffers {
    fn eq(&self, other: &Self) -> bool {
        self.aggregate == other.aggregate
    }
}

impl Buffers {
    fn operands(&self, columns: &[ArrayRef], groups: impl Iterator<Item = i64>) -> RecordBatch {
        let table = self.table.unwrap_or_default() << 32;
        let names = Int64Array::from_iter_values(groups.map(|group| table + group));
        let rows = names.len();
        array::batch([columns, &[Arc::new(names)]].concat(), rows)
    }

    fn run(&self, step: Step, operands: RecordBatch) -> Result<ArrayRef> {
        let jvm = self.jvm.as_ref().ok_or_else(|| Error::evaluation(self.name(), "it runs only inside Spark"))?;
        jvm.evaluate(self.aggregate + step as i64, operands).map_err(|error| Error::Evaluation {
            operation: self.name().into(),
            reason: error.to_string(),
            call: None,
            arguments: Vec::new(),
            result: None,
            source: Some(error),
        })
    }

    fn add(&mut self, step: Step, rows: &Rows) -> Result<()> {
        let fields = array::flatten(&rows.columns[0])?;
        let mut operands = self.operands(fields.as_struct().columns(), rows.ids.iter().map(|&id| id.into()));
        if let Some(nulls) = &rows.nulls {
            operands = filter_record_batch(&operands, &BooleanArray::new(nulls.inner().clone(), None))?;
        }
        if operands.num_rows() > 0 {
            self.run(step, operands)?;
            let estimate = self.run(Step::Estimate, self.operands(&[], 0..1))?;
            self.buffer_bytes = estimate.as_struct().column(0).as_primitive::<Int64Type>().value(0) as usize;
            self.is_full = estimate.as_struct().column(1).as_boolean().value(0);
        }
        Ok(())
    }

    fn take(&self, step: Step, groups: Range<usize>, data_type: &DataType) -> Result<ArrayRef> {
        if groups.is_empty() {
            return Ok(new_null_array(data_type, 0));
        }
        self.run(step, self.operands(&[], groups.map(|group| group as i64)))
    }
}

/// A result cannot be made from a state, since serializing may change a buffer. So a group has one or the other.
impl Accumulator for Buffers {
    fn name(&self) -> &'static str {
        "jvm_aggregate"
    }

    fn state_types(&self) -> Vec<DataType> {
        self.types.to_vec()
    }

    fn resize(&mut self, groups: usize) {
        self.groups = groups;
        self.table.get_or_insert_with(|| self.tables.fetch_add(1, Ordering::Relaxed));
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        self.add(Step::Update, rows)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.add(Step::Merge, &Rows { nulls: None, ..*rows })
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.take(Step::State, groups.clone(), &self.types[0])?, new_null_array(&self.types[1], groups.len())])
    }

    fn final_state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![new_null_array(&self.types[0], groups.len()), self.take(Step::Result, groups, &self.types[1])?])
    }

    fn finish(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(state[1].clone())
    }

    fn bytes(&self) -> usize {
        0
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(vec![self.buffer_bytes; self.groups])
    }

    fn is_full(&self) -> bool {
        self.is_full
    }
}
