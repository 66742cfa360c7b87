//! Filters, from very sparse to very dense.

use farro_kernels::arrow::array::{Array, BooleanArray, RecordBatch};
use farro_kernels::arrow::schema::DataType::*;
use farro_kernels::arrow::select::filter as arrow;
use farro_kernels::compat::filter as farro;
use farro_kernels::slice;

use super::ARROW;
use super::operands::Column::{self, *};
use super::operands::Text::*;
use super::operands::{MICROS, Operands, size};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

const PERCENTS: [f64; 5] = [0.2, 10.0, 50.0, 90.0, 99.8];

/// The stretches in which a mask selects rows: each row by itself, or as a predicate on nearly sorted data does.
const SCATTERED: usize = 1;
const CLUSTERED: usize = 200;

const STANDARD: [(&str, Column); 5] = [
    ("i32", Numbers(Int32, 30)),
    ("timestamps", Times(MICROS)),
    ("wide decimals", Numbers(Decimal128(38, 10), 120)),
    ("names", Strings(Names)),
    ("views", Views(Names)),
];

const OTHERS: [(&str, Column); 7] = [
    ("i8", Numbers(Int8, 7)),
    ("i16", Numbers(Int16, 15)),
    ("decimal256", Numbers(Decimal256(76, 10), 120)),
    ("booleans", Booleans),
    ("URLs", Strings(Urls)),
    ("a dictionary", Column::Dictionary(25, &Strings(Codes))),
    ("lists", Lists),
];

pub fn standard(track: &mut dyn Track) {
    for mut operands in Operands::batches() {
        filters(track, &mut operands, &STANDARD, &PERCENTS, SCATTERED);
        [1.0, 50.0].into_iter().for_each(|percent| batch(track, &mut operands, percent));
    }
}

pub fn extra(track: &mut dyn Track) {
    for mut operands in Operands::of(ROWS) {
        filters(track, &mut operands, &OTHERS, &PERCENTS, SCATTERED);
        filters(track, &mut operands, &STANDARD, &[1.0, 25.0, 99.0], SCATTERED);
        filters(track, &mut operands, &STANDARD, &[10.0, 50.0, 90.0], CLUSTERED);
    }
    let [mut operands, _] = Operands::of(ROWS);
    PERCENTS.into_iter().for_each(|percent| indices(track, &mut operands, percent));
    for mut operands in Operands::large() {
        filters(track, &mut operands, &STANDARD, &[1.0, 10.0, 50.0, 90.0], SCATTERED);
    }
}

/// Masks of up to a million rows in all, or one if that is longer: more than a branch predictor can learn.
pub fn masks(operands: &mut Operands, percent: f64, stretch: usize) -> Vec<BooleanArray> {
    (0..(1usize << 20).div_ceil(operands.rows).min(1024)).map(|_| operands.mask(percent / 100.0, stretch)).collect()
}

fn filters(track: &mut dyn Track, operands: &mut Operands, of: &[(&str, Column)], percents: &[f64], stretch: usize) {
    for ((label, column), &percent) in of.iter().flat_map(|of| percents.iter().map(move |percent| (of, percent))) {
        let shape = if stretch == SCATTERED { "" } else { " in runs" };
        let Some(name) = operands.start(track, &format!("filter {label}, {percent}%{shape}")) else { continue };
        let (values, masks) = (operands.array(column), masks(operands, percent, stretch));
        let race = Race::new(name, operands.rows, masks.len(), |i| farro::filter(&values, &masks[i]), Result::unwrap)
            .peer(ARROW, |i| arrow::filter(&values, &masks[i]), Result::unwrap);
        #[cfg(feature = "polars")]
        let race = if operands.rows < ROWS { race } else { super::polars::enter(race, &values, &masks) };
        if operands.rows < ROWS { race } else { race.memcpy(traffic(&values, percent, stretch)) }.run(track);
    }
}

/// The bytes that a filter must read and write: the mask, the cache lines that hold a selected row, and the result.
fn traffic(values: &dyn Array, percent: f64, stretch: usize) -> usize {
    let (bytes, share) = (size(values) as f64, percent / 100.0);
    let stretches_in_a_line = (64.0 * values.len() as f64 / bytes / stretch as f64).max(1.0);
    values.len() / 8 + (bytes * (1.0 - (1.0 - share).powf(stretches_in_a_line) + share)) as usize
}

/// A column of each standard kind.
pub fn any_batch(operands: &mut Operands) -> RecordBatch {
    let columns = STANDARD.iter().map(|(label, column)| (label, operands.array(column), true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns are equally long")
}

fn batch(track: &mut dyn Track, operands: &mut Operands, percent: f64) {
    let Some(name) = operands.start(track, &format!("filter a batch, {percent}%")) else { return };
    let (batch, masks) = (any_batch(operands), masks(operands, percent, SCATTERED));
    Race::new(name, operands.rows, masks.len(), |i| farro::filter_record_batch(&batch, &masks[i]), Result::unwrap)
        .peer(ARROW, |i| arrow::filter_record_batch(&batch, &masks[i]), Result::unwrap)
        .run(track);
}

fn indices(track: &mut dyn Track, operands: &mut Operands, percent: f64) {
    let Some(name) = operands.start(track, &format!("mask to indices, {percent}%")) else { return };
    let masks = masks(operands, percent, SCATTERED);
    let farro = |i: usize| {
        let mask = masks[i].values().into();
        let mut out = vec![0; slice::aggregate::count(mask).unwrap() + 64];
        let kept = slice::filter::indices(mask, &mut out).unwrap();
        out.truncate(kept);
        out
    };
    let arrow = |i: usize| {
        let mut out = Vec::with_capacity(masks[i].true_count());
        out.extend(masks[i].values().set_indices_u32());
        out
    };
    Race::new(name, operands.rows, masks.len(), farro, |rows| rows).peer(ARROW, arrow, |rows| rows).run(track);
}
