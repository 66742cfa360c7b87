//! The random number generators that Spark uses, each with the sequence that Spark's has for a seed.

use super::hash::{Algorithm, Murmur3};

/// Spark's `XORShiftRandom`, with the methods that it has from `java.util.Random`.
#[derive(Clone, Debug)]
pub struct XorShift(u64);

impl XorShift {
    /// The generator for a seed.
    pub fn new(seed: i64) -> Self {
        const SCALA_ARRAY_SEED: u32 = 0x3C07_4A61;
        let low = Murmur3::bytes(&seed.to_be_bytes(), SCALA_ARRAY_SEED);
        Self(u64::from(Murmur3::bytes(&seed.to_be_bytes(), low)) << 32 | u64::from(low))
    }

    #[inline(always)]
    fn bits(&mut self, count: u32) -> u64 {
        self.0 ^= self.0 << 21;
        self.0 ^= self.0 >> 35;
        self.0 ^= self.0 << 4;
        self.0 & ((1 << count) - 1)
    }

    /// `nextInt()`.
    #[inline]
    pub fn int(&mut self) -> i32 {
        self.bits(32) as i32
    }

    /// `nextDouble()`, which is from 0 up to 1.
    #[inline]
    pub fn double(&mut self) -> f64 {
        (self.bits(26) << 27 | self.bits(27)) as f64 / (1_u64 << 53) as f64
    }

    /// Java's `Random.nextInt(bound)`, which draws again from the last, partial run of remainders.
    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        if bound.is_power_of_two() {
            return (self.bits(31) as u32) >> (31 - bound.ilog2());
        }
        loop {
            let draw = self.bits(31) as u32;
            if draw - draw % bound + bound <= 1 << 31 {
                return draw % bound;
            }
        }
    }
}

/// WELL19937c, seeded as Apache Commons Math seeds it with a long.
#[derive(Clone, Debug)]
pub struct Well {
    state: [u32; WORDS],
    next: usize,
}

impl Well {
    /// The generator of a partition's sample. Its seed is that partition's `nextLong()` from Java's `Random(seed)`.
    pub fn for_partition(seed: i64, partition: u32) -> Self {
        const MULTIPLIER: i64 = 0x5_DEEC_E66D;
        let mut congruential = seed ^ MULTIPLIER;
        let mut int = || {
            congruential = congruential.wrapping_mul(MULTIPLIER).wrapping_add(11);
            i64::from((congruential >> 16) as i32)
        };
        let seed = (0..=partition).fold(0, |_, _| (int() << 32).wrapping_add(int()));
        let mut state = [0; WORDS];
        (state[0], state[1]) = ((seed >> 32) as u32, seed as u32);
        for at in 2..WORDS {
            let word = state[at - 2] as i32;
            state[at] = ((word ^ word >> 30) as u32).wrapping_mul(1_812_433_253).wrapping_add(at as u32);
        }
        Self { state, next: 0 }
    }

    #[inline]
    fn word(&mut self) -> u32 {
        const TOP: u32 = 1 << 31;
        let (state, at) = (&mut self.state, self.next);
        let [first, second, third, before_last, last] =
            [70, 179, 449, WORDS - 2, WORDS - 1].map(|by| (at + by) % WORDS);
        let a = state[at] ^ state[at] << 25 ^ state[first] ^ state[first] >> 27;
        let b = state[second] >> 9 ^ state[third] ^ state[third] >> 1;
        let mut word = (state[last] & TOP | state[before_last] & !TOP) ^ a << 9 ^ b << 21 ^ (a ^ b) >> 21;
        (state[at], state[last], self.next) = (a ^ b, word, last);
        state[before_last] &= TOP;
        word ^= word << 7 & 0xE46E_1700;
        word ^ word << 15 & 0x9B86_8000
    }

    /// `nextDouble()`, which is from 0 up to 1.
    #[inline]
    pub fn double(&mut self) -> f64 {
        (u64::from(self.word() >> 6) << 26 | u64::from(self.word() >> 6)) as f64 / (1_u64 << 52) as f64
    }
}

/// MT19937, seeded as Apache Commons Math seeds it with a long.
#[derive(Clone, Debug)]
pub struct MersenneTwister {
    state: [u32; WORDS],
    next: usize,
}

const WORDS: usize = 624;

impl MersenneTwister {
    /// The generator for a seed.
    pub fn new(seed: i64) -> Self {
        let spread = |word: u32, factor: u32| (word ^ word >> 30).wrapping_mul(factor);
        let mut state = [19_650_218; WORDS];
        for at in 1..WORDS {
            state[at] = spread(state[at - 1], 1_812_433_253).wrapping_add(at as u32);
        }
        let key = [(seed >> 32) as u32, (seed as u32).wrapping_add(1)];
        for (step, at) in (1..WORDS).cycle().take(2 * WORDS - 1).enumerate() {
            state[at] = match step < WORDS {
                true => (state[at] ^ spread(state[at - 1], 1_664_525)).wrapping_add(key[step % 2]),
                false => (state[at] ^ spread(state[at - 1], 1_566_083_941)).wrapping_sub(at as u32),
            };
            if at == WORDS - 1 {
                state[0] = state[at];
            }
        }
        state[0] = 1 << 31;
        Self { state, next: 0 }
    }

    #[inline]
    fn word(&mut self) -> u32 {
        let (state, at) = (&mut self.state, self.next);
        self.next = (at + 1) % WORDS;
        let joined = state[at] & 1 << 31 | state[self.next] & u32::MAX >> 1;
        state[at] = state[(at + 397) % WORDS] ^ joined >> 1 ^ ((joined & 1) * 0x9908_B0DF);
        let mut word = state[at] ^ state[at] >> 11;
        word ^= word << 7 & 0x9D2C_5680;
        word ^= word << 15 & 0xEFC6_0000;
        word ^ word >> 18
    }

    /// `nextLong()`.
    #[inline]
    pub fn long(&mut self) -> u64 {
        u64::from(self.word()) << 32 | u64::from(self.word())
    }
}
