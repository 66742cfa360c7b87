//! CSV files with a header. They store no types, so a scan parses each column as the plan declares it.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use arrow_csv::ReaderBuilder;
use arrow_csv::reader::Format;
use farro_expr::types::zone::UTC;
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};

use super::fragment::{Fragment, Morsel, ScanContext};
use super::mapping::ColumnMapping;
use super::read::OpenFile;
use super::source::{BatchSource, Batches, SourceFragment};
use crate::{BoxError, Result, batch};

#[derive(Clone)]
pub(super) struct CsvFile {
    path: PathBuf,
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
        let file = File::open(path)?;
        let (schema, _) = Format::default().with_header(true).infer_schema(&file, from_rows)?;
        if schema.fields().is_empty() {
            return Err("it is empty, and a CSV file must start with the names of its columns".into());
        }
        Ok(Self { path: path.to_owned(), schema: Arc::new(schema), bytes: file.metadata()?.len() })
    }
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
        Ok(Box::new(reader.with_batch_size(rows).build(File::open(&self.path)?)?.map(|batch| Ok(batch?))))
    }
}
