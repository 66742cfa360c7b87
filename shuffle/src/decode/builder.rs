//! The buffers of the output batch.

use std::ops::Range;

use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::schema::DataType;

use super::input::Destination;
use super::integers::Rows;
use super::layout::{Layout, Sections};
use crate::bits::Bits;
use crate::padded::Padded;
use crate::shape::{Kind, Shape, child_fields};

/// The memory of a payload this long is used again, if its batch has been dropped by then. That spares zeroing it.
const RECLAIMED_LEN: usize = 256 << 10;

/// All the memory of a payload, and the part that no batch has yet.
struct Handed {
    memory: Buffer,
    rest: Range<usize>,
}

/// One node of the batch that is being filled.
pub(super) struct Builder {
    node: usize,
    /// Has no dictionary in it.
    pub data_type: DataType,
    pub kind: Kind,
    pub len: usize,
    /// Empty until there is a null.
    pub valid: Bits,
    pub booleans: Bits,
    /// Fixed-width values, views, or `u32` offsets.
    pub values: Padded,
    /// The bytes of strings.
    pub bytes: Padded,
    /// Whether those are text that has been all ASCII so far, which spares the check for UTF-8.
    pub ascii: bool,
    /// A bulk payload arrives in the *payload*, which is `bytes` for strings and `values` for the rest, before its rows
    /// are read. So many of its bytes are still to be.
    ahead: usize,
    /// In place of the payload's buffer, once a batch has been handed a large part of that.
    handed: Option<Handed>,
    pub children: Vec<Builder>,
}

impl Handed {
    /// A buffer that holds the rest.
    #[cold]
    fn reclaim(self) -> Padded {
        match Padded::reclaim(self.memory) {
            Ok(mut buffer) => {
                buffer.with_slack_mut().copy_within(self.rest.clone(), 0);
                buffer.advance::<u8>(self.rest.len());
                buffer
            }
            Err(memory) => {
                let mut buffer = Padded::with_capacity(self.rest.end + self.rest.end / 8);
                buffer.extend(&memory[self.rest]);
                buffer
            }
        }
    }
}

impl Builder {
    pub fn new(data_type: &DataType, shape: &Shape) -> Self {
        let children = child_fields(data_type).iter().zip(&shape.children);
        Self {
            node: shape.id,
            data_type: data_type.clone(),
            kind: shape.kind,
            len: 0,
            valid: Bits::default(),
            booleans: Bits::default(),
            values: Padded::default(),
            bytes: Padded::default(),
            ascii: data_type.is_string(),
            ahead: 0,
            handed: None,
            children: children.map(|(field, shape)| Self::new(field.data_type(), shape)).collect(),
        }
    }

    pub fn has_views(&self) -> bool {
        matches!(self.data_type, DataType::Utf8View | DataType::BinaryView)
    }

    /// Notes that strings will be cut from `bytes`.
    #[inline]
    pub fn check_ascii(&mut self, bytes: &[u8]) {
        self.ascii = self.ascii && bytes.is_ascii();
    }

    fn payload(&mut self) -> &mut Padded {
        if self.kind == Kind::Bytes { &mut self.bytes } else { &mut self.values }
    }

    /// Keeps the next `len` bytes of a bulk payload, and returns where they start.
    pub fn keep_bulk(&mut self, len: usize) -> usize {
        self.ahead -= len;
        let end = self.handed.as_ref().map(|handed| handed.rest.len()).unwrap_or_else(|| self.payload().len());
        end - self.ahead - len
    }

    /// The payload of strings, followed by slack.
    #[inline]
    pub fn text(&self) -> &[u8] {
        self.handed.as_ref().map_or(self.bytes.with_slack(), |handed| &handed.memory[handed.rest.start..])
    }

    /// The payload of the rows that have been read. That of the block's other rows stays where it is.
    pub fn take_payload(&mut self) -> Buffer {
        let mut handed = match self.handed.take() {
            Some(handed) => handed,
            None if self.ahead == 0 && self.payload().len() < RECLAIMED_LEN => return self.payload().take_buffer(),
            None => {
                let mut payload = std::mem::take(self.payload());
                payload.trim();
                Handed { rest: 0..payload.len(), memory: payload.into_buffer() }
            }
        };
        let payload = handed.memory.slice_with_length(handed.rest.start, handed.rest.len() - self.ahead);
        handed.rest.start += payload.len();
        // An engine may count all of a buffer's memory for each batch that has a part of it.
        let is_sliver = payload.len() < handed.rest.end / 4;
        self.handed = Some(handed);
        if is_sliver { Buffer::from_slice_ref(&*payload) } else { payload }
    }

    /// Makes the payload one that can grow.
    #[inline]
    pub fn reclaim(&mut self) {
        if let Some(handed) = self.handed.take() {
            *self.payload() = handed.reclaim();
        }
    }

    /// The offsets, which begin with 0.
    pub fn offsets(&mut self) -> &mut Padded {
        if self.values.len() == 0 {
            self.values.push(0u32);
        }
        &mut self.values
    }

    #[inline]
    pub fn append_validity(&mut self, layout: &Layout, sections: &Sections, rows: &Rows) {
        if self.valid.0.len() == 0 {
            if rows.present == rows.len {
                return;
            }
            self.valid.fill(0, true, self.len);
        }
        match rows.valid {
            None => self.valid.fill(self.len, rows.present > 0, rows.len),
            Some(_) => self.valid.append(self.len, sections.from(layout.bitmap), layout.row, rows.len),
        }
    }
}

/// The builders of a batch's columns.
pub(super) struct Builders {
    pub columns: Vec<Builder>,
    pub batch_rows: usize,
}

impl Builders {
    fn node(&mut self, node: usize) -> &mut Builder {
        let mut siblings = &mut self.columns;
        loop {
            let index = siblings.partition_point(|builder| builder.node <= node) - 1;
            let builder = &mut siblings[index];
            if builder.node == node {
                return builder;
            }
            siblings = &mut builder.children;
        }
    }
}

impl Destination for Builders {
    fn begin(&mut self, rows: usize, payloads: &[(usize, usize)]) {
        /// The most that is set aside on the word of one block.
        const EXPECTED_LEN: usize = 16 << 20;
        let batch_rows = self.batch_rows;
        for &(node, len) in payloads {
            let builder = self.node(node);
            builder.reclaim();
            builder.ahead = len;
            // With room for the whole batch, no byte moves again.
            if builder.payload().capacity() < RECLAIMED_LEN {
                builder.payload().reserve(
                    (len / rows).saturating_mul(batch_rows.saturating_add(rows)).min(EXPECTED_LEN / payloads.len()),
                );
            }
        }
    }

    fn buffer(&mut self, node: usize, len: usize) -> &mut Padded {
        let payload = self.node(node).payload();
        payload.reserve_doubling(len);
        payload
    }
}
