//! Compiles the shim around Highway's vqsort, for the feature `vqsort`.

use std::env;
use std::process::Command;

const SHIM: &str = "src/kernels/sort/vqsort.cc";

fn main() {
    println!("cargo::rustc-check-cfg=cfg(vqsort)");
    println!("cargo::rerun-if-changed={SHIM}");
    if env::var_os("CARGO_FEATURE_VQSORT").is_none() {
        return;
    }
    let out = env::var("OUT_DIR").expect("cargo sets it");
    let (object, library) = (format!("{out}/vqsort.o"), format!("{out}/libvqsort_shim.a"));
    let run = |program: &str, args: &[&str]| Command::new(program).args(args).status().is_ok_and(|exit| exit.success());
    // `--all-features` must still build on a machine without Highway.
    if !(run("c++", &["-O2", "-fPIC", "-c", SHIM, "-o", &object]) && run("ar", &["rcs", &library, &object])) {
        return println!("cargo::warning=vqsort is left out: it needs a C++ compiler and libhwy-dev");
    }
    println!("cargo::rustc-cfg=vqsort");
    println!("cargo::rustc-link-search=native={out}");
    for library in ["static=vqsort_shim", "hwy_contrib", "hwy", "stdc++"] {
        println!("cargo::rustc-link-lib={library}");
    }
}
