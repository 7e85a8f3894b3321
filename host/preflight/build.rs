//! Fails if the WebAssembly target is not installed.

use std::env;
use std::error::Error;
use std::path::Path;
use std::process::Command;

const TARGET: &str = "wasm32-wasip2";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-env=PLUGIN_TARGET={TARGET}");
    let mut rustc = Command::new(env::var("RUSTC")?);
    let printed = rustc.args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
    if !Path::new(String::from_utf8_lossy(&printed).trim()).is_dir() {
        println!(
            "cargo::error=the bundled plugins need the {TARGET} target: run `rustup target add {TARGET}`"
        );
    }
    Ok(())
}
