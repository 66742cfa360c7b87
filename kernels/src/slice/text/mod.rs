//! Kernels on columns of strings.
