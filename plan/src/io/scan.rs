//! The scan: reads a table's columns as the plan declares them, and as few of its rows as the filters allow.
//!
//! A table is cut into morsels, such as row groups, which the scan's operators share out. A morsel is read a window
//! of rows at a time and a column at a time, so a column is only decoded for the rows that passed the filters so far.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use farro_kernels::arrow::array::{ArrayRef, UInt32Array, new_empty_array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, Field, Schema};
use farro_kernels::compat::take::take;
use farro_kernels::spark::values::integers;

use super::deferred::{self, DeferredSplit};
use super::morsel::{self, Condition, Reader};
use super::{conform, folders, names};
use crate::exec::{self, BoxOperator, ColumnFilter, Context};
use crate::rel::Scan;
use crate::{BoxError, Error, Result, SharedTable};

/// An opened table.
pub(crate) struct Table {
    pub(super) name: String,
    pub(super) parts: Vec<Arc<dyn Part>>,
    pub(super) shared: Option<Arc<SharedTable>>,
}

/// One file of a table, or a source of the caller's.
pub(super) trait Part: Send + Sync {
    /// Its file, if it is one.
    fn path(&self) -> Option<&Path>;

    fn schema(&self) -> &Schema;

    /// Roughly how many rows it has.
    fn rows(&self) -> u64;

    /// The least and greatest value of a stored column, if it is of numbers and that is known.
    fn bounds(&self, _column: usize) -> Option<(f64, f64)> {
        None
    }

    /// The columns to which the caller has given one value in all its rows, whatever is stored.
    fn constants(&self) -> &[(String, ArrayRef)] {
        &[]
    }

    /// What opens it, if it only stands for a part until that one's turn.
    fn deferred(&self) -> Option<&Arc<dyn DeferredSplit>> {
        None
    }

    /// The morsels that may have rows for the request. `columns` has the stored position of each declared column in use.
    fn morsels(self: Arc<Self>, request: &Arc<Request>, columns: Vec<Option<usize>>) -> Result<Vec<Morsel>>;
}

/// An error in one part of a table, which names the part's file.
pub(super) fn fault(table: &str, part: &dyn Part, cause: impl Into<BoxError>) -> Error {
    let cause = cause.into();
    let reason = part.path().map_or_else(|| cause.to_string(), |path| format!("{}: {cause}", path.display()));
    Error::Table { table: table.into(), reason, source: Some(cause) }
}

/// Where one part has the declared columns that a scan uses, by their declared positions.
pub(super) struct Bound {
    pub part: Arc<dyn Part>,
    pub stored: Vec<Option<usize>>,
    /// The value of each column that is given, or is in the name of a folder and not in the part.
    pub constants: Vec<Option<ArrayRef>>,
}

pub(super) type Morsel = Box<dyn FnOnce() -> Result<Box<dyn Windows>> + Send>;

/// Starts to read some of a scan's rows.
type Opener = Box<dyn FnOnce() -> Result<BoxOperator> + Send>;

/// An opened morsel.
pub(super) trait Windows: Send {
    /// Moves to the next window, and returns its number of rows.
    fn advance(&mut self) -> Result<Option<usize>>;

    /// A declared column's values in this window, in a stored type: all of them, or those `chosen`.
    /// A column is asked for at most once in a window.
    fn column(&mut self, column: usize, chosen: Option<&Selection>) -> Result<ArrayRef>;
}

/// Some rows of a window.
pub(super) struct Selection {
    /// In ascending order.
    pub rows: UInt32Array,
    /// The same as a bit for each row of the window, if that is at hand.
    pub mask: Option<BooleanBuffer>,
}

/// The `chosen` values of a window, or all of them.
pub(super) fn select(values: &ArrayRef, chosen: Option<&Selection>) -> Result<ArrayRef> {
    Ok(chosen.map_or_else(|| Ok(values.clone()), |chosen| take(values, &chosen.rows, None))?)
}

/// What the morsels of one scan share.
pub(super) struct Request {
    pub table: String,
    pub scan: Scan,
    /// On declared columns.
    pub key_filters: Vec<ColumnFilter>,
    pub context: Context,
    /// Counts the rows read or skipped.
    pub progress: Arc<AtomicU64>,
}

impl Request {
    pub fn passed(&self, rows: usize) {
        self.progress.fetch_add(rows as u64, Ordering::Relaxed);
    }
}

impl Table {
    pub fn rows(&self) -> u64 {
        self.parts.iter().map(|part| part.rows()).sum()
    }

    /// The shared table that this is, if `scan` yields that unchanged.
    pub fn shared(&self, scan: &Scan) -> Option<&SharedTable> {
        let whole = scan.filter.is_none() && scan.projection.iter().copied().eq(0..scan.base.fields().len());
        self.shared.as_deref().filter(|shared| whole && shared.is_read_as(&scan.base))
    }

