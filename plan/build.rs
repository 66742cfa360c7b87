//! Generates the Substrait messages from the current descriptor, with the fields that it has removed put back.
//!
//! No field number has been reused, so this one schema reads the plans of old and new producers alike.

use std::error::Error;
use std::path::PathBuf;

use heck::{ToSnakeCase, ToUpperCamelCase};
use prost::Message;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorSet, OneofDescriptorProto};

/// How a field stands in its message.
#[derive(Clone, Copy)]
enum Shape {
    One,
    Many,
    /// Unset differs from zero.
    Optional,
    /// A case of the message's first `oneof`.
    Case,
}

/// Each removed field's message, name, number, type and shape. A type in lower case is a scalar.
const REMOVED: &[(&str, &str, i32, &str, Shape)] = &[
    ("Plan", "extension_uris", 1, "extensions.SimpleExtensionURI", Shape::Many),
    ("SimpleExtensionURI", "extension_uri_anchor", 1, "uint32", Shape::One),
    ("SimpleExtensionURI", "uri", 2, "string", Shape::One),
    ("SimpleExtensionDeclaration.ExtensionType", "extension_uri_reference", 1, "uint32", Shape::One),
    ("SimpleExtensionDeclaration.ExtensionTypeVariation", "extension_uri_reference", 1, "uint32", Shape::One),
    ("SimpleExtensionDeclaration.ExtensionFunction", "extension_uri_reference", 1, "uint32", Shape::One),
    ("AggregateRel.Grouping", "grouping_expressions", 1, "Expression", Shape::Many),
    ("ReadRel.VirtualTable", "values", 1, "Expression.Literal.Struct", Shape::Many),
    ("FetchRel", "offset", 3, "int64", Shape::Optional),
    ("FetchRel", "count", 4, "int64", Shape::Optional),
    ("HashJoinRel", "left_keys", 4, "Expression.FieldReference", Shape::Many),
    ("HashJoinRel", "right_keys", 5, "Expression.FieldReference", Shape::Many),
    ("MergeJoinRel", "left_keys", 4, "Expression.FieldReference", Shape::Many),
    ("MergeJoinRel", "right_keys", 5, "Expression.FieldReference", Shape::Many),
    ("Expression.ScalarFunction", "args", 2, "Expression", Shape::Many),
    ("AggregateFunction", "args", 2, "Expression", Shape::Many),
    // The old time types had the same two fields as a date.
    ("Type", "timestamp", 14, "Type.Date", Shape::Case),
    ("Type", "time", 17, "Type.Date", Shape::Case),
    ("Type", "timestamp_tz", 29, "Type.Date", Shape::Case),
    ("Expression.Literal", "timestamp", 14, "int64", Shape::Case),
    ("Expression.Literal", "time", 17, "int64", Shape::Case),
    ("Expression.Literal", "timestamp_tz", 27, "int64", Shape::Case),
    ("Expression.Literal.IntervalDayToSecond", "microseconds", 3, "int32", Shape::One),
];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut set = FileDescriptorSet::decode(substrait_prost::FILE_DESCRIPTOR_SET)?;
    set.file.retain(|file| !file.name().ends_with("any.proto") && !file.name().ends_with("extended_expression.proto"));
    for file in &mut set.file {
        file.source_code_info = None;
        if file.package() == "substrait.extensions" {
            file.message_type.push(DescriptorProto { name: Some("SimpleExtensionURI".into()), ..Default::default() });
        }
        file.dependency.iter_mut().for_each(|name| *name = name.replace("any.proto", "struct.proto"));
    }

    // An `Any` holds a message that we cannot know. Its JSON is read as any value, and its bytes stay undecoded.
    each_message(&mut set, &mut |path, message| {
        restore(path, message);
        for field in message.field.iter_mut().filter(|field| field.type_name() == ".google.protobuf.Any") {
            field.type_name = Some(".google.protobuf.Value".into());
            field.set_label(Label::Optional);
        }
    });
    let mut generated = set.clone();
    each_message(&mut generated, &mut |_, message| {
        for field in message.field.iter_mut().filter(|field| field.type_name() == ".google.protobuf.Value") {
            field.type_name = None;
            field.set_type(Type::Bytes);
        }
    });
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    let files = generated.file.iter().filter(|file| file.package().starts_with("substrait"));
    let messages = files.flat_map(|file| file.message_type.iter().map(|message| (file.package(), message)));
    let nodes: String = messages.map(|(package, message)| nodes(&package.replace('.', "::"), message)).collect();
    std::fs::write(out.join("nodes.rs"), nodes)?;
    std::fs::write(out.join("fields.rs"), field_tables(&set))?;
    prost_build::Config::new().skip_debug(["."]).include_file("messages.rs").compile_fds(generated)?;

    each_message(&mut set, &mut |path, message| {
        for kinds in message.enum_type.iter_mut().filter(|_| path == "JoinRel") {
            kinds.options.get_or_insert_default().allow_alias = Some(true);
            for (name, number) in [("JOIN_TYPE_SEMI", 5), ("JOIN_TYPE_ANTI", 6), ("JOIN_TYPE_SINGLE", 7)] {
                let (name, number) = (Some(name.into()), Some(number));
                kinds.value.push(prost_types::EnumValueDescriptorProto { name, number, options: None });
            }
        }
    });
    Ok(std::fs::write(out.join("descriptor.bin"), set.encode_to_vec())?)
}

