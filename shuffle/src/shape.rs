//! Logical types: what a block depends on, with every choice of physical layout taken out.

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::{ArrowError, DataType, FieldRef, IntervalUnit, Schema, TimeUnit};

use crate::{Error, Result};

/// The most lists and structs that may stand around a value. A map counts as two, for its entries.
pub const MAX_NESTING: usize = 64;

/// A column, or a field nested in one.
#[derive(Debug)]
pub(crate) struct Shape {
    /// The node's place in a pre-order walk of the schema, which indexes all per-node state.
    pub id: usize,
    pub kind: Kind,
    /// Whether the values are floats. That only guides the writer.
    pub is_float: bool,
    /// List elements and map entries are one child.
    pub children: Vec<Shape>,
}

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Kind {
    Null,
    Boolean,
    /// Values of this many bytes that travel as signed integers, whatever they mean. Floats do too.
    Integer(usize),
    /// Values of this many bytes that only travel whole.
    Opaque(usize),
    Bytes,
    List,
    /// A struct, with one value of each child per row, or a fixed-size list, with this many.
    Group(usize),
}

impl Kind {
    /// What one value counts for, apart from its children and the bytes of a string. It is no less than the value
    /// takes in any Arrow layout, or as a 32-bit code in the writer, with a byte for its validity. It is part of the
    /// format: raising it would make a reader refuse blocks that were written.
    pub fn weight(self) -> usize {
        1 + match self {
            Self::Null | Self::Boolean | Self::Group(_) => 4,
            Self::Integer(width) | Self::Opaque(width) => width.max(4),
            Self::Bytes | Self::List => 16,
        }
    }
}

/// The logical types of a schema.
#[derive(Debug)]
pub(crate) struct Shapes {
    pub columns: Vec<Shape>,
    /// The number of nodes in all columns.
    pub nodes: usize,
    /// Those of them that hold strings or binary values.
    pub string_nodes: usize,
    pub has_floats: bool,
    /// The types as the format's specification spells them.
    pub signature: String,
}

impl Shapes {
    pub fn of(schema: &Schema) -> Result<Self> {
        Self::of_types(schema.fields().iter().map(|field| field.data_type()))
    }

    pub fn of_types<'a>(types: impl IntoIterator<Item = &'a DataType>) -> Result<Self> {
        let mut shapes =
            Self { columns: Vec::new(), nodes: 0, string_nodes: 0, has_floats: false, signature: String::new() };
        shapes.columns = shapes.list(&mut types.into_iter(), 0)?;
        Ok(shapes)
    }

    pub fn fingerprint(&self) -> u32 {
        crc32fast::hash(self.signature.as_bytes())
    }

    /// Checks that `types` are these logical types, in any layout.
    pub fn check<'a>(&self, types: impl IntoIterator<Item = &'a DataType>) -> Result<()> {
        let found = Self::of_types(types)?.signature;
        if found == self.signature {
            return Ok(());
        }
        Err(Error::SchemaMismatch { expected: self.signature.clone(), found })
    }

    /// The same check for a batch. It is quick if the batch has the very types of `schema`, whose shapes these are.
    pub fn check_batch(&self, schema: &Schema, batch: &RecordBatch) -> Result<()> {
        let types = || batch.columns().iter().map(|column| column.data_type());
        if types().eq(schema.fields().iter().map(|field| field.data_type())) { Ok(()) } else { self.check(types()) }
    }

    fn list(&mut self, types: &mut dyn Iterator<Item = &DataType>, depth: usize) -> Result<Vec<Shape>> {
        let mut shapes = Vec::new();
        for data_type in types {
            if !shapes.is_empty() {
                self.signature.push(',');
            }
            shapes.push(self.node(data_type, depth)?);
        }
        Ok(shapes)
    }

    fn node(&mut self, data_type: &DataType, depth: usize) -> Result<Shape> {
        if depth > MAX_NESTING {
            return Err(Error::TooDeep);
        }
        let data_type = value_type(data_type);
        let (name, kind) =
            describe(data_type).ok_or_else(|| Error::UnsupportedType { data_type: data_type.clone() })?;
        let mut shape = Shape { id: self.nodes, kind, is_float: data_type.is_floating(), children: Vec::new() };
        self.nodes += 1;
        self.string_nodes += usize::from(kind == Kind::Bytes);
        self.has_floats |= shape.is_float;
        self.signature.push_str(&name);
        if matches!(kind, Kind::List | Kind::Group(_)) {
            self.signature.push('<');
            shape.children =
                self.list(&mut child_fields(data_type).iter().map(|field| field.data_type()), depth + 1)?;
            self.signature.push('>');
        }
        Ok(shape)
    }
}

