//! `arrow_string::substring`.
