//! The shuffle through its public API. arrow-rs's `take` and `cast` say what the rows must be.

mod allocation;
mod batches;
mod bulk;
mod damage;
mod encodings;
mod engine;
mod everyday;
mod faults;
mod files;
mod format;
mod generate;
mod harness;
mod memory;
mod partitioning;
mod round_trip;
mod unsafe_row;

/// Where the generators draw from. The fuzz targets share them, and put the fuzzer's bytes here.
type Random = rand::rngs::StdRng;
