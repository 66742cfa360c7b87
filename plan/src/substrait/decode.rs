//! Decoding that drops nothing. A protobuf decoder skips the fields that it does not know, and a plan without its
//! `LIMIT` still runs, so the bytes are first checked against the schema. That pass also enforces the limits.

use std::sync::LazyLock;

use prost::{Message, decode_length_delimiter};
use prost_reflect::{DescriptorPool, DynamicMessage, MessageDescriptor, ReflectMessage};

use super::messages::Node;
use super::{MAX_BYTES, MAX_MESSAGES, MAX_NESTING, past_limit, proto};
use crate::error::Refusal;
use crate::{Error, Result};

/// A message's name, and each of its fields: the number, the name, and the type if that is a message of Substrait's.
struct Fields {
    message: &'static str,
    fields: &'static [(u32, &'static str, Option<&'static Fields>)],
}

#[expect(dead_code, reason = "a plan cannot hold every message")]
mod fields {
    use super::Fields;
    include!(concat!(env!("OUT_DIR"), "/fields.rs"));
}

/// For JSON.
static PLAN: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let mut pool = DescriptorPool::new();
    pool.add_file_descriptor_proto(prost_types::Value::default().descriptor().parent_file_descriptor_proto().clone())
        .and_then(|()| {
            pool.decode_file_descriptor_set(&include_bytes!(concat!(env!("OUT_DIR"), "/descriptor.bin"))[..])
        })
        .expect("build.rs writes a valid descriptor");
    pool.get_message_by_name("substrait.Plan").expect("the descriptor has the plan")
});

pub(super) fn decode(bytes: &[u8]) -> Result<proto::Plan> {
    if bytes.len() > MAX_BYTES {
        return Err(too_big(MAX_BYTES, "bytes"));
    }
    let encoded = if is_text(bytes) { Some(from_json(bytes)?) } else { None };
    let bytes = encoded.as_deref().unwrap_or(bytes);
    check(bytes)?;
    let mut plan = proto::Plan::default();
    merge(&mut plan, bytes).map(|()| plan)
}

/// Decodes bytes that have been checked, which bounds the recursion.
fn merge(message: &mut dyn Node, mut bytes: &[u8]) -> Result<()> {
    while !bytes.is_empty() {
        let (start, (number, payload)) = (bytes, next_field(&mut bytes)?);
        match payload.and_then(|payload| Some((message.child(number)?, payload))) {
            Some((child, payload)) => merge(child, payload)?,
            None => message.merge_fields(&start[..start.len() - bytes.len()]).map_err(damaged)?,
        }
    }
    Ok(())
}

fn too_big(limit: usize, of: &str) -> Error {
    Error::Unsupported(vec![past_limit(limit, of)])
}

fn damaged(reason: impl ToString) -> Error {
    Error::Decode { reason: reason.to_string() }
}

/// Whether the bytes are text. A binary plan never is: the key of its relations is a control character.
fn is_text(bytes: &[u8]) -> bool {
    encoding_rs::Encoding::for_bom(bytes).is_some()
        || bytes.iter().all(|&byte| byte >= b' ' || byte.is_ascii_whitespace())
}

