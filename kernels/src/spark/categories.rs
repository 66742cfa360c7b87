//! Unicode's general categories. Each version of Java has its own version of Unicode, so they are taken from the JVM.
//!
//! ```
//! use farro_kernels::spark::categories::Categories;
//!
//! // What `Character.getType` gives, from each code point at which that changes.
//! let categories = Categories::new([(0, 15), (0x41, 1), (0x5B, 21)]);
//! assert_eq!(categories.of('Q'.into()), "Lu");
//! ```

/// By the numbers that Java gives them.
const NAMES: [&str; 31] = [
    "Cn", "Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Me", "Mc", "Nd", "Nl", "No", "Zs", "Zl", "Zp", "Cc", "Cf", "Cn", "Co",
    "Cs", "Pd", "Ps", "Pe", "Pc", "Po", "Sm", "Sc", "Sk", "So", "Pi", "Pf",
];

/// The category of every code point.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Categories(Vec<(u32, u8)>);

impl Categories {
    /// From the first code point of each run of one category, and the number that `Character.getType` gives it.
    pub fn new(runs: impl IntoIterator<Item = (u32, u8)>) -> Self {
        let mut runs = Vec::from_iter(runs.into_iter().filter(|&(first, _)| first <= char::MAX.into()));
        runs.sort_unstable();
        runs.dedup_by_key(|run| run.0);
        Self(runs)
    }

    /// The two letters that name a code point's category.
    pub fn of(&self, code: u32) -> &'static str {
        let run = self.0.partition_point(|&(first, _)| first <= code).checked_sub(1);
        name(run.map_or(0, |run| self.0[run].1))
    }

    /// The first and the last code point of each run, and its category.
    pub(super) fn runs(&self) -> impl Iterator<Item = (u32, u32, &'static str)> {
        let lasts = self.0.iter().skip(1).map(|&(first, _)| first - 1).chain([char::MAX.into()]);
        self.0.iter().zip(lasts).map(|(&(first, number), last)| (first, last, name(number)))
    }
}

fn name(number: u8) -> &'static str {
    NAMES.get(usize::from(number)).unwrap_or(&NAMES[0])
}

/// Java's `Character.digit` for a decimal digit of the basic plane, which has had no new ones since Unicode 7.
#[inline]
pub(super) fn digit(character: char) -> Option<u32> {
    const ZEROS: [u32; 36] = [
        0x660, 0x6F0, 0x7C0, 0x966, 0x9E6, 0xA66, 0xAE6, 0xB66, 0xBE6, 0xC66, 0xCE6, 0xD66, 0xDE6, 0xE50, 0xED0, 0xF20,
        0x1040, 0x1090, 0x17E0, 0x1810, 0x1946, 0x19D0, 0x1A80, 0x1A90, 0x1B50, 0x1BB0, 0x1C40, 0x1C50, 0xA620, 0xA8D0,
        0xA900, 0xA9D0, 0xA9F0, 0xAA50, 0xABF0, 0xFF10,
    ];
    if character.is_ascii() {
        return character.to_digit(10);
    }
    ZEROS.iter().map(|&zero| u32::from(character).wrapping_sub(zero)).find(|&value| value < 10)
}
