//! The narrow form in which the writer holds values.

use std::borrow::Cow;
use std::ops::Range;

use farro_kernels::slice::pack;

use crate::Result;
use crate::cache::prefetch;
use crate::padded::Padded;
use crate::shape::{Kind, Shape};

/// The values of one node of the schema.
pub(crate) struct Column {
    /// A byte per value, 0 for a null. Absent if nothing is null, or if the values are [`Codes`].
    pub valid: Option<Vec<u8>>,
    pub values: Values,
}

pub(crate) enum Values {
    /// The null type.
    Nothing,
    /// Integers or booleans that lie close together: a value is `base + code`, wrapping.
    Narrow {
        base: i64,
        codes: Codes,
    },
    /// Integers that fit 64 bits.
    Wide(Vec<i64>),
    /// Fixed-width values as Arrow has them.
    Raw(Padded),
    /// Strings as entries of the node's [`Dictionary`](super::Dictionary), of which none is longer than `longest`.
    Dictionary {
        codes: Codes,
        longest: usize,
    },
    /// Strings between `u32` offsets. A null is empty.
    Bytes {
        offsets: Padded,
        bytes: Padded,
        longest: usize,
    },
    /// Lists between `u32` offsets. A null is empty.
    List {
        offsets: Padded,
        items: Box<Column>,
    },
    Group(Vec<Column>),
}

/// Small numbers, of which 0 stands for null. So one gather moves a value together with its validity.
pub(crate) struct Codes {
    data: Padded,
    /// The size of a stored code in bytes.
    width: usize,
    /// No code is greater. It is 0 if all are null.
    pub max: u32,
    /// False only if no code is 0.
    pub nulls: bool,
}

/// How to store codes.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Storage {
    /// In the fewest bytes that hold them, for rows that have to wait.
    Compact,
    /// As `u32`, for rows that are about to be encoded.
    Words,
}

impl Codes {
    /// The codes at `rows`, with `shift` added to those that are not null. `max` is the greatest after the shift.
    pub fn gather(codes: &[u32], rows: &[u32], shift: u32, max: u32, nulls: bool, storage: Storage) -> Result<Self> {
        let width = match (storage, max) {
            (Storage::Compact, ..=0xff) => 1,
            (Storage::Compact, ..=0xffff) => 2,
            _ => 4,
        };
        let mut data = Padded::with_capacity(rows.len() * width);
        match width {
            1 => pack::gather::<u8>(codes, rows, shift, data.room(rows.len()))?,
            2 => pack::gather::<u16>(codes, rows, shift, data.room(rows.len()))?,
            _ => pack::gather::<u32>(codes, rows, shift, data.room(rows.len()))?,
        }
        data.advance::<u8>(rows.len() * width);
        Ok(Self { data, width, max, nulls })
    }

    /// Codes that lie as `u32` in `data`.
    pub fn of_words(data: Padded, max: u32, nulls: bool) -> Self {
        Self { data, width: size_of::<u32>(), max, nulls }
    }

    #[inline]
    pub fn get(&self, row: usize) -> u32 {
        match self.width {
            1 => self.data.with_slack::<u8>()[row].into(),
            2 => self.data.with_slack::<u16>()[row].into(),
            _ => self.data.with_slack::<u32>()[row],
        }
    }

    /// Appends the codes of `rows` to `out` as `u32`, with `shift` added to those that are not null.
    pub fn append_to(&self, rows: Range<usize>, shift: u32, out: &mut Padded) -> Result<()> {
        let (start, len) = (rows.start, rows.len());
        match self.width {
            1 => pack::rebase(&self.data.with_slack::<u8>()[start..], len, shift, out.room(len))?,
            2 => pack::rebase(&self.data.with_slack::<u16>()[start..], len, shift, out.room(len))?,
            _ => pack::rebase(&self.data.with_slack::<u32>()[start..], len, shift, out.room(len))?,
        }
        out.advance::<u32>(len);
        Ok(())
    }

    /// Appends `base + code` for `rows`.
    pub fn append_integers(&self, rows: Range<usize>, base: i64, out: &mut Vec<i64>) {
        fn of<T: pack::Code>(codes: &[T], base: i64, out: &mut Vec<i64>) {
            out.extend(codes.iter().map(|&code| base + i64::from(code.into())));
        }
        match self.width {
            1 => of(&self.data.values::<u8>()[rows], base, out),
            2 => of(&self.data.values::<u16>()[rows], base, out),
            _ => of(&self.data.values::<u32>()[rows], base, out),
        }
    }

