//! The aggregates whose result is one of their values: the least, the greatest, the first or the last.

use std::ops::Range;

use arrow_row::{RowConverter, SortField};
use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::buffer::ArrowNativeType;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::grouped::Pick;
use farro_kernels::spark::group::GroupPicks;
use farro_kernels::spark::order::normalize;

use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding, slide};
use crate::signature::{Choice, Declaration, Returns, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let of = |accepted, declaration: Declaration, bind: fn(&BindContext) -> Option<Implementation>| Definition {
        declaration: declaration.takes([("x", accepted)], Returns::Argument(0)).nulls(Nulls::Handled),
        bind,
    };
    let (standard, spark) = (Declaration::standard, Declaration::spark);
    vec![
        of(
            Type::Any,
            standard(&["min"], "The least value, of any type but a map. NaN is above every number."),
            |call| bind(call, Pick::Least),
        ),
        of(Type::Any, standard(&["max"], "The greatest value, in the same order."), |call| bind(call, Pick::Greatest)),
        of(Type::Boolean, standard(&["bool_and"], "Whether every value is true."), |call| boolean(call, Pick::Least)),
        of(Type::Boolean, standard(&["bool_or"], "Whether any value is true."), |call| boolean(call, Pick::Greatest)),
        of(
            Type::Any,
            standard(&["any_value"], "A value that is not null, if any is.").option::<IgnoreNulls>(),
            |call| bind(call, Pick::First),
        ),
        of(Type::Any, spark("first", "The first value that is not null."), |call| bind(call, Pick::First)),
        of(Type::Any, spark("last", "The last value that is not null."), |call| bind(call, Pick::Last)),
    ]
}

/// Any value will do, so one that is not null is right whether or not nulls are to be ignored.
#[derive(Clone, Copy, PartialEq)]
struct IgnoreNulls(bool);

impl Choice for IgnoreNulls {
    const NAME: &str = "ignore_nulls";
    const VALUES: &[(&str, Self)] = &[("TRUE", Self(true)), ("FALSE", Self(false))];
}

fn boolean(call: &BindContext, pick: Pick) -> Option<Implementation> {
    bind(call, pick).filter(|_| call.args == [DataType::Boolean])
}

fn bind(call: &BindContext, pick: Pick) -> Option<Implementation> {
    picking(pick, call.args[0].clone(), call.args[0].clone())
}

/// A function whose state is one of its values.
pub(super) fn picking(pick: Pick, data_type: DataType, result: DataType) -> Option<Implementation> {
    let kept = GroupPicks::new(pick, &data_type).ok()?;
    Some(Implementation::new(Picks { pick, data_type, kept }, result).ignores_duplicates())
}

#[derive(Clone, Debug, PartialEq)]
struct Picks {
    pick: Pick,
    data_type: DataType,
    kept: GroupPicks,
}

impl Accumulator for Picks {
    fn name(&self) -> &'static str {
        match self.pick {
            Pick::Least => "min",
            Pick::Greatest => "max",
            Pick::Last => "last",
            _ => "any",
        }
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![self.data_type.clone()]
    }

    fn resize(&mut self, groups: usize) {
        self.kept.resize(groups);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        Ok(self.kept.update(&rows.columns[0], rows.ids)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![self.kept.get(groups)?])
    }

    fn bytes(&self) -> usize {
        self.kept.bytes()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        sliding(&arguments[0], self.pick, false).map(Some)
    }
}

/// Which of two values to keep. `last_tie` says that of equal ones it is the later.
#[derive(Clone, Copy)]
struct Rule {
    pick: Pick,
    last_tie: bool,
}

impl Rule {
    #[inline(always)]
    fn replaces<T: PartialOrd>(self, earlier: &T, later: &T) -> bool {
        if self.last_tie { !self.pick.replaces(later, earlier) } else { self.pick.replaces(earlier, later) }
    }
}

/// The row that each frame picks. Of several least or greatest values, that is the first unless it is the `last_tie`.
pub(super) fn sliding(column: &Column, pick: Pick, last_tie: bool) -> Result<Sliding<Vec<ArrayRef>>> {
    use DataType::*;
    let rule = Rule { pick, last_tie };
    Ok(match column.data_type {
        Int8 => pick_numbers::<i8>(column, rule),
        Int16 => pick_numbers::<i16>(column, rule),
        Int32 | Date32 | Time32(_) => pick_numbers::<i32>(column, rule),
        Int64 | Date64 | Time64(_) | Timestamp(..) | Duration(_) => pick_numbers::<i64>(column, rule),
        Decimal128(..) => pick_numbers::<i128>(column, rule),
        Float32 => pick_numbers::<f32>(column, rule),
        Float64 => pick_numbers::<f64>(column, rule),
        _ if matches!(pick, Pick::Least | Pick::Greatest) => pick_encoded(column, rule)?,
        _ => pick_by_position(column, pick),
    })
}

/// Picks among the rows that are not null. `replaces` tells of two rows whether the later takes the earlier's place.
fn pick_rows(
    column: &Column,
    mut replaces: impl FnMut(Option<usize>, usize) -> Result<bool> + Send + 'static,
) -> Sliding<Vec<ArrayRef>> {
    let mut valid = column.valid_rows();
    let combine = move |earlier: Option<usize>, later: Option<usize>| {
        Ok(if later.map(|later| replaces(earlier, later)).transpose()? == Some(true) { later } else { earlier })
    };
    Sliding::Rows(Box::new(slide(None, move |row| Ok(valid(row)?.map(Some)), combine)))
}

/// The first or the last row, for which no value is read.
fn pick_by_position(column: &Column, pick: Pick) -> Sliding<Vec<ArrayRef>> {
    pick_rows(column, move |earlier, _| Ok(earlier.is_none() || pick == Pick::Last))
}

fn pick_numbers<T: ArrowNativeType>(column: &Column, rule: Rule) -> Sliding<Vec<ArrayRef>> {
    const NO_ROW: usize = usize::MAX;
    let mut value = column.values::<T>(1, Ok);
    let combine = move |earlier: (T, usize), later: (T, usize)| {
        let replaces = earlier.1 == NO_ROW || (later.1 != NO_ROW && rule.replaces(&earlier.0, &later.0));
        Ok(if replaces { later } else { earlier })
    };
    let mut best = slide((T::default(), NO_ROW), move |row| Ok(value(row)?.map(|value| (value, row))), combine);
    let row = |(_, row): (T, usize)| (row != NO_ROW).then_some(row);
    Sliding::Rows(Box::new(move |frames| Ok(best(frames)?.into_iter().map(row).collect())))
}

/// A state is only a row's number, however long its value. The values are compared where they lie.
fn pick_encoded(column: &Column, rule: Rule) -> Result<Sliding<Vec<ArrayRef>>> {
    // It keeps a page for each end of a frame, and one for the best row of each of its two parts. The best row of a
    // growing frame takes part in every comparison, so its page stays even once the column has dropped it.
    let converter = RowConverter::new(vec![SortField::new(column.data_type.clone())])?;
    let mut keys = column.cursor(4, move |page| Ok(converter.convert_columns(&[normalize(&page)?])?));
    Ok(pick_rows(column, move |earlier, later| {
        // A frame's first value is fetched too, since its page may be dropped before there is a second.
        let [ours, theirs] = keys.seek_both([earlier.unwrap_or(later), later])?.map(|(keys, at)| keys.row(at));
        Ok(earlier.is_none() || rule.replaces(&ours, &theirs))
    }))
}