/// The binary form of a JSON plan.
fn from_json(bytes: &[u8]) -> Result<Vec<u8>> {
    let (text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed {
        return Err(damaged(format!("the JSON is not valid {}; save it as UTF-8", encoding.name())));
    } else if !text.trim_start().starts_with('{') {
        let start: String = text.trim().chars().take(20).collect();
        return Err(damaged(match start.as_str() {
            "" => "it is empty".to_owned(),
            _ => format!("it is text that starts with {start:?}, and not with the brace of a JSON object"),
        }));
    }
    check_brackets(&text)?;
    let mut json = serde_json::Deserializer::from_str(&text);
    json.disable_recursion_limit();
    match DynamicMessage::deserialize(PLAN.clone(), &mut json).and_then(|plan| json.end().map(|()| plan)) {
        Ok(plan) => Ok(plan.encode_to_vec()),
        Err(error) => match error.to_string().rsplit_once(" at ") {
            Some((cause, place)) if cause.starts_with("unrecognized") => {
                Err(Error::Unsupported(vec![Refusal::new(cause, place)]))
            }
            _ => Err(damaged(format!("in its JSON, {error}"))),
        },
    }
}

/// Applies the limits to JSON before the parser recurses into it. A message may be an object in an array.
fn check_brackets(text: &str) -> Result<()> {
    let (mut depth, mut objects, mut quoted) = (0_usize, 0, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match (byte, quoted) {
            (b'\\', true) => drop(bytes.next()),
            (b'"', _) => quoted = !quoted,
            (b'{' | b'[', false) => (depth, objects) = (depth + 1, objects + usize::from(byte == b'{')),
            (b'}' | b']', false) => depth = depth.saturating_sub(1),
            _ => continue,
        }
        if depth > 2 * MAX_NESTING {
            return Err(too_big(MAX_NESTING, "nested messages"));
        } else if objects > MAX_MESSAGES {
            return Err(too_big(MAX_MESSAGES, "messages"));
        }
    }
    Ok(())
}

/// A message whose fields are being checked.
struct Open<'a> {
    message: &'static Fields,
    /// The field that holds it; none for the plan.
    field: Option<&'static str>,
    rest: &'a [u8],
}

/// Walks the wire format without recursion.
fn check(bytes: &[u8]) -> Result<()> {
    let mut open = vec![Open { message: &fields::PLAN, field: None, rest: bytes }];
    let (mut messages, mut refusals) = (0, Vec::new());
    while let Some(Open { message, rest, .. }) = open.last_mut() {
        if rest.is_empty() {
            open.pop();
            continue;
        }
        let (number, payload) = next_field(rest)?;
        let cause = match message.fields.iter().find(|field| field.0 == number) {
            None => format!("unknown field {number} of {}", message.message),
            Some((_, "enhancement", _)) => "an enhancement, which may not be ignored".into(),
            Some(&(_, field, Some(message))) => {
                open.push(Open { message, field: Some(field), rest: payload.unwrap_or_default() });
                messages += 1;
                if open.len() > MAX_NESTING {
                    return Err(too_big(MAX_NESTING, "nested messages"));
                } else if messages > MAX_MESSAGES {
                    return Err(too_big(MAX_MESSAGES, "messages"));
                }
                continue;
            }
            Some(_) => continue,
        };
        // Bytes that are no plan at all can have millions of unknown fields.
        if refusals.len() < 100 {
            let path: Vec<_> = open.iter().filter_map(|open| open.field).collect();
            refusals.push(Refusal::new(cause, if path.is_empty() { "the top level".into() } else { path.join(".") }));
        }
    }
    if refusals.is_empty() { Ok(()) } else { Err(Error::Unsupported(refusals)) }
}

/// Takes a field off the front of `bytes`, and gives its number and, if it has a length, its content.
fn next_field<'a>(bytes: &mut &'a [u8]) -> Result<(u32, Option<&'a [u8]>)> {
    const VARINT: u32 = 0;
    const FIXED_64: u32 = 1;
    const DELIMITED: u32 = 2;
    const FIXED_32: u32 = 5;
    let malformed = || damaged("it is neither JSON nor well-formed protobuf");
    let key = decode_length_delimiter(&mut *bytes).ok().and_then(|key| u32::try_from(key).ok());
    let (number, wire_type) = key.map(|key| (key >> 3, key & 7)).filter(|key| key.0 > 0).ok_or_else(malformed)?;
    let length = match wire_type {
        VARINT => 1 + bytes.iter().take(10).position(|&byte| byte < 0x80).ok_or_else(malformed)?,
        DELIMITED => decode_length_delimiter(&mut *bytes).map_err(|_| malformed())?,
        FIXED_32 => 4,
        FIXED_64 => 8,
        _ => return Err(malformed()),
    };
    let content = bytes.split_off(..length);
    let content = content.ok_or_else(|| damaged("it is cut short or damaged: a field runs past its end"))?;
    Ok((number, (wire_type == DELIMITED).then_some(content)))
}
