//! Arrays with offsets, built a block at a time.

use std::sync::Arc;

use arrow_array::types::{BinaryType, ByteArrayType, LargeBinaryType, LargeUtf8Type, Utf8Type};
use arrow_array::{ArrayRef, GenericByteArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;

use crate::bitmap::BLOCK;
use crate::slice::text::spans::Lanes;
use crate::{Error, Result};

/// The offsets so far, from zero.
pub(super) enum Ends {
    Small(Vec<i32>),
    Large(Vec<i64>),
}

impl Ends {
    pub fn new(data_type: &DataType, rows: usize) -> Self {
        fn started<O: Default>(rows: usize) -> Vec<O> {
            let mut offsets = Vec::with_capacity(rows + 1);
            offsets.push(O::default());
            offsets
        }
        match data_type {
            DataType::LargeUtf8 | DataType::LargeBinary => Self::Large(started(rows)),
            _ => Self::Small(started(rows)),
        }
    }

    /// Appends `count` rows, which end at `ends` among the `bytes` that follow the rows before them.
    #[inline]
    pub fn push(&mut self, ends: &Lanes, count: usize, bytes: &[u8]) -> Result<()> {
        let ends = &ends[..count.min(BLOCK)];
        match self {
            Self::Small(offsets) if bytes.len() <= i32::MAX as usize => {
                let start = offsets[offsets.len() - 1];
                offsets.extend(ends.iter().map(|&end| start + end as i32));
            }
            Self::Large(offsets) if bytes.len() - offsets[offsets.len() - 1] as usize <= u32::MAX as usize => {
                let start = offsets[offsets.len() - 1];
                offsets.extend(ends.iter().map(|&end| start + i64::from(end)));
            }
            _ => return Err(Error::TooLong(i32::MAX as usize)),
        }
        Ok(())
    }

    pub fn into_buffer(self) -> Buffer {
        match self {
            Self::Small(offsets) => Buffer::from_vec(offsets),
            Self::Large(offsets) => Buffer::from_vec(offsets),
        }
    }
}

/// The bytes as a buffer, without holding on to much more room than they take.
pub(super) fn buffer(mut bytes: Vec<u8>) -> Buffer {
    if bytes.len() + 4096 < bytes.capacity() / 4 {
        bytes.shrink_to_fit();
    }
    Buffer::from_vec(bytes)
}

/// # Safety
/// The type has offsets. They are of its width, ascend and lie inside `bytes`, `nulls` is as long as the rows are, and
/// each row is UTF-8 if the type says so.
pub(super) unsafe fn array(
    data_type: &DataType,
    offsets: Buffer,
    bytes: Vec<u8>,
    nulls: Option<NullBuffer>,
) -> ArrayRef {
    unsafe fn typed<T: ByteArrayType>(offsets: Buffer, bytes: Buffer, nulls: Option<NullBuffer>) -> ArrayRef {
        // SAFETY: the caller vouches for all that the checked constructors check.
        unsafe {
            Arc::new(GenericByteArray::<T>::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes, nulls))
        }
    }
    let typed = match data_type {
        DataType::Utf8 => typed::<Utf8Type>,
        DataType::LargeUtf8 => typed::<LargeUtf8Type>,
        DataType::LargeBinary => typed::<LargeBinaryType>,
        _ => typed::<BinaryType>,
    };
    // SAFETY: the caller vouches for it.
    unsafe { typed(offsets, buffer(bytes), nulls) }
}
