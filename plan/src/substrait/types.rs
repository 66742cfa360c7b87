//! Substrait's types as Arrow's.

use std::sync::Arc;

use farro_expr::types::zone::UTC;
use farro_expr::types::{map_entries, struct_fields, type_name};
use farro_kernels::arrow::schema::{DataType, Field, Fields, IntervalUnit, Schema, TimeUnit};

use super::proto::r#type::{Kind, Nullability, TypeAliasReference};
use super::translator::Translator;
use super::{datafusion, proto};

/// The deepest nesting of structs, lists and maps. Arrow's own code recurses over them.
pub(super) const MAX_TYPE_DEPTH: usize = 32;

pub(super) fn unit(precision: i32) -> Result<TimeUnit, String> {
    match precision {
        0 => Ok(TimeUnit::Second),
        3 => Ok(TimeUnit::Millisecond),
        6 => Ok(TimeUnit::Microsecond),
        9 => Ok(TimeUnit::Nanosecond),
        _ => Err(format!("time precision {precision}: it must be 0, 3, 6 or 9")),
    }
}

pub(super) fn time(unit: TimeUnit) -> DataType {
    if unit <= TimeUnit::Millisecond { DataType::Time32(unit) } else { DataType::Time64(unit) }
}

pub(super) fn timestamp(unit: TimeUnit, utc: bool) -> DataType {
    DataType::Timestamp(unit, utc.then(|| UTC.into()))
}

pub(super) fn decimal(precision: i32, scale: i32) -> Result<DataType, String> {
    if (1..=38).contains(&precision) && (0..=precision).contains(&scale) {
        return Ok(DataType::Decimal128(precision as u8, scale as i8));
    }
    Err(format!("type decimal<{precision},{scale}>: the precision must be 1 to 38, and the scale 0 to the precision"))
}

pub(super) fn depth(data_type: &DataType) -> usize {
    match data_type {
        DataType::Struct(fields) => 1 + fields.iter().map(|field| depth(field.data_type())).max().unwrap_or(0),
        DataType::List(item) => 1 + depth(item.data_type()),
        DataType::Map(entries, _) => depth(entries.data_type()),
        _ => 0,
    }
}

/// The types that a struct, a list or a map is made of.
pub(super) fn inner_types(given: &proto::Type) -> Vec<&proto::Type> {
    match &given.kind {
        Some(Kind::Struct(t)) => t.types.iter().collect(),
        Some(Kind::List(t)) => t.r#type.as_deref().into_iter().collect(),
        Some(Kind::Map(t)) => t.key.as_deref().into_iter().chain(t.value.as_deref()).collect(),
        _ => Vec::new(),
    }
}

fn unnamed(data_type: DataType, nullability: i32) -> Field {
    Field::new("", data_type, nullability != Nullability::Required as i32)
}

