//! The generated messages, and what it takes to decode them deeper than prost's 100 nested messages.
//!
//! Real plans pass that limit, and prost's `no-recursion-limit` feature would lift it for every other message in a
//! program that depends on this crate. So `decode` gives prost only the fields that hold no message, and descends
//! into the others itself.

use prost::{DecodeError, Message};

/// A message whose nested messages can be reached by their field numbers.
pub(super) trait Node {
    /// Decodes fields into it.
    fn merge_fields(&mut self, bytes: &[u8]) -> Result<(), DecodeError>;

    /// The message that the next occurrence of a field merges into, if the field holds one.
    fn child(&mut self, number: u32) -> Option<&mut dyn Node>;
}

impl<T: Node> Node for Box<T> {
    fn merge_fields(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
        (**self).merge_fields(bytes)
    }

    fn child(&mut self, number: u32) -> Option<&mut dyn Node> {
        (**self).child(number)
    }
}

/// Implements [`Node`] from the list that `build.rs` makes of a message's fields.
macro_rules! node {
    ($message:ty { $($number:literal => $shape:ident $field:ident $(in $case:path)?,)* }) => {
        impl Node for $message {
            fn merge_fields(&mut self, bytes: &[u8]) -> Result<(), DecodeError> {
                self.merge(bytes)
            }

            fn child(&mut self, number: u32) -> Option<&mut dyn Node> {
                match number {
                    $($number => node!(@$shape self.$field $(, $case)?),)*
                    _ => None,
                }
            }
        }
    };
    (@optional $field:expr) => { Some($field.get_or_insert_default()) };
    (@repeated $field:expr) => { Some($field.push_mut(Default::default())) };
    (@oneof $field:expr, $case:path) => {{
        if !matches!($field, Some($case(_))) {
            $field = Some($case(Default::default()));
        }
        if let Some($case(child)) = &mut $field { Some(child) } else { None }
    }};
}

#[allow(clippy::all, dead_code, missing_debug_implementations, missing_docs)]
mod generated {
    use super::{DecodeError, Message, Node};

    include!(concat!(env!("OUT_DIR"), "/messages.rs"));
    include!(concat!(env!("OUT_DIR"), "/nodes.rs"));
}

pub(super) use self::generated::substrait;
