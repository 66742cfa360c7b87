//! Reads of named tables, files and virtual tables.

use std::sync::Arc;

use farro_expr::Expr;
use farro_expr::types::zone::in_utc;
use farro_kernels::arrow::array::{Array, new_empty_array};
use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Fields, Schema};
use farro_kernels::compat::concat::concat;

use super::expression::Scope;
use super::proto;
use super::proto::expression::MaskExpression;
use super::proto::read_rel::local_files::FileOrFiles;
use super::proto::read_rel::local_files::file_or_files::{FileFormat as Format, PathType};
use super::proto::read_rel::{ReadType, VirtualTable};
use super::translator::{Translator, all, known};
use crate::batch;
use crate::rel::{FileFormat, FileRange, Node, Rel, Scan, Source};

impl<'a> Translator<'a> {
    /// The filter and the projection become relations of their own, which the rewrites push back into the scan. A
    /// best-effort filter may be ignored, and is.
    pub fn read(&mut self, read: &'a proto::ReadRel) -> Option<Rel> {
        let schema = self.required("base_schema", &read.base_schema, Self::schema);
        self.is_pruned |= self.is_datafusions() && read.projection.is_some();
        self.has_halves |= self.reads_halves(read);
        let source = match &read.read_type {
            Some(ReadType::NamedTable(table)) if !table.names.is_empty() => Some(Source::Table(table.names.clone())),
            Some(ReadType::LocalFiles(files)) => {
                self.each("local_files.items", &files.items, |t, item| t.check(file_range(item))).map(Source::Files)
            }
            Some(ReadType::VirtualTable(_)) => None,
            Some(ReadType::ExtensionTable(_)) => self.refuse("an extension table"),
            Some(ReadType::IcebergTable(_)) => self.refuse("an Iceberg table"),
            _ => self.refuse("a read of no table"),
        };
        let mut rel = schema.and_then(|schema| match (&read.read_type, source) {
            (Some(ReadType::VirtualTable(table)), _) => self.at("virtual_table", |t| t.virtual_table(table, &schema)),
            (_, Some(Source::Files(files))) if files.is_empty() => values(&schema, &[]),
            // A refused source still has columns, for the relations above to be checked against.
            (_, source) => {
                let (source, projection) =
                    (source.unwrap_or(Source::Files(Vec::new())), (0..schema.fields().len()).collect());
                let scans = self.zones.iter().filter(|table| table.source == source);
                let fields =
                    scans.fold(schema.fields().clone(), |fields, table| in_zones(&fields, table.zoned.fields()));
                let base = Arc::new(Schema::new_with_metadata(fields, schema.metadata().clone()));
                Some(Node::Scan(Scan { source, base, projection, filter: None, hint: None }).into())
            }
        });
        if read.filter.is_some() {
            let scope = Scope::over(&rel, read.common.iter().filter_map(|common| common.rel_anchor).collect());
            rel = self.filtered(rel, "filter", &read.filter, scope);
        }
        let Some(mask @ MaskExpression { select: Some(select), .. }) = &read.projection else { return rel };
        let rel = rel?;
        let columns = rel.columns();
        let kept = self.at("projection.select", |t| {
            t.select(select, mask.maintain_singular_struct, &|t, field| t.column(&columns, field))
        })?;
        Some(rel.project(kept))
    }

    fn virtual_table(&mut self, table: &'a VirtualTable, schema: &Schema) -> Option<Rel> {
        let mut scope = Scope::empty();
        let rows = if table.expressions.is_empty() {
            self.each("values", &table.values, |t, row| {
                t.each("fields", &row.fields, Self::literal).and_then(|row| t.typed(row, schema))
            })
        } else {
            self.each("expressions", &table.expressions, |t, row| {
                t.operands("fields", &row.fields, &mut scope).and_then(|row| t.typed(row, schema))
            })
        }?;
        if let Some(constant) = values(schema, &rows) {
            return Some(constant);
        }
        let one_row = self.attach(Rel::one_row(), scope.subqueries)?;
        self.limited(rows.len().saturating_mul(one_row.extent().1), super::MAX_RELATIONS, "relations")?;
        Some(Node::Union(rows.into_iter().map(|row| one_row.clone().project(row)).collect()).into())
    }

