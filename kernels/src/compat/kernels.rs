//! `arrow::compute::kernels`: our modules, and arrow-rs's own for the rest.

pub use arrow_arith::{arithmetic, arity, bitwise};
pub use arrow_cast::parse as cast_utils;
pub use arrow_ord::{partition, rank};
pub use arrow_select::{merge, union_extract, window};
pub use arrow_string::{concat_elements, regexp};

// `self` names the module alone, without the function of the same name.
#[rustfmt::skip]
pub use super::{
    aggregate::{self}, boolean::{self}, cast::{self}, cmp::{self}, coalesce::{self}, concat::{self}, filter::{self},
    interleave::{self}, length::{self}, nullif::{self}, numeric::{self}, sort::{self}, substring::{self}, take::{self},
    temporal::{self}, zip::{self},
};

/// `arrow::compute::kernels::comparison`.
pub mod comparison {
    pub use arrow_ord::comparison::*;
    pub use arrow_string::regexp::{regexp_is_match, regexp_is_match_scalar};

    pub use crate::compat::like::*;
}
