//! `round`, `ceil`, `floor` and `trunc`.

use std::cmp::Ordering;

use farro_kernels::arrow::array::Float64Array;
use farro_kernels::arrow::schema::DataType;

use super::Overflow;
use super::rows::{each, exact, floor_divide, integers, reals};
use super::site::{Bound, Dialect, Kind, Site, Unbound};
use crate::expr::{Call, Expr, Literal};

/// `value / unit`, rounded by one of the specification's rules.
pub(super) fn divide(value: i128, unit: i128, rule: &str) -> i128 {
    let (down, rest) = floor_divide(value, unit);
    let up = match (rule, rest.cmp(&(unit - rest))) {
        _ if rest == 0 => false,
        ("FLOOR", _) | ("TIE_DOWN", Ordering::Equal) => false,
        ("CEILING", _) | ("TIE_UP", Ordering::Equal) => true,
        ("TRUNCATE", _) | ("TIE_TOWARDS_ZERO", Ordering::Equal) => value < 0,
        ("AWAY_FROM_ZERO", _) | ("TIE_AWAY_FROM_ZERO", Ordering::Equal) => value > 0,
        ("TIE_TO_EVEN", Ordering::Equal) => down % 2 != 0,
        ("TIE_TO_ODD", Ordering::Equal) => down % 2 == 0,
        (_, nearer) => nearer == Ordering::Greater,
    };
    down + i128::from(up)
}

/// `value` without its last `digits` digits.
fn drop_digits(value: i128, digits: i128, rule: &str) -> i128 {
    match digits {
        ..=38 => divide(value, 10_i128.pow(digits.max(0) as u32), rule),
        // All that counts of a value so far below the unit is its sign.
        _ => divide(value.signum(), 10, rule),
    }
}

/// Rounds the shortest decimal that reads as `value`, which is the number that a user sees: 2.675 gives 2.68.
fn round_real(value: f64, narrow: bool, places: i64, rule: &str) -> f64 {
    match rule {
        _ if !value.is_finite() => return value,
        "FLOOR" if places == 0 => return value.floor(),
        "CEILING" if places == 0 => return value.ceil(),
        "TRUNCATE" if places == 0 => return value.trunc(),
        "TIE_AWAY_FROM_ZERO" if places == 0 => return value.round(),
        _ if !narrow && let Some(rounded) = without_digits(value, places, rule) => return rounded,
        _ => {}
    }
    let text = if narrow { format!("{:e}", value as f32) } else { format!("{value:e}") };
    let (mantissa, exponent) = text.split_once('e').expect("scientific notation has an exponent");
    let fraction = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let scale = fraction as i128 - exponent.parse::<i128>().expect("an exponent is an integer");
    let places = i128::from(places.clamp(-400, 400));
    if scale <= places {
        return value;
    }
    let digits = mantissa.replace('.', "").parse().expect("a float has at most 17 digits");
    let rounded: f64 = format!("{}e{}", drop_digits(digits, scale - places, rule), -places).parse().expect("a number");
    rounded.copysign(value)
}

/// What [`round_real`] gives, where the scaled value is too far from a whole or a half for its error to matter.
fn without_digits(value: f64, places: i64, rule: &str) -> Option<f64> {
    // Such a power of ten is exact, so dividing by it rounds as parsing does.
    let unit = 10_i64.checked_pow(places.try_into().ok()?)? as f64;
    let halves = Some(2.0 * value * unit).filter(|halves| halves.abs() < 1e12)?;
    if (halves / 2.0).round() / unit == value {
        return Some(value);
    }
    let quarters = ((halves - halves.round()).abs() > 1e-3).then(|| 2 * halves.floor() as i64 + 1)?;
    Some((divide(quarters.into(), 4, rule) as i64 as f64 / unit).copysign(value))
}

/// DataFusion scales the binary value in its own width, so that its `trunc(0.29, 2)` is 0.28.
fn round_scaled(value: f64, narrow: bool, places: i64, rule: &str) -> f64 {
    let fitted = |value: f64| if narrow { f64::from(value as f32) } else { value };
    let unit = fitted(10_f64.powi(places.clamp(-400, 400) as i32));
    let rounded = round_real(fitted(value * unit), narrow, 0, rule) / unit;
    if rounded.is_finite() { rounded } else { round_real(value, narrow, places, rule) }
}

/// Rounds the first argument to as many places as the second says, or to none.
pub(super) fn to_places(site: &Site, rule: &'static str) -> Bound {
    let (value, places) = match site.args {
        [value] => (value.clone(), Expr::int64(0)),
        [value, places] => (value.clone(), Kind::Integer.accept(places)?),
        _ => return Err(Unbound::Arguments),
    };
    let given = value.data_type().clone();
    let (result, scale) = match given {
        DataType::Decimal128(precision, scale) => (DataType::Decimal128((precision + 1).min(38), scale), scale),
        _ if given.is_integer() => (given, 0),
        _ => {
            let (narrow, bare) = (given == DataType::Float32, site.dialect == Dialect::Bare);
            let round = if bare { round_scaled } else { round_real };
            let call = site.call(move |args, rows| {
                let (value, places) = (reals(&args[0]), integers(&args[1]));
                each::<Float64Array, _>(args, rows, |row| Ok(Some(round(value(row), narrow, places(row), rule))))
            });
            let call =
                [narrow.then_some("fp32"), bare.then_some("bare")].into_iter().flatten().fold(call, Call::variant);
            return Ok(call.apply([Kind::Real.accept(&value)?, places], DataType::Float64).cast(&given)?);
        }
    };
    let kernel = exact(&result, Overflow::Error, move |[value, places]| {
        let digits = (i128::from(scale) - places).clamp(0, 39);
        Ok(Some(drop_digits(value, digits, rule).saturating_mul(10_i128.saturating_pow(digits as u32))))
    });
    let kept = places.as_literal().and_then(Literal::as_i64);
    let rounded = site.call(kernel).can_fail(true).apply([value, places], result);
    // SQL engines drop the zeros that rounding leaves, which shows in a cast to text.
    Ok(match (rounded.data_type(), site.declared, kept) {
        (&DataType::Decimal128(precision, _), Some(&DataType::Decimal128(_, declared)), Some(kept))
            if kept <= declared.into() && declared < scale =>
        {
            rounded.cast(&DataType::Decimal128(precision, declared))?
        }
        _ => rounded,
    })
}

/// `ceil` or `floor`, under which a decimal loses its scale.
pub(super) fn to_whole(site: &Site, rule: &'static str) -> Bound {
    let [value] = site.exactly()?;
    let DataType::Decimal128(precision, scale) = *value.data_type() else { return to_places(site, rule) };
    let result = DataType::Decimal128((precision - scale as u8 + 1).min(38), 0);
    let kernel = exact(&result, Overflow::Error, move |[value]| Ok(Some(drop_digits(value, scale.into(), rule))));
    Ok(site.call(kernel).apply([value], result))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_float_rounds_as_the_decimal_that_it_shows() {
        for (thousandths, rule) in (-3000..3000).flat_map(|n| ["TIE_TO_EVEN", "CEILING", "TRUNCATE"].map(|r| (n, r))) {
            let expected = divide(thousandths, 10, rule) as f64 / 100.0;
            assert_eq!(round_real(thousandths as f64 / 1000.0, false, 2, rule), expected, "{thousandths} {rule}");
        }
    }
}
