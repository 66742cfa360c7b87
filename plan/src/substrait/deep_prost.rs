//! prost as the generated messages see it: without its limit of 100 nested messages, which real plans pass.
//!
//! The decoder checks a limit of its own first. prost's `no-recursion-limit` feature would lift the limit for every
//! other message in a program that depends on this crate.

pub use prost::*;

pub mod encoding {
    pub use prost::encoding::*;

    pub mod message {
        use prost::bytes::Buf;
        pub use prost::encoding::message::*;
        use prost::encoding::{DecodeContext, WireType, message};
        use prost::{DecodeError, Message};

        pub fn merge(
            wire_type: WireType,
            into: &mut impl Message,
            bytes: &mut impl Buf,
            _: DecodeContext,
        ) -> Result<(), DecodeError> {
            message::merge(wire_type, into, bytes, DecodeContext::default())
        }

        pub fn merge_repeated(
            wire_type: WireType,
            into: &mut Vec<impl Message + Default>,
            bytes: &mut impl Buf,
            _: DecodeContext,
        ) -> Result<(), DecodeError> {
            message::merge_repeated(wire_type, into, bytes, DecodeContext::default())
        }
    }
}
