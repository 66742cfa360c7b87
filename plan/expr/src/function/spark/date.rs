//! Dates.

use std::sync::Arc;

use farro_kernels::arrow::array::Date32Array;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Date32Type, Int32Type};
use farro_kernels::arrow::schema::DataType;

use crate::function::calendar::Day;
use crate::function::rows::each;
use crate::function::site::{Bound, Kind, Site, Unbound};

/// A number that depends on the day alone.
pub fn field(site: &Site, of: impl Fn(Day) -> i64 + Send + Sync + 'static) -> Bound {
    let call = site.call(move |args, _| {
        let days = args[0].array().as_primitive::<Date32Type>();
        Ok(Arc::new(days.unary::<_, Int32Type>(|day| of(Day(day.into())) as i32)))
    });
    Ok(call.apply(site.of([Kind::Date])?, DataType::Int32))
}

pub fn add_months(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let (days, months) =
            (args[0].array().as_primitive::<Date32Type>(), args[1].array().as_primitive::<Int32Type>());
        each::<Date32Array, _>(args, rows, |row| {
            let day = Day(days.value(args[0].index(row)).into()).plus_months(months.value(args[1].index(row)).into());
            Ok(Some(i32::try_from(day.0)?))
        })
    });
    match site.args {
        [date, months] if (date.data_type(), months.data_type()) == (&DataType::Date32, &DataType::Int32) => {
            Ok(call.can_fail(true).apply(site.args.to_vec(), DataType::Date32))
        }
        _ => Err(Unbound::Arguments),
    }
}
