//! Aggregates whose rounding depends on the order of the rows, which Spark takes from each frame's start.

use std::ops::Range;

use super::{Slider, map_frames};
use crate::{Error, Result};

/// Gives a function that writes the states of the next frames, each folded by `step` from `empty` in the order of its
/// rows. A frame with the start of the one before goes on from that one's state, and any other is read anew.
///
/// `value` gives a row's value, or `None` if the row does not count.
pub fn fold_in_order<T: Copy, X, E: From<Error>>(
    empty: T,
    value: impl FnMut(usize) -> Result<Option<X>, E>,
    step: impl Fn(T, X) -> T,
) -> impl FnMut(&[Range<usize>], &mut [T]) -> Result<(), E> {
    fold_unless(empty, value, step, |_, _| Ok(None))
}

/// `shortcut` gets each frame that has a new start, and the frame before it. It may know the state.
fn fold_unless<T: Copy, X, E: From<Error>>(
    empty: T,
    mut value: impl FnMut(usize) -> Result<Option<X>, E>,
    step: impl Fn(T, X) -> T,
    mut shortcut: impl FnMut(&Range<usize>, &Range<usize>) -> Result<Option<T>, E>,
) -> impl FnMut(&[Range<usize>], &mut [T]) -> Result<(), E> {
    let (mut last, mut folded) = (0..0, (0..0, empty));
    move |frames, out| {
        map_frames(
            &mut last,
            frames,
            out,
            #[inline(always)]
            |frame| {
                let (from, mut state) = match &folded {
                    (rows, state) if rows.start == frame.start => (rows.end, *state),
                    (rows, _) => shortcut(frame, rows)?.map_or((frame.start, empty), |state| (frame.end, state)),
                };
                for row in from..frame.end {
                    if let Some(value) = value(row)? {
                        state = step(state, value);
                    }
                }
                folded = (frame.clone(), state);
                Ok(state)
            },
        )
    }
}

/// Adding up a frame of this many floats costs no more than finding out that there is no need to.
const SHORT_FRAME: usize = 32;

/// [`fold_in_order`] for a sum of floats. It takes constant time for a frame that no order of adding could round, as is
/// the rule for floats that were integers. `value` is cloned as by [`Slider::new`].
pub fn float_sums<E: From<Error>>(
    value: impl FnMut(usize) -> Result<Option<f64>, E> + Clone,
) -> impl FnMut(&[Range<usize>], &mut [f64]) -> Result<(), E> {
    let mut each = value.clone();
    let single = move |row| Ok(each(row)?.map(Unordered::of));
    let mut any_order = Slider::new(Unordered::of(0.0), single, |earlier, later| Ok::<_, E>(earlier.and(later)));
    fold_unless(
        0.0,
        value,
        |sum, value| sum + value,
        #[inline(always)]
        move |frame, before| {
            let is_long = before.end.saturating_sub(frame.start) > SHORT_FRAME;
            Ok(if is_long { any_order.state(frame)?.exact() } else { None })
        },
    )
}

/// A sum of floats in no particular order, and what it takes to tell whether the order matters.
#[derive(Clone, Copy)]
struct Unordered {
    sum: f64,
    /// The sum of the absolute values.
    magnitude: f64,
    /// The greatest power of two that divides every value.
    unit: f64,
}

impl Unordered {
    #[inline(always)]
    fn of(sum: f64) -> Self {
        let (magnitude, bits) = (sum.abs(), sum.abs().to_bits());
        let unit = match bits {
            0 => f64::INFINITY,
            _ if bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1 => magnitude,
            _ => magnitude - f64::from_bits(bits & (bits - 1)),
        };
        Self { sum, magnitude, unit }
    }

    #[inline(always)]
    fn and(self, later: Self) -> Self {
        let magnitude = self.magnitude + later.magnitude;
        Self { sum: self.sum + later.sum, magnitude, unit: self.unit.min(later.unit) }
    }

    /// The sum, if no sum of any of the values is rounded.
    #[inline(always)]
    fn exact(self) -> Option<f64> {
        (self.magnitude < self.unit * (1u64 << f64::MANTISSA_DIGITS) as f64).then_some(self.sum)
    }
}
