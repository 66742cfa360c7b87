//! Every kernel against arrow-rs or its scalar twin, at every level that the CPU has.

mod aggregate;
mod any_array;
mod any_input;
mod arithmetic;
mod cast;
mod combine;
mod compare;
mod filter;
mod grouped;
mod grouped_arrays;
mod guard;
mod hash;
mod join;
mod math;
mod numbers;
mod pack;
mod pack_text;
mod pack_values;
mod parquet;
mod partition;
mod repeats;
mod rows;
mod size;
mod sort;
mod spark_aggregates;
mod spark_values;
mod support;
mod table;
mod take;
mod text;
mod time;
mod window;
mod zip;

/// Where the generators draw from. The fuzz targets share them, and put the fuzzer's bytes here.
type Random = rand::rngs::StdRng;
