//! Every vector operation against the same operation on plain lanes, at every level that the CPU has.

use arrow_array::ArrowNativeTypeOp;
use bytemuck::{Pod, cast_slice, pod_read_unaligned};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::lane::kind::*;
use super::{Kernel, Lane, Simd, Vector, dispatch};
use crate::Level;
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::writer::Writer;

fn assert_lanes<S: Simd, T: Lane>(name: &str, actual: Vector<S, T>, expected: impl Fn(usize) -> T) {
    for index in 0..Vector::<S, T>::LANES {
        let (actual, expected) = (actual.lane(index), expected(index));
        let both_nan = actual.partial_cmp(&actual).is_none() && expected.partial_cmp(&expected).is_none();
        let same = both_nan || bytemuck::bytes_of(&actual) == bytemuck::bytes_of(&expected);
        assert!(same, "{name} of {} in {} bytes, lane {index}", std::any::type_name::<T>(), S::BYTES);
    }
}

fn to_wide<T: Lane>(value: T) -> i128 {
    let mut bytes = [0; 16];
    bytes[16 - T::WIDTH..].copy_from_slice(bytemuck::bytes_of(&value));
    let spare = 128 - 8 * T::WIDTH;
    if T::SIGNED { i128::from_le_bytes(bytes) >> spare } else { (u128::from_le_bytes(bytes) >> spare) as i128 }
}

fn from_wide<T: Pod>(value: i128) -> T {
    pod_read_unaligned(&value.to_le_bytes()[..size_of::<T>()])
}

fn check<S: Simd, T: Lane + ArrowNativeTypeOp>(simd: S, random: &[u64; 2 * BLOCK], bits: u64) {
    let lanes = Vector::<S, T>::LANES;
    let all: &[T] = cast_slice(random);
    let (x, y) = (all, &all[lanes..]);
    let (a, b) = (Vector::<S, T>::load(simd, x), Vector::<S, T>::load(simd, y));
    let mask = |set: bool| from_wide::<T>(-i128::from(set));
    let bit = |index: usize| bits >> index & 1 != 0;

    assert_lanes("splat", a.constant(x[1]), |_| x[1]);
    assert_lanes("from_fn", Vector::from_fn(simd, |i| x[3 * i]), |i| x[3 * i]);
    assert_lanes("from_blocks", Vector::from_blocks(simd, |i| cast_slice(x)[i]), |i| x[i]);
    assert_lanes("add", a + b, |i| x[i].add_wrapping(y[i]));
    assert_lanes("sub", a - b, |i| x[i].sub_wrapping(y[i]));
    assert_lanes("logic", (a & b) | (!a ^ b), |i| {
        from_wide((to_wide(x[i]) & to_wide(y[i])) | (!to_wide(x[i]) ^ to_wide(y[i])))
    });
    assert_lanes("eq", a.eq(b), |i| mask(x[i] == y[i]));
    assert_lanes("gt", a.gt(b), |i| mask(x[i] > y[i]));
    let chosen = Vector::<S, T>::from_bits(simd, bits);
    assert_lanes("from_bits", chosen, |i| mask(bit(i)));
    assert_lanes("select", chosen.select(a, b), |i| if bit(i) { x[i] } else { y[i] });
    let signs = (0..BLOCK).map(|i| ((to_wide(x[i]) >> (8 * T::WIDTH - 1) & 1) as u64) << i).sum::<u64>();
    assert_eq!(a.sign_bits(), signs & low_bits(lanes));
    assert_eq!(Vector::<S, T>::block_sign_bits(simd, |i| Vector::load(simd, &x[i..])), signs);
    assert_eq!((chosen & a.constant(from_wide(1))).any(), bits & low_bits(lanes) != 0);
    let (even, odd) = a.deinterleave(b);
    assert_lanes("even", even, |i| all[2 * i]);
    assert_lanes("odd", odd, |i| all[2 * i + 1]);

    if T::WIDTH > 1 {
        assert_lanes("mul", a * b, |i| x[i].mul_wrapping(y[i]));
    }
    if T::WIDTH >= 4 {
        let (low, high) = even.interleave(odd);
        assert_lanes("interleave low", low, |i| x[i]);
        assert_lanes("interleave high", high, |i| y[i]);
        let (block, (low, high)) = (16 / T::WIDTH, a.zip_blocks(b));
        assert_lanes("zip low", low, |i| [x, y][i % 2][i / block * block + i % block / 2]);
        assert_lanes("zip high", high, |i| [x, y][i % 2][i / block * block + (i % block + block) / 2]);
    }
    if matches!(T::KIND, F32 | F64) {
        assert_lanes("div", a / b, |i| x[i].div_wrapping(y[i]));
    } else {
        assert_lanes("min", a.min(b), |i| if x[i] < y[i] { x[i] } else { y[i] });
        assert_lanes("max", a.max(b), |i| if x[i] > y[i] { x[i] } else { y[i] });
        let count = (random[0] % (8 * T::WIDTH as u64)) as u32;
        if T::WIDTH > 1 {
            assert_lanes("shl", a << count, |i| from_wide(to_wide(x[i]) << count));
            assert_lanes("shr", a >> count, |i| from_wide(to_wide(x[i]) >> count));
        }
        if T::WIDTH == 8 {
            let half =
                |value: T| if T::SIGNED { i128::from(to_wide(value) as i32) } else { to_wide(value) & 0xFFFF_FFFF };
            assert_lanes("mul_low_halves", a.mul_low_halves(b), |i| from_wide(half(x[i]) * half(y[i])));
        }
    }

    let mut out = [T::ZERO; BLOCK];
    let mut writer = Writer::over(&mut out);
    simd.compress(all.first_chunk().unwrap(), bits, &mut writer);
    let kept: Vec<T> = SetBits(bits).map(|row| all[row]).collect();
    assert_eq!(cast_slice::<T, u8>(writer.written()), cast_slice::<T, u8>(&kept));
}

