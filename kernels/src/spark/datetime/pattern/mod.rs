//! Spark's datetime patterns, which are those of Java's `DateTimeFormatter` in the locale of the United States.

mod format;
mod layout;
mod parse;

use self::layout::Layout;

/// A pattern such as `yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]`, as Spark reads it unless its parser policy is `LEGACY`.
///
/// | Letters | Up to |
/// |---|---|
/// | `a` | 1 |
/// | `d`, `H`, `h`, `K`, `k`, `m`, `s`, and to format `q` | 2 |
/// | `D`, `Z` (and 5 of these) | 3 |
/// | `M`, `L`, and to format `E` and `Q` | 4 |
/// | `X`, `x` | 5 |
/// | `y` | 6 |
/// | `S` | 9 |
///
/// Other text is printable ASCII or from the scripts of East Asia, in quotes or not. Optional sections do not nest.
///
/// ```
/// use farro_kernels::spark::datetime::{DAY, Pattern, Zone};
/// use farro_kernels::text::TextWriter;
///
/// let (pattern, mut out) = (Pattern::new("d MMM yyyy").unwrap(), TextWriter::default());
/// pattern.format(31 * DAY, &Zone::UTC, &mut out);
/// assert_eq!(out.into_bytes(), b"1 Feb 1970");
/// assert_eq!(pattern.parse(b"2 JAN 1970", &Zone::UTC), Some(DAY.into()));
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    items: Vec<Item>,
    layout: Option<Layout>,
    /// Whether a text that fits the layout reads by it. Java gives some digits of adjacent numbers to the wrong one.
    parses_by_layout: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Field {
    Year,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Weekday,
    /// From 0 to 23.
    Hour,
    /// From 1 to 24.
    ClockHour,
    /// From 0 to 11.
    HourOfHalfDay,
    /// From 1 to 12.
    ClockHourOfHalfDay,
    /// 1 for AM, and 2 for PM.
    HalfDay,
    Minute,
    Second,
    Nano,
    Offset,
}

/// When a number has a sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    Never,
    IfNegative,
    /// Also if it has more digits than its least.
    IfWide,
}

#[derive(Clone, Copy, Debug)]
struct Number {
    field: Field,
    least: usize,
    most: usize,
    sign: Sign,
    /// The digits that it leaves to the numbers of a fixed width that follow it at once.
    reserved: usize,
}

#[derive(Clone, Debug)]
enum Item {
    Literal(Vec<u8>),
    Number(Number),
    /// Two digits, for a year from 2000 to 2099.
    ShortYear,
    /// The name of each value, from 1.
    Name(Field, &'static [&'static str]),
    /// So many digits, or when parsing up to so many.
    Fraction(usize),
    /// As so many `X`s write it, but for the text of a zero.
    Offset(usize, &'static str),
    Optional(Vec<Item>),
}

#[rustfmt::skip]
const MONTHS: [[&str; 12]; 2] = [
    ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
    ["January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"],
];
const WEEKDAYS: [[&str; 7]; 2] = [
    ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
];
const QUARTERS: [[&str; 4]; 2] =
    [["Q1", "Q2", "Q3", "Q4"], ["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"]];

