//! The `overflow` option.

use crate::signature::Choice;

/// What becomes of an integer or decimal result that does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overflow {
    /// It is an error.
    Error,
    /// It becomes the nearest value that does.
    Saturate,
    /// Integers wrap, and decimals become null.
    Silent,
}
impl Choice for Overflow {
    const NAME: &str = "overflow";
    const VALUES: &[(&str, Self)] = &[("ERROR", Self::Error), ("SATURATE", Self::Saturate), ("SILENT", Self::Silent)];
}
