//! `arrow_ord::sort`.
