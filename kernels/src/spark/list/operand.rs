//! The operands of the kernels on lists and maps, row by row.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, Datum};
use arrow_buffer::{BooleanBuffer, NullBuffer, OffsetBuffer};

use crate::bitmap::{BLOCK, Bitmap};
use crate::datum::Side;
use crate::error::check_len;
use crate::spark::values::integers;
use crate::{Error, Result};

const OPERATION: &str = "a kernel on lists";

/// The number of rows of a call, and those of them in which an operand is null.
pub fn shape(operands: &[&dyn Datum]) -> Result<(usize, Option<NullBuffer>)> {
    let rows = row_count(operands)?;
    Ok((rows, any_null(operands, rows)))
}

pub fn row_count(operands: &[&dyn Datum]) -> Result<usize> {
    let sides = operands.iter().map(|&operand| Side::new(operand)).collect::<Result<Vec<_>>>()?;
    let mut lengths = sides.iter().filter(|side| !side.scalar).map(|side| side.array.len());
    let rows = lengths.next().unwrap_or(1);
    lengths.try_for_each(|length| check_len("an operand", length, rows)).map(|()| rows)
}

pub fn any_null(operands: &[&dyn Datum], rows: usize) -> Option<NullBuffer> {
    operands.iter().fold(None, |all, operand| {
        let (array, is_scalar) = operand.get();
        let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        let nulls = nulls.map(|nulls| if is_scalar { NullBuffer::new_null(rows) } else { nulls });
        NullBuffer::union(all.as_ref(), nulls.as_ref())
    })
}

/// Which of an operand's values each row has.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    Each,
    Scalar,
    Keys(&'a [i32]),
}

impl Rows<'_> {
    pub fn of(operand: &dyn Datum) -> Self {
        if operand.get().1 { Self::Scalar } else { Self::Each }
    }

    #[inline(always)]
    pub fn index(self, row: usize) -> usize {
        match self {
            Self::Each => row,
            Self::Scalar => 0,
            Self::Keys(keys) => keys[row] as usize,
        }
    }
}

/// Lists, or maps as the lists of their entries.
#[derive(Clone)]
pub struct Lists<'a> {
    offsets: &'a [i32],
    pub rows: Rows<'a>,
    /// From the first list's first item to the last one's last. Some may lie under a null.
    pub items: ArrayRef,
}

impl<'a> Lists<'a> {
    pub fn new(operand: &'a dyn Datum) -> Result<Self> {
        match operand.get() {
            (array, false) if let Some(coded) = array.as_dictionary_opt::<Int32Type>() => {
                Ok(Self { rows: Rows::Keys(coded.keys().values()), ..Self::of(coded.values().as_ref())? })
            }
            (array, _) => Ok(Self { rows: Rows::of(operand), ..Self::of(array)? }),
        }
    }

    pub fn of(array: &'a dyn Array) -> Result<Self> {
        let (offsets, items): (_, &dyn Array) = match (array.as_list_opt::<i32>(), array.as_map_opt()) {
            (Some(lists), _) => (lists.value_offsets(), lists.values().as_ref()),
            (_, Some(maps)) => (maps.value_offsets(), maps.entries()),
            _ => return Err(Error::unsupported(OPERATION, array.data_type())),
        };
        let (first, last) = (offsets[0] as usize, offsets[offsets.len() - 1] as usize);
        Ok(Self { offsets, rows: Rows::Each, items: items.slice(first, last - first) })
    }

    /// The same lists with one field of their items, which are structs. It may have anything under a null struct.
    pub fn column(&self, index: usize) -> Result<Self> {
        let column = self.items.as_struct_opt().and_then(|structs| structs.columns().get(index));
        let items = column.ok_or_else(|| Error::unsupported(OPERATION, self.items.data_type()))?.clone();
        Ok(Self { offsets: self.offsets, rows: self.rows, items })
    }

    /// Where a row's items are among [`Self::items`].
    #[inline(always)]
    pub fn range(&self, row: usize) -> Range<usize> {
        let (index, first) = (self.rows.index(row), self.offsets[0]);
        (self.offsets[index] - first) as usize..(self.offsets[index + 1] - first) as usize
    }

    /// The offsets into [`Self::items`].
    pub fn offsets(&self) -> OffsetBuffer<i32> {
        OffsetBuffer::new(self.offsets.iter().map(|offset| offset - self.offsets[0]).collect())
    }

    /// Which items are null.
    pub fn null_items(&self) -> Marks {
        Marks(self.items.logical_nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| !nulls.inner()))
    }
}

/// Some of the items. Without a bitmap, it has none.
pub struct Marks(pub Option<BooleanBuffer>);

impl Marks {
    #[inline(always)]
    pub fn has(&self, item: usize) -> bool {
        self.0.as_ref().is_some_and(|bits| bits.value(item))
    }

    #[inline(always)]
    pub fn first(&self, among: Range<usize>) -> Option<usize> {
        let (bits, mut at) = (Bitmap::from(self.0.as_ref()?), among.start);
        while at < among.end {
            match bits.word(at / BLOCK) >> (at % BLOCK) {
                0 => at += BLOCK - at % BLOCK,
                word => return Some(at + word.trailing_zeros() as usize).filter(|&found| found < among.end),
            }
        }
        None
    }
}

/// Signed integers of any width.
pub struct Integers<'a>(Cow<'a, [i64]>, Rows<'a>);

impl<'a> Integers<'a> {
    pub fn new(operand: &'a dyn Datum) -> Result<Self> {
        let array = operand.get().0;
        let values = integers(array).ok_or_else(|| Error::unsupported(OPERATION, array.data_type()))?;
        Ok(Self(values, Rows::of(operand)))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> i64 {
        self.0[self.1.index(row)]
    }
}
