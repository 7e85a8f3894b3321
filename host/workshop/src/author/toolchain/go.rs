//! Builds a Go plugin. Go makes a module for WASI preview 1, which `wasm-component-ld` turns into a component.

use std::path::{Path, PathBuf};

use reigner::Error;
use serde::Deserialize;

use super::{Built, command, component_linker, find, missing, output, read, run};
use crate::author::{Kind, sdk};
use crate::template::{self, Template};

const INSTALL_GO: &str = "micromamba install -c conda-forge go-nocgo\n# or take it from https://go.dev/dl";
const TARGET: [(&str, &str); 3] = [("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")];
/// The SDK allocates through the runtime's `sbrk`, which needs `-checklinkname=0`.
const FLAGS: &str = "-buildmode=c-shared -trimpath -buildvcs=false '-ldflags=-s -w -checklinkname=0'";
/// The module has a package for each interface, and importing one exports it.
const SDK_MODULE: &str = "reigner/sdk";
/// The WIT of `wasi:http`, of which the Python SDK has a copy.
const WASI_INTERFACE: &str = "guest-sdk/python/wit";

/// The part of `go list`'s account of a package that says which files it has.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Package {
    import_path: String,
    dir: PathBuf,
    go_files: Vec<PathBuf>,
    embed_files: Vec<PathBuf>,
    module: Option<Module>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Module {
    version: Option<String>,
    go_mod: PathBuf,
    replace: Option<Box<Module>>,
}

pub(super) fn build(dir: &Path) -> Result<Built, Error> {
    let go = find(dir, "go").ok_or_else(|| missing("Go 1.25 or later", INSTALL_GO))?;
    let mut linker = command(dir, &component_linker(dir)?);
    let packages = packages(dir, &go)?;
    let component = dir.join(sdk::FOLDER).join("component.wasm");

    // It runs `go build -o MODULE` where it would run `wasm-ld … -o MODULE`.
    linker.arg("--wasm-ld-path").arg(&go).args(["build", "--wasi-adapter", "reactor"]);
    let flags = format!("{} {FLAGS}", output(command(dir, &go).args(["env", "GOFLAGS"]))?.trim());
    linker.envs(TARGET).env("GOFLAGS", flags);
    run(linker.arg("--component-type").arg(write_world(dir, &packages)?).arg("-o").arg(&component))?;
    Ok(Built { component: read(&component)?, inputs: inputs(dir, packages), snapshot_of: None })
}

fn packages(dir: &Path, go: &Path) -> Result<Vec<Package>, Error> {
    let fields = "-json=ImportPath,Dir,GoFiles,EmbedFiles,Module";
    let listed = output(command(dir, go).envs(TARGET).args(["list", "-deps", fields]))?;
    let packages: Result<_, _> = serde_json::Deserializer::from_str(&listed).into_iter().collect();
    packages.map_err(|error| Error::Failed(format!("`go list` printed something unexpected: {error}")))
}

fn write_world(dir: &Path, packages: &[Package]) -> Result<PathBuf, Error> {
    let is_imported =
        |name: &str| packages.iter().any(|package| package.import_path == format!("{SDK_MODULE}/{name}"));
    let exports = Kind::WORDS.iter().flat_map(|word| word.parse()).map(Kind::export);
    let exports = exports.filter(|export| is_imported(&export.to_string()));
    let mut items: String =
        exports.map(|export| format!("export reigner:plugin/{export}@1.0.0;\n")).collect();
    let folder = dir.join(sdk::FOLDER).join("world");
    if is_imported("wasihttp") {
        items.push_str("import wasi:http/outgoing-handler@0.2.12;\n");
        Template::layered(&[WASI_INTERFACE.to_owned()]).write(&folder.join("deps"))?;
    }
    let world = format!(
        "package local:plugin;\nworld plugin {{\ninclude reigner:plugin/services@1.0.0;\n{items}}}\n"
    );
    template::write(&folder.join("world.wit"), world.as_bytes())?;
    sdk::interface().write(&folder.join("deps/reigner"))?;
    Ok(folder)
}

/// A module with a version cannot change, and `go.mod` names the version.
fn inputs(dir: &Path, packages: Vec<Package>) -> Vec<PathBuf> {
    let mut inputs = vec![dir.join("go.sum"), dir.join("go.work")];
    for package in packages {
        let Some(module) = package.module else { continue };
        if module.replace.as_ref().map_or(&module.version, |replacement| &replacement.version).is_none() {
            inputs.extend(
                package.go_files.iter().chain(&package.embed_files).map(|file| package.dir.join(file)),
            );
            inputs.push(module.go_mod);
            // A new file joins a package without any edit. The plugin's own folder is checked anyway.
            inputs.extend(
                Some(package.dir).filter(|folder| folder.canonicalize().ok() != dir.canonicalize().ok()),
            );
        }
    }
    inputs
}
