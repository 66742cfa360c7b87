//! Writes the descriptors of the Substrait version that the library reads. Maven generates the JVM's classes from them.

use std::error::Error;
use std::path::Path;

fn main() -> Result<(), Box<dyn Error>> {
    let file = std::env::args_os().nth(1).ok_or("usage: substrait-descriptors FILE")?;
    // Nothing has made Maven's folder yet in a fresh clone.
    Path::new(&file).parent().map(std::fs::create_dir_all).transpose()?;
    Ok(std::fs::write(file, include_bytes!(concat!(env!("OUT_DIR"), "/substrait.binpb")))?)
}
