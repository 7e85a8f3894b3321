//! Stops the build early if the WebAssembly target is missing.
//!
//! Only `host/bundled` needs the target. The check is here because cargo starts first on the crates that most others
//! wait for, and would reach that one minutes later.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    let mut rustc = Command::new(env::var("RUSTC")?);
    let printed = rustc.args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
    if !Path::new(String::from_utf8_lossy(&printed).trim()).is_dir() {
        println!(
            "cargo::error=the bundled plugins need the {TARGET} target: run `rustup target add {TARGET}`"
        );
    }
    Ok(())
}