impl Item {
    fn of_letter(letter: u8, count: usize) -> Option<Self> {
        let number = |field, most, sign| Self::Number(Number { field, least: count, most, sign, reserved: 0 });
        let plain =
            |field| if count == 1 { number(field, 19, Sign::IfNegative) } else { number(field, 2, Sign::Never) };
        Some(match (letter, count) {
            (b'y', 2) => Self::ShortYear,
            (b'y', 1 | 3) => number(Field::Year, 19, Sign::IfNegative),
            (b'y', 4..=6) => number(Field::Year, 19, Sign::IfWide),
            (b'Q' | b'q', 1 | 2) => plain(Field::Quarter),
            (b'Q', 3 | 4) => Self::Name(Field::Quarter, &QUARTERS[count - 3]),
            (b'M' | b'L', 1 | 2) => plain(Field::Month),
            (b'M' | b'L', 3 | 4) => Self::Name(Field::Month, &MONTHS[count - 3]),
            (b'd', 1 | 2) => plain(Field::Day),
            (b'D', 1) => plain(Field::DayOfYear),
            (b'D', 2 | 3) => number(Field::DayOfYear, 3, Sign::Never),
            (b'E', 1..=4) => Self::Name(Field::Weekday, &WEEKDAYS[count / 4]),
            (b'a', 1) => Self::Name(Field::HalfDay, &["AM", "PM"]),
            (b'H', 1 | 2) => plain(Field::Hour),
            (b'k', 1 | 2) => plain(Field::ClockHour),
            (b'K', 1 | 2) => plain(Field::HourOfHalfDay),
            (b'h', 1 | 2) => plain(Field::ClockHourOfHalfDay),
            (b'm', 1 | 2) => plain(Field::Minute),
            (b's', 1 | 2) => plain(Field::Second),
            (b'S', 1..=9) => Self::Fraction(count),
            (b'X', 1..=5) | (b'Z', 5) => Self::Offset(count, "Z"),
            (b'x', 1..=5) => Self::Offset(count, ["+00", "+0000", "+00:00", "+0000", "+00:00"][count - 1]),
            (b'Z', 1..=3) => Self::Offset(2, "+0000"),
            _ => return None,
        })
    }

    /// Its digits, if it always parses as many.
    fn fixed_width(&self) -> Option<usize> {
        match *self {
            Self::Number(Number { least, most, sign: Sign::Never, .. }) if least == most => Some(least),
            Self::ShortYear => Some(2),
            Self::Fraction(1) => Some(1),
            _ => None,
        }
    }

    fn can_parse(&self) -> bool {
        match self {
            Self::Number(Number { field, .. }) | Self::Name(field, _) => {
                !matches!(field, Field::Quarter | Field::Weekday)
            }
            Self::Optional(items) => items.iter().all(Self::can_parse),
            _ => true,
        }
    }
}

/// Reads items up to the end, or in an optional section up to its bracket.
fn read_items(text: &mut &[u8], is_optional: bool) -> Option<Vec<Item>> {
    let mut items = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let whole = std::mem::replace(text, rest);
        items.push(match first {
            b']' if is_optional => return Some(reserve_digits(items)),
            b'[' if !is_optional => Item::Optional(read_items(text, true)?),
            b'[' | b']' | b'{' | b'}' | b'#' => return None,
            b'\'' => {
                let (quoted, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\'')?);
                *text = &after[1..];
                (!quoted.is_empty() && !text.starts_with(b"'")).then(|| Item::Literal(quoted.into()))?
            }
            _ if first.is_ascii_alphabetic() => {
                let count = whole.iter().take_while(|&&byte| byte == first).count();
                *text = &whole[count..];
                Item::of_letter(first, count)?
            }
            _ => Item::Literal(vec![first]),
        });
    }
    (!is_optional).then(|| reserve_digits(items))
}

/// Of adjacent numbers, only the last of a varying width leaves digits to those after it.
fn reserve_digits(mut items: Vec<Item>) -> Vec<Item> {
    for at in 0..items.len() {
        let widths: Vec<_> = items[at + 1..].iter().map_while(Item::fixed_width).collect();
        let is_last = !matches!(items.get(at + 1 + widths.len()), Some(Item::Number(_)));
        if let (Item::Number(number), true) = (&mut items[at], is_last) {
            number.reserved = if number.least == number.most { 0 } else { widths.iter().sum() };
        }
    }
    items
}

impl Pattern {
    /// `None` for a pattern outside the table above, valid or not.
    pub fn new(pattern: &str) -> Option<Self> {
        // Parsing ignores case, and these scripts have none.
        let is_known = |character| matches!(character, ' '..='~' | '\u{3000}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}');
        let items = read_items(&mut pattern.as_bytes(), false).filter(|_| pattern.chars().all(is_known))?;
        let layout = Layout::new(&items);
        let parses_by_layout = layout.as_ref().is_some_and(|layout| parse::read(&items, layout.example()).is_some());
        Some(Self { items, layout, parses_by_layout })
    }

    /// Whether Spark parses by it, and does not only format.
    pub fn can_parse(&self) -> bool {
        self.items.iter().all(Item::can_parse)
    }
}
