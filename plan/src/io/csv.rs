//! CSV files with a header. They store no types, so a scan parses each column as the plan declares it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_csv::ReaderBuilder;
use arrow_csv::reader::{Decoder, Format};
use encoding_rs_io::DecodeReaderBytesBuilder;
use farro_expr::types::zone::UTC;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};

use super::fragment::{Fragment, Morsel, ScanContext};
use super::mapping::ColumnMapping;
use super::read::OpenFile;
use super::source::{BatchSource, Batches, SourceFragment};
use crate::{BoxError, Result, batch};

#[derive(Clone)]
pub(super) struct CsvFile {
    path: PathBuf,
    separator: u8,
    /// Until a scan gives the columns their types, they are of the null type, which conforms to any.
    schema: SchemaRef,
    bytes: u64,
}

impl CsvFile {
    pub fn open(path: &Path) -> Result<Self, BoxError> {
        Self::inferred(path, Some(0))
    }

    /// Every row, in the types that the values suggest.
    pub fn read_all(path: &Path) -> Result<OpenFile, BoxError> {
        let file = Self::inferred(path, None)?;
        let batches = file.read(0, &Vec::from_iter(0..file.schema.fields().len()))?;
        Ok(OpenFile { schema: file.schema, rows: None, int96: Vec::new(), batches })
    }

    fn inferred(path: &Path, from_rows: Option<usize>) -> Result<Self, BoxError> {
        let separator = separator(path);
        let (schema, _) = infer(path, separator, from_rows)?;
        let Some(last) = schema.fields().last() else {
            return Err("it is empty, and a CSV file must start with the names of its columns".into());
        };
        if last.name().ends_with('\n') && matches!(infer(path, separator, Some(1)), Ok((_, 0))) {
            return Err("a quote in its header is never closed".into());
        }
        Ok(Self { path: path.to_owned(), separator, schema: Arc::new(schema), bytes: path.metadata()?.len() })
    }
}

/// The file as UTF-8. It ends in a line break, so a row is open at its end only if a quote is.
fn text(path: &Path) -> io::Result<impl Read + Send + use<>> {
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(File::open(path)?).chain(&b"\n"[..]))
}

/// The columns that the first rows suggest, and how many rows those are.
fn infer(path: &Path, separator: u8, rows: Option<usize>) -> Result<(Schema, usize), BoxError> {
    Ok(Format::default().with_header(true).with_delimiter(separator).infer_schema(text(path)?, rows)?)
}

/// The first that splits the header, unless the next row shows that it is only a part of one name, as in `a || b`.
fn separator(path: &Path) -> u8 {
    let splits = |separator| infer(path, separator, Some(0)).is_ok_and(|(schema, _)| schema.fields().len() > 1);
    let fits = |separator| infer(path, separator, Some(1)).is_ok();
    b",;\t|".iter().copied().find(|&separator| splits(separator) && (fits(separator) || !fits(b','))).unwrap_or(b',')
}

/// The type in which to parse a column that is declared so.
fn parsed_type(declared: &DataType) -> DataType {
    match declared {
        DataType::Timestamp(unit, Some(_)) => DataType::Timestamp(*unit, Some(UTC.into())),
        DataType::BinaryView => DataType::Utf8View,
        other => other.clone(),
    }
}

impl Fragment for CsvFile {
    fn path(&self) -> Option<&Path> {
        Some(&self.path)
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn rows(&self) -> u64 {
        const FIELD_BYTES: u64 = 8;
        self.bytes / (FIELD_BYTES * self.schema.fields().len() as u64)
    }

    fn morsels(self: Arc<Self>, context: &Arc<ScanContext>, mapping: &Arc<ColumnMapping>) -> Result<Vec<Morsel>> {
        let mut fields = self.schema.fields().to_vec();
        for (column, declared) in mapping.declared.iter().enumerate() {
            if let Some(stored) = mapping.stored(column) {
                fields[stored] = Arc::new(Field::new(fields[stored].name(), parsed_type(declared.data_type()), true));
            }
        }
        let typed = Arc::new(Self { schema: Arc::new(Schema::new(fields)), ..Self::clone(&self) });
        Arc::new(SourceFragment::new(typed, Some(self.path.clone()))).morsels(context, mapping)
    }
}

/// It is one partition, since a line may end inside quotes.
impl BatchSource for CsvFile {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, _: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let reader = ReaderBuilder::new(self.schema.clone()).with_header(true).with_projection(columns.to_vec());
        // The reader sets aside room for every field of a batch.
        let rows = ((1 << 20) / self.schema.fields().len()).clamp(1, batch::MAX_ROWS);
        let mut decoder = reader.with_delimiter(self.separator).with_batch_size(rows).build_decoder();
        let (mut text, mut done) = (BufReader::new(text(&self.path)?), 0);
        Ok(Box::new(std::iter::from_fn(move || next_batch(&mut text, &mut decoder, &mut done).transpose())))
    }
}

/// The rows after the `done` first. The library's own loop takes all that follows an open quote for one field, and
/// counts only the rows of a batch, however long they are.
fn next_batch(
    text: &mut impl BufRead,
    decoder: &mut Decoder,
    done: &mut usize,
) -> Result<Option<RecordBatch>, BoxError> {
    let mut bytes = 0;
    while decoder.capacity() > 0 {
        let (input, room, is_full) = (text.fill_buf()?, decoder.capacity(), bytes >= batch::MAX_BYTES);
        if input.is_empty() {
            if decoder.decode(input).is_err() || decoder.capacity() < room {
                return Err(format!("a quote in row {} below its header is never closed", *done + 1).into());
            }
            break;
        }
        // A batch can end only with a row, so a full one goes on a line at a time.
        let line = is_full.then(|| memchr::memchr2(b'\r', b'\n', input)).flatten();
        let read = decoder.decode(line.map_or(input, |end| &input[..=end]))?;
        text.consume(read);
        bytes += read;
        *done += room - decoder.capacity();
        if is_full && decoder.capacity() < room {
            break;
        }
    }
    Ok(decoder.flush()?)
}
