//! What follows from the functions' declarations: the extension file, the manual's page, and that both tell the truth.

mod extension;
mod manual;
mod patterns;
mod signatures;
mod zones;

use std::path::Path;

use farro_expr::signature::Declaration;

/// Brings a generated file up to date, and fails if it was not.
fn regenerate(path: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n") != text {
        std::fs::write(&path, text).unwrap();
        panic!("{} was out of date, and has been written anew: commit it", path.display());
    }
}

fn aggregates() -> impl Iterator<Item = &'static Declaration> {
    farro_expr::aggregate::definitions().iter().map(|definition| &definition.declaration)
}