fn check_words<S: Simd>(simd: S, random: &[u64; 2 * BLOCK]) {
    let (lanes, words) = (Vector::<S, u32>::LANES, cast_slice::<u64, u32>(random));
    let count = |i: usize| words[lanes + i] % 70;
    let (a, counts) = (Vector::<S, u32>::load(simd, words), Vector::from_fn(simd, count));
    assert_lanes("permute", a.permute(counts), |i| words[count(i) as usize % lanes]);
    assert_lanes("shl_each", a.shl_each(counts), |i| words[i].unbounded_shl(count(i)));
    assert_lanes("shr_each", a.shr_each(counts), |i| words[i].unbounded_shr(count(i)));
    let bytes = cast_slice::<u64, u8>(random);
    let index = |i: usize| bytes[BLOCK + i] & 0x8F;
    assert_lanes("lookup", a.cast::<u8>().lookup(Vector::from_fn(simd, index)), |i| {
        if index(i) < 16 { bytes[i / 16 * 16 + usize::from(index(i))] } else { 0 }
    });
}

struct AllOperations;

impl Kernel for AllOperations {
    type Output = ();

    fn scalar(self) {}

    fn vector<S: Simd>(self, simd: S) {
        let mut rng = StdRng::seed_from_u64(1);
        for round in 0..200 {
            // Half of the words are edge values, so that equal lanes and extreme ones are common.
            let edges = [0, 1, u64::MAX, 1 << 63, u64::MAX >> 1, 0x8000_0000_8000_0000];
            let random = std::array::from_fn(|_| edges.get(rng.random_range(0..12)).copied().unwrap_or(rng.random()));
            let bits = edges.get(round).copied().unwrap_or(rng.random());
            check::<S, i8>(simd, &random, bits);
            check::<S, i16>(simd, &random, bits);
            check::<S, i32>(simd, &random, bits);
            check::<S, i64>(simd, &random, bits);
            check::<S, u8>(simd, &random, bits);
            check::<S, u16>(simd, &random, bits);
            check::<S, u32>(simd, &random, bits);
            check::<S, u64>(simd, &random, bits);
            check::<S, f32>(simd, &random, bits);
            check::<S, f64>(simd, &random, bits);
            check_words(simd, &random);
            let packed = SetBits(bits).enumerate().map(|(to, from)| (random[0] >> from & 1) << to).sum::<u64>();
            assert_eq!(simd.extract_bits(random[0], bits), packed);
        }
    }
}

#[test]
fn every_operation_equals_its_plain_form() {
    for level in Level::available() {
        level.run(|| dispatch(AllOperations)).unwrap().unwrap();
    }
}
