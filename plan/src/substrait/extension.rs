//! Our own relations and hints, which Substrait has no message for.
//!
//! An `ExtensionSingleRel` whose `detail` is an empty `farro.Explode` or `farro.ExplodeOuter` explodes its input's last
//! column, a list. In that column's place it yields each item's position, an `i32` that counts from 0, and the item.
//!
//! One with a `farro.Repeat` yields each row as many times as its last column, an `i64`, says.

use farro_expr::types::type_name;
use farro_kernels::arrow::schema::DataType;
use prost::Message;
use prost_types::value::Kind;

use super::proto;
use super::translator::{Translator, known};
use crate::rel::{Node, Rel};

/// The name of the message in an `Any`. From a plan in JSON that comes as a `Value`.
fn message_name(any: &[u8]) -> Option<String> {
    let url = match prost_types::Value::decode(any).ok().and_then(|value| value.kind) {
        Some(Kind::StructValue(mut object)) => match object.fields.remove("@type")?.kind? {
            Kind::StringValue(url) => url,
            _ => return None,
        },
        _ => prost_types::Any::decode(any).ok()?.type_url,
    };
    url.rsplit('/').next().map(str::to_owned)
}

/// The optimization `farro.SortFallback` of an aggregate, which is laid out as a `UInt32Value`.
pub(super) fn sort_fallback(aggregate: &proto::AggregateRel) -> Option<u32> {
    let hint = prost_types::Any::decode(&*aggregate.advanced_extension.as_ref()?.optimization).ok()?;
    u32::decode(&*hint.value).ok().filter(|_| hint.type_url.ends_with("/farro.SortFallback"))
}

impl<'a> Translator<'a> {
    pub fn extension(&mut self, given: &'a proto::ExtensionSingleRel) -> Option<Rel> {
        let is_outer = match message_name(&given.detail).as_deref() {
            Some("farro.Explode") => Some(false),
            Some("farro.ExplodeOuter") => Some(true),
            Some("farro.Repeat") => return self.repeat(given),
            _ => self.refuse("relation extension_single"),
        };
        let (is_outer, input) = is_outer.zip(self.input("input", &given.input))?;
        let Some(last) = input.columns().pop() else { return self.refuse("an explosion of no column") };
        match known(last)?.data_type() {
            DataType::List(_) => Some(Node::Explode { input, is_outer }.into()),
            other => self.refuse(format!("an explosion of {}, which is not a list", type_name(other))),
        }
    }

    fn repeat(&mut self, given: &'a proto::ExtensionSingleRel) -> Option<Rel> {
        let input = self.input("input", &given.input)?;
        let Some(last) = input.columns().pop() else { return self.refuse("a repetition by no column") };
        let count = known(last)?;
        match count.data_type() {
            DataType::Int64 => Some(Node::Repeat { input, count }.into()),
            other => self.refuse(format!("a repetition by {}, which is not an i64", type_name(other))),
        }
    }
}
