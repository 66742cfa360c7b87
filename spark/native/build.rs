//! Saves Substrait's descriptors for `substrait-descriptors`. As a build dependency their crate is already compiled
//! for `farro-plan`, and adds nothing to the library.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let file = Path::new(&std::env::var("OUT_DIR")?).join("substrait.binpb");
    Ok(std::fs::write(file, substrait_prost::FILE_DESCRIPTOR_SET)?)
}
