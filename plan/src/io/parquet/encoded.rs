//! Pages in the delta encodings and in `BYTE_STREAM_SPLIT`, which are decoded a batch at a time.

use std::ops::Range;

use farro_kernels::arrow::array::BinaryArray;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::buffer::{Buffer, OffsetBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cast::cast;
use farro_kernels::slice::parquet::DecimalStorage::{Bytes, Int32, Int64};
use farro_kernels::slice::parquet::{DeltaDecoder, DeltaStringDecoder, byte_stream_split};
use parquet::basic::Encoding;

use super::values::{Layout, Values, as_type, decoded};
use crate::{BoxError, batch};

pub(super) struct Encoded {
    decoder: Decoder,
    layout: Layout,
    data_type: DataType,
    /// The values last asked for.
    pub decoded: Option<Values>,
}

enum Decoder {
    Ints(DeltaDecoder<Buffer, i32>),
    Longs(DeltaDecoder<Buffer, i64>),
    Strings(Box<DeltaStringDecoder<Buffer>>),
    Split(Buffer, usize),
}

impl Encoded {
    pub fn supports(encoding: Encoding, layout: Layout) -> bool {
        match (encoding, layout) {
            (Encoding::DELTA_BYTE_ARRAY, Layout::Variable | Layout::Decimal(Bytes(_))) => true,
            (Encoding::DELTA_LENGTH_BYTE_ARRAY, Layout::Variable) => true,
            (Encoding::DELTA_BINARY_PACKED, Layout::Bytes4 | Layout::Bytes8 | Layout::Decimal(Int32 | Int64)) => true,
            (Encoding::BYTE_STREAM_SPLIT, _) => layout.width().is_some(),
            _ => false,
        }
    }

    /// The encoding is one that it [`supports`](Self::supports).
    pub fn new(encoding: Encoding, bytes: Buffer, layout: Layout, data_type: &DataType) -> Result<Self, BoxError> {
        let decoder = match (encoding, layout.width()) {
            // Some writers leave a page of only nulls without even a header.
            (_, width) if bytes.is_empty() => Decoder::Split(bytes, width.unwrap_or(1)),
            (Encoding::BYTE_STREAM_SPLIT, Some(width)) => Decoder::Split(bytes, width),
            (Encoding::DELTA_BYTE_ARRAY, _) => Decoder::Strings(DeltaStringDecoder::with_prefixes(bytes)?.into()),
            (_, None) => Decoder::Strings(DeltaStringDecoder::with_lengths(bytes)?.into()),
            (_, Some(4)) => Decoder::Ints(DeltaDecoder::new(bytes)?),
            _ => Decoder::Longs(DeltaDecoder::new(bytes)?),
        };
        Ok(Self { decoder, layout, data_type: data_type.clone(), decoded: None })
    }

    /// Decodes the values at `positions`, which do not go back.
    pub fn decode(&mut self, positions: Range<usize>) -> Result<(), BoxError> {
        let (count, layout, data_type) = (positions.len(), self.layout, &self.data_type);
        let bytes = match &mut self.decoder {
            Decoder::Ints(deltas) => decoded(|out| deltas.read(positions, out))?,
            Decoder::Longs(deltas) => decoded(|out| deltas.read(positions, out))?,
            Decoder::Split(page, 4) => decoded(|out| byte_stream_split::<i32>(page, 4, positions, out))?,
            Decoder::Split(page, 8) => decoded(|out| byte_stream_split::<i64>(page, 8, positions, out))?,
            Decoder::Split(page, width) => decoded(|out| byte_stream_split::<u8>(page, *width, positions, out))?,
            Decoder::Strings(strings) => {
                let mut ends = vec![0];
                let bytes = decoded(|out| strings.read(positions, &mut ends, out))?;
                let Some(width) = layout.width() else {
                    let views = cast(
                        &BinaryArray::try_new(OffsetBuffer::new(ends.into()), bytes, None)?,
                        &DataType::BinaryView,
                    )?;
                    let views = as_type(views.as_binary_view().clone(), data_type)?;
                    self.decoded = Some(Values::Array(views));
                    return Ok(());
                };
                if ends.iter().enumerate().any(|(values, &end)| end as usize != values * width) {
                    return Err("a value does not have its column's length".into());
                }
                bytes
            }
        };
        self.decoded = Some(match layout {
            Layout::Bytes4 | Layout::Bytes8 => Values::Array(batch::primitive(data_type, bytes, None, count)?),
            _ => Values::new(bytes, count, layout, data_type)?,
        });
        Ok(())
    }
}
