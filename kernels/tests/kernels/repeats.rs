//! What a null hides, or a dictionary holds once, is not copied for each row that stands over it.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int8Type, Int32Type};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::{DataType, Field};
use farro_kernels::arrow::{ord, select};
use farro_kernels::compat::{self, kernels::cmp};

use crate::any_array::assert_same;

/// So many rows of it would pass what 32-bit offsets reach, and so many again any machine's memory.
const ROWS: usize = 1 << 17;

fn long_text() -> String {
    "x".repeat(8 << 20)
}

#[test]
fn null_indices_into_fixed_size_lists_copy_no_elements() {
    let item = Arc::new(Field::new("item", DataType::Utf8, false));
    let lists = FixedSizeListArray::new(item, 1, Arc::new(StringArray::from(vec![long_text()])), None);
    let taken = compat::take(&lists, &UInt32Array::new_null(ROWS), None).unwrap();
    assert_eq!(taken.null_count(), ROWS);
    assert!(taken.as_fixed_size_list().values().as_string::<i32>().value_data().is_empty());
}

#[test]
fn views_under_nulls_are_cast_to_empty_strings() {
    let taken = compat::take(&StringViewArray::from(vec![long_text()]), &UInt32Array::new_null(300), None).unwrap();
    let strings = compat::cast(&taken.slice(0, 20), &DataType::Utf8).unwrap();
    assert!(strings.null_count() == 20 && strings.as_string::<i32>().value_data().is_empty());
}

#[test]
fn a_dictionarys_long_value_is_compared_and_sorted_where_it_is() {
    let values = (0..ROWS).map(|row| if row == 0 { long_text() } else { row.to_string() });
    let keys = Int32Array::from_iter_values((0..ROWS as i32).map(|row| row % 2));
    let coded = DictionaryArray::new(keys, Arc::new(LargeStringArray::from_iter_values(values)));
    let (one, ones) = (LargeStringArray::new_scalar("1"), LargeStringArray::from(vec!["1"; ROWS]));
    assert_eq!(cmp::distinct(&coded, &one).unwrap(), ord::cmp::distinct(&coded, &one).unwrap());
    assert_eq!(cmp::gt(&coded, &ones).unwrap(), ord::cmp::gt(&coded, &ones).unwrap());
    assert_eq!(compat::sort_to_indices(&coded, None, Some(1)).unwrap().value(0) % 2, 1);
}

#[test]
fn the_coalescer_takes_a_shared_dictionarys_values_once() {
    for seed in 0..20 {
        let values = || Arc::new(StringArray::from_iter_values((0..60).map(|value| format!("{seed} {value}"))));
        let batch = |values: Arc<StringArray>| {
            let coded = DictionaryArray::<Int8Type>::new((0..60).collect(), values);
            RecordBatch::try_from_iter([("coded", Arc::new(coded) as ArrayRef)]).unwrap()
        };
        let (shared, other) = (batch(values()), batch(values()));
        let pushes = Vec::from_iter((0..80).map(|at| if at % 7 == 3 { other.slice(5, 20) } else { shared.clone() }));
        let mut coalescer = compat::BatchCoalescer::new(shared.schema(), 10_000);
        pushes.iter().for_each(|batch| coalescer.push_batch(batch.clone()).unwrap());
        coalescer.finish_buffered_batch().unwrap();
        let text = |batch: &RecordBatch| farro_kernels::arrow::cast::cast(batch.column(0), &DataType::Utf8).unwrap();
        let parts = Vec::from_iter(pushes.iter().map(text));
        let expected = select::concat::concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref))).unwrap();
        assert_same(&text(&coalescer.next_completed_batch().unwrap()), &expected, seed);
    }
}

#[test]
fn a_null_index_takes_a_null_struct_whose_field_cannot_be_null() {
    let runs = RunArray::<Int32Type>::try_new(&vec![2].into(), &Int32Array::from(vec![7])).unwrap();
    let DataType::RunEndEncoded(ends, values) = runs.data_type().clone() else { unreachable!() };
    let strict = DataType::RunEndEncoded(ends, Arc::new(values.as_ref().clone().with_nullable(false)));
    let runs = make_array(runs.to_data().into_builder().data_type(strict.clone()).build().unwrap());
    let structs = StructArray::from(vec![(Arc::new(Field::new("a", strict, false)), runs)]);
    let taken = compat::take(&structs, &UInt32Array::from(vec![Some(1), None]), None).unwrap();
    assert_same(&taken.slice(0, 1), &structs.slice(1, 1), "the first row");
    assert!(taken.is_null(1));
}
