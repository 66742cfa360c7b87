//! Where Java's own case mappings may not be ICU's, which [`text`](crate::text) follows.

use arrow_array::Array;

use crate::text::TextColumn;
use crate::{Error, Result, map};

/// A change of case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mapping {
    /// [`upper`](crate::text::upper).
    Upper,
    /// [`lower`](crate::text::lower).
    Lower,
    /// [`title`](crate::text::title), for which Spark lowers the string and then raises one UTF-16 unit of each word.
    Title,
}

/// The rows of an array of views that Java 17 or a later one may map otherwise than Unicode 16 does, in order.
///
/// Those are not UTF-8, or have a letter whose case pair is later than Unicode 13, a capital sigma to lower, or a word
/// whose first letter has no simple title case.
///
/// ```
/// use farro_kernels::arrow::array::StringViewArray;
/// use farro_kernels::spark::string::{Mapping, undecided_case};
///
/// let words = StringViewArray::from(vec!["Élan", "ΟΔΟΣ", "ßa"]);
/// assert_eq!(undecided_case(&words, Mapping::Lower)?, [1]);
/// assert_eq!(undecided_case(&words, Mapping::Title)?, [1, 2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn undecided_case(strings: &dyn Array, mapping: Mapping) -> Result<Vec<u32>> {
    let (column, mut undecided) = (TextColumn::new(&strings)?, Vec::new());
    if !column.is_ascii() {
        map::visit_valid::<Error>(strings.len(), strings.nulls().cloned(), |row| {
            let text = column.get(row);
            if !text.is_ascii() && !simdutf8::basic::from_utf8(text.bytes()).is_ok_and(|it| is_decided(it, mapping)) {
                undecided.push(row as u32);
            }
            Ok(true)
        })?;
    }
    Ok(undecided)
}

fn is_decided(text: &str, mapping: Mapping) -> bool {
    // Java ends a word, and so makes a sigma final, by the rules of its `BreakIterator`.
    let is_open = |letter| is_paired_lately(letter) || (letter == 'Σ' && mapping != Mapping::Upper);
    let mut initials = text.split(' ').filter_map(|word| word.chars().next());
    !text.chars().any(is_open) && (mapping != Mapping::Title || initials.all(has_simple_title))
}

/// True of every letter that Unicode 14 to 17 gave a case pair.
fn is_paired_lately(letter: char) -> bool {
    matches!(
        u32::from(letter),
        0x19B | 0x264 | 0x1C89 | 0x1C8A | 0x2C2F | 0x2C5F | 0xA7C0..0xA7E0 | 0x10570..0x105C0 | 0x10D50..0x10D90 | 0x16EA0..0x16EE0
    )
}

/// Whether its title case is one unit, and also that of its lower case. Georgian's capitals are no title case.
fn has_simple_title(letter: char) -> bool {
    let raised = || letter.to_lowercase().flat_map(char::to_uppercase);
    letter.is_ascii()
        || match letter.len_utf16() {
            1 => raised().count() == 1 && raised().eq(letter.to_uppercase()) && !('Ა'..='Ჿ').contains(&letter),
            _ => raised().eq([letter]) && letter.to_lowercase().eq([letter]),
        }
}
