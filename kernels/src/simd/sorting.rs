//! Operations that the sorts need.