/// The type without its dictionary encoding.
pub(crate) fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        other => other,
    }
}

/// The fields nested directly in a type.
pub(crate) fn child_fields(data_type: &DataType) -> &[FieldRef] {
    use DataType::*;
    match data_type {
        List(item) | LargeList(item) | ListView(item) | LargeListView(item) | FixedSizeList(item, _) | Map(item, _) => {
            std::slice::from_ref(item)
        }
        Struct(fields) => fields,
        _ => &[],
    }
}

/// Fails on a null among a list view's items if they are not nullable. arrow-rs checks that of other lists only.
pub(crate) fn check_list_view(array: &ArrayData) -> Result<(), ArrowError> {
    match array.data_type() {
        DataType::ListView(item) | DataType::LargeListView(item)
            if !item.is_nullable() && array.child_data()[0].null_count() > 0 =>
        {
            Err(ArrowError::InvalidArgumentError(format!("the field {item} is not nullable, but has nulls")))
        }
        _ => Ok(()),
    }
}

/// The one table of supported types: each one's name in a signature, and how it is stored.
pub(crate) fn describe(data_type: &DataType) -> Option<(String, Kind)> {
    use DataType::*;
    let unit = |unit: &TimeUnit| match unit {
        TimeUnit::Second => "s",
        TimeUnit::Millisecond => "ms",
        TimeUnit::Microsecond => "us",
        TimeUnit::Nanosecond => "ns",
    };
    let width = data_type.primitive_width().unwrap_or(0);
    let (bits, integer) = (8 * width, Kind::Integer(width));
    Some(match data_type {
        Null => ("null".into(), Kind::Null),
        Boolean => ("bool".into(), Kind::Boolean),
        Int8 | Int16 | Int32 | Int64 => (format!("int{bits}"), integer),
        UInt8 | UInt16 | UInt32 | UInt64 => (format!("uint{bits}"), integer),
        Float16 | Float32 | Float64 => (format!("float{bits}"), integer),
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => (format!("decimal{bits}({precision},{scale})"), integer),
        Date32 | Date64 => (format!("date{bits}"), integer),
        Time32(TimeUnit::Microsecond | TimeUnit::Nanosecond) | Time64(TimeUnit::Second | TimeUnit::Millisecond) => {
            return None;
        }
        Time32(of) | Time64(of) => (format!("time{bits}({})", unit(of)), integer),
        Timestamp(of, None) => (format!("timestamp({})", unit(of)), integer),
        Timestamp(of, Some(zone)) => (format!("timestamp({},{zone})", unit(of)), integer),
        Duration(of) => (format!("duration({})", unit(of)), integer),
        Interval(IntervalUnit::YearMonth) => ("interval(months)".into(), integer),
        Interval(IntervalUnit::DayTime) => ("interval(days,ms)".into(), Kind::Opaque(width)),
        Interval(IntervalUnit::MonthDayNano) => ("interval(months,days,ns)".into(), Kind::Opaque(width)),
        FixedSizeBinary(size) => (format!("fixed_binary({size})"), Kind::Opaque(usize::try_from(*size).ok()?)),
        Utf8 | LargeUtf8 | Utf8View => ("string".into(), Kind::Bytes),
        Binary | LargeBinary | BinaryView => ("binary".into(), Kind::Bytes),
        List(_) | LargeList(_) | ListView(_) | LargeListView(_) => ("list".into(), Kind::List),
        FixedSizeList(_, size) => (format!("fixed_list({size})"), Kind::Group(usize::try_from(*size).ok()?)),
        Struct(_) => ("struct".into(), Kind::Group(1)),
        Map(entries, _) if matches!(entries.data_type(), Struct(pair) if pair.len() == 2) => ("map".into(), Kind::List),
        Map(..) | Dictionary(..) | Union(..) | RunEndEncoded(..) => return None,
    })
}
