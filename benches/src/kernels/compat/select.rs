//! The other kernels that move rows: take, zip, nullif, concat, interleave and the coalescer.

use farro_kernels::arrow::array::{Array, ArrayRef, Datum, RecordBatch, UInt32Array};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::select as arrow;
use farro_kernels::compat as farro;
use rand::Rng;

use super::ARROW;
use super::filter::{any_batch, masks};
use super::operands::Column::{self, *};
use super::operands::Text::*;
use super::operands::{MICROS, Operands};
use crate::race::{Race, Track};

type Named = (&'static str, Column);

const I32: Named = ("i32", Numbers(Int32, 30));
const TIMESTAMPS: Named = ("timestamps", Times(MICROS));
const WIDE: Named = ("wide decimals", Numbers(Decimal128(38, 10), 120));
const NAMES: Named = ("names", Strings(Names));
const URLS: Named = ("URLs", Strings(Urls));
const VIEWS: Named = ("views", Views(Names));
const BOOLEANS: Named = ("booleans", Booleans);
const LISTS: Named = ("lists", Lists);

/// The arrays that go into a concat or an interleave, and the batches that go into a coalescer.
const PARTS: usize = 8;

pub fn cases(track: &mut dyn Track) {
    for mut operands in Operands::batches() {
        let operands = &mut operands;
        let dictionary = ("a dictionary", Column::Dictionary(25, &Strings(Codes)));
        let vectors = [("vectors of 3 floats", Vectors(3)), ("vectors of 96 floats", Vectors(96))];
        for column in [I32, TIMESTAMPS, NAMES, URLS, VIEWS, BOOLEANS, dictionary, LISTS].iter().chain(&vectors) {
            take(track, operands, column, UInt32);
        }
        [TIMESTAMPS, VIEWS].iter().for_each(|column| take(track, operands, column, UInt64));
        [TIMESTAMPS, NAMES, VIEWS].iter().for_each(|column| zip(track, operands, column, false));
        zip(track, operands, &WIDE, true);
        [TIMESTAMPS, VIEWS].iter().for_each(|column| nullif(track, operands, column));
        for column in [TIMESTAMPS, NAMES, VIEWS, LISTS] {
            concat(track, operands, &column);
        }
        for column in [TIMESTAMPS, WIDE, NAMES, VIEWS] {
            interleave(track, operands, &column);
        }
        [1.0, 20.0, 80.0].into_iter().for_each(|percent| coalesce(track, operands, percent));
    }
}

fn take(track: &mut dyn Track, operands: &mut Operands, (label, column): &Named, by: DataType) {
    let Some(name) = operands.start(track, &format!("take {label} by {by}")) else { return };
    let (values, rows) = (operands.array(column), operands.rows);
    let indices = operands.turns(|operands| {
        let indices = UInt32Array::from_iter_values((0..rows).map(|_| operands.rng.random_range(0..rows as u32)));
        cast(&indices, &by).expect("indices widen")
    });
    Race::new(name, rows, indices.len(), |i| farro::take::take(&values, &indices[i], None), Result::unwrap)
        .peer(ARROW, |i| arrow::take::take(&values, &indices[i], None), Result::unwrap)
        .run(track);
}

fn zip(track: &mut dyn Track, operands: &mut Operands, (label, column): &Named, scalar: bool) {
    let Some(name) = operands.start(track, &format!("zip {label}{}", if scalar { ", scalar" } else { "" })) else {
        return;
    };
    let (truthy, masks) = (operands.array(column), operands.turns(|operands| operands.mask(0.5, 1)));
    let falsy: &dyn Datum = if scalar { &operands.scalar(column) } else { &operands.array(column) };
    Race::new(name, operands.rows, masks.len(), |i| farro::zip::zip(&masks[i], &truthy, falsy), Result::unwrap)
        .peer(ARROW, |i| arrow::zip::zip(&masks[i], &truthy, falsy), Result::unwrap)
        .run(track);
}

fn nullif(track: &mut dyn Track, operands: &mut Operands, (label, column): &Named) {
    let Some(name) = operands.start(track, &format!("nullif {label}")) else { return };
    let (values, mask) = (operands.array(column), operands.mask(0.1, 1));
    Race::new(name, operands.rows, 1, |_| farro::nullif::nullif(&values, &mask), Result::unwrap)
        .peer(ARROW, |_| arrow::nullif::nullif(&values, &mask), Result::unwrap)
        .run(track);
}

fn parts(operands: &mut Operands, column: &Column) -> [ArrayRef; PARTS] {
    [(); PARTS].map(|()| operands.array(column))
}

fn concat(track: &mut dyn Track, operands: &mut Operands, (label, column): &Named) {
    let Some(name) = operands.start(track, &format!("concat {label}")) else { return };
    let parts = parts(operands, column);
    let parts: [&dyn Array; PARTS] = parts.each_ref().map(AsRef::as_ref);
    Race::new(name, PARTS * operands.rows, 1, |_| farro::concat::concat(&parts), Result::unwrap)
        .peer(ARROW, |_| arrow::concat::concat(&parts), Result::unwrap)
        .run(track);
}

/// As a merge of sorted runs does: each row is the next of a random part.
fn interleave(track: &mut dyn Track, operands: &mut Operands, (label, column): &Named) {
    let Some(name) = operands.start(track, &format!("interleave {label}")) else { return };
    let (parts, rows) = (parts(operands, column), operands.rows);
    let parts: [&dyn Array; PARTS] = parts.each_ref().map(AsRef::as_ref);
    let indices = operands.turns(|operands| {
        let mut next = [(); PARTS].map(|()| operands.rng.random_range(0..rows));
        Vec::from_iter((0..rows).map(|_| {
            let part = operands.rng.random_range(0..PARTS);
            next[part] = (next[part] + 1) % rows;
            (part, next[part])
        }))
    });
    Race::new(name, rows, indices.len(), |i| farro::interleave::interleave(&parts, &indices[i]), Result::unwrap)
        .peer(ARROW, |i| arrow::interleave::interleave(&parts, &indices[i]), Result::unwrap)
        .run(track);
}

fn coalesce(track: &mut dyn Track, operands: &mut Operands, percent: f64) {
    let Some(name) = operands.start(track, &format!("coalesce filtered batches, {percent}%")) else { return };
    let (batch, masks) = (any_batch(operands), masks(operands, percent, 1));
    macro_rules! side {
        ($library:ident) => {
            |_| {
                let mut coalescer = $library::coalesce::BatchCoalescer::new(batch.schema(), crate::kernels::ROWS);
                let mut batches = Vec::new();
                for mask in &masks {
                    coalescer.push_batch_with_filter(batch.clone(), mask).unwrap();
                    // An engine is done with one batch before it asks for the next. The last two are compared.
                    while let Some(batch) = coalescer.next_completed_batch() {
                        batches = vec![batch];
                    }
                }
                coalescer.finish_buffered_batch().unwrap();
                batches.extend(coalescer.next_completed_batch());
                batches
            }
        };
    }
    let same = |batches: Vec<RecordBatch>| batches;
    Race::new(name, masks.len() * operands.rows, 1, side!(farro), same).peer(ARROW, side!(arrow), same).run(track);
}
