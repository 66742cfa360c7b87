//! Spark's own behaviour, where no standard function shares it.

pub(super) mod aggregate;
pub(super) mod arithmetic;
pub(super) mod bloom;
pub(super) mod cast;
pub(super) mod collection;
pub(super) mod datetime;
pub(super) mod digest;
pub(super) mod errors;
pub(super) mod hash;
pub(super) mod json;
pub(super) mod jvm;
pub(super) mod math;
pub(super) mod random;
pub(super) mod regex;
pub(super) mod string;
pub(super) mod url;

use farro_kernels::spark::Mode;

use super::context::BindContext;
use crate::expr::{Call, Nulls};
use crate::signature::Declaration;

/// The URN of our extension.
pub const SPARK_URN: &str = "extension:io.farro:functions_spark";

/// A function that has the option `mode`.
fn with_mode(name: &'static str, description: &'static str) -> Declaration {
    Declaration::spark(name, description).option::<Mode>().nulls(Nulls::Added)
}

fn mode(context: &BindContext) -> Mode {
    context.option().unwrap_or(Mode::Ansi)
}

/// Marks a call that meets values with no result: ANSI mode raises on them, and the other two may give null.
fn partial(call: Call, mode: Mode) -> Call {
    call.can_fail(mode == Mode::Ansi).adds_nulls(mode != Mode::Ansi)
}
