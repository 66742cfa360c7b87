//! Sums and extremes of whole arrays.

use farro_kernels::arrow::arith::aggregate as arrow;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Float64Type, Int32Type, Int64Type};
use farro_kernels::arrow::array::{ArrowNumericType, ArrowPrimitiveType, PrimitiveArray};
use farro_kernels::compat::aggregate as farro;

use super::ARROW;
use super::operands::{Column, Operands};
use crate::race::{Race, Track};

pub fn cases(track: &mut dyn Track) {
    for mut operands in Operands::batches() {
        of::<Int32Type>(track, &mut operands, "i32", 30);
        of::<Int64Type>(track, &mut operands, "i64", 50);
        of::<Decimal128Type>(track, &mut operands, "wide decimals", 90);
        of::<Float64Type>(track, &mut operands, "f64", 40);
    }
}

fn of<T: ArrowNumericType>(track: &mut dyn Track, operands: &mut Operands, label: &str, bits: u32) {
    type Aggregate<T> = fn(&PrimitiveArray<T>) -> Option<<T as ArrowPrimitiveType>::Native>;
    let pairs: [(_, Aggregate<T>, Aggregate<T>); 2] =
        [("sum", farro::sum, arrow::sum), ("max", farro::max, arrow::max)];
    for (case, ours, theirs) in pairs {
        let Some(name) = operands.start(track, &format!("{case} {label}")) else { continue };
        let values = operands.array(&Column::Numbers(T::DATA_TYPE, bits));
        let values = values.as_primitive();
        Race::new(name, operands.rows, 1, |_| ours(values), |value| value)
            .peer(ARROW, |_| theirs(values), |value| value)
            .run(track);
    }
}