    /// The least and greatest value of a declared column, for estimates.
    pub fn bounds(&self, field: &Field) -> Option<(f64, f64)> {
        let bounds =
            self.parts.iter().filter_map(|part| part.bounds(names::find(part.schema().fields(), field.name()).ok()?));
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Checks that every part has the columns that `scan` uses, in types that can be read as the declared ones.
    pub fn check(&self, scan: &Scan) -> Result<()> {
        let mut opened = self.parts.iter().filter(|part| part.deferred().is_none());
        opened.try_for_each(|part| Self::bind(&self.name, part, scan).map(drop))
    }

    fn bind(table: &str, part: &Arc<dyn Part>, scan: &Scan) -> Result<Bound> {
        let used = scan.used();
        let fail = |reason| fault(table, part.as_ref(), reason);
        let fields = scan.base.fields();
        let find = |index| names::find_declared(part.schema().fields(), fields, index);
        let in_folder = |field: &Field| folders::value(part.path()?, field);
        let given = |field: &Field| names::given_to(part.constants(), fields, field.name());
        // Even a scan of no columns should not count the rows of some other table.
        let is_missing =
            |index| find(index).is_err() && in_folder(&fields[index]).is_none() && given(&fields[index]).is_none();
        if !fields.is_empty() && (0..fields.len()).all(is_missing) {
            find(0).map_err(fail)?;
        }
        let (mut stored, mut constants) = (vec![None; fields.len()], vec![None; fields.len()]);
        for (index, field) in used.into_iter().map(|index| (index, &fields[index])) {
            match (given(field), find(index)) {
                (Some(value), _) if value.len() != 1 => {
                    return Err(fail(format!("the constant {} has {} values, not one", field.name(), value.len())));
                }
                (Some(value), _) => constants[index] = Some(conform::column(value, field).map_err(fail)?),
                // The stored column is another's, whose name differs only in letter case.
                (None, Ok(found))
                    if names::is_anothers(part.schema().field(found).name(), fields, field.name())
                        && let Some(value) = in_folder(field) =>
                {
                    constants[index] = Some(value.map_err(fail)?)
                }
                (None, Ok(found)) => {
                    conform::column(&new_empty_array(part.schema().field(found).data_type()), field).map_err(fail)?;
                    stored[index] = Some(found);
                }
                (None, Err(missing)) => {
                    constants[index] = Some(in_folder(field).unwrap_or(Err(missing)).map_err(fail)?)
                }
            }
        }
        Ok(Bound { part: part.clone(), stored, constants })
    }

    /// Operators that together yield the rows of `scan`, less some that `key_filters`, on its output, rule out.
    pub fn scan(
        &self,
        context: &Context,
        scan: &Scan,
        key_filters: &[ColumnFilter],
        progress: &Arc<AtomicU64>,
        workers: usize,
    ) -> Result<Vec<BoxOperator>> {
        let request = Arc::new(Request {
            table: self.name.clone(),
            scan: scan.clone(),
            key_filters: key_filters
                .iter()
                .map(|(column, filter)| (scan.projection[*column], filter.clone()))
                .collect(),
            context: context.clone(),
            progress: progress.clone(),
        });
        let (mut openers, conditions) = (Vec::<Opener>::new(), morsel::conditions(&request));
        for part in &self.parts {
            let (request, conditions) = (request.clone(), conditions.clone());
            let Some(split) = part.deferred().cloned() else {
                openers.extend(Self::openers(part, &request, &conditions)?);
                continue;
            };
            let in_order = move |part: &_| {
                let mut openers = Self::openers(part, &request, &conditions)?.into_iter();
                Ok(exec::sequence(move || openers.next().map(|open| open()).transpose()))
            };
            openers.push(Box::new(|| deferred::read(split, in_order)));
        }
        Ok(exec::share(openers, workers, |open| open()))
    }

    /// One for each morsel of a part that may have rows for the request.
    fn openers(part: &Arc<dyn Part>, request: &Arc<Request>, conditions: &Arc<[Condition]>) -> Result<Vec<Opener>> {
        let bound = Arc::new(Self::bind(&request.table, part, &request.scan)?);
        if morsel::rules_out(conditions, &bound.constants)? {
            request.passed(part.rows() as usize);
            request.context.meter.count("files skipped", 1);
            return Ok(Vec::new());
        }
        let opener = |morsel: Morsel| -> Opener {
            let (request, conditions, bound) = (request.clone(), conditions.clone(), bound.clone());
            Box::new(move || Ok(Box::new(Reader::new(request, conditions, bound, morsel()?))))
        };
        Ok(part.clone().morsels(request, bound.stored.clone())?.into_iter().map(opener).collect())
    }
}

/// Numbers, dates and times as floats, for estimates. `None` for any other type.
pub(crate) fn as_floats(values: &ArrayRef) -> Option<Vec<f64>> {
    use farro_kernels::arrow::array::cast::AsArray;
    use farro_kernels::arrow::array::types::Float64Type;
    let valid = |row: &usize| values.is_valid(*row);
    if let Some(integers) = integers(values) {
        return Some((0..values.len()).filter(valid).map(|row| integers[row] as f64).collect());
    }
    let floats =
        farro_kernels::arrow::cast::cast(values.data_type().is_numeric().then_some(values)?, &DataType::Float64);
    Some(floats.ok()?.as_primitive::<Float64Type>().iter().flatten().collect())
}
