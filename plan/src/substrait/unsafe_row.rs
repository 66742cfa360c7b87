//! The functions of Spark's extension that write and read the buffers of its collecting aggregates. Those are made of
//! `UnsafeRow`s, which the shuffle knows and the registry of functions does not.

use std::sync::Arc;

use farro_expr::function::{Dialect, Invocation};
use farro_expr::{Call, Expr, Outcome};
use farro_kernels::arrow::array::builder::BinaryViewBuilder;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BinaryViewArray, ListArray, StructArray};
use farro_kernels::arrow::buffer::OffsetBuffer;
use farro_kernels::arrow::schema::{DataType, Field, Fields, Schema};
use farro_kernels::compat::nullif::nullif;
use farro_shuffle::RowConverter;

use crate::batch;

type Convert = fn(&RowConverter, &ArrayRef) -> Outcome;

/// Which part of a value becomes a row.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    /// All of it, as the row's one field.
    Whole,
    /// Each item of a list, as the row's one field.
    Items,
    /// Each struct of a list, as all the row's fields.
    Structs,
}

fn find(name: &str) -> Option<(Rows, Convert)> {
    Some(match name {
        "to_unsafe_row" => (Rows::Whole, to_row),
        "from_unsafe_row" => (Rows::Whole, from_row),
        "to_unsafe_items" => (Rows::Items, to_items),
        "from_unsafe_items" => (Rows::Items, from_items),
        "to_unsafe_rows" => (Rows::Structs, to_rows),
        "from_unsafe_rows" => (Rows::Structs, from_rows),
        _ => return None,
    })
}

pub(super) fn knows(name: &str, dialect: Dialect) -> bool {
    dialect == Dialect::Spark && find(name).is_some()
}

/// `None` unless the call is of one of these functions.
pub(super) fn bind(call: &Invocation) -> Option<Result<Expr, String>> {
    let refusal = || format!("function {} with these types", call.name);
    knows(call.name, call.dialect).then(|| bound(call).ok_or_else(refusal))
}

fn bound(call: &Invocation) -> Option<Expr> {
    let ([arg], (rows, convert)) = (call.args, find(call.name)?) else { return None };
    let bytes = if rows == Rows::Items { DataType::new_list(DataType::BinaryView, true) } else { DataType::BinaryView };
    let (values, result) = match arg.data_type() {
        values if call.name.starts_with("to") => (values, bytes),
        given => (call.declared.filter(|_| *given == bytes)?, call.declared?.clone()),
    };
    let fields = match (rows, values) {
        (Rows::Whole, _) => Fields::from(vec![Field::new("", values.clone(), true)]),
        (Rows::Items, DataType::List(item)) if item.data_type().is_nested() => [item.clone()].into(),
        (Rows::Structs, DataType::List(item)) if let DataType::Struct(fields) = item.data_type() => fields.clone(),
        _ => return None,
    };
    let converter = RowConverter::new(Arc::new(Schema::new(fields))).ok()?;
    let bound = Call::new(call.name, move |args, _| {
        let column = batch::flatten(args[0].array())?;
        if column.null_count() == 0 {
            return convert(&converter, &column);
        }
        Ok(nullif(&convert(&converter, &column)?, &farro_kernels::arrow::arith::boolean::is_null(&column)?)?)
    });
    Some(bound.with(result.clone()).can_fail(true).apply(call.args, result))
}

fn to_row(converter: &RowConverter, values: &ArrayRef) -> Outcome {
    Ok(Arc::new(BinaryViewArray::from(&converter.to_rows(&batch::new(vec![values.clone()], values.len()))?)))
}

fn from_row(converter: &RowConverter, bytes: &ArrayRef) -> Outcome {
    const OF_NULL: &[u8] = &[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    Ok(converter.to_batch(bytes.as_binary_view().iter().map(|row| row.unwrap_or(OF_NULL)))?.column(0).clone())
}

/// The same lists, of other items.
fn with_items(lists: &ListArray, items: ArrayRef) -> Outcome {
    let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(item, lists.offsets().clone(), items, None)?))
}

/// The bytes of a row of one field before that field's own: its bitmap, and the word that locates them.
const HEADER: usize = 16;

fn to_items(converter: &RowConverter, lists: &ArrayRef) -> Outcome {
    let items = lists.as_list::<i32>().values();
    let rows = converter.to_rows(&batch::new(vec![items.clone()], items.len()))?;
    let bytes = (0..items.len()).map(|at| items.is_valid(at).then(|| &rows.value(at)[HEADER..]));
    with_items(lists.as_list(), Arc::new(BinaryViewArray::from_iter(bytes)))
}

fn from_items(converter: &RowConverter, lists: &ArrayRef) -> Outcome {
    let (mut rows, mut ends) = (Vec::new(), vec![0]);
    for item in lists.as_list::<i32>().values().as_binary_view() {
        let header = item.map_or([1, 0], |bytes| [0, (HEADER as u64) << 32 | bytes.len() as u64]);
        rows.extend_from_slice(header.map(u64::to_le_bytes).as_flattened());
        rows.extend_from_slice(item.unwrap_or_default());
        ends.push(rows.len());
    }
    with_items(
        lists.as_list(),
        converter.to_batch(ends.windows(2).map(|ends| &rows[ends[0]..ends[1]]))?.column(0).clone(),
    )
}

const END: [u8; 4] = (-1i32).to_be_bytes();

fn to_rows(converter: &RowConverter, lists: &ArrayRef) -> Outcome {
    let lists = lists.as_list::<i32>();
    let rows = converter.to_rows(&batch::new(lists.values().as_struct().columns().to_vec(), lists.values().len()))?;
    let (mut out, mut bytes) = (BinaryViewBuilder::with_capacity(lists.len()), Vec::new());
    for ends in lists.value_offsets().windows(2) {
        for row in (ends[0]..ends[1]).map(|item| rows.value(item as usize)) {
            bytes.extend((row.len() as i32).to_be_bytes());
            bytes.extend_from_slice(row);
        }
        bytes.extend(END);
        out.try_append_value(&bytes)?;
        bytes.clear();
    }
    Ok(Arc::new(out.finish()))
}

fn from_rows(converter: &RowConverter, column: &ArrayRef) -> Outcome {
    const CUT_SHORT: &str = "the rows are cut short";
    let (mut rows, mut offsets) = (Vec::new(), vec![0]);
    for mut bytes in column.as_binary_view().iter().map(|bytes| bytes.unwrap_or(&END)) {
        loop {
            let (size, rest) = bytes.split_first_chunk().ok_or(CUT_SHORT)?;
            let Ok(size) = usize::try_from(i32::from_be_bytes(*size)) else { break };
            bytes = rest;
            rows.push(bytes.split_off(..size).ok_or(CUT_SHORT)?);
        }
        offsets.push(i32::try_from(rows.len())?);
    }
    let items = StructArray::from(converter.to_batch(rows)?);
    let item = Arc::new(Field::new_list_field(items.data_type().clone(), true));
    Ok(Arc::new(ListArray::try_new(item, OffsetBuffer::new(offsets.into()), Arc::new(items), None)?))
}