    /// For codes that are sorted: the first of `rows` whose code is above `last`.
    #[inline]
    pub fn end_of(&self, rows: Range<usize>, last: u32) -> usize {
        // They are about to be read anyway, so a scan costs less than the cache misses and the branches of a search.
        fn count<T: pack::Code + Ord>(codes: &[T], last: T) -> usize {
            let (steps, rest) = codes.as_chunks::<32>();
            let passed = steps.iter().take_while(|step| step[31] <= last).count();
            let within = |codes: &[T]| usize::from(codes.iter().map(|&code| u8::from(code <= last)).sum::<u8>());
            32 * passed + steps.get(passed).map_or_else(|| within(rest), |step| within(step))
        }
        let last = last.min(self.max);
        rows.start
            + match self.width {
                1 => count(&self.data.values()[rows], last as u8),
                2 => count(&self.data.values()[rows], last as u16),
                _ => count(&self.data.values()[rows], last),
            }
    }

    /// The codes of `rows` as `u32`, followed by slack.
    pub fn words(&self, rows: Range<usize>) -> Result<Cow<'_, [u32]>> {
        let (start, len) = (rows.start, rows.len());
        if self.width == 4 {
            return Ok(self.data.with_slack()[start..].into());
        }
        let mut words = vec![0; len + pack::SLACK];
        match self.width {
            1 => pack::rebase(&self.data.with_slack::<u8>()[start..], len, 0, &mut words)?,
            _ => pack::rebase(&self.data.with_slack::<u16>()[start..], len, 0, &mut words)?,
        }
        Ok(words.into())
    }

    /// Starts to load `rows`, which may pass the end.
    #[inline]
    pub fn prefetch(&self, rows: Range<usize>) {
        let bytes = &self.data.values::<u8>()[rows.start * self.width..];
        prefetch(&bytes[..bytes.len().min(rows.len() * self.width)]);
    }

    pub fn memory(&self) -> usize {
        self.data.capacity()
    }
}

/// The part of the children that belongs to `rows`.
#[inline]
pub(crate) fn span(offsets: &Padded, rows: &Range<usize>) -> Range<usize> {
    let offsets = offsets.values::<u32>();
    offsets[rows.start] as usize..offsets[rows.end] as usize
}

/// The part of a group's children that belongs to `rows`.
pub(crate) fn repeated(shape: &Shape, rows: &Range<usize>) -> Range<usize> {
    let Kind::Group(count) = shape.kind else { unreachable!("only a group repeats its children") };
    rows.start * count..rows.end * count
}

impl From<Values> for Column {
    fn from(values: Values) -> Self {
        Self { valid: None, values }
    }
}

impl Column {
    /// The weight of `rows`: see [`Kind::weight`].
    pub fn weigh(&self, shape: &Shape, rows: Range<usize>) -> usize {
        let own = rows.len() * shape.kind.weight();
        own + match &self.values {
            Values::Dictionary { longest, .. } => rows.len() * longest,
            Values::Bytes { offsets, .. } => span(offsets, &rows).len(),
            Values::List { offsets, items } => items.weigh(&shape.children[0], span(offsets, &rows)),
            Values::Group(children) => {
                children.iter().zip(&shape.children).map(|(child, of)| child.weigh(of, repeated(shape, &rows))).sum()
            }
            _ => 0,
        }
    }

    /// Whether rows may differ in weight.
    pub fn is_uneven(&self) -> bool {
        match &self.values {
            Values::Group(children) => children.iter().any(Self::is_uneven),
            values => matches!(values, Values::Bytes { .. } | Values::List { .. }),
        }
    }

    /// Starts to load what the column itself has for `rows`, apart from the bytes of strings.
    #[inline]
    pub fn prefetch(&self, rows: Range<usize>) {
        self.valid.iter().for_each(|valid| prefetch(&valid[rows.clone()]));
        match &self.values {
            Values::Narrow { codes, .. } | Values::Dictionary { codes, .. } => codes.prefetch(rows),
            Values::Wide(values) => prefetch(&values[rows]),
            Values::Bytes { offsets, .. } | Values::List { offsets, .. } => {
                prefetch(&offsets.with_slack::<u32>()[rows])
            }
            Values::Nothing | Values::Raw(_) | Values::Group(_) => {}
        }
    }

    /// The bytes that the column takes.
    pub fn memory(&self) -> usize {
        let own = size_of::<Self>() + self.valid.as_ref().map_or(0, Vec::capacity);
        own + match &self.values {
            Values::Nothing => 0,
            Values::Narrow { codes, .. } | Values::Dictionary { codes, .. } => codes.memory(),
            Values::Wide(values) => values.capacity() * size_of::<i64>(),
            Values::Raw(bytes) => bytes.capacity(),
            Values::Bytes { offsets, bytes, .. } => offsets.capacity() + bytes.capacity(),
            Values::List { offsets, items } => offsets.capacity() + items.memory(),
            Values::Group(children) => children.iter().map(Self::memory).sum(),
        }
    }
}
