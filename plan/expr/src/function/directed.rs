//! Floating-point arithmetic under the rounding rules other than the hardware's. Each result is worked out in
//! integers, and rounded once.

use farro_kernels::slice::round::Rounding::{self, *};
use farro_kernels::spark::arithmetic::Op;

use super::context::BindContext;

/// The rules that the specification has for arithmetic on floats.
pub(super) const RULES: &[Rounding] = &[TieToEven, TieAwayFromZero, Truncate, Ceiling, Floor];

/// `digits` times two to the `exponent`. Of a result that is not exact, the last bit stands for all that follows.
struct Binary {
    digits: i128,
    exponent: i32,
}

impl Binary {
    /// A number in exactly 53 bits. With zero, infinity or NaN no operation rounds.
    fn of(value: f64) -> Option<Self> {
        let (fraction, exponent) = (value.is_finite() && value != 0.0).then(|| libm::frexp(value))?;
        Some(Self { digits: libm::ldexp(fraction, 53) as i128, exponent: exponent - 53 })
    }

    fn plus(self, other: Self) -> Self {
        match self.exponent - other.exponent {
            ..0 => other.plus(self),
            gap @ 0..=64 => Self { digits: (self.digits << gap) + other.digits, exponent: other.exponent },
            _ => Self { digits: (self.digits << 64) + other.digits.signum(), exponent: self.exponent - 64 },
        }
    }

    fn over(self, other: Self) -> Self {
        let (quotient, rest) = ((self.digits << 70) / other.digits, (self.digits << 70) % other.digits);
        let digits = 2 * quotient + quotient.signum() * i128::from(rest != 0);
        Self { digits, exponent: self.exponent - other.exponent - 71 }
    }

    fn root(self) -> Self {
        let shift = 70 + (self.exponent & 1);
        let root = (self.digits << shift).isqrt();
        let digits = 2 * root + i128::from(root * root != self.digits << shift);
        Self { digits, exponent: (self.exponent - shift) / 2 - 1 }
    }
}

/// A rule, and the format that it rounds to.
#[derive(Clone, Copy)]
pub(super) struct Directed {
    rule: Rounding,
    narrow: bool,
}

impl Directed {
    /// The call's rounding to `fp32` if `narrow` and else to `fp64`, unless it is the hardware's.
    pub fn of(context: &BindContext, narrow: bool) -> Option<Self> {
        context.option().filter(|rule| *rule != TieToEven).map(|rule| Self { rule, narrow })
    }

    /// The result of `op`, given the one that the hardware rounded.
    pub fn binary(self, op: Op, x: f64, y: f64, nearest: f64) -> f64 {
        let y = if op == Op::Subtract { -y } else { y };
        match (op, Binary::of(x).zip(Binary::of(y))) {
            // IEEE 754 gives opposites a sum of -0.0 under this rule alone.
            (Op::Add | Op::Subtract, _) if nearest == 0.0 && self.rule == Floor => -(-x - y),
            (Op::Add | Op::Subtract, Some((x, y))) if nearest != 0.0 => self.round(x.plus(y)),
            (Op::Multiply, Some((x, y))) => {
                self.round(Binary { digits: x.digits * y.digits, exponent: x.exponent + y.exponent })
            }
            (Op::Divide, Some((x, y))) => self.round(x.over(y)),
            _ => nearest,
        }
    }

    pub fn sqrt(self, x: f64) -> f64 {
        Binary::of(x).filter(|_| x > 0.0).map_or(x.sqrt(), |x| self.round(x.root()))
    }

    fn round(self, Binary { digits, exponent }: Binary) -> f64 {
        let (bits, least_exponent, greatest) =
            if self.narrow { (24, -149, f32::MAX.into()) } else { (53, -1074, f64::MAX) };
        let dropped = (digits.abs().ilog2() as i32 + 1 - bits).max(least_exponent - exponent).max(0);
        let kept = match dropped {
            ..=126 => self.rule.divide(digits, 1 << dropped),
            _ => self.rule.divide(digits.signum(), 4),
        };
        let inwards = matches!((self.rule, digits > 0), (Truncate, _) | (Floor, true) | (Ceiling, false));
        let size = match libm::ldexp(kept.abs() as f64, exponent + dropped) {
            size if size <= greatest => size,
            _ if inwards => greatest,
            _ => f64::INFINITY,
        };
        size.copysign(digits as f64)
    }
}

#[cfg(test)]
mod tests {
    use proptest::num::{f32, f64};
    use proptest::prelude::*;

    use super::*;

    /// What each of the five operations gives, rounded to even in integers.
    fn results(x: f64, y: f64, narrow: bool) -> [f64; 5] {
        let rounding = Directed { rule: TieToEven, narrow };
        let [a, b, c, d] = [(Op::Add, x + y), (Op::Subtract, x - y), (Op::Multiply, x * y), (Op::Divide, x / y)]
            .map(|(op, nearest)| rounding.binary(op, x, y, nearest));
        [a, b, c, d, rounding.sqrt(x.abs())]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::with_cases(5000) })]

        #[test]
        fn rounding_to_even_gives_the_hardwares_fp64(x in f64::NEGATIVE | f64::POSITIVE | f64::NORMAL | f64::SUBNORMAL, far in f64::NORMAL, near in 1e-20..3.0) {
            for y in [far, x * near].into_iter().filter(|&y| y != 0.0) {
                prop_assert_eq!(results(x, y, false), [x + y, x - y, x * y, x / y, x.abs().sqrt()]);
            }
        }

        #[test]
        fn rounding_to_even_gives_the_hardwares_fp32(x in f32::NEGATIVE | f32::POSITIVE | f32::NORMAL | f32::SUBNORMAL, y in f32::NORMAL) {
            prop_assert_eq!(results(x.into(), y.into(), true), [x + y, x - y, x * y, x / y, x.abs().sqrt()].map(Into::<f64>::into));
        }
    }
}
