//! Finding the small integers behind wide values: floats that are decimals, and multiples of a power of ten.

use std::ops::Range;

use farro_kernels::arrow::buffer::bit_iterator::BitIndexIterator;
use farro_kernels::slice::pack::{self, Float, FloatScale, Integer};

use super::column::Probes;
use super::sections::{Frame, Sections, WideFrame};
use crate::Result;
use crate::format::encoding;
use crate::shape::{Kind, Shape};

/// The values that a scale is chosen by.
const SAMPLE: usize = 64;
/// Fewer values do not pay for the search.
const LEAST_VALUES: usize = 16;

/// What turns a window's integers back into its values.
pub(super) enum Scale {
    Zeros(u32),
    /// With the exceptions' places among the values, and their bits.
    Float {
        scale: FloatScale,
        places: Vec<u32>,
        exceptions: Vec<i64>,
    },
}

/// A scale, and the integers that it turns into the values.
pub(super) type Scaled = Option<(Scale, Vec<i64>)>;

/// Values from all over `values`, which repeat if there are few. The steps are uneven, so as to meet all the places of
/// a pattern, such as the items of a short list.
fn sample<T: Copy>(values: &[T]) -> Option<[T; SAMPLE]> {
    let place = |index: usize| (index * SAMPLE + index * index * 37 % 61) * values.len() / (SAMPLE * SAMPLE);
    (values.len() >= LEAST_VALUES).then(|| std::array::from_fn(|index| values[place(index)]))
}

/// The scale that is best for floats that take `bits` each as they are, and an integer for the exceptions, if those
/// integers are clearly shorter.
fn choose<F: Float>(sample: &[F; SAMPLE], bits: usize) -> Result<Option<(FloatScale, i64)>> {
    let (mut best, mut least_cost, exception_bits) = (None, SAMPLE * (bits - bits / 8), 8 * size_of::<F>() + 16);
    for scale in FloatScale::all() {
        let (mut integers, mut exceptions) = ([0; SAMPLE], [0]);
        let count = pack::floats_to_integers(sample, scale, 0, &mut integers, &mut exceptions)?;
        if count > SAMPLE * 5 / 8 {
            continue;
        }
        // An exception takes the place of a value that is there anyway, and so does not widen the frame.
        let filler = integers[exceptions[0].trailing_ones() as usize];
        let exact = (0..SAMPLE).map(|row| if exceptions[0] >> row & 1 == 0 { integers[row] } else { filler });
        let (least, greatest) =
            exact.fold((filler, filler), |(least, greatest), value| (value.min(least), value.max(greatest)));
        let width = (greatest.abs_diff(least) | 1).ilog2() as usize + 1;
        let cost = SAMPLE * if width > 32 { width.next_multiple_of(8) } else { width } + count * exception_bits;
        if cost < least_cost {
            (best, least_cost) = (Some((scale, filler)), cost);
        }
        if count == 0 {
            break;
        }
    }
    Ok(best)
}

/// The zeros that all of `sample` end in, if they are two or more.
fn zeros<T: Integer>(sample: Option<[T; SAMPLE]>) -> Result<Option<u32>> {
    let Some(sample) = &sample else { return Ok(None) };
    // A multiple of a power of ten is one of that power of two, which rules out most values at a glance.
    let twos = sample.iter().fold(0, |all, &value| all | value.into()).trailing_zeros().min(pack::MAX_ZEROS);
    for zeros in (2..=twos).rev() {
        if pack::strip_zeros(sample, zeros, &mut [0; SAMPLE])? {
            return Ok(Some(zeros));
        }
    }
    Ok(None)
}

impl Scale {
    /// The scale of `values`, which lie `width` bytes apart and would take `bits` each.
    pub fn of_bytes(values: &[u8], width: usize, bits: usize, shape: &Shape) -> Result<Scaled> {
        use bytemuck::try_cast_slice as cast;
        match (shape.kind, width, shape.is_float) {
            (Kind::Integer(4), 4, true) if let Ok(values) = cast(values) => Self::of_floats::<f32>(values, bits),
            (Kind::Integer(8), 8, true) if let Ok(values) = cast(values) => Self::of_floats::<f64>(values, bits),
            (Kind::Integer(8 | 16), 8, false) if let Ok(values) = cast(values) => Self::of_multiples::<i64>(values),
            (Kind::Integer(16), 16, false) if let Ok(values) = cast(values) => Self::of_multiples::<i128>(values),
            _ => Ok(None),
        }
    }

