//! From filled buffers to valid Arrow arrays.

use farro_kernels::arrow::array::make_array;
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::{ArrowError, DataType};
use farro_kernels::slice::Strings;
use farro_kernels::slice::text::validate_utf8;

use super::builder::Builder;
use crate::shape::{Kind, check_list_view};

impl Builder {
    /// The array so far. The builder starts afresh.
    pub fn finish(&mut self) -> Result<ArrayData, ArrowError> {
        use DataType::*;
        let children = self.children.iter_mut().map(Self::finish).collect::<Result<_, _>>()?;
        let mut buffers = match (&self.data_type, self.kind) {
            (_, Kind::Null | Kind::Group(_)) => vec![],
            (_, Kind::Boolean) => vec![self.booleans.0.take_buffer()],
            (Utf8View | BinaryView, _) => vec![self.values.take_buffer()],
            (_, Kind::Integer(_) | Kind::Opaque(_)) => vec![self.take_payload()],
            (LargeUtf8 | LargeBinary | LargeList(_), _) => vec![converted(self.offsets().values(), i64::from)],
            (ListView(_), _) => list_views(self.offsets().values(), |offset| offset as i32),
            (LargeListView(_), _) => list_views(self.offsets().values(), i64::from),
            _ => vec![self.offsets().take_buffer()],
        };
        self.values.clear();
        if self.kind == Kind::Bytes {
            buffers.push(self.take_payload());
        }
        let array = ArrayData::builder(self.data_type.clone())
            .len(std::mem::take(&mut self.len))
            .null_bit_buffer((self.valid.0.len() > 0).then(|| self.valid.0.take_buffer()))
            .buffers(buffers)
            .child_data(children);
        if !matches!(self.kind, Kind::List | Kind::Bytes) {
            return array.build();
        }
        let is_doubtful = self.data_type.is_string() && !std::mem::replace(&mut self.ascii, true);
        let array = if is_doubtful { array.data_type(as_binary(&self.data_type)) } else { array };
        // SAFETY: there is one offset or view, and one validity bit, for each value. The offsets are running sums of
        // lengths that were checked to add up to the bytes or items appended, and the decoder keeps a batch below 2^31
        // of those. The views were built from such offsets and the bytes that they point to. Strings are binary, or
        // every byte is ASCII, so that any cut between them is on a character boundary. That leaves the nulls of a
        // list's items, which are checked before the array is handed out.
        let array = unsafe { array.build_unchecked() };
        if is_doubtful {
            return as_text(array, &self.data_type);
        }
        if self.kind == Kind::List {
            array.validate()?;
            array.validate_nulls()?;
            check_list_view(&array)?;
        }
        debug_assert!(array.validate_full().is_ok());
        Ok(array)
    }
}

fn as_binary(text: &DataType) -> DataType {
    match text {
        DataType::Utf8 => DataType::Binary,
        DataType::LargeUtf8 => DataType::LargeBinary,
        _ => DataType::BinaryView,
    }
}

/// A valid binary array as the strings of the same layout.
fn as_text(binary: ArrayData, text: &DataType) -> Result<ArrayData, ArrowError> {
    let array = make_array(binary.clone());
    let strings = Strings::of(&array).expect("a binary array has strings");
    let is_text = validate_utf8(strings, &mut vec![0; array.len().div_ceil(64)])?;
    let array = binary.into_builder().data_type(text.clone());
    // SAFETY: it was valid as binary, and each of its values is UTF-8.
    if is_text { Ok(unsafe { array.build_unchecked() }) } else { array.build() }
}

fn converted<O: ArrowNativeType>(offsets: &[u32], convert: fn(u32) -> O) -> Buffer {
    Buffer::from_vec(offsets.iter().map(|&offset| convert(offset)).collect())
}

fn list_views<O: ArrowNativeType>(offsets: &[u32], convert: fn(u32) -> O) -> Vec<Buffer> {
    let sizes = Vec::from_iter(offsets.windows(2).map(|bounds| bounds[1] - bounds[0]));
    vec![converted(&offsets[..sizes.len()], convert), converted(&sizes, convert)]
}
