//! The aggregates whose result is one of their values: the least, the greatest, the first or the last.

use std::ops::Range;

use arrow_row::{RowConverter, SortField};
use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray, new_null_array};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cast::cast;
use farro_kernels::slice::aggregate::grouped::{self, Groups, Pick};
use farro_kernels::slice::aggregate::{Summable, spark_max, spark_min};
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::values::byte_views;

use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding, slide};
use crate::array::{flatten, primitive};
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
    use DataType::*;
    let data_type = call.args[0].clone();
    let implementation = match data_type {
        Map(..) if compares(pick) => return None,
        Int8 => Numbers::<i8>::implementation(pick, data_type),
        Int16 => Numbers::<i16>::implementation(pick, data_type),
        Int32 | Date32 | Time32(_) => Numbers::<i32>::implementation(pick, data_type),
        Int64 | Date64 | Time64(_) | Timestamp(..) | Duration(_) => Numbers::<i64>::implementation(pick, data_type),
        Decimal128(..) => Numbers::<i128>::implementation(pick, data_type),
        Float32 => Numbers::<f32>::implementation(pick, data_type),
        Float64 => Numbers::<f64>::implementation(pick, data_type),
        _ => Implementation::new(Bytes { pick, data_type: data_type.clone(), values: Vec::new(), heap: 0 }, data_type),
    };
    Some(implementation.ignores_duplicates())
}

fn compares(pick: Pick) -> bool {
    matches!(pick, Pick::Least | Pick::Greatest)
}

fn name(pick: Pick) -> &'static str {
    match pick {
        Pick::Least => "min",
        Pick::Greatest => "max",
        Pick::Last => "last",
        _ => "any",
    }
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

#[derive(Clone, Debug, PartialEq)]
struct Numbers<T> {
    pick: Pick,
    data_type: DataType,
    values: Vec<T>,
    seen: Vec<bool>,
}

impl<T: Summable + ArrowNativeType> Numbers<T> {
    fn implementation(pick: Pick, data_type: DataType) -> Implementation {
        Implementation::new(
            Self { pick, data_type: data_type.clone(), values: Vec::new(), seen: Vec::new() },
            data_type,
        )
    }
}

impl<T: Summable + ArrowNativeType> Accumulator for Numbers<T> {
    fn name(&self) -> &'static str {
        name(self.pick)
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![self.data_type.clone()]
    }

    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, T::default());
        self.seen.resize(groups, false);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let (all, best): (&[T], _);
        let values = rows.values::<T>(0);
        let groups = if self.values.len() == 1 && compares(self.pick) {
            best = if self.pick == Pick::Least { spark_min } else { spark_max }(&values[..], rows.mask())?;
            all = best.as_slice();
            Groups::new(&[0][..all.len()], None)?
        } else {
            all = &values;
            rows.groups()
        };
        Ok(grouped::pick(self.pick, all, groups, &mut self.values, &mut self.seen)?)
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let nulls = NullBuffer::from(&self.seen[groups.clone()]);
        let values = Buffer::from_slice_ref(&self.values[groups.clone()]);
        Ok(vec![primitive(&self.data_type, values, Some(nulls), groups.len())?])
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>() + self.seen.capacity()
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        const NO_ROW: usize = usize::MAX;
        let (pick, mut value) = (self.pick, arguments[0].values::<T>(1, Ok));
        let combine = move |earlier: (T, usize), later: (T, usize)| {
            let replaces = earlier.1 == NO_ROW || (later.1 != NO_ROW && pick.replaces(&earlier.0, &later.0));
            Ok(if replaces { later } else { earlier })
        };
        let mut best = slide((T::default(), NO_ROW), move |row| Ok(value(row)?.map(|value| (value, row))), combine);
        let row = |(_, row): (T, usize)| (row != NO_ROW).then_some(row);
        Ok(Some(Sliding::Rows(Box::new(move |frames| Ok(best(frames)?.into_iter().map(row).collect())))))
    }
}

/// Values whose bytes order as they do: strings as they are, and any other type in the row encoding.
#[derive(Clone, Debug, PartialEq)]
struct Bytes {
    pick: Pick,
    data_type: DataType,
    values: Vec<Option<Box<[u8]>>>,
    heap: usize,
}

impl Bytes {
    fn is_string(&self) -> bool {
        matches!(self.data_type, DataType::Utf8View | DataType::BinaryView)
    }

    fn converter(&self) -> Result<RowConverter> {
        Ok(RowConverter::new(vec![SortField::new(self.data_type.clone())])?)
    }

    fn offer<'a>(&mut self, rows: &Rows, value: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        Ok(grouped::fold(rows.groups(), &mut self.values, |kept, row| {
            let value = value(row);
            if kept.as_deref().is_none_or(|kept| self.pick.replaces(kept, value)) {
                self.heap = self.heap + value.len() - kept.replace(value.into()).map_or(0, |old| old.len());
            }
        })?)
    }
}

impl Accumulator for Bytes {
    fn name(&self) -> &'static str {
        name(self.pick)
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![self.data_type.clone()]
    }

    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, None);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let column = flatten(&rows.columns[0])?;
        if self.is_string() {
            let values = byte_views(&column)?;
            return self.offer(rows, |row| values.value(row));
        }
        let column = if compares(self.pick) { normalize(&column)? } else { column };
        let encoded = self.converter()?.convert_columns(&[column])?;
        self.offer(rows, |row| encoded.row(row).data())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        self.update(rows)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let values = self.values[groups].iter().map(Option::as_deref);
        if self.is_string() {
            return Ok(vec![cast(&values.collect::<BinaryViewArray>(), &self.data_type)?]);
        }
        let converter = self.converter()?;
        let (null, parser) = (converter.convert_columns(&[new_null_array(&self.data_type, 1)])?, converter.parser());
        Ok(converter.convert_rows(values.map(|kept| kept.map_or(null.row(0), |kept| parser.parse(kept))))?)
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Box<[u8]>>() + self.heap
    }

    /// A state is only a row's number, however long its value. The values are compared where they lie.
    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        let (pick, column) = (self.pick, &arguments[0]);
        if !compares(pick) {
            return Ok(Some(pick_by_position(column, pick)));
        }
        // It keeps a page for each end of a frame, and one for the best row of each of its two parts. The best row of a
        // growing frame takes part in every comparison, so its page stays even once the column has dropped it.
        let converter = self.converter()?;
        let mut keys = column.cursor(4, move |page| Ok(converter.convert_columns(&[normalize(&page)?])?));
        Ok(Some(pick_rows(column, move |earlier, later| {
            // A frame's first value is fetched too, since its page may be dropped before there is a second.
            let [ours, theirs] = keys.seek_both([earlier.unwrap_or(later), later])?.map(|(keys, at)| keys.row(at));
            Ok(earlier.is_none() || pick.replaces(&ours, &theirs))
        })))
    }
}
