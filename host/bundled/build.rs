//! Builds the bundled components from source, and writes the table that embeds them.
//!
//! Each folder `plugins/NAME` with a `plugin.toml` is one, built from the package `reigner-plugin-NAME`.
//! A loader also has `extensions.txt`, and a renderer by itself has `renders.txt`, so that the host can choose
//! them without compiling them.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use reigner_preflight::TARGET;
use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// As `reigner_core::manifest::SECTION`. Depending on that crate here would build it twice.
const SECTION: &str = "reigner-plugin";

fn main() -> Result<()> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let root = package.ancestors().nth(2).ok_or("this package is not in reigner's repository")?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // Beside `build`, not in OUT_DIR, so that check, clippy and build share one guest build.
    let profile = out.ancestors().find(|folder| folder.ends_with("build")).and_then(Path::parent);
    let target_dir = profile.unwrap_or(&out).join("guests");

    for folder in ["wit", "guest-sdk/rust", "plugins"] {
        watch(&root.join(folder))?;
    }
    let plugins = root.join("plugins");
    let names: Vec<String> = children(&plugins)?
        .iter()
        .filter(|folder| folder.join("plugin.toml").is_file())
        .filter_map(|folder| Some(folder.file_name()?.to_str()?.to_owned()))
        .collect();
    build(root, &names, &target_dir)?;

    let mut table = String::from("&[\n");
    for name in &names {
        let built = format!("{TARGET}/release/reigner_plugin_{}.wasm", name.replace('-', "_"));
        let mut bytes = read(&target_dir.join(built))?;
        let manifest = read(&plugins.join(name).join("plugin.toml"))?;
        CustomSection { name: SECTION.into(), data: manifest.into() }.append_to_component(&mut bytes);
        let digest: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        let file = out.join(format!("{name}.wasm"));
        fs::write(&file, bytes)?;

        let extensions = words(&plugins.join(name).join("extensions.txt"))?;
        let renders = words(&plugins.join(name).join("renders.txt"))?;
        writeln!(
            table,
            "Bundled {{ name: {name:?}, digest: \"sha256:{digest}\", extensions: &{extensions:?}, \
             renders: &{renders:?}, bytes: include_bytes!({file:?}) }},"
        )?;
    }
    Ok(fs::write(out.join("bundled.rs"), table + "]")?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}

/// None if there is no such file.
fn words(path: &Path) -> Result<Vec<String>> {
    let text = if path.exists() { String::from_utf8(read(path)?)? } else { String::new() };
    Ok(text.split_whitespace().map(str::to_owned).collect())
}

fn children(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        listed.map_err(|error: io::Error| format!("{}: {error}", folder.display()))?;
    paths.sort();
    Ok(paths)
}

/// Watches all of `folder` but its build output. A new plugin is noticed by its change to `Cargo.lock`.
fn watch(folder: &Path) -> Result<()> {
    for path in children(folder)?.iter().filter(|path| !path.ends_with("target")) {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    Ok(())
}

fn build(root: &Path, names: &[String], target_dir: &Path) -> Result<()> {
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root.join("plugins"))
        .args(["build", "--release", "--locked", "--target", TARGET])
        .args((!is_release()).then_some("--config=quick.toml"))
        .args(names.iter().map(|name| format!("--package=reigner-plugin-{name}")))
        // The outer cargo holds the locks on its own target and build folders.
        .env("CARGO_TARGET_DIR", target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        // Set even when empty: that is what keeps out the host's flags, from whatever source.
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags(root))
        // Under clippy, these would lint the guests with the host's options.
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS")
        .stdout(io::stderr())
        .status()?;
    if !status.success() {
        return Err("the bundled plugins in plugins/ did not build".into());
    }
    Ok(())
}

fn rustflags(root: &Path) -> String {
    let mut flags = vec!["-Ctarget-feature=+simd128".to_owned()];
    // Keeps the builder's paths out of a release's panic messages. Other builds keep paths that an editor can open.
    if is_release() {
        flags.push(format!("--remap-path-prefix={}=reigner", root.display()));
        flags.extend(env::var("CARGO_HOME").map(|home| format!("--remap-path-prefix={home}=cargo")));
    }
    flags.join("\x1f")
}

fn is_release() -> bool {
    env::var("PROFILE").as_deref() == Ok("release")
}
