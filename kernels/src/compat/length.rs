//! `arrow_string::length`.
