//! Concat, interleave, the coalescer and nullif.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int64Type;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{Field, Schema};
use farro_kernels::arrow::select as arrow;
use farro_kernels::compat::coalesce::BatchCoalescer;
use farro_kernels::slice::{self, Bitmap, Strings};
use farro_kernels::{Error, compat};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_array, any_mask, assert_same, containers, every_type, flat_types};
use crate::guard::Guarded;
use crate::numbers::assert_gives;
use crate::support::{at_every_level, bits, nulls, properties};

properties! {
    concat_interleave_and_nullif_are_arrows = 25,
    slices_are_joined_and_interleaved_row_for_row = 60,
    the_coalescer_cuts_the_pushed_rows_where_arrows_does = 30,
}

/// Arrays of which the first has `rows` rows. Some are slices of it, with the same buffers.
fn parts(data_type: &DataType, rows: usize, rng: &mut Random) -> Vec<ArrayRef> {
    let mut parts = vec![any_array(data_type, rows, rng)];
    for _ in 0..rng.random_range(0..4) {
        let len = rng.random_range(0..=rows);
        parts.push(if rng.random_ratio(1, 3) {
            parts[0].slice(rows - len, len)
        } else {
            any_array(data_type, len, rng)
        });
    }
    parts
}

/// Indices into some of the parts only, so that others' buffers go unused.
fn indices(lens: &[usize], rows: usize, rng: &mut Random) -> Vec<(usize, usize)> {
    let used = Vec::from_iter((0..lens.len()).filter(|&part| lens[part] > 0 && (part == 0 || rng.random_ratio(3, 4))));
    let rows = if rng.random_ratio(1, 4) { rows / 16 } else { rows };
    (0..rows).filter_map(|_| used.choose(rng).map(|&part| (part, rng.random_range(0..lens[part])))).collect()
}

fn concat_interleave_and_nullif_are_arrows(rows: usize, rng: &mut Random) {
    for data_type in every_type(rng).into_iter().filter(|of| !matches!(of, Union(..) | RunEndEncoded(..))) {
        let parts = parts(&data_type, rows, rng);
        let parts = Vec::from_iter(parts.iter().map(AsRef::as_ref));
        assert_gives(|| compat::concat::concat(&parts), arrow::concat::concat(&parts), ("concat", &data_type));

        let indices = indices(&Vec::from_iter(parts.iter().map(|part| part.len())), rows, rng);
        let expected = arrow::interleave::interleave(&parts, &indices);
        assert_gives(|| compat::interleave::interleave(&parts, &indices), expected, ("interleave", &data_type));

        let mask = BooleanArray::new(any_mask(rows, rng), nulls(rows, rng));
        let expected = arrow::nullif::nullif(parts[0], &mask);
        assert_gives(|| compat::nullif::nullif(parts[0], &mask), expected, ("nullif", &data_type));
    }
}

fn slices_are_joined_and_interleaved_row_for_row(rows: usize, rng: &mut Random) {
    let lens = Vec::from_iter((0..rng.random_range(1..5)).map(|_| rng.random_range(0..=rows)));
    let picks = indices(&lens, rows, rng);
    let all = Vec::from_iter(lens.iter().enumerate().flat_map(|(part, &len)| (0..len).map(move |row| (part, row))));
    let truths = Vec::from_iter(lens.iter().map(|&len| bits(len, 0.5, rng)));
    let longs = Vec::from_iter(lens.iter().map(|&len| any_array(&Int64, len, rng)));
    let layouts = [Binary, Binary, LargeBinary, BinaryView];
    let texts = Vec::from_iter(lens.iter().map(|&len| any_array(layouts.choose(rng).unwrap(), len, rng)));

    let bitmaps = Vec::from_iter(truths.iter().map(Bitmap::from));
    let longs = Vec::from_iter(longs.iter().map(|array| &array.as_primitive::<Int64Type>().values()[..]));
    let texts = Vec::from_iter(texts.iter().map(|array| Strings::of(array).unwrap()));
    at_every_level(|level| {
        for (indices, joins) in [(&all, true), (&picks, false)] {
            let mut words = Guarded::<u64>::output(indices.len().div_ceil(64));
            let expected = Vec::from_iter(indices.iter().map(|&(part, row)| texts[part].get(row).unwrap()));
            let (mut offsets, mut bytes) =
                (Guarded::output(indices.len() + 1), Guarded::output(expected.concat().len()));
            if joins {
                assert_eq!(slice::concat::concat_bits(&bitmaps, &mut words).unwrap(), indices.len());
                slice::concat::concat_strings(&texts, &mut offsets, &mut bytes).unwrap();
            } else {
                slice::interleave::interleave_bits(&bitmaps, indices, &mut words).unwrap();
                slice::interleave::interleave_strings(&texts, indices, &mut offsets, &mut bytes).unwrap();
            }
            let (strings, mut values) = (Strings::new(&offsets, &bytes).unwrap(), Guarded::output(indices.len()));
            slice::interleave::interleave(&longs, indices, &mut values).unwrap();
            for (at, &(part, row)) in indices.iter().enumerate() {
                let actual = (words[at / 64] >> (at % 64) & 1 != 0, strings.get(at).unwrap(), values[at]);
                assert_eq!(actual, (truths[part].value(row), expected[at], longs[part][row]), "{level}, row {at}");
            }
        }
    });
}

