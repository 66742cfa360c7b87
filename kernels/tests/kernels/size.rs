//! Estimated sizes, against the bytes of each row's values.

use std::sync::Arc;

use farro_kernels::arrow::schema::{DataType, Field};
use farro_kernels::spark::size::{BatchLimits, add_row_sizes, row_size_bound};
use rand::Rng;

use crate::Random;
use crate::spark_values::{Value, column, keys};
use crate::support::{at_every_level, properties};

properties! {
    a_rows_size_counts_its_values_and_is_within_the_bound = 100,
    cuts_are_the_longest_runs_within_the_limits = 60,
}

/// `None` if a null is part of it, since that counts for whatever lies under it.
fn size(value: &Value, data_type: &DataType) -> Option<usize> {
    match (value, data_type) {
        (Value::Null, _) => None,
        (Value::Bytes(bytes), _) => Some(16 + bytes.len()),
        (Value::Sequence(items), DataType::List(item)) => {
            items.iter().map(|value| size(value, item.data_type())).chain([Some(4)]).sum()
        }
        (Value::Sequence(values), DataType::Struct(fields)) => {
            values.iter().zip(fields).map(|(value, field)| size(value, field.data_type())).sum()
        }
        _ => data_type.primitive_width(),
    }
}

fn a_rows_size_counts_its_values_and_is_within_the_bound(rows: usize, rng: &mut Random) {
    use DataType::*;
    let field = |of: DataType| Arc::new(Field::new("item", of, true));
    let pair = Struct([field(Utf8View), field(Int16)].into());
    let types = [Int64, BinaryView, List(field(Int32)), List(field(pair.clone())), pair];
    let types = [(); 2].map(|()| &types[rng.random_range(0..types.len())]);
    let (left, right) = (column(types[0], rows, rng), keys(types[1], rows, rng));
    let arrays = [left.0, right.0];
    at_every_level(|level| {
        let (mut sizes, bound) = (vec![1; rows], row_size_bound(&arrays));
        add_row_sizes(&arrays, &mut sizes).unwrap();
        for (row, &estimate) in sizes.iter().enumerate() {
            let own = size(&left.1[row], types[0]).zip(size(&right.1[row], types[1]));
            assert!(estimate - 1 <= bound && own.is_none_or(|own| estimate == 1 + own.0 + own.1), "{level}: {types:?}");
        }
    });
}

fn cuts_are_the_longest_runs_within_the_limits(rows: usize, rng: &mut Random) {
    let sizes = Vec::from_iter((0..rows).map(|_| rng.random_range(0..40usize)));
    let (most_rows, most_bytes) = (rng.random_range(0..30), rng.random_range(0..400));
    let fits = |run: &[usize]| run.len() == 1 || (run.len() <= most_rows && run.iter().sum::<usize>() <= most_bytes);
    at_every_level(|_| {
        let runs = BatchLimits::new(most_rows, most_bytes).cut(sizes.iter().copied());
        assert!(runs.iter().cloned().flatten().eq(0..rows));
        for run in runs {
            assert!(!run.is_empty() && fits(&sizes[run.clone()]) && !sizes.get(run.start..=run.end).is_some_and(fits));
        }
    });
}
