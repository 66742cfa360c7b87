//! Functions of real numbers. They are computed in 64 bits, and rounded once more if every argument has 32.

use std::sync::Arc;

use farro_kernels::arrow::array::{BooleanArray, Float64Array};
use farro_kernels::arrow::schema::DataType;

use super::arithmetic;
use super::coerce::type_name;
use super::directed::Rounding;
use super::rows::{each, reals};
use super::site::{Bound, Kind, Site};
use crate::expr::{Call, Expr};

/// What becomes of a result that has no real value.
#[derive(Clone, Copy, PartialEq)]
enum Undefined {
    Keep,
    NaN,
    Null,
    Raise,
}

fn undefined(choice: Option<&str>) -> Option<Undefined> {
    choice.map(|choice| match choice {
        "ERROR" => Undefined::Raise,
        "NULL" | "NONE" => Undefined::Null,
        "NAN" => Undefined::NaN,
        _ => Undefined::Keep,
    })
}

fn bind<const N: usize>(
    site: &Site,
    on_domain: Undefined,
    compute: impl Fn([f64; N]) -> f64 + Send + Sync + 'static,
) -> Bound {
    let on_domain = undefined(site.option("on_domain_error").or(site.option("complex_number_result")))
        .filter(|&chosen| chosen != Undefined::NaN || on_domain != Undefined::Null)
        .unwrap_or(on_domain);
    let on_zero = undefined(site.option("on_log_zero")).unwrap_or(Undefined::Keep);
    let call = site.call(move |args, rows| {
        let operands: [_; N] = std::array::from_fn(|index| reals(&args[index]));
        each::<Float64Array, _>(args, rows, |row| {
            let operands = std::array::from_fn(|index| operands[index](row));
            let value = compute(operands);
            let choice = match value {
                _ if value.is_nan() && !operands.iter().any(|x| x.is_nan()) => on_domain,
                _ if value.is_infinite() && operands[N - 1].is_finite() => on_zero,
                _ => Undefined::Keep,
            };
            match choice {
                Undefined::Keep => Ok(Some(value)),
                Undefined::NaN => Ok(Some(f64::NAN)),
                Undefined::Null => Ok(None),
                Undefined::Raise => {
                    Err(format!("{} is outside the domain", operands.map(|x| x.to_string()).join(", ")).into())
                }
            }
        })
    });
    let choices = [on_domain, on_zero];
    let call = call.can_fail(choices.contains(&Undefined::Raise)).adds_nulls(choices.contains(&Undefined::Null));
    // Defaults and rounding depend on the types that the arguments had before they were cast.
    let call = site.args.iter().map(|arg| type_name(arg.data_type())).fold(call, Call::variant);
    let value = call.apply(site.of([Kind::Real; N])?, DataType::Float64);
    let narrow = site.args.iter().all(|arg| *arg.data_type() == DataType::Float32);
    Ok(if narrow { value.cast(&DataType::Float32)? } else { value })
}

pub(super) fn unary(site: &Site, compute: fn(f64) -> f64) -> Bound {
    bind(site, Undefined::Keep, move |[x]| compute(x))
}

pub(super) fn binary(site: &Site, compute: fn(f64, f64) -> f64) -> Bound {
    bind(site, Undefined::Keep, move |[x, y]| compute(x, y))
}

/// The specification has a negative decimal raise, and its cases have a negative integer give null where NaN is asked.
pub(super) fn sqrt(site: &Site) -> Bound {
    let on_domain = match site.args.first().map(|arg| arg.data_type()) {
        Some(DataType::Decimal128(..)) => Undefined::Raise,
        Some(other) if other.is_integer() => Undefined::Null,
        _ => Undefined::Keep,
    };
    let [value] = site.exactly()?;
    match Rounding::of(site, *value.data_type() == DataType::Float32) {
        None => bind(site, on_domain, |[x]| x.sqrt()),
        Some(rounding) if value.data_type().is_floating() => bind(site, on_domain, move |[x]| rounding.sqrt(x)),
        Some(_) => Err("only a float's root can be rounded otherwise than to even".to_owned().into()),
    }
}

pub(super) fn power(site: &Site) -> Bound {
    if site.args.iter().all(|arg| arg.data_type().is_integer()) && site.declared != Some(&DataType::Float64) {
        return arithmetic::integer_power(site);
    }
    binary(site, f64::powf)
}

/// DataFusion leaves out a base of ten.
pub(super) fn logb(site: &Site) -> Bound {
    if site.args.len() == 1 { unary(site, f64::log10) } else { binary(site, f64::log) }
}

pub(super) fn pi(site: &Site) -> Bound {
    site.exactly::<0>().map(|_| Expr::literal(Arc::new(Float64Array::from(vec![std::f64::consts::PI]))))
}

pub(super) fn test(site: &Site, test: fn(f64) -> bool) -> Bound {
    let call = site.call(move |args, rows| {
        let value = reals(&args[0]);
        each::<BooleanArray, _>(args, rows, |row| Ok(Some(test(value(row)))))
    });
    Ok(call.apply(site.of([Kind::Real])?, DataType::Boolean))
}
