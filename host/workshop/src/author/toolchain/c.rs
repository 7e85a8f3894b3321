//! Builds a C plugin: wit-bindgen writes the bindings for its `wit/` folder, and clang compiles them with its `.c` files.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use reigner::Error;

use super::{
    Built, command, component_linker, files_with_extension, find, missing, output, prerequisites, program,
    read, run,
};
use crate::author::{inputs, sdk};
use crate::program::is_program;

const INSTALL_BINDGEN: &str = "cargo install wit-bindgen-cli --version 0.61.1 --locked";
const INSTALL_CLANG: &str = "sudo apt-get install clang-16 lld-16 wasi-libc libclang-rt-16-dev-wasm32\n\
                             # or, on any system, unpack wasi-sdk 22 or later and set WASI_SDK_PATH to its folder";
/// Debian names each release's programs by its number, as in `clang-16`.
const RELEASES: std::ops::RangeInclusive<u32> = 16..=30;

pub(super) fn build(dir: &Path) -> Result<Built, Error> {
    let mut bindgen = program(dir, "wit-bindgen", INSTALL_BINDGEN)?;
    let mut clang = compiler(dir)?;
    let sources = files_with_extension(dir, "c")?;
    let sdk = dir.join(sdk::FOLDER);
    let bindings = sdk.join("bindings");
    let component = sdk.join("component.wasm");

    bindgen.arg("c").arg(sdk.join("wit")).args(["wit", "--world", "local:plugin/plugin", "--out-dir"]);
    output(bindgen.arg(&bindings))?;

    let mut preprocessor = command(dir, Path::new(clang.get_program()));
    preprocessor.args(clang.get_args()).args(["-MM", "-Qunused-arguments", "-I"]).arg(&bindings);
    let mut inputs = prerequisites(dir, &output(preprocessor.args(&sources))?);
    // The bindings are written again by each build.
    inputs.retain(|file| !file.starts_with(&bindings));
    inputs.extend(inputs::walk(&dir.join("wit")));

    clang.args(["-O2", "-Wall", "-mexec-model=reactor", "-Wl,--strip-debug", "-I"]).arg(&bindings);
    clang.args(&sources).args(["plugin.c", "plugin_component_type.o"].map(|name| bindings.join(name)));
    run(clang.arg("-o").arg(&component))?;
    Ok(Built { component: read(&component)?, inputs, snapshot_of: None })
}

/// A clang whose output is a component.
fn compiler(dir: &Path) -> Result<Command, Error> {
    let wasi_sdk = env::var_os("WASI_SDK_PATH").map_or_else(|| "/opt/wasi-sdk".into(), PathBuf::from);
    let bundled = wasi_sdk.join("bin/clang").with_extension(env::consts::EXE_EXTENSION);
    if is_program(&bundled) {
        let mut clang = command(dir, &bundled);
        clang.arg("--target=wasm32-wasip2");
        return Ok(clang);
    }

    let suffixes = [String::new()].into_iter().chain(RELEASES.rev().map(|release| format!("-{release}")));
    let mut pairs = suffixes.filter_map(|suffix| {
        find(dir, &format!("clang{suffix}")).zip(find(dir, &format!("wasm-ld{suffix}")))
    });
    let found = pairs.find(|(clang, _)| has_runtime(dir, clang));
    let (clang, wasm_ld) = found.ok_or_else(|| missing("a clang for WebAssembly", INSTALL_CLANG))?;

    // Such a clang targets WASI preview 1. The component linker adds the adapter.
    let mut use_linker = OsString::from("-fuse-ld=");
    use_linker.push(component_linker(dir)?);
    let mut clang = command(dir, &clang);
    clang.arg("--target=wasm32-wasi").arg(use_linker);
    clang.args(["-Xlinker", "--wasm-ld-path", "-Xlinker"]).arg(wasm_ld);
    Ok(clang)
}

/// A system's default clang is often installed without its WebAssembly libraries.
fn has_runtime(dir: &Path, clang: &Path) -> bool {
    let library = output(command(dir, clang).args(["--target=wasm32-wasi", "-print-libgcc-file-name"]));
    library.is_ok_and(|path| Path::new(path.trim()).is_file())
}
