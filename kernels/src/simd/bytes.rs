//! Operations on bytes that the string kernels need.