    /// The scale of the first `len` codes of `frame`.
    pub fn of_codes(codes: &[u32], len: usize, Frame { base, width, .. }: Frame, shape: &Shape) -> Result<Scaled> {
        fn widened<T: Integer>(codes: &[u32], len: usize, base: i64) -> Result<Vec<T>> {
            let mut values = vec![T::zeroed(); len];
            Ok(pack::widen(codes, len, base, &mut values).map(|()| values)?)
        }
        let sample = || Some(sample(&codes[..len])?.map(|code| base + i64::from(code)));
        match (shape.kind, shape.is_float) {
            _ if width <= 8 => Ok(None),
            (Kind::Integer(4), true)
                if let Some(sample) = sample()
                    && let Some(choice) = choose(&sample.map(|bits| f32::from_bits(bits as u32)), width as usize)? =>
            {
                Self::with_exceptions::<f32>(bytemuck::cast_slice(&widened::<i32>(codes, len, base)?), choice)
            }
            (Kind::Integer(8 | 16), false) if let Some(zeros) = zeros(sample())? => {
                Self::without_zeros(&widened::<i64>(codes, len, base)?, zeros)
            }
            _ => Ok(None),
        }
    }

    fn of_floats<F: Float>(values: &[F], bits: usize) -> Result<Scaled> {
        let Some(sample) = sample(values) else { return Ok(None) };
        choose(&sample, bits)?.map_or(Ok(None), |choice| Self::with_exceptions(values, choice))
    }

    fn with_exceptions<F: Float>(values: &[F], (scale, filler): (FloatScale, i64)) -> Result<Scaled> {
        let (mut integers, mut bitmap) = (vec![0; values.len()], vec![0; values.len().div_ceil(64)]);
        let count = pack::floats_to_integers(values, scale, filler, &mut integers, &mut bitmap)?;
        if count >= values.len() / 2 {
            return Ok(None);
        }
        let mut places = Vec::with_capacity(count + pack::SLACK);
        let exceptions = BitIndexIterator::new(bytemuck::cast_slice(&bitmap), 0, values.len());
        places.extend(exceptions.map(|place| place as u32));
        let bits = |&place: &u32| match bytemuck::try_cast::<F, i32>(values[place as usize]) {
            Ok(bits) => bits.into(),
            Err(_) => bytemuck::cast(values[place as usize]),
        };
        let exceptions = places.iter().map(bits).collect();
        Ok(Some((Self::Float { scale, places, exceptions }, integers)))
    }

    fn of_multiples<T: Integer>(values: &[T]) -> Result<Scaled> {
        zeros(sample(values))?.map_or(Ok(None), |zeros| Self::without_zeros(values, zeros))
    }

    fn without_zeros<T: Integer>(values: &[T], zeros: u32) -> Result<Scaled> {
        let mut integers = vec![0; values.len()];
        Ok(pack::strip_zeros(values, zeros, &mut integers)?.then_some((Self::Zeros(zeros), integers)))
    }

    /// Writes what precedes the integers of `values`, and returns their encoding.
    pub fn write(&self, sections: &mut Sections, values: &Range<usize>, probes: &mut Probes) -> Result<u8> {
        let (scale, places, exceptions) = match self {
            Self::Zeros(zeros) => {
                sections.direct.push(*zeros as u8);
                return Ok(encoding::MULTIPLES);
            }
            Self::Float { scale, places, exceptions } => (scale, places, exceptions),
        };
        let [start, end] =
            [values.start, values.end].map(|bound| places.partition_point(|&place| (place as usize) < bound));
        sections.direct.push(scale.byte());
        sections.number(end - start);
        if start < end {
            sections.integers(&places[start..], end - start, -(values.start as i64), &mut probes.lengths)?;
            // As a rule they are all NaN, or else a few values that repeat.
            let exceptions = &exceptions[start..end];
            sections.wide_integers(exceptions, WideFrame::around(exceptions)?, &mut probes.raw)?;
        }
        Ok(encoding::DECIMAL_FLOATS)
    }
}