impl<'a> Translator<'a> {
    /// A type, as a field without a name.
    pub fn field(&mut self, given: &'a proto::Type) -> Option<Field> {
        macro_rules! with {
            ($message:ident, $data_type:expr) => {
                ($data_type, $message.nullability, $message.type_variation_reference)
            };
        }
        let (data_type, nullability, variation) = match &given.kind {
            _ if let Some((data_type, nullability)) = self.datafusions_type(given) => (data_type, nullability, 0),
            Some(Kind::Bool(t)) => with!(t, DataType::Boolean),
            Some(Kind::I8(t)) => with!(t, DataType::Int8),
            Some(Kind::I16(t)) => with!(t, DataType::Int16),
            Some(Kind::I32(t)) => with!(t, DataType::Int32),
            Some(Kind::I64(t)) => with!(t, DataType::Int64),
            Some(Kind::Fp32(t)) => with!(t, DataType::Float32),
            Some(Kind::Fp64(t)) => with!(t, DataType::Float64),
            Some(Kind::Decimal(t)) => with!(t, self.check(decimal(t.precision, t.scale))?),
            Some(Kind::String(t)) => with!(t, DataType::Utf8View),
            Some(Kind::Varchar(t)) => with!(t, DataType::Utf8View),
            Some(Kind::FixedChar(t)) => with!(t, DataType::Utf8View),
            Some(Kind::Binary(t)) => with!(t, DataType::BinaryView),
            Some(Kind::FixedBinary(t)) if (1..=1 << 20).contains(&t.length) => {
                with!(t, DataType::FixedSizeBinary(t.length))
            }
            Some(Kind::FixedBinary(t)) => return self.refuse(format!("type fixedbinary<{}>", t.length)),
            Some(Kind::Uuid(t)) => with!(t, DataType::FixedSizeBinary(16)),
            Some(Kind::Date(t)) => with!(t, DataType::Date32),
            Some(Kind::Time(t)) => with!(t, time(TimeUnit::Microsecond)),
            Some(Kind::Timestamp(t)) => with!(t, timestamp(TimeUnit::Microsecond, false)),
            Some(Kind::TimestampTz(t)) => with!(t, timestamp(TimeUnit::Microsecond, true)),
            Some(Kind::PrecisionTime(t)) => with!(t, time(self.check(unit(t.precision))?)),
            Some(Kind::PrecisionTimestamp(t)) => with!(t, timestamp(self.check(unit(t.precision))?, false)),
            Some(Kind::PrecisionTimestampTz(t)) => with!(t, timestamp(self.check(unit(t.precision))?, true)),
            Some(Kind::IntervalYear(t)) => with!(t, DataType::Interval(IntervalUnit::YearMonth)),
            Some(Kind::IntervalDay(t)) => with!(t, DataType::Duration(self.check(unit(t.precision.unwrap_or(6)))?)),
            Some(Kind::IntervalCompound(t)) => {
                self.has_compounds = true;
                self.check(unit(t.precision))?;
                with!(t, DataType::Interval(IntervalUnit::MonthDayNano))
            }
            Some(Kind::Struct(t)) => {
                let types = self.each("struct.types", &t.types, Self::data_type)?;
                with!(t, DataType::Struct(struct_fields(types)))
            }
            Some(Kind::List(t)) => with!(t, self.list_type(t)?),
            Some(Kind::Map(t)) if self.is_datafusions() && datafusion::is_dictionary(t) => {
                (self.required("map.value", &t.value, Self::data_type)?, t.nullability, 0)
            }
            Some(Kind::Map(t)) => with!(t, self.map_type(t)?),
            Some(Kind::Alias(t)) => {
                let alias = self
                    .check(self.alias(t).ok_or_else(|| format!("undeclared type alias {}", t.type_alias_reference)))?;
                (self.required("alias", &alias.r#type, Self::data_type)?, t.nullability, 0)
            }
            Some(Kind::UserDefined(t)) => {
                return self.refuse(format!("user-defined type {}", self.type_named(t.type_reference)));
            }
            Some(Kind::Func(_)) => return self.refuse("a function type"),
            Some(Kind::Unbound(_)) | None => return self.refuse("a type that is not given"),
        };
        self.limited(depth(&data_type), MAX_TYPE_DEPTH, "nested types")?;
        self.variation(&data_type, variation)?;
        Some(unnamed(data_type, nullability))
    }

    pub fn data_type(&mut self, given: &'a proto::Type) -> Option<DataType> {
        Some(self.field(given)?.data_type().clone())
    }

    pub fn list_type(&mut self, list: &'a proto::r#type::List) -> Option<DataType> {
        Some(DataType::new_list(self.required("list.type", &list.r#type, Self::data_type)?, true))
    }

    pub fn map_type(&mut self, map: &'a proto::r#type::Map) -> Option<DataType> {
        let key = self.required("map.key", &map.key, Self::data_type);
        let value = self.required("map.value", &map.value, Self::data_type);
        Some(DataType::Map(map_entries(key?, value?), false))
    }

    pub fn type_named(&self, anchor: u32) -> String {
        use proto::extensions::simple_extension_declaration::MappingType::ExtensionType;
        let name = self.plan.extensions.iter().find_map(|extension| match &extension.mapping_type {
            Some(ExtensionType(declared)) if declared.type_anchor == anchor => Some(declared.name.clone()),
            _ => None,
        });
        name.unwrap_or_else(|| anchor.to_string())
    }

    /// DataFusion marks Arrow's layouts with variations that it does not declare. Those change no value, unlike its
    /// variations of numbers and dates, which stand for unsigned integers and other units.
    pub fn variation(&mut self, data_type: &DataType, reference: u32) -> Option<()> {
        use DataType::*;
        let layout = matches!(data_type, Utf8View | BinaryView | List(_) | Duration(_) | Time64(_));
        let name = match self.variations.get(&reference) {
            _ if reference == 0 => return Some(()),
            None if layout => return Some(()),
            None => reference.to_string(),
            Some(name) => (*name).to_owned(),
        };
        self.refuse(format!("variation {name} of type {}", type_name(data_type)))
    }

    /// A table's columns. One whose type is refused gets Arrow's `Null` type, and refuses a plan only if it is read.
    pub fn schema(&mut self, given: &'a proto::NamedStruct) -> Option<Schema> {
        let types = given.r#struct.as_ref().map_or(&[][..], |columns| &columns.types);
        let (mut names, mut kept) = (given.names.iter(), Vec::new());
        let fields = self.each("struct.types", types, |t, given| {
            let field = t.excusing(|t| t.field(given));
            let inner = t.inner_names(given)?;
            let own = Vec::from_iter(names.by_ref().take(1 + inner));
            kept.extend(own.into_iter().take(if field.is_some() { 1 + inner } else { 1 }).cloned());
            Some(field.unwrap_or_else(|| Field::new("", DataType::Null, true)))
        })?;
        kept.extend(names.cloned());
        self.at("names", |t| t.check(named(&fields.into(), &kept)))
    }

    /// How many names the structs inside a type take, whether or not it is refused.
    fn inner_names(&mut self, given: &'a proto::Type) -> Option<usize> {
        let (own, inner) = match &given.kind {
            Some(Kind::Struct(t)) => (t.types.len(), inner_types(given)),
            Some(Kind::Alias(t)) => (0, Vec::from_iter(self.alias(t).and_then(|alias| alias.r#type.as_ref()))),
            _ => (0, inner_types(given)),
        };
        inner.into_iter().try_fold(own, |count, given| Some(count + self.at("type", |t| t.inner_names(given))?))
    }

    fn alias(&self, reference: &TypeAliasReference) -> Option<&'a proto::TypeAlias> {
        self.plan.type_aliases.iter().find(|alias| alias.type_alias_anchor == reference.type_alias_reference)
    }
}

/// The fields under `names`, which lists those of nested structs too, depth first.
pub(super) fn named(fields: &Fields, names: &[String]) -> Result<Schema, String> {
    fn name_fields(fields: &Fields, next: &mut dyn FnMut() -> String) -> Fields {
        let name = |field: &Arc<Field>| Field::new(next(), name_inside(field.data_type(), next), field.is_nullable());
        fields.iter().map(name).collect()
    }
    fn name_inside(data_type: &DataType, next: &mut dyn FnMut() -> String) -> DataType {
        match data_type {
            DataType::Struct(fields) => DataType::Struct(name_fields(fields, next)),
            DataType::List(item) => DataType::new_list(name_inside(item.data_type(), next), true),
            DataType::Map(entries, _) if let DataType::Struct(pair) = entries.data_type() => {
                let [key, value] = [0, 1].map(|part| name_inside(pair[part].data_type(), next));
                DataType::Map(map_entries(key, value), false)
            }
            other => other.clone(),
        }
    }
    let mut wanted = 0;
    let named = name_fields(fields, &mut || {
        wanted += 1;
        names.get(wanted - 1).cloned().unwrap_or_default()
    });
    if wanted == names.len() || fields.iter().any(|field| field.data_type().is_null()) {
        Ok(Schema::new(named))
    } else {
        Err(format!("{} names for {wanted} fields", names.len()))
    }
}