/// A call of `node!` for a message and for each one inside it, by the names that prost gives them.
fn nodes(module: &str, message: &DescriptorProto) -> String {
    let inner = format!("{module}::r#{}", message.name().to_snake_case());
    let line = |field: &FieldDescriptorProto| {
        let (number, name) = (field.number(), field.name());
        let Some(index) = field.oneof_index.filter(|_| !field.proto3_optional()) else {
            let shape = if field.label() == Label::Repeated { "repeated" } else { "optional" };
            return format!("{number} => {shape} r#{},\n", name.to_snake_case());
        };
        let oneof = message.oneof_decl[index as usize].name();
        let case = format!("{inner}::{}::{}", oneof.to_upper_camel_case(), name.to_upper_camel_case());
        format!("{number} => oneof r#{} in {case},\n", oneof.to_snake_case())
    };
    let is_ours = |field: &&FieldDescriptorProto| field.type_name().starts_with(".substrait.");
    let fields = message.field.iter().filter(|field| field.r#type() == Type::Message).filter(is_ours).map(line);
    let own =
        format!("node!({module}::{} {{\n{}}});\n", message.name().to_upper_camel_case(), String::from_iter(fields));
    message.nested_type.iter().fold(own, |all, nested| all + &nodes(&inner, nested))
}

/// A `static` for each of Substrait's messages, which lists its fields. Building a descriptor pool takes milliseconds.
fn field_tables(set: &FileDescriptorSet) -> String {
    let static_name = |full: &str| full.trim_start_matches(".substrait.").replace('.', "_").to_uppercase();
    let files = set.file.iter().filter(|file| file.package().starts_with("substrait"));
    let mut pending = Vec::new();
    files.for_each(|file| pending.extend(file.message_type.iter().map(|of| (format!(".{}", file.package()), of))));
    let mut tables = String::new();
    while let Some((parent, message)) = pending.pop() {
        let (name, path) = (message.name(), format!("{parent}.{}", message.name()));
        let field = |field: &FieldDescriptorProto| {
            let is_ours = field.r#type() == Type::Message && field.type_name().starts_with(".substrait.");
            let child = if is_ours { format!("Some(&{})", static_name(field.type_name())) } else { "None".into() };
            format!("({}, {:?}, {child}), ", field.number(), field.name())
        };
        let (own, fields) = (static_name(&path), String::from_iter(message.field.iter().map(field)));
        tables += &format!("pub(super) static {own}: Fields = Fields {{ message: {name:?}, fields: &[{fields}] }};\n");
        pending.extend(message.nested_type.iter().map(|nested| (path.clone(), nested)));
    }
    tables
}

fn each_message(set: &mut FileDescriptorSet, change: &mut dyn FnMut(&str, &mut DescriptorProto)) {
    let mut pending: Vec<_> =
        set.file.iter_mut().flat_map(|file| &mut file.message_type).map(|m| (String::new(), m)).collect();
    while let Some((parent, message)) = pending.pop() {
        let path = format!("{parent}{}", message.name());
        change(&path, message);
        pending.extend(message.nested_type.iter_mut().map(|nested| (format!("{path}."), nested)));
    }
}

fn restore(path: &str, message: &mut DescriptorProto) {
    for &(_, name, number, type_name, shape) in REMOVED.iter().filter(|removed| removed.0 == path) {
        message.reserved_range.clear();
        message.reserved_name.clear();
        let mut field = FieldDescriptorProto { name: Some(name.into()), number: Some(number), ..Default::default() };
        match Type::from_str_name(&format!("TYPE_{}", type_name.to_uppercase())) {
            Some(scalar) => field.set_type(scalar),
            None => {
                field.set_type(Type::Message);
                field.type_name = Some(format!(".substrait.{type_name}"));
            }
        }
        field.set_label(if matches!(shape, Shape::Many) { Label::Repeated } else { Label::Optional });
        match shape {
            Shape::Case => field.oneof_index = Some(0),
            Shape::Optional => {
                (field.proto3_optional, field.oneof_index) = (Some(true), Some(message.oneof_decl.len() as i32));
                message.oneof_decl.push(OneofDescriptorProto { name: Some(format!("_{name}")), options: None });
            }
            Shape::One | Shape::Many => {}
        }
        message.field.push(field);
    }
}
