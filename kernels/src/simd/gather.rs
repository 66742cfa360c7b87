//! Operations that the hash tables need.