    fn typed(&mut self, row: Vec<Expr>, schema: &Schema) -> Option<Vec<Expr>> {
        if row.len() != schema.fields().len() {
            return self.refuse(format!(
                "a row of {} values in a table of {} columns",
                row.len(),
                schema.fields().len()
            ));
        }
        let types = all(Expr::all_columns(schema).into_iter().map(known))?;
        all(row.iter().zip(types).map(|(value, column)| self.check(value.simplified().cast(column.data_type()))))
    }
}

/// The rows as a constant relation, if they are all literals.
fn values(schema: &Schema, rows: &[Vec<Expr>]) -> Option<Rel> {
    let (mut fields, mut columns) = (Vec::<Field>::new(), Vec::new());
    for (index, field) in schema.fields().iter().enumerate() {
        let cells: Vec<&dyn Array> =
            rows.iter().map(|row| Some(row[index].as_literal()?.array().as_ref())).collect::<Option<_>>()?;
        let column = if cells.is_empty() { new_empty_array(field.data_type()) } else { concat(&cells).ok()? };
        fields.push(field.as_ref().clone().with_nullable(field.is_nullable() || column.null_count() > 0));
        columns.push(column);
    }
    Some(Node::Values(batch::with_schema(&Arc::new(Schema::new(fields)), columns, rows.len()).ok()?).into())
}

fn file_range(item: &FileOrFiles) -> Result<FileRange, String> {
    let (uri, glob) = match item.path_type.as_ref().ok_or("a file without a path")? {
        PathType::UriPathGlob(uri) => (uri, true),
        PathType::UriPath(uri) | PathType::UriFile(uri) | PathType::UriFolder(uri) => (uri, false),
    };
    let format = match &item.file_format {
        Some(Format::Parquet(_)) => FileFormat::Parquet,
        Some(Format::Arrow(_)) => FileFormat::Arrow,
        Some(Format::Orc(_)) => return Err("file format ORC".into()),
        Some(Format::Dwrf(_)) => return Err("file format DWRF".into()),
        Some(Format::Text(_)) => return Err("file format text".into()),
        Some(Format::Extension(_)) => return Err("an extension file format".into()),
        None => return Err("a file without a format".into()),
    };
    let path = match uri.strip_prefix("file:") {
        Some(path) => {
            let path = path.strip_prefix("//localhost").or(path.strip_prefix("//")).unwrap_or(path);
            percent_encoding::percent_decode_str(path)
                .decode_utf8()
                .map_err(|_| format!("the path {uri} is not UTF-8"))?
                .into()
        }
        // Any other scheme stays in the path, which then exists only if the caller binds its base name to a table.
        None => uri.clone(),
    };
    let end = if item.length == 0 { u64::MAX } else { item.start.saturating_add(item.length) };
    Ok(FileRange { path, glob, format, bytes: (item.start > 0 || item.length > 0).then_some(item.start..end) })
}

/// The declared fields with the zones that a scan found for them. A scan leaves out the fields that it does not read.
fn in_zones(declared: &Fields, zoned: &Fields) -> Fields {
    let field = |(ours, theirs): (&FieldRef, &FieldRef)| {
        let data_type = match (ours.data_type(), theirs.data_type()) {
            (DataType::Struct(ours), DataType::Struct(theirs)) => DataType::Struct(in_zones(ours, theirs)),
            (ours, theirs) => if in_utc(ours) == in_utc(theirs) { theirs } else { ours }.clone(),
        };
        Field::clone(ours).with_data_type(data_type)
    };
    let is_same = declared.iter().map(|field| field.name()).eq(zoned.iter().map(|field| field.name()));
    if is_same { declared.iter().zip(zoned).map(field).collect() } else { declared.clone() }
}
