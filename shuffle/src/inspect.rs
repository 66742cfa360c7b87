//! What blocks hold, without decoding their values.

use std::collections::BTreeMap;
use std::io::Read;

use farro_kernels::arrow::schema::Schema;

use crate::decode::{Destination, Form, Input, Layout, Storage};
use crate::format::{encoding, nulls};
use crate::padded::Padded;
use crate::shape::{Kind, Shape, Shapes};
use crate::{ReadOptions, Result};

/// Totals over any number of blocks of one schema.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # use farro_shuffle::{MemorySink, Partitioning, WriteOptions, Writer};
/// # let batch = record_batch!(("id", Int64, [1, 2, 1]))?;
/// # let mut writer = Writer::new(batch.schema(), Partitioning::single(), MemorySink::new(), WriteOptions::default())?;
/// # writer.push(&batch)?;
/// # let (output, _) = writer.finish()?;
/// use farro_shuffle::{ReadOptions, Statistics};
///
/// let mut totals = Statistics::default();
/// totals.add(output.read(0..1)?, &batch.schema(), &ReadOptions::default())?;
/// assert_eq!((totals.blocks, totals.rows), (1, 3));
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct Statistics {
    /// The number of blocks.
    pub blocks: u64,
    /// Their rows.
    pub rows: u64,
    /// Their bytes, as stored.
    pub bytes: u64,
    /// The blocks by the name of their codec. A block in which nothing shrank counts under `none`.
    pub codecs: BTreeMap<&'static str, u64>,
    /// By top-level column.
    pub columns: Vec<ColumnStatistics>,
}

/// Totals for one column, with all that is nested in it.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct ColumnStatistics {
    /// Its bytes after the light encodings, and before the codec.
    pub encoded_bytes: u64,
    /// Its values by encoding: `null`, `constant`, `bit-packed`, `delta`, `runs`, `multiples`, `decimal floats`,
    /// `plain`, `nibbles`, `hex`, `symbols` or `dictionary`. Lists and structs count by the values in them.
    pub encodings: BTreeMap<&'static str, u64>,
}

impl Statistics {
    /// Verifies the checksum and the structure of every block in `source`, and adds it to the totals.
    pub fn add(&mut self, mut source: impl Read, schema: &Schema, options: &ReadOptions) -> Result<()> {
        let shapes = Shapes::of(schema)?;
        self.columns.resize(shapes.columns.len(), ColumnStatistics::default());
        farro_kernels::Level::current()?;
        let (mut input, bulk) = (Input::new(&shapes, options), &mut Discard::default());
        loop {
            let Some(block) = input.advance(&shapes, bulk)? else {
                if input.ended() {
                    return Ok(());
                }
                input.fill(&mut source, bulk)?;
                continue;
            };
            self.blocks += 1;
            self.rows += block.header.rows as u64;
            self.bytes += block.len as u64;
            *self.codecs.entry(crate::Codec::NAMES[usize::from(block.header.codec)]).or_default() += 1;
            for (column, shape) in self.columns.iter_mut().zip(&shapes.columns) {
                column.add(shape, &input.layouts);
            }
        }
    }
}

/// Takes bulk payloads a piece at a time, and keeps none.
#[derive(Default)]
struct Discard(Padded);

impl Destination for Discard {
    fn begin(&mut self, _: usize, _: &[(usize, usize)]) {}

    fn buffer(&mut self, _: usize, _: usize) -> &mut Padded {
        self.0.clear();
        &mut self.0
    }
}

impl ColumnStatistics {
    fn add(&mut self, shape: &Shape, layouts: &[Layout]) {
        let layout = &layouts[shape.id];
        self.encoded_bytes += layout.size as u64;
        shape.children.iter().for_each(|child| self.add(child, layouts));
        if layout.len == 0 || matches!(shape.kind, Kind::List | Kind::Group(_)) {
            return;
        }
        let name = match layout.encoding {
            _ if layout.nulls == nulls::ALL => "null",
            encoding::INTEGERS if matches!(layout.integers.form, Form::Steps | Form::WideSteps { .. }) => "delta",
            encoding::INTEGERS if layout.integers.form != Form::Values => "runs",
            encoding::PLAIN => match layout.bytes.storage {
                Storage::Stored(_) | Storage::Bulk => "plain",
                Storage::Nibbles { .. } => "nibbles",
                Storage::Hex(_) => "hex",
                Storage::Symbols { .. } => "symbols",
            },
            encoding::DECIMAL_FLOATS => "decimal floats",
            encoding::MULTIPLES => "multiples",
            encoding::INTEGERS if layout.integers.width == 0 => "constant",
            encoding::INTEGERS if layout.integers.width < 64 => "bit-packed",
            encoding::DICTIONARY => "dictionary",
            _ => "plain",
        };
        *self.encodings.entry(name).or_default() += layout.len as u64;
    }
}
