//! Which rows of a call can fail, and what becomes of them.

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, check_mask};
use crate::error::check_room;

/// What becomes of a row that has no result, in Spark's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// `spark.sql.ansi.enabled=false`: integers wrap, and any other such row is null.
    Legacy,
    /// `spark.sql.ansi.enabled=true`: the first such row is an error.
    Ansi,
    /// The `try_` functions: the row is null.
    Try,
}

/// Which rows of a call count, and what becomes of those that have no result.
///
/// A kernel that takes this returns how many rows it made null. The output of a row that is null, or that does not
/// count, is some value of its type.
#[derive(Debug)]
pub struct Checks<'a> {
    pub(crate) mode: Mode,
    pub(super) active: Option<Bitmap<'a>>,
    nulled: Nulled<'a>,
}

/// A bit for each row that a kernel makes null.
#[derive(Debug)]
enum Nulled<'a> {
    Given(&'a mut [u64]),
    /// Empty until there is such a row, which most batches lack.
    Lazy(&'a mut Vec<u64>),
}

impl Nulled<'_> {
    fn set(&mut self, row: usize, rows: usize) {
        let words = match self {
            Self::Given(words) => &mut **words,
            Self::Lazy(words) => {
                words.resize(rows.div_ceil(BLOCK), 0);
                words
            }
        };
        words[row / BLOCK] |= 1 << (row % BLOCK);
    }
}

impl<'a> Checks<'a> {
    /// The kernel sets a bit of `nulled` for each row that it makes null, and clears the others. That takes a word
    /// for every 64 rows. In ANSI mode it may be empty, unless floats are cast to decimals.
    pub fn new(mode: Mode, nulled: &'a mut [u64]) -> Self {
        Self { mode, active: None, nulled: Nulled::Given(nulled) }
    }

    /// The same with an empty vector, which stays so unless a row becomes null.
    #[inline]
    pub(crate) fn lazy(mode: Mode, nulled: &'a mut Vec<u64>) -> Self {
        Self { mode, active: None, nulled: Nulled::Lazy(nulled) }
    }

    /// ANSI mode: the first row without a result is an error.
    pub fn ansi() -> Self {
        Self::new(Mode::Ansi, &mut [])
    }

    /// Only the rows whose bit is set can fail. Clear the bits of nulls, and of rows that a branch did not select.
    pub fn on(self, active: impl Into<Option<Bitmap<'a>>>) -> Self {
        Self { active: active.into(), ..self }
    }

    pub(super) fn make_null(&mut self, row: usize, rows: usize) {
        self.nulled.set(row, rows);
    }

    #[inline]
    pub(super) fn start(&mut self, rows: usize, nulls_in_ansi_mode: bool) -> Result<()> {
        if let Nulled::Given(nulled) = &mut self.nulled {
            let words = rows.div_ceil(BLOCK);
            if self.mode != Mode::Ansi || nulls_in_ansi_mode {
                check_room("the bitmap of nulled rows", nulled.len(), words)?;
            }
            nulled.iter_mut().take(words).for_each(|word| *word = 0);
        }
        check_mask(self.active, rows)
    }
}
