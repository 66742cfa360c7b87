//! Deciding which payloads are worth the codec's time, and which blocks a frame of their own.

/// The most bytes that one trial compresses.
pub(super) const SAMPLE_LEN: usize = 32 << 10;
/// A shorter payload cannot pay for a codec's own overhead.
const MIN_LEN: usize = 24;
/// The gap between trials, in samples: at first, and at most.
const GAPS: [usize; 2] = [16, 512];

/// Whether one stream of one column shrinks. A trial on a sample decides. It is repeated, to follow the data, at gaps
/// that grow for as long as the result stays the same.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe {
    shrinks: bool,
    /// The bytes to go until the next trial.
    countdown: usize,
    sampled: usize,
    gap: usize,
}

impl Probe {
    /// Whether to compress a payload of `len` bytes, or `None` if a trial is due.
    #[inline]
    pub fn should_compress(&mut self, len: usize) -> Option<bool> {
        if len < MIN_LEN {
            return Some(false);
        }
        // A small sample says little about a much larger payload.
        if len >= self.countdown || len.min(SAMPLE_LEN) > 4 * self.sampled {
            return None;
        }
        self.countdown -= len;
        Some(self.shrinks)
    }

    /// Brings the next trial closer, since the data seems to have changed.
    pub fn retry_sooner(&mut self) {
        self.countdown /= 2;
    }

    /// Makes the next trial come within `len` bytes.
    pub fn retry_after(&mut self, len: usize) {
        self.countdown = self.countdown.min(len);
    }

    /// Records a trial on a payload that takes `direct` bytes without the codec and `compressed` with it.
    pub fn record(&mut self, direct: usize, compressed: usize) -> bool {
        self.decide(direct, compressed < direct - direct / 10)
    }

    /// Records the result of a trial on `sampled` bytes.
    pub fn decide(&mut self, sampled: usize, shrinks: bool) -> bool {
        let gap = if shrinks == self.shrinks { (4 * self.gap).clamp(GAPS[0], GAPS[1]) } else { GAPS[0] };
        *self = Self { shrinks, countdown: gap * (sampled + 512), sampled, gap };
        shrinks
    }
}

/// Whether a small block can do without a frame or a dictionary of its own, and take its window's. Finding its own
/// costs more than packing its values, so that is done less and less often for as long as it saves next to nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct WindowReuse {
    /// The blocks that take it before the next comparison, and those that did since the last.
    left: u8,
    run: u8,
}

impl WindowReuse {
    const MAX_VALUES: usize = 256;
    const MAX_RUN: u8 = 63;

    /// Whether a block of `len` values takes it. If not, the caller is to [`compare`](Self::compare).
    #[inline]
    pub fn applies(&mut self, len: usize) -> bool {
        let applies = self.left > 0 && len <= Self::MAX_VALUES;
        self.left -= u8::from(applies);
        applies
    }

    /// Records that `len` values took `own` bytes, where they would have taken `shared` with the window's.
    #[inline]
    pub fn compare(&mut self, len: usize, own: usize, shared: usize) {
        let needless = shared <= own + 2 + (len + own) / 16;
        self.run = if needless { (2 * self.run + 1).min(Self::MAX_RUN) } else { self.run / 8 };
        self.left = self.run / 2;
    }
}
