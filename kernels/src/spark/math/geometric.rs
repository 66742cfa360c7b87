//! Roots, and inverse and hyperbolic trigonometry. Those that are written out are where `libm` departs from fdlibm.

use std::f64::consts::{FRAC_PI_2, LN_2, PI};

pub use libm::{acos, asin, atan};

use super::exponential::{exp, expm1, from_high, ln, log1p};

/// The greatest number whose hyperbolic sine and cosine are finite.
const HYPERBOLIC_LIMIT: f64 = f64::from_bits(0x4086_33CE_8FB9_F87D);

fn high(x: f64) -> u64 {
    x.to_bits() >> 32
}

/// Spark's `atan2`, which takes a negative zero for a positive one.
pub fn atan2(y: f64, x: f64) -> f64 {
    const PI_LOW: f64 = 1.2246467991473532e-16;
    let (y, x) = (y + 0.0, x + 0.0);
    if x == 1.0 || x == 0.0 || y == 0.0 || !x.is_finite() || !y.is_finite() {
        return libm::atan2(y, x);
    }
    let angle = match (high(y.abs()) as i64 - high(x.abs()) as i64) >> 20 {
        61.. => FRAC_PI_2 + 0.5 * PI_LOW,
        ..-60 if x < 0.0 => 0.0,
        _ => atan((y / x).abs()),
    };
    (if x < 0.0 { PI - (angle - PI_LOW) } else { angle }).copysign(y)
}

/// Half of `exp(x)`, which overflows later than that does.
fn half_exp(x: f64) -> f64 {
    match x {
        _ if x < from_high(0x4086_2E42) => 0.5 * exp(x),
        ..=HYPERBOLIC_LIMIT => 0.5 * exp(0.5 * x) * exp(0.5 * x),
        _ => x * f64::INFINITY,
    }
}

/// `StrictMath.sinh`.
pub fn sinh(x: f64) -> f64 {
    let size = x.abs();
    let magnitude = if size < from_high(0x3E30_0000) {
        size
    } else if size < 22.0 {
        let t = expm1(size);
        0.5 * if size < 1.0 { 2.0 * t - t * t / (t + 1.0) } else { t + t / (t + 1.0) }
    } else {
        half_exp(size)
    };
    magnitude.copysign(x)
}

/// `StrictMath.cosh`.
pub fn cosh(x: f64) -> f64 {
    let size = x.abs();
    if size < from_high(0x3FD6_2E43) {
        let t = expm1(size);
        1.0 + (t * t) / (2.0 * (1.0 + t))
    } else if size < 22.0 {
        let t = exp(size);
        0.5 * t + 0.5 / t
    } else {
        half_exp(size)
    }
}

/// `StrictMath.tanh`.
pub fn tanh(x: f64) -> f64 {
    let magnitude = match x.abs() {
        22.0.. => 1.0,
        size @ 1.0.. => 1.0 - 2.0 / (expm1(2.0 * size) + 2.0),
        size if size < from_high(0x3C80_0000) => size,
        size => {
            let t = expm1(-2.0 * size);
            -t / (t + 2.0)
        }
    };
    magnitude.copysign(x)
}

/// Spark's `asinh`, which is the textbook formula wherever that does not overflow.
#[inline]
pub fn asinh(x: f64) -> f64 {
    if x.abs() >= f64::MAX.sqrt() { (ln(x.abs()) + LN_2).copysign(x) } else { ln(x + (x * x + 1.0).sqrt()) }
}

/// Spark's `acosh`, likewise.
#[inline]
pub fn acosh(x: f64) -> f64 {
    match x {
        ..1.0 => f64::NAN,
        _ if x >= f64::MAX.sqrt() => ln(x) + LN_2,
        _ => ln(x + (x * x - 1.0).sqrt()),
    }
}

/// From here on, a square is too large for 1 to change it.
const LARGE: f64 = (1 << 28) as f64;

/// fdlibm's `asinh`, which Spark has from 4.2 on.
#[inline]
pub fn asinh_precise(x: f64) -> f64 {
    let (size, square) = (x.abs(), x * x);
    let result = match size {
        _ if size < 1.0 / LARGE || !size.is_finite() => size,
        ..=2.0 => log1p(size + square / (1.0 + (1.0 + square).sqrt())),
        ..=LARGE => ln(2.0 * size + 1.0 / ((square + 1.0).sqrt() + size)),
        _ => ln(size) + LN_2,
    };
    result.copysign(x)
}

/// fdlibm's `acosh`, likewise.
#[inline]
pub fn acosh_precise(x: f64) -> f64 {
    let excess = x - 1.0;
    match x {
        ..1.0 => f64::NAN,
        ..=2.0 => log1p(excess + (2.0 * excess + excess * excess).sqrt()),
        ..LARGE => ln(2.0 * x - 1.0 / (x + (x * x - 1.0).sqrt())),
        _ => ln(x) + LN_2,
    }
}

/// Spark's `atanh`.
#[inline]
pub fn atanh(x: f64) -> f64 {
    0.5 * (log1p(x) - log1p(-x))
}

/// `StrictMath.cbrt`.
pub fn cbrt(x: f64) -> f64 {
    let size = x.abs();
    // A third of the exponent, then a rational step to 23 bits, then one of Newton's from just above.
    let t = match size {
        _ if size == 0.0 || !size.is_finite() => return x,
        f64::MIN_POSITIVE.. => from_high(high(size) / 3 + 715_094_163),
        _ => {
            let scaled = size * (1u64 << 54) as f64;
            f64::from_bits((high(scaled) / 3 + 696_219_795) << 32 | scaled.to_bits() & u64::from(u32::MAX))
        }
    };
    let s = 19.0 / 35.0 + t * t / size * t;
    let t = from_high(high(t * (5.0 / 14.0 + (45.0 / 28.0) / (s + 99.0 / 70.0 - (864.0 / 1225.0) / s))) + 1);
    let r = size / (t * t);
    (t + t * ((r - t) / (t + t + r))).copysign(x)
}

/// `StrictMath.hypot`.
pub fn hypot(x: f64, y: f64) -> f64 {
    if x.is_infinite() || y.is_infinite() {
        return f64::INFINITY;
    }
    let (a, b) = if y.abs() > x.abs() { (y.abs(), x.abs()) } else { (x.abs(), y.abs()) };
    if (a + b).is_nan() || b == 0.0 || high(a) - high(b) > 60 << 20 {
        return a + b;
    }
    let scale = match b {
        _ if a >= from_high(0x5F30_0001) => -600,
        ..f64::MIN_POSITIVE => 1022,
        _ if b < from_high(0x20B0_0000) => 600,
        _ => 0,
    };
    let two_to = |power: i64| from_high(((1023 + power) as u64) << 20);
    // Each is split into a head of 21 bits and the rest. fdlibm leaves a subnormal's head unscaled.
    let head_scale = if scale == 1022 { 1.0 } else { two_to(scale) };
    let [head_a, head_b] = [a, b].map(|side| high(side * head_scale));
    let (a, b) = (a * two_to(scale), b * two_to(scale));
    let gap = a - b;
    let square = if gap > b {
        let t = from_high(head_a);
        t * t - (b * -b - (a - t) * (a + t))
    } else {
        let (t, y) = (from_high(head_a + (1 << 20)), from_high(head_b));
        t * y - (gap * -gap - (t * (b - y) + (a + a - t) * b))
    };
    square.sqrt() * two_to(-scale)
}
