//! Exponentials and logarithms by fdlibm's operations, in its order. `exp` and `ln` compute every case and then choose,
//! so that a loop over them vectorizes.

use std::f64::consts::{LN_2, LOG2_E, LOG10_E};

/// The logarithm of two in two parts, of which the first leaves room for a factor.
const LN_2_HIGH: f64 = 0.6931471803691238;
const LN_2_LOW: f64 = 1.9082149292705877e-10;

/// The series of the logarithm, in the square of `f / (2 + f)`.
const LN: [f64; 7] = [
    0.6666666666666735,
    0.3999999999940942,
    0.2857142874366239,
    0.22222198432149784,
    0.1818357216161805,
    0.15313837699209373,
    0.14798198605116586,
];

/// The least double with these upper 32 bits. fdlibm draws its limits so.
#[inline(always)]
pub(super) const fn from_high(bits: u64) -> f64 {
    f64::from_bits(bits << 32)
}

/// The upper 20 bits of the fraction.
#[inline(always)]
fn high_fraction(x: f64) -> u64 {
    x.to_bits() >> 32 & 0xF_FFFF
}

#[inline(always)]
fn pick(condition: bool, yes: f64, no: f64) -> f64 {
    std::hint::select_unpredictable(condition, yes, no)
}

/// `(m, k)` such that a positive, finite `x` is `m * 2^k`, with `m` from 1 to below 2.
#[inline(always)]
fn decompose(x: f64) -> (f64, f64) {
    const LAST_PLACE_ONE: f64 = (1u64 << 52) as f64;
    let is_subnormal = x < f64::MIN_POSITIVE;
    let bits = pick(is_subnormal, x * (1u64 << 54) as f64, x).to_bits();
    // AVX2 cannot convert 64-bit integers.
    let field = f64::from_bits(LAST_PLACE_ONE.to_bits() | bits >> 52) - LAST_PLACE_ONE;
    (f64::from_bits(bits & ((1 << 52) - 1) | 1_f64.to_bits()), field - pick(is_subnormal, 1023.0 + 54.0, 1023.0))
}

/// `usual` where `x` is positive and finite, and elsewhere what every logarithm gives.
#[inline(always)]
fn in_domain(x: f64, usual: f64) -> f64 {
    pick(x > 0.0, pick(x < f64::INFINITY, usual, x), pick(x == 0.0, f64::NEG_INFINITY, f64::NAN))
}

/// `StrictMath.exp`.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const P: [f64; 5] = [
        0.16666666666666602,
        -0.0027777777777015593,
        6.613756321437934e-5,
        -1.6533902205465252e-6,
        4.1381367970572385e-8,
    ];
    // The sum has the biased exponent in its low bits.
    let two_to = |k: f64| f64::from_bits((k + ((1u64 << 52) + 1023) as f64).to_bits() << 52);
    let nearest = pick(x.abs() < from_high(0x3FF0_A2B2), 1_f64.copysign(x), (LOG2_E * x + 0.5_f64.copysign(x)).trunc());
    let k = pick(x.abs() < from_high(0x3FD6_2E43), 0.0, nearest);
    let (high, low) = (x - k * LN_2_HIGH, k * LN_2_LOW);
    let r = high - low;
    let t = r * r;
    let c = r - t * (P[0] + t * (P[1] + t * (P[2] + t * (P[3] + t * P[4]))));
    let y = 1.0 - ((low - (r * c) / (2.0 - c)) - high);
    // In two steps, since the result may be in range where the power is not.
    let half = (0.5 * k).trunc();
    let usual = pick(x.abs() < from_high(0x3E30_0000), 1.0 + x, y * two_to(half) * two_to(k - half));
    pick(x > 709.782712893384, f64::INFINITY, pick(x < -745.1332191019411, 0.0, usual))
}

/// `StrictMath.expm1`.
#[inline]
pub fn expm1(x: f64) -> f64 {
    libm::expm1(x)
}

/// `StrictMath.log`.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    let (m, k) = decompose(x);
    let fraction = high_fraction(m);
    let is_past_root = m >= from_high(0x3FF6_A09C);
    let (f, k) = (pick(is_past_root, 0.5 * m, m) - 1.0, pick(is_past_root, k + 1.0, k));
    let s = f / (2.0 + f);
    let z = s * s;
    let w = z * z;
    let r = z * (LN[0] + w * (LN[2] + w * (LN[4] + w * LN[6]))) + w * (LN[1] + w * (LN[3] + w * LN[5]));
    let (half_square, low) = (0.5 * f * f, k * LN_2_LOW);
    let near_one = pick((fraction + 2) & 0xF_FFFF < 3, f * f * (0.5 - (1.0 / 3.0) * f), s * (f - r)) - low;
    let is_near_root = (m >= from_high(0x3FF6_147A)) & (m < from_high(0x3FF6_B852));
    in_domain(x, k * LN_2_HIGH - (pick(is_near_root, half_square - (s * (half_square + r) + low), near_one) - f))
}

/// Spark's `log2`, which is a quotient of two logarithms.
#[inline(always)]
pub fn log2(x: f64) -> f64 {
    ln(x) / LN_2
}

/// `StrictMath.log10`.
#[inline(always)]
pub fn log10(x: f64) -> f64 {
    let (m, k) = decompose(x);
    let (m, k) = (pick(k < 0.0, 0.5 * m, m), pick(k < 0.0, k + 1.0, k));
    in_domain(x, (k * 3.694239077158931e-13 + LOG10_E * ln(m)) + k * 0.30102999566361177)
}

/// `StrictMath.log1p`.
pub fn log1p(x: f64) -> f64 {
    if !(x > -1.0 && x < f64::INFINITY) {
        return in_domain(1.0 + x, f64::NAN);
    } else if x.abs() < from_high(0x3E20_0000) {
        return if x.abs() < from_high(0x3C90_0000) { x } else { x - x * x * 0.5 };
    }
    // 1 + x = (1 + f) * 2^k, but for a correction.
    let (f, k, correction, is_near_one) = if x > -from_high(0x3FD2_BEC4) && x < from_high(0x3FDA_827A) {
        (x, 0.0, 0.0, false)
    } else {
        let is_huge = x >= from_high(0x4340_0000);
        let sum = if is_huge { x } else { 1.0 + x };
        let (m, k) = decompose(sum);
        let lost = if k > 0.0 { 1.0 - (sum - x) } else { x - (sum - 1.0) };
        let correction = if is_huge { 0.0 } else { lost / sum };
        match high_fraction(m) {
            fraction @ ..0x6_A09E => (m - 1.0, k, correction, fraction == 0),
            fraction => (0.5 * m - 1.0, k + 1.0, correction, fraction > 0xF_FFFC),
        }
    };
    let (half_square, low) = (0.5 * f * f, if k == 0.0 { 0.0 } else { k * LN_2_LOW + correction });
    if is_near_one {
        return k * LN_2_HIGH - ((half_square * (1.0 - (2.0 / 3.0) * f) - low) - f);
    }
    let s = f / (2.0 + f);
    let r = LN.iter().rev().fold(0.0, |sum, term| s * s * (term + sum));
    k * LN_2_HIGH - ((half_square - (s * (half_square + r) + low)) - f)
}

/// `StrictMath.pow`.
#[inline]
pub fn pow(x: f64, y: f64) -> f64 {
    match y {
        2.0 => x * x,
        // C defines these as one.
        _ if x.abs() == 1.0 && !y.is_finite() => f64::NAN,
        _ => libm::pow(x, y),
    }
}