fn batch(types: &[DataType], rows: usize, rng: &mut Random) -> RecordBatch {
    let columns = types.iter().enumerate().map(|(at, of)| (at.to_string(), any_array(of, rows, rng), true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

fn the_coalescer_cuts_the_pushed_rows_where_arrows_does(rows: usize, rng: &mut Random) {
    let mut types = flat_types();
    types.retain(|of| *of != FixedSizeBinary(0));
    types.extend([containers(&Utf8View).swap_remove(0), containers(&Int64).swap_remove(8)]);
    let (target, limit) = (rng.random_range(1 + rows / 8..=2 * rows + 1), rng.random_ratio(1, 3).then_some(rows / 3));
    let pushes = [(); 5].map(|()| {
        let rows = rng.random_range(rows / 2..=rows);
        let len = if rng.random_ratio(1, 5) { rows / 2 } else { rows };
        (
            batch(&types, rows, rng),
            rng.random_ratio(3, 4).then(|| BooleanArray::new(any_mask(len, rng), nulls(len, rng))),
        )
    });
    let schema = pushes[0].0.schema();
    let mut theirs =
        arrow::coalesce::BatchCoalescer::new(schema.clone(), target).with_biggest_coalesce_batch_size(limit);
    for (batch, mask) in &pushes {
        let kept = mask.as_ref().map(|mask| arrow::filter::filter_record_batch(batch, mask).unwrap());
        theirs.push_batch(kept.unwrap_or_else(|| batch.clone())).unwrap();
    }
    let buffered = theirs.get_buffered_rows();
    theirs.finish_buffered_batch().unwrap();
    let expected = Vec::from_iter(std::iter::from_fn(|| theirs.next_completed_batch()));
    at_every_level(|level| {
        let mut ours = BatchCoalescer::new(schema.clone(), target).with_biggest_coalesce_batch_size(limit);
        for (batch, mask) in pushes.clone() {
            match mask {
                Some(mask) => ours.push_batch_with_filter(batch, &mask).unwrap(),
                None => ours.push_batch(batch).unwrap(),
            }
        }
        assert_eq!(ours.get_buffered_rows(), buffered);
        ours.finish_buffered_batch().unwrap();
        for expected in &expected {
            let actual = ours.next_completed_batch().unwrap();
            actual.columns().iter().zip(expected.columns()).for_each(|(a, b)| assert_same(a, b, level));
        }
        assert!(ours.is_empty());
    });
}

#[test]
fn a_batch_that_the_coalescer_refuses_leaves_its_rows_as_they_were() {
    let rng = &mut rand::SeedableRng::seed_from_u64(1);
    let mut types = vec![Int64, Boolean, Utf8, Utf8View, containers(&Int64).swap_remove(0), Int8];
    let good = batch(&types, 70, rng);
    types[5] = Int16;
    let mut coalescer = BatchCoalescer::new(good.schema(), 1000);
    coalescer.push_batch(good.clone()).unwrap();
    assert!(coalescer.push_batch(batch(&types, 70, rng)).unwrap_err().to_string().contains("Int8 with Int16"));
    assert!(coalescer.push_batch(good.project(&[0]).unwrap()).is_err());
    assert!(coalescer.push_batch_with_filter(good.clone(), &vec![true; 71].into()).is_err());
    coalescer.push_batch_with_indices(good.clone(), &UInt32Array::from_iter_values(0..70)).unwrap();
    coalescer.finish_buffered_batch().unwrap();
    assert_eq!(coalescer.next_completed_batch(), arrow::concat::concat_batches(&good.schema(), [&good; 2]).ok());
}

#[test]
fn a_few_views_do_not_keep_their_batches_buffers_alive() {
    let views = StringViewArray::from_iter_values((0..1000).map(|row| format!("{row:0100}")));
    let schema = Arc::new(Schema::new(vec![Field::new("text", Utf8View, false)]));
    let batch = RecordBatch::try_new(schema.clone(), vec![Arc::new(views.clone())]).unwrap();
    let mut coalescer = BatchCoalescer::new(schema, 100);
    for _ in 0..10 {
        coalescer.push_batch_with_filter(batch.clone(), &(0..1000).map(|row| Some(row < 10)).collect()).unwrap();
    }
    assert!((10_000..30_000).contains(&coalescer.size()), "{}", coalescer.size());

    let picked = compat::interleave::interleave(&[&views, &views.clone()], &[(0, 0), (1, 1)]).unwrap();
    assert!(views.data_buffers().len() > 1 && picked.as_string_view().data_buffers().len() == 1);
}

#[test]
fn an_index_out_of_range_is_an_error_in_every_type() {
    let rng = &mut rand::SeedableRng::seed_from_u64(1);
    for data_type in every_type(rng) {
        let array = any_array(&data_type, 5, rng);
        for (stray, rows) in [((0, 5), 3), ((1, 0), 3), ((0, usize::MAX), 200)] {
            let indices = [vec![(0, 4); rows], vec![stray]].concat();
            let error = compat::interleave::interleave(&[&array], &indices).unwrap_err();
            assert!(error.to_string().contains(&format!("in row {rows} is out of range")), "{data_type}: {error}");
        }
    }
    let outcome = slice::interleave::interleave(&[&[1u8][..]], &[(0, 1)], &mut [0]);
    assert!(matches!(outcome, Err(Error::IndexOutOfRange { index: 1, .. })));
}

#[test]
fn the_coalescer_relabels_only_values_that_keep_their_meaning() {
    let batch = |column: ArrayRef| RecordBatch::try_from_iter([("v", column)]).unwrap();
    let times = |zone: &str| batch(Arc::new(TimestampSecondArray::from(vec![7]).with_timezone(zone)));
    let mut coalescer = BatchCoalescer::new(times("UTC").schema(), 1);
    coalescer.push_batch(times("+00:00")).unwrap();
    assert_eq!(coalescer.next_completed_batch(), Some(times("UTC")));

    let prices = |scale| batch(Arc::new(Decimal128Array::from(vec![7]).with_precision_and_scale(9, scale).unwrap()));
    assert!(BatchCoalescer::new(prices(2).schema(), 1).push_batch(prices(3)).is_err());
}
