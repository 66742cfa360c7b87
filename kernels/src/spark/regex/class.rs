//! Classes of code points, which to Java include the surrogates.

use super::units;

const LAST: u32 = char::MAX as u32;

/// A class as a pattern writes it.
#[derive(Clone, Debug)]
pub struct Class {
    /// The first and the last of each run, in order, with a gap between each two.
    pub ranges: Vec<(u32, u32)>,
    /// Whether Java knows it to lie in the basic plane. That goes by how it is written.
    pub is_basic: bool,
}

impl Class {
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut ranges = Vec::from_iter(ranges);
        let is_basic = ranges.iter().all(|&(first, last)| last < 0xD800 || (first > 0xDFFF && last <= 0xFFFF));
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1 + 1;
            kept.1 = if joins { kept.1.max(next.1) } else { kept.1 };
            joins
        });
        Self { ranges, is_basic }
    }

    /// From the first and the last character of each range in turn.
    pub fn of(bounds: &str) -> Self {
        Self::new(
            Vec::from_iter(bounds.chars().map(u32::from)).as_chunks().0.iter().map(|&[first, last]| (first, last)),
        )
    }

    pub fn union(self, other: Self) -> Self {
        Self { is_basic: self.is_basic && other.is_basic, ..Self::new([self.ranges, other.ranges].concat()) }
    }

    pub fn negated(self) -> Self {
        let firsts = [0].into_iter().chain(self.ranges.iter().map(|&(_, last)| last + 1));
        let ends = self.ranges.iter().map(|&(first, _)| first).chain([LAST + 1]);
        let gaps = firsts.zip(ends).filter(|(first, end)| first < end).map(|(first, end)| (first, end - 1));
        Self { ranges: gaps.collect(), is_basic: false }
    }

    /// With both cases of each of its letters of ASCII.
    pub fn in_any_case(self) -> Self {
        let letters = (b'A'..=b'z').filter(|&byte| byte.is_ascii_alphabetic() && self.has(byte.into()));
        let others = Self::new(letters.map(|letter| u32::from(letter ^ 0x20)).map(|code| (code, code)));
        self.union(others)
    }

    /// Its one character, if it has no other.
    pub fn sole(&self) -> Option<char> {
        if let [(first, last)] = self.ranges[..] { char::from_u32(first).filter(|_| first == last) } else { None }
    }

    fn has(&self, code: u32) -> bool {
        self.ranges.get(self.ranges.partition_point(|&(_, last)| last < code)).is_some_and(|&(first, _)| first <= code)
    }
}

/// Whether each byte is one of some.
pub type Bytes = [bool; 256];

/// A class that is ready to match.
#[derive(Debug)]
pub struct Set {
    /// The bytes that are only in its characters. So are all beyond ASCII if it has all such characters.
    certain: Bytes,
    /// Whether it has only some characters beyond ASCII.
    is_mixed: bool,
    class: Class,
}

impl Set {
    pub fn new(class: &Class) -> Box<Self> {
        let (has_all, has_any) =
            class.ranges.last().map_or((false, false), |&(first, last)| (first <= 128 && last == LAST, last >= 128));
        let certain = std::array::from_fn(|byte| if byte < 128 { class.has(byte as u32) } else { has_all });
        Box::new(Self { certain, is_mixed: has_any && !has_all, class: class.clone() })
    }

    /// Whether one of its characters may start with a byte.
    pub fn may_start(&self, byte: usize) -> bool {
        self.certain[byte] || (self.is_mixed && byte >= 128)
    }

    /// Where the character at `at` ends, if it is one of these.
    #[inline(always)]
    pub fn one(&self, text: &[u8], at: usize) -> Option<usize> {
        let first = *text.get(at)?;
        if first.is_ascii() {
            return self.certain[usize::from(first)].then_some(at + 1);
        }
        let has = if self.is_mixed { self.class.has(units::code_at(text, at)) } else { self.certain[128] };
        has.then_some(at + units::width(first))
    }

    /// Where the run of up to `most` of its characters from `at` ends.
    #[inline(always)]
    pub fn run(&self, text: &[u8], mut at: usize, most: Option<u32>) -> usize {
        if let Some(most) = most {
            for _ in 0..most {
                let Some(next) = self.one(text, at) else { break };
                at = next;
            }
            return at;
        }
        loop {
            let rest = &text[at..];
            at += rest.iter().position(|&byte| !self.certain[usize::from(byte)]).unwrap_or(rest.len());
            match if self.is_mixed { self.one(text, at) } else { None } {
                Some(next) => at = next,
                None => return at,
            }
        }
    }
}
